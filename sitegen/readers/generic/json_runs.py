"""Finds the runs in a JSON document that holds several, and the settings of each.

{"a": {"acc": 0.9}, "b": {…}}                     objects with the same metrics, perhaps by data set or seed
{"results": [{"model": "cnn", "acc": 0.9}, …]}    as the rows of a table
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from more_itertools import all_unique

from sitegen.model import Params
from sitegen.model.metrics import SPLITS, metric_named, names_a_metric, words_of
from sitegen.parsing.documents import flatten, unpacked
from sitegen.parsing.tables.columns import COUNTED, TASK_COLUMNS, plain
from sitegen.parsing.tables.design import Design, design_of, id_column, is_position
from sitegen.parsing.tables.json_records import Record
from sitegen.parsing.tables.subjects import (
    FOLD,
    MOST_RUNS,
    NAME_COLUMNS,
    REPEAT,
    SEED,
    are_models,
    are_parts_of_the_data,
    are_variants,
    by_model,
    column_of,
    names_a_comparison,
    names_a_hyperparameter,
    usual_repeats,
)
from sitegen.parsing.values import SPREAD
from sitegen.readers.generic.histories import DEPTH, SETTINGS_KEY, histories_in
from sitegen.readers.generic.totals import OF_EXAMPLES


@dataclass(frozen=True)
class Entry:
    """One run's part of a document."""

    part: Any
    settings: Params
    is_unsure: bool  # it may as well be a class or a test set


Runs: TypeAlias = dict[tuple[str, str], Entry]  # by group and name

BY_TASK = re.compile(
    r"(?i)(?:\w*(?:by|per)_(?:dataset|task|benchmark)s?|datasets|tasks|benchmarks|test_sets)"
)
_BY_SETTING = re.compile(r"(?:^|_)(?:by|per)_(\w+)")  # results_by_lr
_OF_A_SETTING = re.compile(r"(?:^| )(?!\w*(?:epoch|layer$))(\w+)$")  # "dropout": {"0.1": …, "0.3": …}
_VALUE = re.compile(r"\d[\d.e-]*")
_TRIED = re.compile(r"([A-Za-z][A-Za-z_ ]*?)[-_=: ]{0,3}\d[\d.e-]*")  # lr_0.1, batch size = 32
_BREAKDOWN = re.compile(r"(?i)(?:by|per)_")  # per_difficulty
_NUMBER = re.compile(r"-?\d+\.\d+%?")  # as text
_DATA_FILE = re.compile(r"^(?:\./)?data(?:sets?)?/|\.arff\b")
_CHECKPOINT = re.compile(r"\D*\d+000")  # ours_7000
_PARTS_OF_A_RUN = frozenset(
    {"phase", "stage", "pretrain", "finetune", "warmup", "epoch", "step", "round", "iter", "checkpoint"}
    | {*SPLITS, "cv", "oof", "holdout", "seen", "unseen", "iid", "ood", "metrics", "history"}
)
_SUMS_UP = re.compile(
    r"(?i)(?<![a-z])(?:best|last|final|optimal|summary|mean|avg|average|std|overall|aggregated?|winner"
    r"|improvements?|gains?|deltas?|diff|differences?|significance)(?![a-z])|^(?:comparisons?|statistical_\w+)$"
)
_BEST_SETTINGS = re.compile(r"(?i)best_\w*(?:config|params|parameters)")
_AVERAGED = re.compile(r"(?i)(?<![a-z])(?:mean|avg|average|std)(?![a-z])")
_COMPARES = re.compile(r"(?i)^best|improve|gain|delta|diff|reduction")
_OF_REPEATS = re.compile(
    r"(?:^| )(?:runs|repeats|seeds|folds|(?:fold|seed)_(?:results|metrics)|per_(?:fold|seed))$"
)
_MOST_REPEATS = 20
_PROBES = 3
_ROUNDING = 0.005
_MOST_KEYS = 2000  # more objects side by side are examples


