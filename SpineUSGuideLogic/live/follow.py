"""From a server's messages to guidance."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..guidance.guide import Guide
from ..guidance.nerve.finder import NerveFinder
from ..guidance.results import plain
from ..guidance.streaming.poses import NEEDLE, NeedleWatch, PoseWatch, frame_of, markers_in_sight, statuses_in
from ..guidance.streaming.smoothing import STALE_S
from ..guidance.streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, LiveResult, Stream
from ..imaging.scan import scan_from_array
from ..imaging.spacing import Spacing
from ..io.readers.transforms import Link, chain, find_routes, fixed_end, link_named
from .messages import Message, pack, points_content, string_content
from .receiver import Arrival, Receiver

STALE: dict[str, Any] = {"view": "none", "reason": "stale", "targets": [], "captures": [], "tracked": False}


def follow(
    receiver: Receiver,
    guide: Guide | NerveFinder,
    spacing_mm: Spacing | None,
    say: Callable[[str], object],
    probe: str | None = None,
    level: str = "L3-L4",
) -> Iterator[dict[str, Any]]:
    """A frame object for each frame taken, a whole result for each volume, and STALE once when they stop."""
    stream, watch, fault, is_live = guide.stream(spacing_mm), PoseWatch(), "", False
    needle_watch = NeedleWatch()
    if isinstance(stream, Stream):
        stream.probe = probe
        stream.scan.choose(level)
    while True:
        arrival, result = receiver.take(STALE_S), None
        if arrival and (voxels := arrival.image.voxels) is not None:
            matrix, valid = world_matrix(arrival)
            try:
                if len(voxels) > 1:
                    result = guide.analyze(
                        scan_from_array(voxels, matrix, arrival.image.device, spacing_mm=spacing_mm)
                    ).to_dict()
                else:
                    pose, spacing = watch.read(matrix, arrival.received, valid)
                    frame = stream.process(voxels, arrival.received, pose, None if spacing_mm else spacing)
                    result = frame.to_dict() | {"time": arrival.image.time}
                    if isinstance(stream, Stream) and isinstance(frame, LiveResult):
                        tip = needle_watch.read(needle_matrix(arrival), arrival.received)
                        result["needle"] = None if tip is None else plain(stream.follow_needle(tip, frame))
            except InputError as error:
                if fault != str(error):
                    fault = str(error)
                    say(f"Dropped an image: {fault}.")
        if result and arrival:
            yield result | {"latency_ms": round(1000 * (time.monotonic() - arrival.received), 2)}
        elif is_live:
            yield STALE
        is_live = result is not None


def result_messages(result: dict[str, Any]) -> bytes:
    """The result as JSON, and whatever has a place in space as points."""
    found = result.get("interspaces") or result.get("targets", ())
    too_high = (
        "TOO HIGH"
        if TOO_HIGH in (said := result.get("warnings", ()))
        else MAY_BE_TOO_HIGH in said and "MAY BE TOO HIGH"
    )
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


def world_matrix(arrival: Arrival) -> tuple[np.ndarray, bool]:
    """The image's matrix, carried on to a fixed frame where transforms do that; and whether its tracking is valid."""
    image, frame = arrival.image, frame_of(arrival.image.device)
    routes, valid = _links(arrival, frame)
    end = fixed_end({frame: []}) or fixed_end(routes)
    in_sight = markers_in_sight(_statuses(arrival), end or frame)
    if end in (None, frame):
        return image.matrix, in_sight
    if (onwards := chain(routes[end], valid)) is None:
        return image.matrix, False
    # A transform from Image starts at its pixels.
    return onwards if frame == "Image" else onwards @ image.matrix, in_sight


def needle_matrix(arrival: Arrival) -> np.ndarray | None:
    """From the frame NeedleTip to the image's fixed frame, while the tracker sees all that this needs."""
    frame = frame_of(arrival.image.device)
    end = fixed_end({frame: []}) or fixed_end(_links(arrival, frame)[0])
    routes, valid = _links(arrival, "NeedleTip")
    return (
        chain(routes[end], valid)
        if end and end in routes and markers_in_sight(_statuses(arrival), end, NEEDLE)
        else None
    )


def _links(arrival: Arrival, start: str) -> tuple[dict[str, list[str]], dict[Link, np.ndarray]]:
    """The routes from a coordinate frame by every transform that the server has sent, and those that hold now."""
    links = {link: message for name, message in arrival.transforms.items() if (link := link_named(name))}
    valid = {link: message.matrix for link, message in links.items() if message and _is_valid(message)}
    return find_routes(set(links), start), valid


def _statuses(arrival: Arrival) -> dict[str, bool]:
    """A transform can be missing from the messages, from the image's metadata, or from both."""
    statuses = statuses_in(arrival.image.metadata)
    for name, message in arrival.transforms.items():
        statuses[name] = statuses.get(name, True) and message is not None and _is_valid(message)
    return statuses


def _is_valid(transform: Message) -> bool:
    return statuses_in(transform.metadata).get("", True)
