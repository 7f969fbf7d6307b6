"""Which of a scan's pixels may leave: every pane's echoes, less any text on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...imaging.calibration.frame import FrameCalibration
from ...imaging.calibration.record import SAME_SCALE, Sources
from ...imaging.calibration.recorded import calibrate_scan
from ...imaging.lazy import LazySequence
from ...imaging.native import NativeFrames
from ...imaging.scan import NotedFace, Scan
from ...imaging.sector_finding.sector_fit import fit_geometry
from ..annotation.catalogue import layout_of
from .text import Overview, find_lasting_text, find_text

_DARK = 32  # the grey levels of a black far field
_UNCHANGED, _LEAST_FURNITURE = 8, 20  # grey levels; pixels
_SAME_SKIN_MM = 0.5


@dataclass(frozen=True, eq=False)
class Masking:
    frames: NativeFrames  # the pictures that `kept` lies over
    kept: np.ndarray
    overview: Overview
    spacing_mm: tuple[float, float] | None  # the ruler stays behind, so what it gave or disproved is settled here
    face: NotedFace | None = None  # likewise
    may_keep_labelled_spacing: bool = True
    has_blanked_text: bool = False

    def pixels(self) -> np.ndarray:
        """In the file's order of k, j and i."""
        masked = (frame * self.kept for frame in self.frames)
        return self.frames.stacked(np.fromiter(masked, np.dtype((np.uint8, self.kept.shape)), len(self.frames)))


def mask_scan(
    frames: NativeFrames, is_all_echo: bool = False, keep_text: bool = False, labelled_mm: Sequence[float] = ()
) -> Masking:
    if frames.scan.volume and not is_all_echo:
        return _mask_volume(frames, keep_text)
    masking = _whole(frames)
    calibrations = {} if is_all_echo else calibrate_scan(frames.scan, Sources())
    if calibrations:
        brightest = masking.overview.brightest
        kept = np.any([each.geometry.screen.echoes(brightest) for each in calibrations.values()], axis=0)
        masking = _within(masking, kept)
    if not keep_text:
        masking = _without(masking, find_text(frames, masking.overview))
    return _calibrated(masking, frames.scan, calibrations, labelled_mm) if calibrations else masking


def _mask_volume(frames: NativeFrames, keep_text: bool) -> Masking:
    """Its skin is found from where its echoes begin, so it stays whole unless its slices are pictures of a screen."""
    whole = _whole(frames)
    # A screen is stored slice by slice, whichever way the spine lies.
    for masking in [whole] if frames.axis == 2 else [_whole(NativeFrames(frames.scan, 2)), whole]:
        seen = masking.overview
        text = (find_text if masking is whole else find_lasting_text)(masking.frames, seen)
        # The outline may differ from slice to slice, and only the brightest values show all of it.
        sector = fit_geometry(seen.brightest, None, masking.frames.turn).screen.echoes(seen.brightest)
        furniture = ~sector & (seen.darkest > _DARK) & (seen.brightest - seen.darkest <= _UNCHANGED)
        if text.any() or furniture.sum() >= _LEAST_FURNITURE:
            masking = _without(_within(masking, sector), text & (not keep_text))
            _check_skin(masking)
            return masking
    return whole


def _whole(frames: NativeFrames) -> Masking:
    return Masking(frames, np.ones(frames[0].shape, bool), Overview.of(frames), frames.scan.spacing_mm)


def _within(masking: Masking, sector: np.ndarray) -> Masking:
    if not sector.any():
        raise InputError("no ultrasound sector was found in it")
    # Scanners export their page of patient details among the stills, and its box may pass for a linear probe's sector.
    levels = np.bincount(masking.overview.brightest[sector], minlength=256)
    if len(masking.frames) == 1 and levels[_DARK:].max() > levels.sum() / 3:
        raise InputError("much of it is one flat grey, so it may be a page of text and not ultrasound")
    return replace(masking, kept=sector)


def _without(masking: Masking, text: np.ndarray) -> Masking:
    lit = masking.kept & (masking.overview.brightest > _DARK)
    if (blanked := (lit & text).sum()) > lit.sum() / 2:
        raise InputError("most of it is text, so it may be a page of patient details and not ultrasound")
    return replace(masking, kept=masking.kept & ~text, has_blanked_text=bool(blanked))


def _check_skin(masking: Masking) -> None:
    """No header can tell a volume's skin, so the copy's own echoes must give the same, or none."""
    scan = masking.frames.scan
    assert scan.volume is not None
    before = layout_of(scan)
    after = layout_of(replace(scan, volume=replace(scan.volume, voxels=np.ascontiguousarray(masking.pixels()))))
    if after.calibrations[0].face.source is None:
        return
    if before.calibrations[0].face.source and len(before.planes) == len(after.planes):
        pairs = ((before.planes[at], after.planes[at]) for at in (0, len(after.planes) // 2, len(after.planes) - 1))
        shifts = (old.to_ras(np.zeros(2)) - new.to_ras(np.zeros(2)) for old, new in pairs)
        down = before.planes[len(before.planes) // 2].depth_axis[1]
        if all(abs(shift @ down) <= _SAME_SKIN_MM for shift in shifts):
            return
    raise InputError("without its text and surround its skin is found elsewhere, so the copy would give other depths")


def _calibrated(
    masking: Masking, scan: Scan, calibrations: dict[int, FrameCalibration], labelled_mm: Sequence[float]
) -> Masking:
    """With the face and the scale of the first depth setting, as far as the copy can be trusted with them."""
    geometry, ruler = calibrations[0].geometry, calibrations[0].ruler
    column, row = geometry.plane_to_pixel[:, 2].tolist()
    masking = replace(masking, face=NotedFace(column, row, geometry.skin_odds))
    is_disproved = ruler and ruler.row_mm and any(abs(mm / ruler.row_mm - 1) >= SAME_SCALE for mm in labelled_mm)
    if is_disproved or _hides_a_change(scan, masking.kept, list(calibrations)):
        return replace(masking, spacing_mm=None, may_keep_labelled_spacing=False)
    return replace(masking, spacing_mm=geometry.spacing_mm)


def _hides_a_change(scan: Scan, kept: np.ndarray, starts: list[int]) -> bool:
    """Whether only the surround showed a change of depth setting, so that the first scale would pass for all."""
    masked = LazySequence(len(scan), lambda index: replace(scan[index], pixels=scan[index].pixels * kept))
    return len(starts) > 1 and list(calibrate_scan(replace(scan, frames=masked), Sources())) != starts
