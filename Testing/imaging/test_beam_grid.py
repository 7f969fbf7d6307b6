from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic.imaging.beam_grid import GRID_SHAPE, streamed_grid, to_beam_grid
from SpineUSGuideLogic.imaging.plane import Plane
from SpineUSGuideLogic.imaging.sector import Sector
from Testing.imaging.synthetic import CURVED, LINEAR, frame


def plane_of(pixels, sector=CURVED, spacing=(0.35, 0.35), face=(159.5, 40)):
    return Plane(0, pixels, sector, np.column_stack([np.diag(1 / np.array(spacing)), face]), None, True)


@given(st.sampled_from([0, 1 / 60]), st.floats(0.06, 0.4), st.floats(0.06, 0.4))
def test_cells_hold_the_brightness_at_their_centres(curvature, width, height):
    sector = Sector(curvature, 15, 40)

    def wave(points):
        return 0.5 + 0.2 * np.sin(points[..., 0] / 3) + 0.2 * np.sin(points[..., 1] / 1.5)

    rows, columns = np.indices((int(48 / height), int(56 / width)))
    pixels = np.rint(255 * wave(np.stack([columns * width - 28, rows * height - 5], axis=-1))).astype("u1")
    grid = to_beam_grid([plane_of(pixels, sector, (width, height), (28 / width, 5 / height))])
    assert (grid.shape, grid.dtype) == ((1, *GRID_SHAPE), torch.float32)
    assert np.abs(grid[0].numpy() - wave(sector.grid(GRID_SHAPE))).max() < 0.01


@pytest.mark.parametrize("sector", [CURVED, LINEAR])
def test_noise_is_averaged_as_much_as_a_cells_area_allows(sector):
    noise = np.random.default_rng(0).integers(0, 256, (900, 1400), dtype=np.uint8)
    grid = to_beam_grid([plane_of(noise, sector, (0.1, 0.1), (700, 100))])[0, 60:100]
    width = 2 * sector.half_width * (1 + sector.curvature * sector.depth / 2) / GRID_SHAPE[1]
    pixels_per_cell = width * sector.depth / GRID_SHAPE[0] / 0.01
    assert grid.std() < 1.15 * noise.std() / 255 / np.sqrt(pixels_per_cell)


def test_black_outside_the_frame_and_without_a_sector():
    white = plane_of(np.full((120, 320), 255, np.uint8))
    grids = to_beam_grid([replace(white, sector=None), white])
    assert grids[0].max() == 0
    assert grids[1, :50].min() == pytest.approx(1)
    assert grids[1, -30:].max() == 0
    assert to_beam_grid([], (8, 4)).shape == (0, 8, 4)


def test_a_mixed_batch_equals_its_planes_one_by_one():
    planes = [plane_of(frame(sector, seed=seed), sector) for seed, sector in enumerate([CURVED, LINEAR, CURVED] * 3)]
    assert torch.allclose(to_beam_grid(planes), torch.cat([to_beam_grid([plane]) for plane in planes]), atol=1e-6)


@given(st.sampled_from([CURVED, LINEAR]), st.floats(0.08, 0.5), st.floats(0.08, 0.5), st.integers(0, 320))
def test_a_streamed_frame_gives_the_same_grid(sector, width, height, column):
    noise = np.random.default_rng(0).integers(0, 256, (239, 321), dtype=np.uint8)
    plane = plane_of(noise, sector, (width, height), (column, 5))
    assert torch.allclose(streamed_grid(plane), to_beam_grid([plane]), atol=1e-4)


def test_a_flipped_and_transposed_frame_gives_the_same_grid():
    plane = plane_of(frame())
    matrix = (plane.plane_to_pixel * [[1], [-1]] + [[0, 0, 0], [0, 0, 239]])[::-1]
    turned = replace(plane, pixels=plane.pixels[::-1].T, plane_to_pixel=matrix)
    assert torch.allclose(to_beam_grid([turned]), to_beam_grid([plane]), atol=1e-3)
