"""A table that compares models, with a row for each and no steps: `model,accuracy,f1`.

Each row is a run. So it is where the rows are seeds, or the settings that a search tried.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from more_itertools import all_unique, is_sorted

from sitegen.model import Event, Status
from sitegen.model.metrics import metric_named, words_of
from sitegen.model.names import natural_key
from sitegen.parsing.contract import Match, ParseResult, Reader, Tier
from sitegen.parsing.documents import unpacked
from sitegen.parsing.results import are_unrated
from sitegen.parsing.tables.columns import lies_with_the_data, plain, why_not_metrics
from sitegen.parsing.tables.design import RECORD_KEEPING, Design, design_of
from sitegen.parsing.tables.header import required_header
from sitegen.parsing.tables.subjects import (
    FOLD,
    MOST_RUNS,
    NAME_COLUMNS,
    SEED,
    are_each_a_model,
    are_variants,
    column_of,
    names_a_hyperparameter,
)
from sitegen.parsing.trial_table import Row, Table, TrialRow, trial_table_reader
from sitegen.parsing.values import MISSING, SPREAD
from sitegen.readers.generic.reshaped import with_a_row_for_each_run
from sitegen.storage.file import HEAD_BYTES, InputFile

# The metrics in a file of such a name need not be known.
_OF_RESULTS = re.compile(r"result|score|ablation|comparison|search|sweep|tuning")
_FAILURES: dict[Status, re.Pattern[str]] = {  # by what a column `status` says
    "oom": re.compile("(?i)oom|out.of.memory"),
    "diverged": re.compile("(?i)diverg"),
    "timeout": re.compile("(?i)timed?.?out"),
    "failed": re.compile("(?i)crash|fail|error"),
}
_OPENS_WITH_AXIS = re.compile(rb"(?i)(?:epoch|step)[,;\t]")  # as most tables do, which need no closer look
_POINTS_OF_A_CURVE = 6  # fewer may be the lengths that a search tried
_MOST_UNANNOUNCED_BYTES = 200_000  # a larger table with no column of models or settings is not read to see


@dataclass(frozen=True)
class _Plan:
    design: Design
    runs: dict[tuple[str, ...], str]  # the name of each row's run, by its cells
    unrated: frozenset[str]  # the tasks with no known measure of quality, where others have one


@lru_cache(maxsize=1)  # each row asks
def _plan(file: InputFile) -> _Plan:
    table = with_a_row_for_each_run(file, required_header(file))
    rows = list(islice(table.rows(), MOST_RUNS + 1))
    written = {table.first: table.first} | table.names  # pandas leaves the column of names without one
    numeric = {table.names[column] for column in table.numeric}
    if table.first not in table.names and all(row[table.first].isdigit() for row in rows):
        del written[table.first]
    cells = [
        {name: _cell(row[column], name, name in numeric, table) for column, name in written.items()}
        for row in rows
    ]
    design = design_of(cells, numeric, table.file.stem) if 0 < len(rows) <= MOST_RUNS else Design()
    tasks = [row.get(design.task, "") for row in cells] if design.names else []
    rated = {
        task
        for task, row in zip(tasks, cells, strict=False)
        if not are_unrated(filter(row.get, design.results))
    }
    runs = dict(zip((tuple(row.cells.values()) for row in rows), design.names, strict=False))
    return _Plan(design, runs, frozenset(tasks if rated else ()) - rated)


def _cell(text: str, column: str, is_numeric: bool, table: Table) -> str:
    """Return a cell, with a number written as Python does."""
    is_a_choice = text == "None" and names_a_hyperparameter(column)  # of max_depth, say
    if is_numeric and text.lower() in MISSING and not is_a_choice:
        return ""
    return text.replace(",", ".") if is_numeric and table.header.notation.decimal == "," else text


def _has_a_row_for_each_run(table: Table, axis: str) -> bool:
    """Return whether an epoch only says where a run stopped: most rows have the same, or each run has one."""
    subjects = [_name_column(table), *(column_of(table.names, [own]) for own in (FOLD, SEED))]
    if not any(subjects) or len(table.file.raw_head) == HEAD_BYTES:
        return False
    rows = list(table.copy().rows())
    if len(rows) > 3 and 2 * max(Counter(row[axis.lower()] for row in rows).values()) > len(rows):
        return True
    # Each episode may have its own seed, and each checkpoint its own name.
    counts_up = is_sorted(table.header.examples[axis], key=natural_key, strict=True)
    names = {re.sub(r"\d+", "", row[subjects[0]]) for row in rows}
    are_rivals = 2 * len(names) > max(2, len(rows)) and are_variants(names)
    keys = (tuple(row[own] for own in subjects) for row in rows)
    return (table.has(FOLD) > 0 or not counts_up or are_rivals) and all_unique(keys)


def _name_column(table: Table) -> str:
    """Return the column that is headed as the rows' names, or else one whose cells are known as models."""
    texts = (own for own in table.names if own not in table.numeric)
    known = (own for own in texts if are_each_a_model(table.header.examples.get(table.names[own], ())))
    return column_of(table.names, (*NAME_COLUMNS, "name")) or next(known, "")


