import json
import os
import subprocess
import sys
import time

import numpy as np
import torch

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.beam_grid import in_fixed_range, streamed_grid, to_beam_grid
from SpineUSGuideLogic.io.write import write_plus_sequence

from . import inputs, peers
from .measuring import COMMAND, megabytes, race, slicer, spread

SOAK_S = float(os.environ.get("SOAK_S", 600))


def frames(folder):
    guide, usual = Guide("cpu"), torch.get_num_threads()
    for threads, turn in ((1, 1), (2, 50)):  # torch's threads go on spinning into the next contender's turn
        print(f" 640x480, {threads} thread(s), {turn} frame(s) in a turn")
        torch.set_num_threads(threads)
        _beside_rival_a(guide, *inputs.sweep(), turn)
    _parts(guide, *inputs.sweep())
    torch.set_num_threads(usual)


def _beside_rival_a(guide, pixels, poses, turn):
    tracked, untracked = guide.stream(), guide.stream(np.linalg.norm(poses[0, :3, :2], axis=0))
    rival, count = peers.rival_a(), len(pixels)
    race(
        1000,
        50,
        turn,
        tracked=lambda number: tracked.process(pixels[number % count], number / 30, poses[number % count]),
        untracked=lambda number: untracked.process(pixels[number % count], number / 30),
        rival_a=lambda number: rival(pixels[number % count]),
    )


def _parts(guide, pixels, poses):
    plane, theirs = in_fixed_range(guide.stream().process(pixels[0], 0, poses[0]).plane), peers.aigt_network()
    grid = to_beam_grid([plane])
    race(
        200,
        50,
        50,
        our_grid_alone=lambda _: streamed_grid(plane),
        our_network_alone=lambda _: guide.model.run(grid, mirrored=False),
        their_network_behind_our_grid=torch.inference_mode()(lambda _: theirs(to_beam_grid([plane], (128, 128))[None])),
    )


def ticks(session_class, model, pixels=None, runs=600):
    """Of the main thread in Slicer, without rendering."""
    util, (swept, poses), now = slicer().util, inputs.sweep(), [0.0]
    from SpineUSGuideLogic.scene.live.feeds import NodeFeed

    node, pixels = slicer().mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode"), swept if pixels is None else pixels
    session = session_class(model, NodeFeed(node), lambda: now[0])

    def arrive(number):
        now[0] = number / 30
        util.updateVolumeFromArray(node, pixels[number % len(pixels)][None])
        node.SetIJKToRASMatrix(util.vtkMatrixFromArray(poses[number % len(poses)]))

    race(runs, 30, connector=arrive, slicer_tick=lambda _: session.tick())
    session.stop(keep=False)


def stream(folder):
    """At 60 frames/s on loopback. A result's age runs from the server's sending the frame to our reading the line."""
    pixels, poses = inputs.sweep()
    write_plus_sequence(path := folder / "sweep.igs.mha", pixels, poses, np.arange(len(pixels)))
    serving = [*COMMAND, "replay", path, "--port", "0", "--rate", "60"]
    with subprocess.Popen(serving, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        address = server.stdout.readline().rpartition(" on ")[2].partition(". ")[0]
        _follow("rival_b", [sys.executable, "-m", peers.__name__, address.rpartition(":")[2]], SOAK_S / 20)
        _follow("live", [*COMMAND, "live", address, "--json", "--device", "cpu"], SOAK_S)
        server.terminate()


def _follow(name, words, seconds):
    ages, memory, start = [], [], None
    with subprocess.Popen(words, text=True, stdout=subprocess.PIPE) as client:
        for line in client.stdout:
            ages.append(1000 * (time.time() - json.loads(line)["time"]))
            start = start or time.monotonic()
            if time.monotonic() - start > (len(memory) + 1) * seconds / 10:
                memory.append(megabytes(client.pid, "VmRSS"))
                if len(memory) == 10:
                    break
        client.terminate()
    print(f"  {name}: {len(ages) / seconds:.1f} results/s; age {spread(ages)}; MB at each tenth {memory}")
