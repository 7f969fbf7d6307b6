"""scans.csv: whose each scan of a cohort is, as understood, and as the user has corrected it.

A row belongs to a scan's pixels. Its file is only where they were last seen.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from posixpath import normpath

from ...errors import InputError, about
from ...guidance.options import Options
from ...imaging.scan import scan_id
from ...io.atomic import read_note, turn, write_note
from ...io.dataset import LABELS_FILE
from ...io.folders import find_all_scans, subfolder_of
from ...io.identity import PixelIndex, Sighting, content_mark, is_pixels, recognise
from ...io.tables import YES_OR_NO, Row, name_key, read_kept_table, read_table, rewrite_table
from ...reports.folders import overwritten, owners_in
from ...reports.nerve_table import NerveTable
from ...reports.summary import ScanTables, Summary
from ..spelling import family_of, given, id_parts, level_named
from .ids import StudyIds
from .naming import Naming, are_rivals, is_counter, setting_of, understand
from .workers import THIS_PROCESS, Workers

ROSTER_FILE = "scans.csv"
_PARSERS = {"subject": given, "level": level_named, "view": family_of}
_COLUMNS = ("file", *_PARSERS, "use", "note", "check", "gone", "understood", "scans_folder", "pixels", "reused_name")
_APART = " | "  # the values in `understood`, against which a cell counts as corrected
_REMOVED, _OVERWRITTEN = "removed", "overwritten"  # the second by another subject's scan, so it still counts
_PROBE_IN = {"transverse": "across", "paramedian": "along"}
_MOST_TOLD = 12


@dataclass
class Entry:
    file: str  # within the scans' folder
    naming: Naming
    pixels: str
    named_by: str = "name"  # the subject: name, labels or user
    use: bool = True
    gone: str | None = None

    @property
    def left_out(self) -> str | None:
        """Why it must not be paired with a needle."""
        if self.gone == _REMOVED:
            return "no longer in the scans' folder"
        return "; ".join(self.naming.doubts.values()) or None if self.use else f"left out in {ROSTER_FILE}"

    def with_probe(self, options: Options) -> Options:
        """The scan's view says how the probe lay, unless the user has given that for every scan."""
        if self.naming.view is None or self.naming.view_is_vague or options.settings.probe or options.of_nerves:
            return options
        return replace(options, settings=replace(options.settings, probe=_PROBE_IN[self.naming.view]))


def read_roster(
    source: Path, out: Path, ids: Collection[str] = (), workers: Workers = THIS_PROCESS, save: bool = True
) -> list[Entry]:
    """Every scan in `source`, after those that have gone from it. New ones are added to the table in `out`.

    The `ids` of the study's table are remembered for later calls. Without `save`, nothing in `out` changes.
    """
    if source.is_relative_to(out):
        raise InputError(f"{out}: the results need a folder that does not hold the scans")
    paths, index = find_all_scans(source, without=out), PixelIndex(out)
    index.read(paths, partial(workers.map, crashed=lambda _path: None))
    with turn(out, "scans") if save else nullcontext():
        before = _rows(out)
        rows = [{"scans_folder": str(source)} | row for row in before]
        own = _recognised(paths, source, rows, index)
        if not save and {row["pixels"] for row in rows[: len(before)]}.isdisjoint(map(index.get, paths)):
            raise InputError(f"{out}: it has no {ROSTER_FILE} that lists any of the scans in {source}")
        entries = _present(source, own, rows, ids or read_note(out, "ids") or ())
        of_file = {entry.file: entry for entry in entries}
        lost = [row for row in rows if row["scans_folder"] == str(source) and row is not own.get(row["file"])]
        entries[:0] = [_gone(row, of_file.get(row["file"])) for row in lost]
        if save:
            index.save()
            write_note(out, "ids", sorted(ids or read_note(out, "ids") or ()))
            if [{name: cell for name, cell in row.items() if cell} for row in rows] != before:
                rewrite_table(out / ROSTER_FILE, _COLUMNS, rows)
    return entries


def roster_of_part(folder: Path, out: Path) -> list[Entry]:
    """The scans that are in a cohort's folder now, or in one site's part of it. Nothing in `out` changes."""
    cohorts = {Path(row.get("scans_folder", "")) for row in _rows(out)}
    whole = min(cohorts.intersection(folder.parents), default=folder)
    paths = ((whole / entry.file, entry) for entry in read_roster(whole, out, save=False) if not entry.gone)
    part = [replace(entry, file=at.relative_to(folder).as_posix()) for at, entry in paths if at.is_relative_to(folder)]
    return part or read_roster(folder, out, save=False)  # a hidden folder is no part of the whole


