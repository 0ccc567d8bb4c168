"""Gathers the numbers of a log's lines into columns, one table for each kind of line."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from sitegen.model import Floats, Ints
from sitegen.parsing.line_templates import NumberFields, ShapedBlock, Span, seconds_from_calendar
from sitegen.readers.printed import words
from sitegen.readers.printed.grammar import Form, form_of, plain
from sitegen.readers.printed.skeleton import Skeleton, skeleton_of

# What a script prints while a bar is drawn follows it on the same line: 9.1it/s, loss=0.3]Epoch 2: ...
_BAR_END = re.compile(rb"(?:it/s|s/it|batch/s|s/batch)[^\[\]\r\n]{0,1000}+\](?=[ ]*+[^\s])")
# print("Accuracy:"), and then print(accuracy); but not a list, with a value on each line
_VALUE_BELOW = re.compile(rb": ?\r?\n[ \t]{0,8}+(\d{1,9}+\.\d{1,20}+ ?%?)(?=\r?\n(?![ \t]*+\d)|\Z)")
# A script that wrote no line end, and was then launched again: test loss: 0.41epoch 1
_GLUED = re.compile(rb"(?<=[:= ])(?:\d++\.\d++|nan)%?(?=[Ee]poch\W{0,2}\d)")
_GLUED_SHAPE = re.compile(rb"poch(?<=[0n%][Ee]poch)")
_FEW_LINES = 6  # for fewer of one shape, `float` is quicker than setting numpy up
_STAMP_FIELDS = 6
_SAMPLE_LINES = 24  # of each form; the lines of one may turn out to be several curves
_LINES_ABOVE = 3
_HEADING_BYTES = 200
MAX_LINE_BYTES = 40_000
_COMMON_LINES = 300  # a line that is printed more often in one block holds no settings
_MAX_FORMS = 2000  # after so many, only those that name a metric are kept
_MAX_LONE_LINES = 3000  # after so many lines unlike any other, only those that state a value are parsed
_STATED = re.compile(rb"(?i)(?:[:=]|loss|acc|accuracy)[\s'\"(\[]*+[\w.(-]{0,16}0\.0|epoch|eval|valid|test")
_REMARK_BYTES = 8_000_000


@dataclass(frozen=True, eq=False)
class _Plan:
    """Where the numbers that a form needs lie in the lines of one shape. Those of the stamp come last."""

    shape: bytes
    form: Form
    skeleton: Skeleton

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        return (*(self.skeleton.numbers[number] for number in self.form.numbers), *self.skeleton.stamp)

    @cached_property
    def fields(self) -> NumberFields:
        return NumberFields(self.shape, self.spans)


@lru_cache(maxsize=8192)
def _plan(shape: bytes) -> _Plan | None:
    skeleton = skeleton_of(shape)
    return _Plan(shape, form, skeleton) if (form := form_of(skeleton.text)) else None


@dataclass(frozen=True, eq=False)
class Table:
    """The lines of one form. `order` counts each drawing of a progress bar, as `line` does not."""

    form: Form
    order: Ints
    line: Ints
    time: Floats
    numbers: dict[int, Floats]
    texts: dict[int, bytes]  # of the first few, by their order
    above: dict[int, list[bytes]]  # the lines before each of those, the nearest first

    def take(self, chosen: Ints) -> Table:
        numbers = {number: column[chosen] for number, column in self.numbers.items()}
        order, line, time = self.order[chosen], self.line[chosen], self.time[chosen]
        return Table(self.form, order, line, time, numbers, self.texts, self.above)


class _GrowingTable:
    """Columns are bytearrays, which grow in place: joining pieces at the end would double the memory."""

    def __init__(self, form: Form) -> None:
        self.texts: dict[int, bytes] = {}
        self.above: dict[int, list[bytes]] = {}
        self._form = form
        self._columns = [bytearray() for _ in ("order", "line", "time", *form.numbers)]
        self._table: Table | None = None

    def append(self, columns: list[Ints | Floats]) -> None:
        if self._table:  # which keeps the columns that it was given
            self._table, self._columns = None, [column.copy() for column in self._columns]
        for column, more in zip(self._columns, columns, strict=True):
            column.extend(more.tobytes())

    def table(self) -> Table:
        if not self._table:
            order, line = (np.frombuffer(column, np.int64) for column in self._columns[:2])
            time, *values = (np.frombuffer(column) for column in self._columns[2:])
            numbers = dict(zip(self._form.numbers, values, strict=True))
            table = Table(self._form, order, line, time, numbers, self.texts, self.above)
            self._table = table.take(order.argsort()) if (order[1:] < order[:-1]).any() else table
        return self._table


class Drawings:
    """A block with a line for each drawing of a progress bar, and without colours."""

    def __init__(self, block: bytes, first_line: int) -> None:
        if any(end in block for end in (b":\n", b": \n", b":\r")):
            block = _VALUE_BELOW.sub(rb": \1\n", block)
        if b"%|" in block:
            block = _BAR_END.sub(rb"\g<0>\r", block)
        self.shaped = ShapedBlock(block.replace(b"\r", b"\n"))
        if any(map(_GLUED_SHAPE.search, self.shaped.shapes)):
            block = _GLUED.sub(rb"\g<0>\r", block)
            self.shaped = ShapedBlock(block.replace(b"\r", b"\n"))
        self.count = len(self.shaped.shape_of_line)
        self.line = np.arange(first_line, first_line + self.count)
        if b"\r" in block:
            data = np.frombuffer(block, np.uint8)
            is_redrawn = data[(data == ord("\n")) | (data == ord("\r"))] == ord("\r")
            self.line[1:] -= is_redrawn.cumsum()[: self.count - 1]


@dataclass
class Collector:
    """Takes a log block by block. It keeps the numbers, and a bounded amount of text."""

    remarks: list[tuple[int, bytes]] = field(default_factory=list)  # numbered lines that may hold settings
    _growing: dict[Form, _GrowingTable] = field(default_factory=dict)
    _last_lines: list[bytes] = field(default_factory=list)
    _count: int = 0
    _lone_lines: int = 0
    _room: int = _REMARK_BYTES

    def add(self, drawings: Drawings) -> None:
        by_form: dict[tuple[Form, bool, int | None], list[tuple[Ints, _Plan]]] = defaultdict(list)
        is_remark = np.ones(drawings.count, bool)
        for shape, lines in drawings.shaped:
            self._lone_lines += len(lines) == 1
            is_prose = self._lone_lines > _MAX_LONE_LINES and len(lines) == 1 and not _STATED.search(shape)
            if len(shape) <= MAX_LINE_BYTES and not is_prose and (plan := _plan(shape)):
                by_form[plan.form, bool(plan.skeleton.stamp), plan.skeleton.half_day].append((lines, plan))
            if len(lines) > _COMMON_LINES or b"%|" in shape:
                is_remark[lines] = False
        for (form, has_stamp, half_day), parts in by_form.items():
            if form not in self._growing and len(self._growing) > _MAX_FORMS and not _may_measure(form):
                continue
            lines, values = _numbers(drawings.shaped, parts)
            time = _seconds(values[-_STAMP_FIELDS:], half_day) if has_stamp else np.full(len(lines), np.nan)
            growing = self._growing.setdefault(form, _GrowingTable(form))
            for line in lines[: _SAMPLE_LINES - len(growing.texts)].tolist() if form.numbers else ():
                growing.texts[line + self._count] = drawings.shaped.line(line)
                growing.above[line + self._count] = self._above(drawings, line)
            growing.append([lines + self._count, drawings.line[lines], time, *values[: len(form.numbers)]])
            if (form.epoch or form.step) and form.fields and len(lines) > _COMMON_LINES:
                is_remark[lines] = False
        self._keep_remarks(drawings, np.flatnonzero(is_remark))
        self._last_lines = self._above(drawings, drawings.count)
        self._count += drawings.count

    def _above(self, drawings: Drawings, line: int) -> list[bytes]:
        own = [drawings.shaped.line(at)[:_HEADING_BYTES] for at in range(line)[: -_LINES_ABOVE - 1 : -1]]
        return [*own, *self._last_lines][:_LINES_ABOVE]

    def _keep_remarks(self, drawings: Drawings, lines: Ints) -> None:
        for line in lines.tolist() if self._room > 0 else ():
            text = drawings.shaped.line(line)[:MAX_LINE_BYTES]
            self.remarks.append((drawings.line.item(line), text))
            self._room -= len(text) + 100

    def tables(self) -> list[Table]:
        """Return a table for each form so far, in the order of their first lines."""
        return sorted((one.table() for one in self._growing.values()), key=lambda table: table.order[0])


def _may_measure(form: Form) -> bool:
    return any(words.strength(plain(field.name)) is words.Strength.STRONG for field in form.fields)


def _seconds(calendar: Floats, half_day: int | None) -> Floats:
    if half_day is not None:
        calendar[3] = calendar[3] % 12 + 12 * half_day
    return seconds_from_calendar(calendar.T)


def _numbers(block: ShapedBlock, parts: list[tuple[Ints, _Plan]]) -> tuple[Ints, Floats]:
    """Return some lines in order, and a row for each of their numbers."""
    many = [(lines, plan.fields) for lines, plan in parts if len(lines) >= _FEW_LINES and plan.spans]
    few = [(lines, plan.spans) for lines, plan in parts if len(lines) < _FEW_LINES or not plan.spans]
    columns = [block.numbers(many)] if many else []
    if few:
        texts = [(block.line(line), spans) for lines, spans in few for line in lines.tolist()]
        rows = [[float(text[start:end].replace(b",", b"")) for start, end in spans] for text, spans in texts]
        columns.append(np.array(rows).T)
    lines = np.concatenate([part[0] for part in (*many, *few)])
    order = lines.argsort(kind="stable")
    return lines[order], np.concatenate(columns, axis=1).take(order, axis=1)
