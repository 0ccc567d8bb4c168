"""MLflow's two stores. Each experiment is a group."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sitegen.model import Status
from sitegen.model.metrics import words_of
from sitegen.parsing.contract import Rows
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
