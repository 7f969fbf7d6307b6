"""The one route from a volume to its planes: fill the gaps, propose frames, and let the network judge each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..lazy import LazySequence
from ..plane import Plane
from ..sector import Sector
from ..sector_finding.sector_fit import spread
from ..volume import Volume, other_axes
from .axes import Beam, direction_of, nearest_axis, ras_order
from .cuts import Cuts
from .echoes import FEWEST_SLICES, Echoes
from .probe_frame import NO_SKIN, ProbeFrame, propose_frames
from .reslicer import Reslicer
from .skin import find_skin
from .stack import Stack

Score = Callable[[Sequence[Plane]], np.ndarray]

_CONVINCING = 0.5
_LEAD = 0.15  # that a later slicing needs over an earlier one
_PLANES_SCORED = 10
_WIDEST_GAP_MM, _SHORTEST_SWEEP_MM = 3.0, 20.0
_PIXEL_MM = 0.5
# Within these a frame agrees with the voxel axes. The first moves the depth of an outer interspace by 1 mm.
_SAME_AXIS, _SAME_SIDE = np.cos(np.radians([1.5, 6]))
_MOST_SLANT = np.sin(np.radians(3))
_UNCLEAR = "The beam's direction is unclear; {} was taken. Set the beam axis if it is wrong."
_SLANTED = (
    "The probe lies slanted in the slices, which are too few or too far apart to be cut anew, so no depth is given. "
    "Export the probe's own planes, or the whole volume."
)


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
    doubt: str | None  # why it gives no depth
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def merit(self) -> float:
        """How sure the network is of its few best planes: most of a good volume shows no spine."""
        planes = [plane for index in spread(len(self.planes), _PLANES_SCORED) if (plane := self.planes[index]).sector]
        return float(np.sort(self.score(planes))[-3:].mean()) if planes else 0.0


def choose_slicing(volume: Volume, score: Score, beam: Beam | None, plane_axis: int | None) -> Slicing:
    """`beam` and `plane_axis` are the user's word."""
    echoes = Echoes(volume)
    if not (frames := propose_frames(volume, echoes, beam, plane_axis)):
        beam = beam or Beam(int(plane_axis != 1), 1)
        stack = Stack(volume, beam, max(other_axes(beam.axis)) if plane_axis is None else plane_axis)
        warning = "No skin surface was found in the volume, so its slices were taken as they are."
        return replace(_own_planes(stack, echoes, score, None), warnings=[warning])
    if beam and plane_axis is not None:
        return next(_slicings(volume, frames[0], plane_axis, score))
    best = _convincing(_convincing(_slicings(volume, frame, plane_axis, score)) for frame in frames)
    if len(frames) > 1 and best.merit < _CONVINCING:
        best.warnings.append(_UNCLEAR.format(best.beam.name))
    return best


def likeliest_beam(volume: Volume, plane_axis: int | None = None) -> Beam:
    """Needs no network, so it serves scans of any anatomy."""
    frames = propose_frames(volume, Echoes(volume), None, plane_axis)
    return Beam.nearest(volume, frames[0].skin.down) if frames else Beam(int(plane_axis != 1), 1)


def _convincing(slicings: Iterator[Slicing]) -> Slicing:
    """The first, unless it fails to convince the network and another clearly does."""
    first = next(slicings)
    if first.merit >= _CONVINCING:
        return first
    rival = max(slicings, key=lambda slicing: slicing.merit, default=first)
    return rival if rival.merit >= max(_CONVINCING, first.merit + _LEAD) else first


def _slicings(volume: Volume, frame: ProbeFrame, plane_axis: int | None, score: Score) -> Iterator[Slicing]:
    """The ways in which the spine may run in one frame, the likeliest first."""
    skin, beam = frame.skin, Beam.nearest(volume, frame.skin.down)
    axis = min(other_axes(beam.axis), key=lambda axis: _stacking_order(volume, frame, axis))
    (lateral,) = other_axes(beam.axis, axis)
    sides, geometry = list(skin.axes[:2]), "cartesian"
    if np.ptp(skin.echoes.surface @ sides[1]) < _SHORTEST_SWEEP_MM:
        del sides[1]
    if _is_loose(volume, axis) or _agrees(volume, frame, beam, axis):
        is_level = frame.is_level_along(_side_along(volume, frame, axis))
        stack = Stack(volume, beam, axis, is_steady=bool(volume.fan) or is_level)
        is_slanted = not volume.fan and abs(skin.down @ direction_of(volume, lateral)) > _MOST_SLANT
        own = _own_planes(stack, skin.echoes, score, _SLANTED if is_slanted else None)
        obstacle = _obstacle_to_cutting(stack)
        if obstacle and plane_axis == lateral:
            own.warnings.append(f"The native planes were kept, not cut across as asked: {obstacle}.")
        if obstacle or plane_axis != lateral:
            yield own
        if obstacle or plane_axis == axis:
            return
        if stack.fan:
            converted = Echoes(stack.scan_converted(skin.echoes.filled))
            if (dome := find_skin(converted, stack.central_frame[:, 1])) is None:
                yield own
                return
            frame = ProbeFrame.on(dome)
        sides, geometry = (
            [max(frame.skin.axes[:2], key=lambda side: abs(side @ direction_of(volume, axis)))],
            own.geometry,
        )
    elif plane_axis is not None:
        sides = [min(sides, key=lambda side: abs(side @ direction_of(volume, plane_axis)))]
    cuts = [_cut_planes(volume, frame, side, geometry, score) for side in sides]
    yield max(cuts, key=lambda slicing: round(slicing.merit, 1) if cuts[1:] else 0)
    for angle in np.radians([30, 60, 120, 150]) if cuts[1:] else ():
        yield _cut_planes(volume, frame, np.cos(angle) * sides[0] + np.sin(angle) * sides[1], geometry, score)


