"""Files with numbered names, loaded as Add Data loads them."""

import numpy as np
import pytest
import SimpleITK as sitk
import slicer

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.options import Options
from SpineUSGuideLogic.scene.scans import scan_of
from SpineUSGuideLogic.scene.volumes import snapshot_of

SINGLE_FILE = 4


def load(folder, origins, suffix=".nrrd", options=0, slices=1):
    for number, origin in enumerate(origins, 1):
        image = sitk.GetImageFromArray(np.full((slices, 40, 50), number, np.uint8))
        image.SetSpacing((0.3, 0.3, 0.8))
        image.SetOrigin(origin)
        sitk.WriteImage(image, folder / f"{number:03}{suffix}", True)
    node = slicer.modules.volumes.logic().AddArchetypeVolume(str(folder / f"001{suffix}"), "001", options)
    return scan_of(node, snapshot_of(node), Options(kind="clip"))


@pytest.mark.parametrize("second", [(0, 0, 0), (0, 0, 40)])
@pytest.mark.parametrize("suffix", [".nrrd", ".mhd", ".nii.gz"])
def test_two_patients_are_not_one_scan(scene, tmp_path, suffix, second):
    with pytest.raises(InputError, match=r"stacked 2 files into 001.*Single File"):
        load(tmp_path, [(0, 0, 0), second], suffix)


@pytest.mark.parametrize("suffix", [".nrrd", ".nhdr", ".mhd"])
def test_the_advice_works(scene, tmp_path, suffix):
    assert len(load(tmp_path, [(0, 0, 0)] * 2, suffix, SINGLE_FILE)) == 1


def test_slices_that_lie_side_by_side_are_one_scan(scene, tmp_path):
    assert len(load(tmp_path, [(0, 0, 0.8 * at) for at in range(4)])) == 4
