"""Depths on altered exports of real planes: python -m Testing.benchmarks.geometry PLANES [--each N] [--font FILE]."""

import tempfile
from argparse import ArgumentParser
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import ImageFont

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.io.dataset import read_labels
from Testing.imaging.alterations import KINDS, Export

_RADIUS_MM = 40.0  # of the probe that took the planes
_COLUMNS = (
    "cases",
    "visible",
    "measurable",
    "depth",
    "same",
    "off",
    "deep",
    "geometry off",
    "ruler right",
    "ruler wrong",
)


def score(guide, export, expected_mm, folder):
    """`geometry off` is whether the face and the scale alone would move the expected depth by over 2 mm."""
    path, spacing = export.save(folder)
    result = guide.analyze(read_scan(path, spacing_mm=spacing))
    depth, is_measurable = result.best and result.best.depth_mm, bool(result.face and result.spacing_mm)
    error = depth - expected_mm if depth else 0
    outcome = {"cases": 1, "visible": export.shows_depth, "measurable": is_measurable, "depth": bool(depth)}
    outcome |= {"same": bool(depth) and abs(error) <= 0.3, "off": abs(error) > 2, "deep": error > 2}
    if is_measurable:
        below_face = expected_mm / export.mm + export.face[1] - result.face.pixel[1]
        outcome["geometry off"] = abs(below_face * result.spacing_mm[1] - expected_mm) > 2
    if ruler_mm := result.depth_setting and result.depth_setting.ruler_mm:
        outcome["ruler right" if abs(ruler_mm / export.mm - 1) < 0.02 else "ruler wrong"] = 1
    return {name: int(value) for name, value in outcome.items()}


def main():
    parser = ArgumentParser()
    parser.add_argument("planes", type=Path)
    parser.add_argument("--each", type=int, default=45, help="alterations of each kind")
    parser.add_argument("--kinds", nargs="+", default=list(KINDS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--font", help="for the rulers; one that the reader has not learnt from")
    arguments = parser.parse_args()
    guide, planes, totals = Guide("cpu"), [], defaultdict(Counter)
    for label in read_labels(arguments.planes):
        if (
            label.lamina
            and (
                result := guide.analyze(scan := read_scan(arguments.planes / label.file, spacing_mm=label.spacing_mm))
            ).best
            and result.face
            and result.spacing_mm
        ):
            planes.append((Export(scan[0].pixels, result.face.pixel, label.spacing_mm, _RADIUS_MM), result))
    print(f"{len(planes)} planes have a depth as they are")
    kinds = KINDS | (
        {"ruler": partial(KINDS["ruler"], font=partial(ImageFont.truetype, arguments.font))} if arguments.font else {}
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind in arguments.kinds:
            for number in range(arguments.each):
                rng = np.random.default_rng([arguments.seed, list(KINDS).index(kind), number])
                plane, result = planes[rng.integers(len(planes))]
                outcome = score(guide, export := kinds[kind](plane, rng), result.best.depth_mm, Path(folder))
                totals[kind].update(outcome)
                totals["all that show a depth" if export.shows_depth else "all that do not"].update(outcome)
    print(f"{'':24}", *(f"{name:>12}" for name in _COLUMNS))
    for kind, counts in sorted(totals.items(), key=lambda pair: pair[0].startswith("all ")):
        print(f"{kind:24}", *(f"{counts[name]:12}" for name in _COLUMNS))


if __name__ == "__main__":
    main()
