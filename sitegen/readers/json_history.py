"""Curves in one JSON document: a list of records, or a list of values for each metric, as in Keras."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sitegen import limits
from sitegen.readers.base import Claim, Reader, Reading, Refusal, Tier
from sitegen.readers.cells import Notation
from sitegen.readers.columns import curves_claim, find_roles, names_a_metric, why_not_metrics
from sitegen.readers.config_file import is_config_name, other_kind
from sitegen.readers.documents import KeyLines, load_document
from sitegen.readers.input import InputFile, decode
from sitegen.readers.records import (
    SETTINGS_KEYS,
    Record,
    RecordParser,
    examples_of,
    has_record_per_line,
    record_in,
)
from sitegen.readers.results import read_results

# [{"epoch": 1, "loss": 0.9}, …
_FIRST_RECORD = re.compile(rb"\s*+\[\s*+(\{(?:[^{}]|\{[^{}]*+\})*+\})")
# {"loss": [0.9, 0.7, …
_LIST_OF_NUMBERS = re.compile(rb'"([^"\n]{1,200}+)":\s*+\[\s*+(?:[-\d]|NaN)')
_OPENS_WITH_LIST = re.compile(rb'\s*+(?:\{\s*+"[^"\n]{1,200}+":\s*+){1,2}\[')
_EXAMPLE_RECORDS = 40


def is_history(file: InputFile) -> bool:
    return isinstance(_recognise(file), Claim)


def _recognise(file: InputFile) -> Claim | Refusal | None:
    if is_config_name(file.name) or other_kind(file.name) or has_record_per_line(file):
        return None
    if opening := _FIRST_RECORD.match(file.head):
        first = record_in(opening[1]) or {}
    else:
        names = map(decode, _LIST_OF_NUMBERS.findall(file.head if file.head.lstrip()[:1] == b"{" else b""))
        first = {name: 0 for name in names if "class" not in name}
        # Results hold lists too, such as a score for each fold, but seldom first and seldom of losses.
        has_curve = _OPENS_WITH_LIST.match(file.head) or any("loss" in name.lower() for name in first)
        if not (has_curve and any(map(names_a_metric, first))):
            return None
    examples = examples_of([first])
    roles = find_roles(examples, Notation())
    if reason := why_not_metrics(roles, examples, file.name):
        return Refusal(reason)
    if roles.unit == "row" and roles.text:
        return Refusal("a list of records with no step or epoch")
    return curves_claim(roles, examples)


def _read(file: InputFile) -> Reading:
    document = load_document(file, limits.DOCUMENT_BYTES)
    if isinstance(document, dict):
        records, reading = _transposed(_lists_in(document)), read_results(file, document)
    else:
        records, reading = [record for record in document if isinstance(record, dict)], Reading()
    roles = find_roles(examples_of(records[:_EXAMPLE_RECORDS]), Notation())
    lines = KeyLines(file)
    numbered = [(lines.next(next(iter(record), "")), record) for record in records]
    reading.extend(RecordParser(file, roles).take(numbered))
    return reading


def _transposed(lists: Iterable[tuple[str, list[Any]]]) -> list[Record]:
    records: defaultdict[int, Record] = defaultdict(dict)
    for name, values in lists:
        for index, value in enumerate(values):
            records[index][name] = value
    return list(records.values())


def _lists_in(document: Record) -> Iterator[tuple[str, list[Any]]]:
    """At the top, or one level down as in {"train": {"loss": […]}}."""
    for name, value in document.items():
        if isinstance(value, list):
            yield name, value
        elif isinstance(value, dict) and name not in SETTINGS_KEYS:
            yield from ((f"{name}/{key}", item) for key, item in value.items() if isinstance(item, list))


READER = Reader("json-history", ("*.json", "*.jsonl"), _recognise, read=_read, tier=Tier.GENERAL)
