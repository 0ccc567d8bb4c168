"""Names for the columns of an nvidia-smi CSV that has no header, from its units and values."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

UNUSED = "_"

# What most cells of a column look like.
_KINDS = {
    "timestamp": r"\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:.*",  # 2026/06/24 10:26:49.788
    "unix_time": r"1\d{9}(?:\d{3})?(?:\.\d+)?",  # 1764189075
    "pci.bus_id": r"[\dA-F]{4,8}:[\dA-F]{2}:[\dA-F]{2}\.\d",  # 00000000:0C:00.0
    "uuid": r"GPU-[\da-f-]{36}",
    "name": r"(?:NVIDIA|Tesla|GeForce|Quadro|TITAN|GRID|[AH]\d{2,3}\b).*",  # Tesla V100S-PCIE-32GB
    "clocks_event_reasons.active": r"0x[\dA-F]{16}",
    "%": r"\d{1,3} ?%",
    "MiB": r"\d{1,9} ?MiB",
    "W": r"\d{1,5}(?:\.\d{1,9})? ?W",
    "bare": r"\d{1,9}(?:\.\d{1,9})?",
}
_UNITS = ("%", "MiB", "W")
_PLAUSIBLE_TEMPERATURES_C = (10, 110)

Numbers = dict[int, list[float]]  # by the position of the column


def kinds_of_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """For each column, a name if its cells give it away, else its unit, "bare" or UNUSED."""
    kinds = []
    for cells in zip(*rows, strict=True):
        present = [cell for cell in cells if re.search(r"\d|[A-Z]{5}", cell)]
        counts = {
            kind: sum(bool(re.fullmatch(form, cell)) for cell in present) for kind, form in _KINDS.items()
        }
        kinds.append(next((kind for kind, count in counts.items() if count * 2 > len(present)), UNUSED))
    return kinds


def guess_names(rows: Sequence[Sequence[str]], kinds: Sequence[str]) -> list[str]:
    numbers: defaultdict[str, Numbers] = defaultdict(dict)
    for at, kind in enumerate(kinds):
        if kind in (*_UNITS, "bare"):
            cells = [row[at] for row in rows if re.fullmatch(_KINDS[kind], row[at])]
            numbers[kind][at] = [float(cell.rstrip(" %MiBW")) for cell in cells]
    # nvidia-smi's manual, and so nearly everyone, asks for utilization.gpu before utilization.memory.
    guesses = dict(zip(numbers["%"], ("utilization.gpu", "utilization.memory"), strict=False))
    by_size = sorted(numbers["W"], key=lambda at: min(numbers["W"][at]))
    guesses |= zip(by_size, ("power.draw", "power.limit"), strict=False)
    guesses |= _memory_names(numbers["MiB"])
    first_measure = min(guesses, default=len(kinds))
    guesses |= _bare_names(numbers["bare"], first_measure)
    return [guesses.get(at, UNUSED if kind in numbers else kind) for at, kind in enumerate(kinds)]


def _memory_names(columns: Numbers) -> dict[int, str]:
    """Used memory is the one that comes nearest to nothing. The total is the largest, and stays the same."""
    by_size = sorted(columns, key=lambda at: min(columns[at]))
    names = dict(zip(by_size, ("memory.used", "memory.free"), strict=False))
    if len(by_size) > 1:
        used, largest = set(columns[by_size[0]]), set(columns[by_size[-1]])
        if len(by_size) > 2 or len(largest) == 1 or len(largest) * 2 < len(used):
            names[by_size[-1]] = "memory.total"
    return names


def _bare_names(columns: Numbers, first_measure: int) -> dict[int, str]:
    """An index goes round from 0; a column of zeros after the measures is more likely a count of errors."""
    low, high = _PLAUSIBLE_TEMPERATURES_C
    found: dict[str, int] = {}
    for at, values in columns.items():
        size = len(set(values))
        goes_round = size <= 16 and max(values) < 16 and values[size : 2 * size] == values[:size]
        if goes_round and (at < first_measure or size > 1) and len(set(values[:size])) == size:
            found.setdefault("index", at)
        elif all(low <= value <= high for value in values):
            found.setdefault("temperature.gpu", at)
    return {at: name for name, at in found.items()}
