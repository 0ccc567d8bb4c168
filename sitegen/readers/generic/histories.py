"""Finds the histories in a JSON document, under whatever keys they lie.

[{"epoch": 1, "loss": 0.9}, …]      records, with a step or in order
{"epoch_1": {"loss": 0.9}, …}       records under their steps
{"loss": [0.9, …]}                  a list for each metric
{"loss": [[1, 0.9], …]}             the same with steps, as is {"loss": {"1": 0.9, …}}
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sitegen.model.metrics import REWARD, SPLITS, metric_named, names_a_metric, words_of
from sitegen.parsing.tables.columns import find_roles, is_counter, plain
from sitegen.parsing.tables.json_records import Record, examples_of
from sitegen.parsing.tables.subjects import is_within_a_result
from sitegen.parsing.values import Notation

Path = tuple[str, ...]

DEPTH = 6
# config, training_args, best_params
SETTINGS_KEY = re.compile(
    r"(?i)(?:\w*_)?(?:config|configuration|cfg|args|settings|(?:hyper|h)?param(?:eter)?s)"
)
_OVER_TIME = re.compile(r"(?i)histor|curve|epoch|round|step|iter|episode|(?<![a-z])logs?(?![a-z])")
# Lists that run over something other than time.
_OTHER_AXIS = re.compile(
    r"(?:^|_)(?:class(?:es)?(?!_loss)|labels?(?!_loss)|folds|fold_(?!\d)\w+|cv|seeds|trials|(?:search|sweep|grid)(?:_results)?$|thresholds?|[ft]pr|roc_curve"
    r"|pr_curve|confusion|samples|examples|predictions|bins|ci\d*|interval|range"
    r"|per_(?!epoch|step|iter|round|episode|batch|update|gen|sec|s_|s$|token|word|gpu)[a-z]+)(?:_|$)"
)
_CLASSES = re.compile(r"(?i)labels|classes|(?:class|label|target)_names|categories")
_OUTCOME = re.compile("final_|best_")
_OTHER_SUBJECTS = {"label", "fold", "seed", "id", "trial", "k"}
_STEP_KEY = re.compile(r"(?i)(?:(epoch|step|iter|iteration|round|episode)[ _-]?)?(\d{1,12})")
_STEPS_OF_A_SPLIT = re.compile(r"(?:train|val|valid|eval|test)_(step|epoch|iter)s?")
_FIRST_RECORDS = 12
_EARLIEST_TIME = 1e9
_LONGER_THAN_FOLDS = 10
_IN_STEP = 0.6  # a list with more than this share of the steps only lacks its last points


@dataclass(frozen=True)
class History:
    path: Path
    records: list[Record]
    prefix: str = ""  # of its metrics' names
    is_listed: bool = False  # it was a list for each metric


def histories_in(document: object) -> list[History]:
    """Return each table of points. Those that log the same metric are told apart by their keys."""
    found = [(path, records) for path, node in _nodes(document) if (records := _records(path, node))]
    found = [(path, own) for path, own in found if not any(_is_below(path, other) for other, _ in found)]
    logged = [set(filter(names_a_metric, records[0])) for _, records in found]
    histories = []
    for (path, records), own in zip(found, logged, strict=True):
        rivals = [other for (other, _), theirs in zip(found, logged, strict=True) if own & theirs]
        if len(rivals) > 1:
            words = [key for key in path if not all(key in other for other in rivals)]
        elif any(metric_named(name).split for name in own):
            words = []
        else:
            words = [word for key in path for word in words_of(key) if SPLITS.get(word, "train") != "train"]
        histories.append(History(path, records, "".join(f"{word}/" for word in words)))
    lists = _lists(document) if isinstance(document, dict) else {}
    return histories + [History((), _by_position(own), is_listed=True) for own in _by_counter(lists)]


def _is_below(path: Path, other: Path) -> bool:
    return len(path) > len(other) and path[: len(other)] == other


def _nodes(node: object, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each list and object that may hold a history."""
    yield path, node
    for key, value in node.items() if isinstance(node, dict) and len(path) < DEPTH else ():
        if isinstance(value, list | dict) and value and not _is_about_something_else(key):
            yield from _nodes(value, (*path, key))


def _is_about_something_else(key: str) -> bool:
    return bool(SETTINGS_KEY.fullmatch(key) or _OTHER_AXIS.search("_".join(words_of(key))))


def _records(path: Path, node: object) -> list[Record]:
    """Return the points of a node that is a history by itself."""
    name = "/".join(path)
    if isinstance(node, dict):
        records = _keyed_by_step(name, node)
    elif isinstance(node, list) and _are_points(node[:_FIRST_RECORDS]) and names_a_metric(name):
        records = [{"step": point[-2], name: point[-1]} for point in node if is_point(point)]
        is_counted = all(a["step"] < b["step"] for a, b in pairwise(records[:_FIRST_RECORDS]))
        records = records if is_counted else []
    elif isinstance(node, list) and node and isinstance(node[0], dict):
        records = [record for record in node if isinstance(record, dict)]
        if names_a_metric(name) and "value" in records[0]:
            records = [{name if key == "value" else key: own[key] for key in own} for own in records]
    else:
        return []
    return records if records and _is_history(name, records) else []


def _are_points(values: list[Any]) -> bool:
    return 2 * sum(map(is_point, values)) > len(values)


