"""What the guide network is trained to do. Whatever a frame's labels leave open costs nothing."""

import torch
from torch import Tensor
from torch.nn import functional

from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS, VIEWS
from ...models.guide_net import FLAGS, GuideOutput
from ...models.heights import CLASS_OF_HEIGHT, CLASSES, HEIGHTS, STEPS
from ..samples import Samples

_FLAG_WEIGHTS = {"lamina": 2.0, "facet": 1.0, "midline": 0.8, "contact": 0.3, "usable": 0.5, "head_right": 0.4}
# In cells, across and down: a landmark lights the cells within this reach, and those half as far again point to it.
_POINT_REACH, _MIDLINE_REACH = (1.1, 1.1), (1.1, 3.0)
_OWN_GROUND = 3.5  # in reaches: no second landmark lies this near one, even where the rest is not labelled
_IN_DOUBT = 2.0  # in reaches: this near a marginal landmark, any answer will do
_UNDER_WINDOW = 1.5  # in cells: an anterior complex this near the beam of an aim was seen through its window
_HEIGHT_SPREAD = 0.6 / STEPS  # in levels
_VIEW_SMOOTHING = 0.01


def guide_loss(output: GuideOutput, batch: Samples) -> dict[str, Tensor]:
    count = len(batch)
    has_targets, has_anterior, has_midline, has_bone = batch.known.unbind(1)
    size = output.target.new_tensor(output.target.shape[:1:-1])
    flags = functional.binary_cross_entropy_with_logits(output.flags, batch.flags.nan_to_num(), reduction="none")
    weights = flags.new_tensor([_FLAG_WEIGHTS[name] for name in FLAGS])

    windows = batch.windows * size
    presence, near, nearest, offsets = _landmark(
        output.target, windows[:, :, 0], has_targets, _POINT_REACH, batch.marginal
    )
    predicted, frames = _at(output.target, near), near.nonzero()[:, 0]
    error = (predicted[:, 1:3] - offsets).abs()
    weight = torch.where(batch.marginal[frames, nearest], 0.3, 1.0)[:, None]
    beside = windows[frames, nearest, 1:] - windows[frames, nearest, :1]
    predicted_beside = torch.stack([_at(output.posterior_complex, near), _at(output.aim, near)], dim=1)
    seen = batch.posterior_seen[frames, nearest]
    to_anterior = batch.anterior[frames, :, 0] * size[0] - windows[frames, nearest, 2, :1]
    # Only an open window has a use for its ligament and aim. Shut ones would pull both towards the bone.
    is_open = (seen != 0) | (to_anterior.abs() < _UNDER_WINDOW).any(dim=1)
    beside_error = (predicted_beside - beside.nan_to_num()).abs() * beside.isfinite() * is_open[:, None, None]
    seen_error = functional.binary_cross_entropy_with_logits(
        _at(output.posterior_seen, near)[:, 0], seen.nan_to_num(), reduction="none"
    )
    bone = functional.binary_cross_entropy_with_logits(output.bone, batch.bone, reduction="none").sum(dim=(1, 2))
    far = batch.midline[:, 0] - 0.5
    losses = {
        "view": _view(output.views, batch),
        "geometry": _geometry(output.geometry, batch.geometry),
        "flags": (flags * weights * (batch.flags.isfinite() & ~batch.borders)).sum(),
        "target": 0.25 * presence,
        "offset": (error * weight * error.new_tensor([0.5, 0.8])).sum(),
        # Laplace's likelihood makes the network say how far off it expects to be.
        "doubt": 0.05 * (error.detach() * torch.exp(-predicted[:, 3:].clamp(-5, 3)) + predicted[:, 3:]).sum(),
        "beside": (beside_error * weight[..., None] * beside.new_tensor([[0.1, 0.6], [0.25, 0.1]])).sum(),
        "seen": 0.08 * (seen_error * weight[:, 0] * seen.isfinite()).sum(),
        "bone": 0.003 * (bone * has_bone).sum(),
        "far": 2 * ((output.far_midline - far.nan_to_num()).abs() * far.isfinite()).sum(),
    }
    for name, maps, points, known, reach, pull in (
        ("anterior", output.anterior_complex, batch.anterior, has_anterior, _POINT_REACH, (0.03, 0.08)),
        ("midline", output.midline, batch.midline, has_midline, _MIDLINE_REACH, (0.15, 0.02)),
    ):
        presence, near, _, offsets = _landmark(maps, points * size, known, reach)
        losses[name] = 0.15 * presence + ((_at(maps, near)[:, 1:] - offsets).abs() * maps.new_tensor(pull)).sum()
    return {name: loss / count for name, loss in losses.items()}


