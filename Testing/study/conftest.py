import pytest

from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.dataset import simulate_dataset
from SpineUSGuideLogic.training.samples import load_samples


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Pictures of three parametric subjects."""
    folder = tmp_path_factory.mktemp("dataset")
    assert sum(simulate_dataset(folder, Anatomy(), 75, seed=1)) == 75
    return folder, read_labels(folder)


@pytest.fixture(scope="session")
def samples(dataset):
    return load_samples([dataset])
