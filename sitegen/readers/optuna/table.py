"""Optuna's `study.trials_dataframe()`, saved as CSV. It does not say which way is better."""

from __future__ import annotations

import re

from sitegen.model.metrics import HIGHER, LOWER, metric_named
from sitegen.model.wording import decimals_in
from sitegen.parsing.trial_table import Row, Table, TrialRow, trial_table_reader
from sitegen.readers.optuna.trials import DATASET, STATES, start_marks
from sitegen.storage.file import InputFile

_BEST_FILE = re.compile(r".*best.*\.(?:json|ya?ml|txt)", re.IGNORECASE)  # best_params.json
_LONG_NUMBER = re.compile(rb"-?\d{1,20}\.\d{4,30}+(?:e[-+]?\d{1,3})?")  # more digits than anyone types
_BEST_VALUE = re.compile(rb"(?i)best[_ ](?:value|score)\W{1,4}?(-?\d{1,20}\.\d{1,30}+(?:e[-+]?\d{1,3})?)")


def _fits(table: Table) -> bool:
    # number,value,datetime_start,datetime_complete,duration,params_lr,user_attrs_loss,state
    return bool(table.has("number") and table.prefixed("params_") and _objectives(table))


def _objectives(table: Table) -> dict[str, str]:
    """Return the columns of a trial's values, by the names that they have in the study's own store."""
    named = table.prefixed("value_") | table.prefixed("values_")  # value_accuracy, values_0
    plain = {"value": "value"} if table.has("value") else {}
    return plain | {column if name.isdigit() else name: column for name, column in named.items()}


def _trial(row: Row) -> TrialRow:
    state, objectives = row["state"].removeprefix("TrialState."), _objectives(row.table)
    started, ended = (row.number(name, is_clock=True) for name in ("datetime_start", "datetime_complete"))
    values, results = row.numbers(objectives), row.numbers(row.table.prefixed("user_attrs_"))
    return TrialRow(
        row["number"] and f"trial_{row['number'].removesuffix('.0')}",
        settings=row.settings(row.table.prefixed("params_")),
        # The value of a pruned trial only repeats its last report.
        results=results if state.upper() == "PRUNED" else results | values,
        events=row.events(state, STATES, started, ended),
        selects_by=next(iter(objectives)),
        marks=[*values.values(), *start_marks(started)],
    )


def _directions(file: InputFile, trials: list[TrialRow]) -> dict[str, int]:
    """Return the study's direction, if its values are those of a known metric or a file has the best one."""
    name = trials[0].selects_by if trials else ""
    done = [trial.results for trial in trials if name in trial.results]
    values = [results[name] for results in done]
    if len(set(values)) > 2:
        same = (other for other in done[0] if [results.get(other) for results in done] == values)
        if direction := next(
            filter(None, (metric_named(other).direction for other in same if other != name)), 0
        ):
            return {name: direction}
    note = file.sibling(file.first_name(".", _BEST_FILE.fullmatch) or "README.md")
    if not (values and note.exists):
        return {}
    lines = note.head.splitlines()
    text = b"\n".join(line for line in lines if "best" in note.name.lower() or b"best" in line.lower())
    saved = set(map(float, _BEST_VALUE.findall(text) + _LONG_NUMBER.findall(text)))
    ends = (HIGHER, max(values)), (LOWER, min(values))
    ways = [
        way for way, end in ends if any(own in (end, round(end, max(4, decimals_in(own)))) for own in saved)
    ]
    return {name: ways[0]} if len(ways) == 1 else {}


READER = trial_table_reader("optuna-table", "Optuna", DATASET, [b"params_"], _fits, _trial, _directions)
