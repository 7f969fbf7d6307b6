"""A cohort on one page, to sort and filter. It needs no other file."""

from pathlib import Path
from typing import Any

from PIL import Image

from ..errors import InputError
from ..io.atomic import write_bytes
from ..version import VERSION
from .finding import finding_in_words
from .page import TEMPLATES, as_jpeg
from .result_files import OVERLAY_FILE
from .summary import Summary, as_reviewed, doubt, number_in

GALLERY_FILE = "gallery.html"
_THUMBNAIL = (480, 360)


def write_gallery(out: Path) -> Path:
    rows = sorted((rows.scan for rows in Summary(out).scans.values() if "folder" in rows.scan), key=doubt)
    if not rows:
        raise InputError(f"{out}: it has no results yet. Run the cohort first")
    cards = [_card(out, as_reviewed(out, row)) for row in rows]
    page = TEMPLATES.get_template("gallery.html.jinja").render(cards=cards, version=VERSION)
    write_bytes(out / GALLERY_FILE, page.encode(errors="replace"))
    return out / GALLERY_FILE


def _card(out: Path, row: dict[str, Any]) -> dict[str, Any]:
    depth, reviewed = (number_in(row, name) for name in ("depth_mm", "reviewer_depth_mm"))
    answer = "failed" if "error" in row else "with a depth" if depth else "without a depth"
    return {
        "row": row,
        "picture": _thumbnail(out / row["folder"] / OVERLAY_FILE),
        "depth": depth,
        "finding": finding_in_words(row),
        "reviewed": reviewed,
        "filters": {
            "answer": "left out" if "left_out" in row else answer,
            "review": row.get("review", "not reviewed"),
            "level": row.get("named_level") or row.get("level", "unknown"),
            "view": (row.get("named_view") or row.get("view", "unknown")).replace("_", " "),
        },
        "change": abs(depth - reviewed) if depth and reviewed else None,
    }


def _thumbnail(path: Path) -> str | None:
    try:
        with Image.open(path) as picture:
            return as_jpeg(picture.convert("RGB").resize(_THUMBNAIL, Image.Resampling.BOX))
    except OSError:
        return None
