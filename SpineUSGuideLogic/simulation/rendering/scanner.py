"""From tissue to grey levels on the beam grid: contact, beam width, speckle, clutter, gain and compression."""

from math import inf, log1p

import numpy as np

from ...imaging.sector import Sector
from .noise import bell, blur, log_uniform, smooth_noise, step
from .tissue import Tissue

_COMET_SHARE = 0.2


def draw_contact(rng: np.random.Generator, lines: int, poor: bool = False) -> np.ndarray:
    """Per line, from 0 in air to 1 on the skin. A curved probe's ends often lift."""
    position = (np.arange(lines, dtype=np.float32) + 0.5) / lines
    left, right = (rng.uniform(-0.05, 0.2) if rng.random() < 0.45 else -1.0 for _ in range(2))
    if poor:
        left = rng.uniform(-0.3, 1.2)
        right = rng.uniform(0.8, 1.2) - left if rng.random() < 0.6 else 2.0
    softness = rng.uniform(0.04, 0.3)
    return step(position - left, softness) * step(1 - right - position, softness)


def form_image(
    tissue: Tissue, contact: np.ndarray, sector: Sector, rng: np.random.Generator, speckle_rng: np.random.Generator
) -> np.ndarray:
    """Grey levels from 0 to 1. `rng` decides the scanner, and `speckle_rng` what differs between frames."""
    uniform, shape, haze = rng.uniform, tissue.scatter.shape, tissue.haze
    sample_mm = sector.depth / shape[0]
    reach = (np.arange(shape[0], dtype=np.float32)[:, None] + 0.5) * sample_mm
    line_mm = 2 * sector.half_width / shape[1] * (1 + 40 * sector.curvature)

    echo = tissue.scatter * tissue.reached + tissue.specular
    clutter = uniform(0.4 * haze**2, 0.3 + haze)
    patches = np.exp(uniform(0.1, 0.4) * smooth_noise(rng, shape, 7, 9) - reach / log_uniform(rng, 50, 400))
    shadow = np.maximum(1 - tissue.reached, 0)
    echo += clutter * patches * np.maximum(shadow, blur(shadow, 0, 9 / line_mm))
    veil = log_uniform(rng, 0.03 + 0.2 * haze, 0.3 + 0.5 * haze)
    echo += veil * blur(echo, uniform(2, 7) / sample_mm, uniform(3, 9) / line_mm)
    gain = _gain(rng, reach, shape, tissue.subject[0] if tissue.subject else sector.depth / 2)
    if tissue.phantom and tissue.subject:
        gain *= np.exp(log_uniform(rng, 0.3, 4) * np.maximum(1 - reach / tissue.subject[0], -3))
    echo *= gain * (contact + uniform(0, 0.15) * contact.mean())
    ring_mm = max(uniform(0.9, 2.8), 2.2 * sample_mm)
    ringing = (1 + uniform(0.3, 0.9) * np.cos(reach * (2 * np.pi / ring_mm))) * uniform(1, 4) * gain[0].mean()
    echo += ringing * (np.exp(-reach / uniform(2, 9)) * (1 - contact) + uniform(0, 1) * bell(reach, uniform(1, 3)))
    if rng.random() < _COMET_SHARE:
        echo = _with_comet_tail(echo, reach, rng)

    sharpness = uniform(0.5, 1) if sector.curvature == 0 else uniform(0.7, 1.3)
    axial = uniform(0.2, 0.55) * sharpness / sample_mm
    lateral = uniform(0.4, 1.1) * sharpness / line_mm
    far = step(reach - uniform(35, 70), 60)
    widening = uniform(1.2, 2.2 + 1.5 * haze)

    def spread(image: np.ndarray) -> np.ndarray:
        return blur(image, axial, lateral) * (1 - far) + blur(image, axial, lateral * widening) * far

    waves = spread(speckle_rng.standard_normal((2, *shape), np.float32))
    speckle = np.hypot(*waves)
    speckle /= blur(speckle.mean(axis=1, keepdims=True), 6, 0)
    # Several grains of speckle share a coarse sample, and scanners smooth it further.
    contrast = uniform(0.08, 0.75 - 0.4 * haze) * min(1.0, (0.35 / sample_mm) ** 0.5)
    if tissue.phantom:  # gel has nothing but speckle to show
        contrast = min(1.5 * contrast, 0.95)
    noise = log_uniform(rng, 0.005, 0.12 + 0.3 * haze) * np.exp(np.minimum(reach / uniform(50, 200), 1.5) - 0.3)
    image = (spread(echo) + noise) * (1 + contrast * (speckle - 1))
    grey = _display(image, rng, float(contact.mean()), haze, tissue.subject[1] if tissue.subject else inf)
    return np.minimum(grey * max(uniform(0.6, 1.7), 1), 1) if tissue.phantom else grey


def _with_comet_tail(echo: np.ndarray, reach: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An air bubble at an end of the face rings, and hides what lies under it."""
    position = rng.uniform(0.02, 0.2) if rng.random() < 0.5 else rng.uniform(0.8, 0.98)
    lines = bell(np.linspace(0, 1, echo.shape[1], dtype=np.float32) - position, rng.uniform(0.015, 0.08))
    rungs = 1 + rng.uniform(0.2, 0.9) * np.cos(reach * rng.uniform(1.8, 4))
    tail = rng.uniform(1, 5) * float(echo[: len(echo) // 4].mean()) * rungs * np.exp(-reach / rng.uniform(8, 35))
    return echo * (1 - rng.uniform(0.3, 0.95) * lines) + tail * lines


def _gain(rng: np.random.Generator, reach: np.ndarray, shape: tuple[int, ...], subject_mm: float) -> np.ndarray:
    """About 1 at the subject's depth."""
    edge = np.linspace(-1, 1, shape[1], dtype=np.float32) + rng.uniform(-0.2, 0.2)
    beyond = np.maximum(reach / subject_mm - 1, 0.6 * (reach / subject_mm - 1))
    by_depth = -rng.uniform(-0.3, 1.3) * beyond - max(rng.uniform(-2, 2), 0) * np.clip(beyond - 0.2, 0, 3)
    by_depth = by_depth + rng.uniform(0, 0.3) * smooth_noise(rng, shape, 5, 1)
    return np.exp(by_depth - rng.uniform(0, 1.5) * edge**2 + rng.uniform(0, 0.2) * smooth_noise(rng, shape, 2, 8))


def _display(echo: np.ndarray, rng: np.random.Generator, contact: float, haze: float, subject: float) -> np.ndarray:
    knee = log_uniform(rng, 0.07, 3 + 12 * haze**2)
    grey = np.log1p(knee * echo)
    # An operator lets the near field saturate rather than lose the subject.
    most, nearly_all = np.quantile(grey[::2, ::2], (0.8, 0.997)).tolist()
    brightest = min(nearly_all, max(log1p(knee * subject * rng.uniform(0.7, 1.7)), 1.4 * most))
    white = max(brightest, log1p(2.5 * knee) * (1 - contact))
    grey = grey / white * (rng.uniform(1.1, 1.5) if rng.random() < 0.08 else rng.uniform(0.65, 1.1))
    black = rng.uniform(0, 1) ** 3 * (1 - haze) * min(1.3 * float(np.median(grey[::2, ::2])), 0.5)
    grey = np.clip((grey - black) / (1 - black), 0, 1) ** rng.uniform(0.8, 1.4)
    sharpen = max(rng.uniform(-1.2, 1), 0)
    return np.clip(grey + sharpen * (grey - blur(grey, len(grey) / 130, len(grey) / 160)), 0, 1)
