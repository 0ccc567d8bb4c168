"""StyleGAN's metric-<name>.jsonl, with a line for each snapshot that was evaluated."""

from __future__ import annotations

import re

from sitegen.parsing.contract import Match, ParseResult, Reader
from sitegen.parsing.evaluations import table_at
from sitegen.parsing.tables.columns import Roles
from sitegen.parsing.tables.json_records import Record, RecordParser
from sitegen.storage.file import InputFile

_SNAPSHOT = re.compile(r"network-snapshot-(\d{1,9})\.pkl")  # after so many thousand images


def _recognise(file: InputFile) -> Match | None:
    return Match("curves", run_depth=0) if b'"snapshot_pkl": "network-snapshot-' in file.head else None


def _point(record: Record, _line: int, _parsed: ParseResult) -> Record:
    snapshot = _SNAPSHOT.search(str(record.get("snapshot_pkl")))
    return table_at(record, "results") | {"kimg": int(snapshot[1])} if snapshot else {}


def _parser(file: InputFile) -> RecordParser:
    return RecordParser(file, Roles(step="kimg", unit="step"), "StyleGAN", _point)


READER = Reader("stylegan", ("metric-*.jsonl",), _recognise, parser=_parser)
