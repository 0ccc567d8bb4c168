"""Gives the collected numbers their names, and puts the lines that one print statement wrote together."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sitegen.model import Flags, Floats, Ints, StepUnit
from sitegen.model.metrics import words_of
from sitegen.readers.printed import words
from sitegen.readers.printed.collect import Table
from sitegen.readers.printed.grammar import Count, Field, Form
from sitegen.readers.printed.skeleton import FIRST_MARK, MAX_NUMBERS
from sitegen.readers.printed.words import Strength
from sitegen.readers.printed.workers import of_one_worker

_AXIS = ("order", "line", "time", "epoch", "step", "total")
_LINES_BETWEEN_CODE = 40
_MAX_KINDS = 300
_CLOSING_LINES = 30
_GENERATED_LINES = 10  # so many show that a log has a model's answers in it
_MAX_RARE_KINDS = 60  # of line; more are text that a model wrote, or was given
_MAX_ORDERS = 50  # sets of names under one label
_MAX_SPELLINGS = 200  # of the names of one form; more are serial numbers


@dataclass(frozen=True, eq=False)
class Origin:
    """Where in which lines some values stood."""

    form: Form
    field: Field
    texts: dict[int, bytes]
    above: dict[int, list[bytes]]


@dataclass(frozen=True, eq=False)
class Records:
    """Lines of one kind, in order. An epoch, step or time that they lack is NaN."""

    form: Form
    order: Ints
    line: Ints
    time: Floats
    epoch: Floats
    step: Floats
    total: Floats  # the 600 of 100/600
    values: dict[str, Floats]
    origins: dict[str, Origin]
    present: dict[str, Flags] = field(default_factory=dict)  # only for values that some lines lack
    unit: StepUnit = "step"

    def __len__(self) -> int:
        return len(self.order)

    def take(self, chosen: Flags | Ints) -> Records:
        if chosen.dtype == bool and chosen.all():
            return self
        present = {name: flags[chosen] for name, flags in self.present.items()}
        values = {
            name: column[chosen]
            for name, column in self.values.items()
            if name not in present or present[name].any()
        }
        axis = {name: getattr(self, name)[chosen] for name in _AXIS}
        return replace(self, values=values, present=present, **axis)

    def has(self, name: str) -> Flags:
        return self.present[name] if name in self.present else np.ones(len(self), bool)

    def renamed(self, names: dict[str, str]) -> Records:
        """Return these records with other names for some values. An empty name drops its value."""
        values = {new: column for name, column in self.values.items() if (new := names.get(name, name))}
        present = {names.get(name, name): flags for name, flags in self.present.items()}
        origins = {names.get(name, name): origin for name, origin in self.origins.items()}
        return replace(self, values=values, present=present, origins=origins)

    @property
    def label(self) -> list[str]:
        """Return the words before the values, with the digits that the first line has in them: Set14."""
        text = next((text for origin in self.origins.values() for text in origin.texts.values()), b"")
        printed, label = iter(words_of(text.decode(errors="replace"))), self.form.label
        return [next((own for own in printed if re.sub(r"\d+", "1", own) == word), word) for word in label]

    @property
    def strength(self) -> Strength:
        return max(map(words.strength, self.values), default=Strength.NONE)

    @property
    def is_held_out(self) -> bool:
        """Return whether all that these lines measure is of validation or test."""
        measures = [name for name in self.values if words.strength(name)]
        return all(map(words.is_held_out, measures)) if measures else words.is_held_out(self.form.split)


def records_of(tables: list[Table]) -> list[Records]:
    """Return the records of each kind of line. A print statement may add a field or a remark to some."""
    generated = [table for table in tables if table.form.is_generated]
    tables = [table for table in tables if not table.form.is_generated]
    tables = [spelt for table in _of_the_moment(of_one_worker(tables)) for spelt in _spelt_out(table)]
    boxed = [table for table in tables if table.form.is_boxed]
    lone = [table for table in tables if not (table.form.is_boxed or table.form.cells or table.form.columns)]
    kinds: dict[object, list[Records]] = defaultdict(list)
    firsts: dict[object, dict[frozenset[str], str]] = defaultdict(dict)
    for table in (*lone, *_rows_under_headers(tables), *_boxes(boxed)):
        records, form = _named(table), table.form
        first = next(
            (name for name in records.values if words.strength(name)), next(iter(records.values), "")
        )
        # Before Python 3.6, each launch printed a dictionary's items in another order.
        if not (form.epoch or form.step) and len(names := frozenset(records.values)) > 1:
            known = firsts[form.label, form.split]
            first = next((known[own] for own in known if own <= names or names <= own), first)
            known |= {names: first} if len(known) < _MAX_ORDERS else {}
        counts = (bool(form.epoch), form.step and form.step.rank, form.repeat and form.repeat.name)
        kinds[form.label, form.split, form.is_bar, form.looks_back, counts, first].append(records)
    found = [*map(merged, kinds.values())]
    if sum(len(table.order) for table in generated) >= _GENERATED_LINES:
        ends = [*(table.order[-1] for table in generated), *(one.order[-1] - _CLOSING_LINES for one in found)]
        found = _of_the_script(found, max(ends))
    return sorted(_without_prose(found), key=lambda records: records.order[0])


def _of_the_script(found: list[Records], closing: int) -> list[Records]:
    """Return the lines that a script printed among a model's sentences: counted, regular or closing ones."""
    measured = [one for one in found if one.strength is Strength.STRONG]
    lengths = [len(one) for one in measured if len(one) > 2]

    def is_own(records: Records) -> bool:
        form, is_regular = records.form, any(abs(len(records) - length) <= 1 for length in lengths)
        if records.order[0] > closing or not records.values:
            return True
        if records in measured:
            return (
                bool(form.epoch or form.step or records.is_held_out) or len(records) >= _GENERATED_LINES / 2
            )
        return is_regular and (len(records) >= 2 * _GENERATED_LINES or len(records) in lengths)

    return list(filter(is_own, found))


