"""What the columns of a table of results are for, in a CSV file or in JSON records alike.

variant,width,accuracy,utility      a name, a setting and two results
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sitegen.model.metrics import SPLITS, Kind, metric_named, words_of
from sitegen.parsing.documents import settings_in_text
from sitegen.parsing.results import are_unrated, is_result
from sitegen.parsing.tables.columns import DATASET_NAMES, is_counter, plain
from sitegen.parsing.tables.subjects import (
    FOLD,
    NAME_COLUMNS,
    SEED,
    TASK_COLUMNS,
    are_parts_of_the_data,
    are_variants,
    column_of,
    is_within_a_result,
    names_a_comparison,
    names_a_hyperparameter,
    names_a_part,
    run_names,
)

Rows = Sequence[Mapping[str, str]]

RECORD_KEEPING = frozenset(
    {"rank", "count", "notes", "note", "comment", "description", "details", "timestamp", "date", "mtime", "n"}
    | {"source", "file", "filename", "path", "dir", "checkpoint", "url", "status", "id", "idx", "index"}
    | {"seeds", "samples", "users", "runs", "support"}
)
_OUTCOMES = frozenset(
    {"std", "sd", "score", "mean", "avg", "median", "best", "final", "tp", "fp", "tn", "fn", "ci", "trained"}
    | {"time", "seconds", "sec", "ms", "duration", "runtime", "elapsed", "delta", "gain", "improvement"}
    | {"trainable", "params", "parameters", "flops", "gflops", "macs", "mb", "gb", "selected"}
    | {"stopped", "converged", "diverged", "completed", "finished", "failed", "passed", "significant"}
)
_SIZE_OF_A_MODEL = re.compile(r"(?i)params?_(?:count|total|millions|m)")
# As people type a setting: 128, 0.3, 0.025, 0.999, 2.5, 3e-05; but not 0.58
_TYPED = re.compile(r"-?(?:\d+(?:\.0+)?|\d?\d?\.(?:0*\d5?|9+\d|125)0*|\d(?:\.\d5?)?[eE]-?\d+)")
# These compare a run with another, and are no results to rank it by: p_auc, delta_f1, baseline_wer
_COMPARES = re.compile(r"(?i)(?:p|p_?value|delta|diff|baseline|initial)[_ ].+")
_FILE = re.compile(r".*[/\\].*\.[a-z]\w{0,10}")  # plots/a.png
_REPEAT = re.compile(r"(?:^|_)(?:seed|fold)[\d.]+$")
_FEWEST_LABELS = 3
_MOST_UNNAMED_RUNS = 300  # a longer table that does not call its rows models is of examples
_MOST_VALUES_TRIED = 30
_MOST_COUNTED = 4  # a search may try 1, 2, 3 and 4 layers


@dataclass(frozen=True)
class Design:
    task: str = ""
    results: Sequence[str] = ()
    settings: Sequence[str] = ()
    names: Sequence[str] = ()  # of each row's run; none if the rows are no runs
    is_unsure: bool = False  # the rows may as well be the classes or test sets of one run


def design_of(rows: Rows, numeric: Collection[str], title: str, chosen: Collection[str] = ()) -> Design:
    """Return what each column is, and the rows' names. The columns in `chosen` are known to be settings."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = {column: [row[column] for row in rows if row.get(column)] for column in columns}
    measured = [
        own for own in columns if own in numeric and own not in chosen and metric_named(own).direction
    ]
    leading = set(columns[: columns.index(measured[0])] if measured else columns)
    if measured and all(map(_COMPARES.fullmatch, measured)):
        return Design()
    known, task = column_of(columns, NAME_COLUMNS), column_of(columns, TASK_COLUMNS)
    if (
        not task
        and (second := column_of((own for own in columns if own != known), NAME_COLUMNS))
        and _holds_studies(rows, known, measured)
    ):
        known, task = second, known
    texts = {own: cells[own] for own in columns if own not in numeric}
    task = task or next((own for own in texts if _holds_splits(texts[own])), "")
    # Only where nothing else can name the rows may their names come last, as they do among sorted keys.
    is_set_up = any(names_a_hyperparameter(own) or plain(own) == FOLD for own in columns)
    name = (
        known
        or _name_column(texts, leading)
        or ("" if is_set_up else _name_column(texts, _unique(texts, len(rows))))
    )
    results, settings = [], []
    for column in (own for own in columns if own != name and cells[own]):
        if column in chosen or column == task or plain(column) == FOLD:
            settings.append(column)
        elif column in numeric and not _was_chosen(column, cells[column], column in leading):
            results += [column] if _is_worth_showing(column, cells) else []
        elif _is_setting(column, rows, column in numeric, (name, task)):
            settings.append(column)
    is_sure = bool(known) or are_variants(cells.get(name, ()))
    is_sure |= not name and any(names_a_hyperparameter(own) or plain(own) == FOLD for own in settings)
    task, names = _named(rows, name, task, settings, is_sure)
    if not (name or names or task) and settings[:1] == columns[:1] != []:
        swept = list(takewhile(settings.__contains__, columns))
        names = _swept(rows, columns[0], measured) or _grid(rows, swept)
    if not is_sure and (len(rows) > _MOST_UNNAMED_RUNS or are_parts_of_the_data(names, cells, title)):
        names = []
    settings = _without_those_of_repeats(settings, rows, names, task)
    return Design(task, results, settings, names, not (is_sure or names_a_comparison(title)))


