"""PNG, JPEG, BMP, TIFF and WebP pictures. One with several pages is a clip."""

import struct
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, UnidentifiedImageError

from ...errors import InputError
from ...imaging.scan import PICTURE_TO_RAS
from ..formats import MAX_SIDE, check_size
from .quiet import quietly
from .spool import Spool
from .stored import StoredImage


def read_picture(path: Path) -> StoredImage:
    """Dots per inch describe a print, not the patient, so a picture never has a scale."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            quietly(),
            Image.open(path, formats=["PNG", "JPEG", "BMP", "TIFF", "WEBP"]) as picture,
        ):
            if picture.format in ("TIFF", "PNG", "WEBP") and getattr(picture, "is_animated", False):
                return StoredImage(Spool(map(_pixels, ImageSequence.Iterator(picture))), PICTURE_TO_RAS, is_series=True)
            return StoredImage(_pixels(picture)[None], PICTURE_TO_RAS)
    except UnidentifiedImageError:
        raise InputError("not an image, or its picture header is truncated or damaged") from None
    except Image.DecompressionBombError:
        raise InputError(f"the image is too large: the limit is {MAX_SIDE} pixels a side") from None
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, TypeError, LookupError, EOFError, OverflowError, struct.error):
        raise InputError("the picture is truncated or damaged") from None


def _pixels(picture: Image.Image) -> np.ndarray:
    check_size(picture.size, 4)
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture) or picture
    if picture.mode == "L" or picture.mode.startswith(("I", "F")):
        return np.asarray(picture)
    return np.asarray(picture.convert("RGBA").convert("L"))
