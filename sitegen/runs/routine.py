"""Finds the lines that look like an ending, but that a program prints as it goes along."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from sitegen.model import Event
from sitegen.parsing.contract import ParseResult

_NUMBER = re.compile(r"\d+")
_NEARBY_LINES = 3  # a program that is launched again prints more than this before its first point
_FEWEST_ERRORS = 3
_FEWEST_CLOSINGS = 2


def without_routine_errors(parsed: ParseResult) -> ParseResult:
    """Return a log less an error that points keep following at once, as a callback's `Error: 'loss'`."""
    errors = [event for event in parsed.events if event.status == "failed"]
    return _without_outlived(parsed, errors, _FEWEST_ERRORS, _NEARBY_LINES)


def without_routine_closings(parsed: ParseResult) -> ParseResult:
    """Return one training less a `Training complete in 3m 20s` that it prints after each epoch."""
    closings = [event for event in parsed.events if event.kind == "progress" and event.status]
    return _without_outlived(parsed, closings, _FEWEST_CLOSINGS, np.inf)


def _without_outlived(parsed: ParseResult, events: list[Event], fewest: int, reach: float) -> ParseResult:
    """Return a log less the events whose words come before `fewest` points, within `reach` lines."""
    if len(events) < fewest or not parsed.rows:
        return parsed
    points = np.sort(np.concatenate([*(rows.line for rows in parsed.rows), [np.inf]]))
    lines = np.array([event.source.line for event in events])
    words = [_NUMBER.sub("", event.text) for event in events]
    followers: dict[str, set[float]] = defaultdict(set)
    for text, line, point in zip(words, lines, points[np.searchsorted(points, lines, "right")], strict=True):
        if point < np.inf and point - line <= reach:
            followers[text].add(point)
    routine = {id(event) for event, text in zip(events, words, strict=True) if len(followers[text]) >= fewest}
    return replace(parsed, events=[event for event in parsed.events if id(event) not in routine])
