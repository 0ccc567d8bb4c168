"""Score files of Mozilla's translation pipeline: `<dataset>.metrics` and `<dataset>.metrics.json`."""

from __future__ import annotations

import json
import math

from sitegen.errors import ReadError
from sitegen.model import Score
from sitegen.readers.base import Claim, Reader, Reading
from sitegen.readers.input import InputFile

_LINE_METRICS = ("bleu", "chrf", "comet")


def _recognise(file: InputFile) -> Claim | None:
    first_line = file.head.lstrip().partition(b"\n")[0].decode(errors="replace")
    if file.name.endswith(".json"):
        is_ours = any(f'"{name}"'.encode() in file.head for name in _LINE_METRICS) and first_line[:1] != "["
    else:
        is_ours = (
            bool(first_line) and not file.is_binary and not first_line.startswith(("{", "[", "BLEU", "chrF"))
        )
    return Claim("scores") if is_ours else None


def _read(file: InputFile) -> Reading:
    if file.name.endswith(".json"):
        return _read_json(file, file.base_name[: -len(".metrics.json")])
    reading = scores_by_line(file, file.stem, list(enumerate(file.text().split("\n"), 1)))
    if not reading.scores:
        reading.problems.append(
            file.problem("no-scores", "expected a number on each line: BLEU, chrF, COMET")
        )
    return reading


def scores_by_line(
    file: InputFile, dataset: str, lines: list[tuple[int, str]], direction: str = ""
) -> Reading:
    """One float per line: BLEU, chrF, then COMET on 0 to 1 or `skipped`. Other text may follow."""
    reading, position = Reading(), 0
    for number, line in lines:
        text = line.strip()
        try:
            value = None if text == "skipped" else float(text)
        except ValueError:
            if not text[:1].isdigit():
                continue
            # It holds a score's place, so the scores after it keep their names.
            value = None
            reading.problems.append(file.problem("bad-line", f"{text[:40]!r} is not a number", number))
        position += 1
        metric = _LINE_METRICS[position - 1] if position <= len(_LINE_METRICS) else f"score{position}"
        if value is not None:
            value = _percent(value) if metric == "comet" else value
            reading.scores.append(Score(dataset, metric, value, file.source(number), direction=direction))
    return reading


def _read_json(file: InputFile, dataset: str) -> Reading:
    """{"bleu": {"score": 27.0, "details": {"signature": ...}}, "chrf": ..., "comet": ...}"""
    text, reading = file.text(), Reading()
    try:
        table = json.loads(text, parse_int=float)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ReadError("syntax", f"is not valid JSON: {error}", getattr(error, "lineno", 1)) from error
    for metric, entry in table.items() if isinstance(table, dict) else ():
        value = entry.get("score") if isinstance(entry, dict) else entry
        line = text.count("\n", 0, max(0, text.find(json.dumps(metric)))) + 1
        if isinstance(value, int | float):
            details = entry.get("details") if isinstance(entry, dict) else None
            signature = str(details.get("signature", "")) if isinstance(details, dict) else ""
            value = _percent(value) if metric == "comet" else float(value)
            reading.scores.append(Score(dataset, metric, value, file.source(line), signature))
        elif value not in (None, "skipped"):
            reading.problems.append(
                file.problem("bad-line", f"the score of {metric!r} is not a number", line)
            )
    return reading


def _percent(fraction: float) -> float:
    """Moves the decimal point, since 0.8123 * 100 would gain digits that were never logged."""
    return round(fraction * 100, 10) if math.isfinite(fraction) else fraction


READER = Reader("mozilla-metrics", ("*.metrics", "*.metrics.json"), _recognise, read=_read)
