"""scans.csv: whose each scan of a cohort is, as understood, and as the user has corrected it."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import normpath

from ...errors import InputError
from ...imaging.scan import scan_id
from ...io.atomic import turn
from ...io.dataset import LABELS_FILE
from ...io.folders import find_all_scans, slices_of, subfolder_of
from ...io.tables import Row, name_key, read_table, rewrite_table
from ...reports.folders import NERVES_TABLE, owners_in
from ...reports.nerve_table import NerveTable
from ...reports.summary import SUMMARY_FILE, ScanTables, Summary
from ..spelling import family_of, given, level_named
from .naming import Naming, understand

ROSTER_FILE = "scans.csv"
FIELDS = ("subject", "level", "view")
_COLUMNS = ("file", *FIELDS, "use", "note", "understood", "scans_folder", "content")
_USE = dict.fromkeys(("yes", "y", "1", "true"), True) | dict.fromkeys(("no", "n", "0", "false"), False)
_MARKED_BYTES = 1 << 20  # enough to tell scans apart, and few enough to list a folder of clips at once
_APART = " | "  # the values in `understood`, against which a cell counts as corrected
_PARSERS = {"subject": given, "level": level_named, "view": family_of}


@dataclass
class Entry:
    file: str  # within the scans' folder
    naming: Naming
    named_by: str  # the subject: name, labels or user
    use: bool = True

    @property
    def left_out(self) -> str | None:
        """Why it must not be paired with a needle."""
        return "; ".join(self.naming.doubts.values()) or None if self.use else f"left out in {ROSTER_FILE}"


def read_roster(source: Path, out: Path) -> list[Entry]:
    """Every scan in `source`. New ones are added to the table in `out`, and corrections made there are kept."""
    if source.is_relative_to(out):
        raise InputError(f"{out}: the results need a folder that does not hold the scans")
    files = [path.relative_to(source).as_posix() for path in find_all_scans(source, without=out)]
    labelled, path, entries = _labelled(source), out / ROSTER_FILE, []
    with turn(out, "scans"):
        before = _rows(path)
        rows = [dict(row) for row in before]
        listed = set(files)
        moved = {row["file"]: row for row in rows if row["file"] in listed and _has_moved(row, source)}
        own = moved | {row["file"]: row for row in rows if row.get("scans_folder") == str(source)}
        for file, naming in zip(files, understand(files, source.name), strict=True):
            if file not in own:
                rows.append(own.setdefault(file, {"file": file}))
            own[file]["content"] = own[file].get("content") or _content_mark(source / file)
            # Version 0.1.0 labelled a scan's subject by its name, so P01_L3-4 was one.
            if labelled[file].get("subject") in (scan_id(file), subfolder_of(source / file, source)):
                del labelled[file]["subject"]
            entry = Entry(file, naming, "labels" if "subject" in labelled[file] else "name")
            _set(entry.naming, labelled[file])
            entries.append(_corrected(entry, own[file], source))
        if [{name: cell for name, cell in row.items() if cell} for row in rows] != before:
            rewrite_table(path, _COLUMNS, rows)
    return entries


def recorded_roster(source: Path, out: Path) -> list[Entry]:
    """Those scans in `source` that the table in `out` knows, also as copies or under other names. It is not changed."""
    rows, entries = defaultdict[str, list[Row]](list), []
    for row in _rows(out / ROSTER_FILE):
        rows[row.get("content", "")].append(row)
        rows[str(Path(row.get("scans_folder", ""), row["file"]))].append(row)
    for path in find_all_scans(source, without=out):
        file = path.relative_to(source).as_posix()
        alike = rows[str(path)] or rows[_content_mark(path) or "?"]
        named = [row for row in alike if row["file"] == file]
        found = [_corrected(Entry(file, Naming(None), "name"), dict(row), source) for row in named or alike]
        entries += sorted(found, key=lambda entry: entry.use)[:1]  # in doubt, it was left out
    if not entries:
        raise InputError(f"{out}: its {ROSTER_FILE} lists none of the scans in {source}")
    return entries


def correct(source: Path, out: Path, file: str, column: str, text: str) -> list[Entry]:
    """One cell of the table, and the results that are there already."""
    value = _PARSERS[column](text.strip()) if column in _PARSERS else text
    with turn(out, "scans"):
        rows = _rows(out / ROSTER_FILE)
        for row in rows:
            if (row["file"], row.get("scans_folder")) == (file, str(source)):
                row[column] = value or ""
        rewrite_table(out / ROSTER_FILE, _COLUMNS, rows)
    entries = read_roster(source, out)
    for table, kind in ((SUMMARY_FILE, Summary), (NERVES_TABLE, NerveTable)):
        if (out / table).exists():
            with kind.editing(out) as summary:
                name_rows(summary, source, entries)
    return entries


def name_rows(summary: ScanTables, source: Path, entries: list[Entry]) -> None:
    """The row of a scan that has gone from the folder stays, but is marked, so that it is not counted."""
    owners, of_path = owners_in(summary.out), {(source / entry.file).resolve(): entry for entry in entries}
    for rows in summary.scans.values():
        path = Path(owners.get(rows.scan.get("folder", ""), ""))
        if entry := of_path.get(path):
            naming, subfolder = entry.naming, subfolder_of(source / entry.file, source)
            for row in (rows.scan, *rows.interspaces):
                row.update(
                    subfolder=subfolder, subject=naming.subject, named_level=naming.level, named_view=naming.view
                )
            rows.scan.update(named_by=entry.named_by, left_out=entry.left_out)
        elif path.is_relative_to(source):
            rows.scan["left_out"] = "no longer in the scans' folder"


def in_words(entries: list[Entry]) -> str:
    used = [entry.naming for entry in entries if not entry.left_out]
    subjects, levels = {name_key(naming.subject or "") for naming in used}, sum(bool(naming.level) for naming in used)
    lines = [
        f"{len(used)} scans of {len(subjects)} subjects: {levels} name their level, "
        f"and {sum(bool(naming.view) for naming in used)} their view."
    ]
    lines += [
        f"Not counted until corrected: {entry.file}: {entry.left_out}."
        for entry in entries
        if entry.use and entry.left_out
    ]
    return "\n".join(lines)


def _has_moved(row: Row, source: Path) -> bool:
    """Whether the row is of this folder's scan, from a folder that has gone. The next USB stick has an IM0001 too."""
    if Path(row.get("scans_folder", source / "?")).is_dir():
        return False
    return "content" not in row or row["content"] == _content_mark(source / row["file"])


