"""A recording's frames as PLUS would send them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...imaging.scan import USUAL_RATE, Scan
from ...imaging.turn import Turn
from ...io.readers.plus import mirroring

LONGEST_PAUSE_S = 1.0


class ReplayedFrame(NamedTuple):
    pixels: np.ndarray  # upright: PLUS always sends MF
    matrix: np.ndarray  # the pose; without one, the last pose or the scale alone
    in_sight: bool | None  # of the tracker; None where there is none
    pause_s: float  # until the next frame


def as_sent(scan: Scan) -> Iterator[ReplayedFrame]:
    matrix, frame = np.diag([*(scan.spacing_mm or (1, 1)), 1.0, 1]), scan[0]
    turn, to_stored = Turn(False, *scan.flipped), mirroring(scan.flipped, frame.pixels.shape[::-1])
    for index in range(1, len(scan) + 1):
        pixels = turn.apply(frame.pixels)
        in_sight = False if frame.is_lost else None
        if scan.kind == "clip" and frame.pixel_to_ras is not None:
            matrix, in_sight = frame.pixel_to_ras @ to_stored, True
        following = scan[index] if index < len(scan) else frame
        pause = 0 if frame.time is None or following.time is None else following.time - frame.time
        yield ReplayedFrame(pixels, matrix, in_sight, min(pause, LONGEST_PAUSE_S) if pause > 0 else 1 / USUAL_RATE)
        frame = following
