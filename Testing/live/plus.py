"""What a PLUS server with a tracker sends for one frame.

PlusLib: src/PlusOpenIGTLink/vtkPlusIgtlMessageFactory.cxx and vtkPlusIgtlMessageCommon.cxx
"""

import struct

import numpy as np

from SpineUSGuideLogic.live.messages import image_content, pack, transform_content

_VIDEO = struct.Struct(">HB4sH3HB12f6H")  # OpenIGTLink: Source/igtlutil/igtl_video.h
_TRACKER = np.eye(4, k=3) * 1500  # a hidden marker counts as lying at the tracker's origin
_JITTER = np.random.default_rng(0)


def plus_frame(pixels, pose, time, hidden=(), needle=None, transforms=False, codec=None, frame="Reference"):
    """`hidden` names markers: Probe, Reference, Needle or Stylus. With `codec`, VIDEO takes the place of IMAGE.

    The image goes out whatever is hidden, with the statuses as metadata; VIDEO has none. Transforms go only if valid.
    """
    if "Probe" in hidden:
        pose = np.diag([*np.linalg.norm(pose, axis=0)[:3], 1]) + _TRACKER
    pose = pose + np.eye(4, k=3) * _JITTER.normal(0, 0.02)
    if codec:
        size, centred = (*pixels.shape[::-1], 1), pose.copy()
        centred[:3, 3] += pose[:3, :3] @ (np.array(size) - 1) / 2
        header = _VIDEO.pack(2, 2, codec.encode(), 1, *size, 1, *centred[:3].T.ravel(), 0, 0, 0, *size)
        messages = pack("VIDEO", "Image_Reference", time, header + np.dstack([pixels] * 3).tobytes(), version=2)
    else:
        statuses = {
            f"{marker}ToTrackerTransformStatus": "MISSING" if marker in hidden else "OK"
            for marker in ("Probe", "Reference", "Needle", "Stylus")
        }
        messages = _packed("IMAGE", f"Image_{frame}", time, image_content(pixels[None], pose), statuses)
    for marker, name, matrix in (
        ("Probe", "ProbeToReference", np.eye(4) if transforms else None),
        ("Needle", f"NeedleTipTo{frame}", needle),
    ):
        if matrix is not None and not {marker, "Reference"} & set(hidden):
            messages += _packed("TRANSFORM", name, time, transform_content(matrix), {"TransformStatus": "OK"})
    return messages


def read_video(body):
    """The codec, the size, the matrix from pixels, and the bit stream."""
    _, _, codec, _, *rest = _VIDEO.unpack_from(body, 12)
    matrix = np.vstack([np.reshape(rest[4:16], (4, 3)).T, (0, 0, 0, 1)])
    matrix[:3, 3] -= matrix[:3, :3] @ (np.array(rest[:3]) - 1) / 2
    return codec.decode(), rest[:3], matrix, body[12 + _VIDEO.size : -2]


def _packed(kind, name, time, content, metadata):
    """With header version 2. pyigtl would do this too, but its CRC takes longer than our whole frame."""
    index = struct.pack(">H", len(metadata))
    index += b"".join(struct.pack(">HHI", len(key), 3, len(value)) for key, value in metadata.items())
    text = "".join(key + value for key, value in metadata.items()).encode()
    body = struct.pack(">HHII", 12, len(index), len(text), 0) + content + index + text
    return struct.pack(">H", 2) + pack(kind, name, time, body)[2:]
