"""scikit-learn's classification report, as pandas saves it: with a row for each class, or a column."""

from __future__ import annotations

from sitegen.model import Score
from sitegen.parsing.contract import Match, ParseResult, Reader
from sitegen.parsing.results import known_results, report_facts
from sitegen.parsing.tables.header import find_header, required_header
from sitegen.parsing.trial_table import Table
from sitegen.storage.file import InputFile

_WHOLES = ("accuracy", "macro avg", "micro avg", "weighted avg")
_MEASURES = ("precision", "recall", "f1-score")


def _recognise(file: InputFile) -> Match | None:
    may_fit = b"macro avg" in file.head.lower() and find_header(file)
    scores = _read(file).scores if may_fit else []
    results = known_results((score.metric, score.value) for score in scores)
    return Match("scores", results=results) if scores else None


def _read(file: InputFile) -> ParseResult:
    """Return the scores over all classes, under the names that the same report has as JSON."""
    table = Table(file, required_header(file))
    found: dict[str, Score] = {}
    supports = []
    for row in table.rows():
        supports += [(row[table.first], size) for size in row.numbers({"support": "support"}).values()]
        label = next((word for word in map(_word, row.cells.values()) if word in _WHOLES + _MEASURES), "")
        pairs = {own: (label, _word(own)) if label in _WHOLES else (_word(own), label) for own in table.names}
        columns = {
            whole if whole == "accuracy" else f"{whole}/{measure}": own
            for own, (whole, measure) in pairs.items()
            if whole in _WHOLES and measure in _MEASURES
        }
        for name, value in row.numbers(columns).items():
            if name in found and name != "accuracy":
                return ParseResult()  # several reports in one table
            found.setdefault(name, Score(file.stem, name, value, file.source(row.line)))
    facts = report_facts(supports)
    return ParseResult(scores=list(found.values()), problems=table.found.problems, facts=facts)


def _word(cell: str) -> str:
    return cell.lower().replace("f1 score", "f1-score")


READER = Reader("sklearn-report", ("*.csv", "*.tsv"), _recognise, read=_read)
