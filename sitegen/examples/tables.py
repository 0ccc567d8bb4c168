"""Predictions with a row for each example: CSV, TSV, JSON Lines, or a JSON list."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sitegen.errors import ReadError
from sitegen.examples.outputs import Examples, OutputFile, opened, text_of, unpaired
from sitegen.model.metrics import Kind, metric_named, words_of
from sitegen.model.names import natural_key
from sitegen.storage.file import HEAD_BYTES, plain_name
from sitegen.storage.listing import FileInfo

SUFFIXES = (".csv", ".tsv", ".jsonl", ".json")
Record = dict[str, Any]

# Each is matched against a column's words. The first column that fits is taken.
_ID = re.compile(  # example_id, and not trial_id
    r"(?:(?:example|sample|doc|question|problem|task|item|sentence|segment|image)_)?(?:id|idx|uid|guid|qid|index)"
    r"|file_?name|image|(?:(?:file|image|audio)_)?path"
)
_OUTPUT = re.compile(  # y_pred, predicted_label, model_output
    r"(?:y_|model_)?(?:preds?|predict|predictions?|predicted|hyp|hypothesis|output|response|completion|generat(?:ed|ion))"
    r"(?:_(?:label|class|text|answer))?|mt|translation|y_hat"
)
_REFERENCE = re.compile(  # y_true, gold_label, ground_truth
    r"(?:y_)?(?:refs?|references?|gold|true|truth|ground_truth|gt|actual|expected|target|tgt|trg)"
    r"(?:_(?:label|class|text|answer))?|labels?|answer"
)
_SOURCE = re.compile(r"(?:source|src|input|prompt|question)(?:_text)?|text|sentence")
_IS_RIGHT = re.compile(r"(?:is_)?correct|passed")
_STEP = re.compile(r"(?:global_)?step|epoch|(?:training_)?iter(?:ation)?")
_FEWEST_ROWS = 20  # with fewer, ids and scores are more likely those of folds or classes
_TRUTH = {"true": 1.0, "false": 0.0}
_JSON_KEY = re.compile(r'"(\w{1,60})"\s*+:')


def holds_predictions(entry: FileInfo, is_named_so: bool) -> bool:
    """Return whether a table has outputs beside references, or has ids and scores of outputs.

    A data set has labels and perhaps scores too, but no outputs, and `is_named_so` is false.
    """
    try:
        head = opened(entry).head.decode(errors="replace")
    except ReadError:
        return False
    header = head.partition("\n")[0]
    if _is_json(entry):
        is_list = re.match(r"\s*+\[\s*+\{", head) or re.fullmatch(r"\s*+\{.*\}\s*+", header)
        names = _JSON_KEY.findall(head.partition("}\n")[0]) if is_list else []
    else:
        names = [name.strip('" ') for name in header.split(_delimiter(header))]
    if _column(names, _STEP):
        return False
    if _column(names, _OUTPUT) and _column(names, _REFERENCE):
        return True
    is_long = head.count("\n") >= _FEWEST_ROWS or entry.size > HEAD_BYTES
    is_named_so |= bool(_column(names, _IS_RIGHT) or _column(names, _OUTPUT))
    return is_named_so and is_long and "bbox" not in names and bool(_column(names, _ID) and _metrics(names))


def read_table(output: OutputFile) -> Examples:
    rows = list(records(output.entry))
    names = list(rows[0][1]) if rows else []
    id_name = _column(names, _ID)
    rows = in_order_of_ids(rows, id_name) if id_name else rows

    def texts(name: str) -> list[str]:
        return [cell_text(_cell(row, name, line)) for line, row in rows] if name else []

    found = Examples(texts(_column(names, _OUTPUT)), [], texts(_column(names, _SOURCE)), texts(id_name))
    references = texts(_column(names, _REFERENCE))
    if output.references:  # the file's own label is then the predicted one
        found.outputs = found.outputs or references
        references = _references(output.references[0], found)
    found.references = [references] if references else []
    for name, metric in _metrics(names).items():
        found.values[metric] = [number(_cell(row, name, line), name, line) for line, row in rows]
    return found


def records(entry: FileInfo) -> Iterator[tuple[int, Record]]:
    """Yield each row with its line."""
    text, line = text_of(entry), 1
    try:
        if not _is_json(entry):
            reader = csv.DictReader(io.StringIO(text), delimiter=_delimiter(text.partition("\n")[0]))
            reader.fieldnames = [name.strip() for name in reader.fieldnames or ()]
            for row in reader:
                line = reader.line_num
                if None in row:
                    raise unpaired("has a row with more cells than its header", line)
                if any(cell and cell.strip() for cell in row.values()):
                    yield line, row
        elif text.lstrip().startswith("["):
            yield from ((1, _record(row, 1)) for row in json.loads(text))
        else:
            for line, written in enumerate(text.split("\n"), 1):
                if written.strip():
                    yield line, _record(json.loads(written), line)
    except (csv.Error, ValueError, RecursionError) as error:
        raise ReadError("syntax", f"has a row that cannot be read: {error}", line) from error


def in_order_of_ids(rows: list[tuple[int, Record]], name: str) -> list[tuple[int, Record]]:
    """Return the rows in an order that all runs share, however each wrote them."""
    by_id: dict[str, tuple[int, Record]] = {}
    for line, row in rows:
        first = by_id.setdefault(cell_text(_cell(row, name, line)), (line, row))
        if first[1] is not row:
            raise unpaired(f"has the {name} of line {first[0]} again", line)
    return [by_id[own] for own in sorted(by_id, key=natural_key)]


def cell_text(value: object) -> str:
    """Return a cell as text. A label is the same as 1, "1" and 1.0."""
    if isinstance(value, list) and len(value) == 1:
        return cell_text(value[0])
    is_plain = isinstance(value, str) and not (len(value) == 1 and value.isspace())  # a space may be a label
    text = str(value).strip() if is_plain else json.dumps(value, ensure_ascii=False)
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def number(value: object, name: str, line: int) -> float:
    try:
        found = float(_TRUTH.get(text := str(value).strip().lower(), text))
    except ValueError:
        found = math.nan
    if not math.isfinite(found):
        raise unpaired(f"has a value of '{name}' that is no number", line)
    return found


def _references(entry: FileInfo, found: Examples) -> list[str]:
    """Return the references for some outputs from a table of their own, by id or else by row."""
    rows = list(records(entry))
    names = list(rows[0][1]) if rows else []
    id_name, name = _column(names, _ID), _column(names, _REFERENCE)
    if not name:
        raise unpaired(f"has its references in {entry.relative}, which has no column such as 'label'")
    if len(rows) != len(found):
        raise unpaired(f"has {len(found):,} examples, but {entry.relative} has {len(rows):,}")
    if found.ids and id_name:
        by_id = {cell_text(row.get(id_name)): (line, row) for line, row in rows}
        if by_id.keys() != set(found.ids):
            raise unpaired(f"has other ids than {entry.relative}")
        rows = [by_id[own] for own in found.ids]
    elif found.ids:
        raise unpaired(f"has ids, but {entry.relative} has none")
    return [cell_text(row.get(name)) for _, row in rows]


def _record(value: object, line: int) -> Record:
    if not isinstance(value, dict):
        raise unpaired("has a row that is no JSON object", line)
    return value


def _cell(row: Record, name: str, line: int) -> object:
    if row.get(name) is None:
        raise unpaired(f"has a row without '{name}'", line)
    return row[name]


def _column(names: Iterable[str], pattern: re.Pattern[str]) -> str:
    return next((name for name in names if pattern.fullmatch("_".join(words_of(name)))), "")


def _metrics(names: Iterable[str]) -> dict[str, str]:
    """Return the metric of each column that holds one. Beside a prediction, `score` is its confidence."""
    names = list(names)
    is_classifier = _column(names, _OUTPUT) and _column(names, re.compile(r"(?:\w+_)?labels?|y_true"))
    metrics = {name: name for name in names if metric_named(name).kind is Kind.QUALITY and len(name) < 40}
    metrics = {name: name for name in metrics if name.lower() != "score" and not _ID.fullmatch(name)}
    if not is_classifier:
        metrics |= {name: "score" for name in names if name.lower() == "score"}
    return metrics | {name: "accuracy" for name in [_column(names, _IS_RIGHT)] if name}


def _is_json(entry: FileInfo) -> bool:
    return plain_name(entry.relative).lower().endswith((".json", ".jsonl"))


def _delimiter(header: str) -> str:
    return max(",\t;", key=header.count)
