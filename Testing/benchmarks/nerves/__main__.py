"""The nerve models' datasets and figures: python -m Testing.benchmarks.nerves STEP PATH...

split DATA WORK             writes the datasets
click-model WORK FILE       trains the click network on train-0, from microsoft/resnet-18's weights in FILE
calibrate WORK              fits the confidence to nerve-N on test-N
stills WORK, clips WORK     score nerve-N on test-N
scanners WORK               the same, on stills that are altered to look like other scanners'
paper WORK                  the same for nerve-paper-N
stock-unet WORK             trains and scores MONAI's U-Net on the same folds
clicks WORK                 scores the shipped click network on test-0
wrists DATASET              scores the shipped models on the Dataset folder of SasageyoOrg/dl-unet
teach DATASET FILE          teaches FILE on 30 of those stills, and scores it on other patients
follow-videos DATA          scores following on the data folder of abhi25t/nerve_segmentation
find-videos DATA            scores finding on it
"""

import sys
from pathlib import Path

import torch

from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.models.nerve.click_model import CLICK_METHOD
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.pipeline import Request, train

from .paper import paper
from .pointing import clicks, teach, wrists
from .regions import calibrate, clips, scanners, stills
from .sets import split
from .stock_unet import stock_unet
from .videos import find_videos, follow_videos

CREDIT = (
    "Stills and masks: tmkand/usgra-seg 2025 (CC BY 4.0). Encoder: microsoft/resnet-18 (He et al. 2016, Apache-2.0)."
)


def click_model(work, encoder):
    """The first fold is kept from it, to be scored on."""
    datasets = [(work / "train-0", read_labels(work / "train-0"))]
    request = Request(CLICK_METHOD, datasets, licence="CC-BY-4.0", credit=CREDIT, on_all=True)
    train(request, Run(torch.device("cpu"), full=True, encoder=encoder), work / f"{CLICK_METHOD}.safetensors")


STEPS = split, click_model, calibrate, stills, scanners, clips, paper, stock_unet, clicks, wrists, teach
STEPS += follow_videos, find_videos
{step.__name__.replace("_", "-"): step for step in STEPS}[sys.argv[1]](*(Path(name).resolve() for name in sys.argv[2:]))
