"""Ranks that were slower than the others, always or on many steps, and ranks that stopped before them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from sitegen.analysis.curve import median
from sitegen.analysis.objective import metric_phrase
from sitegen.model import ALL_RANKS, Finding, Floats, Run, Series, Source, wording
from sitegen.model.metrics import Kind, Metric, Metrics

_FEWEST_POINTS = 5  # a rank with fewer has logged little but its warm-up
_SLOW = 1.15
_STALL = 2  # times the other ranks' time for the same step
_STALL_SHARE = 0.1
_FEWEST_STALLS = 5
_STOPPED_BEFORE = 0.9


def rank_findings(run: Run, metrics: Metrics) -> Iterator[Finding]:
    by_rank = [curve for curve in run.series if curve.rank not in ("", ALL_RANKS)]
    yield from _stopped(run, by_rank)
    speeds = [metrics[curve.metric] for curve in by_rank if metrics[curve.metric].is_speed]
    if not speeds:
        return
    metric = min(speeds, key=lambda metric: metric.kind is not Kind.TIME)
    curves = [curve for curve in by_rank if curve.metric == metric.name]
    curves = [curve for curve in curves if len(_measured(curve)[0]) >= _FEWEST_POINTS]
    if len(curves) > 1 and (finding := _slow(run, curves, metric) or _stalling(run, curves, metric)):
        yield finding


def _stopped(run: Run, curves: list[Series]) -> Iterator[Finding]:
    """Yield a finding if some ranks' logs end well before those of most."""
    longest: dict[str, Series] = {}
    for curve in curves:
        if len(curve.value) > len(longest.setdefault(curve.rank, curve).value):
            longest[curve.rank] = curve
    if len(longest) < 2 or len({curve.metric for curve in longest.values()}) > 1 or run.status == "running":
        return
    usual = sorted(curve.axis.step[-1] for curve in longest.values())[len(longest) // 2]
    stopped = [
        curve
        for curve in longest.values()
        if len(curve.value) > 1
        and curve.axis.step[-1] + 2 * median(np.diff(curve.axis.step)) < _STOPPED_BEFORE * usual
        and not _lasts_as_long(curve, list(longest.values()))
    ]
    if stopped:
        last = {curve.axis.step[-1] for curve in stopped}
        text = f"{_ranks_of(run, stopped)} stopped logging {'at' if len(last) == 1 else 'by'}"
        text += f" {stopped[0].axis.unit} {wording.step(max(last))},"
        text += f" while others went on to {wording.step(usual)}."
        yield _finding(run, text, [curve.axis.source(-1) for curve in stopped], stopped[0].metric)


def _lasts_as_long(curve: Series, curves: list[Series]) -> bool:
    """Return whether a rank logged until about when the last one did, and so only lagged."""
    ends = [each.axis.time[-1] for each in curves if each.axis.time is not None]
    time = curve.axis.time
    return time is not None and bool(time[-1] - time[0] > _STOPPED_BEFORE * (max(ends) - time[0]))


def _slow(run: Run, curves: list[Series], metric: Metric) -> Finding | None:
    """Return a finding if a rank's median is worse than the median of the other ranks'."""
    own = np.array([median(_measured(curve)[1]) for curve in curves])
    if own.min() <= 0:
        return None
    usual = _median_of_others(own)
    slowness = own / usual if metric.kind is Kind.TIME else usual / own
    slow = [curves[at] for at in np.flatnonzero(slowness > _SLOW)]
    if not slow:
        return None
    worst = int(np.argmax(slowness))
    whose = "is slow: its" if len(slow) == 1 else f"are slow: rank {curves[worst].rank}'s"
    gap = wording.percent(abs(own[worst] / usual[worst] - 1))
    text = f"{_ranks_of(run, slow)} {whose} median {metric_phrase(metric)} is {gap}"
    text += f" {'longer' if metric.kind is Kind.TIME else 'lower'} than the other ranks'"
    text += f" ({wording.number(own[worst])} against {wording.number(usual[worst])})."
    return _finding(run, text, [curve.axis.source(len(curve.value) // 2) for curve in slow], metric.name)


def _stalling(run: Run, curves: list[Series], metric: Metric) -> Finding | None:
    """Return a finding if one rank is far slower than the others on many steps, and they seldom are."""
    measured = [_measured(curve) for curve in curves]
    steps = reduce(np.intersect1d, (steps for steps, _ in measured))
    values = np.array(
        [values[np.searchsorted(own, steps).clip(max=len(own) - 1)] for own, values in measured]
    )
    if len(steps) < _FEWEST_STALLS or values.min() <= 0:
        return None
    times = values if metric.kind is Kind.TIME else 1 / values
    slowness = times / np.sort(times, axis=0)[(len(curves) - 1) // 2]
    counts = (slowness >= _STALL).sum(axis=1)
    worst = int(np.argmax(counts))
    if counts[worst] < max(_FEWEST_STALLS, _STALL_SHARE * len(steps), 4 * median(np.delete(counts, worst))):
        return None
    curve, stalls = curves[worst], np.flatnonzero(slowness[worst] >= _STALL)
    factor = wording.number(round(float(median(slowness[worst, stalls])), 1))
    text = f"{_ranks_of(run, [curve])} stalls: by {metric_phrase(metric)}, it is about {factor} times slower"
    text += f" than the other ranks on {wording.percent(len(stalls) / len(steps))} of steps."
    first = int(np.argmax((curve.axis.step == steps[stalls[0]]) & ~curve.axis.superseded))
    return _finding(run, text, [curve.axis.source(first)], metric.name)


def _measured(curve: Series) -> tuple[Floats, Floats]:
    """Return the steps and values of the points that are finite and not superseded."""
    counted = ~curve.axis.superseded & np.isfinite(curve.value)
    return curve.axis.step[counted], curve.value[counted]


def _median_of_others(values: Floats) -> Floats:
    """Return for each value the median of all the others."""
    ordered, place = np.sort(values), np.argsort(np.argsort(values))
    low, high = (len(values) - 2) // 2, (len(values) - 1) // 2
    medians: Floats = (ordered[low + (place <= low)] + ordered[high + (place <= high)]) / 2
    return medians


def _ranks_of(run: Run, curves: Sequence[Series]) -> str:
    ranks = wording.listing([curve.rank for curve in curves], 7)
    return f"{'Rank' if len(curves) == 1 else 'Ranks'} {ranks} of {wording.code(run.name)}"


def _finding(run: Run, text: str, sources: list[Source], metric: str) -> Finding:
    return Finding(
        "straggler", run.key.project, run.key.group, (run.name,), text, tuple(sources[:50]), metric
    )
