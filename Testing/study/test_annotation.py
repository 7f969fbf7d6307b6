import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.io.dataset import read_labels, write_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.io.markups_json import Point, PointList, write_markups
from SpineUSGuideLogic.io.write import write_volume
from SpineUSGuideLogic.steps import finish
from SpineUSGuideLogic.study.annotation.annotator import Annotator
from SpineUSGuideLogic.study.annotation.catalogue import Place, catalogue_steps
from SpineUSGuideLogic.study.annotation.orders import cell_picture, doubt
from SpineUSGuideLogic.study.annotation.raters import rater_agreement
from SpineUSGuideLogic.study.assessment import Assessment
from SpineUSGuideLogic.training.splits import split_by_subject

KEEPS_LABELLING = """
import sys
from pathlib import Path
from SpineUSGuideLogic.steps import finish
from SpineUSGuideLogic.study.annotation.annotator import Annotator
from SpineUSGuideLogic.study.annotation.catalogue import catalogue_steps
annotator = Annotator(finish(catalogue_steps(Path(sys.argv[1]))), "A")
for number in range(1, 10**6):
    annotator.set_targets(((number, 1),))
    print(number, flush=True)
"""


@pytest.fixture
def folder(tmp_path, sample):
    write_volume(tmp_path / "007" / "volume.nrrd", sample.voxels[20:40], sample.ijk_to_ras)
    Image.fromarray(sample.voxels[5]).save(tmp_path / "=1+1.png")
    (tmp_path / "broken.png").write_text("no")
    return tmp_path


def start(folder, rater="A", order="files", model=None):
    return Annotator(finish(catalogue_steps(folder)), rater, order, model)


def test_labels_are_saved_at_once_and_work_resumes(folder):
    annotator = start(folder)
    assert len(annotator.catalogue.errors) == 1
    annotator.set_view("lamina_and_facet")
    annotator.move(3)
    annotator.toggle_range()
    annotator.move(2)
    annotator.set_view("facet")
    annotator.set_targets(())
    saved = [
        (each.subject, each.frame, each.view, each.lamina, each.facet, each.targets) for each in read_labels(folder)
    ]
    assert saved == [
        ("=1+1", None, "lamina", True, True, None),
        *(("007", frame, "facet", False, True, () if frame == 4 else None) for frame in (2, 3, 4)),
    ]
    assert start(folder, " a ").place == Place("007/volume.nrrd", 4)
    assert start(folder, "B").position == 0
    annotator.undo()
    annotator.undo()
    assert len(read_labels(folder)) == 1


def test_other_raters_rows_and_the_users_own_columns_are_kept(folder):
    (folder / "labels.csv").write_text("File;Subject;Rater;View;My note\n=1+1.png;s1;B;facet;hard to see\n")
    first, second = start(folder, "A"), start(folder, "C")
    first.set_view("lamina")
    second.set_view("none")
    first.set_subject("s2")
    rows = [(each.rater, each.subject, each.view, each.other) for each in read_labels(folder)]
    assert rows == [
        ("B", "s2", "facet", {"my_note": "hard to see"}),
        ("A", "s2", "lamina", {}),
        ("C", "s2", "none", {}),
    ]


def test_a_proposal_is_accepted_or_corrected_and_never_shown_blind(folder, guide, sample_result):
    annotator = start(folder, model=guide.model)
    frame = max(sample_result.frames[20:40], key=lambda each: each.quality)
    annotator.move(1 + frame.index - 20)
    annotator.accept()
    assert (annotator.label.view, annotator.label.source) == ("lamina", "accepted")
    assert pytest.approx(frame.targets[0].pixel, abs=2) in annotator.label.targets
    annotator.set_level("L3-L4")
    assert annotator.label.source == "accepted"
    blind = start(folder)
    with pytest.raises(InputError, match="no proposal"):
        blind.accept()
    blind.set_targets(((1, 2),))
    assert blind.label.source == "assisted"


