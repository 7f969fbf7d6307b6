"""A recording, served as PLUS would serve it."""

import time
from collections.abc import Iterator

import numpy as np

from ..imaging.scan import USUAL_RATE, Pose, Scan
from .messages import image_content, pack, transform_content
from .server import Server

_LONGEST_PAUSE_S = 1.0


def replay(scan: Scan, server: Server, rate: float | None = None) -> Iterator[int]:
    """Once through, in the recording's own time or at `rate` frames a second. Yields each frame's index."""
    due, last_pose = time.monotonic(), None
    for index in range(1 if scan.volume else len(scan)):
        now, frame = time.time(), scan[index]
        if scan.volume:
            server.publish(
                pack("IMAGE", "Volume_Reference", now, image_content(scan.volume.voxels, scan.volume.ijk_to_ras))
            )
        else:
            pixels, pose = _upright(
                frame.pixels, frame.pixel_to_ras if frame.pose is Pose.TRACKED else None, scan.flipped
            )
            # PLUS goes on sending images while it has no valid transform to send.
            messages = b"" if pose is None else pack("TRANSFORM", "ImageToReference", now, transform_content(pose))
            last_pose = last_pose if pose is None else pose
            matrix = np.diag([*(scan.spacing_mm or (1, 1)), 1.0, 1]) if last_pose is None else last_pose
            name = "Image_Reference" if frame.pose in (Pose.TRACKED, Pose.INVALID) else "Image_Image"
            server.publish(messages + pack("IMAGE", name, now, image_content(pixels[None], matrix)))
        yield index
        later = scan[index + 1].time if index + 1 < len(scan) else None
        recorded = later - frame.time if later is not None and frame.time is not None and later > frame.time else None
        pause = _LONGEST_PAUSE_S if scan.volume else min(recorded or 1 / USUAL_RATE, _LONGEST_PAUSE_S)
        due += 1 / rate if rate else pause
        time.sleep(max(due - time.monotonic(), 0))


def _upright(
    pixels: np.ndarray, pose: np.ndarray | None, flipped: tuple[bool, bool]
) -> tuple[np.ndarray, np.ndarray | None]:
    """PLUS always sends MF."""
    to_stored = np.eye(4)
    for axis in np.flatnonzero(flipped).tolist():
        to_stored[axis, axis], to_stored[axis, 3] = -1, pixels.shape[1 - axis] - 1
        pixels = np.flip(pixels, 1 - axis)
    return pixels, None if pose is None else pose @ to_stored
