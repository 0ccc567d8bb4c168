"""Any table of metrics by step: CSV, TSV, or columns in a text file. Keras' CSVLogger writes one."""

from __future__ import annotations

import re
from dataclasses import replace

from sitegen.readers.base import LOG_NAMES, Claim, Reader, Refusal, Tier
from sitegen.readers.columns import (
    DATASET_NAMES,
    curves_claim,
    names_a_metric,
    names_a_setting,
    plain,
    why_not_metrics,
)
from sitegen.readers.input import InputFile, decode
from sitegen.readers.table_layout import Layout, find_layout, has_number, settled_layout
from sitegen.readers.table_parser import TableParser

TABLE_NAMES = ("*.csv", "*.tsv")
_SUFFIXES = (".csv", ".tsv")
_EXPORT_COLUMNS = {"project", "group", "run"}
_EXPORT_NAMES = ("runs.csv", "series.csv", "scores.csv", "gpu.csv")
# run-.-tag-train_loss.csv, as TensorBoard names a download
_DOWNLOAD_PREFIX = re.compile(r"^run-.*-tag-")


def refusal_of(file: InputFile, layout: Layout | None) -> Refusal | None:
    """Why a .csv or .tsv file holds neither curves nor scores."""
    header = set(decode(file.head.partition(b"\n")[0]).split(","))
    if header >= _EXPORT_COLUMNS and (file.name in _EXPORT_NAMES or header & {"superseded", "attempts"}):
        return Refusal("a table that sitegen exported")
    if file.name == "global_metrics.csv":
        return Refusal("a summary of other runs, which are read themselves")
    if layout is not None:
        reason = why_not_metrics(layout.roles, layout.examples, file.name)
        return Refusal(reason) if reason else None
    if not file.head.strip() or file.is_binary:
        return None
    is_meant = "metric" in file.name or names_a_metric(file.name)
    if has_number(re.split("[,;\t]", decode(file.head[:200].partition(b"\n")[0]))[:1]):
        return Refusal("a table with no header row; add one that names the columns", is_meant)
    return Refusal("no header with rows of numbers below it: probably a corpus or a list", is_meant)


def dataset_column(layout: Layout) -> str:
    return next(
        (name for name in layout.names if name in layout.roles.text and plain(name) in DATASET_NAMES), ""
    )


def holds_results(file: InputFile, layout: Layout) -> bool:
    """Whether a table without steps lists final results: one row, or a row for each test set or metric."""
    roles = layout.roles
    if roles.unit != "row" or not file.name.endswith(_SUFFIXES):
        return False
    labels = [layout.examples[name] for name in (dataset_column(layout), roles.metric_name) if name]
    keys = list(zip(*labels, strict=False))
    return len(layout.rows) == 1 or (bool(keys) and len(set(keys)) == len(keys))


def _recognise(file: InputFile) -> Claim | Refusal | None:
    layout = find_layout(file)
    if not file.name.endswith(_SUFFIXES):
        return _claim(file, layout) if layout and _fills_the_file(file, layout) else None
    if refusal := refusal_of(file, layout):
        return refusal
    if layout is None or holds_results(file, layout):
        return None
    if subject := _subject_of_rows(layout):
        return Refusal(f"a table with a row for each {subject} and no step or epoch column")
    return _claim(file, layout)


def _subject_of_rows(layout: Layout) -> str:
    """Rows without steps are a curve, unless they are models, classes or the trials of a search."""
    roles = layout.roles
    if roles.unit != "row" or roles.clock:
        return ""
    if not layout.names[0] and not any(has_number(row[:1]) for row in layout.rows):
        return "name in its first column"
    for name, cells in layout.examples.items():
        if (name in roles.text or names_a_setting(name)) and name not in roles.labels and len(set(cells)) > 1:
            return f"'{name}'"
    return ""


def _fills_the_file(file: InputFile, layout: Layout) -> bool:
    """A console log may print a small table among other things, and is still a log."""
    lines = [line for line in file.head.split(b"\n", 200)[:200] if line.strip() and line[:1] != b"#"]
    rows = [line for line in lines if re.match(rb'[\s",;|]*+[-+.\d]', line)]
    is_table = layout.roles.unit != "row" and 2 * (len(rows) + 1) > len(lines)
    return is_table and not why_not_metrics(layout.roles, layout.examples, file.name)


def _claim(file: InputFile, layout: Layout) -> Claim:
    layout = _named_after_file(file, layout)
    return curves_claim(layout.roles, layout.examples)


def _named_after_file(file: InputFile, layout: Layout) -> Layout:
    """In `Wall time,Step,Value`, only the file's name says what the value is."""
    metrics = layout.roles.metrics(layout.names)
    name = _DOWNLOAD_PREFIX.sub("", file.stem)
    if layout.roles.metric_name or list(map(plain, metrics)) != ["value"] or not names_a_metric(name):
        return layout
    names = tuple(name if old == metrics[0] else old for old in layout.names)
    examples = {name if old == metrics[0] else old: cells for old, cells in layout.examples.items()}
    return replace(layout, names=names, examples=examples)


def _parser(file: InputFile) -> TableParser:
    return TableParser(file, _named_after_file(file, settled_layout(file)))


READER = Reader("csv", (*TABLE_NAMES, *LOG_NAMES), _recognise, parser=_parser, tier=Tier.GENERAL)
