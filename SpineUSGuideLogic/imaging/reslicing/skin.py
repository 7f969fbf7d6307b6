"""The skin of a volume that has no planes of its own: the smooth, bright surface at which its echoes begin."""

from dataclasses import dataclass

import numpy as np

from ..sector_finding.edges import FAINT
from ..sector_finding.near_field import starts_at_face
from ..sector_finding.sector_fit import spread
from ..volume import Volume, other_axes
from .axes import Beam, direction_of, unit, usual_sign
from .rays import coarse_echoes, first_echoes
from .stack import Stack

_RAYS_A_SIDE = 112
_SNAP = np.radians(2.5)  # a direction this near to a voxel axis is that axis, within what the fit can tell
_SEEDS = 10


@dataclass(frozen=True, eq=False)
class Skin:
    """Points are (N, 3) in RAS."""

    down: np.ndarray
    entries: np.ndarray  # where echoes begin: on the skin, or on the sides of the scanned region
    face: np.ndarray  # those on the fitted surface
    body: np.ndarray  # a sample of the scanned region
    depth: float  # from the skin to the end of the volume
    pitch: float  # between entries
    tolerance: float  # of their heights
    has_face: bool = True


def skin_of_stack(stack: Stack) -> Skin:
    """The path of the probe's face."""
    sector = stack.geometry.sector
    assert sector is not None
    planes = [plane for index in spread(stack.count, 160) if (plane := stack.planes[index]).sector] or stack.planes
    arc = sector.beam_to_plane(np.stack([np.linspace(0, 1, 65), np.zeros(65)], axis=1))
    face = np.concatenate([plane.to_ras(arc) for plane in planes])
    inside = sector.beam_to_plane(np.stack(np.meshgrid(*[np.linspace(0, 1, 17)] * 2), axis=-1)).reshape(-1, 2)
    body = np.concatenate([plane.to_ras(inside) for plane in planes])
    pitch = max(sector.half_width / 32, stack.gap_mm(0) * max(1, stack.count / 160))
    down = unit(stack.central_frame[:, 1])
    return Skin(down, face, face, body, sector.depth, pitch, 0.1, stack.geometry.has_face)


def fit_skin(volume: Volume, beam: Beam, mm: float) -> Skin | None:
    """None if no surface is found. `mm` is the length of a millimetre in RAS, or a guess at it."""
    echoes, coarse, background = coarse_echoes(volume)
    lit = np.nonzero(echoes > FAINT)
    body = volume.to_ras(np.stack([index[found] for index, found in zip(coarse, lit, strict=True)], axis=1))
    lateral = other_axes(beam.axis)
    indices = [spread(volume.ijk.shape[axis], _RAYS_A_SIDE) for axis in lateral]
    depths, brightness = first_echoes(volume, beam, indices, background)
    hit = ~np.isnan(depths)
    if hit.sum() < 30 or len(body) < 30:
        return None
    ijk = np.empty((hit.sum(), 3))
    ijk[:, lateral] = np.stack(np.meshgrid(*indices, indexing="ij"), axis=-1)[hit]
    ijk[:, beam.axis] = depths[hit] if beam.sign > 0 else volume.ijk.shape[beam.axis] - 1 - depths[hit]
    entries = volume.to_ras(ijk)
    order = np.lexsort(entries.round(3).T)  # so that the order of storage does not matter
    entries, brightness, depths = entries[order], brightness[hit][order], depths[hit][order]

    pitch = max(volume.spacing[axis] * max(1, volume.ijk.shape[axis] / _RAYS_A_SIDE) for axis in lateral)
    tolerance = max(0.4 * mm, 0.8 * volume.spacing[beam.axis])
    axis_down = direction_of(volume, beam.axis) * beam.sign
    on_face = _best_surface(entries, brightness, axis_down, max(3 * pitch, 3 * mm), 2 * tolerance)
    if on_face is None:
        return None
    face = entries[on_face]
    down = _normal(face, axis_down)
    down = axis_down if down @ axis_down > np.cos(_SNAP) else down
    is_cut_off = (depths[on_face] < 0.25).mean() > 0.5 and not _starts_layered(volume, beam)
    depth = _distance_to_exit(volume, face[np.linalg.norm(face - face.mean(axis=0), axis=1).argmin()], down)
    return Skin(down, entries, face, body, depth, pitch, tolerance, not is_cut_off) if depth > 8 * tolerance else None


