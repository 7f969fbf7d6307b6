"""What the guide network is, and is not, charged for."""

from dataclasses import replace

import pytest
import torch

from SpineUSGuideLogic.imaging.views import VIEWS
from SpineUSGuideLogic.models.guide_net import FLAGS, GuideNet
from SpineUSGuideLogic.models.heights import CLASS_OF_HEIGHT, CLASSES, HEIGHTS
from SpineUSGuideLogic.training.guide.augment import augment
from SpineUSGuideLogic.training.guide.loss import class_shares, guide_loss, height_loss
from SpineUSGuideLogic.training.samples import Samples

LAMINA = FLAGS.index("lamina")


@pytest.fixture(scope="module")
def output():
    with torch.no_grad():
        return GuideNet().eval()(torch.zeros((1, 160, 96)))


def lamina_plane(border=False, marginal=False):
    frame = Samples.empty(1)
    frame.views[0], frame.spine[0], frame.known[0, 0] = VIEWS.index("lamina"), True, True
    frame.flags[0, [LAMINA, FLAGS.index("head_right")]], frame.borders[0, LAMINA] = 1, border
    frame.windows[0, 0], frame.marginal[0, 0] = 0.5, marginal
    return replace(frame, bone=frame.bone.float())


@pytest.mark.parametrize("border", [False, True])
def test_on_a_border_the_neighbouring_view_costs_nothing(output, border):
    def cost(view, lamina):
        views, flags = 8 * torch.eye(len(VIEWS))[[VIEWS.index(view)]], output.flags.clone()
        flags[0, LAMINA] = lamina
        losses = guide_loss(output._replace(views=views, flags=flags), lamina_plane(border))
        return float(losses["view"] + losses["flags"])

    assert (cost("facet", -5) == pytest.approx(cost("lamina", 5), abs=0.01)) == border
    assert cost("sacrum_sagittal", 5) > cost("lamina", 5) + 1


@pytest.mark.parametrize("marginal", [False, True])
def test_a_marginal_target_may_be_found_or_not(output, marginal):
    found = output.target.clone()
    found[0, 0, 19:21, 11:13] = 5
    costs = [
        guide_loss(output._replace(target=each), lamina_plane(marginal=marginal)) for each in (output.target, found)
    ]
    assert (costs[0]["target"] == costs[1]["target"]) == marginal


def test_no_target_is_kept_where_the_picture_is_blacked_out():
    batch = Samples.empty(200)
    batch.grids[:], batch.real[:], batch.windows[:, 0] = 128, True, torch.tensor([0.5, 0.6])
    torch.manual_seed(0)
    batch = augment(batch)
    rows = batch.windows[:, 0, 0, 1] * 160
    kept = (rows < 158).nonzero()[:, 0]
    assert 50 < len(kept) < 190
    assert (batch.grids[kept, rows[kept].long() - 1, 48] > 0.01).all()


def test_only_the_lowest_two_interspaces_have_classes_of_their_own():
    sacrum, deep_sacrum, *interspaces = class_shares(torch.tensor([-1.0, -2, 0, 1, 2, 3])).argmax(dim=1).tolist()
    assert (sacrum, deep_sacrum) == (0, 0)
    assert interspaces == [CLASS_OF_HEIGHT[list(HEIGHTS).index(height)] for height in (0, 1, 2, 2)]
    assert len(set(interspaces)) == 3


def test_a_frame_without_a_height_teaches_none():
    logits = torch.zeros((2, CLASSES), requires_grad=True)
    height_loss(logits, torch.tensor([torch.nan, 2.0]), torch.full((CLASSES,), 1 / CLASSES)).backward()
    assert logits.grad.any(dim=1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("posterior_seen", "anterior_line", "is_open"),
    [(1, None, True), (0, 0.52, True), (0, 0.8, False), (0, None, False)],
)
def test_only_an_open_window_teaches_its_ligament_and_aim(output, posterior_seen, anterior_line, is_open):
    frame = lamina_plane()
    frame.windows[0, 0, 1:] += 0.02
    frame.posterior_seen[0, 0], frame.anterior[0, 0] = posterior_seen, torch.tensor([anterior_line or torch.nan, 0.7])
    assert bool(guide_loss(output, frame)["beside"] > 0) == is_open
