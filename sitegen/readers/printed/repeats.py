"""Cuts a log into its folds, seeds or repetitions, where lines such as `Fold 2/5` number its trainings."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from sitegen.model import Flags, Floats, Ints, Params
from sitegen.parsing.documents import parse_scalar
from sitegen.readers.printed import words
from sitegen.readers.printed.axes import Clock, epochs_of
from sitegen.readers.printed.collect import Table
from sitegen.readers.printed.curves import sums_up
from sitegen.readers.printed.records import Records
from sitegen.readers.printed.settings import all_settings_in, is_tuned, settings_printed_below, without_prefix

_MOST_REPEATS = 500
_MOST_MARKS = 3  # different numbers between two trainings: a result's, a heading's and one skipped
_SETTINGS = {**dict.fromkeys(words.REPEATS, "repetition"), "fold": "fold", "split": "fold", "seed": "seed"}
_SPREAD = re.compile(rb"(?i)\d%? ?(?:\xc2\xb1|\+/?-) ?\d|\bstd\b\W{1,3}\d")  # 0.81 +- 0.02
_MEAN = re.compile(rb"(?i)(?<![a-z])(?:mean|average|avg|overall)(?![a-z])")
_SEARCH = re.compile(rb"(?i)best (?:trial|param|hyper|config)")
_DUMP = re.compile(rb"Namespace\(|^\{'(?!\w*(?:loss|acc|epoch'|step))")
_FEWEST_POINTS = 3
_CLOSING_LINES = 10
_ROUNDING = 1e-3  # relative
_NO_TITLE = re.compile(rf"(?i)(?<![a-z])(?:(?:{'|'.join(words.REPEATS)})\W*\d[\d/]*|(?:epoch|step|iter).*)")


@dataclass
class Repeat:
    records: list[Records]
    settings: Params = field(default_factory=dict)  # such as fold: 2
    line: int = 0  # the one that numbers it, if that comes before its points
    is_first: bool = True  # of its round: a log may hold the folds of several models


def repeats_of(found: list[Records], tables: list[Table], remarks: list[tuple[int, bytes]]) -> list[Repeat]:
    """Return the trainings that a log numbers, or else the whole log as one."""
    if not _closes_with(_SPREAD, remarks):  # the trials of a search are no repeats
        tables = [table for table in tables if not (table.form.repeat and table.form.repeat.name == "trial")]
    marks = {name: clock for name in sorted(set(_SETTINGS.values())) if (clock := _marks(tables, name))}
    counter = _counter(found) if marks else None
    numbers = {name: own for name in marks if counter and (own := _numbers(marks[name], counter)) is not None}
    if not (counter and numbers):
        unnumbered = _by_model(found) or _by_settings(found, remarks) or _by_closing_mean(found, remarks)
        return unnumbered or _by_dumps(found, remarks)
    firsts = np.unique(np.concatenate([_changes(own) for own in numbers.values()]))
    values = [{name: int(own[at]) for name, own in numbers.items()} for at in firsts]
    edges = [_opening(marks, own, counter, at) for own, at in zip(values, firsts, strict=True)]
    opens = [own == values[0] for own in values]
    is_last = np.array([*opens[1:], True])
    parts = zip(*(_shared_out(one, edges[1:], is_last, "seed" in numbers) for one in found), strict=True)
    lines = Clock.of([(table.order, table.line.astype(float)) for table in tables if table.form.repeat])
    repeats = [
        Repeat([one for one in part if len(one)], dict(own), int(np.nan_to_num(line)), is_first)
        for part, own, line, is_first in zip(
            parts, values, lines.before(counter.order[firsts]), opens, strict=True
        )
    ]
    _label(repeats, dict(remarks))
    return repeats


def _closes_with(sign: re.Pattern[bytes], remarks: list[tuple[int, bytes]]) -> bool:
    """Return whether a log ends in a mean or its deviation, and picks no winner."""
    closing = b"\n".join(text for _, text in remarks[-_CLOSING_LINES:])
    return bool(sign.search(closing)) and not _SEARCH.search(closing)


def _by_model(found: list[Records]) -> list[Repeat]:
    """Return the trainings that follow each other with their model's name on each line: `[cnn] epoch 1`."""
    counted = [one for one in found if one.strength and len(one) > 1 and (one.form.epoch or one.form.step)]
    # Any word is a name where it is all that tells the lines apart, and each kind counts from the start.
    shared = set.intersection(*(set(one.label) for one in counted)) if counted else set()
    are_alike = len({(*one.values, repr(one.epoch[0]), repr(one.step[0])) for one in counted}) == 1
    are_alike &= len(counted) > 2  # two are as often the stages of one training
    spans: dict[str, list[int]] = defaultdict(list)
    for records in counted:
        own = [*filter(words.FAMILY.search, records.label)]
        own = own or [word for word in records.label if are_alike and word not in shared]
        spans["_".join(own)] += records.order[[0, -1]].tolist()
    edges = [edge for span in spans.values() for edge in (min(span), max(span))]
    if len(spans) < 2 or "" in spans or edges != sorted(edges):
        return []
    parts = zip(
        *(_shared_out(one, edges[2::2], np.zeros(len(spans), bool), True) for one in found), strict=True
    )
    return [
        Repeat([_without_word(one, model) for one in part if len(one)], {"label": model}, is_first=False)
        for model, part in zip(spans, parts, strict=True)
    ]


