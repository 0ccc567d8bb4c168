"""The table of runs that W&B's site exports as CSV. It does not mark which columns are settings."""

from __future__ import annotations

from sitegen.model import Status
from sitegen.parsing.trial_table import Row, Table, TrialRow, trial_table_reader, unmarked_columns

_STATES: dict[str, Status] = {
    "FINISHED": "completed",
    "FAILED": "failed",
    "CRASHED": "interrupted",  # its heartbeat stopped
    "KILLED": "interrupted",
    "PREEMPTED": "interrupted",
    "RUNNING": "running",
    "PENDING": "pending",
}
_USUAL_COLUMNS = ("state", "notes", "user", "tags", "created", "runtime", "sweep")
_OWN_COLUMNS = (
    *(*_USUAL_COLUMNS, "name", "id", "agent", "group", "job type", "hostname", "description", "commit"),
    *("github", "updated", "end time", "gpu count", "gpu type"),
)


def _fits(table: Table) -> bool:
    # "Name","State","Notes","User","Tags","Created","Runtime","Sweep","lr","val_acc"
    is_ours = table.header.names[0].lower() == "name" and table.has(*_USUAL_COLUMNS) >= 3
    return is_ours and table.has("runtime", "sweep") > 0 and bool(unmarked_columns(table, _OWN_COLUMNS)[1])


def _trial(row: Row) -> TrialRow:
    settings, results = unmarked_columns(row.table, _OWN_COLUMNS)
    started, runtime_s = row.number("created", is_clock=True), row.number("runtime")
    return TrialRow(
        row["name"],
        row["id"],
        row["group"] or (row["sweep"] and f"sweep-{row['sweep']}"),
        row.settings(settings),
        row.numbers(results),
        row.events(row["state"], _STATES, started, started + runtime_s if started and runtime_s else None),
    )


READER = trial_table_reader("wandb-table", "W&B", "summary", [b"runtime", b"sweep"], _fits, _trial)
