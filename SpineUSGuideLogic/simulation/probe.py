"""Probes, and where they are held."""

from dataclasses import dataclass, replace
from math import radians

import numpy as np
from scipy.spatial.transform import Rotation

from ..imaging.sector import Sector
from .body.back import Back

DEPTH_SETTING_MM = (40.0, 130.0)


@dataclass(frozen=True, eq=False)
class Pose:
    origin: np.ndarray  # the centre of the probe's face, in world coordinates
    across: np.ndarray  # u
    down: np.ndarray  # v

    @property
    def normal(self) -> np.ndarray:
        return np.cross(self.across, self.down)

    def to_world(self, plane: np.ndarray) -> np.ndarray:
        return self.origin + plane[..., :1] * self.across + plane[..., 1:] * self.down

    def to_plane(self, world: np.ndarray) -> np.ndarray:
        return (world - self.origin) @ np.stack([self.across, self.down], axis=1)

    def moved(self, shift: np.ndarray) -> "Pose":
        return replace(self, origin=self.origin + shift)

    def turned(self, axis: np.ndarray, degrees: float, pivot: np.ndarray | None = None) -> "Pose":
        pivot = self.origin if pivot is None else pivot
        turn = Rotation.from_rotvec(axis * radians(degrees)).as_matrix()
        return Pose(pivot + turn @ (self.origin - pivot), turn @ self.across, turn @ self.down)


def draw_sector(rng: np.random.Generator, target_depth_mm: float, linear: bool | None = None) -> Sector:
    """A probe, with a depth setting that an operator might choose for a target this deep."""
    if linear is None:
        linear = rng.random() < float(np.interp(target_depth_mm, (28, 40, 60), (0.5, 0.22, 0.05)))
    margin = rng.uniform(10, 45) if linear or rng.random() < 0.67 else rng.uniform(45, 110)
    depth = float(np.clip(target_depth_mm + margin, *DEPTH_SETTING_MM))
    if linear:
        return Sector(0.0, rng.uniform(18.5, 32), depth)
    radius = rng.uniform(33, 65)
    return Sector(1 / radius, min(radius * radians(rng.uniform(26, 42)), rng.uniform(30, 38)), depth)


def draw_handheld_sector(rng: np.random.Generator, depth_mm: float) -> Sector:
    """The narrow fan of a pocket scanner, whose face is about 20 mm wide."""
    radius = rng.uniform(20, 42)
    return Sector(1 / radius, float(np.clip(radius * radians(rng.uniform(17, 34)), 9, 15)), depth_mm)


def aim_probe(
    back: Back, x: float, z: float, *, yaw: float = 0, medial: float = 0, cephalad: float = 0, press_mm: float = 2
) -> Pose:
    """A probe on the skin whose axis passes x mm from the midline at the depth of the laminae, at height z.

    Angles are degrees. A yaw of 0 is sagittal with the head on the image's right, and 90 is transverse.
    """
    y = float(back.spine.flavum_y(6, z)) + 3
    aim = back.to_world(np.array([x, y, z]))
    ends = np.array([z - 15, z + 15])
    skin = back.to_world(np.stack([np.full(2, x), back.skin_y(np.full(2, x), ends), ends], axis=1))
    along = (skin[1] - skin[0]) / np.linalg.norm(skin[1] - skin[0])
    left = np.cross([0, 1, 0], along) / np.linalg.norm(np.cross([0, 1, 0], along))
    pose = Pose(aim, along, np.cross(left, along))
    pose = pose.turned(pose.down, yaw).turned(along, -medial * np.sign(x)).turned(left, -cephalad)
    reach = np.arange(10, 170, 0.25)
    spine_x, spine_y, spine_z = back.to_spine(*(aim - reach[:, None] * pose.down).T)
    to_skin = reach[np.argmax(spine_y > back.skin_y(spine_x, spine_z))]
    return pose.moved(-(to_skin - min(press_mm, 0.6 * back.fat_mm)) * pose.down)


