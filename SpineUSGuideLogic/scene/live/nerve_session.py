"""Live outlines of nerves and vessels, or of the nerves that the user clicks on."""

import time
from collections.abc import Callable

from PIL import Image

from ...errors import InputError
from ...guidance.nerve.finder import NerveFinder, NerveStream
from ...guidance.nerve.following import click_meant
from ...guidance.nerve.outline import NerveFrame
from ...reports.nerve_overlay import draw_outlines
from ..clicks import ClickQueue
from .feeds import Feed
from .loop import Loop


class NerveSession(Loop):
    stream: NerveStream
    result: NerveFrame | None

    def __init__(self, finder: NerveFinder, feed: Feed, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(finder.stream(), finder.device, feed, clock)
        self.clicks: ClickQueue | None = None
        self._last_clicked = self._most_clicked = 0  # the numbers of those nerves

    def toggle_pointing(self) -> None:
        """Between following what is clicked on, and finding nerves by itself."""
        if self.clicks:
            self._finish(keep=False)
            self.stream.release()
        elif self.screen.node is None:
            raise InputError("There is no frame to click on yet.")
        else:
            self.clicks, self._last_clicked, self._most_clicked = ClickQueue(self.screen.node), 0, 0
            self.stream.point()

    def _step(self, now: float) -> bool:
        for column, row, _ in self.clicks.take() if self.clicks else ():
            new, shown = self._most_clicked + 1, self.result.nerves if self.result else []
            self.stream.point(click := click_meant((column, row), shown, 0, self._last_clicked or new, new))
            self._last_clicked, self._most_clicked = click.nerve, max(self._most_clicked, click.nerve)
        return False

    def _draw(self, now: float) -> Image.Image:
        result = self.result
        assert result and result.plane
        self.message = "\n".join([*result.warnings, result.reason.advice] if result.reason else result.warnings)
        if self.clicks and not self._last_clicked:
            self.message = "Click on the nerve in the red view."
        return draw_outlines(result.plane.pixels, result)

    def _finish(self, keep: bool) -> None:
        if self.clicks:
            self.clicks.close()
        self.clicks = None
