"""Mask files, which hold either numbers or colours."""

from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import InputError
from .formats import Format, format_of
from .read import read_stored
from .readers.spool import whole


def read_mask(path: Path) -> np.ndarray:
    """k, j, i: 2 where the file has 2 or green, 1 where it has any other value, and 0 elsewhere."""
    try:
        values = whole(read_stored(path).voxels)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if format_of(path) is Format.PICTURE and len(values) == 1:
        with Image.open(path) as picture:
            values = np.asarray(picture.convert("RGB"))[None] if picture.mode in ("P", "RGB", "RGBA") else values
    if values.ndim == 4 and values.shape[3] < 3:
        values = values[..., 0]
    elif values.ndim == 4:
        red, green, blue = np.moveaxis(values[..., :3], -1, 0)
        values = np.where(green > np.maximum(red, blue), 2, red | green | blue)
    return (values > 0).view(np.uint8) + (values == 2)