def _content_mark(path: Path) -> str:
    """Empty for a file that cannot be read, which its analysis will report."""
    try:
        with (slices_of(path) or [path])[0].open("rb") as file:
            return f"id{hashlib.sha256(file.read(_MARKED_BYTES)).hexdigest()[:12]}"  # letters keep it text in Excel
    except OSError:
        return ""


def _corrected(entry: Entry, row: Row, source: Path) -> Entry:
    """With the row's corrections. The row is brought up to date."""
    understood, corrections = _APART.join(getattr(entry.naming, name) or "?" for name in FIELDS), {}
    earlier = row.get("understood", "").rsplit(_APART, 2)
    if (use := _USE.get(row.get("use", "yes").casefold())) is None:
        raise InputError(f"{ROSTER_FILE}, {entry.file}: use is {row['use']!r}, not yes or no")
    entry = replace(entry, use=use)
    for name, before in zip(FIELDS, earlier if len(earlier) == len(FIELDS) else "???", strict=True):
        try:
            value = _PARSERS[name](row.get(name, ""))
        except InputError as error:
            raise InputError(f"{ROSTER_FILE}, {entry.file}: {error}") from None
        if name_key(value or "?") != name_key(before):
            corrections[name] = value
    _set(entry.naming, corrections)
    if "subject" in corrections:
        entry.named_by = "user"
    row.update({name: getattr(entry.naming, name) or "" for name in FIELDS})
    row.update(use="yes" if entry.use else "no", note="; ".join(entry.naming.doubts.values()))
    row.update(understood=understood, scans_folder=str(source))
    return entry


def _set(naming: Naming, values: dict[str, str | None]) -> None:
    for name, value in values.items():
        setattr(naming, name, value)
        naming.doubts.pop(name, None)
    naming.view_is_vague &= "view" not in values


def _labelled(source: Path) -> dict[str, dict[str, str | None]]:
    """By file, what all of its labels agree on."""
    values = defaultdict[tuple[str, str], set[str]](set)
    for line, row in read_table(source / LABELS_FILE, ["file"]) if (source / LABELS_FILE).exists() else ():
        for name, parse in _PARSERS.items():
            try:
                if value := parse(row.get(name, "")):
                    values[normpath(row.get("file", "").replace("\\", "/")), name].add(value)
            except InputError as error:
                raise InputError(f"{source / LABELS_FILE}, line {line}: {error}") from None
    found = defaultdict[str, dict[str, str | None]](dict)
    for (file, name), distinct in values.items():
        if len(distinct) == 1:
            found[file][name] = distinct.pop()
    return found


def _rows(path: Path) -> list[Row]:
    return [row for _, row in read_table(path, ["file"], ["subject"]) if "file" in row] if path.exists() else []
