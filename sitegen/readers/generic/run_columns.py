"""A table of one metric, with a column for each run.

val_acc.csv        epoch,cnn,mlp
W&B's chart        Step,cnn - val/acc,cnn - val/acc__MIN,cnn - val/acc__MAX,mlp - val/acc,…
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sitegen.cache import digest
from sitegen.model.metrics import SPLITS, names_a_metric, words_of
from sitegen.parsing.contract import DeclaredRun, Match, ParseResult, Reader
from sitegen.parsing.tables.columns import is_counter
from sitegen.parsing.tables.delimited import read_table
from sitegen.parsing.tables.header import TableHeader, find_header, required_header
from sitegen.parsing.tables.subjects import are_variants
from sitegen.storage.file import InputFile


def _curves(file: InputFile, header: TableHeader) -> dict[str, tuple[str, str]]:
    """Return the run and the metric of each column, or nothing for a table of any other kind."""
    columns = header.roles.metrics(header.names)
    if exported := [name for name in columns if " - " in name and f"{name}__MAX" in columns]:
        parts = {name: name.rpartition(" - ") for name in exported}
        return {name: (run, metric) for name, (run, _, metric) in parts.items() if not is_counter(metric)}
    words = words_of(file.stem)
    is_of_runs = len(columns) > 1 and are_variants(columns) and header.roles.unit != "row"
    if not is_of_runs or any(names_a_metric(name) or name.lower() in SPLITS for name in columns):
        return {}
    metric = "_".join(word for word in words if word in SPLITS or names_a_metric(word))
    return {name: (name, metric) for name in columns} if sum(map(names_a_metric, words)) == 1 else {}


def _recognise(file: InputFile) -> Match | None:
    may_fit = b"__MAX" in file.head[:4000] or names_a_metric(file.stem)
    curves = _curves(file, header) if may_fit and (header := find_header(file)) else {}
    # Charts are exported one by one, so the tables of one folder are of the same runs.
    folder, names = file.relative.rpartition("/")[0], dict.fromkeys(run for run, _ in curves.values())
    runs = tuple(DeclaredRun(name, id=f"r{digest(folder, name)[:15]}") for name in names)
    return Match("curves", runs=runs) if runs else None


def _read_runs(file: InputFile, wanted: Sequence[DeclaredRun]) -> list[ParseResult]:
    header = required_header(file)
    curves, table = _curves(file, header), read_table(file, header)
    runs = {run.name: ParseResult() for run in wanted}
    for rows in table.rows:
        for column in filter(curves.get, rows.values):
            run, metric = curves[column]
            runs.get(run, ParseResult()).rows.append(replace(rows, values={metric: rows.values[column]}))
    runs[wanted[0].name].problems = table.problems
    return [runs[run.name] for run in wanted]


READER = Reader("run-columns", ("*.csv", "*.tsv"), _recognise, read_runs=_read_runs)
