"""Options that several commands take."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..guidance.settings import Settings
from . import values

_METHODS = {
    "guide": "the usual network",
    "thesis": "the spine methods of Pesteie's 2019 PhD thesis",
    "nerve": "nerves and vessels",
    "nerve-paper": "the nerve method of Hafiane et al. 2017",
    "paper": "the method of Hafiane et al. 2017",
}


def add_inputs(parser: ArgumentParser, usual_out: str) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a scan, or a folder of scans")
    add_out(parser, f"the folder for the results; default: {usual_out}, or no files with --json")
    parser.add_argument("--json", action="store_true", help="print one JSON line per input")


def add_out(parser: ArgumentParser, words: str, metavar: str = "DIR", **options: Any) -> None:
    parser.add_argument("--out", type=Path, metavar=metavar, help=words, **options)


def add_reading(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--as", dest="kind", choices=["volume", "clip"], help="read the slices as planes in space, or as frames in time"
    )
    parser.add_argument(
        "--spacing",
        type=values.spacing,
        metavar="MM",
        help="the size of a pixel, in place of the file's: 0.25, 0.25x0.3 or 0.25x0.25x0.8",
    )


def add_model(parser: ArgumentParser, methods: Sequence[str] = ("guide", "thesis")) -> None:
    described = "; ".join(f"{method}: {_METHODS[method]}" for method in methods)
    parser.add_argument("--method", choices=methods, default="guide", help=f"{described}. Default: %(default)s")
    parser.add_argument(
        "--model",
        type=Path,
        metavar="FILE",
        help="a model from `spineusguide train`, in place of the shipped one that does the same job",
    )
    add_device(parser)


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        default="auto",
        metavar="NAME",
        help="cpu, cuda (an NVIDIA card) or mps (a Mac's); default: auto, a card if one works",
    )


def add_analysis(parser: ArgumentParser, methods: Sequence[str] = ("guide", "thesis")) -> None:
    add_reading(parser)
    parser.add_argument(
        "--fan",
        nargs=2,
        type=float,
        metavar=("DEG", "MM"),
        help="for a motorised probe's raw planes: the angle swept, and the distance from pivot to face",
    )
    axes = [sign + axis for axis in "ijk" for sign in "+-"]
    parser.add_argument(
        "--beam-axis",
        choices=axes,
        help="the way the sound travels: i is across, j down, k through the slices. Write --beam-axis=-j",
    )
    parser.add_argument(
        "--plane-axis", choices=list("ijk"), help="the axis along which a volume's sagittal planes are stacked"
    )
    parser.add_argument("--cephalad", choices=["left", "right"], help="the side of the image towards the head")
    parser.add_argument("--side", choices=["left", "right"], help="the side of the back that was scanned")
    add_face(parser)
    parser.add_argument(
        "--confirm-skin", action="store_true", help="you have checked that the echoes begin at the skin"
    )
    add_scale(parser)
    add_probe(parser)
    parser.add_argument(
        "--needle",
        type=values.positive,
        default=Settings.needle_mm,
        metavar="MM",
        help="the needle's length, to flag longer paths; default: %(default)g",
    )
    add_model(parser, methods)
    add_jobs(parser)


def add_face(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--face",
        nargs=2,
        type=values.number,
        metavar=("COLUMN", "ROW"),
        help="the pixel at the middle of the probe's face, where the echoes begin",
    )


def add_scale(parser: ArgumentParser) -> None:
    parser.add_argument("--scanner", type=Path, metavar="FILE", help="a profile that `spineusguide scanner` saved")
    parser.add_argument("--confirm-scale", action="store_true", help="you have checked the scale: overrule any doubt")


def add_probe(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--probe",
        choices=["across", "along"],
        help="whether the probe lies across or along the spine; always give it for scans across",
    )


def settings_of(arguments: Namespace) -> Settings:
    """Makes the settings from the options that `add_analysis` adds."""
    check_scanner(arguments)
    return Settings(
        beam_axis=arguments.beam_axis,
        plane_axis=arguments.plane_axis,
        cephalad=arguments.cephalad,
        side=arguments.side,
        needle_mm=arguments.needle,
        probe=arguments.probe,
        face=arguments.face,
        scanner=arguments.scanner and str(arguments.scanner.resolve()),
        scale_confirmed=arguments.confirm_scale,
        skin_confirmed=arguments.confirm_skin,
    )


def check_scanner(arguments: Namespace) -> None:
    """Reports a profile that cannot be read once, before any scan is opened."""
    if arguments.scanner:
        from ..io.scanner_file import read_scanner

        read_scanner(arguments.scanner)


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs",
        type=values.count,
        metavar="N",
        help="how many processes to use; default: one for each core, for a large job",
    )
