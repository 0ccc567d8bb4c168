"""Which of a run's checkpoints to ship."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sitegen.analysis.choice import selection_metric
from sitegen.analysis.curve import Curve, counter_of, step_in_words
from sitegen.analysis.objective import metric_phrase
from sitegen.analysis.ranking import Ranking
from sitegen.analysis.statistic import scatters_within_epochs
from sitegen.model import Run, Source, wording
from sitegen.model.metrics import Kind, Metric, Metrics

_LONGER, _OTHER_COUNTER = 1.25, 20  # times the last validated step


@dataclass(frozen=True)
class Checkpoint:
    metric: Metric
    step: float
    value: float
    source: Source
    is_own_choice: bool  # the run itself picks checkpoints by this metric


def best_checkpoint(run: Run, ranking: Ranking, metrics: Metrics) -> Checkpoint | None:
    """Return the best step by the metric that the run picks with, or by its leading validation metric."""
    known = [metrics[name] for name, summary in run.summaries.items() if summary.best is not None]
    selects_by = selection_metric(run, metrics)
    own = [metric for metric in known if metric.name == selects_by]
    validated = [each for each in known if each.split == "valid" and each.kind in (Kind.QUALITY, Kind.LOSS)]
    ranked_by = [each for each in validated if ranking.objective and each == ranking.objective.metric]
    if metric := min(own or ranked_by or validated, key=lambda metric: metric.order, default=None):
        summary = run.summaries[metric.name]
        if run.curves[metric.name].axis.unit == "row" and summary.count == 1:
            return None  # a final result, with no steps
        if scatters_within_epochs(run, metric.name):
            return None
        if earlier := _before_it_was_validated_again(Curve(run, metric), bool(own)):
            return earlier
        if summary.best is not None and summary.best_step is not None and summary.best_source:
            return Checkpoint(metric, summary.best_step, summary.best, summary.best_source, bool(own))
    return None


def _before_it_was_validated_again(curve: Curve, is_own_choice: bool) -> Checkpoint | None:
    """Return the best checkpoint, if a trainer loaded it at the end and logged it again at the last step."""
    steps, merit = (
        curve.axis.step[curve.index],
        np.nan_to_num(curve.value * curve.metric.direction, nan=-np.inf),
    )
    if len(steps) < 3 or steps[-1] != steps[-2]:
        return None
    at = int(np.argmax(merit[:-1]))
    if not 0 < merit[-1] - merit[at] <= curve.metric.tolerance_at(merit[at]):
        return None
    source = curve.axis.source(int(curve.index[at]))
    return Checkpoint(curve.metric, float(steps[at]), float(curve.value[at]), source, is_own_choice)


def checkpoint_to_ship(ranking: Ranking, metrics: Metrics) -> str:
    """Return a sentence on the best checkpoint of the first leader that has a validation curve."""
    objective = ranking.objective
    if objective is None or objective.metric.is_speed or (objective.parts and not objective.datasets):
        return ""
    for entry in ranking.leaders[:3]:
        seeds = [run for run in entry.counted_runs if objective.value_of(run) is not None]
        run = max(seeds, key=lambda run: (objective.value_of(run) or 0) * objective.metric.direction)
        best = best_checkpoint(run, ranking, metrics)
        if best and run.summaries[best.metric.name].count > 1:
            unit, last = run.curves[best.metric.name].axis.unit, run.summaries[best.metric.name].last_step
            if unit == "batch" or best.step > last:
                return ""  # its counter starts again, so a number names no one checkpoint
            if (
                run.step_unit == unit != "row"
                and _LONGER * last < (run.last_step or 0) < _OTHER_COUNTER * last
            ):
                last = run.last_step or last  # it went on without validating
            step, end = step_in_words(best.step), step_in_words(last)
            if (curve := Curve(run, best.metric)).unit != unit:
                unit, step = curve.unit, curve.step_of(best.step)
                counters = (counter_of(run, series.axis) for series in run.series)
                end = step_in_words(max(counter[-1] for own, counter in counters if own == unit))
            how = (
                ", counting from 0" if unit == "epoch" == curve.axis.unit and curve.axis.step[0] == 0 else ""
            )
            place = f"its last, at {unit} {step}" if step == end else f"at {unit} {step} of {end}{how}"
            value = f"{metric_phrase(best.metric)} {wording.number(best.value)}"
            choice = ", the metric that it picks checkpoints by" if best.is_own_choice else ""
            return f"The best checkpoint of {wording.code(run.name)} is {place} ({value}{choice})."
    return ""
