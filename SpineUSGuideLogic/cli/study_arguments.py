"""The options of the commands that a study uses."""

from argparse import ArgumentParser
from pathlib import Path

from ..names import LIVE_METHODS, ROLES, TABLES, TRAINABLE
from . import values
from .shared_options import add_analysis, add_device, add_jobs, add_model, add_out


def train(parser: ArgumentParser) -> None:
    parser.add_argument(
        "method",
        choices=TRAINABLE,
        metavar="METHOD",
        help=f"guide for the spine, or nerve. The others are published methods: {', '.join(TRAINABLE[2:])}",
    )
    parser.add_argument("datasets", type=Path, nargs="+", metavar="DATASET", help="a folder with labels.csv")
    add_out(parser, "the model file to write", required=True, metavar="FILE")
    parser.add_argument(
        "--validation",
        type=Path,
        metavar="DATASET",
        help="the subjects to test on instead of training on; default: a fifth of them",
    )
    parser.add_argument(
        "--start-from",
        type=Path,
        metavar="FILE",
        help="the model to train further; default for guide and nerve: the shipped one",
    )
    parser.add_argument(
        "--full", action="store_true", help="train guide or nerve on the datasets alone, instead of adapting a model"
    )
    parser.add_argument(
        "--encoder", type=Path, metavar="FILE", help="the weights of microsoft/resnet-18, for nerve with --full"
    )
    parser.add_argument(
        "--on-all", action="store_true", help="train on every subject, which leaves none to score the model on"
    )
    parser.add_argument(
        "--epochs", type=values.positive, help="how many times to go through the labels; default: the method's own"
    )
    parser.add_argument("--rate", type=values.positive, help="the learning rate; default: the method's own")
    parser.add_argument(
        "--augment",
        choices=["static", "adaptive"],
        help="for the published classifiers: add frames that a network makes up, once or in rounds",
    )
    parser.add_argument(
        "--alpha",
        type=int,
        choices=range(1, 46),
        metavar="1-45",
        help="for ldh (Local Directional Hadamard features): the wedges' opening, in percent; default: 15",
    )
    parser.add_argument(
        "--depth",
        type=int,
        choices=range(1, 6),
        metavar="1-5",
        help="for ldh: the levels of the tree that divides the picture into quarters; default: 3",
    )
    parser.add_argument(
        "--seed",
        type=values.whole,
        default=0,
        metavar="N",
        help="fixes the random choices, and the subjects tested on; default: 0",
    )
    parser.add_argument("--licence", default="", help="the licence to record in the model file")
    parser.add_argument("--credit", default="", help="the credit for the data, to record in the model file")
    add_device(parser)


def evaluate(parser: ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET", help="a folder with labels.csv")
    add_out(parser, "also write a report, with its tables and figures, to this folder")
    add_model(parser, LIVE_METHODS)


def compare(parser: ArgumentParser) -> None:
    parser.add_argument("datasets", type=Path, nargs="+", metavar="DATASET", help="a folder with labels.csv")
    add_out(parser, "the folder for the results; a stopped run goes on from it", required=True)
    parser.add_argument(
        "--tables",
        nargs="+",
        choices=TABLES,
        default=TABLES,
        help="by their numbers in the thesis: 2.x planes, 3.2 targets, the rest the midline; default: all",
    )
    parser.add_argument(
        "--seeds",
        type=values.count,
        default=3,
        metavar="N",
        help="how many times to train each method; default: %(default)s",
    )
    parser.add_argument(
        "--effort", type=values.positive, default=1.0, help="the share of the usual training time; default: 1"
    )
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
        parsers[name] = steps.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        parsers[name].add_argument(
            "folder", type=Path, metavar="FOLDER", help="the folder of scans, in which labels.csv is kept"
        )
    parsers["reviews"] = steps.add_parser("reviews", help="make a dataset of a cohort's reviews, for train")
    parsers["reviews"].add_argument("results", type=Path, metavar="RESULTS", help="the cohort's folder of results")
    parsers["import"].add_argument("--rater", default="imported", metavar="NAME", help="who made the labels")
    parsers["import"].add_argument(
        "--nerve", action="append", default=[], metavar="LABEL", help="a label of the export that means a nerve"
    )
    parsers["rank"].add_argument(
        "--model", type=Path, metavar="FILE", help="the model whose doubt counts; default: the shipped one"
    )
    parsers["atlas"].add_argument("--epochs", type=values.positive, help="how many times to go through the frames")
    add_out(parsers["raters"], "also write a report to this folder")
    parsers["raters"].add_argument("--json", action="store_true", help="print the figures as JSON")
    add_device(parsers["rank"])
    add_device(parsers["atlas"])


def cohort(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the folder of scans; its subfolders are included")
    add_out(parser, "the folder for the results; a stopped run goes on from it", required=True)
    parser.add_argument(
        "--list",
        action="store_true",
        help="measure nothing, and write each scan's subject and level to scans.csv, for you to check",
    )
    parser.add_argument(
        "--table",
        type=Path,
        metavar="FILE",
        help="the study's table, whose ids are then looked for in the scans' names",
    )
    parser.add_argument("--id-column", metavar="NAME", help="its column with the ids; default: found by its header")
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
    add_out(parser, "the folder for the report; default: spineusguide-agreement, or no files with --json")
    for role, words in ROLES.items():
        of_nerves = {"depth": " or the traced area", "level": " or the nerve's side"}.get(role, "")
        tip = f"the column with the {words}{of_nerves}, or none; default: found by its header"
        names = [role.replace("_", "-"), *{"depth": ["area"], "level": ["side"]}.get(role, [])]
        parser.add_argument(*(f"--{name}-column" for name in names), dest=role, metavar="NAME", help=tip)
    parser.add_argument(
        "--compare",
        type=Path,
        metavar="OTHER",
        help="also report a second model: its file, its summary.csv, or the word shipped",
    )
    parser.add_argument(
        "--join-on",
        choices=["id", "subfolder"],
        help="match the study ids to the files' names (id) or the subfolders'; default: whichever fits",
    )
    parser.add_argument(
        "--unit",
        choices=["mm", "cm", "mm2", "cm2"],
        help="the unit of the depths or areas in REFERENCE, if their column does not say",
    )
    for name, tip in (
        ("--acceptable", "the largest difference that your protocol accepts; the limits of agreement are judged by it"),
        ("--precision", "how closely you want to know each limit; the report gives the subjects that this takes"),
    ):
        parser.add_argument(name, type=values.positive, metavar="MM", help=tip)
    add_device(parser)
    parser.add_argument(
        "--by",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="columns to break the results down by; default: level, view, bmi",
    )


def share(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="the folder of scans and recordings, with any labels.csv"
    )
    parser.add_argument(
        "--keep-text", action="store_true", help="do not blank text that lies on the ultrasound image itself"
    )
    parser.add_argument(
        "--results",
        type=Path,
        metavar="DIR",
        help="the cohort's results folder: scans that you left out there are not exported, and your corrections hold",
    )
    add_out(parser, "a new folder for the copies", required=True)
    parser.add_argument(
        "--key",
        type=Path,
        required=True,
        metavar="FILE",
        help="the secret list that turns pseudonyms back into names; outside DIR, and made if it does not exist",
    )
    add_jobs(parser)
