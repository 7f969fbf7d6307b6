"""A stream's face and scale, for as long as they can be trusted."""

from collections import deque
from math import inf

import numpy as np

from ...imaging.calibration.scanner import Scanner
from ...imaging.calibration.sources import NO_SCALE, Calibration, Claims, calibrate
from ...imaging.plane import Plane
from ...imaging.sector_finding.held_geometry import HeldGeometry, is_zoomed
from ...imaging.sector_finding.sector_fit import Geometry
from ...models.decode import Prediction
from ..witnesses import Objections, objections, shows_spine

Pair = tuple[float, float]
SCALE_OUTDATED = "The depth setting has changed and the scale has not, so there are no millimetres. Calibrate again."
_GRACE_S = 1.0  # a server may announce a new scale a few frames before the picture changes
_WITNESS_FRAMES = 31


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
        if self._when_scaled is None or not (self._when_scaled.has_face or zoomed):
            self._when_scaled = held
        self.outdated = spacing_mm is not None and zoomed
        return changed


class ScaledGeometry(ScaleWatch):
    def __init__(self, scanner: Scanner | None = None, confirmed: bool = False) -> None:
        """With `confirmed`, the user has checked the scale that is given, and no witness is heard against it."""
        super().__init__()
        self._held, self._scanner, self._confirmed = HeldGeometry(None), scanner, confirmed
        self._calibration: Calibration | None = None
        self._witnesses, self._objections = deque[Prediction](maxlen=_WITNESS_FRAMES), Objections()

    def of(self, pixels: np.ndarray, spacing_mm: Pair | None, time: float) -> Geometry:
        """Its scale is the given one, or the ruler's where none is given or the depth setting has changed since."""
        moved = self._held.follow(pixels, spacing_mm[0] / spacing_mm[1] if spacing_mm else 1.0)
        held = self._held.geometry
        assert held is not None
        if self.follow(held, spacing_mm, time) or moved or self._calibration is None:
            claims = Claims(scanner=self._scanner)
            if spacing_mm and not self.outdated:
                claims = Claims(spacing_mm, "stream", scanner=self._scanner, scale_confirmed=self._confirmed)
            self._calibration, self._objections = calibrate(held, claims), Objections()
            self._witnesses.clear()
        return self._calibration.geometry

    def checked(self, plane: Plane, prediction: Prediction) -> Plane:
        """Without the face or the scale that the network, over the last frames, does not believe."""
        calibration = self._calibration
        assert calibration is not None
        if plane.sector and shows_spine(prediction):
            self._witnesses.append(prediction)
            skin_odds = calibration.geometry.skin_odds if plane.has_face and not calibration.face_is_settled else None
            self._objections = objections(self._witnesses, skin_odds, plane.scaled and not calibration.scale_is_settled)
        return self._objections.applied_to(plane)

    @property
    def spacing_source(self) -> str | None:
        return self._calibration.spacing_source if self._calibration and not self._objections.to_scale else None

    @property
    def doubts(self) -> list[str]:
        """Why millimetres are withheld, other than that nothing has given a scale."""
        if self._calibration is None or self._calibration.geometry.outline is None:
            return []
        doubts = [doubt for doubt in self._calibration.doubts if NO_SCALE not in doubt]
        if self.outdated and not self._calibration.geometry.scaled:
            doubts.insert(0, SCALE_OUTDATED)
        return [*doubts, *self._objections.sentences]
