"""A reviewer's point as a depth, by the same geometry as the model's."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...guidance.results import Pixel, Result, plain
from ...guidance.targets.detection import millimetre
from ...reports.reviews import add_reviews, current_reviews

_NEAR_FRAMES, _SAME_INTERSPACE_MM = 3, 14.0  # levels are 25 mm or more apart


def depth_at(result: Result, frame: int, pixel: Pixel) -> float | None:
    plane = result.planes[frame]
    return plane.depth_mm(plane.from_pixel(np.array(pixel))) if plane.sector else None


def level_at(result: Result, frame: int, pixel: Pixel) -> str | None:
    """A sweep passes several interspaces, and a frame along the spine shows two or three at once."""
    if not any(interspace.level for interspace in result.interspaces):
        return None
    plane = result.planes[frame]
    apart_mm = {
        abs(np.diff(plane.from_pixel(np.array([pixel, target]))[:, 0])[0]) / millimetre(plane): interspace.level
        for interspace in result.interspaces
        for seen_in, target in zip(interspace.frames, interspace.pixels, strict=True)
        if abs(seen_in - frame) <= _NEAR_FRAMES
    }
    if min(apart_mm, default=np.inf) > _SAME_INTERSPACE_MM:
        raise InputError("It is not known which interspace of the sweep this point is at. Choose another frame.")
    return apart_mm[min(apart_mm)]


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
