"""What only later rows show about a table: that steps restart with epochs, or that runs share it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile

from more_itertools import is_sorted, map_reduce

from sitegen.parsing.tables.columns import (
    BATCH_COLUMNS,
    COUNTED,
    RANK_COLUMNS,
    RUN_COLUMNS,
    RUN_NAMES,
    TASK_COLUMNS,
    Examples,
    Roles,
    count_in,
    counts_repeats,
    is_counter,
    may_name_runs,
    plain,
)
from sitegen.parsing.tables.subjects import NAME_COLUMNS, names_a_hyperparameter, names_a_part

Row = Mapping[str, str]

_PREFIXES = (*RUN_COLUMNS, "dataset", "fold", "client", "clientid")
_REPEATS = (*_PREFIXES, *TASK_COLUMNS, "data", *COUNTED)
_PROBES = 64
_LONGEST_KEY = 60  # characters
_MOST_PARTS = 20
_EARLY = 0.2  # of the steps; a resume begins later


def looking_ahead(
    roles: Roles,
    examples: Examples,
    lines: Callable[[], Sequence[bytes]],
    cells_of: Callable[[bytes], Row],
) -> Roles:
    """Settle what the first rows cannot show: whether steps restart with epochs, and runs share the table."""
    repeats = [name for name in examples if plain(name) in _REPEATS + RANK_COLUMNS and "/" not in name]
    others = _other_keys(roles, examples)
    if not (repeats or others or (roles.step and roles.epoch)):
        return roles
    ahead = lines()
    stride = len(ahead) // _PROBES + 1
    if roles.step and roles.epoch:
        restarts = _restarts_with_epochs(roles, ahead, stride, cells_of)
        if restarts or (restarts is None and plain(roles.step) in BATCH_COLUMNS):
            roles = replace(roles, unit="batch")
    if (repeats or others) and roles.unit != "row":
        probes = [cells_of(line) for line in (*ahead[:_PROBES], *ahead[_PROBES::stride])]
        roles = _with_runs(
            roles, sorted(repeats, key=lambda name: (*_REPEATS, *RANK_COLUMNS).index(plain(name))), probes
        )
        for name in (
            name for name in repeats if name not in roles.labels and plain(name) in _PREFIXES + RANK_COLUMNS
        ):
            cells = [probe[name] for probe in probes if probe.get(name, name) not in ("", name)]
            roles = _with_repeating_column(roles, name, cells)
        if not roles.runs:
            rows = [row for row in probes if _position(roles, row)]
            roles = _with_other_keys(roles, [name for name in others if name not in roles.labels], rows)
    return roles


def may_hold_runs(roles: Roles, examples: Examples) -> bool:
    """Return whether the first rows give reason to look ahead for several runs."""
    return may_name_runs(examples) or (_takes_turns(roles, examples) and bool(_other_keys(roles, examples)))


def _takes_turns(roles: Roles, examples: Examples) -> bool:
    positions = examples.get(roles.step or roles.epoch, ())[:2]
    return len(set(positions)) < len(positions)


def _other_keys(roles: Roles, examples: Examples) -> list[str]:
    """Return the columns that may tell trainings apart: any text, and settings if rows share a step."""
    tuned = filter(names_a_hyperparameter, roles.metrics(examples)) if _takes_turns(roles, examples) else ()
    names = {*roles.text, *tuned} - {roles.time_of_day, *roles.labels} if roles.unit != "row" else ()
    return [name for name in examples if name in names and not is_counter(name)]


def _position(roles: Roles, row: Row) -> tuple[float, ...]:
    """Return a row's epoch and step, or nothing if it is no point."""
    try:
        return tuple(float(count_in(row[name])) for name in (roles.epoch, roles.step) if name)
    except (KeyError, ValueError):
        return ()


def _with_other_keys(roles: Roles, names: Sequence[str], rows: Sequence[Row]) -> Roles:
    """Return the roles with the columns that tell apart the rows of one step, or one training from the next.

    lr,epoch,loss       taking turns: a run for each value
    layer,epoch,loss    taking turns: a curve for each value, as only settings and names make runs
    aug,epoch,loss      one after the other: a setting of each training
    """
    names = [name for name in names if all(_is_a_word(row.get(name, "")) for row in rows)]
    first = list(takewhile(lambda row: _position(roles, row) == _position(roles, rows[0]), rows))
    turns = [name for name in names if _values(first, name) > 1]
    if turns and 2 * _values(rows, *turns) <= len(rows) and _values(rows, *turns) == _values(first, *turns):
        if _values(first, *roles.keys) > 1:
            return roles
        if all(names_a_hyperparameter(name) or plain(name) in (*NAME_COLUMNS, "name") for name in turns):
            return replace(roles, runs=tuple(turns))
        words = [name for name in turns if name in roles.text and len(first) <= _MOST_PARTS]
        return replace(roles, prefixes=(*words[:1], *roles.prefixes))
    going_on = [pair for pair in pairwise(rows) if _position(roles, pair[0]) <= _position(roles, pair[1])]
    stated = [
        name
        for name in names
        if name in roles.text and not names_a_part(name)
        if _values(rows, name) > 1 or names_a_hyperparameter(name)
        if all(row[name] == later[name] for row, later in going_on)
    ]
    return replace(roles, stated=tuple(stated)) if going_on else roles


