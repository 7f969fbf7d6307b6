from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.dataset import simulate_dataset
from SpineUSGuideLogic.study.cohort.workers import Workers
from SpineUSGuideLogic.training.samples import load_samples


def dataset_steps():
    with TemporaryDirectory() as name:
        folder = Path(name)
        assert sum(simulate_dataset(folder, Anatomy(), 75, seed=1)) == 75
        yield 1.0
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="session")
def dataset(tmp_path_factory, simulated):
    """Pictures of three parametric subjects."""
    folder = tmp_path_factory.mktemp("dataset")
    for name, content in simulated(dataset_steps).items():
        write_bytes(folder / name, content)
    return folder, read_labels(folder)


@pytest.fixture(scope="session")
def samples(dataset):
    return load_samples([dataset])


@pytest.fixture
def without_workers(monkeypatch):
    """A cohort in this process. Each worker takes seconds to start, and test_cohort.py tests them."""
    monkeypatch.setattr(Workers, "map", lambda self, work, tasks, crashed: map(work, tasks))
