"""Depths in volumes that are pasted into boxes as a reconstructor does it, against the same sweep in an upright box.

python -m Testing.benchmarks.reconstructions CACHE --anatomy LABEL_MAP... [--planes FOLDER] [--boxes N] [--seed N]

Each spine is swept in every way of SWEEPS, and each run of neighbouring real planes makes a slab. The sweeps are kept
in CACHE, so that another network is scored on the same echoes.
"""

import argparse
import json
import time
from collections import defaultdict
from dataclasses import astuple, dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.frame import render_frame
from SpineUSGuideLogic.simulation.probe import aim_probe, draw_sector
from SpineUSGuideLogic.simulation.rendering.screen import Screen, resample_lines, to_bytes
from Testing.imaging.synthetic import find_plane

SWEEPS = ("across curved", "across linear", "along curved", "along linear", "fan curved", "rocked curved")
SLABS = ((6, 9), (19, 23), (38, 41), (144, 148), (159, 163), (288, 292), (432, 436), (456, 460))  # lamina-N.jpg
PIXEL_MM, REAL_PIXEL_MM, GRID = 0.3, 0.248, (224, 128)
SAME_INTERSPACE_MM = 12.0  # along the spine


@dataclass
class Sweep:
    """Its world is upright: x across the middle frame, and y down it."""

    pictures: np.ndarray
    poses: np.ndarray  # for each, 3x3 from (u, v, 1) in mm
    face: np.ndarray  # the column and row of (0, 0)
    pixel_mm: float


def wobble(rng, count, size):
    """A hand's slow drift, and a tracker's jitter."""
    drift = ndimage.gaussian_filter1d(rng.normal(size=count + 60), 9)[30:-30]
    return size * ((drift - drift.mean()) / np.abs(drift - drift.mean()).max() + rng.normal(0, 0.05, count))


def simulated_sweep(anatomy, kind, rng):
    way, probe = kind.split()
    back = Back.draw(anatomy.draw(rng)[1], rng, rng.uniform(30, 42 if probe == "linear" else 58))
    z, x = rng.choice(back.spine.rim_z[1:3]) + rng.uniform(0, 6), rng.choice([-1, 1]) * rng.uniform(5, 11)
    if way == "along":
        middle = aim_probe(back, rng.normal(0, 2), z, yaw=90 + rng.normal(0, 3))
    else:
        middle = aim_probe(back, x, z, yaw=rng.normal(0, 3), medial=rng.uniform(0, 6), cephalad=rng.normal(0, 3))
    sector = draw_sector(rng, back.lamina_depth_mm(middle.origin), linear=probe == "linear")
    if way == "along":  # on the skin, which the lordosis bends
        places = np.arange(-45, 45.1, 1.0)
        ends = [aim_probe(back, 0, z + place, yaw=90).origin - middle.origin for place in places[::15]]
        skin = np.polyfit(np.dot(ends, middle.normal), np.dot(ends, middle.down), 2)
        poses = [middle.moved(middle.normal * place + middle.down * np.polyval(skin, place)) for place in places]
    elif way == "across":
        poses = [middle.moved(middle.normal * place) for place in np.arange(-20, 20.1, 0.8)]
    else:
        pivot = middle.origin - (27 if way == "fan" else 2) * middle.down
        poses = [middle.turned(middle.across, angle, pivot) for angle in np.linspace(-22, 22, 51)]
    if way != "fan":
        shakes = np.transpose([wobble(rng, len(poses), size) for size in (1.0, 0.7, 1.5, 1.5, 1.5)])
        poses = [
            pose.moved(aside * pose.across + pressed * pose.down)
            .turned(pose.normal, roll)
            .turned(pose.across, tilt)
            .turned(pose.down, yaw)
            for pose, (aside, pressed, roll, tilt, yaw) in zip(poses, shakes, strict=True)
        ]
    appearance_seed, rows = int(rng.integers(2**62)), round((sector.depth + 12) / PIXEL_MM)
    screen = Screen.around(sector, (rows, round(1.25 * rows)))
    lines = np.array([render_frame(back, pose, sector, appearance_seed, rng, GRID).lines for pose in poses])
    upright = np.array([middle.across, middle.down, middle.normal])
    matrices = [upright @ np.transpose([pose.across, pose.down, pose.origin - middle.origin]) for pose in poses]
    pictures = to_bytes(resample_lines(lines, sector, screen.plane_points()))
    return Sweep(pictures, np.array(matrices), np.array(screen.face), screen.spacing_mm)


