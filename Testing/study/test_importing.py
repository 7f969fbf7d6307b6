"""Outlines as other tools export them. Each marks the same rectangle."""

import base64
import json
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.masks import read_mask
from SpineUSGuideLogic.study.annotation.importing_masks import import_masks, subjects_of_pictures

NERVE = np.zeros((60, 80), np.uint8)
NERVE[10:30, 20:50] = 1
CORNERS = [[20, 10], [50, 10], [50, 30], [20, 30]]
PICTURE = np.random.default_rng(0).integers(20, 200, NERVE.shape, np.uint8)


def labelme(label="nerve", kind="polygon", points=CORNERS, **more):
    shapes = [{"label": label, "shape_type": kind, "points": points, **more}]
    return json.dumps({"shapes": shapes, "imagePath": "..\\scans\\a.png", "imageHeight": 60, "imageWidth": 80})


def cvat(shape, width=80):
    return f'<annotations><image id="0" name="a.png" width="{width}" height="60">{shape}</image></annotations>'


def coco(outline):
    images, notes = [{"id": 7, "file_name": "a.png", "height": 60, "width": 80}], {"image_id": 7, "category_id": 3}
    kinds = [{"id": 3, "name": "Median nerve"}]
    return json.dumps({"images": images, "categories": kinds, "annotations": [notes | {"segmentation": outline}]})


def encoded(mask):
    Image.fromarray(mask).save(png := BytesIO(), "PNG")
    return base64.b64encode(png.getvalue()).decode()


def coloured(colour):
    return (NERVE[..., None] * colour).astype(np.uint8)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content)
        else:
            Image.fromarray(content).save(folder / name)


@pytest.mark.parametrize(
    "files",
    [
        {"images/a.jpg": PICTURE, "masks/a.png": 255 * NERVE},
        {"set/Images/a.bmp": PICTURE, "set/Masks/A_mask.bmp": NERVE},
        {"a.png": PICTURE, "a-mask.png": NERVE},
        {"scans/a.png": PICTURE, "notes/a.json": labelme()},
        {"a.png": PICTURE, "a.json": labelme(kind="mask", points=CORNERS[::2], mask=encoded(NERVE[10:30, 20:50]))},
        {
            "a_json/img.png": PICTURE,
            "a_json/label.png": coloured((0, 128, 0)),
            "a_json/label_viz.png": PICTURE,
            "a_json/label_names.txt": "_background_\nartery\nnerve",
        },
        {
            "JPEGImages/a.png": PICTURE,
            "SegmentationClass/a.png": coloured((61, 245, 61)),
            "SegmentationObject/a.png": coloured((128, 0, 0)),
            "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\nnerve:61,245,61::",
        },
        {"images/a.png": PICTURE, "annotations.xml": cvat('<polygon label="nerve" points="20,10;50,10;50,30;20,30"/>')},
        {
            "images/a.png": PICTURE,
            "annotations.xml": cvat('<mask label="nerve" rle="30, 600" left="20" top="9" width="30" height="21"/>'),
        },
        {"images/default/a.png": PICTURE, "annotations/instances.json": coco([np.ravel(CORNERS).tolist()])},
        {"a.png": PICTURE, "coco.json": coco({"counts": [1210, *[20, 40] * 29, 20, 1830], "size": [60, 80]})},
    ],
)
def test_every_form_gives_the_same_mask_and_a_second_import_changes_nothing(tmp_path, files):
    write(tmp_path, files)
    found = import_masks(tmp_path, "AB")
    assert (found.problems, len(found.labels)) == ([], 1)
    (label,) = read_labels(tmp_path)
    assert (label.file, label.mask_shows) == (next(iter(files)), "nerve")
    assert np.array_equal(read_mask(tmp_path / label.mask)[0], NERVE)
    again = import_masks(tmp_path, "AB")
    assert (again.labels, again.kept, again.problems) == ({}, 1, [])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"masks/a.png": NERVE[:50]}, "not the size"),
        ({"masks/b.png": NERVE}, "no picture has its name"),
        ({"masks/a.png": NERVE, "a_mask.png": NERVE}, "more than one file"),
        ({"a.json": labelme(kind="rectangle", points=CORNERS[::2])}, "Draw it as a polygon"),
        ({"a.json": labelme()[:-9]}, "damaged"),
        ({"a.xml": cvat('<ellipse label="nerve" cx="9" cy="9" rx="4" ry="3"/>', width=160)}, "outlined at 160 by 60"),
        ({"a.xml": cvat('<mask label="nerve" rle="99999999999" left="0" top="0" width="9" height="9"/>')}, "add up"),
    ],
)
def test_what_cannot_be_read_is_named_and_not_labelled(tmp_path, files, cause):
    write(tmp_path, {"a.png": PICTURE} | files)
    found = import_masks(tmp_path, "AB")
    assert (found.labels, cause in "".join(found.problems)) == ({}, True)


def test_a_label_that_may_not_be_a_nerve_is_asked_about(tmp_path, capsys):
    write(tmp_path, {"a.png": PICTURE, "a.json": labelme("MN")})
    with pytest.raises(InputError, match="these labels are nerves: MN"):
        import_masks(tmp_path, "AB")
    assert main(["labels", "import", str(tmp_path), "--nerve", "mn"]) == 0
    assert "Added 1 frames" in capsys.readouterr().err


def test_one_persons_pictures_get_one_subject():
    files = ["Images/Pz003-001.bmp", "train/Pz003-002.bmp", "P07/images/1.png", "img_004.png", "2024_05_01_P09.png"]
    assert list(subjects_of_pictures(files).values()) == ["Pz003", "Pz003", "P07", "img_004", "P09"]


def test_a_mask_whose_picture_is_missing_does_not_go_to_another_subject(tmp_path):
    for name in ("images/P01/right.png", "masks/P02/right.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        Image.fromarray(np.pad(np.full((10, 10), 255, np.uint8), 30)).save(tmp_path / name)
    found = import_masks(tmp_path, "AB")
    assert (found.labels, found.problems) == ({}, ["masks/P02/right.png: no picture has its name"])
