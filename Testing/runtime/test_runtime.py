import os
import subprocess
import sys

import torch

from SpineUSGuideLogic.imaging.beam_grid import GRID_SHAPE
from SpineUSGuideLogic.models.guide_net import GuideNet
from SpineUSGuideLogic.models.layers import for_inference
from SpineUSGuideLogic.runtime.cpu import GRAPHS, graph_of, with_graph
from Tools.graphs import ANY_SHAPE, networks

OUTDATED = "run python -m Tools.graphs"


@torch.no_grad()
def test_every_graph_gives_what_its_network_gives_in_torch():
    torch.manual_seed(0)
    used = set()
    for network, shape in networks():
        for layer in network.modules():  # as a user's own model, and with a signal that reaches the last layer
            if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
                torch.nn.init.kaiming_normal_(layer.weight)
                layer.bias.normal_(0, 0.1)
        used.add(graph_of(network))
        quick = with_graph(network)
        assert quick is not network, OUTDATED
        for size in ((80, 112), (144, 96)) if shape == ANY_SHAPE else (shape,):
            pictures = torch.rand(2, *size)
            for exact, other in zip(network(pictures), quick(pictures), strict=True):
                assert torch.allclose(other, exact, atol=1e-4 * exact.abs().max().item()), OUTDATED
    assert used == set(GRAPHS.iterdir()), OUTDATED


def test_a_network_of_other_widths_runs_in_torch_and_says_so(caplog):
    network = for_inference(GuideNet((4, 4, 8, 8, 8)))
    assert with_graph(network)(torch.rand(3, *GRID_SHAPE)).bone.shape == (3, *GRID_SHAPE)
    assert "GuideNet runs more slowly, in PyTorch, because no graph" in caplog.text


def test_the_runtime_keeps_no_record_of_its_use(tmp_path):
    """With its telemetry on, it stores an identifier and a queue of reports in the user's cache."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    trial = "import numpy, SpineUSGuideLogic.imaging.networks as it; it.logits_of('numerals', numpy.ones((1, 16, 64)))"
    subprocess.run([sys.executable, "-c", trial], env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())


def test_the_networks_run_in_torch_when_the_runtime_cannot_be_imported(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    network, _ = next(iter(networks()))
    assert with_graph(network) is network
    assert "in PyTorch, because ONNX Runtime cannot be loaded" in caplog.text
