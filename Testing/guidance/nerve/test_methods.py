"""The mathematics, on drawn shapes and random weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from SpineUSGuideLogic.guidance.nerve.motion import slide_between
from SpineUSGuideLogic.guidance.nerve.outline import NerveFrame, outline_of
from SpineUSGuideLogic.guidance.nerve.published import overlapping_windows
from SpineUSGuideLogic.imaging.features.snake import box_contour, evolve_contour, gradient_vector_flow, phase_edges
from SpineUSGuideLogic.imaging.picture import to_pictures
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import Turn, fit_geometry
from SpineUSGuideLogic.models.nerve.nerve_net import standardised
from SpineUSGuideLogic.models.nerve.patch_cnn import PATCH, STRIDE, PatchCnn
from SpineUSGuideLogic.training.nerve.augment import augment
from SpineUSGuideLogic.training.nerve.scores import overlap
from SpineUSGuideLogic.training.nerve.stills import Stills
from Tools.nerve.strangers import among_strangers


def ellipse(shape, centre, radii):
    rows, columns = np.indices(shape)
    return np.hypot((columns - centre[0]) / radii[0], (rows - centre[1]) / radii[1]) < 1


@torch.no_grad()
def test_the_dense_pass_is_the_sliding_window():
    torch.manual_seed(0)
    network, picture = PatchCnn().eval(), torch.rand(1, 48, 64)
    padded = torch.nn.functional.pad(standardised(picture), [(PATCH - STRIDE) // 2] * 4)
    patches = padded[0, 0].unfold(0, PATCH, STRIDE).unfold(1, PATCH, STRIDE)
    features = patches.reshape(-1, 1, PATCH, PATCH)
    for convolution in network.convolutions:
        features = torch.max_pool2d(convolution(features), 2).relu()
    one_by_one = network.head(network.hidden(features).relu()).flatten(1)
    assert torch.allclose(network(picture)[0].flatten(1).T, one_by_one, atol=1e-4)


def test_spatial_consistency_counts_the_windows_that_overlap_by_half():
    confident = np.random.default_rng(0).random((20, 20)) < 0.3
    sides = (PATCH - STRIDE * np.abs(np.argwhere(confident) - (9, 11))).clip(0)
    assert overlapping_windows(confident)[9, 11] == (sides.prod(axis=1) >= PATCH**2 / 2).sum()


def test_phase_edges_ignore_contrast_and_the_contour_finds_them():
    shape = ellipse((48, 48), (25, 22), (10, 6))
    image = ndimage.gaussian_filter(shape * 1.0, 1)
    assert phase_edges(0.05 * image + 0.3) == pytest.approx(phase_edges(image), abs=0.02)
    edges = phase_edges(image) * np.hypot(*np.gradient(image))
    contour = evolve_contour(box_contour(np.array([23.5, 23.5]), 26), gradient_vector_flow(edges))
    assert np.abs(np.hypot(*((contour - (25, 22)) / (10, 6)).T) - 1).max() < 0.15


@given(st.floats(-6, 6), st.floats(-6, 6))
def test_a_slide_is_measured_below_the_pixel(down, across):
    tissue, other = ndimage.gaussian_filter(np.random.default_rng(0).random((2, 70, 70), np.float32), (0, 1, 1))
    moved = ndimage.shift(tissue, (down, across))[10:58, 10:58]
    assert slide_between(tissue[10:58, 10:58], moved) == pytest.approx((down, across), abs=0.3)
    assert slide_between(moved, other[10:58, 10:58]) is None


@given(st.booleans(), st.booleans(), st.booleans())
def test_an_outline_lands_on_its_pixels_however_the_frame_is_turned(transposed, flip_columns, flip_rows):
    upright = np.pad(np.random.default_rng(0).integers(40, 90, (240, 300), np.uint8), 20)
    upright[ellipse(upright.shape, (110, 90), (40, 22))] = 255
    pixels = upright[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1]
    pixels = np.ascontiguousarray(pixels.T if transposed else pixels)
    plane = fit_geometry(pixels, None, Turn(transposed, flip_columns, flip_rows)).plane(pixels)
    outline = outline_of(plane, to_pictures([plane], (48, 56))[0].numpy() - 160 / 255, 1, "vessel", 1.0)
    assert overlap(NerveFrame(0, 0, [outline]).mask(pixels.shape) == 2, pixels == 255)["Dice"] > 0.97
    assert outline.centre == pytest.approx(ndimage.center_of_mass(pixels == 255)[::-1], abs=0.5)


def test_augmentation_moves_the_mask_with_the_picture():
    torch.manual_seed(0)
    masks = torch.from_numpy(ellipse((256, 256), (90, 100), (40, 30))).byte().expand(16, -1, -1)
    pictures, shares = augment(Stills(masks * 200 + 10, masks, torch.ones(16)), 192)
    kept = shares[:, 0].sum(dim=(1, 2)) > 100
    inside, outside = (
        (pictures * each).sum(dim=(1, 2)) / each.sum(dim=(1, 2)) for each in (shares[:, 0], 1 - shares[:, 0])
    )
    assert kept.sum() > 10
    assert (inside > 1.8 * outside)[kept].all()


def test_strangers_are_added_without_nerves_and_leave_the_masks_as_they_were():
    torch.manual_seed(0)
    masks, others = torch.rand(3, 2, 64, 64).round(), torch.randint(255, (5, 64, 64), dtype=torch.uint8)
    pictures, wanted = among_strangers(torch.rand(3, 64, 64), masks, Stills(others, 0 * others, torch.ones(5)))
    assert (pictures.shape, bool(((pictures >= 0) & (pictures <= 1)).all())) == ((5, 64, 64), True)
    assert torch.equal(wanted[:3], masks)
    assert not wanted[3:].any()
