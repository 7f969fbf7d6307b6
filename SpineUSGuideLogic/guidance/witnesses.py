"""The guide network as a second witness: does the picture begin at the skin, and is the anatomy of a human size?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np
from scipy import special

from ..imaging.calibration.sources import CLICK_FACE, CONFIRM
from ..imaging.plane import Plane
from ..imaging.sector_finding.outline import BELIEVED_SKIN
from ..models.decode import Prediction

_GUIDES_SAY = 0.5  # its log odds of skin at the top count half: it sees the near field less finely
_SIZE_RATIO = 1.45  # on real planes at their true scale, the network's estimate runs from 0.85 to 1.3
NOT_SKIN = f"The picture does not look as if it begins at the skin, so no depth is given. {CLICK_FACE}"


@dataclass(frozen=True)
class Objections:
    """Each is a sentence on why, and on what to do."""

    to_face: str | None = None
    to_scale: str | None = None

    @property
    def sentences(self) -> list[str]:
        return list(filter(None, (self.to_scale, self.to_face)))

    def applied_to(self, plane: Plane) -> Plane:
        if not (self.to_face or self.to_scale):
            return plane
        return replace(plane, has_face=plane.has_face and not self.to_face, scaled=plane.scaled and not self.to_scale)


def shows_spine(prediction: Prediction) -> bool:
    """The network knows no other anatomy, so only such frames bear witness."""
    return prediction.spine >= 0.5


def objections(
    predictions: Sequence[Prediction], skin_odds: float | None, ask_scale: bool, resliced: bool = False
) -> Objections:
    """From the frames of one depth setting. `skin_odds` are the near field's; None leaves the face unasked."""
    if not (witnesses := list(filter(shows_spine, predictions))):
        return Objections()
    # Most cuts through a motorised probe's dome begin beside the skin, so there the best of them speak for the volume.
    skins = [witness.skin_at_top for witness in witnesses]
    skin = np.quantile(skins, 0.9) if resliced else median(skins)
    size = median(witness.mm_per_unit for witness in witnesses)
    to_scale = None
    if ask_scale and max(size, 1 / size) > _SIZE_RATIO:
        to_scale = (
            f"At this scale the spine would be {1 / size:.1f} times its usual size, so no millimetres are given. "
            f"Correct the pixel spacing. {CONFIRM}"
        )
    is_doubted = skin_odds is not None and skin_odds + _GUIDES_SAY * special.logit(skin) < BELIEVED_SKIN
    return Objections(NOT_SKIN if is_doubted else None, to_scale)
