"""Freehand sweeps up from the sacrum, with tremor, pauses, reversals and lifting off; and a whole procedure."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from ..imaging.sector import Sector
from .body.back import Back
from .frame import FINE_GRID, SimulatedFrame, render_frame
from .probe import Pose, aim_probe, draw_sector
from .rendering.screen import LPS_TO_RAS, Screen, resample_lines, to_bytes

FRAMES_PER_SECOND = 15
_START_MM, _LIFT_MM = -30.0, 8.0
_PUNCTURED, _WINDOW_ABOVE_RIM_MM = 2, 4.0  # L3-L4
_RETURN_S, _TURN_S, _HOLD_S, _NEEDLE_S = 2.5, 2.0, 3.0, 7.0


@dataclass(frozen=True, eq=False)
class SimulatedSweep:
    pixels: np.ndarray  # frame, row, column
    pixel_to_ras: np.ndarray  # 4x4 for each frame
    times: np.ndarray
    frames: list[SimulatedFrame]
    needle_to_ras: np.ndarray | None = None  # 4x4 for each frame: the tip, with the shaft along -z. NaN out of sight


def sweep_steps(
    back: Back,
    rng: np.random.Generator,
    transverse: bool = True,
    shape: tuple[int, int] = (300, 400),
    grid: tuple[int, int] = FINE_GRID,
    scanner: tuple[Sector, int] | None = None,
    procedure: bool = False,
) -> Generator[float, None, SimulatedSweep]:
    """`scanner` is a sector and the seed of its appearance; without it both are drawn.

    A `procedure` goes one level too far, comes back to L3-L4, turns across and holds. Then a needle takes over.
    """
    poses, lifted = freehand_poses(back, rng, transverse, procedure)
    middle = aim_probe(back, 0, float(np.median([pose.origin[2] for pose in poses])))
    scanner = scanner or (draw_sector(rng, back.lamina_depth_mm(middle.origin)), int(rng.integers(2**62)))
    sector, appearance_seed = scanner
    frames = []
    for pose, is_lifted in zip(poses, lifted, strict=True):
        contact = np.zeros(grid[1], np.float32) if is_lifted else None
        frames.append(render_frame(back, pose, sector, appearance_seed, rng, grid, contact))
        yield len(frames) / (len(poses) + 1)
    screen, needle = Screen.around(sector, shape), None
    pixels = to_bytes(resample_lines(np.array([frame.lines for frame in frames]), sector, screen.plane_points()))
    if procedure:  # the probe lies aside meanwhile
        insertion = _insertion(back, poses[-2], rng)
        needle = np.concatenate([np.full((len(frames), 4, 4), np.nan), insertion])
        frames += frames[-1:] * len(insertion)
        pixels = np.concatenate([pixels, pixels[-1:].repeat(len(insertion), axis=0)])
    matrices = np.array([screen.pixel_to_ras(frame.pose, screen.spacing_mm) for frame in frames if frame.pose])
    return SimulatedSweep(pixels, matrices, np.arange(len(frames)) / FRAMES_PER_SECOND, frames, needle)


def freehand_poses(
    back: Back, rng: np.random.Generator, transverse: bool, procedure: bool = False
) -> tuple[list[Pose], np.ndarray]:
    """The probe at each frame, and whether it is off the skin."""
    rims = back.spine.rim_z
    heights, lifted = _path(rng, _START_MM, float(rims[_PUNCTURED + 1] + 14 if procedure else rims[-1] - 8))
    settled = np.zeros(len(heights))  # 1 once the probe lies across the middle of the interspace
    if procedure:
        returning, turning, holding = (round(span * FRAMES_PER_SECOND) for span in (_RETURN_S, _TURN_S, _HOLD_S))
        window = rims[_PUNCTURED] + _WINDOW_ABOVE_RIM_MM
        heights = np.r_[heights, np.linspace(heights[-1], window, returning), np.full(turning + holding, window)]
        settled = np.r_[settled, np.zeros(returning), np.linspace(0, 1, turning), np.ones(holding)]
        lifted = np.r_[lifted, np.zeros(returning + turning + holding - 1, bool), True]

    def wander(size: float, seconds: float) -> np.ndarray:
        noise = ndimage.gaussian_filter1d(rng.standard_normal(len(heights)), seconds * FRAMES_PER_SECOND)
        return size * noise / noise.std()

    x = (0 if transverse else rng.choice([-1, 1]) * rng.uniform(6, 9)) + wander(2.5 if transverse else 1.2, 1.5)
    yaw = 180 * rng.integers(2) + 90 * (1 if transverse else settled) + wander(2.5, 1)
    medial, cephalad = (0 if transverse else rng.uniform(3, 10)) + wander(1.5, 1), rng.uniform(0, 6) + wander(2, 1)
    x, medial = x * (1 - settled) + wander(0.25, 0.06), medial * (1 - settled)
    heights, press = heights + wander(0.25, 0.06), rng.uniform(2, 5) + wander(1, 1)
    poses = [
        aim_probe(back, x[at], z, yaw=yaw[at], medial=medial[at], cephalad=cephalad[at], press_mm=press[at])
        for at, z in enumerate(heights)
    ]
    return [pose.moved(-_LIFT_MM * pose.down) if up else pose for pose, up in zip(poses, lifted, strict=True)], lifted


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


def _insertion(back: Back, held: Pose, rng: np.random.Generator) -> np.ndarray:
    """A needle that is lined up above the skin, and advanced along the probe's axis to the ligamentum flavum."""
    height = back.spine.rim_z[_PUNCTURED] + _WINDOW_ABOVE_RIM_MM
    aim = back.to_world(np.array([0, back.spine.flavum_y(0, height), height]))
    depth, share = held.to_plane(aim)[1], np.linspace(0, 1, round(_NEEDLE_S * FRAMES_PER_SECOND))[:, None]
    astray, short = np.interp(share, (0, 0.35), (1, 0)), np.interp(share, (0, 0.35, 0.9), (depth + 15, depth, 0))
    tips = aim - short * held.down + 12 * astray * held.across + rng.normal(0, 0.1, (len(share), 3))
    turns = Rotation.from_rotvec(np.radians(15) * astray * held.normal).as_matrix()
    matrices = np.tile(np.eye(4), (len(share), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = turns @ np.column_stack([held.normal, held.across, held.down]), tips
    return np.diag([*LPS_TO_RAS, 1]) @ matrices
