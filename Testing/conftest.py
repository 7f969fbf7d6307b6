import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.body.parametric import parametric_vertebrae
from SpineUSGuideLogic.simulation.body.spine import stack_spine
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps, sample_volume
from SpineUSGuideLogic.steps import finish

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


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
def sample():
    return sample_volume()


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
def sweeps():
    """The two sample sweeps, each simulated when first asked for."""
    return cache(lambda view: finish(sample_sweep_steps(transverse=view == "transverse")))


@pytest.fixture(params=["transverse", "paramedian"])
def sweep(request, sweeps):
    return sweeps(request.param)
