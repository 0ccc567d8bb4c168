"""A document with the histories and results of one run or of several: JSON, YAML, a pickle or arrays."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from more_itertools import ilen

from sitegen import limits
from sitegen.cache import digest
from sitegen.errors import ReadError
from sitegen.model import Params
from sitegen.model.metrics import SPLITS, metric_named, names_a_metric, words_of
from sitegen.parsing.contract import (
    LOG_NAMES,
    DeclaredRun,
    Fingerprint,
    Match,
    ParseResult,
    Reader,
    Settings,
    Skip,
    Tier,
)
from sitegen.parsing.documents import KeyLines, is_yaml, load_document, opening_of
from sitegen.parsing.results import are_unrated, is_result, known_results, read_results
from sitegen.parsing.saved import load_saved
from sitegen.parsing.stores import fingerprint, numbers_in, require_few_runs
from sitegen.parsing.tables.ahead import looking_ahead, may_hold_runs
from sitegen.parsing.tables.columns import (
    DATASET_NAMES,
    Roles,
    curves_match,
    find_roles,
    plain,
    why_not_metrics,
)
from sitegen.parsing.tables.json_records import (
    Record,
    RecordParser,
    cells_of,
    examples_of,
    first_records,
    has_record_per_line,
    record_in,
)
from sitegen.parsing.tables.runs import read_table_runs, with_table_runs
from sitegen.parsing.tables.subjects import why_not_over_time
from sitegen.parsing.values import Notation
from sitegen.readers.generic.config import is_config_name, other_kind
from sitegen.readers.generic.histories import SETTINGS_KEY, History, histories_in
from sitegen.readers.generic.json_lines import all_records, datasets_of, has_a_line_for_each_run
from sitegen.readers.generic.json_runs import (
    BY_TASK,
    Entry,
    Runs,
    keys_beside,
    metrics_in,
    runs_in,
    settings_in,
    with_test_sets,
)
from sitegen.readers.generic.json_shapes import as_records
from sitegen.readers.generic.totals import may_have_totals, totals_in
from sitegen.storage.file import HEAD_BYTES, SAVED_NAMES, InputFile, is_saved

_LIKELY_NAME = re.compile(r"result|metric|score|eval|summary")
_LISTS_NOT_READ = "its lists are not read"
_YAML_RESULTS = re.compile(r"result|metrics|scores|history")
_OF_A_TRAINING = re.compile(r"(?i)hist|curve|loss|reward|epoch|step")
_MEASURED_IN_YAML = re.compile(rb"[:-] \d++\.\d{3}")
# "eval_accuracy": 0.91
_NUMBER_KEY = re.compile(rb'"([^"\n]{1,200}+)"\s*+:\s*+"?(?:-?\d|NaN|-?Infinity)')
_LIST_KEY = re.compile(rb'"([^"\n]{1,200}+)"\s*+:\s*+\[')
_OPENING = re.compile(rb"(?:\s|//.*+)*+(?:\[\s*+)?\{")
_METHOD_KEYS = ("model", "model_name", "method", "strategy")
_OF_A_CHECKPOINT = re.compile(r"(?i)\d++|best|last|final|checkpoint|ckpt|epoch|step|[\W_]")
_OWN_REPORT = re.compile(rb'\s*+\{\s*+"schema"\s*+:')
_TRAINER_PARTS = ("train_results.json", "eval_results.json", "test_results.json", "predict_results.json")
_CONFIG_FOLDERS = ("config", "configs", "conf", "cfg", "cfgs")
_OF_ONE_VALUE = frozenset({"std", "value", "point", "lower", "upper", "ci_low", "ci_high"})
_EXAMPLE_RECORDS = 40
_NAMED_KEYS = 5
_MOST_TOTALS = 300  # more single numbers are of examples
_WORDS_OF_A_VOCABULARY = 100


@lru_cache(maxsize=1)  # both readers ask
def _recognise(file: InputFile) -> Match | Skip | None:
    if is_saved(file.name):
        return _recognise_saved(file)
    return _recognise_yaml(file) if is_yaml(file) else _recognise_json(file)


def _recognise_json(file: InputFile) -> Match | Skip | None:
    # losses.json may be a list of numbers
    is_bare = file.name.endswith(".json") and names_a_metric(file.stem)
    if not (is_bare or _OPENING.match(file.head)) or is_config_name(file.name) or other_kind(file.name):
        return None
    if has_record_per_line(file):
        is_ours = has_a_line_for_each_run(file, first_records(file))
        return _declared(_runs(file, _document(file))) if is_ours else None
    is_json, is_cut = file.name.endswith(".json"), len(file.raw_head) == HEAD_BYTES
    is_likely = bool(_LIKELY_NAME.search(file.name) or "histor" in file.name)
    if file.folders[0] in _CONFIG_FOLDERS and not is_likely:
        return None
    opening = _shaped(opening_of(file.sample if is_likely else file.head, is_json, is_cut), file)
    if opening is None:  # a console log may only open with some JSON
        return None
    if reason := _why_not_read(file, opening):
        return Skip(reason)
    answer = _recognise_one_run(file, opening)
    may_close_with_results = (
        is_cut
        and is_json
        and may_have_totals(file, [key.decode() for key in _LIST_KEY.findall(file.head)[:1]])
    )
    if may_close_with_results or (
        is_cut and ((answer and isinstance(opening, dict)) or _runs(file, opening))
    ):
        with suppress(ReadError):  # reading it names the line
            opening = _document(file)
    if runs := _runs(file, opening):
        return _declared(runs)
    if may_close_with_results and not isinstance(answer, Match) and isinstance(opening, dict):
        are_totals = _has_a_score(opening) and ilen(islice(numbers_in(opening), _MOST_TOTALS)) < _MOST_TOTALS
        answer = Match("scores", remark=_LISTS_NOT_READ) if are_totals else answer
    if answer is None and is_json and _has_metrics(file):
        return Skip("it names metrics, but in a shape that is not understood", is_problem=True)
    if not isinstance(answer, Match):
        return answer
    is_unrated = are_unrated(metrics_in(opening))
    return replace(answer, results=_some_results(opening), is_unrated=is_unrated, method=_method(opening))


def _why_not_read(file: InputFile, opening: object) -> str:
    if isinstance(opening, dict) and {"truncation", "added_tokens"} <= opening.keys():
        return "part of a tokenizer"
    if _OWN_REPORT.match(file.head) and (b'"runs"' in file.head or b'"findings"' in file.head):
        return "a report that sitegen wrote"
    if file.name == "all_results.json" and any(file.sibling(name).exists for name in _TRAINER_PARTS):
        return "it repeats the other *_results.json files beside it"
    return ""


def _method(document: object) -> str:
    """Return a mark of the model or strategy that results give. Checkpoints of one model have the same."""
    stated = (document.get(key) for key in _METHOD_KEYS) if isinstance(document, dict) else ()
    names = [
        _OF_A_CHECKPOINT.sub("", own.rstrip("/").rpartition("/")[2]) for own in stated if isinstance(own, str)
    ]
    return digest(names) if any(names) else ""


def _has_a_score(document: Record) -> bool:
    """Return whether a single number is measured, and named as a metric or as a score of some kind."""
    return any(
        value % 1 and is_result(name) and (metric_named(name).direction or "score" in words_of(name))
        for name, value in numbers_in(
            {key: own for key, own in document.items() if not SETTINGS_KEY.fullmatch(key)}
        )
    )


def _recognise_yaml(file: InputFile) -> Match | Skip | None:
    """Return a match only for what is named as results and has a measured quality. Most YAML is settings."""
    is_named = _YAML_RESULTS.search(file.name) or _YAML_RESULTS.match(file.folders[0])
    is_other = is_config_name(file.name) or other_kind(file.name)
    if is_other or not (is_named and _MEASURED_IN_YAML.search(file.head)):
        return None
    document = _document(file)
    if runs := _runs(file, document):
        return _declared(runs)
    results = known_results(numbers_in(document)) if isinstance(document, dict) else ()
    is_measured = any(value != round(value, 2) for _, value in results) or histories_in(document)
    answer = _recognise_one_run(file, document) if is_measured else None
    return replace(answer, results=_some_results(document)) if isinstance(answer, Match) else answer


def _recognise_saved(file: InputFile) -> Match | Skip:
    """Return a match only for known metrics. Files of such names also hold predictions and whole models."""
    try:
        document = _document(file)
    except ReadError as error:
        return Skip(f"the file {error}")
    runs, results = _runs(file, document), _some_results(document)
    parts = [entry.part for entry in runs.values()] or [document]
    histories = [own for part in parts for own in histories_in(part)]
    names = " ".join([file.stem, *(name for own in histories for name in own.records[0])])
    if histories and not _OF_A_TRAINING.search(names):
        return Skip("its lists may be of folds or examples: it has no loss, and is not named as a history")
    if runs and not (match := _declared(runs)).is_unrated:
        return match
    if histories and isinstance(answer := _recognise_one_run(file, document), Match):
        return answer
    if results and not runs:
        return Match("scores", results=results)
    return Skip("it holds no known metric in a known shape")


def _some_results(document: Any) -> tuple[tuple[str, float], ...]:
    """Return the first scores of a document that names no test set."""
    if not isinstance(document, dict) or _test_sets(with_test_sets(document, is_whole=True)):
        return ()
    if any(plain(name) in DATASET_NAMES and isinstance(value, str) for name, value in document.items()):
        return ()
    return known_results(numbers_in(document))


def _has_metrics(file: InputFile) -> bool:
    """Return whether keys that hold numbers or lists are losses, or name both a split and a metric."""
    keys = {*_NUMBER_KEY.findall(file.head), *_LIST_KEY.findall(file.head)}
    metrics = [metric_named(key.decode()) for key in keys]
    return any(metric.direction and (metric.split or metric.name == "loss") for metric in metrics)


def _recognise_one_run(file: InputFile, document: Any) -> Match | Skip | None:
    if _test_sets(document):
        return Match("scores")
    if histories := _histories(document):
        examples = examples_of(_first_records(histories[0]))
        roles = find_roles(examples, Notation())
        if reason := why_not_metrics(roles, examples, file.name) or why_not_over_time(
            roles, examples, file.stem
        ):
            return Skip(reason)
        if roles.unit == "row" and roles.text and not histories_in(document):
            return Skip("a list of records with no step or epoch", is_problem=_has_metrics(file))
        match = curves_match(roles, examples)
        if (
            len(histories) == 1
            and may_hold_runs(roles, examples)
            and (settled := _roles(histories[0].records)).runs
        ):
            return with_table_runs(curves_match(settled, examples), HISTORY_READER, file)
        others = {
            own.prefix + name for own in histories[1:] for name in own.records[0] if names_a_metric(name)
        }
        signature = frozenset(histories[0].prefix + name for name in match.signature) | others
        return replace(match, signature=signature)
    if not isinstance(document, dict):
        return None
    names = {name for name in map(bytes.decode, _NUMBER_KEY.findall(file.head)) if is_result(name)}
    if not names or (names & {*_OF_ONE_VALUE, *SPLITS} and not any(map(names_a_metric, names))):
        # "acc": [0.78, 0.01], or "acc": {"mean": 0.78, "std": 0.01}
        names = (names - _OF_ONE_VALUE - {"mean"}) | {name for name, _ in known_results(numbers_in(document))}
    if len(document) > _WORDS_OF_A_VOCABULARY and all(type(value) is int for value in document.values()):
        return Skip("a vocabulary")
    metrics = {name for name in names if names_a_metric(name)}
    if _LIKELY_NAME.search(file.name) and "pred" not in file.name.replace("predict_results", ""):
        is_ours = bool(metrics or (names and len(file.raw_head) < HEAD_BYTES))
    else:  # settings name metrics too, as in "min_accuracy": 0.5, but few of their numbers are such
        numbers = _results(file, document).scores if metrics else []
        scores = [score for score in numbers if metric_named(score.metric).direction]
        if any(SETTINGS_KEY.fullmatch(key) and isinstance(own, dict) for key, own in document.items()):
            names = {score.metric for score in numbers}  # its settings lie apart
        is_held_out = any(metric_named(score.metric).split and score.value % 1 for score in scores)
        is_filed = bool(_LIKELY_NAME.match(file.folders[0])) and _has_a_score(document)
        is_filed |= any(score.metric.startswith(("summary/", "metrics/")) for score in scores)
        is_ours = (
            is_held_out or is_filed or len(scores) > 2 or (bool(scores) and len(names) <= 2 * len(metrics))
        )
        is_ours = is_ours or (bool(metrics) and not document)  # it is damaged, and reading it names the line
    remark = _LISTS_NOT_READ if _LIST_KEY.search(file.head) else ""
    return Match("scores", remark=remark) if is_ours else None


def _first_records(history: History) -> list[Record]:
    """Return enough to tell the columns by. Of lists, that is one record in which no value is missing."""
    records = history.records[:_EXAMPLE_RECORDS]
    whole = (own for own in records if all(isinstance(value, int | float) for value in own.values()))
    return [next(whole, records[0])] if history.is_listed else records


def _declared(runs: Runs) -> Match:
    require_few_runs(len(runs))
    declared = tuple(
        DeclaredRun(name, key=f"{group}/{name}" if group else "", group=group, fingerprint=_mark(entry))
        for (group, name), entry in runs.items()
    )
    has_curves = any(histories_in(entry.part) for entry in runs.values())
    return Match(
        "curves" if has_curves else "scores",
        runs=declared,
        first_metrics=tuple(name for name, _ in _some_results(next(iter(runs.values())).part)),
        may_sum_up=not has_curves,
        may_be_parts=all(entry.is_unsure for entry in runs.values()),
        is_unrated=are_unrated(name for entry in runs.values() for name in metrics_in(entry.part)),
    )


def _mark(entry: Entry) -> Fingerprint:
    numbers = numbers_in(entry.part) if isinstance(entry.part, dict) else ()
    return fingerprint(entry.settings, [value for name, value in numbers if is_result(name)], rank=2)


def _shaped(document: object, file: InputFile) -> Any:
    """Return a document as records. tensorboardX begins each key with the run's folder, which is dropped."""
    folder = f"{file.folders[0]}/"
    if isinstance(document, dict) and file.folders[0] and all(folder in key for key in document):
        document = {key.partition(folder)[2]: value for key, value in document.items()}
    return as_records(totals_in(document) or document, file.stem)


