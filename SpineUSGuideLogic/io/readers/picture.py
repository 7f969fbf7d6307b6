"""PNG, JPEG, BMP, TIFF and WebP pictures. One with several pages is a clip, unless ImageJ made it a volume."""

import re
import struct
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from ...errors import InputError, quietly
from ...imaging.scan import PICTURE_TO_RAS
from ..formats import MAX_SIDE, check_size
from .spool import Spool
from .stored import StoredImage

_MM_PER_UNIT = {"mm": 1.0, "millimeter": 1.0, "cm": 10.0, "micron": 1e-3, "um": 1e-3, "\\u00B5m": 1e-3}


def read_pictures(paths: Sequence[Path]) -> StoredImage:
    """Numbered pictures, as the slices or frames of one scan."""
    numbers = [int(re.findall(r"\d+", path.stem)[-1]) for path in paths]
    if len(steps := np.diff(numbers)) and np.ptp(steps):
        raise InputError(
            f"its pictures are not evenly numbered: some are missing after {paths[int(steps.argmax())].name}"
        )
    return StoredImage(Spool(read_picture(path).voxels[0] for path in paths), PICTURE_TO_RAS, is_series=True)


def read_picture(path: Path) -> StoredImage:
    """Dots per inch describe a print, not the patient, so a picture never has a scale."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            quietly(),
            Image.open(path, formats=["PNG", "JPEG", "BMP", "TIFF", "WEBP"]) as picture,
        ):
            if picture.format in ("TIFF", "PNG", "WEBP") and getattr(picture, "is_animated", False):
                matrix, pages = _imagej_matrix(picture), Spool(map(_pixels, ImageSequence.Iterator(picture)))
                return StoredImage(pages, PICTURE_TO_RAS if matrix is None else matrix, is_series=matrix is None)
            return StoredImage(_pixels(picture)[None], PICTURE_TO_RAS)
    except UnidentifiedImageError:
        raise InputError("not an image, or its picture header is truncated or damaged") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is too large: the limit is {MAX_SIDE} pixels a side") from None
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, EOFError, OverflowError, struct.error):
        raise InputError("the picture is truncated or damaged") from None


def _imagej_matrix(picture: Image.Image) -> np.ndarray | None:
    """ImageJ notes the distance between slices and its unit in the description, and pixels per unit as a resolution."""
    tags = getattr(picture, "tag_v2", {})
    notes = dict(re.findall(r"^(\w+)=(.*)$", str(tags.get(ExifTags.Base.ImageDescription)), re.MULTILINE))
    if not {"ImageJ", "spacing"} <= notes.keys() or notes.get("slices") != notes.get("images"):
        return None
    across, down = (float(tags.get(tag) or 1) for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution))
    mm = _MM_PER_UNIT.get(notes.get("unit", ""))
    return PICTURE_TO_RAS * (mm / across, mm / down, mm * float(notes["spacing"]), 1) if mm else None


def _pixels(picture: Image.Image) -> np.ndarray:
    check_size(picture.size, 4)
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture) or picture
    if picture.mode == "L" or picture.mode.startswith(("I", "F")):
        return np.asarray(picture)
    return np.asarray(picture.convert("RGBA").convert("L"))
