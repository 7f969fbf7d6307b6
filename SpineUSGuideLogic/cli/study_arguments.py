"""The options of the commands that a study uses."""

from pathlib import Path

from ..names import LIVE_METHODS, ROLES, TABLES, TRAINABLE
from .shared_options import ANALYSIS, DEVICE, JOBS, Option, model_options, option
from .values import count, positive, whole

_DATASETS = option("datasets DATASET...", "a folder with labels.csv", Path)
_RESULTS = option("--out DIR", "the folder for the results; a stopped run goes on from it", Path, required=True)
_FOLDER = option("folder FOLDER", "the folder of scans, with its subfolders and any labels.csv", Path)
_EPOCHS = option("--epochs N", "how many times to go through the frames; default: the method's own", positive)
_JSON = option("--json", "print the figures as JSON")
_REPORT = option("--out DIR", "also write a report, with its tables and figures, to this folder", Path)


def _column_option(role: str) -> Option:
    usage, words = f"--{role.replace('_', '-')}-column", ROLES[role]
    if for_nerves := {"depth": ("area", "traced area"), "level": ("side", "nerve's side")}.get(role):
        usage, words = f"{usage},--{for_nerves[0]}-column", f"{words} or the {for_nerves[1]}"
    return option(f"{usage} NAME", f"the column with the {words}, or none; default: found by its header", dest=role)


TRAIN = (
    option(
        "method METHOD",
        f"guide for the spine, or nerve. The others are published methods: {', '.join(TRAINABLE[2:])}",
        choices=TRAINABLE,
    ),
    _DATASETS,
    option("--out FILE", "the model file to write", Path, required=True),
    option("--validation DATASET", "the subjects to test on instead of training on; default: a fifth of them", Path),
    option("--start-from FILE", "the model to train further; default for guide and nerve: the shipped one", Path),
    option("--full", "train guide or nerve on the datasets alone, instead of adapting a model"),
    option("--on-all", "train on every subject, which leaves none to score the model on"),
    _EPOCHS,
    option("--rate RATE", "the learning rate; default: the method's own", positive),
    option("--augment static|adaptive", "for the published classifiers: add made-up frames, once or in rounds"),
    option("--alpha 1-45", "for ldh: the opening of the Hadamard wedges, in percent; default: 15"),
    option("--depth 1-5", "for ldh: how often the picture is divided into quarters; default: 3"),
    option("--seed N", "fixes the random choices, and the subjects tested on", whole, default=0),
    option("--licence TEXT", "the licence to record in the model file", default=""),
    option("--credit TEXT", "the credit for the data, to record in the model file", default=""),
    DEVICE,
)
EVALUATE = option("dataset DATASET", "a folder with labels.csv", Path), _REPORT, *model_options(LIVE_METHODS)
COMPARE = (
    _DATASETS,
    _RESULTS,
    option(
        f"--tables {'|'.join(TABLES)}",
        "by their numbers in the thesis: 2.x planes, 3.2 targets, the rest the midline; default: all",
        nargs="+",
        default=TABLES,
    ),
    option("--seeds N", "how many times to train each method", count, default=3),
    option("--effort SHARE", "the share of the usual training time", positive, default=1.0),
    option("--leave-one-out", "hold out each subject in turn, in every table"),
    DEVICE,
)
LABELS = {
    "import": (
        "add the labels in folders named by class, .mrk.json files, masks, and labelme's or CVAT's exports",
        _FOLDER,
        option("--rater NAME", "who made the labels", default="imported"),
        option("--nerve LABEL", "a label of the export that means a nerve", action="append", default=[]),
    ),
    "rank": (
        "put the frames that a model is least sure of first, for annotating",
        _FOLDER,
        option("--model FILE", "the model whose doubt counts; default: the shipped one", Path),
        DEVICE,
    ),
    "atlas": ("group frames that look alike, for annotating", _FOLDER, _EPOCHS, DEVICE),
    "raters": ("measure the agreement between raters", _FOLDER, _REPORT, _JSON),
    "reviews": (
        "make a dataset of a cohort's reviews, for train",
        option("results RESULTS", "the cohort's folder of results", Path),
    ),
}
COHORT = (
    _FOLDER,
    _RESULTS,
    option("--list", "measure nothing, and write each scan's subject and level to scans.csv, for you to check"),
    option("--table FILE", "the study's table, whose ids are then looked for in the scans' names", Path),
    option("--id-column NAME", "its column with the ids; default: found by its header"),
    *ANALYSIS,
    *model_options(LIVE_METHODS),
)
AGREEMENT = (
    option("summary SUMMARY", "summary.csv or nerves.csv, or its folder", Path),
    option("reference REFERENCE", "CSV or XLSX, with a study id and a needle depth or a traced area", Path),
    _JSON,
    option("--out DIR", "the folder for the report; default: spineusguide-agreement, or no files with --json", Path),
    *map(_column_option, ROLES),
    option("--compare OTHER", "also report a second model: its file, its summary.csv, or the word shipped", Path),
    option(
        "--join-on id|subfolder", "match the study ids to the files' names or the subfolders'; default: whichever fits"
    ),
    option("--unit mm|cm|mm2|cm2", "the unit of the depths or areas in REFERENCE, if their column does not say"),
    option(
        "--acceptable MM", "the largest difference that your protocol accepts, which the limits are judged by", positive
    ),
    option("--precision MM", "how closely you want to know each limit; the report gives the subjects needed", positive),
    option(
        "--by COLUMN...", "columns to break the results down by; default: level, view, bmi", action="extend", default=[]
    ),
    DEVICE,
)
SHARE = (
    _FOLDER,
    option("--keep-text", "do not blank text that lies on the ultrasound image itself"),
    option(
        "--results DIR", "the cohort's results: scans that you left out are not exported, and corrections hold", Path
    ),
    option("--out DIR", "a new folder for the copies", Path, required=True),
    option(
        "--key FILE",
        "the secret list that turns pseudonyms back into names; outside DIR, and made if it does not exist",
        Path,
        required=True,
    ),
    JOBS,
)
