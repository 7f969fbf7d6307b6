"""The scans of the demo and the self-tests: the parametric spine, so that none needs outside data."""

from collections.abc import Generator

import numpy as np

from ..steps import part_of
from .body.back import Back
from .body.parametric import parametric_vertebrae
from .body.spine import stack_spine
from .frame import USUAL_APPEARANCE_SEED, USUAL_SECTOR
from .probe import aim_probe
from .sweep import SimulatedSweep, sweep_steps
from .volume import SimulatedVolume, volume_steps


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
    rng, vertebrae = np.random.default_rng(2019), []
    for vertebra in parametric_vertebrae(rng):
        vertebrae.append(vertebra)
        yield len(vertebrae) / 8
    return Back.draw(stack_spine(vertebrae, rng, flexion=0.8), rng, depth_mm=46)
