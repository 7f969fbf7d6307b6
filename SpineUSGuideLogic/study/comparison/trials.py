"""Training and testing each arm of a table, on each split. Finished trials are kept, so a stopped run goes on."""

import hashlib
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...io.atomic import replacing
from ...models.thesis.catalogue import PARTS
from ...models.thesis.neural_map import NeuralMap
from ...training.loop import Run
from ...training.samples import Samples
from ...training.thesis.adatrain import train_generator
from ...training.thesis.examples import check_labels, frames_for, labels_for
from ...training.thesis.neural_maps import map_steps
from ...training.thesis.scoring import Answers, answers
from ...training.thesis.train import examples_for, fit_part
from ...version import VERSION
from .figures import save_atlas, save_generated
from .tables import Arm, Table

T = TypeVar("T")
_TEST_SHARE = 0.3


class Trials:
    """Of one table. `run.name` must identify the data."""

    def __init__(self, table: Table, samples: Samples, on_beam_grid: bool, run: Run, out: Path) -> None:
        self.table, self._on_beam_grid, self._run, self._out = table, on_beam_grid, run, out
        self.samples = samples[frames_for(table.task, samples)]
        self._subjects = self.samples.subjects.unique()
        check_labels(table.task, labels_for(table.task, self.samples))
        if len(self._subjects) < 2:
            raise InputError("its frames come from one subject, so none can be held out")
        self.test_count = len(table.held_out) or max(1, round(_TEST_SHARE * len(self._subjects)))
        self._shared: dict[Any, Any] = {}

    def answers(self, arm: Arm, seed: int) -> Answers:
        """On the held-out frames, which are the same for every arm."""
        key = arm.method, arm.augmentation, arm.options, arm.joint, seed, replace(self.table, title=""), VERSION
        effort = self._run.effort, self._run.epochs, self._run.epoch_frames
        name = hashlib.sha256(repr((*key, *effort, self._run.name)).encode()).hexdigest()[:16]
        path = self._out / "trials" / f"{arm.method}-{name}.npz"
        if not path.is_file():
            self._shared = {key: made for key, made in self._shared.items() if key[0] in ("inputs", seed)}
            folds = [self._trial(arm, replace(self._run, seed=seed), test) for test in self._splits(seed)]
            with replacing(path) as temporary, temporary.open("wb") as file:
                np.savez(file, **{name: np.concatenate([fold[name] for fold in folds]) for name in folds[0]})  # type: ignore[arg-type]
        with np.load(path) as saved:
            return dict(saved)

    def _splits(self, seed: int) -> Iterator[Tensor]:
        """Each seed holds out the next subjects in turn, so that a few seeds test nearly all."""
        order = self._subjects[np.random.default_rng(0).permutation(len(self._subjects))]
        test = torch.tensor(self.table.held_out) if self.table.held_out else order.roll(-seed * self.test_count)
        for subjects in order if self.table.leave_one_out else [test[: self.test_count]]:
            yield torch.isin(self.samples.subjects, subjects)

    def _trial(self, arm: Arm, run: Run, test: Tensor) -> Answers:
        torch.manual_seed(run.seed)
        part, fold = PARTS[arm.method](**arm.options).to(run.device), (run.seed, int(test.nonzero()[0]))
        part.on_beam_grid = self._on_beam_grid
        kind = "inputs", type(part).prepare, getattr(type(part), "describe", None), repr(arm.options)
        examples = self._cached(kind, lambda: examples_for(part, self.samples))
        labelled = self._labelled(~test, examples.labels, run.seed)
        own, pictures, generator = examples[labelled], self.samples.grids[labelled], None
        check_labels(part.task, own.labels)
        if isinstance(part, NeuralMap):
            self._share_map(part, examples.inputs[~test], run, fold, arm)
        if arm.augmentation:
            generator = self._cached((*fold, "generator"), lambda: train_generator(pictures, own.labels, run))
            save_generated(self._out / f"icvae-{'few' if self.table.labels else 'all'}.png", generator)
        fit_part(part, own, pictures, replace(run, augmentation=arm.augmentation), generator=generator)
        if arm.method == "dnm" and isinstance(part, NeuralMap):
            save_atlas(self._out / ("atlas.png" if arm.joint else "atlas-pretrained.png"), part)
        return answers(part, examples[test], self.samples[test])

    def _labelled(self, training: Tensor, labels: Tensor, seed: int) -> Tensor:
        rows = training.nonzero()[:, 0]
        if self.table.labels is None:
            return rows
        rows = rows[np.random.default_rng(seed).permutation(len(rows))]
        return torch.cat([rows[labels[rows, 0] == value][:count] for value, count in enumerate(self.table.labels)])

    def _share_map(self, part: NeuralMap, images: Tensor, run: Run, fold: tuple[int, int], arm: Arm) -> None:
        def state_after(step: Callable[[NeuralMap, Tensor, Run], None]) -> dict[str, Tensor]:
            step(part, images, run)
            return deepcopy(part.state_dict())

        for step in map_steps(arm.method)[: None if arm.joint else 1]:
            part.load_state_dict(self._cached((*fold, step), lambda: state_after(step)))  # noqa: B023

    def _cached(self, key: Any, make: Callable[[], T]) -> T:
        """Arms share the features, and each split's generator and map."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]