def runs_in(node: object, key: str, depth: int = 0) -> Runs:
    """Return the part of each run, if there are several. `key` is what the node lies under."""
    if isinstance(node, list):
        return _rows(node, key)
    if not isinstance(node, dict) or depth == DEPTH or len(node) > _MOST_KEYS:
        return {}
    if measured := [name for name, value in node.items() if _is_measured((name, value))]:
        if not depth and not any(isinstance(value, dict | list) for value in node.values()):
            return _models_in_keys({name: node[name] for name in node if is_number(node[name])})
        return _repeats_in(node, depth) if depth and all(map(_AVERAGED.search, measured)) else {}
    metrics = {
        name: own for name in node if not SETTINGS_KEY.fullmatch(name) and (own := metrics_in(node[name]))
    }
    names = [name for name in metrics if are_variants([name]) or not _SUMS_UP.search(name)]
    names = [name for name in metrics if name in names or _is_only_called_mean(name, names, node)]
    if len(names or metrics) == 1:
        (name,) = names or metrics
        runs = runs_in(node[name], name if names_a_comparison(name) else f"{key} {name}", depth + 1)
        # Beside one training's curves, results under unknown names are those of its classes or outputs.
        is_one_run = (
            not depth and all(entry.is_unsure for entry in runs.values()) and _is_trained_apart(node, name)
        )
        return {} if is_one_run else runs
    inner = {name: runs_in(node[name], name, depth + 1) for name in names}
    alike = _alike({name: metrics[name] for name in names if not _BREAKDOWN.match(name)})
    if not depth and isinstance(node.get("model"), str) and not SPLITS.keys().isdisjoint(alike):
        return {}  # the sections of one model's file
    outer = _objects({name: node[name] for name in alike}, key)
    if outer and not any(inner[name] for name in outer):
        return {("", label): entry for label, entry in outer.values()}
    return _nested(outer, inner, key)


def _models_in_keys(numbers: Record) -> Runs:
    """Return the runs of {"rf_auc": 0.8, "xgb_auc": 0.85}. Each run's own file may hold the like."""
    parts: dict[str, Record] = defaultdict(dict)
    for name, (model, metric) in by_model(numbers).items():
        parts[model][metric] = numbers[name]
    return {("", model): Entry(part, {}, is_unsure=True) for model, part in parts.items()}


def _is_trained_apart(document: Record, key: str) -> bool:
    return bool(histories_in({name: own for name, own in document.items() if name != key}))


def _is_only_called_mean(name: str, others: list[str], node: Record) -> bool:
    """Return whether `mean` is a method, as of pooling: it lies outside the others' values in some result."""
    parts = [node[other] for other in others]
    if name not in ("mean", "avg", "average") or not all(
        isinstance(own, dict) for own in (node[name], *parts)
    ):
        return False
    for metric, value in filter(_is_measured, node[name].items()):
        values = [own for part in parts if isinstance(own := part.get(metric), float)]
        if len(values) == len(parts) > 1 and not min(values) - _ROUNDING < value < max(values) + _ROUNDING:
            return True
    return False


def _repeats_in(node: Record, depth: int) -> Runs:
    """Return the seeds or folds beside their means: {"mean_f1": 0.8, "runs": [{"seed": 1, …}, …]}."""
    tables = (runs_in(part, name, depth + 1) for name, part in node.items())
    return next((runs for runs in tables if runs and all(REPEAT.fullmatch(name) for _, name in runs)), {})


def keys_beside(document: object, runs: Runs) -> list[str]:
    """Return a document's own keys that hold results of none of its runs, and do not sum those up."""
    if all(REPEAT.fullmatch(name) for _, name in runs):
        return []
    parts = {id(entry.part) for entry in runs.values()}

    def has_a_run(node: object) -> bool:
        below = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
        return id(node) in parts or any(map(has_a_run, below))

    return [
        name
        for name, node in (document.items() if isinstance(document, dict) else ())
        if metrics_in(node) and not (has_a_run(node) or _SUMS_UP.search(name) or SETTINGS_KEY.fullmatch(name))
    ]


def _alike(metrics: Mapping[str, set[str]]) -> list[str]:
    """Return the keys whose parts have the metric that most of them have."""
    uses = Counter(metric for own in metrics.values() for metric in sorted(own))
    return [name for usual, _ in uses.most_common(1) for name, own in metrics.items() if usual in own]


