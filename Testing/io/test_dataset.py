from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.io.dataset import Label, read_labels, write_labels
from SpineUSGuideLogic.io.masks import read_mask
from SpineUSGuideLogic.io.write import write_volume

CLEAN = [Label("a/1.png", "Zoë", spacing_mm=0.25, view="transverse_process", lamina=False, targets=((1.5, 2.0),))]
coordinates = st.integers(0, 99999).map(lambda value: value / 100)


@given(
    st.text('ab=+-@,;"é 語', min_size=1).filter(lambda text: text == text.strip()),
    st.none() | st.lists(st.tuples(coordinates, coordinates), max_size=3).map(tuple),
    st.none() | st.booleans(),
)
def test_labels_come_back_as_written(tmp_path_factory, subject, targets, lamina):
    folder, labels = tmp_path_factory.mktemp("labels"), [Label("a.png", subject, targets=targets, lamina=lamina)]
    write_labels(folder, labels)
    assert read_labels(folder) == labels


@pytest.mark.parametrize(
    "text",
    [
        "file,subject,spacing_mm,view,lamina,targets\na/1.png,Zoë,0.25,transverse_process,0,(1.5 2)\n",
        "\ufeffMy study\r\n\r\nFile;Subject;Spacing mm;View;Lamina;Targets\r\n;;;;;\r\n"
        "a\\1.png;Zoë;0,25;Transverse Process;FALSE;(1,5 2)\r\n",
        "file,subject,frame,spacing_mm,view,lamina,targets\n./a/1.png,Zoë,NA,0.25 mm,transverse_process,n,1.5 2\n",
        "file\tsubject\tnote\tspacing_mm\tview\tlamina\ttargets\n"
        " a/1.png \tZoë\tx\t.25\ttransverse-process\tno\t(1.5, 2)",
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert [replace(each, other={}) for each in read_labels(tmp_path)] == CLEAN


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,who\na,b", "no header row"),
        ("file,subject\n", "no labelled frames"),
        ("file,subject,lamina\na,b,maybe", "line 2: lamina is 'maybe'"),
        ("file,subject\na,S1\nb,s1", "subjects 'S1' and 's1'"),
        ("file,subject\na,s1\n./a,s2", "a is listed under two subjects"),
        ("file,subject,targets\na,b,(1 2 3 4)", "line 2: targets"),
        ("file,subject\na,", "line 2: subject"),
        ("file,subject,spacing_mm\na,b,0,25", "line 2: more cells"),
        ("file,subject,targets\na,b,(1 2 3)", "line 2: targets"),
    ],
)
def test_a_bad_table_names_its_line_and_cause(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path)


@pytest.mark.parametrize("points", ["(240,188) (120,190)", "(240, 188),(120; 190)", "( 240,0 188,0 ) (120.0,190.0)"])
def test_a_comma_between_coordinates_is_no_decimal_comma(tmp_path, points):
    (tmp_path / "labels.csv").write_text(f'file,subject,targets\na,b,"{points}"')
    assert read_labels(tmp_path)[0].targets == ((240, 188), (120, 190))


def test_the_users_own_cells_survive_a_rewrite(tmp_path):
    (tmp_path / "labels.csv").write_text("file,subject,tilt,\na,b,-5,a remark\n")
    write_labels(tmp_path, read_labels(tmp_path))
    assert (tmp_path / "labels.csv").read_text().endswith(",-5,a remark\n")


@pytest.mark.parametrize("name", ["mask.nrrd", "mask.nii.gz"])
def test_a_mask_may_be_a_volume(tmp_path, name):
    values = np.arange(24, dtype=np.uint8).reshape(2, 3, 4) % 3
    write_volume(tmp_path / name, values, np.eye(4))
    assert np.array_equal(read_mask(tmp_path / name), values)


def test_a_patients_height_is_not_taken_for_a_place_on_the_spine(tmp_path):
    (tmp_path / "labels.csv").write_text("file,subject,rater,height\na,1,AB,165\nb,2,AB,5 ft 4\nc,3,simulator,1.5\n")
    write_labels(tmp_path, read_labels(tmp_path))
    assert [(label.height, label.other) for label in read_labels(tmp_path)] == [
        (None, {"height": "165"}),
        (None, {"height": "5 ft 4"}),
        (1.5, {}),
    ]
