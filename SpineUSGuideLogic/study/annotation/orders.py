"""Orders in which labels teach the most: by the model's doubt, or by the cells of a Deep Neural Map."""

import hashlib
from collections import defaultdict
from collections.abc import Generator
from dataclasses import replace
from math import ceil, sqrt
from pathlib import Path

import numpy as np
import torch

from ...imaging.picture import to_pictures
from ...io.atomic import NOTES, write_note
from ...io.write import write_picture
from ...models.decode import Prediction
from ...models.guide_model import GuideModel
from ...models.thesis.neural_map import NeuralMap
from ...training.loop import Run
from ...training.thesis.neural_maps import map_steps
from .catalogue import Catalogue, Place

_THUMBNAIL, _MOST_SHOWN, _ATLAS_STEPS = 128, 36, 1200


def rank_by_doubt(catalogue: Catalogue, model: GuideModel) -> Generator[float, None, None]:
    scores, count = dict[Place, float](), len(catalogue.places)
    for file in catalogue.entries:
        doubts = []
        for plane in catalogue.planes(file):
            doubts.append(doubt(model.predict([plane])[0]) if plane.sector else 0)
            yield (len(scores) + len(doubts)) / count
        # A scan's frames are alike, so each further one is worth less.
        for rank, frame in enumerate(np.argsort(doubts)[::-1].tolist()):
            scores[Place(file, frame)] = doubts[frame] / (1 + 0.1 * rank)
    write_note(catalogue.folder, "uncertain", [[place] for place in sorted(scores, key=lambda place: -scores[place])])


def doubt(prediction: Prediction) -> float:
    """About the view, and about the least certain target."""
    of_targets = max((min(each.probability, 1 - each.probability) for each in prediction.candidates), default=0)
    return 1 - max(prediction.views.values()) + of_targets


def build_atlas(catalogue: Catalogue, run: Run) -> None:
    """It needs no labels. The fullest cells come first."""
    places, part = catalogue.places, NeuralMap().to(run.device)
    pictures = torch.zeros((len(places), _THUMBNAIL, _THUMBNAIL), dtype=torch.uint8)
    for count, plane in enumerate(plane for file in catalogue.entries for plane in catalogue.planes(file)):
        pictures[count] = 255 * to_pictures([plane], (_THUMBNAIL, _THUMBNAIL))[0]
        run.progress("reading", count + 1, len(places), None)
    inputs = part.inputs(pictures)
    for step in map_steps("dnm"):
        step(part, inputs, replace(run, epochs=run.epochs or _ATLAS_STEPS / max(len(places) / 64, 1)))
    with torch.no_grad():
        cells = torch.cat([part.best_matching(part.encode(each.to(run.device))) for each in inputs.split(256)])
    members = defaultdict(list)
    for row, cell in enumerate(cells.tolist()):
        members[cell].append(row)
    groups = sorted(members.values(), key=len, reverse=True)
    for rows in groups:
        shown = rows[:: ceil(len(rows) / _MOST_SHOWN)]
        write_picture(cell_picture(catalogue, places[rows[0]]), _sheet(pictures[shown].numpy()))
    write_note(catalogue.folder, "atlas", [[places[row] for row in rows] for rows in groups])


def cell_picture(catalogue: Catalogue, first: Place) -> Path:
    return catalogue.folder / NOTES / "cells" / f"{hashlib.sha256(ascii(tuple(first)).encode()).hexdigest()[:16]}.png"


def _sheet(pictures: np.ndarray) -> np.ndarray:
    columns = ceil(sqrt(len(pictures)))
    tiles = np.pad(pictures, [(0, -len(pictures) % columns), (0, 0), (0, 0)])
    return np.vstack([np.hstack(row) for row in tiles.reshape(-1, columns, _THUMBNAIL, _THUMBNAIL)])