def _objects(parts: Mapping[str, Any], key: str) -> dict[str, tuple[str, Entry]]:
    """Return the name and entry for each key, unless the keys are splits, classes, test sets or epochs."""
    if len(parts) < 2 or BY_TASK.fullmatch(key.rpartition(" ")[2]) or all(map(_CHECKPOINT.fullmatch, parts)):
        return {}
    if all(map(_DATA_FILE.search, parts)):
        return {}
    labels = _labels(parts, key)
    is_sure = labels != list(parts) or are_variants(parts) or all(map(_is_a_tried_value, parts))
    of_one_run = [name for name in parts if _PARTS_OF_A_RUN & {*words_of(re.sub(r"\d", "", name))}]
    if 2 * len(of_one_run) >= len(parts) and not are_models(parts):
        return {}
    if not is_sure and all(map(names_a_metric, parts)):
        return {}
    records = [part if isinstance(part, dict) else {} for part in parts.values()]
    if not any(_has_a_number(part) or histories_in(part) for part in parts.values()):
        return {}  # a list for each metric may be of seeds, folds or classes
    is_sure = is_sure or all(map(_was_trained, records))
    if not is_sure and _are_parts(parts, records, key):
        return {}
    # {"baseline": …, "model": …} may be what each model's own file holds.
    is_unsure = not (is_sure or names_a_comparison(key)) or not {"model", *SPLITS}.isdisjoint(parts)
    are_repeats = all(map(REPEAT.fullmatch, labels))  # what differs between those was not set
    design = _design([own | {SEED: at} for at, own in enumerate(records)] if are_repeats else records, key)
    return {
        name: (label, Entry(part, _settings(record, design), is_unsure))
        for (name, part), label, record in zip(parts.items(), labels, records, strict=True)
    }


def _is_a_tried_value(key: str) -> bool:
    found = _TRIED.fullmatch(key)
    # One run may have a result for each batch, or each temperature that it samples at.
    return bool(
        found and names_a_hyperparameter(found[1]) and found[1].lower() not in ("batch", "temperature")
    )


def _has_a_number(node: object, depth: int = 0) -> bool:
    if isinstance(node, list):
        return any(isinstance(item, dict) for item in node[:1])
    if isinstance(node, dict):
        return depth < DEPTH and any(_has_a_number(value, depth + 1) for value in node.values())
    return is_number(node)


def is_number(value: object) -> bool:
    if isinstance(value, str):
        return bool(_NUMBER.fullmatch(value) or SPREAD.fullmatch(value))
    return type(value) in (int, float)


def _are_parts(names: Collection[str], records: Sequence[Record], key: str) -> bool:
    """Return whether objects with unknown names are plainly those of one run."""
    cells = {field: [str(record.get(field)) for record in records] for field in records[0]}
    if are_parts_of_the_data(names, cells, key):
        return True
    # A generator and a discriminator have a loss each, and classes are numbered.
    return not names_a_comparison(key) and (all(map(str.isdigit, names)) or any(map(histories_in, records)))


def _labels(names: Collection[str], key: str) -> list[str]:
    """Return the runs' names: seed1 for "Seed 1", and lr-0.1 for "0.1" under results_by_lr."""
    words = words_of(key)
    repeat = SEED if SEED in key else FOLD if FOLD in key or "cv" in words else ""
    found = [REPEAT.fullmatch(repeat + name if name.isdigit() else name) for name in names]
    if all(found):
        return [own[1].lower() + own[2] for own in found if own]
    if all(map(str.isdigit, names)) and not {"knn", "kmeans"}.isdisjoint(words):
        return [f"k-{name}" for name in names]
    by = _BY_SETTING.search(key) or (all(map(_VALUE.fullmatch, names)) and _OF_A_SETTING.search(key))
    return [f"{by[1]}-{name}" if by and names_a_hyperparameter(by[1]) else name for name in names]


