import json
from argparse import Namespace

from ...evaluation.scorecard import side_by_side
from ...io.dataset import read_labels
from ...study.assessment import Assessment
from ..console import bar, say


def run(arguments: Namespace) -> int:
    datasets = [(arguments.dataset, read_labels(arguments.dataset))]
    assessment = Assessment(datasets, arguments.method, arguments.model, arguments.device)
    say(f"Device: {assessment.model.device}")
    with bar("Evaluating", assessment.frames, unit="frame") as progress:
        assessment.run(progress.update)
    print(json.dumps(assessment.scores()), flush=True)
    say("\n".join([*side_by_side(assessment.scorecards()), *assessment.caveats()]))
    if assessment.learned:
        say(f"The model was trained on {len(assessment.learned)} of the subjects, which are left out.")
    if arguments.out:
        say(f"Report: {assessment.write(arguments.out)}")
    return 0