def _is_a_length(table: Table, axis: str, name: str) -> bool:
    """Return whether such as `epochs` is how long each model was trained, and does not count on for one."""
    if not (name and plain(axis).endswith("s")):
        return False
    names, counts = (table.header.examples.get(own, ()) for own in (table.names[name], axis))
    first = [count for own, count in zip(names, counts, strict=False) if own == names[0]][:_POINTS_OF_A_CURVE]
    return len(first) < _POINTS_OF_A_CURVE or not is_sorted(first, key=natural_key, strict=True)


def _fits(table: Table) -> bool:
    header, name = table.header, _name_column(table) or column_of(table.names, ["id"])
    roles = header.roles
    has_axis = any(axis and not _is_a_length(table, axis, name) for axis in (roles.step, roles.epoch))
    has_axis = has_axis and not _has_a_row_for_each_run(table, roles.step or roles.epoch)
    is_scored = any(metric_named(table.names[own]).direction for own in table.numeric)
    has_settings = any(map(names_a_hyperparameter, table.names))
    has_subjects = column_of(table.names, NAME_COLUMNS) or (has_settings and name)
    is_scored |= bool(has_subjects and _OF_RESULTS.search(table.file.name))
    if has_axis or not is_scored or (not has_subjects and lies_with_the_data(table.file.relative)):
        return False
    others = {
        own: cells
        for own, cells in header.examples.items()
        if own.lower() not in (name, "target" * bool(has_subjects))  # what each model predicts
        if not (name and RECORD_KEEPING.intersection(words_of(own)) - {"id"})
        if not (own.lower() == "id" and name and all_unique(header.examples.get(table.names[name], ())))
    }
    if why_not_metrics(replace(roles, unit="row"), others, "metrics"):
        return False
    is_announced = name or table.has(FOLD) or has_settings
    return bool(is_announced or len(table.file.sample) < _MOST_UNANNOUNCED_BYTES) and bool(
        _plan(table.file).runs
    )


def _trial(row: Row) -> TrialRow:
    plan = _plan(row.table.file)
    results = row.numbers({name: name.lower() for name in plan.design.results})
    spreads = {name: SPREAD.fullmatch(row[name.lower()]) for name in results}
    stated = {name: found[2] for name, found in spreads.items() if found and found[2]}
    results |= {f"{name} std": float(spread.replace(",", ".")) for name, spread in stated.items()}
    task, source = plan.design.task.lower(), row.table.file.source(row.line)
    failures = [status for status, word in _FAILURES.items() if word.match(row["status"])]
    return TrialRow(
        plan.runs.get(tuple(row.cells.values()), ""),
        group=f"{task}-{row[task]}" if task in row.table.numeric else row[task],
        settings=unpacked(
            row.settings({name.removeprefix("param_"): name.lower() for name in plan.design.settings})
        ),
        results={name: own for name, own in results.items() if own or not failures},  # 0 only fills a cell
        events=[Event("status", source, row["status"], status) for status in failures[:1]],
    )


def _is_delimited(file: InputFile) -> bool:
    """Return whether a text file is a CSV table, below a title at most."""
    lines = [] if b": " in file.head else [line for line in file.head.splitlines()[1:-1] if line.strip()]
    counts = ({line.count(mark) for line in lines} for mark in (b",", b";", b"\t"))
    return len(lines) > 1 and any(len(own) == 1 and own != {0} for own in counts)


def _reader() -> Reader:
    table = trial_table_reader(
        "comparison-table", "", "results", [b""], _fits, _trial, table_of=with_a_row_for_each_run
    )

    def recognise(file: InputFile) -> Match | None:
        is_a_table = not file.name.endswith(".txt") or _is_delimited(file)
        answer = table.recognise(file) if is_a_table and not _OPENS_WITH_AXIS.match(file.head) else None
        if not isinstance(answer, Match):
            return None
        design = _plan(file).design
        runs = tuple(run for run in answer.runs if run.group not in _plan(file).unrated) or answer.runs
        is_unrated = are_unrated(design.results)
        metrics = tuple(name for name in design.results if metric_named(name).direction)
        return replace(
            answer,
            runs=runs,
            first_metrics=metrics,
            may_sum_up=True,
            may_be_parts=design.is_unsure,
            is_unrated=is_unrated,
        )

    def read(file: InputFile) -> ParseResult:
        """Return the rows as one run's test sets."""
        match, whole = recognise(file), ParseResult()
        rows = match.runs if match else ()
        for row, parsed in zip(rows, table.read_runs(file, rows) if table.read_runs else (), strict=True):
            whole.scores += [replace(score, dataset=row.name) for score in parsed.scores]
            whole.problems += parsed.problems
        return whole

    names = (*table.file_names, "*.txt")
    return replace(table, file_names=names, recognise=recognise, read=read, tier=Tier.GENERAL)


READER = _reader()
