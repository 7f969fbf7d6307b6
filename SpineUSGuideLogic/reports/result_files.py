"""The folder of files that an analysis leaves."""

import io
import json
import re
import shutil
from pathlib import Path
from typing import Any

from ..guidance.markups import markups_of
from ..guidance.results import Result
from ..io.atomic import UNFINISHED, write_bytes, write_json
from ..io.markups_json import write_markups
from ..io.write import write_volume
from .overlay import draw_overlay, shown_frame
from .scan_report import render_report
from .summary import INTERSPACES_FILE, SUMMARY_FILE

RESULT_FILE = "result.json"
_OF_A_RESULT = (RESULT_FILE, "targets.mrk.json", "overlay.png", "report.html", "plane.nrrd")


def folder_for(name: str, scan_id: str, out: Path, taken: dict[str, int], record: str = RESULT_FILE) -> Path:
    """Named after the scan, and never one that holds the result of another input, from this run or an earlier one.

    `taken` starts empty, and remembers how far the numbering of each name has gone.
    """
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "_", scan_id).strip(". ") or "scan"
    candidate, number = stem, taken.get(stem.casefold(), 1)
    while candidate.casefold() in taken or _belongs_to_another(out / candidate / record, name):
        number += 1
        candidate = f"{stem}-{number}"
    taken |= {candidate.casefold(): 1, stem.casefold(): number}
    return out / candidate


def write_result(folder: Path, result: Result, with_plane: bool = False) -> dict[str, Any]:
    """Returns the contents of result.json, which is written last: a folder that has it is whole.

    `with_plane` adds the shown frame where the markups are, for a scan that Slicer would put somewhere else.
    """
    if folder.is_dir():
        for name in _OF_A_RESULT:  # an earlier run's pictures must not pass for this one's
            (folder / name).unlink(missing_ok=True)
        for remnant in folder.glob(f"{UNFINISHED}*"):
            shutil.rmtree(remnant, ignore_errors=True)
    if not result.error:
        picture = io.BytesIO()
        draw_overlay(result).save(picture, "PNG", compress_level=1)
        write_bytes(folder / "overlay.png", picture.getvalue())
        write_bytes(folder / "report.html", render_report(result, picture.getvalue()).encode(errors="replace"))
        write_markups(folder / "targets.mrk.json", markups_of(result))
        if with_plane:
            _write_plane(folder / "plane.nrrd", result)
    write_json(folder / RESULT_FILE, values := result.to_dict())
    return values


def _belongs_to_another(record: Path, name: str) -> bool:
    try:
        return Path(json.loads(record.read_bytes())["input"]).resolve() != Path(name).resolve()
    except (OSError, ValueError, KeyError, TypeError):
        return record.parent.name.casefold() in (SUMMARY_FILE, INTERSPACES_FILE) or record.parent.is_file()


def _write_plane(path: Path, result: Result) -> None:
    plane = result.planes[shown_frame(result)]
    if plane.sector is not None and plane.plane_to_ras is not None:
        write_volume(path, plane.sector_pixels(), plane.pixel_to_ras)
