"""Numbers, time stamps and flags as training programs print them."""

from __future__ import annotations

import re
from datetime import UTC, datetime

from sitegen.model import Params
from sitegen.readers.params import typed

# 9,982   1.213254E+01   21.02K   85.8G   4.23GB   36.12%   169.20GiB(94.87%)   nan
_NUMBER = re.compile(
    r"(?P<digits>[-+]?(?:(?:\d{1,3}(?:,\d{3})++|\d++)(?:\.\d*+)?|\.\d++))"
    r"(?:(?P<exponent>[eE][-+]?\d++)|(?P<suffix>[KMBGT])(?![A-Za-z]))?"
    r"(?: ?(?:%|[KMGT]i?B|m?s|TFLOPS))?(?:\([\d.]++%\))?"
    r"|(?P<word>[-+]?(?i:nan|inf(?:inity)?))(?:%|T)?",
    re.ASCII,
)
_EXPONENTS = {"K": "e3", "M": "e6", "B": "e9", "G": "e9", "T": "e12", None: ""}
# 2026-05-19 19:35:09,501   2025-11-20T14:55:23+08:00
_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[-+]\d\d:?\d\d)?", re.ASCII)
_US_STAMP = re.compile(r"(\d\d)/(\d\d)(?:/(\d{4}))? (\d\d:\d\d:\d\d)", re.ASCII)  # 08/31/2024 14:37:26
# --training.steps=10   --config qwen3_14b   --compile.enable
_FLAG = re.compile(r"(?<!\S)--([\w.-]++)(?:(?:=| (?!--))('[^']*+'|\"[^\"]*+\"|\S++))?")


def number(text: str) -> float | None:
    """The number that a field spells, without its unit."""
    found = _NUMBER.fullmatch(text)
    if not found:
        return None
    digits, exponent, suffix, word = found.groups()
    # A suffix moves the decimal point: 8.19 * 1000 is not 8190.
    return float(word or digits.replace(",", "") + (exponent or _EXPONENTS[suffix]))


def stamp(text: str, year: str = "") -> tuple[float | None, bool]:
    """The first time stamp in a text, and whether it has a zone. `year` completes one that has none."""
    if found := _ISO_STAMP.search(text):
        written = found[0]
    elif found := _US_STAMP.search(text):
        written = f"{found[3] or year}-{found[1]}-{found[2]} {found[4]}"
    else:
        return None, False
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        return None, False
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), moment.tzinfo is not None


def bar_fields(text: str) -> list[tuple[str, str]]:
    """The names and values of `| lm loss: 1.2E+01 | loss scale: 2048.0 |`. A torn field has no value."""
    fields = [field.partition(":") for field in text.split("|") if field.strip()]
    return [(name.strip(), value.strip()) for name, _, value in fields]


def flags(arguments: str) -> Params:
    """The long options of a command line."""
    return {
        name.replace("-", "_"): typed(value.strip("'\"")) if value else True
        for name, value in _FLAG.findall(arguments)
    }
