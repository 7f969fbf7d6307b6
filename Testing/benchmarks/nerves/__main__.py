"""The nerve models' datasets and figures: python -m Testing.benchmarks.nerves STEP PATH...

split DATA WORK             writes the datasets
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

from .paper import paper
from .pointing import clicks, teach, wrists
from .regions import calibrate, clips, scanners, stills
from .sets import split
from .stock_unet import stock_unet
from .videos import find_videos, follow_videos

STEPS = split, calibrate, stills, scanners, clips, paper, stock_unet, clicks, wrists, teach
STEPS += follow_videos, find_videos
{step.__name__.replace("_", "-"): step for step in STEPS}[sys.argv[1]](*(Path(name).resolve() for name in sys.argv[2:]))
