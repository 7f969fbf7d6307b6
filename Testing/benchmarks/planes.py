"""Development figures on real paramedian planes, and on real frames of other organs. No gradient may come from these.

python -m Testing.benchmarks.planes DATA PLANES [MODEL]

PLANES is a dataset of the planes, with central-bases.csv and open-windows.csv (file, column, row) beside its labels.
The folders PLANES-hazy, PLANES-wrists and PLANES-handheld, if they are there, have the laminae of a hazy back, stills
of wrists, and a pocket scanner's exports of backs.
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import stats

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.views import TRANSVERSE_VIEWS
from SpineUSGuideLogic.io.dataset import read_labels
from Tools.real_sets import other_anatomy

FOUND_WITHIN_MM, SAME_DEPTH_MM, NEIGHBOURS_APART_MM = 5.0, 0.3, 2.0
WRIST_SPACING_MM = 0.1


def analysed(guide, pixels, spacing_mm):
    return guide.analyze(scan_from_array(pixels[None], np.diag([-spacing_mm, -spacing_mm, 1, 1]), "plane.png"))


def grey(path):
    return np.asarray(Image.open(path).convert("L"))


def with_margin(pixels, rng):
    return np.pad(pixels, rng.integers(0, 200, (2, 2)))


def with_surround(pixels, rng):
    """A scanner's screen around the picture: a banner, settings, a grey bar and a footer."""
    image = Image.fromarray(np.pad(pixels, rng.integers(60, 160, (2, 2)), constant_values=rng.choice([0, 0, 12, 30])))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, image.width, 28), int(rng.integers(40, 110)))
    draw.text((10, 8), "GENERAL HOSPITAL    C5-2    ABDOMEN    10:42", 240)
    draw.text((6, 90), "Gain 54\nDR 65\n3.5 MHz\nMI 0.9", 220)
    draw.text((image.width // 3, image.height - 40), "Frame 112 / 240      FROZEN", 220)
    for row in range(128):
        draw.line((image.width - 22, 70 + row, image.width - 10, 70 + row), 255 - 2 * row)
    return np.asarray(image)


def share(values):
    return round(100 * float(np.mean(values)), 1)


def development_planes(guide, folder):
    labels = read_labels(folder)
    results = {label.file: analysed(guide, grey(folder / label.file), label.spacing_mm) for label in labels}
    lamina = np.array([label.lamina for label in labels])
    probability = np.array([result.frames[0].probabilities["lamina"] for result in results.values()])
    answered = np.array([result.best is not None for result in results.values()])
    pairs = lamina.sum() * (~lamina).sum()
    interspaces = [result.interspaces[0] for result in results.values() if result.interspaces]
    figures = {
        "auc": round(stats.mannwhitneyu(probability[lamina], probability[~lamina]).statistic / pairs, 3),
        "balanced_accuracy": share([np.mean(probability[lamina] >= 0.5), np.mean(probability[~lamina] < 0.5)]),
        "called_spine": share([result.frames[0].view != "none" for result in results.values()]),
        "laminae_with_target": share(answered[lamina]),
        "others_with_target": share(answered[~lamina]),
        "answers_with_depth": share([first.depth_mm is not None for first in interspaces]),
        "answers_with_path": share([first.path is not None for first in interspaces]),
    }
    figures["grades"] = Counter(
        first.grade
        for first in (results[label.file].frames[0].targets[0] for label in labels if results[label.file].best)
    )
    figures |= central_bases(folder, results, labels[0].spacing_mm) | open_windows(folder, results)
    return figures | neighbours(folder, labels, results) | margins(guide, folder, labels, results)


def open_windows(folder, results):
    """The interspace over the marked anterior complex must rank first, and have a path."""
    with (folder / "open-windows.csv").open(newline="") as table:
        windows = list(csv.DictReader(table))
    first = []
    for window in windows:
        result = results[window["file"]]
        plane, complex_pixel = result.planes[0], np.array([window["column"], window["row"]], float)
        if result.best:
            target = plane.from_pixel(np.array(result.best.pixel))
            beam = plane.sector.plane_to_beam(np.array([target, plane.from_pixel(complex_pixel)]))
            above = plane.sector.beam_to_plane(np.array([beam[1, 0], beam[0, 1]]))
            first += [result.interspaces[0]] * bool(np.linalg.norm(above - target) < 14)
    with_path = sum(interspace.path is not None for interspace in first)
    return {"open_window_first": f"{len(first)} of {len(windows)}", "open_window_first_with_path": with_path}


def neighbours(folder, labels, results):
    """Planes with consecutive numbers and nearly the same picture are neighbours in one volume."""
    files = sorted((label.file for label in labels if label.lamina), key=lambda name: int(name[7:-4]))
    small = {name: np.asarray(Image.open(folder / name).convert("L").resize((48, 32)), float).ravel() for name in files}
    apart = [
        abs(one.depth_mm - other.depth_mm)
        for names in pairwise(files)
        for one, other in [[results[name].best for name in names]]
        if one
        and other
        and one.depth_mm
        and other.depth_mm
        and np.corrcoef([small[name] for name in names])[0, 1] > 0.97
    ]
    return {"neighbours": len(apart), "neighbours_apart": share(np.array(apart) > NEIGHBOURS_APART_MM)}


def hazy_back(guide, planes):
    spacing_mm, paths = read_labels(planes)[0].spacing_mm, sorted(Path(f"{planes}-hazy").glob("*.jpg"))
    answered = sum(analysed(guide, grey(path), spacing_mm).best is not None for path in paths)
    return {"with_target": f"{answered} of {len(paths)}"}


def wrists(guide, planes):
    return spines([analysed(guide, grey(path), WRIST_SPACING_MM) for path in Path(f"{planes}-wrists").glob("*")])


def handheld(guide, planes):
    return spines([guide.analyze(read_scan(path)) for path in Path(f"{planes}-handheld").glob("*")])


def spines(results):
    return {
        "called_spine": f"{sum(result.frames[0].view != 'none' for result in results)} of {len(results)}",
        "with_target": sum(result.best is not None for result in results),
    }


def central_bases(folder, results, spacing_mm):
    errors, first = [], 0
    with (folder / "central-bases.csv").open(newline="") as table:
        bases = list(csv.DictReader(table))
    for base in bases:
        pixels = np.reshape([target.pixel for target in results[base["file"]].frames[0].targets], (-1, 2))
        offsets = (pixels - (float(base["column"]), float(base["row"]))) * spacing_mm
        near = np.flatnonzero(np.linalg.norm(offsets, axis=1) <= FOUND_WITHIN_MM)
        errors += list(offsets[near[:1]])
        first += 0 in near
    return {
        "central_base_found": f"{len(errors)} of {len(bases)}",
        "central_base_first": first,
        "lateral_and_vertical_mm": np.abs(errors).mean(axis=0).round(2).tolist(),
        "vertical_bias_mm": round(float(np.mean(errors, axis=0)[1]), 2),
    }


def margins(guide, folder, labels, results):
    rng, same = np.random.default_rng(0), defaultdict(list)
    for label in labels:
        if (best := results[label.file].best) and best.depth_mm:
            for change in (with_margin, with_surround):
                other = analysed(guide, change(grey(folder / label.file), rng), label.spacing_mm).best
                depth_mm = other.depth_mm if other and other.depth_mm else np.inf
                same[f"same_depth_{change.__name__}"].append(abs(depth_mm - best.depth_mm) <= SAME_DEPTH_MM)
    return {name: share(values) for name, values in same.items()}


def other_organs(guide, data):
    by_organ, clips = defaultdict(list), defaultdict(list)
    for path, group, held_out in other_anatomy(data):
        if held_out:
            by_organ[path.parent.name].append(guide.analyze(read_scan(path)))
            clips[group, grey(path).shape].append(grey(path))
    results = [result for organ in by_organ.values() for result in organ]
    clips = [np.array(frames) for frames in clips.values() if len(frames) >= 10]
    answered = [guide.analyze(scan_from_array(clip, np.eye(4), "clip.mp4", kind="clip")).best for clip in clips]
    called_spine = {name: share([one.frames[0].view != "none" for one in organ]) for name, organ in by_organ.items()}
    return {
        "called_spine": share([result.frames[0].view != "none" for result in results]),
        "by_organ": called_spine,
        "with_target": f"{sum(result.best is not None for result in results)} of {len(results)}",
        "clips_with_target": f"{sum(best is not None for best in answered)} of {len(clips)}",
    }


def transverse_backs(guide, data):
    paths = sorted((data / "spine/backs").glob("transverse-*"))
    views = [guide.analyze(read_scan(path)).frames[0].view for path in paths]
    return {"transverse": f"{sum(view in TRANSVERSE_VIEWS for view in views)} of {len(views)}", "views": views}


if __name__ == "__main__":
    data, planes, guide = Path(sys.argv[1]), Path(sys.argv[2]), Guide("cpu", *sys.argv[3:])
    measures = {
        development_planes: planes,
        hazy_back: planes,
        wrists: planes,
        handheld: planes,
        other_organs: data,
        transverse_backs: data,
    }
    for measure, folder in measures.items():
        print(measure.__name__, json.dumps(measure(guide, folder)), flush=True)
