import json
from argparse import Namespace

from ...io.dataset import read_labels
from ...study.assessment import Assessment
from ..console import say, with_bar


def run(arguments: Namespace) -> int:
    datasets = [(arguments.dataset, read_labels(arguments.dataset))]
    assessment = Assessment(datasets, arguments.method, arguments.model, arguments.device)
    say(f"Device: {assessment.model.device}")
    say(with_bar("Evaluating", assessment.steps()))
    print(json.dumps(assessment.scores()), flush=True)
    if assessment.learned:
        say(f"The model was trained on {len(assessment.learned)} of the subjects, which are left out.")
    if arguments.out:
        say(f"Report: {assessment.write(arguments.out)}")
    return 0
