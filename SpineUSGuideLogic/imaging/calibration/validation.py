"""The spine model as a second source: does the picture begin at the skin, and is the anatomy of a human size?"""

from collections.abc import Iterable
from dataclasses import replace
from statistics import median
from typing import Protocol, TypeVar

import numpy as np
from scipy import special

from ..sector_finding.outline import BELIEVED_SKIN
from .record import CLICK_FACE, CONFIRM, Calibration, Verdict

_MODEL_WEIGHT = 0.5  # of its log odds of skin at the top, because it sees the near field less finely
_SIZE_RATIO = 1.45  # on real planes at their true scale, the model's estimate runs from 0.76 to 1.22
NOT_SKIN = f"The picture does not look as if it begins at the skin, so no depth is given. {CLICK_FACE}"
_VOLUME_NOT_SKIN = (
    "The top of the volume does not look like skin, so no depth is given. Reconstruct it from whole pictures, with "
    "voxels of about 0.5 mm. If it does begin at the skin, confirm that (--confirm-skin, or Face and scale in Slicer)."
)
C = TypeVar("C", bound=Calibration)


class ModelOpinion(Protocol):
    """The part of the spine model's prediction for a frame that bears on its calibration."""

    @property
    def spine(self) -> float: ...
    @property
    def skin_at_top(self) -> float: ...
    @property
    def mm_per_unit(self) -> float: ...


def shows_spine(opinion: ModelOpinion) -> bool:
    """The model knows no other anatomy, so only frames of a spine count."""
    return opinion.spine >= 0.5


def validate_calibration(calibration: C, opinions: Iterable[ModelOpinion], resliced: bool = False) -> C:
    """Takes away an unconfirmed face or scale that the model does not believe, given frames of one depth setting."""
    if not (heard := list(filter(shows_spine, opinions))):
        return calibration
    # Most cuts through a motorised probe's dome begin beside the skin, so there the best of them speak for the volume.
    skins = [opinion.skin_at_top for opinion in heard]
    skin = np.quantile(skins, 0.9) if resliced else median(skins)
    if calibration.face.is_open and calibration.skin_odds + _MODEL_WEIGHT * special.logit(skin) < BELIEVED_SKIN:
        calibration = replace(calibration, face=Verdict(doubt=_VOLUME_NOT_SKIN if resliced else NOT_SKIN))
    size = median(opinion.mm_per_unit for opinion in heard)
    if calibration.scale.is_open and max(size, 1 / size) > _SIZE_RATIO:
        doubt = (
            f"At this scale the spine would be {1 / size:.1f} times its usual size, so no millimetres are given. "
            f"Correct the pixel spacing. {CONFIRM}"
        )
        calibration = replace(calibration, scale=Verdict(doubt=doubt), spacing_mm=None)
    return calibration
