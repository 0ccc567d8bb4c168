"""A table of curves, with columns for each run.

val_acc.csv        epoch,cnn,mlp
sheet.csv          val_acc,cnn,mlp, with the steps in the first column
curves.csv         epoch,cnn_loss,cnn_val_acc,mlp_loss,mlp_val_acc
W&B's chart        Step,cnn - val/acc,cnn - val/acc__MIN,cnn - val/acc__MAX,mlp - val/acc,…
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from more_itertools import map_reduce

from sitegen.cache import digest
from sitegen.model.metrics import SPLITS, metric_of_file, names_a_metric
from sitegen.model.well_known import model_in
from sitegen.parsing.contract import DeclaredRun, Match, ParseResult, Reader
from sitegen.parsing.tables.columns import is_counter
from sitegen.parsing.tables.delimited import read_table
from sitegen.parsing.tables.header import TableHeader, find_header, required_header
from sitegen.parsing.tables.subjects import are_variants
from sitegen.storage.file import InputFile

_MODEL_AND_METRIC = re.compile(r"(?i)(.+?)[ _/-]+((?:(?:train|val|test)[a-z]*[ _/-])?[a-z\d]+)")


def _curves(file: InputFile, header: TableHeader) -> dict[str, tuple[str, str]]:
    """Return the run and the metric of each column, or nothing for a table of any other kind."""
    columns = header.roles.metrics(header.names)
    if exported := [name for name in columns if " - " in name and f"{name}__MAX" in columns]:
        parts = {name: name.rpartition(" - ") for name in exported}
        return {name: (run, metric) for name, (run, _, metric) in parts.items() if not is_counter(metric)}
    if len(columns) < 2 or header.roles.unit == "row":
        return {}
    if any(names_a_metric(name) or name.lower() in SPLITS for name in columns):
        return _named_after_models(columns)
    if names_a_metric(header.roles.step) and not is_counter(header.roles.step):
        return {name: (name, header.roles.step) for name in columns}
    metric = metric_of_file(file.stem)
    return {name: (name, metric) for name in columns} if metric and are_variants(columns) else {}


def _named_after_models(columns: list[str]) -> dict[str, tuple[str, str]]:
    """Return the run and metric of each column, if all begin with a model and each model has the same."""
    parts = {name: found.groups() for name in columns if (found := _MODEL_AND_METRIC.fullmatch(name))}
    metrics = map_reduce(parts.values(), itemgetter(0), itemgetter(1), frozenset)
    is_regular = len(parts) == len(columns) and len(metrics) > 1 == len(set(metrics.values()))
    are_rivals = is_regular and all(map(model_in, metrics))
    return {name: (run, metric) for name, (run, metric) in parts.items() if are_rivals}


def _recognise(file: InputFile) -> Match | None:
    top = file.head[:4000].partition(b"\n")[0].decode(errors="replace")
    is_named = names_a_metric(file.stem) or names_a_metric(re.split("[,;\t]", top)[0])
    may_fit = is_named or b"__MAX" in file.head[:4000] or model_in(top)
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
