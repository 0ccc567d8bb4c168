"""MLflow's SQLite store, which is mlflow.db unless the user chose another name."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from sqlite3 import Connection

import numpy as np

from sitegen.cache import digest
from sitegen.model import Event, Note, Params
from sitegen.parsing.contract import DeclaredRun, Match, ParseResult, Reader, Rows, Settings, Skip
from sitegen.parsing.documents import parse_scalar
from sitegen.parsing.stores import GpuSamples, fingerprint, require_few_runs
from sitegen.readers.mlflow import (
    NAME_TAG,
    PARENT_TAG,
    STATUSES,
    is_only_a_parent,
    numbered_if_stepless,
    tuned_metric,
)
from sitegen.readers.mlflow.optuna_tags import OPTUNA_TAG, is_optunas, optuna_trial
from sitegen.storage.database import columns_of, count_of, read_database, tables_of
from sitegen.storage.file import InputFile

_OWN_TABLES = {"experiments", "runs", "metrics", "params", "tags", "latest_metrics"}
_NOTE_TAG = "mlflow.note.content"
_GPU_FIELDS = {
    "utilization_percentage": ("utilization_pct", 1),
    "memory_usage_megabytes": ("memory_used_mib", 1e6 / 2**20),
    "power_usage_watts": ("power_w", 1),
}


@dataclass
class _Run:
    id: str
    name: str
    experiment: str
    workspace: str
    status: str
    started_ms: int | None
    ended_ms: int | None
    row: int
    params: Params = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    latest: dict[str, tuple[int, float]] = field(default_factory=dict)  # each metric's last step and value
    points: int = 0
    selects_by: str = ""

    @property
    def has_curves(self) -> bool:
        return any(step > 0 for step, _ in self.latest.values())


def _recognise(file: InputFile) -> Match | Skip | None:
    tables = tables_of(file)
    if len(tables & _OWN_TABLES) < 4:  # one that lacks the others is reported as damaged
        return None
    return read_database(file, _declared)


def _declared(database: Connection) -> Match | Skip | None:
    if "run_uuid" not in columns_of(database, "runs") | columns_of(database, "metrics"):
        return None
    require_few_runs(count_of(database, "runs"))
    runs = _runs(database)
    for run, points in database.execute("SELECT run_uuid, count(*) FROM metrics GROUP BY 1"):
        if run in runs:
            runs[run].points = points  # they are only ever added
    nested = [(runs[run.tags[PARENT_TAG]], run) for run in runs.values() if run.tags.get(PARENT_TAG) in runs]
    parents = {parent.id for parent, child in nested if is_only_a_parent(parent.has_curves, child.has_curves)}
    declared = tuple(
        DeclaredRun(
            run.name or run.tags.get(NAME_TAG) or run.id,
            run.id,
            group=run.experiment,
            project=run.workspace,
            version=digest(run),
            fingerprint=fingerprint(run.params, [value for _, value in run.latest.values()]),
        )
        for run in runs.values()
        if run.id not in parents
    )
    return Match("curves", runs=declared) if declared else Skip("an MLflow store with no run")


def _runs(database: Connection) -> dict[str, _Run]:
    """Return the runs that are not deleted, with their parameters, tags and last values."""
    workspace = (
        "nullif(workspace, 'default')" if "workspace" in columns_of(database, "experiments") else "NULL"
    )
    query = f"""
        SELECT run_uuid, runs.name, experiments.name, {workspace}, status, start_time, end_time,
            max(runs.rowid, 1)
        FROM runs JOIN experiments USING (experiment_id)
        WHERE runs.lifecycle_stage IS NOT 'deleted' AND experiments.lifecycle_stage IS NOT 'deleted'
        ORDER BY start_time, run_uuid
    """
    runs = {
        row[0]: _Run(str(row[0]), str(row[1] or ""), str(row[2]), str(row[3] or ""), *row[4:])
        for row in database.execute(query)
    }
    for run, name, value in database.execute("SELECT run_uuid, key, value FROM params ORDER BY rowid"):
        if run in runs:
            runs[run].params[str(name)] = parse_scalar(str(value))
    for run, name, value in database.execute("SELECT run_uuid, key, value FROM tags ORDER BY rowid"):
        if run in runs:
            runs[run].tags[str(name)] = str(value or "")
    for run, name, step, value in database.execute("SELECT run_uuid, key, step, value FROM latest_metrics"):
        if run in runs and not str(name).startswith("system/"):
            runs[run].latest[name] = int(step), float(value)
    for own in runs.values():
        if parent := runs.get(own.tags.get(PARENT_TAG, "")):
            own.selects_by = tuned_metric(parent.latest, own.latest)
    return runs


def _read_runs(file: InputFile, wanted: Sequence[DeclaredRun]) -> list[ParseResult]:
    def read(database: Connection) -> list[ParseResult]:
        runs = _runs(database)
        return [_parsed(file, database, runs[run.id]) if run.id in runs else ParseResult() for run in wanted]

    return read_database(file, read)


def _parsed(file: InputFile, database: Connection, run: _Run) -> ParseResult:
    """Return a run. A point's line is its place among the run's points, in the order of their times."""
    source, is_a_trial = file.source(), OPTUNA_TAG in run.tags
    tags = {
        f"tags.{name}": parse_scalar(text)
        for name, text in run.tags.items()
        if not (name.startswith("mlflow.") or (is_a_trial and is_optunas(name)))
    }
    parsed = ParseResult(
        settings=[Settings(source, run.params | tags)], facts={"tool": "MLflow", "selects_by": run.selects_by}
    )
    started, ended = (time_ms / 1000 if time_ms else None for time_ms in (run.started_ms, run.ended_ms))
    if run.status != "SCHEDULED":
        parsed.events.append(Event("start", source, time=started))
    if run.status in STATUSES:
        parsed.events.append(
            Event("status", file.source(run.row), run.status, STATUSES[run.status], time=ended)
        )
    if is_a_trial:
        parsed.extend(optuna_trial(run.tags, run.latest, file.source(run.row)))
    if note := run.tags.get(_NOTE_TAG):
        parsed.notes.append(Note(file.relative, note))
    query = "SELECT key, timestamp, step, iif(is_nan, NULL, value) FROM metrics WHERE run_uuid = ?"
    if points := database.execute(query, [run.id]).fetchall():
        _add_points(file, parsed, *zip(*points, strict=True))
    return parsed


def _add_points(
    file: InputFile, parsed: ParseResult, names: Sequence[str], *columns: Sequence[float]
) -> None:
    time_ms, step, value = (np.array(column, np.float64) for column in columns)  # None becomes NaN
    if not np.isfinite(step).all():
        raise ValueError("a point has no step")
    is_infinite = np.abs(value) == sys.float_info.max  # as MLflow stores an infinity
    value[is_infinite] *= np.inf
    order = np.lexsort((value, step, time_ms))
    time, step, value = time_ms[order] / 1000, step[order], value[order]
    line = np.cumsum(np.r_[True, (np.diff(time) != 0) | (np.diff(step) != 0)])
    codes = {name: code for code, name in enumerate(sorted(set(names)))}
    coded = np.fromiter(map(codes.__getitem__, names), np.int64, len(names))[order]
    by_metric = np.split(np.argsort(coded, kind="stable"), np.cumsum(np.bincount(coded))[:-1])
    gpus = GpuSamples(r"system/(?:[^/]+/)?gpu_(\d+)_(\w+)", _GPU_FIELDS)  # system/gpu_0_power_usage_watts
    tables: dict[bytes, Rows] = {}
    for name, own in zip(map(str, codes), by_metric, strict=True):
        if name.startswith("system/"):
            for index in own if "gpu_" in name else ():
                gpus.add(line[index], time[index], name, value[index])
        else:
            rows = tables.get(key := line[own].tobytes()) or Rows(
                line[own], step[own], {}, None, time[own], True
            )
            tables[key] = replace(rows, values={**rows.values, name: value[own]})
    parsed.rows, parsed.gpus = list(map(numbered_if_stepless, tables.values())), gpus.traces(file)


READER = Reader("mlflow-database", ("*",), _recognise, read_runs=_read_runs)
