"""Exports the graphs that run on the CPU. Run it after any change to a network's code.

python -m Tools.graphs
"""

from collections.abc import Iterator
from io import BytesIO

import onnx
import torch
from torch import nn

from SpineUSGuideLogic.imaging.beam_grid import GRID_SHAPE
from SpineUSGuideLogic.imaging.networks import SCREEN_SIDE, STRIP_SHAPE, WORD_SHAPE, shipped_network
from SpineUSGuideLogic.models.guide_net import GuideNet
from SpineUSGuideLogic.models.layers import for_inference
from SpineUSGuideLogic.models.nerve.click_net import LAYERS_SHAPE, ClickNet
from SpineUSGuideLogic.models.nerve.nerve_model import NERVE_METHODS
from SpineUSGuideLogic.runtime.cpu import GRAPHS, INPUT, graph_of, weights_of

ANY_SHAPE = (192, 192)  # stands for pictures of every size
_OPSET = 17
_EARLIER_WIDTHS = (16, 32, 64, 96, 128)  # of the guide models that users have fine-tuned


def networks() -> Iterator[tuple[nn.Module, tuple[int, ...]]]:
    """Each as it is run, with the shape of its pictures."""
    yield for_inference(GuideNet()), GRID_SHAPE
    for version in (1, 2):
        yield for_inference(GuideNet(_EARLIER_WIDTHS, version)), GRID_SHAPE
    for kind in NERVE_METHODS.values():
        yield for_inference(kind()), ANY_SHAPE
    yield for_inference(ClickNet()), LAYERS_SHAPE
    yield shipped_network("screen"), (SCREEN_SIDE, SCREEN_SIDE)
    yield shipped_network("near-field"), STRIP_SHAPE
    yield shipped_network("numerals"), WORD_SHAPE
    yield shipped_network("lettering"), ANY_SHAPE


def without_weights(network: nn.Module, shape: tuple[int, ...]) -> bytes:
    for tensor in weights_of(network).values():
        tensor.uniform_()  # the exporter would merge weights that happen to be equal
    free = {INPUT: {1: "rows", 2: "columns"}} if shape == ANY_SHAPE else None
    torch.onnx.export(
        network,
        (torch.rand(1, *shape),),
        exported := BytesIO(),  # type: ignore[arg-type]
        input_names=[INPUT],
        dynamic_axes=free,
        opset_version=_OPSET,
        do_constant_folding=False,
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    for weight in model.graph.initializer:
        onnx.external_data_helper.set_external_data(weight, "weights")
        weight.ClearField("raw_data")
    return bytes(model.SerializeToString())


if __name__ == "__main__":
    graphs = {graph_of(network): without_weights(network, shape) for network, shape in networks()}
    for outdated in set(GRAPHS.glob("*.onnx")) - set(graphs):
        outdated.unlink()
    for path, graph in graphs.items():
        path.write_bytes(graph)
