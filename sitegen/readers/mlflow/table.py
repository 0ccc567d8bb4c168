"""`mlflow.search_runs()`, saved as CSV."""

from __future__ import annotations

from sitegen.parsing.trial_table import Row, Table, TrialRow, trial_table_reader
from sitegen.readers.mlflow import NAME_TAG, PARENT_TAG, STATUSES

_NAME = f"tags.{NAME_TAG}".lower()


def _fits(table: Table) -> bool:
    # run_id,experiment_id,status,artifact_uri,start_time,end_time,metrics.acc,params.lr,tags.mlflow.runName
    return bool(table.has("run_id", _NAME) and table.prefixed("metrics."))


def _trial(row: Row) -> TrialRow:
    started, ended = (row.number(name, is_clock=True) for name in ("start_time", "end_time"))
    results = row.numbers(row.table.prefixed("metrics."))
    return TrialRow(
        row[_NAME] or row["run_id"],
        row["run_id"],
        settings=row.settings(row.table.prefixed("params.")),
        results={name: value for name, value in results.items() if not name.startswith("system/")},
        events=row.events(row["status"], STATUSES, started, ended),
        parent=row[f"tags.{PARENT_TAG}".lower()],
    )


READER = trial_table_reader("mlflow-table", "MLflow", "summary", [b"metrics."], _fits, _trial)
