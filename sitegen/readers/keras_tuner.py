"""A KerasTuner project, with a trial_<id>/trial.json for each trial."""

from __future__ import annotations

import math
from statistics import fmean
from typing import Any

from sitegen.model import Event, Score, Status
from sitegen.model.metrics import HIGHER, LOWER
from sitegen.parsing.contract import Match, ParseResult, Reader, Settings
from sitegen.parsing.documents import KeyLines, flatten, load_table
from sitegen.parsing.endings import ending_in
from sitegen.parsing.evaluations import finite, table_at
from sitegen.storage.file import InputFile

# RUNNING is left out, since a trial that was killed says so for ever.
_STATUSES: dict[str, Status] = {
    "COMPLETED": "completed",
    "STOPPED": "pruned",
    "FAILED": "failed",
    "INVALID": "failed",
}
_DIRECTIONS = {"max": HIGHER, "min": LOWER}
_HYPERBANDS_OWN = ("tuner/bracket", "tuner/round", "tuner/initial_epoch", "tuner/trial_id")


def _recognise(file: InputFile) -> Match | None:
    is_ours = b'"trial_id"' in file.head and b'"hyperparameters"' in file.head
    return Match("scores", run_depth=0) if is_ours else None


def _read(file: InputFile) -> ParseResult:
    trial, lines = load_table(file), KeyLines(file)
    values = flatten(table_at(trial, "hyperparameters", "values"))
    settings = {name: value for name, value in values.items() if name not in _HYPERBANDS_OWN}
    parsed = ParseResult(settings=[Settings(file.source(), settings)])
    directions, score = {}, finite(trial.get("score"))
    for name in (metrics := table_at(trial, "metrics", "metrics")):
        history = table_at(metrics, name)
        if (value := _at_best_step(history, trial.get("best_step"))) is not None:
            parsed.scores.append(Score("results", name, value, file.source(lines.next(name))))
            if score is not None and math.isclose(value, score):
                parsed.facts["selects_by"] = name
                directions[name] = _DIRECTIONS.get(str(history.get("direction")), HIGHER)
    if status := _STATUSES.get(word := str(trial.get("status"))):
        is_nan = status == "failed" and isinstance(own := trial.get("score"), float) and math.isnan(own)
        status, cause = ("diverged", "its score is NaN") if is_nan else (status, "")
        last_line = str(trial.get("message")).strip().rpartition("\n")[2]  # of a traceback
        if status == "failed" and (error := ending_in(file, last_line.encode(errors="replace"), 1)):
            word, cause = error.text, error.cause
        parsed.events.append(Event("status", file.source(lines.next("status")), word, status, cause))
    parsed.facts |= {"tool": "KerasTuner", "directions": directions}
    return parsed


def _at_best_step(history: dict[str, Any], best_step: object) -> float | None:
    """Return a metric's mean over the trial's executions, where the objective was best."""
    listed = history.get("observations")
    observations = [table_at(one) for one in listed] if isinstance(listed, list) else []
    values = next((one.get("value") for one in observations if one.get("step") == best_step), None)
    numbers = [own for own in map(finite, values) if own is not None] if isinstance(values, list) else []
    return fmean(numbers) if numbers else None


READER = Reader("keras-tuner", ("trial.json",), _recognise, read=_read)
