import csv
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import special

from SpineUSGuideLogic import Guide, InputError, names
from SpineUSGuideLogic.evaluation.statistics import interval_by_subject, p_value_by_subject
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.views import VIEWS
from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.models.guide_net import FLAGS
from SpineUSGuideLogic.models.model_file import ModelCard, ModelFile
from SpineUSGuideLogic.models.thesis.catalogue import PARTS
from SpineUSGuideLogic.models.thesis.part import Subtask
from SpineUSGuideLogic.study.comparison import trials
from SpineUSGuideLogic.study.comparison.runner import compare
from SpineUSGuideLogic.study.comparison.tables import TABLES
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.pipeline import Request, train
from SpineUSGuideLogic.training.samples import Samples
from SpineUSGuideLogic.training.thesis import adatrain
from SpineUSGuideLogic.training.thesis.examples import Examples, frames_for
from SpineUSGuideLogic.training.thesis.localisers import training_patches
from SpineUSGuideLogic.training.thesis.neural_maps import joint_objective, pretrain
from SpineUSGuideLogic.training.thesis.scoring import frame_errors
from SpineUSGuideLogic.training.thesis.train import fit_part

CPU = torch.device("cpu")


def blobs(count):
    """Pictures with one bright spot, in the middle or to one side."""
    labels, axis = (torch.arange(count) % 2).float(), torch.linspace(-1, 1, 64)
    across = torch.where(labels == 1, 0, 0.3 * torch.randn(count).sign())[:, None, None]
    return torch.exp(-((axis - across) ** 2 + axis[:, None] ** 2) / 0.03) + 0.1 * torch.rand(count, 64, 64), labels


@pytest.mark.parametrize(
    ("method", "augmentation"),
    [
        *((method, None) for method in ("ldh", "local-phase", "single-path", "correlation", "baseline-cnn")),
        ("symnet", "static"),
        ("ldh", "adaptive"),
    ],
)
def test_each_classifier_learns_an_easy_task(method, augmentation):
    torch.manual_seed(0)
    part, (pictures, labels) = PARTS[method](), blobs(48)
    labels = labels[:, None].repeat(1, 2 if part.task is Subtask.PLANES else 1)
    run = Run(CPU, epochs=400 if method != "ldh" else 40, effort=0.08, augmentation=augmentation)
    fit_part(part, Examples(part.inputs(pictures), labels), pictures, run)
    pictures, labels = blobs(20)
    assert ((part.probabilities(part.inputs(pictures)) > 0.5) == labels[:, None]).float().mean() >= 0.9


