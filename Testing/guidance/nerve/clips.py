"""Synthetic clips from a still: the probe slides and presses, speckle renews, contact drops, look-alikes pass."""

import numpy as np
from PIL import Image
from scipy import ndimage

RATE, SIDE = 15, 320
LEFT, RIGHT = (96, 76), (246, 106)  # the middles of `two_nerves`


def two_nerves(slide=0, seed=0, radii=((36, 13), (26, 18))):
    """Two dark ovals with bright rims in speckle, with a black margin, and their mask of 1 and 2."""
    rows, columns = np.indices((200, 320)) + np.array([16, 16 - slide])[:, None, None]
    speckle = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((200, 520)), (0.8, 2))
    grey, mask = np.full(rows.shape, 115.0), np.zeros(rows.shape, np.uint8)
    for number, (centre, (across, down)) in enumerate(zip((LEFT, RIGHT), radii, strict=False), 1):
        radius = np.hypot((columns - centre[0]) / across, (rows - centre[1]) / down)
        grey = np.where(radius < 1, 55, grey + 80 * np.exp(-(((radius - 1.12) / 0.1) ** 2)))
        mask[radius < 1] = number
    grey *= 1 + 0.7 * speckle[:, 100 - slide : 420 - slide]
    return np.pad(grey.clip(1, 255).astype(np.uint8), 16), np.pad(mask, 16)


def cropped(plane, mask):
    """The sector's box, about SIDE pixels wide."""
    box = plane.to_pixel(plane.sector.beam_to_plane(np.array([[0.0, 0], [1, 1]]))).round().astype(int).ravel().tolist()
    size = SIDE, round(SIDE * (box[3] - box[1]) / (box[2] - box[0]))
    return (
        np.asarray(Image.fromarray(plane.pixels).crop(box).resize(size, Image.Resampling.BILINEAR)),
        np.asarray(Image.fromarray(mask).crop(box).resize(size, Image.Resampling.NEAREST)),
    )


def nerve_patch(pixels, mask):
    """The largest nerve, with soft edges."""
    labels, _ = ndimage.label(mask == 1)
    inside = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    weight = ndimage.gaussian_filter(ndimage.binary_dilation(inside, iterations=5).astype(np.float32), 2.5)
    (window,) = ndimage.find_objects((weight > 0.02).astype(int))
    return pixels[window], weight[window]


def clip(pixels, mask, rng, look_alike=None, count=40, dropouts=True):
    """Yields frames in a black margin, with their masks."""
    rows, columns = pixels.shape
    width, phases = round(0.88 * columns), rng.uniform(0, 2 * np.pi, 2)
    lost = rng.integers(8, count - 3) + np.arange(2) if dropouts else ()
    passes = {start + step: (start, step) for start in (6, 18, 30) for step in range(rng.integers(1, 5))}
    places = {start: rng.random(2) for start in (6, 18, 30)}
    for index in range(count):
        grey, time = pixels.astype(np.float32), index / RATE
        if look_alike and index in passes:
            _paste(grey, mask, look_alike, places[passes[index][0]], 3 * passes[index][1])
        slide = (columns - width) * (1 + np.sin(3 * time + phases[0])) / 2
        press = 1 + 0.03 * np.sin(4 * time + phases[1])
        grey, truth = (
            ndimage.affine_transform(each, (press, 1), (0, slide), (rows, width), order=order, mode="nearest")
            for each, order in ((grey, 1), (mask, 0))
        )
        speckle = ndimage.gaussian_filter(rng.standard_normal(grey.shape, np.float32), (0.7, 1.5))
        grey *= np.exp(0.15 * speckle / speckle.std() + rng.normal(0, 0.04))
        if index in lost:
            grey *= np.where(np.abs(np.arange(width) / width - rng.uniform(0.3, 0.7)) < 0.3, 0.1, 1)
        yield np.pad(grey.clip(1, 255).astype(np.uint8), 16), np.pad(truth, 16)


def _paste(grey, mask, look_alike, place, drift):
    patch, weight = (each[: len(grey) // 2, : grey.shape[1] // 2] for each in look_alike)
    top, left = ((np.subtract(grey.shape, patch.shape) - (0, 12)) * place * (0.7, 1)).astype(int) + np.array([0, drift])
    window = np.s_[top : top + len(patch), left : left + patch.shape[1]]
    weight = weight * ~ndimage.binary_dilation(mask[window] > 0, iterations=4)
    grey[window] += weight * (patch * (grey.mean() + 25) / (patch.mean() + 1) - grey[window])
