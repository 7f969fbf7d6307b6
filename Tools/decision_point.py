"""Sets where a guide model decides that a plane shows laminae, from real planes. Nothing else is fitted to them.

python -m Tools.decision_point MODEL PLANES OUT
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy import special

from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.io.dataset_frames import labelled_planes
from SpineUSGuideLogic.models.guide_model import GuideModel
from SpineUSGuideLogic.models.model_file import read_model

SPECIFICITY = 0.89  # the share of the other planes that is not called lamina. A few of them do show dim laminae


def main(model: Path, planes: Path, out: Path) -> None:
    file = read_model(model)
    labels, frames, _ = zip(*labelled_planes(planes, read_labels(planes)), strict=True)
    logits = special.logit([each.flags["lamina"] for each in GuideModel(file, torch.device("cpu")).predict(frames)])
    others = logits[[not label.lamina for label in labels]]
    shift = -float(np.quantile(others, SPECIFICITY))
    scale, before = file.card.calibration["lamina"]
    card = replace(file.card, calibration=file.card.calibration | {"lamina": [scale, round(before + shift, 2)]})
    write_bytes(out, replace(file, card=card).to_bytes())
    print(f"The lamina's log odds are changed by {shift:+.2f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
