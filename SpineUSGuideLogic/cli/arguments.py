"""The commands and their options."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from ..names import LEVELS, LIVE_METHODS
from ..version import VERSION
from . import study_arguments as study
from . import values
from .shared_options import (
    add_analysis,
    add_face,
    add_inputs,
    add_jobs,
    add_model,
    add_out,
    add_probe,
    add_reading,
    add_scale,
)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "spineusguide", description="Epidural targets and depth from lumbar ultrasound, for research."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument("--watched-by", type=Path, help=SUPPRESS)  # for the panels: see watched.py
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_options, summary in (
        ("demo", _demo, "simulate a 3D scan and analyse it, to try the program"),
        ("analyze", _analyze, "find the view, the epidural target and its depth in stills, clips and volumes"),
        ("nerve", _nerve, "outline the nerves and vessels in scans"),
        ("live", _live, "guide a scan as it happens, on images from PLUS or another OpenIGTLink server"),
        ("replay", _replay, "send a recording over OpenIGTLink as if it were live, as PLUS would"),
        ("simulate", _simulate, "make a simulated volume, tracked sweep, labelled dataset or study"),
        ("labels", study.labels, "import labels, order frames for annotating, or compare raters"),
        ("train", study.train, "train a model on labelled frames"),
        ("evaluate", study.evaluate, "score a model on labelled frames"),
        ("compare", study.compare, "compare the methods of Pesteie's 2019 PhD thesis on labelled frames"),
        ("cohort", study.cohort, "analyse a study's folder of scans on all cores, and go on where a run stopped"),
        ("agreement", study.agreement, "compare depths with the needle's, or nerve areas with tracings"),
        ("scanner", _scanner, "save a scan's skin line and scale in a profile, for all scans at that depth setting"),
        ("share", study.share, "export scans and labels under pseudonyms"),
        ("doctor", add_model, "check the installation, the device and the model"),
    ):
        add_options(commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."))
    return parser


def _demo(parser: ArgumentParser) -> None:
    add_out(parser, "the folder for the results; default: %(default)s", default=Path("spineusguide-demo"))
    add_model(parser)


def _analyze(parser: ArgumentParser) -> None:
    add_inputs(parser, "spineusguide-results")
    add_analysis(parser)


def _scanner(parser: ArgumentParser) -> None:
    parser.add_argument("profile", type=Path, metavar="FILE", help="the profile to start, or to add to")
    parser.add_argument("scan", metavar="SCAN", help="a picture or a clip at the depth setting")
    add_face(parser)
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument(
        "--spacing", type=values.spacing, metavar="MM", help="the size of a pixel, such as 0.25 or 0.25x0.3"
    )
    scale.add_argument(
        "--marks",
        nargs=3,
        type=values.number,
        metavar=("ROW", "ROW", "MM"),
        help="the pixel rows of two marks of the scanner's ruler, and the distance between them",
    )


def _nerve(parser: ArgumentParser) -> None:
    add_inputs(parser, "spineusguide-nerves")
    pixel: dict[str, Any] = {
        "nargs": 2,
        "type": values.number,
        "action": "append",
        "default": [],
        "metavar": ("COLUMN", "ROW"),
    }
    pointing = parser.add_mutually_exclusive_group()
    pointing.add_argument("--point", **pixel, help="outline the nerve at this pixel and follow it; more add to it")
    parser.add_argument("--outside", **pixel, help="with --point: a pixel that is not of the nerve")
    pointing.add_argument(
        "--box",
        nargs=4,
        type=values.number,
        metavar=("LEFT", "TOP", "RIGHT", "BOTTOM"),
        help="start the published contour from this box round the nerve",
    )
    parser.add_argument(
        "--frame",
        type=values.whole,
        default=0,
        metavar="N",
        help="the frame that the point or box is in; default: 0, the first",
    )
    add_reading(parser)
    add_scale(parser)
    add_model(parser, ("guide", "paper"))


def _live(parser: ArgumentParser) -> None:
    parser.add_argument("address", type=values.address, metavar="HOST:PORT", help="the server, such as localhost:18944")
    parser.add_argument("--json", action="store_true", help="print one JSON line per frame")
    parser.add_argument("--frames", type=values.count, metavar="N", help="stop after this many frames")
    parser.add_argument(
        "--spacing", type=values.spacing, metavar="MM", help="the size of a pixel, in place of the server's"
    )
    parser.add_argument("--confirm-scale", action="store_true", help="you keep to one depth setting, also after a lift")
    parser.add_argument(
        "--image", metavar="NAME", help="the name of the image stream to read; default: the first that arrives"
    )
    parser.add_argument("--serve", type=values.port, metavar="PORT", help="publish the results over OpenIGTLink")
    _bind(parser)
    parser.add_argument(
        "--level", choices=LEVELS[:3], default="L3-L4", help="the interspace to guide to; default: %(default)s"
    )
    add_probe(parser)
    add_model(parser, LIVE_METHODS)


def _replay(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recorded sweep, a clip or a volume")
    parser.add_argument("--port", type=values.port, default=18944, help="the port to send from; default: %(default)s")
    parser.add_argument("--rate", type=values.positive, metavar="FPS", help="frames per second; default: as recorded")
    parser.add_argument("--once", action="store_true", help="stop at the end, instead of starting again")
    add_reading(parser)
    _bind(parser)


def _bind(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--bind",
        default="127.0.0.1",
        metavar="HOST",
        help="the network address to listen on; default: this computer only",
    )


def _simulate(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=["volume", "sweep", "dataset", "study"], help="what to make")
    add_out(
        parser, "a .nrrd or .mha file for a volume or a sweep; a folder for the others", required=True, metavar="PATH"
    )
    parser.add_argument(
        "--anatomy",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="spines segmented from CT, or their folder; default: built-in spines",
    )
    parser.add_argument(
        "--seed", type=values.whole, default=0, metavar="N", help="the same number gives the same scans; default: 0"
    )
    parser.add_argument(
        "--mix", action="store_true", help="reshape the vertebrae and swap them between spines, for more variety"
    )
    parser.add_argument(
        "--geometry",
        choices=["parallel", "fan", "cartesian"],
        default="parallel",
        help="how a volume's planes lie; default: %(default)s",
    )
    parser.add_argument(
        "--view",
        choices=["transverse", "paramedian", "levels", "sacrum"],
        help="the view of a sweep or a dataset; levels and sacrum make datasets for counting levels",
    )
    parser.add_argument(
        "--same",
        choices=["probe", "scanner"],
        help="give a whole dataset one probe, or one probe and one scanner, on lean backs",
    )
    parser.add_argument(
        "--subjects",
        type=values.count,
        default=10,
        metavar="N",
        help="how many subjects a study has; default: %(default)s",
    )
    parser.add_argument("--lean", action="store_true", help="make a dataset of small or thin backs, and phantoms")
    parser.add_argument(
        "--frames",
        type=values.count,
        default=500,
        metavar="N",
        help="how many frames a dataset has; default: %(default)s",
    )
    parser.add_argument(
        "--layout",
        choices=["picture", "beam"],
        default="picture",
        help="a dataset's frames as a scanner shows them (the default), or, quicker, with a column for each beam",
    )
    parser.add_argument(
        "--textures",
        type=Path,
        nargs="+",
        default=[],
        metavar="PNG",
        help="real scans, whose grain a dataset's soft tissue then takes",
    )
    add_jobs(parser)
