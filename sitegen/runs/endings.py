"""Decides how each attempt ended, and from that the status of the run."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from operator import itemgetter

import numpy as np

from sitegen.model import FAILED, Attempt, Event, Run, Series, Status, Summary
from sitegen.model.metrics import EPISODE_REWARD, Kind, Metrics, words_of
from sitegen.parsing.endings import ILLEGAL_ACCESS, LAUNCHER_CAUSE, SIGNAL
from sitegen.runs.finish import finish_of
from sitegen.runs.timeline import PlacedEvent

# What workers and their parent say of each other, once one of them was stopped
_OTHER_END_DIED = re.compile(
    r"BrokenPipeError|ConnectionResetError|EOFError$|DataLoader worker \(pid|ProcessRaisedException"
)
_LAST_WORDS = 200  # lines, which a program that is told to stop may still log


def attempt_ending(placed_events: list[PlacedEvent], last_point: float, end: float) -> Event | None:
    """Return how an attempt ended, given the positions of its last point and of the next one's start."""
    ends = [placed for placed in placed_events if placed.event.kind == "end"]
    progress = [placed for placed in placed_events if placed.event.kind == "progress"]
    went_on = {placed.event.source.file: placed.event.source.line for placed in progress}
    errors = [
        placed
        for placed in ends
        if placed.event.status not in ("completed", "pruned")
        and placed.event.source.line > went_on.get(placed.event.source.file, 0)
        # An error that more points follow was survived.
        and (
            placed.next_point >= end
            or (placed.event.status == "interrupted" and last_point - placed.position < _LAST_WORDS)
        )
    ]
    # A tool's closing line stands even with points or errors after it: validation and uploads come later.
    if finished := next(
        (placed.event for placed in ends if placed.event.status in ("completed", "pruned")), None
    ):
        return finished
    if errors:
        return min((placed.event for placed in errors), key=_vagueness)
    closing = (placed.event for placed in progress[-1:] if placed.event.status and placed.next_point >= end)
    return next((replace(event, kind="end") for event in closing), None)


def late_error(placed_events: list[PlacedEvent]) -> Event | None:
    """Return the exception with which a log ends after its tool's closing line, as when saving fails."""
    events = [placed.event for placed in placed_events if placed.event.kind in ("end", "progress")]
    closing = next((event for event in events if event.kind == "end" and event.status == "completed"), None)
    last = [event for event in events if closing and event.source.file == closing.source.file][-1:]
    return next((event for event in last if event.status == "failed" and event.cause.endswith("Error")), None)


def _vagueness(error: Event) -> tuple[bool, ...]:
    """Order the errors of one crash. The first counts, but memory explains all and a launcher knows least."""
    is_echo = error.cause in (SIGNAL, LAUNCHER_CAUSE) or bool(_OTHER_END_DIED.search(error.text))
    return error.status not in ("oom", "diverged"), is_echo


def has_failed(attempts: list[Attempt]) -> bool:
    return any(attempt.ending and attempt.ending.status in FAILED for attempt in attempts)


def run_status(run: Run, events: list[Event], metrics: Metrics) -> tuple[Status, Event | None]:
    """Return a run's status and the line that it rests on."""
    recorded = [event for event in events if event.kind == "status"]  # by schedulers and trackers
    if divergence := _divergence(run, metrics):
        return "diverged", divergence
    logged = run.attempts[-1].ending if run.attempts else None
    # A tuner knows that it pruned a trial. To the tracker it was only killed, or finished.
    for event in sorted(recorded, key=lambda event: event.status != "pruned"):
        if event.status == "failed" and (finish := finish_of(run, events, has_error=True)):
            return "completed", finish  # the script failed, after its training
        if event.status and event.status not in ("running", "pending", "unknown"):
            ending = logged if logged and _knows_better(logged, event) else event
            return ending.status or event.status, ending
    # An error that follows the last epoch, as in a plot, does not undo the training.
    is_settled = logged and logged.status in ("completed", "pruned", "diverged")
    if not is_settled and (finish := finish_of(run, events, has_error=logged is not None)):
        return "completed", finish
    if logged and logged.status:
        return logged.status, logged
    if waiting := next((event for event in recorded if event.status in ("running", "pending")), None):
        return "running" if run.series or waiting.status == "running" else "pending", waiting
    return "evaluated" if run.scores and not run.attempts else "unknown", None


def with_recorded_failure(run: Run, events: list[Event]) -> Run:
    """Return the run, with a tracker's "failed" as a late error if its training went to the end."""
    failure = next((event for event in events if event.kind == "status" and event.status == "failed"), None)
    if not (failure and run.status == "completed" and run.attempts) or has_failed([run.attempts[-1]]):
        return run
    *earlier, last = run.attempts
    return replace(run, attempts=(*earlier, replace(last, late_error=last.late_error or failure)))


