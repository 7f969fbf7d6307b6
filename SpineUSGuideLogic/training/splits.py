"""Which subjects train a model, and which are held out."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.dataset import Dataset, Label, read_labels, subjects_of
from ..io.fingerprint import fingerprint
from ..io.tables import loosely
from ..models.model_file import ModelCard
from .duplicates import duplicates_across_subjects

Say = Callable[[str], object]


def split_by_subject(
    datasets: Sequence[Dataset], validation: Path | None, seed: int, say: Say = str, learned: Collection[str] = ()
) -> tuple[list[Dataset], list[Dataset]]:
    """The `learned` subjects, which an earlier model knows, are never held out."""
    if validation:
        given: list[Dataset] = [(validation, read_labels(validation))]
        held = {loosely(name) for name in subjects_of(given)}
        if shared := [name for name in subjects_of(datasets) if loosely(name) in held]:
            raise InputError(f"the subject {shared[0]!r} is in both the training and the validation data")
        for one, other in duplicates_across_subjects([*datasets, *given]):
            if (loosely(one.subject) in held) != (loosely(other.subject) in held):
                raise InputError(f"the training and the validation data share a frame: {_described(one, other)}")
        return list(datasets), given
    groups = subject_groups(datasets, say)
    answered = {label.subject for _, labels in datasets for label in labels if label.is_answered}
    groups = [group for group in groups if group & answered] if answered else groups
    if len(groups) < 2:
        raise InputError("only one subject has labels, so none can be held out: label more, or give validation data")
    unseen = [group for group in groups if not group & set(learned)]
    if not unseen:
        raise InputError("the model to start from has learned from every subject, so none can be held out")
    chosen = np.random.default_rng(seed).permutation(len(unseen))[: max(1, len(groups) // 5)]
    held = {name for index in chosen for name in unseen[index]}
    return only(datasets, set(subjects_of(datasets)) - held), only(datasets, held)


def subject_groups(datasets: Sequence[Dataset], say: Say = str) -> list[frozenset[str]]:
    """Subjects that share a frame, or a name but for its spelling, count as one."""
    names = subjects_of(datasets)
    group_of, spellings = {name: frozenset([name]) for name in names}, {loosely(name): name for name in names}
    joins = [(name, spellings[loosely(name)]) for name in names]
    for one, other in duplicates_across_subjects(datasets):
        say(f"Duplicate frames, so their subjects count as one: {_described(one, other)}")
        joins.append((one.subject, other.subject))
    for first, second in joins:
        joined = group_of[first] | group_of[second]
        group_of |= dict.fromkeys(joined, joined)
    return list(dict.fromkeys(group_of.values()))


def only(datasets: Sequence[Dataset], subjects: Collection[str]) -> list[Dataset]:
    return [(folder, [label for label in labels if label.subject in subjects]) for folder, labels in datasets]


def fingerprints(datasets: Sequence[Dataset]) -> list[str]:
    return sorted(
        {fingerprint(folder / file) for folder, labels in datasets for file in {each.file for each in labels}}
    )


def subjects_learned(card: ModelCard, datasets: Sequence[Dataset]) -> set[str]:
    """Those with a file that the model, or one that it started from, was trained on."""
    known = set(card.training.get("files", ()))
    files = {(folder / each.file, each.subject) for folder, labels in datasets for each in labels} if known else ()
    return {subject for path, subject in files if path.exists() and fingerprint(path) in known}


def _described(one: Label, other: Label) -> str:
    return " and ".join(f"{each.file} of {each.subject!r}" for each in (one, other))
