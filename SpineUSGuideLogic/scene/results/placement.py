"""Keeping an analysis on its volume, and noticing when it no longer describes it."""

import numpy as np
import slicer

from ...errors import InputError
from ..volumes import checksum_of, ijk_to_world
from .analysis import Analysis
from .display import update_visibility

_NEW_VOXELS = "The voxels have changed since the analysis."


def follow_volume(analysis: Analysis) -> None:
    if analysis.volume:
        _mark(analysis, _place(analysis) if checksum_of(analysis.volume) == analysis["checksum"] else _NEW_VOXELS)


def follow_transform(analysis: Analysis) -> None:
    """Does not read the voxels, because a tracker moves a volume many times a second."""
    if analysis.volume and analysis["outdated"] != _NEW_VOXELS:
        _mark(analysis, _place(analysis))


def _mark(analysis: Analysis, outdated: str | None) -> None:
    if outdated != analysis["outdated"]:
        analysis["outdated"] = outdated
        update_visibility(analysis)


def _place(analysis: Analysis) -> str | None:
    """Moves the results with the volume, or says why no move would make them true."""
    try:
        motion = ijk_to_world(analysis.volume) @ np.linalg.inv(analysis["ijk_to_world"])
    except InputError as error:
        return str(error)
    if not np.allclose(motion[:3, :3].T @ motion[:3, :3], np.eye(3), atol=1e-3):
        return "The scale of the volume has changed since the analysis."
    if not np.allclose(motion, analysis.to_world, atol=1e-5):
        if not (placement := analysis.node("placement")):
            return "The volume has moved, and the transform that moved the results with it is deleted."
        slicer.util.updateTransformMatrixFromArray(placement, motion, toWorld=True)
    return None
