"""The OpenIGTLink messages in use, with header versions 1 and 2. pyigtl's are not: it never checks a CRC."""

import struct
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

import anycrc
import numpy as np

HEADER = struct.Struct(">H12s20sIIQQ")
MAX_BODY_BYTES = 256 * 1024**2
ALL_IS_WELL = struct.pack(">Hq20sx", 1, 0, b"OK")  # the content of a STATUS
_EXTENDED, _ENTRY = struct.Struct(">HHII"), struct.Struct(">HHI")
_IMAGE, _MATRIX, _POINT = struct.Struct(">HBBBB3H12f6H"), struct.Struct(">12f"), struct.Struct(">64s32s4B4f20s")
_SCALARS = {2: "i1", 3: "u1", 4: "i2", 5: "u2", 6: "i4", 7: "u4", 10: "f4", 11: "f8"}
_UTF8, _ASCII, _BIG_ENDIAN, _RAS = 106, 3, 1, 1
_CRC = anycrc.Model("CRC64-ECMA-182")


class BadMessage(Exception):
    """One message is lost, but the stream is still in step."""


class OutOfStep(Exception):
    """Nothing more on this connection can be trusted."""


class Header(NamedTuple):
    version: int
    kind: str
    device: str
    time: float
    size: int
    crc: int


@dataclass(frozen=True, eq=False)
class Message:
    """An image, with voxels as (k, j, i) or (k, j, i, channel); or a transform, with none."""

    device: str
    time: float
    matrix: np.ndarray
    voxels: np.ndarray | None = None
    metadata: dict[str, str] = field(default_factory=dict)


def read_header(raw: bytes | bytearray) -> Header:
    version, kind, device, seconds, fraction, size, crc = HEADER.unpack(raw)
    name = kind.rstrip(b"\0").decode("latin-1")
    if version not in (1, 2) or not (name.isascii() and name.isidentifier()):
        raise OutOfStep("the data is not OpenIGTLink")
    if size > MAX_BODY_BYTES:
        raise OutOfStep(f"a message claims {size >> 20} MiB, and the limit is {MAX_BODY_BYTES >> 20}")
    return Header(version, name, device.split(b"\0")[0].decode(errors="replace"), seconds + fraction / 2**32, size, crc)


def read_body(header: Header, body: bytes | bytearray) -> Message | None:
    """None for a type that is not in use."""
    if header.kind not in ("IMAGE", "TRANSFORM") or not body:
        return None
    if _CRC.calc(body) != header.crc:
        raise BadMessage(f"{header.kind} {header.device!r} has a bad CRC")
    try:
        content, metadata = _split(memoryview(body)) if header.version > 1 else (memoryview(body), {})
        if header.kind == "TRANSFORM":
            name = metadata.get("IGTL_DEVICE_NAME", header.device)  # the header cuts a name at 20 bytes
            return Message(name, header.time, _matrix(_MATRIX.unpack(content)), None, metadata)
        return Message(header.device, header.time, *_read_image(content), metadata)
    except (struct.error, KeyError, ValueError):
        raise BadMessage(f"{header.kind} {header.device!r} is malformed, or only part of an image") from None


def pack(kind: str, device: str, time: float, content: bytes, version: int = 1) -> bytes:
    body = content if version == 1 else _EXTENDED.pack(_EXTENDED.size, 2, 0, 0) + content + b"\0\0"
    seconds, fraction = divmod(round(time * 2**32), 2**32)
    return HEADER.pack(version, kind.encode(), device.encode(), seconds, fraction, len(body), _CRC.calc(body)) + body


def image_content(voxels: np.ndarray, ijk_to_ras: np.ndarray) -> bytes:
    """Of 8-bit grey voxels as (k, j, i)."""
    size, centred = voxels.shape[::-1], ijk_to_ras.copy()
    centred[:3, 3] += ijk_to_ras[:3, :3] @ (np.array(size) - 1) / 2
    return _IMAGE.pack(1, 1, 3, 2, _RAS, *size, *centred[:3].T.ravel(), 0, 0, 0, *size) + voxels.tobytes()


def transform_content(matrix: np.ndarray) -> bytes:
    return _MATRIX.pack(*matrix[:3].T.ravel())


def string_content(text: str) -> bytes:
    return struct.pack(">HH", _ASCII if text.isascii() else _UTF8, len(text.encode())) + text.encode()


def points_content(points: dict[str, tuple[float, float, float]]) -> bytes:
    return b"".join(_POINT.pack(name.encode(), b"", 255, 217, 26, 255, *ras, 2, b"") for name, ras in points.items())


def _split(body: memoryview) -> tuple[memoryview, dict[str, str]]:
    start, index_size, text_size, _ = _EXTENDED.unpack_from(body)
    end, metadata = len(body) - index_size - text_size, {}
    if end < start:
        raise ValueError("the parts overlap")
    at = end + index_size
    for key_size, _, value_size in _ENTRY.iter_unpack(body[end + 2 : at]):
        key, value = body[at : at + key_size], body[at + key_size : at + key_size + value_size]
        metadata[str(key, errors="replace")], at = str(value, errors="replace"), at + key_size + value_size
    return body[start:end], metadata


def _read_image(content: memoryview) -> tuple[np.ndarray, np.ndarray]:
    """Like Slicer, this ignores the flag for RAS or LPS."""
    _, channels, scalar, order, _, *rest = _IMAGE.unpack_from(content)
    size, matrix = rest[:3], _matrix(rest[3:15])
    if rest[15:] != [0, 0, 0, *size] or not prod(size) * channels:
        raise ValueError("not a whole image")
    matrix[:3, 3] -= matrix[:3, :3] @ (np.array(size) - 1) / 2
    voxels = np.frombuffer(content[_IMAGE.size :], (">" if order == _BIG_ENDIAN else "<") + _SCALARS[scalar])
    return matrix, voxels.reshape((*size[::-1], channels) if channels > 1 else size[::-1])


def _matrix(columns: list[float] | tuple[float, ...]) -> np.ndarray:
    return np.vstack([np.reshape(columns, (4, 3)).T, (0, 0, 0, 1)])
