from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import special

from SpineUSGuideLogic.imaging.features.hadamard import ldh_features, sequency_matrix, wedges
from SpineUSGuideLogic.imaging.features.phase import local_phase_tensor, phase_symmetry


def walsh_by_definition(size):
    """Equations 2.1 and 2.2, with the rows then sorted by their sign changes."""
    rows = [[(-1) ** (u & x).bit_count() for x in range(size)] for u in range(size)]
    return np.array(sorted(rows, key=lambda row: np.count_nonzero(np.diff(row))))


@pytest.mark.parametrize("size", [2, 8, 64])
def test_row_n_of_the_matrix_changes_sign_n_times(size):
    matrix = sequency_matrix(size).numpy()
    assert np.array_equal(matrix, walsh_by_definition(size))
    assert (np.diff(matrix) != 0).sum(axis=1).tolist() == list(range(size))
    assert np.array_equal(matrix @ matrix.T, size * np.eye(size))


@given(st.sampled_from([4, 8, 16, 32, 128]), st.integers(1, 45))
def test_the_wedges_share_out_all_but_the_dc_term(size, alpha):
    masks = wedges(size, alpha)
    assert masks.sum(dim=0).flatten().tolist() == [0] + [1] * (size**2 - 1)
    assert masks[0, 1:, 0].all()
    assert torch.equal(masks[0], masks[1].T)


def test_features_are_the_variances_of_each_blocks_wedges():
    image, expected = np.random.default_rng(0).random((32, 32)), []
    for size in (16, 8, 4):
        walsh = walsh_by_definition(size)
        for row, column in np.ndindex(32 // size, 32 // size):
            coefficients = walsh @ image[row * size :, column * size :][:size, :size] @ walsh.T
            expected.append([coefficients[mask].var() for mask in wedges(size, 15).numpy()])
    assert np.allclose(ldh_features(torch.tensor(image)[None])[0], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "published"), [("lamina", 0.98), ("img_268", 0.84), ("IMG_104", 0.002), ("IMG_200", 0.065)]
)
def test_the_authors_weights_give_his_probabilities(data, name, published):
    pixels = np.asarray(Image.open(data / f"spine/paramedian-stills/{name}.jpg").convert("L"), np.float32)
    margin = (pixels.shape[1] - pixels.shape[0]) // 2
    square = torch.tensor((pixels - pixels.mean()) / pixels.std())[None, None, :, margin:-margin]
    variances = ldh_features(torch.nn.functional.interpolate(square, (256, 256), mode="nearest-exact")[0], alpha=20)[
        0
    ].numpy()
    features = (variances / variances.max(axis=1, keepdims=True).clip(min=1e-9)).ravel()
    weights = np.load(data / "ldh-reference/weights.npz")
    hidden = special.expit(features @ weights["hidden_weight"] + weights["hidden_bias"])
    assert special.softmax(hidden @ weights["output_weight"] + weights["output_bias"])[1] == pytest.approx(
        published, abs=0.02
    )


@pytest.mark.parametrize("feature", [phase_symmetry, partial(local_phase_tensor, wavelength=0.12)])
def test_phase_features_peak_on_a_ridge_and_not_on_a_step(feature):
    rows = torch.arange(200.0)[:, None].expand(200, 200)
    profile = feature((torch.exp(-(((rows - 50) / 2.5) ** 2)) + (rows - 140).sigmoid() * (rows < 190))[None])[0, :, 100]
    assert profile[:170].argmax() == 50
    assert profile[140] < 0.1 * profile[50]