def _by_settings(found: list[Records], remarks: list[tuple[int, bytes]]) -> list[Repeat]:
    """Return the trainings of a search that prints the settings on each line, or below each training."""
    counted = [one for one in found if one.strength and len(one) > 1]
    counter = _counter(found) if counted else None
    if counter is None or not 0 < len(returns := np.flatnonzero(np.diff(counter.value) < 0)) < _MOST_REPEATS:
        return []
    main, edges = max(counted, key=len), counter.order[returns + 1]
    spans = list(pairwise([0, *np.searchsorted(main.order, edges).tolist(), len(main)]))
    if (counter.value[returns + 1] > counter.value[0]).any() or any(end - start < 2 for start, end in spans):
        return []
    if not (settings := _on_each_line(main, spans) or _below_each(main, spans, remarks)):
        return []
    curves = {name for one in found if len(one) > 2 * len(spans) for name in one.values} - set(main.values)
    if not curves.isdisjoint(settings[0]):  # the last epoch's own lines
        return []
    parts = zip(
        *(_shared_out(one, edges.tolist(), np.zeros(len(spans), bool), True) for one in found), strict=True
    )
    return [Repeat([one for one in part if len(one)], own) for own, part in zip(settings, parts, strict=True)]


def _by_closing_mean(found: list[Records], remarks: list[tuple[int, bytes]]) -> list[Repeat]:
    """Return the trainings of a log that closes with the mean of their results, and says that it is one."""
    counter = _counter(found) if _closes_with(_SPREAD, remarks) or _closes_with(_MEAN, remarks) else None
    if counter is None or not 0 < len(returns := np.flatnonzero(np.diff(counter.value) < 0)) < _MOST_REPEATS:
        return []
    edges = counter.order[returns + 1]
    measured = [(one, own) for one in found for name, own in one.values.items() if words.strength(name)]
    each = (
        own for one, own in measured if np.searchsorted(edges, one.order).tolist() == [*range(len(edges) + 1)]
    )
    means = [own.mean() for own in each if np.ptp(own) > _ROUNDING * abs(own.mean())]
    closing = [own[0] for one, own in measured if len(one) == 1 and one.order[0] > counter.order[-1]]
    if not np.isclose(np.reshape(closing, (-1, 1)), means, rtol=_ROUNDING).any():
        return []
    is_last = np.arange(len(edges) + 1) == len(edges)
    parts = zip(*(_shared_out(one, edges.tolist(), is_last, False) for one in found), strict=True)
    return [
        Repeat([one for one in part if len(one)], {"repetition": number}, is_first=number == 1)
        for number, part in enumerate(parts, 1)
    ]


def _by_dumps(found: list[Records], remarks: list[tuple[int, bytes]]) -> list[Repeat]:
    """Return the trainings of a log that counts nothing, but prints all its settings above each; or one."""
    measured = [one for one in found if one.strength]
    dumps = [line for line in remarks if _DUMP.search(line[1], 0, 200)] if measured else []
    if not 1 < len(dumps) < _MOST_REPEATS or _counter(found):
        return [Repeat(found)]
    main = max(measured, key=len)
    settings = [all_settings_in([(number, text.decode(errors="replace"))]) for number, text in dumps]
    firsts = np.searchsorted(main.line, [number for number, _ in dumps])
    if firsts[0] or not all(settings) or np.diff(firsts, append=len(main)).min() < _FEWEST_POINTS:
        return [Repeat(found)]
    edges = [*(number for number, _ in dumps), np.inf]
    parts = (
        [one.take((start <= one.line) & (one.line < end)) for one in found] for start, end in pairwise(edges)
    )
    return [Repeat([one for one in part if len(one)], own) for part, own in zip(parts, settings, strict=True)]


def _on_each_line(main: Records, spans: list[tuple[int, int]]) -> list[Params]:
    """Return the settings that stay the same within each training, if no two trainings have the same."""
    constant = {
        name: column
        for name, column in main.values.items()
        if is_tuned(name) and main.has(name).all()
        if all((column[start:end] == column[start]).all() for start, end in spans)
    }
    found: list[Params] = [
        {name: parse_scalar(f"{column[start]:g}") for name, column in constant.items()} for start, _ in spans
    ]
    return found if len(set(map(str, found))) == len(found) else []


