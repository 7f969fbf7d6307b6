"""Simulated frames as a dataset: pictures as a scanner exports them, or beam grids, which train much sooner."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import ceil
from pathlib import Path

import numpy as np

from ..imaging.beam_grid import GRID_SHAPE, RANGE_MM, to_beam_grid
from ..imaging.sector import Sector
from ..io.dataset import SEEN, SIMULATOR, Label, Points, write_labels
from ..io.write import write_picture, write_volume
from .body.anatomy import Anatomy
from .body.sacrum import with_l5_fused
from .body.spine import Spine
from .frame import FINE_GRID, Scope, SimulatedFrame, draw_frame
from .rendering.noise import log_uniform
from .rendering.screen import Screen, as_reconstructed, burn_in, compress, resample_lines, to_bytes

_FRAMES_PER_SPINE = {"picture": 25, "beam": 150}
_RENDERED_GRID = (160, 104)
# Without a scale the range is a guess, and from these frames the network also learns to judge the scale.
_OTHER_RANGE_SHARE, _OTHER_RANGES_MM = 0.4, (55.0, 210.0)
_FROM_VOLUME_SHARE, _NO_APEX_SHARES = 0.18, {True: 0.4, False: 0.04}
_FUSED_SHARE = 0.8  # of the spines in a dataset of sacra, which is added to ones with none


def simulate_dataset(
    folder: Path,
    anatomy: Anatomy,
    count: int,
    seed: int,
    layout: str = "picture",
    scope: Scope | None = None,
    mapped: Callable[[Callable[[int], list[Label]], range], Iterator[list[Label]]] = map,
) -> Iterator[int]:
    """Yields the number of frames that each step adds. The labels are written last.

    Each spine's frames have a seed of their own, so `mapped` may spread them over processes.
    """
    labels: list[Label] = []
    write = partial(_write_spine, folder, anatomy, count, seed, layout, scope or Scope())
    for added in mapped(write, range(ceil(count / _FRAMES_PER_SPINE[layout]))):
        labels += added
        yield len(added)
    write_labels(folder, labels)


def _write_spine(
    folder: Path, anatomy: Anatomy, count: int, seed: int, layout: str, scope: Scope, number: int
) -> list[Label]:
    write, rng = _write_beam_grids if layout == "beam" else _write_pictures, np.random.default_rng([seed, number])
    size = min(_FRAMES_PER_SPINE[layout], count - number * _FRAMES_PER_SPINE[layout])
    subject, spine = anatomy.draw(rng)
    if scope.view == "sacrum" and rng.random() < _FUSED_SHARE:
        spine = with_l5_fused(spine, rng)
    return list(write(folder, f"{seed}-{number:05d}", subject, spine, size, rng, scope))


def _write_pictures(
    folder: Path, name: str, subject: str, spine: Spine, count: int, rng: np.random.Generator, scope: Scope
) -> Iterator[Label]:
    for index in range(count):
        frame = draw_frame(spine, rng, FINE_GRID, scope)
        screen, pixels = _export(frame, rng, rows=int(rng.integers(320, 560)))
        bone = resample_lines(frame.truth.bone, frame.sector, screen.plane_points()) > 0.5
        file, mask = f"frames/{name}-{index:02d}.png", f"masks/{name}-{index:02d}.png"
        write_picture(folder / file, pixels)
        write_picture(folder / mask, to_bytes(bone))
        label = label_of(frame, file, subject, screen.plane(pixels, frame.sector).to_pixel)
        yield replace(label, spacing_mm=round(screen.spacing_mm, 6), mask=mask, anatomy=" ".join(spine.sources))


def _write_beam_grids(
    folder: Path, name: str, subject: str, spine: Spine, count: int, rng: np.random.Generator, scope: Scope
) -> Iterator[Label]:
    file, mask = f"frames/{name}.nrrd", f"masks/{name}.nrrd"
    grids, bones = np.zeros((2, count, *GRID_SHAPE), np.uint8)
    for index in range(count):
        frame = draw_beam_grid(spine, rng, scope)
        grids[index], bones[index] = to_bytes(frame.lines), frame.truth.bone
        label = label_of(frame, file, subject, frame.to_grid)
        row_mm = round(frame.sector.depth / GRID_SHAPE[0], 6)
        yield replace(label, frame=index, layout="beam", spacing_mm=row_mm, mask=mask, anatomy=" ".join(spine.sources))
    write_volume(folder / file, grids, np.eye(4))
    write_volume(folder / mask, bones, np.eye(4))


def _export(frame: SimulatedFrame, rng: np.random.Generator, rows: int) -> tuple[Screen, np.ndarray]:
    shape = rows, int(rows * rng.uniform(1.15, 1.5))
    screen = Screen.around(frame.sector, shape, above=rng.uniform(0.02, 0.12), below=rng.uniform(0, 0.1))
    pixels = to_bytes(resample_lines(frame.lines, frame.sector, screen.plane_points()))
    if rng.random() < 0.3:
        pixels = burn_in(pixels, screen, rng)
    return screen, compress(pixels, int(rng.integers(35, 95))) if rng.random() < 0.3 else pixels


def draw_beam_grid(spine: Spine, rng: np.random.Generator, scope: Scope) -> SimulatedFrame:
    """A frame as the network gets it from a picture: through a sector fitted with some error, or a reslice's."""
    frame = draw_frame(spine, rng, _RENDERED_GRID, scope)
    screen, pixels = _export(frame, rng, rows=int(rng.integers(190, 320)))
    true, range_mm, from_volume = frame.sector, RANGE_MM, rng.random() < _FROM_VOLUME_SHARE
    if from_volume:
        pixels = as_reconstructed(pixels, screen.spacing_mm, rng)
    if rng.random() < _OTHER_RANGE_SHARE:
        range_mm = max(log_uniform(rng, *_OTHER_RANGES_MM), (frame.truth.lamina_depth_mm or 0) + 15)
    fitted = Sector(true.curvature * rng.uniform(0.88, 1.12), true.half_width * rng.uniform(0.94, 1.04), range_mm)
    if true.curvature and rng.random() < _NO_APEX_SHARES[from_volume]:
        fitted = Sector(0.0, true.half_width * rng.uniform(1, 1.7), range_mm)
    bone = resample_lines(frame.truth.bone, true, fitted.grid(GRID_SHAPE)) > 0.4
    lines = to_beam_grid([screen.plane(pixels, fitted)])[0].numpy()
    return SimulatedFrame(lines, fitted, replace(frame.truth, bone=bone))


