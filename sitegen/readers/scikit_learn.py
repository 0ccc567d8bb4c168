"""scikit-learn's classification report, as pandas saves it: with a row for each class, or a column."""

from __future__ import annotations

import csv

from sitegen import limits
from sitegen.model import Score
from sitegen.parsing.contract import Match, ParseResult, Reader
from sitegen.parsing.evaluations import finite
from sitegen.parsing.results import known_results
from sitegen.storage.file import InputFile

_WHOLES = ("accuracy", "macro avg", "micro avg", "weighted avg")
_MEASURES = ("precision", "recall", "f1-score")


def _recognise(file: InputFile) -> Match | None:
    scores = _read(file).scores if b"macro avg" in file.head and b"f1-score" in file.head else []
    results = known_results((score.metric, score.value) for score in scores)
    return Match("scores", results=results) if scores else None


def _read(file: InputFile) -> ParseResult:
    """Return the scores over all classes, under the names that the same report has as JSON."""
    header, *rows = csv.reader(file.text(limits.CONFIG_BYTES).splitlines() or [""])
    found: dict[str, Score] = {}
    for line, row in enumerate(rows, 2):
        for column, cell in zip(header[1:], row[1:], strict=False):
            whole, measure = (row[0], column) if column in _MEASURES else (column, row[0])
            if whole in _WHOLES and measure in _MEASURES and (value := finite(cell)) is not None:
                name = whole if whole == "accuracy" else f"{whole}/{measure}"
                if name in found and whole != "accuracy":
                    return ParseResult()  # several reports in one table
                found.setdefault(name, Score(file.stem, name, value, file.source(line)))
    return ParseResult(scores=list(found.values()))


READER = Reader("sklearn-report", ("*.csv",), _recognise, read=_read)
