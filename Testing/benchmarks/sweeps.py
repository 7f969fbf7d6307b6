"""Levels, puncture sites and the bone surface on simulated freehand sweeps, clean and with mishaps.

python -m Testing.benchmarks.sweeps --anatomy LABEL_MAP... --seed N [--count N] [--procedures N] [--model FILE]
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.guidance.levels.posterior import ABOVE_L3_L4, INTERSPACES, VERTEBRAE
from SpineUSGuideLogic.guidance.streaming.stream import Stream
from SpineUSGuideLogic.imaging.views import SAGITTAL_VIEWS
from SpineUSGuideLogic.simulation.body.anatomy import Anatomy
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.body.field import Field
from SpineUSGuideLogic.simulation.frame import render_frame
from SpineUSGuideLogic.simulation.probe import aim_probe, draw_sector
from SpineUSGuideLogic.simulation.rendering.screen import LPS_TO_RAS, Screen, resample_lines, to_bytes
from SpineUSGuideLogic.simulation.sweep import FRAMES_PER_SECOND, freehand_poses, sweep_steps
from SpineUSGuideLogic.steps import finish

LUMBAR = 5  # interspaces, from L5-S1 to L1-L2
MISHAPS = ("freeze", "gap", "lift", "triple speed", "closed L5-S1", "no sacrum")
SHAPE, GRID = (240, 320), (160, 96)


@dataclass
class Case:
    back: Back
    transverse: bool
    pictures: list  # one for each pose; then one in the air; then those that a closed L5-S1 changes
    closed: list  # for each pose, its picture with L5-S1 closed
    matrices: np.ndarray
    places: np.ndarray  # under the probe's centre, in levels above L5-S1
    aims: dict  # for each level, the true middle of its usable windows


def simulate(anatomy, seed, index):
    """Transverse and paramedian in turn."""
    rng, transverse = np.random.default_rng([seed, index]), index % 2 == 0
    back = Back.draw(anatomy.draw(rng)[1], rng)
    poses, lifted = freehand_poses(back, rng, transverse)
    sector, appearance_seed = (
        draw_sector(rng, back.lamina_depth_mm(aim_probe(back, 0, 80).origin)),
        int(rng.integers(2**62)),
    )

    def render(body, at, in_air):
        return render_frame(
            body, poses[at], sector, appearance_seed, rng, GRID, np.zeros(GRID[1], np.float32) if in_air else None
        )

    frames, aims = [render(back, at, up) for at, up in enumerate(lifted)], defaultdict(list)
    for frame in frames:
        for window in frame.truth.windows:
            if window.usable:
                aims[true_level(back, frame.pose.to_world(window.target))].append(frame.pose.to_world(window.aim))
    under = np.array([pose.to_world(np.array([0, back.lamina_depth_mm(pose.origin)]))[2] for pose in poses])
    frames.append(render(back, 0, True))
    closed = []
    if index % 6 < 2:  # a third, to save time
        closed, body, reach = list(range(len(poses))), with_l5_s1_closed(back), 6 if transverse else 35
        for at in np.flatnonzero((under > -reach) & (under < back.spine.rim_z[1] + reach) & ~lifted):
            closed[at] = len(frames)
            frames.append(render(body, at, False))
    screen = Screen.around(sector, SHAPE)
    pictures = to_bytes(resample_lines(np.array([frame.lines for frame in frames]), sector, screen.plane_points()))
    matrices = np.array([screen.pixel_to_ras(pose, screen.spacing_mm) for pose in poses])
    aims = {level: np.mean(points, axis=0) * LPS_TO_RAS for level, points in aims.items()}
    return Case(back, transverse, list(pictures), closed, matrices, back.spine.height(under), aims)


def with_l5_s1_closed(back):
    """The arch of L5 is stretched down until its laminae meet the sacrum's rim."""
    field, top = back.spine.distance, back.spine.rim_z[1]
    x, y, z = (axis.ravel() for axis in field.box.axes())
    arch = field.values[:, y > back.spine.flavum_y(6, 10) - 2][..., np.abs(x) == 6].min(axis=(1, 2)) < 0
    bottom = z[arch & (z > 4)][0]
    source = np.interp(z, (z[0], -3, 0, top, z[-1]), (z[0], bottom - 3, bottom, top, z[-1]))
    stretched = np.where((z >= -3)[:, None, None], field.values[np.round(source - z[0]).astype(int)], np.inf)
    distance = Field(np.minimum(field.values, stretched).astype(np.float32), field.box)
    return replace(back, spine=replace(back.spine, distance=distance))


