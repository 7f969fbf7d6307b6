"""Which way the sound travels through a volume, judged from its content alone."""

from itertools import product

import numpy as np

from ..sector_finding.edges import FAINT
from ..sector_finding.sector_fit import fit_geometry, spread
from ..volume import Volume, other_axes
from .axes import Beam, ras_order, usual_sign
from .rays import coarse_echoes

CLEAR_LEAD = 0.2
_NARROWEST_FAN = np.radians(12)  # half its angle
_SHORTEST_BEAM = 16  # voxels
_FAN_EVIDENCE = (0.0, 0.35, 1.0)  # by the number of sides: a ragged edge can look like an arc with one


def rank_beams(volume: Volume, excluded_axis: int | None = None) -> list[tuple[float, Beam]]:
    """Each possible direction with its evidence, best first. Any that are `CLEAR_LEAD` behind have no firm order."""
    echoes, indices, _ = coarse_echoes(volume)
    axes = [axis for axis in range(3) if axis != excluded_axis]
    axes = [axis for axis in axes if volume.ijk.shape[axis] >= _SHORTEST_BEAM] or axes
    grain = _grain(volume, indices)
    sections = [_middle_section(volume, axis) for axis in range(3)]
    fading = {axis: _fading(np.moveaxis(echoes, axis, -1)) for axis in axes}
    quick = {Beam(axis, sign): sign * fading[axis] + grain[axis] for axis, sign in product(axes, (1, -1))}
    ranked: list[tuple[float, Beam]] = []
    for beam in sorted(quick, key=quick.__getitem__, reverse=True):
        best = max((evidence for evidence, _ in ranked), default=-np.inf)
        could_lead = quick[beam] + max(_FAN_EVIDENCE) > best - CLEAR_LEAD  # looking for a fan takes far longer
        ranked.append((quick[beam] + (_opens_as_fan(volume, sections, beam) if could_lead else 0), beam))

    def order(entry: tuple[float, Beam]) -> tuple[float, tuple[float, ...], int]:
        evidence, (axis, sign) = entry
        return -round(evidence, 6), ras_order(volume, axis), -sign * usual_sign(volume.ijk_to_ras[:3, axis])

    return sorted(ranked, key=order)


def _fading(echoes: np.ndarray) -> float:
    """From -1 to 1, how much brighter rays along the last axis begin than they end: near field against attenuation."""
    rays = echoes.reshape(-1, echoes.shape[-1])
    lit = rays > FAINT
    first, end = lit.argmax(axis=1), rays.shape[1] - lit[:, ::-1].argmax(axis=1)
    totals = np.pad(rays.cumsum(axis=1, dtype=np.int32), ((0, 0), (1, 0)))
    ray, contrasts = np.arange(len(rays)), []
    for part in (16, 3):
        reach = np.maximum(1, (end - first) // part)
        near = (totals[ray, first + reach] - totals[ray, first]).sum()
        far = (totals[ray, end] - totals[ray, end - reach]).sum()
        contrasts.append((near - far) / max(near + far, 1))
    return float(np.mean(contrasts))


def _grain(volume: Volume, indices: list[np.ndarray]) -> np.ndarray:
    """For each axis, a small bonus if the picture changes fastest along it: speckle and layers lie across the beam."""
    if not all(volume.known) or volume.fan:
        return np.zeros(3)
    changes = np.zeros(3)
    few = [index[spread(len(index), 24)] for index in indices]
    here = volume.ijk[np.ix_(*few)].astype(np.int16)
    for axis, sign in product(range(3), (1, -1)):
        moved = list(few)
        lag = round(volume.spacing.max() / volume.spacing[axis])
        moved[axis] = np.clip(few[axis] + sign * lag, 0, volume.ijk.shape[axis] - 1)
        changes[axis] += np.abs(volume.ijk[np.ix_(*moved)] - here).sum()
    return changes / max(changes.sum(), 1) - 1 / 3


def _middle_section(volume: Volume, axis: int) -> np.ndarray:
    count = volume.ijk.shape[axis]
    first = max(0, (count - 1) // 2 - max(1, count // 16))
    return np.maximum.reduce([volume.slice_pixels(axis, index) for index in (first, count - 1 - first)])


def _opens_as_fan(volume: Volume, sections: list[np.ndarray], beam: Beam) -> float:
    sides = 0
    for across in other_axes(beam.axis):
        (lateral,) = other_axes(beam.axis, across)
        section = sections[across].T if beam.axis < lateral else sections[across]
        upright = section[:: beam.sign, :: usual_sign(volume.ijk_to_ras[:3, lateral])]
        outline = fit_geometry(upright, volume.spacing[[lateral, beam.axis]].tolist()).outline
        if outline and outline.half_width * outline.curvature > _NARROWEST_FAN:
            sides = max(sides, outline.sides_seen)
        if sides == 2:
            break
    return _FAN_EVIDENCE[sides]
