"""Numbers, quantities and times, as tables and consoles write them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from unicodedata import normalize

from sitegen.model import Params
from sitegen.parsing.documents import parse_scalar

MISSING = frozenset({"", "-", "--", "–", "—", "?", "na", "n/a", "[n/a]", "#n/a", "<na>", "none", "null"})

# tensor(0.52, device='cuda:0')   np.float32(0.52)   [0.001]   tf.Tensor(0.52, shape=(), dtype=float32)
_WRAPPED = re.compile(r"(?:[\w.]{1,20}+\(\[?|\[)([^\s,()\[\]]++)(?:\]|\]?(?:, \w++=.*)?\))")
# 1,234.5   1.234,5 ms   12 345   97.1%   $3.20   3.2 it/s   21.02K   169.20GiB(94.87%)
_QUANTITY = re.compile(
    r"[$€£]? ?(?P<sign>[-+]?)[$€£]?(?P<digits>[.,]?\d(?:[\d.,]|[ '’](?=\d{3}))*+)(?P<power>[eE][-+]?\d++)?"
    r" ?(?P<unit>(?:[^\W\d_]|[%°/$€£]){0,16})(?:\([\d.]++%\))?"
)
# 0.91 ± 0.02   91.2% +/- 0.4%   0.91 (±0.02): a mean, and its spread
# 0.91 (0.02)   0.91 [0.88, 0.93]   0.91 (95% CI 0.88-0.93) do not say what theirs is; 450 (90%) is a count
SPREAD = re.compile(
    r"(?!-?\d++ ?[(\[]\d)(-?[\d.,]++%?) ?(?:\(?(?:±|\+/?-|\$?\\pm\$?) ?(\d++(?:[.,]\d++)?)%?\)?"
    r"|[(\[](?:95% CI:? )?-?\d[\d.]*+%?(?: ?(?:[-–,;]|to) ?-?\d[\d.]*+%?)?[)\]])"
)
_DURATION = re.compile(r"(?:(\d++) days?,? )?(\d++):(\d\d)(?::(\d\d))?([.,]\d++)?")  # 1:02:03.5, or 02:03
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"}
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a little over one, or over a thousand
_EXPONENTS = {"k": "e3", "K": "e3", "M": "e6", "B": "e9", "G": "e9", "T": "e12"}
_SECONDS = {"us": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0}
_BYTES = {"B": 1.0, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}
_BYTES |= {"KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30, "TiB": 2.0**40}
_COUNT = "counts such as 5K"  # the unit of a number with a suffix
_CONSOLE_UNITS = frozenset({"", "%", "TFLOPS", _COUNT, *_SECONDS, *_BYTES})
_MAX_NUMBER = 200

# 2026/03/02 10:00:00,123   02.03.2026 10:00   3/2/2026 1:00:00 PM   2026-03-02_10-00-00
_DATE = re.compile(r"(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?:[ T_,]{1,2}\d\d?[-:]\d\d.{0,30})?")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
# Mon Mar  2 10:00:00 2026   March 2, 2026   02-Mar-26 10:00
_WORDED_DATE = re.compile(
    rf"(?i)(?:[a-z]{{3,9}},? )?(?:\d\d?[- ]{_MONTH}[- ]\d\d|{_MONTH} +\d\d?\b.{{0,25}}\d{{4}}).{{0,30}}"
)
_DASHED_TIME = re.compile(r"[ T_](\d\d)-(\d\d)-(\d\d)")  # _10-00-00
_NO_TIME = "is not a time; write it as 2026-03-02 10:00:00"
_EARLIEST_CLOCK_S = 9e8  # in 1998; a smaller number is a duration
_LATEST_CLOCK_S = 9e9
_EXCEL_DAYS = (40_000, 55_000)  # from 2009 to 2050
_EXCEL_DAY_OF_1970 = 25_569

# 2026-05-19 19:35:09,501   2025-11-20T14:55:23+08:00
_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[-+]\d\d:?\d\d)?", re.ASCII)
_US_STAMP = re.compile(r"(\d\d)/(\d\d)(?:/(\d{4}))? (\d\d:\d\d:\d\d)", re.ASCII)  # 08/31/2024 14:37:26
# --training.steps=10   --config qwen3_14b   --compile.enable
_FLAG = re.compile(r"(?<!\S)--([\w.-]++)(?:(?:=| (?!--))('[^']*+'|\"[^\"]*+\"|\S++))?")


def is_unit(text: str) -> bool:
    """Return whether a cell holds nothing but a unit: %, (ms) or [GB]."""
    return text.strip("()[]") in _CONSOLE_UNITS - {""}


class CellError(ValueError):
    """The message says what is wrong with a cell, as in "is not a number"."""


@dataclass(frozen=True)
class Notation:
    """How one file writes numbers and dates. `is_guess`: none of its cells shows what 1,234 means."""

    decimal: str = "."
    is_guess: bool = False
    day_first: bool | None = None

    @classmethod
    def shown_by(cls, cells: Iterable[str], likely_decimal: str) -> Notation:
        marks, orders, has_commas = set(), set(), False
        for cell in cells:
            if date := _DATE.fullmatch(cell):
                if len(date[1]) < 4 and max(int(date[1]), int(date[3])) > 12:
                    orders.add(int(date[1]) > 12)
            elif number := _QUANTITY.fullmatch(cell):
                marks.add(decimal_mark(number["digits"]))
                has_commas |= "," in cell
        marks.discard("")
        day_first = orders.pop() if len(orders) == 1 else None
        if len(marks) == 1:
            return cls(marks.pop(), False, day_first)
        return cls(likely_decimal if has_commas and not marks else ".", True, day_first)

    def is_ambiguous(self, cell: str) -> bool:
        number = _QUANTITY.fullmatch(cell) if self.is_guess and "," in cell else None
        return number is not None and not decimal_mark(number["digits"])

    def quantity(self, cell: str, unit_above: str = "") -> tuple[float, str]:
        """Return the number in a stripped cell, and its unit. `unit_above` tells bytes from billions."""
        if self.decimal == "." or "." not in cell:
            try:
                return float(cell), ""
            except ValueError:
                pass
        if len(cell) > _MAX_NUMBER:
            raise CellError("is not a number")
        if wrapped := _WRAPPED.fullmatch(cell):
            return Notation().quantity(wrapped[1])
        if spread := SPREAD.fullmatch(cell):
            return self.quantity(spread[1])
        if duration := _DURATION.fullmatch(cell):
            return _duration_s(duration), "s"
        sign, digits, power, unit = split_quantity(cell)
        is_bytes = unit == "B" and (unit_above in _BYTES or (not unit_above and cell.endswith(" B")))
        if unit in _EXPONENTS and not (power or is_bytes):
            power, unit = _EXPONENTS[unit], _COUNT  # as text, since 8.19 * 1000 is not 8190
        return float(sign + self._plain(digits) + power), unit

    def _plain(self, digits: str) -> str:
        decimal = decimal_mark(digits) or self.decimal
        separator = "," if decimal == "." else "."
        whole, _, fraction = re.sub("[ '’]", "", digits).partition(decimal)
        if (separator in whole and not _GROUPED[separator].fullmatch(whole)) or fraction.strip("0123456789"):
            raise CellError("is not a number")
        return f"{whole.replace(separator, '')}.{fraction}"

    def is_number(self, cell: str) -> bool:
        try:
            self.quantity(cell)
        except CellError:
            return False
        return True

    def moment(self, cell: str) -> tuple[float, bool]:
        """Return seconds since 1970, and whether the zone is known."""
        if cell[4:5] in ("-", "/") or not self.is_number(cell):
            return _seconds(self._datetime(cell))
        count = self.quantity(cell)[0]
        if is_excel_date(cell):
            return round((count - _EXCEL_DAY_OF_1970) * 86400, 3), False
        for per_second in (1, 1e3, 1e6, 1e9):
            if _EARLIEST_CLOCK_S <= count / per_second < _LATEST_CLOCK_S:
                return count / per_second, True
        raise CellError(_NO_TIME)

    def _datetime(self, cell: str) -> datetime:
        cell = _DASHED_TIME.sub(r" \1:\2:\3", cell)
        with suppress(ValueError):
            return datetime.fromisoformat(cell.replace("/", "-"))
        # dateutil would complete "May" or "10:00" with today's date.
        if not ((date := _DATE.fullmatch(cell)) or _WORDED_DATE.fullmatch(cell)):
            raise CellError(_NO_TIME)
        day_first = False
        if date and len(date[1]) < 4:
            first, second, day_first = int(date[1]), int(date[3]), self.day_first is not False
            if self.day_first is None and date[2] != "." and first != second and max(first, second) <= 12:
                raise CellError("may have the day or the month first; write it as 2026-03-02")
        from dateutil import parser

        try:  # A zone counts by its offset alone, since CST is in America, China and Cuba.
            found = parser.parse(cell, dayfirst=day_first, tzinfos=lambda _, offset: offset)
            return found.astimezone(UTC) if found.tzinfo else found
        except (ValueError, OverflowError) as error:
            raise CellError(_NO_TIME) from error


def split_quantity(cell: str) -> tuple[str, ...]:
    """Return the sign, digits, exponent and unit of a quantity, as they are written."""
    found = _QUANTITY.fullmatch(" ".join(normalize("NFKC", cell).replace("−", "-").split()))
    if found is None:
        raise CellError("is not a number")
    if found["unit"] in ("e", "E"):
        raise CellError("is not a whole number: its exponent is cut off")
    return found.groups("")


def number(text: str) -> float | None:
    """Return the number in a console's field, without its unit. There, a comma only marks thousands."""
    try:
        return float(text.removesuffix("%").removesuffix("T") if text[-2:-1].isalpha() else text)  # nan%
    except ValueError:
        pass
    try:
        value, unit = Notation().quantity(text)
        return value if unit in _CONSOLE_UNITS and decimal_mark(split_quantity(text)[1]) != "," else None
    except CellError:
        return None


