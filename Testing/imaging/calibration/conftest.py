import pytest

from SpineUSGuideLogic import Settings, read_scan
from Testing.imaging.alterations import Export
from Testing.slicer_harness.fixtures import entry, panel, scene, swallowed  # noqa: F401


@pytest.fixture(scope="session")
def plane(sample, sample_result):
    """A simulated plane with a target."""
    best = sample_result.planes[sample_result.best.frame]
    return Export(best.pixels, tuple(best.plane_to_pixel[:, 2]), sample_result.spacing_mm[0], 1 / best.sector.curvature)


@pytest.fixture
def analyze(guide, tmp_path):
    def run(export, **settings):
        path, spacing = export.save(tmp_path)
        return guide.analyze(read_scan(path, spacing_mm=spacing), Settings(**settings))

    return run


@pytest.fixture
def depth(analyze, plane):
    return analyze(plane).best.depth_mm
