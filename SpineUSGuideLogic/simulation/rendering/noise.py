"""Smooth random fields and Gaussian blurs, as matrix products: on a beam grid these beat filtering."""

from functools import cache, lru_cache

import numpy as np
from scipy import ndimage

_CLOUD_SIZE, _CLOUD_STEPS = 128, 2  # voxels along a side, and per unit


@cache
def _cloud() -> np.ndarray:
    white = np.random.default_rng(0).standard_normal((_CLOUD_SIZE,) * 3, np.float32)
    values = ndimage.gaussian_filter(white, _CLOUD_STEPS, mode="wrap")
    return (0.9 * values / values.std()).ravel()


def solid_noise(rng: np.random.Generator, x: np.ndarray, y: np.ndarray, z: np.ndarray, smooth: float = 0) -> np.ndarray:
    """Noise of about unit variance that is fixed in space, with grains about three units across.

    It is looked up without interpolation, so coarse grains need the steps smoothed over a share of the image.
    """
    shifts = rng.uniform(1000, 1000 + _CLOUD_SIZE, 3).tolist()
    i, j, k = (
        (coordinate * _CLOUD_STEPS + shift).astype(np.int32) & (_CLOUD_SIZE - 1)
        for coordinate, shift in zip((y, z, x), shifts, strict=True)
    )
    values = _cloud().take((k * _CLOUD_SIZE + j) * _CLOUD_SIZE + i)
    return blur(values, smooth * values.shape[0], 2 * smooth * values.shape[1]) if smooth else values


@lru_cache(maxsize=256)
def _blur_matrix(size: int, sigma: float) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(size, dtype=np.float32), max(sigma, 1e-3), axis=0, mode="nearest")


def blur(image: np.ndarray, rows: float, columns: float) -> np.ndarray:
    down, across = (
        _blur_matrix(size, float(f"{sigma:.1f}" if sigma < 3 else f"{sigma:.0f}"))
        for size, sigma in zip(image.shape[-2:], (rows, columns), strict=True)
    )
    return down @ image @ across.T


@cache
def _bumps(size: int, count: int) -> np.ndarray:
    gaps = np.linspace(0, count - 1, size, dtype=np.float32)[:, None] - np.arange(count, dtype=np.float32)
    weights = np.exp(-np.minimum(gaps**2, 30))
    return weights / np.linalg.norm(weights, axis=1, keepdims=True)


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], rows: int, columns: int) -> np.ndarray:
    """Unit-variance noise over an image, with about rows by columns independent values."""
    return _bumps(shape[0], rows) @ rng.standard_normal((rows, columns), np.float32) @ _bumps(shape[1], columns).T


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def bell(distance: np.ndarray, width: float) -> np.ndarray:
    # The floor keeps denormal numbers, which are very slow, out of the matrix products.
    return np.exp(-np.minimum(np.square(distance / width), 30))


def step(distance: np.ndarray, width: float = 1.0) -> np.ndarray:
    """0 well below zero and 1 well above."""
    return np.clip(distance / width + 0.5, 0, 1)
