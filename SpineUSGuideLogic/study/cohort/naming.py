"""Whose a scan is, and which level and view it shows, from the names of its file and folders."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import PurePosixPath

from ...imaging.scan import scan_id
from ...imaging.views import VIEWS
from ..spelling import SITE_WORDS, VIEW_WORDS, family_of, id_parts, level_or_none
from .ids import StudyIds


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(patterns)})(?![^\W_])", re.IGNORECASE)


_JOIN = r"[-_ .\N{EN DASH}]"
_LEVEL = re.compile(rf"(?<![a-z])(?:l ?[1-5]|t ?12){_JOIN}{{0,3}}[ls]? ?[1-5](?![0-9])", re.IGNORECASE)
_L_AND_NUMBER = re.compile(r"(?<![a-z])l\d\d+", re.IGNORECASE)
_VIEW = re.compile(
    rf"(?<![a-z])(?:{'|'.join(word for words in VIEW_WORDS.values() for word in words)})(?![a-z]|.process)",
    re.IGNORECASE,
)
_PERSON = _words(r"(?:p|pt|pat|patient|participant|sub|subj|subject|case|woman|volunteer|id)[-_ ]?\d+[a-z]?")
_NUMBERED = r"(?:[^\W\d_]+[-_ ]?)?\d[^\W_]*"
_ID = re.compile(rf"(?<![^\W_]){_NUMBERED}(?:[-_.]{_NUMBERED})*")  # all of S01-003, or it would be S01-004 too
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?<!\d)(?:(?:19|20)\d\d[-_./]?[01]\d[-_./]?[0-3]\d|20\d\d-[01]\d(?=/)"
    rf"|(?<![a-z])[0-3]\d(?:[-_.][0-3]\d[-_.]|{_JOIN}?{_MONTH}{_JOIN}?)(?:19|20|(?=[23]))\d\d)"
    r"(?:[-_ T]?\d\d[-_.]?\d\d[-_.]?\d\d)?(?!\d)|\(\d+\)",
    re.IGNORECASE,
)
# What people and scanners put in the names of folders and files, and names nobody.
_FILLER = _words(
    r"(?:im|img|image|pic|picture|photo|frame|clip|cine|loop|sweep|video|series|screenshot|capture|day|week|month|year"
    r"|visit|session|batch|set|room|ward|theatre|part|take|try|attempt|operator|scanner|machine|usb|stick|export|disk"
    r")s?[-_ ]?\d*",
    r"(?:study|january|february|march|april|may|june|july|august|september|october|november|december)(?:[-_ ]?20\d\d)?",
    "scans?|stills?|volumes?|dicom|data|us|ultrasound|copy|of|from|new|old|final|redo|repeat|folder|left|right",
    "before|after|pre|post|sitting|lateral|supine|prone|flexed|oblique|view|train|test",
    *sorted(VIEWS, key=len, reverse=True),
    "no|not|non|off|off_center|neither|spine|laminae|joint",  # the other classes that labels are imported from
)
# Each of these may number its own participants from 1.
_PLACE = _words(rf"(?:{'|'.join(SITE_WORDS)}|group|arm|cohort|phase)s?(?:[-_ ]?(?:\d+|[a-z](?![-_ ]?\d)))?")
_SITE = re.compile(rf"(?:{'|'.join(SITE_WORDS)}) [^ ]+|\d{{1,3}}-", re.IGNORECASE)
_YEAR = re.compile(r"20[23]\d")


@dataclass
class Naming:
    subject: str | None
    level: str | None = None
    view: str | None = None  # paramedian or transverse
    doubts: dict[str, str] = field(default_factory=dict)  # by field: why the names leave it open
    view_is_vague: bool = False  # "midline" may be the needle's approach, and "Operator TM" a person
    remark: str | None = field(default=None, compare=False)  # why the subject is worth a look
    guess: str | None = field(default=None, compare=False)  # for an id that several people may have: with its folder


def understand(files: Sequence[str], folder: str = "", ids: Collection[str] = ()) -> list[Naming]:
    """`files` are paths within one `folder`. They are read together, since one name may explain another.

    The `ids` of the study's table outrank whatever else looks like a subject.
    """
    paths = [PurePosixPath(folder if file == "." else file) for file in files]  # the folder may be a DICOM series
    texts = [str(path.parent / scan_id(path.name)) for path in paths]
    # Beside L01 and L02, L34 is a subject.
    l_is_id = any(not level_or_none(word) for text in texts for word in _L_AND_NUMBER.findall(text))
    found = [_without_level_and_view(text, l_is_id) for text in texts]
    known, folders_of, bearers = StudyIds(ids), defaultdict(set), defaultdict(list)
    rests = [_PLACE.sub(_blank, _FILLER.sub(_blank, text)) for _, text in found]
    for rest in rests:
        *folders, file = map(_tidied, rest.split("/"))
        folders_of[file].add(tuple(filter(None, folders)))
    for (naming, text), rest, path in zip(found, rests, texts, strict=True):
        said = known.within(text) or {match[0]: match.start() for match in reversed([*_PERSON.finditer(text)])}
        if not said:
            said, naming.remark = _likeliest(rest, len(folders_of[_tidied(rest.split("/")[-1])]) == 1)
        if len(names := sorted({id_parts(name): name for name in said}.values())) > 1:
            naming.doubts["subject"] = f"its names give more than one subject: {' and '.join(names)}"
        elif names:
            naming.subject = names[0]
            bearers[id_parts(names[0])].append((naming, setting_of(text[: said[names[0]]])))
        elif names_a_person(folder):
            naming.subject, naming.remark = folder, None
        else:
            naming.subject = path.split("/")[0]
    for namesakes in bearers.values():
        _tell_apart(namesakes)
    return [naming for naming, _ in found]


def names_a_person(file: str) -> bool:
    """Outright, as P01 and Patient 12 do."""
    return bool(_PERSON.search(file))


def is_counter(name: str) -> bool:
    """Such as IMG_0007 or Day 2, whose number is no participant's."""
    return any(pattern.fullmatch(name) for pattern in (_DATE, _FILLER, _PLACE))


