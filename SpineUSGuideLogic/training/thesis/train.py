"""Training any published method."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from ...errors import InputError
from ...io.dataset import Dataset
from ...models.model_file import ModelCard, ModelFile
from ...models.thesis.catalogue import PARTS, load_part
from ...models.thesis.icvae import Icvae
from ...models.thesis.localiser import Localiser
from ...models.thesis.neural_map import NeuralMap
from ...models.thesis.part import Part, Subtask
from ...models.thesis.planes import Ldh, PlaneClassifier
from ..loop import Run
from ..samples import Samples
from .adatrain import fit_with_synthetic, train_generator
from .classifiers import fit_classifier
from .examples import Examples, check_labels, frames_for, has_beam_grids, labels_for, load_frames, may_be_in_family
from .localisers import fit_localiser
from .neural_maps import map_steps
from .scoring import answers, scores


def train_part(
    card: ModelCard, earlier: ModelFile | None, training: Sequence[Dataset], held_out: Sequence[Dataset], run: Run
) -> Iterator[dict[str, Tensor]]:
    """Fills in the card, and yields the weights each time there is more to save."""
    if card.network and (earlier or PARTS[card.method] is not Ldh):
        raise InputError("alpha and depth apply only to a new ldh model")
    part = (load_part(earlier) if earlier else PARTS[card.method](**card.network)).to(run.device)
    if run.augmentation and part.task is Subtask.TARGETS:
        raise InputError("synthetic frames have no target points, so they cannot train a localiser")
    if not earlier:
        part.on_beam_grid = has_beam_grids([*training, *held_out])
    elif has_beam_grids([*training, *held_out]) and not part.on_beam_grid:
        raise InputError("the model to start from reads scan-converted pictures, but the dataset has beam grids")
    card.network = part.options
    card.preprocessing = {"layout": "beam" if part.on_beam_grid else "picture", "side": part.side}
    samples = load_frames(training, part.on_beam_grid)
    used = frames_for(part.task, samples)
    check_labels(part.task, labels_for(part.task, samples[used]))
    if isinstance(part, NeuralMap):
        unlabelled = part.inputs(samples.grids[may_be_in_family(part.task, samples)])
        for step in map_steps(card.method)[1 if earlier else 0 :]:  # an earlier map is pretrained already
            step(part, unlabelled, run)
    fit_part(part, examples_for(part, samples[used]), samples.grids[used], run, fresh=not earlier)
    card.training["frames"] = int(used.sum())
    yield part.state_dict()
    samples = load_frames(held_out, part.on_beam_grid)
    samples = samples[frames_for(part.task, samples)]
    card.scores = {"frames": len(samples)}
    if len(samples):
        card.scores |= scores(part.task, answers(part, examples_for(part, samples), samples))
    yield part.state_dict()


def examples_for(part: Part, samples: Samples) -> Examples:
    with torch.no_grad():
        return Examples(part.inputs(samples.grids), labels_for(part.task, samples))


def fit_part(
    part: Part, examples: Examples, pictures: Tensor, run: Run, fresh: bool = True, generator: Icvae | None = None
) -> None:
    """Trains a part on its labels."""
    if isinstance(part, PlaneClassifier) and fresh:
        part.fit_inputs(examples.inputs.to(run.device), examples.labels.isfinite().any(dim=0))
    if isinstance(part, Localiser):
        fit_localiser(part, examples, run, fresh)
    elif run.augmentation:
        fit_with_synthetic(part, examples, generator or train_generator(pictures, examples.labels, run), run)
    else:
        fit_classifier(part, examples, run)
    part.eval()
