"""Text anywhere on a screen, also over the echoes."""

from math import ceil

import numpy as np
from PIL import Image
from scipy import ndimage

from ..networks import logits_of

_LONGEST_SIDE = 1100  # pixels; a larger screen's text is larger than the network has seen
_SURE, _LIKELY = 0.9, 0.3
_SMALLEST_WORD = 40  # pixels that are surely text: about one letter
_MARGIN = 3


def find_lettering(pixels: np.ndarray) -> np.ndarray:
    """Marks boxes round all lines of text, as they lie in a frame of this orientation."""
    block = ceil(max(pixels.shape) / _LONGEST_SIDE)
    small = np.asarray(Image.fromarray(np.ascontiguousarray(pixels)).reduce(block))
    padded = np.pad(small, [(0, -size % 8) for size in small.shape])
    text = logits_of("lettering", padded[None])[0, 0].sigmoid().numpy()
    # Joined along the line, so that a letter that is lost in bright echoes goes with its word.
    labels, _ = ndimage.label(ndimage.maximum_filter1d(text > _LIKELY, 9, axis=1))
    found = np.zeros(pixels.shape, bool)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if ((text[box] > _SURE) & (labels[box] == label)).sum() >= _SMALLEST_WORD:
            rows, columns = (slice(max(side.start - _MARGIN, 0) * block, (side.stop + _MARGIN) * block) for side in box)
            found[rows, columns] = True
    return found