def is_position(name: str) -> bool:
    """Return whether a column counts steps or epochs. `epochs` is how many were trained."""
    return is_counter(name) and not plain(name).endswith("s")


def _holds_studies(rows: Rows, column: str, measured: Sequence[str]) -> bool:
    """Return whether a column of names repeats its names, and they have no metric in common."""
    metrics: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        metrics[row.get(column, "")].update(filter(row.get, measured))
    return 1 < len(metrics) < len(rows) and not set.intersection(*metrics.values())


def _holds_splits(cells: Sequence[str]) -> bool:
    return {*SPLITS} >= {*map(str.lower, cells)} and len(set(cells)) > 1


def _unique(texts: Mapping[str, Sequence[str]], rows: int) -> list[str]:
    return [own for own, cells in texts.items() if len(set(cells)) == rows and not _FILE.fullmatch(cells[0])]


def _without_those_of_repeats(settings: list[str], rows: Rows, names: Sequence[str], task: str) -> list[str]:
    """Return the settings, less those that differ between the seeds or folds of one configuration."""
    repeats = [
        ((row.get(task), name[: found.start()]), row)
        for name, row in zip(names, rows, strict=False)
        if (found := _REPEAT.search(name))
    ]
    families = len({family for family, _ in repeats})
    return [
        own
        for own in settings
        if plain(own) in (SEED, FOLD) or len({(family, row.get(own)) for family, row in repeats}) == families
    ]


def _name_column(texts: Mapping[str, Sequence[str]], leading: Collection[str]) -> str:
    """Return the column of text that tells most rows apart, of those that stand before the results."""
    choices = [
        column
        for column, cells in texts.items()
        if plain(column) in ("name", "id")
        or (column in leading and RECORD_KEEPING.isdisjoint(words_of(column)))
        if not (names_a_hyperparameter(column) or names_a_part(column))
        if plain(column) not in (*TASK_COLUMNS, *DATASET_NAMES, FOLD, "metric")
        if len(set(cells)) > 1 and not set(map(str.lower, cells)) <= {*SPLITS, "true", "false"}
    ]
    return max(choices, key=lambda column: len(set(texts[column])), default="")


def _was_chosen(name: str, cells: Sequence[str], is_leading: bool) -> bool:
    """Return whether there is evidence that a column of numbers was set, and not measured."""
    metric, words = metric_named(name), words_of(name)
    if words[:1] == ["target"] and all(map(_TYPED.fullmatch, cells)):
        return True
    if metric.direction or metric.kind is Kind.MEMORY or _SIZE_OF_A_MODEL.fullmatch(name):
        return False
    if names_a_hyperparameter(name) and (words[0] in ("param", "params") or _OUTCOMES.isdisjoint(words)):
        return True
    uses = Counter(cells).values()
    is_grid = len(uses) > 1 and min(uses) == max(uses) > 2  # which tries each value as often
    outcomes = _OUTCOMES.intersection(words) - ({"time"} if is_grid else set())  # no timing is so even
    return not outcomes and (is_leading or is_grid) and all(map(_TYPED.fullmatch, cells))


