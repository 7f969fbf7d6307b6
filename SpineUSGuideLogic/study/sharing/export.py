"""A copy of a folder of scans and labels that holds the sectors and their calibration, and nothing else."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import InputError
from ...imaging.native import NativeFrames
from ...imaging.scan import PICTURE_TO_RAS, USUAL_RATE
from ...imaging.spacing import with_spacing
from ...io.dataset import SIMULATOR, SOURCES, Label, read_labels, write_labels
from ...io.dataset_frames import fitted_mask
from ...io.folders import MASKS
from ...io.tables import name_key
from ...io.write import write_label_frames, write_plus_sequence, write_volume
from ...reports.page import Page
from ..agreement.reference import level_named
from ..annotation.catalogue import Catalogue, Place
from .masking import Masking, mask_scan
from .pseudonyms import Key

CONTACT_SHEET = "contact-sheet.html"
_Shown = tuple[Image.Image, str]


def share_steps(
    catalogue: Catalogue, out: Path, key_file: Path, keep_text: bool = False
) -> Generator[float, None, list[str]]:
    """Returns why each scan that was left out was. The key is saved before any file that needs it."""
    folder, entries = catalogue.folder, catalogue.entries
    _check_places(folder.resolve(), out.resolve(), key_file.resolve())
    key, labels, of_file = Key(key_file), read_labels(folder, may_be_empty=True), defaultdict[str, list[Label]](list)
    for label in labels:
        of_file[label.file].append(label)
    subjects = {
        file: key.pseudonym("subject", entry.subject, name_key(entry.subject)) for file, entry in entries.items()
    }
    names = {
        file: f"{subject}/{key.pseudonym('scan', file, f'{subject}/{file}')}" for file, subject in subjects.items()
    }
    raters = {
        name: key.pseudonym("rater", name, name.casefold())
        for label in labels
        if (name := label.rater) and name != SIMULATOR
    }
    key.save()
    problems, rows = list(catalogue.errors), list[Label]()
    of_clips, of_stills = list[_Shown](), list[_Shown]()
    problems += [f"the labels of {file}, which is not among the scans" for file in of_file if file not in names]
    # In the order of the new names: that of the old ones would show in the rows, and in the files' times.
    for count, file in enumerate(sorted(names, key=names.__getitem__), 1):
        own = of_file[file] or [replace(catalogue.new_label(Place(file, 0), ""), rater=None)]
        try:
            frames = catalogue.frames(file)
            labelled_mm = [label.spacing_mm for label in own if label.spacing_mm]
            masking = mask_scan(frames, any(label.layout == "beam" for label in own), keep_text, labelled_mm)
            kept = masking.kept
            # A mask that was painted over a copy of the screen may hold its text.
            label_of = {label.mask: label for label in own if label.mask}
            masks = {mask: fitted_mask(folder, label_of[mask], frames) * kept for mask in sorted(label_of)}
        except InputError as error:
            problems.append(f"{file}: {error}")
            continue
        name = _write_scan(out, names[file], frames, masking)
        caption = f"{name} (text was blanked)" if masking.has_blanked_text else name
        moved = {mask: f"{MASKS}/{names[file]}-{number}.nrrd" for number, mask in enumerate(masks)}
        for mask, values in masks.items():
            write_label_frames(out / moved[mask], frames.stacked(values) if len(values) > 1 else values, PICTURE_TO_RAS)
        if not masking.may_keep_labelled_spacing:
            own = [replace(label, spacing_mm=None) for label in own]
        for label in map(_without_free_text, own):
            rater, mask_file = raters.get(label.rater or "", label.rater), moved.get(label.mask or "")
            rows.append(replace(label, file=name, subject=subjects[file], rater=rater, mask=mask_file))
        if len(frames) == 1:
            of_stills.append((_thumbnail(frames, masking.brightest * kept), caption))
        else:
            of_clips.append(
                (_thumbnail(frames, masking.brightest * kept), f"{caption}: the brightest of {len(frames)} frames")
            )
            of_clips.append((_thumbnail(frames, masking.mean * kept), "and their mean"))
        yield count / len(names)
    if not rows:
        raise InputError(f"nothing could be exported: {problems[0]}")
    _write_contact_sheet(out, of_clips + of_stills)
    write_labels(out, rows)
    return problems


def _check_places(folder: Path, out: Path, key_file: Path) -> None:
    if key_file.is_relative_to(out):
        raise InputError(f"{key_file}: the key must be kept outside the folder that is shared")
    if out.is_relative_to(folder) or folder.is_relative_to(out):
        raise InputError(f"{out}: the export needs a folder apart from the scans")
    if any(out.glob("*")):
        raise InputError(f"{out}: it is not empty, and what it holds would be shared too. Choose a new folder")


def _write_scan(out: Path, name: str, frames: NativeFrames, masking: Masking) -> str:
    """Returns `name` with its extension."""
    scan, kept = frames.scan, masking.kept
    pixels = np.fromiter((frame * kept for frame in frames), np.dtype((np.uint8, kept.shape)), len(frames))
    if scan.volume:
        write_volume(out / (name := f"{name}.nrrd"), frames.stacked(pixels), scan.volume.ijk_to_ras, scan.volume.fan)
    elif len(scan) == 1 and not any(scan.flipped):
        to_ras = with_spacing(PICTURE_TO_RAS, np.array(masking.spacing_mm or (1.0, 1.0)))
        write_volume(out / (name := f"{name}.nrrd"), pixels, to_ras, face=masking.face)
    else:
        poses, times = zip(*((frame.pixel_to_ras, frame.time) for frame in scan), strict=True)
        seconds = np.arange(len(scan)) / USUAL_RATE if None in times else np.subtract(times, times[0])  # never a date
        tracked = poses if masking.spacing_mm and any(pose is not None for pose in poses) else None
        write_plus_sequence(
            out / (name := f"{name}.igs.mha"), pixels, tracked, seconds, masking.spacing_mm, scan.flipped, masking.face
        )
    return name


def _thumbnail(frames: NativeFrames, pixels: np.ndarray) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(frames.turn.apply(pixels)))
    picture.thumbnail((800, 800))
    return picture


def _write_contact_sheet(out: Path, pictures: list[_Shown]) -> None:
    page = Page(out, "Contact sheet")
    page.text(
        "Text that was found on the echoes is blanked, but some may have been missed: look at every picture. "
        "Of a clip or volume, the left picture shows bright text from any frame, and the right one text that stays."
    )
    page.warning(
        "If any names a patient, delete this whole export, because this page shows it too. Move that scan out of your "
        "folder (the key tells which it is), and export again."
    )
    page.gallery(pictures, columns=2)
    page.write(CONTACT_SHEET)


def _without_free_text(label: Label) -> Label:
    probe = label.probe if label.probe in ("curved", "linear") else None
    source = label.source if label.source in SOURCES else None
    borders = " ".join(name for name in ("lamina", "facet", "midline") if name in (label.borders or ""))
    try:
        level = level_named(label.level or "")
    except InputError:
        level = None
    anatomy = label.anatomy if label.rater == SIMULATOR else None
    return replace(label, other={}, anatomy=anatomy, level=level, borders=borders or None, probe=probe, source=source)
