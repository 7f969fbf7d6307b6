"""The mathematics of the published networks."""

import numpy as np
import pytest
import torch
from torch import distributions

from SpineUSGuideLogic.imaging.beam_grid import in_fixed_range, to_beam_grid
from SpineUSGuideLogic.models.model_file import SHIPPED, ModelCard, ModelFile, read_model
from SpineUSGuideLogic.models.nerve.nerve_model import NERVE_METHODS
from SpineUSGuideLogic.models.thesis import neural_map
from SpineUSGuideLogic.models.thesis.catalogue import PARTS, load_part
from SpineUSGuideLogic.models.thesis.icvae import DRAWS, LATENT, Icvae
from SpineUSGuideLogic.models.thesis.localiser import MAP_SIDE, patches_at, region_centroids
from SpineUSGuideLogic.models.thesis.midline import SinglePath, SymNet, both_ways
from SpineUSGuideLogic.models.thesis.neural_map import LATTICE, NeuralMap
from SpineUSGuideLogic.models.thesis.part import Dropout
from SpineUSGuideLogic.names import TRAINABLE
from SpineUSGuideLogic.training.thesis.adatrain import balancing_labels, towards_hard


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_the_command_line_offers_every_method():
    assert set(TRAINABLE) == {"guide", *NERVE_METHODS, *PARTS}


@pytest.mark.parametrize("method", ["cnn-ldh", "cnn-only", "ldh-only"])
def test_the_dense_localiser_equals_the_per_patch_one(method):
    part, image, mask = PARTS[method]().eval(), torch.rand(MAP_SIDE, MAP_SIDE), torch.rand(MAP_SIDE, MAP_SIDE) < 0.02
    part.head[2].weight.normal_(std=0.01)
    mask[[0, -1], [0, -1]] = True
    one_by_one = part(patches_at(image[None], 0, *mask.nonzero().unbind(1))).softmax(dim=1)[:, 1]
    assert one_by_one.std() > 0.01
    assert torch.allclose(part.dense(image)(mask), one_by_one, atol=2e-3)


def test_searching_coarse_to_fine_does_not_move_the_targets(sample_result):
    part = load_part(read_model(SHIPPED / "cnn-ldh.safetensors"))
    planes = [in_fixed_range(sample_result.planes[index]) for index in sample_result.interspaces[0].frames[:3]]
    for image in part.inputs(to_beam_grid(planes)):
        every_pixel = part.dense(image)(torch.ones(image.shape, dtype=torch.bool)).view(image.shape)
        whole, searched = (region_centroids(each.numpy()) for each in (every_pixel, part.one_way(image[None])[0]))
        assert whole
        assert np.allclose([point for _, point in whole], [point for _, point in searched])


@pytest.mark.parametrize("name", ["ldh", "cnn-ldh"])
def test_turning_the_probe_round_changes_no_answer(sample_result, name):
    part = load_part(read_model(SHIPPED / f"{name}.safetensors"))
    grid = to_beam_grid([in_fixed_range(sample_result.planes[sample_result.best.frame])])
    own, of_mirror = (part.probabilities(part.inputs(way)) for way in (grid, grid.flip(-1)))
    assert own.max() > 0.5
    assert torch.allclose(own, of_mirror.flip(-1) if own.ndim == 3 else of_mirror, atol=0.05)


def test_dropout_drops_another_quarter_each_time_and_only_in_training():
    dropout, maps = Dropout(), torch.ones(20, 10, 16, 16)
    first, second = dropout(maps), dropout(maps)
    assert (first == 0).float().mean().item() == pytest.approx(1 / 4, abs=0.01)
    assert (first + second == 0).float().mean().item() == pytest.approx(1 / 16, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.02)
    assert dropout.eval()(maps).equal(maps)


def test_regions_give_centroids_nearest_the_centre_first():
    probabilities = np.zeros((100, 100))
    probabilities[40:46, 10:20], probabilities[50:56, 55:63], probabilities[5:7, 49:51] = 0.9, 0.7, 1
    assert np.allclose([point for _, point in region_centroids(probabilities)], [(0.59, 0.53), (0.15, 0.43)])


def test_symnets_two_paths_share_their_weights():
    network, images = SymNet().eval(), torch.rand(3, 64, 64)
    own, of_mirror = both_ways(network.path, images).chunk(2, dim=1)
    assert torch.allclose(both_ways(network.path, images.flip(-1)), torch.cat([of_mirror, own], dim=1), atol=1e-6)
    assert not torch.allclose(own, of_mirror)
    sizes = [sum(each.numel() for each in part.parameters()) for part in (network, SinglePath())]
    assert sizes[0] == (9 + 3 * 90 + 4) * 10 + 2 * (2 * 160 + 1)
    assert sizes[1] == pytest.approx(sizes[0], rel=0.02)


