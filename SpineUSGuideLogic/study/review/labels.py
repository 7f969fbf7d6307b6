"""Reviews as labels, to adapt a model on."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...guidance.results import Pixel, Target
from ...imaging.plane import Plane
from ...io.dataset import Label, write_labels
from ...reports.folders import REVIEWS_FOLDER, read_result, scans_in_place
from ...reports.reviews import ACCEPTED, current_reviews
from ...reports.summary import Summary
from ..spelling import id_parts

_SAME_INTERSPACE_MM = 12.0  # a third of the way to the next
_OF_VIEW = {"paramedian": {"view": "lamina"}, "transverse": {"view": "interspace"}}
# A poor picture or a wrong scale says nothing of the anatomy.
REJECTION_LABELS: dict[str, dict[str, Any]] = {
    "no spine": {"view": "none"},
    "wrong view": {"targets": (), "usable": False},
    "no posterior complex": {"usable": False},
}


def point_label(
    plane: Plane, pixel: Pixel, view: str | None, answer: Target | None, answers: Sequence[Target]
) -> dict[str, Any]:
    """The model's `answer` moves with its posterior complex. A point placed by hand is both.

    The model's other `answers` were not judged, so they are marginal: neither wanted nor wrong.
    """
    target = np.add(pixel, np.subtract(answer.pixel, answer.posterior_complex_pixel) if answer else 0)
    others = [
        other
        for other in answers
        if other is not answer
        and np.linalg.norm(np.subtract(*plane.from_pixel(np.array([other.pixel, target])))) > _SAME_INTERSPACE_MM
    ]
    return _OF_VIEW.get(view or "", {}) | {
        "targets": [target.tolist()],
        "marginal_targets": [other.pixel for other in others],
        "posterior_complexes": [pixel, *(other.posterior_complex_pixel for other in others)],
    }


def write_review_labels(out: Path) -> tuple[Path, list[Label]]:
    """A dataset beside the reviews, with each scan's latest. It refers to the scans, and is written anew each time."""
    labels, paths, spellings = dict[str, Label](), scans_in_place(out), dict[object, str]()
    for row in (rows.scan for rows in Summary(out).scans.values() if "left_out" not in rows.scan):
        reviews, result = current_reviews(out, row), read_result(out / row.get("folder", ""))
        if not (reviews and result and row["folder"] in paths and (review := reviews[-1]).label):
            continue
        name, (width, height) = str(row.get("subject", row["id"])), result["spacing_mm"] or (None, None)
        fields: dict[str, Any] = {
            key: tuple(map(tuple, value)) if isinstance(value, list) else value for key, value in review.label.items()
        }
        labels[row["checksum"]] = Label(
            paths[row["folder"]].as_posix(),
            spellings.setdefault(id_parts(name), name),
            spacing_mm=width if width == height else None,
            rater=review.reviewer,
            level=row.get("named_level"),
            source="blind" if review.blind else "accepted" if review.decision == ACCEPTED else "assisted",
            other={"review": review.decision},
            **fields,
        )
    if not labels:
        raise InputError(f"{out}: it has no reviews to learn from yet")
    write_labels(out / REVIEWS_FOLDER, labels.values())
    return out / REVIEWS_FOLDER, list(labels.values())
