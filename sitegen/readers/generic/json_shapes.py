"""Brings the many shapes in which JSON holds a table or a list of results down to records."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sitegen.model.metrics import SPLITS, Kind, metric_named, metric_of_file, names_a_metric, words_of
from sitegen.parsing.tables.design import is_position
from sitegen.parsing.tables.json_records import Record
from sitegen.parsing.tables.subjects import (
    FOLD,
    NAME_COLUMNS,
    are_models,
    column_of,
)
from sitegen.readers.generic.histories import DEPTH, histories_in, is_point
from sitegen.readers.generic.json_runs import is_number


def as_records(document: Any, stem: str) -> Any:
    """Return a table in one of pandas' layouts as records, and a bare list under its file's name."""
    if (
        isinstance(document, list)
        and document
        and (isinstance(document[0], int | float) or is_point(document[0]))
    ):
        return {"_".join(word for word in words_of(stem) if names_a_metric(word) or word in SPLITS): document}
    if named := _named_values(document):
        return named
    if isinstance(document, dict) and (named := _named_values(document.get("metrics"))):
        return document | {"metrics": named}
    if isinstance(document, list) and len(document) == 1 and _is_a_result(document[0]):
        return as_records(document[0], stem)
    if isinstance(document, list) and len(document) > 1 and all(map(_is_a_bare_history, document)):
        return {f"{FOLD}{number}": own for number, own in enumerate(document, 1)}
    if _holds_means_and_spreads(document):
        return _with_means(document)
    if not isinstance(document, dict) or not document:
        return document
    columns, rows = document.get("columns"), document.get("data")
    if isinstance(columns, list) and isinstance(rows, list):
        return [dict(zip(map(str, columns), row, strict=False)) for row in rows if isinstance(row, list)]
    parts, name = list(document.values()), column_of(document, NAME_COLUMNS)
    if (metric := metric_of_file(stem)) and _has_a_value_for_each_model(document):
        return {model: {metric: value} for model, value in document.items()}
    if name and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    is_table = all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts)
    name = name if is_table and name and not any(map(names_a_metric, document[name])) else ""
    if is_table and (name or (are_models(parts[0]) and any(map(names_a_metric, document)))):
        turned = {row: {column: part[row] for column, part in document.items()} for row in parts[0]}
        return list(turned.values()) if name else turned
    return document


def _has_a_value_for_each_model(document: Record) -> bool:
    """Return whether a document is such as {"svm": 0.9, "knn": 0.8}, or has a list of numbers for each."""
    values = (own[0] if isinstance(own, list) and own else own for own in document.values())
    is_bare = all(isinstance(value, float) for value in values) and not any(map(names_a_metric, document))
    return is_bare and len(document) > 1 and are_models(document)


def _named_values(records: object) -> Record:
    """Return {"f1": 0.9} for [{"name": "f1", "value": 0.9}], if no name comes twice."""
    if not (isinstance(records, list) and all(isinstance(own, dict) and len(own) == 2 for own in records)):
        return {}
    named = {str(own.get("name", own.get("metric"))): own.get("value") for own in records}
    is_each_once = len(named) == len(records) and all(map(is_number, named.values()))
    return named if is_each_once and any(map(names_a_metric, named)) else {}


def _is_a_bare_history(record: object) -> bool:
    """Return whether a record has only a validated list for each metric, as Keras gives for each fold."""
    if not (isinstance(record, dict) and all(isinstance(own, list) and own for own in record.values())):
        return False
    return any(metric_named(name).split == "valid" for name in record) and bool(histories_in(record))


def _is_a_result(record: object) -> bool:
    """Return whether a list's only record names its model, and so is not the first of a history."""
    return (
        isinstance(record, dict)
        and bool(column_of(record, NAME_COLUMNS))
        and not any(map(is_position, record))
    )


def _holds_means_and_spreads(document: Any) -> bool:
    """Return whether each list of a metric is such as [0.78, 0.01]. No score falls so in two epochs."""
    lists = list(_metric_lists(document))
    if not lists or not all(len(own) == 2 and {*map(type, own)} <= {int, float} for _, own in lists):
        return False
    small = [
        0 <= spread * (2 if metric_named(name).direction > 0 else 5) <= abs(mean)
        for name, (mean, spread) in lists
        if metric_named(name).kind is Kind.QUALITY
    ]
    return 2 * sum(small) > len(small)


def _metric_lists(node: Any, depth: int = 0) -> Iterator[tuple[str, list[Any]]]:
    for name, value in node.items() if isinstance(node, dict) and depth < DEPTH else ():
        if isinstance(value, list) and (metric_named(name).direction or is_position(name)):
            yield name, value
        yield from _metric_lists(value, depth + 1)


def _with_means(node: Record, depth: int = 0) -> Record:
    found: Record = {}
    for name, value in node.items():
        if isinstance(value, list) and len(value) == 2 and isinstance(value[0], float):
            found |= {name: value[0], f"{name} std": value[1]}
        elif isinstance(value, dict) and depth < DEPTH:
            found[name] = _with_means(value, depth + 1)
        else:
            found[name] = value
    return found
