"""What the pictures show. The study is simulated once, and kept in the work folder."""

from functools import cache

import numpy as np

from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.simulation.body.back import Back
from SpineUSGuideLogic.simulation.body.parametric import parametric_vertebrae
from SpineUSGuideLogic.simulation.body.spine import stack_spine
from SpineUSGuideLogic.simulation.frame import USUAL_APPEARANCE_SEED, USUAL_SECTOR, render_frame
from SpineUSGuideLogic.simulation.probe import aim_probe
from SpineUSGuideLogic.simulation.rendering.screen import Screen, resample_lines, to_bytes

_GAMMA = 0.75  # so that the muscle shows in print


@cache
def back():
    rng = np.random.default_rng(2019)
    return Back.draw(stack_spine(list(parametric_vertebrae(rng)), rng, flexion=0.8), rng, depth_mm=46)


def frame_at(x, z, **angles):
    """`x` is millimetres from the midline, and `z` above the top of the sacrum."""
    return render_frame(
        back(), aim_probe(back(), x, z, **angles), USUAL_SECTOR, USUAL_APPEARANCE_SEED, np.random.default_rng(0)
    )


def pixels_of(frame, shape):
    """With the plane coordinates of their left, right, bottom and top edges."""
    points = Screen.around(frame.sector, shape).plane_points()
    (left, top), (right, bottom) = points[0, 0], points[-1, -1]
    return to_bytes(resample_lines(frame.lines, frame.sector, points) ** _GAMMA), (left, right, bottom, top)


def command(*words):
    if status := main(list(map(str, words))):
        raise SystemExit(status)


def sample_study(work):
    """The folder that Sample study makes, with its cohort's results."""
    study = work / "sample-study"
    if not (study / "labels.csv").exists():
        command("simulate", "study", "--out", study)
    command("cohort", study / "scans", "--out", study / "results", "--device", "cpu")
    return study
