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
from ...imaging.sector_finding.sector_fit import hold_geometry
from ...imaging.spacing import with_spacing
from ...io.dataset import SIMULATOR, SOURCES, Label, read_labels, write_labels
from ...io.dataset_frames import fitted_mask
from ...io.folders import MASKS
from ...io.tables import name_key
from ...io.write import write_label_frames, write_plus_sequence, write_volume
from ...reports.page import Page
from ..agreement.reference import level_named
from ..annotation.catalogue import Catalogue, Place
from .pseudonyms import Key

CONTACT_SHEET = "contact-sheet.html"
_DARK = 32  # the grey levels of a black far field
_Shown = tuple[Image.Image, str]


def share_steps(catalogue: Catalogue, out: Path, key_file: Path) -> Generator[float, None, list[str]]:
    """Returns why each scan that was left out was. The key is saved before any file that needs it."""
    folder, entries = catalogue.folder, catalogue.entries
    _check_places(folder.resolve(), out.resolve(), key_file.resolve())
    key, labels, of_file = Key(key_file), read_labels(folder, may_be_empty=True), defaultdict[str, list[Label]](list)
    for label in labels:
        of_file[label.file].append(label)
    subjects = {file: key.pseudonym("subject", each.subject, name_key(each.subject)) for file, each in entries.items()}
    names = {
        file: f"{subject}/{key.pseudonym('scan', file, f'{subject}/{file}')}" for file, subject in subjects.items()
    }
    raters = {
        name: key.pseudonym("rater", name, name.casefold())
        for each in labels
        if (name := each.rater) and name != SIMULATOR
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
            brightest, mean = _projections(frames)
            kept = _sector_of(frames, brightest, beam=any(each.layout == "beam" for each in own))
            # A mask that was painted over a copy of the screen may hold its text.
            label_of = {label.mask: label for label in own if label.mask}
            masks = {mask: fitted_mask(folder, label_of[mask], frames) * kept for mask in sorted(label_of)}
        except InputError as error:
            problems.append(f"{file}: {error}")
            continue
        name = _write_scan(out, names[file], frames, kept)
        moved = {mask: f"{MASKS}/{names[file]}-{number}.nrrd" for number, mask in enumerate(masks)}
        for mask, values in masks.items():
            write_label_frames(out / moved[mask], frames.stacked(values) if len(values) > 1 else values, PICTURE_TO_RAS)
        for each in map(_without_free_text, own):
            rater, mask_file = raters.get(each.rater or "", each.rater), moved.get(each.mask or "")
            rows.append(replace(each, file=name, subject=subjects[file], rater=rater, mask=mask_file))
        if len(frames) == 1:
            of_stills.append((_thumbnail(frames, brightest * kept), name))
        else:
            of_clips.append((_thumbnail(frames, brightest * kept), f"{name}: the brightest of {len(frames)} frames"))
            of_clips.append((_thumbnail(frames, mean * kept), "and their mean"))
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


def _projections(frames: NativeFrames) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's brightest value, and its mean."""
    brightest, total = np.array(frames[0]), np.zeros(frames[0].shape, np.uint32)
    for pixels in frames:
        np.maximum(brightest, pixels, out=brightest)
        total += pixels
    return brightest, (total // len(frames)).astype(np.uint8)


def _sector_of(frames: NativeFrames, brightest: np.ndarray, beam: bool) -> np.ndarray:
    if beam:
        return np.ones_like(brightest, bool)
    # A reconstructed volume's sector differs from slice to slice, and only the brightest values show all of it.
    plane = hold_geometry([brightest] if frames.scan.volume else frames, None, frames.turn).plane(brightest)
    if plane.sector is None:
        raise InputError("no ultrasound sector was found in it")
    kept = plane.shown_mask()
    # Scanners export their page of patient details among the stills, and its box passes for a linear probe's sector.
    levels = np.bincount(brightest[kept], minlength=256)
    if len(frames) == 1 and levels[_DARK:].max() > levels.sum() / 3:
        raise InputError("much of it is one flat grey, so it may be a page of text and not ultrasound")
    return kept


def _write_scan(out: Path, name: str, frames: NativeFrames, kept: np.ndarray) -> str:
    """Returns `name` with its extension."""
    scan, pixels = (
        frames.scan,
        np.fromiter((each * kept for each in frames), np.dtype((np.uint8, kept.shape)), len(frames)),
    )
    if scan.volume:
        write_volume(out / (name := f"{name}.nrrd"), frames.stacked(pixels), scan.volume.ijk_to_ras, scan.volume.fan)
    elif len(scan) == 1 and not any(scan.flipped):
        to_ras = with_spacing(PICTURE_TO_RAS, np.array(scan.spacing_mm or (1.0, 1.0)))
        write_volume(out / (name := f"{name}.nrrd"), pixels, to_ras)
    else:
        poses, times = zip(*((each.pixel_to_ras, each.time) for each in scan), strict=True)
        seconds = np.arange(len(scan)) / USUAL_RATE if None in times else np.subtract(times, times[0])  # never a date
        tracked = poses if any(each is not None for each in poses) else None
        write_plus_sequence(out / (name := f"{name}.igs.mha"), pixels, tracked, seconds, scan.spacing_mm, scan.flipped)
    return name


def _thumbnail(frames: NativeFrames, pixels: np.ndarray) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(frames.turn.apply(pixels)))
    picture.thumbnail((800, 800))
    return picture


def _write_contact_sheet(out: Path, pictures: list[_Shown]) -> None:
    page = Page(out, "Contact sheet")
    page.text(
        "Look for text in every picture: what is inside the sector is exported. Of a clip or volume, the left picture "
        "shows bright text from any frame, and the right one text that stays."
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
    return replace(label, other={}, level=level, borders=borders or None, probe=probe, source=source)
