"""How far the probe has moved along the spine, from its poses or else from the pictures alone."""

from dataclasses import replace
from functools import lru_cache
from math import sqrt

import numpy as np
from scipy import ndimage

from ...imaging.plane import Plane
from ...imaging.sector import Sector
from ...imaging.views import SAGITTAL_VIEWS, TRANSVERSE_VIEWS
from ..frame_analysis import FrameAnalysis
from ..targets.detection import millimetre

REACH_MM = 500.0  # either way from the start: longer than any lumbar spine, even where distances are misjudged
_SPINE_DEPTH_MM = 45.0
_FRAMES_PER_AXIS = 4  # the axis is a mean over the sweep, and changes slowly
_ALIGNED = np.cos(np.radians(30))

_CELL_MM, _SHIFTS_ACROSS, _SHIFTS_DOWN = 0.75, 14, 3  # the shifts are in cells, either way
_AND_BESIDE = np.array([[-1], [0], [1]])
_KEY_EVERY_MM = 4.0
_NEIGHBOURS = 2  # keys that one frame can pass; any further, and the bone above a gap is taken for the one below
# Pictures are compared by their normalised cross-correlation (NCC), as a share of the best that the noise allows.
_SAME_PLACE, _UNRELATED = 0.85, 0.35
# From one frame to the next, and on average over a few. Below either the probe has outrun the pictures.
_FOLLOWED, _KEPT_UP = 0.45, 0.7
# One level can look much like the next: on the validation spines, up to 0.89. So a probe that is put down again must
# show a picture that is more like the last ones than that, and much less like any from elsewhere.
_RECOGNISED, _LEAD, _ELSEWHERE_MM = 0.9, 0.2, 20.0
# Less will do once three levels have been passed, if the lead over them shows that this back's levels do differ.
_RESEMBLED, _AMPLE_LEAD, _THREE_LEVELS_MM = 0.75, 0.4, 100.0
_MM_PER_DECORRELATION = 20.0  # across the spine, pictures differ in proportion to the distance between them
_LONGEST_STEP_MM = 10.0
_AT_REST_MM, _UNEXPLAINED_MM = 2.0, 5.0  # the second allows for a tracker that is 0.1 s ahead of the pictures
_NCC_AT_REST = 0.6  # a resting probe gave 0.74 or more on the validation spines
_SOON_S, _SMALL_STEP_MM = 0.055, 2.0  # a fast stream shows a slow hand more often than the count needs
BREAK_S = 0.3  # in a longer one the probe may have gone anywhere


class TrackedOdometer:
    """Projects the probe on the spine's axis, which is the mean of what the views so far say of it."""

    def __init__(self, analysis: FrameAnalysis) -> None:
        plane = analysis.plane
        self.position, self._depth = 0.0, _bone_depth_mm(analysis)
        self.axis = _across(plane) if analysis.sagittal else plane.normal
        self._origin, self._first_axis = plane.to_ras(np.array([0, self._depth * millimetre(plane)])), self.axis
        self._directions, self._frames = np.zeros((3, 3)), 0

    def advance(self, analysis: FrameAnalysis, time: float) -> bool:
        """Whether the probe could be followed: not on another back, nor if the first views were misread."""
        plane, views = analysis.plane, analysis.result.views
        for direction, family in ((_across(plane), SAGITTAL_VIEWS), (plane.normal, TRANSVERSE_VIEWS)):
            self._directions += sum(views[name] for name in family) ** 2 * direction[:, None] * direction
        if self._frames % _FRAMES_PER_AXIS == 0:
            axis = np.linalg.eigh(self._directions)[1][:, -1]
            self.axis = axis * np.sign(axis @ self._first_axis)
        self._frames += 1
        if analysis.detections:
            self._depth += 0.1 * (analysis.detections[0].target[1] / millimetre(plane) - self._depth)
        moved = plane.to_ras(np.array([0, self._depth * millimetre(plane)])) - self._origin
        self.position = float(moved @ self.axis)
        return bool(self.axis @ self._first_axis > sqrt(0.5) and moved @ moved < REACH_MM**2)

    def heading(self, plane: Plane) -> int | None:
        """The sign of the plane's u along the way, 0 if the plane crosses it, and None if it is oblique."""
        along = float(_across(plane) @ self.axis)
        return round(along) if abs(along) > _ALIGNED else 0 if abs(plane.normal @ self.axis) > _ALIGNED else None


