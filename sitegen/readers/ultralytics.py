"""Ultralytics YOLO and YOLOv5: args.yaml, results.csv, and the older results.txt.

args.yaml is written first, so it is all that a run which died early leaves. results.txt, of YOLOv7 and
early YOLOv5, has no header, so its names are those of later YOLOv5.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from typing import Any

from sitegen.errors import ReadError
from sitegen.model import Event
from sitegen.parsing.contract import Match, ParseResult, Reader, Skip
from sitegen.parsing.documents import load_table, read_settings
from sitegen.parsing.points import Points
from sitegen.parsing.tables.columns import curves_match
from sitegen.parsing.tables.delimited import TableParser
from sitegen.parsing.tables.header import find_header
from sitegen.parsing.values import number
from sitegen.storage.file import InputFile

TOOL = "Ultralytics"
ARGUMENT_FILES = ("args.yaml", "opt.yaml")  # the second is YOLOv5's
_SEARCH, _BEST_OF_A_SEARCH = "tune_results.csv", "best_hyperparameters.yaml"
OWNED = ("weights/*",)
# What early stopping watches: the weight of each result
_FITNESS: tuple[dict[str, float], ...] = (
    {"mAP50-95": 1},
    {"mAP50": 0.1, "mAP50-95": 0.9, "mAP_0.5": 0.1, "mAP_0.5:0.95": 0.9},
    {"accuracy_top1": 0.5, "accuracy_top5": 0.5},
)
_OWN_KEYS = re.compile(rb"^(imgsz|exist_ok|save_period):", re.MULTILINE)


def _recognise_args(file: InputFile) -> Match | Skip | None:
    if file.name == _BEST_OF_A_SEARCH:
        return Skip("the tuner's copy of its best trial's settings") if file.sibling(_SEARCH).exists else None
    return Match("config", run_depth=0, owns=OWNED) if len(set(_OWN_KEYS.findall(file.head))) == 3 else None


def _read_args(file: InputFile) -> ParseResult:
    return read_settings(file, TOOL)


ARGS_READER = Reader(
    "ultralytics-args", (*ARGUMENT_FILES, _BEST_OF_A_SEARCH), _recognise_args, read=_read_args
)


def _recognise_csv(file: InputFile) -> Match | Skip | None:
    if file.name == _SEARCH:
        has_trials = file.first_name("..", lambda name: name.startswith("train"))
        return Skip("the tuner's list of the trainings beside it") if has_trials else None
    # epoch,time,train/box_loss,…,metrics/mAP50-95(B),val/box_loss,…,lr/pg0
    header = file.head[:4096]
    is_ours = b"train/" in header and any(name in header for name in (b"lr/pg0", b"x/lr0", b"metrics/mAP"))
    layout = find_header(file) if is_ours else None
    if layout is None or layout.roles.unit != "epoch":
        return None
    return replace(curves_match(layout.roles, layout.examples), run_depth=0, owns=OWNED)


class _Parser:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._table = TableParser(file, tool=TOOL)
        self._epochs: dict[float, dict[str, float]] = defaultdict(dict)
        self._last_line = 1

    def feed(self, block: bytes, first_line: int) -> ParseResult:
        parsed = self._table.feed(block, first_line)
        for rows in parsed.rows:
            for at, epoch in enumerate(rows.step.tolist()):
                self._epochs[epoch] |= {name: values[at] for name, values in rows.values.items()}
            self._last_line = max(self._last_line, int(rows.line[-1]))
        return parsed

    def close(self) -> ParseResult:
        parsed, arguments = self._table.close(), self._arguments()
        patience, source = arguments.get("patience"), self._file.source(self._last_line)
        ending = Event("end", source, status="completed", seconds=self._seconds() or None)
        # Epochs are counted, since they were numbered from 0 in older versions and are from 1 now.
        if len(self._epochs) == (planned := arguments.get("epochs")):
            parsed.events.append(replace(ending, text=f"all {planned} epochs are logged"))
        elif patience and patience in self._epochs_since_best():
            cause = f"stopped early, after {patience} epochs without a new best"
            parsed.events.append(replace(ending, text="its patience ran out", cause=cause))
        return parsed

    def _seconds(self) -> float:
        """Return how long it trained. The clock begins again with each resume."""
        times = [0, *(self._epochs[epoch].get("time", 0) for epoch in sorted(self._epochs))]
        total = sum(now - before if now >= before else now for before, now in pairwise(times))
        return float(total) if 0 < total < 1e9 else 0

    def _epochs_since_best(self) -> list[int]:
        """Return how long ago the fitness was at its best, by the formula of each version and task."""
        found = []
        for weights in _FITNESS:
            fitness = [_fitness(self._epochs[epoch], weights) for epoch in sorted(self._epochs)]
            best = max(fitness, default=0)
            found += [ago for ago, value in enumerate(reversed(fitness)) if value == best > 0]
        return found

    def _arguments(self) -> dict[str, Any]:
        for name in ARGUMENT_FILES:
            try:
                return load_table(self._file.sibling(name))
            except ReadError:
                continue  # it is absent, or its own reader reports it
        return {}


def _fitness(epoch: dict[str, float], weights: dict[str, float]) -> float:
    # metrics/mAP50(B) for boxes and metrics/mAP50(M) for masks both count.
    named = ((name.removeprefix("metrics/").partition("(")[0], value) for name, value in epoch.items())
    return sum(weights[name] * value for name, value in named if name in weights)


CSV_READER = Reader("ultralytics", ("results.csv", _SEARCH), _recognise_csv, parser=_Parser)


# The two without a name are the label count and the image size of the epoch's last batch.
_COLUMNS = (
    *("memory_gb", "train/box_loss", "train/obj_loss", "train/cls_loss", "train/loss", "", ""),
    *("metrics/precision", "metrics/recall", "metrics/mAP_0.5", "metrics/mAP_0.5:0.95"),
    *("val/box_loss", "val/obj_loss", "val/cls_loss"),
)
#  3/99  14.4G  0.058  0.015  0.016  0.089  23  640  0.041  0.161  0.034  0.011  0.024  0.013  0.009
_ROW = re.compile(r" *+(\d{1,9})/(\d{1,9}) ++([\d.]++)G((?: ++\S++){13})\s*+")


def _recognise_text(file: InputFile) -> Match | None:
    is_ours = _ROW.fullmatch(file.head.partition(b"\n")[0].decode(errors="replace"))
    return Match("curves", run_depth=0, owns=OWNED) if is_ours else None


def _read_text(file: InputFile) -> ParseResult:
    parsed, points = ParseResult(facts={"tool": "YOLO"}), Points()
    for line, text in enumerate(file.text().split("\n"), 1):
        row = _ROW.fullmatch(text)
        cells = zip(_COLUMNS, [row[3], *row[4].split()], strict=True) if row else ()
        values = {name: value for name, cell in cells if (value := number(cell)) is not None}
        if row and values.keys() == set(_COLUMNS):
            del values[""]
            points.add(line, float(row[1]), values, float(row[1]))
            if row[1] == row[2]:
                ending = Event("end", file.source(line), f"epoch {row[1]} of {row[2]}", "completed")
                parsed.events.append(ending)
        elif text.strip():
            parsed.problems.append(file.problem("bad-line", "expected an epoch and 14 numbers", line))
    parsed.rows = [replace(rows, unit="epoch") for rows in points.take_rows()]
    return parsed


TEXT_READER = Reader("yolo-text", ("results.txt",), _recognise_text, read=_read_text)
