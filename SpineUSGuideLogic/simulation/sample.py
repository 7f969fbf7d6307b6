"""Made-up scans to try the program on: those of the demo and the self-tests, and a small study."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.dataset import write_labels
from ..io.tables import write_table
from ..io.write import write_volume
from ..steps import part_of
from .body.anatomy import Anatomy
from .body.back import Back
from .body.parametric import parametric_vertebrae
from .body.spine import stack_spine
from .dataset import label_of
from .frame import USUAL_APPEARANCE_SEED, USUAL_SECTOR
from .probe import aim_probe
from .rendering.screen import Screen
from .sweep import SimulatedSweep, sweep_steps
from .volume import SimulatedVolume, volume_steps

_PLANES, _NEEDLE_BIAS_MM, _NEEDLE_SD_MM = 20, 2.0, 2.5


def sample_volume_steps() -> Generator[float, None, SimulatedVolume]:
    back = yield from part_of(_sample_back(), 0, 0.4)
    pose = aim_probe(back, x=10, z=back.spine.rim_z[2] + 12, medial=4)
    return (yield from part_of(volume_steps(back, pose, USUAL_SECTOR, USUAL_APPEARANCE_SEED), 0.4, 1.0))


def sample_sweep_steps(transverse: bool = True, procedure: bool = False) -> Generator[float, None, SimulatedSweep]:
    back = yield from part_of(_sample_back(), 0, 0.25)
    rng, scanner = np.random.default_rng(1), (USUAL_SECTOR, USUAL_APPEARANCE_SEED)
    steps = sweep_steps(back, rng, transverse, grid=(224, 128), scanner=scanner, procedure=procedure)
    return (yield from part_of(steps, 0.25, 1.0))


def _sample_back() -> Generator[float, None, Back]:
    """On the parametric spine, so that it needs no outside data."""
    rng, vertebrae = np.random.default_rng(2019), []
    for vertebra in parametric_vertebrae(rng):
        vertebrae.append(vertebra)
        yield len(vertebrae) / 8
    return Back.draw(stack_spine(vertebrae, rng, flexion=0.8), rng, depth_mm=46)


def study_steps(out: Path, anatomy: Anatomy, subjects: int, seed: int) -> Generator[float, None, None]:
    """Writes a volume for each subject, their labels and needle depths."""
    if any(out.glob("*")):
        raise InputError(f"{out}: it is not empty; choose a new folder")
    rows, labels = [], []
    for number in range(subjects):
        rng, name = np.random.default_rng([seed, number]), f"{number + 1:03d}"
        back = Back.draw(anatomy.draw(rng, flexion=0.8)[1], rng, depth_mm=rng.uniform(34, 56))
        pose = aim_probe(back, x=12, z=back.spine.rim_z[2] + 12, medial=4)
        steps = volume_steps(back, pose, USUAL_SECTOR, USUAL_APPEARANCE_SEED, planes=_PLANES, grid=(224, 128))
        volume = yield from part_of(steps, number / subjects, (number + 1) / subjects)
        write_volume(out / (file := f"scans/{name}.nrrd"), volume.voxels, volume.ijk_to_ras)
        to_pixel = Screen.around(USUAL_SECTOR, volume.voxels.shape[1:]).plane(volume.voxels[0], USUAL_SECTOR).to_pixel
        labels += [
            replace(label_of(frame, file, name, to_pixel), frame=at, mask_shows=None)
            for at, frame in enumerate(volume.frames)
        ]
        windows = [window for frame in volume.frames for window in frame.truth.windows if window.usable]
        depth = np.median([window.posterior_complex[1] for window in windows]) if windows else None
        needle = depth and round(depth + rng.normal(_NEEDLE_BIAS_MM, _NEEDLE_SD_MM))
        rows.append({"id": name, "needle_depth_mm": needle, "note": "simulated"})
    write_table(out / "needle.csv", list(rows[0]), rows)
    write_labels(out, labels)  # beside the scans' folder, which is left for the user to label
