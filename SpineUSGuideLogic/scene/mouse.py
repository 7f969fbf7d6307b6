"""Handing the mouse to a markups node, and taking it back."""

import slicer


def temporary_points(name: str, colour: tuple[float, float, float], glyph: str) -> slicer.vtkMRMLMarkupsFiducialNode:
    """Not saved with the scene: what they stand for is on disk already."""
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", name)
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    display.SetSelectedColor(colour)
    display.SetPointLabelsVisibility(False)
    display.SetGlyphTypeFromString(glyph)
    node.SetSaveWithScene(False)
    display.SetSaveWithScene(False)
    return node


def placed_points(node: slicer.vtkMRMLMarkupsNode) -> list[int]:
    """Their indices, without the point that follows the mouse."""
    indices = range(node.GetNumberOfControlPoints())
    return [at for at in indices if node.GetNthControlPointPositionStatus(at) == node.PositionDefined]


def start_placing(node: slicer.vtkMRMLMarkupsNode, until_right_click: bool) -> None:
    """Not by the markups logic's StartPlaceMode, which places a new point list unless the node is one."""
    slicer.modules.markups.logic().SetActiveList(node)
    interaction = slicer.app.applicationLogic().GetInteractionNode()
    interaction.SetPlaceModePersistence(until_right_click)
    interaction.SetCurrentInteractionMode(interaction.Place)


def is_placing() -> bool:
    interaction = slicer.app.applicationLogic().GetInteractionNode()
    return interaction.GetCurrentInteractionMode() == interaction.Place


def stop_placing() -> None:
    slicer.app.applicationLogic().GetInteractionNode().SwitchToViewTransformMode()
