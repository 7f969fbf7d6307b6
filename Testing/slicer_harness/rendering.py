"""Off-screen views, drawn by Slicer's own displayable managers."""

from unittest.mock import patch

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

from SpineUSGuideLogic.reports.sheet import Sheet


class _View:
    def __init__(self, name, node, size, factory, managers):
        self._home = slicer.app.layoutManager().views[name]
        self.renderer, self.window = self._home.renderer, vtk.vtkRenderWindow()
        self._home.window.RemoveRenderer(self.renderer)
        self._actor = vtk.vtkActor2D()
        self.window.SetOffScreenRendering(True)
        self.window.SetSize(*size)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.interactor.SetSize(*size)
        self.interactor.SetInteractorStyle(vtk.vtkInteractorStyleUser())
        factory.SetMRMLApplicationLogic(slicer.app.applicationLogic())
        for name in managers:
            if not factory.IsDisplayableManagerRegistered(f"vtkMRML{name}DisplayableManager"):
                factory.RegisterDisplayableManager(f"vtkMRML{name}DisplayableManager")
        self.managers = slicer.vtkMRMLDisplayableManagerGroup()
        self.managers.Initialize(factory, self.renderer)
        self.managers.SetMRMLDisplayableNode(node)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.managers.SetMRMLDisplayableNode(None)
        self.renderer.RemoveViewProp(self._actor)
        self.window.RemoveRenderer(self.renderer)
        self._home.window.AddRenderer(self.renderer)
        self.window.Finalize()

    def picture(self):
        """Rows from the top, by columns, by RGB."""
        return picture_of(self.window)


class SliceView(_View):
    def __init__(self, name="Red"):
        self.logic = slicer.app.applicationLogic().GetSliceLogicByLayoutName(name)
        self.node = self.logic.GetSliceNode()
        factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
        super().__init__(name, self.node, self.node.GetDimensions()[:2], factory, ["Markups"])
        self.renderer.GetActiveCamera().ParallelProjectionOn()
        mapper, actor = vtk.vtkImageMapper(), self._actor
        mapper.SetColorWindow(255)
        mapper.SetColorLevel(127.5)
        mapper.SetInputConnection(self.logic.GetImageDataConnection())
        actor.SetMapper(mapper)
        actor.GetProperty().SetDisplayLocationToBackground()
        self.renderer.AddViewProp(actor)

    def pixel_of(self, world):
        """The column and row in picture()."""
        x, y, _, _ = np.linalg.solve(slicer.util.arrayFromVTKMatrix(self.node.GetXYToRAS()), [*world, 1])
        return round(x), self.node.GetDimensions()[1] - 1 - round(y)

    def drag(self, start_world, end_world):
        """With the left mouse button."""
        self._mouse(
            (start_world, "MouseMove"),
            (start_world, "LeftButtonPress"),
            (end_world, "MouseMove"),
            (end_world, "LeftButtonRelease"),
        )

    def click(self, world, button="Left"):
        self._mouse((world, "MouseMove"), (world, f"{button}ButtonPress"), (world, f"{button}ButtonRelease"))

    def hover(self, world):
        self._mouse((world, "MouseMove"))

    def _mouse(self, *steps):
        style = slicer.vtkMRMLSliceViewInteractorStyle()
        style.SetSliceLogic(self.logic)
        style.SetDisplayableManagers(self.managers)
        style.SetInteractor(self.interactor)
        self.window.Render()
        for world, event in steps:
            self.interactor.SetEventInformationFlipY(*self.pixel_of(world))
            self.interactor.InvokeEvent(f"{event}Event")
        style.SetInteractor(None)


class ThreeDView(_View):
    def __init__(self, size):
        self.logic = slicer.vtkMRMLViewLogic()
        self.logic.SetMRMLApplicationLogic(slicer.app.applicationLogic())
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.node = self.logic.AddViewNode("1")
        factory = slicer.vtkMRMLThreeDViewDisplayableManagerFactory.GetInstance()
        super().__init__(0, self.node, size, factory, ["Camera", "View", "Model", "Markups"])


def drawn_over(view="Red"):
    """The words and the colours that the extension would draw over a view now. It needs no OpenGL."""
    from SpineUSGuideLogic.scene.overlay import OVERLAY

    OVERLAY._painted.clear()
    with (
        patch.object(Sheet, "write", autospec=True, side_effect=Sheet.write) as write,
        patch.object(Sheet, "ink", autospec=True, side_effect=Sheet.ink) as ink,
    ):
        slicer.app.layoutManager().views[view].renderer.InvokeEvent("StartEvent")
    return [call.args[2] for call in write.call_args_list], {call.args[1] for call in ink.call_args_list}


def picture_of(window):
    window.Render()
    grab = vtk.vtkWindowToImageFilter()
    grab.SetInput(window)
    grab.ReadFrontBufferOff()
    grab.Update()
    columns, rows, _ = grab.GetOutput().GetDimensions()
    return vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars()).reshape(rows, columns, 3)[::-1].copy()
