"""The one-row metrics.csv that picotron's extract_metrics.py leaves in each run's folder."""

from __future__ import annotations

from typing import get_args

import numpy as np

from sitegen.errors import ReadError
from sitegen.model import Event, Status
from sitegen.readers.base import Claim, Reader, Reading, Rows, Settings
from sitegen.readers.cells import MISSING, CellError
from sitegen.readers.input import InputFile
from sitegen.readers.params import typed
from sitegen.readers.table_layout import find_layout

# run_name,status,dp,tp,pp,micro_batch_size,grad_acc,seq_len,avg_tokens_s_gpu,avg_mfu
_METRICS = {"avg_tokens_s_gpu": "tokens_s_gpu", "avg_mfu": "mfu"}
_STATUSES: dict[str, Status] = {word: word for word in get_args(Status)}
_STATUSES |= {"init": "pending", "fail": "failed"}
_ABSENT = MISSING | {"-1", "-1.0"}


def _recognise(file: InputFile) -> Claim | None:
    layout = find_layout(file) if b"avg_tokens_s_gpu" in file.head.lower() else None
    return Claim("curves") if layout and len(layout.rows) == 1 else None


def _read(file: InputFile) -> Reading:
    file.text()  # the layout needs only the head, which would hide a damaged archive
    layout = find_layout(file)
    if layout is None or not layout.rows:
        raise ReadError("syntax", "has no row of results")
    source, reading = file.source(layout.header_line + 1), Reading(facts={"tool": "picotron"})
    if len(layout.rows[0]) < len(layout.names):
        raise ReadError("cut-off", "has a row that is cut off", source.line)
    pairs = zip(map(str.lower, layout.names), layout.rows[0], strict=False)
    cells = {
        name: cell for name, cell in pairs if name not in ("", "run_name") and cell.lower() not in _ABSENT
    }
    if word := cells.pop("status", ""):
        reading.events.append(Event("status", source, word, _STATUSES.get(word.lower(), "unknown")))
    values = {}
    for column in (column for column in _METRICS if column in cells):
        try:
            values[_METRICS[column]] = np.array([layout.notation.quantity(cells.pop(column))[0]])
        except CellError as error:
            reading.problems.append(file.problem("bad-cell", f"'{column}' {error}", source.line))
    if values:
        reading.rows.append(Rows(np.array([source.line]), np.ones(1), values, unit="row"))
    # pandas writes 2.0 in a column of whole numbers that has a gap.
    settings = {name: typed(cell.removesuffix(".0")) for name, cell in cells.items()}
    reading.settings.append(Settings(source, settings))
    return reading


READER = Reader("picotron-row", ("metrics.csv",), _recognise, read=_read, standing="summary")
