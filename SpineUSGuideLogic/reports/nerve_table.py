"""nerves.csv: a row for each scan. Every run changes only the rows of its own scans, and a user's columns stay."""

from pathlib import Path

from ..errors import InputError
from ..io.tables import rewrite_table
from .folders import NERVE_FILE, NERVES_TABLE, has_result
from .summary import ScanRows, ScanTables, Values, key_of

_OF_A_RESULT = ("input", "id", "kind", "reason", "error", "spacing_source")
_MEASURES = ("area_mm2", "area_pixels", "flattening", "confidence", "area_iqr_percent")
_OF_THE_NERVE = ("nerves", "frames", "frames_with_main_nerve", *_MEASURES)
_OF_A_RUN = ("checksum", "version", "model_sha256")
_OF_AN_EDIT = ("outlined", "reason", "error", "warnings", *(name for name in _OF_THE_NERVE if name != "frames"))
_COLUMNS = dict.fromkeys(("input", "id", "subject", "kind", *_OF_THE_NERVE, "outlined", *_OF_A_RESULT, "warnings"))


class NerveTable(ScanTables):
    FILE, MEASURE = NERVES_TABLE, "area_mm2"

    def __init__(self, out: Path) -> None:
        super().__init__(out)
        self._edited = {
            row["checksum"]: row for row in self._rows() if row.get("outlined") == "edited" and row.get("checksum")
        }

    def add_edited(self, name: str, checksum: str | None, cells: Values) -> None:
        """A scan is known by its pixels, since every subject may have a "right.png"."""
        cells = dict.fromkeys(_OF_AN_EDIT) | cells | {"outlined": "edited", "checksum": checksum}
        names = {"input": name, "id": name}
        same = [row for row in self._rows() if checksum and row.get("checksum") == checksum]
        for row in same:
            row |= cells if row.get("folder") else cells | names
        if same:
            return
        if any(row.get("id") == name and (row.get("checksum") or row.get("folder")) for row in self._rows()):
            raise InputError(
                f"{NERVES_TABLE} has another scan named {name!r}. Rename this one after its subject, and add it again."
            )
        self.scans.setdefault(key_of(names), ScanRows({})).scan |= cells | names

    def _rows(self) -> list[Values]:
        return [rows.scan for rows in self.scans.values()]

    def add_folder(self, folder: Path, attempt: Values) -> None:
        """A failure never takes the place of an earlier result, nor a run's outline that of an edited one."""
        if attempt["error"] and has_result(folder, NERVE_FILE):
            return
        edited, kept = self._edited.get((provenance := attempt["provenance"]).get("checksum")), {}
        if edited and edited.get("folder", folder.name) == folder.name:
            if "folder" not in edited:
                self.scans[folder.name] = self.scans.pop(key_of(edited))
            kept = {name: edited.get(name) for name in _OF_AN_EDIT}
        row = {name: attempt[name] for name in _OF_A_RESULT} | attempt["summary"]
        row |= {name: provenance.get(name) for name in _OF_A_RUN} | {"warnings": " ".join(attempt["warnings"])}
        row["outlined"] = None if attempt["error"] else "pointed" if provenance.get("marks") else "automatically"
        row["trained_on"] = "yes" if provenance.get("trained_on") else None
        self.scans.setdefault(folder.name, ScanRows({})).scan |= row | {"folder": folder.name} | kept

    def write(self) -> None:
        rewrite_table(self.out / NERVES_TABLE, _COLUMNS, self._rows())
