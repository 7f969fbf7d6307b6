import platform
from argparse import Namespace
from importlib import import_module

from ... import runtime  # noqa: F401  (it must come before onnxruntime)
from ...version import VERSION

_OF_ANALYSIS = ("numpy", "scipy", "torch", "safetensors", "tqdm")
_OF_FILES = ("SimpleITK", "PIL", "pydicom", "av", "jinja2", "anycrc", "filelock")
_OF_STUDIES = ("matplotlib", "openpyxl")


def run(arguments: Namespace) -> int:
    print(f"SpineUSGuide {VERSION}, Python {platform.python_version()}, {platform.platform()}")
    if not all([_report_library(name) for name in _OF_ANALYSIS + _OF_FILES]):  # noqa: C419  (each must be reported)
        return 1
    if not _report_library("onnxruntime"):
        print("Analysis works without it, more slowly.")
    if not all([_report_library(name) for name in _OF_STUDIES]):  # noqa: C419
        print("Analysis works without those. Study reports and XLSX tables need SpineUSGuide[all].")
    import numpy as np
    import torch

    from ...guidance.guide import Guide
    from ...imaging.scan import scan_from_array
    from ...models.device import device_fault

    for name in ("cuda", "mps"):
        print(f"{name}: {device_fault(name) or 'works'}")
    guide = Guide(arguments.device, arguments.model, arguments.method)
    card = guide.model.card
    print(f"Device: {guide.device}, {torch.get_num_threads()} threads")
    print(f"Model: {card.method}, format {card.format}, SHA-256 {guide.model.sha256}\n  {card.licence}. {card.credit}")
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    result = guide.analyze(scan_from_array(noise, np.eye(4), "noise"))
    print("A trial on noise", "gave a target, which is wrong." if result.best else "ran, and gave no target.")
    return int(result.best is not None)


def _report_library(name: str) -> bool:
    try:
        print(f"{name}: {getattr(import_module(name), '__version__', 'installed')}")
    except (ImportError, OSError) as error:
        print(f"{name}: cannot be imported: {error}")
        return False
    return True
