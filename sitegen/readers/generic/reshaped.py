"""Tables of results in other shapes, turned so that they have a row for each run.

metric,cnn,mlp       model,metric,value      model,split,accuracy     ,accuracy,accuracy
accuracy,0.9,0.8     cnn,accuracy,0.9        cnn,test,0.9             ,mean,std

In a file that is named after its one metric, such as accuracy.csv:

dataset,cnn,mlp      model,mnist,svhn
"""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice, pairwise, product

from sitegen.model.metrics import SPLITS, Kind, metric_named, metric_of_file, names_a_metric
from sitegen.model.well_known import task_in
from sitegen.parsing.tables.columns import COUNTED, TASK_COLUMNS, Examples, plain
from sitegen.parsing.tables.header import TableHeader, has_number
from sitegen.parsing.tables.subjects import (
    FOLD,
    MOST_RUNS,
    NAME_COLUMNS,
    REPEAT,
    SEED,
    are_models,
    by_model,
    column_of,
    names_a_hyperparameter,
    usual_repeats,
)
from sitegen.parsing.trial_table import Table, table_of_rows
from sitegen.storage.file import InputFile

Cells = dict[str, str]
Rows = list[tuple[int, Cells]]  # each with its line

_TEST_SETS = ("language", "lang", "domain")  # which one model is scored on
_COMPARES = re.compile(r"diff|delta|improve|gain|change|ratio|winner|better|\bbest\b|\bvs\b|δ")
_OF_ONE_RESULT = re.compile(
    r"mean|avg|average|std|(?<!\d)min|max|median|total|overall|train|val|test|dev|fold|seed|run|class|time|param|^\d+$"
)
_MOST_INDEX_COLUMNS = 2  # as many as a Table tells apart with no names
_MOST_REPEATS = 10
_RISES_BY_CHANCE = 0.6  # of the changes from one repeat to the next
_AS_FOLDS = ("subject", "subjectid", "testsubject", "participant")  # each is held out in turn


def with_a_row_for_each_run(file: InputFile, header: TableHeader) -> Table:
    table = Table(file, header)
    rows = _reshaped(table) if header.roles.unit == "row" else _with_iterations_as_seeds(table)
    return table_of_rows(file, header, rows) if rows else table


def _reshaped(table: Table) -> Rows:
    """Return the rows in the usual shape, or none if they have it already."""
    header, roles, has_names = table.header, table.header.roles, column_of(table.names, NAME_COLUMNS)
    labels = roles.prefixes or [name for name in roles.text if plain(name) in ("dataset", "data")]
    splits = [name for name in labels if _are_splits({*map(str.lower, header.examples[name])})]
    if roles.metric_name and not splits and (part := column_of(table.names, _TEST_SETS)):
        splits = [part]
    if (roles.metric_name or splits) and has_names:
        return _widened(table, roles.metric_name.lower(), roles.value.lower(), "".join(splits).lower())
    is_unlabelled = all(has_number(row[:1]) for row in header.rows) and not (has_names or table.has(FOLD))
    if table.has("fit_time", "score_time") == 2 and is_unlabelled:
        return _numbered_folds(table)
    if any(map(names_a_metric, header.names)):
        if _has_statistics_below(table):
            return _under_one_header(table)
        return ([] if has_names else _with_models_of_columns(table)) or _with_usual_repeats(
            table, bool(has_names)
        )
    return (_transposed(table) if are_models(header.names[1:]) else []) or _of_one_metric(table)


def _are_splits(cells: set[str]) -> bool:
    """Return whether all name a split. Beside two of those, one may be all the data."""
    return cells - ({"full", "all"} if len(cells & SPLITS.keys()) > 1 else set()) <= SPLITS.keys()


def _widened(table: Table, metric: str, value: str, split: str) -> Rows:
    """Return the runs of a table with a row for each result or split, or none if one has a result twice."""
    measured = {
        name for name in table.numeric if not names_a_hyperparameter(name) and plain(name) not in COUNTED
    }
    labels = [name for name in table.names if name not in {metric, split, *measured}]
    usual = table.names | usual_repeats(_examples(table))
    runs: dict[tuple[str, ...], tuple[int, Cells]] = {}
    for row in table.rows():
        own = {usual[name]: row[name] for name in labels}
        _, cells = runs.setdefault(tuple(own.values()), (row.line, own))
        results = (
            {row[metric]: row[value]}
            if metric
            else {table.names[name]: row[name] for name in sorted(measured)}
        )
        results = {f"{row[split]}/{name}" if split else name: cell for name, cell in results.items()}
        if cells.keys() & results.keys():
            return []
        cells |= results
    return list(runs.values())


def _with_models_of_columns(table: Table) -> Rows:
    """Return a row for each model, of a table such as `seed,lstm_f1,bert_f1`."""
    labels = [own for own in table.names if plain(own) in (SEED, FOLD, *TASK_COLUMNS)]
    columns = by_model(table.names[own] for own in table.names if own in table.numeric) if labels else {}
    rows = list(table.copy().rows()) if columns else []
    if len({tuple(row[own] for own in labels) for row in rows}) < len(rows):
        return []  # they differ in something else, too
    runs: dict[tuple[int, str], Cells] = {}
    for row, (name, (model, metric)) in product(rows, columns.items()):
        cells = runs.setdefault((row.line, model), {"model": model} | {own: row[own] for own in labels})
        cells[metric] = row[name.lower()]
    return [(line, cells) for (line, _), cells in runs.items()]


