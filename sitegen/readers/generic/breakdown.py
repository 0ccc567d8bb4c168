"""One model's results with a row for each subject, case or class: `subject,accuracy`. Their means count."""

from __future__ import annotations

import math
import re
from statistics import fmean

from more_itertools import all_unique

from sitegen.model import Score, wording
from sitegen.model.metrics import SPLITS, Kind, metric_named, words_of
from sitegen.parsing.contract import Match, ParseResult, Reader, Tier
from sitegen.parsing.tables.columns import plain
from sitegen.parsing.tables.header import TableHeader, find_header, required_header
from sitegen.parsing.tables.subjects import FOLD, NAME_COLUMNS, SEED, column_of, sums_up_numbered_rows
from sitegen.parsing.trial_table import Table
from sitegen.storage.file import InputFile

_PEOPLE = ("subject", "participant", "patient")  # each is held out in turn, as a fold is
_PARTS = "|".join([*_PEOPLE, "case", "image", "class", "scene", "video", "language", "domain", "horizon"])
_PART = re.compile(rf"(?:test)?({_PARTS})(?:id|name|no|idx)?")
_CLUE = re.compile(_PARTS.encode())
_HEADER_BYTES = 500
_MAX_BYTES = 2_000_000


def _parts(header: TableHeader) -> tuple[str, str]:
    """Return the column that names each row, and what a row is, if they are parts of one evaluation."""
    name = next((name for name in header.names if _PART.fullmatch(plain(name))), "")
    found, roles = _PART.fullmatch(plain(name)), header.roles
    has_runs = column_of(header.names, (*NAME_COLUMNS, SEED, FOLD))
    is_one_each = found and len(header.rows) > 2 and all_unique(header.examples[name])
    is_one_model = roles.unit == "row" and not (has_runs or roles.labels)
    return (name.lower(), found[1]) if found and is_one_each and is_one_model else ("", "")


def _recognise(file: InputFile) -> Match | None:
    may_fit = file.size < _MAX_BYTES and _CLUE.search(file.head[:_HEADER_BYTES].lower())
    header = find_header(file) if may_fit else None
    part = _parts(header)[1] if header and b"macro avg" not in file.head.lower() else ""
    return Match("scores", may_be_parts=part not in _PEOPLE) if part and _read(file).scores else None


def _read(file: InputFile) -> ParseResult:
    """Return the means. Their test set is named by its size, so that other data is not ranked with it."""
    table = Table(file, required_header(file))
    column, part = _parts(table.header)
    rows = [row for row in table.rows() if not sums_up_numbered_rows(row[column])]
    if not (rows and all_unique(row[column] for row in rows)):
        return ParseResult()
    split = [word for word in words_of(file.stem) if SPLITS.get(word) in ("train", "valid")]
    dataset = " ".join([*split[:1], wording.count(len(rows), part, f"{part}es" * part.endswith("s"))])
    columns = {name: own for own, name in table.names.items() if metric_named(name).kind is Kind.QUALITY}
    numbers = [row.numbers(columns) for row in rows]
    parsed = table.found
    for name in columns:
        values = [own[name] for own in numbers if math.isfinite(own.get(name, math.nan))]
        if values:
            parsed.scores.append(Score(dataset, f"mean_{name}", fmean(values), file.source(rows[0].line)))
        if 0 < len(values) < len(rows):
            message = (
                f"the mean of {name} is over the {len(values):,} of {len(rows):,} rows that have a number"
            )
            parsed.problems.append(file.problem("bad-cell", message, rows[0].line, "notice"))
    return parsed


READER = Reader("breakdown-table", ("*.csv", "*.tsv"), _recognise, read=_read, tier=Tier.GENERAL)
