"""The table of runs that MLflow's site downloads as CSV. It does not mark which columns are parameters."""

from __future__ import annotations

import re

from sitegen.parsing.tables.header import TableHeader
from sitegen.parsing.trial_table import (
    Row,
    Table,
    TrialRow,
    table_of_rows,
    trial_table_reader,
    unmarked_columns,
)
from sitegen.readers.mlflow import STATUSES
from sitegen.storage.file import InputFile

_OWN_COLUMNS = ("start time", "duration", "run id", "name", "source type", "source name", "user", "status")
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|min|h|d)")
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86_400}
_ESCAPE = re.compile(r"^'(?=[-=+@])")  # which keeps a spreadsheet from taking -0.5 for a formula


def _unescaped(file: InputFile, header: TableHeader) -> Table:
    table = Table(file, header)
    if not table.has("run id"):
        return table
    rows = [
        (row.line, {name: _ESCAPE.sub("", row[column]) for column, name in table.names.items()})
        for row in table.rows()
    ]
    plain = table_of_rows(file, header, rows)
    plain.found = table.found
    return plain


def _fits(table: Table) -> bool:
    return table.has("run id", "source type", "status") == 3 and bool(
        unmarked_columns(table, _OWN_COLUMNS)[1]
    )


def _trial(row: Row) -> TrialRow:
    settings, results = unmarked_columns(row.table, _OWN_COLUMNS)
    started, duration = row.number("start time", is_clock=True), _DURATION.fullmatch(row["duration"])
    ended = started + float(duration[1]) * _SECONDS[duration[2]] if started and duration else None
    return TrialRow(
        row["name"] or row["run id"],
        row["run id"],
        settings=row.settings(settings),
        results=row.numbers(results),
        events=row.events(row["status"], STATUSES, started, ended),
    )


READER = trial_table_reader(
    "mlflow-download", "MLflow", "summary", [b"source type"], _fits, _trial, table_of=_unescaped
)
