"""A recording's frames as PLUS would send them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...imaging.scan import USUAL_RATE, PoseStatus, Scan
from ...imaging.turn import Turn

LONGEST_PAUSE_S = 1.0


class ReplayedFrame(NamedTuple):
    pixels: np.ndarray  # upright: PLUS always sends MF
    matrix: np.ndarray  # the pose; without one, the last pose or the scale alone
    pose: PoseStatus
    pause_s: float  # until the next frame


def as_sent(scan: Scan) -> Iterator[ReplayedFrame]:
    matrix, frame = np.diag([*(scan.spacing_mm or (1, 1)), 1.0, 1]), scan[0]
    turn, to_stored = Turn(False, *scan.flipped), np.eye(4)
    to_stored[:2, [0, 1, 3]] = turn.undo(frame.pixels.shape)
    for index in range(1, len(scan) + 1):
        pixels = turn.apply(frame.pixels)
        if frame.pose is PoseStatus.TRACKED:
            matrix = frame.pixel_to_ras @ to_stored
        following = scan[index] if index < len(scan) else frame
        pause = 0 if frame.time is None or following.time is None else following.time - frame.time
        yield ReplayedFrame(pixels, matrix, frame.pose, min(pause, LONGEST_PAUSE_S) if pause > 0 else 1 / USUAL_RATE)
        frame = following