def correct(source: Path, out: Path, file: str, column: str, text: str) -> list[Entry]:
    """One cell of the table, and the results that are there already."""
    value = _PARSERS[column](text.strip()) if column in _PARSERS else text
    with turn(out, "scans"):
        rows = _rows(out)
        for row in rows:
            if (row["file"], row.get("scans_folder"), row.get("gone")) == (file, str(source), None):
                row[column] = value or ""
        rewrite_table(out / ROSTER_FILE, _COLUMNS, rows)
    entries = read_roster(source, out)
    for kind in (Summary, NerveTable):
        if (out / kind.FILE).exists():
            with kind.editing(out) as summary:
                name_rows(summary, source, entries, {})
    return entries


def name_rows(summary: ScanTables, source: Path, entries: list[Entry], analysed: Mapping[str, Entry]) -> None:
    """`analysed` has this run's scans by their folders. The row of a scan that has gone stays, but is marked."""
    owners, of_pixels = owners_in(summary.out), {entry.pixels: entry for entry in entries}
    at_path = {((source / entry.file).resolve(), key): entry for entry in entries for key in (entry.pixels, None)}
    replaced = overwritten(summary.out)  # any other row that does not name its pixels goes by its path
    for rows in summary.scans.values():
        path = Path(owners.get(folder := rows.scan.get("folder", ""), ""))
        pixels = rows.scan.get("checksum") or ("?" if folder in replaced else None)
        is_inside = path.is_relative_to(source)
        if entry := analysed.get(folder) or at_path.get((path, pixels)) or (is_inside and of_pixels.get(pixels or "")):
            naming, subfolder = entry.naming, subfolder_of(source / entry.file, source)
            for row in (rows.scan, *rows.interspaces):
                row.update(subfolder=subfolder, subject=naming.subject)
                row.update(named_level=naming.level, named_view=naming.view)
            rows.scan.update(named_by=entry.named_by, left_out=entry.left_out)
        elif is_inside:
            rows.scan["left_out"] = "no longer in the scans' folder"


def in_words(entries: list[Entry]) -> str:
    used = [entry for entry in entries if not entry.left_out]
    subjects = {id_parts(entry.naming.subject or "") for entry in used}
    levels, views = (sum(bool(getattr(entry.naming, name)) for entry in used) for name in ("level", "view"))
    lines = [f"{len(used)} scans of {len(subjects)} subjects: {levels} name their level, and {views} their view."]
    if count := sum(bool(entry.gone) for entry in used):
        lines.append(f"{count} of them have been overwritten by other scans. Their results stay, and count.")
    if removed := [entry.file for entry in entries if entry.use and entry.gone == _REMOVED]:
        lines.append(f"{len(removed)} scan(s), such as {removed[0]}, have gone from the folder, and are not counted.")
    unclear = [entry for entry in entries if entry.use and entry.left_out and not entry.gone]
    lines += [f"Not counted until corrected: {entry.file}: {entry.left_out}." for entry in unclear]
    guessed = [entry for entry in used if entry.naming.remark]
    lines += [f"Check {one.file}, taken for {one.naming.subject}: {one.naming.remark}." for one in guessed[:_MOST_TOLD]]
    if len(guessed) > _MOST_TOLD:
        lines.append(f"{len(guessed) - _MOST_TOLD} more are marked under check in {ROSTER_FILE}.")
    return "\n".join(lines)


def _recognised(paths: list[Path], source: Path, rows: list[Row], index: PixelIndex) -> dict[str, Row]:
    """By file, its row, which is brought to where the scan is now."""
    files = {path: path.relative_to(source).as_posix() for path in paths}
    # Version 0.2.0 knew a scan by its first bytes, as one that cannot be read still is, and a typed row by its name.
    if unread := [row for row in rows if not is_pixels(row.get("pixels"))]:
        marks = {path: content_mark(path) for path in paths}
        known: dict[object, str] = {
            key: index[at] for at, file in files.items() for key in (marks[at], (file, marks[at]), (file, None))
        }
        for row in unread:
            mark = row.pop("content", None) or row.get("pixels")
            row["pixels"] = known.get((row["file"], mark)) or known.get(mark) or mark or ""
    earlier = sorted(rows, key=lambda row: YES_OR_NO.get(row.get("use", "yes").casefold(), False))  # in doubt, left out
    sightings = [Sighting(Path(row["scans_folder"], row["file"]), row["pixels"]) for row in earlier]
    found = recognise(paths, sightings, index)
    twins, names, own = {row["pixels"]: row for row in reversed(earlier)}, {row["file"] for row in rows}, {}
    for path, file in files.items():
        own[file] = row = earlier[found[path]] if path in found else dict(twins.get(index[path], {}))
        if path not in found:  # a copy starts with the decisions on its original
            rows.append(row)
            row["reused_name"] = file if file in names else ""
    for path, file in files.items():
        own[file].update(file=file, scans_folder=str(source), pixels=index[path], gone="")
    return own


