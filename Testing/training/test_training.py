from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.models.guide_net import GuideNet
from SpineUSGuideLogic.training.guide.augment import augment
from SpineUSGuideLogic.training.guide.loss import guide_loss
from SpineUSGuideLogic.training.loop import Run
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


def test_training_learns_and_a_killed_run_ends_as_a_whole_one_does(samples, tmp_path, monkeypatch):
    def losses_by_step(network, folder, name="run", killed_after=None):
        def progress(stage, step, steps, loss):
            losses[step] = loss
            if step == killed_after:
                raise KeyboardInterrupt

        losses, run = {}, Run(torch.device("cpu"), epoch_frames=4, checkpoints=tmp_path / folder, name=name)
        with suppress(KeyboardInterrupt):
            replace(run, progress=progress).fit("guide", network, objective, samples, 40, 4, 4e-3, muon=True)
        return losses

    monkeypatch.setattr("SpineUSGuideLogic.training.loop._CHECKPOINT_STEPS", 10)
    whole, resumed = small_network(), small_network()
    losses = list(losses_by_step(whole, "a").values())
    assert np.mean(losses[-10:]) < 0.9 * np.mean(losses[:10])
    losses_by_step(small_network(), "b", killed_after=25)
    assert list(losses_by_step(small_network(), "b", "another run", killed_after=1)) == [1]
    assert list(losses_by_step(resumed, "b")) == [*range(21, 41)]
    for name, weights in whole.state_dict().items():
        assert torch.equal(weights, resumed.state_dict()[name]), name


def test_no_subject_is_on_both_sides_of_a_split(dataset):
    ((_, training),), ((_, held_out),) = split_by_subject([dataset], None, seed=0)
    assert len(training) + len(held_out) == len(dataset[1])
    assert held_out
    assert not {each.subject for each in training} & {each.subject for each in held_out}
    with pytest.raises(InputError, match="in both the training and the validation"):
        split_by_subject([dataset], dataset[0], seed=0)
