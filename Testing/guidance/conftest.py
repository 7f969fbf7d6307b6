import pytest


@pytest.fixture
def frame(sample, sample_result):
    return sample.voxels[sample_result.best.frame], sample_result.spacing_mm[0]