@pytest.mark.parametrize(("method", "task"), [("ldh", "planes"), ("unet", "targets"), ("dnm", "midline")])
def test_a_trained_part_replaces_its_part_of_the_job(dataset, tmp_path, sample, sample_result, method, task):
    card, _ = train(Request(method, [dataset]), Run(CPU, epochs=2), tmp_path / "part")
    assert card.scores["frames"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [".spineusguide", "part"]
    index = sample_result.best.frame
    result = Guide("cpu", tmp_path / "part").analyze(scan_from_array(sample.voxels[index], sample.ijk_to_ras, ""))
    assert result.provenance["parts"] == {task: method}
    assert result.provenance["model_sha256"] != sample_result.provenance["model_sha256"]
    same = result.frames[0].probabilities["facet"] == pytest.approx(
        sample_result.frames[index].probabilities["facet"], abs=0.005
    )
    assert same == (task != "planes")


def test_a_neural_map_reconstructs_its_frames_and_sorts_them_without_labels():
    torch.manual_seed(0)
    part, (pictures, labels), run = PARTS["dnm"](), blobs(64), Run(CPU, epochs=250)
    pretrain(part, pictures, run)
    error = (part.decoder(part.encode(pictures))[:, 0] - pictures).square().mean()
    assert error < 0.5 * pictures.var(dim=0).mean()
    assert (part.encode(pictures).std(dim=0) > 0).all()
    fit_part(part, Examples(pictures[:16], labels[:16, None]), pictures, run)
    assert ((part.probabilities(pictures)[:, 0] > 0.5) == labels).float().mean() > 0.8
    losses = joint_objective(part, Examples(pictures, labels))
    divergence, reconstruction = (
        torch.autograd.grad(losses[name], part.encoder[0].weight, retain_graph=True)[0].norm()
        for name in ("divergence", "reconstruction")
    )
    assert 1 / 30 < divergence / reconstruction < 30  # or joint training would follow one of them alone


def test_the_icvae_draws_the_class_that_it_is_asked_for_and_adatrain_keeps_every_round(monkeypatch):
    torch.manual_seed(0)
    (pictures, labels), run = blobs(24), Run(CPU, effort=0.1, augmentation="adaptive")
    generator = adatrain.train_generator(pictures, labels[:, None], run)
    latents = torch.randn(40, 10)
    off_centre, midline = (generator.generate(latents, torch.full((40, 1), label))[:, 32, 32] for label in (0, 1))
    assert (midline > off_centre).float().mean() > 0.9

    stages = []
    monkeypatch.setattr(adatrain, "fit_classifier", lambda part, examples, *_, **__: stages.append(examples.inputs))
    adatrain.fit_with_synthetic(PARTS["symnet"](), Examples(pictures, labels[:, None]), generator, run)
    assert [len(frames.unique(dim=0)) for frames in stages] == [24, 48, 72, 96, 120, 144]
    assert torch.isin(stages[-1][:, 0, 0], pictures[:, 0, 0]).float().mean() == 0.5


def test_the_localiser_learns_both_ways_round_and_from_the_rest_of_the_bone():
    torch.manual_seed(0)
    images, labels = torch.zeros(2, 60, 100, 100)
    images[:, 50], labels[:, 48:53, 17:24] = torch.linspace(0.5, 1, 100), 1
    patches, classes = training_patches(Examples(images, labels))
    bone = patches.amax(dim=1)
    assert (bone[:, 17] > bone[:, 15])[classes == 1].float().mean().item() == pytest.approx(0.5, abs=0.2)
    assert (bone[classes == 1, 16] < 0.63).all()
    assert (bone[classes == 0, 16] > 0.7).float().mean() > 0.4  # drawn from anywhere, under 0.2


def test_a_sagittal_frame_without_a_name_does_not_teach_the_midline():
    samples = Samples.empty(4)
    samples.flags[:, FLAGS.index("midline")], samples.flags[1, FLAGS.index("lamina")] = 0, 1
    samples.real[:2], samples.views[3] = True, VIEWS.index("off_centre")
    assert frames_for(Subtask.MIDLINE, samples).tolist() == [True, False, False, True]


def test_a_network_that_learned_from_beam_grids_reads_beam_grids(dataset, tmp_path):
    folder, labels = dataset
    grids = [(folder, [replace(label, layout="beam") for label in labels[:40]])]
    card, _ = train(Request("ldh", grids, on_all=True), Run(CPU, epochs=1), tmp_path / "beam")
    assert card.preprocessing["layout"] == "beam"
    write_bytes(tmp_path / "picture", ModelFile(ModelCard("ldh", {}, {}), PARTS["ldh"]().state_dict()).to_bytes())
    with pytest.raises(InputError, match="the dataset has beam grids"):
        train(Request("ldh", grids, start_from=tmp_path / "picture", on_all=True), Run(CPU), tmp_path / "tuned")


def test_labels_that_cannot_train_are_named(dataset, tmp_path):
    folder, labels = dataset
    with pytest.raises(InputError, match="both 0 and 1 under lamina"):
        train(Request("ldh", [(folder, [each for each in labels if not each.lamina])]), Run(CPU), tmp_path / "m")


def test_the_shipped_thesis_chain_finds_the_samples_target(sample, sample_result):
    frames = sample_result.interspaces[0].frames
    matrix = sample.ijk_to_ras.copy()
    matrix[:, 3] += frames[0] * matrix[:, 2]
    result = Guide("cpu", method="thesis").analyze(
        scan_from_array(sample.voxels[frames[0] : frames[-1] + 1], matrix, "")
    )
    assert np.linalg.norm(sample.targets_ras - result.best.ras_mm, axis=1).min() < 3
    assert result.interspaces[0].path is None


def test_a_comparison_holds_subjects_out_and_takes_up_where_it_stopped(dataset, tmp_path, monkeypatch):
    assert set(names.TABLES) == set(TABLES)
    run, tables = Run(CPU, effort=0.01), {name: TABLES[name] for name in ("2.2", "3.2", "4.1")}
    compare([dataset], tables, 2, run, tmp_path, print)
    first = (tmp_path / "comparison.csv").read_text()
    rows = list(csv.DictReader(first.splitlines()))
    assert {row["arm"] for row in rows} >= {"LDH", "Template matching", "CNN+LDH", "SymNet"}
    assert "SymNet against Single path, midline: p = 1, over 2 subject(s)" in (tmp_path / "comparison.html").read_text()
    held_out = [set(np.load(path)["subject"]) for path in (tmp_path / "trials").glob("symnet-*")]
    assert list(map(len, held_out)) == [1, 1]
    assert held_out[0] != held_out[1]
    monkeypatch.delattr(trials, "fit_part")
    compare([dataset], tables, 2, run, tmp_path, print)
    assert (tmp_path / "comparison.csv").read_text() == first


def test_a_p_value_counts_subjects_and_not_frames():
    assert p_value_by_subject(np.repeat(np.arange(8), 500), np.ones(4000)) == pytest.approx(2 / 2**8)
    assert p_value_by_subject(np.zeros(500, int), np.ones(500)) == 1
    assert p_value_by_subject(np.arange(4), np.array([1, 2, 3, np.nan])) == pytest.approx(2 / 2**3)


@pytest.mark.parametrize(("gain", "least", "most"), [(0.0, 0.01, 0.07), (1.5, 0.9, 1.0)])
def test_a_difference_is_found_when_it_is_there_and_otherwise_in_one_run_of_twenty(gain, least, most):
    """Each method suits some subjects better than others, and subjects give unequal numbers of frames."""
    rng, found = np.random.default_rng(0), []
    for _ in range(300):
        subjects = np.repeat(np.arange(10), rng.integers(50, 150, 10))
        truth = (rng.random((len(subjects), 1)) < 0.3).astype(float)
        errors = []
        for skill in (1.0, 1.0 + gain):
            right = rng.random(len(subjects)) < special.expit(rng.normal(skill, 0.6, 10))[subjects]
            given = np.where(right[:, None], truth, 1 - truth)
            errors.append(frame_errors(Subtask.MIDLINE, {"truth": truth, "probability": given})[:, 0])
        found.append(p_value_by_subject(subjects, errors[0] - errors[1]) < 0.05)
    assert least <= np.mean(found) <= most


def test_an_interval_reflects_subjects_and_not_frames():
    subjects = np.repeat(np.arange(5), 200)
    low, high = interval_by_subject(subjects, lambda rows: {"mean": subjects[rows].mean()})["mean"]
    assert low < 1.3 < 2.7 < high
