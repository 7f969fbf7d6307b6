"""MP4, MOV and AVI clips. A video never has a scale."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...imaging.scan import PICTURE_TO_RAS
from ..formats import check_size
from .spool import Spool
from .stored import StoredImage


def read_video(path: Path) -> StoredImage:
    try:
        import av
    except ImportError:
        raise InputError("reading video needs the Python package av") from None
    times: list[float | None] = []
    try:
        # With the container named, a playlist under a video's name cannot make FFmpeg open other files or addresses.
        with (
            path.open("rb") as file,
            av.open(file, "r", "avi" if path.suffix.lower() == ".avi" else "mov", metadata_errors="replace") as video,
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
                    yield np.rot90(frame.to_ndarray(format="gray"), round(frame.rotation / 90))

            spool, aspect = Spool(frames()), stream.sample_aspect_ratio
    except av.FFmpegError:
        raise InputError("not an image, or the video is truncated or damaged") from None
    warnings = []
    if aspect and aspect != 1:
        warnings.append(
            f"The video's pixels are {float(aspect):.3g} times as wide as high, so a spacing needs two numbers."
        )
    if (lasts := (times[-1] or 0) - (times[0] or 0)) < 0.8 * promised - 0.3:
        warnings.append(f"The video ends after {lasts:.1f} of {promised:.1f} s: it may be truncated.")
    return StoredImage(spool, PICTURE_TO_RAS, is_series=True, times=times, warnings=warnings)
