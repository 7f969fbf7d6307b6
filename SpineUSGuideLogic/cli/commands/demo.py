from argparse import Namespace
from pathlib import Path

import numpy as np

from ...io.atomic import scratch_in
from ...io.write import write_volume
from ...reports.folders import claim_folders, numbered
from ...simulation.sample import sample_volume_steps
from ...study.cohort.batch import Task, analyse, tabled
from ..console import reported, say, with_bar
from .analyze import describe, options_of


def run(arguments: Namespace) -> int:
    out, options = arguments.out, options_of(arguments)
    sample = with_bar("Simulating", sample_volume_steps())
    with scratch_in(out) as scratch:
        write_volume(scratch / "volume.nrrd", sample.voxels, sample.ijk_to_ras)
        path = _moved_to(out, scratch / "volume.nrrd")
    (folder,) = claim_folders([str(path)], out)
    result = analyse(task := Task(str(path), folder, options), lambda steps: with_bar("Analysing", steps))
    if tabled(out, [task], reported([result], 1, describe)):
        return 1
    if result["best"]:
        miss = np.linalg.norm(sample.targets_ras - result["best"]["ras_mm"], axis=1).min()
        say(f"The target is {miss:.1f} mm from the base of the simulated lamina.")
    say(f"Open {folder / 'report.html'}, or drop {path} and {folder / 'targets.mrk.json'} into 3D Slicer.")
    return 0


def _moved_to(out: Path, volume: Path) -> Path:
    """Under another name if that one holds anything else, which may be a user's own scan."""
    paths, content = (out / name for name in numbered(volume.name)), volume.read_bytes()
    return volume.replace(next(path for path in paths if not path.exists() or path.read_bytes() == content))
