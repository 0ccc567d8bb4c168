"""Turns the columns of a table, or of JSON records, into rows of series."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sitegen.model import Flags, Floats, Ints
from sitegen.parsing.contract import ParseResult, Rows, Settings
from sitegen.parsing.documents import parse_scalar
from sitegen.parsing.tables.columns import COUNTED, RUN_COLUMNS, Roles, counts_repeats, plain
from sitegen.parsing.tables.subjects import names_a_hyperparameter
from sitegen.storage.file import InputFile


class Column(NamedTuple):
    """The cells of a column that are not missing: the indices of their rows, and their values."""

    at: Ints
    values: Floats

    def spread(self, length: int) -> Floats:
        if len(self.at) == length:
            return self.values
        full = np.full(length, np.nan)
        full[self.at] = self.values
        return full


NO_CELLS = Column(np.empty(0, np.int64), np.empty(0))


class SeriesBuilder:
    """Remembers, from one block to the next, the position that a row without one inherits."""

    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._last = {"step": 0.0, "epoch": 0.0}
        self._rows_seen: Counter[tuple[str, ...]] = Counter()
        self._runs_seen: set[str] = set()
        self._stated: tuple[str, ...] = ()

    def build(
        self, roles: Roles, lines: Ints, columns: Mapping[str, Column], labels: Mapping[str, Sequence[str]]
    ) -> ParseResult:
        """`labels` has a cell in every row for each of `roles.labels`."""
        parsed = ParseResult()
        metrics = {name: columns[name] for name in roles.metrics(columns) if len(columns[name].at)}
        step, epoch, time = (
            columns.get(name, NO_CELLS).spread(len(lines)) if name else None
            for name in (roles.step, roles.epoch, roles.clock)
        )
        usable = np.zeros(len(lines), np.bool_)
        for column in metrics.values():
            usable[column.at] = True
        if positions := [np.isfinite(axis) for axis in (step, epoch) if axis is not None]:
            placed = positions[0] | positions[-1]
            for line in lines[usable & ~placed]:
                message = f"the row has no '{roles.step or roles.epoch}', so it is left out"
                parsed.problems.append(self._file.problem("bad-line", message, line))
            usable &= placed
        if step is not None:
            step = self._filled("step", step)
        if epoch is not None and roles.unit == "batch":
            epoch = self._filled("epoch", epoch)
        step = step if step is not None else epoch if epoch is not None else np.zeros(len(lines))

        for key, chosen in _series_rows(usable, [labels[name] for name in roles.keys]).items():
            if roles.unit == "row":
                step[chosen] = self._rows_seen[key] + 1 + np.arange(len(chosen))
                self._rows_seen[key] += len(chosen)
            cells = dict(zip(roles.keys, key, strict=True))
            run = run_name(roles, cells)
            if (run and len(chosen)) and run not in self._runs_seen:
                self._runs_seen.add(run)
                named_by = [name for name in roles.runs if len(roles.runs) > 1 or plain(name) == "seed"]
                named_by = [
                    name for name in named_by if plain(name) == "seed" or not _count(name, cells[name])
                ]
                settings = {
                    name: parse_scalar(cells[name]) for name in (*named_by, *roles.settings) if cells[name]
                }
                parsed.settings.append(Settings(self._file.source(lines[chosen[0]]), settings, run))
            for at, values in _tables(metrics, chosen, len(lines)):
                named = {_full_name(roles, cells, name): column for name, column in values.items()}
                epochs, times = (None if axis is None else axis[at] for axis in (epoch, time))
                rank = cells.get(roles.rank, "")
                parsed.rows.append(
                    Rows(lines[at], step[at], named, epochs, times, roles.zoned, roles.unit, rank, run)
                )
        for row in np.flatnonzero(usable).tolist() if roles.stated else ():
            if (stated := tuple(labels[name][row] for name in roles.stated)) != self._stated and all(stated):
                self._stated, texts = stated, dict(zip(roles.stated, map(parse_scalar, stated), strict=True))
                parsed.settings.append(Settings(self._file.source(lines[row]), texts, is_echo=True))
        return parsed

    def _filled(self, axis: str, values: Floats) -> Floats:
        """A validation row often has only its epoch. It lies at the last step before it."""
        known = np.isfinite(values)
        if not known.all():
            values = np.concatenate([[self._last[axis]], values[known]])[np.cumsum(known)]
        if len(values):
            self._last[axis] = values[-1]
        return values


def _series_rows(usable: Flags, labels: list[Sequence[str]]) -> dict[tuple[str, ...], Ints]:
    indices = np.flatnonzero(usable)
    if not labels:
        return {(): indices}
    keys = list(zip(*labels, strict=True))
    groups: dict[tuple[str, ...], list[int]] = {}
    for index in indices.tolist():
        groups.setdefault(keys[index], []).append(index)
    return {key: np.array(group) for key, group in groups.items()}


def _tables(metrics: Mapping[str, Column], chosen: Ints, length: int) -> list[tuple[Ints, dict[str, Floats]]]:
    """The chosen rows, as one table for each set of metrics that are logged together."""
    tables: dict[bytes, tuple[Ints, dict[str, Floats]]] = {}
    for name, (at, values) in metrics.items():
        if len(chosen) < length:
            nearest = np.searchsorted(at, chosen).clip(max=len(at) - 1)
            kept = nearest[at[nearest] == chosen]
            at, values = at[kept], values[kept]
        if len(at):
            tables.setdefault(at.tobytes(), (at, {}))[1][name] = values
    return list(tables.values())


def run_name(roles: Roles, cells: Mapping[str, str]) -> str:
    """Return the name of the run that a row is of, such as "wide" or "wide,seed=1"."""
    named = [(name, cells[name]) for name in roles.runs if cells[name]]
    is_bare = len(roles.runs) == 1 and plain(roles.runs[0]) != "seed"
    named = [(name, f"{name}={cell}" if _is_tuned(roles, name) else cell) for name, cell in named]
    return ",".join(cell if is_bare else _count(name, cell) or cell for name, cell in named)


def _is_tuned(roles: Roles, column: str) -> bool:
    """Return whether a column holds the numbers that were tried for a setting."""
    is_no_name = names_a_hyperparameter(column) or plain(column) not in RUN_COLUMNS
    return column not in roles.text and plain(column) not in COUNTED and is_no_name


def _count(column: str, cell: str) -> str:
    """Return such as seed=3, fold=3 or run3, if the cell numbers a repeat."""
    if not (cell and counts_repeats(column, [cell])):
        return ""
    word, number = COUNTED[plain(column)], re.sub(r"\D", "", cell.removesuffix(".0"))
    return f"run{number}" if word == "run" else f"{column if plain(column) == word else word}={number}"


def _full_name(roles: Roles, cells: Mapping[str, str], column: str) -> str:
    parts = [
        f"{name}={cells[name]}" if cells[name].isdigit() else cells[name]  # fold=2, but val
        for name in roles.prefixes
    ]
    if column == roles.value and cells[roles.metric_name]:
        column = cells[roles.metric_name]
    return "/".join(filter(None, (*parts, column)))
