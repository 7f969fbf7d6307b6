"""From the beam grid to the picture that a scanner exports."""

import io
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image, ImageDraw
from scipy import ndimage
from torch.nn.functional import grid_sample

from ...imaging.plane import Plane
from ...imaging.sector import Sector
from ..probe import Pose

LPS_TO_RAS = np.array([-1.0, -1.0, 1.0])
_VOXEL_MM = (0.4, 1.1)
_GAPS_SHARE, _ACROSS_SWEEP_SHARE = 0.5, 0.4


@dataclass(frozen=True)
class Screen:
    shape: tuple[int, int]  # rows, columns
    spacing_mm: float
    face: tuple[float, float]  # the pixel at the centre of the probe's face

    @classmethod
    def around(cls, sector: Sector, shape: tuple[int, int], above: float = 0.03, below: float = 0.03) -> "Screen":
        """The sector fills the height but for the margins, which are shares of it. Wide corners are cut off."""
        top = float(sector.beam_to_plane(np.zeros(2))[1])
        spacing = (sector.depth - top) / (shape[0] * (1 - above - below))
        return cls(shape, spacing, ((shape[1] - 1) / 2, above * shape[0] - top / spacing))

    def pixel_to_ras(self, pose: Pose, thickness_mm: float) -> np.ndarray:
        matrix = np.eye(4)
        corner = pose.to_world(-np.array(self.face) * self.spacing_mm)
        columns = [pose.across * self.spacing_mm, pose.down * self.spacing_mm, pose.normal * thickness_mm, corner]
        matrix[:3] = (np.array(columns) * LPS_TO_RAS).T
        return matrix

    def plane_points(self) -> np.ndarray:
        rows, columns = (np.arange(count, dtype=np.float32) for count in self.shape)
        return np.stack(np.meshgrid(columns - self.face[0], rows - self.face[1]), axis=-1) * self.spacing_mm

    def plane(self, pixels: np.ndarray, sector: Sector) -> Plane:
        return Plane(0, pixels, sector, np.column_stack([np.eye(2) / self.spacing_mm, self.face]), None, scaled=True)


def resample_lines(lines: np.ndarray, sector: Sector, points: np.ndarray) -> np.ndarray:
    """The values of beam grids [..., samples, lines] at an image of plane points; 0 outside the sector."""
    grid = torch.from_numpy((2 * sector.plane_to_beam(points) - 1).astype(np.float32))
    images = torch.from_numpy(np.ascontiguousarray(lines, np.float32)).reshape(1, -1, *lines.shape[-2:])
    inside = (grid[..., 0].abs() <= 1) & (grid[..., 1].abs() <= 1)
    values = grid_sample(images, grid[None], padding_mode="border", align_corners=False) * inside
    return values.reshape(*lines.shape[:-2], *points.shape[:2]).numpy()


def to_bytes(grey: np.ndarray) -> np.ndarray:
    return (grey * 255 + 0.5).astype(np.uint8)


def burn_in(pixels: np.ndarray, screen: Screen, rng: np.random.Generator) -> np.ndarray:
    """Adds a ruler, settings and sometimes a label or calipers, as a scanner draws them."""
    image = Image.fromarray(pixels.copy())
    draw, ink = ImageDraw.Draw(image), int(rng.integers(150, 256))
    edge = image.width - int(rng.integers(6, 30)) if rng.random() < 0.7 else int(rng.integers(4, 20))
    for row in np.arange(screen.face[1], image.height, 10 / screen.spacing_mm):
        draw.line([(edge, row), (edge + 4, row)], ink)
    settings = rng.permutation(["Gain 54", "3.5 MHz", "MI 0.9", "DR 65", "FPS 22"])[: rng.integers(1, 5)]
    for row, words in enumerate(settings):
        draw.text((3, 3 + 12 * row), words, ink)
    for _ in range(rng.integers(0, 3)):
        place = tuple(rng.uniform(0.2, 0.9, 2) * image.size)
        draw.text(place, str(rng.choice(["+", "x", "L3-4", "RT", "4.52 cm"])), ink)
    return np.asarray(image)


def compress(pixels: np.ndarray, quality: int) -> np.ndarray:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


def as_reconstructed(pixels: np.ndarray, spacing_mm: float, rng: np.random.Generator) -> np.ndarray:
    """As cut out of a volume that it was pasted into: coarse, and perhaps with filled gaps and a slice's blur."""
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