def level_axes(down: np.ndarray) -> np.ndarray:
    """Two unit vectors (2, 3) square to `down` and to each other."""
    first = unit(np.cross(down, np.eye(3)[np.abs(down).round(4).argmin()]))
    return np.stack([first, np.cross(down, first)])


def footprint_axes(skin: Skin, volume: Volume) -> list[np.ndarray]:
    """The directions of the sides of the smallest rectangle around the skin, the longer first."""
    angles = np.radians(np.arange(0, 180, 0.5))
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1) @ level_axes(skin.down)
    lengths = np.ptp(skin.face[:: len(skin.face) // 4000 + 1] @ directions.T, axis=0).reshape(2, -1)
    best = lengths.prod(axis=0).argmin()
    longer = directions.reshape(2, -1, 3)[lengths[:, best].argmax(), best]
    for axis in range(3):
        level = direction_of(volume, axis) - (direction_of(volume, axis) @ skin.down) * skin.down
        if np.linalg.norm(level) > 0.5 and abs(unit(level) @ longer) > np.cos(_SNAP):
            longer = unit(level)
    return [direction * usual_sign(direction) for direction in (longer, np.cross(skin.down, longer))]


def _best_surface(
    entries: np.ndarray, brightness: np.ndarray, down: np.ndarray, radius: float, tolerance: float
) -> np.ndarray | None:
    """Grows a quadric from several seeds. The sides of a fan are smooth too, but steeper and darker than the skin."""
    across, heights = entries @ level_axes(down).T, entries @ down
    appeal = brightness.astype(float) ** 2
    shallow = heights <= np.quantile(heights, 0.4)
    centre = np.average(across[shallow], axis=0, weights=appeal[shallow])
    nearest_first = np.argsort(np.linalg.norm(across - centre, axis=1).round(4), kind="stable")
    best, best_merit = None, 0.0
    for seed in nearest_first[(np.linspace(0, 0.7, _SEEDS) ** 3 * len(entries)).astype(int)]:
        members = _grow(across - across[seed], heights, radius, tolerance)
        if members is not None:
            merit = appeal[members].sum() * (_normal(entries[members], down) @ down) ** 6
            best, best_merit = (members, merit) if merit > best_merit else (best, best_merit)
    return best


def _grow(across: np.ndarray, heights: np.ndarray, radius: float, tolerance: float) -> np.ndarray | None:
    x, y = across.T
    terms, distances = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1), np.hypot(x, y)
    members = distances < radius
    members &= np.abs(heights - np.median(heights[members])) < radius
    for _ in range(12):
        if members.sum() < 12:
            return None
        used = terms[members]
        surface = np.linalg.lstsq(used.T @ used, used.T @ heights[members], rcond=None)[0]
        radius *= 1.45
        members = (np.abs(terms @ surface - heights) < tolerance) & (distances < radius)
    return members if members.sum() >= 12 else None


def _normal(points: np.ndarray, towards: np.ndarray) -> np.ndarray:
    normal = np.linalg.eigh(np.cov(points.T))[1][:, 0]
    return normal if normal @ towards > 0 else -normal


def _starts_layered(volume: Volume, beam: Beam) -> bool:
    upright = np.moveaxis(volume.ijk, beam.axis, 0)[:: beam.sign]
    return starts_at_face(upright[:, :, upright.shape[2] // 2]) or starts_at_face(upright[:, upright.shape[1] // 2])


def _distance_to_exit(volume: Volume, start: np.ndarray, down: np.ndarray) -> float:
    """To the far end of the volume's box along `down`."""
    corners = np.stack(np.meshgrid(*[(-0.5, count - 0.5) for count in volume.ijk.shape]), axis=-1).reshape(-1, 3)
    steps = np.linalg.solve(volume.ijk_to_ras[:3, :3], down)
    axis = np.abs(steps * volume.spacing).argmax()
    here = np.linalg.solve(volume.ijk_to_ras, np.append(start, 1))[axis]
    return float(((corners[:, axis] - here) / steps[axis]).max())
