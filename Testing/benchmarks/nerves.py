"""Cross-validation of the nerve methods on the public stills, and on synthetic clips made from them.

python -m Testing.benchmarks.nerves split DATA WORK    writes the datasets all, train-N and test-N
python -m Testing.benchmarks.nerves score WORK [N...]  scores nerve-N and nerve-paper-N on test-N
"""

import os
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from scipy.sparse.csgraph import connected_components
from skimage.segmentation import active_contour
from torch.nn import functional

from SpineUSGuideLogic import NerveFinder
from SpineUSGuideLogic.guidance.nerve.consistency import Consistency
from SpineUSGuideLogic.guidance.nerve.outline import NerveFrame
from SpineUSGuideLogic.guidance.nerve.published import SHARPENING, Published, nerve_contour, overlapping_windows
from SpineUSGuideLogic.imaging.features.snake import box_contour
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import hold_geometry
from SpineUSGuideLogic.io.dataset import Label, read_labels, write_labels
from SpineUSGuideLogic.models.nerve.patch_cnn import PATCH, STRIDE
from SpineUSGuideLogic.training.nerve.scores import overlap
from SpineUSGuideLogic.training.nerve.stills import load_stills, outlined
from Testing.nerve.clips import RATE, clip, cropped, nerve_patch

FOLDS = 4


def near_duplicate_groups(pictures):
    """Coarse detail that correlates above 0.6 at any small shift. True repeats score above 0.75."""
    small = functional.avg_pool2d(pictures[:, None].float().sqrt(), 4)
    detail = functional.avg_pool2d(small - functional.avg_pool2d(small, 9, 1, 4, count_include_pad=False), 3, 1, 1)[
        ..., 6:, :
    ]
    middles = detail[..., 8:-8, 8:-8] / detail[..., 8:-8, 8:-8].flatten(1).norm(dim=1)[:, None, None, None]
    likeness = functional.conv2d(detail, middles) / functional.conv2d(detail**2, torch.ones_like(middles[:1])).sqrt()
    return connected_components((likeness.amax((2, 3)) > 0.6).numpy(), directed=False)


def split(data, work):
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
    print(f"{len(labels)} stills in {count} groups")


def hits(boxes, mask):
    """Of each box, the nerve that it overlaps by half of the smaller of the two boxes, or -1."""
    true = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(ndimage.label(mask == 1)[0])]

    def shared(one, other):
        sides = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
        return sides.clip(0).prod() / min(np.subtract(each[2:], each[:2]).prod() for each in (one, other))

    return [next((at for at, each in enumerate(true) if shared(box, each) >= 0.5), -1) for box in boxes], len(true)