def _is_worth_showing(column: str, columns: Collection[str]) -> bool:
    averaged = re.fullmatch(r"(?i)(.*)[ _](?:mean|avg)", column)
    is_metric = metric_named(column).direction
    is_aside = _COMPARES.fullmatch(column) if is_metric else RECORD_KEEPING.intersection(words_of(column))
    return is_result(column) and not is_aside and not (averaged and averaged[1] in columns)


def _is_setting(column: str, rows: Rows, is_numeric: bool, subjects: Sequence[str]) -> bool:
    """Return whether a column that holds no results says how the runs were set up."""

    def kinds(*columns: str) -> int:
        return len({tuple(row.get(own) for own in columns) for row in rows})

    if names_a_hyperparameter(column):
        return True
    others = RECORD_KEEPING if is_numeric else RECORD_KEEPING | _OUTCOMES
    if not others.isdisjoint(words_of(column)) or is_position(column):
        return False
    if packed := settings_in_text(first := rows[0].get(column, "")):
        return are_unrated(packed)
    if not is_numeric and (_FILE.fullmatch(first) or first.startswith(("{", "["))):
        return False
    # A text that goes one to one with the model or the task is only another name for it.
    return is_numeric or not any(
        _FEWEST_LABELS <= kinds(column) == kinds(other) == kinds(column, other) for other in subjects
    )


def _named(rows: Rows, name: str, task: str, settings: Sequence[str], is_sure: bool) -> tuple[str, list[str]]:
    """Return the column that parts the rows into groups, and the name of each row's run."""
    cells = [{column: row.get(column, "") for column in (name, *settings) if column} for row in rows]
    if (names := run_names(cells, name, task)) or not name:
        return task, names
    # What else the rows differ in may be a test set or a condition, so models meet only within each.
    conditions = [own for own in settings if not is_within_a_result(own) and plain(own) != SEED]
    for condition in () if task else conditions:
        is_shared = len({row[condition] for row in cells}) < len(cells) and not is_counter(condition)
        if is_shared and (names := run_names(cells, name, condition)):
            return condition, names
    if not is_sure or len(rows) > _MOST_UNNAMED_RUNS or any(map(names_a_part, settings)):
        return task, []
    return task, run_names(cells, name, task, may_repeat=not settings, others=conditions)


def _grid(rows: Rows, columns: Sequence[str]) -> list[str]:
    """Return a name for each combination of several settings. A history's inner loop counts by one."""
    tried = [[row.get(column, "") for row in rows] for column in columns]
    varied = {own: cells for own, cells in zip(columns, tried, strict=True) if len(set(cells)) > 1}
    if len(varied) < 2 or any(is_counter(own) or is_within_a_result(own) for own in varied):
        return []
    if not all(
        2 * len(set(cells)) <= len(rows) and all(map(_TYPED.fullmatch, cells)) for cells in varied.values()
    ):
        return []
    inner = sorted(map(float, set([*varied.values()][-1])))
    is_counted = len(inner) > _MOST_COUNTED and inner[-1] - inner[0] == len(inner) - 1
    names = ["_".join(f"{own}-{row[own]}" for own in varied) for row in rows]
    return names if len(set(names)) == len(names) and not is_counted else []


def _swept(rows: Rows, column: str, measured: Sequence[str]) -> list[str]:
    """Return a name for each value that was tried of one setting. Even steps are those of a curve."""
    cells = [row.get(column, "") for row in rows]
    if not (1 < len(set(cells)) == len(cells) <= _MOST_VALUES_TRIED and all(map(_TYPED.fullmatch, cells))):
        return []
    values = list(map(float, cells))
    steps = {second - first for first, second in pairwise(values[1:])}
    is_counted = all(map(float.is_integer, values)) and len(steps) < 2 and not names_a_hyperparameter(column)
    is_scored = any(metric_named(own).kind is Kind.QUALITY for own in measured)
    is_other = is_counted or is_counter(column) or names_a_part(column) or not is_scored
    return [] if is_other else [f"{column}-{cell}" for cell in cells]
