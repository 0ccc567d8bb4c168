"""results.csv of Ultralytics YOLO, and of YOLOv5 before it."""

from __future__ import annotations

from dataclasses import replace

from sitegen.errors import ReadError
from sitegen.model import Event
from sitegen.readers.base import Claim, Reader, Reading
from sitegen.readers.columns import curves_claim
from sitegen.readers.documents import beside, load_table
from sitegen.readers.input import InputFile
from sitegen.readers.table_layout import find_layout
from sitegen.readers.table_parser import TableParser
from sitegen.readers.ultralytics_args import ARGUMENT_FILES, OWNED, TOOL


def _recognise(file: InputFile) -> Claim | None:
    # epoch,time,train/box_loss,…,metrics/mAP50-95(B),val/box_loss,…,lr/pg0
    header = file.head[:4096]
    is_ours = b"train/" in header and any(name in header for name in (b"lr/pg0", b"x/lr0", b"metrics/mAP"))
    layout = find_layout(file) if is_ours else None
    if layout is None or layout.roles.unit != "epoch":
        return None
    return replace(curves_claim(layout.roles, layout.examples), run_depth=0, owns=OWNED)


class _Parser:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._table = TableParser(file, tool=TOOL)
        self._epochs: set[float] = set()
        self._last_line = 1

    def feed(self, block: bytes, first_line: int) -> Reading:
        reading = self._table.feed(block, first_line)
        for rows in reading.rows:
            self._epochs.update(rows.step.tolist())
            self._last_line = max(self._last_line, int(rows.line[-1]))
        return reading

    def close(self) -> Reading:
        reading = self._table.close()
        # Epochs are counted, since they were numbered from 0 in older versions and are from 1 now.
        if len(self._epochs) == (planned := self._planned_epochs()):
            source = self._file.source(self._last_line)
            reading.events.append(Event("end", source, f"all {planned} epochs are logged", "completed"))
        return reading

    def _planned_epochs(self) -> object:
        for name in ARGUMENT_FILES:
            try:
                return load_table(beside(self._file, name)).get("epochs")
            except ReadError:
                continue  # it is absent, or its own reader reports it
        return None


READER = Reader("ultralytics", ("results.csv",), _recognise, parser=_Parser)
