"""The figures of a paper: black and white, as wide as a journal's page, with the legends left to the text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...reports.page import new_figure
from .analysis import subject_means
from .pairing import MODEL, NEEDLE, Pair
from .quantity import Quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PAGE_WIDTH = 174 / 25.4  # inches
_POINTS = 8  # of all text
_DOTS: dict[str, Any] = {"s": 12, "color": "black", "alpha": 0.7, "linewidths": 0, "zorder": 3}


def agreement_plot(pairs: Sequence[Pair], figures: dict[str, Any], quantity: Quantity) -> "Figure":
    figure = new_figure(_PAGE_WIDTH, 2.9)
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _bland_altman(left, pairs, figures | {"of": MODEL, "against": NEEDLE}, quantity)
    model, needle = subject_means(pairs)
    span = min(*model, *needle) - 3, max(*model, *needle) + 3
    right.scatter(needle, model, **_DOTS)
    right.plot(span, span, color="0.6", linewidth=0.7)
    right.set(xlabel=f"{quantity.reference.capitalize()} ({quantity.unit})", ylabel=f"Model ({quantity.unit})")
    right.set(xlim=span, ylim=span, aspect="equal")
    return _lettered(figure)


def comparisons_plot(pairs: Sequence[Pair], comparisons: Sequence[dict[str, Any]], quantity: Quantity) -> "Figure":
    figure = new_figure(_PAGE_WIDTH, 2.3 * (rows := (len(comparisons) + 1) // 2))
    for place, figures in enumerate(comparisons, 1):
        axes = figure.add_subplot(rows, 2, place)
        _bland_altman(axes, pairs, figures, quantity)
    return _lettered(figure)


def flow_chart(flow: dict[str, Any], quantity: Quantity) -> "Figure":
    figure = new_figure(_PAGE_WIDTH, 3.3)
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    steps = (
        f"Participants in the study's table\nn = {flow['in_table']}",
        f"With a {quantity.roles['depth']} and a matching scan\nn = {flow['paired']} ({flow['paired_scans']} scans)",
        f"With the model's {quantity.noun}\nn = {flow['analysed']} ({flow['analysed_scans']} scans)",
    )
    box = {"boxstyle": "square,pad=0.6", "facecolor": "white", "linewidth": 0.8}
    arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    for text, y in zip(steps, (0.92, 0.5, 0.08), strict=True):
        axes.text(0.24, y, text, ha="center", va="center", size=_POINTS, bbox=box, zorder=4)
    for title, reasons, y in (("Excluded", flow["excluded"], 0.71), ("No answer", flow["no_answer"], 0.29)):
        axes.annotate("", (0.24, y - 0.145), (0.24, y + 0.16), arrowprops=arrow)
        if reasons:
            lines = [f"  {reason_in_words(reason)}: {count}" for reason, count in reasons.items()]
            text = "\n".join([f"{title}, n = {sum(reasons.values())}", *lines])
            axes.annotate("", (0.54, y), (0.24, y), arrowprops=arrow)
            axes.text(0.551, y, text, va="center", size=_POINTS, bbox=box, parse_math=False)
    return figure


def reason_in_words(reason: str) -> str:
    words = {"error": "scan could not be read", "no_sector": "no ultrasound image", "unstable": "frames disagree"}
    words |= {"unfamiliar": "unfamiliar anatomy", "lost": "nerve out of sight"}
    return words.get(reason, reason.replace("_", " ")).capitalize()


def _bland_altman(axes: "Axes", pairs: Sequence[Pair], figures: dict[str, Any], quantity: Quantity) -> None:
    measured, reference = subject_means(pairs, figures["of"], figures["against"])
    of, against, unit = figures["of"], figures["against"].replace(NEEDLE, quantity.reference), quantity.unit
    axes.scatter((measured + reference) / 2, measured - reference, **_DOTS)
    axes.axhline(0, color="0.6", linewidth=0.5)
    if figures["limits_mm"]:
        values = figures["bias_mm"], *figures["limits_mm"]
        intervals = figures["bias_interval_mm"], *figures["limits_intervals_mm"]
        for value, interval, dashes in zip(values, intervals, ("-", "--", "--"), strict=True):
            axes.axhspan(*interval, color="0.92", linewidth=0, zorder=0)
            axes.axhline(value, color="black", linestyle=dashes, linewidth=0.8)
            label = f"{value:+z.1f}".replace("-", "\N{MINUS SIGN}")
            axes.text(1.01, value, label, va="center", size=_POINTS, transform=axes.get_yaxis_transform())
    axes.use_sticky_edges = False
    axes.set(
        xlabel=f"Mean of {of} and {against} ({unit})", ylabel=f"{of.capitalize()} \N{MINUS SIGN} {against} ({unit})"
    )


def _lettered(figure: "Figure") -> "Figure":
    figure.set_layout_engine("constrained", wspace=0.06, hspace=0.05)
    for axes, letter in zip(figure.axes, "ABCDEF", strict=False):
        axes.set_title(letter, loc="left", size=_POINTS + 2, weight="bold")
        axes.tick_params(labelsize=_POINTS)
        axes.spines[["top", "right"]].set_visible(False)
        for label in (axes.xaxis.label, axes.yaxis.label):
            label.set_fontsize(_POINTS)
    return figure
