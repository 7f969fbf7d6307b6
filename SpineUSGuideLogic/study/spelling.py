"""Ids, levels and views, as people write them in tables and in the names of files."""

import re
import unicodedata

from ..errors import InputError
from ..imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..io.tables import column_name
from ..names import LEVELS

VIEW_WORDS = {
    "paramedian": ("paramedian", "parasagittal", "sagittal", "sag", "pso", "psov", "pmso", "pmos", "longitudinal"),
    "transverse": ("transverse", "transversal", "trans", "tm", "ti", "tv", "axial", "midline"),
}
_MODELS_VIEWS = dict.fromkeys(SAGITTAL_VIEWS, "paramedian") | dict.fromkeys(TRANSVERSE_VIEWS, "transverse")
_NOT_GIVEN = {"", "na", "n_a", "nan", "none", "null", "missing", "unknown", "not_recorded", "n_d", "nd"}
_SIDES = {"left": {"left", "l", "lt", "sin", "sx"}, "right": {"right", "r", "rt", "dex", "dx"}}
SITE_WORDS = ("site", "centre", "center", "hospital")
_SAME_AS_P = {"pt", "pat", "patient", "participant"}
_DATE = re.compile(r"\d{4}-0(\d)-0(\d)( 00:00:00)?")


def given(text: str | None) -> str | None:
    """None for an empty cell, and for n/a and its like."""
    return None if column_name(text or "") in _NOT_GIVEN else text


def id_parts(name: str) -> tuple[str, ...]:
    """What stays of an id however it is typed: P01, p-1 and Patient 1 are all p and 1. Site A P01 is A-P01."""
    parts = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", name).casefold())
    parts = parts[len(parts) > 2 and parts[0] in SITE_WORDS :]
    return tuple("p" if part in _SAME_AS_P else part.lstrip("0") or "0" for part in parts) or (name,)


def level_or_none(text: str) -> str | None:
    """L3-4, l3/l4 and L34 are all L3-L4. So is the date that Excel makes of 3-4, whichever it took for the month."""
    spellings = [re.sub(r"[\W_]", "", text.upper())]
    if date := _DATE.fullmatch(text):
        spellings = [date[1] + date[2], date[2] + date[1]]
    for upper, lower in (level.split("-") for level in LEVELS):
        if {upper + lower, upper + lower[1], upper[1:] + lower[1], upper[1:] + lower} & set(spellings):
            return f"{upper}-{lower}"
    return None


def level_named(text: str) -> str | None:
    if not (level := level_or_none(text)) and given(text):
        raise InputError(f"the level is {text!r}, not an interspace such as L3-L4")
    return level


def counted_level(text: str) -> str | None:
    """A sweep may be counted on up the chest, where no puncture of a table is."""
    return text if re.fullmatch(r"T\d+-T\d+", text) else level_named(text)


def side_named(text: str) -> str | None:
    if not (side := side_in(text)) and given(text):
        raise InputError(f"the side is {text!r}, not left or right")
    return side


def side_in(name: str) -> str | None:
    """As a word of its own, in a name such as P01_L or "right wrist". None if it has both or neither."""
    words = set(re.findall(r"[^\W_]+", name.casefold()))
    sides = [side for side, spellings in _SIDES.items() if words & spellings]
    return sides[0] if len(sides) == 1 else None


def family_of(view: str) -> str | None:
    """Paramedian or transverse. A midline puncture is planned on a transverse view."""
    if not given(view):
        return None
    name = re.sub(r"^(median|mid_line)$", "midline", column_name(view))
    if name in _MODELS_VIEWS:
        return _MODELS_VIEWS[name]
    words = set(name.replace("para_median", "paramedian").split("_"))
    if words & {"sagittal", "longitudinal"}:
        words.discard("midline")
    families = [family for family, names in VIEW_WORDS.items() if words & set(names)]
    if len(families) != 1:
        raise InputError(f"the view is {view!r}, not paramedian, transverse or midline")
    return families[0]