def _below_each(
    main: Records, spans: list[tuple[int, int]], remarks: list[tuple[int, bytes]]
) -> list[Params]:
    numbers = [number for number, _ in remarks]
    lasts = [bisect_right(numbers, main.line[end - 1]) for _, end in spans]
    firsts = [bisect_left(numbers, main.line[start]) for start, _ in spans]

    def printed(start: int, end: int) -> Params:
        lines = [(number, text.decode(errors="replace")) for number, text in remarks[start:end]]
        return all_settings_in(lines)

    if not printed(lasts[-1], len(remarks)):
        return []
    return settings_printed_below(list(map(printed, [0, *lasts], [*firsts, len(remarks)])))


def _without_word(records: Records, word: str) -> Records:
    return records.renamed({name: re.sub(f"(?i){re.escape(word)}_", "", name) for name in records.values})


def _marks(tables: list[Table], setting: str) -> Clock | None:
    readings = [
        (table.order, table.numbers[repeat.number])
        for table in tables
        if (repeat := table.form.repeat) and _SETTINGS.get(repeat.name) == setting
    ]
    return Clock.of(readings) if readings else None


def _counter(found: list[Records]) -> Clock | None:
    """Return the epochs of a log's trainings, or else their steps."""
    measured = [records for records in found if records.strength]
    stepped = sorted((one for one in measured if one.form.step and not one.is_held_out), key=len)
    clocks = (
        epochs_of([one for one in measured if not one.is_held_out], []),
        epochs_of(measured, found),
        Clock.of([(one.order, one.step) for one in stepped[-1:]]),
    )
    return next((clock for clock in clocks if len(clock.order)), None)


def _changes(numbers: Floats) -> Ints:
    return np.flatnonzero(np.diff(numbers, prepend=np.nan) != 0)


def _numbers(marks: Clock, counter: Clock) -> Floats | None:
    """Return the number of each counted line's training, if the count begins anew wherever that changes."""
    numbers = marks.before(counter.order)
    if np.isnan(numbers[0]):  # each is numbered by its result, and the last may have none yet
        numbers = np.nan_to_num(marks.after(counter.order), nan=marks.value[-1] + 1)
    firsts = _changes(numbers)
    gaps = np.searchsorted(counter.order, marks.order[_changes(marks.value)])
    if np.bincount(gaps[gaps < len(counter.order)], minlength=1)[1:].max(initial=0) > _MOST_MARKS:
        return None  # each of several workers tells its seed
    return (
        numbers
        if 1 < len(firsts) <= _MOST_REPEATS and (counter.value[firsts] <= counter.value[0]).all()
        else None
    )


def _opening(marks: dict[str, Clock], numbers: dict[str, int], counter: Clock, at: int) -> int:
    """Return the order of the first line of a training: its heading, or else its first counted line."""
    after, first = counter.order[at - 1], counter.order[at]
    headings = (
        order
        for name, number in numbers.items()
        for clock in [marks[name]]
        if clock.before(np.array([after]))[0] != number
        for order in clock.order[(clock.order > after) & (clock.value == number)][:1].tolist()
    )
    return int(min([first, *headings]))


def _shared_out(records: Records, edges: list[int], is_last: Flags, may_be_rerun: bool) -> Iterator[Records]:
    """Yield each training's lines of one kind. What only the last prints is of them all: `Mean AUC: 0.8`."""
    bounds = [0, *np.searchsorted(records.order, edges).tolist(), len(records)]
    most = np.diff(bounds)[~is_last].max(initial=0)
    is_of_all = most == 1 or (most == 0 and (not may_be_rerun or sums_up(records)))
    is_of_all &= bool(records.strength) and not (records.form.epoch or records.form.step)
    for (start, end), is_closing in zip(pairwise(bounds), is_last, strict=True):
        yield records.take(np.arange(start, min(end, start + most) if is_closing and is_of_all else end))


def _label(repeats: list[Repeat], texts: dict[int, bytes]) -> None:
    """Note what stands beside the numbers, if it is one thing in each round: `baseline Fold 1`."""
    printed = (texts.get(repeat.line, b"").decode(errors="replace") for repeat in repeats)
    lines = (without_prefix(text.removeprefix("[")) for text in printed)  # [cnn] is no logger's
    titles = [" ".join(re.findall(r"[A-Za-z][\w.+-]*+", _NO_TITLE.sub(" ", line))) for line in lines]
    changes = [
        (one != other, repeat.is_first)
        for (one, other), repeat in zip(pairwise(titles), repeats[1:], strict=True)
    ]
    if all(titles) and len(set(titles)) > 1 and (True, False) not in changes:
        shared = set.intersection(*(set(title.split()) for title in titles))
        for repeat, title in zip(repeats, titles, strict=True):
            repeat.settings["label"] = " ".join(word for word in title.split() if word not in shared) or title
