"""Any CSV, TSV or text table: curves if it has steps, as Keras' CSVLogger writes, or else final results."""

from __future__ import annotations

import re
from dataclasses import replace

from sitegen.model import Score
from sitegen.model.metrics import SPLITS, names_a_metric, words_of
from sitegen.parsing.contract import LOG_NAMES, Match, ParseResult, Reader, Skip, Tier
from sitegen.parsing.results import are_unrated, is_result, known_results
from sitegen.parsing.tables.ahead import may_hold_runs
from sitegen.parsing.tables.columns import (
    DATASET_NAMES,
    curves_match,
    lies_with_the_data,
    names_a_setting,
    plain,
    shape_of,
    why_not_metrics,
)
from sitegen.parsing.tables.delimited import TableParser, read_table
from sitegen.parsing.tables.design import ID_COLUMNS
from sitegen.parsing.tables.header import TableHeader, find_header, has_number, settled_layout
from sitegen.parsing.tables.runs import read_table_runs, with_table_runs
from sitegen.parsing.tables.subjects import names_a_hyperparameter, why_not_over_time
from sitegen.readers.generic.own_setting import without_own_setting
from sitegen.storage.file import InputFile

TABLE_NAMES = ("*.csv", "*.tsv")
_SUFFIXES = (".csv", ".tsv")
# What a file's name says besides its metric: run-.-tag-train_loss.csv from TensorBoard, node_0_losses.csv
_NOT_THE_METRIC = re.compile(r"^run-.*-tag-|^(?:node|rank|gpu|worker)[_-]?\d+[_-]")


def skip_reason(file: InputFile, layout: TableHeader | None) -> Skip | None:
    """Why a .csv or .tsv file holds neither curves nor scores."""
    if file.name == "global_metrics.csv" and b"run_name" in file.head.partition(b"\n")[0]:
        return Skip("a summary of other runs, which are read themselves")
    if layout is not None and layout.roles.unit == "row" and lies_with_the_data(file.relative):
        return Skip("a table with no step or epoch column in a folder of data: probably a data set")
    if layout is not None:
        reason = why_not_metrics(layout.roles, layout.examples, file.name)
        return Skip(reason) if reason else None
    if not file.head.strip() or file.is_binary:
        return None
    is_meant = "metric" in file.name or names_a_metric(file.name)
    if has_number(re.split("[,;\t]", file.head[:200].partition(b"\n")[0].decode(errors="replace"))[:1]):
        return Skip("a table with no header row; add one that names the columns", is_meant)
    if b"\n" not in file.head.strip():
        return Skip("a header with no rows below it", is_meant)
    return Skip("no header of names with rows of numbers below it: probably a corpus or a list", is_meant)


def dataset_column(layout: TableHeader) -> str:
    return next(
        (name for name in layout.names if name in layout.roles.text and plain(name) in DATASET_NAMES), ""
    )


def holds_results(file: InputFile, layout: TableHeader) -> bool:
    """Whether a table without steps lists final results: one row, or a row for each test set or metric."""
    roles = layout.roles
    if roles.unit != "row" or not file.name.endswith(_SUFFIXES):
        return False
    labels = [layout.examples[name] for name in (dataset_column(layout), roles.metric_name) if name]
    keys = list(zip(*labels, strict=False))
    return len(layout.rows) == 1 or (bool(keys) and len(set(keys)) == len(keys))


def _recognise_table(file: InputFile) -> Match | Skip | None:
    layout = find_header(file)
    layout = layout and _renamed(file, layout)
    if not file.name.endswith(_SUFFIXES):
        return _match(file, layout) if layout and _fills_the_file(file, layout) else None
    if refusal := skip_reason(file, layout):
        return refusal
    if layout is None or holds_results(file, layout):
        return None
    if reason := why_not_over_time(layout.roles, layout.examples, file.stem):
        return Skip(reason, is_unwanted=True)
    if subject := _subject_of_rows(layout):
        return Skip(f"a table with a row for each {subject} and no step or epoch column")
    return _match(file, layout)


def _subject_of_rows(layout: TableHeader) -> str:
    """Rows without steps are a curve, unless they are models, classes or the trials of a search."""
    roles = layout.roles
    if not (roles.clock or layout.names[0] or any(has_number(row[:1]) for row in layout.rows)):
        return "name in its first column"
    has_loss = any("loss" in name.lower() for name in layout.names)
    if roles.unit != "row" or (roles.clock and has_loss):
        return ""
    for name, cells in layout.examples.items():
        is_an_id = plain(name) in ID_COLUMNS and len(set(cells)) == len(cells)
        is_a_subject = is_an_id or name in roles.text or names_a_setting(name)
        is_a_subject |= bool(roles.text) and not has_loss and names_a_hyperparameter(name)
        if is_a_subject and name not in roles.labels and len(set(cells)) > 1:
            return f"'{name}'"
    return ""


