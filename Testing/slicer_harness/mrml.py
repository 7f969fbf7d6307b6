"""Slicer's own scene and module logics, wired together as the desktop application does."""

import os
from types import SimpleNamespace

os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")

import slicer
import vtk

LOGICS = {
    "Colors": slicer.vtkSlicerColorLogic,
    "SubjectHierarchy": slicer.vtkSlicerSubjectHierarchyModuleLogic,
    "Units": slicer.vtkSlicerUnitsLogic,
    "Cameras": slicer.vtkSlicerCamerasModuleLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Models": slicer.vtkSlicerModelsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
    "Sequences": slicer.vtkSlicerSequencesLogic,
    "Tables": slicer.vtkSlicerTablesLogic,
    "Plots": slicer.vtkSlicerPlotsLogic,
    "Transforms": slicer.vtkSlicerTransformLogic,
}


def start_mrml(home):
    """Sets slicer.mrmlScene and slicer.modules, and returns the application logic. home is an empty folder."""
    scene = slicer.mrmlScene = slicer.vtkMRMLScene()
    application = slicer.vtkSlicerApplicationLogic()
    application.SetMRMLScene(scene)
    application.SetSliceLogics(vtk.vtkCollection())
    application.SetViewLogics(vtk.vtkCollection())
    (home / "share" / "ColorFiles").mkdir(parents=True)
    # The desktop ships a table of this name, which every label map starts with.
    (home / "share" / "ColorFiles" / "GenericColors.txt").write_text("0 background 0 0 0 0\n1 one 255 255 255 255\n")
    application.SetHomeDirectory(str(home))
    application.SetShareDirectory("share")

    # A bundle is unpacked into the cache, and cannot be read without one.
    cache, io = slicer.vtkCacheManager(), slicer.vtkDataIOManager()
    (home / "cache").mkdir()
    cache.SetRemoteCacheDirectory(str(home / "cache"))
    io.SetCacheManager(cache)
    scene.SetDataIOManager(io)

    scene.AddNode(slicer.vtkMRMLCrosshairNode())
    scene.AddObserver(scene.NodeAddedEvent, _add_to_tree)
    scene.AddObserver(scene.NodeAboutToBeRemovedEvent, _remove_from_tree)
    slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene, True)
    slicer.modules = SimpleNamespace()
    for name, logic_class in LOGICS.items():
        logic = logic_class()
        logic.SetMRMLApplicationLogic(application)
        application.SetModuleLogic(name, logic)
        logic.SetMRMLScene(scene)
        setattr(slicer.modules, name.lower(), SimpleNamespace(logic=lambda logic=logic: logic))

    for name in ("Red", "Green"):
        view = slicer.vtkMRMLSliceLogic()
        view.SetMRMLApplicationLogic(application)
        view.SetMRMLScene(scene)
        view.AddSliceNode(name).SetDefaultOrientation("Axial")
        view.GetSliceNode().SetOrientationToDefault()
        view.ResizeSliceNode(480, 360)
        application.GetSliceLogics().AddItem(view)
    return application


@vtk.calldata_type(vtk.VTK_OBJECT)
def _add_to_tree(scene, _event, node):
    """On the desktop, qSlicerSubjectHierarchyPluginLogic does this and the next."""
    if node.IsA("vtkMRMLStorableNode") and not node.GetHideFromEditors() and not scene.IsImporting():
        tree = scene.GetSubjectHierarchyNode()
        tree.CreateItem(tree.GetSceneItemID(), node)


@vtk.calldata_type(vtk.VTK_OBJECT)
def _remove_from_tree(scene, _event, node):
    if not scene.IsClosing() and not node.IsA("vtkMRMLSubjectHierarchyNode"):
        tree = scene.GetSubjectHierarchyNode()
        if item := tree.GetItemByDataNode(node):
            tree.RemoveItem(item, False, False)
