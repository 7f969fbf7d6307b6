"""Everything that the user may choose for a run, on the command line or in Slicer. Slicer imports it at its start."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .settings import Settings

if TYPE_CHECKING:
    from ..imaging.scan import Scan


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the scan."""

    settings: Settings = field(default_factory=Settings)
    kind: str | None = None  # volume or clip
    spacing_mm: tuple[float, ...] | None = None  # along i, j and, if given, k
    fan: tuple[float, float] | None = None  # the sweep in degrees, and the radius in millimetres
    model: str | None = None
    device: str = "auto"
    method: str = "guide"

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Options":
        values: dict[str, Any] = {key: tuple(item) if isinstance(item, list) else item for key, item in saved.items()}
        values["settings"] = Settings(**saved["settings"])
        return cls(**values)

    @classmethod
    def for_model(cls, method: str, model: Path | None, device: str) -> "Options":
        """Where either job will do. A nerve model's file then brings its own method."""
        from ..models.model_file import read_model

        if model and (trained_as := read_model(model).card.method).startswith("nerve"):
            method = trained_as
        return cls(model=str(model) if model else None, device=device, method=method)

    @property
    def of_nerves(self) -> bool:
        return self.method.startswith("nerve")

    @property
    def analyser(self) -> Any:
        """The `Guide` or the `NerveFinder`, which is kept between runs until its file is written again."""
        saved = Path(self.model).stat().st_mtime_ns if self.model and Path(self.model).is_file() else None
        return _analyser(Options(model=self.model, device=self.device, method=self.method), saved)

    def read(self, path: str | Path) -> "Scan":
        from ..imaging.scan import Fan
        from ..io.read import read_scan

        return read_scan(path, kind=self.kind, spacing_mm=self.spacing_mm, fan=Fan(*self.fan) if self.fan else None)


@lru_cache(2)
def _analyser(options: Options, _saved: int | None) -> Any:
    from .guide import Guide
    from .nerve.finder import NerveFinder

    if options.of_nerves:
        return NerveFinder(options.device, options.model, "paper" if options.method == "nerve-paper" else "guide")
    return Guide(options.device, options.model, options.method)
