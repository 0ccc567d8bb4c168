"""How long a run was at work: by its clock, by what it says at its end, or by the times of its epochs."""

from __future__ import annotations

import math
import re

import numpy as np

from sitegen.model import Floats, Ints, Run, Series
from sitegen.parsing.durations import seconds_per_unit

_PAUSE_S = 6 * 3600
# epoch_time_s, train/time_epoch_sec, cost_time, duration
_OF_AN_EPOCH = re.compile(
    r"(?i)(?:(?:train|spent|cost)[_/])?(?:epoch[_ ])?(?:(?:time|duration|elapsed)[_ ]?)+(?:cost|epoch_?)?"
    r"(?:(?<=_)s(?:ecs?|econds)?|\(s(?:ecs?|econds)?\))?|seconds|epoch_s(?:ecs?|econds)?"
    r"|time_per_epoch(?:_s(?:ecs?|econds)?)?|sec(?:ond)?s?_per_epoch"
)
_IN_SECONDS = re.compile(r"(?i)(?:^|[_(])s(?:ecs?|econds)?\)?$|^sec")
_SINCE_THE_START = ("time/time_elapsed", "time_total_s")  # seconds, in Stable-Baselines3 and Ray Tune
# What follows a printed time: seconds, another unit, or the mean of a meter that is of single batches
_AFTER_A_TIME = re.compile(
    r"(?i)(?<![a-z])(?:time|duration|elapsed|cost)\W{0,3}\d[\d.]*+ ?"
    r"(?:\(?(?P<seconds>s(?:ecs?|econds?)?)\b"
    r"|(?P<other>\(?(?:m|ms\w*|milli\w*|min\w*|h|hrs?|hours?)\b|\( ?\d))?"
)
_RESETS = 0.2  # of the epochs, at most; their own times go down about as often as up
_TELLING_RISES = 8  # in a row, as of a clock that was resumed
_STEADY = 0.25  # a clock's usual rise, as a share of its mean; one slow epoch is a single jump


def active_seconds(run: Run) -> float | None:
    """Return how long a run was at work. The waits between its attempts do not count, nor long pauses."""
    spans = [
        attempt.ended - attempt.started
        for attempt in run.attempts
        if attempt.started is not None and attempt.ended is not None
    ]
    told = sum(one.ending.seconds or 0 for one in run.attempts if one.ending)
    # Under a second is the time that it took to log a finished training.
    if sum(spans) >= 1 and not _has_dates_of_data(run):
        # The first stamp may be of the first epoch's end.
        if sum(spans) < told < 2 * sum(spans):
            return told
        return max(1, sum(spans) - (_paused_seconds(run) if max(spans) > _PAUSE_S else 0))
    if told:
        return told if _tells_of_most(run) else None
    if stated := _stated_seconds(run):
        return stated
    # With no clock, a step took its tokens divided by its rate.
    rates = run.curves.get(run.facts.token_rate)
    factors = [run.params.get(name) for name in ("dp", "micro_batch_size", "grad_acc", "seq_len")]
    if rates is None or not all(isinstance(factor, int) for factor in factors) or not (rates.value > 0).all():
        return None
    if len(rates.value) > 1 and np.median(np.diff(rates.axis.step)) != 1:
        return None
    return float(math.prod(factor for factor in factors if isinstance(factor, int)) * (1 / rates.value).sum())


def _has_dates_of_data(run: Run) -> bool:
    """Return whether all times are on the hour, as those of prices or of the weather are."""
    ends = (time for one in run.attempts for time in (one.started, one.ended) if time is not None)
    if any(time % 3600 for time in ends):
        return False
    times = [
        curve.axis.time for curve in run.series if curve.axis.time is not None and curve.axis.unit == "row"
    ]
    return bool(times) and not any(np.nansum(own % 3600) for own in times)


