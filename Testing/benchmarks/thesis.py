"""The figures of Docs/thesis.md.

python -m Testing.benchmarks.thesis calibrate PLANES LDH    sets the lamina threshold in an ldh model's card
python -m Testing.benchmarks.thesis shipped PLANES          scores --method thesis on the development planes
python -m Testing.benchmarks.thesis 2.1 PLANES OUT          table 2.1 on the development planes
python -m Testing.benchmarks.thesis 3.2 OUT DATASET SPINE...    the localisers, with these spines held out
python -m Testing.benchmarks.thesis table NAME OUT HELD_OUT TRAINING...    one of RUNS, on simulated frames
python -m Testing.benchmarks.thesis samples HELD_OUT TRAINING...    checks the ICVAE's frames
python -m Testing.benchmarks.thesis pictures OUT_5_2 OUT_6_1    puts two of those tables' pictures in the manual
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from scipy import special

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.evaluation.metrics import classification
from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels, subjects_of
from SpineUSGuideLogic.models.model_file import read_model
from SpineUSGuideLogic.models.thesis.catalogue import load_part
from SpineUSGuideLogic.models.thesis.icvae import LATENT
from SpineUSGuideLogic.models.thesis.midline import SymNet
from SpineUSGuideLogic.models.thesis.part import Subtask
from SpineUSGuideLogic.study.comparison.runner import compare
from SpineUSGuideLogic.study.comparison.tables import TABLES
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.thesis.adatrain import train_generator
from SpineUSGuideLogic.training.thesis.examples import datasets_for, frames_for, load_frames
from SpineUSGuideLogic.training.thesis.scoring import answers, scores
from SpineUSGuideLogic.training.thesis.train import examples_for, fit_part
from Testing.benchmarks.planes import analysed, central_bases, grey, share
from Testing.pictures.files import save

CPU = torch.device("cpu")
# The numbers of off-centre and midline labels were chosen for baselines of 78 to 86%, like the thesis's.
RUNS = {
    "4.1": ((50, 50), Run(CPU)),
    "5.1": ((38, 12), Run(CPU, epoch_frames=64)),  # as uneven as the thesis's; synthetic frames add no steps
    "5.2": ((50, 50), Run(CPU)),
    "6.1": ((50, 50), Run(CPU, epoch_frames=220)),  # one frame in 44, as in the thesis; the map gets 5% of its steps
}
SEEDS = 5


def calibrate(planes, path):
    """The shift of the lamina's logit with the best balanced accuracy. It is a threshold: no weight changes."""
    model = read_model(path)
    part = load_part(model)
    samples = load_frames([(planes, read_labels(planes))], part.on_beam_grid)
    with torch.no_grad():
        logits = part.probabilities(part.inputs(samples.grids))[:, 0].logit().numpy()
    truth = samples.flags[:, 0].numpy()
    rates = {shift: classification(truth, special.expit(logits + shift)) for shift in np.arange(-2, 2, 0.25).tolist()}
    best = max(rates, key=lambda shift: rates[shift]["balanced_accuracy"])
    model.card.calibration["lamina"] = [1.0, best]
    write_bytes(path, model.to_bytes())
    print(f"Unshifted: {rates[0]}\nShifted by {best}: {rates[best]}")


def shipped(planes):
    guide, labels = Guide("cpu", method="thesis"), read_labels(planes)
    results = {label.file: analysed(guide, grey(planes / label.file), label.spacing_mm) for label in labels}
    lamina = np.array([label.lamina for label in labels])
    probability = np.array([result.frames[0].probabilities["lamina"] for result in results.values()])
    answered = np.array([result.best is not None for result in results.values()])
    figures = {"laminae_with_target": share(answered[lamina]), "others_with_target": share(answered[~lamina])}
    figures |= classification(lamina, probability) | central_bases(planes, results, labels[0].spacing_mm)
    print(json.dumps(figures))
    return results