def is_moment(cell: str) -> bool:
    """Return whether a cell is plainly a date or a reading of the clock, and not a duration."""
    try:
        Notation().moment(cell)
    except CellError:
        return _DATE.fullmatch(cell) is not None
    return not is_excel_date(cell)


def is_excel_date(cell: str) -> bool:
    """Return whether a cell could be a date as a spreadsheet counts it: 46083.5."""
    days = re.fullmatch(r"(\d{5})(?:[.,]\d+)?", cell)
    return days is not None and _EXCEL_DAYS[0] <= int(days[1]) < _EXCEL_DAYS[1]


def converted(value: float, unit: str, wanted: str) -> float:
    for scales in (_SECONDS, _BYTES):
        if unit in scales and wanted in scales:
            return value * scales[unit] / scales[wanted]
    raise CellError(f"is in {unit}, but the cells above it are in {wanted}")


def _seconds(moment: datetime) -> tuple[float, bool]:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), moment.tzinfo is not None


def decimal_mark(digits: str) -> str:
    """Return the decimal mark that a number shows by itself, if it does."""
    last = max(digits.rfind("."), digits.rfind(","))
    if last < 0 or _EITHER.fullmatch(digits):
        return ""
    mark = digits[last]
    return mark if digits.count(mark) == 1 else {".": ",", ",": "."}[mark]