def _present(source: Path, own: dict[str, Row], rows: list[Row], ids: Collection[str]) -> list[Entry]:
    labelled, namings, entries = _labelled(source), understand(list(own), source.name, ids), []
    table = StudyIds(ids, (naming.subject or "" for naming in namings))
    here = setting_of(source.name)
    elsewhere = {
        id_parts(_understood(row)[0]): row["scans_folder"]
        for row in rows
        if not row.get("gone") and are_rivals(setting_of(Path(row["scans_folder"]).name), here)
    }
    for (file, row), naming in zip(own.items(), namings, strict=True):
        # Version 0.1.0 labelled a scan's subject by its name, so P01_L3-4 was one.
        if labelled[file].get("subject") in (scan_id(file), subfolder_of(source / file, source)):
            del labelled[file]["subject"]
        if naming.subject and (other := elsewhere.get(id_parts(naming.subject))):
            naming.subject, naming.doubts["subject"] = None, f"{other} has a {naming.subject} too"
        _set(naming, labelled[file])
        if row.get("reused_name") == file:
            naming.subject = None
            naming.doubts["subject"] = "another scan has had this name, so it may be somebody else's"
        entry = _corrected(Entry(file, naming, row["pixels"], "labels" if "subject" in labelled[file] else "name"), row)
        if ids and naming.subject:
            is_listed = table.spelt(naming.subject) if is_counter(naming.subject) else table.meant_by(naming.subject)
            near = " or ".join(table.with_number_of(naming.subject)[:3])
            naming.remark = None if is_listed else f"the table has no such id{near and f', but it has {near}'}"
        row["check"] = naming.remark or "" if naming.subject else ""
        entries.append(entry)
    return entries


def _gone(row: Row, successor: Entry | None) -> Entry:
    """As it was understood while it was there. A new scan of the same subject and level has taken its place."""
    subject, level, view = (None if value == "?" else value for value in _understood(row))
    doubts = {"level" if subject else "subject": row["note"]} if row.get("note") else {}
    entry = _corrected(Entry(row["file"], Naming(subject, level, view, doubts), row["pixels"]), row)
    if successor:
        old, new = ((id_parts(one.naming.subject or ""), one.naming.level) for one in (entry, successor))
        row["gone"] = _REMOVED if old == new and entry.naming.subject else _OVERWRITTEN
    row["gone"] = entry.gone = row.get("gone") or _REMOVED
    return entry


def _understood(row: Row) -> list[str]:
    values = row.get("understood", "").rsplit(_APART, 2)
    return values if len(values) == len(_PARSERS) else ["?"] * len(_PARSERS)


def _corrected(entry: Entry, row: Row) -> Entry:
    """With the row's corrections. The row is brought up to date."""
    understood, corrections = [], {}
    if (use := YES_OR_NO.get(row.get("use", "yes").casefold())) is None:
        raise InputError(f"{ROSTER_FILE}, {entry.file}: use is {row['use']!r}, not yes or no")
    for (name, parse), before in zip(_PARSERS.items(), _understood(row), strict=True):
        with about(f"{ROSTER_FILE}, {entry.file}"):
            value, now = parse(row.get(name, "")), getattr(entry.naming, name) or "?"
        if name_key(value or "?") != name_key(before):
            corrections[name] = value
        # A correction stays one, though the file is for a while named to match it.
        understood.append(before if name_key(now) == name_key(value or "?") else now)
    _set(entry.naming, corrections)
    row.update({name: getattr(entry.naming, name) or "" for name in _PARSERS})
    row.update(use="yes" if use else "no", note="; ".join(entry.naming.doubts.values()))
    row["understood"] = _APART.join(understood)
    return replace(entry, use=use, named_by="user" if "subject" in corrections else entry.named_by)


def _set(naming: Naming, values: dict[str, str | None]) -> None:
    for name, value in values.items():
        setattr(naming, name, value)
        naming.doubts.pop(name, None)
    naming.view_is_vague &= "view" not in values
    naming.remark = None if "subject" in values else naming.remark


def _labelled(source: Path) -> dict[str, dict[str, str | None]]:
    """By file, what all of its labels agree on."""
    values = defaultdict[tuple[str, str], set[str]](set)
    for line, row in read_table(source / LABELS_FILE, ["file"]) if (source / LABELS_FILE).exists() else ():
        for name, parse in _PARSERS.items():
            with about(f"{source / LABELS_FILE}, line {line}"):
                if value := parse(row.get(name, "")):
                    values[normpath(row.get("file", "").replace("\\", "/")), name].add(value)
    found = defaultdict[str, dict[str, str | None]](dict)
    for (file, name), distinct in values.items():
        if len(distinct) == 1:
            found[file][name] = distinct.pop()
    return found


def _rows(out: Path) -> list[Row]:
    return [row for _, row in read_kept_table(out / ROSTER_FILE, ["file"], ["subject"]) if "file" in row]
