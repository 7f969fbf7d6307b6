import json
from argparse import Namespace

from ...evaluation.scorecard import side_by_side
from ...guidance.guide import Guide
from ...io.dataset import LABELS_FILE, read_labels
from ...models.device import choose_device
from ...study.annotation.catalogue import catalogue_steps
from ...study.annotation.importing import import_labels
from ...study.annotation.importing_masks import import_masks
from ...study.annotation.orders import build_atlas, rank_by_doubt
from ...study.annotation.raters import rater_agreement, write_report
from ...study.review.labels import write_review_labels
from ...training.loop import Run
from ..console import say, told, training_bar, with_bar


def run(arguments: Namespace) -> int:
    if arguments.step == "raters":
        return _raters(arguments)
    if arguments.step == "reviews":
        folder, labels = write_review_labels(arguments.results)
        say(f"Wrote {len(labels)} labels. To adapt: spineusguide train guide {folder} --out FILE")
        return 0
    if arguments.step == "import":
        return _import(arguments)
    catalogue = with_bar("Reading the scans", catalogue_steps(arguments.folder))
    if arguments.step == "rank":
        with_bar("Ranking", rank_by_doubt(catalogue, Guide(arguments.device, arguments.model).model))
        say(f"Ranked {len(catalogue.places)} frames.")
    else:
        with training_bar() as show:
            build_atlas(catalogue, Run(choose_device(arguments.device), arguments.epochs, progress=show))
        say(f"Laid out {len(catalogue.places)} frames.")
    return told(catalogue.errors)


def _import(arguments: Namespace) -> int:
    masks = import_masks(arguments.folder, arguments.rater, arguments.nerve)
    found = import_labels(with_bar("Reading the scans", catalogue_steps(arguments.folder)), arguments.rater)
    labels, kept = masks.labels | found.labels, masks.kept + found.kept
    if masks.labels:
        say(f"Read {len(masks.labels)} masks as nerves and vessels. Train nerve on this folder to learn them.")
    say(f"Added {len(labels)} frames to {LABELS_FILE}, and kept {kept} that were labelled already.")
    if subjects := sorted({label.subject for label in labels.values()}):
        say(f"Check their {len(subjects)} subjects: {', '.join(subjects[:12])}{' and more' * (len(subjects) > 12)}")
    elif not kept:
        say(
            "No subfolder is named after a view, such as lamina or facet, no .mrk.json file gave a point, and no "
            "masks folder or export of labelme or CVAT gave an outline."
        )
    return told(masks.problems + found.problems)


def _raters(arguments: Namespace) -> int:
    cards = rater_agreement(arguments.folder, read_labels(arguments.folder))
    if arguments.json:
        print(json.dumps(cards))
    say("\n".join(side_by_side(cards)))
    if arguments.out:
        say(f"Report: {write_report(arguments.out, arguments.folder, cards)}")
    return 0
