"""Needle paths in simulated volumes: how many miss all bone, and how many interspaces get one.

python -m Testing.benchmarks.paths --anatomy LABEL_MAP... --seed N [--count N] [--model FILE]
"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.rendering.screen import LPS_TO_RAS
from Testing.benchmarks.sweeps import clearance_mm, true_level
from Testing.benchmarks.volumes import simulate


def reachable_levels(back, truths):
    """The interspaces with a usable window in two planes, to which a path at a usual angle has 1 mm to spare."""
    aims = defaultdict(list)
    for pose, truth in truths:
        for window in filter(lambda window: window.usable, truth.windows):
            aims[true_level(back, pose.to_world(window.target))].append((pose, pose.to_world(window.aim)))
    slopes = list(product(np.tan(np.radians([0, -10, 10, -20, 20])), repeat=2))
    return {
        level
        for level, seen in aims.items()
        if len(seen) > 1
        and any(
            clearance_mm(back, aim - 60 * (pose.down + along * pose.across + aside * pose.normal), aim) >= 1
            for (along, aside), (pose, aim) in product(slopes, seen)
        )
    }


def score(back, truths, interspaces, found):
    planned = set()
    for interspace in interspaces:
        for path in filter(None, (interspace.path, interspace.midline_path)):
            is_clear = clearance_mm(back, *np.multiply([path.entry_ras_mm, path.aim_ras_mm], LPS_TO_RAS)) > 0
            found["paths that miss all bone"].append(is_clear)
            found[f"{path.approach} paths that miss all bone"].append(is_clear)
            planned.add(true_level(back, np.multiply(interspace.ras_mm, LPS_TO_RAS)))
    found["reachable interspaces with a path"] += [level in planned for level in reachable_levels(back, truths)]


def score_stills(guide, back, volume, found):
    """Every third plane by itself."""
    for index in range(2, len(volume.voxels), 3):
        to_ras = volume.ijk_to_ras @ (np.eye(4) + np.eye(4, k=1) * [0, 0, 0, index])
        for interspace in guide.analyze(scan_from_array(volume.voxels[index][None], to_ras, "")).interspaces:
            if path := interspace.path:
                clearance = clearance_mm(back, *np.multiply([path.entry_ras_mm, path.aim_ras_mm], LPS_TO_RAS))
                found["paths of stills that miss all bone"].append(clearance > 0)
                found["paths of stills that are under 1 mm inside it"].append(-1 < clearance <= 0)


def report(found):
    for name, values in sorted(found.items()):
        print(f"{name}: {sum(values)} of {len(values)}, {np.mean(values):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--anatomy", type=Path, nargs="+", default=[])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=90)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    subjects, guide, figures = Anatomy(arguments.anatomy), Guide("cpu", arguments.model), defaultdict(list)
    for number in range(arguments.count):
        body, volumes = simulate(subjects, arguments.seed, number)
        for _, volume in volumes:
            result = guide.analyze(scan_from_array(volume.voxels, volume.ijk_to_ras, "", fan=volume.fan))
            score(body, [(frame.pose, frame.truth) for frame in volume.frames], result.interspaces, figures)
            if not volume.fan:
                score_stills(guide, body, volume, figures)
    report(figures)
