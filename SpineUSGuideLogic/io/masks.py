"""Mask files, which hold numbers or colours. One that could be read in two ways is refused until a label map says."""

import re
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from ..errors import InputError, about
from .formats import Format, format_of
from .read import read_stored
from .readers.spool import whole

LABEL_MAP = "labelmap.txt"  # as CVAT exports it, with a line such as nerve:48,112,32:: for each class
_CLASS_LISTS = ("label_names.txt", "class_names.txt")  # as labelme exports them, with a name on each line
_NERVE_NAMES = {"background": 0, "nerv|plexus": 1, "vessel|arter|vein": 2}
_BONE_NAMES = {"background": 0, "bone": 1}
_VESSEL = ((2,), (0, 128, 0))  # our own number, and the second colour of LabelMe
_LABELME_COLOURS = [[128.0 * (at >> bit & 1) for bit in range(3)] for at in range(8)]
_MOST_CLASSES = 8  # more values than this come from soft edges or compression
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # JPEG keeps it sharper than the colour
Colour = tuple[float, ...]  # red, green and blue, or one number


def read_mask(path: Path, bone: bool = False) -> np.ndarray:
    """Reads a mask as (k, j, i): 0 background, 1 nerve or bone, 2 vessel. With `bone`, all but black is bone."""
    with about(path):
        pixels = _pixels(path)
        areas = _areas(pixels)
        if len(areas) > _MOST_CLASSES and (pixels.max() > 64 or pixels.dtype.kind == "f"):
            areas = _areas(pixels := _with_hard_edges(pixels))
        classes = _usual_classes(areas, pixels[..., 0].size, bone) | _label_map(path, bone)
        if any(classes.get(colour) is None for colour in areas):
            found = "; ".join(",".join(map("{:g}".format, colour)) + f" ({areas[colour]} pixels)" for colour in areas)
            raise InputError(
                f"it is not clear what its values mean: {found}. Put a {LABEL_MAP} beside the masks, with a line such "
                f"as background:0,0,0 for each value, named background, {'or bone' if bone else 'nerve or vessel'}"
            )
    mask = np.zeros(pixels.shape[:3], np.uint8)
    for colour in {*areas, (0,)}:
        mask[(pixels == colour).all(axis=-1)] = classes.get(colour) or 0
    return mask


def class_named(name: str, bone: bool = False) -> int | None:
    names = _BONE_NAMES if bone else _NERVE_NAMES
    classes = [value for pattern, value in names.items() if re.search(pattern, name, re.IGNORECASE)]
    return classes[0] if len(classes) == 1 else None


def _pixels(path: Path) -> np.ndarray:
    """Reads (k, j, i, channel). What is transparent is black, and so black paint on a transparent layer is white."""
    pixels = whole(read_stored(path).voxels)
    if format_of(path) is Format.PICTURE and len(pixels) == 1:
        with Image.open(path) as picture:
            if picture.mode in ("P", "LA", "RGB", "RGBA"):
                colours, alpha = np.split(np.array(picture.convert("RGBA"))[None], [3], axis=-1)
                painted = alpha > alpha.max() / 2
                pixels = (colours if painted.all() or (colours * painted).any() else np.uint8(255)) * painted
    return pixels[..., None] if pixels.ndim == 3 else pixels[..., : 3 if pixels.shape[3] >= 3 else 1]


def _areas(pixels: np.ndarray) -> dict[Colour, int]:
    """Counts the pixels of each colour but black."""
    marked = pixels[pixels.any(axis=-1)]
    codes = marked @ 256.0 ** np.arange(pixels.shape[3])  # far quicker to sort than rows
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    return dict(zip(map(_colour, marked[firsts].tolist()), counts.tolist(), strict=True))


def _colour(channels: list[float]) -> Colour:
    return tuple(channels[:1] if len(set(channels)) == 1 else channels)


def _with_hard_edges(pixels: np.ndarray) -> np.ndarray:
    """A mask of one colour, cut at half of its brightness."""
    weights, strength = _LUMA[-pixels.shape[3] :], pixels.max(axis=-1)
    colour = np.median(pixels[strength > strength.max() / 2], axis=0)
    share = pixels @ weights / (colour @ weights)
    level = ndimage.morphological_gradient(share, (1, 5, 5)) < 0.05
    other_grey = level & (share > 0.15) & (np.abs(share - 1) > 0.15)
    other_hue = np.abs(pixels - strength[..., None] * (colour / colour.max())).max(axis=-1) > colour.max() / 2
    if other_grey.any() or ndimage.binary_erosion(other_hue, np.ones((1, 3, 3))).any():
        raise InputError("it has several colours with soft edges. Save it as PNG, painted with a hard brush")
    return (share > 0.5)[..., None] * (colour if pixels.dtype.kind == "f" else colour.round())


def _usual_classes(areas: dict[Colour, int], size: int, bone: bool) -> dict[Colour, int]:
    """Names the colours that need no label map. CVAT gives a class any colour, so green alone is no vessel."""
    if max(areas.values(), default=0) > size / 2:  # that one may be the background
        return {}
    if bone:
        return dict.fromkeys(areas, 1)
    vessels = [colour for colour in areas if colour in _VESSEL or (colour == (0, 255, 0) and len(areas) > 1)]
    others = [colour for colour in areas if colour not in vessels]
    green = any(len(colour) == 3 and colour[1] > max(colour[::2]) for colour in others)
    return dict.fromkeys(vessels, 2) | dict.fromkeys(others if len(others) == 1 and not green else (), 1)


def _label_map(mask: Path, bone: bool) -> dict[Colour, int | None]:
    """Reads the label map in the mask's folder, or above it, where CVAT puts it. Other names have no class."""
    for path in (folder / LABEL_MAP for folder in mask.absolute().parents[:2]):
        if path.is_file():
            text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")  # which reads UTF-16 too
            lines = re.findall(r"(?m)^([^#:\n]+):[ \t]*(\d+(?:[, ]+\d+)*)", text)
            return {_colour([*map(int, re.findall(r"\d+", rgb))]): class_named(name, bone) for name, rgb in lines}
    for path in (folder / name for folder in mask.absolute().parents[:2] for name in _CLASS_LISTS):
        if path.is_file():
            names = path.read_text("utf-8-sig", errors="replace").splitlines()[: len(_LABELME_COLOURS)]
            classes = [class_named(name, bone) for name in names]
            return {key: kind for at, kind in enumerate(classes) for key in ((at,), _colour(_LABELME_COLOURS[at]))}
    return {}
