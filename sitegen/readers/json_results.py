"""A run's final results as one JSON object: results.json, eval_results.json, test_metrics.json."""

from __future__ import annotations

import re

from sitegen.readers.base import Claim, Reader, Reading, Refusal, Tier
from sitegen.readers.columns import names_a_metric
from sitegen.readers.config_file import is_config_name, other_kind
from sitegen.readers.documents import beside, load_table
from sitegen.readers.input import HEAD_BYTES, InputFile, decode
from sitegen.readers.json_history import is_history
from sitegen.readers.records import has_record_per_line
from sitegen.readers.results import is_result, read_results

_LIKELY_NAME = re.compile(r"result|metric|score|eval|summary")
# "eval_accuracy": 0.91
_NUMBER_KEY = re.compile(rb'"([^"\n]{1,200}+)"\s*+:\s*+"?(?:-?\d|NaN|-?Infinity)')
_LIST = re.compile(rb'":\s*+\[')
_OWN_REPORT = re.compile(rb'\s*+\{\s*+"schema"\s*+:')
_TRAINER_PARTS = ("train_results.json", "eval_results.json", "test_results.json", "predict_results.json")
_KEYS_OF_A_SMALL_FILE = 30


def _recognise(file: InputFile) -> Claim | Refusal | None:
    if not file.head.lstrip().startswith(b"{") or is_config_name(file.name) or other_kind(file.name):
        return None
    if _OWN_REPORT.match(file.head) and (b'"runs"' in file.head or b'"findings"' in file.head):
        return Refusal("a report that sitegen wrote")
    if is_history(file) or has_record_per_line(file):
        return None
    if file.name == "all_results.json" and any(beside(file, name).path.exists() for name in _TRAINER_PARTS):
        return Refusal("it repeats the other *_results.json files beside it")
    names = [name for name in map(decode, _NUMBER_KEY.findall(file.head)) if is_result(name)]
    metrics = list(filter(names_a_metric, names))
    is_small = len(file.raw_head) < HEAD_BYTES
    if _LIKELY_NAME.search(file.name) and "pred" not in file.name.replace("predict_results", ""):
        is_ours = bool(metrics or (names and is_small))
    else:
        is_ours = is_small and len(names) < min(2 * len(metrics) + 1, _KEYS_OF_A_SMALL_FILE) and bool(metrics)
    remark = "its lists are not read" if _LIST.search(file.head) else ""
    return Claim("scores", remark=remark) if is_ours else None


def _read(file: InputFile) -> Reading:
    reading = read_results(file, load_table(file))
    if not reading.scores:
        reading.problems.append(file.problem("no-scores", "no key holds a single number", severity="notice"))
    return reading


READER = Reader("json-results", ("*.json",), _recognise, read=_read, tier=Tier.GENERAL)
