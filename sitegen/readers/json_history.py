"""Curves in one JSON document: a list of records, or a list of values for each metric, as in Keras."""

from __future__ import annotations

import re
from itertools import zip_longest
from typing import Any

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.readers.base import Claim, Reader, Reading, Refusal, Tier
from sitegen.readers.cells import Notation
from sitegen.readers.columns import curves_claim, find_roles, names_a_metric, why_not_metrics
from sitegen.readers.config_file import is_config_name, other_kind
from sitegen.readers.documents import KeyLines, load_document
from sitegen.readers.input import InputFile, decode
from sitegen.readers.records import Record, RecordParser, examples_of, has_record_per_line, record_in

# [{"epoch": 1, "loss": 0.9}, …
_FIRST_RECORD = re.compile(rb"\s*+\[\s*+(\{(?:[^{}]|\{[^{}]*+\})*+\})")
# {"loss": [0.9, 0.7, …
_LIST_OF_NUMBERS = re.compile(rb'"([^"\n]{1,200}+)":\s*+\[\s*+(?:[-\d]|NaN)')
_OPENS_WITH_LIST = re.compile(rb'\s*+\{\s*+"[^"\n]{1,200}+":\s*+\[')
_EXAMPLE_RECORDS = 40


def is_history(file: InputFile) -> bool:
    return isinstance(_recognise(file), Claim)


def _recognise(file: InputFile) -> Claim | Refusal | None:
    if is_config_name(file.name) or other_kind(file.name) or has_record_per_line(file):
        return None
    if opening := _FIRST_RECORD.match(file.head):
        first = record_in(opening[1]) or {}
    elif _OPENS_WITH_LIST.match(file.head):
        first = {decode(name): 0 for name in _LIST_OF_NUMBERS.findall(file.head)}
        if not any(map(names_a_metric, first)):
            return None
    else:
        return None
    examples = examples_of([first])
    roles = find_roles(examples, Notation())
    if reason := why_not_metrics(roles, examples, file.name):
        return Refusal(reason)
    if roles.unit == "row" and roles.text:
        return Refusal("a list of records with no step or epoch")
    return curves_claim(roles, examples)


def _read(file: InputFile) -> Reading:
    records = _records(load_document(file, limits.DOCUMENT_BYTES))
    if not records:
        raise ReadError("syntax", "holds no list of values")
    roles = find_roles(examples_of(records[:_EXAMPLE_RECORDS]), Notation())
    lines = KeyLines(file, limits.DOCUMENT_BYTES)
    numbered = [(lines.next(next(iter(record), "")), record) for record in records]
    return RecordParser(file, roles).take(numbered)


def _records(document: Any) -> list[Record]:
    if isinstance(document, list):
        return [record for record in document if isinstance(record, dict)]
    lists = {name: values for name, values in document.items() if isinstance(values, list)}
    return [dict(zip(lists, values, strict=True)) for values in zip_longest(*lists.values())]


READER = Reader("json-history", ("*.json",), _recognise, read=_read, tier=Tier.GENERAL)
