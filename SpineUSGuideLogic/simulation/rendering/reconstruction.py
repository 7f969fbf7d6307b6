"""What is left of a picture after it has been pasted into a volume and cut out again."""

import numpy as np
from PIL import Image
from scipy import ndimage

_VOXEL_MM = (0.4, 1.1)
_GAPS_SHARE, _ACROSS_SWEEP_SHARE = 0.5, 0.4


def as_reconstructed(pixels: np.ndarray, spacing_mm: float, rng: np.random.Generator) -> np.ndarray:
    """Returns the picture with coarse voxels, and perhaps with filled gaps and the blur of a slice's thickness."""
    voxel_mm = max(rng.uniform(*_VOXEL_MM), spacing_mm)
    size = [round(count * spacing_mm / voxel_mm) for count in pixels.shape[::-1]]
    pasting = Image.Resampling.NEAREST if rng.random() < 0.4 else Image.Resampling.BOX
    voxels = np.asarray(Image.fromarray(pixels).resize((size[0], size[1]), pasting), np.float32)
    if rng.random() < _ACROSS_SWEEP_SHARE:
        voxels = ndimage.gaussian_filter1d(voxels, rng.uniform(0.5, 1.5) / voxel_mm, axis=1)
        voxels *= 1 + rng.uniform(0, 0.08) * rng.standard_normal(size[0])  # each column is another frame
    if rng.random() < _GAPS_SHARE:
        rows, columns = np.indices(voxels.shape)
        frame = (columns + rng.uniform(-0.6, 0.6) * rows).astype(int) % size[0]
        hit = ((rng.random(size[0]) > rng.uniform(0, 0.5))[frame] & (rng.random(voxels.shape) > 0.1)).astype(float)
        around = ndimage.gaussian_filter(voxels * hit, 1.2) / (ndimage.gaussian_filter(hit, 1.2) + 1e-6)
        voxels = np.where(hit, voxels, around)
    image = Image.fromarray(voxels.clip(0, 255).astype(np.uint8))
    return np.asarray(image.resize(pixels.shape[::-1], Image.Resampling.BILINEAR))