def is_point(value: Any) -> bool:
    """Return whether a value is [step, value], or [time, step, value] as TensorBoard exports it."""
    if not (isinstance(value, list) and len(value) in (2, 3) and all(map(_is_number, value))):
        return False
    return value[-2] % 1 == 0 and (len(value) == 2 or value[0] > _EARLIEST_TIME)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _keyed_by_step(name: str, node: Record) -> list[Record]:
    """Return the records of {"1": …, "2": …}. Classes and seeds are numbered too, so more must show it."""
    if not node or not all(map(_STEP_KEY.fullmatch, node)):
        return []
    keys = [found for key in node if (found := _STEP_KEY.fullmatch(key))]
    first, steps = next(iter(node.values())), [int(found[2]) for found in keys]
    names = list(first) if isinstance(first, dict) else [name]
    is_regular = len(steps) > 2 and steps[0] <= 1 and len({b - a for a, b in pairwise(steps[1:])}) == 1
    is_trained = any("loss" in own.lower() or metric_named(own).split in ("train", "valid") for own in names)
    if not (keys[0][1] or _OVER_TIME.search(name) or (is_regular and is_trained)):
        return []
    axis = keys[0][1] or ("epoch" if "epoch" in name.lower() else "step")
    return [
        {axis: step, **(value if isinstance(value, dict) else {name: value})}
        for step, value in zip(steps, node.values(), strict=True)
    ]


def _is_history(name: str, records: list[Record]) -> bool:
    examples = examples_of(records[:_FIRST_RECORDS])
    roles = find_roles(examples, Notation())
    if not any(
        map(names_a_metric, examples[roles.metric_name] if roles.metric_name else roles.metrics(examples))
    ):
        return False
    if roles.unit != "row":
        return True
    has_subjects = any(len(set(examples[own])) > 1 for own in roles.text - set(roles.labels)) or any(
        (plain(own) in _OTHER_SUBJECTS or is_within_a_result(own)) and len(set(cells)) > 1
        for own, cells in examples.items()
    )
    return not has_subjects and _runs_over_time([name, *examples], len(records))


def _runs_over_time(names: list[str], length: int) -> bool:
    """Return whether values with no step are a curve. A score for each fold is seldom a loss, or many."""
    is_long = length > _LONGER_THAN_FOLDS and any(
        metric_named(name).split or REWARD.search(name) for name in names
    )
    return is_long or any("loss" in name.lower() or _OVER_TIME.search(name) for name in names)


def _lists(document: Record) -> dict[str, list[Any]]:
    """Return the lists that are curves, by their keys joined with slashes."""
    lists = {
        path: node
        for path, node in _nodes(document)
        if isinstance(node, list) and not isinstance(node[0], list | dict)
    }
    named = {"/".join(path): values for path, values in lists.items()}
    lengths = {len(values) for name, values in named.items() if names_a_metric(name)}
    measured = [path[-1] for path in lists if names_a_metric(path[-1])]
    if any(own.startswith("final_") for own in measured) and all(map(_OUTCOME.match, measured)):
        return {}  # of each seed
    if not _runs_over_time(list(named), 0):  # "labels": ["cat", "dog"], "f1": [0.9, 0.8]
        lengths -= {
            len(own) for key, own in document.items() if isinstance(own, list) and _CLASSES.search(key)
        }
    curves = {name: values for name, values in named.items() if len(values) in lengths}
    key, first = next((item for item in document.items() if item[1] != []), ("", None))
    opens_with_list = (key,) in lists or (isinstance(first, dict) and (key, next(iter(first), "")) in lists)
    if not curves or not (opens_with_list or _runs_over_time(list(curves), max(lengths))):
        return {}
    return curves


def _counter_in(name: str, values: list[Any]) -> str:
    """Return what a list counts, if anything: epoch for history/epoch, and step for val_steps."""
    last = name.rpartition("/")[2]
    if found := _STEPS_OF_A_SPLIT.fullmatch(last):
        rises = all(map(_is_number, values)) and all(a < b for a, b in pairwise(values))
        return found[1] * rises
    return last * (is_counter(last) and not names_a_metric(name))


def _by_counter(lists: dict[str, list[Any]]) -> list[dict[str, list[Any]]]:
    """Return the lists that share their steps. Those of another length than the steps have their own.

    A list that is a whole number of times shorter was logged at every so many steps.
    """
    counters = {name: own for name, values in lists.items() if (own := _counter_in(name, values))}
    if not counters:
        return [lists] if lists else []
    first, counted = next(iter(counters)), {len(lists[name]) for name in counters}
    count, apart = len(lists[first]), defaultdict[int, dict[str, list[Any]]](dict)
    for name, values in lists.items():
        is_in_step = len(values) not in counted and _IN_STEP * count < len(values) <= count + 1
        apart[count if is_in_step else len(values)][counters.get(name, name)] = values
    for length in apart.keys() - counted - {1}:
        if taken := _every_so_many(lists[first], length):
            apart[length][counters[first]] = taken
    return list(apart.values())


def _every_so_many(steps: list[Any], count: int) -> list[Any]:
    """Return so many of the steps at even distances: from the first if that is 0, or else up to the last."""
    if steps[0] == 0 and len(steps) > count and (len(steps) - 1) % (count - 1) == 0:
        return steps[:: (len(steps) - 1) // (count - 1)]
    distance = len(steps) // count
    return steps[distance - 1 :: distance] if distance and len(steps) // distance == count else []


def _by_position(lists: dict[str, list[Any]]) -> list[Record]:
    records: defaultdict[int, Record] = defaultdict(dict)
    for name, values in lists.items():
        for index, value in enumerate(values):
            records[index][name] = value
    return list(records.values())
