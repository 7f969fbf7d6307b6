"""Going through a folder of scans, one frame of each, to outline the nerves that a model is then taught."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...imaging.native import NativeFrames
from ...io.dataset import Label
from ...io.read import read_scan
from .catalogue import Place
from .importing_masks import pictures_and_masks, subjects_of_pictures
from .label_book import LabelBook
from .nerve_labels import save_mask


class Lesson:
    def __init__(self, folder: Path, rater: str) -> None:
        """It goes on where the rater stopped. Of a clip or a volume it offers the middle frame."""
        self._book, (self._files, _) = LabelBook(folder, rater), pictures_and_masks(folder)
        if not self._files:
            raise InputError(f"{folder}: the folder has no scans in it")
        self._subjects = subjects_of_pictures(self._files) | {row.file: row.subject for row in self._book.rows.values()}
        self._waiting = [file for file in self._files if file not in self._done()]
        self.unreadable: list[str] = []  # why, of each scan that was passed over
        self.label: Label | None = None  # of the frame in turn
        self.frames: NativeFrames | None = None

    @property
    def progress(self) -> str:
        return f"{len(self._done())} of {len(self._files)} scans are outlined."

    def advance(self) -> Label | None:
        """None when every scan has had its turn."""
        self.label = self.frames = None
        while self._waiting and self.label is None:
            file = self._waiting.pop(0)
            try:
                self.frames = frames = NativeFrames(read_scan(self._book.folder / file))
            except InputError as error:
                self.unreadable.append(str(error))
                continue
            frame, axis = (len(frames) // 2, "ijk"[frames.axis]) if len(frames) > 1 else (None, None)
            self.label = Label(file, self._subjects[file], frame, axis, rater=self._book.rater, source="assisted")
        return self.label

    def accept(self, mask: np.ndarray, subject: str) -> None:
        if self.label is None:
            raise InputError("Press Start first.")
        if not (mask == 1).any():
            raise InputError("No nerve is outlined. Click on it, or skip this scan.")
        place, name = Place(self.label.file, self.label.frame or 0), save_mask(self._book.folder, self.label, mask)
        label = self._book.rows.get(place) or replace(self.label, subject=subject.strip() or self.label.subject)
        self._book.put({place: replace(label, mask=name, mask_shows="nerve")})

    def _done(self) -> set[str]:
        return {label.file for label in self._book.own.values() if label.outlines_nerves} & set(self._files)
