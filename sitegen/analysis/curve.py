"""One metric of one run, as the health checks see it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sitegen.analysis.objective import metric_phrase
from sitegen.analysis.statistic import HELD_OUT, scatters_within_epochs
from sitegen.model import Axis, Finding, FindingKind, Floats, Run, StepUnit, wording
from sitegen.model.metrics import CALIBRATION, TRADED_OFF, Kind, Metric, Metrics, metric_named

_MOST_CITED = 50
_MOST_VALIDATIONS = 500
_MAD_TO_DEVIATION = 1.4826


class Curve:
    """The points of a series that were not superseded."""

    def __init__(self, run: Run, metric: Metric) -> None:
        self.run = run
        self.metric = metric
        self.axis = run.curves[metric.name].axis
        self.index = np.flatnonzero(~self.axis.superseded)
        self.value = run.curves[metric.name].value[self.index]
        self.unit, self._counter = counter_of(run, self.axis)
        # Of several validations in an epoch, only the step says which.
        if metric.split in ("valid", "test") and not np.diff(self._counter[self.index]).all():
            self.unit, self._counter = self.axis.unit, self.axis.step

    @property
    def phrase(self) -> str:
        return metric_phrase(self.metric)

    def step(self, at: int) -> str:
        return step_in_words(self._counter[self.index[at]])

    def step_of(self, step: float) -> str:
        """Return what a sentence calls a step of this curve."""
        return self.step(int(np.argmax(self.axis.step[self.index] == step)))

    def place(self, at: int) -> str:
        """Return where a point lies, such as "step 1,200"."""
        return f"{self.unit} {self.step(at)}"

    def finding(self, kind: FindingKind, text: str, points: Sequence[int]) -> Finding:
        key, chosen = self.run.key, self.index[list(points[:_MOST_CITED])]
        sources, steps = tuple(map(self.axis.source, chosen)), tuple(self.axis.step[chosen].tolist())
        return Finding(kind, key.project, key.group, (key.run,), text, sources, self.metric.name, steps)


def counter_of(run: Run, axis: Axis) -> tuple[StepUnit, Floats]:
    """Return what a sentence calls the place of each point. Its reader must find that in the log."""
    if run.facts.counts_batches and axis.epoch is not None and np.isfinite(axis.epoch).all():
        return "epoch", axis.epoch
    return axis.unit, axis.step


def step_in_words(step: float) -> str:
    """Return a step for a sentence. A fraction keeps two decimals or two digits: 66.67, 0.0024."""
    return wording.step(round(float(step), 2) if step >= 0.1 else float(f"{step:.2g}"))


def main_loss(run: Run, metrics: Metrics) -> Metric | None:
    """Return the training loss that is checked. Its parts would tell the same story again."""
    known = (metrics[name] for name, summary in run.summaries.items() if summary.mean is not None)
    losses = (metric for metric in known if metric.kind is Kind.LOSS and metric.direction)
    trained = [metric for metric in losses if metric.split in ("train", "")]
    # Beside a loss with steps, one that was printed with none is as likely to be of a validation.
    counted = (metric for metric in trained if run.curves[metric.name].axis.unit != "row")
    return next(counted, trained[0] if trained else None)


def leading_validation(run: Run, metrics: Metrics) -> list[Metric]:
    """Return the validation metrics that are checked: the first, and the second if it is of the same kind.

    Many scripts call the data that they validate on "test".
    """
    known = [metrics[name] for name, summary in run.summaries.items() if summary.mean is not None]
    known = [metric for metric in known if metric.direction and not metric.is_speed]
    of_batches = of_single_batches(run)
    known = [each for each in known if not (CALIBRATION.search(each.name) or each.name in of_batches)]
    split = "valid" if any(metric.split == "valid" for metric in known) else "test"
    found = [metric for metric in known if metric.split == split]
    second = [
        metric for metric in found[1:2] if metric.kind is found[0].kind and not TRADED_OFF.search(metric.name)
    ]
    return found[:1] + second


def of_single_batches(run: Run) -> set[str]:
    """Return the validation curves with a point for each batch, and not for each whole validation."""
    found = {
        name
        for name in run.summaries
        if metric_named(name).split in HELD_OUT and scatters_within_epochs(run, name)
    }
    if any(own.count > _MOST_VALIDATIONS for own in run.summaries.values()):
        for split in HELD_OUT:
            counts = {
                name: own.count
                for name, own in run.summaries.items()
                if own.best is not None and own.count > 2 and metric_named(name).split == split
            }
            most = max(_MOST_VALIDATIONS, 10 * min(counts.values(), default=0))
            found |= {name for name in counts if counts[name] > most and run.curves[name].axis.unit == "row"}
    return found


def median(values: Floats) -> Any:
    """Return the median along the last axis. numpy's own takes ten times as long on a few values."""
    ordered, size = np.sort(values), values.shape[-1]
    return ordered[..., (size - 1) // 2] / 2 + ordered[..., size // 2] / 2


def noise(values: Floats, order: int = 1) -> Any:
    """Return the standard deviation of points about their level or, with order 2, about their slope."""
    return _MAD_TO_DEVIATION * median(np.abs(np.diff(values, order))) / math.sqrt(math.comb(2 * order, order))
