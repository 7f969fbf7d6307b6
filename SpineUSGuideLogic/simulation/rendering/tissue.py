"""How strongly each sample of a back echoes, relative to muscle, and how much sound reaches it.

Every strength is drawn afresh for each appearance, over ranges wider than any one scanner or patient shows.
"""

from dataclasses import dataclass

import numpy as np

from .beams import Beams
from .noise import bell, blur, log_uniform, smooth_noise, solid_noise, step

_EVEN_TISSUE_SHARE, _PHANTOM_SHARE, _BELLIES_SHARE, _MARBLED_SHARE = 0.06, 0.04, 0.75, 0.4


@dataclass
class Tissue:
    scatter: np.ndarray  # echoes that speckle
    specular: np.ndarray  # echoes of smooth surfaces, already dimmed by what lies above them
    reached: np.ndarray  # the share of the sound that arrives
    haze: float  # from 0 to 1: the faults of a poor scanner and a difficult back come together
    phantom: bool = False  # gel over plastic, which absorbs more than a scanner makes up for
    subject: tuple[float, float] | None = None  # the depth in mm and the strength of what the operator sets gain for


def facing(height: np.ndarray, sample_mm: float) -> np.ndarray:
    """The cosine of the angle at which a beam meets the level surfaces of a distance."""
    return np.clip(np.gradient(height, axis=-2) * (-1 / sample_mm), 0, 1)


