"""Hafiane et al. 2017: confident windows, their consistency in space and time, and a contour from the winning box."""

from collections import deque
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ...imaging.features.snake import box_contour, evolve_contour, gradient_vector_flow, phase_edges
from ...imaging.plane import Plane
from ...models.nerve.nerve_model import NerveModel
from ...models.nerve.patch_cnn import PATCH, STRIDE
from .outline import Outline, outline_of

FRAMES = 10  # of the temporal sum
SHARPENING = 3  # a power: training with even classes overstates a nerve's odds, and so its extent
_REGION, _COARSER = 48, 2  # the contour's grid around the box: its cells, and the picture's pixels in each
_WITHOUT_PHASE = 0.5  # the weight of a probability edge that has no phase edge on it


class Published:
    """It gives one nerve at most, and no vessels."""

    def __init__(self, model: NerveModel) -> None:
        self._model, self._counts = model, deque[np.ndarray](maxlen=FRAMES)
        self._number, self._last = 0, np.full((1, 2), np.inf)
        self.picture = self.probabilities = self.centre = np.zeros((0, 0))  # of the last frame

    def still(self, plane: Plane) -> list[Outline]:
        self._counts.clear()
        return self.follow(plane, 0.0)

    def follow(self, plane: Plane, time: float) -> list[Outline]:
        if not self.localise(plane):
            return []
        if np.abs(self.centre - self._last).max() > PATCH:
            self._number += 1
        self._last = self.centre
        contour = nerve_contour(self.picture, self.probabilities, self.centre)
        confidence = float(self.probabilities[*(self.centre[::-1] // STRIDE).astype(int)])
        return list(filter(None, [self.outline(plane, contour, confidence)]))

    def localise(self, plane: Plane) -> bool:
        """Whether there is a nerve. If so, `centre` is its box's (column, row) in the picture."""
        picture, thresholds = self._model.picture(plane), self._model.card.thresholds
        self.picture, self.probabilities = picture[0].numpy(), self._model.probabilities(picture)[0, 0].numpy()
        if self._counts and self._counts[0].shape != self.probabilities.shape:
            self._counts.clear()
        self._counts.append(overlapping_windows(self.probabilities >= thresholds["confidence"]))
        consistency = np.mean(self._counts, axis=0)
        best = np.unravel_index(np.argmax(consistency + 1e-3 * self.probabilities), consistency.shape)
        self.centre = (np.array(best[::-1]) + 0.5) * STRIDE - 0.5
        return bool(consistency[best] >= thresholds["windows"])

    def outline(self, plane: Plane, contour: np.ndarray, confidence: float = 1.0) -> Outline | None:
        inside = Image.new("L", self.picture.shape[::-1])
        ImageDraw.Draw(inside).polygon(contour.round().ravel().tolist(), 1)
        return outline_of(plane, np.asarray(inside) - 0.5, self._number, "nerve", confidence)


def overlapping_windows(confident: np.ndarray) -> np.ndarray:
    """For each window, how many confident ones cover half of it or more."""
    return ndimage.correlate(confident.astype(np.float32), _half_overlaps(), mode="constant")


def nerve_contour(picture: np.ndarray, probabilities: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The phase-based probabilistic GVF contour. The paper only cites its edge map, so this one is ours."""
    corner = centre - _COARSER * (_REGION - 1) / 2
    smooth = ndimage.uniform_filter(picture, 3)
    region = ndimage.affine_transform(smooth, [_COARSER] * 2, corner[::-1], (_REGION, _REGION), order=1, mode="nearest")
    likely = ndimage.affine_transform(
        probabilities, [_COARSER / STRIDE] * 2, (corner[::-1] + 0.5) / STRIDE - 0.5, (_REGION, _REGION), order=1
    )
    likely = ndimage.gaussian_filter((likely / max(likely.max(), 1e-6)) ** SHARPENING, 1.0)
    edges = np.hypot(*np.gradient(likely)) * (_WITHOUT_PHASE + phase_edges(region))
    start = box_contour(np.full(2, (_REGION - 1) / 2), PATCH / _COARSER)
    return corner + _COARSER * evolve_contour(start, gradient_vector_flow(edges))


@cache
def _half_overlaps() -> np.ndarray:
    shared = PATCH - STRIDE * np.abs(np.arange(-(PATCH // STRIDE // 2), PATCH // STRIDE // 2 + 1))
    return (np.outer(shared, shared) >= PATCH**2 / 2).astype(np.float32)
