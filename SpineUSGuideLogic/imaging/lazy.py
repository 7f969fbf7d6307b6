"""A sequence whose items are made when they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class LazySequence(Sequence[Item]):
    def __init__(self, count: int, make: Callable[[int], Item]) -> None:
        self._indices = range(count)
        self._make = make

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._make(position) for position in self._indices[index]]
        return self._make(self._indices[index])

    def part(self, start: int, end: int) -> "LazySequence[Item]":
        return LazySequence(end - start, lambda index: self[start + index])

    def __iter__(self) -> Iterator[Item]:
        return map(self._make, self._indices)
