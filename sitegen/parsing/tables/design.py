"""What the columns of a table of results are for, in a CSV file or in JSON records alike.

variant,width,accuracy,utility      a name, a setting and two results
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from more_itertools import all_unique

from sitegen.model.metrics import SPLITS, Kind, metric_named, words_of
from sitegen.parsing.documents import settings_in_text
from sitegen.parsing.results import MODEL_SIZE, are_unrated, is_result
from sitegen.parsing.tables.columns import DATASET_NAMES, TASK_COLUMNS, counts_repeats, is_counter, plain
from sitegen.parsing.tables.subjects import (
    FOLD,
    NAME_COLUMNS,
    REPEAT,
    SEED,
    are_each_a_model,
    are_parts_of_the_data,
    are_questions,
    are_variants,
    column_of,
    is_within_a_result,
    names_a_comparison,
    names_a_hyperparameter,
    names_a_part,
    run_names,
)

Rows = Sequence[Mapping[str, str]]

RECORD_KEEPING = frozenset(
    {"rank", "count", "notes", "note", "comment", "description", "details", "timestamp", "date", "mtime", "n"}
    | {"source", "file", "filename", "path", "dir", "checkpoint", "url", "status", "id", "idx", "index"}
    | {"seeds", "samples", "users", "runs", "support", "kept", "verdict"}
)
_OUTCOMES = frozenset(
    {"std", "sd", "score", "mean", "avg", "median", "best", "final", "tp", "fp", "tn", "fn", "ci", "trained"}
    | {"time", "seconds", "sec", "ms", "duration", "runtime", "elapsed", "delta", "gain", "improvement"}
    | {"trainable", "params", "parameters", "flops", "gflops", "macs", "mb", "gb", "selected", "ran"}
    | {"stopped", "converged", "diverged", "completed", "finished", "failed", "passed", "significant"}
    | {"used", "actual"}
)
_SIZE_OF_A_MODEL = re.compile(r"(?i)params?_(?:count|total|millions|m)")
# As people type a setting: 128, 0.3, 0.025, 0.999, 2.5, 3e-05; but not 0.58
_TYPED = re.compile(r"-?(?:\d+(?:\.0+)?|\d?\d?\.(?:0*\d5?|9+\d|125)0*|\d(?:\.\d5?)?[eE]-?\d+)")
_SIZE_SUFFIXES = "%kKMBW"  # 10%, 7B, 2W
# These compare a run with another, and are no results to rank it by: p_auc, delta_f1, baseline_wer
_COMPARES = re.compile(r"(?i)(?:p|p_?value|delta|diff|baseline|initial)[_ ].+")
# The steps of a pipeline, which are chosen as its model is
_CHOICE = re.compile(
    r"(?:^|_)(?:features?|vectori[sz]\w+|embeddings?|representation|encod\w+|tokeni[sz]\w+|preprocess\w*|scal(?:er|ing)"
    r"|(?:re|over|under)?sampl(?:er|ing)|balanc\w+|smote|imput\w+|augment\w*|normali[sz]ation|pooling|pca"
    r"|param(?:eter)?s|loss)(?:_|$)"
)
# But not gridworld, fine_tuning or vector_search
_SEARCH = re.compile(
    r"(?i)(?<![a-z])(?:grid(?:search)?|sweeps?|(?:random|param)_search|(?<!fine.)tuning|ablations?|hyperparam\w*)"
    r"(?![a-z])"
)
# What a script counts, and nobody chooses: n_test, n_errors, n_failed
_COUNTED = re.compile(
    r"(?i)(?<![a-z])(?:train|test|val|eval|dev|sample|example|image|row|case|item|obs|total|seed|run|fold|class"
    r"|error|correct|wrong|token|sentence|word|doc|patient|subject|pos|neg|success|param"
    r"|pair|quer|question|split|trial|repeat|episode)|ed$"
)
_OF_NEIGHBOURS = re.compile(r"(?i)^(?!.*top).*(?:acc|f1|error|mse|silhouette)")
_TUNED = re.compile("(?i)tuned|optimi[sz]ed")
_LEFT_OUT, _KEPT = re.compile(r"(?i)^(?:no|without|w/?o)[-_ ][a-z]"), re.compile(r"(?i)[a-z][-_ ]only$")
# A table of these ranks the inputs, and no models.
_CORRELATION = re.compile("(?i)pearson|spearman|kendall")
_OF_A_PAIR = re.compile(r"(?i)(?:model|method|system)[_ ]?[ab12]$")  # that a test compares
_VARIABLES = ("feature", "features", "variable", "column", "gene")
_OUTCOME = re.compile(r"(?i)(?:best|final)[_ ]")  # of a whole training
_FILE = re.compile(r"[^/\\]*+[/\\].*\.[a-z]\w{0,10}")  # plots/a.png
_MEASURED_LIST = re.compile(r"\(?-?\d+\.\d{4,}[,; ]+-?\d+\.\d{4}")  # a result for each step or class
ID_COLUMNS = ("runname", "expname", "experimentname", "expid", "experimentid", "runid")
_FEWEST_LABELS = 3
_PROBED_CELLS = 3
_MOST_UNNAMED_RUNS = 300  # a longer table that does not call its rows models is of examples
_MOST_VALUES_TRIED = 30
_MOST_TRIED_ALONE = 10  # values of a column that is not known as a setting
_MOST_CONDITIONS = 20  # columns that are tried as the task, each with a pass over the table
_MOST_COUNTED = 4  # a search may try 1, 2, 3 and 4 layers


@dataclass(frozen=True)
class Design:
    task: str = ""
    results: Sequence[str] = ()
    settings: Sequence[str] = ()
    names: Sequence[str] = ()  # of each row's run; none if the rows are no runs
    is_unsure: bool = False  # the rows may as well be the classes or test sets of one run


def design_of(rows: Rows, numeric: Collection[str], title: str, chosen: Collection[str] = ()) -> Design:
    """Return what each column is, and the rows' names. The columns in `chosen` are known to be settings."""
    cells = _filled_cells(rows)
    columns = list(cells)
    measured = [own for own in cells if own in numeric and own not in chosen and metric_named(own).direction]
    if _is_an_analysis(columns, measured):
        return Design()
    leading = set(columns[: columns.index(measured[0])] if measured else columns)
    texts = {own: cells[own] for own in columns if own not in numeric}
    known, task = _announced(rows, [own for own in columns if 2 * len(cells[own]) > len(rows)], measured)
    task = task or next((own for own in texts if _holds_splits(texts[own])), "")
    is_varied = any(map(_is_varied_on_purpose, columns))
    # A dictionary of settings names a row only if nothing else does.
    name = known or _name_column(texts, {own for own in leading if not (is_varied and _packed(cells[own]))})
    if not (name or is_varied):
        name = _name_column(texts, _unique(texts, len(rows)))  # among sorted keys, it may come last
    if (described := column_of(_unique(texts, len(rows)), ["description"])) and plain(name) == "commit":
        name = described
    others = {own: cells[own] for own in columns if own != name and cells[own]}
    trailing = _trailing_settings(columns, measured)
    results, settings = _roles(rows, others, numeric, {*chosen, task}, leading | trailing, (name, task))
    is_sure = bool(known) or "commit" in map(plain, columns) or are_variants(cells.get(name, ()))
    is_sure |= not name and any(map(_is_varied_on_purpose, settings))
    task, names = _named(rows, name, task, settings, is_sure)
    if not names and (ids := id_column(rows)):
        names, is_sure = cells[ids], True
    if not names and (saved := column_of(texts, ("savepath", "modelpath"))):
        ends = [re.split(r"[/\\]", row.get(saved, ""))[-1] for row in rows]
        if all_unique(ends):  # the whole path is kept too, or --redact would not learn the names in it
            names, is_sure, settings = ends, True, [*dict.fromkeys([*settings, saved])]
    swept = list(
        takewhile(settings.__contains__, (own for own in columns if plain(own) not in ("id", "idx")))
    )
    if swept and not (name or names or task):
        names = _swept(rows, swept[0], measured) or _grid(rows, swept)
    is_unsorted = not names or (
        task and len(set(cells.get(name, ()))) == 1
    )  # one model has no rival in a task
    if is_unsorted and (trailing or _SEARCH.search(title)) and len(rows) <= _MOST_UNNAMED_RUNS:
        tried = _searched(rows, [own for own in settings if own in leading | trailing])
        task, names, is_sure = ("", tried, True) if tried else (task, names, is_sure)
    is_sure = is_sure and not are_questions(names)  # one of them may mention a model
    are_parts = not is_sure and are_parts_of_the_data(names, cells, title) and not _sweeps_k(swept, measured)
    if are_parts or (not is_sure and len(rows) > _MOST_UNNAMED_RUNS):
        names = []
    counters = [own for own in settings if plain(own) in NAME_COLUMNS and counts_repeats(own, cells[own])]
    settings = [own for own in _without_those_of_repeats(settings, rows, names, task) if own not in counters]
    tuned = [own for own in settings if names_a_hyperparameter(own) and plain(own) != SEED]
    set_ups = {(REPEAT.sub("", own), *map(row.get, tuned)) for own, row in zip(names, rows, strict=False)}
    if settings and 1 < len(set(cells.get(name, ()))) < len(set_ups):
        settings.insert(0, name)  # or whatever goes along with the model would seem to be the cause
    return Design(task, results, settings, names, not (is_sure or names_a_comparison(title)))


