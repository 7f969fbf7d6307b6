"""What a result looks like as markups. The markups file and the Slicer scene are both made from this list."""

from collections.abc import Iterator

import numpy as np

from ..io.markups_json import Line, Markup, Point, PointList, Rectangle
from .results import Interspace, NeedlePath, PlanePose, Ras, Result

TARGET_COLOR = (1.0, 0.85, 0.1)
DEPTH_COLOR = (0.2, 0.9, 1.0)
PATH_COLOR = (1.0, 0.36, 0.78)
TOO_LONG_COLOR = (1.0, 0.3, 0.3)
LAMINA_COLOR = (1.0, 0.6, 0.2)
FACET_COLOR = (0.75, 0.55, 1.0)


def markups_of(result: Result) -> list[Markup]:
    """The targets always come first, even when there are none: Slicer refuses a file without any markup."""
    placed = [
        (interspace, ras)
        for interspace in result.interspaces
        if (ras := target_position(result, interspace)) is not None
    ]
    points = tuple(_point(interspace, ras) for interspace, ras in placed)
    markups: list[Markup] = [PointList(role="targets", name="Epidural targets", color=TARGET_COLOR, points=points)]
    for interspace, _ in placed:
        markups += _lines(interspace)
    for role, name, color, pose in [
        ("lamina-plane", "Lamina plane", LAMINA_COLOR, result.lamina_plane),
        ("facet-plane", "Facet plane", FACET_COLOR, result.facet_plane),
    ]:
        if pose and _has_place(result, pose.frame):
            markups.append(_rectangle(role, name, color, pose))
    return markups


def target_position(result: Result, interspace: Interspace) -> Ras | None:
    """Where to draw a target. Without a scale it has no millimetres, but it still has a place on its image."""
    if not _has_place(result, interspace.frame):
        return None
    if interspace.ras_mm is not None or not result.planes:
        return interspace.ras_mm
    plane = result.planes[interspace.frame]
    r, a, s = plane.to_ras(plane.from_pixel(np.array(interspace.pixel))).tolist()
    return r, a, s


def _has_place(result: Result, frame: int) -> bool:
    return not result.planes or result.planes[frame].plane_to_ras is not None


def _point(interspace: Interspace, ras: Ras) -> Point:
    label = f"Target {interspace.rank}" + (
        f" ({interspace.label})" if interspace.level or interspace.level_warning else ""
    )
    description = f"Model: confidence {interspace.confidence:.2f}"
    if interspace.depth_mm is not None:
        description += f", depth {interspace.depth_mm:.1f} mm"
    return Point(str(interspace.rank), label, ras, description)


def _lines(interspace: Interspace) -> Iterator[Line]:
    rank, skin, deep = interspace.rank, interspace.skin_ras_mm, interspace.posterior_complex_ras_mm
    if interspace.depth_mm is not None and skin is not None and deep is not None:
        yield Line(role=f"depth-{rank}", name=f"Depth {rank}", color=DEPTH_COLOR, start_ras=skin, end_ras=deep)
    # More than one path at a time hides the anatomy.
    if interspace.path:
        yield _path(f"path-{rank}", rank, interspace.path, visible=rank == 1)
    if interspace.midline_path:
        yield _path(f"midline-path-{rank}", rank, interspace.midline_path, visible=rank == 1 and not interspace.path)


def _path(role: str, rank: int, path: NeedlePath, visible: bool) -> Line:
    return Line(
        role=role,
        name=f"{path.approach.capitalize()} path {rank}" + (" (longer than needle)" if path.longer_than_needle else ""),
        color=TOO_LONG_COLOR if path.longer_than_needle else PATH_COLOR,
        visible=visible,
        labelled=False,  # it would cover the depth's label
        start_ras=path.entry_ras_mm,
        end_ras=path.aim_ras_mm,
    )


def _rectangle(role: str, name: str, color: tuple[float, float, float], pose: PlanePose) -> Rectangle:
    return Rectangle(
        role=role, name=name, color=color, centre_ras=pose.origin, down=pose.down, normal=pose.normal, size=pose.size_mm
    )
