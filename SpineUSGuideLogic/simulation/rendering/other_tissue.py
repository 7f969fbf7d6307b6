"""What a probe sees when there is no spine under it: limbs, vessels, organs, test objects and air."""

import numpy as np

from ...imaging.sector import Sector
from .noise import bell, log_uniform, smooth_noise, solid_noise, step
from .tissue import Tissue, bone_echo, facing, soft_tissue

JOINT_DEPTH_MM = 66.0  # the deepest setting at which a joint is scanned


def spineless_tissue(
    sector: Sector, shape: tuple[int, int], rng: np.random.Generator, texture: np.ndarray | None
) -> Tissue:
    uniform, sample_mm = rng.uniform, sector.depth / shape[0]
    u, v = np.ascontiguousarray(np.moveaxis(sector.grid(shape), -1, 0), np.float32)
    under_skin = v - v[0] * np.exp(-np.maximum(v, 0) / 25)
    turn = uniform(0, np.pi)
    position = u * float(np.sin(turn)), -v, u * float(np.cos(turn))
    under_fascia = under_skin - log_uniform(rng, 2, 30) + uniform(-0.15, 0.15) * u
    echo, streaks = soft_tissue(rng, position, under_skin, under_fascia, sample_mm, texture)
    grain = solid_noise(rng, u / 1.6, v / 1.2, 0 * u)
    haze, is_joint = rng.random(), sector.depth < JOINT_DEPTH_MM
    reached, specular = np.ones(shape, np.float32), np.zeros(shape, np.float32)

    def outline(radius: float) -> np.ndarray:
        centre = sector.beam_to_plane(uniform([0.05, 0.15], [0.95, 0.8])).tolist()
        squash, skew = uniform(1, 2.2), uniform(-0.5, 0.5)
        across = u - centre[0]
        distance = np.hypot(across / squash, v - centre[1] - radius / 2 + skew * across) - radius
        return distance + uniform(0, 0.1) * radius * smooth_noise(rng, shape, 8, 8)

    for _ in range(rng.integers(0, 6)):  # vessels, nerves and the bellies of muscles, in their sheaths
        distance = outline(log_uniform(rng, 2, 22))
        echo *= np.exp(uniform(-2.5, 1) * step(-distance))
        square_on = facing(distance, sample_mm) + facing(-distance, sample_mm)
        specular += log_uniform(rng, 0.5, 8) * bell(distance, uniform(0.4, 1.2)) * square_on**2 * np.exp(0.4 * streaks)
    for _ in range(rng.integers(-8, 14) * is_joint):  # tendons, packed side by side, some dark and some bright
        across, radius = u - rng.normal(0, 8), uniform(1.3, 4)
        distance = np.hypot(across / uniform(1, 1.8), v - uniform(4, 20) + uniform(-0.4, 0.4) * across) - radius
        echo += (log_uniform(rng, 0.15, 3) * np.exp(0.4 * grain) - echo) * step(-distance, 0.7)
        specular += log_uniform(rng, 0.5, 5) * bell(distance, 0.5) * (0.2 + facing(distance, sample_mm) ** 2)
    for _ in range(rng.integers(0, 4)):  # sheets of fascia, under which the sound is weaker
        bend = uniform(-0.02, 0.02) * u * u + uniform(0, 3) * smooth_noise(rng, shape, 2, 6)
        distance = v - uniform(0.15, 0.85) * sector.depth - uniform(-0.5, 0.5) * u - bend
        square_on = facing(-distance, sample_mm) ** 3 * np.exp(0.5 * streaks + 0.5 * smooth_noise(rng, shape, 3, 9))
        specular += log_uniform(rng, 1, 10) * bell(distance, uniform(0.4, 1.8)) * square_on
        echo *= np.exp(uniform(-1.2, 0.5) * step(distance))
    if rng.random() < 0.2:  # wires, a needle or the wall of a tank
        distance = v - uniform(0.2, 0.8) * sector.depth - uniform(-0.8, 0.8) * u
        line = log_uniform(rng, 3, 20) * bell(distance, uniform(0.5, 2))
        specular += line * step(smooth_noise(rng, shape, 5, 7), 0.5)
    if rng.random() < (0.05 if is_joint else 0.25):  # ribs, and the pleura between them, whose echo repeats below
        pitch, radius, top = uniform(22, 42), uniform(5, 10), uniform(7, 32)
        level = under_skin - top - uniform(-0.15, 0.15) * u
        distance = np.hypot(((u + uniform(0, pitch)) % pitch - pitch / 2) * uniform(0.7, 1), level - radius) - radius
        strength = log_uniform(rng, 2, 12) * np.exp(0.3 * grain)
        surface, (reached,) = bone_echo(rng, distance[None], strength, sample_mm, haze)
        pleura = level - uniform(4, 11)
        lines = bell(pleura, uniform(0.7, 1.6)) + uniform(0, 0.5) * bell(pleura - top - 7, 1.5)
        echo += (uniform(0.3, 2) * np.exp(0.4 * smooth_noise(rng, shape, 2, 14)) - echo) * step(pleura)
        specular = specular * step(-pleura) + log_uniform(rng, 3, 15) * lines * np.exp(0.2 * grain)
        specular = specular * reached + surface
    elif rng.random() < (0.85 if is_joint else 0.4):  # the shaft of a long bone, across or along
        distance = outline(uniform(7, 16) if rng.random() < 0.7 else uniform(40, 150))
        if is_joint and rng.random() < 0.8:
            distance = _small_bones(u, v, rng) + uniform(0, 0.7) * smooth_noise(rng, shape, 10, 8)
        strength = log_uniform(rng, 3, 25) * np.exp(0.3 * grain)
        surface, (reached,) = bone_echo(rng, np.maximum(distance, 5 - under_skin)[None], strength, sample_mm, haze)
        specular = specular * reached + surface
    return Tissue(echo, specular, reached, haze)


def _small_bones(u: np.ndarray, v: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns the distance from a row of bones such as those of a wrist or an ankle, which often form a trough."""
    floor, trough, slope = rng.uniform(12, 32), rng.uniform(-0.01, 0.045), rng.uniform(-0.2, 0.2)
    distances = []
    for across in rng.uniform(u.min(), u.max(), rng.integers(1, 7)):
        radius, top = log_uniform(rng, 3, 16), floor - trough * across**2 + slope * across + rng.normal(0, 2.5)
        distances.append(np.hypot((u - across) / rng.uniform(1, 1.8), v - max(top, 4) - radius) - radius)
    # Their cartilage and the bones under them let no sound through the joints.
    under = floor + rng.uniform(2, 12) - trough * u**2 + slope * u - v
    return np.min([*distances, under + 200 * (rng.random() < 0.4)], axis=0)
