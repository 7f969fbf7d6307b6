"""What a PLUS server with a tracker sends for one frame, packed by pyigtl where it can.

PlusLib: src/PlusOpenIGTLink/vtkPlusIgtlMessageFactory.cxx and vtkPlusIgtlMessageCommon.cxx
"""

import struct

import numpy as np
import pyigtl

from SpineUSGuideLogic.live.messages import pack

_VIDEO = struct.Struct(">HB4sH3HB12f6H")  # OpenIGTLink: Source/igtlutil/igtl_video.h
_TRACKER = np.eye(4, k=3) * 1500  # a hidden marker counts as lying at the tracker's origin
_JITTER = np.random.default_rng(0)


def plus_frame(pixels, pose, time, hidden=(), needle=None, transforms=False, codec=None):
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
        messages = _packed(pyigtl.ImageMessage(pixels[None], pose, "ras", time, "Image_Reference"), statuses)
    for marker, name, matrix in (
        ("Probe", "ProbeToReference", np.eye(4) if transforms else None),
        ("Needle", "NeedleTipToReference", needle),
    ):
        if matrix is not None and not {marker, "Reference"} & set(hidden):
            messages += _packed(pyigtl.TransformMessage(matrix, time, name), {"TransformStatus": "OK"})
    return messages


def read_video(body):
    """The codec, the size, the matrix from pixels, and the bit stream."""
    _, _, codec, _, *rest = _VIDEO.unpack_from(body, 12)
    matrix = np.vstack([np.reshape(rest[4:16], (4, 3)).T, (0, 0, 0, 1)])
    matrix[:3, 3] -= matrix[:3, :3] @ (np.array(rest[:3]) - 1) / 2
    return codec.decode(), rest[:3], matrix, body[12 + _VIDEO.size : -2]


def _packed(message, metadata):
    message.header_version, message.metadata = 2, metadata
    return message.pack()
