"""The commands and their options."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from ..names import LEVELS, LIVE_METHODS
from ..version import VERSION
from . import study_arguments as study
from . import values
from .shared_options import add_analysis, add_jobs, add_model, add_probe, add_reading, add_scale


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "spineusguide", description="Epidural targets and depth from lumbar ultrasound, for research."
    )
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument("--watched-by", type=Path, help=SUPPRESS)  # for the panels: see watched.py
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_options, summary in (
        ("demo", _demo, "simulate a volume and analyse it"),
        ("analyze", _analyze, "find the planes, targets and depths in scans"),
        ("nerve", _nerve, "outline the nerves and vessels in scans"),
        ("live", _live, "guide from a PLUS or OpenIGTLink server's images"),
        ("replay", _replay, "serve a recording as PLUS would"),
        ("simulate", _simulate, "make a volume, a tracked sweep, a labelled dataset or a study"),
        ("labels", study.labels, "import labels, order frames for annotating, or compare raters"),
        ("train", study.train, "train a model on labelled frames"),
        ("evaluate", study.evaluate, "score a model on labelled frames"),
        ("compare", study.compare, "repeat the thesis's comparisons on labelled frames"),
        ("cohort", study.cohort, "analyse a folder on all cores, and go on where a run stopped"),
        ("agreement", study.agreement, "compare depths with the needle's, or nerve areas with tracings"),
        ("scanner", _scanner, "save a scan's face and scale in a profile, for all scans at that depth setting"),
        ("share", study.share, "export scans and labels under pseudonyms"),
        ("doctor", add_model, "check the installation, the device and the model"),
    ):
        add_options(commands.add_parser(name, help=summary, description=summary.capitalize() + "."))
    return parser


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default=Path("spineusguide-demo"), metavar="DIR", help="default: %(default)s"
    )
    add_model(parser)


def _analyze(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a scan, or a folder of scans")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: spineusguide-results, or no files with --json"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON line per input")
    add_analysis(parser)


def _scanner(parser: ArgumentParser) -> None:
    parser.add_argument("profile", type=Path, metavar="FILE", help="the profile to start, or to add to")
    parser.add_argument("scan", metavar="SCAN", help="a picture or a clip at the depth setting")
    parser.add_argument(
        "--face", nargs=2, type=values.number, metavar=("COLUMN", "ROW"), help="the centre of the probe's face"
    )
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument("--spacing", type=values.spacing, metavar="MM", help="pixel size: 0.25 or 0.25x0.3")
    scale.add_argument(
        "--marks",
        nargs=3,
        type=values.number,
        metavar=("ROW", "ROW", "MM"),
        help="two marks of the ruler, and the distance between them",
    )


def _nerve(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a scan, or a folder of scans")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: spineusguide-nerves, or no files with --json")
    parser.add_argument("--json", action="store_true", help="print one JSON line per input")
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
    parser.add_argument("--frame", type=values.whole, default=0, metavar="N", help="of the point or box; default: 0")
    add_reading(parser)
    add_scale(parser)
    add_model(parser, ("guide", "paper"))


def _live(parser: ArgumentParser) -> None:
    parser.add_argument("address", type=values.address, metavar="HOST:PORT")
    parser.add_argument("--json", action="store_true", help="print one JSON line per frame")
    parser.add_argument("--frames", type=values.count, metavar="N", help="stop after this many")
    parser.add_argument("--spacing", type=values.spacing, metavar="MM", help="pixel size, in place of the server's")
    parser.add_argument("--image", metavar="NAME", help="the device to take; default: the first to send an image")
    parser.add_argument("--serve", type=values.port, metavar="PORT", help="publish the results over OpenIGTLink")
    _bind(parser)
    parser.add_argument(
        "--level", choices=LEVELS[:3], default="L3-L4", help="the interspace to guide to; default: %(default)s"
    )
    add_probe(parser)
    add_model(parser, LIVE_METHODS)


def _replay(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--port", type=values.port, default=18944, help="default: %(default)s")
    parser.add_argument("--rate", type=values.positive, metavar="FPS", help="default: as recorded")
    parser.add_argument("--once", action="store_true", help="stop at the end, instead of starting again")
    add_reading(parser)
    _bind(parser)


def _bind(parser: ArgumentParser) -> None:
    parser.add_argument("--bind", default="127.0.0.1", metavar="HOST", help="to serve on; default: this computer only")


def _simulate(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=["volume", "sweep", "dataset", "study"])
    parser.add_argument(
        "--out", type=Path, required=True, metavar="PATH", help="a .nrrd or .mha file; or else a folder"
    )
    parser.add_argument(
        "--anatomy", type=Path, nargs="+", default=[], metavar="PATH", help="CT label maps, or their folder"
    )
    parser.add_argument("--seed", type=values.whole, default=0, metavar="N")
    parser.add_argument("--mix", action="store_true", help="swap vertebrae between subjects")
    parser.add_argument("--geometry", choices=["parallel", "fan", "cartesian"], default="parallel", help="of a volume")
    parser.add_argument(
        "--view",
        choices=["transverse", "paramedian", "levels", "sacrum"],
        help="of a sweep, or all of a dataset; the last two only of a dataset",
    )
    parser.add_argument("--same", choices=["probe", "scanner"], help="for every frame of a dataset, on lean backs")
    parser.add_argument(
        "--subjects", type=values.count, default=10, metavar="N", help="of a study; default: %(default)s"
    )
    parser.add_argument("--lean", action="store_true", help="a dataset of small or thin backs, and phantoms")
    parser.add_argument(
        "--frames", type=values.count, default=500, metavar="N", help="of a dataset; default: %(default)s"
    )
    parser.add_argument(
        "--layout", choices=["picture", "beam"], default="picture", help="beam is quicker, for training"
    )
    parser.add_argument("--textures", type=Path, nargs="+", default=[], metavar="PNG", help="real scans of soft tissue")
    add_jobs(parser)
