"""Tables of results in other shapes, turned so that they have a row for each run.

metric,cnn,mlp        model,metric,value        model,split,accuracy
accuracy,0.9,0.8      cnn,accuracy,0.9          cnn,test,0.9
"""

from __future__ import annotations

import re

from sitegen.model.metrics import SPLITS, names_a_metric
from sitegen.parsing.tables.header import TableHeader
from sitegen.parsing.tables.subjects import FOLD, NAME_COLUMNS, are_models, column_of, names_a_hyperparameter
from sitegen.parsing.trial_table import Table, table_of_rows
from sitegen.storage.file import InputFile

Cells = dict[str, str]

_TEST_SETS = ("language", "lang", "domain")  # which one model is scored on
_COMPARES = re.compile(r"diff|delta|improve|gain|change|ratio|winner|better|\bbest\b|\bvs\b|δ")


def with_a_row_for_each_run(file: InputFile, header: TableHeader) -> Table:
    table, roles = Table(file, header), header.roles
    if roles.unit != "row":
        return table
    splits = [name for name in roles.prefixes if {*map(str.lower, header.examples[name])} <= SPLITS.keys()]
    if roles.metric_name and not splits and (part := column_of(table.names, _TEST_SETS)):
        splits = [part]
    if (roles.metric_name or splits) and column_of(table.names, NAME_COLUMNS):
        rows = _widened(table, roles.metric_name.lower(), roles.value.lower(), "".join(splits).lower())
    elif are_models(header.names[1:]) and not any(map(names_a_metric, header.names)):
        rows = _transposed(table)
    else:
        return table
    return table_of_rows(file, header, rows) if rows else table


def _widened(table: Table, metric: str, value: str, split: str) -> list[tuple[int, Cells]]:
    """Return the runs of a table with a row for each result or split, or none if one has a result twice."""
    measured = {name for name in table.numeric if not names_a_hyperparameter(name) and name != FOLD}
    labels = [name for name in table.names if name not in {metric, split, *measured}]
    runs: dict[tuple[str, ...], tuple[int, Cells]] = {}
    for row in table.rows():
        own = {table.names[name]: row[name] for name in labels}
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


def _transposed(table: Table) -> list[tuple[int, Cells]]:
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
