"""A whole procedure: the count, the bone surface, the mark and the needle. Ten in a row show what builds up."""

import numpy as np

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.io.write import write_plus_sequence

from . import inputs
from .measuring import command, race, slicer

_RATE = 15


def sweeps(folder):
    guide = Guide("cpu")
    guide.warm_up()
    for repeats in (1, 10):
        pixels, poses, needles = (list(part) * repeats for part in inputs.procedure())
        print(f" {len(pixels)} frames of 640x480")
        _through_the_api(guide, pixels, poses, needles)
        _in_slicer(guide, pixels, poses, needles)
        write_plus_sequence(path := folder / "sweep.igs.mha", pixels, poses, np.arange(len(pixels)) / _RATE)
        command("analyze", path, "--out", folder / "out", "--device", "cpu")


def _through_the_api(guide, pixels, poses, needles):
    stream, results = guide.stream(), [None]

    def frame(number):
        results[0] = stream.process(pixels[number], number / _RATE, poses[number])

    race(len(pixels), 0, frame=frame)
    tips = [tip for tip in needles if np.isfinite(tip).all()]
    assert stream.follow_needle(tips[0], results[0]), "the sweep planned no path"
    race(
        30,
        0,
        needle=lambda number: stream.follow_needle(tips[number], results[0]),
        count_and_paths=lambda _: stream.sweep.recount(),
        surface=lambda _: stream.sweep.back.surface.mesh(),
    )


def _in_slicer(guide, pixels, poses, needles):
    util, scene, now = slicer().util, slicer().mrmlScene, [0.0]
    from SpineUSGuideLogic.scene.live.feeds import NodeFeed
    from SpineUSGuideLogic.scene.live.session import Session

    node, tip = (scene.AddNewNodeByClass(f"vtkMRML{kind}Node") for kind in ("ScalarVolume", "LinearTransform"))
    session = Session(guide, NodeFeed(node), lambda: now[0])

    def arrive(number):
        now[0] = number / _RATE
        util.updateVolumeFromArray(node, pixels[number][None])
        node.SetIJKToRASMatrix(util.vtkMatrixFromArray(poses[number]))
        session.needle_node = tip if np.isfinite(needles[number]).all() else None
        if session.needle_node:
            util.updateTransformMatrixFromArray(tip, needles[number])

    race(len(pixels), 0, connector=arrive, slicer_tick=lambda _: session.tick())
    race(1, 0, slicer_stop=lambda _: session.stop())
    scene.Clear(0)
