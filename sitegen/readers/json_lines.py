"""Metrics as one JSON object per line, whatever the file is called."""

from __future__ import annotations

from sitegen.readers.base import LOG_NAMES, Claim, Reader, Refusal, Tier
from sitegen.readers.cells import Notation
from sitegen.readers.columns import curves_claim, find_roles, why_not_metrics
from sitegen.readers.config_file import is_config_name
from sitegen.readers.input import InputFile
from sitegen.readers.records import (
    RecordParser,
    examples_of,
    first_lines,
    first_records,
    has_record_per_line,
    record_in,
    roles_of,
)

_OWN_SUFFIXES = (".jsonl", ".ndjson")


def _recognise(file: InputFile) -> Claim | Refusal | None:
    if b'"' not in file.head or file.head.lstrip().startswith((b"[\n", b"[{")):
        return None
    lines = first_lines(file)
    records = list(filter(None, map(record_in, lines)))
    examples = examples_of(records)
    roles = find_roles(examples, Notation())
    is_pure = bool(records) and len(records) >= len(lines) - 1  # the last line may be cut
    if file.name.endswith(".json"):
        is_ours = has_record_per_line(file) and not is_config_name(file.name)
    else:
        # A console log may print a record or two, and is still a log.
        is_placed = roles.unit != "row" and (len(records) > 2 or 2 * len(records) > len(lines))
        is_ours = is_pure or is_placed or (bool(records) and file.name.endswith(_OWN_SUFFIXES))
    if not is_ours:
        return None
    if reason := why_not_metrics(roles, examples, file.name):
        return Refusal(reason) if file.name.endswith((".json", *_OWN_SUFFIXES)) else None
    return curves_claim(roles, examples)


def _parser(file: InputFile) -> RecordParser:
    return RecordParser(file, roles_of(file, examples_of(first_records(file))))


READER = Reader(
    "json-lines", ("*.jsonl", "*.ndjson", "*.json", *LOG_NAMES), _recognise, parser=_parser, tier=Tier.GENERAL
)
