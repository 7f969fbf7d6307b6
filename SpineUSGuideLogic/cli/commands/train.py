from argparse import Namespace
from dataclasses import replace

from ...io.dataset import read_labels, subjects_of
from ...models.device import choose_device
from ...study.assessment import Assessment
from ...training.loop import Run
from ...training.pipeline import Request, train
from ..console import say, training_bar, with_bar


def run(arguments: Namespace) -> int:
    options = {name: value for name in ("alpha", "depth") if (value := getattr(arguments, name))}
    datasets = [(folder, read_labels(folder)) for folder in arguments.datasets]
    request = Request(arguments.method, datasets, arguments.validation, arguments.start_from, options)
    request = replace(request, licence=arguments.licence, credit=arguments.credit, on_all=arguments.on_all)
    settings = Run(choose_device(arguments.device), arguments.epochs, rate=arguments.rate, seed=arguments.seed)
    settings = replace(settings, augmentation=arguments.augment, full=arguments.full)
    say(f"Device: {settings.device}")
    with training_bar() as progress:
        _, held_out = train(request, replace(settings, progress=progress), arguments.out, say)
    say(f"Wrote {arguments.out}")
    if held_out:
        figures = with_bar("Comparing", Assessment(held_out, "guide", arguments.out, arguments.device).steps())
        say(f"On the {len(subjects_of(held_out))} held-out subject(s):\n{figures}")
    return 0
