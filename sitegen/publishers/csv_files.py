"""Publishes to CSV: Marian's points in the two tables of Mozilla's tracker, and any others in a third."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from sitegen.publishers import Point
from sitegen.publishers.csv_table import GrowingTable
from sitegen.readers.tracker_csv import OTHER_NAME, STALLED, TRAINING_NAME, VALIDATION_NAME, column_of
from sitegen.site.output import locked

MARIAN_FORMATS = ("marian", "tracker-csv")
_VALIDATORS = ("chrf", "ce_mean_words", "bleu_detok", "perplexity")
_COLUMNS = {
    TRAINING_NAME: ("epoch", "up", "sen", "cost", "time", "rate", "gnorm", "learning_rate"),
    VALIDATION_NAME: ("epoch", "up", *_VALIDATORS, *(name + STALLED for name in _VALIDATORS)),
    OTHER_NAME: ("step",),
}
_COUNTS = ("sen", "labels")
_POSITION = ("step", "epoch", "timestamp", "rank")


def is_marians(point: Point) -> bool:
    return point.format in MARIAN_FORMATS and all(
        name.startswith(("train/", "valid/", "stalled/")) for name in point.values
    )


def mozilla_values(point: Point) -> dict[str, float]:
    """A Marian point as Mozilla's tracker has it: under its names, and with no count for a new best."""
    named = {column_of(metric): value for metric, value in point.values.items()}
    return {
        name: whole(value) if name in _COUNTS else value
        for name, value in named.items()
        if value or not name.endswith(STALLED)
    }


def whole(value: float) -> float:
    return int(value) if float(value).is_integer() else value


class CsvPublisher:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._tables: dict[str, GrowingTable] = {}
        self._open = ExitStack()
        self._open.enter_context(locked(folder / TRAINING_NAME))  # trackers of one folder take turns

    def configure(self, params: Mapping[str, Any]) -> None:
        pass

    def publish(self, points: Sequence[Point]) -> None:
        for point in points:
            if is_marians(point):
                self._add_marians(point)
            else:
                self._add_other(point)

    def close(self) -> None:
        self._open.close()

    def _add_marians(self, point: Point) -> None:
        position = _position(point, "up")
        values = {name: repr(value) for name, value in mozilla_values(point).items()}
        if not any(name.startswith("train/") for name in point.values):
            self._table(VALIDATION_NAME).add(position, values)
            return
        training = self._table(TRAINING_NAME)
        was_replaying = training.is_replaying
        training.add(position, values)
        if was_replaying and not training.is_replaying:
            # Its speeds tell a new attempt from an old one, which equal validation scores cannot.
            self._table(VALIDATION_NAME).stop_replaying()

    def _add_other(self, point: Point) -> None:
        position = _position(point, "step")
        if point.time:
            position["timestamp"] = point.time.isoformat()
        if point.rank:
            position["rank"] = _inert(point.rank)
        values = {_column(name): repr(value) for name, value in point.values.items()}
        self._table(OTHER_NAME).add(position, values)

    def _table(self, name: str) -> GrowingTable:
        if name not in self._tables:
            table = GrowingTable(self._folder / name, _COLUMNS[name])
            self._tables[name] = self._open.enter_context(closing(table))
        return self._tables[name]


def _position(point: Point, step_column: str) -> dict[str, str]:
    axes = {step_column: point.step, "epoch": point.epoch}
    return {name: repr(whole(value)) for name, value in axes.items() if value is not None}


def _column(metric: str) -> str:
    return f"{metric}.1" if metric in _POSITION else _inert(metric)


def _inert(text: str) -> str:
    text = " ".join(text.split())
    if text[:1].isalnum():
        return text  # which saves importing pandas
    from sitegen.exports.tables import inert

    return inert(text)
