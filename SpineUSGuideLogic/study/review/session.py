"""One reviewer's way through a cohort. Every decision is on disk before it returns, and in the tables after `close`."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ...errors import InputError
from ...guidance.options import Options
from ...guidance.results import Pixel, Result, Target, plain
from ...imaging.native import NativeFrames
from ...imaging.scan import Scan
from ...imaging.views import SAGITTAL_VIEWS
from ...io.identity import pixel_checksum
from ...reports.canvas import Canvas
from ...reports.finding import finding_in_words
from ...reports.folders import overwritten, owners_in, read_result
from ...reports.gallery import tell_gallery
from ...reports.overlay import DEPTH, frame_in_words, nearest_target, shown_frame
from ...reports.reviews import (
    ACCEPTED,
    MOVED,
    PLACED,
    REJECTED,
    WITHDRAWN,
    Review,
    add_reviews,
    current_reviews,
    history_of,
)
from ...reports.summary import Summary, Values, catch_up, doubt, number_in, update_tables
from .labels import REJECTION_LABELS, point_label
from .measuring import depth_at, level_at, slicing_of


class ReviewSession:
    def __init__(self, out: Path, reviewer: str, blind: bool = False) -> None:
        """Doubtful scans come first. That order would tell a blind reviewer the model's mind, so theirs is random."""
        self.out, self.reviewer, self.blind = out, " ".join(reviewer.split()), blind
        if not self.reviewer:
            raise InputError("Give the reviewer's name or initials.")
        catch_up(out)
        gone = overwritten(out)
        rows = (rows.scan for folder, rows in Summary(out).scans.items() if folder not in gone)
        usable = {_key(row): row for row in rows if {"checksum", "folder"} <= row.keys() and "left_out" not in row}
        if not usable:
            raise InputError("The results folder has no scans to review. Run the cohort first.")
        self.rows = [usable[key] for key in sorted(usable, key=lambda key: key if blind else doubt(usable[key]))]
        self.own = {key: reviews for key, row in usable.items() if (reviews := self._own_reviews(row))}
        self.position = next((at for at, row in enumerate(self.rows) if _key(row) not in self.own), 0)
        self._paths, self._has_decided = owners_in(out), False
        self._opened: tuple[Scan, Result] | None = None
        self._frame: int | None = None
        self._undo: list[tuple[int, list[Review]]] = []

    @property
    def row(self) -> Values:
        return self.rows[self.position]

    @property
    def review(self) -> Review | None:
        """The reviewer's latest on this scan. Of a sweep's several, the one in this frame."""
        reviews = self.own.get(_key(self.row), [])
        return next(iter([one for one in reviews if one.frame == self._frame][-1:] or reviews[-1:]), None)

    @property
    def result(self) -> Result:
        self._opened = self._opened or self._open()
        return self._opened[1]

    @property
    def frame(self) -> int:
        if self._frame is None:
            placed = self._placed()
            self._frame = placed[0] if placed else shown_frame(self.result)
        return self._frame

    @property
    def point(self) -> Pixel | None:
        """The posterior complex in this frame: the reviewer's, or else the model's."""
        if self.review:
            return placed[1] if (placed := self._placed()) and placed[0] == self.frame else None
        return self._models_point()

    @property
    def models_answer(self) -> str:
        """In words. A blind reviewer gets none."""
        depth = f"{mm:.1f} mm" if (mm := number_in(self.row, "depth_mm")) else "no depth"
        sentences = f"Model: {depth}.", finding_in_words(self.row), self.row.get("warnings")
        return "" if self.blind else " ".join(filter(None, sentences))

    def canvas(self) -> Canvas:
        return Canvas(self.result.planes[self.frame])

    def picture(self) -> Image.Image:
        """With less on it than an overlay has, which would hide the very line that is to be judged."""
        canvas, result = self.canvas(), self.result
        canvas.ruler()
        if point := self._models_point():
            canvas.dot(point, 3, DEPTH)
        if len(result.frames) > 1:
            canvas.caption(frame_in_words(result, self.frame), "")
        if not self.blind and result.cephalad and result.frames[self.frame].view in SAGITTAL_VIEWS:
            canvas.head_side(result.cephalad)
        return canvas.image

    def move(self, by: int) -> None:
        self._go_to(min(max(self.position + by, 0), len(self.rows) - 1))

    def next_unreviewed(self) -> None:
        order = chain(range(self.position + 1, len(self.rows)), range(self.position))
        self._go_to(next((at for at in order if _key(self.rows[at]) not in self.own), self.position))

    def turn_frame(self, by: int) -> None:
        self._frame = min(max(self.frame + by, 0), len(self.result.frames) - 1)

    def accept(self) -> None:
        """The model's answer, or the point that the reviewer has put in its place."""
        if not (self.review and self.review.decision in (MOVED, PLACED)):
            if self.blind or not self.result.best:
                raise InputError("There is no point to accept. Place one, or reject the scan.")
            self._frame = self.result.best.frame
            self._put_point(ACCEPTED, self._models_point())
        self.next_unreviewed()

    def place(self, pixel: Pixel, dragged: bool) -> None:
        plane = self.result.planes[self.frame]
        if plane.sector is None or not plane.sector.contains(plane.from_pixel(np.array(pixel))):
            raise InputError("That point is outside the scan, and was not saved.")
        from_model = dragged and self._models_target() and not (self.review and self.review.decision == PLACED)
        self._put_point(MOVED if from_model else PLACED, pixel)

    def reject(self, reason: str) -> None:
        self._put(Review(self.reviewer, REJECTED, reason=reason, label=self._located(REJECTION_LABELS.get(reason))))
        self.next_unreviewed()

    def clear(self) -> None:
        if self.review:
            self._put(Review(self.reviewer, WITHDRAWN, level=self.review.level))

    def undo(self) -> None:
        if not self._undo:
            raise InputError("There is nothing to undo.")
        position, before = self._undo.pop()
        self._go_to(position)
        self._save(Review(self.reviewer, WITHDRAWN), *before)

    def close(self) -> None:
        """Writing the tables takes as long as the cohort is large, so it is done once."""
        if self._has_decided:
            try:
                update_tables(self.out)
            except (InputError, OSError) as error:
                raise InputError(f"Your decisions are saved, and count in the report, but {error}.") from None

    def _go_to(self, position: int) -> None:
        if position != self.position:
            self.position, self._opened = position, None
        self._frame = None

    def _open(self) -> tuple[Scan, Result]:
        """Read and analysed again as the cohort did it, which gives the planes that a depth is measured in."""
        stored, path = read_result(self.out / self.row["folder"]), self._paths.get(self.row["folder"])
        outdated = InputError(
            f"{self.row['id']} has changed or moved since its analysis, or the model has changed. Run the cohort again."
        )
        if not (stored and path and "options" in stored["provenance"]):
            raise outdated
        options = Options.from_dict(stored["provenance"]["options"])
        result = options.analyser.analyze(scan := options.read(path), options.settings)
        now = pixel_checksum(scan), result.provenance["model_sha256"], plain(result.spacing_mm)
        if now != (self.row["checksum"], stored["provenance"]["model_sha256"], stored["spacing_mm"]):
            raise outdated
        return scan, result

    def _own_reviews(self, row: Values) -> list[Review]:
        return [one for one in current_reviews(self.out, row) if one.is_by(self.reviewer)]

    def _placed(self) -> tuple[int, Pixel] | None:
        review = self.review
        if not review or review.frame is None or not review.pixel or review.slicing != slicing_of(self.result):
            return None
        return review.frame, review.pixel

    def _models_target(self) -> Target | None:
        best, frame = self.result.best, self.result.frames[self.frame]
        if self.blind or not best or best.frame != self.frame or not frame.targets:
            return None
        return nearest_target(frame, best.pixel)

    def _models_point(self) -> Pixel | None:
        """At the depth that the result gives, which for a clip or a volume is that of several frames."""
        if not (target := self._models_target()) or not self.result.best:
            return None
        plane, wanted = self.result.planes[self.frame], self.result.best.depth_mm
        point = plane.from_pixel(np.array(target.posterior_complex_pixel))
        depth, deeper = plane.depth_mm(point), plane.depth_mm(np.add(point, (0, 1)))
        if wanted and depth and deeper:
            point[1] += (wanted - depth) / (deeper - depth)
        column, row = plane.to_pixel(point).tolist()
        return column, row

    def _put_point(self, decision: str, pixel: Pixel | None) -> None:
        if pixel is None:
            raise InputError("The model's answer has no point in this frame. Place one by hand.")
        result, frame, view = self.result, self.result.frames[self.frame], self.row.get("named_view")
        target = self._models_target() if decision != PLACED else None
        if target:
            view = "paramedian" if frame.view in SAGITTAL_VIEWS else "transverse"
        label = self._located(point_label(result.planes[self.frame], pixel, view, target, frame.targets))
        review = Review(self.reviewer, decision, depth_at(result, self.frame, pixel), label=label)
        level = level_at(result, self.frame, pixel)
        self._put(replace(review, frame=self.frame, pixel=pixel, slicing=slicing_of(result), level=level))

    def _located(self, label: dict[str, Any] | None) -> dict[str, Any] | None:
        """With its frame in the file's own indices. A plane that was cut anew from a volume has none."""
        result = self.result
        assert self._opened is not None
        if label is None or len(result.frames) == 1:
            return label
        axis = result.reading.get("plane_axis", "k")
        frames = NativeFrames(self._opened[0], "ijk".index(axis))
        native = len(frames) == len(result.frames) and np.array_equal(
            frames[self.frame], result.planes[self.frame].pixels
        )
        return label | {"frame": self.frame, "axis": axis} if native else None

    def _put(self, review: Review) -> None:
        depth = self.result.best.depth_mm if self.result.best else None
        self._undo.append((self.position, self.own.get(_key(self.row), [])))
        self._save(
            replace(review, blind=self._is_blind(), model_depth_mm=depth, model_sha256=self.row.get("model_sha256"))
        )

    def _is_blind(self) -> bool:
        """Hiding the model's answer does not blind a reviewer who has judged this scan with it in view."""
        own = [one for one in history_of(self.out, self.row["checksum"]) if one.is_by(self.reviewer)]
        return self.blind and all(one.blind for one in own if one.decision != WITHDRAWN)

    def _save(self, *reviews: Review) -> None:
        row, calibration = self.row, self.row.get("calibration_checksum")
        add_reviews(self.out, row["checksum"], [replace(one, calibration_checksum=calibration) for one in reviews])
        self.own[_key(row)], self._has_decided = self._own_reviews(row), True
        if not self.own[_key(row)]:
            del self.own[_key(row)]
        tell_gallery(self.out, row)


def _key(row: Values) -> tuple[str, str]:
    """Copies of a scan are reviewed once, unless they have different scales."""
    return row["checksum"], row.get("calibration_checksum", "")
