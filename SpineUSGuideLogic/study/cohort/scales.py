"""Comparing a cohort's scales before it is analysed, and asking once for each depth setting that lacks one."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...guidance.calibration import sources_of
from ...imaging.calibration.cohort import ONE_SPACING_FOR_ALL, FittedScan, at_other_settings, disputed_radii, grouped
from ...imaging.calibration.record import SAME_SCALE
from ...imaging.calibration.recorded import calibrate_scan
from ...io.dataset import LABELS_FILE
from ...io.folders import folder_meant
from ...io.formats import Format, format_of
from ...io.scanner_file import depth_setting_from
from ...io.tables import number_or_none, read_table
from .batch import Task
from .workers import THIS_PROCESS, Workers

_BARE = (Format.PICTURE, Format.VIDEO)  # which hold no scale
_SCREENS = (*_BARE, Format.DICOM)
_FRAMES_FITTED = 8
_FITS_KEPT = 2000  # for the analysis, at about 85 kB each. Further scans are fitted again
_NEEDED = {"scale": "spacing_mm", "face": "face"}  # by their keys in a result


def scale_steps(
    tasks: Sequence[Task], inputs: Iterable[str | Path], thorough: bool, workers: Workers = THIS_PROCESS
) -> Generator[float, None, list[Task]]:
    """The tasks with the spacing that their folder's labels give them, and with the doubts that other scans raise.

    Pictures, videos and DICOM files are always compared. If `thorough` all files are, which reads volumes twice.
    """
    labelled, tasks, doubts = _labelled_spacings(inputs), list(tasks), dict[str, str]()
    compared, share_a_spacing = list[Task](), set[str]()
    for index, (name, _, options, *_) in enumerate(tasks):
        own, for_all, format = labelled[Path(name).resolve()], options.spacing_mm, format_of(Path(name))
        has_scale = own or for_all or format not in _BARE
        if own and not for_all:
            tasks[index] = tasks[index]._replace(options=replace(options, spacing_mm=(own[0], own[0])))
        used = for_all[:2] if for_all else own[:1]
        if other := next((mm for mm in own if abs(used[-1] / mm - 1) > SAME_SCALE), None):
            doubts[name] = f"The spacing is {used[0]:g} mm, but also {other:g} in {LABELS_FILE}, so there is no depth."
        elif len(tasks) > 1 and has_scale and (thorough or format in _SCREENS):
            compared.append(tasks[index])
        if for_all and not own and format in _SCREENS:
            share_a_spacing.add(name)
    scans, kept = list[FittedScan](), dict[str, dict]()
    for index, (scan, fits) in enumerate(workers.map(_fitted, compared, crashed=lambda _task: (None, {}))):
        scans += [scan] if scan else []
        kept[compared[index].name] = fits if index < _FITS_KEPT else {}
        yield (index + 1) / len(compared)
    doubts |= dict.fromkeys(
        at_other_settings(scan for scan in scans if scan.name in share_a_spacing), ONE_SPACING_FOR_ALL
    )
    radii = disputed_radii(scan for scan in scans if scan.name not in doubts)
    for index, task in enumerate(tasks):
        settings = replace(task.options.settings, doubt=doubts.get(task.name), probe_radius_mm=radii.get(task.name))
        tasks[index] = task._replace(options=replace(task.options, settings=settings), fits=kept.get(task.name))
    return tasks


def questions(results: Iterable[dict[str, Any]]) -> list[str]:
    """One line for each screen and depth setting whose scans lack a scale or a face."""
    lacking = [
        (depth_setting_from(result["depth_setting"]), result["input"], missing)
        for result in results
        if (missing := [word for word, key in _NEEDED.items() if not result.get(key)]) and result.get("depth_setting")
    ]
    lines = []
    for group in grouped(lacking, lambda one, other: one[0].matches(other[0])):
        (setting, example, _), words = group[0], dict.fromkeys(word for *_, missing in group for word in missing)
        lines.append(f"{len(group)} scan(s) like {example} ({setting.describe()}) have no {' and no '.join(words)}.")
    if lines:
        lines.append(
            "Settle each of these once: click on its scan under Face and scale in Slicer and press Save, or run "
            "`spineusguide scanner PROFILE SCAN --marks ROW ROW MM --face COLUMN ROW`. Then run again with it."
        )
    return lines


def _labelled_spacings(inputs: Iterable[str | Path]) -> defaultdict[Path, list[float]]:
    """A file has one for each of its frames and raters."""
    spacings = defaultdict(list)
    for folder in filter(None, (folder_meant(Path(name)) for name in inputs)):
        with suppress(InputError):  # a table of that name may be missing or the user's own, and is no reason to stop
            for _, row in read_table(folder / LABELS_FILE, ["file"]):
                path = folder / row.get("file", "").replace("\\", "/")
                spacing = number_or_none(row.get("spacing_mm", "").removesuffix("mm")) or 0
                if spacing > 0 and format_of(path) in _SCREENS:
                    spacings[path.resolve()].append(spacing)
    return spacings


def _fitted(task: Task) -> tuple[FittedScan | None, dict]:
    """Calibrates a scan alone, and gives its `fits` too. It is None without a face or a scale, or if unreadable."""
    with suppress(Exception):  # the analysis names the cause
        if not (scan := task.options.read(task.name)).volume and scan.spacing_mm:
            alone = replace(sources_of(task.options.settings), doubt=None, probe_radius_mm=None)
            first = calibrate_scan(replace(scan, frames=scan[:_FRAMES_FITTED]), alone)[0]
            is_whole = first.face.source and first.scale.source
            return FittedScan(task.name, first.setting, first.probe) if first.setting and is_whole else None, scan.fits
    return None, {}
