"""Learns which way a `Score` is better from the epochs after which a script announces a new best."""

from __future__ import annotations

import re

import numpy as np

from sitegen.model.metrics import HIGHER, LOWER, NO_DIRECTION, Kind, metric_named, words_of
from sitegen.parsing.contract import Rows

_NEW_BEST = re.compile(rb"(?i)\b(?:new|sav\w+|updat\w+)\W(?:\w+\W){0,2}best|(?<!not )\bimproved\b")
_RESULTS = frozenset({"score", "metric", "fitness"})
_FEWEST = 4  # announcements; by chance, as many go one way in one log of eight


def announced_directions(found: list[Rows], remarks: list[tuple[int, bytes]]) -> dict[str, int]:
    """Return the direction of each result whose name gives none, where the announcements show it."""
    unknown = [(rows, name) for rows in found for name in rows.values if _is_an_unknown_result(name)]
    lines = [number for number, text in remarks if _NEW_BEST.search(text)] if unknown else []
    directions = {name: _direction(rows, name, lines) for rows, name in unknown}
    return {name: direction for name, direction in directions.items() if direction}


def _is_an_unknown_result(name: str) -> bool:
    metric = metric_named(name)
    return metric.kind is Kind.OTHER and metric.split != "train" and not _RESULTS.isdisjoint(words_of(name))


def _direction(rows: Rows, name: str, announcements: list[int]) -> int:
    """Return the way that a curve went before each announcement, if without one it also goes the other."""
    is_best = np.isin(np.arange(1, len(rows.line)), np.searchsorted(rows.line, announcements, "right") - 1)
    goes_on, moves = np.diff(rows.step) > 0, np.sign(np.diff(rows.values[name]))
    for direction in (HIGHER, LOWER) if (is_best & goes_on).sum() >= _FEWEST else ():
        if (moves[is_best & goes_on] == direction).all() and (moves[~is_best & goes_on] == -direction).any():
            return direction
    return NO_DIRECTION
