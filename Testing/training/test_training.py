from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.models.guide_net import GuideNet
from SpineUSGuideLogic.training.guide.augment import augment
from SpineUSGuideLogic.training.guide.loss import guide_loss
from SpineUSGuideLogic.training.loop import Schedule, training_steps
from SpineUSGuideLogic.training.samples import Samples
from SpineUSGuideLogic.training.splits import split_by_subject


def small_network():
    torch.manual_seed(0)
    return GuideNet((4, 8, 8, 8, 8))


def objective(network, batch):
    batch = augment(batch)
    return guide_loss(network(batch.grids), batch)


def test_augmentation_moves_the_points_with_the_picture():
    batch = Samples.empty(64)
    batch.bone[:, 77:84, 21:28] = 255
    batch.windows[:, 0] = torch.tensor([24.5 / 96, 80.5 / 160])
    torch.manual_seed(0)
    moved = augment(batch)
    kept = moved.windows[:, 0, 0, 0].isfinite()
    bone = moved.bone[kept] / moved.bone[kept].sum(dim=(1, 2), keepdim=True)
    centres = torch.stack([bone.sum(1) @ (torch.arange(96) + 0.5), bone.sum(2) @ (torch.arange(160) + 0.5)], dim=1)
    assert torch.allclose(centres, moved.windows[kept, 0, 0] * torch.tensor([96, 160]), atol=0.25)
    assert 20 < (centres[:, 0] > 48).sum() < 44


def test_a_frame_without_labels_teaches_nothing():
    batch = Samples.empty(2)
    losses = guide_loss(small_network()(torch.rand(batch.grids.shape)), replace(batch, bone=batch.bone.float()))
    assert sum(losses.values()) == 0


def test_training_learns_and_a_killed_run_ends_as_a_whole_one_does(samples, tmp_path):
    schedule, whole, resumed = Schedule(40, batch=4, checkpoint_every=10), small_network(), small_network()
    losses = [
        sum(each.values()) for _, each in training_steps(whole, objective, samples, schedule, tmp_path / "a", "run")
    ]
    assert np.mean(losses[-10:]) < 0.9 * np.mean(losses[:10])
    list(islice(training_steps(small_network(), objective, samples, schedule, tmp_path / "b", "run"), 25))
    assert next(training_steps(small_network(), objective, samples, schedule, tmp_path / "b", "another run"))[0] == 1
    assert [step for step, _ in training_steps(resumed, objective, samples, schedule, tmp_path / "b", "run")] == [
        *range(21, 41)
    ]
    for name, weights in whole.state_dict().items():
        assert torch.equal(weights, resumed.state_dict()[name]), name


def test_no_subject_is_on_both_sides_of_a_split(dataset):
    ((_, training),), ((_, held_out),) = split_by_subject([dataset], None, seed=0)
    assert len(training) + len(held_out) == len(dataset[1])
    assert held_out
    assert not {each.subject for each in training} & {each.subject for each in held_out}
    with pytest.raises(InputError, match="in both the training and the validation"):
        split_by_subject([dataset], dataset[0], seed=0)
