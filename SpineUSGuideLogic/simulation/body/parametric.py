"""A spine made of simple solids, with the proportions of a healthy young adult. It needs no outside data."""

from collections.abc import Iterator

import numpy as np

from .field import Field
from .vertebra import SACRUM_BOX, VERTEBRA_BOX, Vertebra

Axes = tuple[np.ndarray, np.ndarray, np.ndarray]
Point = tuple[float, float, float]

# Per level, in mm: the facet joints' distance from the midline, and the lengths of the lamina, the transverse
# process and the spinous process.
_LEVELS = {
    "T12": (13.0, 22.0, 26.0, 24.0),
    "L1": (14.0, 22.0, 36.0, 27.0),
    "L2": (15.0, 23.0, 40.0, 30.0),
    "L3": (16.5, 22.0, 45.0, 31.0),
    "L4": (19.0, 19.0, 42.0, 28.0),
    "L5": (22.0, 15.0, 44.0, 22.0),
}


def parametric_vertebrae(rng: np.random.Generator) -> Iterator[Vertebra]:
    canal, slope, bulge = rng.uniform(15, 18.5), rng.uniform(0.33, 0.62), rng.uniform(0.0, 0.016)
    for level, sizes in _LEVELS.items():
        own_slope, own_sizes = slope + rng.uniform(-0.06, 0.06), np.array(sizes) * rng.uniform(0.93, 1.07, 4)
        mask = _vertebra(rng, canal, own_slope, bulge, own_sizes)
        yield Vertebra(level, Field.distance_to(mask, VERTEBRA_BOX), 33.0)
    yield Vertebra("S1", Field.distance_to(_sacrum(rng, canal), SACRUM_BOX), 30.0)


def _vertebra(rng: np.random.Generator, canal: float, slope: float, bulge: float, sizes: np.ndarray) -> np.ndarray:
    facet, lamina, transverse, spinous = sizes
    signed_x, y, z = VERTEBRA_BOX.axes()
    x = np.abs(signed_x)
    axes = x, y, z
    body = (((x / 22) ** 2.6 + (np.abs(y + 16) / 16) ** 2.6) < 1) & (np.abs(z) < 13)
    below_rim = -1 + 2.2 * (x / facet * 1.7) ** 2 - z
    length = lamina + 0.04 * x**2
    front = canal - 1 - rng.uniform(0.02, 0.034) * x**2 + 0.3 * np.maximum(below_rim, 0)
    surface = canal + 2 - 0.02 * x**2 + (slope + 20 * bulge) * below_rim - bulge * below_rim**2 + 3 * np.exp(-x / 3)
    laminae = (
        (below_rim > 0) & (below_rim < length) & (x < facet) & (y > np.minimum(front, surface - 3)) & (y < surface)
    )
    behind = y - canal
    blade = np.abs((z + 12 + rng.uniform(0.05, 0.35) * behind) / rng.uniform(8, 11)) ** 3
    process = (
        blade + np.abs((behind - spinous / 2 - 2) / (spinous / 2)) ** 4 + (x / (2.3 + 0.05 * abs(behind))) ** 2 < 1
    )
    hump = rng.uniform(4, 9)
    return (
        body
        | laminae
        | process
        | _rod(axes, (facet - 1, -3, 6), (facet + 1, canal - 5, 4), 4.5)  # pedicle
        | _ellipsoid(axes, (facet + 3.5, canal + hump - 6, 10), (5.5, 9, 9))  # superior articular process
        | _rod(axes, (facet - 1, canal - 2, 0), (facet - 2, canal + hump - 3, -lamina - 3), 4.5)  # inferior
        | _rod((x, y * 1.6, z), (facet, 14, 4), (transverse, rng.uniform(12, 24), 5), rng.uniform(4.5, 6))
    )


def _sacrum(rng: np.random.Generator, canal: float) -> np.ndarray:
    signed_x, y, z = SACRUM_BOX.axes()
    x = np.abs(signed_x)
    axes = x, y, z
    ripple = rng.uniform(0.3, 1.2) * np.cos(z / 3.6)
    crest = rng.uniform(4, 9) * np.exp(-((x / 3) ** 2)) * (1 + 0.25 * ripple) * np.clip(-z / 10, 0, 1)
    back = canal + 1 + 0.2 * z - 0.0015 * z**2 - 5 * (1 - np.exp(-((x / 14) ** 2))) + ripple + crest
    wedge = (y < back) & (y > back - 36) & (x < 50 + 0.35 * z) & (z < 12) & (z > -86)
    hiatus = (x < 15) & (y > 0) & (z > 1)
    return (
        (wedge & ~hiatus)
        | _ellipsoid(axes, (25, canal - 2, 12), (6, 8, 9))
        | _rod(axes, (40, canal + 8, -22), (62, canal + 4, 26), 9)  # iliac crest
    )


def _ellipsoid(axes: Axes, centre: Point, radii: Point) -> np.ndarray:
    x, y, z = (((axis - middle) / radius) ** 2 for axis, middle, radius in zip(axes, centre, radii, strict=True))
    return x + y + z < 1


def _rod(axes: Axes, start: Point, end: Point, radius: float) -> np.ndarray:
    offsets = [axis - np.float32(origin) for axis, origin in zip(axes, start, strict=True)]
    step = np.subtract(end, start, dtype=np.float32)
    along = np.clip(sum(offset * part for offset, part in zip(offsets, step, strict=True)) / (step @ step), 0, 1)
    x, y, z = ((offset - along * part) ** 2 for offset, part in zip(offsets, step, strict=True))
    return x + y + z < radius**2