def _document(file: InputFile) -> Any:
    if is_saved(file.name):
        saved = load_saved(file)
        is_bare = isinstance(saved, list) and not all(isinstance(item, dict) for item in saved)
        return {} if is_bare else _shaped(saved, file)  # a value for each example, if it was no curve
    if has_record_per_line(file):
        return all_records(file)
    return _shaped(load_document(file, limits.DOCUMENT_BYTES), file)


def _runs(file: InputFile, document: object) -> Runs:
    """Return the runs in a document. One in vgg/ may give a rival's result beside vgg's own."""
    runs = runs_in(document, file.stem)
    namesake = runs.get(("", file.folders[0]))
    return {} if namesake and namesake.is_unsure else runs


def _histories(document: Any) -> list[History]:
    """Return a run's histories. A file of nothing but records is one even if its metrics are not known."""
    records = (
        [record for record in document if isinstance(record, dict)] if isinstance(document, list) else []
    )
    return [History((), records)] if records else histories_in(document)


def _test_sets(document: Any) -> list[Record]:
    """Return the results on each test set, where a document lists them apart."""
    for key, node in document.items() if isinstance(document, dict) else [("", document)]:
        if isinstance(node, dict) and BY_TASK.fullmatch(key) and not histories_in(node):
            records = [{**own, "dataset": name} for name, own in node.items() if isinstance(own, dict)]
        else:
            records = node if isinstance(node, list) and len(node) <= _EXAMPLE_RECORDS else []
        if records and all(isinstance(record, dict) for record in records) and datasets_of(records):
            return [] if key and histories_in(document) else records
    return []


