"""Video clips, in files and inside DICOM. A video never has a scale."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from ...errors import InputError, parsing
from ...imaging.scan import PICTURE_TO_RAS
from ..formats import check_size
from .spool import Spool
from .stored import StoredImage

# Whatever the file's name. A playlist is not among them, so none can make FFmpeg open other files or addresses.
_CONTAINERS = "mov,avi,mpeg,mpegts,mpegvideo,h264,hevc,asf,matroska,gif,flv,ogg"
_NEARLY_SQUARE = 0.01  # encoders round a picture's size, and note the difference as the shape of its pixels


def decode_video(file: BinaryIO) -> StoredImage:
    import av

    times: list[float | None] = []
    quarter_turns: list[int] = []
    with (
        parsing("not an image, or the video is truncated or damaged", av.FFmpegError),
        av.open(file, "r", container_options={"format_whitelist": _CONTAINERS}, metadata_errors="replace") as video,
    ):
        if not video.streams.video or not (stream := video.streams.video[0]).codec_context:
            raise InputError("the file holds no video that can be decoded")
        check_size((stream.width, stream.height, max(stream.frames, 1)), 1, clip=True)
        # A container may list frames that only mark a pause or a trimmed start, but a cut file ends far too soon.
        promised = float(stream.duration * stream.time_base) if stream.duration and stream.time_base else 0.0
        promised = stream.frames / float(stream.average_rate or 1) if video.format.name == "avi" else promised

        def frames() -> Iterator[np.ndarray]:
            for frame in video.decode(stream):
                if frame.is_corrupt:
                    raise InputError(f"the video is truncated or damaged at frame {len(times)}")
                times.append(frame.time)
                quarter_turns.append(round(frame.rotation / 90))
                yield np.rot90(frame.to_ndarray(format="gray"), quarter_turns[-1])

        spool, aspect = Spool(frames()), float(stream.sample_aspect_ratio or 1)
    warnings, aspect = [], 1 / aspect if quarter_turns[0] % 2 else aspect
    if abs(aspect - 1) > _NEARLY_SQUARE:
        warnings.append(f"The video's pixels are {aspect:.3g} times as wide as high, so a spacing needs two numbers.")
    if (lasts := (times[-1] or 0) - (times[0] or 0)) < 0.8 * promised - 0.3:
        warnings.append(f"The video ends after {lasts:.1f} of {promised:.1f} s: it may be truncated.")
    return StoredImage(spool, PICTURE_TO_RAS, is_series=True, times=times, warnings=warnings, pixel_aspect=aspect)
