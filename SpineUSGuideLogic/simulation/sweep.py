"""Freehand sweeps from the sacrum to the top of the spine, with tremor, pauses, reversals and lifting off."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..imaging.sector import Sector
from .body.back import Back
from .frame import FINE_GRID, SimulatedFrame, render_frame
from .probe import aim_probe, draw_sector
from .rendering.screen import Screen, resample_lines, to_bytes

FRAMES_PER_SECOND = 15


@dataclass(frozen=True, eq=False)
class SimulatedSweep:
    pixels: np.ndarray  # frame, row, column
    pixel_to_ras: np.ndarray  # 4x4 for each frame
    times: np.ndarray
    frames: list[SimulatedFrame]


def sweep_steps(
    back: Back,
    rng: np.random.Generator,
    transverse: bool = True,
    shape: tuple[int, int] = (300, 400),
    grid: tuple[int, int] = FINE_GRID,
    scanner: tuple[Sector, int] | None = None,
) -> Generator[float, None, SimulatedSweep]:
    """`scanner` is a sector and a look; without it both are drawn."""
    heights, lifted = _path(rng, -30.0, float(back.spine.rim_z[-1]) - 8)

    def wander(size: float, seconds: float) -> np.ndarray:
        noise = ndimage.gaussian_filter1d(rng.standard_normal(len(heights)), seconds * FRAMES_PER_SECOND)
        return size * noise / noise.std()

    x = (0 if transverse else rng.choice([-1, 1]) * rng.uniform(6, 9)) + wander(2.5 if transverse else 1.2, 1.5)
    yaw = 180 * rng.integers(2) + 90 * transverse + wander(2.5, 1)
    medial, cephalad = (0 if transverse else rng.uniform(3, 10)) + wander(1.5, 1), rng.uniform(0, 6) + wander(2, 1)
    x, heights, press = x + wander(0.25, 0.06), heights + wander(0.25, 0.06), rng.uniform(2, 5) + wander(1, 1)
    sector = draw_sector(rng, back.lamina_depth_mm(aim_probe(back, 0, float(np.median(heights))).origin))
    (sector, look), frames = scanner or (sector, int(rng.integers(2**62))), []
    for index, z in enumerate(heights):
        pose = aim_probe(
            back, x[index], z, yaw=yaw[index], medial=medial[index], cephalad=cephalad[index], press_mm=press[index]
        )
        contact = np.zeros(grid[1], np.float32) if lifted[index] else None
        frames.append(render_frame(back, pose.moved(-8 * lifted[index] * pose.down), sector, look, rng, grid, contact))
        yield (index + 1) / (len(heights) + 1)
    screen = Screen.around(sector, shape)
    pixels = to_bytes(resample_lines(np.array([frame.lines for frame in frames]), sector, screen.plane_points()))
    poses = np.array([screen.pixel_to_ras(frame.pose, screen.spacing_mm) for frame in frames if frame.pose])
    return SimulatedSweep(pixels, poses, np.arange(len(frames)) / FRAMES_PER_SECOND, frames)


def _path(rng: np.random.Generator, start: float, end: float) -> tuple[np.ndarray, np.ndarray]:
    """The height along the spine at each frame, and whether the probe is off the skin."""
    pace, speeds, lifted = rng.uniform(14, 28), [0.0] * 5, [False] * 5
    while start + sum(speeds) / FRAMES_PER_SECOND < end:
        event = rng.choice(["on", "pause", "back", "lift"], p=[0.68, 0.14, 0.12, 0.06]) if sum(speeds) > 400 else "on"
        count = int(rng.uniform(0.4, 1.2) * FRAMES_PER_SECOND)
        speeds += [{"on": rng.uniform(0.7, 1.3), "back": -0.7}.get(event, 0.0) * pace] * count
        lifted += [event == "lift"] * count
    heights = start + np.cumsum(ndimage.gaussian_filter1d(speeds, 2)) / FRAMES_PER_SECOND
    return heights[heights <= end], np.array(lifted)[heights <= end]