def true_level(back, world):
    """Counted from the sacrum: the interspace whose lower rim is nearest."""
    return int(np.abs(back.spine.rim_z + 3 - back.to_spine(*world)[2]).argmin())


def clearance_mm(back, start, end):
    """How near a line comes to the true bone; negative inside it. A spinous process ends at the fascia."""
    x, y, z = back.to_spine(*np.linspace(start, end, 200).T)
    return np.maximum(back.spine.distance.at(x, y, z), y - back.fascia_y(x, z)).min()


def script(case, mishap, rng):
    """For each frame that arrives: its time, where the probe is, and which picture it shows."""
    count = len(case.matrices)
    at = np.arange(count)
    start = int(np.argmax(case.places > rng.uniform(0.2, 2.5)))
    during = (at >= start) & (at < start + FRAMES_PER_SECOND * (1 if mishap == "gap" else rng.uniform(0.8, 2.5)))
    pictures = {
        "freeze": np.where(during, start, at),
        "lift": np.where(during, count, at),
        "closed L5-S1": np.array(case.closed),
    }.get(mishap, at)
    sent = {"gap": ~during, "no sacrum": at >= start, "triple speed": at % 3 == 0}.get(mishap, at >= 0)
    times = at / FRAMES_PER_SECOND / (3 if mishap == "triple speed" else 1)
    return list(zip(times[sent].tolist(), at[sent].tolist(), pictures[sent].tolist(), strict=True))


class Remembering:
    """The model, run once on each picture however many scripts show it."""

    def __init__(self, model):
        self._model, self.card, self.known, self.picture = model, model.card, {}, None

    def predict(self, planes, mirrored):
        key = self.picture, planes[0].sector
        if key not in self.known:
            self.known[key] = self._model.predict(planes, mirrored)
        return self.known[key]


def error_of(level, place):
    """-1 for a name that is too low. An interspace reaches halfway to the next, and a vertebra into its own two."""
    if level in INTERSPACES:
        named, slack = INTERSPACES.index(level), 0.5
    else:
        named, slack = VERTEBRAE.index(level) - 0.5, 0.75
    place = max(place, -0.5)
    return np.sign(named - place) if abs(named - place) > slack else 0


def play(model, case, frames, tracked):
    """Returns the sweep, the errors of every name shown or captured, and the interspaces that ended up named."""
    stream, errors = Stream(model, np.linalg.norm(case.matrices[0, :3, :2], axis=0)), set()
    stream.process(case.pictures[0], -10)  # a scanner's sector is known before the probe is put down
    stream.restart_count()

    def level_of(capture):
        pixel = capture.detection.plane.to_pixel(capture.detection.target)
        return true_level(case.back, (case.matrices[frames[capture.frame - 1][1]] @ [*pixel, 0, 1])[:3] * LPS_TO_RAS)

    judged = None
    for time, at, model.picture in frames:
        result = stream.process(case.pictures[model.picture], time, case.matrices[at] if tracked else None)
        if result.level:
            errors.add(error_of(result.level, case.places[at]))
        if result.view != "none" and case.places[at] > 3.25 and result.highest_level not in ABOVE_L3_L4:
            errors.add("unwarned")
        if result.captures is not judged:
            judged = result.captures
            errors |= {error_of(capture.level, level_of(capture)) for capture in judged if capture.level}
    stream.sweep.recount()
    captures = [(level_of(capture), capture) for capture in stream.sweep.interspaces]
    errors |= {error_of(capture.level, level) for level, capture in captures if capture.level}
    return stream.sweep, errors, [(level, capture) for level, capture in captures if level < LUMBAR]


