"""The subjects that a simulation draws its spines from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from .label_map import read_vertebrae
from .parametric import parametric_vertebrae
from .sacrum import remoulded
from .spine import Spine, stack_spine
from .vertebra import Vertebra

_LUMBAR = ("T12", "L1", "L2", "L3", "L4", "L5")
_PARAMETRIC_SUBJECTS = 12
_PARAMETRIC_SHARE = 0.12


class Anatomy:
    """CT label maps, or the parametric spine when there are none.

    With `mix`, vertebrae are warped and swapped between subjects, parametric ones too, so all count as one subject.
    """

    def __init__(self, paths: Sequence[Path] = (), mix: bool = False, seed: int = 0) -> None:
        self._files = [file for path in paths for file in (sorted(path.glob("*.nrrd")) if path.is_dir() else [path])]
        if paths and not self._files:
            raise InputError(f"{paths[0]}: no .nrrd label maps in this folder")
        self._mix, self._seed = mix, seed
        self._loaded: dict[Path | int, list[Vertebra]] = {}

    def draw(self, rng: np.random.Generator, flexion: float | None = None) -> tuple[str, Spine]:
        """The subject's name, and a spine that knows whose bones it has."""
        source = self._pick(rng)
        bones = [(source, vertebra) for vertebra in self._vertebrae(source)]
        if self._mix and rng.random() < 0.45:
            bones = [self._borrow(level, rng) for level in (*_LUMBAR, "S1")]
        elif bones[-1][1].level != "S1":
            bones.append(self._borrow("S1", rng) if self._mix else (0, self._vertebrae(0)[-1]))
        vertebrae = [vertebra for _, vertebra in bones]
        if self._mix:
            bones.append(self._borrow("S1", rng))
            other = bones[-1][1]
            vertebrae[-1] = remoulded(vertebrae[-1], other, rng)
        sources = sorted({donor.stem if isinstance(donor, Path) else "parametric" for donor, _ in bones})
        spine = replace(stack_spine(vertebrae, rng, flexion, warp=float(self._mix)), sources=tuple(sources))
        name = source.stem if isinstance(source, Path) else f"parametric-{self._seed}-{source}"
        return "mixed" if self._mix else name, spine

    def _pick(self, rng: np.random.Generator) -> Path | int:
        if not self._files or (self._mix and rng.random() < _PARAMETRIC_SHARE):
            return int(rng.integers(_PARAMETRIC_SUBJECTS))
        return self._files[rng.integers(len(self._files))]

    def _vertebrae(self, source: Path | int) -> list[Vertebra]:
        if source not in self._loaded:
            if isinstance(source, Path):
                self._loaded[source] = read_vertebrae(source)
            else:
                self._loaded[source] = list(parametric_vertebrae(np.random.default_rng([self._seed, source])))
        return self._loaded[source]

    def _borrow(self, level: str, rng: np.random.Generator) -> tuple[Path | int, Vertebra]:
        while True:
            source = self._pick(rng)
            for vertebra in self._vertebrae(source):
                if vertebra.level == level:
                    return source, vertebra
