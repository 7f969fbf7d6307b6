"""Trains a nerve network as the shipped ones were. `./rebuild nerve` gives the arguments."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path

from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.models.device import choose_device
from SpineUSGuideLogic.models.nerve.nerve_model import CLICK_METHOD
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.pipeline import Request, train

from .train import train_clicks, train_finder

TRAINERS = {"nerve": train_finder, CLICK_METHOD: train_clicks}

parser = ArgumentParser(description=__doc__)
parser.add_argument("out", type=Path)
parser.add_argument("method", choices=TRAINERS)
parser.add_argument("datasets", type=Path, nargs="+", help="for nerve, with frames whose masks are empty")
start = parser.add_mutually_exclusive_group(required=True)
start.add_argument("--encoder", type=Path, help="the weights of microsoft/resnet-18")
start.add_argument("--start-from", type=Path, help="an earlier model of the method nerve")
parser.add_argument("--epochs", type=float)
parser.add_argument("--credit", default="")
arguments = parser.parse_args()
request = Request(
    arguments.method,
    [(folder, read_labels(folder)) for folder in arguments.datasets],
    start_from=arguments.start_from,
    licence="CC-BY-4.0",
    credit=arguments.credit,
    on_all=True,
    trainer=partial(TRAINERS[arguments.method], arguments.encoder),
)
train(request, Run(choose_device("auto"), arguments.epochs, full=True), arguments.out)