def windows_alone(published, confidence):
    """The surest window of each cluster of confident ones."""
    likely = published.probabilities
    peaks = (likely >= confidence) & (likely == ndimage.maximum_filter(likely, PATCH // STRIDE))
    return [(each[::-1] + 0.5) * STRIDE - 0.5 for each in np.argwhere(peaks)]


def score_clips(stills, default, paper, counts, dice):
    thresholds, small = paper.model.card.thresholds, [cropped(plane, mask) for _, plane, mask in stills]
    for number, (pixels, mask) in enumerate(small):
        frames = list(clip(pixels, mask, np.random.default_rng(number), nerve_patch(*small[number - len(small) // 2])))
        geometry, over_time, published = (
            hold_geometry([each for each, _ in frames]),
            Consistency(default.model),
            Published(paper.model),
        )
        numbers = defaultdict(list)
        for index, (frame, truth) in enumerate(frames):
            plane = geometry.plane(frame)
            found = {
                "default": over_time.follow(plane, index / RATE),
                "default, frame by frame": Consistency(default.model).still(plane, 1),
            }
            boxes = {name: [each.box for each in outlines if each.kind == "nerve"] for name, outlines in found.items()}
            for name, outlines in found.items():
                dice[f"clips, {name}"].append(overlap(NerveFrame(0, 0, outlines).mask(frame.shape) == 1, truth == 1))
            centres = {"spatiotemporal": [published.centre] if published.localise(plane) else []}
            spatial = (
                overlapping_windows(published.probabilities >= thresholds["confidence"])
                + 1e-3 * published.probabilities
            )
            best = (np.array(np.unravel_index(spatial.argmax(), spatial.shape)[::-1]) + 0.5) * STRIDE - 0.5
            centres |= {
                "spatial": [best] * bool(spatial.max() >= thresholds["windows"]),
                "CNN": windows_alone(published, thresholds["confidence"]),
            }
            for name, each in centres.items():
                boxes[name] = [published.outline(plane, box_contour(centre, PATCH)).box for centre in each]
            for name, each in boxes.items():
                matched, nerves = hits(each, truth)
                right = sum(at >= 0 for at in matched)
                counts[name].update(right=right, false=len(matched) - right, with_nerve=nerves > 0, found=right > 0)
            nerves = [each for each in found["default"] if each.kind == "nerve"]
            if hits([], truth)[1] == 1:
                numbers[0] += [
                    each.id
                    for each, at in zip(nerves, hits([each.box for each in nerves], truth)[0], strict=True)
                    if at == 0
                ][:1]
        if numbers[0]:
            counts["identity"].update(frames=len(numbers[0]), under_the_main_number=max(Counter(numbers[0]).values()))


def score_stills(stills, default, paper, dice, seconds, areas):
    for _, plane, mask in stills:
        given = default.still(plane).mask(mask.shape)
        for value, name in ((1, "default"), (2, "default, vessel")):
            dice[name].append(overlap(given == value, mask == value))
        if (dice["default"][-1]["Dice"] or 0) > 0.3:
            areas.append((given == 1).sum() / (mask == 1).sum())
        published = Published(paper.model)
        found = published.localise(plane)
        start = box_contour(published.centre, PATCH)
        contours = {
            "box": lambda each=published, start=start: start,
            "contour": lambda each=published: nerve_contour(each.picture, each.probabilities, each.centre),
            "active_contour": lambda each=published, start=start: active_contour(
                ndimage.gaussian_filter(each.picture / each.picture.max(), 2), start[:, ::-1], alpha=0.001, beta=0.1
            )[:, ::-1],
        }
        for name, contour in contours.items():
            began = time.perf_counter()
            points = contour()
            seconds[name].append(time.perf_counter() - began)
            outline = published.outline(plane, points) if found else None
            dice[name].append(overlap(NerveFrame(0, 0, [outline] * bool(outline)).mask(mask.shape) == 1, mask == 1))
        dice["default, then contour"].append(overlap(with_contour(default, published, plane, mask.shape), mask == 1))


def with_contour(default, published, plane, shape):
    """The contour step, started on each of the default's nerves."""
    likely = default.model.probabilities(default.model.picture(plane))[0, 0].numpy()
    labels, count = ndimage.label(likely > 0.5)
    outlines = []
    for label in range(1, count + 1):
        centre = (np.array(ndimage.center_of_mass(labels == label)[::-1]) + 0.5) * STRIDE - 0.5
        outlines.append(published.outline(plane, nerve_contour(published.picture, likely ** (1 / SHARPENING), centre)))
    return NerveFrame(0, 0, list(filter(None, outlines))).mask(shape) == 1


def score(work, folds):
    counts, dice, seconds, areas = defaultdict(Counter), defaultdict(list), defaultdict(list), []
    for fold in folds:
        default, paper = (NerveFinder("cpu", work / f"{name}-{fold}.safetensors") for name in ("nerve", "nerve-paper"))
        stills = list(outlined([(work / f"test-{fold}", read_labels(work / f"test-{fold}"))]))
        score_stills(stills, default, paper, dice, seconds, areas)
        print(
            f"fold {fold}:",
            [
                np.nanmean(np.array([each["Dice"] for each in dice[name][-len(stills) :]], float)).round(3)
                for name in ("default", "default, vessel")
            ],
        )
        score_clips(stills, default, paper, counts, dice)
    print("area over the true one, where the nerve is found: quartiles", np.quantile(areas, (0.25, 0.5, 0.75)))
    for name, rows in dice.items():
        known = {key: [each[key] for each in rows if each[key] is not None] for key in rows[0]}
        print(name, {key: f"{np.mean(each):.3f} of {len(each)}" for key, each in known.items() if each})
    print(
        {name: f"{1000 * np.median(each):.1f} ms" for name, each in seconds.items()}, dict(counts.pop("identity", {}))
    )
    for name, each in counts.items():
        precision, recall = each["right"] / (each["right"] + each["false"]), each["found"] / each["with_nerve"]
        f_score = 2 / (1 / precision + 1 / recall)
        print(f"{name}: precision {precision:.3f}, recall {recall:.3f}, F {f_score:.3f}, {each['false']} false")


if __name__ == "__main__":
    if sys.argv[1] == "split":
        split(*(Path(each).resolve() for each in sys.argv[2:4]))
    else:
        score(Path(sys.argv[2]), sys.argv[3:] or range(FOLDS))