def _is_an_analysis(columns: Sequence[str], measured: Sequence[str]) -> bool:
    """Return whether the rows test pairs of models, or rank the inputs."""
    is_tested = "pvalue" in map(plain, columns)
    if all(map(_COMPARES.fullmatch, measured)) and (measured or is_tested):
        return True
    if is_tested and sum(map(bool, map(_OF_A_PAIR.search, columns))) > 1:
        return True
    return bool(measured and all(map(_CORRELATION.search, measured)) and column_of(columns, _VARIABLES))


def _trailing_settings(columns: Sequence[str], measured: Sequence[str]) -> set[str]:
    """Return the columns from the first setting after the results on, if a config seems to follow those."""
    trailing = columns[columns.index(measured[-1]) :] if measured else []
    known = [at for at, own in enumerate(trailing) if names_a_hyperparameter(own)]
    return set(trailing[known[0] :]) if len(known) > 2 else set()


def _roles(
    rows: Rows,
    cells: Mapping[str, list[str]],
    numeric: Collection[str],
    chosen: Collection[str],
    leading: Collection[str],
    subjects: Sequence[str],
) -> tuple[list[str], list[str]]:
    """Return the columns that are results, and those that are settings."""
    results, settings = [], []
    for column, own in cells.items():
        if column in chosen or plain(column) == FOLD:
            settings.append(column)
        elif column in numeric and not _was_chosen(column, own, column in leading):
            results += [column] if _is_worth_showing(column, cells) else []
        elif _is_setting(column, own, column in numeric) and (
            column in numeric or not _is_an_alias(column, own, rows, subjects)
        ):
            settings.append(column)
    return results, settings


