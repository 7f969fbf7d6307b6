"""A tracked needle in the scene: its pose, its model in the 3D view, and the table of its track."""

from math import dist, nan

import numpy as np
import slicer
import vtk

from ...guidance.streaming.poses import NeedleWatch, Tracking
from ...guidance.streaming.tracked_needle import NeedleGuidance
from ..models import new_model, set_cells
from ..results.tables import fill
from .back_map import OF_COUNT
from .feeds import remove

_SHAFT_MM, _COLOUR = 90.0, (1.0, 0.5, 1.0)
_NEAR_ENTRY_MM, _ROW_EVERY_MM = 15.0, 0.5
_MEASURES = ("inserted_mm", "predicted_mm", "remaining_mm", "entry_offset_mm", "angle_deg")
_NUMBERS = ("time_s", "tip_r_mm", "tip_a_mm", "tip_s_mm", *_MEASURES)


class TrackedNeedle:
    def __init__(self) -> None:
        self.table: slicer.vtkMRMLTableNode | None = None
        self.deepest: NeedleGuidance | None = None
        self._motion = NeedleWatch()
        self._model: slicer.vtkMRMLModelNode | None = None
        self._noted: NeedleGuidance | None = None
        self._start = 0.0

    def pose(self, tracking: Tracking | None, now: float) -> np.ndarray | None:
        """The tip's matrix in the image's frame, while it is tracked."""
        self._show(tip := self._motion.read(tracking.place_needle() if tracking else None, now))
        return tip

    def note(self, guidance: NeedleGuidance, now: float) -> None:
        """Adds a row for each half millimetre that the tip moves, once it is at the skin."""
        if guidance.entry_offset_mm > _NEAR_ENTRY_MM or guidance.inserted_mm < -_NEAR_ENTRY_MM:
            return
        if self.deepest is None or guidance.inserted_mm > self.deepest.inserted_mm:
            self.deepest = guidance
        if self._noted and dist(self._noted.tip_ras_mm, guidance.tip_ras_mm) < _ROW_EVERY_MM:
            return
        if not (self.table and slicer.mrmlScene.IsNodePresent(self.table)):
            self.table, self._start = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLTableNode", "Needle track"), now
            self.table.SetAttribute(OF_COUNT, "yes")
            fill(self.table, {"level": (vtk.vtkStringArray, [])} | dict.fromkeys(_NUMBERS, (vtk.vtkDoubleArray, [])))
        self._noted, table = guidance, self.table.GetTable()
        table.GetColumnByName("level").InsertNextValue(guidance.level or "")
        values = now - self._start, *guidance.tip_ras_mm, *(getattr(guidance, name) for name in _MEASURES)
        for name, value in zip(_NUMBERS, values, strict=True):
            table.GetColumnByName(name).InsertNextValue(nan if value is None else round(value, 2))
        table.Modified()

    def close(self) -> None:
        """The table stays."""
        remove(self._model)

    def _show(self, tip: np.ndarray | None) -> None:
        if tip is not None:
            if not (self._model and slicer.mrmlScene.IsNodePresent(self._model)):
                self._model = new_model("Tracked needle", _COLOUR)
                for part in (self._model, self._model.GetDisplayNode()):
                    part.SetSaveWithScene(False)  # or it would come back looking live
            set_cells(self._model, np.array([[0, 0, 0, 1], [0, 0, -_SHAFT_MM, 1]]) @ tip[:3].T, np.array([[0, 1]]))
        if self._model:
            self._model.SetDisplayVisibility(tip is not None)
