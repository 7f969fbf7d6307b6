import json
import time
from argparse import Namespace
from contextlib import ExitStack
from itertools import count
from typing import Any

import numpy as np

from ...guidance.options import Options
from ...live.follow import STALE, follow, result_messages
from ...live.receiver import Receiver
from ...live.server import Server
from ..console import say

_SECONDS_PER_LINE = 0.5


def run(arguments: Namespace) -> int:
    guide = Options.for_model(arguments.method, arguments.model, arguments.device).analyser
    guide.warm_up()
    say(f"Device: {guide.device}")
    with ExitStack() as stack:
        server = None if arguments.serve is None else stack.enter_context(Server(arguments.serve, arguments.bind))
        if server:
            say(f"Serving the results on {arguments.bind}:{server.port}")
        host, port = arguments.address
        receiver = stack.enter_context(Receiver(host, port, say, arguments.image))
        taken, shown = count(1), -np.inf
        for result in follow(
            receiver, guide, arguments.spacing, arguments.probe, arguments.level, arguments.confirm_scale
        ):
            if server:
                server.publish(result_messages(result))
            if result is STALE:
                say("No frames are coming: there is no guidance.")
                continue
            if arguments.json:
                print(json.dumps(result), flush=True)
            elif time.monotonic() - shown > _SECONDS_PER_LINE:
                shown = time.monotonic()
                print(_describe(result), flush=True)
            if next(taken) == arguments.frames:
                break
    return 0


def _describe(result: dict[str, Any]) -> str:
    if "outlines" in result:
        return ", ".join(f"{outline['kind']} {outline['id']}" for outline in result["outlines"]) or result["advice"]
    if "axis" in result:
        return f"volume: outlines in {sum(bool(frame['outlines']) for frame in result['frames'])} slices"
    if "steady" not in result:
        depth = result["best"] and result["best"]["depth_mm"]
        return "volume: " + (f"depth {depth:.1f} mm" if depth else result["reason"] or "depth unknown")
    steady, instruction, mark, needle = (result[name] for name in ("steady", "instruction", "mark", "needle"))
    parts = [instruction["step"], instruction["slide"], _millimetres("", instruction["slide_mm"]), steady["view"]]
    parts += [result["level"] or "level unknown", _millimetres("depth ", steady["depth_mm"])]
    if mark:
        parts.append(f"stored: {mark['level']} {_millimetres('', mark['depth_mm'])}")
    if needle:
        offset, angle = needle["entry_offset_mm"], needle["angle_deg"]
        parts.append(f"needle: {offset:.0f} mm and {angle:.0f} degrees off, {needle['remaining_mm']:.1f} mm to go")
    parts += [result["advice"], *result["warnings"]]
    return " | ".join(filter(None, parts)).replace("_", " ") + f" ({result['latency_ms']:.0f} ms)"


def _millimetres(words: str, value: float | None) -> str:
    return "" if value is None else f"{words}{value:.1f} mm"