def id_column(rows: Sequence[Mapping[str, object]]) -> str:
    """Return the column in which each row has a run's name or id of its own. Such rows are no points."""
    column = column_of(rows[0], ID_COLUMNS) if len(rows) > 1 else ""
    ids = [row.get(column) for row in rows] if column else []
    return column if all(own and isinstance(own, str) for own in ids) and len(set(ids)) == len(ids) else ""


def _filled_cells(rows: Rows) -> dict[str, list[str]]:
    """Return the cells of each column that are not empty."""
    cells: dict[str, list[str]] = {}
    for row in rows:
        for column, cell in row.items():
            cells.setdefault(column, []).extend([cell] if cell else [])
    return cells


def _announced(rows: Rows, columns: Sequence[str], measured: Sequence[str]) -> tuple[str, str]:
    """Return the columns whose names say that they hold the runs' names and their task, or "" for each.

    Beside `model`, `experiment` is the task if the experiments measure different things.
    """
    named = [own for own in columns if not counts_repeats(own, (row.get(own, "") for row in rows))]
    name = column_of(named, NAME_COLUMNS) or column_of(columns, NAME_COLUMNS)  # cnn_run_1, not run_1_cnn
    task = column_of(columns, TASK_COLUMNS)
    second = column_of((own for own in columns if own != name), NAME_COLUMNS)
    return (second, name) if second and not task and _holds_studies(rows, name, measured) else (name, task)


