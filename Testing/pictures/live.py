"""Plays the sample procedure through Spine US Live: a film of the red view, and the panel at MARK HERE."""

import pickle

import numpy as np
import slicer
from PIL import Image

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.scene.live.session import Session
from SpineUSGuideLogic.scene.live.start import played
from SpineUSGuideLogic.simulation.sample import sample_sweep_steps
from SpineUSGuideLogic.steps import finish
from Testing.slicer_harness.rendering import SliceView, ThreeDView

from .desktop import panel_of, picture_of_widget, side_by_side
from .files import save

_EVERY, _VIEW_SIZE, _AFTER_MARK = 4, (480, 360), 6


def draw(work):
    if not (kept := work / "procedure.pickle").exists():
        kept.write_bytes(pickle.dumps(finish(sample_sweep_steps(False, procedure=True))))
    sweep, now, film, marked = pickle.loads(kept.read_bytes()), [0.0], [], 0
    with panel_of("SpineUSLive", _VIEW_SIZE) as panel:
        panel.ui.sweep.setCurrentText("paramedian")
        session = panel.session = panel.spine = Session(Guide("cpu"), played(sweep), lambda: now[0])
        session.tick()  # a view that is made before the first picture stays black
        with SliceView() as view:
            for index, now[0] in enumerate(sweep.times):
                session.tick()
                if index % _EVERY == 0:
                    film.append(Image.fromarray(view.picture()))
                marked += session.mark is not None
                if marked == _AFTER_MARK:
                    panel.refresh()
                    panel.ui.speed.hide()  # the clock is not a real one
                    at_mark = picture_of_widget(panel.ui.widget), film[-1]
        if marked < _AFTER_MARK:
            raise SystemExit("The sample procedure never came to MARK HERE.")
        session.stop()
        save(side_by_side(*at_mark, _bone_surface()), "live-panel")
    pace = round(1000 * sweep.times[_EVERY])
    save(film[0], "live", save_all=True, append_images=film[1:], duration=pace, quality=50)


def _bone_surface():
    """From behind and a little to one side, with the head at the top."""
    points = slicer.util.arrayFromModelPoints(slicer.util.getNode("Bone surface"))
    centre = (points.min(axis=0) + points.max(axis=0)) / 2 + (0, -10, 12)
    with ThreeDView(_VIEW_SIZE) as view:
        view.node.SetBoxVisible(False)
        view.node.SetAxisLabelsVisible(False)
        camera = view.renderer.GetActiveCamera()
        camera.SetFocalPoint(centre)
        camera.SetPosition(centre + 1.95 * np.ptp(points, axis=0).max() * np.array([-0.7, -0.7, 0]))
        camera.SetViewUp(0, 0, 1)
        view.renderer.ResetCameraClippingRange()
        return Image.fromarray(view.picture())
