"""Which value of a curve counts: its best, its last, or a mean."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from sitegen.analysis.objective import ROWS_OF_A_CURVE, Objective
from sitegen.model import ALL_RANKS, FAILED, Axis, Group, Run
from sitegen.model.metrics import (
    REWARD,
    Kind,
    Metric,
)

HELD_OUT = ("valid", "test")
_AFTER_EACH_TASK = re.compile(r"\w_top\d_curve$")  # as PyCIL and its forks print it
_POINTS_TO_AVERAGE = 50
_BATCHES_OF_AN_EPOCH = 5  # at least
_SCATTER = 0.08  # from one point to the next, of the range
_LEAST_SCATTER = 0.02  # of the value; whole validations on a plateau differ by less
_CHANCE = 2.5  # standard errors of a correlation
_FAINT = 0.2  # a correlation, however many points show it
_USUAL_FOLDS, _RISES_OF_A_CURVE = 5, 0.75
_RISES_OF_NOISE = 0.3  # of the changes from one point to the next


def has_few_rows(run: Run, metric: Metric) -> bool:
    """Return whether values with no step and no loss may be of test sets, folds or trials."""
    is_few = run.step_unit == "row" and 1 < run.summaries[metric.name].count < ROWS_OF_A_CURVE
    has_loss = any("loss" in name.lower() for name in run.summaries)
    return is_few and (_averages_repeats(run, metric) or not (has_loss or REWARD.search(metric.name)))


def _averages_repeats(run: Run, metric: Metric) -> bool:
    """Return whether a table closes with the mean of rows that are too few for epochs, or do not improve."""
    if not run.facts.averages_its_rows:
        return False
    gains = np.diff(run.curves[metric.name].value * metric.direction)
    return len(gains) < _USUAL_FOLDS or (gains > 0).mean() < _RISES_OF_A_CURVE


def are_repeats(runs: list[Run], metric: Metric) -> bool:
    """Return whether all runs have the same few rows, which do not begin at their worst as a curve does."""
    if len(runs) < 2 or not all(has_few_rows(run, metric) for run in runs):
        return False
    values = [run.curves[metric.name].value * metric.direction for run in runs]
    rising = sum(own[0] <= np.quantile(own, 0.15) for own in values)
    are_averaged = all(_averages_repeats(run, metric) for run in runs)
    return len(set(map(len, values))) == 1 and (are_averaged or 2 * rising <= len(runs))


def _is_in_no_order(run: Run, metric: Metric) -> bool:
    """Return whether many values with no step neither drift nor follow each other, as those of examples."""
    values = run.curves[metric.name].value
    is_trained = any("loss" in name.lower() or REWARD.search(name) for name in run.summaries)
    if is_trained or run.step_unit != "row" or len(values) < ROWS_OF_A_CURVE:
        return False
    ranks, places = np.argsort(np.argsort(values, kind="stable")), np.arange(len(values))
    bound = max(_FAINT, _CHANCE / np.sqrt(len(values)))
    return all(
        np.corrcoef(*pair)[0, 1] < bound
        for pair in ((ranks[1:], ranks[:-1]), (ranks, metric.direction * places))
    )


def _scatters(run: Run, metric: Metric) -> bool:
    """Return whether a quality's points are single episodes or batches, so that the best of them is luck."""
    summary = run.summaries[metric.name]
    if metric.kind is not Kind.QUALITY or summary.count < _POINTS_TO_AVERAGE or not summary.p02_p98:
        return False
    low, high = summary.p02_p98
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.nanmean(np.abs(np.diff(run.curves[metric.name].value))) > _SCATTER * (high - low))


def scatters_within_epochs(run: Run, name: str) -> bool:
    """Return whether each epoch of a curve has many points, which scatter as single batches do."""
    axis, summary = run.curves[name].axis, run.summaries[name]
    if axis.unit != "epoch" or summary.count < _POINTS_TO_AVERAGE or not summary.p02_p98:
        return False
    is_within = np.diff(axis.step) == 0
    if is_within.all() or is_within.mean() < 1 - 1 / _BATCHES_OF_AN_EPOCH:
        return False
    low, high = summary.p02_p98
    with np.errstate(over="ignore", invalid="ignore"):
        scatter = np.median(np.abs(np.diff(run.curves[name].value)[is_within]))
    return bool(scatter > max(_SCATTER * (high - low), _LEAST_SCATTER * abs(high)))


