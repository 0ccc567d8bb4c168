"""Marian training and validation logs, plain or wrapped by a scheduler."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from sitegen.errors import ReadError
from sitegen.model import Floats, Ints
from sitegen.readers.base import LOG_NAMES, Claim, Reader, Reading, Rows
from sitegen.readers.input import InputFile
from sitegen.readers.marian_events import MarianEvents
from sitegen.readers.marian_lines import FIELDS, STAMP_FIELDS, TRAIN_METRICS, Record, classify
from sitegen.readers.shapes import ShapedBlock, seconds_from_calendar

_COLUMN = {name: column for column, name in enumerate(FIELDS)}
_MOST_VALIDATORS = 100
_POINT = re.compile(rb"Ep\. [\d.]{1,30} : Up\. \d|\[valid\] \d{1,20} : [\w-]{1,80} : ")
_TRAINING_COMMAND = re.compile(rb"\[marian\] [^\n]{0,4000}? (?:--train-sets|--valid-sets)\b")
_MODEL = re.compile(rb"\[config\] model: ([^\n]+)")


def _recognise(file: InputFile) -> Claim | None:
    if not (_is_training(file.head) or _is_training(file.sample)):
        return None
    model = _MODEL.search(file.head) or _MODEL.search(file.sample)
    return Claim(
        "curves",
        frozenset({"marian"}),
        model=model[1].decode(errors="replace").strip("\"' ") if model else "",
    )


def _is_training(text: bytes) -> bool:
    # The decoder writes the same header and a config, but one without these keys.
    if b"[config] learn-rate:" in text or _POINT.search(text):
        return True
    return b"[config] " not in text and bool(_TRAINING_COMMAND.search(text))


@dataclass
class _Table:
    """The records of one kind in a block, gathered shape by shape."""

    parts: list[tuple[Ints, Record, Floats]] = field(default_factory=list)

    def rows(self, first_line: int, metrics: dict[str, str]) -> list[Rows]:
        lines = np.concatenate([lines for lines, _, _ in self.parts])
        numbers = np.zeros((len(FIELDS), len(lines)))
        present = np.zeros(numbers.shape, bool)
        start = 0
        for _, record, values in self.parts:
            end = start + len(values)
            numbers[record.columns, start:end] = values.T
            present[record.columns, start:end] = True
            if record.is_new_best:
                present[_COLUMN["stalled"], start:end] = True
            start = end
        order = np.argsort(lines, kind="stable")
        numbers, present = numbers.take(order, axis=1), present.take(order, axis=1)
        has_epoch = present[_COLUMN["epoch"]]
        rows = Rows(
            lines[order] + first_line,
            numbers[_COLUMN["step"]],
            {metric: numbers[_COLUMN[name]] for name, metric in metrics.items()},
            np.where(has_epoch, numbers[_COLUMN["epoch"]], np.nan) if has_epoch.any() else None,
            seconds_from_calendar(numbers[: len(STAMP_FIELDS)].T) if present[0].any() else None,
        )
        return rows.split_sparse({metric: present[_COLUMN[name]] for name, metric in metrics.items()})


class MarianParser:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._events = MarianEvents(file)
        self._events.found.facts.update(tool="Marian", validation_sets=())

    def feed(self, block: bytes, first_line: int) -> Reading:
        end = block.rfind(b"\n") + 1
        if 0 < end < len(block):
            reading = self.feed(block[:end], first_line)
            reading.extend(self.feed(block[end:], first_line + block.count(b"\n")))
            return reading
        shaped, found = ShapedBlock(block), self._events.found
        tables: dict[str, _Table] = {}  # by validator; training records are under ""
        others: list[tuple[int, int]] = []  # lines to follow in order, and where their YAML begins
        for shape, lines in shaped:
            kind = classify(shape, end > 0)
            for record in kind.records:
                for validator, chosen in _by_validator(shaped, shape, lines, record):
                    part = (chosen, record, shaped.numbers(chosen, record.numbers))
                    tables.setdefault(validator, _Table()).parts.append(part)
            if kind.is_notable or kind.config_at >= 0:
                others += [(index, kind.config_at) for index in lines.tolist()]
            if kind.is_damaged:
                message = "this line is cut off or damaged; its whole fields were kept"
                found.problems += [self._file.problem("bad-line", message, first_line + at) for at in lines]
        if len(tables) > _MOST_VALIDATORS + 1:
            raise ReadError("too-large", f"has more than {_MOST_VALIDATORS} validators", first_line)
        for validator, table in tables.items():
            found.rows += table.rows(first_line, _metric_names(validator))
        self._follow(shaped, first_line, sorted(others))
        return self._hand_over()

    def close(self) -> Reading:
        self._events.finish_config()
        return self._hand_over()

    def _follow(self, shaped: ShapedBlock, first_line: int, others: list[tuple[int, int]]) -> None:
        """Show the other lines to the events in order, and tell them where points lay in between."""
        events, tables = self._events, self._events.found.rows
        numbers = [first_line + index for index, _ in others] + [np.iinfo(np.int64).max]
        points_before = [np.searchsorted(rows.line, numbers) for rows in tables]
        is_after_points = np.diff(sum(points_before, np.zeros(len(numbers))), prepend=0).tolist()
        for position, number in enumerate(numbers):
            if is_after_points[position]:
                events.saw_points()
                for rows, counts in zip(tables, points_before, strict=True):
                    for metric, values in rows.values.items():
                        if counts[position] and metric.startswith("stalled/"):
                            events.stalled[metric] = values[counts[position] - 1]
            if position < len(others):
                index, yaml_at = others[position]
                if yaml_at >= 0:
                    events.config_line(number, shaped.line(index), yaml_at)
                else:
                    events.notable_line(number, shaped.line(index))

    def _hand_over(self) -> Reading:
        found, self._events.found = self._events.found, Reading()
        return found


def _by_validator(shaped: ShapedBlock, shape: bytes, lines: Ints, record: Record) -> list[tuple[str, Ints]]:
    if record.validator is None:
        return [("", lines)]
    name = shape[slice(*record.validator)]
    if b"0" not in name:
        return [(name.decode(), lines)]
    names = np.array(shaped.texts(lines, record.validator))  # the shape hides the digits of a name
    distinct = list(dict.fromkeys(names.tolist()))[: _MOST_VALIDATORS + 2]  # enough to be refused
    return [(name.decode(), lines[names == name]) for name in distinct]


def _metric_names(validator: str) -> dict[str, str]:
    if validator:
        return {"valid": f"valid/{validator}", "stalled": f"stalled/{validator}"}
    return {name: f"train/{name}" for name in TRAIN_METRICS}


READER = Reader("marian", LOG_NAMES, _recognise, parser=MarianParser)
