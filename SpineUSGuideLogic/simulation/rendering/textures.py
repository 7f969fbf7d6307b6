"""Real scans of soft tissue, as the grain of simulated muscle and as the layers under simulated skin.

A network that met real tissue only in frames without a spine would learn that real means no spine.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from ...errors import InputError
from ...imaging.beam_grid import to_beam_grid
from ...imaging.sector_finding.sector_fit import fit_geometry
from ...io.read import read_scan
from .noise import blur, smooth_noise, step

_SHAPE = (256, 160)


class Textures:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._images: list[Image.Image] = []
        for path in paths:
            pixels = read_scan(path)[0].pixels
            plane = fit_geometry(pixels).plane(pixels)
            if plane.sector and plane.has_face:
                # Deeper than this lie the organs and bones that would contradict the labels.
                near_field = replace(plane.sector, depth=min(0.6 * plane.sector.depth, 2.2 * plane.sector.half_width))
                grid = to_beam_grid([replace(plane, sector=near_field)], _SHAPE)[0].numpy()
                if (grid[:8].mean(axis=0) > 0.5 * np.median(grid)).mean() > 0.9:  # or the face was misplaced
                    self._images.append(Image.fromarray((grid * 255).astype(np.uint8)))
        if paths and not self._images:
            raise InputError("none of the textures can be used: each must show echoes all along the probe's face")

    def __len__(self) -> int:
        return len(self._images)

    def draw(self, rng: np.random.Generator, shape: tuple[int, int], across_fibres: bool = False) -> np.ndarray:
        """A factor around 1 that keeps a scan's fine structure, without its gain and shadows.

        Most scans run along the fibres. Squeezed sideways, their streaks become the dots of a cross-section.
        """
        rows, tiles = int(shape[0] * rng.uniform(0.45, 0.9)), int(rng.integers(2, 5)) if across_fibres else 1
        size = rows, -(-shape[1] // tiles)
        crops = [self._crop(rng, rng.uniform([0, 0.03, 0.75, 0.6], [0.25, 0.25, 1, 1]), size) for _ in range(tiles)]
        tile = np.hstack([crop * crops[0].mean() / (crop.mean() + 1e-3) for crop in crops])[:, : shape[1]]
        grey = np.pad(tile, [(0, shape[0] - rows), (0, 0)], "symmetric") + 0.05
        return (grey / blur(grey, shape[0] / 12, shape[1] / 8)) ** rng.uniform(1, 2.2)

    def over_bone(
        self, lines: np.ndarray, rows: np.ndarray, contact: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Returns the frame with real tissue, at its full contrast, in place of the first `rows` of each line.

        The shadows, the bone and the complexes stay as they were simulated, and so does the broad shading across.
        """
        rows = ndimage.gaussian_filter1d(ndimage.minimum_filter1d(rows.clip(max=len(lines)), 7), 2)
        rows = np.maximum(rows * rng.uniform(0.75, 1), 1)
        height, width = max(int(rows.max()), 8), lines.shape[1]
        bottom = float(np.clip(height / len(lines) * rng.uniform(0.9, 1.6), 0.15, 0.9))
        real = self._crop(rng, np.array([rng.uniform(0, 0.1), 0, rng.uniform(0.9, 1), bottom]), (height, width))
        own, seam = lines[:height], slice(height // 2, None)
        broad = blur(own, height / 10, width / 40) + 0.03
        real = real * (broad / broad.mean(axis=1, keepdims=True)) ** 0.7
        real = np.minimum(real * np.clip(own[seam].mean() / (real[seam].mean() + 0.01), 0.5, 1.6), 1)
        place = np.arange(height, dtype=np.float32)[:, None] / rows + 0.04 * smooth_noise(rng, own.shape, 2, 6)
        upper = own + (real - own) * step(0.87 - place, 0.25) * contact
        return np.concatenate([upper, lines[height:]], dtype=np.float32)

    def _crop(self, rng: np.random.Generator, box: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """`box` is left, top, right and bottom, from 0 to 1."""
        image = self._images[rng.integers(len(self._images))]
        crop = image.resize(shape[::-1], Image.Resampling.BILINEAR, tuple(box * (image.size * 2)))
        return np.asarray(crop, np.float32)[:, :: rng.choice([-1, 1])] / 255
