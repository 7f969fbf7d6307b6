"""The screen's readers, from made-up examples: where the sector is, where text is, and what a number says."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from SpineUSGuideLogic.imaging.beam_grid import to_beam_grid
from SpineUSGuideLogic.imaging.networks import ALPHABET, new_network
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from SpineUSGuideLogic.training.loop import Run, low_precision
from SpineUSGuideLogic.training.samples import Rows

from .furniture import Pen
from .near_fields import draw_near_field
from .whole_screens import draw_screen
from .words import draw_lettered_patch, draw_word

_LONGEST_WORD = 6


@dataclass
class DrawnExamples(Rows):
    pictures: Tensor
    labels: Tensor


def textures_of(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The beam grids of those pictures whose face is found, with echoes all along it."""
    planes = [plane for pixels in pictures if (plane := fit_geometry(pixels).plane(pixels)).has_face]
    grids = (to_beam_grid(planes, (256, 128)).numpy()[:, 1:, 2:-2] * 255).astype(np.uint8)
    return [grid for grid in grids if np.quantile(grid[0], 0.1) > 10]


def draw_examples(name: str, pen: Pen, content: Sequence[np.ndarray]) -> DrawnExamples:
    """`content` is textures for the screen, and whole pictures for the lettering and the near field."""
    if name == "screen":
        pairs = [draw_screen(pen, content) for _ in range(9000)]
    elif name == "near-field":
        pairs = _near_fields(pen.rng, content)
    elif name == "lettering":
        pairs = [draw_lettered_patch(pen, content) for _ in range(20000)]
    else:
        words = [draw_word(pen) for _ in range(30000)]
        pairs = [
            (word, np.array([ALPHABET.index(c) for c in text.ljust(_LONGEST_WORD, "_")[:_LONGEST_WORD]]))
            for word, text in words
        ]
    return DrawnExamples(*(torch.from_numpy(np.array(part)) for part in zip(*pairs, strict=True)))


def _near_fields(rng: np.random.Generator, pictures: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pictures all begin at the skin. Those whose face is an arc or a level top are used."""
    fits = [(pixels, outline) for pixels in pictures if (outline := fit_geometry(pixels).outline) and outline.is_sharp]
    strips = [draw_near_field(rng, *fits[index]) for index in rng.integers(len(fits), size=30000).tolist()]
    return [(strip, np.array(is_skin, np.float32)) for strip, is_skin in strips]


def train(name: str, examples: DrawnExamples, run: Run) -> nn.Module:
    objective, epochs, batch = {
        "screen": (_screen_loss, 7, 12),
        "near-field": (_near_field_loss, 5, 64),
        "lettering": (_lettering_loss, 3, 32),
        "numerals": (_numerals_loss, 4, 64),
    }[name]
    torch.manual_seed(run.seed)
    network = new_network(name).to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    run.fit(name, network, objective, examples, epochs, batch, 6e-3, muon=True)
    return network


def _logits(network: nn.Module, pictures: Tensor) -> Tensor:
    with low_precision(pictures.device):
        return network(pictures.float()).float()


def _screen_loss(network: nn.Module, batch: DrawnExamples) -> dict[str, Tensor]:
    pictures, labels = batch.pictures, batch.labels / 255
    if torch.rand(()) < 0.5:
        pictures, labels = pictures.flip(-1), labels.flip(-1)
    pictures = (255 * (pictures / 255) ** torch.empty_like(labels[:, 0, :1, :1]).uniform_(0.8, 1.25)).round()
    losses = functional.binary_cross_entropy_with_logits(_logits(network, pictures), labels, reduction="none")
    on_edge = labels[:, 1] * (labels[:, 1] > 0.3)
    return {
        "sector": (losses[:, 0] * (0.3 + (pictures > 4))).mean(),  # black may be either, and it matters little
        "near_edge": 15 * losses[:, 1].mean(),
        "skin": 0.15 * (losses[:, 2] * on_edge).sum() / on_edge.sum().clamp(min=1),
    }


def _near_field_loss(network: nn.Module, batch: DrawnExamples) -> dict[str, Tensor]:
    truth = 0.01 + 0.98 * batch.labels  # a few of the pictures have lost their very top
    return {"skin": functional.binary_cross_entropy_with_logits(_logits(network, batch.pictures), truth)}


def _lettering_loss(network: nn.Module, batch: DrawnExamples) -> dict[str, Tensor]:
    return {
        "text": functional.binary_cross_entropy_with_logits(_logits(network, batch.pictures)[:, 0], batch.labels / 255)
    }


def _numerals_loss(network: nn.Module, batch: DrawnExamples) -> dict[str, Tensor]:
    steps = _logits(network, batch.pictures).log_softmax(dim=1).permute(2, 0, 1)
    lengths = (batch.labels > 0).sum(dim=1)
    return {"spelling": functional.ctc_loss(steps, batch.labels, torch.full_like(lengths, len(steps)), lengths)}
