"""Scans as a check on each other's scale and face."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from ..sector_finding.depth_setting import CurvedProbe, DepthSetting
from .record import SAME_SCALE

T = TypeVar("T")
_MAJORITY = 4  # to one, by which scans must outnumber those that they speak against
_SLIGHT_ZOOM_MM = 8.0  # the near field seldom shows one that hides less
ONE_SPACING_FOR_ALL = (
    "One pixel size was given for scans at different depth settings, and it cannot be right for all, so no millimetres "
    "are given. Settle each setting once with `spineusguide scanner`, or analyse this scan alone."
)


@dataclass(frozen=True)
class FittedScan:
    """A scan that has a face and a scale when it is judged alone."""

    name: str
    setting: DepthSetting
    probe: CurvedProbe | None


def at_other_settings(scans: Iterable[FittedScan]) -> Iterator[str]:
    """Names the scans at a depth setting for which their one shared spacing was not meant.

    It was meant for the setting whose ruler bears it out, or else for the one that nearly all scans have.
    """
    for comparable in grouped(scans, lambda one, other: _kind(one.setting) == _kind(other.setting)):
        sizes = grouped(comparable, lambda one, other: not _is_other_size(one.setting, other.setting))
        proven = [size for size in sizes if any(scan.setting.ruler_mm for scan in size)]
        meant = proven or [size for size in sizes if len(size) >= _MAJORITY * (len(comparable) - len(size))]
        yield from (scan.name for size in sizes if size not in meant for scan in size)


def _kind(setting: DepthSetting) -> tuple[int, int] | None:
    """Curved faces can be compared on any screens, and linear ones only on the same."""
    return None if setting.radius else setting.screen


def _is_other_size(one: DepthSetting, other: DepthSetting) -> bool:
    if one.ticks and other.ticks and not one.radius and abs(one.ticks[0] / other.ticks[0] - 1) > SAME_SCALE:
        return True
    return one.change_of_size(other) > SAME_SCALE


def disputed_radii(scans: Iterable[FittedScan]) -> dict[str, float]:
    """Finds the scans whose probe has another radius in other scans, and gives that radius in millimetres."""
    curved = sorted(((scan.probe, scan) for scan in scans if scan.probe), key=lambda pair: pair[0].radius_mm)
    groups, radii = grouped(curved, lambda one, other: other[0].has_radius(one[0].radius_mm)), dict[str, float]()
    for rank, group in enumerate(groups):
        for usual in groups[:rank]:
            radius = round(median(probe.radius_mm for probe, _ in usual), 1)
            for probe, scan in group:
                could_be_it = any(other.is_proven and probe.fits_within(other) for other, _ in usual)
                if could_be_it and _is_outvoted(
                    probe.radius_mm - radius, _on_screen(group, scan), _on_screen(usual, scan), len(usual)
                ):
                    radii.setdefault(scan.name, radius)
    return radii


def _on_screen(group: Sequence[tuple[CurvedProbe, FittedScan]], scan: FittedScan) -> int:
    return sum(other.setting.screen == scan.setting.screen for _, other in group)


def _is_outvoted(excess_mm: float, agreeing: int, against: int, against_anywhere: int) -> bool:
    """Whether it is a zoom or a wrong scale, and no second probe. `agreeing` and `against` share its screen."""
    if against:
        return 0 < excess_mm < _SLIGHT_ZOOM_MM or against >= _MAJORITY * agreeing
    return excess_mm > 0 and agreeing == 1 and against_anywhere >= _MAJORITY


def grouped(items: Iterable[T], alike: Callable[[T, T], bool]) -> list[list[T]]:
    """Each item joins the first group whose first item it is like. The largest group comes first."""
    groups: list[list[T]] = []
    for item in items:
        if group := next((group for group in groups if alike(group[0], item)), None):
            group.append(item)
        else:
            groups.append([item])
    return sorted(groups, key=len, reverse=True)
