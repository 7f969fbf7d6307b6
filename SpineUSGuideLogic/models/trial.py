"""Every shipped model, run on a GPU and on the CPU. A GPU may lack an operation, or get one wrong."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..imaging.beam_grid import to_beam_grid
from ..imaging.picture import to_pictures
from ..imaging.plane import Plane
from ..imaging.sector import Sector
from .chain import METHODS
from .guide_model import GuideModel
from .model_file import SHIPPED, SHIPPED_GUIDE, read_model
from .nerve.click_net import SIDE
from .nerve.nerve_model import CLICK_METHOD, NERVE_METHODS, ClickModel, NerveModel
from .thesis.catalogue import load_part

_TOLERANCE = 0.05  # of an output's range


@cache
@torch.inference_mode()
def wrong_answer(device: torch.device) -> str | None:
    pairs = zip(_answers(torch.device("cpu")), _answers(device), strict=True)
    wrong = [name for (name, exact), (_, other) in pairs if not all(map(_agree, exact, other))]
    return f"it gives other answers than the CPU, for {', '.join(wrong)}" if wrong else None


def _agree(exact: Tensor, other: Tensor) -> bool:
    return bool((exact - other.cpu()).abs().max() <= _TOLERANCE * (1 + exact.abs().max()))


def _answers(device: torch.device) -> Iterator[tuple[str, tuple[Tensor, ...]]]:
    speckle = np.random.default_rng(0).integers(0, 256, (160, 160), np.uint8)
    plane = Plane(0, speckle, Sector(0.0, 80.0, 160.0), np.array([[1.0, 0, 79.5], [0, 1, -0.5]]), None, scaled=False)
    guide, picture = GuideModel(read_model(SHIPPED_GUIDE), device), to_pictures([plane])
    yield "guide", tuple(map(torch.from_numpy, guide.run(to_beam_grid([plane]), mirrored=True)))
    for name in METHODS["thesis"]:
        part = load_part(read_model(SHIPPED / f"{name}.safetensors")).to(device)
        yield name, (part.probabilities(part.inputs(picture.to(device))),)
    close_up = picture[:, :SIDE, :SIDE]
    for name in NERVE_METHODS:
        nerves = NerveModel(read_model(SHIPPED / f"{name}.safetensors"), device)
        yield name, (nerves.probabilities(close_up),)
    yield CLICK_METHOD, ClickModel(None, device).read(close_up, torch.tensor([[0.0, 0, 1]]), mirrored=False)[:1]
