"""Cuts a file into stretches in which the step only goes on, and says what the start of each looks like."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from sitegen.layout.recognise import RecognisedFile
from sitegen.model import FAILED, Floats, Params
from sitegen.model.metrics import Kind, Metrics, metric_named
from sitegen.parsing.contract import ParseResult, Rows
from sitegen.runs.duplicates import merged_tables
from sitegen.runs.routine import without_routine_closings, without_routine_errors

REPEATS = frozenset({"fold", "repetition", "seed"})  # the settings that number trainings
_RISE_OF_A_RERUN = 0.3  # the share of all its progress by which a loss rises when training starts again


@dataclass(eq=False)
class Stretch:
    file: RecognisedFile
    parsed: ParseResult
    metric: str = ""  # the one whose steps stand for the file's; empty if it has no points
    number: int = 0  # within its file
    goes_on: bool = False  # its steps begin again, but its file shows that the training does not
    has_died: bool = False  # it is a launch that printed its settings and an error, and no point
    offset: float = 0  # to add to the steps that began again
    own_counters: set[str] = field(default_factory=set)  # the metrics whose steps did not

    @cached_property
    def rows(self) -> Rows:
        return next(rows for rows in self.parsed.rows if self.metric in rows.values)

    @cached_property
    def steps(self) -> Floats:
        return _progress(self.rows)

    @cached_property
    def stride(self) -> float:
        gaps = np.diff(self.steps[:100])
        return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else 0.0

    @cached_property
    def epochs(self) -> tuple[float, float] | None:
        """Return the first and the last epoch, which may be logged as a metric."""
        logged = (rows.values[name] for rows in self.parsed.rows for name in rows.values if _is_epoch(name))
        column = next(logged, None) if self.rows.epoch is None else self.rows.epoch
        known = np.empty(0) if column is None or self.rows.unit != "step" else column[np.isfinite(column)]
        return (float(known[0]), float(known[-1])) if len(known) else None

    @cached_property
    def time(self) -> float:
        """Return when it began, or NaN."""
        return math.nan if self.rows.time is None else float(np.fmin.reduce(self.rows.time))

    @cached_property
    def settings(self) -> Params:
        return {name: value for logged in self.parsed.settings for name, value in logged.values.items()}

    @cached_property
    def measured(self) -> set[str]:
        """Return its losses and qualities."""
        logged = (name for rows in self.parsed.rows for name in rows.values)
        return {name for name in logged if metric_named(name).kind in (Kind.LOSS, Kind.QUALITY)}

    @property
    def has_finished(self) -> bool:
        """Return whether it says so, or counts in fractions of an epoch and stops at a whole one."""
        in_fractions = bool(self.metric and (self.steps % 1).any())
        if in_fractions and abs(self.steps[-1] - max(1, self.steps[-1].round())) < 0.005:
            return True
        return any(event.status == "completed" for event in self.parsed.events)

    @property
    def is_validated(self) -> bool:
        return any(metric_named(name).split in ("valid", "test") for name in self.measured)

    @property
    def is_trained_and_validated(self) -> bool:
        return self.is_validated and any(metric_named(name).split == "train" for name in self.measured)

    def keep_only_measured(self) -> None:
        tables = [
            replace(rows, values={name: own for name, own in rows.values.items() if name in self.measured})
            for rows in self.parsed.rows
            if not self.measured.isdisjoint(rows.values)
        ]
        self.parsed = replace(self.parsed, rows=tables)

    def has_event(self, kind: str) -> bool:
        return any(event.kind == kind for event in self.parsed.events)

    def counted_through(self) -> list[Rows]:
        """Return its tables, with the steps that began again counted on from those before."""
        return [
            _unwrapped(replace(rows, step=rows.step + self.offset) if self.offset and is_shifted else rows)
            for rows in self.parsed.rows
            for is_shifted in [self.own_counters.isdisjoint(rows.values)]
        ]


@dataclass(eq=False)
class Training:
    starts: list[Stretch]  # of the run's main log, in order
    others: list[Stretch] = field(default_factory=list)

    @property
    def first(self) -> Stretch:
        return self.starts[0]

    @property
    def last(self) -> Stretch:
        return self.starts[-1]


def stretches_of(file: RecognisedFile, parsed: ParseResult, metrics: Metrics) -> list[Stretch]:
    """Return the stretches of a file. Steps 1, 2, 3, 1, 2 make two, and so do 1, 2, 3, 2, 3."""
    parsed = without_routine_errors(parsed)
    pieces = [rows for rows in parsed.rows if len(rows.step)]
    if not pieces or len({rows.rank for rows in pieces}) > 1:
        return [Stretch(file, parsed)]
    parsed = replace(parsed, rows=merged_tables(pieces))
    main = max(parsed.rows, key=lambda rows: (rows.step.min() < rows.step.max(), len(rows.step)))
    alike = [
        rows for rows in parsed.rows if len(rows.step) == len(main.step) and rows.step[-1] == main.step[-1]
    ]
    metric = (
        min(
            (name for rows in alike for name in rows.values),
            key=lambda name: (metrics[name].kind is not Kind.LOSS, metrics[name].order),
        )
        if np.isfinite(main.step[-1])
        else next(iter(main.values))
    )
    main = next(rows for rows in parsed.rows if metric in rows.values)
    around_dead = _around_dead_launches(parsed) if file.reader == "printed" else []
    parts = list(
        map(without_routine_closings, _cut(parsed, sorted({*_first_lines(parsed, main), *around_dead})))
    )
    trained = (part for part in parts if any(metric in rows.values for rows in part.rows))
    stretches = [Stretch(file, part, metric, number) for number, part in enumerate(trained)]
    dead = [part for part in parts if part.settings and not part.rows]
    is_by_epoch = _are_epochs(stretches, metrics[metric].direction)
    for before, stretch in pairwise(stretches):
        is_stray = len(before.steps) > 2 and stretch.steps.tolist() in ([0], [1])  # a last evaluation
        is_stray &= stretch.rows.unit != "batch"  # the first batch of the first epoch begins a training
        is_stray = is_stray and not _is_back_at_the_start(before, stretch, metrics[metric].direction)
        has_counter = bool(counters_going_on(before, stretch)) and not stretch.epochs
        # A fraction of an epoch is counted from the launch, and no counter of those begins again.
        is_new_start = stretch.parsed.settings or stretch.has_event("start") or (stretch.steps % 1).any()
        stretch.goes_on = not is_new_start and (is_by_epoch or is_stray or has_counter)
    return stretches + [
        Stretch(file, part, number=number, has_died=True) for number, part in enumerate(dead, len(stretches))
    ]


def _around_dead_launches(parsed: ParseResult) -> list[int]:
    """Return the lines around each launch that printed its settings, and an error before any point."""
    errors = [event.source.line for event in parsed.events if event.status in FAILED]
    if not (errors and parsed.settings):
        return []
    points = np.sort(np.concatenate([rows.line for rows in parsed.rows]))
    starts = sorted(logged.source.line for logged in parsed.settings)
    edges = []
    for start, end in pairwise([*starts, math.inf]):
        has_points = np.searchsorted(points, start) < np.searchsorted(points, end)
        if not has_points and any(start < line < end for line in errors):
            edges += [start, end]
    return [int(edge) for edge in edges if starts[0] < edge < math.inf]


def _is_back_at_the_start(before: Stretch, after: Stretch, direction: int) -> bool:
    """Return whether a stretch opens nearer to where the one before began than to where that one got."""
    first, last, again = *before.rows.values[before.metric][[0, -1]], after.rows.values[after.metric][0]
    return bool((last - first) * direction > 0 and abs(again - first) < abs(again - last) / 2)


def counters_going_on(before: Stretch, after: Stretch) -> set[str]:
    """Return the metrics whose steps do not go back from one stretch to the next."""
    last = {name: rows.step[-1] for rows in before.parsed.rows for name in rows.values}
    return {
        name for rows in after.parsed.rows for name in rows.values if rows.step[0] > last.get(name, np.inf)
    }


def _is_epoch(name: str) -> bool:
    return name.rpartition("/")[2].lower() in ("epoch", "episode")


def _progress(rows: Rows) -> Floats:
    """Return the steps. Where they count the batches of each epoch, the epochs before are counted in."""
    if rows.unit != "batch" or rows.epoch is None:
        return rows.step
    epochs = np.floor(np.nan_to_num(rows.epoch, nan=1))
    steps: Floats = (epochs - min(1, epochs.min())) * (rows.step.max() + 1) + rows.step
    return steps


def _first_lines(parsed: ParseResult, main: Rows) -> list[int]:
    """Return the line at which each stretch but the first begins: with its settings, if it prints any."""
    steps = _progress(main)
    is_return = steps[1:] < steps[:-1]
    folds = [logged.source.line for logged in parsed.settings if not REPEATS.isdisjoint(logged.values)]
    if folds:  # of one epoch each
        is_return |= (np.diff(np.searchsorted(folds, main.line, "right")) > 0) & (steps[1:] == steps[0])
    if not len(returns := np.flatnonzero(is_return)):
        return []
    openings = [
        (event.source.line, -math.inf) for event in parsed.events if event.kind in ("start", "resume")
    ]
    openings += [(logged.source.line, -math.inf) for logged in parsed.settings]
    for rows in parsed.rows:  # a validation at step 0 may come before the first step
        own = _progress(rows)
        back = np.flatnonzero(own[1:] < own[:-1]) + 1
        openings += zip(rows.line[back].tolist(), own[back].tolist(), strict=True)
    openings.sort()
    first_lines = []
    for at in returns[main.line[returns] < main.line[returns + 1]]:
        index = bisect_right(openings, (main.line[at], math.inf))
        while openings[index][1] > steps[at + 1]:
            index += 1
        first_lines.append(openings[index][0])
    return first_lines


def _cut(parsed: ParseResult, first_lines: list[int]) -> list[ParseResult]:
    if not first_lines:
        return [parsed]
    facts = {name: fact for name, fact in parsed.facts.items() if name != "seconds"}  # those are of them all
    parts = [ParseResult(facts=facts) for _ in range(len(first_lines) + 1)]
    parts[-1].gpus, parts[-1].notes, parts[-1].attachments = parsed.gpus, parsed.notes, parsed.attachments
    for rows in parsed.rows:
        edges = [0, *np.searchsorted(rows.line, first_lines).tolist(), len(rows.line)]
        for part, (start, end) in zip(parts, pairwise(edges), strict=True):
            part.rows += [rows.take(np.arange(start, end))] if start < end else []
    for kind in ("events", "settings", "scores", "problems"):
        place = bisect_left if kind == "scores" else bisect_right  # the next launch may share a score's line
        for item in getattr(parsed, kind):
            getattr(parts[place(first_lines, item.source.line)], kind).append(item)
    return parts


def _are_epochs(stretches: list[Stretch], direction: int) -> bool:
    """Return whether stretches of one length are epochs: each picks up the loss where the last left it.

    1.0, 0.9 | 0.8, 0.7 are two epochs. 1.0, 0.6 | 1.1, 0.5 are two trainings.
    """
    first = stretches[0]
    if len(stretches) == 1 or first.rows.unit != "step" or first.epochs or not direction:
        return False
    lengths = [len(stretch.steps) for stretch in stretches]
    usual = max(set(lengths), key=lambda length: (lengths.count(length), length))
    if lengths[:-1].count(usual) < 0.8 * len(lengths[:-1]):
        return False
    losses = [-direction * stretch.rows.values[stretch.metric] for stretch in stretches]
    window = max(1, usual // 20)
    heads = np.array([loss[:window].mean() for loss in losses])
    tails = np.array([loss[-window:].mean() for loss in losses])
    progress = heads[0] - tails.min()
    return bool(progress > 0 and np.median(heads[1:] - tails[:-1]) < _RISE_OF_A_RERUN * progress)


def _unwrapped(rows: Rows) -> Rows:
    """Return a table counted through, if it begins again though its stretch goes on: a loss by test batch."""
    step = rows.step
    if rows.unit == "batch" or not (wraps := (step[1:] < step[:-1]) & (step[1:] <= step[0])).any():
        return rows
    lengths = np.where(wraps, step[:-1] - step[1:] + (step[1] - step[0] if step[1] > step[0] else 1), 0)
    return replace(rows, step=step + np.concatenate([[0], np.cumsum(lengths)]))
