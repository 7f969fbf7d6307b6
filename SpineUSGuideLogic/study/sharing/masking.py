"""Which of a scan's pixels may leave: every pane's echoes, less any text on them."""

from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...imaging.calibration.sources import Claims
from ...imaging.calibration.stretches import calibrate_scan
from ...imaging.native import NativeFrames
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
    has_blanked_text: bool = False


def mask_scan(frames: NativeFrames, is_all_echo: bool = False, keep_text: bool = False) -> Masking:
    brightest, total = np.array(frames[0]), np.zeros(frames[0].shape, np.uint32)
    for pixels in frames:
        np.maximum(brightest, pixels, out=brightest)
        total += pixels
    mean, scan = (total // len(frames)).astype(np.uint8), frames.scan
    if is_all_echo:
        return Masking(np.ones_like(brightest, bool), brightest, mean, scan.spacing_mm)
    if scan.volume:  # its outline may differ from slice to slice, and only the brightest values show all of it
        geometries, spacing = [fit_geometry(brightest, None, frames.turn)], scan.spacing_mm
    else:
        geometries = [calibration.geometry for calibration in calibrate_scan(scan, Claims()).values()]
        spacing = geometries[0].spacing_mm
    kept = np.any([geometry.screen.echoes(brightest) for geometry in geometries], axis=0)
    if not kept.any():
        raise InputError("no ultrasound sector was found in it")
    # Scanners export their page of patient details among the stills, and its box may pass for a linear probe's sector.
    levels = np.bincount(brightest[kept], minlength=256)
    if len(frames) == 1 and levels[_DARK:].max() > levels.sum() / 3:
        raise InputError("much of it is one flat grey, so it may be a page of text and not ultrasound")
    masking = Masking(kept, brightest, mean, spacing)
    if keep_text:
        return masking
    searched = [brightest, mean, *(frames[index] for index in spread(len(frames), _FRAMES_SEARCHED))]
    text = np.any([find_lettering(pixels) for pixels in searched[: 1 if len(frames) == 1 else None]], axis=0)
    return replace(masking, kept=kept & ~text, has_blanked_text=bool((kept & text & (brightest > _DARK)).any()))
