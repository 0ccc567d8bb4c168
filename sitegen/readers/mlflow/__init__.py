"""MLflow's two stores. Each experiment is a group."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from sitegen.model import Event, Source, Status
from sitegen.model.metrics import HIGHER, LOWER, words_of
from sitegen.parsing.contract import ParseResult, Rows
from sitegen.parsing.conventions import Conventions

# In the order in which the file store numbers them, from 1.
STATUSES: dict[str, Status] = {
    "RUNNING": "running",
    "SCHEDULED": "pending",
    "FINISHED": "completed",
    "FAILED": "failed",
    "KILLED": "interrupted",
}
PARENT_TAG = "mlflow.parentRunId"
NAME_TAG = "mlflow.runName"
OPTUNA_TAG = "datetime_complete"  # Optuna's MLflowCallback gives it to each trial, with the next four
_OPTUNA_TAGS = (OPTUNA_TAG, "datetime_start", "number", "state", "direction")
_OPTUNA_DIRECTIONS = {"MAXIMIZE": HIGHER, "MINIMIZE": LOWER}
CONVENTIONS = Conventions(housekeeping=("mlflow",))


def is_only_a_parent(has_curves: bool, child_has_curves: bool) -> bool:
    """Return whether a run only holds a nested one. A training may also have a nested run that scores it."""
    return child_has_curves or not has_curves


def tuned_metric(of_parent: Iterable[str], of_child: Iterable[str]) -> str:
    """Return the metric that a search chose by: the child's val_f1, where its parent logs best_val_f1."""
    bests = {tuple(words) for name in of_parent if (words := words_of(name))[:1] == ["best"]}
    found = [name for name in of_child if ("best", *words_of(name)) in bests]
    return found[0] if len(found) == 1 else ""


def numbered_if_stepless(rows: Rows) -> Rows:
    """Return points by their order if no step was given, as MLflow then puts them all at step 0."""
    if len(rows.step) < 2 or rows.step.any():
        return rows
    return replace(rows, step=np.arange(1.0, len(rows.step) + 1), unit="row")


def is_optunas(tag: str) -> bool:
    """Return whether a tag of a trial is Optuna's bookkeeping, and no setting."""
    return tag in _OPTUNA_TAGS or tag.endswith("_distribution")


def optuna_trial(tags: Mapping[str, str], metrics: Collection[str], source: Source) -> ParseResult:
    """Return what Optuna's tags add to a run: that it was pruned, and which way its objective is better."""
    # Early versions write TrialState.PRUNED.
    state, direction = (tags.get(name, "").rpartition(".")[2] for name in ("state", "direction"))
    parsed = ParseResult(events=[Event("status", source, state, "pruned")] if state == "PRUNED" else [])
    objective = next((name for name in metrics if name == "value" or len(metrics) == 1), "")
    if objective and direction in _OPTUNA_DIRECTIONS:
        parsed.facts = {"directions": {objective: _OPTUNA_DIRECTIONS[direction]}, "selects_by": objective}
    return parsed
