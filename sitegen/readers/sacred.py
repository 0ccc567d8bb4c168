"""A folder of Sacred's FileStorageObserver: run.json, and the curves in metrics.json and info.json.

Its config.json is an ordinary config file, and its cout.txt an ordinary printed log.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.model import Event, Score, Status
from sitegen.parsing.contract import Match, ParseResult, Reader, Role, Skip
from sitegen.parsing.documents import KeyLines, load_document
from sitegen.parsing.endings import ending_in
from sitegen.parsing.points import Points
from sitegen.parsing.results import is_result
from sitegen.storage.file import InputFile

_ROLES: dict[str, Role] = {"run.json": "status", "metrics.json": "curves", "info.json": "curves"}
_CURVE = re.compile(rb'\s*+\{\s*+"[^"]++": \{\s*+"steps": \[[\d,\s]*+\],\s*+"timestamps"')  # with no run.json
# RUNNING is left out, since a run that was killed says so for ever.
_STATUSES: dict[str, Status] = {
    "COMPLETED": "completed",
    "FAILED": "failed",
    "INTERRUPTED": "interrupted",
    "TIMEOUT": "timeout",
    "QUEUED": "pending",
}


def _recognise(file: InputFile) -> Match | Skip | None:
    run = file if file.name == "run.json" else file.sibling("run.json")
    if not (run.exists and all(key in run.head for key in (b'"artifacts"', b'"command"', b'"experiment"'))):
        return Match("curves") if file.name == "metrics.json" and _CURVE.match(file.head) else None
    if file.head.strip() == b"{}":
        return Skip("a file of Sacred's in which nothing was logged")
    if file.name == "info.json" and b"[" not in file.head:
        return None  # it may hold final results
    if file.name == "info.json" and _has_metrics(file.sibling("metrics.json")):
        return Skip("metrics.json has this run's curves")
    return Match(_ROLES[file.name], run_depth=0)


def _has_metrics(file: InputFile) -> bool:
    return file.exists and b'"steps"' in file.head


def _read(file: InputFile) -> ParseResult:
    table = load_document(file, limits.DOCUMENT_BYTES)
    if not isinstance(table, dict):
        raise ReadError("syntax", "holds no JSON object")
    lines, parsed = KeyLines(file), ParseResult(facts={"tool": "Sacred"})
    if file.name == "run.json":
        source = file.source(lines.next("result"))
        parsed.scores += [
            Score("final", name, value, source) for name, value in _results(table.get("result"))
        ]
        if status := _STATUSES.get(word := str(table.get("status"))):
            ending = Event("status", file.source(lines.next("status")), word, status)
            parsed.events.append(_with_cause(ending, file, table.get("fail_trace")))
        return parsed
    for name, steps, values in _curves(table):
        points, line = Points(), lines.next(name)
        for step, value in zip(map(_number, steps), map(_number, values), strict=False):
            if step is not None and abs(step) < 1e15 and value is not None:
                points.add(line, step, {name: value})
        parsed.rows += points.take_rows(unit="row" if isinstance(steps, range) else "step")
    return parsed


def _results(returned: object) -> Iterator[tuple[str, float]]:
    """Yield what an experiment returned: 0.8, {"f1": 0.8} or {"mae": {"score": 6.9}}."""
    named = returned if isinstance(returned, dict) and _number(returned) is None else {"result": returned}
    for name, own in islice(named.items(), limits.COLUMNS):
        value = _number(own.get("score", own) if isinstance(own, dict) else own)
        if value is not None and is_result(name):
            yield name, value


def _with_cause(ending: Event, file: InputFile, trace: object) -> Event:
    """Return the ending, with the first error in the traceback. Sacred's own may follow as it cleans up."""
    lines = trace if isinstance(trace, list) else []
    first = list(takewhile(lambda line: "During handling of the above" not in line, map(str, lines)))
    last = "".join(first[-1:]).strip()
    error = ending_in(file, last.partition("\n")[0].encode(errors="replace"), ending.source.line)
    if last.startswith("SystemExit"):  # Sacred calls that a failure, whatever the code
        return replace(ending, text=last[:100], cause="SystemExit")
    return replace(error, kind="status") if error and error.kind == "end" else ending


def _curves(table: Mapping[str, Any]) -> Iterator[tuple[str, list[Any] | range, list[Any]]]:
    """Yield the name, steps and values of each curve."""
    for name, entry in table.items():
        if isinstance(entry, dict):  # "loss": {"steps": [0, 1], "values": [0.9, 0.7]}
            steps, values = entry.get("steps"), entry.get("values")
        else:  # "loss": [0.9, 0.7], and from PyMARL "loss_T": [1026, 21195]
            steps, values = table.get(f"{name}_T"), entry
        if isinstance(values, list) and not (name.endswith("_T") and name[:-2] in table):
            yield name, steps if isinstance(steps, list) else range(1, len(values) + 1), values


def _number(value: object) -> float | None:
    """Return a number, which for one of numpy's is stored as {"py/object": "numpy.float64", "value": 0.5}."""
    value = value.get("value") if isinstance(value, dict) else value
    return float(value) if isinstance(value, float) or (type(value) is int and abs(value) < 1e300) else None


READER = Reader("sacred", tuple(_ROLES), _recognise, read=_read)
