"""A reviewer's point as a depth, by the same geometry as the model's."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...guidance.results import Pixel, Result, plain
from ...guidance.targets.detection import millimetre
from ...reports.folders import read_result
from ...reports.reviews import WITHDRAWN, Review, add_reviews, current_reviews, history_of, standing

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
    names: tuple[str, ...] = ("beam_axis", "plane_axis", "geometry", "voxel_mm", "resliced")
    names += ("probe_axis_ras",) * bool(result.reading.get("resliced"))
    return json.dumps(plain([result.reading.get(name) for name in names])) if result.kind == "volume" else None


def remeasure(folder: Path, result: Result) -> None:
    """A point stays where it was put, so its depth and level follow a scale, a skin or a count that has changed since.

    It gives the result its `calibration_checksum`. One that is new to the folder takes over the reviews of any other.
    """
    out, made, earlier = folder.parent, result.provenance, (read_result(folder) or {}).get("provenance", {})
    geometry = json.dumps(plain([result.spacing_mm, result.face and result.face.pixel, slicing_of(result)]))
    made["calibration_checksum"] = own = f"ca{hashlib.sha256(geometry.encode()).hexdigest()[:10]}"
    current = current_reviews(out, made)
    reviews = current if earlier.get("calibration_checksum") == own else standing(history_of(out, made["checksum"]))
    if (reviews := [_measured(review, result) for review in reviews]) != current:
        ended = [Review(review.reviewer, WITHDRAWN, rank=review.rank) for review in current]
        add_reviews(out, made["checksum"], [replace(one, calibration_checksum=own) for one in [*ended, *reviews]])


def _measured(review: Review, result: Result) -> Review:
    if review.frame is None or review.pixel is None:
        return review
    with suppress(InputError):  # the count has no interspace there any more
        if review.slicing == slicing_of(result) and review.frame < len(result.planes):
            level = level_at(result, review.frame, review.pixel) or review.level
            depth = depth_at(result, review.frame, review.pixel)
            is_same = abs((depth or 0) - (review.depth_mm or 0)) <= 0.005
            return replace(review, level=level, depth_mm=review.depth_mm if is_same else depth)
    return replace(review, depth_mm=None)
