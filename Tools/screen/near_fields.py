"""The top of a sector as it is, and as a zoom or a low near gain leaves it."""

import numpy as np
from scipy import ndimage

from SpineUSGuideLogic.imaging.networks import STRIP_SHAPE
from SpineUSGuideLogic.imaging.sector import Sector
from SpineUSGuideLogic.imaging.sector_finding.near_field import STRIP_DEPTH, near_field
from SpineUSGuideLogic.imaging.sector_finding.outline import SectorOutline


def draw_near_field(rng: np.random.Generator, pixels: np.ndarray, outline: SectorOutline) -> tuple[np.ndarray, bool]:
    """From a picture whose outline begins at the skin: a strip, and whether that still does."""
    kind = rng.choice(["face", "dim face", "zoom", "box", "faded"], p=(0.36, 0.14, 0.26, 0.1, 0.14))
    width = outline.half_width
    hidden = (
        width * rng.choice([rng.uniform(0.08, 0.3), rng.uniform(0.08, 0.8)])
        if "face" not in kind
        else rng.uniform(-0.4, 0.5)
    )
    if kind == "faded":
        hidden = width * rng.uniform(0.07, 0.4)
    top = outline.with_face_at(np.array([outline.x, outline.y + hidden]))
    curvature = 0.0 if kind == "box" else top.curvature * rng.uniform(0.99, 1.01)
    shown = top.half_width * rng.uniform(0.6, 1.15)
    sector = Sector(curvature, shown, STRIP_DEPTH * shown * np.exp(rng.uniform(-0.4, 0.5)))
    strip = near_field(pixels, 1.0, (top.x, top.y), sector).astype(float)
    down = np.linspace(0, 1, STRIP_SHAPE[0])[:, None]
    if kind == "dim face":
        strip *= np.clip(down / rng.uniform(0.2, 0.9) + rng.uniform(-0.2, 0.2), rng.uniform(0.08, 0.5), 1)
    elif kind == "faded":
        strip *= np.clip(down / rng.uniform(0.05, 0.7) + rng.uniform(0, 0.1), 0, 1)
    strip = (
        255 * (strip / 255) ** rng.uniform(0.6, 1.6) * rng.uniform(0.5, 1.4) * np.exp(rng.normal(0, 0.4) * (down - 0.5))
    )
    strip = ndimage.gaussian_filter(strip, rng.uniform(0, 0.9, 2)) + rng.normal(0, rng.uniform(0, 2), STRIP_SHAPE)
    return strip.clip(0, 255).round().astype(np.uint8)[:, :: rng.choice([-1, 1])], "face" in kind
