"""Clicks in the slice views, and the nerves that they outline."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import slicer

from ...errors import InputError
from ...guidance.nerve.marks import Box, Mark, Pixel
from ...guidance.options import Options
from ...imaging.volume import other_axes
from ..clicks import ClickQueue
from ..jobs import Job
from ..results.display import show_flat
from ..volumes import browser_of
from .jobs import outlining_job, scan_job
from .segments import fill, new_segmentation

if TYPE_CHECKING:
    from ...guidance.nerve.result import NerveResult
    from ...imaging.scan import Scan


def pointing_job(volume: slicer.vtkMRMLVolumeNode, options: Options, on_click: Callable[[], object]) -> Job["Pointing"]:
    scan, checksum = yield from scan_job(volume, options)
    return Pointing(volume, scan, checksum, options, on_click)


class Pointing:
    """It has a segmentation of its own, which every click rewrites. So it must end before that is edited."""

    def __init__(
        self, volume: slicer.vtkMRMLNode, scan: "Scan", checksum: int, options: Options, on_click: Callable[[], object]
    ) -> None:
        from ...imaging.native import NativeFrames

        self._volume, self._scan, self._options, self._frames = volume, scan, options, NativeFrames(scan)
        self._checksum, self.marks = checksum, list[Mark]()
        self.corners: list[Pixel] | None = None  # while the clicks are those of a box
        self.result: NerveResult | None = None
        self.node: slicer.vtkMRMLSegmentationNode | None = None
        self._nerve, self._outlined = 1, list[Mark]()  # the one that is being clicked on; the marks of `result`
        options.analyser.click_model  # noqa: B018 (loaded now, so that the first click does not wait for it)
        show_flat(volume, self._frames.axis)
        self.clicks = ClickQueue(volume, on_click)

    def next_nerve(self) -> None:
        self._nerve = self._free_number()

    def take_clicks(self) -> bool:
        """Whether there is anything new to outline."""
        from ...guidance.nerve.following import click_meant

        for frame, pixel in map(self._place_of, self.clicks.take()):
            if self.corners is None:
                shown = self.result.frames[frame].nerves if self.result else []
                self.marks.append(click_meant(pixel, shown, frame, self._nerve, self._free_number()))
            elif self.corners:
                self.marks.append(Box((self.corners[0], pixel), frame, self._free_number()))
                self.corners = None
            else:
                self.corners.append(pixel)
            self._nerve = self.marks[-1].nerve if self.marks else 1
        return self.marks != self._outlined

    def undo(self) -> None:
        if not self.marks:
            raise InputError("There is no click to undo.")
        self.marks.pop()
        self._nerve = self.marks[-1].nerve if self.marks else 1

    def job(self) -> Job["NerveResult | None"]:
        """A click that cannot be used is dropped."""
        marks = list(self.marks)
        try:
            result = (yield from outlining_job(self._volume, self._scan, self._options, marks)) if marks else None
        except InputError:
            self.marks = list(self._outlined)
            raise
        if not (self.node and slicer.mrmlScene.IsNodePresent(self.node)):
            self.node = new_segmentation(self._volume)
        for frame in self.result.frames if self.result and not result else ():  # the only click was undone
            frame.outlines = []
        if shown := result or self.result:
            fill(self.node, self._volume, shown, self._checksum)
        self.result, self._outlined = result, marks
        return result

    def close(self) -> None:
        self.clicks.close()

    def _free_number(self) -> int:
        return 1 + max((mark.nerve for mark in self.marks), default=0)

    def _place_of(self, ijk: list[float]) -> tuple[int, Pixel]:
        axis, (column, row) = self._frames.axis, (ijk[at] for at in other_axes(self._frames.axis))
        size = self._volume.GetImageData().GetDimensions()
        if not -0.5 <= ijk[axis] <= size[axis] - 0.5:
            raise InputError("That click was not on the scan. Click in the red view.")
        browser = browser_of(self._volume) if size[axis] < len(self._frames) else None
        return browser.GetSelectedItemNumber() if browser else min(round(ijk[axis]), size[axis] - 1), (column, row)
