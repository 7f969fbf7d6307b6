"""Live guidance on real stills, whose echoes are slid under the sector as if the probe moved. Development figures.

python -m Testing.benchmarks.streamed_stills DATA PLANES [MODEL]

PLANES is the dataset of paramedian planes, with open-windows.csv (file, column, row) beside its labels.
"""

import csv
import json
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import ndimage

from SpineUSGuideLogic import Guide, InputError, read_scan
from SpineUSGuideLogic.guidance.targets.detection import millimetre
from SpineUSGuideLogic.io.dataset import read_labels
from SpineUSGuideLogic.simulation.labels.truth import MIDLINE_MM

RATE, TREMOR_MM, NOISE = 15, 0.3, 2.0
HELD_S, HAND_MM_PER_S = 4, 10
SHIFT_MM, SHIFT_S = 15, 6  # either way from the midline, and for one whole swing
ON_MM, OFF_MM = MIDLINE_MM  # between these, either word is right


class MovedProbe:
    """The picture of a probe that is moved by so many millimetres towards the image's right."""

    def __init__(self, plane):
        self.plane, self.unit, self._rng = plane, millimetre(plane), np.random.default_rng(0)
        self._inside = np.nonzero(plane.shown_mask())
        self._points = plane.from_pixel(np.column_stack(self._inside[::-1])).astype(np.float32)

    def across_mm(self, column, row):
        return self.plane.from_pixel(np.array([column, row], float))[0] / self.unit

    def picture(self, moved_mm):
        """Past the sector's edge the picture is mirrored."""
        plane, shift = self.plane, (self._rng.normal((moved_mm, 0), TREMOR_MM) * self.unit).astype(np.float32)
        beam = plane.sector.plane_to_beam(self._points + shift)
        source = plane.to_pixel(plane.sector.beam_to_plane(0.99 - np.abs(0.98 - np.abs(beam - 0.01))))
        pixels, values = plane.pixels.copy(), ndimage.map_coordinates(plane.pixels, source.T[::-1], order=0)
        pixels[self._inside] = (values + self._rng.normal(0, NOISE, len(values))).clip(0, 255)
        return pixels


def rows_of(path):
    with path.open(newline="") as table:
        return list(csv.DictReader(table))


def held_windows(guide, folder):
    """The probe lies along the spine over the window, and the operator names the level and follows the arrows."""
    spacing, ends = read_labels(folder)[0].spacing_mm, {"untracked": Counter(), "tracked": Counter()}
    for row in rows_of(folder / "open-windows.csv"):
        probe = MovedProbe(guide.analyze(read_scan(folder / row["file"], spacing_mm=spacing)).planes[0])
        for name, steps in ends.items():
            stream, moved = guide.stream(spacing), probe.across_mm(float(row["column"]), float(row["row"]))
            stream.probe, is_named = "along", False
            for frame in range(HELD_S * RATE):
                pose = np.diag([spacing, spacing, 1, 1]) + np.eye(4, k=3) * moved if name == "tracked" else None
                instruction = stream.process(probe.picture(moved), frame / RATE, pose).instruction
                if instruction.step == "MARK HERE":
                    break
                if not is_named:
                    with suppress(InputError):
                        stream.sweep.correct("L3-L4")
                        is_named = True
                if instruction.slide:
                    moved += (1 if instruction.slide == "towards_marker" else -1) * HAND_MM_PER_S / RATE
            steps[instruction.step.value] += 1
    return ends


def shifted_midlines(guide, folder):
    """Each still's share of frames whose word and arrow are right, and how far off any frame said ON MIDLINE."""
    shares, farthest = {}, 0.0
    for row in rows_of(folder / "midline.csv"):
        probe = MovedProbe(guide.analyze(read_scan(folder / row["file"])).planes[0])
        midline, stream, right = probe.across_mm(float(row["midline_column"]), 0), guide.stream(), []
        stream.process(probe.plane.pixels, -1)
        for time in np.arange(SHIFT_S * RATE) / RATE:
            off = SHIFT_MM * np.sin(2 * np.pi * time / SHIFT_S)
            steady = stream.process(probe.picture(midline + off), time).steady
            way = "away_from_marker" if off > 0 else "towards_marker"
            right.append(abs(off) < OFF_MM if steady.on_midline else abs(off) > ON_MM and steady.slide == way)
            farthest = max(farthest, abs(float(off)) * bool(steady.on_midline))
        shares[row["file"]] = round(float(np.mean(right)), 3)
    return shares | {"all": round(float(np.mean(list(shares.values()))), 3), "farthest_on_mm": round(farthest, 1)}


if __name__ == "__main__":
    data, planes, model = Path(sys.argv[1]), Path(sys.argv[2]), Guide("cpu", *sys.argv[3:])
    print("shifted_midlines", json.dumps(shifted_midlines(model, data / "spine/transverse-stills")), flush=True)
    print("held_windows", json.dumps(held_windows(model, planes)))
