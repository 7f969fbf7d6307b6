"""The slow tasks, as generators of short steps. Only the last step touches the scene, so cancelling is safe."""

import json
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import slicer

from ..errors import InputError
from ..steps import finish
from .options import Options
from .results.analysis import Analysis
from .study_record import StudyRecord
from .volumes import snapshot_of

if TYPE_CHECKING:
    from ..guidance.guide import Guide

T = TypeVar("T")
Job = Generator[tuple[float, str], None, T]  # yields the fraction done, and what comes next
SAMPLE_NAME = "Simulated lumbar volume"
TRUE_TARGETS = "SpineUSGuide.TrueTargetsRAS"  # an attribute of the sample volume, as JSON


def analysis_job(
    volume: slicer.vtkMRMLVolumeNode, options: Options, guide: "Guide | None" = None, study: StudyRecord | None = None
) -> Job[Analysis]:
    snapshot = snapshot_of(volume)
    yield 0.0, "Loading the model"
    from .results.publish import publish
    from .scans import lay_out_frames, scan_of

    guide = guide or options.analyser
    yield 0.0, "Reading the volume"
    scan = scan_of(volume, snapshot, options)
    result = yield from labelled(guide.steps(scan, options.settings), f"Analysing on {guide.device}")
    if not slicer.mrmlScene.IsNodePresent(volume):
        raise InputError(f"{volume.GetName()} was deleted during its analysis.")
    record = None
    if study:
        record = study.store(result.to_dict() | {"input": f"{scan.name} ({snapshot.checksum:08x})"})
        result = study.shown(result)
    lay_out_frames(result)
    analysis = publish(result, volume, snapshot, options)
    analysis["study"] = record
    return analysis


def scanner_job(volume: slicer.vtkMRMLVolumeNode, options: Options, profile: Path) -> Job[str]:
    """Saves the face and the spacing of `options` for the volume's depth setting, and says so."""
    snapshot = snapshot_of(volume)
    yield 0.0, "Saving the scanner profile"
    from ..guidance.calibration import save_to_scanner
    from .scans import scan_of

    return save_to_scanner(profile, scan_of(volume, snapshot, options), options.settings.face)


def sample_job() -> Job[slicer.vtkMRMLScalarVolumeNode]:
    yield 0.0, "Loading the simulator"
    from ..simulation.sample import sample_volume_steps

    sample = yield from labelled(sample_volume_steps(), "Simulating a volume")
    name = slicer.mrmlScene.GenerateUniqueName(SAMPLE_NAME)
    volume = slicer.util.addVolumeFromArray(sample.voxels, sample.ijk_to_ras, name)
    volume.SetAttribute(TRUE_TARGETS, json.dumps(sample.targets_ras.tolist()))
    return volume


run_through = finish  # for scripts, where there is no window to keep alive


def labelled(steps: Generator[float, None, T], label: str) -> Job[T]:
    while True:
        try:
            yield next(steps), label
        except StopIteration as end:
            return end.value
