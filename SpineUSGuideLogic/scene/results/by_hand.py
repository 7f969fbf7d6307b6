"""A depth that the user places, where the model declined or beside its answer."""

import numpy as np
import slicer

from ..mouse import start_placing
from .analysis import Analysis

ROLE = "by-hand"
_COLOR = (1.0, 0.4, 0.8)
_IN_PLANE_MM = 3.0  # further from every plane than this, the skin above a point is not known


def place_by_hand(analysis: Analysis) -> None:
    """Hands the mouse to the point. The next click in a slice view places it. It needs `depth_axes`."""
    if not (node := analysis.node(ROLE)):
        node = analysis.add(ROLE, "vtkMRMLMarkupsFiducialNode", "By hand")
        node.CreateDefaultDisplayNodes()
        node.GetDisplayNode().SetSelectedColor(_COLOR)
        node.GetDisplayNode().SetSnapMode(node.GetDisplayNode().SnapModeUnconstrained)
        node.SetMaximumNumberOfControlPoints(1)
        if placement := analysis.node("placement"):
            node.SetAndObserveTransformNodeID(placement.GetID())
        if analysis.folder:
            slicer.mrmlScene.GetSubjectHierarchyNode().CreateItem(analysis.folder, node)
    node.RemoveAllControlPoints()
    start_placing(node, until_right_click=False)


def follow_hand(analysis: Analysis) -> None:
    """`by_hand` is None without a point, and has no depth for one that is out of the planes or above the skin."""
    node, placed = analysis.node(ROLE), None
    if node and node.GetNumberOfDefinedControlPoints(False):
        point = np.linalg.solve(analysis.to_world, [*node.GetNthControlPointPositionWorld(0), 1])[:3]
        axes = np.array(analysis["depth_axes"])
        distances = np.abs(((point - axes[:, 0]) * axes[:, 1]).sum(axis=1))
        in_plane = axes[distances <= distances.min() + 1e-3]
        _, _, skin, down = min(in_plane, key=lambda axis: np.linalg.norm(np.cross(point - axis[2], axis[3])))
        depth = round(float((point - skin) @ down), 3)
        placed = {"depth_mm": depth if depth > 0 and distances.min() <= _IN_PLANE_MM else None}
        node.SetNthControlPointLabel(0, f"By hand: {depth:.1f} mm" if placed["depth_mm"] else "By hand: no depth")
    if placed != analysis["by_hand"]:
        analysis["by_hand"] = placed
