"""Tells from the results alone that regressions were scored on different scales.

R² is 1 - MSE / variance, so a run that gives both also gives the standard deviation of what it predicted.
One script may score normalised values and the next prices, and their errors then have nothing in common.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from statistics import median

from more_itertools import split_when

from sitegen.analysis.objective import Objective
from sitegen.model import Run
from sitegen.model.metrics import words_of

_ERROR = re.compile(r"(?<![^_])(?:r?mse|mae)(?![^_])")
_R_SQUARED = ("r2", "r²", "r2_score", "r_squared")
_OTHER_SCALE = 4  # times the standard deviation; folds and rounding move it far less


def target_scales(runs: Iterable[Run], objective: Objective) -> dict[Run, float]:
    """Return the standard deviation of each run's targets. Runs on one scale all get their median."""
    spreads = {run: spread for run in runs if (spread := _target_spread(run, objective))}
    ordered = sorted(spreads, key=spreads.__getitem__)
    scales = split_when(ordered, lambda low, high: spreads[high] > _OTHER_SCALE * spreads[low])
    return {run: usual for own in scales for usual in [median(map(spreads.__getitem__, own))] for run in own}


def _target_spread(run: Run, objective: Objective) -> float | None:
    name = _joined(objective.metric.name)
    if len(objective.datasets) != 1 or not _ERROR.search(name):
        return None
    scores = {_joined(own.metric): own.value for own in run.scores if (own.dataset,) == objective.datasets}

    def beside(*measures: str) -> float:
        return next((scores[own] for word in measures if (own := _ERROR.sub(word, name)) in scores), math.nan)

    rmse, mse, unexplained = beside("rmse"), beside("mse"), 1 - beside(*_R_SQUARED)
    mse = rmse * rmse if rmse > 0 else mse
    return math.sqrt(mse / unexplained) if 0 < mse < math.inf and unexplained > 0 else None


def _joined(name: str) -> str:
    return "_".join(words_of(name))
