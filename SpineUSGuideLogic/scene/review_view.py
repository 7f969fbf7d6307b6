"""The scan under review, with one point. The point is saved as soon as it is placed or let go."""

from collections.abc import Callable

import slicer
from slicer.util import VTKObservationMixin

from ..errors import InputError
from ..imaging.scan import PICTURE_TO_RAS
from ..study.review.session import ReviewSession
from .live.feeds import remove
from .live.screen import ScreenVolume
from .mouse import start_placing, stop_placing, temporary_points
from .views import tie

_COLOR = (1.0, 1.0, 1.0)
_TO_RAS = PICTURE_TO_RAS.diagonal()[:2]  # from the picture's column and row, and back


class ReviewView(VTKObservationMixin):
    def __init__(self, session: ReviewSession, on_change: Callable[[str], object]) -> None:
        """`on_change` is told of each change by mouse: with why it was not saved, or with nothing."""
        super().__init__()
        self.session, self._on_change = session, on_change
        self._screen, self._listening = ScreenVolume("Scan to review"), False
        self._add_point()

    def show(self) -> None:
        """A blind reviewer has no point to start from, so the mouse is ready to place one."""
        self._listening = False
        stop_placing()
        if not slicer.mrmlScene.IsNodePresent(self.point):  # deleted by the user
            self.removeObservers()
            self._add_point()
        self.point.RemoveAllControlPoints()
        try:
            self._screen.show(self.session.picture(), PICTURE_TO_RAS)
        except InputError:
            self._screen.blank("CANNOT BE SHOWN")
            raise
        tie(self.point, self._screen.node)
        self._put_point()
        if self.session.blind and not self.session.review:
            self.place()

    def place(self) -> None:
        self.point.RemoveAllControlPoints()
        start_placing(self.point, until_right_click=False)

    def close(self) -> None:
        self.removeObservers()
        stop_placing()
        remove(self.point)
        self._screen.close()
        self.session.close()

    def _add_point(self) -> None:
        self.point = temporary_points("Posterior complex", _COLOR, "Cross2D")
        self.point.SetMaximumNumberOfControlPoints(1)
        self.point.GetDisplayNode().SetPointLabelsVisibility(True)
        self.point.GetDisplayNode().SetGlyphScale(7)  # a smaller one is lost on the bright ligament
        self.addObserver(self.point, self.point.PointPositionDefinedEvent, lambda *_: self._save(dragged=False))
        self.addObserver(self.point, self.point.PointEndInteractionEvent, lambda *_: self._save(dragged=True))

    def _put_point(self) -> None:
        """Where the session has it. The node's point is moved and not replaced, as this runs from its own events."""
        self._listening, review = False, self.session.review
        if pixel := self.session.point:
            position = [*(self.session.canvas().place_of(pixel) * _TO_RAS).tolist(), 0.0]
            if not self.point.GetNumberOfControlPoints():
                self.point.AddControlPoint(position)
            self.point.SetNthControlPointPosition(0, *position)
            self.point.SetNthControlPointLabel(0, f"{review.depth_mm:.1f} mm" if review and review.depth_mm else "")
        elif self.point.GetNumberOfControlPoints():
            self.point.SetNthControlPointLabel(0, "not saved")
        self._listening = True

    def _save(self, dragged: bool) -> None:
        if not (self._listening and self.point.GetNumberOfControlPoints()) or slicer.mrmlScene.IsBatchProcessing():
            return
        if not self._screen.is_on_show:
            self._on_change("Not saved: another picture is on show. Press an arrow key to go back to the review.")
            return
        place = _TO_RAS * list(self.point.GetNthControlPointPosition(0))[:2]
        column, row = self.session.canvas().pixel_at(place).tolist()
        before, message = self.session.point, ""
        if before and abs(complex(column - before[0], row - before[1])) < 0.01:  # a click on the point, not a drag
            return
        try:
            self.session.place((column, row), dragged)
        except (InputError, OSError) as error:
            message = str(error)
        self._put_point()
        self._on_change(message)
