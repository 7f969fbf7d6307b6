"""The options of the commands that a study uses."""

from argparse import ArgumentParser
from pathlib import Path

from ..names import LIVE_METHODS, ROLES, TABLES, TRAINABLE
from . import values
from .shared_options import add_analysis, add_device, add_model


def train(parser: ArgumentParser) -> None:
    parser.add_argument("method", choices=TRAINABLE, metavar="METHOD", help=", ".join(TRAINABLE))
    parser.add_argument("datasets", type=Path, nargs="+", metavar="DATASET", help="a folder with labels.csv")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the model file to write")
    parser.add_argument("--validation", type=Path, metavar="DATASET", help="default: a fifth of the subjects")
    parser.add_argument(
        "--start-from", type=Path, metavar="FILE", help="default for guide and nerve: the shipped model"
    )
    parser.add_argument(
        "--full", action="store_true", help="learn guide or nerve from the datasets alone, without fine-tuning"
    )
    parser.add_argument(
        "--encoder", type=Path, metavar="FILE", help="the weights of microsoft/resnet-18, for nerve with --full"
    )
    parser.add_argument("--on-all", action="store_true", help="hold no subject out, and so give no scores")
    parser.add_argument("--epochs", type=values.positive, help="default: the method's own")
    parser.add_argument("--rate", type=values.positive, help="the learning rate; default: the method's own")
    parser.add_argument("--augment", choices=["static", "adaptive"], help="add synthetic frames from an ICVAE")
    parser.add_argument("--alpha", type=int, choices=range(1, 46), metavar="1-45", help="of LDH's wedges; default: 15")
    parser.add_argument("--depth", type=int, choices=range(1, 6), metavar="1-5", help="of LDH's quadtree; default: 3")
    parser.add_argument("--seed", type=values.whole, default=0, metavar="N")
    parser.add_argument("--licence", default="", help="for the model's card")
    parser.add_argument("--credit", default="", help="for the model's card")
    add_device(parser)


def evaluate(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a folder with labels.csv")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write the report, its tables and its figures there"
    )
    add_model(parser, LIVE_METHODS)


def compare(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=Path, nargs="+", metavar="DATASET", help="a folder with labels.csv")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a stopped run goes on from there")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES, help="2.6 is the sweep of alpha")
    parser.add_argument("--seeds", type=values.count, default=3, metavar="N", help="default: %(default)s")
    parser.add_argument("--effort", type=values.positive, default=1.0, help="the share of the usual epochs; default: 1")
    parser.add_argument("--leave-one-out", action="store_true", help="hold out each subject in turn, in every table")
    add_device(parser)


def labels(parser: ArgumentParser) -> None:
    steps, parsers = parser.add_subparsers(dest="step", required=True, metavar="STEP"), {}
    for name, summary in (
        ("import", "add the labels in folders named by class, .mrk.json files, masks, and labelme's or CVAT's exports"),
        ("rank", "put the frames that a model is least sure of first, for annotating"),
        ("atlas", "group frames that look alike, for annotating"),
        ("raters", "measure the agreement between raters"),
    ):
        parsers[name] = steps.add_parser(name, help=summary)
        parsers[name].add_argument("folder", type=Path, metavar="FOLDER", help="of scans, and their labels.csv")
    parsers["reviews"] = steps.add_parser("reviews", help="make a dataset of a cohort's reviews, for train")
    parsers["reviews"].add_argument("results", type=Path, metavar="RESULTS", help="the cohort's folder of results")
    parsers["import"].add_argument("--rater", default="imported", metavar="NAME", help="who made the labels")
    parsers["import"].add_argument(
        "--nerve", action="append", default=[], metavar="LABEL", help="a label of the export that means a nerve"
    )
    parsers["rank"].add_argument("--model", type=Path, metavar="FILE", help="default: the shipped one")
    parsers["atlas"].add_argument("--epochs", type=values.positive)
    parsers["raters"].add_argument("--out", type=Path, metavar="DIR", help="also write a report there")
    parsers["raters"].add_argument("--json", action="store_true", help="print the figures as JSON")
    add_device(parsers["rank"])
    add_device(parsers["atlas"])


def cohort(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="of scans, with its subfolders")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a stopped run goes on from there")
    parser.add_argument("--list", action="store_true", help="only write scans.csv: whose each scan is, to be corrected")
    add_analysis(parser, LIVE_METHODS)


def agreement(parser: ArgumentParser) -> None:
    parser.add_argument("summary", type=Path, metavar="SUMMARY", help="summary.csv or nerves.csv, or its folder")
    parser.add_argument(
        "reference",
        type=Path,
        metavar="REFERENCE",
        help="CSV or XLSX, with a study id and a needle depth or a traced area",
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: spineusguide-agreement, or no files with --json"
    )
    for role, words in ROLES.items():
        tip = f"of the {words}, or none; default: by its header"
        names = [role.replace("_", "-"), *{"depth": ["area"], "level": ["side"]}.get(role, [])]
        parser.add_argument(*(f"--{name}-column" for name in names), dest=role, metavar="NAME", help=tip)
    parser.add_argument("--compare", type=Path, metavar="OTHER", help="a second model's file or summary, or shipped")
    parser.add_argument(
        "--join-on", choices=["id", "subfolder"], help="what names a scan in the summary; default: whichever matches"
    )
    parser.add_argument(
        "--unit", choices=["mm", "cm", "mm2", "cm2"], help="of the reference, if its column does not say"
    )
    add_device(parser)
    parser.add_argument(
        "--by", nargs="+", action="extend", default=[], metavar="COLUMN", help="default: level, view, bmi"
    )


def share(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="of scans and recordings, and any labels.csv")
    parser.add_argument("--keep-text", action="store_true", help="do not blank text that lies on the echoes")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument(
        "--key", type=Path, required=True, metavar="FILE", help="outside DIR; made if it does not exist"
    )
