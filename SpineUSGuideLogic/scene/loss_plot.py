"""The training loss, as a plot that grows."""

import slicer
import vtk

from .results.tables import fill, plot_column, show_chart

_SMOOTHING = 0.15


class LossPlot:
    def __init__(self) -> None:
        self._shares: list[float] = []
        self._losses: list[float] = []
        self._table: slicer.vtkMRMLTableNode | None = None

    def add(self, share: float, loss: float) -> None:
        if self._shares and 100 * share < self._shares[-1]:  # the next stage has a loss of its own
            self._shares, self._losses = [], []
        self._shares.append(100 * share)
        self._losses.append(self._losses[-1] + _SMOOTHING * (loss - self._losses[-1]) if self._losses else loss)
        is_new, scene = self._table is None, slicer.mrmlScene
        self._table = self._table or scene.AddNewNodeByClass("vtkMRMLTableNode", "Training loss values")
        if not scene.IsNodePresent(self._table):
            return
        fill(self._table, {"done": (vtk.vtkDoubleArray, self._shares), "loss": (vtk.vtkDoubleArray, self._losses)})
        if is_new:
            chart = scene.AddNewNodeByClass("vtkMRMLPlotChartNode", "Training loss")
            chart.SetXAxisTitle("Done (%)")
            chart.SetYAxisTitle("Loss, smoothed")
            plot_column(chart, scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode", "Loss"), self._table, "loss")
            show_chart(chart)
