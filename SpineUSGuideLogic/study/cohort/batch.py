"""Many scans from file to result. One that fails gives a result with the reason, and the others go on."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError
from ...guidance.nerve.marks import Mark
from ...guidance.nerve.result import NerveResult
from ...guidance.options import Options
from ...guidance.results import Result, plain
from ...imaging.scan import scan_id
from ...io.identity import fingerprint, further_fingerprint, input_stamp, pixel_checksum
from ...reports.folders import NERVE_FILE, RESULT_FILE, claim_folders, read_result, scans_in_place
from ...reports.nerve_files import write_nerves
from ...reports.nerve_table import NerveTable
from ...reports.result_files import write_result
from ...reports.summary import Summary, Values
from ...steps import finish
from ...version import VERSION
from ..review.measuring import remeasure


class Task(NamedTuple):
    name: str  # the input
    folder: Path | None  # for its files
    options: Options
    marks: tuple[Mark, ...] = ()  # at the nerves to outline
    fits: dict | None = None  # the scan's, from when the scales were compared

    @property
    def record(self) -> str:
        return NERVE_FILE if self.options.of_nerves else RESULT_FILE


def analyse(task: Task, run: Callable[[Generator[float, None, Any]], Any] = finish) -> Values:
    """The contents of result.json, or of nerve.json."""
    (name, folder, options, marks, fits), provenance, model = task, _provenance(task), task.options.analyser
    try:
        scan = replace(options.read(name), fits=dict(fits or {}))
        steps = partial(model.steps, marks=marks) if options.of_nerves else model.steps
        result = run(steps(scan, options.settings))
        result.provenance |= provenance | input_stamp(Path(name))
        if not folder:
            return result.to_dict()
        checksum, file = pixel_checksum(scan), fingerprint(Path(name))
        learned = model.model.files_learned if options.model else ()
        result.provenance |= {"checksum": checksum, "input_sha256": file, "trained_on": file in learned}
        result.provenance["options"] = plain(options)  # by which a review reads the scan again
        if options.of_nerves:
            return write_nerves(folder, result)
        remeasure(folder, result)
        return write_result(folder, result)
    except InputError as error:
        return _failed(task, str(error))
    except OSError as error:
        return _failed(task, f"{name}: its results cannot be written: {error.strerror or error}")
    except Exception as error:  # a fault of ours must not cost the scans that follow
        return _failed(task, f"{name}: the analysis failed: {type(error).__name__}: {error}")


def crashed(task: Task) -> Values:
    return _failed(task, f"{task.name}: its analysis crashed, or ran out of memory")


def finished_result(task: Task) -> Values | None:
    """That of an earlier run, if the file, its name, the software, the model and the settings are the same.

    A nerve that the user has pointed at stays for as long as the file does.
    """
    result = read_result(task.folder, task.record) if task.folder else None
    if not result or result["error"] or "checksum" not in result["provenance"]:
        return None
    made, name = result["provenance"], scan_id(task.name)
    is_current = made.get("marks") or (_provenance(task).items() <= made.items() and result["id"] == name)
    with suppress(OSError):
        if is_current and fingerprint(Path(task.name)) == made.get("input_sha256"):
            return result | {"input": task.name, "id": name}
    return None


def tasks_for_another_model(first: Path, out: Path, model: str | None, method: str, device: str) -> list[Task]:
    """The scans that have a result in `first`, each with the options that it had there."""
    record = RESULT_FILE if method == "guide" else NERVE_FILE
    results = {str(path): read_result(first / folder, record) for folder, path in scans_in_place(first).items()}
    options = {name: result["provenance"].get("options") for name, result in results.items() if result}
    if not (names := [name for name, saved in options.items() if saved]):
        raise InputError(
            f"{first}: its scans cannot be found, or how they were read is not known. Run the cohort again"
        )
    return [
        Task(name, folder, replace(Options.from_dict(options[name]), model=model, method=method, device=device))
        for name, folder in zip(names, claim_folders(names, out), strict=True)
    ]


def tabled(out: Path, tasks: Sequence[Task], results: Iterable[Values], then: Callable | None = None) -> int:
    """Puts each result in the tables, also if the run is stopped, and `then` edits them. Returns how many failed."""
    kind = NerveTable if tasks and tasks[0].options.of_nerves else Summary
    kind(out)  # a table that cannot be added to is named before the run, not after it
    attempts: list[Values] = []
    try:
        for result in results:
            attempts.append(result | {"frames": []})  # a cohort of clips would fill the memory
    finally:
        with kind.editing(out) as summary:
            for task, result in zip(tasks, attempts, strict=False):
                assert task.folder is not None
                summary.add_folder(task.folder, result)
            if then:
                then(summary)
    return sum(bool(result["error"]) for result in attempts)


def _provenance(task: Task) -> dict[str, Any]:
    """All that a result depends on, besides its scan's first file."""
    options = task.options
    reading: dict[str, Any] = {"as": options.kind, "spacing": options.spacing_mm, "fan": options.fan}
    if options.settings.scanner:  # a profile that has been added to may give other millimetres
        reading["scanner_sha256"] = fingerprint(Path(options.settings.scanner))
    return {
        "version": VERSION,
        "model_sha256": options.analyser.model.sha256,
        "further_sha256": further_fingerprint(Path(task.name)),
        "settings": plain(asdict(options.settings) | reading),
    }


def _failed(task: Task, error: str) -> Values:
    kind, write = (NerveResult, write_nerves) if task.options.of_nerves else (Result, write_result)
    result: Any = kind(task.name, scan_id(task.name), error=error, provenance=_provenance(task))
    if task.folder:
        with suppress(OSError, InputError):  # writing may be what failed
            write(task.folder, result)
    return result.to_dict()
