"""Markups as plain data in RAS, and Slicer's .mrk.json file, which holds them in LPS."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import parsing
from .atomic import write_bytes

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/"
    "Modules/Loadable/Markups/Resources/Schema/markups-schema-v1.0.3.json#"
)
Vector = tuple[float, float, float]
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0])


@dataclass(frozen=True, kw_only=True)
class Markup:
    role: str  # unique within one result, such as targets or depth-1
    name: str
    color: Vector
    visible: bool = True


@dataclass(frozen=True)
class Point:
    id: str
    label: str
    ras: Vector
    description: str = ""


@dataclass(frozen=True, kw_only=True)
class PointList(Markup):
    points: tuple[Point, ...]


@dataclass(frozen=True, kw_only=True)
class Line(Markup):
    """Slicer measures it in millimetres, so it is only made when the scale is known."""

    start_ras: Vector
    end_ras: Vector
    labelled: bool = True


@dataclass(frozen=True, kw_only=True)
class Rectangle(Markup):
    centre_ras: Vector
    down: Vector
    normal: Vector
    size: tuple[float, float]  # across, down

    @property
    def axes(self) -> np.ndarray:
        """The right-handed unit columns: across, down, normal."""
        across = np.cross(self.down, self.normal)
        axes = np.column_stack([across, np.cross(self.normal, across), self.normal])
        return axes / np.linalg.norm(axes, axis=0)


def write_markups(path: str | Path, markups: Iterable[Markup]) -> None:
    document = {"@schema": SCHEMA, "markups": [_entry(markup) for markup in markups]}
    write_bytes(path, json.dumps(document, allow_nan=False).encode())


def read_points(path: Path) -> list[np.ndarray]:
    """The placed points of a file's point lists, in RAS millimetres."""
    with parsing("not a Slicer markups file, or a damaged one"):
        return [
            (np.eye(3) if markup.get("coordinateSystem", "LPS") == "RAS" else _RAS_TO_LPS)
            @ np.array(point["position"], float)
            for markup in json.loads(path.read_bytes())["markups"]
            if markup["type"] == "Fiducial"
            for point in markup.get("controlPoints", ())
            if point.get("positionStatus", "defined") == "defined"
        ]


def _entry(markup: Markup) -> dict[str, Any]:
    display = {"visibility": markup.visible, "color": markup.color, "selectedColor": markup.color, "glyphScale": 1.5}
    common = {"name": markup.name, "coordinateSystem": "LPS", "coordinateUnits": "mm"}
    match markup:
        case PointList():
            points = [
                {"id": point.id, "label": point.label, "description": point.description, **_place(point.ras)}
                for point in markup.points
            ]
            display |= {"sliceProjection": True, "pointLabelsVisibility": True, "propertiesLabelVisibility": False}
            return {"type": "Fiducial", **common, "locked": False, "controlPoints": points, "display": display}
        case Line():
            points = [_place(markup.start_ras), _place(markup.end_ras)]
            display |= {"sliceProjection": True, "propertiesLabelVisibility": markup.labelled}
            return {"type": "Line", **common, "locked": True, "controlPoints": points, "display": display}
        case Rectangle():
            display |= {"opacity": 0.4, "handlesInteractive": False}
            return {"type": "Plane", **common, "locked": True, **_rectangle(markup), "display": display}
    raise TypeError(f"{type(markup).__name__} has no form in a markups file")


def _rectangle(rectangle: Rectangle) -> dict[str, Any]:
    base_to_node = np.eye(4)
    base_to_node[:3] = _RAS_TO_LPS @ np.column_stack([rectangle.axes, rectangle.centre_ras])
    across, down = map(float, rectangle.size)
    return {
        "planeType": "pointNormal",
        "sizeMode": "absolute",
        "center": base_to_node[:3, 3].tolist(),
        "normal": base_to_node[:3, 2].tolist(),
        "baseToNode": base_to_node.ravel().tolist(),
        "orientation": base_to_node[:3, :3].ravel().tolist(),
        "size": [across, down, 0.0],
        "planeBounds": [-across / 2, across / 2, -down / 2, down / 2],
        "controlPoints": [_place(rectangle.centre_ras)],
    }


def _place(ras: Vector) -> dict[str, Any]:
    return {"position": (_RAS_TO_LPS @ ras).tolist(), "positionStatus": "defined"}