def _without_prose(found: list[Records]) -> list[Records]:
    """Return only the regular and the closing lines of a log in which many a sentence looks like a metric."""
    measured = [records for records in found if records.strength]
    if sum(len(records) < 3 for records in measured) > _MAX_RARE_KINDS:
        main = max(measured, key=lambda records: (records.strength, len(records)))
        least = min(len(main), 3 + len(measured) // 100)
        closing = [one for one in found if one.order[0] > main.order[-1]]
        regular = (
            one.renamed({name: "" for name in one.values if one.has(name).sum() < least})
            for one in found
            if len(one) >= least and one.order[0] <= main.order[-1]
        )
        found = [*regular, *closing]
    return sorted(found, key=lambda one: (len(one) < 3, -one.strength, -len(one)))[:_MAX_KINDS]


def echoed_source(tables: list[Table]) -> list[tuple[int, int]]:
    """Return the first and last line of each stretch in which a script prints its own code."""
    tables = [table for table in tables if table.form.code]
    code = sorted((line, table.form.code == "definition") for table in tables for line in table.line.tolist())
    stretches: list[list[int]] = []
    for line, is_definition in code:
        if stretches and line - stretches[-1][1] <= _LINES_BETWEEN_CODE:
            stretches[-1][1:] = line, stretches[-1][2] + is_definition
        elif is_definition:
            stretches.append([line, line, 1])
    return [(first, last) for first, last, definitions in stretches if definitions > 1]


def _of_the_moment(tables: list[Table]) -> Iterator[Table]:
    """Yield the tables without echoed code, or a line that repeats an earlier one below `Best iteration:`."""
    edges = [edge for first, last in echoed_source(tables) for edge in (first, last + 1)]
    recalling = [table.order + 1 for table in tables if table.form.looks_back and not table.form.fields]
    for table in tables:
        if table.form.code or (table.form.looks_back and not table.form.fields):
            continue
        is_kept = np.searchsorted(edges, table.line, "right") % 2 == 0
        if recalling and (table.form.step or table.form.epoch):
            is_kept &= ~np.isin(table.order, np.concatenate(recalling))
        if table.form.rank is not None:  # the first process speaks for all
            is_kept &= table.numbers[table.form.rank] == table.numbers[table.form.rank].min()
        if is_kept.any():
            yield table if is_kept.all() else table.take(np.flatnonzero(is_kept))


def merged(parts: list[Records]) -> Records:
    """Return several records as one, in order."""
    if len(parts) == 1:
        return parts[0]
    values, present = {}, {}
    for name in dict.fromkeys(name for part in parts for name in part.values):
        values[name] = np.concatenate([part.values.get(name, np.zeros(len(part))) for part in parts])
        flags = np.concatenate([part.has(name) & (name in part.values) for part in parts])
        if not flags.all():
            present[name] = flags
    axis: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _AXIS}
    plainest_last = sorted(parts, key=lambda part: (-len(part.values), len(part)))
    origins = {name: origin for part in plainest_last for name, origin in part.origins.items()}
    whole = replace(parts[0], values=values, present=present, origins=origins, **axis)
    return whole.take(whole.order.argsort(kind="stable"))


