from argparse import Namespace

from ...io.dataset import read_labels
from ...models.device import choose_device
from ...study.comparison.runner import PAGE, compare
from ...training.loop import Run
from ..console import say, training_bar


def run(arguments: Namespace) -> int:
    device, datasets = choose_device(arguments.device), [(path, read_labels(path)) for path in arguments.datasets]
    say(f"Device: {device}")
    with training_bar() as progress:
        settings = Run(device, effort=arguments.effort, progress=progress)
        rows = compare(
            datasets, arguments.tables, arguments.seeds, settings, arguments.out, say, arguments.leave_one_out
        )
    say(f"Wrote {arguments.out / PAGE}")
    return 0 if rows else 1
