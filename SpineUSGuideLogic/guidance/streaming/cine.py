"""Noticing that a frozen scanner is playing back its last pictures, or being scrolled through them."""

from collections import deque
from math import inf

import numpy as np

from .freeze import CHANGED_SHARE, FROZEN_S, Picture, changed

_REMEMBERED = 2000  # pictures: over a minute of most scanners
_MOST_BLOCKS = 400  # of each
_AFTER_FREEZE_S = 1.0  # of new pictures of a spine, after which the scanner is live again


class CineWatch:
    """Only a freeze can begin a cine loop. Without one, old pictures are those of a recording that plays again."""

    def __init__(self) -> None:
        self._pictures: deque[np.ndarray] = deque(maxlen=_REMEMBERED)
        self._recognised, self._time, self._live_s = -inf, -inf, inf
        self._is_old = False

    def is_playing(self, picture: Picture, age: float | None, time: float) -> bool:
        """For each frame that shows a spine. `age` is how long its picture has stood, or None if it has just come."""
        # A loop may hold seconds without a spine, which tell nothing.
        self._live_s, self._time = self._live_s + min(abs(time - self._time), FROZEN_S), time
        if age is None:
            self._is_old = self._was_seen(picture)
        if self._is_old:
            self._recognised = time
        if self._is_old or (age is not None and age >= FROZEN_S):
            self._live_s = 0.0
        # A loop also holds pictures that were missed when they were live.
        return 0 <= time - self._recognised < FROZEN_S

    def _was_seen(self, picture: Picture) -> bool:
        blocks = picture.some_blocks[:: 1 + len(picture.some_blocks) // _MOST_BLOCKS].copy()
        if self._pictures and len(blocks) != len(self._pictures[-1]):
            self._pictures.clear()
        if self._pictures and self._live_s <= _AFTER_FREEZE_S:
            return bool(changed(blocks, np.array(self._pictures)).min() < CHANGED_SHARE * len(blocks))
        self._pictures.append(blocks)
        return False
