from argparse import Namespace
from dataclasses import replace

from ...io.dataset import read_labels
from ...models.device import choose_device
from ...study.comparison.runner import PAGE, compare
from ...study.comparison.tables import TABLES
from ...training.loop import Run
from ..console import say, training_bar


def run(arguments: Namespace) -> int:
    device, datasets = choose_device(arguments.device), [(path, read_labels(path)) for path in arguments.datasets]
    tables = {name: TABLES[name] for name in arguments.tables}
    if arguments.leave_one_out:
        tables = {name: replace(table, leave_one_out=True) for name, table in tables.items()}
    say(f"Device: {device}")
    with training_bar() as progress:
        settings = Run(device, effort=arguments.effort, progress=progress)
        rows = compare(datasets, tables, arguments.seeds, settings, arguments.out, say)
    say(f"Wrote {arguments.out / PAGE}")
    return 0 if rows else 1
