"""Table nodes, and the table of interspaces. Slicer imports this at its start, so it imports nothing slow."""

from collections.abc import Iterable
from typing import Any

import slicer
import vtk

from ..views import WITH_PLOT, WITH_TABLE, set_layout
from .analysis import Analysis


def plot_column(chart: slicer.vtkMRMLNode, series: slicer.vtkMRMLNode, table: slicer.vtkMRMLNode, column: str) -> None:
    """As a line, against the table's first column."""
    series.SetPlotType(series.PlotTypeScatter)
    series.SetMarkerStyle(series.MarkerStyleNone)
    series.SetAndObserveTableNodeID(table.GetID())
    series.SetXColumnName(table.GetColumnName(0))
    series.SetYColumnName(column)
    chart.AddAndObservePlotSeriesNodeID(series.GetID())


def show_table(table: slicer.vtkMRMLTableNode) -> None:
    set_layout(WITH_TABLE)
    slicer.app.applicationLogic().GetSelectionNode().SetActiveTableID(table.GetID())
    slicer.app.applicationLogic().PropagateTableSelection()


def show_chart(chart: slicer.vtkMRMLPlotChartNode) -> None:
    set_layout(WITH_PLOT)
    slicer.app.applicationLogic().GetSelectionNode().SetActivePlotChartID(chart.GetID())
    slicer.app.applicationLogic().PropagatePlotChartSelection()


def update_interspaces(analysis: Analysis) -> None:
    """The model's values and the user's side by side, ready for export."""
    if table := analysis.node("interspaces-table"):
        corrections = analysis["corrections"] or {}
        rows = [_row(each, corrections.get(str(each["rank"]))) for each in analysis["result"]["interspaces"]]
        fill_with_text(table, dict.fromkeys(name for row in rows for name in row), rows)


def _row(interspace: dict[str, Any], correction: dict[str, Any] | None) -> dict[str, Any]:
    row = {name: interspace[name] for name in ("rank", "level", "confidence")}
    row |= {"plane": interspace["frame"], "moved": "yes" if correction else "no"}
    if interspace["ras_mm"] is None:
        return row
    low, high = interspace["depth_interval_mm"] or (None, None)
    row |= {"model_depth_mm": interspace["depth_mm"], "corrected_depth_mm": correction and correction["depth_mm"]}
    row |= {"repeatability_low_mm": low, "repeatability_high_mm": high, "window_mm": interspace["window_mm"]}
    row |= {name: interspace.get(name) for name in ("grade", "depth_to")}
    for source, ras in [("model", interspace["ras_mm"]), ("corrected", correction["target"] if correction else None)]:
        row |= {f"{source}_ras_{axis}_mm": ras and ras[index] for index, axis in enumerate("ras")}
    return row


def fill_with_text(table: slicer.vtkMRMLTableNode, names: Iterable[str], rows: list[dict[str, Any]]) -> None:
    fill(table, {name: (vtk.vtkStringArray, [_cell(row.get(name)) for row in rows]) for name in names})


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def fill(table: slicer.vtkMRMLTableNode, columns: dict[str, Any]) -> None:
    with slicer.util.NodeModify(table):
        table.RemoveAllColumns()
        for name, (array_class, values) in columns.items():
            array = array_class()
            array.SetName(name)
            for value in values:
                array.InsertNextValue(value)
            table.AddColumn(array)
        table.SetUseColumnTitleAsColumnHeader(True)
        table.SetLocked(True)
