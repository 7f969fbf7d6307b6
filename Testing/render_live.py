"""Plays the sample sweep through a live session in a real MRML scene, and films the red view for the manual.

Run from the repository's root: .venv/bin/python -m Testing.render_live [ANIMATION]
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.scene.live.session import Session
from SpineUSGuideLogic.scene.live.start import played
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps
from SpineUSGuideLogic.steps import finish
from Testing.slicer_harness.desktop import start_desktop
from Testing.slicer_harness.mrml import start_mrml
from Testing.slicer_harness.rendering import SliceView

ANIMATION = Path(__file__).parents[1] / "Docs" / "images" / "live.webp"
EVERY = 3


def main(path=ANIMATION):
    sweep, now, pictures = finish(sample_sweep_steps(False, procedure=True)), [0.0], []
    with tempfile.TemporaryDirectory() as home:
        start_desktop(start_mrml(Path(home)))
        session = Session(Guide(), played(sweep), lambda: now[0])
        for index, now[0] in enumerate(sweep.times):
            session.tick()
            if index % EVERY == 0:
                with SliceView() as view:
                    pictures.append(Image.fromarray(view.picture()))
        session.stop()
    pictures[0].save(
        path, save_all=True, append_images=pictures[1:], duration=round(1000 * sweep.times[EVERY]), quality=55
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
