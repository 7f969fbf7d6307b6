"""The frame that is being labelled, with its points. A point is saved as soon as it is placed, moved or deleted."""

from collections.abc import Callable

import numpy as np
import slicer
from PIL import Image
from slicer.util import VTKObservationMixin

from ..errors import InputError
from ..guidance.markups import DEPTH_COLOR, TARGET_COLOR
from ..guidance.results import FrameResult
from ..imaging.scan import PICTURE_TO_RAS
from ..study.annotation.annotator import Annotator
from ..study.annotation.orders import cell_picture
from .live.feeds import remove
from .live.screen import ScreenVolume
from .mouse import placed_points, start_placing, stop_placing, temporary_points
from .views import tie


class AnnotationView(VTKObservationMixin):
    def __init__(self, annotator: Annotator, on_change: Callable[[str], object]) -> None:
        """`on_change` is told of each change by mouse: with why it was not saved, or with nothing."""
        super().__init__()
        self.annotator, self._on_change = annotator, on_change
        self.proposal: FrameResult | None = None
        self._screen, self._pixel_to_ras, self._listening = ScreenVolume("Frame to label"), np.eye(4), False
        self._add_points()

    def _add_points(self) -> None:
        self.targets = temporary_points("Targets", TARGET_COLOR, "Cross2D")
        self.proposed = temporary_points("Proposal", DEPTH_COLOR, "Circle2D")
        self.proposed.SetLocked(True)
        node = self.targets
        for event in (node.PointPositionDefinedEvent, node.PointEndInteractionEvent, node.PointRemovedEvent):
            self.addObserver(node, event, self._on_points)

    def show(self) -> None:
        annotator, self._listening = self.annotator, False
        if not all(map(slicer.mrmlScene.IsNodePresent, (self.targets, self.proposed))):  # deleted by the user
            self._remove_points()
            self._add_points()
        sheet, to_upright = cell_picture(annotator.catalogue, annotator.place), np.eye(4)
        self.proposal = None
        self._put(self.targets, ())
        self._put(self.proposed, ())
        if annotator.order == "atlas" and sheet.exists():
            with Image.open(sheet) as picture:
                self._screen.show(picture, PICTURE_TO_RAS)
            return
        try:
            frames = annotator.frames
        except InputError:
            self._screen.blank("CANNOT BE READ")
            raise
        upright, (width, height) = frames.turn.apply(frames[annotator.place.frame]), frames.spacing_mm or (1.0, 1.0)
        upright_to_ras = PICTURE_TO_RAS * ((height, width, 1, 1) if frames.turn.transposed else (width, height, 1, 1))
        to_upright[:2, [0, 1, 3]] = frames.turn.undo(upright.shape)
        self._pixel_to_ras = upright_to_ras @ np.linalg.inv(to_upright)
        self._screen.show(Image.fromarray(np.ascontiguousarray(upright)), upright_to_ras)
        for node in (self.targets, self.proposed):
            tie(node, self._screen.node)
        self.proposal = annotator.proposal()
        self._put(self.targets, annotator.label.targets or ())
        self._put(self.proposed, tuple(target.pixel for target in self.proposal.targets) if self.proposal else ())
        self._listening = True

    def place_points(self) -> None:
        if self.annotator.order == "atlas":
            raise InputError("Targets belong to single frames. Choose another order.")
        self.show()
        start_placing(self.targets, until_right_click=True)

    def close(self) -> None:
        self._remove_points()
        self._screen.close()

    def _remove_points(self) -> None:
        self.removeObservers()
        stop_placing()
        for node in (self.targets, self.proposed):
            remove(node)

    def _put(self, node: slicer.vtkMRMLMarkupsNode, pixels: tuple[tuple[float, float], ...]) -> None:
        node.RemoveAllControlPoints()
        for column, row in pixels:
            node.AddControlPoint((self._pixel_to_ras @ (column, row, 0, 1))[:3].tolist())

    def _on_points(self, *_: object) -> None:
        node = self.targets
        if not (self._listening and self._screen.is_on_show) or slicer.mrmlScene.IsBatchProcessing():
            return
        placed = map(node.GetNthControlPointPosition, placed_points(node))
        points = [np.linalg.solve(self._pixel_to_ras, [*position, 1]) for position in placed]
        targets = tuple((round(float(point[0]), 2), round(float(point[1]), 2)) for point in points)
        saved = self.annotator.label.targets or ()
        # The point that follows the mouse comes and goes too, which changes nothing.
        if len(saved) == len(targets) and np.allclose(saved, targets, atol=0.02):
            return
        try:
            rows, columns = self.annotator.frames[self.annotator.place.frame].shape
            if not all(-0.5 <= column < columns and -0.5 <= row < rows for column, row in targets):
                raise InputError("A point outside the frame cannot be saved. Delete it, or drag it in.")
            self.annotator.set_targets(targets or None)
        except (InputError, OSError) as error:
            self._on_change(str(error))
        else:
            self._on_change("")