def _knows_better(logged: Event, recorded: Event) -> bool:
    """Return whether the log has the cause of what a scheduler only names."""
    if recorded.status == "oom" and logged.cause == ILLEGAL_ACCESS:
        return True  # job scripts such as picotron's write `oom` for this too
    return logged.status == recorded.status or (recorded.status == "failed" and logged.status in FAILED)


def _divergence(run: Run, metrics: Metrics) -> Event | None:
    """Return the first point from which a loss stayed NaN or infinite."""
    losses = [name for name in run.summaries if metrics[name].kind is Kind.LOSS and run.summaries[name].count]
    # Perplexity overflows, and an empty validation set gives NaN, in runs that train on well.
    losses = [name for name in losses if metrics[name].split in ("train", "")] or losses
    found: list[tuple[float, Event]] = []
    for name in (name for name in losses if not np.isfinite(run.summaries[name].last)):
        curve = run.curves[name]
        live = np.flatnonzero(~curve.axis.superseded)
        finite = np.flatnonzero(np.isfinite(curve.value[live]))
        first = int(finite[-1]) + 1 if len(finite) else 0
        # A loss that came back from a gap as long as this one may only have met one more bad batch.
        has_recovered_before = len(live) - first < np.diff(finite).max(initial=1)
        # An agent has no loss while it fills its buffer.
        is_unused = not first and (
            _is_learning(run, metrics) or any(map(EPISODE_REWARD.search, run.summaries))
        )
        if not (has_recovered_before or is_unused):
            at = int(live[first])
            text, step = f"{name} is {curve.value[at]}", float(curve.axis.step[at])
            event = Event("end", curve.axis.source(at), text, "diverged", step=step, metric=name)
            found.append((first / len(live), event))  # a share, as one loss may count steps and one epochs
    return min(found, key=itemgetter(0))[1] if found else None


def _ends_near_its_best(run: Run, metrics: Metrics) -> bool:
    """Return whether some quality rose, and kept nearly all that it had gained."""
    return any(
        abs(own.best - own.last) < abs(own.best - run.curves[name].value[0]) / 10
        for name, own in run.summaries.items()
        if metrics[name].kind is Kind.QUALITY and own.best is not None
    )


def _is_learning(run: Run, metrics: Metrics) -> bool:
    """Return whether some loss or quality changed, and was finite to the end, as was any validation loss."""
    losses = (name for name in run.summaries if metrics[name].kind is Kind.LOSS)
    validated = [run.summaries[name].last for name in losses if metrics[name].split == "valid"]
    is_sound = len(validated) < 2 or bool(np.isfinite(validated).any()) or _ends_near_its_best(run, metrics)
    return is_sound and any(
        metrics[name].kind in (Kind.LOSS, Kind.QUALITY)
        and np.isfinite(summary.last)
        and summary.p02_p98 is not None
        and summary.median not in summary.p02_p98
        for name, summary in run.summaries.items()
    )


def with_hidden_nans(series: list[Series], metrics: Metrics) -> list[Series]:
    """Return the series, with NaN for a training loss of exactly 0 where a norm or a loss is not finite.

    Some trainers leave NaN losses out of the mean that they log, so the worst loss would look like the best.
    """
    broken: dict[str, list[float]] = defaultdict(list)
    for curve in series:
        kind = metrics[curve.metric].kind
        if kind is Kind.LOSS or (kind is Kind.OPTIMISER and "norm" in words_of(curve.metric)):
            broken[curve.rank] += curve.axis.step[~np.isfinite(curve.value)].tolist()

    def restored(curve: Series) -> Series:
        metric = metrics[curve.metric]
        if not broken[curve.rank] or metric.kind is not Kind.LOSS or metric.split == "valid":
            return curve
        is_hidden = (curve.value == 0) & np.isin(curve.axis.step, broken[curve.rank])
        return replace(curve, value=np.where(is_hidden, np.nan, curve.value))

    return [restored(curve) for curve in series]


def with_stops_settled(runs: list[Run], metrics: Metrics) -> list[Run]:
    """Return a group's runs, with those completed that a scheduler stopped only because they were done.

    A log may say that a trial was stopped and not why. It was not pruned if it went as far as any other
    trial, or if it has the best result, as one that reached its goal has.
    """
    longest = max((run.last_step or 0 for run in runs), default=0)
    best: dict[str, float] = {}
    for run in runs:
        for name, summary in run.summaries.items():
            best[name] = max(best.get(name, -np.inf), _merit(summary, metrics[name].direction))

    def settled(run: Run) -> Run:
        if not (run.ending and run.ending.kind == "end" and run.status == "pruned"):
            return run
        leading = [name for name in run.summaries if metrics[name].direction][:1]
        is_best = any(_merit(run.summaries[name], metrics[name].direction) == best[name] for name in leading)
        if (run.last_step or 0) < longest and not is_best:
            return run
        return replace(run, status="completed", ending=replace(run.ending, status="completed"))

    return [settled(run) for run in runs]


def _merit(summary: Summary, direction: int) -> float:
    return -np.inf if summary.best is None else summary.best * direction
