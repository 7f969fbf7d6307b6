"""Chapter 3: what its target localisers share, from the enhanced picture to the centroids of their regions."""

import numpy as np
from scipy import ndimage
from torch import Tensor
from torch.nn import functional

from ...imaging.features.phase import phase_symmetry
from .part import Part, Subtask, resized

MAP_SIDE, PATCH = 100, 32
_ENHANCED_SHARE = 0.7
_SMALLEST_REGION = 4  # pixels


class Localiser(Part):
    task, sides = Subtask.TARGETS, (2 * MAP_SIDE, MAP_SIDE)

    def prepare(self, pictures: Tensor) -> Tensor:
        brightest = pictures.amax(dim=(1, 2), keepdim=True) + 1e-6
        return resized((pictures / brightest).lerp(phase_symmetry(pictures), _ENHANCED_SHARE), MAP_SIDE)


def padded(images: Tensor) -> Tensor:
    """Pads the images so that the patch round the pixel (row, column) starts at (row, column)."""
    return functional.pad(images, (PATCH // 2, PATCH // 2 - 1) * 2)


def patches_at(images: Tensor, frames: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    return padded(images).unfold(1, PATCH, 1).unfold(2, PATCH, 1)[frames, rows, columns]


def region_centroids(probabilities: np.ndarray) -> list[tuple[float, np.ndarray]]:
    """Each region's mean probability and its centroid in picture coordinates, nearest the centre line first.

    A region under half the size of the largest is a few stray pixels, and gives no target.
    """
    regions, count = ndimage.label(probabilities >= 0.5, np.ones((3, 3)))
    areas = np.bincount(regions.ravel(), minlength=count + 1)[1:]
    kept = np.flatnonzero(areas >= max(_SMALLEST_REGION, areas.max(initial=0) / 2)) + 1
    centres = (np.reshape(ndimage.center_of_mass(regions > 0, regions, kept), (-1, 2))[:, ::-1] + 0.5) / MAP_SIDE
    found = zip(ndimage.mean(probabilities, regions, kept).tolist(), centres, strict=True)
    return sorted(found, key=lambda region: abs(region[1][0] - 0.5))