def _with_iterations_as_seeds(table: Table) -> Rows:
    """Return the rows with `iteration` as their seed, if each model has a few and they bring no progress."""
    step, name = table.header.roles.step, column_of(table.names, NAME_COLUMNS)
    metrics = [metric_named(table.names[own]) for own in table.names if own in table.numeric]
    quality = next((metric for metric in metrics if metric.kind is Kind.QUALITY), None)
    is_trained = table.header.roles.epoch or any(metric.kind is Kind.LOSS for metric in metrics)
    if plain(step) != "iteration" or not (name and quality) or is_trained:
        return []
    rows = list(islice(table.copy().rows(), MOST_RUNS))
    merits: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        value = row.number(quality.name.lower())
        merits[row[name]] += [] if value is None else [value * quality.direction]
    is_few = len({row[step.lower()] for row in rows}) <= _MOST_REPEATS
    if not is_few or table.has(SEED) or _may_improve(list(merits.values())):
        return []
    names = table.names | {step.lower(): SEED}
    return [(row.line, {name: row[own] for own, name in names.items()}) for row in table.rows()]


def _may_improve(merits: list[list[float]]) -> bool:
    """Return whether some models' values mostly rise, or each model's first is its worst."""
    changes = [after - before for own in merits for before, after in pairwise(own) if after != before]
    begin_worst = all(own[0] == min(own) for own in merits if own)
    return begin_worst or sum(change > 0 for change in changes) > _RISES_BY_CHANCE * len(changes)


def _has_statistics_below(table: Table) -> bool:
    """Return whether the header has a second row such as `,mean,std`, as pandas writes for agg()."""
    names = table.header.names
    if not any(name.endswith(".1") for name in names) or names[:-1].count("") > _MOST_INDEX_COLUMNS:
        return False
    return any({"mean", "std"} <= {*row.cells.values()} for row in islice(table.copy().rows(), 1))


def _under_one_header(table: Table) -> Rows:
    """Return each mean under its metric's name, and its deviation under `accuracy std`."""
    statistics, *rows = table.rows()
    names = {
        own: re.sub(r"\.\d+$", "", name) + " std" * (statistics[own] == "std")
        for own, name in table.names.items()
        if statistics[own] in ("mean", "std")
    }
    index = rows.pop(0).cells if rows and not any(rows[0][own] for own in names) else {}  # its names
    labels = (own for own in statistics.cells if not statistics[own] and any(row[own] for row in rows))
    names = {own: index.get(own) or table.names.get(own, "model") for own in labels} | names
    return [(row.line, {name: row[own] for own, name in names.items()}) for row in rows]


def _numbered_folds(table: Table) -> Rows:
    """Return what scikit-learn's cross_validate gives, which does not number its folds."""
    return [
        (row.line, {FOLD: str(fold), **{name: row[own] for own, name in table.names.items()}})
        for fold, row in enumerate(table.rows())
    ]


def _with_usual_repeats(table: Table, has_models: bool) -> Rows:
    """Return the rows with their subject as the fold and their repeat as the seed, if they have either."""
    found = usual_repeats(_examples(table))
    found |= {column_of(table.names, _AS_FOLDS * (has_models and FOLD not in found.values())): FOLD}
    found = {own: name for own, name in found.items() if own and not table.has(name)}
    is_labelled = table.first not in table.names and not all(has_number(row[:1]) for row in table.header.rows)
    names = dict.fromkeys([table.first] * is_labelled, "model") | table.names | found
    return [
        (row.line, {name: _number_in(row[own]) if own in found else row[own] for own, name in names.items()})
        for row in (table.rows() if found else ())
    ]


def _examples(table: Table) -> Examples:
    return {own: table.header.examples.get(name, []) for own, name in table.names.items()}


def _number_in(label: str) -> str:
    """Return 3 for S03."""
    found = re.fullmatch(r"\D*0*(\d+)", label)
    return found[1] if found else label


def _transposed(table: Table) -> Rows:
    """Return the runs of a table with a column for each."""
    models = [name for name in table.names if name != table.first and not _COMPARES.search(name)]
    rows = list(table.rows()) if any(names_a_metric(row[0]) for row in table.header.rows) else []
    return [
        (
            table.header.header_line,
            {"model": table.names[name], **{row[table.first]: row[name] for row in rows}},
        )
        for name in (models if rows else ())
    ]


def _of_one_metric(table: Table) -> Rows:
    """Return a row for each cell of a table of models by data set or fold, or of data sets by model."""
    metric, first = metric_of_file(table.file.stem), table.first
    columns = {
        own: name
        for own, name in table.names.items()
        if own != first and own in table.numeric and not _COMPARES.search(own)
    }
    if not metric or len(columns) < 2:
        return []
    folds = {own: found[2] for own in columns if (found := REPEAT.fullmatch(own)) and found[1] == FOLD}
    if len(folds) > 1 and (plain(first) in NAME_COLUMNS or are_models(row[0] for row in table.header.rows)):
        return [
            (row.line, {"model": row[first], FOLD: fold, metric: row[own]})
            for row in table.rows()
            for own, fold in folds.items()
        ]
    # Under a column of models, any names that are no statistics or splits are data sets or conditions.
    are_data_sets = 2 * sum(map(bool, map(task_in, columns))) > len(columns) or (
        plain(first) in NAME_COLUMNS and not any(map(_OF_ONE_RESULT.search, columns))
    )
    if are_models(columns.values()) and plain(first) in (FOLD, SEED, "dataset", "task"):
        across, down = "model", first
    elif are_data_sets and (plain(first) in NAME_COLUMNS or are_models(row[0] for row in table.header.rows)):
        across, down = "dataset", "model"
    else:
        return []
    return [
        (row.line, {down: row[first], across: name, metric: row[own]})
        for row in table.rows()
        for own, name in columns.items()
    ]
