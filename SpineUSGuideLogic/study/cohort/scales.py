"""A cohort's scans as witnesses to each other's scale, and its depth settings as questions that are asked once."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf, log
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import numpy as np

from ...errors import InputError
from ...imaging.calibration.depth_setting import DepthSetting
from ...imaging.calibration.sources import CONFIRM, SAME_SCALE
from ...imaging.sector_finding.kept_fit import KeptFit
from ...imaging.sector_finding.sector_fit import hold_geometry
from ...io.dataset import LABELS_FILE
from ...io.folders import folder_meant
from ...io.formats import Format, format_of
from ...io.scanner_file import depth_setting_from
from ...io.tables import number, read_table
from .batch import Task, attempt
from .workers import Workers

T = TypeVar("T")
_SCREENS = (Format.PICTURE, Format.VIDEO, Format.DICOM)
_OTHER_SIZE = 0.04  # a scanner's smallest step of depth is about 5%
_SAME_ANGLE = np.radians(1.5)
_USUAL = 0.8  # of a probe's scans: a setting with fewer cannot be taken for the one that a pixel size was meant for
_FEWEST_WITNESSES = 5
_ODD_RADIUS = 0.08  # fits of one probe's radius scatter by about 2%
_ONE_FOR_ALL = (
    "One pixel size was given for scans at different depth settings, and it cannot be right for all, so no millimetres "
    "are given. Settle each setting once with `spineusguide scanner`, or analyse this scan alone."
)


@dataclass(frozen=True)
class _Seen:
    name: str
    setting: DepthSetting
    spacing_mm: tuple[float, float]
    fit: KeptFit | None = field(default=None, compare=False)


def scale_steps(
    tasks: Sequence[Task], inputs: Iterable[str | Path], thorough: bool, workers: Workers | None = None
) -> Generator[float, None, list[Task]]:
    """The tasks with the spacing that their folder's labels give them, and with the doubts that other scans raise.

    One spacing for all is always checked. If `thorough`, so is each file's own, which takes reading every file twice.
    """
    labelled = dict(_labelled_spacings(inputs))
    tasks, doubts = list(tasks), dict[str, str]()
    of_one_spacing, of_their_own = list[_Seen](), list[_Seen]()
    looks: list[tuple[Task, list[_Seen]]] = []  # each with the scans that it is compared with
    for index, (name, _, options, *_) in enumerate(tasks):
        own, for_all = labelled.get(Path(name).resolve()), options.spacing_mm
        if own and not for_all:
            tasks[index] = tasks[index]._replace(options=(options := replace(options, spacing_mm=(own, own))))
        if own and for_all and abs(for_all[:2][-1] / own - 1) > SAME_SCALE:
            doubts[name] = f"{LABELS_FILE} gives {own:g} mm per pixel, not {for_all[0]:g}, so no millimetres are given."
        elif for_all and not own and len(tasks) > 1 and format_of(Path(name)) in _SCREENS:
            looks.append((tasks[index], of_one_spacing))
        elif thorough and len(tasks) >= _FEWEST_WITNESSES:
            looks.append((tasks[index], of_their_own))
    for index, seen in enumerate(_looked_at([task for task, _ in looks], workers)):
        looks[index][1].extend(seen)
        yield (index + 1) / len(looks)
    doubts |= dict.fromkeys(_at_doubtful_settings(of_one_spacing), _ONE_FOR_ALL) | dict(_odd_scales(of_their_own))
    fits = {seen.name: seen.fit for seen in (*of_one_spacing, *of_their_own)}
    return [_with_doubt(task, doubts.get(task.name))._replace(fit=fits.get(task.name)) for task in tasks]


def _with_doubt(task: Task, doubt: str | None) -> Task:
    settings = replace(task.options.settings, doubt=doubt)
    return task._replace(options=replace(task.options, settings=settings))


def questions(results: Iterable[dict[str, Any]]) -> list[str]:
    """One line for each screen and depth setting whose scans lack a scale or a face."""
    lacking: list[tuple[dict[str, Any], DepthSetting]] = [
        (result | {"frames": []}, setting)
        for result in results
        if not (result["spacing_mm"] and result.get("face")) and (setting := _setting_in(result))
    ]
    lines = []
    for group in _grouped(lacking, lambda one, other: one[1].matches(other[1])):
        example, setting = group[0]
        missing = [
            word
            for word, key in (("scale", "spacing_mm"), ("face", "face"))
            if not all(result[key] for result, _ in group)
        ]
        lines.append(
            f"{len(group)} scan(s) like {example['input']} ({setting.describe()}) have no {' and no '.join(missing)}."
        )
    if lines:
        lines.append(
            "Settle each of these once: click on its scan under Face and scale in Slicer and press Save, or run "
            "`spineusguide scanner PROFILE SCAN --marks ROW ROW MM --face COLUMN ROW`. Then run again with it."
        )
    return lines


def _labelled_spacings(inputs: Iterable[str | Path]) -> Iterator[tuple[Path, float]]:
    for folder in filter(None, (folder_meant(Path(name)) for name in inputs)):
        with suppress(InputError):  # a table of that name may be the user's own, and is no reason to stop
            for _, row in read_table(folder / LABELS_FILE, ["file"]) if (folder / LABELS_FILE).is_file() else ():
                path = folder / row.get("file", "").replace("\\", "/")
                with suppress(ValueError):
                    if (
                        (spacing := number(row.get("spacing_mm", "")))
                        and 0 < spacing < inf
                        and format_of(path) in _SCREENS
                    ):
                        yield path.resolve(), spacing


def _looked_at(tasks: Sequence[Task], workers: Workers | None) -> Iterator[list[_Seen]]:
    return workers.map(_look_at, tasks, crashed=lambda _task: []) if workers else map(_look_at, tasks)


def _look_at(task: Task) -> list[_Seen]:
    """Nothing for a scan without a face or a scale, or one that cannot be read, which its analysis will report."""
    name, options = task.name, task.options

    def look() -> list[_Seen]:
        if (scan := options.read(name)).volume or scan.spacing_mm is None:
            return []
        fitted = hold_geometry(
            [frame.pixels for frame in scan[:8]], None, None, scan.spacing_mm[0] / scan.spacing_mm[1]
        )
        if not (fitted.has_face and (setting := DepthSetting.of(fitted))):
            return []
        return [_Seen(name, setting, scan.spacing_mm, KeptFit.of(fitted) if len(scan) == 1 else None)]

    return attempt(name, look, lambda _error: [])


def _at_doubtful_settings(scans: Sequence[_Seen]) -> Iterator[str]:
    """A scan whose ruler disproves the spacing has a doubt of its own, and says nothing against the others."""
    possible = [
        scan
        for scan in scans
        if abs(scan.spacing_mm[1] / (scan.setting.ruler_mm or scan.spacing_mm[1]) - 1) < SAME_SCALE
    ]
    for probe in _grouped(possible, lambda one, other: _same_probe(one.setting, other.setting)):
        yield from _not_meant(_grouped(probe, lambda one, other: not _other_size(one.setting, other.setting)))
    # A narrowed sector, or another scanner's, has another angle. Only the radius of its face can be compared.
    if radii := {scan: radius for scan in possible if (radius := scan.setting.radius)}:
        usual = median(radii.values())
        curved = sorted(radii, key=lambda scan: abs(radii[scan] - usual))
        yield from _not_meant(_grouped(curved, lambda one, other: abs(log(radii[one] / radii[other])) < _ODD_RADIUS))


def _not_meant(sizes: list[list[_Seen]]) -> Iterator[str]:
    """A spacing was meant for the size whose ruler bears it out, or else for the one that nearly all scans have."""
    proven = [size for size in sizes if any(scan.setting.ruler_mm for scan in size)]
    meant = proven or [size for size in sizes if len(size) >= _USUAL * sum(map(len, sizes))]
    return (scan.name for size in sizes if size not in meant for scan in size)


def _odd_scales(scans: Sequence[_Seen]) -> Iterator[tuple[str, str]]:
    """The scans whose own scale makes their probe another size than most others on that screen agree on."""
    curved = [scan for scan in scans if scan.setting.radius]
    for probe in _grouped(
        curved,
        lambda one, other: one.setting.screen == other.setting.screen and _same_probe(one.setting, other.setting),
    ):
        radii = np.array([(scan.setting.radius or 0) * scan.spacing_mm[0] for scan in probe])
        is_odd = np.abs(np.log(radii / np.median(radii))) > _ODD_RADIUS
        for index in np.flatnonzero(is_odd).tolist() if (~is_odd).mean() >= _USUAL else ():
            doubt = (
                f"At this scale the probe's radius would be {radii[index]:.0f} mm, against {np.median(radii):.0f} mm "
                f"in the cohort's other scans, so no millimetres are given. Correct the pixel spacing. {CONFIRM}"
            )
            yield probe[index].name, doubt


def _same_probe(one: DepthSetting, other: DepthSetting) -> bool:
    if one.radius and other.radius:
        return abs(one.half_width / one.radius - other.half_width / other.radius) < _SAME_ANGLE
    return one.radius == other.radius and one.screen == other.screen


def _other_size(one: DepthSetting, other: DepthSetting) -> bool:
    if one.ticks and other.ticks and abs(log(one.ticks[0] / other.ticks[0])) > _OTHER_SIZE and not one.radius:
        return True
    radii = abs(log(one.radius / other.radius)) if one.radius and other.radius else 1
    return min(abs(log(one.half_width / other.half_width)), radii / 0.6) > _OTHER_SIZE


def _setting_in(result: dict[str, Any]) -> DepthSetting | None:
    return depth_setting_from(saved) if (saved := result.get("depth_setting")) else None


def _grouped(items: Iterable[T], alike: Callable[[T, T], bool]) -> list[list[T]]:
    """Each item joins the first group whose first item it is like. The largest group comes first."""
    groups: list[list[T]] = []
    for item in items:
        if group := next((group for group in groups if alike(group[0], item)), None):
            group.append(item)
        else:
            groups.append([item])
    return sorted(groups, key=len, reverse=True)
