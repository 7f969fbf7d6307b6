"""Why a frame has no nerve outlined, and what to do about it."""

from enum import StrEnum

from ...names import KNOWN_REGIONS


class NoNerve(StrEnum):
    NO_SECTOR = "no_sector"
    NO_NERVE = "no_nerve"
    UNFAMILIAR = "unfamiliar"
    LOST = "lost"
    FROZEN = "frozen"  # of a live frame, which keeps its outlines: nerves are measured on frozen pictures

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    NoNerve.NO_SECTOR: "No ultrasound image was found in the picture. Check that it is a B-mode export.",
    NoNerve.NO_NERVE: "No nerve was recognised. If you see one, click on it.",
    NoNerve.UNFAMILIAR: "This anatomy is unfamiliar to the model, so its outlines are withheld. Click on the nerve, or "
    f"teach the model your region. The shipped model knows {KNOWN_REGIONS}.",
    NoNerve.LOST: "The nerve that you pointed at is out of sight. Click on it again.",
    NoNerve.FROZEN: "The picture is frozen, so the outlines do not show what is under the probe now.",
}
