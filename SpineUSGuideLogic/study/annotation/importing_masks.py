"""Nerves that a group has outlined already: masks beside their images, and the exports of labelme and CVAT."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from ...errors import InputError, parsing
from ...imaging.native import NativeFrames
from ...imaging.scan import scan_id
from ...io.dataset import Label, read_labels
from ...io.dataset_frames import fitted_mask
from ...io.drawn_shapes import Drawing, read_drawings
from ...io.formats import format_of
from ...io.masks import class_named
from ...io.read import read_scan
from ..cohort.naming import names_a_person, understand
from .catalogue import Place
from .importing import Imported
from .label_book import LabelBook
from .nerve_labels import is_own_mask, save_mask

_IMAGES = re.compile(r"images?|imgs?|jpegimages|frames", re.IGNORECASE)
_MASKS = re.compile(r"masks?|labels|segmentations?|segmentationclass(png)?|ground[-_ ]?truth", re.IGNORECASE)
_NEITHER = re.compile(r"\..*|segmentation(object.*|classvisualization|classnpy)|label_viz", re.IGNORECASE)
_MASK_ENDING = re.compile(r"[-_ .](mask|seg|segmentation|label|gt)$", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:\D*/)?(?!(?:19|20)\d\d(?:\d{4})?\D)([^\W_]*\d[^\W_]*)[-_ ][^/]*$")  # but not dated
_OF_LABELME = {"img": "", "label": "_mask"}  # in the folder that labelme_export_json makes for each picture


def pictures_and_masks(folder: Path) -> tuple[list[str], list[str]]:
    """The files in it and below, told apart by their names and their folders'."""
    pictures, masks = list[str](), list[str]()
    for path in sorted(folder.rglob("*")):
        file = path.relative_to(folder).as_posix()
        *folders, name = *path.relative_to(folder).parts[:-1], scan_id(path.name)
        if path.is_file() and not any(map(_NEITHER.fullmatch, [*folders, path.stem])) and format_of(path):
            is_mask = any(map(_MASKS.fullmatch, folders)) or _MASK_ENDING.search(name + _OF_LABELME.get(name, ""))
            if not is_own_mask(file):
                (masks if is_mask else pictures).append(file)
    return pictures, masks


def subjects_of_pictures(files: Sequence[str]) -> dict[str, str]:
    """A name such as Pz003-002 is the second picture of Pz003."""
    subjects, keys = {}, [_key(file) for file in files]
    for file, key, naming in zip(files, keys, understand([f"{key}.png" for key in keys]), strict=True):
        numbered = None if names_a_person(key) else _NUMBERED.match(key)
        subjects[file] = numbered[1] if numbered else naming.subject or key
    return subjects


def import_masks(folder: Path, rater: str, nerve_names: Collection[str] = ()) -> Imported:
    """`nerve_names` are labels of an export that mean a nerve; others are then left out. No label is replaced."""
    book, found, known = LabelBook(folder, rater), Imported(), read_labels(folder, may_be_empty=True)
    pictures, masks = pictures_and_masks(folder)
    subjects, in_use = subjects_of_pictures(pictures), {label.mask for label in known}
    outlined = {label.file for label in book.own.values() if label.mask}
    sources = defaultdict[str, list[str | Drawing]](list)
    for name, source in _sources(folder, [mask for mask in masks if mask not in in_use], found.problems):
        if len(matches := _pictures_named(name, pictures)) == 1:
            sources[matches[0]].append(source)
        else:
            found.problems.append(f"{name}: {'several pictures have' if matches else 'no picture has'} its name")
    drawings = [source for given in sources.values() for source in given if isinstance(source, Drawing)]
    classes = _classes({label for drawing in drawings for label, _ in drawing.regions}, nerve_names)
    for file, given in sources.items():
        if file in outlined:
            found.kept += 1
            continue
        label = Label(file, subjects[file], rater=book.rater, mask_shows="nerve", source="imported")
        try:
            for place, row in _labels(folder, label, given, classes):
                earlier = book.rows.get(place)
                found.labels[place] = replace(earlier, mask=row.mask, mask_shows="nerve") if earlier else row
        except InputError as error:
            found.problems.append(f"{file}: {error}")
    found.kept += sum(mask in in_use for mask in masks)
    book.put(found.labels)
    return found