def ending_of(runs: Sequence[Run], metric: Metric) -> Objective:
    """Return how a curve ends: at its last point, or at a mean if it goes up and down from batch to batch."""
    tails = [run.curves[metric.name].value for run in runs if metric.name in run.summaries]
    tails = [tail[-len(tail) // 10 :] for tail in tails if len(tail) >= _POINTS_TO_AVERAGE]
    is_noisy = [(tail[1:] > tail[:-1]).mean() > _RISES_OF_NOISE for tail in tails]
    has_batches = metric.kind is Kind.LOSS and 2 * sum(is_noisy) > len(runs)
    return Objective(metric, "closing_mean" if has_batches else "last")


def _falls_by_design(runs: list[Run], metric: Metric) -> bool:
    """Return whether a quality is best at the start in all runs, as when classes are added step by step."""
    curves = [(run.summaries[metric.name], run.curves[metric.name].value) for run in runs]
    falling = [own.best == values[0] != own.last for own, values in curves if own.count > 2]
    is_of_tasks = bool(_AFTER_EACH_TASK.search(metric.name))
    return (
        metric.kind is Kind.QUALITY and not metric.split and (is_of_tasks or (bool(falling) and all(falling)))
    )


def _share_their_best(runs: list[Run], metric: Metric) -> bool:
    """Return whether most runs are best at first, and hardly gain on a value that several begin with."""
    curves = [(run.summaries[metric.name], run.curves[metric.name].value) for run in runs]
    firsts = [values[0] for own, values in curves if own.count > 2 and own.best == values[0] != own.last]
    uses = Counter(first for first in firsts if first != round(first, 2))
    # Two accuracies may well be equal by chance.
    shared = {first for first, count in uses.items() if count > (1 if metric.direction < 0 else 2)}
    changes = [(values - values[0]) * metric.direction for _, values in curves if values[0] in shared]
    if not changes or 2 * len(firsts) <= len(runs):
        return False
    return bool(max(map(np.nanmax, changes)) < -min(map(np.nanmin, changes)) / 10)


def _peaks_at_once(runs: list[Run], metric: Metric) -> bool:
    """Return whether the best value of all is a run's first, as a mean of one lucky episode is."""
    summaries = {run: own for run in runs if (own := run.summaries[metric.name]).best is not None}
    best = max(summaries, key=lambda run: (summaries[run].best or 0) * metric.direction, default=None)
    return bool(
        best and summaries[best].count > 2 and summaries[best].best == best.curves[metric.name].value[0]
    )


def _is_one_test(axis: Axis) -> bool:
    """Return whether a curve is one point, or one in each of several files, as of a test run again."""
    return len(axis.step) <= len(axis.files) and len(set(axis.step.tolist())) <= 1


def on_curve(group: Group, metric: Metric) -> Objective:
    if not metric.is_speed:
        having = [run for run in group.runs if metric.name in run.summaries]
        if are_repeats(having, metric) or (having and all(_is_in_no_order(run, metric) for run in having)):
            return Objective(metric, "mean")
        if metric.split not in HELD_OUT and 2 * sum(_scatters(run, metric) for run in having) > len(having):
            return Objective(metric, "closing_mean")
        if 2 * sum(scatters_within_epochs(run, metric.name) for run in having) > len(having):
            return Objective(metric, "closing_mean")
        if REWARD.search(metric.name) and metric.split not in HELD_OUT and _peaks_at_once(having, metric):
            return Objective(metric, "closing_mean")
        summaries = [run.summaries[metric.name] for run in having if run.status not in FAILED]
        if any(own.count > 1 for own in summaries) and all(own.selected is not None for own in summaries):
            return Objective(metric, "selected")
        is_single = all(_is_one_test(run.curves[metric.name].axis) for run in having)
        is_at_the_start = _falls_by_design(having, metric) or _share_their_best(having, metric)
        return Objective(metric, "last" if is_single or is_at_the_start else "best")
    # Ranks log single batches, and a mean of their rates can be several times the true rate.
    has_ranks = any(
        curve.rank == ALL_RANKS and curve.metric == metric.name for run in group.runs for curve in run.series
    )
    return Objective(metric, "median" if has_ranks else "steady_mean")
