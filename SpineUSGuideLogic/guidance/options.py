"""Everything that the user may choose for a run, on the command line or in Slicer. Slicer imports it at its start."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .settings import Settings

if TYPE_CHECKING:
    from ..imaging.scan import Scan
    from .guide import Guide
    from .nerve.finder import NerveFinder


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

    @property
    def guide(self) -> "Guide":
        """The spine guide, which is kept between runs until its file is written again."""
        from .guide import Guide

        return _kept(Guide, self.device, self.model, self.method, self._model_saved)

    @property
    def of_nerves(self) -> bool:
        return self.method.startswith("nerve")

    @property
    def nerve_finder(self) -> "NerveFinder":
        """The nerve finder, which is kept between runs until its file is written again."""
        from .nerve.finder import NerveFinder

        method = "paper" if self.method.endswith("paper") else "guide"
        return _kept(NerveFinder, self.device, self.model, method, self._model_saved)

    @property
    def _model_saved(self) -> int | None:
        return Path(self.model).stat().st_mtime_ns if self.model and Path(self.model).is_file() else None

    def read(self, path: str | Path) -> "Scan":
        from ..imaging.scan import Fan
        from ..io.read import read_scan

        return read_scan(path, kind=self.kind, spacing_mm=self.spacing_mm, fan=Fan(*self.fan) if self.fan else None)


@lru_cache(2)
def _kept(kind: Any, device: str, model: str | None, method: str, _saved: int | None) -> Any:
    return kind(device, model, method)
