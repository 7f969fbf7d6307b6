"""The one pipeline from a scan to its result."""

from collections.abc import Callable, Generator
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ..imaging.layout import Layout, find_layout
from ..imaging.plane import Plane
from ..imaging.scan import USUAL_RATE, Scan
from ..imaging.spacing import Spacing
from ..models.chain import Chain
from ..models.decode import Prediction
from ..models.device import choose_device
from ..models.level_model import shipped_level_model
from ..models.thesis.part import Task
from ..steps import finish, part_of
from .calibration import describe_calibration, sources_of, validate_layout
from .frame_analysis import FrameAnalysis, analyze_frame
from .inference import process_noise, provenance_of
from .levels.belief import ABOVE_L3_L4
from .results import Best, Interspace, Result
from .settings import Settings
from .streaming.clip import ClipSweep
from .streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, Stream
from .summary import best_plane, depth_warnings, reason_for_none, scan_advice, vote_on_head
from .targets.detection import Detection
from .targets.fusion import fuse, pose_of
from .targets.needle import plan_paths
from .targets.oblique import better_oblique
from .targets.tracks import Track, find_tracks

_PLANES_PER_STEP = {"cpu": 8, "mps": 32, "cuda": 64}
_FRAMES_PER_STEP = 16
_PUBLISHED_LOCALISER = "This method finds the lamina's base alone: the depth is that of the base, and there is no path."


