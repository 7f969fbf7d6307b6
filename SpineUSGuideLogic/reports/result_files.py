"""The files that an analysis leaves. Its page is for the bedside, and needs no other file."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from ..guidance.markups import markups_of
from ..guidance.results import Result
from ..io.markups_json import write_markups
from ..io.write import write_volume
from . import sheet
from .folders import RESULT_FILE, write_record
from .overlay import draw_overlay, shown_frame
from .page import TEMPLATES
from .skin_map import SkinMap

OVERLAY_FILE = "overlay.png"
_FILES = ("targets.mrk.json", OVERLAY_FILE, "report.html", "plane.nrrd")
_FOR_THE_PAGE = {"SkinMap": SkinMap, "colours": sheet}


def write_result(folder: Path, result: Result) -> dict[str, Any]:
    return write_record(folder, RESULT_FILE, result, _FILES, _write_files)


def _write_files(result: Result, folder: Path) -> None:
    draw_overlay(result).save(folder / OVERLAY_FILE, compress_level=1)
    picture = b64encode((folder / OVERLAY_FILE).read_bytes()).decode()
    page = TEMPLATES.get_template("report.html.jinja").render(_FOR_THE_PAGE, result=result, picture=picture)
    (folder / "report.html").write_bytes(page.encode(errors="replace"))
    write_markups(folder / "targets.mrk.json", markups_of(result))
    plane = result.planes[shown_frame(result)]
    if not result.matches_header and plane.sector and plane.plane_to_ras is not None:  # Slicer would put it elsewhere
        write_volume(folder / "plane.nrrd", plane.sector_pixels(), plane.pixel_to_ras)
