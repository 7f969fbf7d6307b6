"""Searching the oblique planes through a target for a better window than its own plane has."""

from collections.abc import Iterator

import numpy as np

from ...imaging.plane import Plane
from ...imaging.reslicing.reslicer import Reslicer
from ...models.guide_model import GuideModel
from ...runtime.cores import on_every_core
from ..frame_analysis import analyze_frame
from .detection import Detection

_YAW_DEG, _TILT_DEG = 10, 7  # about the beam, and about the spine
_SAME_TARGET_MM = 4.0
_CLEAR_GAIN = 0.05  # of priority: the best of several noisy scores flatters itself


def better_oblique(reslicer: Reslicer, plane: Plane, target_ras: np.ndarray, model: GuideModel) -> Detection | None:
    """The probe is turned either way, and then tilted from the better turn, if that shows an open window."""

    def target_at(*turns: tuple[float, float]) -> list[Detection | None]:
        planes = on_every_core(lambda turn: reslicer.cut(_turned(plane, target_ras, *turn), plane), turns)
        predictions = model.predict(planes, mirrored=False)
        analyses = (analyze_frame(*pair, model.card) for pair in zip(planes, predictions, strict=True))
        return [next(_at_target(analysis.detections, target_ras), None) for analysis in analyses]

    own, left, right = target_at((0, 0), (-_YAW_DEG, 0), (_YAW_DEG, 0))
    if own is None or not (_merit(left) or _merit(right)):
        return None
    yaw = _YAW_DEG if _merit(right) > _merit(left) else -_YAW_DEG
    best = max(left, right, *target_at((yaw, -_TILT_DEG), (yaw, _TILT_DEG)), key=_merit)
    is_better = best and _merit(best) > own.priority + _CLEAR_GAIN and (best.window or 0) > (own.window or 0)
    return best if is_better else None


def _at_target(detections: list[Detection], target_ras: np.ndarray) -> Iterator[Detection]:
    for found in detections:
        if found.sagittal and np.linalg.norm(found.plane.to_ras(found.target) - target_ras) < _SAME_TARGET_MM:
            yield found


def _merit(detection: Detection | None) -> float:
    return detection.priority if detection and detection.is_open else 0.0


def _turned(plane: Plane, pivot: np.ndarray, yaw_deg: float, tilt_deg: float) -> np.ndarray:
    assert plane.plane_to_ras is not None
    across, down, _ = plane.plane_to_ras.T
    yaw, tilt = np.radians([yaw_deg, tilt_deg])
    normal = np.cos(yaw) * plane.normal - np.sin(yaw) * across
    axes = np.stack(
        [np.cos(yaw) * across + np.sin(yaw) * plane.normal, np.cos(tilt) * down + np.sin(tilt) * normal], axis=1
    )
    return np.column_stack([axes, pivot - axes @ plane.from_ras(pivot)])