def random_split(planes, out):
    """As published, planes are held out at random, so each counts as a subject."""
    labels = [replace(label, subject=label.file) for label in read_labels(planes)]
    compare([(planes, labels)], {"2.1": TABLES["2.1"]}, 10, Run(CPU), out, print)


def localisers(out, folder, *held_out):
    """An epoch is as long as the thesis's 545 planes. The guide model shows how well the labels can be met at all."""
    datasets = read_datasets(Subtask.TARGETS, [folder])
    subjects = [path.stem for path in held_out if path.stem in subjects_of(datasets)]
    compare(datasets, {"3.2": TABLES["3.2"]}, 1, Run(CPU, epoch_frames=545), out, print, subjects)
    guide, labels, errors = Guide("cpu"), [label for label in datasets[0][1] if label.subject in subjects], []
    for label in labels:
        if best := analysed(guide, grey(folder / label.file), label.spacing_mm).best:
            offsets = np.abs(np.subtract(label.targets + (label.marginal_targets or ()), best.pixel)) * label.spacing_mm
            errors.append(min(offsets, key=np.linalg.norm))
    print(f"Guide: answered {len(errors)} of {len(labels)}; lateral and vertical mm {np.mean(errors, axis=0)},")
    print(f"medians {np.median(errors, axis=0)}; over 7 mm away {(np.linalg.norm(errors, axis=1) > 7).mean():.3f}")


def simulated(name, out, *folders):
    """The subjects of the first dataset are held out, in every dataset."""
    (labels, run), datasets = RUNS[name], read_datasets(Subtask.MIDLINE, folders)
    compare(datasets, {name: replace(TABLES[name], labels=labels)}, SEEDS, run, out, print, subjects_of(datasets[:1]))


def samples(held_out, *folders):
    """Whether the ICVAE draws the class that it is asked for, in the eyes of a SymNet that learned from every label."""
    frames, judge = load_frames(read_datasets(Subtask.MIDLINE, folders), on_beam_grid=True), SymNet()
    test = load_frames(read_datasets(Subtask.MIDLINE, [held_out]), on_beam_grid=True)
    frames, test = (some[frames_for(Subtask.MIDLINE, some)] for some in (frames, test))
    fit_part(judge, real := examples_for(judge, frames), frames.grids, Run(CPU, epochs=25))
    print("The judge:", scores(Subtask.MIDLINE, answers(judge, examples_for(judge, test), test)))
    for name in ("5.1", "5.2"):
        rows = torch.cat([(real.labels[:, 0] == at).nonzero()[:count, 0] for at, count in enumerate(RUNS[name][0])])
        generator = train_generator(frames.grids[rows], real.labels[rows], Run(CPU))
        labels = (torch.arange(1000) % 2).float()[:, None]
        for spread in (1, 2):
            with torch.no_grad():
                seen = judge.probabilities(judge.inputs(generator.generate(spread * torch.randn(1000, LATENT), labels)))
            print(f"{name}, latent spread {spread}: {((seen >= 0.5) == labels).float().mean():.0%} show their class")


def pictures(of_adatrain, of_maps):
    save(Image.open(of_adatrain / "icvae-few.png"), "icvae")
    before, after = (np.asarray(Image.open(of_maps / name)) for name in ("atlas-pretrained.png", "atlas.png"))
    save(Image.fromarray(np.vstack([before, after])).reduce(2), "neural-map")


def read_datasets(task, folders):
    return datasets_for(task, [(folder, read_labels(folder)) for folder in folders])


JOBS = {
    "calibrate": calibrate,
    "shipped": shipped,
    "2.1": random_split,
    "3.2": localisers,
    "samples": samples,
    "pictures": pictures,
}

if __name__ == "__main__":
    job, *words = sys.argv[1:]
    if job == "table":
        simulated(words[0], *map(Path, words[1:]))
    else:
        JOBS[job](*map(Path, words))
