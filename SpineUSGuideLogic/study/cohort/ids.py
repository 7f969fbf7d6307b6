"""The ids of a study's table, and the names of scans that mean them."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ..spelling import id_parts

_MOST_WORDS = 4  # of one id, as in Site A/EPI-001


class StudyIds:
    def __init__(self, ids: Iterable[str], subjects: Iterable[str] = ()) -> None:
        """`subjects` are those of the scans."""
        self._spellings = defaultdict[tuple[str, ...], list[str]](list)
        for name in ids:
            self._spellings[id_parts(name)].append(name)
        self._letters = {parts[0] for parts in [*self._spellings, *map(id_parts, subjects)] if _is_lettered(parts)}

    def spelt(self, name: str | None) -> list[str]:
        """Spelling counts only where it tells two ids apart."""
        alike = self._spellings.get(id_parts(name), []) if name else []
        return [name] if name and name in alike else alike

    def meant_by(self, subject: str) -> list[str]:
        """A table may number 12 whom the files call P12, or the other way round, if no other letter is in use."""
        if (exact := self.spelt(subject)) or len(self._letters) != 1:
            return exact
        parts = id_parts(subject)
        return self._spellings.get(parts[1:] if _is_lettered(parts) else (*self._letters, *parts), [])

    def within(self, text: str) -> dict[str, int]:
        """The longest ids that stand in a path as whole words, and where. A bare number there may count anything."""
        words, found, reach = list(re.finditer(r"[^\W_]+", text)) if self._spellings else [], dict[str, int](), 0
        for first, word in enumerate(words):
            for last in reversed(words[first : first + _MOST_WORDS]):
                parts = id_parts(text[word.start() : last.end()])
                is_telling = len(parts) > 1 or (parts[0].isalpha() and len(parts[0]) > 2)
                if is_telling and last.end() > reach and parts in self._spellings:
                    found.setdefault(self._spellings[parts][0], word.start())
                    reach = last.end()
        return found

    def with_number_of(self, subject: str) -> list[str]:
        """Those that a slip of the letters would explain."""
        number = id_parts(subject)[-1]
        return [names[0] for parts, names in self._spellings.items() if number.isdecimal() and parts[-1] == number]


def _is_lettered(parts: tuple[str, ...]) -> bool:
    return len(parts) == 2 and parts[0].isalpha() and parts[1].isdecimal()
