"""The acoustic windows of a frame, each with its target, posterior complex, aim and anterior complex."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ..rendering.beams import Beams, first_crossing
from .visibility import LOST, PLAIN, complex_cnr, surface_brightness, surface_cnr

USABLE_WINDOW_MM = 4.0
ARCH_PAST_FACETS_MM = 6.0  # a sonographer still calls the arch a lamina this far out
_COMPLEX_BESIDE_TARGET_MM = 3.0
_EDGE = 0.06  # of the sector's width or depth: a target nearer its edge than this is marginal
_AROUND_RIM_MM = (-16.0, 6.0)  # along the spine, where a lamina's notch is looked for
_UNDER_ARCH_MM = 4.5  # bone further than this under the ligament is a pedicle or a vertebral body
_SLOPE_MM = np.arange(0, 11, 0.4)  # up a lamina from its base
_FLOOR_AHEAD_MM = 8.0  # from a notch, where the anterior complex may show however narrow the window is
_FADED, _MOST_FADED_MM = 0.4, 4.0  # of the slope's brightest echo, and from its end


@dataclass
class AcousticWindow:
    level: str
    target: np.ndarray
    posterior_complex: np.ndarray
    aim: np.ndarray
    anterior_complex: np.ndarray | None
    clear: bool  # the others are too faint, too far out or too near an edge to insist on
    is_open: bool  # wide enough for a needle
    posterior_seen: bool | None  # None where it is in doubt

    @property
    def usable(self) -> bool:
        return self.clear and self.is_open


def sagittal_windows(picture: np.ndarray, beams: Beams, contact: np.ndarray) -> list[AcousticWindow]:
    """Returns one window for each notch in the bone's profile, whether or not a needle could pass it."""
    spine, headwards, count = beams.back.spine, int(np.sign(beams.pose.across[2])), len(contact)
    passes, windows = open_lines(beams).max(axis=0), []
    for level in range(len(spine.levels)):
        line = _notch(beams, level)
        if line is None:
            continue
        row = beams.hit_rows[0, line]
        line_mm = beams.line_mm(row)
        slope = np.unique(np.clip(np.round(line - headwards * _SLOPE_MM / line_mm), 0, count - 1).astype(int))
        cnr = surface_cnr(picture, beams, slope)
        ahead = np.arange(line, count if headwards > 0 else -1, headwards)
        run = ahead[_first_run(passes[ahead], int(3.5 / line_mm) + 1)]
        # A doubtful anterior complex counts here, where the target rests on the bone and the notch says where to look.
        anterior = _anterior_complex(picture, beams, np.union1d(ahead[: int(_FLOOR_AHEAD_MM / line_mm)], run), LOST)
        # Sound that returns from the anterior complex has passed the window, however narrow it looks.
        is_open = bool(len(run) * line_mm >= USABLE_WINDOW_MM or anterior is not None)
        width = max((abs(run[-1] - line) + 0.5) * line_mm if len(run) else 0.0, is_open * USABLE_WINDOW_MM)
        beside, middle = (
            line + headwards * mm / line_mm for mm in (min(_COMPLEX_BESIDE_TARGET_MM, width / 2), width / 2)
        )
        in_range = np.isfinite(beams.flavum_rows[np.clip([round(beside), round(middle)], 0, count - 1)]).all()
        if cnr < LOST / 2 or not in_range:
            continue
        seen = _last_bright_line(picture, beams, slope[::-headwards])
        if not is_open:  # the aim gives the window's length, which bone that is merely dim must not add to
            middle += seen - line
        lateral = abs(beams.x[int(row), line])
        on_lamina = 2 <= lateral <= spine.lamina_half_widths[level] + ARCH_PAST_FACETS_MM
        is_last = level == len(spine.levels) - 1  # no bone lies above it, as none is missing from a real back
        posterior = _on_flavum(beams, beside)
        posterior_seen = _shows(complex_cnr(picture, beams, posterior))
        if not is_open and posterior_seen is not False:  # what shines in a shut window is bone
            posterior_seen = None if len(run) * line_mm >= USABLE_WINDOW_MM / 2 else False
        windows.append(
            AcousticWindow(
                spine.interspace_above(level),
                beams.to_plane(float(seen), beams.hit_rows[0, seen]),
                posterior,
                _on_flavum(beams, middle),
                anterior,
                clear=bool(on_lamina and cnr >= LOST and not is_last and _well_inside(beams, contact, line, row)),
                is_open=is_open,
                posterior_seen=posterior_seen,
            )
        )
    return windows


def _notch(beams: Beams, level: int) -> int | None:
    """Returns the line on which this level's lamina is deepest, of all that the sound reaches.

    It is taken from the profile, because the next lamina often hides the rim, and further out the rim climbs the
    articular process.
    """
    spine, rows = beams.back.spine, beams.hit_rows[0]
    at = np.where(rows < len(beams.x) - 1.5, rows, np.nan)
    x, y, z, flavum = (_between_rows(values, at) for values in (beams.x, beams.y, beams.z, beams.flavum_y))
    from_rim = z - spine.rim_z[level]
    on_arch = (y > flavum - _UNDER_ARCH_MM) & (y < flavum + 12)
    on_arch &= np.abs(x) < spine.lamina_half_widths[level] + ARCH_PAST_FACETS_MM + 3
    lines = np.flatnonzero(on_arch & (from_rim > _AROUND_RIM_MM[0]) & (from_rim < _AROUND_RIM_MM[1]))
    if len(lines) < 2:
        return None
    # Of points that are about as deep, the one nearest the rim: on a level lamina the deepest could be anywhere.
    # A slanting beam reaches round the rim, but the notch ends where the ligament begins.
    line = int(lines[(np.maximum(y, flavum + 1) + 0.15 * np.abs(from_rim))[lines].argmin()])
    return line if 0 < line < len(rows) - 1 else None  # or the slope runs on out of the picture


