"""The diagram of the target, the posterior complex and the aim, from the simulator's own labels."""

import numpy as np
from matplotlib.figure import Figure

from SpineUSGuideLogic.reports.overlay import ANTERIOR, BONE, DEPTH, NEEDLE, TARGET

from .files import save_figure
from .samples import frame_at, pixels_of

_CEPHALAD_DEG = 10


def draw(_work):
    frame = frame_at(10, 30, medial=4)
    window = min(frame.truth.windows, key=lambda window: abs(window.aim[0]))
    target, posterior, aim = window.target, window.posterior_complex, window.aim
    pixels, extent = pixels_of(frame, (720, 960))
    figure = Figure((11.5, 5), facecolor="black", layout="constrained")
    whole, near = figure.subplots(1, 2, width_ratios=(4, 3))
    entry = np.array([aim[0] - aim[1] * np.tan(np.radians(_CEPHALAD_DEG)), 0])
    for axes in (whole, near):
        axes.imshow(pixels, "gray", extent=extent, vmin=0, vmax=255)
        axes.plot([0, posterior[0], posterior[0]], [0, 0, posterior[1]], color=DEPTH)
        axes.plot(*zip(entry, aim, strict=True), color=NEEDLE, linewidth=2)
        for point, colour in (target, TARGET), (posterior, DEPTH), (aim, NEEDLE), (window.anterior_complex, ANTERIOR):
            axes.plot(*point, "o", color=colour, markeredgecolor="black", markersize=11 if axes is near else 6)
        axes.set_axis_off()

    _name(whole, "Skin at the\nprobe's centre", (0, 0), (2, -8), "white")
    _name(whole, "Depth", (posterior[0], 20), (14, 0), DEPTH)
    _name(whole, "Needle path", entry + 0.4 * (aim - entry), (-19, 0), NEEDLE)
    whole.text(extent[0] + 2, extent[2] - 2, "← feet", color="white", fontsize=12)
    whole.text(extent[1] - 2, extent[2] - 2, "head →", color="white", fontsize=12, ha="right")

    near.set(xlim=(aim[0] - 21, aim[0] + 19), ylim=(aim[1] + 21, aim[1] - 18))
    _name(near, "Lamina", target + np.array([-8, -4]), (-3, -8), BONE)
    _name(near, "Target:\nthe lamina's base", target, (-8, 4), TARGET)
    _name(near, "Posterior complex:\ngives the depth", posterior, (-9, 10), DEPTH)
    _name(near, "Aim: the middle\nof the window", aim, (12, 9), NEEDLE)
    _name(near, "Anterior complex", window.anterior_complex, (10, 5), ANTERIOR)
    ends = (target[0], aim[1] - 10), (2 * aim[0] - target[0], aim[1] - 10)
    near.annotate("", *ends, arrowprops={"arrowstyle": "|-|,widthA=0.4,widthB=0.4", "color": "white"})
    _name(near, "Window", ends[1], (6, -4), "white")
    save_figure(figure, "points")


def _name(axes, words, point, away, colour):
    line, ground = {"arrowstyle": "-", "color": colour, "shrinkB": 5}, {"color": "black", "alpha": 0.75, "pad": 2}
    place = np.add(point, away)
    axes.annotate(
        words, point, place, color=colour, fontsize=12, ha="center", va="center", arrowprops=line, bbox=ground
    )
