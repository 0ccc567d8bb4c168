"""Finds the header, the delimiter and the notation of a table from its first lines."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.model.metrics import names_a_metric
from sitegen.parsing.tables.ahead import looking_ahead
from sitegen.parsing.tables.columns import (
    Examples,
    Roles,
    count_in,
    find_roles,
    is_counter,
)
from sitegen.parsing.values import MISSING, Notation
from sitegen.storage.file import HEAD_BYTES, InputFile

_DELIMITERS = "\t;,|"
BLANKS = " "  # the delimiter of columns that are lined up with spaces
_TITLE_LINES = 40
_EXAMPLE_ROWS = 12
_NOTATION_ROWS = 200
_UNNAMED = re.compile(r"Unnamed: \d+|index")  # the row numbers that pandas adds
_QUOTED_CELL = re.compile(rb'[,;\t]"(?:[^"]++|"")*+"(?=[,;\t\n]|\Z)')  # which may have line breaks
_ANY_NUMBER = Notation()


@dataclass(frozen=True)
class TableHeader:
    delimiter: str
    header_line: int
    names: tuple[str, ...]  # empty for a column that has none
    rows: list[list[str]]  # the first few
    examples: Examples
    notation: Notation
    roles: Roles


def find_header(file: InputFile) -> TableHeader | None:
    """None if no line looks like the header of a table with numbers in it."""
    if file.is_binary:
        return None
    is_wide = len(file.raw_head) == HEAD_BYTES and file.head.count(b"\n") < 3
    return _header_in(file.sample if is_wide else file.head)


@lru_cache(maxsize=4)  # one reader after another asks about the same file
def _header_in(top: bytes) -> TableHeader | None:
    lines = with_line_feeds(top).split(b"\n", _TITLE_LINES + _NOTATION_ROWS)
    closes_a_cell = len(lines) <= _NOTATION_ROWS and lines[-1].count(b'"') % 2 > top.count(b'"') % 2
    if len(lines) > 3 and not closes_a_cell:
        lines.pop()  # it is empty, or may be cut
    found = _find_header(lines)
    if found is None:
        return None
    index, delimiter = found
    header = split_cells(lines[index].decode().lstrip("# " * (delimiter == BLANKS)), delimiter)
    if len(header) > limits.COLUMNS:
        raise ReadError("too-large", f"has more than the limit of {limits.COLUMNS:,} columns", index + 1)
    names, below = column_names(header), lines[index + 1 :]
    body = b"\n".join(below)
    if f'{delimiter}"'.encode() in body and delimiter != BLANKS:
        below = _QUOTED_CELL.sub(lambda cell: cell[0].replace(b"\n", b" "), body).split(b"\n")
    # Only a comma within a cell, or a date such as 02/03/2026, leaves the notation open.
    is_plain = not (b"/" in body or (b'"' if delimiter == "," else b",") in body)
    rows = list(_data_rows(below, delimiter, _EXAMPLE_ROWS if is_plain else _NOTATION_ROWS))
    likely_decimal = "," if delimiter == ";" else "."
    cells = (cell for row in rows for cell in row)
    notation = Notation() if is_plain else Notation.shown_by(cells, likely_decimal)
    examples = {
        name: [row[at] for row in rows if at < len(row) and row[at].lower() not in MISSING]
        for at, name in enumerate(names)
        if name
    }
    return TableHeader(delimiter, index + 1, names, rows, examples, notation, find_roles(examples, notation))


def required_header(file: InputFile) -> TableHeader:
    """The layout of a file that was recognised as a table."""
    layout = find_header(file)
    if layout is None:
        raise ReadError("syntax", "has no header row")
    return layout


def settled_layout(file: InputFile) -> TableHeader:
    """The layout, with its roles checked against later rows."""
    layout = required_header(file)

    def lines() -> list[bytes]:
        return with_line_feeds(file.sample).split(b"\n")[layout.header_line : -1]

    def cells_of(line: bytes) -> dict[str, str]:
        return dict(zip(layout.names, split_cells(line.decode(), layout.delimiter), strict=False))

    return replace(layout, roles=looking_ahead(layout.roles, layout.examples, lines, cells_of))


def with_line_feeds(text: bytes) -> bytes:
    """Excel for Mac ends lines with CR alone."""
    return text if b"\n" in text else text.replace(b"\r", b"\n")


def split_cells(line: str, delimiter: str) -> list[str]:
    if '"' in line:
        try:
            cells = next(csv.reader([line.strip(" \r")], delimiter=delimiter, skipinitialspace=True))
            return [cell.strip() for cell in cells]
        except csv.Error:
            pass  # a stray CR or an enormous cell: the count of cells will tell
    return line.split() if delimiter == BLANKS else [cell.strip() for cell in line.split(delimiter)]


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """Names without padding. A name that comes again is numbered as pandas does it: loss, loss.1."""
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header):
        name = " ".join((cell if position else cell.lstrip("#\ufeff")).split())
        name = "" if _UNNAMED.fullmatch(name) else name
        names.append(f"{name}.{seen[name]}" if name and seen[name] else name)
        seen[name] += 1
    return tuple(names)


def has_number(cells: Sequence[str]) -> bool:
    return any(cell.isdecimal() or _ANY_NUMBER.is_number(count_in(cell)) for cell in dict.fromkeys(cells))


def _data_rows(lines: Sequence[bytes], delimiter: str, count: int) -> Iterator[list[str]]:
    for line in lines:
        cells = split_cells(line.decode(), delimiter)
        if not line.startswith(b"#") and has_number(cells):
            yield cells
            count -= 1
            if not count:
                return


def _find_header(lines: Sequence[bytes]) -> tuple[int, str] | None:
    """The first row of names with a step among them, or else the likeliest that has numbers below it."""
    best, best_merit = None, (False, 0)
    for index, raw in enumerate(lines[:_TITLE_LINES]):
        line = raw.decode().lstrip("# ")
        is_redrawn = "\r" in line.strip()  # a progress bar
        for delimiter in [mark for mark in _DELIMITERS if mark in line] or [BLANKS]:
            header = split_cells(line, delimiter)
            names = list(filter(None, header))
            if line.startswith(("{", "[")) or is_redrawn or not _are_names(tuple(names)):
                continue
            following = (text for text in lines[index + 1 :] if text.strip(b" \t\r,;") and text[:1] != b"#")
            below = [split_cells(text.decode(), delimiter) for text in islice(following, 3)]
            fits = any(_is_as_wide(row, header, delimiter) and has_number(row) for row in below)
            # A run that has just started has written its header and nothing else.
            if (
                len(names) > 1
                and any(map(is_counter, names))
                and (fits or not (below or delimiter == BLANKS))
            ):
                return index, delimiter
            merit = (any(map(names_a_metric, names)) and not has_number(names), len(names))
            if fits and merit > best_merit and (delimiter != BLANKS or len(names) == 1):
                best, best_merit = (index, delimiter if len(header) > 1 else "\t"), merit
        if re.search('[,;\t]"', line) and line.count('"') % 2:
            break  # a cell of text goes on in the next line, whose words are no names
    return best


@lru_cache(maxsize=64)  # the tables of a tree share a few headers
def _are_names(cells: tuple[str, ...]) -> bool:
    """Some may be numbers, as in `epoch,loss,0.5` for the accuracy at a threshold."""
    return (
        bool(cells) and not has_number(cells[:1]) and 2 * sum(map(_ANY_NUMBER.is_number, cells)) < len(cells)
    )


def _is_as_wide(row: Sequence[str], header: Sequence[str], delimiter: str) -> bool:
    if delimiter == BLANKS and len(header) > 1:
        return len(row) == len(header)
    return min(2, len(header)) <= len(row) and not any(row[len(header) :])
