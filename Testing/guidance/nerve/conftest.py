import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import NerveFinder
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.io.masks import read_mask
from Testing.guidance.nerve.clips import cropped
from Testing.slicer_harness.fixtures import entry, scene, swallowed

__all__ = ["entry", "scene", "swallowed"]
ONE_NERVE = 34


@pytest.fixture(scope="session")
def finder():
    return NerveFinder("cpu")


@pytest.fixture(scope="session")
def stills(data):
    """By number: pixels and mask. The shipped models learned from them, so these tests measure no accuracy."""

    def still(number):
        pixels = np.asarray(Image.open(data / f"nerve/images/{number:04d}.png").convert("L"))
        return cropped(fit_geometry(pixels).plane(pixels), read_mask(data / f"nerve/masks/{number:04d}.png")[0])

    return still


@pytest.fixture(scope="session")
def still(stills):
    """One nerve and one vessel, in a black margin."""
    return tuple(np.pad(each, 16) for each in stills(ONE_NERVE))
