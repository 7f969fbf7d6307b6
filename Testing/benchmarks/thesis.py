"""The figures of Docs/thesis.md.

python -m Testing.benchmarks.thesis calibrate PLANES LDH    sets the lamina threshold in an ldh model's card
python -m Testing.benchmarks.thesis shipped PLANES          scores --method thesis on the development planes
python -m Testing.benchmarks.thesis 2.1 PLANES OUT          table 2.1 on the development planes
python -m Testing.benchmarks.thesis 3.2 OUT DATASET SPINE...    CNN+LDH, with these spines held out
python -m Testing.benchmarks.thesis table RUN OUT HELD_OUT TRAINING...    one of RUNS, on simulated frames
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy import special

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.evaluation.metrics import classification
from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels, subjects_of
from SpineUSGuideLogic.models.model_file import read_model
from SpineUSGuideLogic.models.thesis.catalogue import load_part
from SpineUSGuideLogic.study.comparison.runner import compare
from SpineUSGuideLogic.study.comparison.tables import TABLES
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.thesis.examples import datasets_for, load_frames
from Testing.benchmarks.planes import analysed, central_bases, grey, share

CPU = torch.device("cpu")
SHORT = Run(CPU, epoch_frames=100)  # about 700 steps for a classifier, whatever the number of frames
RUNS = {  # tables, effort and seeds; the few labels are a fifth of the thesis's
    "symnet": ({"4.1": TABLES["4.1"]}, SHORT, 5),
    "symnet-adatrain": ({"5.2": TABLES["5.2"]}, SHORT, 1),
    "maps": ({"6.1": replace(TABLES["6.1"], labels=(50, 50))}, SHORT, 1),
    "adatrain": ({"5.1": replace(TABLES["5.1"], labels=(76, 24))}, replace(SHORT, epochs=70), 1),
}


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


def localiser(out, folder, *held_out):
    table = replace(TABLES["3.2"], arms=TABLES["3.2"].arms[-1:])
    datasets = datasets_for(table.task, [(folder, read_labels(folder))])
    subjects = [path.stem for path in held_out if path.stem in subjects_of(datasets)]
    compare(datasets, {"3.2": table}, 1, Run(CPU, epochs=10), out, print, subjects)


def simulated(name, out, *folders):
    """The subjects of the first dataset are held out, in every dataset."""
    tables, run, seeds = RUNS[name]
    datasets = datasets_for(next(iter(tables.values())).task, [(folder, read_labels(folder)) for folder in folders])
    compare(datasets, tables, seeds, run, out, print, subjects_of(datasets[:1]))


if __name__ == "__main__":
    job, *words = sys.argv[1:]
    if job == "table":
        simulated(words[0], *map(Path, words[1:]))
    else:
        {"calibrate": calibrate, "shipped": shipped, "2.1": random_split, "3.2": localiser}[job](*map(Path, words))
