"""The start of a nerve network, from ImageNet."""

import re
from pathlib import Path

import safetensors.torch

from SpineUSGuideLogic.models.nerve.nerve_net import ResNetStart


def take_encoder(network: ResNetStart, path: Path) -> None:
    """Copies the encoder from the file of microsoft/resnet-18, and freezes its first layers."""
    resnet = safetensors.torch.load_file(path)
    for name, own in network.state_dict().items():
        if name.startswith(("stem", "stages")):
            given = resnet[_resnet_name(name)]
            own.copy_(given.sum(dim=1, keepdim=True) if name == "stem.conv.weight" else given)
    network.keep_first_layers()


def _resnet_name(name: str) -> str:
    name = re.sub(r"stages\.(\d)\.(\d)", r"encoder.stages.\1.layers.\2", name)
    for ours, theirs in (
        ("stem", "embedder.embedder"),
        ("first", "layer.0"),
        ("second", "layer.1"),
        (".conv.", ".convolution."),
        (".norm.", ".normalization."),
    ):
        name = name.replace(ours, theirs)
    return f"resnet.{name}"
