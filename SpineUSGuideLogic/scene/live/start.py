"""Starting a session, in steps: the slow imports and the warm-up come before the first frame."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...guidance.options import Options
from ..jobs import Job, labelled
from ..study_record import StudyRecord
from .feeds import Feed, ReplayFeed

if TYPE_CHECKING:
    from .loop import Loop


def start_job(
    feed: Job[Feed],
    method: str = "guide",
    model: Path | None = None,
    study: StudyRecord | None = None,
    device: str = "auto",
) -> Job["Loop"]:
    yield 0.0, "Loading the model"
    from .nerve_session import NerveSession
    from .session import Session

    options = Options.for_model(method, model, device)
    reader = options.analyser
    yield 0.0, f"Warming up on {reader.device}"
    reader.warm_up()
    if not options.of_nerves:
        return Session(reader, (yield from feed), study=study)
    if study:
        raise InputError("The study record is for the spine. Choose a spine method.")
    return NerveSession(reader, (yield from feed))


def at_once(make_feed: Callable[[], Feed]) -> Job[Feed]:
    yield 1.0, "Connecting"
    return make_feed()


def recorded(path: Path) -> Job[Feed]:
    yield 0.0, "Reading the recording"
    from ...guidance.streaming.playback import as_sent
    from ...io.read import read_scan

    return ReplayFeed(as_sent(read_scan(path, kind="clip")))


def simulated(transverse: bool) -> Job[Feed]:
    from ...guidance.streaming.playback import as_sent
    from ...imaging.scan import Frame, clip_from_frames
    from ...simulation.sample import sample_sweep_steps

    sweep = yield from labelled(sample_sweep_steps(transverse, procedure=True), "Simulating a sweep")
    frames = [Frame(*parts) for parts in zip(sweep.pixels, sweep.pixel_to_ras, sweep.times, strict=True)]
    return ReplayFeed(as_sent(clip_from_frames(frames, "")), () if sweep.needle_to_ras is None else sweep.needle_to_ras)