def draw_kind(rng: np.random.Generator, view: str | None) -> str:
    kinds = {None: list(POSE_SHARES), "paramedian": list(_SAGITTAL_OFFSETS_MM), "transverse": ["centred", "off_centre"]}
    shares = np.array([POSE_SHARES[kind] for kind in kinds[view]])
    return str(rng.choice(kinds[view], p=shares / shares.sum()))


def draw_pose(back: Back, rng: np.random.Generator, kind: str) -> Pose:
    """A random pose of one of the kinds in POSE_SHARES."""
    rim_z, side = back.spine.rim_z, rng.choice([-1, 1])
    z = rng.uniform(-35, 12) if rng.random() < 0.14 else rng.uniform(12, rim_z[-1] - 35)
    yaw = rng.normal(0, 4) + 180 * rng.integers(2)
    cephalad, press = rng.normal(0, 5), rng.uniform(0, 8)
    if kind in _SAGITTAL_OFFSETS_MM:
        x = rng.uniform(*_SAGITTAL_OFFSETS_MM[kind])
        # The plane of a motorised probe held near the midline tilts further outwards the further out it looks.
        medial = rng.uniform(-4, 18) if rng.random() < 0.6 else np.degrees((rng.uniform(4, 14) - x) / 68)
        return aim_probe(back, side * x, z, yaw=yaw, medial=medial, cephalad=cephalad, press_mm=press)
    if kind == "oblique":
        return aim_probe(back, rng.uniform(-30, 30), z, yaw=yaw + side * rng.uniform(32, 58), press_mm=press)
    cephalad += 3
    if rng.random() < 0.5 and z > 12:
        z, cephalad = _into_window(back, rng.choice(rim_z[:-1]), rng)
    x = rng.uniform(0, 10) ** 2 / 10 if kind == "centred" else 8 + 48 * rng.random() ** 2.5
    return aim_probe(back, side * x, z, yaw=yaw + 90, medial=rng.normal(0, 3), cephalad=cephalad, press_mm=press)


def _into_window(back: Back, rim_z: float, rng: np.random.Generator) -> tuple[float, float]:
    """Returns the height and the tilt at which an operator, sliding and tilting, finds the gap above a rim."""
    tries = 150
    z, tilt = rim_z + rng.uniform(0, 14, tries), rng.uniform(-6, 20, tries)
    to_skin = np.arange(0.0, 45, 1.5)[:, None]
    y = back.spine.flavum_y(0 * z, z) + to_skin * np.cos(np.radians(tilt))
    clearance = back.spine.distance.at(0 * y, y, z - to_skin * np.sin(np.radians(tilt))).min(axis=0)
    best = (np.minimum(clearance, 4) + rng.normal(0, 0.5, tries)).argmax()
    return float(z[best]), float(tilt[best])


def draw_counting_pose(back: Back, rng: np.random.Generator, near_sacrum: bool) -> Pose:
    """Across or along the spine, as a hand holds it that is counting the levels. Most are near the sacrum."""
    rim_z, side = back.spine.rim_z, rng.choice([-1, 1])
    if near_sacrum:
        z = rng.uniform(-25, rim_z[1] + 25)
    else:
        z = rng.uniform(-45, rim_z[1] + 20) if rng.random() < 0.55 else rng.uniform(10, rim_z[-1] - 12)
    yaw, cephalad, press = rng.normal(0, 5) + 180 * rng.integers(2), rng.normal(3, 5), rng.uniform(0, 8)
    if rng.random() < 0.55:
        x, yaw, medial = rng.normal(0, 5), yaw + 90, rng.normal(0, 3)
    else:
        x, medial = side * rng.normal(8, 4), rng.uniform(-2, 15)
    return aim_probe(back, x, z, yaw=yaw, medial=medial, cephalad=cephalad, press_mm=press)


_SAGITTAL_OFFSETS_MM = {"median": (0, 4), "paramedian": (4, 13), "articular": (13, 27), "lateral": (27, 50)}
POSE_SHARES = {
    "median": 0.06,
    "paramedian": 0.30,
    "articular": 0.16,
    "lateral": 0.06,
    "oblique": 0.02,
    "centred": 0.24,
    "off_centre": 0.16,
}
