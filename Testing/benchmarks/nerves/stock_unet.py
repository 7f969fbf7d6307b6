"""MONAI's U-Net as its tutorials build it, with our folds and augmentation. It needs `pip install monai`."""

from collections import defaultdict

import torch
from torch.nn import functional

from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.models.nerve.nerve_net import CLASSES, NerveNet, standardised
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.nerve.augment import augment
from SpineUSGuideLogic.training.nerve.scores import overlap
from SpineUSGuideLogic.training.nerve.stills import load_stills

from .scoring import print_overlaps
from .sets import FOLDS

EPOCHS = 50


def stock_unet(work, *folds):
    from monai.losses import DiceCELoss
    from monai.networks.nets import UNet

    def objective(network, batch):
        pictures, masks = augment(batch, NerveNet.side)
        wanted = torch.cat([1 - masks.sum(dim=1, keepdim=True), masks], dim=1)
        return {"loss": DiceCELoss(softmax=True)(network(standardised(pictures)), wanted)}

    overlaps = defaultdict(list)
    for fold in folds or range(FOLDS):
        folders = work / f"train-{fold}", work / f"test-{fold}"
        training, test = (load_stills([(folder, read_labels(folder))]) for folder in folders)
        torch.manual_seed(0)
        network = UNet(2, 1, 3, channels=(16, 32, 64, 128, 256), strides=(2, 2, 2, 2), num_res_units=2)
        Run(torch.device("cpu")).fit("unet", network, objective, training, EPOCHS, 8, 2e-3)
        for picture, mask, aspect in zip(test.pictures, test.masks, test.aspect.tolist(), strict=True):
            shape = [16 * round(NerveNet.side * aspect**power / 16) for power in (0.5, -0.5)]
            small = functional.interpolate(picture[None, None] / 255, shape, mode="bilinear", antialias=True)
            with torch.no_grad():
                given = functional.interpolate(network(standardised(small[0])), mask.shape, mode="bilinear").argmax(1)
            for value, name in enumerate(CLASSES, 1):
                overlaps[name].append(overlap(given[0].numpy() == value, mask.numpy() == value))
        for name, rows in overlaps.items():
            print_overlaps(f"up to fold {fold}, {name}", rows)
