"""One rater's rows of labels.csv. Every change is on disk before it returns, and other raters' rows are kept."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...io.atomic import turn
from ...io.dataset import LABELS_FILE, Label, check_subjects, read_labels, write_labels
from .catalogue import Place, place_of

_WAIT_S = 5


class LabelBook:
    def __init__(self, folder: Path, rater: str) -> None:
        self.folder, self.rater = folder, " ".join(rater.split())
        if not self.rater:
            raise InputError("Give the rater's name or initials.")
        self._all: list[Label] = []
        self._stamp: tuple[int, ...] | None = None
        self._undo: list[dict[Place, Label | None]] = []
        self.rows: dict[Place, Label] = {}
        self.own: dict[Place, Label] = {}  # those of the rows that are answered
        self.refresh()

    def refresh(self) -> None:
        """The table may have been changed in a spreadsheet, or by another rater."""
        if self._stamp != (stamp := self._stamp_now()):
            self._hold(read_labels(self.folder, may_be_empty=True), stamp)

    def put(self, changes: Mapping[Place, Label | None]) -> None:
        """None, or a label that says nothing, removes the row."""
        if changes:
            self._undo.append(self._swap(changes))

    def undo(self) -> Place:
        """Returns where the change was."""
        if not self._undo:
            raise InputError("There is nothing to undo.")
        self._swap(self._undo[-1])
        return next(iter(self._undo.pop()))

    def set_subject(self, label: Label) -> None:
        """Of its whole file, for every rater. A file without rows gets this one, to remember it by."""
        with turn(self.folder, "labels", _WAIT_S):
            self.refresh()
            rows = [replace(row, subject=label.subject) if row.file == label.file else row for row in self._all]
            self._write(rows if any(row.file == label.file for row in rows) else [*rows, replace(label, rater=None)])

    def _swap(self, changes: Mapping[Place, Label | None]) -> dict[Place, Label | None]:
        with turn(self.folder, "labels", _WAIT_S):  # or two raters would each save without the other's change
            self.refresh()
            before = {place: self.rows.get(place) for place in changes}
            kept = [row for row in self._all if not (self._is_own(row) and place_of(row) in changes)]
            subjects = {row.file: row.subject for row in self._all if row.subject}  # another rater may have renamed one
            added = [replace(row, subject=subjects.get(row.file, row.subject)) for row in changes.values() if row]
            self._write(kept + list(filter(_says_something, added)))
        return before

    def _is_own(self, label: Label) -> bool:
        return (label.rater or "").casefold() == self.rater.casefold()

    def _write(self, labels: list[Label]) -> None:
        check_subjects(self.folder / LABELS_FILE, labels)
        write_labels(self.folder, labels)
        self._hold(labels, self._stamp_now())

    def _hold(self, labels: list[Label], stamp: tuple[int, ...]) -> None:
        rows: dict[Place, Label] = {}
        for label in filter(self._is_own, labels):
            if rows.setdefault(place := place_of(label), label) != label:  # a change would replace both
                raise InputError(
                    f"{LABELS_FILE} has two rows by {self.rater} for {place.file}, frame {place.frame}. Make them one."
                )
        self._all, self._stamp, self.rows = labels, stamp, rows
        self.own = {place: label for place, label in rows.items() if label.is_answered}

    def _stamp_now(self) -> tuple[int, ...]:
        path = self.folder / LABELS_FILE
        return (status.st_ino, status.st_size, status.st_mtime_ns) if path.exists() and (status := path.stat()) else ()


def _says_something(label: Label) -> bool:
    return label != Label(label.file, label.subject, label.frame, label.axis, rater=label.rater, source=label.source)