class Guide:
    """Finds the epidural target and its depth in lumbar ultrasound. Make one, and use it for every scan.

    Args:
        device: `auto`, `cpu`, `cuda` or `mps`.
        model: A file from `spineusguide train`. It replaces the part of the job that it does.
        method: `guide`, or `thesis` for the published chain of LDH, CNN+LDH and SymNet.

    Example:
        >>> result = Guide().analyze(read_scan("scan.nrrd"))
        >>> print(result.best.depth_mm if result.best else result.advice)
    """

    def __init__(self, device: str = "auto", model: str | Path | None = None, method: str = "guide") -> None:
        self.model, self.method = Chain.assemble(method, Path(model) if model else None, choose_device(device)), method
        self.device = str(self.model.device)
        self.provenance = provenance_of(self.model, method) | {"parts": self.model.part_names}

    def analyze(self, scan: Scan, settings: Settings | None = None) -> Result:
        """The views, targets and depths in a still, clip or volume. `settings` overrule what the content suggests."""
        return finish(self.steps(scan, settings))

    def stream(self, spacing_mm: Spacing | None = None) -> Stream:
        """For live frames. Without `spacing_mm`, the scale comes from their poses or from the ruler in the picture.

        Example:
            >>> stream = guide.stream(spacing_mm=0.2)
            >>> stream.process(pixels, timestamp=0.033).steady.depth_mm
        """
        return Stream(self.model, spacing_mm)

    def warm_up(self) -> None:
        stream = self.stream()
        process_noise(stream.process)
        stream.sweep.recount()
        shipped_level_model().warm_up()  # noise shows no spine, so it never gets that far

    def steps(self, scan: Scan, settings: Settings | None = None) -> Generator[float, None, Result]:
        """The analysis in short steps, for progress and cancelling. Each yields the share that is done."""
        settings = settings or Settings()
        score, sources = self.model.sagittal_probability, sources_of(settings)
        layout = find_layout(scan, score, settings.beam_axis, settings.plane_axis, sources)
        yield 0.1
        planes, predictions = yield from part_of(self._predictions(layout, mirrored=scan.kind != "clip"), 0.1, 0.7)
        layout = validate_layout(layout, planes, predictions)
        # A volume that can be cut is cut along the spine, however the probe lay.
        probe = None if layout.can_reslice or layout.reading.get("resliced") else settings.probe
        analyses: list[FrameAnalysis] = []
        sweep, levels = ClipSweep(), dict[Detection, Callable[[], str | None]]()
        for plane, prediction in zip(planes, predictions, strict=True):
            analyses.append(analyze_frame(plane, prediction, self.model.card, probe))
            if scan.kind == "clip":  # read as the live stream that it was, so that both give the same results
                time = plane.index / USUAL_RATE if (time := scan[plane.index].time) is None else time
                analyses[-1].result.level = sweep.add(replace(analyses[-1], plane=layout.planes[plane.index]), time)
                levels |= {detection: sweep.later_level_of(detection) for detection in analyses[-1].detections}
            if len(analyses) % _FRAMES_PER_STEP == 0:
                yield 0.7 + 0.15 * len(analyses) / len(planes)

        result = self._describe(scan, layout, analyses, settings)
        if scan.kind == "clip":
            sweep.recount()
        tracks = find_tracks(analyses, scan.kind, {detection: level() for detection, level in levels.items()})
        for rank, track in enumerate(tracks, 1):
            result.interspaces.append(self._interspace(track, rank, layout, analyses, result, settings))
            yield 0.85 + 0.15 * rank / len(tracks)
        if result.interspaces:
            first = result.interspaces[0]
            result.best = Best(first.frame, first.pixel, first.ras_mm, first.depth_mm, first.confidence)
            result.lamina_plane = first.plane if tracks[0].best.sagittal else result.lamina_plane
            result.warnings += depth_warnings(result.interspaces)
            if first.level in ABOVE_L3_L4:
                result.warnings.append(TOO_HIGH)
            elif first.level is None and sweep.has_counted:
                result.warnings.append(MAY_BE_TOO_HIGH)
        else:
            result.reason = reason_for_none(analyses, scan.kind)
        result.advice = scan_advice(result, tracks)
        describe_calibration(result, layout, planes)
        return result

    def _predictions(
        self, layout: Layout, mirrored: bool
    ) -> Generator[float, None, tuple[list[Plane], list[Prediction]]]:
        """The planes come without their pixels, or a long clip would fill the memory."""
        light, predictions = list[Plane](), list[Prediction]()
        count, size = len(layout.planes), _PLANES_PER_STEP.get(self.model.device.type, 8)
        for start in range(0, count, size):
            planes = [layout.planes[index] for index in range(start, min(start + size, count))]
            predictions += self.model.predict(planes, mirrored)
            light += [replace(plane, pixels=np.empty((0, 0), np.uint8)) for plane in planes]
            yield len(light) / count
        return light, predictions

    def _describe(self, scan: Scan, layout: Layout, analyses: list[FrameAnalysis], settings: Settings) -> Result:
        seen = vote_on_head(analyses)
        warnings = [*scan.warnings, *layout.warnings]
        if Task.TARGETS in self.model.part_names:
            warnings.append(_PUBLISHED_LOCALISER)
        if seen and settings.cephalad not in (None, seen):
            warnings.append(f"The head was set on the image's {settings.cephalad}, but it looks to be on the {seen}.")
        return Result(
            input=scan.name,
            id=scan.id,
            kind=scan.kind,
            reading=layout.reading,
            cephalad=settings.cephalad or seen,
            side=settings.side,
            warnings=warnings,
            provenance=self.provenance | {"settings": asdict(settings)},
            lamina_plane=best_plane(analyses, "lamina"),
            facet_plane=best_plane(analyses, "facet"),
            frames=[analysis.result for analysis in analyses],
            matches_header=scan.matches_header,
            planes=layout.planes,
        )

    def _interspace(
        self, track: Track, rank: int, layout: Layout, analyses: list[FrameAnalysis], result: Result, settings: Settings
    ) -> Interspace:
        assert result.kind is not None
        interspace = fuse(track, rank, result.kind, self.model.card.thresholds["interval"])
        paths = plan_paths(track, analyses, result.kind, result.cephalad, settings.needle_mm)
        interspace.path, interspace.midline_path = paths
        if layout.can_reslice and interspace.ras_mm is not None and track.central.window is not None:
            oblique = better_oblique(layout, track.central.plane, np.array(interspace.ras_mm), self.model)
            if oblique:
                interspace.plane, interspace.window_mm = pose_of(oblique.plane), oblique.window
        return interspace
