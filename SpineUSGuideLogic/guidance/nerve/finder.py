"""From a scan or a stream to its nerves."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...imaging.calibration.record import Sources
from ...imaging.calibration.recorded import has_fixed_setting, with_checked_scale
from ...imaging.calibration.stream import StreamCalibration
from ...imaging.native import NativeFrames
from ...imaging.plane import Plane
from ...imaging.scan import USUAL_RATE, Scan
from ...imaging.sector_finding.sector_fit import UPRIGHT, Turn
from ...imaging.spacing import Spacing, spacing_pair
from ...models.device import choose_device
from ...models.model_file import SHIPPED, read_model
from ...models.nerve.nerve_model import ClickModel, NerveModel, has_click_part
from ...steps import finish
from ..calibration import sources_of
from ..results import plain, provenance_of
from ..settings import Settings
from ..streaming.freeze import FreezeDetector
from ..streaming.stream import checked_frame, process_noise
from .close_up import redrawn
from .consistency import NerveDetector
from .following import NerveFollower
from .marks import Click, Mark
from .outline import NerveFrame, NoNerve, Outline
from .published import PaperDetector
from .result import NerveResult

WEIGHTS = {"guide": "nerve", "paper": "nerve-paper"}
_SLICE_S = 0.2  # a volume's slices lie further apart than a clip's frames
_OTHER_SETTING = (
    "The depth setting changes, or could have while the probe was lifted. Only the frames that are known to be at the "
    "first setting have square millimetres."
)
_NO_SCALE = "The scale is unknown, so no areas are given in square millimetres. Set the pixel spacing to get them."


class NerveFinder:
    """Outlines nerves and vessels in cross-section, in a scan or a live stream.

    Args:
        device: `auto`, `cpu`, `cuda` or `mps`.
        model: A file from `spineusguide train`, in place of the shipped model. It brings its own method.
        method: `guide`, or `paper` for that of Hafiane et al. 2017.

    Example:
        >>> result = NerveFinder().analyze(read_scan("block.mp4", spacing_mm=0.08))
        >>> area_mm2 = result.summary()["area_mm2"]
        >>> wrist = NerveFinder().analyze(read_scan("wrist.png"), marks=[Click((310, 64))])
    """

    def __init__(self, device: str = "auto", model: str | Path | None = None, method: str = "guide") -> None:
        if method not in WEIGHTS:
            raise InputError(f"the method is {' or '.join(WEIGHTS)}, not {method!r}")
        file = read_model(Path(model) if model else SHIPPED / f"{WEIGHTS[method]}.safetensors")
        self.model = NerveModel(file, choose_device(device))
        self.device, self.method = str(self.model.device), "guide" if file.card.method == "nerve" else "paper"
        self.provenance = provenance_of(self.model.sha256, self.method, self.device)
        self._taught_file = file if has_click_part(file) else None

    @cached_property
    def click_model(self) -> ClickModel:
        return ClickModel(self._taught_file, self.model.device)

    def stream(self, spacing_mm: Spacing | None = None) -> "NerveStream":
        """Starts a stream of live frames. `spacing_mm` is a pixel's size; without it, areas are in pixels."""
        return NerveStream(self, spacing_mm, UPRIGHT)

    def tracker(self, is_still: bool = False) -> NerveDetector | PaperDetector:
        return NerveDetector(self.model, is_still) if self.method == "guide" else PaperDetector(self.model)

    def still(self, plane: Plane, marks: Sequence[Mark] = ()) -> NerveFrame:
        if marks:
            return _followed(plane, 0.0, NerveFollower(self.click_model).outlines(plane, 0.0, marks))
        return self.found(plane, 0.0, self.tracker(is_still=True), thorough=True)

    def found(self, plane: Plane, time: float, tracker: NerveDetector | PaperDetector, thorough: bool) -> NerveFrame:
        """A model that has been taught looks at each of its nerves again, close up."""
        outlines = tracker.follow(plane, time, thorough) if plane.sector else []
        if self._taught_file:
            outlines = [redrawn(self.click_model, plane, outline, thorough) for outline in outlines]
        frame = NerveFrame(plane.index, time, outlines, None, plane)
        if not frame.nerves:
            frame.reason = NoNerve.UNFAMILIAR if tracker.is_unfamiliar else NoNerve.NO_NERVE
        return frame if plane.sector else replace(frame, reason=NoNerve.NO_SECTOR)

    def analyze(self, scan: Scan, settings: Settings | None = None, marks: Sequence[Mark] = ()) -> NerveResult:
        """Outlines every frame. A nerve keeps its `id` throughout. Only the scale is taken from `settings`.

        With `marks`, only the nerves that they point at are outlined, and followed both ways from there.
        """
        return finish(self.steps(scan, settings, marks))

    def steps(
        self, scan: Scan, settings: Settings | None = None, marks: Sequence[Mark] = ()
    ) -> Generator[float, None, NerveResult]:
        """Runs `analyze`, yielding the share done. A clip, or a volume's slices, are played as a stream."""
        scan = with_checked_scale(scan, told := sources_of(settings or Settings()))
        pictures, frames = NativeFrames(scan), list[NerveFrame]()
        if stray := [mark.frame for mark in marks if not 0 <= mark.frame < len(pictures)]:
            raise InputError(f"{scan.name}: it has no frame {stray[0]}. Its frames are 0 to {len(pictures) - 1}")
        # A nerve starts at the first mark that was given. One in an earlier frame may be a correction at its edge.
        preferred = sorted(marks, key=lambda mark: isinstance(mark, Click) and not mark.inside)
        starts = {mark.nerve: mark.frame for mark in reversed(preferred)}
        work = len(pictures) + sum(starts.values())
        for frame in self._forwards(pictures, told, [mark for mark in marks if mark.frame >= starts[mark.nerve]]):
            assert frame.plane is not None
            frames.append(replace(frame, plane=replace(frame.plane, pixels=np.empty((0, 0), np.uint8))))
            yield len(frames) / work
        for done, _ in enumerate(self._backwards(pictures, frames, marks, starts), len(frames) + 1):
            yield done / work
        result = NerveResult(scan.name, scan.id, scan.kind, "ijk"[pictures.axis], pictures.spacing_mm)
        result.frames, result.pictures, result.warnings = frames, pictures, list(scan.warnings)
        result.provenance = self.provenance | {"marks": plain(marks)}
        if result.spacing_mm is None:
            result.warnings.append(_NO_SCALE)
        elif not all(frame.spacing_mm for frame in frames):
            result.warnings.append(_OTHER_SETTING)
        result.spacing_source = scan.spacing_source if result.spacing_mm else None
        return result

    def _forwards(self, pictures: NativeFrames, told: Sources, marks: Sequence[Mark]) -> Iterator[NerveFrame]:
        if len(pictures) == 1:
            yield self.still(pictures.plane(0, scaled=False), marks).measured(pictures.spacing_mm)
            return
        scan = pictures.scan
        stream = NerveStream(self, pictures.spacing_mm, pictures.turn, thorough=scan.volume is not None)
        stream.freeze = None
        checked = Sources(pictures.spacing_mm, scan.spacing_source, scale_confirmed=True)
        stream.calibration.restart(checked)
        stream.calibration.is_fixed = is_fixed = has_fixed_setting(scan, told)
        for index, pixels in enumerate(pictures):
            if marks:
                stream.point(*(mark for mark in marks if mark.frame == index))
            time = index * _SLICE_S if scan.volume else scan[index].time
            frame = stream.process(pixels, index / USUAL_RATE if time is None else time)
            yield frame.measured(pictures.spacing_mm if stream.calibration.watch.sources(is_fixed) == checked else None)

    def _backwards(
        self, pictures: NativeFrames, frames: list[NerveFrame], marks: Sequence[Mark], starts: dict[int, int]
    ) -> Iterator[None]:
        """Adds each nerve to the frames before the one that it `starts` in."""
        for number, start in sorted(starts.items()):
            following = NerveFollower(self.click_model)
            for index in range(start, -1, -1) if start else ():
                frame, here = frames[index], [mark for mark in marks if (mark.nerve, mark.frame) == (number, index)]
                outlines = following.outlines(frame.whole_plane(pictures), frame.time, here)
                if index < start:
                    frame.outlines += outlines
                    frame.measured(frame.spacing_mm).reason = None if frame.outlines else frame.reason
                    yield

    def warm_up(self) -> None:
        process_noise(self.stream().process)