def _fills_the_file(file: InputFile, layout: TableHeader) -> bool:
    """A console log may print a small table among other things, and is still a log."""
    lines = [line for line in file.head.split(b"\n", 200)[:200] if line.strip() and line[:1] != b"#"]
    rows = [line for line in lines if re.match(rb'[\s",;|]*+[-+.\d]', line)]
    is_table = layout.roles.unit != "row" and 2 * (len(rows) + 1) > len(lines)
    # 5 (0.04, 0.09) is printed, and its comma parts no cells. So is | 5 | [0.04 0.09] |
    is_table &= not any(b"(" in row or b"| [" in row for row in rows)
    return is_table and not why_not_metrics(layout.roles, layout.examples, file.name)


def _match(file: InputFile, layout: TableHeader) -> Match:
    match = curves_match(layout.roles, layout.examples)
    if may_hold_runs(layout.roles, layout.examples) and (roles := settled_layout(file).roles).runs:
        return with_table_runs(curves_match(roles, layout.examples), TABLE_READER, file)
    return match


def _renamed(file: InputFile, layout: TableHeader) -> TableHeader:
    layout = _named_after_file(file, layout)
    return _with_names(layout, without_own_setting(layout.roles.metrics(layout.names), file.relative))


def _with_names(layout: TableHeader, new: dict[str, str]) -> TableHeader:
    names = tuple(new.get(old, old) for old in layout.names)
    return replace(
        layout, names=names, examples={new.get(old, old): own for old, own in layout.examples.items()}
    )


def _named_after_file(file: InputFile, layout: TableHeader) -> TableHeader:
    """Return the header with its metric named. Under `Value` or `train,val`, only the file's name has it."""
    roles, name = layout.roles, _NOT_THE_METRIC.sub("", file.stem)
    if roles.unit == "row" and len(layout.names) == 2 and plain(layout.names[0]) in ("idx", "index"):
        roles = replace(roles, step=layout.names[0], unit="step")
    metrics = roles.metrics(layout.names)
    measures = _measures_in(name) or _measures_in(file.folders[0])
    if len(metrics) > 1 and len(measures) == 1 and all(plain(split) in SPLITS for split in metrics):
        return _with_names(layout, {split: f"{split}_{measures[0]}" for split in metrics})
    is_measured = names_a_metric(name) or plain(name) in ("time", "times") or "-tag-" in file.stem
    if roles.metric_name or list(map(plain, metrics)) not in (["value"], ["val"]) or not is_measured:
        return layout
    return _with_names(replace(layout, roles=roles), {metrics[0]: name})


def _measures_in(name: str) -> list[str]:
    return [word for word in words_of(name) if names_a_metric(f"val_{word}")]


def _parser(file: InputFile) -> TableParser:
    return TableParser(file, _renamed(file, settled_layout(file)))


TABLE_READER: Reader = Reader(
    "csv",
    (*TABLE_NAMES, *LOG_NAMES),
    _recognise_table,
    parser=_parser,
    read_runs=lambda file, runs: read_table_runs(TABLE_READER, file, runs),
    tier=Tier.GENERAL,
)


def _recognise_results(file: InputFile) -> Match | Skip | None:
    layout = find_header(file)
    if layout is None or skip_reason(file, layout) or not holds_results(file, layout):
        return None
    results = list(filter(is_result, shape_of(layout.roles, layout.examples)))
    if len(layout.rows) > 1 and not (
        any(map(names_a_metric, [*results, file.name])) or "metric" in file.name
    ):
        return Skip("a table with no known metric: probably statistics of the data")
    scores = _read_results(file).scores if results and not dataset_column(layout) else []
    known = known_results((score.metric, score.value) for score in scores)
    return Match("scores", results=known, is_unrated=are_unrated(results)) if results else None


def _read_results(file: InputFile) -> ParseResult:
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
    return ParseResult(scores=scores, problems=table.problems)


RESULTS_READER = Reader("csv-results", TABLE_NAMES, _recognise_results, read=_read_results, tier=Tier.GENERAL)
