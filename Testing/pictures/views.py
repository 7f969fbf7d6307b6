"""An example of each view: for the annotating buttons, and with the probe's place on the spine for the manual."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

from SpineUSGuideLogic.imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from SpineUSGuideLogic.names import BOTH
from SpineUSGuideLogic.simulation.frame import FINE_GRID, USUAL_APPEARANCE_SEED, USUAL_SECTOR, SimulatedFrame
from SpineUSGuideLogic.simulation.labels.truth import Truth
from SpineUSGuideLogic.simulation.rendering.other_tissue import spineless_tissue
from SpineUSGuideLogic.simulation.rendering.scanner import form_image

from .files import ROOT, save_figure
from .samples import back, frame_at, pixels_of

EXAMPLES = ROOT / "SpineUSGuide" / "Resources" / "Views"
_MARK, _HALF_PROBE_MM = "#ffd91a", 28


class Place(NamedTuple):
    title: str
    x: float
    z: float
    angles: dict


_ACROSS = {"yaw": 90}
PLACES = {
    "spinous_sagittal": Place("Spinous processes", 0, 65, {}),
    "lamina": Place("Laminae: the view to find", 8, 65, {"medial": 8}),
    BOTH: Place("", 16, 65, {}),
    "facet": Place("Facet joints", 20, 65, {}),
    "transverse_process": Place("Transverse processes", 33, 65, {}),
    "sacrum_sagittal": Place("Sacrum, and the L5-S1 gap", 8, -20, {"medial": 6}),
    "interspace": Place("Interspace: the view to find", 0, 66, _ACROSS | {"cephalad": 5}),
    "spinous": Place("Spinous process", 0, 48, _ACROSS),
    "off_centre": Place("Off centre", 16, 97, _ACROSS | {"cephalad": 5}),
    "sacrum": Place("Sacrum", 0, -20, _ACROSS),
}


def draw(_work):
    frames = {view: frame_at(place.x, place.z, **place.angles) for view, place in PLACES.items()}
    frames["none"] = _without_spine()
    for view, frame in frames.items():
        truth = frame.truth
        if not (truth.lamina and truth.facet if view == BOTH else truth.view == view):
            raise SystemExit(f"The simulator calls the example of {view} {truth.view}: move its probe.")
        Image.fromarray(pixels_of(frame, (180, 240))[0]).quantize(64).save(EXAMPLES / f"{view}.png", optimize=True)
    _sheet({view: frames[view] for view in PLACES if view in SAGITTAL_VIEWS}, "views-along")
    _sheet({view: frames[view] for view in PLACES if view in TRANSVERSE_VIEWS}, "views-across")


def _without_spine():
    rng, contact = np.random.default_rng(USUAL_APPEARANCE_SEED), np.ones(FINE_GRID[1], np.float32)
    tissue = spineless_tissue(USUAL_SECTOR, FINE_GRID, rng, None)
    return SimulatedFrame(form_image(tissue, contact, USUAL_SECTOR, rng, rng), USUAL_SECTOR, Truth())


def _sheet(frames, name):
    columns = (len(frames) + 1) // 2
    figure = Figure((2.9 + 3.3 * columns, 5.6), facecolor="black", layout="constrained")
    grid = figure.add_gridspec(2, columns + 1, width_ratios=[2.9] + [3.3] * columns)
    spine = figure.add_subplot(grid[:, 0])
    _spine_from_behind(spine)
    for at, (view, frame) in enumerate(frames.items()):
        letter, place, axes = "ABCDE"[at], PLACES[view], figure.add_subplot(grid[at // columns, 1 + at % columns])
        axes.imshow(pixels_of(frame, (270, 360))[0], "gray", vmin=0, vmax=255)
        axes.set_title(f"{letter}. {place.title}", color=_MARK, fontsize=12)
        axes.set_axis_off()
        half = _HALF_PROBE_MM * np.array((0, 1) if view in SAGITTAL_VIEWS else (1, 0))
        start, end = np.array([-half, half]) + np.array([place.x, place.z])
        spine.plot(*zip(start, end, strict=True), color=_MARK, linewidth=2.5)
        circle = {"boxstyle": "circle,pad=0.12", "color": _MARK}
        spine.text(*end, letter, ha="center", va="center", weight="bold", fontsize=9, bbox=circle)
    save_figure(figure, name)


def _spine_from_behind(axes):
    spine = back().spine
    box, distance = spine.distance.box, ndimage.zoom(spine.distance.values, (3, 1, 3), order=1)
    # The first bone met from behind, between its two samples.
    inside = distance[:, ::-1] < 0
    first = inside.argmax(axis=1)[:, None].clip(1)
    before, after = (np.take_along_axis(distance[:, ::-1], at, 1)[:, 0] for at in (first - 1, first))
    depth = first[:, 0] + after / np.maximum(before - after, 1e-3)
    light = 1 / np.sqrt(1 + sum((3 * slope) ** 2 for slope in np.gradient(depth)))
    nearness = np.interp(depth, np.percentile(depth[inside.any(axis=1)], (2, 98)), (1, 0.35))
    extent = box.low[0], box.high[0], box.low[2], box.high[2]
    axes.imshow((0.3 + 0.7 * light) * nearness * inside.any(axis=1), "gray", origin="lower", extent=extent, vmax=1.1)
    for level, rim in zip(spine.levels[:5], spine.rim_z, strict=False):
        axes.text(-64, rim - 10, level, color="white", ha="right", va="center")
    axes.set(xlim=(-76, 56), ylim=(-58, 135))
    axes.set_title("Where the probe lies", color="white", fontsize=12)
    axes.set_axis_off()
