"""Reads the numbers of many similar lines at once.

A line's shape is the line with every digit set to 0. Lines of one shape have their fields at the same
offsets, so a reader parses each shape once, with any tolerant pattern that treats all digits alike, and
the numbers of all its lines are then computed as columns. The results equal `float(text)` exactly: up
to 15 digits and powers of ten up to 22 are exact in a double, so one multiplication or division rounds
correctly. Anything else goes through `float`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from sitegen.model import Floats, Ints

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_PLAIN_NUMBER = re.compile(rb"([-+]?)([0,]*)\.?(0*)(?:[eE]([-+]?)(0{1,3}))?")  # -0,000.00e-00
_EXACT_DIGITS = 15
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])

Span = tuple[int, int]


class ShapedBlock:
    """The lines of a block, grouped by shape. A line is known by its index in the block."""

    def __init__(self, block: bytes) -> None:
        self.data = block
        shapes = block.translate(_DIGITS_TO_ZERO).split(b"\n")
        if block.endswith(b"\n"):
            shapes.pop()
        numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._shape_of_line = np.fromiter(map(numbers.__getitem__, shapes), np.int64, len(shapes))
        self._shapes = list(numbers)
        self._lengths = np.array([len(shape) for shape in self._shapes])[self._shape_of_line]
        self._starts = np.cumsum(self._lengths + 1) - self._lengths - 1

    def __iter__(self) -> Iterator[tuple[bytes, Ints]]:
        """Each shape, with the indices of its lines in order."""
        # The smallest type that fits lets numpy sort by radix.
        order = np.argsort(self._shape_of_line.astype(np.min_scalar_type(len(self._shapes))), kind="stable")
        start = 0
        for shape, size in zip(self._shapes, np.bincount(self._shape_of_line).tolist(), strict=True):
            yield shape, order[start : start + size]
            start += size

    def line(self, index: int) -> bytes:
        start = self._starts.item(index)
        return self.data[start : start + self._lengths.item(index)]

    def texts(self, lines: Ints, span: Span) -> list[bytes]:
        """One field of the given lines, as text."""
        return [self.data[start + span[0] : start + span[1]] for start in self._starts[lines].tolist()]

    def numbers(self, lines: Ints, fields: NumberFields) -> Floats:
        """A row for each of the given lines, which share one shape, and a column for each field."""
        if fields.offsets.size:
            size = (len(self.data) - fields.width + 1, fields.width)
            windows = np.ndarray(size, np.uint8, self.data, strides=(1, 1))
            digits = windows[self._starts[lines]].take(fields.offsets, axis=1) - ord("0")
            whole: Floats = np.add.reduceat(digits * fields.weights, fields.cuts, axis=1)
            result = whole[:, : len(fields.spans)] / fields.divisors
        else:
            whole = result = np.empty((len(lines), len(fields.spans)))
        for position, (column, decimals) in enumerate(fields.scientific, len(fields.spans)):
            power = whole[:, position].astype(np.int64) - decimals
            scale = _POWERS_OF_TEN.take(np.abs(power), mode="clip")
            result[:, column] = np.where(power < 0, result[:, column] / scale, result[:, column] * scale)
            if (inexact := np.abs(power) >= len(_POWERS_OF_TEN)).any():
                result[inexact, column] = self._floats(lines[inexact], fields.spans[column])
        for column in fields.irregular:
            result[:, column] = self._floats(lines, fields.spans[column])
        return result

    def _floats(self, lines: Ints, span: Span) -> list[float]:
        return [float(text.replace(b",", b"")) for text in self.texts(lines, span)]


class NumberFields:
    """How to compute the fields of one shape. Each span must suit `float` once commas are removed."""

    def __init__(self, shape: bytes, spans: Sequence[Span]) -> None:
        self.spans = tuple(spans)
        self.width = max((end for _, end in spans), default=0)
        self.divisors = np.ones(len(spans))
        self.scientific: list[tuple[int, int]] = []  # a field, and the decimals of its mantissa
        self.irregular: list[int] = []  # nan, inf and very long numbers
        mantissas: list[dict[int, float]] = []  # the weight of the digit at each offset
        exponents: list[dict[int, float]] = []
        for column, (start, end) in enumerate(spans):
            number = _PLAIN_NUMBER.fullmatch(shape, start, end)
            digits = [at for at in range(start, number.end(3)) if shape[at] == ord("0")] if number else []
            if not number or not 0 < len(digits) <= _EXACT_DIGITS:
                self.irregular.append(column)
                mantissas.append({start: 0.0})
                continue
            mantissas.append(_place_values(digits, 1))
            sign = -1 if number[1] == b"-" else 1
            self.divisors[column] = sign if number[5] else sign * 10 ** len(number[3])
            if number[5]:
                self.scientific.append((column, len(number[3])))
                exponents.append(_place_values(range(*number.span(5)), -1 if number[4] == b"-" else 1))
        parts = mantissas + exponents
        self.offsets = np.array([offset for part in parts for offset in part], np.int64)
        self.weights = np.array([weight for part in parts for weight in part.values()])
        self.cuts = np.cumsum([0] + [len(part) for part in parts[:-1]])


def _place_values(offsets: Sequence[int], sign: int) -> dict[int, float]:
    return {offset: float(sign * 10**place) for place, offset in enumerate(reversed(offsets))}


def seconds_from_calendar(fields: Floats) -> Floats:
    """Seconds since 1970 from columns of year, month, day, hour, minute and second; NaN if no date."""
    year, month, day, hour, minute, second = fields.T
    valid = (year >= 1970) & (year < 2262) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day - 1
    return np.where(valid, days * 86400 + hour * 3600 + minute * 60 + second, np.nan)
