"""Paramedian volumes: a probe's parallel planes, the fan of a motorised probe, or that fan scan-converted."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from ..imaging.sector import Sector
from ..imaging.volume import Fan
from .body.back import Back
from .body.field import Field, VoxelBox
from .frame import FINE_GRID, SimulatedFrame, render_frame
from .probe import Pose, aim_probe, draw_sector
from .rendering.screen import LPS_TO_RAS, Screen, resample_lines, to_bytes

_FAN = Fan(sweep_deg=44.0, radius_mm=27.0)
_PLANE_GAP_MM, _VOXEL_MM = 0.8, 0.5


@dataclass(frozen=True, eq=False)
class SimulatedVolume:
    voxels: np.ndarray  # k, j, i
    ijk_to_ras: np.ndarray
    fan: Fan | None
    frames: list[SimulatedFrame]  # the probe's own planes, with their truth

    @property
    def targets_ras(self) -> np.ndarray:
        """Every usable target of every plane."""
        poses = [(frame.pose, frame.truth.windows) for frame in self.frames if frame.pose]
        points = [pose.to_world(window.target) for pose, windows in poses for window in windows if window.usable]
        return np.reshape(points, (-1, 3)) * LPS_TO_RAS


def draw_volume_pose(back: Back, rng: np.random.Generator) -> tuple[Pose, Sector]:
    """As in the thesis's protocol: beside the midline over the lumbar spine, tilted a little medially."""
    z, x = rng.uniform(*back.spine.rim_z[[1, -3]]), rng.choice([-1, 1]) * rng.uniform(4, 13)
    yaw = rng.normal(0, 4) + 180 * rng.integers(2)
    medial, cephalad, press = rng.uniform(0, 10), rng.normal(0, 3), rng.uniform(1, 6)
    pose = aim_probe(back, x, z, yaw=yaw, medial=medial, cephalad=cephalad, press_mm=press)
    return pose, draw_sector(rng, back.lamina_depth_mm(pose.origin))


def volume_steps(
    back: Back,
    pose: Pose,
    sector: Sector,
    appearance_seed: int,
    geometry: str = "parallel",
    planes: int = 60,
    shape: tuple[int, int] = (364, 484),
    grid: tuple[int, int] = FINE_GRID,
) -> Generator[float, None, SimulatedVolume]:
    screen, frames, speckle = Screen.around(sector, shape), [], np.random.default_rng([appearance_seed, 1])
    for index, place in enumerate(np.linspace(-0.5, 0.5, planes)):
        if geometry == "parallel":
            moved = pose.moved(pose.normal * place * (planes - 1) * _PLANE_GAP_MM)
        else:
            moved = pose.turned(pose.across, place * _FAN.sweep_deg, pose.origin - _FAN.radius_mm * pose.down)
        frames.append(render_frame(back, moved, sector, appearance_seed, speckle, grid))
        yield (index + 1) / (planes + 1)
    pictures = resample_lines(np.array([frame.lines for frame in frames]), sector, screen.plane_points())
    if geometry == "cartesian":
        return _scan_converted(pictures, screen, pose, frames)
    ijk_to_ras = screen.pixel_to_ras(pose, _PLANE_GAP_MM)
    ijk_to_ras[:, 3] -= ijk_to_ras[:, 2] * (planes - 1) / 2
    return SimulatedVolume(to_bytes(pictures), ijk_to_ras, _FAN if geometry == "fan" else None, frames)


def _scan_converted(pictures: np.ndarray, screen: Screen, pose: Pose, frames: list[SimulatedFrame]) -> SimulatedVolume:
    (left, top), (right, bottom) = screen.plane_points()[[0, -1], [0, -1]]
    half_sweep = np.radians(_FAN.sweep_deg / 2)
    reach = (bottom + _FAN.radius_mm) * np.sin(half_sweep)
    u, v, off_plane = (
        np.arange(low, high, _VOXEL_MM) for low, high in ((left, right), (top - 4, bottom), (-reach, reach))
    )
    padded = np.pad(pictures, 1)
    fan = Field(padded, VoxelBox((-1, -1, -1), pictures.shape[::-1]))
    from_pivot = (v + _FAN.radius_mm)[:, None]
    voxels = [
        fan.at(
            u / screen.spacing_mm + screen.face[0],
            (np.hypot(from_pivot, offset) - _FAN.radius_mm) / screen.spacing_mm + screen.face[1],
            (np.arctan2(offset, from_pivot) / half_sweep + 1) * (len(pictures) - 1) / 2,
        )
        for offset in off_plane
    ]
    corner = Screen(screen.shape, _VOXEL_MM, (-u[0] / _VOXEL_MM, -v[0] / _VOXEL_MM))
    ijk_to_ras = corner.pixel_to_ras(pose.moved(pose.normal * off_plane[0]), _VOXEL_MM)
    return SimulatedVolume(to_bytes(np.array(voxels)), ijk_to_ras, None, frames)
