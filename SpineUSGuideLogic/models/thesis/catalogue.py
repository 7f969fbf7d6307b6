"""The published methods by name, and their model files."""

from collections.abc import Callable
from functools import partial

from ...errors import InputError, parsing
from ..model_file import ModelFile
from .localiser_baselines import TemplateMatching, UNet
from .midline import BaselineCnn, MirrorCorrelation, SinglePath, SymNet
from .neural_map import NeuralMap
from .part import Part
from .patch_net import PatchNet
from .planes import Ldh, LocalPhase

PARTS: dict[str, Callable[..., Part]] = {
    "ldh": Ldh,
    "local-phase": LocalPhase,
    "cnn-ldh": PatchNet,
    "cnn-only": partial(PatchNet, ldh=False),
    "ldh-only": partial(PatchNet, cnn=False),
    "template": TemplateMatching,
    "unet": UNet,
    "symnet": SymNet,
    "single-path": SinglePath,
    "correlation": MirrorCorrelation,
    "baseline-cnn": BaselineCnn,
    "dnm": NeuralMap,
    "dnm-dense": partial(NeuralMap, classifier="dense"),
    "pretrained-dense": partial(NeuralMap, classifier="dense"),
}
_UNSTATED: dict[str, dict[str, object]] = {  # what version 0.1.0 used, and did not write in its files
    "local-phase": {"wavelength": 0.07, "mirrors": False},
    **{method: {"mirrors": False} for method in ("ldh", "cnn-ldh", "cnn-only", "ldh-only")},
    **{method: {"rectified": True, "levelled": False} for method in ("dnm", "dnm-dense", "pretrained-dense")},
}


def load_part(file: ModelFile) -> Part:
    if file.card.method not in PARTS:
        raise InputError(f"the model was trained as {file.card.method!r}, which does not read spines")
    with parsing(f"the model's weights do not fit the {file.card.method} network", RuntimeError):
        part = PARTS[file.card.method](**_UNSTATED.get(file.card.method, {}) | file.card.network)
        part.load_state_dict(file.weights)
    part.on_beam_grid = file.card.preprocessing.get("layout") == "beam"
    return part.eval()
