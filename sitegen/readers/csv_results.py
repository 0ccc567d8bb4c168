"""Final results as a table without steps: one row, or a row for each test set or metric."""

from __future__ import annotations

from dataclasses import replace

from sitegen.model import Score
from sitegen.readers.base import Claim, Reader, Reading, Tier
from sitegen.readers.columns import shape_of
from sitegen.readers.csv_table import TABLE_NAMES, dataset_column, holds_results, refusal_of
from sitegen.readers.input import InputFile
from sitegen.readers.results import is_result
from sitegen.readers.table_layout import find_layout, settled_layout
from sitegen.readers.table_parser import read_table


def _recognise(file: InputFile) -> Claim | None:
    layout = find_layout(file)
    if layout is None or refusal_of(file, layout) or not holds_results(file, layout):
        return None
    return Claim("scores") if any(map(is_result, shape_of(layout.roles, layout.examples))) else None


def _read(file: InputFile) -> Reading:
    layout = settled_layout(file)
    # In the role of the rank, the test set keeps each row apart without changing the metrics' names.
    roles = replace(layout.roles, rank=dataset_column(layout), prefixes=())
    table = read_table(file, replace(layout, roles=roles))
    scores = [
        Score(rows.rank or file.stem, name, value, file.source(line))
        for rows in table.rows
        for name, values in rows.values.items()
        if is_result(name)
        for line, value in zip(rows.line.tolist(), values.tolist(), strict=True)
    ]
    return Reading(scores=scores, problems=table.problems)


READER = Reader("csv-results", TABLE_NAMES, _recognise, read=_read, tier=Tier.GENERAL)
