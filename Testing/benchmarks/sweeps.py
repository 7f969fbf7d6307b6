"""Levels and puncture sites on simulated freehand sweeps, tracked and not.

python Testing/benchmarks/sweeps.py --anatomy LABEL_MAP... --seed N [--count N] [--model FILE]
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.guidance.levels.counting import INTERSPACES
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.rendering.screen import LPS_TO_RAS
from SpineUSGuideLogic.simulation.sweep import sweep_steps
from SpineUSGuideLogic.steps import finish

LUMBAR = 5  # interspaces, from L5-S1 to L1-L2


def simulate(anatomy, seed, index):
    """Transverse and paramedian in turn."""
    rng = np.random.default_rng([seed, index])
    back = Back.draw(anatomy.draw(rng)[1], rng)
    return back, finish(sweep_steps(back, rng, index % 2 == 0, (240, 320), (176, 104)))


def true_level(back, world):
    """Counted from the sacrum: the interspace whose lower rim is nearest."""
    return int(np.abs(back.spine.rim_z + 3 - back.to_spine(*world)[2]).argmin())


def measure(guide, back, sweep, tracked):
    """A sweep is right if it names three or more of the lumbar interspaces, and none wrongly."""
    stream = guide.stream(np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0))
    for pixels, pose, time in zip(sweep.pixels, sweep.pixel_to_ras, sweep.times, strict=True):
        stream.process(pixels, time, pose if tracked else None)
    stream.sweep.recount()
    named, wrong, misses = 0, 0, []
    for capture in stream.sweep.captures:
        pixel = capture.detection.plane.to_pixel(capture.detection.target)
        level = true_level(back, (sweep.pixel_to_ras[capture.frame] @ [*pixel, 0, 1])[:3] * LPS_TO_RAS)
        if level < LUMBAR and capture.level:
            named, wrong = named + 1, wrong + (capture.level != INTERSPACES[level])
        if level < LUMBAR and capture.puncture and (aims := _true_aims(back, sweep, level)):
            miss = (np.mean(aims, axis=0) * LPS_TO_RAS) - capture.puncture.aim_ras_mm
            down = np.subtract(capture.puncture.aim_ras_mm, capture.puncture.ras_mm) / capture.puncture.depth_mm
            misses.append(float(np.linalg.norm(np.cross(miss, down))))
    return "wrong" if wrong else "right" if named >= 3 else "too few named", misses


def _true_aims(back, sweep, level):
    return [
        frame.pose.to_world(window.aim)
        for frame in sweep.frames
        for window in frame.truth.windows
        if window.usable and true_level(back, frame.pose.to_world(window.target)) == level
    ]


def report(guide, sweeps):
    verdicts, misses = defaultdict(Counter), defaultdict(list)
    for index, (back, sweep) in enumerate(sweeps):
        view = "paramedian" if index % 2 else "transverse"
        for tracked in (True, False):
            verdict, distances = measure(guide, back, sweep, tracked)
            verdicts[f"{view}, {'tracked' if tracked else 'untracked'}"][verdict] += 1
            misses[view] += distances
    print(json.dumps(verdicts, indent=1))
    for view, each in misses.items():
        print(f"{view} sites: {len(each)}, mean {np.mean(each):.2f} mm, {np.mean(np.less(each, 2)):.0%} within 2 mm")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--anatomy", type=Path, nargs="+", default=[])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    subjects = Anatomy(arguments.anatomy)
    report(Guide("cpu", arguments.model), (simulate(subjects, arguments.seed, each) for each in range(arguments.count)))
