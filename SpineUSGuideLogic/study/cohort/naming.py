"""Whose a scan is, and which level and view it shows, from the names of its file and folders."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import PurePosixPath

from ...errors import InputError
from ...imaging.scan import scan_id
from ...imaging.views import VIEWS
from ..spelling import VIEW_WORDS, family_of, id_parts, level_named

_JOIN = r"[-_/ .\N{EN DASH}]"
_LEVEL = re.compile(rf"(?<![a-z])(?:l ?[1-5]|t ?12){_JOIN}{{0,3}}[ls]? ?[1-5](?![0-9])", re.IGNORECASE)
_L_AND_NUMBER = re.compile(r"(?<![a-z])l\d\d+", re.IGNORECASE)
_VIEW = re.compile(
    rf"(?<![a-z])(?:{'|'.join(word for words in VIEW_WORDS.values() for word in words)})(?![a-z]|.process)",
    re.IGNORECASE,
)
_PERSON = re.compile(
    r"(?<![^\W_])(?:p|pt|pat|patient|participant|sub|subj|subject|case|woman|volunteer|id)[-_ ]?\d+[a-z]?(?![^\W_])",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?!20\d\d)\d{2,5}")  # a participant's folder, and not a visit's, a year's or a day's
# What people and scanners put in the names of folders and files, and names nobody.
_DATE = r"(?<!\d)(?:(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|[0-3]\d[-_.][0-3]\d[-_.](?:19|20)\d\d)(?!\d)"
_COUNTED = (
    "im|img|image|pic|picture|photo|frame|clip|video|series|screenshot|capture|"
    "day|week|month|year|visit|session|batch|set|site|centre|center|hospital|room|theatre|part|take|try|"
    "group|arm|cohort|phase|operator|scanner|machine|usb|export|disk"
)
_OF_A_YEAR = "study|january|february|march|april|may|june|july|august|september|october|november|december"
_PLAIN = "scans?|stills?|volumes?|dicom|data|us|ultrasound|copy|of|from|new|old|final|redo|repeat|folder|left|right"
_WORDS = rf"(?:{_COUNTED})s?[-_ ]?\d*|(?:{_OF_A_YEAR})(?:[-_ ]?20\d\d)?|{_PLAIN}|oblique|view"
_FILLER = re.compile(
    rf"{_DATE}|\(\d+\)|(?<![^\W_])(?:{_WORDS}|{'|'.join(sorted(VIEWS, key=len, reverse=True))})(?![^\W_])",
    re.IGNORECASE,
)


@dataclass
class Naming:
    subject: str | None
    level: str | None = None
    view: str | None = None  # paramedian or transverse
    doubts: dict[str, str] = field(default_factory=dict)  # by field: why the names leave it open
    view_is_vague: bool = False  # "midline" may be the needle's approach, and "Operator TM" a person


def understand(files: Sequence[str], folder: str = "") -> list[Naming]:
    """`files` are paths within one `folder`. They are read together, since one name may explain another."""
    paths = [PurePosixPath(folder if file == "." else file) for file in files]  # the folder may be a DICOM series
    names = [[*path.parts[:-1], scan_id(path.name)] for path in paths]
    # Beside L01 and L02, L34 is a subject.
    l_is_id = any(not _level_of(word) for parts in names for part in parts for word in _L_AND_NUMBER.findall(part))
    found = [_without_level_and_view(parts, l_is_id) for parts in names]
    folders_of = defaultdict(set)
    for _, rests in found:
        folders_of[rests[-1]].add(tuple(filter(None, rests[:-1])))
    _doubt_counters([naming for naming, _ in found], names)
    for parts, (naming, rests) in zip(names, found, strict=True):
        if not naming.subject and "subject" not in naming.doubts:
            likeliest = _likeliest_subject(rests, len(folders_of[rests[-1]]) == 1)
            naming.subject = likeliest or (folder if names_a_person(folder) else parts[0])
    return [naming for naming, _ in found]


def names_a_person(file: str) -> bool:
    """Outright, as P01 and Patient 12 do."""
    return bool(_PERSON.search(file))


def is_counter(name: str) -> bool:
    """Such as IMG_0007 or Day 2, whose number is no participant's."""
    return bool(_FILLER.fullmatch(name))


def _doubt_counters(namings: list[Naming], names: list[list[str]]) -> None:
    """A scanner may call the patient of every export PAT0001. Within both 017 and 018, that is not one person."""
    folders_of = defaultdict[tuple[str, ...], set[str]](set)
    for naming, parts in zip(namings, names, strict=True):
        above = takewhile(lambda part: not names_a_person(part), parts[:-1])
        if naming.subject and (folder := next(filter(_NUMBERED.fullmatch, above), None)):
            folders_of[id_parts(naming.subject)].add(folder)
    for naming in namings:
        if naming.subject and len(folders := sorted(folders_of[id_parts(naming.subject)])) > 1:
            naming.doubts["subject"] = f"{naming.subject} is in the folders of both {folders[0]} and {folders[1]}"
            naming.subject = None


def _without_level_and_view(parts: list[str], l_is_id: bool) -> tuple[Naming, list[str]]:
    """What is said outright, and what is left of each part of the path."""
    said: dict[str, list[str]] = {"subject": [], "level": [], "view": []}

    def take_level(match: re.Match[str]) -> str:
        if (l_is_id and _L_AND_NUMBER.fullmatch(match[0])) or not (level := _level_of(match[0])):
            return match[0]
        said["level"].append(level)
        return " "

    rests, is_plain = [], False
    for depth, part in enumerate(parts, 1):
        rest = _LEVEL.sub(take_level, part)
        words = [word.casefold() for word in _VIEW.findall(rest)]
        # Beside another word, as in "midline sagittal", midline does not name the view.
        said["view"] += filter(None, map(family_of, [word for word in words if word != "midline"] or words))
        is_own = depth == len(parts) or part.casefold() in words
        is_plain |= any(word != "midline" and (is_own or len(word) > 2) for word in words)
        rest = _VIEW.sub(" ", rest)
        said["subject"] += _PERSON.findall(rest)
        rests.append(" ".join(_FILLER.sub(" ", rest).split()).strip("-_ ."))
    said["subject"] = list({id_parts(name): name for name in reversed(said["subject"])}.values())
    naming = Naming(None, view_is_vague=bool(said["view"]) and not is_plain)
    for name, values in said.items():
        if len(distinct := sorted(set(values))) > 1:
            naming.doubts[name] = f"its names give more than one {name}: {' and '.join(distinct)}"
        elif distinct:
            setattr(naming, name, distinct[0])
    return naming, rests


def _likeliest_subject(rests: list[str], file_is_unique: bool) -> str | None:
    """A folder with a number, else a file's own number, else a folder. Files such as 1.dcm recur, and name nobody."""
    *folders, file = rests
    numbered = [name for name in folders if re.search(r"\d", name)]
    if file_is_unique and re.search(r"\d\d", file):
        numbered.append(file)
    return next(filter(None, [*numbered, *folders, file]), None)


def _level_of(text: str) -> str | None:
    with suppress(InputError):
        return level_named(text)
    return None
