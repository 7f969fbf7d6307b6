"""A stream's scale, for as long as it can be trusted."""

from math import inf

import numpy as np

from ...imaging.sector_finding.held_geometry import HeldGeometry, is_zoomed
from ...imaging.sector_finding.sector_fit import Geometry, fit_geometry

Pair = tuple[float, float]
_GRACE_S = 1.0  # a server may announce a new scale a few frames before the picture changes


class ScaleWatch:
    def __init__(self) -> None:
        self.outdated = False  # the picture has zoomed and the scale has not followed
        self._spacing, self._announced = (0.0, 0.0), -inf
        self._when_scaled: Geometry | None = None

    def follow(self, held: Geometry, spacing_mm: Pair | None, time: float) -> bool:
        """Whether the scale is a new one. `held` is in pixels."""
        spacing, zoomed = spacing_mm or (0.0, 0.0), self._when_scaled is not None and is_zoomed(held, self._when_scaled)
        changed = abs(spacing[0] - self._spacing[0]) + abs(spacing[1] - self._spacing[1]) > 2e-3 * spacing[0]
        if changed:
            self._announced = time if self._spacing[0] and not zoomed else -inf
            zoomed, self._spacing, self._when_scaled = False, spacing, held
        elif zoomed and 0 <= time - self._announced < _GRACE_S:
            zoomed, self._announced, self._when_scaled = False, -inf, held
        if not (self._when_scaled and self._when_scaled.has_face):
            self._when_scaled = held
        self.outdated = spacing_mm is not None and zoomed
        return changed


class ScaledGeometry(ScaleWatch):
    def __init__(self) -> None:
        super().__init__()
        self._held = HeldGeometry()
        self._geometry: Geometry | None = None

    def of(self, pixels: np.ndarray, spacing_mm: Pair | None, time: float) -> Geometry:
        moved, held = self._held.follow(pixels), self._held.geometry
        assert held is not None
        if self.follow(held, spacing_mm, time) or moved or self._geometry is None:
            self._geometry = fit_geometry(pixels, spacing_mm) if spacing_mm and not self.outdated else held
        return self._geometry