def real_slab(folder, first, last):
    """Neighbouring planes 1 mm apart, there and back until they are 24 mm thick."""
    run = [np.asarray(Image.open(folder / f"lamina-{number}.jpg").convert("L")) for number in range(first, last + 1)]
    pictures = np.array(((run + run[-2:0:-1]) * 5)[:25])
    poses = np.array([[[1, 0, 0], [0, 1, 0], [0, 0, place]] for place in range(-12, 13)], float)
    return Sweep(pictures, poses, find_plane(run[0], REAL_PIXEL_MM).plane_to_pixel[:, 2], REAL_PIXEL_MM)


def sweeps(cache, label_maps, planes, seed):
    def kept(name, make, *arguments):
        if not (path := cache / f"{name}.npz").exists():
            np.savez(path, *astuple(make(*arguments)))
        return name, Sweep(*np.load(path).values())

    cache.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(label_maps):
        anatomy = Anatomy([path])
        for index, kind in enumerate(SWEEPS):
            rng = np.random.default_rng([seed, number, index])
            yield kept(f"{kind} {path.stem} {seed}", simulated_sweep, anatomy, kind, rng)
    for first, last in SLABS if planes else ():
        yield kept(f"real slab {first}", real_slab, planes, first, last)


def paste(sweep, turn, voxel_mm, gap_mm=None, spread=0.0):
    """Each pixel goes to the nearest voxel of the box around the frames, and overlaps are averaged.

    Frames are blended from their neighbours, `gap_mm` apart at a depth of 40 mm, or else so close as to leave no gap.
    `spread` in voxels stands for linear interpolation, which lets a pixel reach the voxels around it.
    """
    zoom = min(1, sweep.pixel_mm / (0.65 * voxel_mm)) if voxel_mm > 0.4 else sweep.pixel_mm / (0.65 * voxel_mm)
    size = np.round(np.multiply(sweep.pictures.shape[:0:-1], zoom)).astype(int)
    pictures = np.array([Image.fromarray(each).resize(tuple(size), Image.BILINEAR) for each in sweep.pictures])
    rows, columns = np.nonzero(pictures.any(axis=0))
    pixels = (np.stack([columns, rows]) + 0.5) * (sweep.pictures.shape[:0:-1] / size)[:, None] - 0.5
    points = np.vstack([(pixels - sweep.face[:, None]) * sweep.pixel_mm, np.ones(len(rows))]).astype(np.float32)
    values, poses = pictures[:, rows, columns].astype(np.float32), turn @ sweep.poses / voxel_mm
    outline = np.concatenate(poses @ points[:, ::37], axis=1)
    corner = np.floor(outline.min(axis=1)) - 6
    shape = (outline.max(axis=1) - corner + 7).astype(int)
    poses[:, :, 2] -= corner
    reach = (0, 40 if gap_mm else points[1].max(), 1)
    way = np.cumsum([0, *(np.linalg.norm((after - before) @ reach) for before, after in pairwise(poses))])
    places = np.interp(np.arange(0, way[-1], gap_mm / voxel_mm if gap_mm else 0.5), way, np.arange(len(way)))
    sums, rng = np.zeros(shape.prod(), np.uint32), np.random.default_rng(0)  # a count in the upper bits
    for place in places:
        index, share = int(place), np.float32(place % 1)
        pose = poses[index] + share * (poses[index + 1] - poses[index])
        pose[:, 2] += 0.5 + spread * rng.uniform(-0.5, 0.5, 3)
        i, j, k = (pose.astype(np.float32) @ points).astype(np.int32)
        blend = values[index] + share * (values[index + 1] - values[index])
        sums[((k * shape[1] + j) * shape[0] + i).clip(0, len(sums) - 1)] += (blend + (2**20 + 0.5)).astype(np.uint32)
    voxels, hit = np.zeros(len(sums), np.uint8), np.flatnonzero(sums)
    voxels[hit] = sums[hit] % 2**20 // (sums[hit] >> 20)
    matrix = np.diag([voxel_mm] * 3 + [1.0])
    matrix[:3, 3] = corner * voxel_mm
    return voxels.reshape(shape[::-1]), matrix


def draw_box(sweep, rng):
    """The voxels, their matrix, the turn from the sweep's world to RAS, and what is special about them."""
    how = rng.choice(["any turn", "rolled", "nearly upright"], p=[0.6, 0.2, 0.2])
    turn = {
        "any turn": Rotation.from_quat(rng.normal(size=4)),
        "rolled": Rotation.from_euler("z", rng.uniform(-45, 45), degrees=True),
        "nearly upright": Rotation.from_rotvec(rng.normal(0, 4, 3), degrees=True),
    }[how].as_matrix()
    voxel_mm = rng.choice([0.3, 0.5, 0.7, 0.999], p=[0.1, 0.4, 0.25, 0.25])
    gap_mm = rng.uniform(1.3 * voxel_mm, 2.2) if rng.random() < 0.35 else None
    voxels, matrix = paste(sweep, turn, voxel_mm, gap_mm, spread=0 if gap_mm else rng.integers(2))
    tags = [str(how), f"{voxel_mm:.1f} mm", "gaps" if gap_mm else "filled"]
    if rng.random() < 0.3:  # up to a quarter of the box, from a side
        axis, share = rng.choice(np.argsort(np.abs(turn[:, 1]))[:2]), rng.uniform(0.1, 0.25)
        count = voxels.shape[2 - axis]
        first = int(share * count) * rng.integers(2)
        voxels = voxels.take(np.arange(first, first + count - int(share * count)), axis=2 - axis)
        matrix[axis, 3] += first * voxel_mm
        tags.append("cropped")
    return voxels, matrix, turn, tags


