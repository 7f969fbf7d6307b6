"""Live outlines of nerves and vessels."""

import time
from collections.abc import Callable

from PIL import Image

from ...guidance.nerve.drawing import draw_outlines
from ...guidance.nerve.finder import NerveFinder
from ...guidance.nerve.outline import NerveFrame
from .feeds import Feed
from .loop import Loop


class NerveSession(Loop[NerveFrame]):
    def __init__(self, finder: NerveFinder, feed: Feed, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(finder.stream(), finder.device, feed, clock)

    def _draw(self, result: NerveFrame, now: float) -> Image.Image:
        assert result.plane is not None
        self.message = "" if any(outline.kind == "nerve" for outline in result.outlines) else "No nerve is in view."
        return draw_outlines(result.plane.pixels, result)