def setting_of(before_id: str) -> str:
    """What a path says before the id that may tell two people apart: Site A, Leeds, or the 02- of 02-P01."""
    words = re.findall(r"\d+-$|\d+|[^\W\d_]+", _FILLER.sub(" ", _DATE.sub(" ", before_id)))
    return " ".join(word for word in words if not _YEAR.fullmatch(word))


def are_rivals(one: str, other: str) -> bool:
    """Of two settings. One that only adds to the other, as a subfolder does, is the same place."""
    first, second = (set(id_parts(setting)) - {""} for setting in (one, other))
    return not (first <= second or second <= first)


def _tell_apart(namesakes: list[tuple[Naming, str]]) -> None:
    """P01 of Site A is not P01 of Site B. Of Leeds and York, or 017/PAT0001 and 018/PAT0001, only the user knows."""
    settings = sorted({setting for _, setting in namesakes})
    rivals = next((pair for pair in combinations(settings, 2) if are_rivals(*pair)), None)
    for naming, setting in namesakes if rivals else ():
        whole = f"{setting} {naming.subject}".replace("- ", "-", 1).strip()
        if all(map(_SITE.fullmatch, settings)):
            naming.subject, naming.remark = whole, f"more than one site has a {naming.subject}"
        else:
            naming.doubts["subject"] = f"{naming.subject} is filed under both {' and '.join(rivals or ())}"
            naming.subject, naming.guess = None, whole


def _without_level_and_view(text: str, l_is_id: bool) -> tuple[Naming, str]:
    """What is said of those, and the path with them and its dates blanked."""
    said: dict[str, list[str]] = {"level": [], "view": []}

    def take_level(match: re.Match[str]) -> str:
        if (l_is_id and _L_AND_NUMBER.fullmatch(match[0])) or not (level := level_or_none(match[0])):
            return match[0]
        said["level"].append(level)
        return _blank(match)

    text, is_plain = _LEVEL.sub(take_level, text), False
    for depth, part in enumerate(parts := text.split("/"), 1):
        words = [word.casefold() for word in _VIEW.findall(part)]
        # Beside another word, as in "midline sagittal", midline does not name the view.
        said["view"] += filter(None, map(family_of, [word for word in words if word != "midline"] or words))
        is_own = depth == len(parts) or part.casefold() in words
        is_plain |= any(word != "midline" and (is_own or len(word) > 2) for word in words)
    naming = Naming(None, view_is_vague=bool(said["view"]) and not is_plain)
    for name, values in said.items():
        if len(distinct := sorted(set(values))) > 1:
            naming.doubts[name] = f"its names give more than one {name}: {' and '.join(distinct)}"
        elif distinct:
            setattr(naming, name, distinct[0])
    return naming, _DATE.sub(_blank, _VIEW.sub(_blank, text))


def _likeliest(rest: str, file_is_unique: bool) -> tuple[dict[str, int], str | None]:
    """The subject and where it stands, with a remark if that is a guess. Files such as 1.dcm recur, and name nobody."""
    file_at, numbered = rest.rfind("/") + 1, []
    for match in _ID.finditer(rest):
        if not (match[0].isdecimal() and match.start() >= file_at) or (file_is_unique and len(match[0]) > 1):
            numbered.append(match)
    if not numbered:
        return dict.fromkeys([*filter(None, map(_tidied, rest.split("/")))][:1], 0), "its names hold no id"
    # A year, or a single digit as in Logiq E9, gives way to a better id.
    lettered = [match for match in numbered if not match[0].isdecimal()]
    better = (match for match in (lettered or numbered) if re.search(r"\d\d", match[0]))
    best = numbered[0]
    if _YEAR.fullmatch(best[0]) or (lettered and not re.search(r"\d\d", best[0])):
        best = next((match for match in better if match is not best), best)
    others = [match[0] for match in lettered if id_parts(match[0]) != id_parts(best[0])]
    if others and not best[0].isdecimal() and id_parts(others[0])[:-1] == id_parts(best[0])[:-1]:
        return dict.fromkeys((best[0], others[0]), 0), None
    if others or len(id_parts(best[0])) > 2:
        return {best[0]: best.start()}, "more than one part of its names could be the id"
    could_count = best.start() >= file_at and not lettered and _tidied(rest[:file_at].replace("/", " "))
    remark = "the number may count pictures, and the folder name the subject" if could_count else None
    return {best[0]: best.start()}, remark


def _blank(match: re.Match[str]) -> str:
    """As long as it was, so that all else keeps its place."""
    return re.sub("[^/]", "|", match[0])


def _tidied(part: str) -> str:
    return " ".join(filter(None, (piece.strip("-_ .()") for piece in part.split("|"))))
