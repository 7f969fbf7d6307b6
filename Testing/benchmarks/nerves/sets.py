"""The datasets that the nerve models are trained and scored on."""

import os

import numpy as np
import torch
from PIL import Image
from scipy.sparse.csgraph import connected_components
from torch.nn import functional

from SpineUSGuideLogic.imaging.beam_grid import to_beam_grid
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.io.dataset import Label, read_labels, write_labels
from SpineUSGuideLogic.training.nerve.stills import load_stills, outlined
from Tools.real_sets import other_anatomy

FOLDS, STRANGER_SHAPE = 4, (256, 256)


def near_duplicate_groups(pictures):
    """Coarse detail that correlates above 0.6 at any small shift. True repeats score above 0.75."""
    small = functional.avg_pool2d(pictures[:, None].float().sqrt(), 4)
    detail = functional.avg_pool2d(small - functional.avg_pool2d(small, 9, 1, 4, count_include_pad=False), 3, 1, 1)[
        ..., 6:, :
    ]
    middles = detail[..., 8:-8, 8:-8] / detail[..., 8:-8, 8:-8].flatten(1).norm(dim=1)[:, None, None, None]
    ncc = functional.conv2d(detail, middles) / functional.conv2d(detail**2, torch.ones_like(middles[:1])).sqrt()
    return connected_components((ncc.amax((2, 3)) > 0.6).numpy(), directed=False)


def split(data, work):
    """Writes all, train-N and test-N, and the frames without nerves: strangers and strangers-held-out."""

    def relative(path):
        return os.path.relpath(path, work / "all")

    labels = [
        Label(
            relative(path),
            "",
            rater="tmkand/usgra-seg",
            mask=relative(data / "nerve/masks" / path.name),
            mask_shows="nerve",
        )
        for path in sorted((data / "nerve/images").glob("*.png"))
    ]
    (work / "all").mkdir(parents=True, exist_ok=True)
    count, groups = near_duplicate_groups(load_stills([(work / "all", labels)]).pictures)
    folds = np.random.default_rng(0).permutation(count)[groups] % FOLDS
    for label, group in zip(labels, groups, strict=True):
        label.subject = f"group-{group}"
    write_labels(work / "all", labels)
    for fold in range(FOLDS):
        for name, rows in (("train", folds != fold), ("test", folds == fold)):
            write_labels(work / f"{name}-{fold}", [labels[row] for row in np.flatnonzero(rows)])
    strangers(data, work)
    print(f"{len(labels)} stills in {count} groups")


def strangers(data, work):
    """By scan line, or the fan's black corners alone would tell them from a linear probe's nerves."""
    backs = [(path, "backs", False) for path in sorted(data.glob("spine/backs/back-*.png"))]
    labels = {"strangers": [], "strangers-held-out": []}
    for name in labels:
        (work / name).mkdir(exist_ok=True)
        Image.new("L", STRANGER_SHAPE).save(work / name / "empty.png")
    for number, (path, group, held_out) in enumerate([*other_anatomy(data), *backs]):
        pixels, name = np.asarray(Image.open(path).convert("L")), "strangers-held-out" if held_out else "strangers"
        if (plane := fit_geometry(pixels).plane(pixels)).sector:
            grid = (255 * to_beam_grid([plane], STRANGER_SHAPE)[0]).byte().numpy()
            Image.fromarray(grid).save(work / name / f"{number}.png", compress_level=1)
            labels[name].append(Label(f"{number}.png", group, layout="beam", mask="empty.png", mask_shows="nerve"))
    for name, rows in labels.items():
        write_labels(work / name, rows)


def stills_in(folder):
    return [(plane, mask) for _, plane, mask in outlined([(folder, read_labels(folder))])]


def wrist_labels(folder):
    """The development patients of SasageyoOrg/dl-unet, whose number is a multiple of three. The rest stay unopened."""
    names = [path.name for path in sorted(folder.glob("Images/Pz*.bmp")) if int(path.name[2:5]) % 3 == 0]
    return [Label(f"Images/{name}", name[:5], mask=f"Masks/{name}", mask_shows="nerve") for name in names]
