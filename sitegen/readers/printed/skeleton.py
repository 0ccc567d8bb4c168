"""Takes the numbers out of a line. What is left, its skeleton, is the same each time that a print runs.

In a skeleton the first number is the character FIRST_MARK, the second the one after it, and so on. So
the text can be cut and rewritten, and each mark still says which number it stands for. Numbers with a
point or an exponent have a range of marks of their own.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from sitegen.parsing.line_templates import Span

FIRST_MARK = 0x100000  # `re` compiles a range at once up here, and below U+10000 one character at a time
BAR = "█"
MAX_NUMBERS = 3200  # in one line
_MOST_ALIKE = 400  # numbers after the same text; more are a dump, and the line is read no further
_WHOLE_MARKS, _MARKS = (f"{chr(FIRST_MARK)}-{chr(FIRST_MARK + kinds * MAX_NUMBERS - 1)}" for kinds in (1, 2))

# These match a shape, in which every digit is 0.
TOKEN = re.compile(
    rb"(?=[-+.0|\[nNiI\xe2])(?:"
    # 2026-03-02 10:00:00,123   2026/03/02 10:00:00   03/02/2026 10:00:00
    rb"(?P<stamp>(?:0000[-/]00[-/]00|00/00/0000)[ T_:,-]{1,2}00[-:]00[-:]00(?:[.,]0{1,9})?(?:Z|[-+]00:?00)?"
    rb"(?: [AP]M)?)"
    # 03/02 10:00:00   0:01:23   00:12<03:40   2026-03-02   10.0.0.1
    rb"|(?P<clock>(?:00[-/]00 |0000 )?0{1,3}:00:00(?:[.,]0{1,9})?(?: [AP]M)?"
    rb"|(?<![.0])(?:00|(?<=ETA: )0):00(?![.0])|0000[-/]00[-/]00|00[-/]00[-/]00(?:00)?(?= 00:)"
    rb"|0{1,4}(?:\.0{1,4}){2,4}+)"
    # 45%|████▌     |   [=====>....]   ━━━━━━━━
    rb"|(?P<bar>(?<=%)\|[^|]{0,600}+\||\[[=>.#-][=>.# -]{4,200}+\]|(?:\xe2[\x94-\x96].){3,200}+)"
    rb"|(?P<number>(?:(?<![\w)\]%+-])[-+])?(?:(?:(?<![0,.])0{1,3}(?:,000)++(?![0,]0|0)|0++)(?:\.0++)?|(?<![\w.])\.0++)"
    rb"(?:[eE][-+]?0{1,3}(?!0))?|-?(?<![\w/.])(?:nan|NaN|inf|Inf(?:inity)?)(?![\w/]|\.\w| ?[:=]| time)))"
)
_NO_TEXT = re.compile(f"[#{BAR}\b\ue000-\uf8ff{_MARKS}]")
_PADDING = re.compile("[ \t]{2,}+|\t")
_STAND_INS = {"stamp": "\t", "clock": "\t", "bar": f"\t{BAR}\t"}
_YEAR_FIRST = ((0, 4), (5, 7), (8, 10))
_MONTH_FIRST = ((6, 10), (0, 2), (3, 5))


@cache  # these are slow to compile, so a rule waits for its first use
def marked(pattern: str) -> re.Pattern[str]:
    """Return a pattern for skeletons, in which # stands for any number's mark and § for a whole number's."""
    pattern = pattern.replace("[^#", f"[^{_MARKS}").replace("[/#", f"[/{_MARKS}")
    return re.compile(pattern.replace("#", f"[{_MARKS}]").replace("§", f"[{_WHOLE_MARKS}]"))


MARK = marked("#")


def place(mark: str) -> int:
    """Return which of a line's numbers a mark stands for."""
    return (ord(mark) - FIRST_MARK) % MAX_NUMBERS


def is_whole(mark: str) -> bool:
    return ord(mark) < FIRST_MARK + MAX_NUMBERS


@dataclass(frozen=True)
class Skeleton:
    text: str  # a tab stands for a wide gap, a time or a date
    numbers: tuple[Span, ...]
    stamp: tuple[Span, ...]  # year, month, day, hour, minute and second, or nothing
    half_day: int | None = None  # 0 for AM and 1 for PM


def skeleton_of(shape: bytes) -> Skeleton:
    """Return the skeleton of the lines of one shape, and where their numbers lie."""
    pieces: list[str] = []
    numbers: list[Span] = []
    stamp: tuple[Span, ...] = ()
    half_day, end = None, 0
    seen = Counter[bytes]()
    for token in TOKEN.finditer(shape):
        seen[before := shape[end : token.start()]] += 1
        if seen[before] > _MOST_ALIKE:
            end = len(shape)
            break
        pieces.append(_NO_TEXT.sub("", before.decode(errors="replace")))
        end = token.end()
        if token.lastgroup == "number":
            if len(numbers) == MAX_NUMBERS:
                return Skeleton("", (), ())
            pieces.append(chr(FIRST_MARK + len(numbers) + MAX_NUMBERS * bool(token[0].strip(b"+-0,"))))
            numbers.append(token.span())
        else:
            pieces.append(_STAND_INS[token.lastgroup or ""])
            if token.lastgroup == "stamp" and not stamp:
                stamp, half_day = _stamp_spans(token), {b"AM": 0, b"PM": 1}.get(token[0][-2:])
    pieces.append(_NO_TEXT.sub("", shape[end:].decode(errors="replace")))
    return Skeleton(_PADDING.sub(_gap, "".join(pieces)).strip(), tuple(numbers), stamp, half_day)


def _gap(padding: re.Match[str]) -> str:
    """Return what stands for some white space. That before a number varies with the number's width."""
    return " " if "\t" not in padding[0] and MARK.match(padding.string, padding.end()) else "\t"


def _stamp_spans(token: re.Match[bytes]) -> tuple[Span, ...]:
    date = _YEAR_FIRST if token[0].startswith(b"0000") else _MONTH_FIRST
    hour = token[0].index(b"0", 10)
    clock = [(at, at + 2) for at in (hour, hour + 3, hour + 6)]
    return tuple((token.start() + start, token.start() + end) for start, end in (*date, *clock))
