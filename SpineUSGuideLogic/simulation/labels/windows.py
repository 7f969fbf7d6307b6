"""The acoustic windows of a frame, each with its target, posterior complex, aim and anterior complex."""

from dataclasses import dataclass

import numpy as np

from ..body.vertebra import RIM_INSET_MM, RIM_X
from ..rendering.beams import Beams, first_crossing

USABLE_WINDOW_MM = 4.0
_COMPLEX_BESIDE_TARGET_MM = 3.0
_EDGE = 0.07  # of the sector's width or depth: a target nearer its edge than this is not usable


@dataclass
class Window:
    level: str
    target: np.ndarray
    posterior_complex: np.ndarray
    aim: np.ndarray
    anterior_complex: np.ndarray | None
    usable: bool  # by geometry alone; the others are too narrow, hidden or near an edge to insist on


def sagittal_windows(beams: Beams, contact: np.ndarray, anterior_visible: bool, lamina: bool) -> list[Window]:
    spine, pose = beams.back.spine, beams.pose
    headwards, lines = int(np.sign(pose.across[2])), len(contact)
    is_open = _open_lines(beams)[0]
    windows = []
    for level, rim in enumerate(beams.back.to_world(spine.rims[:-1])):
        off_plane = (rim - pose.origin) @ pose.normal
        crossings = np.flatnonzero(off_plane[:-1] * off_plane[1:] <= 0)
        if not len(crossings):
            continue
        at = crossings[np.abs(RIM_X[crossings]).argmin()]
        share = off_plane[at] / (off_plane[at] - off_plane[at + 1])
        target = pose.to_plane(rim[at] + share * (rim[at + 1] - rim[at]))
        line, row = beams.to_grid(target)
        if not (0 <= line <= lines - 1 and row < len(beams.x) - 1):
            continue
        line_mm, lateral = _line_mm(beams, row), abs(RIM_X[at] + share)
        on_lamina = np.clip(np.round(line - headwards * np.array([0.7, 3, 6]) / line_mm), 0, lines - 1).astype(int)
        hit_above_mm = (row - beams.hit_rows[0, on_lamina]) * beams.sample_mm
        on_rim = 1.5 <= lateral <= spine.lamina_half_widths[level]
        if not (on_rim and (np.abs(hit_above_mm) < (4, 5.5, 7)).any()):
            continue  # on a process, or deep in the shadow of one
        ahead = np.arange(round(line), lines if headwards > 0 else -1, headwards)
        run = _first_run(is_open[ahead], int(3.5 / line_mm) + 1)
        width = (ahead[run[-1]] - line) * headwards * line_mm + line_mm / 2 if len(run) else 0.0
        beside, middle = (
            line + headwards * mm / line_mm for mm in (min(_COMPLEX_BESIDE_TARGET_MM, width / 2), width / 2)
        )
        if not np.isfinite(beams.flavum_rows[np.clip([round(beside), round(middle)], 0, lines - 1)]).all():
            continue
        in_sight = abs(hit_above_mm[0]) < 3 and 4 <= lateral <= spine.lamina_half_widths[level] - 2
        usable = lamina and in_sight and width - RIM_INSET_MM >= USABLE_WINDOW_MM
        windows.append(
            Window(
                spine.interspace_above(level),
                target,
                _on_flavum(beams, beside),
                _on_flavum(beams, middle),
                _anterior_complex(beams, middle) if anterior_visible and width >= 2 else None,
                bool(usable and _well_inside(beams, contact, line, row)),
            )
        )
    return windows


def transverse_windows(beams: Beams, contact: np.ndarray, anterior_visible: bool, centred: bool) -> list[Window]:
    spine, rows = beams.back.spine, beams.flavum_rows
    seen = np.flatnonzero(np.isfinite(rows))
    x = beams.along(beams.x, rows)[seen]
    if len(seen) < 2 or x.min() > 0 or x.max() < 0:
        return []
    line = float(np.interp(0, np.sort(x), seen[np.argsort(x)]))
    row, z = rows[round(line)], beams.along(beams.z, rows)[round(line)]
    if not (np.isfinite(row) and -2 < z < spine.rim_z[-1] - 2):
        return []
    near_midline = np.abs(np.arange(len(rows)) - line) * _line_mm(beams, row) <= USABLE_WINDOW_MM / 2
    openness = _open_lines(beams)[:, near_midline].mean(axis=1)
    if openness.mean() < 0.25:
        return []
    target = _on_flavum(beams, line)
    usable = centred and openness[0] == 1 and openness.mean() > 0.65 and _well_inside(beams, contact, line, row)
    anterior = _anterior_complex(beams, line) if anterior_visible else None
    level = spine.interspace_above(int(np.searchsorted(spine.rim_z - 2, z)) - 1)
    return [Window(level, target, target, target, anterior, bool(usable))]


def _open_lines(beams: Beams) -> np.ndarray:
    """Per plane of the slice, the lines that pass the near edge of the ligamentum flavum before any bone."""
    return beams.hit_rows > beams.flavum_rows + 1.5 / beams.sample_mm


def _first_run(is_open: np.ndarray, slack: int) -> np.ndarray:
    """The indices of the open stretch that starts within `slack` of the beginning."""
    if not is_open[: slack + 1].any():
        return np.zeros(0, int)
    start = int(is_open.argmax())
    return np.arange(start, start + int(np.append(is_open[start:], False).argmin()))


def _line_mm(beams: Beams, row: float) -> float:
    return 2 * beams.sector.half_width / beams.x.shape[1] * (1 + row * beams.sample_mm * beams.sector.curvature)


def _on_flavum(beams: Beams, line: float) -> np.ndarray:
    seen = np.flatnonzero(np.isfinite(beams.flavum_rows))
    return beams.to_plane(line, np.interp(line, seen, beams.flavum_rows[seen]))


def _anterior_complex(beams: Beams, line: float) -> np.ndarray | None:
    nearest = int(np.clip(round(line), 0, beams.x.shape[1] - 1))
    row = first_crossing(beams.y[:, nearest, None] - 1.5)[0]
    reached = np.isfinite(row) and beams.hit_rows[:, nearest].max() > row - 2 / beams.sample_mm
    return beams.to_plane(line, row) if reached and abs(beams.x[int(row), nearest]) < 12 else None


def _well_inside(beams: Beams, contact: np.ndarray, line: float, row: float) -> bool:
    samples, lines = beams.x.shape
    return bool(_EDGE < line / (lines - 1) < 1 - _EDGE and row / samples < 1 - _EDGE and contact[round(line)] > 0.6)
