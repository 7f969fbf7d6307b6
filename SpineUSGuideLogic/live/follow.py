"""From a server's messages to guidance."""

import json
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..guidance.guide import Guide
from ..guidance.nerve.finder import NerveFinder
from ..guidance.streaming.poses import PoseWatch
from ..guidance.streaming.smoothing import STALE_S
from ..imaging.scan import scan_from_array
from ..imaging.spacing import Spacing
from ..io.readers.transforms import chain, find_routes, fixed_end, link_named
from .messages import pack, points_content, string_content
from .receiver import Arrival, Receiver

STALE: dict[str, Any] = {"view": "none", "reason": "stale", "targets": [], "captures": [], "tracked": False}


def follow(
    receiver: Receiver, guide: Guide | NerveFinder, spacing_mm: Spacing | None, say: Callable[[str], object]
) -> Iterator[dict[str, Any]]:
    """A frame object for each frame taken, a whole result for each volume, and STALE once when they stop."""
    stream, watch, fault, is_live = guide.stream(spacing_mm), PoseWatch(), "", False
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
                    result = stream.process(voxels, arrival.received, pose, None if spacing_mm else spacing).to_dict()
                    result["time"] = arrival.image.time
            except InputError as error:
                if fault != (fault := str(error)):
                    say(f"Dropped an image: {fault}.")
        if result and arrival:
            yield result | {"latency_ms": round(1000 * (time.monotonic() - arrival.received), 2)}
        elif is_live:
            yield STALE
        is_live = result is not None


def result_messages(result: dict[str, Any]) -> bytes:
    """The result as JSON, and whatever has a place in space as points."""
    found = result.get("interspaces") or result.get("targets", ())
    points = {f"Target {rank}": each["ras_mm"] for rank, each in enumerate(found, 1) if each["ras_mm"]}
    for number, each in enumerate(result["captures"] if result.get("tracked") else (), 1):
        if each["puncture"]:
            points[f"Puncture {each['level'] or number}"] = each["puncture"]["ras_mm"]
    text = json.dumps({name: value for name, value in result.items() if name != "frames"})  # a STRING holds 64 KiB
    now = time.time()
    return pack("STRING", "SpineUSGuide", now, string_content(text)) + pack(
        "POINT", "SpineUSPoints", now, points_content(points)
    )


def world_matrix(arrival: Arrival) -> tuple[np.ndarray, bool]:
    """The image's matrix, carried on to a fixed frame where transforms do that; and whether its tracking is valid."""
    image = arrival.image
    frame = image.device.partition("_")[2] or "Image"
    links = {link: each for name, each in arrival.transforms.items() if (link := link_named(name))}
    valid = {link: each.matrix for link, each in links.items() if each and _is_ok(each.metadata)}
    if fixed_end({frame: []}):  # PLUS made the matrix from the probe's transforms, so it is no better than they are
        needed = [link for link in links if {"Image", "Probe", "Transducer", frame} & set(link[:1])]
        return image.matrix, _is_ok(image.metadata) and all(link in valid for link in needed)
    routes = find_routes(set(links), frame)
    onwards = chain(routes[end], valid) if (end := fixed_end(routes)) else None
    if onwards is None:
        return image.matrix, not end and _is_ok(image.metadata)
    # A transform from Image starts at its pixels.
    return onwards if frame == "Image" else onwards @ image.matrix, True


def _is_ok(metadata: dict[str, str]) -> bool:
    return metadata.get("TransformStatus", "OK") == "OK"