def _results(file: InputFile, node: Record, lines: KeyLines | None = None) -> ParseResult:
    """Return the single numbers that are neither settings nor the points of a history."""
    paths = {history.path for history in histories_in(node) if not history.is_listed}

    def rest(table: Record, path: tuple[str, ...]) -> Record:
        return {
            key: rest(value, (*path, key))
            if isinstance(value, dict) and len(path) < limits.CONFIG_NESTING
            else value
            for key, value in table.items()
            if not (isinstance(value, dict) and ((*path, key) in paths or SETTINGS_KEY.fullmatch(key)))
        }

    return read_results(file, {} if () in paths else rest(node, ()), lines=lines)


def _roles(records: list[Record]) -> Roles:
    examples = examples_of(records[:_EXAMPLE_RECORDS])
    return looking_ahead(
        find_roles(examples, Notation()),
        examples,
        lambda: [json.dumps(record).encode() for record in records],
        lambda line: cells_of(record_in(line) or {}),
    )


def _read_run(file: InputFile, node: Any, settings: Params, lines: KeyLines) -> ParseResult:
    """Return all that a node holds. `lines` stands at its start."""
    parsed, test_sets = ParseResult(), _test_sets(node)
    if settings:
        parsed.settings.append(Settings(file.source(lines.line), settings, is_echo=True))
    if isinstance(node, dict):
        own = {key: value for key, value in node.items() if not (test_sets and BY_TASK.fullmatch(key))}
        parsed.extend(_results(file, own, copy(lines)))
    ahead = copy(lines)
    for record in test_sets:
        parsed.extend(_results(file, record, ahead))
    for history in [] if test_sets else _histories(node):
        ahead = copy(lines)
        for key in history.path:
            ahead.next(key)
        numbered = [(ahead.next(next(iter(record), "")), record) for record in history.records]
        curves = RecordParser(file, _roles(history.records)).take(numbered)
        curves.rows = [
            replace(rows, values={history.prefix + name: own for name, own in rows.values.items()})
            for rows in curves.rows
        ]
        parsed.extend(curves)
    return parsed


