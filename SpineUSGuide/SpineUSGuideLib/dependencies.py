"""Offers to install what Slicer lacks, at the moment when it is first needed."""

from importlib import metadata
from pathlib import Path
from subprocess import CalledProcessError

import numpy as np
import slicer.packaging

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job, T

REQUIREMENTS = Path(__file__).parents[1] / "Resources" / "requirements.txt"
STUDY_REQUIREMENTS = REQUIREMENTS.with_name("study-requirements.txt")
TORCH_VERSIONS = ">=2.2"


def with_dependencies(job: Job[T], *more: Path) -> Job[T]:
    yield 0.0, "Checking Python packages. The first press takes a while"
    ensure_dependencies(REQUIREMENTS, *more)
    return (yield from job)


def ensure_dependencies(*files: Path) -> None:
    requirements = [line for file in files for line in slicer.packaging.load_requirements(file)]
    try:
        if not slicer.packaging.pip_check(f"torch{TORCH_VERSIONS}"):
            _install_torch()
        # CTest runs the self-tests in a bare Slicer, so they have to install too.
        slicer.packaging.pip_ensure(
            requirements, constraints=REQUIREMENTS, requester="SpineUSGuide", skip_in_testing=False
        )
    except CalledProcessError as failure:
        raise InputError("The installation failed. Is the computer online? See the Python console.") from failure
    except RuntimeError as refusal:
        raise InputError(f"Python packages that are needed were not installed: {refusal}") from refusal
    # On a Mac, torch comes with an older NumPy, and cannot work with the one that Slicer has loaded.
    if metadata.version("numpy") != np.__version__:
        raise InputError("The installation has changed NumPy, which Slicer is using. Restart Slicer, and try again.")


def _install_torch() -> None:
    """The PyTorch extension picks the build that suits this computer, which pip alone does not."""
    try:
        from PyTorchUtils import PyTorchUtilsLogic
    except ModuleNotFoundError as missing:
        raise InputError("Install the PyTorch extension in the Extensions Manager, then restart Slicer.") from missing
    if PyTorchUtilsLogic().installTorch(askConfirmation=True, torchVersionRequirement=TORCH_VERSIONS) is None:
        raise InputError("PyTorch is needed, and was not installed.")
