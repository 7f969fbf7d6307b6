"""Outlines as labelling tools export them: labelme's JSON, CVAT's XML, and COCO."""

import base64
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageDraw

from ..errors import InputError, parsing

Shape = tuple[int, int]  # rows and columns
Painter = Callable[[Shape], np.ndarray]
_FINER = 4  # Pillow fills every pixel that a polygon touches, which would enlarge a small nerve


@dataclass
class Drawing:
    picture: str  # the name of its file
    shape: Shape
    regions: Sequence[tuple[str, Painter]]  # each with its label


def read_drawings(path: Path) -> list[Drawing]:
    """Reads a labelling tool's export. A JSON or XML file of another kind gives nothing."""
    with parsing(f"{path}: the export is damaged"):
        content = path.read_bytes()
        if path.suffix.lower() == ".xml":
            return list(_of_cvat(ElementTree.fromstring(content))) if b"<annotations" in content else []
        if b'"shapes"' in content and b'"imagePath"' in content:
            return [_of_labelme(json.loads(content))]
        return list(_of_coco(json.loads(content))) if b'"categories"' in content and b'"images"' in content else []


def _of_labelme(export: dict[str, Any]) -> Drawing:
    regions = list[tuple[str, Painter]]()
    for shape in export["shapes"]:
        kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
        if kind == "circle":
            painter = partial(_filled, [_ellipse(points[0], np.linalg.norm(points[1] - points[0]), 0)])
        elif kind == "mask":
            painter = partial(_pasted_png, shape["mask"], points[0])
        else:
            painter = partial(_filled, [points]) if kind == "polygon" else partial(_refused, kind)
        regions.append((shape["label"], painter))
    return Drawing(export["imagePath"], (int(export["imageHeight"]), int(export["imageWidth"])), regions)


def _of_cvat(root: ElementTree.Element) -> Iterator[Drawing]:
    if root.find("track") is not None:
        raise InputError('CVAT\'s export for video cannot be read. Export the task as "CVAT for images"')
    for image in root.iter("image"):
        regions = [(one.attrib["label"], _cvat_painter(one.tag, one.attrib)) for one in image if one.tag != "tag"]
        yield Drawing(image.attrib["name"], (int(image.attrib["height"]), int(image.attrib["width"])), regions)


def _cvat_painter(kind: str, values: dict[str, str]) -> Painter:
    def numbers(*names: str) -> np.ndarray:
        return np.array([values[name] for name in names], float)

    if kind == "polygon":
        return partial(_filled, [np.array([point.split(",") for point in values["points"].split(";")], float)])
    if kind == "ellipse":
        return partial(_filled, [_ellipse(numbers("cx", "cy"), numbers("rx", "ry"), float(values.get("rotation", 0)))])
    if kind == "mask":
        runs, size = list(map(int, values["rle"].split(","))), (int(values["height"]), int(values["width"]))
        return lambda shape: _pasted(_from_runs(runs, size, shape), numbers("left", "top"), shape)
    return partial(_refused, kind)


def _of_coco(export: dict[str, Any]) -> Iterator[Drawing]:
    names, regions = {kind["id"]: kind["name"] for kind in export["categories"]}, defaultdict(list)
    for note in export["annotations"]:
        regions[note["image_id"]].append((names[note["category_id"]], partial(_coco_region, note.get("segmentation"))))
    for image in export["images"]:
        yield Drawing(image["file_name"], (int(image["height"]), int(image["width"])), regions[image["id"]])


def _coco_region(outline: Any, shape: Shape) -> np.ndarray:
    if isinstance(outline, dict) and isinstance(outline["counts"], list):
        return _from_runs(outline["counts"], shape[::-1], shape).T  # COCO counts down the columns
    if not outline or isinstance(outline, dict):
        return _refused("compressed mask" if outline else "box", shape)
    return _filled([np.reshape(polygon, (-1, 2)) for polygon in outline], shape)


def _refused(kind: str, _shape: Shape) -> np.ndarray:
    raise InputError(f"a {kind} gives no outline to learn from. Draw it as a polygon")


def _ellipse(centre: np.ndarray, radii: Any, degrees: float) -> np.ndarray:
    turns, (across, down) = np.linspace(0, 2 * np.pi, 90), np.broadcast_to(radii, 2)
    points = (across * np.cos(turns) + 1j * down * np.sin(turns)) * np.exp(1j * np.radians(degrees))
    return centre + np.column_stack([points.real, points.imag])


def _filled(polygons: Sequence[np.ndarray], shape: Shape) -> np.ndarray:
    """Fills polygons, whose points count from the corner of the first pixel, as in all these tools."""
    finer = Image.new("L", (_FINER * shape[1], _FINER * shape[0]))
    for points in polygons:
        ImageDraw.Draw(finer).polygon(np.floor(_FINER * points).ravel().tolist(), 255)
    return np.asarray(finer.reduce(_FINER)) > 150


def _from_runs(runs: Sequence[int], size: Shape, frame: Shape) -> np.ndarray:
    if sum(runs) != size[0] * size[1] or sum(runs) > frame[0] * frame[1]:
        raise InputError("a mask's runs do not add up to its size")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(size)


def _pasted_png(encoded: str, corner: np.ndarray, shape: Shape) -> np.ndarray:
    return _pasted(np.asarray(Image.open(BytesIO(base64.b64decode(encoded))).convert("L")) > 0, corner, shape)


def _pasted(patch: np.ndarray, corner: np.ndarray, shape: Shape) -> np.ndarray:
    whole = Image.new("1", shape[::-1])
    whole.paste(Image.fromarray(patch), (int(corner[0]), int(corner[1])))
    return np.asarray(whole)