class PictureOdometer:
    """Keeps a chain of key pictures along the way, and finds the probe on it: so a pause or a reversal counts nothing.

    Along the spine, distance is the picture's shift. Across it, distance is judged from how much the picture has
    changed, which is rough but does not depend on the hand's speed.
    """

    def __init__(self, analysis: FrameAnalysis, time: float) -> None:
        self.position, self.sagittal = 0.0, analysis.sagittal
        self._geometry = replace(analysis.plane, pixels=np.empty((0, 0), np.uint8))
        self._bottom_mm = _bone_depth_mm(analysis) + 22
        self._last = _shifted_patches(analysis.plane, self._bottom_mm)[_SHIFTS_DOWN, _SHIFTS_ACROSS].copy()
        self._keys, self._positions, self._at = [self._last], [0.0], 0
        self._ceiling, self._pace, self._speed, self._followed = 0.75, 1.0, 0.0, time

    def advance(self, analysis: FrameAnalysis, time: float) -> bool:
        """Whether the probe could be followed. If not, it may still be recognised on a later frame."""
        elapsed, before = time - self._followed, self.position
        if 0 < elapsed < _SOON_S and self._speed * elapsed < _SMALL_STEP_MM:
            return True
        plane = analysis.plane
        if self._geometry.scaled and not plane.scaled:  # if the doubt about the scale is right, nothing will match
            plane = replace(self._geometry, pixels=plane.pixels)
        shifted = _shifted_patches(plane, self._bottom_mm)
        if shifted.shape[-1] != len(self._last):  # another probe or depth setting
            return False
        if not self._find(shifted, elapsed):
            return False
        self._last, self._followed = shifted[_SHIFTS_DOWN, _SHIFTS_ACROSS].copy(), time
        if 0 < elapsed <= BREAK_S:
            self._speed += 0.3 * (abs(self.position - before) / elapsed - self._speed)
        return abs(self.position) < REACH_MM

    def heading(self, plane: Plane) -> int | None:
        return int(self.sagittal)

    def _find(self, shifted: np.ndarray, elapsed: float) -> bool:
        """Places the probe among the nearest keys. After a break, it must plainly be where it was."""
        (step,), (slid,) = _match(shifted, [self._last])
        pace = self._pace + 0.3 * (step / self._ceiling - self._pace)
        soon = 0 <= elapsed <= BREAK_S and self._speed * elapsed <= _LONGEST_STEP_MM
        unbroken = soon and step >= _FOLLOWED * self._ceiling and pace >= _KEPT_UP
        if unbroken:
            self._pace, self._ceiling = pace, self._ceiling + 0.4 * max(step - self._ceiling, 0)
        near = slice(max(self._at - _NEIGHBOURS, 0), self._at + _NEIGHBOURS + 1) if unbroken else slice(0, None)
        ncc, shifts = _match(shifted, self._keys[near])
        ncc, step = ncc / self._ceiling, step / self._ceiling
        places, from_last = np.array(self._positions[near]), self.position
        if self.sagittal:
            places, from_last = places + shifts, from_last + float(slid)
        if unbroken and self.sagittal:  # a key that says otherwise has met the next lamina
            ncc[np.abs(places - from_last) > _KEY_EVERY_MM] = 0
        elif not unbroken:
            if not _is_same_place(np.r_[ncc, step], np.r_[places, from_last], self.position):
                return False
            if step >= ncc.max():
                self.position = from_last
                return True
        best, picture = int(ncc.argmax()), shifted[_SHIFTS_DOWN, _SHIFTS_ACROSS].copy()
        if not self.sagittal:
            self._at = near.start + best
            return self._pass(picture, float(ncc[best]))
        self._slide(picture, float(places[best]) if ncc[best] > _FOLLOWED else from_last, float(ncc[best]))
        return True

    def _slide(self, picture: np.ndarray, position: float, ncc: float) -> None:
        self.position, self._at = position, int(np.abs(np.array(self._positions) - position).argmin())
        if position > self._positions[-1] + _KEY_EVERY_MM:
            self._extend(picture, 1)
        elif position < self._positions[0] - _KEY_EVERY_MM:
            self._extend(picture, -1)
        elif ncc < _SAME_PLACE:  # the probe is being tilted or turned
            self._keys[self._at], self._positions[self._at] = picture, position

    def _pass(self, picture: np.ndarray, ncc: float) -> bool:
        below, above = self._at, len(self._keys) - 1 - self._at
        way, to_end = (1, above) if above <= below else (-1, below)
        is_new = ncc < _KEPT_UP if to_end else ncc < _SAME_PLACE
        if is_new and to_end > _NEIGHBOURS:
            return False
        if is_new:
            self.position = self._positions[-1 if way > 0 else 0] + way * _MM_PER_DECORRELATION * (1 - ncc)
            self._extend(picture, way)
        else:
            self.position = self._positions[self._at]
        return True

    def _extend(self, picture: np.ndarray, way: int) -> None:
        self._at = len(self._keys) if way > 0 else 0
        self._keys.insert(self._at, picture)
        self._positions.insert(self._at, self.position)


