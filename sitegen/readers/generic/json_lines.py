"""JSON with a record on each line: the points of curves, or the results on one test set each."""

from __future__ import annotations

from dataclasses import replace

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.model.metrics import names_a_metric
from sitegen.parsing.contract import LOG_NAMES, Match, ParseResult, Reader, Skip, Tier
from sitegen.parsing.results import read_results
from sitegen.parsing.tables.ahead import may_hold_runs
from sitegen.parsing.tables.columns import (
    DATASET_NAMES,
    curves_match,
    find_roles,
    may_name_runs,
    plain,
    why_not_metrics,
)
from sitegen.parsing.tables.json_records import (
    Record,
    RecordParser,
    examples_of,
    first_lines,
    first_records,
    has_record_per_line,
    record_in,
    roles_of,
)
from sitegen.parsing.tables.runs import read_table_runs, with_table_runs
from sitegen.parsing.tables.subjects import why_not_over_time
from sitegen.parsing.values import Notation
from sitegen.readers.generic.config import is_config_name
from sitegen.readers.generic.json_runs import runs_in
from sitegen.readers.generic.totals import LONGEST, is_an_example, may_have_totals, totals_in
from sitegen.storage.file import HEAD_BYTES, InputFile

_OWN_SUFFIXES = (".jsonl", ".ndjson")


def _recognise_lines(file: InputFile) -> Match | Skip | None:
    if b'"' not in file.head or file.head.lstrip().startswith((b"[\n", b"[{")):
        return None
    lines = first_lines(file)
    records = list(filter(None, map(record_in, lines)))
    examples = examples_of(records)
    roles = find_roles(examples, Notation())
    is_pure = bool(records) and len(records) >= len(lines) - 1  # the last line may be cut
    if file.name.endswith(".json"):
        is_ours = has_record_per_line(file) and not is_config_name(file.name)
    else:
        # A console log may print a record or two, and is still a log.
        is_placed = roles.unit != "row" and (len(records) > 2 or 2 * len(records) > len(lines))
        is_ours = is_pure or is_placed or (bool(records) and file.name.endswith(_OWN_SUFFIXES))
    if (
        not is_ours
        or has_a_line_for_each_run(file, records)
        or (file.name.endswith(".jsonl") and _recognise_result_lines(file))
    ):
        return None
    if reason := why_not_metrics(roles, examples, file.name) or why_not_over_time(roles, examples, file.stem):
        return Skip(reason) if file.name.endswith((".json", *_OWN_SUFFIXES)) else None
    if may_hold_runs(roles, examples) and (settled := roles_of(file, examples)).runs:
        return with_table_runs(curves_match(settled, examples), LINES_READER, file)
    return curves_match(roles, examples)


def has_a_line_for_each_run(file: InputFile, records: list[Record]) -> bool:
    return file.name.endswith((".json", ".jsonl", ".txt")) and bool(
        runs_in(records, "") and runs_in(all_records(file), "")
    )


def all_records(file: InputFile) -> list[Record]:
    return list(filter(None, map(record_in, file.text(limits.DOCUMENT_BYTES).encode().split(b"\n"))))


def _parser(file: InputFile) -> RecordParser:
    return RecordParser(file, roles_of(file, examples_of(first_records(file))))


LINES_READER: Reader = Reader(
    "json-lines",
    ("*.jsonl", "*.ndjson", "*.json", *LOG_NAMES),
    _recognise_lines,
    parser=_parser,
    read_runs=lambda file, runs: read_table_runs(LINES_READER, file, runs),
    tier=Tier.GENERAL,
)


def datasets_of(records: list[Record]) -> list[str]:
    """Return the test set of each record, if they are final results on one each."""
    examples = examples_of(records)
    roles = find_roles(examples, Notation())
    named = (cells for name, cells in examples.items() if name in roles.text and plain(name) in DATASET_NAMES)
    datasets = list(next(named, ()))
    is_results = roles.unit == "row" and any(map(names_a_metric, examples)) and not may_name_runs(examples)
    return datasets if is_results and len(set(datasets)) == len(records) else []


def _recognise_result_lines(file: InputFile) -> Match | None:
    # {"dataset": "news", "f1": 0.68}
    is_small = len(file.raw_head) < HEAD_BYTES
    return Match("scores") if (is_small and datasets_of(first_records(file))) or _totals(file)[1] else None


def _totals(file: InputFile) -> tuple[int, Record]:
    """Return the first or last record with its line, if it sums up the examples on the others."""
    records = first_records(file)
    if not (any(map(is_an_example, records[1:2])) and may_have_totals(file)):
        return 1, {}
    try:
        above, _, last = file.text(LONGEST).rstrip().rpartition("\n")
    except ReadError:  # a compressed file shows only now that it is too long, or damaged
        return 1, {}
    totals = totals_in([*records[:2], record_in(last.encode())])
    return 1 if totals is records[0] else above.count("\n") + 2, totals


def _read_result_lines(file: InputFile) -> ParseResult:
    parsed, (at, totals) = ParseResult(), _totals(file)
    if totals:
        parsed = read_results(file, totals)
        return replace(parsed, scores=[replace(score, source=file.source(at)) for score in parsed.scores])
    for number, line in enumerate(file.text().split("\n"), 1):
        if record := record_in(line.encode()):
            scores = read_results(file, record).scores
            parsed.scores += [replace(score, source=file.source(number)) for score in scores]
        elif line.strip():
            parsed.problems.append(file.problem("bad-line", "not a JSON object", number))
    return parsed


RESULT_LINES_READER = Reader(
    "json-dataset-results", ("*.jsonl",), _recognise_result_lines, read=_read_result_lines, tier=Tier.GENERAL
)
