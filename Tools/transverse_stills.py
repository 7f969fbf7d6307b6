"""Many training frames from a few real transverse stills: halves swapped about the midline, warped and shifted."""

import csv
from pathlib import Path

import numpy as np
from scipy import ndimage

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.imaging.beam_grid import GRID_SHAPE, in_fixed_range, to_beam_grid
from SpineUSGuideLogic.imaging.native import NativeFrames
from SpineUSGuideLogic.io.dataset import Label, write_labels
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.simulation.labels.truth import MIDLINE_MM
from SpineUSGuideLogic.simulation.rendering.noise import smooth_noise, step
from SpineUSGuideLogic.simulation.rendering.screen import to_bytes

# The stills have no scale. These are the usual sizes, at the depth where a spinous process meets its laminae.
_WIDTH_MM = {"curved": 95.0, "linear": 45.0}
_MIDLINE_ROW = 0.25 * GRID_SHAPE[0]
_FILE = "frames.nrrd"


def write_variants(stills: Path, out: Path, count: int) -> None:
    """`stills` has the pictures, and midline.csv with each one's file and midline_column."""
    with (stills / "midline.csv").open(newline="") as table:
        sources = [_on_beam_grid(stills / row["file"], float(row["midline_column"])) for row in csv.DictReader(table)]
    rng, grids, labels = np.random.default_rng(0), [], []
    for index in range(count):
        left = sources[rng.integers(len(sources))]
        alike = [source for source in sources if source[2] == left[2]]
        right = alike[rng.integers(len(alike))] if rng.random() < 0.6 else left
        offset_mm = rng.choice([-1, 1]) * (rng.uniform(0, 5) if rng.random() < 0.5 else rng.uniform(5, 0.36 * left[2]))
        line, stretch = GRID_SHAPE[1] * (0.5 + offset_mm / left[2]) - 0.5, np.exp(rng.uniform(-0.3, 0.15))
        halves = [_warped(grid, midline, line, stretch, rng) for grid, midline, _ in (left, right)]
        grids.append(halves[0] + (halves[1] - halves[0]) * step(np.arange(GRID_SHAPE[1]) - line, 4))
        centred = bool(abs(offset_mm) < np.mean(MIDLINE_MM))
        labels.append(
            Label(
                _FILE,
                "transverse stills",
                frame=index,
                layout="beam",
                rater="model",
                view="spinous" if centred else "off_centre",
                targets=(),
                midline_point=((line, _MIDLINE_ROW * stretch),),
                borders="midline" if MIDLINE_MM[0] < abs(offset_mm) < MIDLINE_MM[1] else None,
            )
        )
    write_volume(out / _FILE, to_bytes(np.array(grids)), np.eye(4))
    write_labels(out, labels)


def _on_beam_grid(path: Path, column: float) -> tuple[np.ndarray, float, float]:
    """Returns the grid, the line of its midline, and its width in mm."""
    plane = in_fixed_range(NativeFrames(read_scan(path), 2).plane(0, None, False))
    assert plane.sector is not None
    row = plane.to_pixel(plane.sector.beam_to_plane(np.array([0.5, _MIDLINE_ROW / GRID_SHAPE[0]])))[1]
    line = plane.sector.plane_to_beam(plane.from_pixel(np.array([column, row])))[0] * GRID_SHAPE[1] - 0.5
    return to_beam_grid([plane])[0].numpy(), line, _WIDTH_MM["curved" if plane.sector.curvature else "linear"]


def _warped(grid: np.ndarray, midline: float, line: float, stretch: float, rng: np.random.Generator) -> np.ndarray:
    """Returns the grid with its midline moved to `line`. Sliding a probe moves the near field furthest."""
    rows, columns = np.indices(GRID_SHAPE, np.float32)
    lean = rng.uniform(0, 0.35) * (line - GRID_SHAPE[1] / 2) * np.tanh(1 - rows / (_MIDLINE_ROW * stretch))
    across = (columns - line - lean) * rng.choice([-1, 1]) * rng.uniform(0.8, 1.2)
    across += 2 * smooth_noise(rng, GRID_SHAPE, 5, 4) * np.minimum(np.abs(across) / 15, 1)
    down = rows / stretch + 2.5 * smooth_noise(rng, GRID_SHAPE, 4, 4) * np.minimum(rows / 30, 1)
    return ndimage.map_coordinates(grid, [down, midline + across], order=1, mode="mirror") * (down < len(grid))
