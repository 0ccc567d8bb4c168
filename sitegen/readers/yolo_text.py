"""results.txt of YOLOv7 and early YOLOv5. It has no header, so the names are those of later YOLOv5."""

from __future__ import annotations

import re
from dataclasses import replace

from sitegen.model import Event
from sitegen.readers.base import Claim, Reader, Reading
from sitegen.readers.console_fields import number
from sitegen.readers.input import InputFile
from sitegen.readers.points import Points
from sitegen.readers.ultralytics_args import OWNED

# The two without a name are the label count and the image size of the epoch's last batch.
_COLUMNS = (
    *("memory_gb", "train/box_loss", "train/obj_loss", "train/cls_loss", "train/loss", "", ""),
    *("metrics/precision", "metrics/recall", "metrics/mAP_0.5", "metrics/mAP_0.5:0.95"),
    *("val/box_loss", "val/obj_loss", "val/cls_loss"),
)
#  3/99  14.4G  0.058  0.015  0.016  0.089  23  640  0.041  0.161  0.034  0.011  0.024  0.013  0.009
_ROW = re.compile(r" *+(\d{1,9})/(\d{1,9}) ++([\d.]++)G((?: ++\S++){13})\s*+")


def _recognise(file: InputFile) -> Claim | None:
    is_ours = _ROW.fullmatch(file.head.partition(b"\n")[0].decode(errors="replace"))
    return Claim("curves", run_depth=0, owns=OWNED) if is_ours else None


def _read(file: InputFile) -> Reading:
    reading, points = Reading(facts={"tool": "YOLO"}), Points()
    for line, text in enumerate(file.text().split("\n"), 1):
        row = _ROW.fullmatch(text)
        cells = zip(_COLUMNS, [row[3], *row[4].split()], strict=True) if row else ()
        values = {name: value for name, cell in cells if (value := number(cell)) is not None}
        if row and values.keys() == set(_COLUMNS):
            del values[""]
            points.add(line, float(row[1]), values, float(row[1]))
            if row[1] == row[2]:
                ending = Event("end", file.source(line), f"epoch {row[1]} of {row[2]}", "completed")
                reading.events.append(ending)
        elif text.strip():
            reading.problems.append(file.problem("bad-line", "expected an epoch and 14 numbers", line))
    reading.rows = [replace(rows, unit="epoch") for rows in points.take_rows()]
    return reading


READER = Reader("yolo-text", ("results.txt",), _recognise, read=_read)
