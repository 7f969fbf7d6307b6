"""A stream's face and scale, for as long as they can be trusted."""

from collections import deque
from dataclasses import replace
from math import inf

import numpy as np

from ..plane import Plane
from ..sector_finding.held_geometry import HeldGeometry, is_zoomed
from ..sector_finding.sector_fit import Geometry
from ..turn import Turn
from .echoes import EchoWatch
from .frame import FrameCalibration, calibrate
from .record import NO_SCALE, Sources
from .validation import ModelOpinion, shows_spine, validate_calibration

SCALE_OUTDATED = "The depth setting has changed and the scale has not, so there are no millimetres. Calibrate again."
LIFTED = (
    "The probe was lifted, and this screen has no ruler to show that the depth setting is still the same, so there "
    "are no millimetres. Put the probe back where it was, or say that the setting is fixed (--confirm-scale, or Fixed "
    "depth in Slicer)."
)
_GRACE_S = 1.0  # a server may announce a new scale a few frames before the picture changes
_VALIDATED_FRAMES = 31


class SettingWatch:
    """Follows the sector, and says whether the depth setting is still the one that the sources speak of."""

    fitted: Geometry  # the last frame's, in pixels

    def __init__(self, sources: Sources, turn: Turn | None, pixel_aspect: float = 1.0) -> None:
        self._held, self._aspect, self._announced = HeldGeometry(turn), pixel_aspect, -inf
        self._begin(sources)

    def _begin(self, sources: Sources) -> None:
        self._given, self._echoes, self._looks_different = sources, EchoWatch(), False
        self._when_scaled: Geometry | None = None

    def follow(self, pixels: np.ndarray, time: float, announced_mm: tuple[float, float] | None = None) -> None:
        """`announced_mm` is a spacing that comes with the frame. A new one holds for the picture as it is now."""
        old = self._given.spacing_mm
        spacing = announced_mm or old
        self.fitted = self._held.follow(pixels, spacing[0] / spacing[1] if spacing else self._aspect)
        if spacing or self._given.scanner:
            self._echoes.follow(pixels, self.fitted)
        self._looks_different = bool(self._when_scaled and is_zoomed(self.fitted, self._when_scaled))
        zoomed = self._looks_different or self._echoes.is_stretched
        is_new = spacing and not (old and abs(spacing[0] - old[0]) + abs(spacing[1] - old[1]) <= 2e-3 * spacing[0])
        if is_new or (zoomed and 0 <= time - self._announced < _GRACE_S):
            self._announced, zoomed = time if is_new and old and not zoomed else -inf, False
            self._begin(replace(self._given, spacing_mm=spacing))
            self._echoes.follow(pixels, self.fitted)
        if self._when_scaled is None or not (self._when_scaled.has_face or zoomed):
            self._when_scaled = self.fitted

    def sources(self, is_fixed: bool) -> Sources:
        """Those that still hold. If the setting `is_fixed`, only a change that shows counts, and no lift."""
        given = self._given
        if self._looks_different:
            return Sources(scanner=given.scanner, doubt=SCALE_OUTDATED if given.spacing_mm else None)
        # The screen looks as it did, so a profile would give the old scale too.
        if self._echoes.is_stretched:
            return Sources(doubt=SCALE_OUTDATED)
        return Sources(doubt=LIFTED) if self._echoes.was_lifted and not is_fixed else given


class StreamCalibration:
    """Calibrates each frame of a stream. `current` is the last one's."""

    def __init__(self, turn: Turn | None = None) -> None:
        self._turn, self.watch = turn, SettingWatch(Sources(), turn)
        self.is_fixed = False  # the user's word that the depth setting does not change while the probe is lifted
        self._basis: tuple[Geometry, Sources] | None = None
        self._opinions = deque[tuple[int, ModelOpinion]](maxlen=_VALIDATED_FRAMES)  # with their frames
        self._with_probe: FrameCalibration | None = None  # the last one that showed the size of a curved probe

    def restart(self, sources: Sources) -> None:
        """Takes new sources, which speak of the next frame. The probe's radius is not forgotten."""
        self.watch = SettingWatch(sources, self._turn)

    def follow(self, pixels: np.ndarray, time: float, announced_mm: tuple[float, float] | None = None) -> Geometry:
        """The frame's geometry. Its scale is the ruler's where none is given, or the depth setting has changed."""
        self.watch.follow(pixels, time, announced_mm)
        if self._basis != (basis := (self.watch.fitted, self.watch.sources(self.is_fixed))):
            fitted, sources = self._basis = basis
            self._unvalidated = self.current = calibrate(fitted, self._with_earlier_probe(sources, fitted))
            self._opinions.clear()
            if self.current.probe and self.current.probe.is_proven:
                self._with_probe = self.current
        return self._unvalidated.geometry

    def _with_earlier_probe(self, sources: Sources, fitted: Geometry) -> Sources:
        """A new scale for the very same picture corrects the probe's size, and is no zoom."""
        earlier = self._with_probe
        if not (earlier and earlier.probe and earlier.setting and fitted.setting):
            return sources
        is_same = earlier.setting.matches(fitted.setting) and not earlier.setting.change_of_size(fitted.setting)
        return sources if is_same else replace(sources, earlier_probes=(earlier.probe,))

    def validate(self, plane: Plane, opinion: ModelOpinion) -> Plane:
        """The plane without a face or a scale that the spine model, over the last frames, does not believe."""
        if plane.sector and shows_spine(opinion):
            self._opinions.append((plane.index, opinion))
            self.current = validate_calibration(self._unvalidated, (each for _, each in self._opinions))
        return self.current.applied_to(plane)

    @property
    def doubted_from(self) -> int | None:
        """The first of the frames for whose sake the model now withholds millimetres."""
        return None if self.current is self._unvalidated else self._opinions[0][0]

    @property
    def doubts(self) -> list[str]:
        """Why millimetres are withheld, other than that nothing has given a scale."""
        return [doubt for doubt in self.current.doubts if NO_SCALE not in doubt and self.current.setting]
