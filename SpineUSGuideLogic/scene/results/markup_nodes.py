"""Markups nodes from the plain markups of a result."""

import slicer

from ...io.markups_json import Line, Markup, PointList, Rectangle
from .analysis import Analysis

SKIN_END, DEEP_END = 0, 1


def add_markup(analysis: Analysis, markup: Markup) -> None:
    match markup:
        case PointList():
            node = _new_node(analysis, markup, "vtkMRMLMarkupsFiducialNode")
            for point in markup.points:
                index = node.AddControlPoint(point.ras, point.label)
                node.SetNthControlPointDescription(index, point.description)
            analysis["point_ids"] = {
                point.id: node.GetNthControlPointID(index) for index, point in enumerate(markup.points)
            }
            node.SetFixedNumberOfControlPoints(True)
            node.GetDisplayNode().SetGlyphScale(2.5)
        case Line():
            node = _new_node(analysis, markup, "vtkMRMLMarkupsLineNode")
            node.AddControlPoint(markup.start_ras)
            node.AddControlPoint(markup.end_ras)
            node.SetFixedNumberOfControlPoints(True)
            # The deep end of a depth line is the user's to correct. All else on a line is derived.
            node.GetMeasurement("length").SetPrintFormat("%.1f %s")
            node.SetNthControlPointLocked(SKIN_END, True)
            node.SetLocked(not markup.role.startswith("depth"))
            node.GetDisplayNode().SetLineThickness(0.35)
        case Rectangle():
            node = _new_node(analysis, markup, "vtkMRMLMarkupsPlaneNode")
            node.SetPlaneType(node.PlaneTypePointNormal)
            node.SetCenter(markup.centre_ras)
            node.SetAxes(*markup.axes.T.tolist())
            node.SetSizeMode(node.SizeModeAbsolute)
            node.SetSize(*markup.size)
            node.SetLocked(True)
            display = node.GetDisplayNode()
            display.SetHandlesInteractive(False)
            display.SetNormalVisibility(False)
            display.SetFillOpacity(0.15)


def _new_node(analysis: Analysis, markup: Markup, class_name: str) -> slicer.vtkMRMLMarkupsNode:
    node = analysis.add(markup.role, class_name, markup.name)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetColor(markup.color)
    display.SetSelectedColor(markup.color)
    display.SetVisibility(markup.visible)
    display.SetGlyphScale(1.3)
    display.SetPointLabelsVisibility(False)  # captions.py writes them, legibly
    display.SetPropertiesLabelVisibility(False)
    # A drag in the 3D view would otherwise land on whatever surface is behind the cursor.
    display.SetSnapMode(display.SnapModeUnconstrained)
    return node
