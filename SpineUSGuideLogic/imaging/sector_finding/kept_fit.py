"""What was fitted to a still, without its pixels. A cohort's stills are compared first, and analysed afterwards."""

from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from ..ruler.ruler import Ruler
from ..turn import Turn
from .outline import Outline
from .sector_fit import Geometry, screen_of


@dataclass(frozen=True)
class KeptFit:
    checksum: int
    turn: Turn
    aspect: float
    panes: list[Outline]
    outline: Outline
    ruler: Ruler | None

    @classmethod
    def of(cls, geometry: Geometry) -> "KeptFit":
        screen = geometry.screen
        assert geometry.outline is not None
        checksum = crc32(screen.pixels.data)
        return cls(checksum, screen.turn, screen.aspect, screen.panes, geometry.outline, geometry.ruler)

    def geometry(self, pixels: np.ndarray, turn: Turn | None) -> Geometry | None:
        """None if the file has changed since, or is to be turned another way."""
        if turn not in (None, self.turn):
            return None
        screen = screen_of(pixels, self.turn, self.aspect)
        if crc32(screen.pixels.data) != self.checksum:
            return None
        return Geometry(replace(screen, known_panes=self.panes), self.outline, known_rulers={self.outline: self.ruler})
