"""What is written and marked over an analysis in the views: what the report's picture has."""

from functools import partial
from typing import Any

import numpy as np
import slicer

from ...reports.sheet import ANTERIOR, BONE, DEPTH, GREY, MIDLINE, NEEDLE, TARGET, WHITE
from ..overlay import OVERLAY, ViewSheet
from ..views import GREEN, RED, SPACE, background, slice_node
from .analysis import Analysis

_IN_SLICE_MM = 0.8
Values = dict[str, Any]


def caption(analysis: Analysis, visible: bool, in_plane: bool) -> None:
    """`in_plane` says that the red view is at the chosen interspace's own plane."""
    if visible and analysis.planes:
        OVERLAY.show(analysis.record, background(), partial(_paint, analysis, in_plane), RED, GREEN, SPACE)
    else:
        OVERLAY.hide(analysis.record)


def plane_in_words(analysis: Analysis, index: int | None) -> str:
    if index is None:
        return "Not one of the planes that were read"
    plane, noun = analysis.planes[index], "Plane" if analysis["result"]["kind"] == "volume" else "Frame"
    words = plane["view"].replace("_", " ") if plane["view"] != "none" else "no spine view"
    words += "" if plane["probability"] is None else f", {plane['probability']:.0%}"
    return f"{noun} {index}: {words}" if len(analysis.planes) > 1 else words.capitalize()


def _paint(analysis: Analysis, in_plane: bool, sheet: ViewSheet) -> None:
    found, index, unit = analysis.interspace(analysis["shown"]), analysis["plane"], sheet.unit
    path, size = found.get("path") or found.get("midline_path"), max(3.2 * unit, 15)
    plane = analysis.planes[found.get("frame", index or 0) if sheet.view != RED or index is None else index]
    if sheet.view == SPACE:
        _paint_space(analysis, sheet, plane, path, size)
        return
    project = partial(sheet.project, to_world=analysis.to_world)
    title = plane_in_words(analysis, index) if sheet.view == RED else f"Across target {found['rank']}" if found else ""
    sheet.write((sheet.width / 2, 1.5 * unit), title, 1.2 * size, WHITE, "ma", outline=1)
    own = sheet.view == RED and index is not None
    for name, colour, radius in (("bone", BONE, 0.25), ("anterior", ANTERIOR, 0.7), ("posterior", DEPTH, 0.7)):
        if own or not analysis.node("image"):
            points = project([point for each in ([plane] if own else analysis.planes) for point in each.get(name, ())])
            near = points[:, :2] if own else points[np.abs(points[:, 2]) < _IN_SLICE_MM, :2]
            sheet.dots(near, max(radius * unit if own else 0, 1.5), colour)
    if own and "midline" in plane:
        sheet.line(project(plane["midline"])[:, :2], MIDLINE, 0.4 * unit, dash=2 * unit)
    if sheet.view == GREEN and (midline := analysis["midlines"].get(analysis["shown"])):
        ends = project(midline)[:, :2]
        sheet.line(ends, MIDLINE, 2, dash=2 * unit)
        sheet.write(ends[1] + (0, 3 * unit), "midline", size, MIDLINE, "ma", outline=1)
    if path and (in_plane or sheet.view == GREEN):
        entry, aim = project([path["entry_ras_mm"], path["aim_ras_mm"]])[:, :2]
        sheet.arrow(entry, aim, NEEDLE, max(0.45 * unit, 2))
    _paint_bearings(analysis, sheet, plane, size)
    if sheet.view == RED:
        _paint_labels(analysis, sheet, in_plane, size)


def _paint_bearings(analysis: Analysis, sheet: ViewSheet, plane: Values, size: float) -> None:
    to_view = (sheet.world_to_view @ analysis.to_world)[:3, :3]
    across, along, _ = to_view @ plane.get("headwards", (0, 0, 0))
    if abs(across) > 2 * abs(along) + 0.5 * np.linalg.norm(to_view[0]):
        head = "right" if across > 0 else "left"
        sheet.head_and_feet(head, size / 2, sheet.width - size / 2, 1.5 * sheet.unit + 0.7 * size, size)
    # The ruler would tell the depth in a blinded study, which has no bone either.
    if "skin" in plane and any(each.get("bone") for each in analysis.planes):
        skin, down = np.array(plane["skin"])
        to_ras = np.linalg.inv(sheet.world_to_view @ analysis.to_world)[:3]
        sideways, per_row, _, _ = down @ to_ras
        if per_row > 0.8 * np.linalg.norm(to_ras[:, 1]) and abs(sideways) < 0.02 * per_row:
            top = (to_ras @ (sheet.width / 2, 0, 0, 1) - skin) @ down
            sheet.ruler(sheet.width - 3.2 * size, -top / per_row, 1 / per_row, plane["deepest_mm"], 0.8 * size)


def _paint_labels(analysis: Analysis, sheet: ViewSheet, in_plane: bool, size: float) -> None:
    """The chosen interspace in full, and any other in this plane by its number."""
    targets, corrections = analysis.node("targets"), analysis["corrections"] or {}
    thickness = red.GetFieldOfView()[2] if (red := slice_node()) else 0.0  # Slicer draws only the points within it
    for rank in analysis["point_ids"]:
        if not targets or (at := analysis.index_of(rank)) < 0:
            continue
        ((x, y, away),) = sheet.project(list(targets.GetNthControlPointPositionWorld(at)), np.eye(4))
        is_chosen = in_plane and rank == analysis["shown"]
        if is_chosen:
            depth = corrections.get(rank, analysis.interspace(rank))["depth_mm"]
            words = f"Target {rank}" + ("" if depth is None else f": {depth:.1f} mm")
            words += " (moved)" * (rank in corrections)
            sheet.write((sheet.width / 2, 1.5 * sheet.unit + 1.6 * size), words, 1.6 * size, TARGET, "ma", outline=1)
        if is_chosen or abs(away) < thickness / 2:
            sheet.write((x - size / 2, y + size / 2), rank, size, TARGET, "ra", outline=2)


def _paint_space(analysis: Analysis, sheet: ViewSheet, plane: Values, path: Values | None, size: float) -> None:
    if not (surface := analysis.node("surface")):
        return
    if path and path["clearance_mm"] is not None:
        words = f"Tube: {path['clearance_mm']:.1f} mm around the path, to the nearest bone"
        sheet.write((sheet.width / 2, sheet.height - size / 2), words, size, WHITE, "md", outline=1)
    if "headwards" in plane:
        middle = slicer.util.arrayFromModelPoints(surface).mean(axis=0)
        start, end = sheet.project([middle, middle + plane["headwards"]], analysis.to_world)[:, :2]
        way, at = (end - start) / (np.linalg.norm(end - start) + 1e-9) * size, np.array([3.2 * size, 3.2 * size])
        sheet.arrow(at - way, at + way, GREY, 0.2 * size)
        sheet.write(at + 2 * way, "HEAD", size, WHITE, "mm", outline=1)
