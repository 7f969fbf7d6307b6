"""A recording, served as PLUS would serve it."""

import time
from collections.abc import Iterator

from ..errors import InputError
from ..guidance.streaming.playback import LONGEST_PAUSE_S, as_sent
from ..imaging.scan import Scan
from .messages import image_content, pack, transform_content
from .server import Server


def replay(scan: Scan, server: Server, rate: float | None = None) -> Iterator[int]:
    """Once through, in the recording's own time or at `rate` frames a second. Yields each frame's index."""
    due = time.monotonic()
    for index, (messages, pause) in enumerate(_messages(scan)):
        server.publish(messages)
        yield index
        due += 1 / rate if rate else pause
        time.sleep(max(due - time.monotonic(), 0))


def _messages(scan: Scan) -> Iterator[tuple[bytes, float]]:
    """Those of each frame, with the pause that follows them."""
    if scan.volume:
        if scan.volume.fan:
            raise InputError("a fan of planes cannot be replayed: OpenIGTLink would carry them as parallel ones")
        content = image_content(scan.volume.voxels, scan.volume.ijk_to_ras)
        yield pack("IMAGE", "Volume_Reference", time.time(), content), LONGEST_PAUSE_S
        return
    for frame in as_sent(scan):
        now, name = time.time(), "Image_Image" if frame.in_sight is None else "Image_Reference"
        messages = pack("IMAGE", name, now, image_content(frame.pixels[None], frame.matrix))
        if frame.in_sight:  # PLUS goes on sending images while it has no valid transform to send
            messages = pack("TRANSFORM", "ImageToReference", now, transform_content(frame.matrix)) + messages
        yield messages, frame.pause_s