def soft_tissue(
    rng: np.random.Generator,
    position: tuple[np.ndarray, np.ndarray, np.ndarray],
    under_skin: np.ndarray,
    under_fascia: np.ndarray,
    sample_mm: float,
    texture: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Skin, fat, fascia and muscle with fibres along z; and the streaks alone."""
    x, y, z = position
    uniform = rng.uniform
    broad = solid_noise(rng, x / 7, y / 5, z / 11, smooth=0.02)
    layered = -under_fascia + (y + under_fascia) * step(under_fascia - 8, 16) * uniform(0, 1)
    height = layered + uniform(-0.3, 0.3) * z * step(under_fascia - 4, 12) + uniform(0.2, 1.6) * broad
    streaks = solid_noise(rng, x / uniform(0.8, 2.5), height / uniform(0.3, 0.8), z / uniform(2, 8))
    sheets = solid_noise(rng, x / uniform(3, 8), height / uniform(1.2, 3), z / uniform(7, 20), smooth=0.007)
    square_on = facing(height, sample_mm) ** uniform(0, 4)
    septa = bell(sheets, uniform(0.15, 0.35)) * np.exp(0.6 * streaks) * square_on

    muscle = np.exp(uniform(0.1, 0.65) * streaks + uniform(0.05, 0.45) * broad) * (0.35 + 0.65 * square_on)
    muscle += log_uniform(rng, 0.1, 3) * septa
    # Fat runs between the fascicles in threads, which show as dots across the muscle and as dashes along it.
    threads = solid_noise(rng, x / uniform(0.6, 1.6), y / uniform(0.5, 1.1), z / uniform(2.5, 9))
    muscle += max(uniform(-0.6, 1), 0) * 8 * np.maximum(threads - uniform(0.6, 1.5), 0) * np.exp(0.5 * broad)
    if texture is not None:
        muscle = muscle**0.4 * texture
    belly = bell(under_fascia - uniform(6, 20) + 2 * broad, uniform(4, 12))
    muscle *= np.exp(-uniform(-0.3, 1.9) * belly * (1 + uniform(0, 0.4) * broad).clip(0, 1.3))

    fat = log_uniform(rng, 0.2, 2.2) * np.exp(uniform(0.2, 0.6) * streaks) + log_uniform(rng, 0.3, 4) * septa
    fat *= 1 - uniform(0, 0.9) * bell(under_fascia + uniform(2, 5), uniform(1, 3))
    echo = fat + (muscle - fat) * step(under_fascia + 0.5 * broad)
    patchy = np.exp(0.35 * streaks + 0.3 * sheets) * (0.2 + 0.8 * square_on)
    echo += log_uniform(rng, 0.5, 6) * bell(under_fascia + 0.5 * broad, uniform(0.6, 2)) * patchy
    echo += uniform(0, 2.5) * bell(under_fascia - uniform(-7, 6) + 0.8 * broad, uniform(0.5, 1.5)) * patchy
    echo += log_uniform(rng, 0.7, 5) * step(uniform(1.5, 7) - under_skin, uniform(1, 4)) * np.exp(0.3 * streaks)
    if rng.random() < _EVEN_TISSUE_SHARE:  # an organ, or fatty muscle
        even = log_uniform(rng, 0.3, 2) * np.exp(uniform(0, 0.3) * streaks)
        echo += (even - echo) * step(under_skin - uniform(-10, 15), 3) * uniform(0.7, 1)
    return echo, streaks


def bone_echo(
    rng: np.random.Generator, distance: np.ndarray, strength: np.ndarray, sample_mm: float, haze: float
) -> tuple[np.ndarray, np.ndarray]:
    """The bright surface with the glow that trails it, and the share of sound that passes in each plane."""
    inside_mm = np.cumsum(step(-0.3 - distance, 0.8), axis=-2) * sample_mm
    passed = np.exp(-np.minimum(rng.uniform(0.3, 1.3) * inside_mm, 12))
    glint = facing(distance, sample_mm) ** rng.uniform(1, 4.5) + rng.uniform(0.02, 0.09)
    width = max(rng.uniform(0.5, 1.3), 0.7 * sample_mm)
    surface = (bell(distance, width) * glint * passed).mean(axis=0) * strength
    glow, length_mm = rng.uniform(0, 0.4 + 1.4 * haze), rng.uniform(1.5, 5) + 12 * haze * rng.random()
    lag = np.subtract.outer(*[np.arange(len(surface), dtype=np.float32)] * 2) * sample_mm
    trail = np.where(lag > 0, np.exp(-np.clip(lag / length_mm, 0, 20)), 0) * (sample_mm / length_mm)  # keeps the energy
    return surface + glow * (trail @ surface), passed


def _bellies(beams: Beams, rng: np.random.Generator, streaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Multifidus and erector spinae, round in cross-section: a factor for their echo, and their bright sheaths."""
    uniform = rng.uniform
    ripple = solid_noise(rng, beams.x / 5, beams.y / 5, beams.z / 25, smooth=0.015)
    thickness = float(np.median((beams.y + beams.under_fascia - beams.flavum_y)[::8, ::8]))
    factor, sheaths, inner_edge = np.ones_like(ripple), np.zeros_like(ripple), uniform(2, 6)
    for half_width in (uniform(8, 16), uniform(12, 24)):
        half_height = max(thickness, 12) * uniform(0.33, 0.6)
        across, down = np.abs(beams.x) - inner_edge - half_width, beams.under_fascia - half_height - uniform(-1, 3)
        radius = np.hypot((across + uniform(-0.1, 0.4) * down) / half_width, down / half_height)
        distance = (radius - 1) * min(half_width, half_height) + uniform(0.7, 2.2) * ripple
        square_on = np.minimum(np.abs(np.gradient(distance, axis=0)) / beams.sample_mm, 1)
        factor *= np.exp(-uniform(-0.1, 0.8) * step(-distance, 6))
        sheaths += log_uniform(rng, 0.2, 2.5) * bell(distance, uniform(0.6, 1.5)) * (0.08 + square_on**3)
        inner_edge += half_width * uniform(1.6, 2)
    patchy = np.exp(0.6 * streaks + 0.7 * smooth_noise(rng, ripple.shape, 12, 10))
    return factor, sheaths * patchy * step(beams.under_fascia, 2)


def _marbling(beams: Beams, rng: np.random.Generator) -> np.ndarray:
    """Returns a factor for fatty muscle in cross-section, which is coarse and brightens towards the bone."""
    dots = solid_noise(rng, beams.x / rng.uniform(0.9, 2), beams.y / rng.uniform(0.5, 1), beams.z / 6)
    patches = solid_noise(rng, beams.x / 5, beams.y / 4, beams.z / 12, smooth=0.015)
    towards_bone = rng.uniform(0, 1.1) * step(beams.under_fascia - 15, 30)
    return np.exp(rng.uniform(0.3, 0.8) * dots + 0.35 * patches + towards_bone)


def _softened(passed: np.ndarray, beams: Beams, rng: np.random.Generator, edge_mm: float) -> np.ndarray:
    """A beam is narrow only at its focus, so a shadow tapers and its edges soften with the distance from the bone."""
    line_mm = beams.line_mm(45 / beams.sample_mm)
    near, far = blur(passed, 0, edge_mm / line_mm), blur(passed, 0, (edge_mm + rng.uniform(0.3, 4)) / line_mm)
    behind_bone_mm = np.cumsum(1 - far, axis=0) * beams.sample_mm
    return near + (far - near) * np.minimum(behind_bone_mm / rng.uniform(8, 30), 1)


def back_tissue(
    beams: Beams, rng: np.random.Generator, haze: float, texture: np.ndarray | None, phantom: bool
) -> Tissue:
    uniform, sample_mm = rng.uniform, beams.sample_mm
    x, y, z = beams.x, beams.y, beams.z
    echo, streaks = soft_tissue(rng, (x, y, z), beams.under_skin, beams.under_fascia, sample_mm, texture)
    grain = solid_noise(rng, x / 1.6, y / 1.2, z / 1.8)
    lateral, above_flavum, nearest = np.abs(x), y - beams.flavum_y, np.maximum(beams.bone[0], 0)
    deep = step(beams.under_fascia - 2, 3)

    across_spine = float(np.abs(beams.pose.across[0]))
    (of_bellies,) = rng.spawn(1)  # apart, so that turning the probe changes nothing else about the appearance
    if across_spine > 0.5 and of_bellies.random() < _BELLIES_SHARE:
        factor, sheaths = _bellies(beams, of_bellies, streaks)
        echo = echo * factor + sheaths
    if marbled := across_spine > 0.5 and of_bellies.random() < _MARBLED_SHARE:
        echo = echo + deep * (np.sqrt(echo) * _marbling(beams, of_bellies) - echo)

    # Fat and tendon cling to the bone, and fill the gaps between the laminae and the transverse processes.
    fibres = np.exp(uniform(0.3, 0.7) * streaks + 0.25 * grain - 0.2)
    on_top = 1 - uniform(0, 1) * (1 - facing(beams.bone[0], sample_mm) ** 2)
    echo += uniform(0, 1.7) ** 2 * np.exp(-nearest / uniform(1.5, 5)) * fibres * deep * on_top
    echo += uniform(0, 1.2) ** 2 * bell(above_flavum - uniform(2, 8), uniform(3, 7)) * step(22 - lateral, 10) * fibres
    echo *= np.exp(uniform(-0.5, 0.8) * step(uniform(4, 14) - y, 6))
    echo += uniform(0, 1.5) ** 2 * bell(y - uniform(0, 10) - grain, 1.3) * step(lateral - 22, 6) * fibres
    tendon = above_flavum - uniform(7, 15) + 1.5 * solid_noise(rng, x / 6, 0 * y, z / 9, smooth=0.02)
    echo += max(uniform(-1.5, 2.5), 0) * bell(tendon, uniform(0.7, 2.5)) * fibres**2 * deep
    blunt = rng.random() if phantom else 0  # moulded bone is duller than the real thing, and its shadow softer
    if phantom := rng.random() < _PHANTOM_SHARE or phantom:
        echo, haze = np.exp(uniform(0.1, 0.5) * streaks * step(beams.under_skin - uniform(0, 12), 4)), haze / 5
    beside_bone = bell(nearest - 2, 3) * deep + 1e-4
    bone = log_uniform(rng, 3.2, 15) * (0.5 + float((echo * beside_bone).sum() / beside_bone.sum()))
    # Fat and the joints' capsules can fill the gaps between the laminae, nearly as bright as the bone.
    in_gap = bell(above_flavum - uniform(1, 7), uniform(2, 6)) * step(nearest - 2.5, 3) * step(26 - lateral, 8) * deep
    echo += max(uniform(-0.8, 0.6), 0) * bone * in_gap * fibres
    # Seen across the spine, the arch slopes out of the plane and sends much of its echo elsewhere.
    dulled = 1 - across_spine**2 * uniform(0, 0.8)
    echo *= 1 - 0.7 * step(-2 - y, 4) * step(22 - lateral, 4)  # a disc is dark
    interspinous = step(uniform(2.5, 4.5) - lateral, 3) * step(above_flavum, 2) * deep
    echo *= 1 - uniform(0, 0.85) * interspinous

    in_canal = step(uniform(9, 13) - lateral, 3) * step(-above_flavum, 0.8) * step(y + 1) * step(z + 14, 6)
    thickness, square_on = uniform(2.5, 4.5), facing(y, sample_mm) ** uniform(1, 4)
    flavum = log_uniform(rng, 0.4, 3) * step(above_flavum + thickness)
    echo += in_canal * (flavum + log_uniform(rng, 0.04, 0.5) - echo)
    half_width = float(beams.back.spine.lamina_half_widths.mean())
    over_canal = step(half_width + 1 - lateral, 3 + beams.slice_mm) * step(z + 4, 4) * square_on
    anterior = log_uniform(rng, 0.5, 16)
    membranes = (
        bone * log_uniform(rng, 0.07, 0.45) * bell(above_flavum + 0.8, max(uniform(0.7, 1.5), 0.7 * sample_mm))
        + log_uniform(rng, 0.3, 6)
        * bell(above_flavum + thickness + uniform(0.5, 2.5) + 0.01 * x * x, uniform(0.6, 1.1))
        + anterior * bell(y - 1, uniform(0.9, 2.2) + 2 * haze * rng.random())
    ) * (over_canal * np.exp(0.3 * grain))

    rough, patchy = beams.bone + uniform(0, 0.2) * grain, bone * np.exp(uniform(0.05, 0.45) * grain)
    surface, passed = bone_echo(rng, rough, patchy * dulled * (1 - 0.5 * blunt), sample_mm, haze)
    # The ligaments of the midline absorb more than muscle does, which washes out the planes beside them.
    lost = np.exp(-uniform(0.01, 0.07 + 0.06 * haze) * sample_mm * np.cumsum(interspinous, axis=0))
    reached = _softened(passed.mean(axis=0), beams, rng, uniform(0, 1 + 1.5 * haze) + 3 * blunt) * lost
    if marbled:  # such muscle scatters sound into the shadow of a spinous process, and outshines the bone
        reached = blur(reached, 3 / sample_mm, of_bellies.uniform(0.5, 2.5) / beams.line_mm(len(x) / 2))
        reached += (1 - reached) * of_bellies.uniform(0.05, 0.5) * (0.4 + 0.6 * step(above_flavum, 20))
        surface *= of_bellies.uniform(0.3, 1)
    reached *= np.exp(uniform(0, 0.25) * smooth_noise(rng, x.shape, 3, 12) * deep)
    # Much of a wide beam is lost on the edges of a window, so what lies under one may be as dim as a shadow.
    through = 1 - uniform(0, 0.95) * (rng.random() < 0.25 + 0.5 * haze or phantom)
    reached *= 1 - (1 - through) * step(-above_flavum - uniform(0, 2), 2) * step(18 - lateral, 6)
    surface *= 1 - (1 - through * min(anterior / 8, 1)) * step(6 - y, 3) * step(18 - lateral, 6)  # the vertebral body
    # The slice's fringes pass beside a lamina, so the vertebral body can show in the same plane.
    fringe = bell(y - 1, uniform(1.2, 3)) * over_canal * blur(passed.max(axis=0), 0, 2.5 / beams.line_mm(0))
    surface += max(uniform(-1, 2), 0) * anterior * fringe
    subject = beams.back.lamina_depth_mm(beams.pose.origin), bone * dulled**0.5
    return Tissue(echo, surface * lost + membranes * reached, reached, haze, phantom, subject)
