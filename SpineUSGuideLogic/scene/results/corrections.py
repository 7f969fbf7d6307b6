"""Following the user's drags. The model's values stay in the result; the user's are kept beside them."""

from typing import Any

import numpy as np
import slicer

from ...errors import InputError
from ..mouse import placed_points
from ..study_record import store_corrections
from . import by_hand
from .analysis import Analysis
from .markup_nodes import DEEP_END, SKIN_END
from .tables import update_interspaces

_UNMOVED_MM = 1e-3


def follow_points(analysis: Analysis) -> None:
    """A target takes the deep end of its depth line with it. That end can also be moved alone."""
    before = analysis["corrections"] or {}
    corrections = {}
    for interspace in analysis["result"]["interspaces"]:
        rank = str(interspace["rank"])
        if rank in analysis["targets"] and (correction := _follow(analysis, interspace, before.get(rank))):
            corrections[rank] = correction
    if corrections != before:
        analysis["corrections"] = corrections
        update_interspaces(analysis)


def store_depths(analysis: Analysis) -> None:
    """In the study record, if the analysis has one. After a failure, the next call tries again."""
    depths = {rank: moved["depth_mm"] for rank, moved in (analysis["corrections"] or {}).items() if moved["depth_mm"]}
    if placed := (analysis["by_hand"] or {}).get("depth_mm"):
        depths = {rank: depth for rank, depth in depths.items() if rank != "1"} | {"0": placed}
    stored = analysis["stored"] or {}
    changes = {int(rank): None for rank in stored if rank not in depths} | {
        int(rank): depth for rank, depth in depths.items() if stored.get(rank) != depth
    }
    if analysis["study"] and (changes or analysis["unstored"]):
        try:
            store_corrections(analysis["study"], analysis["result"], changes)
        except InputError as error:
            analysis["unstored"] = f"{error} Move the point again to retry."
        else:
            analysis["stored"], analysis["unstored"] = depths, None


def undo_corrections(analysis: Analysis) -> None:
    if placed := analysis.node(by_hand.ROLE):
        placed.RemoveAllControlPoints()
    to_world, targets = analysis.to_world, analysis.node("targets")
    for interspace in analysis["result"]["interspaces"]:
        rank = str(interspace["rank"])
        if (index := analysis.index_of(rank)) >= 0:
            _move(targets, index, analysis["targets"][rank], to_world)
        if line := analysis.node(f"depth-{rank}"):
            _move(line, DEEP_END, interspace["posterior_complex_ras_mm"], to_world)


def _follow(analysis: Analysis, interspace: dict[str, Any], before: dict[str, Any] | None) -> dict[str, Any] | None:
    rank, to_world = str(interspace["rank"]), analysis.to_world
    model = {"target": analysis["targets"][rank], "deep_end": interspace["posterior_complex_ras_mm"]}
    before = before or model
    targets, line = analysis.node("targets"), analysis.node(f"depth-{rank}")
    target = _position(targets, analysis.index_of(rank), to_world, otherwise=before["target"])
    moved = not _is_near(target, model["target"])
    if f"depth-{rank}" not in analysis["roles"]:
        return {"target": target.tolist(), "deep_end": None, "depth_mm": None} if moved else None

    deep_end = _position(line, DEEP_END, to_world, otherwise=before["deep_end"]) + (target - before["target"])
    moved = moved or not _is_near(deep_end, model["deep_end"])
    # Depth runs along the probe's axis, so a move across that axis leaves it as it was.
    down = np.subtract(model["deep_end"], interspace["skin_ras_mm"])
    down /= np.linalg.norm(down)
    depth = float((deep_end - interspace["skin_ras_mm"]) @ down)
    if line and line.GetNumberOfControlPoints() == 2:
        _move(line, DEEP_END, deep_end, to_world)
        _move(line, SKIN_END, deep_end - depth * down, to_world)
        if moved or before is not model:
            note = f" (moved from {interspace['depth_mm']:.1f} mm)" if depth > 0 else " (above the skin)"
            line.SetName(f"Depth {rank}{note if moved else ''}")
    if not moved:
        return None
    return {"target": target.tolist(), "deep_end": deep_end.tolist(), "depth_mm": depth if depth > 0 else None}


def _position(
    node: slicer.vtkMRMLMarkupsNode | None, index: int, to_world: np.ndarray, otherwise: list[float]
) -> np.ndarray:
    """In analysis RAS. A point that the user has deleted or unset stays where it was last seen."""
    if not node or index not in placed_points(node):
        return np.array(otherwise)
    position = np.linalg.solve(to_world, [*node.GetNthControlPointPositionWorld(index), 1])[:3]
    return np.array(otherwise) if _is_near(position, otherwise) else position


def _move(node: slicer.vtkMRMLMarkupsNode, index: int, ras: Any, to_world: np.ndarray) -> None:
    world = (to_world @ [*ras, 1])[:3]
    if not _is_near(world, node.GetNthControlPointPositionWorld(index)):
        node.SetNthControlPointPositionWorld(index, *world.tolist())


def _is_near(point: np.ndarray, other: Any) -> bool:
    return bool(np.linalg.norm(point - list(other)) < _UNMOVED_MM)
