"""How far the probe has moved along the spine, from its poses or else from the pictures alone."""

from math import inf

import numpy as np
from scipy import ndimage

from ...imaging.plane import Plane
from ..detection import millimetre
from ..frame_analysis import FrameAnalysis

_SPINE_DEPTH_MM = 45.0
_CELL_MM, _HALF_WIDTH, _SHIFTS = 1.5, 18, 7  # the last two in cells
_USUAL_SPEED = 20.0  # mm/s, which stands in for the distance between transverse pictures
_SAME_PLACE, _RECOGNISED = 0.9, 0.55  # correlations
_ONWARDS, _UNLIKE = 0.012, 0.1
_LOST_S = 0.7


class TrackedOdometer:
    def __init__(self) -> None:
        self.position, self.lost = 0.0, False
        self._point: np.ndarray | None = None
        self._axis: np.ndarray | None = None
        self._depth = _SPINE_DEPTH_MM

    def advance(self, reading: FrameAnalysis, time: float) -> int:
        """Returns the sign of the plane's u along the way, or 0 if the plane crosses it."""
        plane = reading.plane
        assert plane.plane_to_ras is not None
        across = plane.plane_to_ras[:, 0] / np.linalg.norm(plane.plane_to_ras[:, 0])
        axis = across if reading.sagittal else plane.normal
        if self._axis is not None:  # the spine does not turn as fast as a probe, or as a view can be misread
            axis = max((across, -across, plane.normal, -plane.normal), key=lambda each: each @ self._axis)
        if reading.detections and self._point is not None:
            self._depth += 0.1 * (reading.detections[0].target[1] - self._depth)
        point = plane.to_ras(np.array([0, self._depth]))
        self._axis = axis if self._axis is None else 0.9 * self._axis + 0.1 * axis
        self._axis /= np.linalg.norm(self._axis)
        self.position += 0 if self._point is None else float((point - self._point) @ self._axis)
        self._point = point
        return round(float(across @ axis))


class PictureOdometer:
    """Keeps a chain of pictures along the way, and finds the probe on it: so a pause or a reversal counts nothing."""

    def __init__(self, sagittal: bool) -> None:
        self.position, self.lost, self.sagittal = 0.0, False, sagittal
        self._usual = _SAME_PLACE  # of a new picture to the last
        self._chain: list[tuple[float, np.ndarray]] = []
        self._at, self._recognised, self._added, self._depth = 0, inf, 0.0, 0.0

    def advance(self, reading: FrameAnalysis, time: float) -> int:
        plane = reading.plane
        if not self._chain:
            bone = plane.from_pixel(reading.result.bone_pixels)[:, 1]
            self._depth = float(np.median(bone)) / millimetre(plane) if len(bone) else _SPINE_DEPTH_MM
            self._chain, self._recognised, self._added = [(0.0, _patch(plane, self._depth))], time, time
            return int(self.sagittal)
        patch = _patch(plane, self._depth)
        nearby = range(max(self._at - 3, 0), min(self._at + 4, len(self._chain)))
        matches = [(*_match(self._chain[index][1], patch), index) for index in nearby]
        # Across the spine, neighbouring pictures differ little, and going on is likelier than going back.
        likeness, shift, at = max(matches, key=lambda each: each[0] + _ONWARDS * each[2] * (not self.sagittal))
        if not self.sagittal and at < len(self._chain) - 1 and likeness < self._usual - _UNLIKE:
            at = min(self._at + 1, len(self._chain) - 1)
        elif at == len(self._chain) - 1:
            self._usual += 0.1 * (min(likeness, _SAME_PLACE) - self._usual)
        if likeness < _RECOGNISED:
            self.lost = time - self._recognised > _LOST_S
            if self.lost or not 0 < time - self._recognised < 0.3:  # only a probe that stayed on the skin is followed
                return int(self.sagittal)
        self._at, self._recognised = at, time
        self.position = self._chain[at][0] + shift * self.sagittal
        first, last = self._chain[0][0], self._chain[-1][0]
        if self.sagittal:
            beyond = 1 if self.position > last + 3 else -1 if self.position < first - 3 else 0
        else:
            beyond = 0 if likeness > _SAME_PLACE else 1 if at == len(self._chain) - 1 else -int(at == 0 and last > 15)
            self.position += beyond * _USUAL_SPEED * min(time - self._added, 0.2)
        if beyond:
            self._at, self._added = len(self._chain) if beyond > 0 else 0, time
            self._chain.insert(self._at, (self.position, patch))
        return int(self.sagittal)


def _patch(plane: Plane, depth_mm: float) -> np.ndarray:
    """The tissue and bone around the spine's depth, without the speckle, the layers and the gain."""
    u = np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1, 0.5) * _CELL_MM
    v = np.arange(max(depth_mm - 30, 6), depth_mm + 24, _CELL_MM / 2)
    pixels = plane.to_pixel(np.stack(np.meshgrid(u, v), axis=-1) * millimetre(plane)).round().astype(int)
    values = plane.pixels[
        pixels[..., 1].clip(0, len(plane.pixels) - 1), pixels[..., 0].clip(0, plane.pixels.shape[1] - 1)
    ]
    values = ndimage.gaussian_filter(values.astype(np.float32), 1.6)[::2, ::2]
    return values - ndimage.uniform_filter1d(values, 15, axis=1)


def _match(earlier: np.ndarray, patch: np.ndarray) -> tuple[float, float]:
    """The best correlation over sideways shifts, and how far the probe has moved towards u for it."""
    middle = patch[:, _SHIFTS:-_SHIFTS]
    windows = np.lib.stride_tricks.sliding_window_view(earlier, middle.shape[1], axis=1)
    norms = np.sqrt(np.einsum("vsu,vsu->s", windows, windows) * np.square(middle).sum()) + 1e-6
    likeness = np.einsum("vsu,vu->s", windows, middle) / norms
    best = int(likeness[1:-1].argmax()) + 1
    before, peak, after = likeness[best - 1 : best + 2].tolist()
    between = np.clip((before - after) / (2 * min(before - 2 * peak + after, -1e-6)), -1, 1)
    return peak, float(best + between - _SHIFTS) * _CELL_MM
