"""From a server's messages to guidance."""

import json
import time
from collections.abc import Iterator
from typing import Any

from ..errors import InputError
from ..guidance.guide import Guide
from ..guidance.nerve.finder import NerveFinder
from ..guidance.results import plain
from ..guidance.streaming.poses import NeedleWatch, PoseWatch
from ..guidance.streaming.smoothing import STALE_S
from ..guidance.streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, LiveResult, Stream
from ..imaging.scan import scan_from_array
from ..imaging.spacing import Spacing
from .messages import pack, points_content, string_content
from .receiver import Receiver

STALE: dict[str, Any] = {"view": "none", "reason": "stale", "targets": [], "captures": [], "tracked": False}


def follow(
    receiver: Receiver,
    guide: Guide | NerveFinder,
    spacing_mm: Spacing | None,
    probe: str | None = None,
    level: str = "L3-L4",
    fixed_depth: bool = False,
) -> Iterator[dict[str, Any]]:
    """A frame object for each frame taken, a whole result for each volume, and STALE once when they stop."""
    stream, watch, needle_watch, is_live = guide.stream(spacing_mm), PoseWatch(), NeedleWatch(), False
    stream.calibration.is_fixed = fixed_depth
    if isinstance(stream, Stream):
        stream.probe = probe
        stream.scan.choose(level)
    while True:
        arrival, result = receiver.take(STALE_S), None
        if arrival and (voxels := arrival.image.voxels) is not None:
            matrix, valid = arrival.tracking.place_image()
            try:
                if len(voxels) > 1:
                    scan = scan_from_array(voxels, matrix, arrival.image.device, spacing_mm=spacing_mm)
                    result = guide.analyze(scan).to_dict()
                else:
                    pose, spacing = watch.read(matrix, arrival.received, valid)
                    frame = stream.process(voxels, arrival.received, pose, None if spacing_mm else spacing)
                    result = frame.to_dict() | {"time": arrival.image.time}
                    if isinstance(stream, Stream) and isinstance(frame, LiveResult):
                        tip = needle_watch.read(arrival.tracking.place_needle(), arrival.received)
                        result["needle"] = None if tip is None else plain(stream.follow_needle(tip, frame))
                        result["warnings"] += filter(None, [arrival.tracking.needle_warning])
            except InputError as error:
                receiver.report(f"Dropped an image: {error}.")
        if result and arrival:
            yield result | {"latency_ms": round(1000 * (time.monotonic() - arrival.received), 2)}
        elif is_live:
            yield STALE
        is_live = result is not None


def result_messages(result: dict[str, Any]) -> bytes:
    """The result as JSON, and whatever has a place in space as points."""
    found = result.get("interspaces") or result.get("targets", ())
    said = result.get("warnings", ())
    too_high = "TOO HIGH" if TOO_HIGH in said else "MAY BE TOO HIGH" if MAY_BE_TOO_HIGH in said else ""
    points = {_name("Target", rank, too_high): each["ras_mm"] for rank, each in enumerate(found, 1) if each["ras_mm"]}
    for number, capture in enumerate(result["captures"] if result.get("tracked") else (), 1):
        if path := capture["path"] or capture["midline_path"]:
            points[_name("Puncture", capture["level"] or number, capture["level_warning"])] = path["entry_ras_mm"]
    text = json.dumps({name: value for name, value in result.items() if name != "frames"})  # a STRING holds 64 KiB
    now = time.time()
    return pack("STRING", "SpineUSGuide", now, string_content(text)) + pack(
        "POINT", "SpineUSPoints", now, points_content(points)
    )


def _name(*words: object) -> str:
    return " ".join(str(word) for word in words if word)
