"""Which scans belong to which needle."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ...io.tables import Row, loosely, number, read_table
from ...reports.summary import INTERSPACES_FILE
from .reference import Needle, family_of, given, level_named


@dataclass(frozen=True)
class Measured:
    depth_mm: float | None
    level: str | None
    view: str | None


@dataclass(frozen=True, eq=False)
class Scanned:
    line: int
    row: Row
    found: list[Measured]  # the best first


@dataclass(frozen=True)
class Pair:
    needle: Needle
    scan: Scanned
    subject: str
    depth_mm: float | None
    no_answer: str | None = None
    level_confirmed: bool | None = None  # None where the table names no level


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)
    unmatched: list[dict[str, object]] = field(default_factory=list)

    def leave(self, table: str, line: int, name: str, why: str) -> None:
        self.unmatched.append({"table": table, "line": line, "id": name, "why": why})


def read_scans(path: Path) -> list[Scanned]:
    """With every interspace, if their table lies beside the summary."""
    others, beside = defaultdict(list), path.with_name(INTERSPACES_FILE)
    if beside.exists() and beside != path:
        for line, row in read_table(beside, ["id"], ["depth_mm"]):
            if row.get("rank") != "1":
                others[row.get("input"), row.get("id")].append(_measured(beside, line, row))
    return [
        Scanned(line, row, [_measured(path, line, row), *others[row.get("input"), row.get("id")]])
        for line, row in read_table(path, ["id"], ["depth_mm"])
    ]


def pair_up(scans: Sequence[Scanned], needles: Sequence[Needle], join_on: str | None = None) -> Pairing:
    """`join_on` is the column of the summary that holds the needles' ids."""
    pairing, of_id = Pairing(), _scans_by_id(scans, {each.id for each in needles if each.id}, join_on)
    levels, depths, used = defaultdict(set), dict[tuple[str | None, ...], Needle](), set[Scanned]()
    for needle in filter(lambda each: each.depth_mm, needles):
        levels[needle.id, needle.view].add(needle.level)
    for needle in needles:
        if needle.depth_mm is None:
            pairing.leave("reference", needle.line, needle.id, "no needle depth" if needle.id else "no id")
            continue
        first = depths.setdefault((needle.id, needle.level, needle.view), needle)
        if first.depth_mm != needle.depth_mm:
            raise InputError(
                f"lines {first.line} and {needle.line} of the reference give {needle.id!r} two needle depths, "
                "with no level or view to tell them apart"
            )
        pairs, why = _pairs_for(needle, of_id[needle.id], several_levels=len(levels[needle.id, needle.view]) > 1)
        if first is not needle or not pairs:
            pairing.leave("reference", needle.line, needle.id, why if first is needle else f"repeats line {first.line}")
            continue
        pairing.pairs += pairs
        used.update(each.scan for each in pairs)
    known = {scan for each in of_id.values() for scan in each}
    for scan in scans:
        if scan not in used:
            why = "no needle depth for its level or view" if scan in known else "not in the reference"
            pairing.leave("summary", scan.line, scan.row.get("id", ""), why)
    return pairing


def _pairs_for(needle: Needle, scans: list[Scanned], several_levels: bool) -> tuple[list[Pair], str]:
    """Or why there are none. A scan without an answer belongs to any level."""
    if not scans:
        return [], "no scan has this id"
    pairs, in_view = [], [each for each in scans if needle.view is None or each.found[0].view in (None, needle.view)]
    # The view of a scan without an answer is a guess, which must not take its subject out of the denominator.
    in_view = in_view or [each for each in scans if each.found[0].depth_mm is None]
    at_level = any(each.level == needle.level and each.depth_mm for scan in in_view for each in scan.found)
    for scan in in_view:
        best, subject = scan.found[0], scan.row.get("subject", needle.subject)
        named = next((each for each in scan.found if needle.level and each.level == needle.level), None)
        if named and named.depth_mm is not None:
            pairs.append(Pair(needle, scan, subject, named.depth_mm, level_confirmed=True))
        elif best.depth_mm is None:
            why = "error" if "error" in scan.row else scan.row.get("reason", "no scale or probe face")
            pairs.append(Pair(needle, scan, subject, None, why))
        elif needle.level is None:
            pairs.append(Pair(needle, scan, subject, best.depth_mm))
        elif at_level:
            continue
        elif best.level:
            pairs.append(Pair(needle, scan, subject, None, "other level"))
        elif not several_levels:
            pairs.append(Pair(needle, scan, subject, best.depth_mm, level_confirmed=False))
    return pairs, "its scans do not say which level they show" if in_view else f"no scan in the {needle.view} view"


def _scans_by_id(scans: Sequence[Scanned], ids: Collection[str], join_on: str | None) -> dict[str, list[Scanned]]:
    """A scan goes by its own name, or by its subfolder's. Case and leading zeros count only where they must."""
    spellings, found = defaultdict(list), defaultdict[str, list[Scanned]](list)
    for name in ids:
        spellings[loosely(name)].append(name)

    def ids_of(name: str | None) -> list[str]:
        return [] if name is None else [name] if name in ids else spellings.get(loosely(name), [])

    by_subfolder, taken_as = not join_on and any(ids_of(each.row.get("subfolder")) for each in scans), dict[str, str]()
    for scan in scans:
        names = filter(None, map(scan.row.get, [join_on] if join_on else ("id", "subfolder", "subject")))
        matches = {match: name for name in names for match in ids_of(name)}
        if len(matches) > 1:
            raise InputError(
                f"line {scan.line} of the summary could belong to {' or to '.join(map(repr, sorted(matches)))}"
                + ". Say which names the subject, with Join on (--join-on): id or subfolder"
                * (len({*matches.values()}) > 1)
            )
        if by_subfolder and "subfolder" in scan.row and not ids_of(scan.row["subfolder"]):
            continue  # 017/1.dcm is not of the subject 1 just because 017 has no row
        for match, name in matches.items():
            earlier = taken_as.setdefault(match, name)
            if earlier.casefold() != name.casefold():
                raise InputError(f"the id {match!r} could be the scan {earlier!r} or the scan {name!r}")
            found[match].append(scan)
    return found


def _measured(path: Path, line: int, row: Row) -> Measured:
    try:
        depth = number(row["depth_mm"]) if given(row.get("depth_mm")) else None
        return Measured(depth, level_named(row.get("level", "")), family_of(row.get("view", "")))
    except ValueError:
        raise InputError(f"{path}, line {line}: depth_mm is {row['depth_mm']!r}, not a number") from None
    except InputError as error:
        raise InputError(f"{path}, line {line}: {error}") from None
