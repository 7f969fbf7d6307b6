"""Vertebrae from a CT label map: 1-6 are L1-L6, 11-13 T11-T13, 20 the sacrum and 21 the hips."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage, optimize

from ...errors import InputError, parsing
from .field import Field, VoxelBox
from .vertebra import SACRUM_BOX, VERTEBRA_BOX, Vertebra

_LEVELS = {11: "T11", 12: "T12", 13: "T12", 1: "L1", 2: "L2", 3: "L3", 4: "L4", 5: "L5", 6: "L5"}
_SACRUM, _HIP = 20, 21


def read_vertebrae(path: Path) -> list[Vertebra]:
    """The whole vertebrae of a label map, from the head down, and then its sacrum if it has one."""
    labels = _read_lps_millimetres(path)
    present = [label for label in _LEVELS if _is_whole(labels == label)]
    if len(present) < 3:
        raise InputError(f"{path.name}: an anatomy label map needs three lumbar vertebrae, labelled 1 to 5")
    voxels = [_positions(labels == label) for label in present]
    centres = np.array([_body_centre(points) for points in voxels])
    pitches = np.linalg.norm(np.gradient(centres, axis=0), axis=1)
    ups = -np.gradient(centres, axis=0)
    vertebrae = []
    for label, points, centre, up, pitch in zip(present, voxels, centres, ups, pitches, strict=True):
        centre, axes = _mirror_frame(labels == label, points, centre, _axes(points, centre, up))
        distance = _in_own_frame(labels == label, points, centre, axes, VERTEBRA_BOX)
        vertebrae.append(Vertebra(_LEVELS[label], distance, float(pitch)))
    if (labels == _SACRUM).any():
        vertebrae.append(_sacrum(labels, centres[-1], axes[0]))
    return vertebrae


def _read_lps_millimetres(path: Path) -> np.ndarray:
    with parsing(f"{path.name}: not a readable 3D label map", RuntimeError):
        image = sitk.DICOMOrient(sitk.ReadImage(path, sitk.sitkUInt8), "LPS")
    return ndimage.zoom(sitk.GetArrayFromImage(image), image.GetSpacing()[::-1], order=0)


def _is_whole(mask: np.ndarray) -> bool:
    return bool(np.count_nonzero(mask) > 8000 and np.count_nonzero(mask[[0, -1]]) < 150)


def _positions(mask: np.ndarray) -> np.ndarray:
    return np.argwhere(mask)[:, ::-1].astype(float)


def _body_centre(points: np.ndarray) -> np.ndarray:
    """The body is the only thick part of a vertebra."""
    corner = points.min(axis=0).astype(int) - 1
    mask = np.zeros(points.max(axis=0).astype(int) - corner + 2, bool)
    mask[tuple((points.astype(int) - corner).T)] = True
    thickness = ndimage.distance_transform_edt(mask)
    return np.argwhere(thickness > 0.7 * thickness.max()).mean(axis=0) + corner


def _axes(points: np.ndarray, centre: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Rows x, y, z: z along the spine, and y from the body through the arch."""
    offsets = points - centre
    to_arch = offsets[np.linalg.norm(offsets, axis=1) > 32].mean(axis=0)
    to_arch /= np.linalg.norm(to_arch)
    x = np.cross(to_arch, up) / np.linalg.norm(np.cross(to_arch, up))
    # The line through the bodies misleads at a wedged or slipped vertebra; an arch lies a few degrees below its body.
    rise = np.clip(np.arcsin(to_arch @ up / np.linalg.norm(up)), *np.radians([-9, -1]))
    y = to_arch * np.cos(rise) - np.cross(x, to_arch) * np.sin(rise)
    return np.array([x, y, np.cross(x, y)])


def _mirror_frame(
    mask: np.ndarray, points: np.ndarray, centre: np.ndarray, axes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Turns and shifts the frame until the arch is its own mirror image: bodies are often lopsided."""
    corner = points.min(axis=0).astype(int)
    around = tuple(map(slice, corner[::-1], points.max(axis=0).astype(int)[::-1]))
    blurred = ndimage.gaussian_filter(mask[around] * 1.0, 1.5)
    behind = (points - centre) @ axes[1]
    arch = np.concatenate([points[behind > 22][::9], points[behind > 45][::9]])
    if not len(arch):
        return centre, axes
    pivot = arch.mean(axis=0)

    def mirror(change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        normal = np.array([1, change[0] / 30, change[1] / 30]) @ axes
        return pivot + change[2] * axes[0], normal / np.linalg.norm(normal)

    def mismatch(change: np.ndarray) -> float:
        origin, normal = mirror(change)
        mirrored = arch - 2 * np.outer((arch - origin) @ normal, normal)
        return -ndimage.map_coordinates(blurred, (mirrored - corner).T[::-1], order=1).mean()

    start = np.vstack([np.zeros(3), 3 * np.eye(3)])
    best = optimize.minimize(mismatch, start[0], method="Nelder-Mead", options={"initial_simplex": start}, tol=0.05)
    origin, x = mirror(best.x)
    y = np.cross(axes[2], x) / np.linalg.norm(np.cross(axes[2], x))
    return centre - ((centre - origin) @ x) * x, np.array([x, y, np.cross(x, y)])


def _in_own_frame(mask: np.ndarray, points: np.ndarray, centre: np.ndarray, axes: np.ndarray, box: VoxelBox) -> Field:
    x, y, z = ((points - centre) @ axes.T).T
    along_midline = np.unique(np.round(y[(np.abs(x) < 2) & (np.abs(z) < 4) & (y > 0)]))
    wall = along_midline[np.argmax(np.diff(along_midline, append=np.inf) > 3)] + 1
    first = centre + wall * axes[1] + np.array(box.low) @ axes
    inside = ndimage.affine_transform(mask.astype(np.float32), axes.T[::-1, ::-1], first[::-1], box.shape, order=1)
    return Field.distance_to(inside > 0.5, box)


def _sacrum(labels: np.ndarray, last_centre: np.ndarray, left: np.ndarray) -> Vertebra:
    points = _positions(labels == _SACRUM)
    median = points[np.abs((points - last_centre) @ left) < 14]
    reach = np.linalg.norm(median - last_centre, axis=1)
    centre = _body_centre(median[reach < 48])
    z = centre - median[(reach > 60) & (reach < 85)].mean(axis=0)
    z -= (z @ left) * left
    z /= np.linalg.norm(z)
    axes = np.array([left, np.cross(z, left), z])
    return Vertebra("S1", _in_own_frame(np.isin(labels, (_SACRUM, _HIP)), points, centre, axes, SACRUM_BOX), 30.0)
