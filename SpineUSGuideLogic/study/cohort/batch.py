"""Many scans from file to result. One that fails gives a result with the reason, and the others go on."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...errors import InputError
from ...guidance.options import Options
from ...guidance.results import Result, plain
from ...imaging.scan import scan_id
from ...io.fingerprint import fingerprint, pixel_checksum
from ...models.model_file import read_model
from ...reports.folders import claim_folders, input_stamp, owners_in, read_result
from ...reports.result_files import write_result
from ...reports.summary import Summary, Values, editing
from ...steps import finish
from ...version import VERSION
from ..review.measuring import remeasure
from .workers import in_processes

T = TypeVar("T")


class Task(NamedTuple):
    name: str  # the input
    folder: Path | None  # for its files
    options: Options


def attempt(name: str, work: Callable[[], T], failed: Callable[[str], T]) -> T:
    """What `work` gives for one input, or else what `failed` makes of the cause."""
    try:
        return work()
    except InputError as error:
        return failed(str(error))
    except OSError as error:
        return failed(f"{name}: its results cannot be written: {error.strerror or error}")
    except Exception as error:  # a fault of ours must not cost the scans that follow
        return failed(f"{name}: the analysis failed: {type(error).__name__}: {error}")


def analyse(task: Task, run: Callable[[Generator[float, None, Result]], Result] = finish) -> Values:
    """The contents of result.json."""
    (name, folder, options), provenance = task, _provenance(task)

    def work() -> Values:
        scan = options.read(name)
        result = run(options.guide.steps(scan, options.settings))
        result.provenance |= provenance
        if not folder:
            return result.to_dict()
        checksum, file = pixel_checksum(scan), fingerprint(Path(name))
        learned = _files_learned(options.model, options.guide.model.sha256) if options.model else ()
        result.provenance |= {"checksum": checksum, "input_sha256": file, "trained_on": file in learned}
        result.provenance["options"] = plain(options)  # by which a review reads the scan again
        remeasure(folder.parent, checksum, result)
        return write_result(folder, result, with_plane=not result.matches_header)

    return attempt(name, work, partial(_failed, task))


def analyse_in_processes(tasks: Sequence[Task], jobs: int) -> Iterator[Values]:
    def crashed(task: Task) -> Values:
        return _failed(task, f"{task.name}: its analysis crashed, or ran out of memory")

    return in_processes(analyse, tasks, jobs, crashed)


def finished_result(task: Task) -> Values | None:
    """That of an earlier run, if the file, the software, the model and the settings are the same."""
    result = read_result(task.folder) if task.folder else None
    if not result or result["error"] or "checksum" not in result["provenance"]:
        return None
    return result | {"input": task.name} if _provenance(task).items() <= result["provenance"].items() else None


def tasks_for_another_model(first: Path, out: Path, model: str | None) -> list[Task]:
    """The scans that have a result in `first`, each with the options that it had there."""
    results = {name: read_result(first / folder) for folder, name in owners_in(first).items()}
    options = {name: result["provenance"].get("options") for name, result in results.items() if result}
    if not (names := [name for name, saved in options.items() if saved and input_stamp(Path(name))["input_bytes"]]):
        raise InputError(
            f"{first}: its scans cannot be found, or how they were read is not known. Run the cohort again"
        )
    return [
        Task(name, folder, replace(Options.from_dict(options[name]), model=model, method="guide"))
        for name, folder in zip(names, claim_folders(names, out), strict=True)
    ]


def tabled(
    out: Path, tasks: Sequence[Task], results: Iterable[Values], then: Callable[[Summary], None] | None = None
) -> int:
    """Puts each task's result in the tables, also when the run is stopped. Returns how many failed."""
    Summary(out)  # a table that cannot be added to is named before the run, not after it
    attempts: list[Values] = []
    try:
        for result in results:
            attempts.append(result | {"frames": []})  # a cohort of clips would fill the memory
    finally:
        with editing(out) as summary:
            for task, result in zip(tasks, attempts, strict=False):
                assert task.folder is not None
                summary.add_folder(task.folder, result)
            if then:
                then(summary)
    return sum(bool(result["error"]) for result in attempts)


def _provenance(task: Task) -> dict[str, Any]:
    """All that a result depends on."""
    options = task.options
    reading: dict[str, Any] = {"as": options.kind, "spacing": options.spacing_mm, "fan": options.fan}
    if options.settings.scanner:  # a profile that has been added to may give other millimetres
        reading["scanner_sha256"] = fingerprint(Path(options.settings.scanner))
    return {
        "version": VERSION,
        "model_sha256": options.guide.model.sha256,
        "settings": plain(asdict(options.settings) | reading),
        **input_stamp(Path(task.name)),
    }


@cache
def _files_learned(model: str, _sha256: str) -> frozenset[str]:
    return frozenset(read_model(Path(model)).card.training.get("files", ()))


def _failed(task: Task, error: str) -> Values:
    result = Result(task.name, scan_id(task.name), error=error, provenance=_provenance(task))
    if task.folder:
        with suppress(OSError, InputError):  # writing may be what failed
            write_result(task.folder, result)
    return result.to_dict()