def _is_varied_on_purpose(column: str) -> bool:
    return names_a_hyperparameter(column) or plain(column) == FOLD


def is_position(name: str) -> bool:
    """Return whether a column counts steps or epochs. `epochs` is how many were trained."""
    return is_counter(name) and not plain(name).endswith("s")


def _holds_studies(rows: Rows, column: str, measured: Sequence[str]) -> bool:
    """Return whether a column of names repeats its names, and they have no metric in common."""
    metrics: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        metrics[row.get(column, "")].update(filter(row.get, measured))
    return 1 < len(metrics) < len(rows) and not set.intersection(*metrics.values())


def _holds_splits(cells: Sequence[str]) -> bool:
    return {*SPLITS} >= {*map(str.lower, cells)} and len(set(cells)) > 1


def _unique(texts: Mapping[str, Sequence[str]], rows: int) -> list[str]:
    return [own for own, cells in texts.items() if len(set(cells)) == rows and not _FILE.fullmatch(cells[0])]


def _without_those_of_repeats(settings: list[str], rows: Rows, names: Sequence[str], task: str) -> list[str]:
    """Return the settings, less those that differ between the seeds or folds of one configuration."""
    repeats = [
        ((row.get(task), REPEAT.sub("", name)), row)
        for name, row in zip(names, rows, strict=False)
        if REPEAT.search(name)
    ]
    families = len({family for family, _ in repeats})
    # Where no seed comes twice, each trial of a search may have had its own.
    seed = column_of(settings, [SEED])
    is_a_search = seed and all_unique(row.get(seed) for row in rows)
    tuned = [
        own for own in settings if is_a_search and names_a_hyperparameter(own) and "epoch" not in own.lower()
    ]
    return [
        own
        for own in settings
        if plain(own) in (SEED, FOLD)
        or own in tuned
        or len({(family, row.get(own)) for family, row in repeats}) == families
    ]


def _name_column(texts: Mapping[str, Sequence[str]], leading: Collection[str]) -> str:
    """Return the column of text that tells most rows apart, of those that stand before the results."""
    if known := [column for column in texts if column in leading and are_each_a_model(texts[column])]:
        return known[0]
    choices = [
        column
        for column, cells in texts.items()
        if plain(column) in ("name", "id")
        or (column in leading and RECORD_KEEPING.isdisjoint(words_of(column)))
        if not (names_a_hyperparameter(column) or names_a_part(column))
        if plain(column) not in (*TASK_COLUMNS, *DATASET_NAMES, FOLD, "metric")
        if len(set(cells)) > 1 and not set(map(str.lower, cells)) <= {*SPLITS, "true", "false"}
    ]
    return max(choices, key=lambda column: len(set(texts[column])), default="")


