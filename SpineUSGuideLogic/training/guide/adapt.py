"""Fine-tuning the guide network on a few labels, without its forgetting what they leave open.

Wherever a label is missing, the network is held to the answer of the model that it started from: on the user's frames,
and on simulated ones that stand for every other scanner.
"""

from dataclasses import fields, replace
from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ...imaging.views import CENTRED_VIEWS, SAGITTAL_VIEWS, VIEWS
from ...models.guide_net import FLAGS, GuideNet, GuideOutput
from ...simulation.body.anatomy import Anatomy
from ...simulation.dataset import draw_beam_grid
from ...simulation.frame import Scope
from ...simulation.rendering.screen import to_bytes
from ..loop import Run, low_precision
from ..samples import Samples
from .augment import augment
from .loss import guide_loss

_STEPS, _FEWEST_EPOCHS, _RATE = 900, 3, 2e-3
_OWN, _REHEARSED = 24, 12  # frames in a batch
_MOST_REHEARSED, _PER_SPINE = 1200, 200


def adapt(network: GuideNet, teacher: GuideNet, own: Samples, run: Run) -> None:
    epochs = run.epochs or max(_STEPS / max(len(own) / _OWN, 1), _FEWEST_EPOCHS)
    rehearsal = _simulated(min(ceil(epochs * len(own) / _OWN) * _REHEARSED, _MOST_REHEARSED), run)

    def objective(network: GuideNet, batch: Samples) -> dict[str, Tensor]:
        rehearsed = rehearsal[torch.randint(len(rehearsal), (_REHEARSED,))].to(run.device)
        both = (torch.cat([getattr(batch, field.name), getattr(rehearsed, field.name)]) for field in fields(batch))
        batch = augment(Samples(*both))
        with low_precision(run.device):
            output, earlier = network(batch.grids), teacher(batch.grids)
        return guide_loss(output, batch) | {"memory": _departure(output, earlier, batch)}

    run.fit("adapting", network, objective, _with_views(own, teacher, run.device), epochs, _OWN, _RATE, muon=True)


def _simulated(count: int, run: Run) -> Samples:
    samples, anatomy, rng = Samples.empty(count), Anatomy(seed=run.seed + 1000), np.random.default_rng(run.seed)
    for index in range(count):
        if index % _PER_SPINE == 0:
            spine = anatomy.draw(rng)[1]
        samples.grids[index] = torch.from_numpy(to_bytes(draw_beam_grid(spine, rng, Scope()).lines))
        run.progress("simulating", index + 1, count, None)
    return samples


@torch.no_grad()
def _with_views(samples: Samples, teacher: GuideNet, device: torch.device) -> Samples:
    """A frame with a target or a yes, but no view, gets the likeliest view that allows it. Or it could stay `none`."""
    lamina, facet, midline = (samples.flags[:, FLAGS.index(name)] == 1 for name in ("lamina", "facet", "midline"))
    has_target, allowed = samples.windows[:, 0, 0, 0].isfinite(), torch.zeros((len(samples), len(VIEWS)))
    views = torch.cat(
        [teacher(batch.grids.to(device) / 255).views.softmax(dim=1).cpu() for batch in samples.batches(64)]
    )
    sagittal = views[:, [*map(VIEWS.index, SAGITTAL_VIEWS)]].sum(dim=1) > (1 - views[:, VIEWS.index("none")]) / 2
    only_points = has_target & ~(lamina | facet | midline) & (samples.views < 0)
    for rows, names in (
        (lamina | (only_points & sagittal), ["lamina"]),
        (facet, ["facet"]),
        (midline & ~has_target, CENTRED_VIEWS),
        (has_target & (midline | (only_points & ~sagittal)), ["interspace"]),
    ):
        allowed[:, [*map(VIEWS.index, names)]] += rows[:, None]
    chosen = torch.where(
        (samples.views < 0) & allowed.any(dim=1), ((views + 1e-9) * allowed).argmax(dim=1), samples.views
    )
    flags = samples.flags.clone()
    flags[only_points & sagittal, FLAGS.index("lamina")] = flags[only_points & ~sagittal, FLAGS.index("midline")] = 1
    return replace(samples, views=chosen, flags=flags)


def _departure(output: GuideOutput, earlier: GuideOutput, batch: Samples) -> Tensor:
    """How far the answers that have no label have moved, on the scale of the labelled losses."""

    def moved(name: str, presence: Tensor, first: int = 0) -> Tensor:
        change = (getattr(output, name) - getattr(earlier, name))[:, first:].abs().sum(dim=1)
        return (change * presence[:, 0].sigmoid()).sum(dim=(1, 2))

    no_targets, no_anterior, no_midline, no_bone = (~batch.known).unbind(1)
    no_complexes, no_aims = (batch.windows[:, :, part, 0].isnan().all(dim=1) for part in (1, 2))
    views = functional.kl_div(output.views.log_softmax(dim=1), earlier.views.softmax(dim=1), reduction="none")
    total = views.sum(dim=1) * (batch.views < 0) + (_divergence(output.flags, earlier.flags) * batch.flags.isnan()).sum(
        1
    )
    total = total + 0.003 * no_bone * _divergence(output.bone, earlier.bone).sum(dim=(1, 2))
    total = total + 0.3 * no_complexes * moved("posterior_complex", earlier.target)
    no_grades = batch.posterior_seen.isnan().all(dim=1)
    total = total + 0.03 * no_grades * moved("posterior_seen", earlier.target)
    heights = functional.kl_div(output.heights.log_softmax(dim=1), earlier.heights.softmax(dim=1), reduction="none")
    total = total + heights.sum(dim=1)
    total = total + 0.1 * no_aims * moved("aim", earlier.target)
    total = total + no_midline * (output.far_midline - earlier.far_midline).abs().sum(dim=1)
    skin, *sizes = zip(output.geometry.unbind(1), earlier.geometry.unbind(1), strict=True)
    geometry = torch.stack([_divergence(*skin), *((now - before).abs() for now, before in sizes)], dim=1)
    total = total + (geometry * batch.geometry.isnan()).sum(dim=1)
    for name, unlabelled, weight in (
        ("target", no_targets & batch.windows[:, 0, 0, 0].isnan(), 0.4),
        ("anterior_complex", no_anterior, 0.06),
        ("midline", no_midline, 0.1),
    ):
        now, before = getattr(output, name), getattr(earlier, name)
        total = total + weight * unlabelled * (
            _divergence(now[:, 0], before[:, 0]).sum(dim=(1, 2)) + moved(name, before, 1)
        )
    # Where it mistook the view, its other answers are not worth keeping.
    trust = earlier.views.softmax(dim=1).gather(1, batch.views.clamp(min=0)[:, None])[:, 0].where(batch.views >= 0, 1.0)
    return (total * trust).mean()


def _divergence(logits: Tensor, wanted: Tensor) -> Tensor:
    """Kullback-Leibler, between two logits."""
    entropy = functional.binary_cross_entropy_with_logits(wanted, wanted.sigmoid(), reduction="none")
    return functional.binary_cross_entropy_with_logits(logits, wanted.sigmoid(), reduction="none") - entropy
