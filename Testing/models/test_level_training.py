from dataclasses import replace

import pytest
import torch

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.models.level_net import CLASS_OF_HEIGHT, HEIGHTS
from SpineUSGuideLogic.models.model_file import SHIPPED_GUIDE, read_model
from SpineUSGuideLogic.training.levels.train import class_shares, train_levels
from SpineUSGuideLogic.training.loop import Run
from SpineUSGuideLogic.training.samples import Samples


def frames_at(*heights):
    samples = Samples.empty(len(heights))
    samples.grids.random_(1, 255, generator=torch.Generator().manual_seed(0))
    return replace(samples, height=torch.tensor(heights), spine=~samples.spine)


def test_only_the_lowest_two_interspaces_have_classes_of_their_own():
    sacrum, deep_sacrum, *interspaces = class_shares(torch.tensor([-1.0, -2, 0, 1, 2, 3])).argmax(dim=1).tolist()
    assert (sacrum, deep_sacrum) == (0, 0)
    assert interspaces == [CLASS_OF_HEIGHT[list(HEIGHTS).index(height)] for height in (0, 1, 2, 2)]
    assert len(set(interspaces)) == 3


def test_training_starts_from_the_guides_encoder_and_passes_over_frames_without_a_height():
    start, losses = read_model(SHIPPED_GUIDE), []
    run = Run(torch.device("cpu"), epochs=1, rate=1e-6, progress=lambda *step: losses.append(step[-1]))
    weights = train_levels(start, frames_at(-1.0, torch.nan, 2.0), run).state_dict()
    shared = [name for name in weights if name.endswith("weight") and not name.startswith("head")]
    assert all(torch.allclose(weights[name], start.weights[name].float(), atol=1e-3) for name in shared)
    assert shared and 0 < losses[0] < 20


def test_a_model_of_another_kind_is_no_start():
    start = read_model(SHIPPED_GUIDE)
    with pytest.raises(InputError, match="nerve model"):
        train_levels(replace(start, card=replace(start.card, method="nerve")), frames_at(0.0), Run(torch.device("cpu")))