def _was_chosen(name: str, cells: Sequence[str], is_leading: bool) -> bool:
    """Return whether there is evidence that a column of numbers was set, and not measured."""
    metric, words = metric_named(name), words_of(name)
    if words[:1] == ["target"] and all(map(_TYPED.fullmatch, cells)):
        return True
    if metric.direction or metric.kind is Kind.MEMORY or _SIZE_OF_A_MODEL.fullmatch(name):
        return False
    if names_a_hyperparameter(name) and (words[0] in ("param", "params") or _OUTCOMES.isdisjoint(words)):
        return True
    uses = Counter(cells).values()
    is_grid = len(uses) > 1 and min(uses) == max(uses) > 2  # which tries each value as often
    outcomes = _OUTCOMES.intersection(words) - ({"time"} if is_grid else set())  # no timing is so even
    typed = (cell.rstrip(_SIZE_SUFFIXES) for cell in cells) if is_grid and plain(name) != "rank" else cells
    return not outcomes and (is_leading or is_grid) and all(map(_TYPED.fullmatch, typed))


def _is_worth_showing(column: str, columns: Collection[str]) -> bool:
    averaged = re.fullmatch(r"(?i)(.*)[ _](?:mean|avg)", column)
    is_metric = metric_named(column).direction
    is_aside = _COMPARES.fullmatch(column) if is_metric else RECORD_KEEPING.intersection(words_of(column))
    if MODEL_SIZE.fullmatch(column):
        return True
    return is_result(column) and not is_aside and not (averaged and averaged[1] in columns)


def _is_setting(column: str, cells: Sequence[str], is_numeric: bool) -> bool:
    """Return whether a column that holds no results says how the runs were set up."""
    if names_a_hyperparameter(column) or (plain(column) in ("params", "parameters") and "=" in cells[0]):
        return True
    if plain(column) == "rank" and is_numeric:  # of an adapter, unless it is a place in the table
        ranks = {*map(float, cells)}
        return max(ranks) > len(cells) or (min(ranks) > 1 and len(ranks) < len(cells))
    words = set(words_of(column))
    if is_numeric and len(words) > 1 and not _COUNTED.search(column):
        words.discard("n")  # which alone is a number of examples, but not in n_components
    if words & RECORD_KEEPING or is_position(column):
        return False
    if packed := _packed(cells):
        return are_unrated(packed) and not (words & _OUTCOMES) - {"best", "params", "parameters"}
    is_measured = words & _OUTCOMES or any(map(_MEASURED_LIST.match, cells))
    return is_numeric or not (is_measured or _FILE.fullmatch(cells[0]) or cells[0][0] in "{[")


def _packed(cells: Sequence[str]) -> list[str]:
    """Return the keys that the first cells hold, as in `lr=0.1; depth=4`."""
    return [key for cell in cells[:_PROBED_CELLS] for key in settings_in_text(cell)]


def _is_an_alias(column: str, cells: Sequence[str], rows: Rows, subjects: Sequence[str]) -> bool:
    """Return whether a text goes one to one with the model or the task, and is only another name for it."""

    def kinds(*columns: str) -> int:
        return len({tuple(row.get(own) for own in columns) for row in rows})

    if len(set(cells)) < 2 or names_a_hyperparameter(column) or _packed(cells):
        return False
    return any(_FEWEST_LABELS <= kinds(column) == kinds(other) == kinds(column, other) for other in subjects)


def _named(rows: Rows, name: str, task: str, settings: Sequence[str], is_sure: bool) -> tuple[str, list[str]]:
    """Return the column that parts the rows into groups, and the name of each row's run."""
    cells = [{column: row.get(column, "") for column in (name, *settings) if column} for row in rows]
    if (names := run_names(cells, name, task)) or not name:
        return task, names
    # What else the rows differ in may be a test set or a condition, so models meet only within each.
    conditions = [own for own in settings if not is_within_a_result(own) and plain(own) != SEED]
    unchosen = [own for own in conditions if _may_be_a_task(own, {row[own] for row in cells})]
    for condition in () if task else unchosen[:_MOST_CONDITIONS]:
        is_shared = len({row[condition] for row in cells}) < len(cells) and not is_counter(condition)
        if is_shared and (names := run_names(cells, name, condition)):
            return condition, names
    parts = [own for own in settings if names_a_part(own) and not _are_ablations({row[own] for row in cells})]
    if not is_sure or len(rows) > _MOST_UNNAMED_RUNS or parts:
        return task, []
    may_repeat = not settings or bool(column_of(rows[0], ("timestamp", "date")))
    return task, run_names(cells, name, task, may_repeat, conditions)


