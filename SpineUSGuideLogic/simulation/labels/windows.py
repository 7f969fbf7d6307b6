"""The acoustic windows of a frame, each with its target, posterior complex, aim and anterior complex."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..body.vertebra import RIM_X
from ..rendering.beams import Beams, first_crossing
from .visibility import complex_contrast, surface_brightness, surface_contrast

USABLE_WINDOW_MM = 4.0
ARCH_PAST_FACETS_MM = 6.0  # a sonographer still calls the arch a lamina this far out
_COMPLEX_BESIDE_TARGET_MM = 3.0
_EDGE = 0.07  # of the sector's width or depth: a target nearer its edge than this is marginal
_SLOPE_MM = np.arange(0, 11, 0.4)  # back from a lamina's rim, where its visible base is looked for
_FADED, _MOST_FADED_MM = 0.4, 4.0  # of the slope's brightest echo, and from its end
_FAINT, _CLEAR = 0.25, 0.6  # contrasts: below the first there is no target, and below the second a marginal one


@dataclass
class Window:
    level: str
    target: np.ndarray
    posterior_complex: np.ndarray
    aim: np.ndarray
    anterior_complex: np.ndarray | None
    clear: bool  # the others are too faint, too far out or too near an edge to insist on
    is_open: bool  # wide enough for a needle
    visible: bool = True

    @property
    def usable(self) -> bool:
        return self.clear and self.is_open


def sagittal_windows(picture: np.ndarray, beams: Beams, contact: np.ndarray, lamina: bool) -> list[Window]:
    """One for each lamina whose base can be seen, whether or not a needle could pass beside it."""
    spine, headwards, lines = beams.back.spine, int(np.sign(beams.pose.across[2])), len(contact)
    is_open, windows = _open_lines(beams)[0], []
    for level, rim in enumerate(beams.back.to_world(spine.rims[:-1])):
        rim_point, lateral = _rim_in_plane(beams, rim)
        reach_mm = spine.lamina_half_widths[level] + ARCH_PAST_FACETS_MM
        base = _exposed_base(beams, rim_point, headwards) if 1.5 <= lateral <= reach_mm + 1 else None
        if base is None:
            continue
        line, row = base
        line_mm = beams.line_mm(row)
        slope = np.unique(np.clip(np.round(line - headwards * _SLOPE_MM / line_mm), 0, lines - 1).astype(int))
        contrast = surface_contrast(picture, beams, slope)
        ahead = np.arange(line, lines if headwards > 0 else -1, headwards)
        run = _first_run(is_open[ahead], int(3.5 / line_mm) + 1)
        width = (ahead[run[-1]] - line) * headwards * line_mm + line_mm / 2 if len(run) else 0.0
        beside, middle = (
            line + headwards * mm / line_mm for mm in (min(_COMPLEX_BESIDE_TARGET_MM, width / 2), width / 2)
        )
        in_range = np.isfinite(beams.flavum_rows[np.clip([round(beside), round(middle)], 0, lines - 1)]).all()
        if contrast < _FAINT or not in_range:
            continue
        seen = _last_bright_line(picture, beams, slope[::-headwards])
        is_wide = len(run) * line_mm >= USABLE_WINDOW_MM
        if not is_wide:  # the aim gives the window's length, which bone that is merely dim must not add to
            middle += seen - line
        clear = lamina and contrast >= _CLEAR and 3 <= lateral <= reach_mm and _well_inside(beams, contact, line, row)
        windows.append(
            Window(
                spine.interspace_above(level),
                beams.to_plane(float(seen), beams.hit_rows[0, seen]),
                _on_flavum(beams, beside),
                _on_flavum(beams, middle),
                _anterior_complex(picture, beams, middle),
                clear=bool(clear),
                is_open=bool(is_wide),
            )
        )
    return windows


def _rim_in_plane(beams: Beams, rim: np.ndarray) -> tuple[np.ndarray, float]:
    """Where the plane cuts a lamina's rim, and how far from the midline. It may pass just beyond the rim's end."""
    off_plane = (rim - beams.pose.origin) @ beams.pose.normal
    crossings = np.flatnonzero(off_plane[:-1] * off_plane[1:] <= 0)
    if not len(crossings):
        end = np.abs(off_plane).argmin()
        return beams.pose.to_plane(rim[end]), abs(RIM_X[end]) + abs(off_plane[end])
    at = crossings[np.abs(RIM_X[crossings]).argmin()]
    share = off_plane[at] / (off_plane[at] - off_plane[at + 1])
    return beams.pose.to_plane(rim[at] + share * (rim[at + 1] - rim[at])), abs(RIM_X[at] + share)


def _exposed_base(beams: Beams, rim_point: np.ndarray, headwards: int) -> tuple[int, float] | None:
    """The line and row of the deepest point of the slope that sound reaches: the next lamina often hides the rim."""
    line, row = beams.to_grid(rim_point)
    lines = np.unique(np.round(line - headwards * _SLOPE_MM / beams.line_mm(row)).astype(int))
    if not (0 <= line <= beams.x.shape[1] - 1 and row < len(beams.x) - 1):
        return None
    lines = lines[(lines >= 0) & (lines < beams.x.shape[1])]
    above_rim_mm = (row - beams.hit_rows[0, lines]) * beams.sample_mm
    lines = lines[(above_rim_mm > -2) & (above_rim_mm < 7)]
    if not len(lines):
        return None  # on a process, or deep in the shadow of one
    rows = beams.hit_rows[0, lines]
    # Of points that are about as deep, the one nearest the rim: on a level lamina the deepest could be anywhere.
    depths = beams.to_plane(lines.astype(float), rows)[:, 1] - 0.15 * np.abs(lines - line) * beams.line_mm(row)
    return int(lines[depths.argmax()]), float(rows[depths.argmax()])


def _last_bright_line(picture: np.ndarray, beams: Beams, slope: np.ndarray) -> int:
    """`slope` runs up a lamina from its base. Its steep end sends little back, and is not marked where it fades."""
    rows = beams.hit_rows[0, slope]
    on_slope = np.logical_and.accumulate(np.abs(rows - rows[0]) * beams.sample_mm < 10)
    slope = slope[on_slope]
    brightness = ndimage.uniform_filter1d(surface_brightness(picture, beams, slope), 3, mode="nearest")
    near_base = np.abs(slope - slope[0]) * beams.line_mm(rows[0]) <= _MOST_FADED_MM
    bright = np.flatnonzero(near_base & (brightness >= _FADED * brightness.max()))
    return int(slope[bright[0]] if len(bright) else slope[near_base][-1])


def transverse_window(picture: np.ndarray, beams: Beams, contact: np.ndarray, centred: bool) -> Window | None:
    """The gap between two spinous processes, if the plane passes through one."""
    spine, rows = beams.back.spine, beams.flavum_rows
    seen = np.flatnonzero(np.isfinite(rows))
    x = beams.along(beams.x, rows)[seen]
    if len(seen) < 2 or x.min() > 0 or x.max() < 0:
        return None
    line = float(np.interp(0, np.sort(x), seen[np.argsort(x)]))
    row, z = rows[round(line)], beams.along(beams.z, rows)[round(line)]
    if not (np.isfinite(row) and -2 < z < spine.rim_z[-1] - 2):
        return None
    near_midline = np.abs(np.arange(len(rows)) - line) * beams.line_mm(row) <= USABLE_WINDOW_MM / 2
    openness = _open_lines(beams)[:, near_midline].mean(axis=1)
    if openness.mean() < 0.25:
        return None
    target = _on_flavum(beams, line)
    anterior, contrast = _anterior_complex(picture, beams, line), complex_contrast(picture, beams, target)
    visible = anterior is not None or contrast >= _CLEAR
    is_open = bool(openness[0] == 1 and openness.mean() > 0.65)
    clear = centred and is_open and contrast >= _CLEAR and _well_inside(beams, contact, line, row)
    level = spine.interspace_above(int(np.searchsorted(spine.rim_z - 2, z)) - 1)
    return Window(level, target, target, target, anterior, bool(clear), is_open, visible)


def _open_lines(beams: Beams) -> np.ndarray:
    """Per plane of the slice, the lines that pass the near edge of the ligamentum flavum before any bone."""
    return beams.hit_rows > beams.flavum_rows + 1.5 / beams.sample_mm


def _first_run(is_open: np.ndarray, slack: int) -> np.ndarray:
    """The indices of the open stretch that starts within `slack` of the beginning."""
    if not is_open[: slack + 1].any():
        return np.zeros(0, int)
    start = int(is_open.argmax())
    return np.arange(start, start + int(np.append(is_open[start:], False).argmin()))


def _on_flavum(beams: Beams, line: float) -> np.ndarray:
    seen = np.flatnonzero(np.isfinite(beams.flavum_rows))
    return beams.to_plane(line, np.interp(line, seen, beams.flavum_rows[seen]))


def _anterior_complex(picture: np.ndarray, beams: Beams, line: float) -> np.ndarray | None:
    nearest = int(np.clip(round(line), 0, beams.x.shape[1] - 1))
    row = first_crossing(beams.y[:, nearest, None] - 1.5)[0]
    reached = np.isfinite(row) and beams.hit_rows[:, nearest].max() > row - 2 / beams.sample_mm
    if not (reached and abs(beams.x[int(row), nearest]) < 14):
        return None
    point = beams.to_plane(line, row)
    return point if complex_contrast(picture, beams, point) >= _FAINT else None


def _well_inside(beams: Beams, contact: np.ndarray, line: float, row: float) -> bool:
    samples, lines = beams.x.shape
    return bool(_EDGE < line / (lines - 1) < 1 - _EDGE and row / samples < 1 - _EDGE and contact[round(line)] > 0.6)
