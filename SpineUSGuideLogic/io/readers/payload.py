"""Checks of the bytes behind a header. ITK's MetaImage and NIfTI readers fill what is missing without an error."""

import gzip
import re
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np

from ...errors import InputError, parsing
from ..formats import Format

DAMAGED = "the file is truncated or its pixel data is damaged"
_CHUNK = 1 << 20
_NIFTI_FLOATS = {"16": "f4", "64": "f8"}


def plain_frames(path: Path, format: Format, shape: tuple[int, ...]) -> Iterator[np.ndarray] | None:
    """The 8-bit frames behind a header, one by one, which ITK cannot give. None if they are stored in another way."""
    header, start = _text_header(path, format)
    encoding = header.get("encoding") or header.get("CompressedData", "false").lower()
    if _data_file(header) or encoding not in ("raw", "false", "gzip", "gz", "true"):
        return None
    blocks = _blocks(path, start, encoding not in ("raw", "false"), prod(shape[1:]), prod(shape))
    return (np.frombuffer(block, np.uint8).reshape(shape[1:]) for block in blocks)


def _blocks(path: Path, start: int, is_packed: bool, size: int, total: int) -> Iterator[bytes]:
    """The `total` bytes behind a header, `size` at a time. Packed ones must end with the right checksum."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    with path.open("rb") as file, parsing(DAMAGED, zlib.error):
        file.seek(start)
        for done in range(0, total, size):
            wanted = min(size, total - done)
            block = b"" if is_packed else file.read(wanted)
            while len(block) < wanted and (chunk := inflater.unconsumed_tail or file.read(_CHUNK // 16)):
                block += inflater.decompress(chunk, wanted - len(block))
            if len(block) < wanted:
                raise InputError(DAMAGED)
            yield block
        has_more = is_packed and inflater.decompress(inflater.unconsumed_tail + file.read(_CHUNK), _CHUNK)
        if is_packed and not (has_more or inflater.eof):
            raise InputError(DAMAGED)


def _text_header(path: Path, format: Format) -> tuple[dict[str, str], int]:
    """Its fields, and where it ends."""
    header = {}
    with path.open("rb") as file:
        for line in file:
            key, _, value = line.decode(errors="replace").partition("=" if format is Format.METAIMAGE else ":")
            header[key.strip()] = value.strip()
            if "ElementDataFile" in header or (format is Format.NRRD and not line.strip()):
                break
        return header, file.tell()


def check_has_images(path: Path) -> None:
    """ITK calls a sequence without pictures damaged."""
    with path.open("rb") as file:
        start = file.read(_CHUNK // 16)
    if re.search(rb"(?m)^(DimSize *=|sizes:)[ \d]* 0\b", start) and re.search(rb"Seq_Frame\w+Transform", start):
        raise InputError("it holds a tracker's transforms and no images; give the recording that has the ultrasound")


def check_metaimage(path: Path, expected_bytes: int) -> None:
    header, start = _text_header(path, Format.METAIMAGE)
    if data_file := _data_file(header):
        path, start = _data_path(path, data_file), 0
    for _ in _blocks(path, start, header.get("CompressedData", "").lower() in ("true", "1"), _CHUNK, expected_bytes):
        pass


def checked_nrrd_header(path: Path) -> dict[str, str]:
    """ITK finds missing bytes here, but takes any unit for millimetres and does not name a missing data file."""
    header = _text_header(path, Format.NRRD)[0]
    if other := {"m", "cm", "um"} & set(re.findall(r"\w+", f"{header.get('units')} {header.get('space units')}")):
        raise InputError(f"its spacing is in {min(other)}, which Slicer would take for mm; save it in mm")
    if re.fullmatch("(?!LIST)[^%]+", data_file := _data_file(header)):
        _data_path(path, data_file)
    return header


def detached_pixels(path: Path) -> list[Path]:
    """The file that holds the pixels of an .mhd or .nhdr header. Any other file has none."""
    format = {".mhd": Format.METAIMAGE, ".nhdr": Format.NRRD}.get(path.suffix.lower())
    return [data] if format and (data := path.parent / _data_file(_text_header(path, format)[0])).is_file() else []


def _data_file(header: dict[str, str]) -> str:
    name = header.get("ElementDataFile") or header.get("data file") or header.get("datafile", "")
    return "" if name.upper() == "LOCAL" else name


def _data_path(header_path: Path, data_file: str) -> Path:
    if not (header_path.parent / data_file).is_file():
        raise InputError(f"its data file {data_file} is missing")
    return header_path.parent / data_file


def check_nifti(path: Path, fields: dict[str, str], expected_bytes: int) -> None:
    """Also finds NaN, which the NIfTI library turns into zero as it reads."""
    float_type, found = _NIFTI_FLOATS.get(fields["datatype"]), 0
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file, parsing(DAMAGED, EOFError, zlib.error, gzip.BadGzipFile):
        byte_order = "<" if file.read(1) != b"\0" else ">"  # of the header's length, a small integer
        file.seek(int(float(fields["vox_offset"])))
        while found <= expected_bytes and (chunk := file.read(_CHUNK)):
            found += len(chunk)
            if float_type:
                values = np.frombuffer(chunk, byte_order + float_type, len(chunk) // int(float_type[1]))
                if not np.isfinite(values).all():
                    raise InputError("the image holds NaN or infinite voxels")
    if found < expected_bytes:
        raise InputError(DAMAGED)
