"""Reads attempts, endings and superseded points off a timeline."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import replace

import numpy as np

from sitegen.model import Attempt, Axis, Event, Flags, Floats, Param, Params, Series, Source
from sitegen.runs.endings import attempt_ending, late_error
from sitegen.runs.timeline import MergedRows, PlacedEvent, Timeline


def series_of(timeline: Timeline, rank: str) -> list[Series]:
    found = []
    main_rows = timeline.main_rows if timeline.starts and timeline.tables else None
    for table in timeline.tables:
        rows = table.rows
        attempt = timeline.attempt_at(table.position)
        superseded = _superseded(table, main_rows, timeline) if main_rows else np.zeros(len(attempt), bool)
        axis = Axis(
            rows.step,
            attempt,
            superseded,
            table.file,
            rows.line,
            table.files,
            rows.epoch,
            rows.time,
            rows.zoned,
            rows.unit,
        )
        found += [Series(metric, axis, values, rank) for metric, values in rows.values.items()]
    return found


def _superseded(table: MergedRows, main_rows: MergedRows, timeline: Timeline) -> Flags:
    """Return which points a later attempt supersedes: those at or after its first logged step.

    Of the steps 10, 20, 30, then 20, 30, 40, the first 20 and 30 are superseded.
    """
    first_steps = _first_steps(table, timeline)
    if table is not main_rows and _counts_like(table, main_rows):
        first_steps = np.minimum(first_steps, _first_steps(main_rows, timeline))
    lowest_from_here = np.minimum.accumulate(first_steps[::-1])[::-1]
    superseded: Flags = table.rows.step >= lowest_from_here[timeline.attempt_at(table.position)]
    return superseded


def _first_steps(table: MergedRows, timeline: Timeline) -> Floats:
    """Return the first step of each attempt, or infinity if it has none, and a last infinity."""
    steps = np.full(len(timeline.starts) + 2, np.inf)
    attempts, first = np.unique(timeline.attempt_at(table.position), return_index=True)
    steps[attempts - 1] = table.rows.step[first]
    return steps


def _counts_like(table: MergedRows, main_rows: MergedRows) -> bool:
    """Return whether two tables count on one scale, and not one by epoch and one by update."""
    steps = main_rows.rows.step
    after = np.searchsorted(main_rows.position, table.position)
    previous, following = steps.take(after - 1, mode="clip"), steps.take(after, mode="clip")
    slack = np.abs(np.diff(steps)).mean() if len(steps) > 1 else 0
    is_near = np.minimum(np.abs(table.rows.step - previous), np.abs(table.rows.step - following)) <= slack
    return bool(is_near.mean() > 0.5)


def attempts_of(timeline: Timeline) -> list[Attempt]:
    if not timeline.tables and not any(placed.event.kind != "status" for placed in timeline.events):
        return []
    placed_events: dict[int, list[PlacedEvent]] = defaultdict(list)
    for placed in timeline.events:
        placed_events[bisect_right(timeline.starts, placed.position)].append(placed)
    settings: dict[int, Params] = defaultdict(dict)
    for position, logged in timeline.settings:
        settings[bisect_right(timeline.starts, position)].update(logged.values)
    edges = [-np.inf, *timeline.starts, np.inf]
    main_rows = timeline.main_rows if timeline.tables else None
    # Tables on one clock, with the index in each at which every attempt begins.
    timed = [
        (table.rows.time, np.searchsorted(table.position, edges))
        for table in sorted(timeline.tables, key=lambda table: -len(table.position))[:16]
        if main_rows and table.rows.time is not None and table.rows.zoned == is_zoned(timeline)
    ]
    cuts = np.searchsorted(main_rows.position, edges) if main_rows else np.zeros(len(edges), int)
    attempts, earlier_settings, reached = [], Params(), None
    surviving: list[Floats] = []  # the steps that stand so far, rising from piece to piece
    for index in range(len(edges) - 1):
        events = [placed.event for placed in placed_events[index]]
        steps = main_rows.rows.step[cuts[index] : cuts[index + 1]] if main_rows else np.empty(0)
        last_point = main_rows.position[cuts[index + 1] - 1] if main_rows and len(steps) else -np.inf
        told = [event.step for event in events if event.kind == "resume" and event.step is not None]
        resumed_at = next(iter(told), _drop_superseded(surviving, steps))
        times = [event.time for event in events if event.time is not None]
        for column, bounds in timed:
            own = column[bounds[index] : bounds[index + 1]]
            if not math.isnan(first := np.fmin.reduce(own, initial=np.nan)):
                times += [float(first), float(np.fmax.reduce(own))]
        attempts.append(
            Attempt(
                index + 1,
                _source(events, timeline, edges[index]),
                first_step=float(steps[0]) if len(steps) else None,
                last_step=float(steps[-1]) if len(steps) else None,
                steps_lost=max(0, reached - resumed_at)
                if reached is not None and resumed_at is not None
                else 0,
                started=min(times, default=None),
                ended=max(times) if len(times) > 1 else None,  # one stamp is no duration of zero
                ending=attempt_ending(placed_events[index], last_point, edges[index + 1]),
                late_error=late_error(placed_events[index]),
                changes=_changes(earlier_settings, settings[index]),
            )
        )
        earlier_settings = settings[index] or earlier_settings
        reached = float(steps[-1]) if len(steps) else reached if resumed_at is None else resumed_at
    return attempts


def is_zoned(timeline: Timeline) -> bool:
    timed = [table for table in timeline.tables if table.rows.time is not None]
    has_stamped_events = any(placed.event.time is not None for placed in timeline.events)
    return bool(timed) and (all if has_stamped_events else any)(table.rows.zoned for table in timed)


def _source(events: list[Event], timeline: Timeline, start: float) -> Source:
    if begun := next((event for event in events if event.kind == "start"), None):
        return begun.source
    firsts = [(table, int(np.searchsorted(table.position, start))) for table in timeline.tables]
    firsts = [(table, index) for table, index in firsts if index < len(table.position)]
    if not firsts:
        return events[0].source
    table, index = min(firsts, key=lambda first: first[0].position[first[1]])
    return table.source(index)


def _drop_superseded(surviving: list[Floats], steps: Floats) -> float | None:
    """Put an attempt's steps in place of those it supersedes, and return the last that it did not redo."""
    if not len(steps):
        return None
    while surviving and surviving[-1][0] >= steps[0]:
        surviving.pop()
    if surviving:
        surviving[-1] = surviving[-1][: np.searchsorted(surviving[-1], steps[0])]
    is_from_zero = steps[0] == 0 and not (steps % 1).any()  # 0 to 4 are five
    kept = float(surviving[-1][-1]) if surviving else -float(is_from_zero)
    surviving.append(steps)
    return kept


def _changes(before: Params, after: Params) -> dict[str, tuple[Param, Param]]:
    return {
        name: (before[name], value)
        for name, value in after.items()
        if name in before and before[name] != value and repr(before[name]) != repr(value)
    }


def stages_of(timeline: Timeline) -> list[Event]:
    """Return each stage with the last step logged before it."""
    stages: dict[tuple[str, float], Event] = {}
    for placed in timeline.events:
        if placed.event.kind == "stage":
            before = np.searchsorted(timeline.main_rows.position, placed.position) if timeline.tables else 0
            step = float(timeline.main_rows.rows.step[before - 1]) if before else 0.0
            stages.setdefault((placed.event.text, step), replace(placed.event, step=step))
    return list(stages.values())