def _nested(outer: Mapping[str, tuple[str, Entry]], inner: Mapping[str, Runs], key: str) -> Runs:
    """Return the runs where keys hold tables: models by seed or test set, or a comparison under each key.

    `outer` has the runs that the keys would be, and `inner` those that lie under each key.
    """
    tables = {name: runs for name, runs in inner.items() if runs}
    sure = {name: runs for name, runs in tables.items() if not any(own.is_unsure for own in runs.values())}
    are_runs = are_variants(outer) or all(REPEAT.fullmatch(own) for own, _ in outer.values())
    if outer and outer.keys() <= sure.keys():
        are_repeats = all(REPEAT.fullmatch(run) for name in outer for _, run in sure[name])
        shared = [run for _, run in set.intersection(*(set(sure[name]) for name in outer))]
        # The same models under keys of another kind may be tested on other data under each.
        is_by_data = are_models(shared) and not (are_models(outer) or all(map(REPEAT.fullmatch, outer)))
        if are_repeats or (are_runs and shared and not is_by_data):
            return {
                (group, _joined(label, run)): entry
                for name, (label, _) in outer.items()
                for (group, run), entry in sure[name].items()
            }
    elif outer and not sure and (are_runs or len({frozenset(inner[name]) for name in outer}) == 1):
        return {("", label): entry for label, entry in outer.values()}
    if any(metric_named(name).split in ("valid", "test") for name in inner.keys() - tables.keys()):
        return {}  # one run's own results, and what it was compared with
    tables = tables if sure or names_a_comparison(key) else {}
    if len(tables) == 1:  # {"ours": {…}, "baselines": {"a": {…}, "b": {…}}}
        (runs,) = tables.values()
        beside = [own for name, own in outer.items() if name not in tables and are_variants([name])]
        return {("", label): entry for label, entry in beside} | runs
    # Tables of the same runs are by data set, and meet those of other files. Others are this file's own.
    is_own = len(set(map(frozenset, tables.values()))) > 1 and key not in ("results", "metrics")
    return {
        (f"{key * is_own} {name} {group}".strip(), run): entry
        for name, runs in tables.items()
        for (group, run), entry in runs.items()
    }


def with_test_sets(part: Any, is_whole: bool = False) -> Any:
    """Return a run's part, marked so if it is nothing but results on each of several test sets.

    They have the same metrics. In a whole file those are classes as often, so there each must have its own.
    """
    if _is_by_data_file(part):
        return {"datasets": {key: own for key, own in part.items() if isinstance(own, dict)}}
    if not isinstance(part, dict) or len(part) < 2 or not all(isinstance(own, dict) for own in part.values()):
        return part
    kinds = len({frozenset(own) for own in part.values()})
    is_alike = kinds > 2 if is_whole else kinds == 1
    is_alike &= all(any(map(_is_measured, own.items())) and "support" not in own for own in part.values())
    is_other = any(
        names_a_metric(key) or _SUMS_UP.search(key) or _PARTS_OF_A_RUN & {*words_of(key)} for key in part
    )
    return {"datasets": part} if is_alike and not is_other and not histories_in(part) else part


def _is_by_data_file(part: Any) -> bool:
    """Return whether all results lie under several keys such as data/vote.txt."""
    if not (isinstance(part, dict) and any(map(_DATA_FILE.search, part))):
        return False
    keys = [key for key in part if metrics_in({key: part[key]})]
    return len(keys) > 1 and all(isinstance(part[key], dict) and _DATA_FILE.search(key) for key in keys)


def _joined(outer: str, inner: str) -> str:
    return f"{inner}_{outer}" if REPEAT.fullmatch(outer) else f"{outer}_{inner}"


def _is_measured(item: tuple[str, object]) -> bool:
    """Return whether a key holds a result of the object's own, which then is one run."""
    name, value = item
    return isinstance(value, float) and bool(metric_named(name).direction) and not _COMPARES.search(name)


def metrics_in(node: object, depth: int = 0) -> set[str]:
    """Return the metrics that are named anywhere below a node."""
    if depth == DEPTH or not isinstance(node, list | dict):
        return set()
    if isinstance(node, list):
        return set().union(*(metrics_in(item, depth + 1) for item in node[:_PROBES]))
    own = {
        name
        for name, value in node.items()
        if metric_named(name).direction and (not isinstance(value, str) or is_number(value))
    }
    return own.union(*(metrics_in(value, depth + 1) for value in node.values()))


