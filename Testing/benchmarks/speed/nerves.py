"""On a public still from SPINEUSGUIDE_DATA, moved as in the tests."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from SpineUSGuideLogic import NerveFinder
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from Testing.io.writers import write_video
from Testing.nerve.clips import clip, cropped

from . import inputs
from .live import ticks
from .measuring import command, race, slicer


def nerves(folder):
    pixels = np.asarray(Image.open(Path(os.environ["SPINEUSGUIDE_DATA"], "nerve/images/0100.png")).convert("L"))
    moving = clip(*cropped(fit_geometry(pixels).plane(pixels), pixels * 0), np.random.default_rng(0), count=100)
    frames = inputs.resized([each for each, _ in moving], (640, 480))
    slicer()
    from SpineUSGuideLogic.scene.live.nerve_session import NerveSession

    for method in ("guide", "paper"):
        print(f" {method}, 640x480")
        stream = (finder := NerveFinder("cpu", method=method)).stream()
        race(500, 20, frame=lambda number, stream=stream: stream.process(frames[number % 100], number / 30))
        race(10, 2, still=lambda number, each=finder: each.analyze(scan_from_array(frames[number], np.eye(4), "")))
        ticks(NerveSession, finder, frames, 200)
    for count in (100, 1000):
        print(f" {count} frames in MP4")
        write_video(folder / "clip.mp4", list(frames) * (count // 100))
        command("nerve", folder / "clip.mp4", "--out", folder / "out", "--device", "cpu")
