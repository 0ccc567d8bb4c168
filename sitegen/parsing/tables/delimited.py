"""Parses the rows of a delimited table.

There are two ways through, with one result. numpy reads a block whose metrics are plain numbers or gaps,
several times as fast. Any other is taken line by line.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from sitegen.model import Ints, Severity
from sitegen.model.metrics import scores_of_episodes, words_of
from sitegen.parsing.contract import ParseResult, Reader, read_file
from sitegen.parsing.tables.cells import CellReader, shown
from sitegen.parsing.tables.closing import closing_scores, is_closing, under_columns
from sitegen.parsing.tables.header import (
    BLANKS,
    TableHeader,
    column_names,
    has_number,
    settled_layout,
    split_cells,
    with_line_feeds,
)
from sitegen.parsing.tables.series import Column, SeriesBuilder
from sitegen.parsing.values import MISSING
from sitegen.storage.file import InputFile

_NUMERALS = re.compile(r"[-+\d.eE ]++")
_OPENS_WITH_A_WORD = re.compile(rb"(?m)^[A-Za-z]")
_GAP = -7e-307  # stands for an empty cell, which numpy cannot read. NaN is a logged value
_LINES_PER_CELL = 100  # after which an opening quote is taken to be damage
_SPLIT_THOUSANDS = re.compile(r",[1-9]\d{0,2},\d{3}(?:[.,]|$)")  # ,1,234.5


class TableParser:
    """A LineParser. A tool's reader passes the layout, with what it knows better, and the tool's name."""

    def __init__(self, file: InputFile, layout: TableHeader | None = None, tool: str = "") -> None:
        self._file = file
        self._layout = layout = layout or settled_layout(file)
        self._tool = tool
        self._roles = layout.roles
        self._use_header(layout.names)
        self._builder = SeriesBuilder(file)
        self._found = ParseResult()
        self._rows: list[tuple[int, list[str]]] = []
        self._open_row: list[tuple[int, str]] = []  # the lines so far of a row with a line break in a cell
        self._last_line = b""
        self._last_row: list[str] = []  # that was a point
        self._cells = CellReader(file, layout.roles, layout.notation)
        self._all_but_structure = bytes(range(128)).translate(None, f'{layout.delimiter}\n"#'.encode())
        self._open_quote = re.compile(rf'(?:^|{re.escape(layout.delimiter)}) ?"(?:[^"]|"")*+\Z')

    def feed(self, block: bytes, first_line: int) -> ParseResult:
        block = with_line_feeds(block)
        if (above := self._layout.header_line + 1 - first_line) > 0:
            block, first_line = b"".join(block.split(b"\n", above)[above:]), first_line + above
        end = block.rfind(b"\n") + 1
        if end:
            if not self._take_numbers(block[:end], first_line):
                for number, line in enumerate(block[: end - 1].decode().split("\n"), first_line):
                    self._take_line(number, line)
            self._last_line = block[block.rfind(b"\n", 0, end - 1) + 1 : end - 1]
        if block[end:].strip():
            self._take_unfinished_line(first_line + block.count(b"\n"), block[end:].decode())
        return self._flush()

    def close(self) -> ParseResult:
        while self._open_row:
            self._abandon_open_row()
        if self._tool:
            self._found.facts["tool"] = self._tool
        if "episode" in f"{self._roles.step} {self._roles.epoch}".lower():
            self._found.facts["directions"] = scores_of_episodes(self._names)
        return self._flush()

    def _flush(self) -> ParseResult:
        self._convert_rows()
        found, self._found = self._found, ParseResult()
        found.problems.sort(key=lambda problem: problem.source.line)
        return found

    def _use_header(self, names: tuple[str, ...]) -> None:
        roles = self._roles
        numeric = {roles.step, roles.epoch, roles.clock, *roles.metrics(names)} - {""}
        self._names = names
        self._numeric = {name: at for at, name in enumerate(names) if name in numeric}
        # The column in which a number shows that a line is a row of data.
        self._key = self._numeric.get(roles.step or roles.epoch, min(self._numeric.values(), default=0))

    def _take_numbers(self, block: bytes, first_line: int) -> bool:
        """Take a block with numpy, and return whether it could."""
        roles, layout, positions = self._roles, self._layout, self._numeric
        delimiter, width = layout.delimiter, len(self._names)
        structure = block.translate(None, self._all_but_structure)
        lines = np.arange(first_line, first_line + len(structure) // width)
        is_regular = structure == f"{delimiter * (width - 1)}\n".encode() * len(lines) and not self._open_row
        is_plain = layout.notation.decimal == "." and not (roles.clock or roles.labels or delimiter == BLANKS)
        # numpy would skip the blank lines of a table with one column, and a tiny number may pass for a gap.
        if not (is_regular and is_plain and len(positions) > 1) or b"e-307" in block:
            return False
        if not self._names[0] and _OPENS_WITH_A_WORD.search(block):  # pandas' index may end in `mean`
            return False
        try:
            rows, wanted = _rows_with_gaps_filled(block.decode(), delimiter), list(positions.values())
            table = np.loadtxt(rows, delimiter=delimiter, comments=None, usecols=wanted, ndmin=2)
        except ValueError:
            return False
        numbers = {
            name: Column(at := np.flatnonzero(values != _GAP), values[at])
            for name, values in zip(positions, table.T, strict=True)
        }
        self._found.extend(self._builder.build(roles, lines, numbers, {}))
        self._last_row = split_cells(block[block.rfind(b"\n", 0, -1) + 1 : -1].decode(), delimiter)
        return True

    def _take_line(self, number: int, line: str) -> None:
        if self._open_row or ('"' in line and not line.startswith("#")):
            self._open_row.append((number, line))
            number, line = self._open_row[0][0], " ".join(text for _, text in self._open_row)
            if line.count('"') % 2 and self._open_quote.search(line):
                if len(self._open_row) > _LINES_PER_CELL:
                    self._abandon_open_row()
                return
            self._open_row = []
        cells = split_cells(line, self._layout.delimiter)
        if not any(cells) or line.startswith("#"):
            return
        width, key = len(self._names), self._key
        if not (key < len(cells) and _NUMERALS.fullmatch(cells[key])) and not has_number(cells):
            self._take_words(number, line, cells)
        elif label := self._closing_label(cells):
            self._take_closing_row(number, label, cells)
        elif any(cells[width:]):
            self._take_wide_row(number, line, cells)
        elif len(cells) < width and self._lacks_its_step(cells):
            message = f"the row has {len(cells)} of {width} cells and no step, so it is left out"
            self._problem("bad-line", message, number)
        else:
            if len(cells) < width - self._names[-1:].count("") and len(cells) != len(self._last_row):
                message = f"the row has only {len(cells)} of {width} cells, which are taken to be the first"
                self._problem("short-row", message, number)
            self._rows.append((number, (cells + [""] * width)[:width]))
            self._last_row = cells

    def _lacks_its_step(self, cells: list[str]) -> bool:
        """Return whether a row has a fraction where all whole rows have a count."""
        if self._roles.unit == "row" or "." not in "".join(cells[self._key : self._key + 1]).removesuffix(
            ".0"
        ):
            return False
        counts = [row[self._key] for row in self._layout.rows if len(row) == len(self._names)]
        return bool(counts) and all(map(str.isdigit, counts))

    def _closing_label(self, cells: list[str]) -> str:
        """Return the word, such as `test` or `mean`, that a row has in the place of its number or step."""
        for at in (self._key, 0, *(self._numeric.values() if self._roles.unit == "row" else ())):
            if at < min(len(cells), len(self._last_row)) and cells[at][:1].isalpha():
                is_counted = at in self._numeric.values() or not self._names[at]
                if is_counted and self._last_row[at][:1].isdigit() and is_closing(cells[at]):
                    return cells[at]
        return ""

    def _take_closing_row(self, number: int, label: str, cells: list[str]) -> None:
        notation, metrics = self._layout.notation, self._roles.metrics(self._names)

        def by_column(row: list[str]) -> dict[str, float]:
            own = ((name, cell) for name, cell in zip(self._names, row, strict=False) if name in metrics)
            return {name: notation.quantity(cell)[0] for name, cell in own if notation.is_number(cell)}

        values = by_column(cells)
        if len(cells) < len(self._last_row):
            values = under_columns(list(values.values()), by_column(self._last_row))
        if self._roles.unit == "row" and not {"mean", "avg", "average"}.isdisjoint(words_of(label)):
            self._found.facts["averages_its_rows"] = True
        scores = closing_scores(label, values, self._file.source(number))
        if scores and self._roles.labels:
            self._problem(
                "bad-line", f"the row {shown(label)} is no point, so it is left out", number, "notice"
            )
        else:
            self._found.scores += scores

    def _take_wide_row(self, number: int, line: str, cells: list[str]) -> None:
        """Keep the first cells, less those at the end that the extra ones have plainly pushed along."""
        kept = width = len(self._names)
        message = f"the row has {len(cells)} cells but the header {width}"
        if self._layout.delimiter == "," and ("." not in line or _SPLIT_THOUSANDS.search(line)):
            self._problem("bad-line", f"{message}; a number with a comma in it needs quotes", number)
            return
        usual = next((row for row in self._layout.rows if len(row) == width), cells)
        while kept and _gap(cells[kept - 1 - width], usual[kept - 1]) < _gap(
            cells[kept - 1], usual[kept - 1]
        ):
            kept -= 1
        self._problem("long-row", f"{message}; only its first {kept} are read", number)
        self._rows.append((number, cells[:kept] + [""] * (width - kept)))

    def _take_words(self, number: int, line: str, cells: list[str]) -> None:
        """Take a row without numbers: the header again, another header from a later start, or a remark."""
        known = {name.lower(): name for name in self._names if name}
        names = tuple(known.get(name.lower(), name) for name in column_names(cells))
        roles = self._roles
        needed = {roles.step or roles.epoch, *roles.labels} - {""}
        if needed <= set(names) and set(names) & set(known.values()) and len(names) >= min(2, len(known)):
            self._convert_rows()
            self._use_header(names)
        elif not all(cell.lower() in MISSING or not cell.strip("-=:") for cell in cells):
            self._problem("bad-line", f"{shown(line)} is not a row of numbers", number, "notice")

    def _take_unfinished_line(self, number: int, line: str) -> None:
        """Take a last line with no line end. Either an editor left it so, or the writer was stopped."""
        cells = split_cells(line, self._layout.delimiter)
        above = split_cells(self._last_line.decode(), self._layout.delimiter) or [""]
        if not self._open_row and has_number(cells) and not self._closing_label(cells):
            if len(cells) < min(len(self._names), len(above) if self._last_line else len(self._names)):
                self._problem("cut-off", "the last row is cut off, so it is left out", number)
                return
            if cells[-1][-1:] in (".", "-", "+") and cells[-1] not in MISSING:
                self._problem("cut-off", "the last cell is cut off, so its row is left out", number)
                return
            if 0 < len(cells[-1]) < len(above[-1]):
                message = f"the file ends without a line end, so {shown(cells[-1])} may be cut off"
                self._problem("cut-off", message, number, "notice")
        self._take_line(number, line)

    def _abandon_open_row(self) -> None:
        (number, _), *rest = self._open_row
        self._open_row = []
        self._problem("bad-line", "the row has a quote that is never closed", number)
        for later in rest:
            self._take_line(*later)

    def _convert_rows(self) -> None:
        if self._rows:
            lines, rows = zip(*self._rows, strict=True)
            self._rows = []
            self._convert(np.array(lines), list(zip(*rows, strict=True)))

    def _convert(self, lines: Ints, columns: Sequence[Sequence[str]]) -> None:
        roles = self._roles
        if roles.time_of_day and {roles.clock, roles.time_of_day} <= set(self._names):
            date, time = self._names.index(roles.clock), self._names.index(roles.time_of_day)
            joined = [f"{a} {b}" for a, b in zip(columns[date], columns[time], strict=True)]
            columns = [*columns[:date], joined, *columns[date + 1 :]]
        numbers = {name: self._column(name, columns[at], lines) for name, at in self._numeric.items()}
        labels = {name: columns[self._names.index(name)] for name in roles.labels}
        self._found.extend(self._builder.build(roles, lines, numbers, labels))

    def _column(self, name: str, cells: Sequence[str], lines: Ints) -> Column:
        if name != self._roles.clock and self._layout.notation.decimal == ".":
            try:
                return _plain_column(cells)
            except ValueError:
                pass
        numbers = [self._cells.read(name, *placed, self._found) for placed in zip(cells, lines, strict=True)]
        at = np.flatnonzero([number is not None for number in numbers])
        return Column(at, np.array(numbers, np.float64)[at])

    def _problem(self, code: str, message: str, line: int, severity: Severity = "warning") -> None:
        self._found.problems.append(self._file.problem(code, message, line, severity))


def read_table(file: InputFile, layout: TableHeader, tool: str = "") -> ParseResult:
    """Return a whole table at once, for a reader that has no use for it line by line."""
    reader = Reader("table", (), lambda _: None, parser=lambda _: TableParser(file, layout, tool))
    return read_file(reader, file)


def _rows_with_gaps_filled(text: str, delimiter: str) -> list[str]:
    text = "\n" + text
    between = delimiter * 2  # twice, since in ",,," two gaps share a delimiter
    for around in (between, between, "\n" + delimiter, delimiter + "\n"):
        text = text.replace(around, f"{around[0]}{_GAP}{around[1]}")
    return text[1:-1].split("\n")


def _plain_column(cells: Sequence[str]) -> Column:
    """Return the cells as numbers. Raises ValueError unless each is empty or as Python writes it."""
    if all(cells):
        return Column(np.arange(len(cells)), np.fromiter(map(float, cells), np.float64, len(cells)))
    at = np.fromiter(compress(range(len(cells)), cells), np.int64)
    return Column(at, np.fromiter(map(float, filter(None, cells)), np.float64, len(at)))


def _gap(cell: str, other: str) -> float:
    """Return how unlike two cells are, from 0 to 1."""
    try:
        first, second = float(cell), float(other)
        return min(1.0, abs(first - second) / (abs(first) + abs(second)))
    except (ValueError, ZeroDivisionError):
        return float(cell != other)