def _tells_of_most(run: Run) -> bool:
    """Return whether the launches that say how long they took did nearly all the steps."""
    steps = [
        (one.last_step - one.first_step, bool(one.ending and one.ending.seconds))
        for one in run.attempts
        if one.first_step is not None and one.last_step is not None
    ]
    return 10 * sum(own for own, is_told in steps if not is_told) <= sum(own for own, _ in steps)


def _paused_seconds(run: Run) -> float:
    """Return the time in which a run that logs often logged nothing for hours, as when a laptop sleeps."""
    axes = {id(curve.axis): curve.axis for curve in run.series if curve.axis.zoned == run.zoned}.values()
    timed = [(axis.attempt, axis.time) for axis in axes if axis.time is not None]
    if not timed or not len(usual := _waits(*max(timed, key=lambda pair: len(pair[0])))):
        return 0
    waits = _waits(*map(np.concatenate, zip(*timed, strict=True)))
    return float(waits[waits > max(_PAUSE_S, 100 * np.median(usual))].sum())


def _waits(attempt: Ints, time: Floats) -> Floats:
    """Return the times from one point to the next, within each attempt."""
    order = np.lexsort((time, attempt))
    waits: Floats = np.diff(time[order])[np.diff(attempt[order]) == 0]
    return waits[waits > 0]


def _stated_seconds(run: Run) -> float:
    """Return the duration in a run's closing line or results, or else the sum of its epochs' own."""
    if run.ending and run.ending.seconds:
        return run.ending.seconds
    # It may be saved with the settings, where a round number is more likely a budget.
    saved = [(name, own) for name, own in run.params.items() if isinstance(own, float) and own % 0.25]
    for name, value in [*((score.metric, score.value) for score in run.scores), *saved]:
        if 0 < (seconds := value * seconds_per_unit(name)) < math.inf:
            return seconds
    for curve in _times_of_epochs(run):
        if _unit_of(curve.metric, run) == "seconds":
            return max(_total_of(curve), run.facts.seconds)
    clocks = (run.curves[name].value for name in _SINCE_THE_START if name in run.curves)
    return next((float(own[-1]) for own in clocks if (np.diff(own) >= 0).all()), run.facts.seconds)


def time_without_unit(run: Run) -> tuple[str, float] | None:
    """Return the name and the total of a time that each epoch logs with no unit."""
    curves = (curve for curve in _times_of_epochs(run) if not _unit_of(curve.metric, run))
    return next(((curve.metric, _total_of(curve)) for curve in curves), None)


def _times_of_epochs(run: Run) -> list[Series]:
    curves = (curve for name, curve in run.curves.items() if _OF_AN_EPOCH.fullmatch(name))
    return [
        curve
        for curve in curves
        if curve.axis.unit == "epoch" and (np.diff(curve.axis.step) == 1).all()
        if (curve.value > 0).all() and np.isfinite(curve.value).all()
    ]


def _unit_of(time: str, run: Run) -> str:
    """Return "seconds", "other" or "", by a curve's name or by the line that it was printed in."""
    if _IN_SECONDS.search(time):
        return "seconds"
    printed = _AFTER_A_TIME.search(run.facts.samples[time].text) if time in run.facts.samples else None
    return next((unit for unit in ("seconds", "other") if printed and printed[unit]), "")


def _total_of(curve: Series) -> float:
    """Return the sum of some epochs' times, which may be counted from each launch and not for each epoch."""
    seconds = curve.value
    rises = np.diff(seconds)
    telling = 2 if "elapsed" in curve.metric.lower() else _TELLING_RISES
    goes_back = rises < 0
    has_grown = seconds.max() > 1.5 * seconds[0] or (len(rises) >= telling and (rises > 0).all())
    is_a_clock = goes_back.sum() <= _RESETS * len(seconds) and has_grown
    is_a_clock = is_a_clock and np.median(rises) > _STEADY * rises[~goes_back].mean()
    return float(seconds[np.append(goes_back, True)].sum() if is_a_clock else seconds.sum())
