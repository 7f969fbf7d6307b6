"""Which subjects train a model, and which are held out."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.dataset import Dataset, Label, read_labels, subjects_of
from ..io.identity import fingerprint
from ..io.tables import name_key
from ..models.model_file import ModelCard
from .duplicates import duplicates_across_subjects

Say = Callable[[str], object]
_JOINS_TOLD = 10


def split_by_subject(
    datasets: Sequence[Dataset], validation: Path | None, seed: int, say: Say = print, learned: Collection[str] = ()
) -> tuple[list[Dataset], list[Dataset]]:
    """Returns the training and the held-out data. `learned` subjects, which an earlier model knows, stay in."""
    if validation:
        given: list[Dataset] = [(validation, read_labels(validation))]
        held = {name_key(name) for name in subjects_of(given)}
        if shared := [name for name in subjects_of(datasets) if name_key(name) in held]:
            raise InputError(f"the subject {shared[0]!r} is in both the training and the validation data")
        for one, other in duplicates_across_subjects([*datasets, *given]):
            if (name_key(one.subject) in held) != (name_key(other.subject) in held):
                raise InputError(f"the training and the validation data share a frame: {_described(one, other)}")
        return list(datasets), given
    duplicates = duplicates_across_subjects(datasets)
    answered = {label.subject for _, labels in datasets for label in labels if label.is_answered}
    answered = answered or set(subjects_of(datasets))
    apart, joined = ([group for group in _groups(datasets, twins) if group & answered] for twins in ((), duplicates))
    if len(apart) < 2:
        raise InputError("only one subject has labels, so none can be held out: label more, or give validation data")
    groups = joined if len(joined) > 1 else apart
    # Holding out a group of most of the subjects would leave little to learn from.
    small = [group for group in groups if len(group & answered) <= len(answered) / 2] or groups
    if not (unseen := [group for group in small if not group & set(learned)]):
        unseen = [group for group in groups if not group & set(learned)]
    if not unseen:
        raise InputError("the model to start from has learned from every subject, so none can be held out")
    chosen = np.random.default_rng(seed).permutation(len(unseen))[: max(1, len(groups) // 5)]
    held = {name for index in chosen for name in unseen[index]}
    training = only(datasets, set(subjects_of(datasets)) - held)
    if groups is joined:
        _tell_joins(duplicates, say)
        return training, only(datasets, held)
    copies = {_frame_of(label) for label, twin in duplicates if twin.subject in held and label.subject not in held}
    training = [(folder, [label for label in labels if _frame_of(label) not in copies]) for folder, labels in training]
    cause = f"near-duplicate frames join all {len(apart)} subjects, such as {_described(*duplicates[0])}"
    if not any(label.is_answered for _, labels in training for label in labels):
        raise InputError(f"{cause}, and no other frame is left to train on. Is one scan filed under several subjects?")
    say(
        f"Check the subjects: {cause}. {len(copies)} frame(s) that are like a held-out one are left out of training. "
        "If those subjects are the same people, the scores still flatter the model."
    )
    return training, only(datasets, held)


def _groups(datasets: Sequence[Dataset], duplicates: Sequence[tuple[Label, Label]]) -> list[frozenset[str]]:
    names = subjects_of(datasets)
    group_of, spellings = {name: frozenset([name]) for name in names}, {name_key(name): name for name in names}
    joins = {(name, spellings[name_key(name)]) for name in names}
    for first, second in joins | {(one.subject, other.subject) for one, other in duplicates}:
        joined = group_of[first] | group_of[second]
        group_of |= dict.fromkeys(joined, joined)
    return list(dict.fromkeys(group_of.values()))


def _tell_joins(duplicates: Sequence[tuple[Label, Label]], say: Say) -> None:
    examples = list({frozenset((one.subject, other.subject)): (one, other) for one, other in duplicates}.values())
    for one, other in examples[:_JOINS_TOLD]:
        say(f"Duplicate frames, so their subjects count as one: {_described(one, other)}")
    if len(examples) > _JOINS_TOLD:
        say(f"So do {len(examples) - _JOINS_TOLD} more pairs of subjects.")


def _frame_of(label: Label) -> tuple[object, ...]:
    return label.subject, label.file, label.frame, label.axis


def only(datasets: Sequence[Dataset], subjects: Collection[str]) -> list[Dataset]:
    return [(folder, [label for label in labels if label.subject in subjects]) for folder, labels in datasets]


def fingerprints(datasets: Sequence[Dataset]) -> set[str]:
    return {fingerprint(folder / file) for folder, labels in datasets for file in {label.file for label in labels}}


def subjects_learned(card: ModelCard, datasets: Sequence[Dataset]) -> set[str]:
    """The subjects with a file that the model, or one that it started from, was trained on."""
    known = set(card.training.get("files", ()))
    files = {(folder / row.file, row.subject) for folder, labels in datasets for row in labels} if known else ()
    return {subject for path, subject in files if path.exists() and fingerprint(path) in known}


def _described(one: Label, other: Label) -> str:
    return " and ".join(f"{label.file} of {label.subject!r}" for label in (one, other))