def contradicts_poses(before: Plane, after: Plane, analysis: FrameAnalysis) -> bool:
    """Whether the picture has moved while the tracked probe has not, or has failed to move as the probe did."""
    depth = _bone_depth_mm(analysis)
    earlier, later = (_shifted_patches(plane, 4 * round(depth / 4) + 22) for plane in (before, after))  # cached
    if earlier.shape != later.shape:
        return False
    (ncc,), (slid,) = _match(later, [earlier[_SHIFTS_DOWN, _SHIFTS_ACROSS]])
    points = np.array([[-20, depth], [20, depth], [0, 10]])
    moved, unexplained = (
        np.linalg.norm(after.to_ras(points) - before.to_ras(np.add(points, (shift, 0))), axis=1) for shift in (0, slid)
    )
    if moved.max() < _AT_REST_MM:
        return bool(ncc < _NCC_AT_REST or abs(slid) > 2 * _AT_REST_MM)
    return bool(ncc >= _SAME_PLACE and unexplained.min() > _UNEXPLAINED_MM)


def _is_same_place(ncc: np.ndarray, places: np.ndarray, last: float) -> bool:
    best = ncc.argmax()
    lead = ncc[best] - ncc[np.abs(places - places[best]) > _ELSEWHERE_MM].max(initial=_UNRELATED)
    is_plain = ncc[best] >= _RECOGNISED and lead >= _LEAD
    is_plain |= ncc[best] >= _RESEMBLED and lead >= _AMPLE_LEAD and np.ptp(places) >= _THREE_LEVELS_MM
    return bool(is_plain and abs(places[best] - last) <= _LONGEST_STEP_MM)


def _across(plane: Plane) -> np.ndarray:
    assert plane.plane_to_ras is not None
    across = plane.plane_to_ras[:, 0]
    return across / sqrt(across @ across)


def _bone_depth_mm(analysis: FrameAnalysis) -> float:
    depths = analysis.plane.from_pixel(analysis.result.bone_pixels)[:, 1]
    return float(np.median(depths)) / millimetre(analysis.plane) if len(depths) else _SPINE_DEPTH_MM


def _shifted_patches(plane: Plane, bottom_mm: float) -> np.ndarray:
    """[shift down, shift across, unit vector]: the tissue and bone, without the speckle, the layers and the gain."""
    assert plane.sector is not None
    matrix = tuple(plane.plane_to_pixel.ravel().tolist())
    values = plane.pixels.take(_patch_pixels(plane.sector, matrix, plane.pixels.shape, millimetre(plane), bottom_mm))
    (blur_down, _, mean_down), (_, detail_across, mean_across) = map(_filters, values.shape)
    values = blur_down @ values @ detail_across.T
    contrast = mean_down @ np.abs(values) @ mean_across.T
    # Evened out, or the bones, which repeat, would drown the tissue, which does not.
    values /= contrast + contrast.mean() / 2 + 1e-3
    size = values.shape[0] - 2 * _SHIFTS_DOWN, values.shape[1] - 2 * _SHIFTS_ACROSS
    views = np.lib.stride_tricks.sliding_window_view(values, size)[..., ::2, ::2]
    views = views.reshape(*views.shape[:2], -1)
    views *= (1 / (np.sqrt(np.einsum("...i,...i", views, views)) + np.float32(1e-6)))[..., None]
    return views


@lru_cache(maxsize=8)
def _filters(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A blur, the same without slow changes, and a wide mean. As matrices they take a third of the time."""
    blur = ndimage.gaussian_filter1d(np.eye(size, dtype=np.float32), 1.8, axis=0, truncate=2.5)
    detail = blur - ndimage.uniform_filter1d(blur, 21, axis=0)
    return blur, detail, ndimage.uniform_filter1d(np.eye(size, dtype=np.float32), 15, axis=0)


@lru_cache(maxsize=4)
def _patch_pixels(
    sector: Sector, plane_to_pixel: tuple[float, ...], shape: tuple[int, int], unit: float, bottom_mm: float
) -> np.ndarray:
    """Flat indices. Past the sector's edge the last beam is repeated, because an edge would look like no motion."""
    half_width = 30 if sector.curvature else 24
    top = max(bottom_mm - 60, 4)
    u, v = np.arange(-half_width, half_width + 0.1, _CELL_MM), np.arange(top, max(bottom_mm, top + 20), _CELL_MM)
    beam = sector.plane_to_beam(np.stack(np.meshgrid(u, v), axis=-1) * unit).clip(0.03, 0.97)
    matrix = np.reshape(plane_to_pixel, (2, 3))
    pixels = (sector.beam_to_plane(beam) @ matrix[:, :2].T + matrix[:, 2]).round().astype(int)
    return np.ravel_multi_index((pixels[..., 1], pixels[..., 0]), shape, mode="clip")


def _match(shifted: np.ndarray, keys: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the best NCC with each key over the shifts, and how far the probe has then moved towards u."""
    across = (shifted.reshape(-1, shifted.shape[-1]) @ np.array(keys).T).reshape(*shifted.shape[:2], -1).max(axis=0)
    best = across[1:-1].argmax(axis=0) + 1
    before, peak, after = across[best + _AND_BESIDE, np.arange(len(keys))]
    between = ((before - after) / (2 * np.minimum(before - 2 * peak + after, -1e-6))).clip(-1, 1)
    return peak, (_SHIFTS_ACROSS - best - between) * _CELL_MM
