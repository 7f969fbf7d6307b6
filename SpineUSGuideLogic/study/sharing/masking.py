"""Which of a scan's pixels may leave: every pane's echoes, less any text on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...imaging.calibration.sources import SAME_SCALE, Calibration, Claims
from ...imaging.calibration.stretches import calibrate_scan
from ...imaging.lazy import LazySequence
from ...imaging.native import NativeFrames
from ...imaging.scan import NotedFace, Scan
from ...imaging.sector_finding.lettering import find_lettering
from ...imaging.sector_finding.sector_fit import fit_geometry, spread

_DARK = 32  # the grey levels of a black far field
_FRAMES_SEARCHED = 3  # for text, besides the brightest values and the mean


@dataclass(frozen=True, eq=False)
class Masking:
    kept: np.ndarray
    brightest: np.ndarray  # each pixel's, over all frames
    mean: np.ndarray
    spacing_mm: tuple[float, float] | None  # the ruler stays behind, so what it gave or disproved is settled here
    face: NotedFace | None = None  # likewise
    may_keep_labelled_spacing: bool = True
    has_blanked_text: bool = False


def mask_scan(
    frames: NativeFrames, is_all_echo: bool = False, keep_text: bool = False, labelled_mm: Sequence[float] = ()
) -> Masking:
    brightest, total = np.array(frames[0]), np.zeros(frames[0].shape, np.uint32)
    for pixels in frames:
        np.maximum(brightest, pixels, out=brightest)
        total += pixels
    mean, scan = (total // len(frames)).astype(np.uint8), frames.scan
    if is_all_echo:
        return Masking(np.ones_like(brightest, bool), brightest, mean, scan.spacing_mm)
    if scan.volume:  # its outline may differ from slice to slice, and only the brightest values show all of it
        calibrations, geometries = {}, [fit_geometry(brightest, None, frames.turn)]
    else:
        calibrations = calibrate_scan(scan, Claims())
        geometries = [calibration.geometry for calibration in calibrations.values()]
    kept = np.any([geometry.screen.echoes(brightest) for geometry in geometries], axis=0)
    if not kept.any():
        raise InputError("no ultrasound sector was found in it")
    # Scanners export their page of patient details among the stills, and its box may pass for a linear probe's sector.
    levels = np.bincount(brightest[kept], minlength=256)
    if len(frames) == 1 and levels[_DARK:].max() > levels.sum() / 3:
        raise InputError("much of it is one flat grey, so it may be a page of text and not ultrasound")
    masking = Masking(kept, brightest, mean, scan.spacing_mm)
    if not keep_text:
        searched = [brightest, mean, *(frames[index] for index in spread(len(frames), _FRAMES_SEARCHED))]
        text = np.any([find_lettering(pixels) for pixels in searched[: 1 if len(frames) == 1 else None]], axis=0)
        masking = replace(masking, kept=kept & ~text, has_blanked_text=bool((kept & text & (brightest > _DARK)).any()))
    return _calibrated(masking, scan, calibrations, labelled_mm) if calibrations else masking


def _calibrated(
    masking: Masking, scan: Scan, calibrations: dict[int, Calibration], labelled_mm: Sequence[float]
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
    return len(starts) > 1 and list(calibrate_scan(replace(scan, frames=masked), Claims())) != starts
