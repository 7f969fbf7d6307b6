"""Clicks, boxes and teaching: on the development wrists, and on the fold that the click network never saw."""

import time
from collections import defaultdict

import numpy as np
from scipy import ndimage

from SpineUSGuideLogic import Box, Click, NerveFinder
from SpineUSGuideLogic.io.dataset import write_labels
from SpineUSGuideLogic.models.device import choose_device
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.nerve.stills import outlined
from SpineUSGuideLogic.training.pipeline import Request, train
from Testing.guidance.nerve.clips import RATE, clip, cropped

from .sets import stills_in, wrist_labels

OFF_CENTRE = 4  # pixels: the standard deviation of a click, each way
TAUGHT_STILLS = 30


def dice(given, true):
    return 2 * (given & true).sum() / (given.sum() + true.sum())


def largest_nerve(mask):
    labels, _ = ndimage.label(mask == 1)
    return labels == 1 + np.bincount(labels.ravel())[1:].argmax()


def click_in(nerve, rng, spread=OFF_CENTRE):
    pixels = np.argwhere(nerve)[:, ::-1]
    aim = pixels.mean(axis=0) + rng.normal(0, spread, 2)
    return Click(tuple(pixels[np.linalg.norm(pixels - aim, axis=1).argmin()].tolist()))


def correction(given, nerve):
    """In the middle of the worst mistake."""
    depths = [ndimage.distance_transform_edt(wrong) for wrong in (nerve & ~given, given & ~nerve)]
    side, row, column = np.unravel_index(np.argmax(depths), (2, *nerve.shape))
    return Click((int(column), int(row)), inside=not side)


def print_outlines(name, pairs):
    scores, ratios = np.array([(dice(given, true), given.sum() / true.sum()) for given, true in pairs]).T
    wrong, found = ((scores < 0.3) & (ratios > 0)).sum(), ratios[scores >= 0.3]
    print(f"{name}: Dice {scores.mean():.3f} (median {np.median(scores):.3f}) of {len(scores)};", end=" ")
    print(f"{(ratios > 0).sum()} outlined, {wrong} of them with Dice under 0.3", end="")
    if len(found):
        print(f"; area {np.median(found):.2f} of the true one, off by {np.abs(found - 1).mean():.0%}", end="")
    print(flush=True)


def pointed(finder, stills):
    pairs, rng, seconds = defaultdict(list), np.random.default_rng(0), []
    for plane, mask in stills:
        nerve = largest_nerve(mask)

        def outline(name, marks, plane=plane, nerve=nerve):
            pairs[name].append((given := finder.still(plane, marks).mask(nerve.shape) == 1, nerve))
            return given

        marks, began = [click_in(nerve, rng)], time.process_time()
        given = outline("one click", marks)
        seconds.append(time.process_time() - began)
        for name in ("two clicks", "three clicks"):
            marks.append(correction(given, nerve))
            given = outline(name, marks)
        outline("one careless click", [click_in(nerve, rng, np.ptp(np.argwhere(nerve), axis=0)[::-1] / 5)])
        (rows, columns), loose = ndimage.find_objects(nerve.astype(int))[0], rng.uniform(0, 6, (2, 2)) * [[-1], [1]]
        corners = loose + np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) - 0.5
        outline("a box and the paper's contour", [Box(tuple(map(tuple, corners)))])
    for name, outlines in pairs.items():
        print_outlines(name, outlines)
    print(f"a click takes {1000 * np.median(seconds):.0f} ms of CPU time")


def followed(finder, stills):
    """From one click in the first frame of a synthetic clip."""
    pairs, last, seconds = [], [], []
    for number, (plane, mask) in enumerate(stills):
        stream, rng = finder.stream(), np.random.default_rng(number)
        for index, (frame, truth) in enumerate(clip(*cropped(plane, largest_nerve(mask).astype(np.uint8)), rng)):
            if index == 0 and not truth.any():
                break
            if index == 0:
                stream.point(click_in(truth == 1, rng, OFF_CENTRE / 2))
            began, found = time.process_time(), stream.process(frame, index / RATE)
            seconds.append(time.process_time() - began)
            pairs += [(found.mask(truth.shape) == 1, truth == 1)] * bool(truth.any())
        last.append(pairs[-1])
    print_outlines("followed", pairs)
    print_outlines("its last frame", last)
    print(f"a frame takes {1000 * np.median(seconds):.1f} ms of CPU time")


def clicks(work):
    pointed(finder := NerveFinder("cpu"), stills := stills_in(work / "test-0"))
    followed(finder, stills[::2])


def wrists(folder):
    finder, stills = NerveFinder("cpu"), [still[1:] for still in outlined([(folder, wrist_labels(folder))])]
    print_outlines("by itself", [(finder.still(plane).mask(mask.shape) == 1, mask == 1) for plane, mask in stills])
    pointed(finder, stills)
    followed(finder, stills[::3])


def teach(folder, model):
    """On the first stills, and scored on the patients who have none among them. The model is not to be shipped."""
    labels = wrist_labels(folder)
    lesson = labels[:TAUGHT_STILLS]
    others = [label for label in labels if label.subject not in {label.subject for label in lesson}]
    if not model.exists():
        write_labels(folder, lesson)
        began = time.process_time()
        train(Request("nerve", [(folder, lesson)], on_all=True), Run(choose_device("cpu")), model)
        print(f"teaching took {time.process_time() - began:.0f} s of CPU time")
    finder, stills = NerveFinder("cpu", model), [still[1:] for still in outlined([(folder, others)])]
    print("patients taught on, and scored on:", *(len({label.subject for label in part}) for part in (lesson, others)))
    print_outlines("taught", [(finder.still(plane).mask(mask.shape) == 1, mask == 1) for plane, mask in stills])
    pointed(finder, stills)
