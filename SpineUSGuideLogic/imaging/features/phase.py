"""Local phase features, which answer to the shape of a ridge such as a bone surface and not to its brightness."""

from functools import cache
from math import log, pi

import torch
from torch import Tensor

_WAVELENGTHS = (0.04, 0.07, 0.12)  # shares of the image's side
_BANDWIDTH = 0.55
_DIRECTIONS_DEG, _DIRECTION_SD_DEG = (-35, 0, 35), 25  # from the beam's; steeper bone returns no echo
_NOISE = 0.03  # of the image's standard deviation


def phase_symmetry(images: Tensor) -> Tensor:
    """Scores the bright ridges of square images from 0 to 1 (Kovesi 1997)."""
    if images.is_mps:  # which has no FFT in torch 2.2
        return phase_symmetry(images.cpu()).to(images.device)
    spread = images.std(dim=(1, 2), keepdim=True) + 1e-6
    spectra, energy, amplitude = torch.fft.fft2(images), torch.zeros_like(images), 0.4 * spread
    for bank in _quadrature_filters(images.shape[-1]).to(images.device):
        responses = torch.fft.ifft2(spectra[:, None] * bank)
        even, odd = responses.real, responses.imag
        energy += ((even - odd.abs()).sum(dim=1) - _NOISE * spread).clamp(min=0)
        amplitude = amplitude + (even.square() + odd.square()).sqrt().sum(dim=1)
    return energy / amplitude


def local_phase_tensor(images: Tensor, wavelength: float) -> Tensor:
    """The ridge response of the even and odd gradient energy tensors of a band-passed image (Hacihaliloglu 2014)."""
    if images.is_mps:
        return local_phase_tensor(images.cpu(), wavelength).to(images.device)
    down, across = (2j * pi * axis.to(images.device) for axis in _frequencies(images.shape[-1]))
    band = torch.fft.fft2(images) * _log_gabor(images.shape[-1], wavelength).to(images.device)
    laplacian = down**2 + across**2
    orders = (down, across, down**2, down * across, across**2, down * laplacian, across * laplacian)
    y, x, yy, xy, xx, y_laplacian, x_laplacian = (torch.fft.ifft2(band * order).real for order in orders)
    even, odd = yy**2 + 2 * xy**2 + xx**2, -(y * y_laplacian + x * x_laplacian)
    even_part, odd_part = -(xx + yy).sign() * even.sqrt(), odd.abs().sqrt()
    return torch.hypot(even, odd).sqrt() * torch.cos(torch.atan2(odd_part, even_part)).clamp(min=0)


def _frequencies(side: int) -> tuple[Tensor, Tensor]:
    return torch.fft.fftfreq(side)[:, None], torch.fft.fftfreq(side)[None]


def _log_gabor(side: int, wavelength: float) -> Tensor:
    radius = torch.hypot(*_frequencies(side)) * (wavelength * side)
    return torch.exp(-(radius.log() ** 2) / (2 * log(_BANDWIDTH) ** 2))


@cache
def _quadrature_filters(side: int) -> Tensor:
    """Returns [direction, scale, side, side]. Each covers half the spectrum, so its response is even + i odd."""
    down, across = _frequencies(side)
    turns = torch.atan2(across, down).rad2deg() - torch.tensor(_DIRECTIONS_DEG)[:, None, None]
    angular = torch.exp(-(((turns + 180) % 360 - 180) ** 2) / (2 * _DIRECTION_SD_DEG**2))
    filters = 2 * angular[:, None] * torch.stack([_log_gabor(side, wavelength) for wavelength in _WAVELENGTHS])
    return filters * (filters > 1e-6)  # denormal numbers are very slow