def test_labels_on_a_turned_volume_reach_the_network_upright(tmp_path, sample, guide, sample_result):
    turned = sample.voxels.transpose(1, 2, 0)[::-1]
    write_volume(tmp_path / "turned.nrrd", turned, sample.ijk_to_ras[:, [2, 0, 1, 3]] * (1, 1, -1, 1))
    annotator = start(tmp_path)
    annotator.move(sample_result.best.frame)
    annotator.set_view("lamina")
    ((label, plane, _),) = labelled_planes(tmp_path, read_labels(tmp_path))
    assert label.axis == "i"
    assert guide.model.predict([plane])[0].flags["lamina"] == pytest.approx(
        sample_result.frames[sample_result.best.frame].probabilities["lamina"], abs=0.05
    )


def test_the_most_uncertain_frame_comes_first(folder, guide):
    main(["labels", "rank", str(folder)])
    annotator = start(folder, order="uncertain")
    planes = [annotator.catalogue.frames(group[0].file).plane(group[0].frame) for group in annotator.groups]
    doubts = list(map(doubt, guide.model.predict(planes)))
    assert doubts[0] == pytest.approx(max(doubts), abs=1e-3)


def test_a_cell_of_the_atlas_is_labelled_whole_but_for_frames_with_their_own(folder):
    for name in ("b.png", "c.png"):
        shutil.copy(folder / "=1+1.png", folder / name)
    start(folder).set_view("none")
    main(["labels", "atlas", str(folder), "--epochs", "5"])
    annotator = start(folder, order="atlas")
    annotator.move(next(at for at, group in enumerate(annotator.groups) if ("b.png", 0) in group))
    annotator.set_view("facet")
    views = {each.file: each.view for each in read_labels(folder)}
    assert [views[name] for name in ("=1+1.png", "b.png", "c.png")] == ["none", "facet", "facet"]
    assert cell_picture(annotator.catalogue, annotator.place).exists()


def test_class_folders_and_markups_are_imported(folder, sample, capsys):
    for name in ("Lamina/p1_a.png", "Off-Centre/p2/x.png", "no lamina/p1_b.png", "p3/day 1/facet/x.png"):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(folder / "=1+1.png", folder / name)
    for name, ijk in (("volume_targets", (200.5, 150, 7)), ("volume far", (900, 1, 1))):
        point = Point("1", "", tuple((sample.ijk_to_ras @ (*ijk, 1))[:3]))
        write_markups(
            folder / "007" / f"{name}.mrk.json", [PointList(role="", name="", color=(1, 1, 1), points=(point,))]
        )
    assert main(["labels", "import", str(folder), "--rater", "B"]) == 1
    assert "outside 007/volume.nrrd" in capsys.readouterr().err
    labels = {
        each.file: (each.subject, each.view, each.lamina, each.frame, each.targets) for each in read_labels(folder)
    }
    assert labels == {
        "Lamina/p1_a.png": ("p1", "lamina", None, None, None),
        "Off-Centre/p2/x.png": ("p2", "off_centre", None, None, None),
        "no lamina/p1_b.png": ("p1", None, False, None, None),
        "p3/day 1/facet/x.png": ("p3", "facet", None, None, None),
        "007/volume.nrrd": ("007", None, None, 7, ((200.5, 150),)),
    }


def test_raters_are_compared_on_the_frames_that_both_labelled(folder, sample, capsys):
    for rater, views, row, own in (("A", "0011", 100, (300, 100)), ("B", "0111", 110, (420, 100))):
        annotator = start(folder, rater)
        for view in views:
            annotator.move(1)
            annotator.set_view(["lamina", "facet"][int(view)])
        annotator.set_targets(((50, row), own))
    (card,) = rater_agreement(folder, read_labels(folder)).values()
    rows = {(each["task"], each["figure"]): each["value"] for each in card}
    assert rows["targets", "marked by both"] == 1 / 3
    assert (rows["view", "same answer"], rows["view", "Cohen's kappa"]) == (0.75, 0.5)
    assert rows["targets", "mean distance in depth (mm)"] == pytest.approx(10 * np.linalg.norm(sample.ijk_to_ras[:, 1]))
    assert main(["labels", "raters", str(folder), "--json", "--out", str(folder / "report")]) == 0
    assert list(json.loads(capsys.readouterr().out)) == ["A and B"]


