import pytest

from SpineUSGuideLogic.cli.commands import analyze
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.dataset import simulate_dataset
from SpineUSGuideLogic.study.cohort.batch import analyse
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


@pytest.fixture
def without_workers(monkeypatch):
    """A cohort in this process. Each worker takes seconds to start, and test_cohort.py tests them."""
    monkeypatch.setattr(analyze, "analyse_in_processes", lambda tasks, jobs: map(analyse, tasks))
