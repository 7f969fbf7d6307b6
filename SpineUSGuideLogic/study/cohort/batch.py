"""Many scans from file to result. One that fails gives a result with the reason, and the others go on."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ...errors import InputError
from ...guidance.options import Options
from ...guidance.results import Result, plain
from ...imaging.scan import scan_id
from ...io.folders import slices_of
from ...reports.result_files import RESULT_FILE, write_result
from ...steps import finish
from ...version import VERSION
from .workers import in_processes

Task = tuple[str, Path | None]  # an input, and the folder for its files
T = TypeVar("T")


def attempt(name: str, work: Callable[[], T], failed: Callable[[str], T]) -> T:
    """What `work` gives for one input, or else what `failed` makes of the cause."""
    try:
        return work()
    except InputError as error:
        return failed(str(error))
    except Exception as error:  # a fault of ours must not cost the scans that follow
        return failed(f"{name}: the analysis failed: {type(error).__name__}: {error}")


def provenance_of(options: Options, name: str) -> dict[str, Any]:
    """All that a result depends on."""
    try:
        files = [path.stat() for path in slices_of(Path(name)) or [Path(name)]]
    except (OSError, InputError):
        files = []
    reading = {"as": options.kind, "spacing": options.spacing_mm, "fan": options.fan}
    return {
        "version": VERSION,
        "model_sha256": options.guide.model.sha256,
        "settings": plain(asdict(options.settings) | reading),
        "input_bytes": sum(file.st_size for file in files),
        "input_stamp": sum(file.st_mtime_ns % 2**31 for file in files),  # tells a change, but not the scan's date
    }


def analyse(
    options: Options, task: Task, run: Callable[[Generator[float, None, Result]], Result] = finish
) -> dict[str, Any]:
    """The contents of result.json."""
    (name, folder), provenance = task, provenance_of(options, task[0])

    def work() -> dict[str, Any]:
        scan = options.read(name)
        result = run(options.guide.steps(scan, options.settings))
        result.provenance |= provenance
        return write_result(folder, result, with_plane=not scan.matches_header) if folder else result.to_dict()

    return attempt(name, work, partial(_failed, options, task))


def analyse_in_processes(options: Options, tasks: Sequence[Task], jobs: int) -> Iterator[dict[str, Any]]:
    def crashed(task: Task) -> dict[str, Any]:
        return _failed(options, task, f"{task[0]}: its analysis crashed, or ran out of memory")

    return in_processes(partial(analyse, options), tasks, jobs, crashed)


def finished_result(options: Options, name: str, folder: Path) -> dict[str, Any] | None:
    """That of an earlier run, if the file, the software, the model and the settings are the same."""
    try:
        result = json.loads((folder / RESULT_FILE).read_bytes())
        same = all(result["provenance"][key] == value for key, value in provenance_of(options, name).items())
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return result if same and not result["error"] else None


def _failed(options: Options, task: Task, error: str) -> dict[str, Any]:
    name, folder = task
    result = Result(name, scan_id(name), error=error, provenance=provenance_of(options, name))
    return write_result(folder, result) if folder else result.to_dict()
