"""A reviewer's point as a depth, by the same geometry as the model's."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...guidance.results import Pixel, Result, plain
from ...reports.reviews import add_reviews, current_reviews


def depth_at(result: Result, frame: int, pixel: Pixel) -> float | None:
    plane = result.planes[frame]
    return plane.depth_mm(plane.from_pixel(np.array(pixel))) if plane.sector else None


def level_at(result: Result, frame: int) -> str | None:
    """In a sweep, a point in another frame than the model's may be of another interspace."""
    nearest = min(result.interspaces, key=lambda interspace: abs(interspace.frame - frame), default=None)
    return nearest.level if nearest else None


def slicing_of(result: Result) -> str | None:
    """What a volume's frames and pixels depend on. Those of a still or a clip are the file's own."""
    names = ("beam_axis", "plane_axis", "geometry", "voxel_mm", "resliced")
    return json.dumps(plain([result.reading.get(name) for name in names])) if result.kind == "volume" else None


def remeasure(out: Path, checksum: str, result: Result) -> None:
    """A point stays where it was put, so its depth follows a scale or a skin that has been set right since."""
    changed = []
    for review in current_reviews(out, checksum):
        if review.frame is None or review.pixel is None:
            continue
        traceable = review.slicing == slicing_of(result) and review.frame < len(result.planes)
        depth = depth_at(result, review.frame, review.pixel) if traceable else None
        if abs((depth or 0) - (review.depth_mm or 0)) > 0.005:
            changed.append(replace(review, depth_mm=depth))
    if changed:
        add_reviews(out, checksum, changed)
