import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from SpineUSGuideLogic import Guide, InputError
from SpineUSGuideLogic.cli import console
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.evaluation.metrics import summarise
from SpineUSGuideLogic.evaluation.outcome import outcomes_of
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.io.dataset import Label, subjects_of, write_labels
from SpineUSGuideLogic.models.model_file import SHIPPED, read_model
from SpineUSGuideLogic.training.duplicates import duplicates_across_subjects
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.pipeline import Request, names_behind, train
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
    _, held_out = train(
        Request("guide", [(folder, labels)]), Run(torch.device("cpu"), epochs=20), tmp_path / "own.model"
    )
    adapted = Guide("cpu", tmp_path / "own.model")
    names = names_behind(tmp_path / "own.model")["subjects"]
    learned = [(folder, [each for each in labels if each.subject in names])]
    before, after = (
        1 - summarise(list(outcomes_of(learned, each.model)))["view_accuracy"] for each in (guide, adapted)
    )
    assert after < before / 2
    result = adapted.analyze(scan_from_array(sample.voxels, sample.ijk_to_ras, ""))
    assert min(abs(each.depth_mm - sample_result.best.depth_mm) for each in result.interspaces) < 1

    assert (
        main(["evaluate", str(folder), "--model", str(tmp_path / "own.model"), "--out", str(tmp_path / "report")]) == 0
    )
    scores = json.loads(capsys.readouterr().out)
    assert scores["subjects_left_out"] == names
    answered = sum(label.is_answered for label in held_out[0][1])  # a plane that is too hazy has no view
    assert scores["scores"]["all"]["frames"] == scores["scores_of_shipped"]["all"]["frames"] == answered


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


def test_duplicates_that_join_every_subject_cost_those_frames_and_not_the_training(own):
    folder, labels = own
    shared, said = next(label for label in labels if label.targets), []
    copies = [replace(shared, file=f"{name}.png", subject=name) for name in subjects_of([own])]
    for copy in copies:
        shutil.copy(folder / shared.file, folder / copy.file)
    ((_, training),), ((_, held_out),) = split_by_subject([(folder, labels + copies)], None, 0, said.append)
    assert len(training) >= 49
    assert not [label for label in training if label is shared or label in copies]
    assert not {label.subject for label in training} & {label.subject for label in held_out}
    assert "join all 3 subjects" in said[0]
    with pytest.raises(InputError, match="no other frame is left"):
        split_by_subject([(folder, copies)], None, 0)


def test_a_model_that_is_passed_on_names_nobody_and_still_knows_its_files(own, tmp_path, capsys, monkeypatch):
    folder, labels = own
    write_labels(folder, [replace(label, subject=f"Doe {label.subject}", rater="Dr Roe") for label in labels[::6]])
    earlier = read_model(SHIPPED / "guide.safetensors")
    earlier.card.training |= {"subjects": ["Doe 9"], "started_from": {"raters": ["Dr Roe"]}}  # as 0.1.0 wrote them
    (tmp_path / "earlier").write_bytes(earlier.to_bytes())
    monkeypatch.setattr(console, "_LOG_EVERY_S", 0)
    words = ["train", "guide", str(folder), f"--start-from={tmp_path / 'earlier'}", "--epochs=1"]
    assert main([*words, f"--out={tmp_path / 'mine' / 'model'}"]) == 0
    assert re.search(r"^Training.*: \d+% done", capsys.readouterr().err, re.MULTILINE)
    passed_on = Path(shutil.copy(tmp_path / "mine" / "model", tmp_path))
    assert not re.search("Doe|Roe", str(read_model(passed_on).card))
    assert main(["evaluate", str(folder), f"--model={passed_on}"]) == 0
    assert len(json.loads(capsys.readouterr().out)["subjects_left_out"]) == 2
