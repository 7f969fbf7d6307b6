"""PLUS transforms: their text, their chains and the calibration in a device set."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

Link = tuple[str, str]  # from, to
_NAME = re.compile(r"(\w+?)To([A-Z]\w*)")
_FIXED_FRAMES = ("Ras", "RAS", "Reference", "Tracker")  # in order of preference
_MOVING_FRAMES = ("Image", "Probe", "Transducer")  # these travel with the image, so they give a scale but no pose


def link_named(name: str) -> Link | None:
    return (match[1], match[2]) if (match := _NAME.fullmatch(name)) else None


def fixed_end(routes: dict[str, list[str]]) -> str | None:
    """The best frame of reference that the routes reach."""
    ends = (end for end in (*_FIXED_FRAMES, *routes) if end in routes and not end.startswith(_MOVING_FRAMES))
    return next(ends, None)


def parse_matrix(text: str) -> np.ndarray | None:
    """None unless the text is sixteen numbers that make an invertible affine matrix."""
    try:
        matrix = np.array(text.split(), float).reshape(4, 4)
    except ValueError:
        return None
    if not (np.abs(matrix) < 1e9).all() or np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        return None
    return matrix if abs(np.linalg.det(matrix)) > 1e-12 else None


def find_routes(links: set[Link], start: str) -> dict[str, list[str]]:
    """The shortest chain of coordinate frames from `start` to each frame that it reaches, nearest first."""
    routes, queue = {start: [start]}, [start]
    for here in queue:
        for link in sorted(links):
            if here in link and (there := link[link[0] == here]) not in routes:
                routes[there] = [*routes[here], there]
                queue.append(there)
    return routes


def chain(route: list[str], matrices: dict[Link, np.ndarray]) -> np.ndarray | None:
    """None when a link of the route is missing."""
    total = np.eye(4)
    for here, there in pairwise(route):
        if (here, there) in matrices:
            total = matrices[here, there] @ total
        elif (there, here) in matrices:
            total = np.linalg.inv(matrices[there, here]) @ total
        else:
            return None
    return total


def find_calibration(folder: Path, size: tuple[int, int]) -> tuple[np.ndarray | None, str | None]:
    """The Image-to-Probe matrix of the folder's only device set if it fits frames of `size`, and a word to the user."""
    found = []
    for path in sorted(path for path in folder.iterdir() if path.suffix.lower() == ".xml"):
        with suppress(ElementTree.ParseError, OSError, LookupError, ValueError):
            root = ElementTree.parse(path).getroot()
            transforms = root.findall(".//CoordinateDefinitions/Transform[@From='Image'][@To='Probe']")
            found += [(path, root, transforms[0])] if transforms else []
    if not found:
        return None, None
    if len(found) > 1:
        return None, f"{len(found)} device sets with a calibration lie beside the file, so none was used."
    path, root, transform = found[0]
    matrix = parse_matrix(transform.get("Matrix", ""))
    if matrix is None or not _is_pixel_calibration(matrix):
        return None, f"The calibration in {path.name} was not used: it does not hold a plausible pixel size."
    if not _fits_frames(root, size):
        return None, f"The calibration in {path.name} was not used: it is for frames of another size."
    word = f"The scale comes from the calibration in {path.name}. It holds only at the calibrated depth setting."
    return matrix, word


def _is_pixel_calibration(matrix: np.ndarray) -> bool:
    spacing = np.linalg.norm(matrix[:3, :2], axis=0)
    skew = abs(matrix[:3, 0] @ matrix[:3, 1]) / spacing.prod()
    return bool(((spacing > 0.005) & (spacing < 0.99)).all() and skew < 0.1)


def _fits_frames(root: ElementTree.Element, size: tuple[int, int]) -> bool:
    """A video source's clip rectangle is the size of its frames; any other must lie inside them."""
    for element in root.iterfind(".//*[@ClipRectangleSize]"):
        clip = tuple(int(word) for word in element.get("ClipRectangleSize", "").split()[:2] if word.isdecimal())
        if len(clip) < 2 or not all(clip):
            continue
        if clip[0] > size[0] or clip[1] > size[1] or (element.tag == "DataSource" and clip != size):
            return False
    return True
