"""Where a validation metric was heading when its run ended: past its best, or still improving."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from sitegen.analysis.curve import Curve, median, noise
from sitegen.model import Finding, Floats, Run, wording
from sitegen.model.metrics import Kind, Metric

FEWEST_POINTS = 4
_POINTS_FOR_NOISE = 16
_NEAR_THE_END = 0.8


def past_best(curves: list[Curve]) -> list[Finding]:
    """Return a finding on the first curve that ends well below its best, unless another ends at its own."""
    fallen = [finding for curve in curves for finding in _past_best(curve)]
    return [] if any(map(ends_at_its_best, curves)) else fallen[:1]


def ends_at_its_best(curve: Curve) -> bool:
    merit = curve.value * curve.metric.direction
    return len(merit) >= FEWEST_POINTS and bool((merit[-1] > merit[:-1]).all())


def _past_best(curve: Curve) -> Iterator[Finding]:
    metric, value = curve.metric, curve.value
    finite = np.flatnonzero(np.isfinite(value))
    merit = value[finite] * metric.direction
    best, last = int(finite[np.argmax(merit)]), len(value) - 1
    if not math.isfinite(value[last]) or _has_fallen(merit, metric):
        verb = "is" if curve.run.status == "running" else "ended"
        yield curve.finding(
            "past-best",
            f"{wording.code(curve.run.name)} {verb} past its best: {curve.phrase} was"
            f" {wording.number(value[best])} at {curve.place(best)} and"
            f" {wording.number(value[last])} at {curve.place(last)}.",
            [best, last],
        )


def _has_fallen(merit: Floats, metric: Metric) -> bool:
    """Return whether a curve ends clearly below its best. Its values are signed so that more is better."""
    best = int(np.argmax(merit))
    drop, tolerances = merit[best] - merit[-1], 10 if metric.kind is Kind.LOSS else 4
    if len(merit) < FEWEST_POINTS or drop <= tolerances * metric.tolerance_at(merit[best]):
        return False
    if len(merit) >= _POINTS_FOR_NOISE:
        # The best of many noisy points stands well above the rest by luck alone.
        return bool(drop > 6 * noise(merit[len(merit) // 2 :], 2))
    # Too few points to measure their noise, so only a steady fall or a collapse counts.
    earlier = median(merit[:-3]) if len(merit) > 5 else merit[best] / 2 if merit[best] > 0 else -np.inf
    has_collapsed = merit[-3:].max() < earlier - abs(earlier) / 2
    falls = np.diff(merit) < 0
    is_one_arch = best < len(merit) - 2 and not falls[:best].any() and falls[best:].all()
    return bool(has_collapsed or (best > 0 and (is_one_arch or falls[-4:].all())))


def still_improving(run: Run, metric: Metric) -> Iterator[str]:
    """Yield a sentence if a run's last value is its best, and its last fifth gained more than noise would."""
    if metric.name not in run.curves or run.status == "running":
        return
    curve = Curve(run, metric)
    merit = curve.value * metric.direction
    if len(merit) < FEWEST_POINTS or not np.isfinite(merit).all() or merit[-1] <= merit[:-1].max():
        return
    before = len(merit) - 1 - max(1, len(merit) // 5)
    gain = merit[-1] - merit[: before + 1].max()
    is_steady = (np.diff(merit[-FEWEST_POINTS:]) > 0).all()
    is_above_noise = len(merit) >= _POINTS_FOR_NOISE and gain > 2 * noise(merit[len(merit) // 2 :], 2)
    earlier, last = curve.axis.step[curve.index[[before, -1]]]
    is_later = last - earlier > 0.01 * last  # and not the best checkpoint, validated again
    # A script may print a result only when it is the best so far.
    is_at_the_end = curve.axis.unit != run.step_unit or last >= _NEAR_THE_END * (run.last_step or 0)
    if is_later and is_at_the_end and gain > metric.tolerance_at(merit[-1]) and (is_steady or is_above_noise):
        yield (
            f"{wording.code(run.name)} was still improving at its end, from"
            f" {wording.number(curve.value[before])} at {curve.place(before)} to"
            f" {wording.number(curve.value[-1])} at {curve.place(-1)}."
        )
