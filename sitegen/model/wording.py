"""Numbers, lists and names as they read in a sentence or a table."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from statistics import median

from sitegen.model import CODE_CLOSE, CODE_OPEN, Param, Status

DASH = "–"
MINUS = "−"
STATUS_WORDS: dict[Status, str] = {"oom": "out of memory", "timeout": "timed out"}
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_MARKED = re.compile(f"{CODE_OPEN}(.*?){CODE_CLOSE}")


def code(name: str) -> str:
    """Mark a name from the user's files inside a sentence. A tracker's id is cut, as a commit's is."""
    name = name[:8] if len(name) == 32 and not name.strip("0123456789abcdef") else name
    return f"{CODE_OPEN}{_CONTROL.sub(' ', name)}{CODE_CLOSE}"


def pieces(sentence: str) -> list[tuple[str, bool]]:
    """The stretches of a sentence, each with whether it is a marked name."""
    return [(text, bool(index % 2)) for index, text in enumerate(_MARKED.split(sentence)) if text]


def plain(sentence: str) -> str:
    return sentence.replace(CODE_OPEN, "").replace(CODE_CLOSE, "")


def after(opening: str, sentence: str) -> str:
    """Return a sentence as the rest of another."""
    return f"{opening}, {sentence[:1].lower()}{sentence[1:]}"


def decimals_for(value: float, digits: int = 4) -> int:
    """How many decimals show a value to about `digits` significant digits."""
    return max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else 0


def decimals_in(value: float) -> int:
    """How many decimals a value has, up to 12."""
    return len(f"{value:.12f}".partition(".")[2].rstrip("0"))


def number(value: float | None, decimals: int | None = None) -> str:
    """Four significant digits, or the given decimals so that a column lines up."""
    if value is None:
        return DASH
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "∞" if value > 0 else f"{MINUS}∞"
    if value and not 1e-4 <= abs(value) < 1e12:
        return re.sub(r"\.?0*e\+?(-?)0*", r"e\1", f"{value:.3e}").replace("-", MINUS)
    text = f"{value:,.{decimals_for(value) if decimals is None else decimals}f}"
    if decimals is None and "." in text:
        text = text.rstrip("0").rstrip(".")
    return text.replace("-", MINUS if text.strip("-0.,") else "")


def in_column(value: float | None, decimals: int | None) -> str:
    """Return a number with its column's decimals, unless those would give it too few digits or too many."""
    if value and decimals and abs(value) >= 10.0 ** (6 - decimals) and decimals > 3:
        return number(value)
    if value and decimals is not None and abs(value) < 10.0 ** (2 - decimals):
        return number(value, decimals if math.isclose(round(value, decimals), value) else None)
    return number(value, decimals)


def signed(value: float, decimals: int | None = None) -> str:
    text = number(value, decimals)
    return f"+{text}" if value > 0 and text.strip("0.") else text


def percent(fraction: float) -> str:
    """A part is never rounded to all or to nothing."""
    if 0 < fraction < 0.0005 or 0.9995 <= fraction < 1:
        return "under 0.1%" if fraction < 0.5 else "over 99.9%"
    return f"{number(fraction * 100, 1 if abs(fraction) < 0.0995 or 0.995 <= fraction < 1 else 0)}%"


def with_unit(text: str, unit: str) -> str:
    return f"{text}{unit}" if unit in ("", "%") else f"{text} {unit}"


def titled(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def step(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else f"{value:g}"


def duration(seconds: float) -> str:
    minutes, hours = round(seconds / 60), round(seconds / 3600)
    if seconds < 90:
        return f"{seconds:.0f} s"
    if minutes < 60:
        return f"{minutes} min"
    return f"{minutes // 60} h {minutes % 60} min" if hours < 48 else f"{hours // 24} d {hours % 24} h"


def count(amount: float, noun: str, plural: str = "") -> str:
    return f"{step(amount)} {noun if amount == 1 else plural or plural_of(noun)}"


def plural_of(noun: str) -> str:
    return noun + ("es" if noun.endswith("tch") else "s")


def listing(items: Sequence[str], most: int = 3) -> str:
    """a, b and c; or a, b, c and 5 more."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most + 1 else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def names(items: Sequence[str], most: int = 3) -> str:
    return listing([code(name) for name in items], most)


def setting(value: Param) -> str:
    """A parameter's value in full."""
    if isinstance(value, list):
        return f"[{', '.join(map(setting, value))}]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(value) or '""'


def short_setting(value: Param, width: int = 44) -> str:
    """A long path keeps its end, which is the part that tells. Other text keeps both ends."""
    text = setting(value)
    return f"…{text[1 - width :]}" if len(text) > width and "/" in text else shortened(text, width)


def shortened(name: str, width: int = 40) -> str:
    """Both ends stay, since runs are numbered at the start or told apart at the end."""
    return name if len(name) <= width else f"{name[: width // 2]}…{name[1 - width // 2 :]}"


def plus_minus(spread: float, decimals: int) -> str:
    """Return ± 0.02, and never ± 0.00 for 0.004."""
    is_lost = 1e-9 < spread < 0.5 / 10**decimals
    return f"± {number(spread, decimals_for(spread, 1) if is_lost else decimals)}"


def shared_decimals(values: Iterable[float | None]) -> int:
    """Enough for four digits of the usual value, less any that are zero throughout."""
    known = [value for value in values if value and math.isfinite(value)]
    decimals = min(8, decimals_for(median(map(abs, known)))) if known else 0
    while decimals and all(round(value, decimals - 1) == round(value, decimals) for value in known):
        decimals -= 1
    return decimals