def _may_be_a_task(column: str, cells: set[str]) -> bool:
    is_chosen = _CHOICE.search("_".join(words_of(column))) or any(map(_TUNED.search, cells))
    return not (plain(column) == FOLD or is_chosen or _are_ablations(cells) or _packed(sorted(cells)))


def _are_ablations(cells: set[str]) -> bool:
    """Return whether most say what was left out or kept. Without the former, day_only may be a test set."""
    left_out, kept = (sum(bool(pattern.search(cell)) for cell in cells) for pattern in (_LEFT_OUT, _KEPT))
    return left_out > 0 and 2 * (left_out + kept) > len(cells)


def _grid(rows: Rows, columns: Sequence[str]) -> list[str]:
    """Return a name for each combination of several settings. A history's inner loop counts by one."""
    tried = [[row.get(column, "") for row in rows] for column in columns]
    varied = {own: cells for own, cells in zip(columns, tried, strict=True) if len(set(cells)) > 1}
    if len(varied) < 2 or any(is_counter(own) or is_within_a_result(own) for own in varied):
        return []
    if not all(
        2 * len(set(cells)) <= len(rows) and all(map(_TYPED.fullmatch, cells)) for cells in varied.values()
    ):
        return []
    inner = sorted(map(float, set([*varied.values()][-1])))
    is_counted = len(inner) > _MOST_COUNTED and inner[-1] - inner[0] == len(inner) - 1
    names = ["_".join(f"{own}-{row[own]}" for own in varied) for row in rows]
    return names if len(set(names)) == len(names) and not is_counted else []


def _searched(rows: Rows, columns: Sequence[str]) -> list[str]:
    """Return a name for each row of a table that is called a search, from whatever it varies."""
    varied = [own for own in columns if len({row.get(own) for row in rows}) > 1]
    varied = [own for own in varied if not _packed([rows[0].get(own, "")])] or varied
    if any(is_position(own) or is_within_a_result(own) or plain(own) in TASK_COLUMNS for own in varied):
        return []
    if len(varied) == 1 and len(rows) > _MOST_TRIED_ALONE:
        return []  # the points of a curve
    labels = {own: own.removeprefix("param_") + "-" * (plain(own) not in (SEED, FOLD)) for own in varied}
    names = ["_".join(label + (row.get(own) or "unset") for own, label in labels.items()) for row in rows]
    return names if len(set(names)) == len(names) > 1 else []


def _swept(rows: Rows, column: str, measured: Sequence[str]) -> list[str]:
    """Return a name for each value that was tried of one setting. Even steps are those of a curve."""
    cells = [row.get(column, "") for row in rows]
    if not (1 < len(set(cells)) == len(cells) <= _MOST_VALUES_TRIED and all(map(_TYPED.fullmatch, cells))):
        return []
    values = list(map(float, cells))
    steps = {second - first for first, second in pairwise(values[1:])}
    is_counted = all(map(float.is_integer, values)) and len(steps) < 2 and not names_a_hyperparameter(column)
    is_scored = any(metric_named(own).kind is Kind.QUALITY or _OUTCOME.match(own) for own in measured)
    is_other = is_counted or is_counter(column) or names_a_part(column) or not is_scored
    return [] if is_other and not _sweeps_k([column], measured) else [f"{column}-{cell}" for cell in cells]


def _sweeps_k(swept: Sequence[str], measured: Sequence[str]) -> bool:
    """Return whether k counts neighbours or clusters. Beside a recall or a top accuracy, it is a cutoff."""
    return list(map(plain, swept)) == ["k"] and any(map(_OF_NEIGHBOURS.search, measured[:1]))
