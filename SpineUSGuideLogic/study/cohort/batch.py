"""Many scans from file to result. One that fails gives a result with the reason, and the others go on."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...guidance.guide import Guide
from ...guidance.results import Result, plain
from ...guidance.settings import Settings
from ...imaging.scan import Fan, scan_id
from ...io.folders import slices_of
from ...io.read import read_scan
from ...reports.result_files import RESULT_FILE, write_result
from ...steps import finish
from ...version import VERSION
from .workers import in_processes

Task = tuple[str, Path | None]  # an input, and the folder for its files


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    kind: str | None = None
    spacing_mm: tuple[float, ...] | None = None
    fan: Fan | None = None
    method: str = "guide"
    model: Path | None = None
    device: str = "auto"

    @property
    def guide(self) -> Guide:
        return _guide(self)

    def provenance(self, name: str) -> dict[str, Any]:
        """All that a result depends on."""
        try:
            files = [each.stat() for each in slices_of(Path(name)) or [Path(name)]]
        except (OSError, InputError):
            files = []
        reading = {"as": self.kind, "spacing": self.spacing_mm, "fan": self.fan}
        return {
            "version": VERSION,
            "model_sha256": self.guide.model.sha256,
            "settings": plain(asdict(self.settings) | reading),
            "input_bytes": sum(each.st_size for each in files),
            "input_stamp": sum(each.st_mtime_ns % 2**31 for each in files),  # tells a change, but not the scan's date
        }


@cache
def _guide(recipe: Recipe) -> Guide:
    return Guide(recipe.device, recipe.model, recipe.method)


def analyse(
    recipe: Recipe, task: Task, run: Callable[[Generator[float, None, Result]], Result] = finish
) -> dict[str, Any]:
    """The contents of result.json."""
    (name, folder), provenance = task, recipe.provenance(task[0])
    try:
        scan = read_scan(name, kind=recipe.kind, spacing_mm=recipe.spacing_mm, fan=recipe.fan)
        result = run(recipe.guide.steps(scan, recipe.settings))
    except InputError as error:
        return _failed(recipe, task, str(error))
    except Exception as error:  # a fault of ours must not cost the scans that follow
        return _failed(recipe, task, f"{name}: the analysis failed: {type(error).__name__}: {error}")
    result.provenance |= provenance
    return write_result(folder, result, with_plane=not scan.matches_header) if folder else result.to_dict()


def analyse_in_processes(recipe: Recipe, tasks: Sequence[Task], jobs: int) -> Iterator[dict[str, Any]]:
    def crashed(task: Task) -> dict[str, Any]:
        return _failed(recipe, task, f"{task[0]}: its analysis crashed, or ran out of memory")

    return in_processes(partial(analyse, recipe), tasks, jobs, crashed)


def finished_result(recipe: Recipe, name: str, folder: Path) -> dict[str, Any] | None:
    """That of an earlier run, if the file, the software, the model and the settings are the same."""
    try:
        result = json.loads((folder / RESULT_FILE).read_bytes())
        same = all(result["provenance"][key] == value for key, value in recipe.provenance(name).items())
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return result if same and not result["error"] else None


def _failed(recipe: Recipe, task: Task, error: str) -> dict[str, Any]:
    name, folder = task
    result = Result(name, scan_id(name), error=error, provenance=recipe.provenance(name))
    return write_result(folder, result) if folder else result.to_dict()
