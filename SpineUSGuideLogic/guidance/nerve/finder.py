"""From a scan or a stream to its nerves."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...imaging.calibration.stretches import with_checked_scale
from ...imaging.native import NativeFrames
from ...imaging.plane import Plane
from ...imaging.scan import USUAL_RATE, Scan
from ...imaging.sector_finding.held_geometry import HeldGeometry
from ...imaging.sector_finding.sector_fit import UPRIGHT, Turn
from ...imaging.spacing import Spacing
from ...models.device import choose_device
from ...models.model_file import SHIPPED, read_model
from ...models.nerve.nerve_model import NerveModel
from ...steps import finish
from ..calibration import claims_of
from ..inference import process_noise, provenance_of
from ..settings import Settings
from ..streaming.scale import ScaleWatch
from ..streaming.stream import checked_frame, spacing_pair
from .consistency import Consistency
from .outline import NerveFrame
from .published import Published
from .result import NerveResult

WEIGHTS = {"guide": "nerve", "paper": "nerve-paper"}
_SLICE_S = 0.2  # a volume's slices lie further apart than a clip's frames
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
    """

    def __init__(self, device: str = "auto", model: str | Path | None = None, method: str = "guide") -> None:
        if method not in WEIGHTS:
            raise InputError(f"the method is {' or '.join(WEIGHTS)}, not {method!r}")
        file = read_model(Path(model) if model else SHIPPED / f"{WEIGHTS[method]}.safetensors")
        self.model = NerveModel(file, choose_device(device))
        self.device, self.method = str(self.model.device), "guide" if file.card.method == "nerve" else "paper"
        self.provenance = provenance_of(self.model, self.method)

    def stream(self, spacing_mm: Spacing | None = None, turn: Turn = UPRIGHT) -> "NerveStream":
        """For live frames, one at a time. `spacing_mm` is a pixel's size; without it, areas are in pixels."""
        return NerveStream(self, spacing_mm, turn)

    def tracker(self) -> Consistency | Published:
        return Consistency(self.model) if self.method == "guide" else Published(self.model)

    def still(self, plane: Plane) -> NerveFrame:
        return NerveFrame(plane.index, 0.0, self.tracker().still(plane) if plane.sector else [], None, plane)

    def analyze(self, scan: Scan, settings: Settings | None = None) -> NerveResult:
        """Every frame's outlines. A nerve keeps its `id` from frame to frame. Of `settings`, the scale's count."""
        return finish(self.steps(scan, settings))

    def steps(self, scan: Scan, settings: Settings | None = None) -> Generator[float, None, NerveResult]:
        """`analyze`, yielding the share done. A clip is read as a stream, and a volume as a slide along its slices."""
        scan = with_checked_scale(scan, claims_of(settings or Settings()))
        pictures = NativeFrames(scan)
        spacing, stream, frames = pictures.spacing_mm, self.stream(pictures.spacing_mm, pictures.turn), []
        for index, pixels in enumerate(pictures):
            time = index * _SLICE_S if scan.volume else scan[index].time
            if len(pictures) == 1:
                frame = _measured(self.still(pictures.plane(0, scaled=False)), spacing)
            else:
                frame = stream.process(pixels, index / USUAL_RATE if time is None else time)
            assert frame.plane is not None
            frames.append(replace(frame, plane=replace(frame.plane, pixels=np.empty((0, 0), np.uint8))))
            yield len(frames) / len(pictures)
        warnings = list(scan.warnings)
        if spacing is None:
            warnings.append(_NO_SCALE)
        elif not all(frame.spacing_mm for frame in frames):
            warnings.append("The depth setting changes. Only the first setting has square millimetres.")
        axis, source = "ijk"[pictures.axis], scan.spacing_source if spacing else None
        return NerveResult(
            scan.name,
            scan.id,
            scan.kind,
            axis,
            spacing,
            source,
            None,
            warnings,
            {**self.provenance},
            frames,
            pictures,
        )

    def warm_up(self) -> None:
        process_noise(self.stream().process)


class NerveStream:
    def __init__(self, finder: NerveFinder, spacing_mm: Spacing | None, turn: Turn) -> None:
        self._tracker, self._held, self._count = finder.tracker(), HeldGeometry(turn), 0
        self.calibrate(spacing_mm)

    def calibrate(self, spacing_mm: Spacing | None) -> None:
        self._spacing, self._scale = spacing_pair(spacing_mm), ScaleWatch()

    def process(
        self, pixels: np.ndarray, timestamp: float, pose: np.ndarray | None = None, spacing_mm: Spacing | None = None
    ) -> NerveFrame:
        """As `Stream.process`. The pose is not used: the picture tells how the probe has slid."""
        grey, self._spacing = checked_frame(pixels, timestamp), spacing_pair(spacing_mm) or self._spacing
        self._held.follow(grey)
        assert self._held.geometry is not None
        plane, self._count = self._held.geometry.plane(grey, self._count), self._count + 1
        self._scale.follow(self._held.geometry, self._spacing, timestamp)
        outlines = self._tracker.follow(plane, timestamp) if plane.sector else []
        frame = NerveFrame(plane.index, timestamp, outlines, None, plane)
        return _measured(frame, None if self._scale.outdated else self._spacing)


def _measured(frame: NerveFrame, spacing_mm: tuple[float, float] | None) -> NerveFrame:
    frame.spacing_mm = spacing_mm
    for outline in frame.outlines:
        outline.area_mm2 = spacing_mm and outline.area_pixels * spacing_mm[0] * spacing_mm[1]
    return frame