def _duration_s(found: re.Match[str]) -> float:
    seconds = 0
    for part in filter(None, found.group(2, 3, 4)):
        seconds = seconds * 60 + int(part)
    return int(found[1] or 0) * 86400 + seconds + float((found[5] or "0").replace(",", "."))


def stamp(text: str, year: str = "") -> tuple[float | None, bool]:
    """Return the first time stamp in a text and whether it has a zone. `year` fills in a missing one."""
    if found := _ISO_STAMP.search(text):
        written = found[0]
    elif found := _US_STAMP.search(text):
        written = f"{found[3] or year}-{found[1]}-{found[2]} {found[4]}"
    else:
        return None, False
    try:
        return _seconds(datetime.fromisoformat(written))
    except ValueError:
        return None, False


def bar_fields(text: str) -> list[tuple[str, str]]:
    """Return the names and values of `| lm loss: 1.2E+01 | loss scale: 2048.0 |`. A torn one has no value."""
    fields = [field.partition(":") for field in text.split("|") if field.strip()]
    return [(name.strip(), value.strip()) for name, _, value in fields]


def flags(arguments: str) -> Params:
    """Return the long options of a command line."""
    return {
        name.replace("-", "_"): parse_scalar(value.strip("'\"")) if value else True
        for name, value in _FLAG.findall(arguments)
    }