def _named(table: Table) -> Records:
    def counted(count: Count | None) -> Floats:
        if count is None:
            return np.broadcast_to(np.nan, len(table.order))
        column = table.numbers[count.number]
        column = column if count.scale == 1 else column * count.scale
        is_count = np.abs(column) < 1e15
        return column if is_count.all() else np.where(is_count, column, np.nan)

    form = table.form
    fields = _told_apart(form.fields) or ((form.repeat,) if form.repeat else ())
    values = {field.name: _value(field, table) for field in fields}
    origins = {field.name: Origin(form, field, table.texts, table.above) for field in fields}
    total = counted(Count(form.step.total) if form.step and form.step.total is not None else None)
    axis = table.order, table.line, table.time, counted(form.epoch), counted(form.step), total
    # nanoGPT prints -100% until it has measured
    present = {"mfu": values["mfu"] >= 0} if "mfu" in values else {}
    return Records(form, *axis, values, origins, present)


def _told_apart(fields: tuple[Field, ...]) -> list[Field]:
    """Return fields of one name under their headings, as in `intent: f1 0.9 | slot: f1 0.8`."""
    headings: dict[str, dict[str, Field]] = defaultdict(dict)
    for one in fields:
        headings[one.name].setdefault(one.heading, one)
    return [
        replace(one, name=f"{heading}_{name}") if heading and len(own) > 1 else one
        for name, own in headings.items()
        for heading, one in own.items()
    ]


def _value(field: Field, table: Table) -> Floats:
    value = table.numbers[field.printed_at(table.form)]
    if field.total is not None:  # 9812/10000 (98%)
        with np.errstate(all="ignore"):
            share = value * (100 if field.is_percent else 1) / table.numbers[field.total]
        printed = table.numbers[field.second] if field.second is not None else np.zeros(len(value))
        return np.where(printed == np.round(printed), share, printed)
    return value if field.scale == 1 else value * field.scale


def _spelt_out(table: Table) -> Iterator[Table]:
    """Yield a table for each set of digits in the names, as top1 and top5 are printed alike."""
    form, numbers = table.form, table.form.name_numbers
    if not numbers:
        yield table
        return
    digits = np.nan_to_num(np.column_stack([table.numbers[number] for number in numbers]))
    is_same = (digits == digits[0]).all()
    spellings, which = (digits[:1], None) if is_same else np.unique(digits, axis=0, return_inverse=True)
    if len(spellings) > _MAX_SPELLINGS and form.model_size is not None:
        yield from _spelt_out(replace(table, form=replace(form, model_size=None)))
    for index, spelling in enumerate(spellings.tolist() if len(spellings) <= _MAX_SPELLINGS else []):
        texts = {FIRST_MARK + number: f"{value:g}" for number, value in zip(numbers, spelling, strict=True)}
        texts |= {mark + MAX_NUMBERS: text for mark, text in texts.items()}
        fields = tuple(replace(field, name=field.name.translate(texts)) for field in form.fields)
        columns = tuple(name.translate(texts) for name in form.columns)
        own = table if which is None else table.take(np.flatnonzero(which == index))
        row_name = form.row_name.translate(texts)
        # A label has a 1 for each number, and the model's comes first.
        size = "1" if form.model_size is None else texts[FIRST_MARK + form.model_size]
        label = tuple(" ".join(form.label).replace("1", size, 1).split())
        yield replace(own, form=replace(form, fields=fields, columns=columns, row_name=row_name, label=label))


