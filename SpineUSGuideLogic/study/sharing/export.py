"""A copy of a folder of scans and labels that holds the sectors and their calibration, and nothing else."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import InputError
from ...imaging.scan import PICTURE_TO_RAS, USUAL_RATE
from ...imaging.spacing import with_spacing
from ...io.dataset import SEEN, SIMULATOR, SOURCES, Label, read_labels, write_labels
from ...io.dataset_frames import fitted_mask
from ...io.folders import MASKS
from ...io.identity import content_mark
from ...io.write import write_label_frames, write_plus_sequence, write_volume
from ...reports.page import Page
from ..annotation.catalogue import Catalogue, Place
from ..cohort.naming import setting_of
from ..cohort.roster import Entry
from ..cohort.workers import THIS_PROCESS, Workers
from ..spelling import level_or_none
from .masking import Masking, mask_scan
from .pseudonyms import Key

CONTACT_SHEET = "contact-sheet.html"
_Shown = tuple[Image.Image, str]
_Task = tuple[Catalogue, list[Label], str]  # of one scan, with its new name but no extension


def share_steps(
    catalogue: Catalogue,
    out: Path,
    key_file: Path,
    keep_text: bool = False,
    roster: Sequence[Entry] = (),
    workers: Workers = THIS_PROCESS,
) -> Generator[float, None, list[str]]:
    """Returns why each scan that could not be exported was left out. The key is saved before any file that needs it.

    The `roster` of a cohort has the scans that the user left out of the study, and whose the others are.
    """
    unclear = {entry.file: why for entry in roster if entry.use and (why := entry.naming.doubts.get("subject"))}
    folder, unwanted = catalogue.folder, {entry.file for entry in roster if not entry.use} | unclear.keys()
    _check_places(folder.resolve(), out.resolve(), key_file.resolve())
    key, of_file = Key(key_file), defaultdict[str, list[Label]](list)
    labels = [label for label in read_labels(folder, may_be_empty=True) if label.file and label.file not in unwanted]
    for label in labels:
        of_file[label.file].append(label)
    listed = {one.file: one.naming.subject for one in roster if one.named_by == "user" or one.file not in of_file}
    whose = {file: listed.get(file) or one.subject for file, one in catalogue.entries.items() if file not in unwanted}
    site = setting_of(folder.resolve().name) or setting_of(folder.resolve().parent.name)  # as in Leeds/scans
    marks = defaultdict[str, set[str]](set)
    for file, subject in whose.items():
        marks[subject].add(content_mark(folder / file))
    subjects = {file: key.subject(name, site, marks[name]) for file, name in whose.items()}
    names = {file: f"{name}/{key.pseudonym('scan', file, f'{name}/{file}')}" for file, name in subjects.items()}
    raters = {
        name: key.pseudonym("rater", name, name.casefold())
        for label in labels
        if (name := label.rater) and name != SIMULATOR
    }
    key.save()
    problems, rows = [*catalogue.errors, *(f"{file}: {why}" for file, why in unclear.items())], list[Label]()
    of_clips, of_stills = list[_Shown](), list[_Shown]()
    problems += [f"the labels of {file}, which is not among the scans" for file in of_file if file not in names]
    # In the order of the new names: that of the old ones would show in the rows, and in the files' times.
    files = sorted(names, key=names.__getitem__)
    tasks = [(Catalogue(folder, {file: catalogue.entries[file]}, []), of_file[file], names[file]) for file in files]
    exports = workers.map(partial(_export, out, keep_text), tasks, lambda _task: "its export crashed")
    for count, (file, exported) in enumerate(zip(files, exports, strict=True), 1):
        if isinstance(exported, str):
            problems.append(f"{file}: {exported}")
            continue
        own, pictures = exported
        rows += [replace(one, subject=subjects[file], rater=raters.get(one.rater or "", one.rater)) for one in own]
        (of_stills if len(pictures) == 1 else of_clips).extend(pictures)
        yield count / len(files)
    if not rows:
        raise InputError(
            f"nothing could be exported: {problems[0] if problems else 'every scan is left out of the study'}"
        )
    _write_contact_sheet(out, of_clips + of_stills)
    write_labels(out, rows)
    return problems


def _export(out: Path, keep_text: bool, task: _Task) -> tuple[list[Label], list[_Shown]] | str:
    """Writes one scan and its masks. Returns its labels and its pictures for the contact sheet, or else why not."""
    catalogue, labels, stem = task
    (file,) = catalogue.entries
    own = labels or [replace(catalogue.new_label(Place(file, 0), ""), rater=None)]
    try:
        frames = catalogue.frames(file)
        labelled_mm = [label.spacing_mm for label in own if label.spacing_mm]
        masking = mask_scan(frames, any(label.layout == "beam" for label in own), keep_text, labelled_mm)
        # A mask that was painted over a copy of the screen may hold its text.
        painted_on = masking.kept if masking.frames.axis == frames.axis else True
        label_of = {label.mask: label for label in own if label.mask}
        masks = {mask: fitted_mask(catalogue.folder, label_of[mask], frames) * painted_on for mask in sorted(label_of)}
    except InputError as error:
        return str(error)
    name = _write_scan(out, stem, masking)
    moved = {mask: f"{MASKS}/{stem}-{number}.nrrd" for number, mask in enumerate(masks)}
    for mask, values in masks.items():
        write_label_frames(out / moved[mask], frames.stacked(values) if len(values) > 1 else values, PICTURE_TO_RAS)
    if not masking.may_keep_labelled_spacing:
        own = [replace(label, spacing_mm=None) for label in own]
    own = [replace(label, file=name, mask=moved.get(label.mask or "")) for label in map(_without_free_text, own)]
    caption = f"{name} (text was blanked)" if masking.has_blanked_text else name
    brightest = _thumbnail(masking, masking.overview.brightest)
    if len(frames) == 1:
        return own, [(brightest, caption)]
    mean = _thumbnail(masking, masking.overview.mean)
    return own, [(brightest, f"{caption}: the brightest of {len(masking.frames)} frames"), (mean, "and their mean")]


def _check_places(folder: Path, out: Path, key_file: Path) -> None:
    if key_file.is_relative_to(out):
        raise InputError(f"{key_file}: the key must be kept outside the folder that is shared")
    if out.is_relative_to(folder) or folder.is_relative_to(out):
        raise InputError(f"{out}: the export needs a folder apart from the scans")
    if any(out.glob("*")):
        raise InputError(f"{out}: it is not empty, and what it holds would be shared too. Choose a new folder")


def _write_scan(out: Path, name: str, masking: Masking) -> str:
    """Returns `name` with its extension."""
    scan, pixels = masking.frames.scan, masking.pixels()
    if scan.volume:
        write_volume(out / (name := f"{name}.nrrd"), pixels, scan.volume.ijk_to_ras, scan.volume.fan)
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


def _thumbnail(masking: Masking, pixels: np.ndarray) -> Image.Image:
    picture = Image.fromarray(np.ascontiguousarray(masking.frames.turn.apply(pixels * masking.kept)))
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
    level = level_or_none(label.level or "")
    seen = label.posterior_seen if set((label.posterior_seen or "").split()) <= set(SEEN.values()) else None
    return replace(
        label, other={}, level=level, borders=borders or None, probe=probe, source=source, posterior_seen=seen
    )
