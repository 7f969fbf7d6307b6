"""On a public still from SPINEUSGUIDE_DATA, moved as in the tests."""

import os
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from SpineUSGuideLogic import Click, NerveFinder
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from Testing.guidance.nerve.clips import clip, cropped
from Testing.io.writers import write_video

from . import inputs
from .live import ticks
from .measuring import command, race, slicer


@cache
def moving():
    pixels = np.asarray(Image.open(Path(os.environ["SPINEUSGUIDE_DATA"], "nerve/images/0100.png")).convert("L"))
    frames = clip(*cropped(fit_geometry(pixels).plane(pixels), pixels * 0), np.random.default_rng(0), count=100)
    return inputs.resized([frame for frame, _ in frames], (640, 480))


def nerves(folder):
    frames = moving()
    slicer()
    from SpineUSGuideLogic.scene.live.nerve_session import NerveSession

    for method in ("guide", "paper"):
        print(f" {method}, 640x480")
        stream = (finder := NerveFinder("cpu", method=method)).stream()
        race(500, 20, frame=lambda number, stream=stream: stream.process(frames[number % 100], number / 30))
        race(10, 2, still=lambda number, finder=finder: finder.analyze(scan_from_array(frames[number], np.eye(4), "")))
        ticks(NerveSession, finder, frames, 200)
    for count in (100, 1000):
        print(f" {count} frames in MP4")
        write_video(folder / "clip.mp4", list(frames) * (count // 100))
        command("nerve", folder / "clip.mp4", "--out", folder / "out", "--device", "cpu")


def clicks(folder):
    """On the middle of the nerve that it finds by itself in the first frame."""
    frames, finder = moving(), NerveFinder("cpu")
    still = scan_from_array(frames[0], np.eye(4), "")
    click, stream = Click(finder.analyze(still).frames[0].nerves[0].centre), finder.stream()
    stream.point(click)
    there_and_back = [*frames, *frames[::-1]]
    race(10, 2, still=lambda _: finder.analyze(still, marks=[click]))
    race(380, 20, frame=lambda number: stream.process(there_and_back[number % 200], number / 30))
    for count in (1, 100, 1000):
        print(f" {count} frame(s)")
        shown = np.array([there_and_back[number % 200] for number in range(count)])
        _click_in_slicer(shown, click)
        if count > 1:
            write_video(path := folder / "clip.mp4", list(shown))
            command("nerve", path, "--point", *click.pixel, "--out", folder / f"out-{count}", "--device", "cpu")


def _click_in_slicer(frames, click):
    """From the click to the filled segmentation."""
    node = slicer().util.addVolumeFromArray(frames, np.eye(4))
    from SpineUSGuideLogic.scene.jobs import run_through
    from SpineUSGuideLogic.scene.nerves.pointing import pointing_job
    from SpineUSGuideLogic.scene.options import Options

    options = Options(kind="clip" if len(frames) > 1 else None, device="cpu", method="nerve")
    pointing = run_through(pointing_job(node, options, lambda: None))
    pointing.marks.append(click)
    race(*(7, 1) if len(frames) == 1 else (1, 0), slicer=lambda _: run_through(pointing.job()))
    pointing.close()
    slicer().mrmlScene.Clear(0)