def _view(logits: Tensor, batch: Samples) -> Tensor:
    """Any view that the labels allow will do. Of a back with no named view, that is any of its orientation."""

    def among(names: tuple[str, ...]) -> Tensor:
        return torch.tensor([view in names for view in VIEWS], device=logits.device)

    sagittal = batch.flags[:, FLAGS.index("head_right"), None].isfinite()
    transverse = batch.midline[:, :, 0].isfinite()
    family = torch.where(
        sagittal, among(SAGITTAL_VIEWS), torch.where(transverse, among(TRANSVERSE_VIEWS), among(VIEWS[1:]))
    )
    named = batch.views[:, None] == torch.arange(len(VIEWS), device=logits.device)
    # On a border the view is in doubt, but not whether it is the sacrum.
    sacral = among(("sacrum_sagittal", "sacrum"))
    neighbours = family & ((sacral == (named & sacral).any(dim=1, keepdim=True)) | among(("off_centre",)))
    allowed = torch.where(
        batch.views[:, None] < 0, family, named | (neighbours & batch.borders.any(dim=1, keepdim=True))
    )
    logs = logits.log_softmax(dim=1)
    losses = -logs.masked_fill(~allowed, -torch.inf).logsumexp(dim=1) - _VIEW_SMOOTHING * logs.mean(dim=1)
    return (losses * (batch.spine | (batch.views >= 0))).sum()


def height_loss(logits: Tensor, heights: Tensor, frequencies: Tensor) -> Tensor:
    """With the frequencies added here, the network's own outputs are likelihoods, which a count can multiply."""
    known = heights.isfinite()
    logits = logits[known] + (frequencies + 1e-4).log()
    return functional.cross_entropy(logits, class_shares(heights[known]), reduction="sum") / len(heights)


def class_frequencies(heights: Tensor) -> Tensor:
    known = heights[heights.isfinite()]
    return class_shares(known).sum(dim=0) / max(len(known), 1)


def class_shares(heights: Tensor) -> Tensor:
    """Returns [frame, class]. A height between two steps belongs to both."""
    near = (-(((heights[:, None] - heights.new_tensor(HEIGHTS)) / _HEIGHT_SPREAD) ** 2) / 2).softmax(dim=1)
    classes = torch.from_numpy(CLASS_OF_HEIGHT).to(heights.device)
    return heights.new_zeros((len(heights), CLASSES)).index_add_(1, classes, near)


def _geometry(predicted: Tensor, true: Tensor) -> Tensor:
    known, true = true.isfinite(), true.nan_to_num()
    skin = functional.binary_cross_entropy_with_logits(predicted[:, 0], true[:, 0], reduction="none")
    # Most frames have the usual range. At full weight they would teach that a stated scale is always right.
    size = (predicted[:, 1] - true[:, 1]).abs() * torch.where(true[:, 1].abs() < 0.07, 0.4, 2.5)
    from_midline = 0.3 * (predicted[:, 2] - true[:, 2]).abs()
    return (torch.stack([skin, size, from_midline], dim=1) * known).sum()


def _landmark(
    maps: Tensor, points: Tensor, known: Tensor, reach: tuple[float, float], marginal: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The loss for where the points are, the cells near one, and for each such cell its point and the way there."""
    rows, columns = (torch.arange(size, device=maps.device) + 0.5 for size in maps.shape[2:])
    across = points[..., 0, None, None].nan_to_num(1e3) - columns
    down = points[..., 1, None, None].nan_to_num(1e3) - rows[:, None]
    squared, nearest = ((across / reach[0]).square() + (down / reach[1]).square()).min(dim=1)
    counted = known[:, None, None] | (squared < _OWN_GROUND**2)
    if marginal is not None:
        counted &= ~(marginal.gather(1, nearest.flatten(1)).view_as(nearest) & (squared < _IN_DOUBT**2))
    wanted = (2.5 - 2 * squared.sqrt()).clamp(0, 1)
    presence = (functional.binary_cross_entropy_with_logits(maps[:, 0], wanted, reduction="none") * counted).sum()
    near = squared < 1.5**2
    frames, row, column = near.nonzero().unbind(1)
    offsets = points[frames, nearest[near]] - torch.stack([column, row], dim=1) - 0.5
    return presence, near, nearest[near], offsets


def _at(maps: Tensor, cells: Tensor) -> Tensor:
    return maps.permute(0, 2, 3, 1)[cells]