def label_of(frame: SimulatedFrame, file: str, subject: str, to_pixel: Callable[[np.ndarray], np.ndarray]) -> Label:
    def pixels(points: list[np.ndarray | None]) -> Points:
        return tuple(tuple(to_pixel(point).tolist()) for point in points if point is not None)

    truth = frame.truth
    clear, marginal = ([window for window in truth.windows if window.clear is wanted] for wanted in (True, False))
    return Label(
        file,
        subject,
        rater=SIMULATOR,
        mask_shows="bone",
        **{name: getattr(truth, name) for name in ("view", "spine", "lamina", "facet", "midline", "contact")},
        usable=None if not truth.usable and any(window.is_open for window in marginal) else truth.usable,
        cephalad=truth.cephalad,
        targets=pixels([window.target for window in clear]),
        marginal_targets=pixels([window.target for window in marginal]),
        posterior_complexes=pixels([window.posterior_complex for window in clear + marginal]),
        aims=pixels([window.aim for window in clear + marginal]),
        anterior_complexes=pixels([window.anterior_complex for window in truth.windows]),
        posterior_seen=" ".join(SEEN[window.posterior_seen] for window in clear + marginal) or None,
        ligament=pixels([*truth.ligament]) or None,
        midline_point=pixels([truth.midline_point]),
        borders=" ".join(sorted(truth.borders)) or None,
        probe="curved" if frame.sector.curvature else "linear",
        depth_mm=truth.lamina_depth_mm and round(truth.lamina_depth_mm, 1),
        height=truth.height and round(truth.height, 3),
        from_midline_mm=truth.from_midline_mm and round(truth.from_midline_mm, 1),
    )
