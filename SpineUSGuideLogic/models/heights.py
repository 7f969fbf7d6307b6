"""The classes of height on the spine that the guide network tells apart.

It tells the sacrum from L5 and from the rest, and how far the probe is between two interspaces, even closed ones.
Above L4-L5 all levels look alike to it, so those have to be counted.
"""

import numpy as np

STEPS = 8  # per level
# A height counts levels: 0 is the middle of L5-S1, 1 that of L4-L5, and the sacrum is below 0.
HEIGHTS = np.arange(-4 * STEPS, 9 * STEPS + 4) / STEPS
# The network's class for each height: the body of the sacrum, each step around the lowest two interspaces, and then
# each step around any higher one.
_above_sacrum = np.maximum(np.arange(len(HEIGHTS)) - 3.5 * STEPS + 1, 0).astype(int)
CLASS_OF_HEIGHT = np.where(_above_sacrum > 2 * STEPS, 2 * STEPS + 1 + (_above_sacrum - 1) % STEPS, _above_sacrum)
CLASSES = 3 * STEPS + 1
