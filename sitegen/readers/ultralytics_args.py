"""args.yaml of Ultralytics YOLO. It is written first, so it is all that a run which died early leaves."""

from __future__ import annotations

import re

from sitegen.readers.base import Claim, Reader, Reading
from sitegen.readers.documents import read_settings
from sitegen.readers.input import InputFile

TOOL = "Ultralytics"
ARGUMENT_FILES = ("args.yaml", "opt.yaml")  # the second is YOLOv5's
OWNED = ("weights/*",)
_OWN_KEYS = re.compile(rb"^(imgsz|exist_ok|save_period):", re.MULTILINE)


def _recognise(file: InputFile) -> Claim | None:
    return Claim("config", run_depth=0, owns=OWNED) if len(set(_OWN_KEYS.findall(file.head))) == 3 else None


def _read(file: InputFile) -> Reading:
    return read_settings(file, TOOL)


READER = Reader("ultralytics-args", ARGUMENT_FILES, _recognise, read=_read)
