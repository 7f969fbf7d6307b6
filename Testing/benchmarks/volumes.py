"""Accuracy of whole simulated volumes: fused targets, intervals, needle paths, and a probe slid along the spine.

python Testing/benchmarks/volumes.py --anatomy LABEL_MAP... --seed N [--count N] [--beside MODEL]
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.rendering.screen import LPS_TO_RAS
from SpineUSGuideLogic.simulation.volume import draw_volume_pose, volume_steps
from SpineUSGuideLogic.steps import finish

SLIDE_MM = 30.0
PLANES, SHAPE, GRID = 36, (300, 400), (224, 128)


def simulate(anatomy, seed, index):
    """Every third volume has parallel planes, and comes with a twin from further along the spine."""
    rng = np.random.default_rng([seed, index])
    back = Back.draw(anatomy.draw(rng)[1], rng)
    pose, sector = draw_volume_pose(back, rng)
    geometry, appearance_seed = ("parallel", "fan", "cartesian")[index % 3], int(rng.integers(2**62))
    poses = [pose.moved(pose.across * SLIDE_MM * share) for share in ((-0.5, 0.5) if geometry == "parallel" else (0,))]
    return back, [
        (each, finish(volume_steps(back, each, sector, appearance_seed, geometry, PLANES, SHAPE, GRID)))
        for each in poses
    ]


def measure(guide, back, volumes, found):
    results = [guide.analyze(scan_from_array(each.voxels, each.ijk_to_ras, "", fan=each.fan)) for _, each in volumes]
    for (pose, volume), result in zip(volumes, results, strict=True):
        found["axes_right"].append((result.reading["beam_axis"], result.reading["plane_axis"]) == ("+j", "k"))
        if len(volume.targets_ras) >= 3:
            found["answered"].append(result.best is not None)
        for interspace in result.interspaces:
            _score(interspace, back, pose, found)
    for first in results[0].interspaces if len(results) == 2 else ():
        for second in results[1].interspaces:
            if (
                first.depth_mm
                and second.depth_mm
                and abs((np.subtract(first.ras_mm, second.ras_mm) * LPS_TO_RAS) @ volumes[0][0].across) < 10
            ):
                found["slide_mm"].append(abs(first.depth_mm - second.depth_mm))
                found["slide_under_a_millimetre"].append(found["slide_mm"][-1] < 1)


def _score(interspace, back, pose, found):
    target = np.array(interspace.ras_mm) * LPS_TO_RAS
    rims = back.spine.rims
    fine = np.concatenate([rims[:, :-1] + share * np.diff(rims, axis=1) for share in np.arange(0, 1, 0.2)]).reshape(
        -1, 3
    )
    rims = back.to_world(fine)
    miss = target - rims[cKDTree(rims).query(target)[1]]
    found["from_rim_mm"].append(np.linalg.norm(miss))
    found["vertical_mm"].append(abs(miss @ pose.down))
    found["vertical_outlier"].append(abs(miss @ pose.down) > 2.6)
    found["depth_given"].append(interspace.depth_mm is not None)
    if interspace.depth_mm is not None:
        # The truth is where the line that the product draws really meets the ligament.
        deep = np.array(interspace.posterior_complex_ras_mm) * LPS_TO_RAS
        line = deep + np.arange(-30, 30, 0.02)[:, None] * pose.down
        x, y, z = back.to_spine(*line.T)
        depth = (line[np.argmax(y < back.spine.flavum_y(x, z))] - pose.origin) @ pose.down
        found["depth_error_mm"].append(abs(interspace.depth_mm - depth))
        found["too_deep"].append(interspace.depth_mm - depth > 2.6)
        if interspace.depth_interval_mm:
            low, high = interspace.depth_interval_mm
            found["covered"].append(low <= depth <= high)
            found["half_interval_mm"].append((high - low) / 2)
    for path in filter(None, (interspace.path, interspace.midline_path)):
        line = np.linspace(path.entry_ras_mm, path.aim_ras_mm, 300) * LPS_TO_RAS
        x, y, z = back.to_spine(*line.T)
        clearance = np.maximum(back.spine.distance.at(x, y, z), y - back.fascia_y(x, z)).min()
        found[f"{path.approach}_path_misses_bone"].append(clearance > 0)
        found[f"{path.approach}_clearance_overstated_mm"].append(path.clearance_mm - clearance)
        found[f"{path.approach}_aim_from_midline_mm"].append(abs(x[-1]))


def summary(found):
    return {
        name: {"n": len(values), "mean": round(float(np.mean(values)), 3)}
        | ({"p95": round(float(np.quantile(values, 0.95)), 2)} if name.endswith("_mm") else {})
        for name, values in found.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--anatomy", type=Path, nargs="+", default=[])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=90)
    parser.add_argument("--beside", help="another model, to score on the same volumes")
    arguments = parser.parse_args()
    guides = {name or "shipped": Guide("cpu", name) for name in dict.fromkeys([None, arguments.beside])}
    subjects, figures = Anatomy(arguments.anatomy), {name: defaultdict(list) for name in guides}
    for number in range(arguments.count):
        back, volumes = simulate(subjects, arguments.seed, number)
        for name, guide in guides.items():
            measure(guide, back, volumes, figures[name])
    for name, found in figures.items():
        print(name)
        for figure, values in summary(found).items():
            print(" ", figure, json.dumps(values))
