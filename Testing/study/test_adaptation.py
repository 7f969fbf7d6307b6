import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from SpineUSGuideLogic import Guide, InputError
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.evaluation.evaluate import evaluate
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.io.dataset import Label, subjects_of, write_labels
from SpineUSGuideLogic.training.duplicates import duplicates_across_subjects
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.pipeline import Request, train
from SpineUSGuideLogic.training.splits import split_by_subject


@pytest.fixture
def own(dataset, tmp_path):
    shutil.copytree(dataset[0] / "frames", tmp_path / "own" / "frames")
    return tmp_path / "own", [replace(each, mask=None) for each in dataset[1]]


def test_views_alone_are_learned_and_the_targets_are_not_forgotten(own, tmp_path, guide, sample, sample_result, capsys):
    folder, labels = own
    # A house rule that the shipped model cannot know.
    renamed = {"off_centre": "none"}
    labels = [
        Label(each.file, each.subject, spacing_mm=each.spacing_mm, view=renamed.get(each.view, each.view))
        for each in labels
    ]
    write_labels(folder, labels)
    card, held_out = train(
        Request("guide", [(folder, labels)]), Run(torch.device("cpu"), epochs=20), tmp_path / "own.model"
    )
    adapted = Guide("cpu", tmp_path / "own.model")
    learned = [(folder, [each for each in labels if each.subject in card.training["subjects"]])]
    before, after = (1 - evaluate(learned, each.model)["all"]["view_accuracy"] for each in (guide, adapted))
    assert after < before / 2
    result = adapted.analyze(scan_from_array(sample.voxels, sample.ijk_to_ras, ""))
    assert min(abs(each.depth_mm - sample_result.best.depth_mm) for each in result.interspaces) < 1

    assert (
        main(["evaluate", str(folder), "--model", str(tmp_path / "own.model"), "--out", str(tmp_path / "report")]) == 0
    )
    scores = json.loads(capsys.readouterr().out)
    assert scores["subjects_left_out"] == card.training["subjects"]
    assert scores["scores"]["all"]["frames"] == scores["scores_of_shipped"]["all"]["frames"] == len(held_out[0][1])


def test_a_frame_under_two_subjects_is_caught(own):
    folder, labels = own
    assert not duplicates_across_subjects([own])
    original = next(each for each in labels if each.targets)
    with Image.open(folder / original.file) as picture:
        ImageOps.mirror(picture.resize(np.multiply(picture.size, 0.8).astype(int).tolist())).save(
            folder / "copy.jpg", quality=80
        )
    with_copy, said = [(folder, [*labels, Label("copy.jpg", "another")])], []
    for seed in range(4):
        sides = split_by_subject(with_copy, None, seed, said.append)
        assert any({"another", original.subject} <= set(subjects_of(side)) for side in sides)
    assert "copy.jpg of 'another'" in said[0]
    write_labels(folder, [Label("copy.jpg", "another")])
    with pytest.raises(InputError, match="share a frame"):
        split_by_subject([own], folder, 0)


def test_the_report_is_one_file_with_its_tables_and_figures_beside_it(own, tmp_path):
    folder, labels = own
    write_labels(folder, [replace(each, subject=f"=<b>{each.subject}") for each in labels])
    assert main(["evaluate", str(folder), "--out", str(tmp_path / "report")]) == 0
    page = (tmp_path / "report" / "evaluation.html").read_text("utf-8")
    assert page.count("<figure>") == 12
    assert page.count("src=") == page.count('src="data:')
    assert "<b>" not in page
    for words in ("sensitivity", "AUC", "within 7 mm", "within 5 mm", "within 2.6 mm", "no answer"):
        assert words in (tmp_path / "report" / "figures.csv").read_text()
    assert "\n'=<b>" in (tmp_path / "report" / "frames.csv").read_text()
    assert {path.stem for path in (tmp_path / "report").glob("*.pdf")} == {"roc-and-calibration", "target-error"}
