"""Masks as annotation tools and painting programs save them."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.io.masks import read_mask
from SpineUSGuideLogic.io.write import write_volume

ROWS, COLUMNS = np.indices((120, 160))
NERVE = np.hypot((COLUMNS - 50) / 30, (ROWS - 60) / 20) < 1
BOTH = (NERVE + 2 * (np.hypot(COLUMNS - 120, ROWS - 50) < 12)).astype(np.uint8)
BLACK, RED, GREEN = (0, 0, 0), (128, 0, 0), (0, 128, 0)


def painted(classes, *colours, blur=0):
    pixels = ndimage.gaussian_filter(np.array(colours, float)[classes.astype(int)], blur, axes=(0, 1))
    return Image.fromarray(pixels.round().astype(np.uint8))


def read(picture, folder, name="mask.png", **options):
    picture.save(folder / name)
    return read_mask(folder / name, **options)[0]


@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (painted(BOTH, 0, 1, 2), BOTH),
        (painted(BOTH, 0, 1, 2).convert("RGB"), BOTH),
        (painted(BOTH, BLACK, RED, GREEN), BOTH),
        (painted(BOTH, BLACK, RED, GREEN).quantize(3), BOTH),
        (painted(BOTH, BLACK, (255, 0, 0), (0, 255, 0)), BOTH),
        (painted(BOTH, BLACK, BLACK, GREEN), BOTH & 2),
        (painted(NERVE, BLACK, (255, 0, 204)), NERVE),
        (painted(NERVE, 0, 255).convert("1"), NERVE),
        (painted(NERVE, 0, 0), 0),
        (painted(NERVE, (255, 255, 255, 0), (255, 255, 0, 100)), NERVE),
        (painted(NERVE, (0, 0, 0, 0), (0, 0, 0, 255)), NERVE),
    ],
)
def test_the_usual_forms_need_no_label_map(tmp_path, picture, expected):
    assert (read(picture, tmp_path) == expected).all()


@pytest.mark.parametrize(("name", "blur"), [("a.png", 1), ("a.png", 3), ("a.jpg", 0), ("a.jpg", 2)])
@pytest.mark.parametrize("colours", [(0, 255), (0, 128), (BLACK, RED), (BLACK, (255, 255, 0))])
def test_soft_edges_and_compression_do_not_change_the_area(tmp_path, name, blur, colours):
    mask = read(painted(NERVE, *colours, blur=blur), tmp_path, name)
    assert mask.max() == 1
    assert (mask != NERVE).sum() < 0.03 * NERVE.sum()


def test_probabilities_are_cut_at_one_half(tmp_path):
    write_volume(tmp_path / "a.nrrd", ndimage.gaussian_filter(NERVE.astype(np.float32), 2), np.eye(4))
    assert read_mask(tmp_path / "a.nrrd").sum() == pytest.approx(NERVE.sum(), rel=0.02)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "colours",
    [
        (BLACK, (48, 112, 32)),
        (BLACK, (0, 255, 0)),
        ((0, 215, 255), (255, 0, 204)),
        (BLACK, (255, 255, 0), (0, 0, 255)),
        (255, 0),
        (1, 2),
        (0, 255, 128),
        (0, 1, 3),
    ],
)
def test_other_values_are_listed_and_a_label_map_names_them(tmp_path, colours, encoding):
    classes, values = BOTH if len(colours) == 3 else NERVE, [",".join(map(str, np.ravel(colour))) for colour in colours]
    (folder := tmp_path / "SegmentationClass").mkdir()
    with pytest.raises(InputError, match=r"labelmap\.txt") as error:
        read(painted(classes, *colours), folder)
    assert all(f" {value} (" in str(error.value) for value in values if value.strip("0,"))
    lines = map("{}:{}::".format, ("background", "Median nerve", "Artery"), values)
    (tmp_path / "labelmap.txt").write_text("\r\n".join([*lines, "# label:color_rgb:parts:actions"]), encoding)
    assert (read_mask(folder / "mask.png") == classes).all()


def test_a_colour_that_the_label_map_calls_something_else_is_no_nerve(tmp_path):
    (tmp_path / "labelmap.txt").write_text("bone:128,0,0::\n")
    with pytest.raises(InputError, match="128,0,0"):
        read(painted(NERVE, BLACK, RED), tmp_path)


@pytest.mark.parametrize("colours", [(BLACK, RED, GREEN), (0, 255, 128), (0, 128, 255), (BLACK, (255, 255, 0), RED)])
def test_two_classes_in_a_jpeg_are_not_taken_for_one(tmp_path, colours):
    with pytest.raises(InputError, match="Save it as PNG"):
        read(painted(BOTH, *colours), tmp_path, "a.jpg")


def test_every_number_of_a_bone_mask_is_bone(tmp_path):
    vertebrae = (ROWS == 60) * (1 + COLUMNS // 10)
    assert (read(painted(vertebrae, *range(17)), tmp_path, bone=True) == (ROWS == 60)).all()