def latest(tables: list[Table], order: Ints) -> Ints:
    """Return which of some tables has the last line before each of the given ones, or -1."""
    orders = np.concatenate([[-1], *(table.order for table in tables)])
    owners = np.repeat(np.arange(-1, len(tables)), [1, *(len(table.order) for table in tables)])
    by_order = orders.argsort()
    return owners[by_order][np.searchsorted(orders[by_order], order) - 1]


def _rows_under_headers(tables: list[Table]) -> Iterator[Table]:
    """Yield rows of bare numbers with the names of the header above them, if it has as many."""
    headers = [table for table in tables if table.form.columns]
    for table in (table for table in tables if table.form.cells and headers):
        owners = latest(headers, table.order)
        for owner in np.unique(owners[owners >= 0]).tolist():
            names, cells = headers[owner].form.columns, table.form.cells
            names = names[len(table.form.label) * (len(names) > len(cells)) :]  # its column may have no name
            if table.form.row_name:
                splits = [name for name in names if name in words.SPLITS]
                names = tuple(f"{split}_{table.form.row_name}" for split in splits)
            if (
                names
                and len(names) - 1 <= len(cells) <= len(names)
                and (len(cells) == len(names) or "time" in names[-1])
            ):
                form = replace(
                    _form_of_cells(dict(zip(names, cells, strict=False))),
                    cells=cells,
                    is_bar=table.form.is_bar,
                )
                yield replace(table.take(np.flatnonzero(owners == owner)), form=form)


def _form_of_cells(cells: dict[str, int]) -> Form:
    ranks = {name: rank for name in cells if (rank := words.count_rank(name)) is not None}
    counts = sorted(
        (Count(cells[name], rank=rank, is_named=True) for name, rank in ranks.items()),
        key=lambda count: count.rank,
    )
    fields = [
        Field(name, number) for name, number in cells.items() if name not in ranks and "best" not in name
    ]
    epoch = next((count for count in counts if count.rank < 0), None)
    return Form(tuple(fields), epoch, next((count for count in counts if count.rank >= 0), None))


def _boxes(tables: list[Table]) -> Iterator[Table]:
    """Yield the lines of boxes, each with the step of its box and the name of its section."""
    sections = [table for table in tables if not table.numbers]
    counts = [table for table in tables if table.form.step or table.form.epoch]
    if not counts:
        yield from (replace(one, form=replace(one.form, is_boxed=False)) for one in tables if one.form.fields)
        return
    counter = min(
        counts, key=lambda table: (table.form.step.rank if table.form.step else 1.5, -len(table.order))
    )
    count = counter.form.step or counter.form.epoch or Count(0)
    orders = np.sort(np.concatenate([table.order for table in tables]))
    firsts = orders[np.diff(orders, prepend=-9) > 1]  # a rule above and below sets each box apart
    steps = np.full(len(firsts) + 1, np.nan)
    steps[np.searchsorted(firsts, counter.order, "right")] = counter.numbers[count.number]
    for table in (table for table in tables if table.form.fields):
        owners = latest(sections, table.order)
        for owner in np.unique(owners).tolist():
            own = table.take(np.flatnonzero(owners == owner))
            prefix = sections[owner].form.label[0] if owner >= 0 else ""
            fields = tuple(replace(field, name=prefix + field.name) for field in table.form.fields)
            numbers = {**own.numbers, -1: steps[np.searchsorted(firsts, own.order, "right")]}
            at = Count(-1, rank=count.rank, is_named=True)
            form = replace(
                table.form, fields=fields, step=counter.form.step and at, epoch=counter.form.epoch and at
            )
            yield replace(own, form=form, numbers=numbers)
