"""Final results as scores, without the counts and timings that are saved along with them."""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable, Mapping
from itertools import islice
from typing import Any

from sitegen import limits
from sitegen.model import Score
from sitegen.model.metrics import Kind, metric_named
from sitegen.parsing.contract import ParseResult
from sitegen.parsing.documents import KeyLines
from sitegen.parsing.tables.columns import DATASET_NAMES, is_counter, names_a_setting, plain
from sitegen.parsing.tables.json_records import leaves
from sitegen.parsing.values import SPREAD
from sitegen.storage.file import InputFile

# Counts and labels: _step, eval_samples, num_classes, macro avg/support, acc_stderr,none, stop_epoch, fold
_NO_RESULT = re.compile(
    r"^_|(?:^|[/_ .])(?:date|support|stderr|version|samples|examples|questions|epochs?|steps?|iter)(?:$|,)"
    r"|(?:^|/)(?:n$|n_|num_|time$|count$|id$|rank$|fold$)|^(?:configs|params|versions|n-shot|n-samples)/"
)
_TEST_SIZE = re.compile(
    r"(?:n|num)_(?:test|(?:\w+_)?evaluated)|(?:n|num|total)_questions"
    r"|(?:n_|num_)?(?:test|eval|predict)_(?:samples|examples)"
)
MODEL_SIZE = re.compile(r"(?i)(?:(?:n|num|total|trainable)[_ ]){1,2}param(?:eter)?s")
_RUNTIMES = ("_runtime", "train_runtime")
_KNOWN_RESULTS = 24


def is_result(name: str) -> bool:
    """Return whether a final number of this name is a score, and no count, timing or setting."""
    metric = metric_named(name)
    if metric.kind in (Kind.BOOKKEEPING, Kind.OPTIMISER) or is_counter(name) or names_a_setting(name):
        return False
    # Lightning calls a loss that is averaged over the epoch `loss_epoch`.
    is_average = metric.direction and name.endswith(("_epoch", "_step")) and "best" not in name
    return bool(is_average) or not _NO_RESULT.search(name.lower())


def are_unrated(names: Iterable[str]) -> bool:
    """Return whether none of these says how good a model is, as timings and statistics do not."""
    return not any(metric_named(name).kind in (Kind.LOSS, Kind.QUALITY) for name in names)


def known_results(numbers: Iterable[tuple[str, float]]) -> tuple[tuple[str, float], ...]:
    """Return the first numbers that are known metrics. The layout compares files by them."""
    known = (
        (name, value) for name, value in numbers if metric_named(name).direction and math.isfinite(value)
    )
    return tuple(islice(known, _KNOWN_RESULTS))


def report_facts(supports: Iterable[tuple[str, float]]) -> dict[str, Any]:
    """Return the classes and examples of a classification report, from the name and support of each row."""
    rows = [(name, support) for name, support in supports if 0 < support < math.inf]
    totals = [int(support) for name, support in rows if name == "macro avg"]
    classes = sum(not name.endswith(("avg", "accuracy")) for name, _ in rows)
    if not totals or classes % len(totals):
        return {}
    return {"classes": classes // len(totals), "tested_on": totals[-1]}


def read_results(
    file: InputFile, table: Mapping[str, Any], in_curves: Container[str] = (), lines: KeyLines | None = None
) -> ParseResult:
    """The numbers of a JSON object. Those named `in_curves` only repeat the last point of a curve."""
    named = (value for key in DATASET_NAMES for name, value in table.items() if plain(name) == key)
    dataset = next((value for value in named if isinstance(value, str) and value), file.stem)
    if dataset.startswith("/"):  # it lies in another folder on each machine
        dataset = "/".join(dataset.rstrip("/").split("/")[-2:]).lstrip("/")
    parsed, lines, supports, sizes = ParseResult(), lines or KeyLines(file), [], []
    for position, (name, value) in enumerate(leaves(_single_values(table))):
        if position == limits.COLUMNS:
            parsed.problems.append(file.problem("too-large", f"only {position:,} values are read"))
            break
        line = lines.next(name, name.rpartition("/")[2])
        if (own := name.removeprefix("overall/")) not in table:  # as a table of several runs calls it
            name = own
        if (number := _number(value)) is not None and is_result(name) and name not in in_curves:
            parsed.scores.append(Score(dataset, name, number, file.source(line)))
        elif number and MODEL_SIZE.fullmatch(name):
            sizes.append(Score(dataset, name, number, file.source(line)))
        elif number and name.endswith("/support"):
            supports.append((name.split("/")[-2], number))
        elif number and name in _RUNTIMES and 0 < number < math.inf:
            parsed.facts["seconds"] = number
        elif number and _TEST_SIZE.fullmatch(name) and number.is_integer():
            parsed.facts["tested_on"] = int(number)
    parsed.scores += sizes if parsed.scores else []  # alone, a size is no result
    parsed.facts |= report_facts(supports)
    return parsed


def _single_values(table: Mapping[str, Any], depth: int = 1) -> dict[str, Any]:
    """Without lists, and without W&B's descriptions of media: {"_type": "image-file", "width": 640}."""
    goes_deeper = depth < limits.CONFIG_NESTING
    return {
        name: _single_values(value, depth + 1) if isinstance(value, dict) and goes_deeper else value
        for name, value in table.items()
        if not (isinstance(value, list) or (isinstance(value, dict) and "_type" in value))
    }


def _number(value: object) -> float | None:
    try:
        is_numeric = isinstance(value, int | float | str) and not isinstance(value, bool)
        spread = SPREAD.fullmatch(str(value))
        return float((spread[1] if spread else str(value)).removesuffix("%")) if is_numeric else None
    except ValueError:
        return None
