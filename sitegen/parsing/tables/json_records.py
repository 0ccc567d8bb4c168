"""Parses JSON records, each of which is one row of metrics."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.parsing.contract import ParseResult, Settings
from sitegen.parsing.documents import flatten
from sitegen.parsing.endings import find_endings
from sitegen.parsing.tables.ahead import looking_ahead
from sitegen.parsing.tables.cells import CellReader
from sitegen.parsing.tables.closing import closing_scores, is_closing
from sitegen.parsing.tables.columns import Examples, Roles, find_roles
from sitegen.parsing.tables.series import Column, SeriesBuilder, run_name
from sitegen.parsing.values import MISSING, Notation
from sitegen.storage.file import HEAD_BYTES, InputFile

Record: TypeAlias = dict[str, Any]

SETTINGS_KEYS = ("config", "args", "hparams", "hyperparameters")  # hold settings, never metrics
_EXAMPLE_RECORDS = 40
_MAX_LIST = 16  # COCO's summary has 12 values; a longer list is a histogram or a sample
_NOTATION = Notation()


def record_in(line: bytes) -> Record | None:
    text = line.decode().strip().removesuffix(",")
    try:
        return json.loads(text, strict=False) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def first_lines(file: InputFile) -> list[bytes]:
    """The lines by which a file of records is judged. One record may be longer than the head."""
    is_long = len(file.raw_head) == HEAD_BYTES and file.head.count(b"\n") < 3
    lines = (file.sample if is_long else file.head).split(b"\n", 5 * _EXAMPLE_RECORDS)[: 5 * _EXAMPLE_RECORDS]
    return list(islice(filter(bytes.strip, lines), _EXAMPLE_RECORDS))


def first_records(file: InputFile) -> list[Record]:
    return list(filter(None, map(record_in, first_lines(file))))


def has_record_per_line(file: InputFile) -> bool:
    """Whether a .json file is JSON Lines, as opposed to one document."""
    lines = first_lines(file)
    return len(lines) > 1 and lines[1].lstrip().startswith(b"{") and record_in(lines[0]) is not None


def leaves(record: Mapping[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    """Nested keys joined with slashes, and the items of short lists numbered: val/loss, lr.0."""
    for key, value in record.items():
        if isinstance(value, dict) and depth < limits.CONFIG_NESTING:
            if key not in SETTINGS_KEYS:
                yield from leaves(value, f"{prefix}{key}/", depth + 1)
        elif isinstance(value, list) and len(value) == 1:
            yield prefix + key, value[0]
        elif isinstance(value, list) and len(value) <= _MAX_LIST:
            yield from ((f"{prefix}{key}.{index}", item) for index, item in enumerate(value))
        else:
            yield prefix + key, value


def examples_of(records: Iterable[Record]) -> Examples:
    examples: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        for name, cell in cells_of(record).items():
            examples[name].append(cell)
    return dict(examples)


def roles_of(file: InputFile, examples: Examples) -> Roles:
    """The roles of the keys, checked against later lines."""
    return looking_ahead(
        find_roles(examples, _NOTATION),
        examples,
        lambda: file.sample.split(b"\n"),
        lambda line: cells_of(record_in(line) or {}),
    )


def cells_of(record: Record) -> dict[str, str]:
    cells = {name: "…" if isinstance(value, list | dict) else str(value) for name, value in leaves(record)}
    return {name: cell.strip() for name, cell in cells.items() if cell.strip().lower() not in MISSING}


def _dates_in(file: InputFile) -> list[str]:
    """Return the first dates such as "14/03/2026", which may show whether the day comes first."""
    return re.findall(r'"(\d\d?[-/.]\d\d?[-/.]\d{2,4})[ "]', file.head.decode())


class RecordParser:
    """A LineParser for JSON Lines. A tool's reader may `prepare` each record, given its line number."""

    def __init__(
        self,
        file: InputFile,
        roles: Roles,
        tool: str = "",
        prepare: Callable[[Record, int, ParseResult], Record] | None = None,
    ) -> None:
        self._file, self._roles, self._tool, self._prepare = file, roles, tool, prepare
        self._builder = SeriesBuilder(file)
        self._is_log = not file.name.endswith((".json", ".jsonl", ".ndjson"))
        self._positions: dict[str, Record] = {}  # of each run's last record that had one
        self._cells = CellReader(file, roles, Notation.shown_by(_dates_in(file) if roles.clock else (), "."))
        self._numeric = {roles.step, roles.epoch, roles.clock}
        self._unread: set[str] = set()

    def feed(self, block: bytes, first_line: int) -> ParseResult:
        parsed, records = ParseResult(), []
        lines = block.split(b"\n")
        for number, line in enumerate(lines, first_line):
            if (record := record_in(line)) is not None:
                records.append((number, record))
            elif line.lstrip().startswith(b"{") and number == first_line + len(lines) - 1:
                message = "the last record is cut off, so it is left out"
                parsed.problems.append(self._file.problem("cut-off", message, number))
            elif line.lstrip().startswith(b'{"') or (line.strip() and not self._is_log):
                parsed.problems.append(self._file.problem("bad-line", "not a JSON object", number))
            elif self._is_log:
                parsed.events += find_endings(self._file, line, number)
        parsed.extend(self.take(records))
        parsed.problems.sort(key=lambda problem: problem.source.line)
        parsed.events.sort(key=lambda event: event.source.line)
        return parsed

    def close(self) -> ParseResult:
        return ParseResult(facts={"tool": self._tool} if self._tool else {})

    def take(self, records: Sequence[tuple[int, Record]]) -> ParseResult:
        """Records, each with the number of its line."""
        parsed, roles = ParseResult(), self._roles
        lines: list[int] = []
        labels: dict[str, list[str]] = {name: [] for name in roles.labels}
        numbers: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for line, logged in records:
            record = self._prepare(logged, line, parsed) if self._prepare else logged
            cells = dict(leaves(record))
            if len(cells) > limits.COLUMNS:
                message = f"the record has more than the limit of {limits.COLUMNS:,} values"
                parsed.problems.append(self._file.problem("too-large", message, line))
            elif isinstance(label := cells.get(roles.step or roles.epoch), str) and is_closing(label):
                values = {name: value for name, value in cells.items() if isinstance(value, float)}
                parsed.scores += [] if roles.runs else closing_scores(label, values, self._file.source(line))
            elif self._place(cells):
                for name, column in labels.items():
                    cell = cells.pop(name, None)
                    column.append("" if cell is None else str(cell))
                for name, value in cells.items():
                    if (number := self._number(name, value, line, parsed)) is not None:
                        numbers[name][len(lines)] = number
                lines.append(line)
            else:
                self._take_settings(record, line, parsed)
        columns = {
            name: Column(np.fromiter(found, np.int64), np.fromiter(found.values(), np.float64))
            for name, found in numbers.items()
        }
        parsed.extend(self._builder.build(roles, np.array(lines, np.int64), columns, labels))
        return parsed

    def _place(self, cells: Record) -> bool:
        """Give a record with no step or epoch that of the one before. False if there is none yet."""
        axes = filter(None, (self._roles.step, self._roles.epoch))
        position = {axis: cells[axis] for axis in axes if cells.get(axis) is not None}
        run = self._run_of(cells)
        position = self._positions[run] = position or self._positions.get(run, {})
        cells.update(position)
        return bool(position) or self._roles.unit == "row"

    def _run_of(self, record: Record) -> str:
        return run_name(self._roles, {name: str(record.get(name, "")) for name in self._roles.runs})

    def _take_settings(self, record: Record, line: int, parsed: ParseResult) -> None:
        """Scripts often log their arguments before the first step."""
        wrapped = [record[key] for key in SETTINGS_KEYS if isinstance(record.get(key), dict)]
        try:
            if values := flatten(wrapped[0] if wrapped else record):
                parsed.settings.append(Settings(self._file.source(line), values, self._run_of(record)))
        except ReadError as error:
            parsed.problems.append(self._file.problem(error.code, f"the record {error}", line))

    def _number(self, name: str, value: object, line: int, parsed: ParseResult) -> float | None:
        if value is None or isinstance(value, bool) or name in self._roles.text:
            return None
        if isinstance(value, int | float) and name != self._roles.clock and abs(value) < 1e300:
            self._numeric.add(name)
            return float(value)
        cell = "[…]" if isinstance(value, list | dict) else str(value)
        if name in self._numeric or _NOTATION.is_number(cell.strip()):
            self._numeric.add(name)
            return self._cells.read(name, cell, line, parsed)
        if name not in self._unread and cell.strip().lower() not in MISSING:
            message = f"'{name}' holds no single number, so it is not read"
            parsed.problems.append(self._file.problem("bad-cell", message, line, "notice"))
            self._unread.add(name)
        return None
