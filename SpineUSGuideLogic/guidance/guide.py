"""The one pipeline from a scan to its result."""

from collections.abc import Generator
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
from ..models.thesis.part import Subtask
from ..steps import finish, part_of
from .calibration import describe_calibration, sources_of, validate_layout
from .frame_analysis import FrameAnalysis, analyze_frame
from .reading import fine_step, read_planes, read_volume
from .results import Grade, Interspace, Result, provenance_of
from .settings import Settings
from .streaming.stream import MAY_BE_TOO_HIGH, TOO_HIGH, Stream, process_noise
from .summary import best_plane, depth_warnings, most_promising, reason_for_none, scan_advice, vote_on_head
from .targets.fusion import fuse, pose_of, ranked
from .targets.oblique import better_oblique
from .targets.planner import plan_in_volume
from .targets.tracks import Track, find_tracks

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
        self.model, self.method = Chain(method, Path(model) if model else None, choose_device(device)), method
        self.device = str(self.model.device)
        self.provenance = provenance_of(self.model.sha256, method, self.device) | {"parts": self.model.part_names}

    def analyze(self, scan: Scan, settings: Settings | None = None) -> Result:
        """Finds the views, targets and depths in a still, clip or volume.

        Args:
            scan: As `read_scan` gives it.
            settings: What overrules the analysis's own choices.

        Example:
            >>> guide.analyze(read_scan("sweep.igs.mha"), Settings(needle_mm=90)).interspaces[0].level
        """
        return finish(self.steps(scan, settings))

    def stream(self, spacing_mm: Spacing | None = None) -> Stream:
        """Starts guidance on live frames.

        Args:
            spacing_mm: A pixel's size. Without it, the scale comes from the poses or from the ruler in the picture.

        Example:
            >>> stream = guide.stream(spacing_mm=0.2)
            >>> stream.process(pixels, timestamp=0.033).steady.depth_mm
        """
        return Stream(self.model, spacing_mm)

    def warm_up(self) -> None:
        stream = self.stream()
        process_noise(stream.process)
        stream.sweep.recount()

    def steps(self, scan: Scan, settings: Settings | None = None) -> Generator[float, None, Result]:
        """The analysis in short steps, for progress and cancelling. Each yields the share that is done."""
        settings = settings or Settings()
        score, sources = self.model.sagittal_probability, sources_of(settings)
        layout = find_layout(scan, score, settings.beam_axis, settings.plane_axis, sources)
        yield 0.1
        is_clip, lazy = scan.kind == "clip", layout.planes
        reads = read_planes(self.model, lazy, range(len(scan)), False) if is_clip else read_volume(self.model, lazy)
        planes, predictions = map(list, zip(*(yield from part_of(reads, 0.1, 0.7)), strict=True))
        layout = validate_layout(layout, planes, predictions)
        if is_clip:
            stream = Stream(self.model, settings=settings)
            analyses = yield from part_of(_replay(stream, scan, layout, planes, predictions), 0.7, 1.0)
            result = self._describe(scan, layout, analyses, settings)
            result.interspaces = sorted(stream.sweep.interspaces, key=lambda interspace: interspace.rank)
            for interspace in result.interspaces if not stream.sweep.has_counted else ():
                interspace.level_warning = None  # nobody is guided by a recording that never counted
        else:
            # A volume that can be cut is cut along the spine, however the probe lay.
            probe = None if layout.reslicer or layout.reading.get("resliced") else settings.probe
            analyses = [analyze_frame(*pair, self.model.card, probe) for pair in zip(planes, predictions, strict=True)]
            result = self._describe(scan, layout, analyses, settings)
            steps = self._interspaces(layout, analyses, result.cephalad, settings.needle_mm)
            result.interspaces = yield from part_of(steps, 0.75, 1.0)
        if first := result.best:
            result.best_frame, result.grade = first.frame, first.grade
            result.lamina_plane = first.plane if analyses[first.frame].sagittal else result.lamina_plane
            result.warnings += depth_warnings(result.interspaces)
            if first.level_warning:
                result.warnings.append(TOO_HIGH if first.level else MAY_BE_TOO_HIGH)
        else:
            result.reason = reason_for_none(analyses, scan.kind)
            if shown := most_promising(analyses):
                result.best_frame, result.grade = shown.result.index, Grade.NEITHER
                if shown.sagittal and scan.kind != "still":
                    result.lamina_plane = result.lamina_plane or pose_of(shown.plane)
        result.advice = scan_advice(result, analyses)
        describe_calibration(result, layout, planes)
        return result

    def _describe(self, scan: Scan, layout: Layout, analyses: list[FrameAnalysis], settings: Settings) -> Result:
        seen = vote_on_head(analyses)
        warnings = [*scan.warnings, *layout.warnings]
        if Subtask.TARGETS in self.model.part_names:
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

    def _interspaces(
        self, layout: Layout, analyses: list[FrameAnalysis], cephalad: str | None, needle_mm: float
    ) -> Generator[float, None, list[Interspace]]:
        interspaces, tracks, step = list[Interspace](), find_tracks(analyses), fine_step(layout.planes)
        for track in tracks:
            interspaces.append(interspace := fuse(track, self.model.card.thresholds["interval"]))
            read = Track([each for each in track.detections if each.plane.index % step == 0] or [track.shown])
            paths = plan_in_volume(read, analyses[::step], cephalad, needle_mm)
            interspace.path, interspace.midline_path, interspace.midline_ras_mm = paths
            if layout.reslicer and interspace.ras_mm is not None and track.shown.window is not None:
                oblique = better_oblique(layout.reslicer, track.shown.plane, np.array(interspace.ras_mm), self.model)
                if oblique:
                    interspace.plane, interspace.window_mm = pose_of(oblique.plane), oblique.window
            yield len(interspaces) / len(tracks)
        return ranked(interspaces)


def _replay(
    stream: Stream, scan: Scan, layout: Layout, planes: list[Plane], predictions: list[Prediction]
) -> Generator[float, None, list[FrameAnalysis]]:
    """Plays a clip into a stream. The analyses get `planes`, which have no pixels, and lose their detections."""
    analyses = []
    for index, prediction in enumerate(predictions):
        time = index / USUAL_RATE if (time := scan[index].time) is None else time
        analysis, _ = stream.follow(layout.planes[index], prediction, time)
        analyses.append(replace(analysis, plane=planes[index], detections=[]))
        if index % _FRAMES_PER_STEP == 0:
            yield index / len(planes)
    stream.sweep.recount()
    return analyses
