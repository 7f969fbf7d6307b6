from argparse import Namespace

import numpy as np

from ...guidance.guide import Guide
from ...io.read import read_scan
from ...io.write import write_volume
from ...reports.result_files import write_result
from ...reports.summary import Summary
from ...simulation.sample import sample_volume_steps
from ..console import say, with_bar
from .analyze import describe


def run(arguments: Namespace) -> int:
    guide, path = Guide(arguments.device, arguments.model, arguments.method), arguments.out / "volume.nrrd"
    sample = with_bar("Simulating", sample_volume_steps())
    write_volume(path, sample.voxels, sample.ijk_to_ras)
    result = with_bar("Analysing", guide.steps(read_scan(path)))
    folder = arguments.out / result.id
    values, summary = write_result(folder, result), Summary()
    summary.add(values, folder.name)
    summary.replace_in(arguments.out)
    say(f"Device: {guide.device}\n{describe(values)}")
    if result.best:
        miss = np.linalg.norm(sample.targets_ras - result.best.ras_mm, axis=1).min()
        say(f"The target is {miss:.1f} mm from the base of the simulated lamina.")
    say(f"Open {folder / 'report.html'}, or drop {path} and {folder / 'targets.mrk.json'} into 3D Slicer.")
    return 0
