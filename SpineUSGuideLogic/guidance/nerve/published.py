"""Hafiane et al. 2017: confident windows, their consistency in space and time, and a contour from the winning box."""

from collections import deque

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from ...imaging.features.snake import box_contour, evolve_contour, gradient_vector_flow, phase_edges
from ...imaging.picture import to_pictures
from ...imaging.plane import Plane
from ...models.nerve.nerve_model import NerveModel
from ...models.nerve.patch_cnn import PATCH, STRIDE
from .close_up import view_of
from .outline import Outline, outline_of

FRAMES = 10  # of the temporal sum
SHARPENING = 3  # a power: training with even classes overstates a nerve's odds, and so its extent
_REGION, _COARSER = 48, 2  # the contour's grid around the box: its cells, and the picture's pixels in each
_BOX_SHARE = 0.6  # of the contour's grid, for the user's own box
_OVAL, _OVAL_SOFTNESS = 0.85, 0.15  # of that box: people draw it a little loosely
_WITHOUT_PHASE = 0.5  # the weight of a probability edge that has no phase edge on it


class PaperDetector:
    """The published method gives one nerve at most, and no vessels."""

    is_unfamiliar = False  # the paper has no such test

    def __init__(self, model: NerveModel) -> None:
        self._model, self._counts = model, deque[np.ndarray](maxlen=FRAMES)
        self._number, self._last = 0, np.full((1, 2), np.inf)
        self.picture = self.probabilities = self.centre = np.zeros((0, 0))  # of the last frame

    def follow(self, plane: Plane, time: float, every_view: bool = False) -> list[Outline]:
        if not self.localise(plane):
            return []
        if np.abs(self.centre - self._last).max() > PATCH:
            self._number += 1
        self._last = self.centre
        contour = nerve_contour(self.picture, self.probabilities, self.centre)
        confidence = float(self.probabilities[*(self.centre[::-1] // STRIDE).astype(int)])
        return list(filter(None, [self.outline(plane, contour, confidence)]))

    def localise(self, plane: Plane) -> bool:
        """Returns whether there is a nerve. If so, `centre` is its box's (column, row) in the picture."""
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
        return outline_of(plane, _filled(contour, self.picture.shape), self._number, "nerve", confidence)


def outline_in_box(plane: Plane, corners: np.ndarray, number: int) -> Outline | None:
    """Fits the contour in the user's box. An oval stands for the network, which may not know the nerve."""
    region = view_of(plane, corners.mean(axis=0), np.ptp(corners, axis=0) / 2 / _BOX_SHARE)
    from_middle = np.hypot(*(np.indices((_REGION, _REGION)) - (_REGION - 1) / 2)) / (_BOX_SHARE * _REGION / 2)
    likely = 1 / (1 + np.exp((from_middle - _OVAL) / _OVAL_SOFTNESS))
    contour = _contour(to_pictures([region], (_REGION, _REGION))[0].numpy(), likely, _BOX_SHARE * _REGION)
    finer = 4
    return outline_of(region, _filled(finer * (contour + 0.5) - 0.5, (finer * _REGION,) * 2), number, "nerve", None)


def _filled(contour: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Returns a map that is above 0 inside the contour."""
    inside = Image.new("L", (shape[1], shape[0]))
    ImageDraw.Draw(inside).polygon(contour.round().ravel().tolist(), 1)
    return np.asarray(inside) - 0.5


def overlapping_windows(confident: np.ndarray) -> np.ndarray:
    """Counts, for each window, the confident ones that cover half of it or more."""
    shared = PATCH - STRIDE * np.abs(np.arange(-(PATCH // STRIDE // 2), PATCH // STRIDE // 2 + 1))
    return ndimage.correlate(confident.astype(np.float32), np.outer(shared, shared) >= PATCH**2 / 2, mode="constant")


def nerve_contour(picture: np.ndarray, probabilities: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The phase-based probabilistic GVF contour. The paper only cites its edge map, so this one is ours."""
    corner = centre - _COARSER * (_REGION - 1) / 2
    smooth = ndimage.uniform_filter(picture, 3)
    region = ndimage.affine_transform(smooth, [_COARSER] * 2, corner[::-1], (_REGION, _REGION), order=1, mode="nearest")
    likely = ndimage.affine_transform(
        probabilities, [_COARSER / STRIDE] * 2, (corner[::-1] + 0.5) / STRIDE - 0.5, (_REGION, _REGION), order=1
    )
    likely = ndimage.gaussian_filter((likely / max(likely.max(), 1e-6)) ** SHARPENING, 1.0)
    return corner + _COARSER * _contour(region, likely, PATCH / _COARSER)


def _contour(region: np.ndarray, likely: np.ndarray, box_side: float) -> np.ndarray:
    edges = np.hypot(*np.gradient(likely)) * (_WITHOUT_PHASE + phase_edges(region))
    return evolve_contour(box_contour(np.full(2, (_REGION - 1) / 2), box_side), gradient_vector_flow(edges))
