"""How an option is declared, and the options that several commands take."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..guidance.settings import Settings
from .values import count, number, positive, spacing

Option = tuple[list[str], dict[str, Any]]  # the arguments of `add_argument`


def option(usage: str, words: str, type: Callable[[str], Any] | None = None, **more: Any) -> Option:
    """`usage` is as the manual writes it: `--json`, `--face X Y`, `--side left|right`, `--n 1-5` or `in INPUT...`."""
    names, *values = usage.split()
    if not values:
        more["action"] = "store_true"
    elif len(values) > 1:
        more |= {"type": type, "nargs": len(values), "metavar": tuple(values)}
    elif ends := re.fullmatch(r"(\d+)-(\d+)", values[0]):
        more |= {"type": int, "choices": range(int(ends[1]), int(ends[2]) + 1), "metavar": values[0]}
    elif "|" in values[0]:
        more["choices"] = values[0].split("|")
    else:
        more |= {"type": type, "nargs": "+" if values[0].endswith("...") else None, "metavar": values[0].rstrip(".")}
    if isinstance(default := more.get("default"), str | int | float) and default != "":
        words += "; default: %(default)s"
    return names.split(","), more | {"help": words}


_METHODS = {
    "guide": "the usual network",
    "thesis": "the spine methods of Pesteie's 2019 PhD thesis",
    "nerve": "nerves and vessels",
    "nerve-paper": "the nerve method of Hafiane et al. 2017",
    "paper": "the method of Hafiane et al. 2017",
}
DEVICE = option(
    "--device NAME", "cpu, cuda (an NVIDIA card), mps (a Mac's), or auto: a card if one works", default="auto"
)
JOBS = option("--jobs N", "how many processes to use; default: one for each core, for a large job", count)
FACE = option("--face COLUMN ROW", "the pixel at the middle of the probe's face, where the echoes begin", number)
PROBE = option("--probe across|along", "how the probe lies against the spine; always give it for scans across")
READING = (
    option("--as volume|clip", "read the slices as planes in space, or as frames in time", dest="kind"),
    option("--spacing MM", "the size of a pixel, in place of the file's: 0.25, 0.25x0.3 or 0.25x0.25x0.8", spacing),
)
SCALE = (
    option("--scanner FILE", "a profile that `spineusguide scanner` saved", Path),
    option("--confirm-scale", "you have checked the scale: overrule any doubt", dest="scale_confirmed"),
)
ANALYSIS = (
    *READING,
    option(
        "--fan DEG MM",
        "for a motorised probe's raw planes: the angle swept, and the distance from pivot to face",
        number,
    ),
    option(
        "--beam-axis +i|-i|+j|-j|+k|-k",
        "the way the sound travels: i is across, j down, k through the slices. Write --beam-axis=-j",
    ),
    option("--plane-axis i|j|k", "the axis along which a volume's sagittal planes are stacked"),
    option("--cephalad left|right", "the side of the image towards the head"),
    option("--side left|right", "the side of the back that was scanned"),
    FACE,
    option("--confirm-skin", "you have checked that the echoes begin at the skin", dest="skin_confirmed"),
    *SCALE,
    PROBE,
    option(
        "--needle MM",
        "the needle's length, to flag longer paths",
        positive,
        default=Settings.needle_mm,
        dest="needle_mm",
    ),
    JOBS,
)


def input_options(usual_out: str) -> list[Option]:
    return [
        option("inputs INPUT...", "a scan, or a folder of scans"),
        option("--out DIR", f"the folder for the results; default: {usual_out}, or no files with --json", Path),
        option("--json", "print one JSON line per input"),
    ]


def model_options(methods: Sequence[str] = ("guide", "thesis")) -> list[Option]:
    described = "; ".join(f"{method}: {_METHODS[method]}" for method in methods)
    return [
        option(f"--method {'|'.join(methods)}", described, default="guide"),
        option("--model FILE", "a model from `spineusguide train`, in place of the shipped one for the same job", Path),
        DEVICE,
    ]
