"""The scale from two points that the user places a known distance apart, such as two marks of the scanner's ruler."""

import numpy as np
import slicer

from ...errors import InputError
from ...imaging.spacing import spacing_between
from ..mouse import start_placing, stop_placing
from ..volumes import ijk_to_world
from .feeds import remove


class Ruler:
    def __init__(self) -> None:
        self.line = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsLineNode", "Known distance")
        self.line.CreateDefaultDisplayNodes()
        self.line.GetDisplayNode().SetPropertiesLabelVisibility(False)  # its length is not millimetres yet
        self.line.SetSaveWithScene(False)
        start_placing(self.line, until_right_click=False)

    def spacing_mm(self, image: slicer.vtkMRMLVolumeNode, distance_mm: float) -> float:
        if self.line.GetNumberOfDefinedControlPoints() < 2:
            raise InputError("Click two points in the red view first.")
        ends = slicer.util.arrayFromMarkupsControlPoints(self.line, world=True)
        start, end = np.linalg.solve(ijk_to_world(image)[:3, :3], ends.T)[:2].T
        return spacing_between(start, end, distance_mm)

    def close(self) -> None:
        stop_placing()
        remove(self.line)
