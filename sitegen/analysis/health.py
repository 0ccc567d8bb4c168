"""What went wrong within one run, as its curves show it. docs/findings.md has each threshold."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import numpy as np

from sitegen import wording
from sitegen.analysis.objective import metric_phrase
from sitegen.metrics import Kind, Metric, Metrics
from sitegen.model import ALL_RANKS, Finding, FindingKind, Floats, Ints, Run, Series

_SPIKE_REACH = 10  # points on each side that tell the local level
_SLOW_RANK = 1.15


@dataclass(frozen=True)
class _Curve:
    """The points of a series that were not superseded."""

    run: Run
    series: Series
    metric: Metric
    index: Ints
    value: Floats

    @property
    def unit(self) -> str:
        return self.series.axis.unit

    def step(self, at: int) -> str:
        return wording.step(self.series.axis.step[self.index[at]])

    def finding(self, kind: FindingKind, text: str, points: list[int]) -> Finding:
        axis, key = self.series.axis, self.run.key
        chosen = self.index[points[:50]]
        sources, steps = tuple(axis.source(at) for at in chosen), tuple(axis.step[chosen].tolist())
        return Finding(kind, key.project, key.group, (key.run,), text, sources, self.metric.name, steps)


def health_findings(run: Run, metrics: Metrics) -> tuple[Finding, ...]:
    curves = run.curves

    def curve(name: str) -> _Curve:
        index = np.flatnonzero(~curves[name].axis.superseded)
        return _Curve(run, curves[name], metrics[name], index, curves[name].value[index])

    if run.status == "diverged" and run.ending:
        return (_divergence(curve(run.ending.cause)),)
    known = [metrics[name] for name in curves if metrics[name].direction]
    losses = [metric for metric in known if metric.kind is Kind.LOSS and metric.split in ("train", "")]
    validated = [metric for metric in known if metric.split == "valid" and not metric.is_speed]
    findings: list[Finding] = []
    with np.errstate(over="ignore", invalid="ignore"):
        for metric in losses[:1]:  # the main loss: its parts would tell the same story again
            findings += _spikes(curve(metric.name))
        leading = [metric for metric in validated[:2] if metric.kind is validated[0].kind]
        findings += [found for metric in leading for found in _past_best(curve(metric.name))][:1]
    return (*findings, *_stragglers(run, metrics))


def _divergence(curve: _Curve) -> Finding:
    finite = np.flatnonzero(np.isfinite(curve.value))
    first = int(finite[-1]) + 1 if len(finite) else 0
    text = (
        f"{wording.code(curve.run.name)} diverged at {curve.unit} {curve.step(first)}:"
        f" {metric_phrase(curve.metric)} became {wording.number(curve.value[first])} and did not recover."
    )
    return curve.finding("diverged", text, [first])


def _spikes(curve: _Curve) -> Iterator[Finding]:
    name, loss, run = metric_phrase(curve.metric), curve.value, wording.code(curve.run.name)
    broken = np.flatnonzero(~np.isfinite(loss)).tolist()
    if broken:
        text = f"In {run}, {name} was not finite {wording.count(len(broken), 'time')}, first at"
        yield curve.finding("spike", f"{text} {curve.unit} {curve.step(broken[0])}, and recovered.", broken)
    finite = np.flatnonzero(np.isfinite(loss))
    if len(finite) < 12:
        return
    loss = loss[finite]
    first, last, lowest = median(loss[:3].tolist()), median(loss[-3:].tolist()), loss.min()
    if lowest > 0 and last > 2 * first:
        at = (
            int(finite[np.flatnonzero(loss <= 2 * first)[-1] + 1])
            if loss[-1] > 2 * first
            else int(finite[-1])
        )
        text = (
            f"In {run}, {name} blew up at {curve.unit} {curve.step(at)}: it ended at {wording.number(last)}"
        )
        yield curve.finding("spike", f"{text}, after starting at {wording.number(first)}.", [at])
    elif peaks := _peaks(loss):
        top, level = max(peaks, key=lambda peak: loss[peak[0]] - peak[1])
        points = [int(finite[at]) for at, _ in peaks]
        steps = wording.listing([curve.step(at) for at in points], 5)
        how = f"once, at {curve.unit} {steps},"
        if len(points) > 1:
            how = f"{len(points)} times, at {curve.unit}s {steps}; the worst went"
        rise = f"from about {wording.number(level)} to {wording.number(loss[top])}"
        yield curve.finding("spike", f"In {run}, {name} spiked {how} {rise}.", points)


def _peaks(loss: Floats) -> list[tuple[int, float]]:
    """The top of each spike, with the level around it."""
    size = len(loss)
    low, high = np.partition(loss, [size // 20, size - 1 - size // 20])[[size // 20, size - 1 - size // 20]]
    padded = np.concatenate([np.full(_SPIKE_REACH, loss[0]), loss, loss[-2 : -_SPIKE_REACH - 2 : -1]])
    # A quick first sieve, so that medians are taken for a few points only.
    around = np.minimum(padded[:size], padded[2 * _SPIKE_REACH :])
    suspects = np.flatnonzero(loss - around > np.maximum(0.1 * (high - low), 0.15 * np.abs(around)))
    suspects = suspects[suspects >= min(10, size // 4)]  # the first updates are noisy in any run
    if not len(suspects):
        return []
    windows = padded[suspects[:, None] + np.arange(2 * _SPIKE_REACH + 1)]
    before, level = np.median(windows[:, :_SPIKE_REACH], axis=1), np.median(windows, axis=1)
    rise = loss[suspects] - np.maximum(level, before)
    noise = 1.4826 * np.median(np.abs(np.diff(windows, axis=1)), axis=1) / math.sqrt(2)
    is_spike = (rise > 10 * noise) & (rise > 0.25 * np.abs(level)) & (rise > 0.1 * (high - low))
    points, levels = suspects[is_spike], level[is_spike]
    runs = np.split(np.arange(len(points)), np.flatnonzero(np.diff(points) > 1) + 1) if len(points) else []
    if len(runs) > max(8, size // 100):
        return []  # that is how this loss behaves, and no event
    tops = [run[np.argmax(loss[points[run]])] for run in runs]
    return [(int(points[top]), float(levels[top])) for top in tops]


def _past_best(curve: _Curve) -> Iterator[Finding]:
    metric, value = curve.metric, curve.value
    if len(value) < 4 or not np.isfinite(value).all():
        return
    best = int(np.argmax(value * metric.direction))
    is_steady_decline = best > 0 and (np.diff(value[best:][-4:]) * metric.direction < 0).all()
    if len(value) < 16 and not is_steady_decline:
        return  # too few points to measure their noise, so only a plain fall counts
    drop = abs(value[best] - value[-1])
    if drop <= (10 if metric.kind is Kind.LOSS else 4) * metric.tolerance_at(value[best]):
        return
    # The best of many noisy points stands well above the rest by luck alone.
    wobble = np.diff(value[len(value) // 2 :], 2) if len(value) >= 16 else np.zeros(1)
    noise = 1.4826 * np.median(np.abs(wobble)) / math.sqrt(6)
    if drop > 5 * noise:
        yield curve.finding(
            "past-best",
            f"{wording.code(curve.run.name)} ended past its best: {metric_phrase(metric)} was"
            f" {wording.number(value[best])} at {curve.unit} {curve.step(best)} and"
            f" {wording.number(value[-1])} at the last, {curve.step(len(value) - 1)}.",
            [best, len(value) - 1],
        )


def _stragglers(run: Run, metrics: Metrics) -> Iterator[Finding]:
    ranked = [one for one in run.series if one.rank not in ("", ALL_RANKS) and metrics[one.metric].is_speed]
    name = min(
        (one.metric for one in ranked), key=lambda name: metrics[name].kind is not Kind.TIME, default=""
    )
    ranks = [one for one in ranked if one.metric == name]
    medians = [float(np.median(np.nan_to_num(one.value[~one.axis.superseded]))) for one in ranks]
    if len(ranks) < 2 or min(medians) <= 0:
        return
    is_time = metrics[name].kind is Kind.TIME
    for position, series in enumerate(ranks):
        own, usual = medians[position], median(medians[:position] + medians[position + 1 :])
        if (own / usual if is_time else usual / own) > _SLOW_RANK:
            gap = f"{wording.percent(abs(own / usual - 1))} {'longer' if is_time else 'lower'}"
            text = (
                f"Rank {series.rank} of {wording.code(run.name)} is slow: its median"
                f" {metric_phrase(metrics[name])} is {gap} than the other ranks'"
                f" ({wording.number(own)} against {wording.number(usual)})."
            )
            key, sources = run.key, (series.axis.source(0),)
            yield Finding("straggler", key.project, key.group, (run.name,), text, sources, name)
