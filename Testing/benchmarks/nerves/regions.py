"""The default method on the five known regions, cross-validated."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize, special

from SpineUSGuideLogic import NerveFinder
from SpineUSGuideLogic.guidance.nerve.consistency import NerveDetector
from SpineUSGuideLogic.guidance.nerve.outline import outline_of
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry, mean_frame
from SpineUSGuideLogic.models.nerve.nerve_net import CLASSES
from SpineUSGuideLogic.training.nerve.scores import overlap
from Testing.guidance.nerve.clips import RATE

from .scanners import coarse, hard
from .scoring import clips_of, detections, hits, print_detections, print_overlaps
from .sets import FOLDS, stills_in


def folds_in(work):
    for fold in range(FOLDS):
        yield NerveFinder("cpu", work / f"nerve-{fold}.safetensors"), stills_in(work / f"test-{fold}")


def is_right(outline, mask):
    labels, _ = ndimage.label(mask == 1 + CLASSES.index(outline.kind))
    sizes = np.bincount(labels.ravel())
    shared = np.bincount(labels[outline.window][outline.inside], minlength=len(sizes))[1:]
    return bool(2 * shared.sum() >= outline.area_pixels or (2 * shared >= sizes[1:]).any())


def calibrate(work):
    """Prints the weights for confidence.py, and how well they hold on a fold that they were not fitted to."""
    rows = defaultdict(list)
    for fold, (finder, stills) in enumerate(folds_in(work)):
        for plane, mask in stills:
            (tracker := NerveDetector(finder.model, is_still=True)).follow(plane, 0.0)
            for kind, name in enumerate(CLASSES):
                for _, level, features in tracker.regions(kind):
                    rows[name].append([fold, is_right(outline_of(plane, level, 0, name, None), mask), *features, 1])
    for name, table in rows.items():
        folds, right, features = np.array(table)[:, 0], np.array(table)[:, 1], np.array(table)[:, 2:]
        chances = np.zeros(len(right))
        for fold in set(folds):
            chances[folds == fold] = special.expit(
                features[folds == fold] @ fitted(features[folds != fold], right[folds != fold])
            )
        print(name, fitted(features, right).round(2).tolist())
        for low, high in ((0, 0.5), (0.5, 0.75), (0.75, 0.9), (0.9, 1)):
            among = (chances > low) & (chances <= high)
            print(
                f"  {low} to {high}: mean {chances[among].mean():.2f}, {right[among].sum():.0f} of {among.sum()} right"
            )


def fitted(features, right):
    def loss(weights):
        logits = features @ weights
        return (np.logaddexp(0, logits) - right * logits).sum() + 0.05 * weights[:-1] @ weights[:-1]

    return optimize.minimize(loss, np.zeros(features.shape[1])).x


def stills(work):
    overlaps, ratios, reasons, outlined_strangers = defaultdict(list), [], Counter(), []
    strangers = stills_in(work / "strangers-held-out")
    for fold, (finder, held_out) in enumerate(folds_in(work)):
        for plane, mask in held_out:
            given = (frame := finder.still(plane)).mask(mask.shape)
            reasons[frame.reason] += 1
            for value, name in enumerate(CLASSES, 1):
                overlaps[name].append(overlap(given == value, mask == value))
            if overlaps["nerve"][-1]["Dice"] >= 0.3:
                ratios.append((given == 1).sum() / (mask == 1).sum())
        outlined_strangers += [bool(finder.still(plane).nerves) for plane, _ in strangers[fold::FOLDS]]
        print(f"fold {fold}: Dice {np.mean([row['Dice'] for row in overlaps['nerve'][-len(held_out) :]]):.3f}")
    for name, rows in overlaps.items():
        print_overlaps(name, rows)
    print(
        f"Dice of 0.3 or more in {len(ratios)}; their area over the true one:", np.quantile(ratios, (0.25, 0.5, 0.75))
    )
    print(dict(reasons), f"A nerve in {sum(outlined_strangers)} of {len(outlined_strangers)} frames of other anatomy")


def scanners(work):
    for alter in (coarse, hard):
        rows, withheld, rng = [], 0, np.random.default_rng(0)
        for finder, held_out in folds_in(work):
            for plane, mask in held_out:
                frame = finder.still(replace(plane, pixels=alter(plane.pixels.astype(float), rng).astype(np.uint8)))
                rows.append(overlap(frame.mask(mask.shape) == 1, mask == 1))
                withheld += frame.reason == "unfamiliar"
        print_overlaps(f"{alter.__name__}, {withheld} withheld", rows)


def clips(work):
    counts, numbered, under_one_number = Counter(), 0, 0
    for finder, held_out in folds_in(work):
        for frames in clips_of(held_out):
            geometry, tracker, numbers = (
                fit_geometry(mean_frame([frame for frame, _ in frames])),
                finder.tracker(),
                Counter(),
            )
            for index, (frame, truth) in enumerate(frames):
                nerves = [one for one in tracker.follow(geometry.plane(frame), index / RATE) if one.kind == "nerve"]
                counts += detections(boxes := [nerve.box for nerve in nerves], truth)
                matched, true = hits(boxes, truth)
                numbers.update(
                    [nerve.id for nerve, at in zip(nerves, matched, strict=True) if at == 0 and true == 1][:1]
                )
            numbered, under_one_number = numbered + numbers.total(), under_one_number + max(numbers.values(), default=0)
        print_detections("so far", counts)
    print(f"A single nerve keeps one number in {under_one_number / numbered:.1%} of the frames that show it")
