"""Settings that a script logs along with its metrics, in every row: epoch,lr,batch_size,loss."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable

from sitegen.model import Params
from sitegen.model.metrics import words_of
from sitegen.parsing.contract import Rows
from sitegen.parsing.tables.columns import is_counter
from sitegen.parsing.tables.subjects import names_a_hyperparameter


def constants_in(tables: Iterable[Rows]) -> Params:
    """Return the curves that are named as settings are, and never change."""
    ends: dict[str, set[float]] = defaultdict(set)
    for rows in (rows for rows in tables if len(rows.step)):
        for name in filter(_may_be_a_setting, rows.values):
            ends[name] |= {float(rows.values[name].min()), float(rows.values[name].max())}
    values = {name: min(own) for name, own in ends.items() if len(own) == 1 and math.isfinite(min(own))}
    return {name: int(value) if value.is_integer() else value for name, value in values.items()}


def logged_settings(tables: Iterable[Rows]) -> Params:
    """Return the constants, unless all are learning rates: those are logged in case they change."""
    found = constants_in(tables)
    return {} if all({"lr", "rate"}.intersection(words_of(name)) for name in found) else found


def _may_be_a_setting(name: str) -> bool:
    return "/" not in name and names_a_hyperparameter(name) and not is_counter(name)