def _sources(folder: Path, masks: Sequence[str], problems: list[str]) -> Iterator[tuple[str, str | Drawing]]:
    yield from ((mask, mask) for mask in masks)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".json", ".xml") and "/." not in f"/{path.relative_to(folder).as_posix()}":
            try:
                drawings = read_drawings(path)
            except InputError as error:
                problems.append(str(error))
                continue
            beside = path.relative_to(folder).parent.as_posix()
            for drawing in drawings:
                name = PurePosixPath(beside, drawing.picture.replace("\\", "/"))
                # A picture without a region may be one that nobody has got to yet.
                yield from [(name.as_posix(), drawing)] * bool(drawing.regions)


@cache
def _key(file: str) -> str:
    """What a picture and its mask have in common."""
    *folders, name = PurePosixPath(file).parts
    folders = [part for part in folders if not (_IMAGES.fullmatch(part) or _MASKS.fullmatch(part) or part == "..")]
    if (name := scan_id(name)) in _OF_LABELME and folders:
        return "/".join(folders).removesuffix("_json")
    return "/".join([*folders, _MASK_ENDING.sub("", name)])


def _pictures_named(name: str, pictures: Sequence[str]) -> list[str]:
    """By the whole path if that finds any, or else by the file's name alone."""
    wanted, keys = _key(name).casefold(), {file: _key(file).casefold() for file in pictures}
    by_path = [file for file, key in keys.items() if key == wanted]
    return by_path or [file for file, key in keys.items() if _could_be_same(key, wanted)]


def _could_be_same(key: str, other: str) -> bool:
    """Not P01/right and P02/right: every subject may have a picture of that name."""
    (folder, _, name), (other_folder, _, other_name) = key.rpartition("/"), other.rpartition("/")
    numbers, other_numbers = (set(map(int, re.findall(r"\d+", text))) for text in (folder, other_folder))
    return name == other_name and (numbers <= other_numbers or other_numbers <= numbers)


def _classes(labels: set[str], nerve_names: Collection[str]) -> dict[str, int]:
    named = {name.strip().casefold() for name in nerve_names}
    if unused := named - {label.casefold() for label in labels}:
        raise InputError(
            f"no outline is labelled {min(unused)!r}. The labels are: {', '.join(sorted(labels)) or 'none'}"
        )
    classes = {label: 1 if label.casefold() in named else class_named(label) for label in labels}
    if not named and (unclear := sorted(label for label in labels if classes[label] is None)):
        raise InputError(
            f"it is not clear whether these labels are nerves: {', '.join(unclear)}. Name those that are (--nerve "
            f"LABEL, or Nerve labels in Slicer), and the rest are left out. All labels: {', '.join(sorted(labels))}"
        )
    return {label: value or 0 for label, value in classes.items()}


def _labels(
    folder: Path, label: Label, sources: Sequence[str | Drawing], classes: dict[str, int]
) -> Iterator[tuple[Place, Label]]:
    """Of a file with several frames, those that have an outline."""
    frames = NativeFrames(read_scan(folder / label.file))
    drawings = [one for one in sources if isinstance(one, Drawing)]
    if len(drawings or sources) > 1:
        raise InputError("it is outlined in more than one file. Keep one, or import them for different raters")
    mask = save_mask(folder, label, _painted(drawings[0], frames, classes)) if drawings else str(sources[0])
    label = replace(label, mask=mask)
    masks = fitted_mask(folder, label, frames)
    if len(frames) == 1:
        yield Place(label.file, 0), label
    elif len(masks) == 1:
        raise InputError(f"it has {len(frames)} frames, and its mask does not say which of them it is of")
    else:
        for index in np.flatnonzero(masks.any(axis=(1, 2))).tolist():
            yield Place(label.file, index), replace(label, frame=index, axis="ijk"[frames.axis])


def _painted(drawing: Drawing, frames: NativeFrames, classes: dict[str, int]) -> np.ndarray:
    if drawing.shape != (shape := frames[0].shape):
        raise InputError(
            f"it is {shape[1]} by {shape[0]} pixels, and was outlined at {drawing.shape[1]} by {drawing.shape[0]}"
        )
    mask = np.zeros(shape, np.uint8)
    for label, paint in sorted(drawing.regions, key=lambda region: -classes[region[0]]):
        if classes[label]:
            with parsing(f"its outline {label!r} is damaged", OSError):
                mask[paint(drawing.shape)] = classes[label]
    return mask
