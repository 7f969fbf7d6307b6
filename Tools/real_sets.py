"""Sorts the public real frames into what the guide network learns from and what it is checked on.

python -m Tools.real_sets DATA OUT writes the datasets OUT/real, OUT/real-held-out and OUT/transverse, and OUT/textures.
"""

import csv
import shutil
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.imaging.native import NativeFrames
from SpineUSGuideLogic.io.dataset import Label, write_labels

from .transverse_stills import write_variants

NERVE_STILLS_LEARNED = 160  # the first by name
LINEAR_FACE_MM = 38.0  # the usual probe for limbs
TRANSVERSE_VARIANTS = 3000
HELD_OUT_EVERY = 4  # groups of each organ


def other_anatomy(data: Path) -> Iterator[tuple[Path, str, bool]]:
    """Each frame's path, its group, and whether that group is held out."""
    with (data / "other-anatomy" / "index.csv").open(newline="") as table:
        rows = sorted(csv.DictReader(table), key=lambda row: row["file"])
    for organ, of_organ in groupby(rows, key=lambda row: row["file"].split("/")[0]):
        frames = list(of_organ)
        held_out = sorted({row["group"] for row in frames})[::HELD_OUT_EVERY]
        for row in frames:
            yield data / "other-anatomy" / row["file"], f"{organ}-{row['group']}", row["group"] in held_out


def copied(path: Path, folder: Path) -> str:
    name = f"{path.parent.name}-{path.name}"
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, folder / name)
    return name


def main(data: Path, out: Path) -> None:
    frames = list(other_anatomy(data))
    frames += [(path, "nerve", False) for path in sorted((data / "nerve/images").glob("*.png"))[:NERVE_STILLS_LEARNED]]
    frames += [(path, "backs", False) for path in sorted((data / "spine/backs").glob("back-*.png"))]
    labels: dict[str, list[Label]] = {"real": [], "real-held-out": []}
    for path, group, held_out in frames:
        name = "real-held-out" if held_out else "real"
        shows: dict[str, Any] = {"spine": True, "contact": True} if group == "backs" else {"view": "none"}
        labels[name].append(Label(copied(path, out / name), group, rater="source of the set", **shows))
        if group == "nerve" and (sector := NativeFrames(read_scan(path), 2).plane(0, None, False).sector):
            # With a scale a shallow picture fills only the top of the network's range, so it is learned that way too.
            labels[name].append(replace(labels[name][-1], spacing_mm=round(LINEAR_FACE_MM / 2 / sector.half_width, 4)))
        if not held_out and not group.startswith(("fetal", "lung")):  # their own shadows would contradict the labels
            copied(path, out / "textures")
    for name, rows in labels.items():
        write_labels(out / name, rows)
    write_variants(data / "spine/transverse-stills", out / "transverse", TRANSVERSE_VARIANTS)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