def _is_a_word(cell: str) -> bool:
    return 0 < len(cell) <= _LONGEST_KEY and cell != "…"


def _values(rows: Sequence[Row], *names: str) -> int:
    """Return how many different values some columns have together."""
    return len({tuple(row.get(name) for name in names) for row in rows})


def _with_runs(roles: Roles, repeats: Sequence[str], probes: Sequence[Row]) -> Roles:
    """Return the roles with the columns that tell runs apart, and the texts that follow from those."""
    rows = [row for row in probes if any(map(str.isdigit, row.get(roles.step or roles.epoch, "")))]

    kinds = partial(_values, rows)
    counters = [name for name in repeats if counts_repeats(name, [row.get(name, "") for row in rows])]
    tasks = [name for name in repeats if plain(name) in (*TASK_COLUMNS, "data") and name in roles.text]
    runs: list[str] = []
    for name in sorted((name for name in repeats if plain(name) in RUN_COLUMNS), key=counters.__contains__):
        is_named_so = plain(name) in RUN_NAMES and not runs  # its second run may come after these rows
        if is_named_so or len(rows) >= 2 * kinds(*runs, name) > 2 * kinds(*runs):
            runs.append(name)
    # Beside models, each data set or fold is a training. Alone, it may be part of one.
    for name in tasks + counters if {*runs} - {*counters} else ():
        if kinds(*runs, name) > kinds(*runs) and 2 * kinds(name) <= len(rows):
            runs.append(name)
    runs += _further_keys(roles, runs, rows) if runs else []
    others = {*roles.text, *(name for name in repeats if plain(name) not in RANK_COLUMNS)} - {
        *runs,
        *roles.labels,
    }
    settings = [name for name in sorted(others) if runs and kinds(*runs, name) == kinds(*runs) > 1]
    return replace(roles, runs=tuple(runs), settings=tuple(settings))


def _further_keys(roles: Roles, runs: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Return the texts and settings that change only where a run's steps begin again: topology,seed,round."""
    rows = [row for row in rows if _position(roles, row)]
    first = pairwise(rows[: _PROBES - 1])  # the later ones are not neighbours
    going_on = [pair for pair in first if _position(roles, pair[0]) < _position(roles, pair[1])]
    found: list[str] = []
    columns = list(rows[0]) if going_on else []
    known = [name for name in columns if name in roles.text or names_a_hyperparameter(name)]
    # Whatever its name, a number that stands before the step says more likely what was set than measured.
    leading = takewhile(lambda name: name not in (roles.step, roles.epoch), columns)
    for name in dict.fromkeys([*known, *leading]):
        is_free = name not in (*runs, *roles.labels, roles.clock) and not (
            names_a_part(name) or is_counter(name)
        )
        if is_free and all(
            _is_a_word(row.get(name, "")) and row[name] == to.get(name) for row, to in going_on
        ):
            found += [name] if _parts_trainings(roles, name, [*runs, *found], rows) else []
    return found


def _parts_trainings(roles: Roles, name: str, keys: Sequence[str], rows: Sequence[Row]) -> bool:
    """Return whether steps go back within a run where a column changes, and not as they do at a resume."""

    def steps_by(*columns: str) -> list[list[float]]:
        own = map_reduce(rows, lambda row: tuple(map(row.get, columns)), lambda row: _position(roles, row)[0])
        return list(own.values())

    first, *later = steps_by(name)
    early = min(first) + _EARLY * (max(first) - min(first))
    are_resumes = all(min(own) > early and max(own) > max(first) for own in later)
    tells_apart = _values(rows, *keys, name) > _values(rows, *keys)
    return tells_apart and not are_resumes and not all(map(is_sorted, steps_by(*keys, *roles.keys)))


def _with_repeating_column(roles: Roles, name: str, cells: Sequence[str]) -> Roles:
    distinct = set(cells)
    if len(distinct) == 1:
        return replace(roles, text=roles.text | {name})
    if plain(name) in RANK_COLUMNS:
        # A matrix and a search result have ranks too, but only processes are counted from 0.
        return replace(roles, rank=name) if "0" in distinct and all(map(str.isdigit, distinct)) else roles
    return replace(roles, prefixes=(name, *roles.prefixes)) if 0 < 2 * len(distinct) <= len(cells) else roles


def _restarts_with_epochs(
    roles: Roles, lines: Sequence[bytes], stride: int, cells_of: Callable[[bytes], Row]
) -> bool | None:
    """Whether the step falls where the first epoch ends; None if it does not end in these lines."""

    def position(line: bytes) -> tuple[float, float] | None:
        cells = cells_of(line)
        try:
            return float(count_in(cells[roles.epoch])) // 1, float(count_in(cells[roles.step]))
        except (KeyError, ValueError):
            return None

    start = before = next(filter(None, map(position, lines[:_PROBES])), None)
    if start is None or before is None:
        return None
    near = 0
    for index in range(0, len(lines), stride):
        if probe := position(lines[index]):
            if probe[0] > start[0]:
                break
            near = index
    for after in filter(None, map(position, lines[near:])):
        if after[0] > start[0]:
            return after[1] < before[1] or after[1] == start[1]
        before = after
    return None