class NerveStream:
    def __init__(self, finder: NerveFinder, spacing_mm: Spacing | None, turn: Turn, thorough: bool = False) -> None:
        """If `thorough`, each frame is read in every way: a volume's slices differ too much to take turns."""
        self._finder, self.calibration, self._count, self._thorough = finder, StreamCalibration(turn), 0, thorough
        self._tracker, self._marks = finder.tracker(), list[Mark]()
        self._following: NerveFollower | None = None
        self.freeze: FreezeDetector | None = FreezeDetector()  # None for a recording
        self.calibrate(spacing_mm, confirmed=False)

    def calibrate(self, spacing_mm: Spacing | None, confirmed: bool = True) -> None:
        """Sets the scale of the picture as it is now. If `confirmed`, it overrules the ruler."""
        spacing = spacing_pair(spacing_mm)
        self.calibration.restart(Sources(spacing, "stream", scale_confirmed=confirmed and bool(spacing)))

    def point(self, *marks: Mark) -> None:
        """From the next frame on, it follows what is pointed at, and looks for nothing else. `frame` is not read."""
        self._following = self._following or NerveFollower(self._finder.click_model)
        self._marks += marks

    def release(self) -> None:
        """Forgets what was pointed at, and finds nerves by itself."""
        self._tracker, self._marks, self._following = self._finder.tracker(), [], None

    def process(
        self, pixels: np.ndarray, timestamp: float, pose: np.ndarray | None = None, spacing_mm: Spacing | None = None
    ) -> NerveFrame:
        """Outlines one live frame. The pose is not used: the picture tells how the probe has slid."""
        self.calibration.follow(grey := checked_frame(pixels, timestamp), timestamp, spacing_pair(spacing_mm))
        plane, self._count = self.calibration.watch.fitted.plane(grey, self._count), self._count + 1
        if self._following:
            marks, self._marks = self._marks, []
            frame = _followed(plane, timestamp, self._following.outlines(plane, timestamp, marks))
        else:
            frame = self._finder.found(plane, timestamp, self._tracker, self._thorough)
        freeze = self.freeze if frame.outlines else None
        if freeze and freeze.is_frozen(None, freeze.age(plane, timestamp)[1], timestamp):
            frame.reason = NoNerve.FROZEN
        frame.warnings = [doubt for doubt in self.calibration.doubts if doubt == self.calibration.current.scale.doubt]
        return frame.measured(self.calibration.current.spacing_mm)


def _followed(plane: Plane, time: float, outlines: list[Outline]) -> NerveFrame:
    return NerveFrame(plane.index, time, outlines, None, plane, None if outlines else NoNerve.LOST)