def _between_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Returns one value per line at a fractional row, and NaN where the row is."""
    above, lines = np.nan_to_num(rows).astype(int), np.arange(values.shape[1])
    return values[above, lines] + (rows - above) * (values[above + 1, lines] - values[above, lines])


def _last_bright_line(picture: np.ndarray, beams: Beams, slope: np.ndarray) -> int:
    """`slope` runs up a lamina from its base. Its steep end sends little back, and is not marked where it fades."""
    rows = beams.hit_rows[0, slope]
    on_slope = np.logical_and.accumulate(np.abs(rows - rows[0]) * beams.sample_mm < 10)
    slope = slope[on_slope]
    brightness = ndimage.uniform_filter1d(surface_brightness(picture, beams, slope), 3, mode="nearest")
    near_base = np.abs(slope - slope[0]) * beams.line_mm(rows[0]) <= _MOST_FADED_MM
    bright = np.flatnonzero(near_base & (brightness >= _FADED * brightness.max()))
    return int(slope[bright[0]] if len(bright) else slope[near_base][-1])


def transverse_window(picture: np.ndarray, beams: Beams, contact: np.ndarray, centred: bool) -> AcousticWindow | None:
    """Returns the gap between two spinous processes, if the plane passes through one."""
    spine, rows = beams.back.spine, beams.flavum_rows
    seen = np.flatnonzero(np.isfinite(rows))
    x = beams.along(beams.x, rows)[seen]
    if len(seen) < 2 or x.min() > 0 or x.max() < 0:
        return None
    line = float(np.interp(0, np.sort(x), seen[np.argsort(x)]))
    row, z = rows[round(line)], beams.along(beams.z, rows)[round(line)]
    if not (np.isfinite(row) and z > -2):
        return None
    near_midline = np.flatnonzero(np.abs(np.arange(len(rows)) - line) * beams.line_mm(row) <= USABLE_WINDOW_MM / 2)
    openness = open_lines(beams)[:, near_midline].mean(axis=1)
    if openness.mean() < 0.25:
        return None
    target, anterior = _on_flavum(beams, line), _anterior_complex(picture, beams, near_midline, PLAIN)
    is_open = bool(openness.max() == 1 or anterior is not None)
    posterior_seen = _shows(complex_cnr(picture, beams, target))
    shows = posterior_seen or anterior is not None
    clear = centred and is_open and shows and z < spine.rim_z[-1] - 2 and _well_inside(beams, contact, line, row)
    level = spine.interspace_above(int(np.searchsorted(spine.rim_z - 2, z)) - 1)
    return AcousticWindow(level, target, target, target, anterior, bool(clear), is_open, posterior_seen)


def open_lines(beams: Beams) -> np.ndarray:
    """Returns, per plane of the slice, the lines that pass the near edge of the ligamentum flavum before any bone."""
    return beams.hit_rows > beams.flavum_rows + 1.5 / beams.sample_mm


def _shows(cnr: float) -> bool | None:
    return True if cnr >= PLAIN else None if cnr >= LOST / 2 else False


def _first_run(is_open: np.ndarray, slack: int) -> np.ndarray:
    """Returns the indices of the open stretch that starts within `slack` of the beginning."""
    if not is_open[: slack + 1].any():
        return np.zeros(0, int)
    start = int(is_open.argmax())
    return np.arange(start, start + int(np.append(is_open[start:], False).argmin()))


def _on_flavum(beams: Beams, line: float) -> np.ndarray:
    seen = np.flatnonzero(np.isfinite(beams.flavum_rows))
    return beams.to_plane(line, np.interp(line, seen, beams.flavum_rows[seen]))


def _anterior_complex(picture: np.ndarray, beams: Beams, lines: np.ndarray, least_cnr: float) -> np.ndarray | None:
    """Returns the brightest part of the canal's floor under these lines, if sound reaches it and it stands out."""
    rows = first_crossing(beams.y - 1.5)
    reached = beams.hit_rows.max(axis=0) > rows - 2 / beams.sample_mm
    lines = lines[ndimage.maximum_filter1d(reached, 3)[lines] & np.isfinite(rows[lines])]
    if not len(lines):
        return None
    floor = np.mean([beams.along(picture, rows + mm / beams.sample_mm) for mm in (0, 1, 2)], axis=0)
    weights = (floor[lines] / (floor[lines].max() + 1e-6)) ** 6 + 1e-6
    line, row = np.average(lines, weights=weights), np.average(rows[lines], weights=weights)
    point = beams.to_plane(line, row)
    in_canal = abs(beams.x[int(row), round(line)]) < 16
    return point if in_canal and complex_cnr(picture, beams, point) >= least_cnr else None


def _well_inside(beams: Beams, contact: np.ndarray, line: float, row: float) -> bool:
    samples, lines = beams.x.shape
    return bool(_EDGE < line / (lines - 1) < 1 - _EDGE and row / samples < 1 - _EDGE and contact[round(line)] > 0.6)
