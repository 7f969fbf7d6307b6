"""Stills as other scanners might show them. Pixels are floats from 0 to 255."""

from io import BytesIO

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def coarse(pixels, rng):
    """A probe of lower frequency, with strong speckle."""
    grain = gaussian_filter(rng.standard_normal(pixels.shape), (1.5, 3))
    speckled = gaussian_filter(pixels, (1.5, 3)) * np.exp(0.25 * grain / grain.std())
    return 255 * (1.3 * speckled / speckled.max()).clip(0, 1) ** 0.7


def hard(pixels, rng):
    """Sharpened, high in contrast, and recorded small at a low quality."""
    sharpened = pixels + 0.8 * (gaussian_filter(pixels, 1.5) - gaussian_filter(pixels, 6))
    small = Image.fromarray((1.7 * (sharpened - 10)).clip(0, 255).astype(np.uint8))
    small.resize((160, 160), Image.Resampling.BILINEAR).save(file := BytesIO(), "JPEG", quality=35)
    return np.asarray(Image.open(file).resize(pixels.shape[::-1], Image.Resampling.BICUBIC))
