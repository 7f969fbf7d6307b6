"""An active contour in a gradient vector flow (Xu and Prince 1998), on an edge map of local phase and probability."""

from functools import cache
from math import log

import numpy as np
from scipy import fft

POINTS = 48
_WAVELENGTHS, _BANDWIDTH, _NOISE = (8.0, 16.0), 0.55, 0.1  # pixels; and a share of the mean amplitude
_SMOOTHNESS, _FLOW_STEPS = 0.2, 40
_TENSION, _RIGIDITY, _STEP, _STEPS = 0.1, 1.0, 0.6, 50


def phase_edges(image: np.ndarray) -> np.ndarray:
    """Scores steps of any contrast from 0 to 1, by the feature asymmetry of the monogenic signal."""
    responses = fft.ifft2(fft.fft2(image.astype(np.float32)) * _monogenic_filters(image.shape))
    even, odd = np.abs(responses[0].real), np.abs(responses[1])
    amplitude = np.hypot(even, odd)
    return np.maximum(odd - even - _NOISE * amplitude.mean(), 0).sum(axis=0) / (amplitude.sum(axis=0) + 1e-6)


def gradient_vector_flow(edges: np.ndarray) -> np.ndarray:
    """Diffuses the edge map's gradient to where there are no edges. It is complex: across + i down."""
    down, across = np.gradient(edges.astype(np.float32))
    gradient = (across + 1j * down).astype(np.complex64)
    hold = np.abs(gradient) ** 2 / max(float(np.abs(gradient).max()) ** 2, 1e-12) * _SMOOTHNESS
    padded = np.pad(gradient, 1)
    flow, kept, pulled = padded[1:-1, 1:-1], 1 - 4 * _SMOOTHNESS - hold, hold * gradient
    for _ in range(_FLOW_STEPS):
        around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
        flow[:] = kept * flow + _SMOOTHNESS * around + pulled
    return flow


def evolve_contour(start: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Where a closed contour of POINTS (column, row) comes to rest."""
    force, points = _STEP * flow / (np.abs(flow) + 1e-12), start @ (1, 1j)
    rows, columns = flow.shape
    for _ in range(_STEPS):
        column, row = np.clip(points.real + 0.5, 0, columns - 1), np.clip(points.imag + 0.5, 0, rows - 1)
        points = _relaxation() @ (points + force[row.astype(int), column.astype(int)])
    return np.column_stack([points.real, points.imag])


def box_contour(centre: np.ndarray, side: float) -> np.ndarray:
    turns = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    return centre + side / 2 * circle / np.abs(circle).max(axis=1, keepdims=True)


@cache
def _relaxation() -> np.ndarray:
    """One implicit step of the contour's own tension and rigidity."""
    same = np.eye(POINTS)
    bend = 2 * same - np.roll(same, 1, 0) - np.roll(same, -1, 0)
    return np.linalg.inv(same + _TENSION * bend + _RIGIDITY * bend @ bend).astype(complex)


@cache
def _monogenic_filters(shape: tuple[int, int]) -> np.ndarray:
    """Returns [even / odd, scale, row, column]. The two Riesz components come out as one complex number."""
    down, across = fft.fftfreq(shape[0])[:, None], fft.fftfreq(shape[1])
    radius = np.maximum(np.hypot(down, across), 1e-4)
    bands = np.exp(-(np.log(radius * np.reshape(_WAVELENGTHS, (-1, 1, 1))) ** 2) / (2 * log(_BANDWIDTH) ** 2))
    return np.array([bands, bands * (1j * across - down) / radius], np.complex64)
