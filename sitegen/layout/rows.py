"""What tells whose a table's row is: the words of its name, and its values."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Generic, TypeVar

from sitegen.layout.file_names import subject_of
from sitegen.layout.recognise import RecognisedFile
from sitegen.parsing.contract import DeclaredRun

Files = list[RecognisedFile]
Owner = TypeVar("Owner")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_COMMON = 30  # a number or word that more runs have tells none of them apart


class ByValue(Generic[Owner]):
    """Finds who has the same results, which either side may have rounded."""

    def __init__(self) -> None:
        self._having: dict[float, list[Owner]] = defaultdict(list)

    def add(self, owner: Owner, values: Collection[float]) -> None:
        for value in {round(value, digits) for value in values for digits in (2, 3, 4)}:
            self._having[value].append(owner)

    def shared(self, values: Collection[float]) -> Counter[Owner]:
        """Return how many of these values each one has."""
        found = (self._having.get(round(value, 4), ()) for value in values)
        return Counter(owner for own in found if len(own) <= _COMMON for owner in own)


def values_of(row: DeclaredRun) -> frozenset[float]:
    return row.fingerprint.results if row.fingerprint else frozenset()


def with_rows(table: RecognisedFile, rows: Iterable[DeclaredRun]) -> RecognisedFile:
    return replace(table, match=replace(table.match, runs=tuple(rows)))


def name_words(name: str) -> list[str]:
    return _TOKEN.findall(" ".join(subject_of(name)).lower() or name.lower())
