"""Trains the readers that ship in imaging/weights. `./rebuild screen` gives the arguments."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from SpineUSGuideLogic.io.atomic import write_bytes
from SpineUSGuideLogic.io.read import read_scan
from SpineUSGuideLogic.models.device import choose_device
from SpineUSGuideLogic.models.model_file import ModelCard, ModelFile
from SpineUSGuideLogic.training.loop import Run

from .furniture import Pen
from .train import draw_examples, textures_of, train

parser = ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("--pictures", type=Path, nargs="+", required=True, help="real and simulated, with no text")
parser.add_argument("--fonts", type=Path, nargs="+", required=True)
parser.add_argument("--credit", default="")
arguments = parser.parse_args()
pictures = [read_scan(path)[0].pixels for path in arguments.pictures]
for name in ("screen", "near-field", "lettering", "numerals"):
    pen = Pen(np.random.default_rng(0), arguments.fonts)
    examples = draw_examples(name, pen, textures_of(pictures) if name == "screen" else pictures)
    network = train(name, examples, Run(choose_device("auto")))
    card = ModelCard(
        name, {}, {}, training={"examples": len(examples), "seed": 0}, licence="Apache-2.0", credit=arguments.credit
    )
    write_bytes(arguments.out / f"{name}.safetensors", ModelFile(card, network.state_dict()).to_bytes())
