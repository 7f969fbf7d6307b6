"""The commands and their options."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..names import LEVELS, LIVE_METHODS
from ..version import VERSION
from . import study_arguments as study
from .shared_options import ANALYSIS, FACE, JOBS, PROBE, READING, SCALE, input_options, model_options, option
from .values import address, count, number, port, positive, spacing, whole

_EXCLUSIVE = {"scanner": ("--spacing", "--marks"), "nerve": ("--point", "--box")}
_BIND = option("--bind HOST", "the network address to listen on; 127.0.0.1 is this computer only", default="127.0.0.1")
_DEMO = option("--out DIR", "the folder for the results", Path, default="spineusguide-demo"), *model_options()
_ANALYZE = *input_options("spineusguide-results"), *ANALYSIS, *model_options()
_SCANNER = (
    option("profile FILE", "the profile to start, or to add to", Path),
    option("scan SCAN", "a picture or a clip at the depth setting"),
    FACE,
    option("--spacing MM", "the size of a pixel, such as 0.25 or 0.25x0.3", spacing),
    option("--marks ROW ROW MM", "the pixel rows of two marks of the scanner's ruler, and their distance", number),
)
_NERVE = (
    *input_options("spineusguide-nerves"),
    option(
        "--point COLUMN ROW", "outline the nerve at this pixel and follow it; more add to it", number, action="append"
    ),
    option("--box LEFT TOP RIGHT BOTTOM", "start the published contour from this box round the nerve", number),
    option("--outside COLUMN ROW", "with --point: a pixel that is not of the nerve", number, action="append"),
    option("--frame N", "the frame that the point or box is in, counted from 0", whole, default=0),
    *READING,
    *SCALE,
    *model_options(("guide", "paper")),
)
_LIVE = (
    option("address HOST:PORT", "the server, such as localhost:18944", address),
    option("--json", "print one JSON line per frame"),
    option("--frames N", "stop after this many frames", count),
    option("--spacing MM", "the size of a pixel, in place of the server's", spacing),
    option("--confirm-scale", "you keep to one depth setting, also after a lift"),
    option("--image NAME", "the name of the image stream to read; default: the first that arrives"),
    option("--serve PORT", "publish the results over OpenIGTLink", port),
    _BIND,
    option(f"--level {'|'.join(LEVELS[:3])}", "the interspace to guide to", default="L3-L4"),
    PROBE,
    *model_options(LIVE_METHODS),
)
_REPLAY = (
    option("file FILE", "a recorded sweep, a clip or a volume"),
    option("--port PORT", "the port to send from", port, default=18944),
    option("--rate FPS", "frames per second; default: as recorded", positive),
    option("--once", "stop at the end, instead of starting again"),
    *READING,
    _BIND,
)
_SIMULATE = (
    option("what volume|sweep|dataset|study", "what to make"),
    option("--out PATH", "a .nrrd or .mha file for a volume or a sweep; a folder for the others", Path, required=True),
    option("--anatomy PATH...", "spines segmented from CT, or their folder; default: built-in ones", Path, default=[]),
    option("--seed N", "the same number gives the same scans", whole, default=0),
    option("--mix", "reshape the vertebrae and swap them between spines, for more variety"),
    option("--geometry parallel|fan|cartesian", "how a volume's planes lie", default="parallel"),
    option(
        "--view transverse|paramedian|levels|sacrum|none",
        "the view of a sweep or a dataset; levels, sacrum and none (no spine) are only for datasets",
    ),
    option("--same probe|scanner", "give a whole dataset one probe, or one probe and one scanner, on lean backs"),
    option("--subjects N", "how many subjects a study has", count, default=10),
    option("--lean", "make a dataset of small or thin backs, and phantoms"),
    option("--frames N", "how many frames a dataset has", count, default=500),
    option(
        "--layout picture|beam",
        "a dataset's frames as a scanner shows them, or, quicker, with a column for each beam",
        default="picture",
    ),
    option("--textures PNG...", "real scans, whose grain a dataset's soft tissue then takes", Path, default=[]),
    JOBS,
)
_COMMANDS = {  # each with its summary, and then its options
    "demo": ("simulate a 3D scan and analyse it, to try the program", *_DEMO),
    "analyze": ("find the view, the epidural target and its depth in stills, clips and volumes", *_ANALYZE),
    "nerve": ("outline the nerves and vessels in scans", *_NERVE),
    "live": ("guide a scan as it happens, on images from PLUS or another OpenIGTLink server", *_LIVE),
    "replay": ("send a recording over OpenIGTLink as if it were live, as PLUS would", *_REPLAY),
    "simulate": ("make a simulated volume, tracked sweep, labelled dataset or study", *_SIMULATE),
    "labels": ("import labels, order frames for annotating, or compare raters",),
    "train": ("train a model on labelled frames", *study.TRAIN),
    "evaluate": ("score a model on labelled frames", *study.EVALUATE),
    "compare": ("compare the methods of Pesteie's 2019 PhD thesis on labelled frames", *study.COMPARE),
    "cohort": ("analyse a study's folder of scans on all cores, and go on where a run stopped", *study.COHORT),
    "agreement": ("compare depths with the needle's, or nerve areas with tracings", *study.AGREEMENT),
    "scanner": ("save a scan's skin line and scale in a profile, for all scans at that depth setting", *_SCANNER),
    "share": ("export scans and labels under pseudonyms", *study.SHARE),
    "doctor": ("check the installation, the device and the model", *model_options()),
}


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "spineusguide", description="Epidural targets and depth from lumbar ultrasound, for research."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument("--watched-by", type=Path, help=SUPPRESS)  # for the panels: see console.py
    parser.set_defaults(kind=None, spacing=None, fan=None, scanner=None)  # for the commands without these options
    _add_commands(_add_commands(parser, "command", _COMMANDS)["labels"], "step", study.LABELS)
    return parser


def _add_commands(parent: ArgumentParser, word: str, commands: Mapping[str, Any]) -> dict[str, ArgumentParser]:
    choice = parent.add_subparsers(dest=word, required=True, metavar=word.upper())
    for name, (summary, *options) in commands.items():
        parser = choice.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        either = parser.add_mutually_exclusive_group() if name in _EXCLUSIVE else parser
        for names, keywords in options:
            (either if names[0] in _EXCLUSIVE.get(name, ()) else parser).add_argument(*names, **keywords)
    return choice.choices