def _was_trained(part: object) -> bool:
    """Return whether a part has settings of its own, or a history in which it was validated."""
    logged = (history.prefix + name for history in histories_in(part) for name in history.records[0])
    is_validated = any(
        names_a_metric(name) and metric_named(name).split in ("valid", "test") for name in logged
    )
    return is_validated or bool(settings_in(part))


def _rows(records: list[Any], key: str) -> Runs:
    if not all(isinstance(record, dict) for record in records) or not metrics_in(records):
        return {}
    are_points = any(is_position(name) or plain(name) in OF_EXAMPLES for name in records[0])
    if (are_points and not (id_column(records) or _has_a_row_for_each_fold(records))) or len(
        records
    ) > MOST_RUNS:
        return {}
    counts = (name for name in records[0] if plain(name) in COUNTED or plain(name) in NAME_COLUMNS)
    usual = usual_repeats({name: [str(record.get(name, "")) for record in records] for name in counts})
    rows = [{usual.get(name, name): own for name, own in record.items()} for record in records]
    design = _design(rows, key)
    texts = (
        {name for name, own in row.items() if isinstance(own, str) and not is_number(own)} for row in rows
    )
    has_text = bool(set.intersection(*texts))  # and not only an "n/a"
    are_alike = not (design.names or design.settings or has_text) and 1 < len(rows) <= _MOST_REPEATS
    if are_alike and (repeats := _OF_REPEATS.search(key)):
        counter = FOLD if FOLD in repeats[0] else SEED
        rows = [{counter: number} | row for number, row in enumerate(rows, 1)]
        design = _design(rows, key)
    is_unsure = design.is_unsure and not _was_trained(records[0])
    settings = [_settings(row, design) for row in rows]
    if all(map(REPEAT.fullmatch, design.names)):  # what a search chose within each fold was not set
        tuned = {name for record in records for name in _under_settings_keys(record, _BEST_SETTINGS)}
        settings = [{name: own[name] for name in own if name not in tuned} for own in settings]
    return {
        (str(record.get(design.task, "")), name): Entry(record, own, is_unsure)
        for name, record, own in zip(design.names, records, settings, strict=False)
        if name
    }


def _has_a_row_for_each_fold(records: list[Record]) -> bool:
    """Return whether no fold of a model has two rows, so that a step only says where it stopped."""
    name, fold = (column_of(records[0], choices) for choices in (NAME_COLUMNS, [FOLD]))
    return bool(fold) and all_unique(f"{record.get(name)} {record.get(fold)}" for record in records)


def _design(records: Sequence[Record], key: str) -> Design:
    configs = [_under_settings_keys(record) for record in records]
    fields = [
        {name: value for name, value in (record | config).items() if isinstance(value, str | int | float)}
        for record, config in zip(records, configs, strict=True)
    ]
    numeric = {name for own in fields for name, value in own.items() if is_number(value)}
    rows = [{name: str(value) for name, value in own.items()} for own in fields]
    return design_of(rows, numeric, key, {name for config in configs for name in config})


def _settings(record: Record, design: Design) -> Params:
    own = {name: record[name] for name in design.settings if isinstance(record.get(name), str | int | float)}
    return unpacked(own) | _under_settings_keys(record)


def _under_settings_keys(node: Record, keys: re.Pattern[str] = SETTINGS_KEY) -> Params:
    configs = (value for name, value in node.items() if isinstance(value, dict) and keys.fullmatch(name))
    return {name: value for config in configs for name, value in flatten(config).items()}


def settings_in(node: object) -> Params:
    """Return what lies under keys such as `config`, and the hyperparameters beside the results."""
    if not isinstance(node, dict):
        return {}
    loose: Record = {
        name: value
        for name, value in node.items()
        if isinstance(value, str | int | float)
        and (names_a_hyperparameter(name) or plain(name) in TASK_COLUMNS)
    }
    # A learning rate alone is where its schedule ended.
    settings = flatten(loose) if len(loose) > 1 or SEED in map(plain, loose) else {}
    return settings | _under_settings_keys(node)