def timed(guide, voxels, matrix):
    start = time.process_time()
    return guide.analyze(scan_from_array(voxels, matrix, "box")), time.process_time() - start


def compare(result, upright, turn, spine_axis):
    """For each interspace with a depth, best first: its depth less the upright one's, or NaN if that lacks it."""
    known = [each for each in upright.interspaces if each.depth_mm is not None]
    for found in result.interspaces:
        if found.depth_mm is not None:
            apart = [turn.T @ found.ras_mm - each.ras_mm for each in known]
            same = [index for index, way in enumerate(apart) if abs(way[spine_axis]) < SAME_INTERSPACE_MM]
            nearest = min(same, key=lambda index: np.linalg.norm(apart[index]), default=None)
            yield np.nan if nearest is None else round(found.depth_mm - known[nearest].depth_mm, 2)


def skin_error(result, sweep, turn):
    """How far above the nearest frame's face the best depth starts, which the upright box cannot show."""
    skin = turn.T @ result.interspaces[0].skin_ras_mm
    return float(sweep.poses[np.abs(sweep.poses[:, 2, 2] - skin[2]).argmin(), 1, 2] - skin[1])


def measure(guide, name, sweep, boxes, rng):
    upright, usual_s = timed(guide, *paste(sweep, np.eye(3), 0.5))
    if not any(each.depth_mm for each in upright.interspaces):
        print(json.dumps({"sweep": name, "no upright depth": upright.advice}), flush=True)
        return
    for number, box_rng in enumerate(rng.spawn(boxes)):
        voxels, matrix, turn, tags = draw_box(sweep, box_rng)
        result, seconds = timed(guide, voxels, matrix)
        errors = list(compare(result, upright, turn, 2 if name.startswith("along") else 0))
        row = {"sweep": name, "box": number, "tags": tags, "errors": errors, "time": round(seconds / usual_s, 2)}
        row |= {"skin": round(skin_error(result, sweep, turn), 2)} if errors else {"advice": result.advice}
        print(json.dumps(row), flush=True)
        yield row


def summary(rows):
    """A box is judged by the best of its interspaces that the upright box has too. One without any counts as missed."""
    errors = [[error for error in row["errors"] if np.isfinite(error)] for row in rows]
    every = np.abs([error for found in errors for error in found])
    return {
        "volumes": len(rows),
        "within_1.5_mm": sum(bool(found) and abs(found[0]) <= 1.5 for found in errors),
        "over_2.6_mm": sum(bool(found) and abs(found[0]) > 2.6 for found in errors),
        "no_depth": sum(not row["errors"] for row in rows),
        "interspaces": len(every),
        "interspaces_within_1.5_mm": int((every <= 1.5).sum()),
        "interspaces_over_2.6_mm": int((every > 2.6).sum()),
        "interspaces_not_in_upright": sum(len(row["errors"]) for row in rows) - len(every),
        "skin_error_mm_5_50_95": np.quantile([row["skin"] for row in rows if "skin" in row] or [0], (0.05, 0.5, 0.95))
        .round(2)
        .tolist(),
        "time_ratio_50_95": np.quantile([row["time"] for row in rows], (0.5, 0.95)).round(2).tolist(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cache", type=Path)
    parser.add_argument("--anatomy", type=Path, nargs="+", default=[])
    parser.add_argument("--planes", type=Path)
    parser.add_argument("--boxes", type=int, default=12, help="for each sweep")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    guide, groups = Guide("cpu", arguments.model), defaultdict(list)
    guide.warm_up()
    for number, (name, sweep) in enumerate(
        sweeps(arguments.cache, arguments.anatomy, arguments.planes, arguments.seed)
    ):
        for row in measure(guide, name, sweep, arguments.boxes, np.random.default_rng([arguments.seed, number])):
            for group in ("all", " ".join(name.split()[:2]), *row["tags"]):
                groups[group].append(row)
    for group, rows in sorted(groups.items()):
        print(group, json.dumps(summary(rows)))
