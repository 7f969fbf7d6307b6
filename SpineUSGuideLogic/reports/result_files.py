"""The files that an analysis leaves."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..guidance.markups import markups_of
from ..guidance.results import Result
from ..io.markups_json import read_points, write_markups
from ..io.write import write_volume
from .folders import RESULT_FILE, read_result, rewriting
from .overlay import draw_overlay, shown_frame
from .scan_report import render_report

OVERLAY_FILE, _MARKUPS_FILE = "overlay.png", "targets.mrk.json"
_FILES = (_MARKUPS_FILE, OVERLAY_FILE, "report.html", "plane.nrrd")


def write_result(folder: Path, result: Result, with_plane: bool = False) -> dict[str, Any]:
    """Returns the contents of result.json. A failure never takes the place of an earlier result.

    `with_plane` adds the shown frame where the markups are, for a scan that Slicer would put somewhere else.
    """
    if result.error and (earlier := read_result(folder)) and not earlier["error"]:
        return result.to_dict()
    with rewriting(folder, RESULT_FILE, _FILES, _looks_edited) as (scratch, renamed):
        if not result.error:
            result.warnings += [f"Your edited {old} is kept. The new one is {new}." for old, new in renamed.items()]
            draw_overlay(result).save(scratch / OVERLAY_FILE, compress_level=1)
            page = render_report(result, (scratch / OVERLAY_FILE).read_bytes())
            (scratch / "report.html").write_bytes(page.encode(errors="replace"))
            write_markups(scratch / _MARKUPS_FILE, markups_of(result))
            if with_plane:
                _write_plane(scratch / "plane.nrrd", result)
        (scratch / RESULT_FILE).write_text(json.dumps(values := result.to_dict(), indent=1))
    return values


def _looks_edited(path: Path) -> bool:
    """We write markups on one line, with the targets where the result has them. Slicer and editors do not."""
    if not path.name.endswith(".mrk.json"):
        return False
    interspaces = (read_result(path.parent) or {}).get("interspaces", ())
    expected = [interspace["ras_mm"] for interspace in interspaces if interspace["ras_mm"]]
    try:
        points = read_points(path)
    except InputError:
        return True
    moved = expected and not (len(points) == len(expected) and np.allclose(points, expected, atol=1e-3))
    return bool(moved) or b"\n" in path.read_bytes()


def _write_plane(path: Path, result: Result) -> None:
    plane = result.planes[shown_frame(result)]
    if plane.sector is not None and plane.plane_to_ras is not None:
        write_volume(path, plane.sector_pixels(), plane.pixel_to_ras)
