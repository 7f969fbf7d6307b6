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
_SAME_AXIS, _SAME_SIDE = np.sin(np.radians([1.5, 6]))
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
    def confidence(self) -> float:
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
    if len(frames) > 1 and best.confidence < _CONVINCING:
        best.warnings.append(_UNCLEAR.format(best.beam.name))
    return best


def likeliest_beam(volume: Volume, plane_axis: int | None = None) -> Beam:
    """Needs no network, so it serves scans of any anatomy."""
    frames = propose_frames(volume, Echoes(volume), None, plane_axis)
    return Beam.nearest(volume, frames[0].skin.down) if frames else Beam(int(plane_axis != 1), 1)


def _convincing(slicings: Iterator[Slicing]) -> Slicing:
    """The first, unless it fails to convince the network and another clearly does."""
    first = next(slicings)
    if first.confidence >= _CONVINCING:
        return first
    rival = max(slicings, key=lambda slicing: slicing.confidence, default=first)
    return rival if rival.confidence >= max(_CONVINCING, first.confidence + _LEAD) else first


def _slicings(volume: Volume, frame: ProbeFrame, plane_axis: int | None, score: Score) -> Iterator[Slicing]:
    """The ways in which the spine may run in one frame, the likeliest first."""
    if own := _own_stack(volume, frame):
        yield from _of_stack(*own, frame, plane_axis, score)
        return
    first, second = sides = frame.skin.axes[:2]
    if plane_axis is not None:
        yield _cut_planes(volume, frame, sides[1 - _side_along(volume, frame, plane_axis)], score)
    elif np.ptp(frame.skin.echoes.surface @ second) < _SHORTEST_SWEEP_MM:
        yield _cut_planes(volume, frame, first, score)
    else:
        both = [_cut_planes(volume, frame, side, score) for side in sides]
        yield max(both, key=lambda cuts: round(cuts.confidence, 1))
        for angle in np.radians([30, 60, 120, 150]):
            yield _cut_planes(volume, frame, np.cos(angle) * first + np.sin(angle) * second, score)


def _of_stack(
    stack: Stack, doubt: str | None, frame: ProbeFrame, plane_axis: int | None, score: Score
) -> Iterator[Slicing]:
    """The probe's own planes, and then those across them."""
    own, obstacle = _own_planes(stack, frame.skin.echoes, score, doubt), _obstacle_to_cutting(stack)
    if obstacle and plane_axis == stack.lateral:
        own.warnings.append(f"The native planes were kept, not cut across as asked: {obstacle}.")
    if obstacle or plane_axis != stack.lateral:
        yield own
    if obstacle or plane_axis == stack.axis:
        return
    if stack.fan:
        dome = find_skin(Echoes(stack.scan_converted(frame.skin.echoes.filled)), stack.central_frame[:, 1])
        if dome is None:
            yield own
            return
        frame = ProbeFrame.on(dome)
    along = frame.skin.axes[_side_along(stack.volume, frame, stack.axis)]
    yield replace(_cut_planes(stack.volume, frame, along, score), geometry=own.geometry)


def _own_stack(volume: Volume, frame: ProbeFrame) -> tuple[Stack, str | None] | None:
    """The slices, if they are what the probe saw or cannot be cut anew, and why they give no depth."""
    skin, beam = frame.skin, Beam.nearest(volume, frame.skin.down)
    axis = min(other_axes(beam.axis), key=lambda axis: _stacking_order(volume, frame, axis))
    side = _side_along(volume, frame, axis)
    tilt, roll, yaw = (
        abs(way @ direction_of(volume, other))
        for way, other in ((skin.down, axis), (skin.down, 3 - axis - beam.axis), (skin.axes[1 - side], axis))
    )
    is_steady = bool(volume.fan) or frame.is_level_along(side)
    is_sparse = volume.known[axis] and volume.spacing[axis] > min(_WIDEST_GAP_MM, 5 * volume.spacing.min())
    is_solid = not (volume.fan or is_sparse or volume.ijk.shape[axis] < FEWEST_SLICES)
    has_gaps = skin.echoes.has_gaps(skin.places @ skin.axes + 3 * skin.down)
    if is_solid and (tilt > _SAME_AXIS or yaw > _SAME_SIDE or has_gaps or not is_steady):
        return None
    stack = Stack(volume, beam, axis, is_steady)
    # Lettering or a second pane can mislead the frame. Two sides of an arc that are found alike prove it upright.
    if volume.fan or ((outline := stack.geometry.outline) and outline.is_arc and outline.sides_seen == 2):
        return stack, None
    if not is_solid:
        return stack, _SLANTED if roll > 2 * _SAME_AXIS else None
    across = frame.sections[1 - side]
    is_face = (across.bowl and not across.is_lost) or frame.is_level_along(1 - side)
    return (stack, None) if roll < _SAME_AXIS and is_face else None


def _side_along(volume: Volume, frame: ProbeFrame, axis: int) -> int:
    return int(np.abs(frame.skin.axes[:2] @ direction_of(volume, axis)).argmax())


def _stacking_order(volume: Volume, frame: ProbeFrame, axis: int) -> tuple[object, ...]:
    """A probe's planes show its arc, and are fewer and farther apart than their pixels."""
    count, in_plane = volume.ijk.shape[axis], volume.spacing[other_axes(axis)]
    crosses_arc = frame.sections[_side_along(volume, frame, axis)].bowl is not None
    stretch = round(in_plane.max() / in_plane.min(), 2)
    return count >= FEWEST_SLICES, crosses_arc, stretch, count, ras_order(volume, axis)


def _obstacle_to_cutting(stack: Stack) -> str | None:
    gap = stack.gap_mm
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


def _cut_planes(volume: Volume, frame: ProbeFrame, along: np.ndarray, score: Score) -> Slicing:
    echoes, beam, doubt = frame.skin.echoes, Beam.nearest(volume, frame.skin.down), frame.doubt(along)
    scaled = all(echoes.filled.known) and echoes.unit == 1
    cuts = Cuts(frame, along, _PIXEL_MM, scaled, has_face=doubt is None)
    axis, spacing = nearest_axis(volume, cuts.axes[1], other_axes(beam.axis)), (_PIXEL_MM,) * 2 if scaled else None
    reslicer = Reslicer(echoes.filled)
    return Slicing(beam, axis, "cartesian", cuts.planes, cuts.sector, spacing, reslicer, True, score, doubt)
