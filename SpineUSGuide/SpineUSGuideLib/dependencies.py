"""Offers to install what Slicer lacks, at the moment when it is first needed."""

from pathlib import Path
from subprocess import CalledProcessError

import slicer.packaging

from SpineUSGuideLogic import InputError
from SpineUSGuideLogic.scene.jobs import Job, T

REQUIREMENTS = Path(__file__).parents[1] / "Resources" / "requirements.txt"
STUDY_REQUIREMENTS = REQUIREMENTS.with_name("study-requirements.txt")
TORCH_VERSIONS = ">=2.2"


def with_dependencies(job: Job[T], *more: Path) -> Job[T]:
    yield 0.0, "Checking Python packages"
    ensure_dependencies(REQUIREMENTS, *more)
    return (yield from job)


def ensure_dependencies(*files: Path) -> None:
    requirements = [line for file in files for line in slicer.packaging.load_requirements(file)]
    try:
        if not slicer.packaging.pip_check(f"torch{TORCH_VERSIONS}"):
            _install_torch()
        slicer.packaging.pip_ensure(requirements, requester="SpineUSGuide")
    except CalledProcessError as failure:
        raise InputError("The installation failed. Is the computer online? See the Python console.") from failure
    except RuntimeError as refusal:
        raise InputError(f"Python packages that are needed were not installed: {refusal}") from refusal


def _install_torch() -> None:
    """The PyTorch extension picks the build that suits this computer, which pip alone does not."""
    try:
        from PyTorchUtils import PyTorchUtilsLogic
    except ModuleNotFoundError as missing:
        raise InputError("Install the PyTorch extension in the Extensions Manager, then restart Slicer.") from missing
    if PyTorchUtilsLogic().installTorch(askConfirmation=True, torchVersionRequirement=TORCH_VERSIONS) is None:
        raise InputError("PyTorch is needed, and was not installed.")