def test_the_bound_is_equation_5_5():
    images, labels = (torch.rand(5, 64, 64) > 0.5).float(), torch.ones(5, 1)
    model = Icvae(images)
    torch.manual_seed(1)
    terms = model.negative_bound(images, labels)
    torch.manual_seed(1)
    mean, log_variance = model.encode(images)
    posterior = distributions.Normal(mean, (log_variance / 2).exp())
    latents = posterior.mean + posterior.stddev * torch.randn(DRAWS, 5, LATENT)
    likelihood = distributions.Bernoulli(logits=model.logits(latents, labels)).log_prob(images.flatten(1))
    assert terms["reconstruction"].isclose(-likelihood.sum(dim=2).mean())
    divergence = distributions.kl_divergence(posterior, distributions.Normal(0, 1)).sum(dim=1).mean()
    assert terms["divergence"].isclose(divergence, rtol=1e-4)
    assert not torch.allclose(model.generate(mean, labels), model.generate(mean, 1 - labels))


def test_adatrain_moves_to_the_hard_latents_and_evens_the_classes():
    mean, spread = towards_hard(torch.tensor([[0.0], [1], [4], [6]]), torch.tensor([0.1, 0.2, 2, 3]))
    assert (mean.item(), spread.item()) == pytest.approx((5, 2**0.5))
    labels = (torch.arange(5000) % 5 == 0).float()[:, None]
    assert balancing_labels(labels).mean().item() == pytest.approx(0.8, abs=0.02)


def test_the_map_adapts_by_equation_6_2():
    part = NeuralMap()
    before = part.neurons.normal_().clone()
    code, time = before[5 * 30 + 7] + 0.01, 1000
    part.adapt(code[None], time)
    decay = np.exp(-time / 2000)
    for row, column in [(5, 7), (8, 11), (19, 29)]:
        closeness = np.exp(-((row - 5) ** 2 + (column - 7) ** 2) / (2 * (10 * decay) ** 2))
        old = before[row * 30 + column]
        assert torch.allclose(part.neurons[row * 30 + column], old + 0.3 * decay * closeness * (code - old), atol=1e-5)


def test_the_maps_divergence_is_algorithm_2s():
    part, codes = NeuralMap(), torch.randn(6, 160)
    part.neurons.normal_()[:6] = codes + 0.05
    q = 1 / (1 + ((codes[:, None] - part.neurons) ** 2).sum(dim=2))
    q /= q.sum(dim=1, keepdim=True)
    p = q**2 / q.sum(dim=0)
    p /= p.sum(dim=1, keepdim=True)
    assert part.divergence(codes).isclose((p * (p / q).log()).sum() / 6, rtol=1e-3)


def test_the_parzen_estimate_is_equation_6_9():
    part, images, labels = NeuralMap(), torch.rand(600, 64, 64), torch.arange(40) % 2
    part.neurons.copy_(part.encode(images))
    cells = torch.randint(600, (40,))
    part.fit_parzen(images[cells], labels)
    places, window = np.transpose(np.divmod(cells.numpy(), 30)), neural_map.PARZEN_WINDOW
    for each in (0, 1):
        inside = [(np.abs(places[labels == each] - cell) / window <= 0.5).all(axis=1) for cell in np.ndindex(LATTICE)]
        assert np.allclose(part.likelihoods[each].flatten(), np.mean(inside, axis=1) / window**2)


def test_a_frame_in_a_cell_without_labels_takes_the_class_of_the_most_alike_cell_with_some():
    part, images = NeuralMap(), torch.rand(600, 64, 64)
    images[300] = images[0] + 0.05 * torch.rand(64, 64)
    part.neurons.copy_(part.encode(images))
    part.fit_parzen(images[[0, 599]], torch.tensor([0, 1]))
    probabilities = part.probabilities(images)[:, 0]
    assert probabilities[300] < 0.01
    assert ((probabilities - 0.5).abs() > 0.4).all()


@pytest.mark.parametrize("options", [{"classifier": "parzen"}, NeuralMap().options])
def test_a_neural_map_of_version_0_1_0_keeps_its_rectified_codes(options):
    part = load_part(ModelFile(ModelCard("dnm", options, {}), NeuralMap().state_dict()))
    assert (part.encode(torch.rand(2, 64, 64)).min() < 0) == ("rectified" in options)
    assert (part.prepare(torch.rand(2, 64, 64)).min() < 0) == ("levelled" in options)


def test_a_neural_map_reads_where_the_echoes_lie_and_not_the_gain_at_each_depth():
    frame, near_gain = torch.rand(1, 64, 64), torch.linspace(1, 0.3, 64)[:, None]
    usual, fading, mirrored = NeuralMap().prepare(torch.cat([frame, frame * near_gain, frame.flip(-1)]))
    assert (usual - fading).abs().mean() < 0.1 * (usual - mirrored).abs().mean()


@pytest.mark.parametrize("method", ["ldh", "local-phase", "cnn-ldh"])
def test_a_model_of_version_0_1_0_reads_the_picture_one_way_round(method):
    part = load_part(ModelFile(ModelCard(method, {}, {"picture": [256, 256]}), PARTS[method]().state_dict()))
    assert not part.options["mirrors"]
    assert not part.on_beam_grid


def test_a_local_phase_model_of_version_0_1_0_keeps_its_band():
    file = ModelFile(ModelCard("local-phase", {"components": 60}, {}), PARTS["local-phase"]().state_dict())
    assert load_part(file).options["wavelength"] == 0.07
