import hashlib
import os
import pickle
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings

import SpineUSGuideLogic
from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.body.parametric import parametric_vertebrae
from SpineUSGuideLogic.simulation.body.spine import stack_spine
from SpineUSGuideLogic.simulation.dataset import simulate_dataset
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps, sample_volume_steps
from SpineUSGuideLogic.steps import finish
from SpineUSGuideLogic.study.cohort.workers import Workers
from SpineUSGuideLogic.training.samples import load_samples

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")
_SLOWEST = ("module/test_study", "extension/", "test_adaptation", "nerve/", "training/test_thesis", "module/live/")


def pytest_collection_modifyitems(items):
    """The slow files go first, or one process would still be at the last of them when the other has finished."""
    items.sort(key=lambda item: next((at for at, name in enumerate(_SLOWEST) if name in item.nodeid), len(_SLOWEST)))


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SPINEUSGUIDE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("SPINEUSGUIDE_DATA does not name the folder of public scans")
    return Path(folder)


@pytest.fixture(scope="session")
def guide():
    return Guide("cpu")


@pytest.fixture(scope="session")
def simulated(pytestconfig):
    """Runs a function of the simulator once for all of pytest's processes, and again when its code has changed."""
    package = Path(SpineUSGuideLogic.__file__).parent
    code = [
        path.read_bytes()
        for part in ("simulation", "imaging", "io")
        for path in sorted(package.glob(f"{part}/**/*.py"))
    ]
    version, folder = hashlib.sha256(b"".join(code)).hexdigest()[:12], pytestconfig.cache.mkdir("simulated")
    for outdated in folder.glob("*_steps*"):
        if not outdated.name.startswith(version):
            outdated.unlink(missing_ok=True)

    @cache
    def result_of(steps, **options):
        path = folder / "-".join([version, steps.__name__, *(f"{name}={value}" for name, value in options.items())])
        with FileLock(f"{path}.lock"):
            if not path.exists():
                write_bytes(path, pickle.dumps(finish(steps(**options))))
        return pickle.loads(path.read_bytes())

    return result_of


@pytest.fixture(scope="session")
def sample(simulated):
    return simulated(sample_volume_steps)


@pytest.fixture(scope="session")
def sample_result(guide, sample):
    return guide.analyze(scan_from_array(sample.voxels, sample.ijk_to_ras, "sample"))


@pytest.fixture(scope="session")
def spine():
    rng = np.random.default_rng(5)
    return stack_spine(list(parametric_vertebrae(rng)), rng, flexion=0.8)


@pytest.fixture(scope="session")
def back(spine):
    return Back(spine, 0.0, 0.0, (0.0, 0.0), 0.0, trim_mm=0.0, muscle_bulge_mm=2.0, fat_mm=14.0)


@pytest.fixture(scope="session")
def sweeps(simulated):
    """The two sample sweeps, each simulated when first asked for."""
    return lambda view: simulated(sample_sweep_steps, transverse=view == "transverse")


@pytest.fixture(params=["transverse", "paramedian"])
def sweep(request, sweeps):
    return sweeps(request.param)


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
    monkeypatch.setattr(Workers, "map", lambda self, work, tasks, crashed=None: map(work, tasks))