def site_misses(case, captures):
    """How far each planned path passes from the true middle of its window."""
    for level, capture in captures:
        if capture.needle_path and level in case.aims:
            way = np.subtract(capture.needle_path.aim_ras_mm, capture.needle_path.entry_ras_mm)
            yield np.linalg.norm(np.cross(case.aims[level] - capture.needle_path.aim_ras_mm, way / np.linalg.norm(way)))


def surface_error(case, sweep):
    points = sweep.back.surface.mesh()[0] * LPS_TO_RAS
    return np.abs(case.back.spine.distance.at(*case.back.to_spine(*points.T))).mean()


def measure(model, case, index, counts, distances, mishaps=MISHAPS):
    """A clean sweep is right if it names three or more of the lumbar interspaces, and never anything wrongly."""
    view, rng = "transverse" if case.transverse else "paramedian", np.random.default_rng(index)
    runs = [("clean", True), ("clean", False)]
    runs += [(mishap, (index // 2 + turn) % 4 == 0) for turn, mishap in enumerate(mishaps)]  # a quarter are tracked
    for mishap, tracked in runs:
        if mishap == "closed L5-S1" and not case.closed:
            continue
        model.picture = 0
        sweep, errors, captures = play(model, case, script(case, mishap, rng), tracked)
        named = len({capture.level for _, capture in captures if capture.level})
        verdict = "too low" if -1 in errors else "too high" if 1 in errors else "right" if named >= 3 else "too few"
        row = counts[mishap, view, "tracked" if tracked else "untracked"]
        row[verdict] += 1
        row["unwarned above L2-L3"] += "unwarned" in errors
        if mishap == "clean" and tracked:
            distances[f"{view} sites"] += site_misses(case, captures)
            for path in filter(None, (capture.needle_path for _, capture in captures)):
                ends = np.multiply([path.entry_ras_mm, path.aim_ras_mm], LPS_TO_RAS)
                counts["paths", view]["miss all bone" if clearance_mm(case.back, *ends) > 0 else "touch bone"] += 1
            distances[f"{view} surfaces"] += [surface_error(case, sweep)] if sweep.back.surface.seen else []


def measure_procedure(model, anatomy, seed, index, counts):
    """Up along the spine, back to L3-L4, across, and held. The hand does not heed the instructions."""
    rng = np.random.default_rng([seed, index, 1])
    back = Back.draw(anatomy.draw(rng)[1], rng)
    sweep = finish(sweep_steps(back, rng, transverse=False, shape=SHAPE, grid=GRID, procedure=True))
    for tracked in (True, False):
        stream, verdict = Stream(model, np.linalg.norm(sweep.pixel_to_ras[0, :3, :2], axis=0)), "never at the level"
        for at in np.flatnonzero(np.isnan(sweep.needle_to_ras[:, 0, 0])):
            model.picture, pose = at, sweep.pixel_to_ras[at]
            result = stream.process(sweep.pixels[at], sweep.times[at], pose if tracked else None)
            if result.instruction.step == "MARK HERE":
                level = true_level(back, (pose @ [*result.targets[0].pixel, 0, 1])[:3] * LPS_TO_RAS)
                verdict = "marked L3-L4" if INTERSPACES[level] == "L3-L4" else f"MARKED {INTERSPACES[level]}"
                break
            if result.level == "L3-L4":
                verdict = "counted along" if result.view in SAGITTAL_VIEWS else "counted, and kept across"
        counts["procedure", "tracked" if tracked else "untracked"][verdict] += 1


def report(counts, distances):
    for key, row in sorted(counts.items()):
        print(f"{', '.join(key):40}", dict(sorted((+row).items())))
    for name, values in sorted(distances.items()):
        print(f"{name}: {len(values)}, mean {np.mean(values):.2f} mm, {np.mean(np.less(values, 2)):.0%} within 2 mm")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--anatomy", type=Path, nargs="+", default=[])
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--procedures", type=int, default=20)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    subjects, network = Anatomy(arguments.anatomy), Guide("cpu", arguments.model).model
    results = defaultdict(Counter), defaultdict(list)
    for number in range(arguments.count):
        measure(Remembering(network), simulate(subjects, arguments.seed, number), number, *results)
    for number in range(arguments.procedures):
        measure_procedure(Remembering(network), subjects, arguments.seed, number, results[0])
    report(*results)