def _side_along(volume: Volume, frame: ProbeFrame, axis: int) -> int:
    return int(np.abs(frame.skin.axes[:2] @ direction_of(volume, axis)).argmax())


def _stacking_order(volume: Volume, frame: ProbeFrame, axis: int) -> tuple[bool, bool, float, int, tuple[float, ...]]:
    """A probe's planes show its arc, and are fewer and farther apart than their pixels."""
    count, in_plane = volume.ijk.shape[axis], volume.spacing[other_axes(axis)]
    crosses_arc = frame.sections[_side_along(volume, frame, axis)].bowl is not None
    return (
        count >= FEWEST_SLICES,
        crosses_arc,
        round(in_plane.max() / in_plane.min(), 2),
        count,
        ras_order(volume, axis),
    )


def _is_loose(volume: Volume, axis: int) -> bool:
    """Whether its slices do not add up to a solid, so that they must be the probe's own."""
    is_sparse = volume.known[axis] and volume.spacing[axis] > min(_WIDEST_GAP_MM, 5 * volume.spacing.min())
    return bool(volume.fan or is_sparse or volume.ijk.shape[axis] < FEWEST_SLICES)


def _agrees(volume: Volume, frame: ProbeFrame, beam: Beam, axis: int) -> bool:
    """Whether the slices are what the probe saw: upright in the frame, whole, and all with the same face."""
    skin, side = frame.skin, _side_along(volume, frame, axis)
    return bool(
        abs(skin.down @ direction_of(volume, beam.axis)) > _SAME_AXIS
        and abs(skin.axes[side] @ direction_of(volume, axis)) > _SAME_SIDE
        and frame.is_level_along(side)
        and (frame.sections[1 - side].bowl or frame.is_level_along(1 - side))
        and not skin.echoes.has_gaps(skin.places @ skin.axes + 3 * skin.down)
    )


def _obstacle_to_cutting(stack: Stack) -> str | None:
    gap = stack.gap_mm(40)
    if stack.geometry.sector is None:
        return "they show no ultrasound"
    if not (stack.fan or all(stack.volume.known)):
        return "the scale is unknown"
    if stack.count < FEWEST_SLICES or gap > _WIDEST_GAP_MM or gap * stack.count < _SHORTEST_SWEEP_MM:
        return "they are too few or too far apart"
    return None


def _own_planes(stack: Stack, echoes: Echoes, score: Score, doubt: str | None) -> Slicing:
    geometry, sector = "fan" if stack.fan else "parallel", stack.geometry.sector
    reslicer = Reslicer(echoes.filled, stack.to_header if stack.fan else None)
    doubt = NO_SKIN if sector and not stack.geometry.has_face else doubt
    planes = LazySequence(stack.count, lambda at: replace(stack.planes[at], has_face=False)) if doubt else stack.planes
    return Slicing(stack.beam, stack.axis, geometry, planes, sector, stack.spacing_mm, reslicer, False, score, doubt)


def _cut_planes(volume: Volume, frame: ProbeFrame, along: np.ndarray, geometry: str, score: Score) -> Slicing:
    echoes, beam, doubt = frame.skin.echoes, Beam.nearest(volume, frame.skin.down), frame.doubt(along)
    scaled = all(echoes.filled.known) and echoes.unit == 1
    cuts = Cuts(frame, along, _PIXEL_MM, scaled, has_face=doubt is None)
    axis, spacing = (
        nearest_axis(volume, cuts.axes[1], other_axes(beam.axis)),
        (_PIXEL_MM, _PIXEL_MM) if scaled else None,
    )
    return Slicing(beam, axis, geometry, cuts.planes, cuts.sector, spacing, Reslicer(echoes.filled), True, score, doubt)
