"""Spine US Guide after Apply on the sample volume: the panel, and the scene for the README."""

import numpy as np
import slicer
import vtk
from PIL import Image

from SpineUSGuideLogic.scene.results.analysis import current_analysis
from Testing.slicer_harness.rendering import ThreeDView, picture_of

from .desktop import panel_of, picture_of_widget, press, red_view, side_by_side
from .files import IMAGES, save

SLICE_SIZE, SPACE_SIZE, PLOT_SIZE = (720, 560), (440, 360), (440, 200)


def draw(_work):
    with panel_of("SpineUSGuide", SLICE_SIZE) as panel:
        ui = panel.ui
        press(panel, ui.sample)
        press(panel, ui.apply)
        red, analysis = red_view(), current_analysis(ui.volume.currentNode())
        save(side_by_side(picture_of_widget(ui.widget), red), "guide-panel")
        ui.options.scale.widget.collapsed = False
        save(picture_of_widget(ui.options.scale.widget), "scale-panel")
        picture = np.hstack([red, np.vstack([draw_space(analysis), draw_plot(analysis.node("chart"))])])
    Image.fromarray(picture).save(IMAGES / "scene.png", optimize=True)  # the Extensions Manager shows it too


def draw_space(analysis):
    """The best plane and every markup, from the side and a little above."""
    best = analysis["views"][analysis["shown"]]
    centre, right, down = (np.array(best[name]) for name in ("centre", "right", "down"))
    for _, node in analysis.nodes():
        if node.IsA("vtkMRMLMarkupsLineNode") or node.IsA("vtkMRMLMarkupsFiducialNode"):
            node.GetDisplayNode().SetPropertiesLabelVisibility(False)  # the slice view has the labels
            node.GetDisplayNode().SetPointLabelsVisibility(False)
    with ThreeDView(SPACE_SIZE) as view:
        view.node.SetBoxVisible(False)
        view.node.SetAxisLabelsVisible(False)
        slicer.util.getNode("vtkMRMLSliceNodeRed").SetSliceVisible(True)
        camera = view.renderer.GetActiveCamera()
        camera.SetFocalPoint(centre)
        camera.SetPosition(centre + 1.55 * max(best["size"]) * (0.9 * right - 0.45 * down - np.cross(right, down)))
        camera.SetViewUp(-down)
        view.renderer.ResetCameraClippingRange()
        return view.picture()


def draw_plot(chart_node):
    """Slicer's plot view is a Qt widget, so the chart node is drawn with the VTK chart that lies inside it."""
    view, chart = vtk.vtkContextView(), vtk.vtkChartXY()
    view.GetScene().AddItem(chart)
    view.GetRenderWindow().SetOffScreenRendering(True)
    view.GetRenderWindow().SetSize(*PLOT_SIZE)
    chart.SetShowLegend(True)
    chart.GetAxis(vtk.vtkAxis.BOTTOM).SetTitle(chart_node.GetXAxisTitle())
    left = chart.GetAxis(vtk.vtkAxis.LEFT)
    left.SetTitle(chart_node.GetYAxisTitle())
    left.SetBehavior(left.FIXED)
    left.SetRange(*chart_node.GetYAxisRange())
    for index in range(chart_node.GetNumberOfPlotSeriesNodes()):
        series, line = chart_node.GetNthPlotSeriesNode(index), chart.AddPlot(chart.LINE)
        line.SetInputData(series.GetTableNode().GetTable(), series.GetXColumnName(), series.GetYColumnName())
        line.SetLabel(series.GetName())
        line.SetColorF(*series.GetColor())
        line.SetWidth(3)
    return picture_of(view.GetRenderWindow())
