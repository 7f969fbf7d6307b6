"""A patient's back: a spine with its curves, under muscle, fat and skin.

World coordinates are LPS millimetres. Bending is a smooth warp, so spine coordinates are those of the straight spine.
"""

from dataclasses import dataclass

import numpy as np

from .spine import Spine

TARGET_DEPTH_MM = (25.0, 110.0)


@dataclass(frozen=True, eq=False)
class Back:
    spine: Spine
    lordosis: float  # curvature, per mm; negative when flexed
    scoliosis_mm: float
    rotation: tuple[float, float]  # about the canal, in radians: constant, and following the scoliosis
    phase: float
    trim_mm: float  # taken off the spinous processes of a thin back
    muscle_bulge_mm: float  # of the muscle beside the spinous processes
    fat_mm: float  # skin included

    @classmethod
    def draw(cls, spine: Spine, rng: np.random.Generator, depth_mm: float | None = None) -> "Back":
        """`depth_mm` is roughly that of the laminae."""
        if depth_mm is None:
            depth_mm = rng.uniform(*TARGET_DEPTH_MM) if rng.random() < 0.45 else rng.uniform(20, 58)
        middle = float(np.median(spine.rim_z))
        muscle = float(spine.tip_y(middle) - spine.flavum_y(6, middle))
        least = muscle + rng.uniform(3, 9) - depth_mm
        trim = max(least, rng.uniform(-5, 3) if rng.random() < 0.8 else rng.uniform(3, 13))
        curved = rng.random() < 0.3
        return cls(
            spine,
            lordosis=rng.uniform(-1 / 380, 1 / 450),
            scoliosis_mm=rng.uniform(0, 14 if curved else 2),
            rotation=(rng.normal(0, 0.04), rng.uniform(-0.2, 0.2) * curved),
            phase=rng.uniform(0, 2 * np.pi),
            trim_mm=trim,
            muscle_bulge_mm=rng.uniform(-3, 7),
            fat_mm=max(depth_mm - muscle + trim, 2.5),
        )

    def _bend(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        wave = np.sin(z / 80 + self.phase)
        return self.scoliosis_mm * wave, self.lordosis / 2 * (z - 70) ** 2, self.rotation[0] + self.rotation[1] * wave

    def to_spine(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        sideways, backwards, turn = self._bend(z)
        x, y, cos, sin = x - sideways, y - backwards, np.cos(turn), np.sin(turn)
        return x * cos - y * sin, x * sin + y * cos, z

    def to_world(self, points: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(np.asarray(points, float), -1, 0)
        sideways, backwards, turn = self._bend(z)
        cos, sin = np.cos(turn), np.sin(turn)
        return np.stack([x * cos + y * sin + sideways, y * cos - x * sin + backwards, z], axis=-1)

    def fascia_y(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The sheet between fat and muscle, in spine coordinates."""
        trim = self.trim_mm * np.clip(z / 50 + 0.6, 0, 1)
        bulge = self.muscle_bulge_mm * (1 - np.exp(-np.minimum(x * x / 300, 30)))
        return self.spine.tip_y(z) + 1 - trim + bulge - x * x / 500

    def skin_y(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        # Fat fills half of the furrow over the spinous processes.
        return (self.fascia_y(x, z) + self.fascia_y(0 * x, z)) / 2 + self.fat_mm

    def lamina_depth_mm(self, skin_point: np.ndarray) -> float:
        _, y, z = self.to_spine(*skin_point)
        return float(y - self.spine.flavum_y(6, z))
