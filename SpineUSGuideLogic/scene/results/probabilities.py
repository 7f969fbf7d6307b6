"""The table and the plot of probability by plane."""

from collections.abc import Sequence
from typing import Any

import vtk

from ...guidance.results import FrameResult
from ...names import VIEW_COLOURS
from ..models import colour_of
from .analysis import Analysis
from .tables import fill, plot_column


def add_probabilities(analysis: Analysis, frames: Sequence[FrameResult]) -> None:
    table = analysis.add("planes-table", "vtkMRMLTableNode", "Planes")
    columns: dict[str, Any] = {"plane": (vtk.vtkIntArray, [frame.index for frame in frames])}
    columns["view"] = vtk.vtkStringArray, [str(frame.view) for frame in frames]
    for name in dict.fromkeys(["lamina", "facet", *(name for frame in frames for name in frame.probabilities)]):
        columns[name] = vtk.vtkDoubleArray, [frame.probabilities.get(name, 0.0) for frame in frames]
    for view in VIEW_COLOURS:
        columns[f"view_{view}"] = vtk.vtkDoubleArray, [frame.views.get(view, 0.0) for frame in frames]
    columns["quality"] = vtk.vtkDoubleArray, [frame.quality for frame in frames]
    columns["reason"] = vtk.vtkStringArray, [str(frame.reason or "") for frame in frames]
    fill(table, columns)

    chart = analysis.add("chart", "vtkMRMLPlotChartNode", "Probability by plane")
    chart.SetTitle("Probability by plane")
    chart.SetXAxisTitle("Plane")
    chart.SetYAxisTitle("Probability")
    chart.SetLegendFontSize(11)
    chart.SetYAxisRangeAuto(False)
    chart.SetYAxisRange(0, 1.02)
    for view, colour in VIEW_COLOURS.items():
        series = analysis.add(f"{view}-series", "vtkMRMLPlotSeriesNode", view.replace("_", " "))
        series.SetColor(colour_of(colour))
        plot_column(chart, series, table, f"view_{view}")