def _read(file: InputFile) -> ParseResult:
    document = _document(file)
    is_table = isinstance(document, list) and _runs(file, document)  # of one run's classes, and so no history
    node = {} if is_table else with_test_sets(document, is_whole=True)
    parsed = _read_run(file, node, settings_in(document), KeyLines(file))
    if not (parsed.scores or parsed.rows or parsed.problems):
        parsed.problems.append(file.problem("no-scores", "no key holds a single number", severity="notice"))
    return parsed


def _read_runs(file: InputFile, wanted: Sequence[DeclaredRun]) -> list[ParseResult]:
    document = _document(file)
    if not (runs := _runs(file, document)):
        return read_table_runs(HISTORY_READER, file, wanted)
    lines, parsed = KeyLines(file), {}
    for key, entry in runs.items():
        own = parsed[key] = _read_run(file, with_test_sets(entry.part), entry.settings, lines)
        own.scores = [
            replace(score, dataset="results") if score.dataset in (file.stem, key[0]) else score
            for score in own.scores
            if score.metric not in entry.settings
        ]
        lines.skip(entry.part)
    if unread := keys_beside(document, runs):
        message = (
            f"the results under {', '.join(unread[:_NAMED_KEYS])} are of none of its runs, and are not read"
        )
        parsed[next(iter(runs))].problems.append(file.problem("no-run", message, severity="notice"))
    # A run with no key has no group in the document. The layout may have given it one since.
    return [parsed.get((run.group if run.key else "", run.name), ParseResult()) for run in wanted]


def _reader(name: str, role: str) -> Reader:
    def recognise(file: InputFile) -> Match | Skip | None:
        answer = _recognise(file)
        return None if isinstance(answer, Match) and answer.role != role else answer

    return Reader(
        name,
        ("*.json", "*.jsonl", "*.yaml", "*.yml", *LOG_NAMES, *SAVED_NAMES),
        recognise,
        read=_read,
        read_runs=_read_runs,
        tier=Tier.GENERAL,
    )


HISTORY_READER = _reader("json-history", "curves")
RESULTS_READER = _reader("json-results", "scores")
