"""Real scans of soft tissue, as the grain of simulated muscle."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from ...io.read import read_scan
from .noise import blur


class Textures:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._images = [_imaged_part(Image.fromarray(read_scan(path)[0].pixels)) for path in paths]

    def __len__(self) -> int:
        return len(self._images)

    def draw(self, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
        """A factor around 1 that keeps a scan's fine structure, without its gain and shadows."""
        image = self._images[rng.integers(len(self._images))]
        left, top, right, bottom = rng.uniform([0, 0, 0.75, 0.6], [0.25, 0.2, 1, 1]) * (image.size * 2)
        tiles = int(rng.integers(1, 3))
        size = (-(-shape[1] // tiles), -(-shape[0] // tiles))
        tile = np.asarray(image.resize(size, Image.Resampling.BILINEAR, (left, top, right, bottom)), np.float32)
        grey = (
            np.pad(tile, [(0, shape[0] - size[1]), (0, shape[1] - size[0])], "symmetric")[:, :: rng.choice([-1, 1])]
            + 12
        )
        return (grey / blur(grey, shape[0] / 12, shape[1] / 8)) ** rng.uniform(1, 2)


def _imaged_part(image: Image.Image) -> Image.Image:
    image = image.crop(image.point(lambda grey: grey > 40).getbbox())
    image.thumbnail((256, 256))
    return image