def test_killing_the_process_loses_nothing_that_was_saved(folder):
    start(folder, "B").set_view("facet")
    with subprocess.Popen([sys.executable, "-c", KEEPS_LABELLING, folder], stdout=subprocess.PIPE) as process:
        saved = [int(process.stdout.readline())]
        for _ in range(100):  # what a reader sees at any moment is what a kill at that moment would leave
            assert len(read_labels(folder)) == 2
            time.sleep(0.001)
        process.kill()
        saved += map(int, process.stdout.read().split())
    other, own = read_labels(folder)
    assert (other.view, own.targets[0][0] - saved[-1] in (0, 1)) == ("facet", True)


def test_raters_who_save_at_once_lose_nothing(folder):
    def label_all(annotator):
        for _ in annotator.groups:
            annotator.set_view("facet")
            annotator.move(1)

    with ThreadPoolExecutor() as pool:
        list(pool.map(label_all, [start(folder, rater) for rater in "ABC"]))
    assert len(read_labels(folder)) == 3 * 21


def test_the_scale_and_edits_in_a_spreadsheet_outlive_a_key(folder):
    (folder / "labels.csv").write_text("file,subject,rater,spacing_mm,view\n=1+1.png,s,A,0.25,facet\n")
    annotator = start(folder)
    write_labels(folder, [replace(annotator.label, other={"note": "dark"})])
    annotator.set_view("lamina")
    annotator.clear()
    start(folder, "B").set_view("none")
    rows = [(each.spacing_mm, each.view, each.other) for each in read_labels(folder)]
    assert rows == [(0.25, None, {"note": "dark"}), (0.25, "none", {})]
    assert not annotator.book.own


def test_a_subject_keeps_its_name_without_labels_and_without_its_zeros(folder):
    start(folder).set_subject("s1")
    assert start(folder, "B").label.subject == "s1"
    shutil.copy(folder / "=1+1.png", folder / "007" / "still.png")
    (folder / "labels.csv").write_text("file,subject,frame,view\n007/volume.nrrd,7,0,facet\n")
    annotator = start(folder)
    annotator.move(1)
    annotator.set_view("lamina")
    assert [(each.file, each.subject) for each in read_labels(folder)][1] == ("007/still.png", "7")


def test_rows_that_a_key_would_overwrite_are_named(folder):
    (folder / "labels.csv").write_text("file,subject,rater,view,level\n=1+1.png,s,A,facet,\n=1+1.png,s,A,,L3-L4\n")
    with pytest.raises(InputError, match="two rows by A"):
        start(folder)
    (folder / "labels.csv").write_text("file,subject,frame,axis\n007/volume.nrrd,s,1,i\n007/volume.nrrd,s,1,k\n")
    assert "more than one axis" in start(folder).catalogue.errors[-1]


def test_a_model_is_not_praised_for_agreeing_with_its_own_proposals(folder, guide, tmp_path_factory):
    annotator, out = start(folder, model=guide.model), tmp_path_factory.mktemp("report")
    annotator.set_subject("unlabelled")
    annotator.move(1)
    annotator.accept()
    assert main(["evaluate", str(folder), "--out", str(out)]) == 0
    assert "1 of the 1 labels are a model&#39;s own proposal" in (out / "evaluation.html").read_text("utf-8")
    with pytest.raises(InputError, match="only one subject has labels"):
        split_by_subject([(folder, read_labels(folder))], None, 0)


def test_a_figure_counts_its_own_frames_and_claims_no_certainty(dataset):
    assessment = Assessment([dataset], "guide", None, "cpu")
    finish(assessment.steps())
    rows = {(each["task"], each["figure"]): each for each in assessment.scorecards()["shipped"]}
    assert rows["spine", "specificity"]["n"] == sum(each.view == "none" for each in dataset[1])
    assert any(each["value"] == 1 and each["subjects"] == 3 for each in rows.values())
    assert all(each["low"] is None or each["low"] < each["high"] for each in rows.values())
    assert "not clinical" in assessment.caveats()[0]
