"""The ways in which a volume with a known beam direction can be read as planes, and the choice among them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..plane import Plane
from ..sector import Sector
from ..sector_finding.sector_fit import spread
from ..volume import Volume, other_axes
from .axes import Beam, direction_of, ras_order, unit
from .cuts import Cuts
from .rays import coarse_echoes
from .reslicer import Reslicer
from .skin import Skin, fit_skin, footprint_axes, skin_of_stack
from .stack import FEWEST_SLICES, Stack

Score = Callable[[Sequence[Plane]], np.ndarray]

CONVINCING = 0.5
_LEAD = 0.15  # that a later slicing needs over an earlier one
_PLANES_SCORED = 10
_WIDEST_GAP_MM = 3.0
_SHORTEST_SWEEP_MM = 20.0
_PIXEL_MM = 0.4
_USUAL_VOXEL_MM = 0.4  # stands in for an unknown scale where a fit needs some idea of size


@dataclass(eq=False)
class Slicing:
    beam: Beam
    axis: int  # the voxel axis nearest to the planes' normal
    geometry: str
    planes: Sequence[Plane]
    sector: Sector | None
    spacing_mm: tuple[float, float] | None
    reslicer: Reslicer
    resliced: bool
    score: Score
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def merit(self) -> float:
        """How sure the network is of its few best planes: most of a good volume shows no spine."""
        planes = [plane for index in spread(len(self.planes), _PLANES_SCORED) if (plane := self.planes[index]).sector]
        return float(np.sort(self.score(planes))[-3:].mean()) if planes else 0.0


def choose_slicing(volume: Volume, beam: Beam, plane_axis: int | None, score: Score) -> Slicing:
    """The likeliest, unless it fails to convince the network and another clearly does."""
    slicings = _slicings(volume, beam, plane_axis, score)
    best = next(slicings)
    if plane_axis is not None:
        return best
    if best.resliced:  # nothing favours the first of two cuts at right angles
        best = max(best, next(slicings), key=lambda slicing: round(slicing.merit, 1))
    if best.merit >= CONVINCING:
        return best
    rival = max(slicings, key=lambda slicing: slicing.merit, default=best)
    return rival if rival.merit >= max(CONVINCING, best.merit + _LEAD) else best


def _slicings(volume: Volume, beam: Beam, plane_axis: int | None, score: Score) -> Iterator[Slicing]:
    """The likeliest first. With `plane_axis`, only the first counts."""
    stacks = sorted((Stack(volume, beam, axis) for axis in other_axes(beam.axis)), key=_native_order)
    background = coarse_echoes(volume)[2]
    native = next((stack for stack in stacks if volume.fan or stack.is_steady(background)), None)
    native = native or next((stack for stack in stacks if stack.follow_face(background)), None)
    native = native or next((stack for stack in stacks if stack.count < FEWEST_SLICES), None)
    if native:
        yield from _native_slicings(native, stacks[stacks[0] is native], plane_axis, score)
        return
    mm = None if all(volume.known) else volume.spacing.min() / _USUAL_VOXEL_MM
    if skin := fit_skin(volume, beam, mm or 1.0):
        reslicer = Reslicer(volume)
        for along in _spine_directions(volume, skin, plane_axis):
            yield _cut_slicing(volume, beam, "cartesian", reslicer, skin, along, mm, score)
        return
    slicing = _stack_slicing(next(stack for stack in stacks if plane_axis in (None, stack.axis)), score)
    slicing.warnings.append("No skin surface was found in the volume, so its slices were taken as they are.")
    yield slicing


def _native_order(stack: Stack) -> tuple[bool, bool, float, int, tuple[float, ...]]:
    """A probe's planes show its arc, and are fewer and farther apart than their pixels."""
    volume = stack.volume
    in_plane = volume.spacing[other_axes(stack.axis)]
    stretch = round(float(in_plane.max() / in_plane.min()), 2)
    return stack.geometry.sector is None, not stack.is_curved, stretch, stack.count, ras_order(volume, stack.axis)


def _native_slicings(native: Stack, other: Stack, plane_axis: int | None, score: Score) -> Iterator[Slicing]:
    volume, slicing = native.volume, _stack_slicing(native, score)
    if plane_axis in (None, native.axis):
        yield slicing
    obstacle = _obstacle_to_reslicing(native)
    is_cubic = abs(volume.spacing[native.axis] / volume.spacing[other.axis] - 1) < 0.1
    is_block = is_cubic and not (volume.fan or native.is_curved)
    if obstacle is None and not is_block:
        along = native.central_frame[:, 2]
        yield _cut_slicing(
            volume, native.beam, slicing.geometry, slicing.reslicer, skin_of_stack(native), along, None, score
        )
    elif obstacle is None or (plane_axis is not None and not native.is_curved and not volume.fan):
        yield _stack_slicing(other, score)  # a linear probe's block has true planes both ways
    elif plane_axis is not None:
        slicing.warnings.append(f"The native planes were kept, not cut across as asked: {obstacle}.")
        yield slicing


def _obstacle_to_reslicing(stack: Stack) -> str | None:
    gap = stack.gap_mm(40)
    if stack.geometry.sector is None:
        return "they show no ultrasound"
    if not (stack.fan or all(stack.volume.known)):
        return "the scale is unknown"
    if stack.count < FEWEST_SLICES or gap > _WIDEST_GAP_MM or gap * stack.count < _SHORTEST_SWEEP_MM:
        return "they are too few or too far apart"
    return None


def _spine_directions(volume: Volume, skin: Skin, plane_axis: int | None) -> list[np.ndarray]:
    """The sides of the scanned region, and then the directions between them."""
    first, second = footprint_axes(skin, volume)
    if plane_axis is not None:
        normal = direction_of(volume, plane_axis)
        return [min(first, second, key=lambda along: abs(along @ normal))]
    angles = np.radians([30, 60, 120, 150])
    return [first, second, *(np.cos(angle) * first + np.sin(angle) * second for angle in angles)]


def _stack_slicing(stack: Stack, score: Score) -> Slicing:
    return Slicing(
        stack.beam,
        stack.axis,
        "fan" if stack.fan else "parallel",
        stack.planes,
        stack.geometry.sector,
        stack.spacing_mm,
        Reslicer(stack.volume, stack if stack.fan else None),
        resliced=False,
        score=score,
    )


def _cut_slicing(
    volume: Volume,
    beam: Beam,
    geometry: str,
    reslicer: Reslicer,
    skin: Skin,
    along: np.ndarray,
    mm: float | None,
    score: Score,
) -> Slicing:
    finest = float(volume.spacing.min())
    pixel = max(_PIXEL_MM, round(finest, 4)) if mm is None else finest
    cuts = Cuts(reslicer, skin, unit(along), pixel, mm)
    axis = max(other_axes(beam.axis), key=lambda lateral: abs(direction_of(volume, lateral) @ cuts.axes[1]))
    spacing = (pixel, pixel) if cuts.scaled else None
    return Slicing(beam, axis, geometry, cuts.planes, cuts.sector, spacing, reslicer, resliced=True, score=score)
