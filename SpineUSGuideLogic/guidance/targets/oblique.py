"""Searching the oblique planes through a target for a better window than its own plane has."""

from itertools import product

import numpy as np

from ...imaging.layout import Layout
from ...imaging.plane import Plane
from ...models.guide_model import GuideModel
from ..frame_analysis import analyze_frame
from .detection import Detection

_TURNS_DEG = [(0, 0), *product((-10, 10), (-7, 7)), (-10, 0), (10, 0)]  # about the beam, and about the spine
_SAME_TARGET_MM = 4.0
_CLEAR_GAIN = 0.05  # of merit: the best of several noisy scores flatters itself


def better_oblique(layout: Layout, plane: Plane, target_ras: np.ndarray, model: GuideModel) -> Detection | None:
    planes = [layout.reslice(_turned(plane, target_ras, *turn), plane) for turn in _TURNS_DEG]
    found = []
    for turned_plane, prediction in zip(planes, model.predict(planes, mirrored=False), strict=True):
        detections = analyze_frame(turned_plane, prediction, model.card).detections
        near = (
            s
            for s in detections
            if s.sagittal and np.linalg.norm(turned_plane.to_ras(s.target) - target_ras) < _SAME_TARGET_MM
        )
        found.append(next(near, None))
    own, *turned = found
    best = max(
        (found for found in turned if found and found.is_open), key=lambda detection: detection.merit, default=None
    )
    if not (own and best):
        return None
    return best if best.merit > own.merit + _CLEAR_GAIN and (best.window or 0) > (own.window or 0) else None


def _turned(plane: Plane, pivot: np.ndarray, yaw_deg: float, tilt_deg: float) -> np.ndarray:
    assert plane.plane_to_ras is not None
    across, down, _ = plane.plane_to_ras.T
    yaw, tilt = np.radians([yaw_deg, tilt_deg])
    normal = np.cos(yaw) * plane.normal - np.sin(yaw) * across
    axes = np.stack(
        [np.cos(yaw) * across + np.sin(yaw) * plane.normal, np.cos(tilt) * down + np.sin(tilt) * normal], axis=1
    )
    return np.column_stack([axes, pivot - axes @ plane.from_ras(pivot)])
