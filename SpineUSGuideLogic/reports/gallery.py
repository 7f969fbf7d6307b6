"""A cohort on one page, to sort and filter. It needs no other file."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from ..errors import InputError
from ..imaging.views import SAGITTAL_VIEWS
from ..io.atomic import NOTES, write_bytes
from ..version import VERSION
from .finding import finding_in_words
from .page import TEMPLATES, as_jpeg
from .result_files import OVERLAY_FILE
from .reviews import current_reviews
from .summary import Summary, Values, as_reviewed, doubt, number_in

GALLERY_FILE = "gallery.html"
_LATER_REVIEWS = f"{NOTES}/gallery.js"  # a page on disk may load a script, but no other kind of file
_THUMBNAIL = (480, 330)
_CAPTION = 1 / 12  # of an overlay's height. It tells how to move the probe, which comes too late here


def write_gallery(out: Path) -> Path:
    rows = sorted((rows.scan for rows in Summary(out).scans.values() if "folder" in rows.scan), key=doubt)
    if not rows:
        raise InputError(f"{out}: it has no results yet. Run the cohort first")
    (out / _LATER_REVIEWS).unlink(missing_ok=True)
    cards = [_card(out, row) for row in rows]
    page = TEMPLATES.get_template("gallery.html.jinja").render(cards=cards, later=_LATER_REVIEWS, version=VERSION)
    write_bytes(out / GALLERY_FILE, page.encode(errors="replace"))
    return out / GALLERY_FILE


def tell_gallery(out: Path, row: Values) -> None:
    """Of a scan's review as it is now. Writing the whole page for each decision would take too long."""
    with suppress(OSError), (out / _LATER_REVIEWS).open("a") as file:
        file.write(f"reviewed({json.dumps(_review(out, row))});\n")


def _review(out: Path, row: Values) -> dict[str, Any]:
    scan, reviewed = f"{row.get('checksum')} {row.get('calibration_checksum')}", as_reviewed(out, row)
    # The points of a sweep may all lie at other levels than its row's.
    shown = [(one.level, one.columns()) for one in current_reviews(out, row)] or [(None, reviewed)]
    words = [_review_in_words(level, cells) for level, cells in shown if "review" in cells]
    depth, own = (number_in(reviewed, name) for name in ("depth_mm", "reviewer_depth_mm"))
    decision = shown[-1][1].get("review", "not reviewed")
    change = abs(depth - own) if depth and own else ""
    return {"scan": scan, "review": decision, "words": " ".join(words), "change": change}


def _review_in_words(level: str | None, cells: Values) -> str:
    depth = number_in(cells, "reviewer_depth_mm")
    measured = f"{depth:.1f} mm{f' at {level}' if level else ''}" if depth else None
    parts = cells["review"], measured, cells.get("review_reason")
    return f"{cells.get('reviewer') or 'Reviewer'}: {', '.join(filter(None, parts))}."


def _card(out: Path, row: Values) -> dict[str, Any]:
    depth, review = number_in(row, "depth_mm"), _review(out, row)
    answer = "failed" if "error" in row else "with a depth" if depth else "without a depth"
    view = row.get("view", "unknown")
    view = view if not depth else "paramedian" if view in SAGITTAL_VIEWS else "transverse"
    return review | {
        "row": row,
        "picture": _thumbnail(out / row["folder"] / OVERLAY_FILE),
        "depth": depth,
        "finding": finding_in_words(row),
        "filters": {
            "answer": "left out" if "left_out" in row else answer,
            "review": review["review"],
            "level": row.get("named_level") or row.get("level", "unknown"),
            "view": (row.get("named_view") or view).replace("_", " "),
        },
    }


def _thumbnail(path: Path) -> str | None:
    try:
        with Image.open(path) as picture:
            box = (0, round(_CAPTION * picture.height), *picture.size)
            return as_jpeg(picture.convert("RGB").resize(_THUMBNAIL, Image.Resampling.BOX, box))
    except OSError:
        return None
