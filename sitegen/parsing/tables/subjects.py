"""What the rows of a table of results are about: models, seeds or settings, each perhaps on several tasks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress, takewhile

from sitegen.model.metrics import SPLITS, Kind, metric_named, words_of
from sitegen.model.well_known import model_in
from sitegen.parsing.tables.columns import COUNTED, EXAMPLE_FILE, Examples, Roles, counts_repeats, plain

NAME_COLUMNS = (
    *("runname", "run", "experiment", "experimentname", "expname", "trial", "model", "modelname", "method"),
    *("algorithm", "algo", "architecture", "classifier", "variant", "config", "configuration", "approach"),
    *("strategy", "backbone", "arch", "runid", "experimentid", "expid", "configname", "modeltype"),
    *("exp", "ablation", "modelvariant", "variantname", "methodname", "system", "agent", "policy", "setup"),
    *("estimator", "regressor", "clf", "network", "pipeline", "technique", "mlmodel", "models", "methods"),
    *("backend", "modelid", "modelo", "modèle", "模型", "模型名称", "方法"),
)
SEED, FOLD = "seed", "fold"
REPEAT = re.compile(r"(?i)[/_-]?(?<![a-z])(seed|fold)[ _=-]?(\d+)")  # the _seed1 of cnn_seed1, or Fold 2
_OWNER = re.compile(r"^(?:.*(?:\.|__)|param_)")  # of a setting: optimizer.lr, param_svc__C
_SWITCH = {"true", "false", "yes", "no", "on", "off", ""}
_MAY_COUNT_OTHERS = ("split", "runid", "runidx")
_LONGEST_NAME = 40
_MOST_RERUNS = 3  # more rows of one name are the points of a curve
_MOST_IN_A_NAME = 3  # settings
MOST_RUNS = 20_000  # a longer table is of examples
# A last row, and no model: Total, Std Dev, mean ± std
_SUMS = re.compile(r"(?:cv|grand)?(?:totals?|sum|mean|average|avg|std|std?dev|standarddeviation|overall)+")
# These may be models, but are no steps or folds.
_STATISTICS = {"best", "final", "last", "min", "max", "minimum", "maximum", "median", "sd", "summary", "all"}
_CLASSES = ("class", "classname", "classid", "classidx", "classlabel", "category", "support")
_THRESHOLDS = ("threshold", "thresholds", "thresh", "thr", "cutoff", "bin", "fpr", "falsepositiverate")
_NAMED_SO = re.compile(
    r"(?:^|_)(?:roc(?!_auc)|pr_curve|precision_recall|confusion|calibration|per_class|classwise)(?:_|$)"
)
_MODEL = re.compile(
    r"(?:^|_)(?:baseline|ours|proposed|model|ensemble|(?!image|word|mag|pla|inter)[a-z]*(?:net|former|bert|boost)"
    r"|[a-z]*(?:cnn|rnn|lstm|gru|mlp|gpt|llama|gcn|gnn|vit|gbm|lora)|(?:ro|de)berta|sv[mcr]|knn|xgb|random_?forest|decision_?tree"
    r"|logistic|linear|ridge|lasso|bayes|boosting|vgg|yolo|qwen|mistral|gemma|ppo|dqn|sac|fedavg|adamw?|sgd"
    r"|rf|gbdt|logreg|regression|dummy)v?\d*(?:_|$)"
)
# full, no_attention, w/o dropout, + augmentation, text_only
_VARIANT = re.compile(
    r"(?i)^\+|w/o?|(?<![a-z])(?:full|no|without|with|wo|only|base|vanilla|tuned|finetuned|frozen|random|greedy"
    r"|improved|exp|run|trial|variant|(?:zero|few)?shot)(?![a-z])"
)
_QUALIFIER = re.compile(rf"(?i){'|'.join(SPLITS)}|mean|avg|macro|micro|weighted|best|final|score|roc|cv")
_COMPARISON = re.compile(
    r"(?i)models|methods|experiments|runs|trials|configs|variants|algorithms|baselines|compar|ablation|grid"
    r"|sweep|search|tuning|leaderboard|(?:by|per)_(?:model|method)"
)
# What one evaluation is broken down by.
_PART = re.compile(
    r"(?:^|_)(?:class(?:es|wise)?|cls|labels?|categor(?:y|ies)|(?:sub)?groups?|slices?|subjects?|patients?"
    r"|regions?|stations?|subsets?|languages?|lang|domains?|thresholds?|thr|bins?|horizons?|k|top|layer|macro|micro|weighted"
    r"|easy|hard|male|female|positive|negative|image|(?:img|case|scan|video)_?\d|sample|query|episode|year|month|day)\d*(?:_|$)"
)
_BROKEN_DOWN = re.compile(r"(?:^|_)(?:per|by|classwise|classification_report|subgroups?|slices?)(?:_|$)")
_SIZES = ("support", "n", "count", "nsamples", "numsamples", "samples", "instances", "images", "total")
_MOST_NUMBERED = 30  # more names that differ only in a number are those of examples
_WORDS_OF_A_SENTENCE = 10
_OF_A_CLASS = re.compile(r"(?i)precision|recall|f1|iou|dice|hd95|hausdorff|sensitivity|specificity")
_WAS_MEASURED = frozenset({"best", "final", "time", "trained", "ran", "used", "actual"})
_HYPERPARAMETER = re.compile(
    r"(?:^|_)(?:lr|learning_rate|batch|bs|weight_decay|wd|dropout|momentum|optimi[sz]er|scheduler|activation"
    r"|hidden|layers|depth|heads|dim|estimators|warmup|seed|epochs|kernel|alpha|beta|gamma|lambda|eta|temperature"
    r"|neighbou?rs|min_samples|(?:window|chunk|patch|img|image)_size|pooling|max_features|criterion"
    r"|units|filters|neurons|lookback|n_clusters)(?:_|$)"
    r"|^params?_|^use_|^c$|^(?:ent|vf|kl)_coef$|^clip_range$"
)


def column_of(names: Iterable[str], choices: Sequence[str]) -> str:
    """Return the column that is the earliest of these choices, if there is one."""
    by_plain = {plain(name): name for name in reversed(list(names)) if "/" not in name}
    return next((by_plain[choice] for choice in choices if choice in by_plain), "")


def usual_repeats(cells: Examples) -> dict[str, str]:
    """Return `seed` or `fold` for the columns that count those under another name, where none has that."""
    has_models = column_of((own for own in cells if plain(own) not in COUNTED), NAME_COLUMNS)
    found: dict[str, str] = {}
    for name in (name for name in cells if counts_repeats(name, cells[name]) and len(set(cells[name])) > 1):
        # Alone, or with no number twice, run 1 and run 2 may be two experiments.
        is_repeated = has_models and len(set(cells[name])) < len(cells[name])
        if plain(name) not in ("run", "trial") and (is_repeated or plain(name) not in _MAY_COUNT_OTHERS):
            found.setdefault(FOLD if COUNTED[plain(name)] == FOLD else SEED, name)
    return {name: usual for usual, name in found.items() if not column_of(cells, [usual])}


def sums_up(label: str) -> bool:
    return _SUMS.fullmatch(plain(label)) is not None


def sums_up_numbered_rows(label: str) -> bool:
    """Return whether a label among steps, folds or seeds marks a summary of them."""
    return sums_up(label) or any(word in _STATISTICS or sums_up(word) for word in words_of(label))


def is_within_a_result(column: str) -> bool:
    """Return whether rows that differ in this are parts of one evaluation, as classes are."""
    return plain(column) in _CLASSES + _THRESHOLDS


def why_not_over_time(roles: Roles, examples: Examples, file_name: str) -> str:
    """Return why rows are no curve, if they run over classes or thresholds, as a ROC curve's do."""
    varying = [name for name, cells in examples.items() if len(set(cells)) > 1]
    is_other = bool(column_of(varying, _CLASSES))
    if roles.unit != "row":
        positions = examples[roles.step or roles.epoch][:2]
        is_other &= len(set(positions)) < len(positions)
    elif varying and not any(metric_named(name).kind is Kind.LOSS for name in examples):
        is_other |= any(sorted(map(plain, own)) == ["precision", "recall"] for own in (varying, examples))
        is_other |= plain(varying[0]).endswith(("threshold", "thresh"))  # iou_threshold
        is_other |= bool(column_of(varying, _THRESHOLDS) or _NAMED_SO.search("_".join(words_of(file_name))))
    return "a table with a row for each class or threshold" if is_other else ""


def are_models(names: Iterable[str]) -> bool:
    """Return whether a third of these names are known as those of models, and not of classes or data."""
    known = [bool(_MODEL.search("_".join(words_of(name)))) for name in names]
    return 3 * sum(known) >= len(known) > 0 and any(known)


def by_model(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return the model and metric in names such as rf_auc and xgb_auc, if all metrics are named so."""
    found = {name: _model_and_metric(name) for name in names if metric_named(name).direction}
    models, uses = {model for model, _ in found.values()}, Counter(metric for _, metric in found.values())
    known = sum(are_models([model]) or bool(model_in(model)) for model in models)
    are_named = {"", "model"}.isdisjoint(map(str.lower, models)) and 2 * known >= len(models)
    return found if are_named and max(uses.values(), default=0) > 1 else {}


def _model_and_metric(name: str) -> tuple[str, str]:
    words = re.split(r"[_ ]", name)
    is_of_the_metric = [bool(metric_named(word).direction or _QUALIFIER.fullmatch(word)) for word in words]
    model, metric = (
        list(compress(words, [own is wanted for own in is_of_the_metric])) for wanted in (False, True)
    )
    return "_".join(model), "_".join(metric)


def are_each_a_model(cells: Sequence[str]) -> bool:
    """Return whether no cell comes twice, and most are short and known as the names of models."""
    known = (len(cell) <= _LONGEST_NAME and "{" not in cell and are_models([cell]) for cell in cells)
    return len(set(cells)) == len(cells) > 1 and 2 * sum(known) > len(cells)


def are_variants(names: Collection[str]) -> bool:
    """Return whether these are named as models are, or as the variants of an ablation."""
    known = {name for name in set(names) if _VARIANT.search(name) or are_models([name])}
    return 4 * len(known) >= len(set(names)) > 0


def names_a_comparison(title: str) -> bool:
    return bool(_COMPARISON.search(title))


def names_a_part(name: str) -> bool:
    """Return whether a name is such as class_3, macro avg or top5."""
    return is_within_a_result(name) or bool(_PART.search("_".join(words_of(name))))


def are_questions(names: Collection[str]) -> bool:
    """Return whether there are many names, and most are whole sentences."""
    return 2 * sum(name.count(" ") >= _WORDS_OF_A_SENTENCE for name in names) > len(names) > _MOST_NUMBERED


def are_parts_of_the_data(names: Collection[str], cells: Examples, title: str) -> bool:
    """Return whether rows with these names and cells break one evaluation down, as classes and slices do."""
    if are_questions(names) or any(len(set(cells[own])) > 1 for own in cells if plain(own) in _SIZES):
        return True
    is_numbered = len(names) > _MOST_NUMBERED and len({re.sub(r"\d+", "", name) for name in names}) == 1
    if (is_numbered and not any(map(names_a_hyperparameter, cells))) or any(map(EXAMPLE_FILE.search, names)):
        return True
    if names_a_comparison(title):
        return False
    metrics = [column for column in cells if metric_named(column).direction]
    return (
        bool(_BROKEN_DOWN.search("_".join(words_of(title))) or plain(title) in ("classes", "labels"))
        or 2 * sum(map(names_a_part, names)) >= len(names)
        or (len(metrics) > 1 and all(map(_OF_A_CLASS.match, metrics)))
    )


def names_a_hyperparameter(name: str) -> bool:
    words = words_of(name)
    if not _HYPERPARAMETER.search("_".join(words)):
        return False
    return not metric_named(name).direction and _WAS_MEASURED.isdisjoint(words)


def run_names(
    rows: Sequence[Mapping[str, str]],
    name: str,
    task: str,
    may_repeat: bool = False,
    others: Sequence[str] = (),
) -> list[str]:
    """Return the name of each row's run, or nothing if the rows cannot be told apart.

    It is the cell under `name`, and then the settings, `others` and the seed if needed. Sums have none.
    """
    columns = list(dict.fromkeys(column for row in rows for column in row))
    seed = column_of(columns, (SEED, FOLD))
    settings = [column for column in columns if names_a_hyperparameter(column) and column not in (name, seed)]
    settings = settings if name or any(map(_is_tuned, settings)) else []
    names = [own for own in columns if name and own != name and plain(own) in (*NAME_COLUMNS, "name")]
    settings = names + settings
    settings += [own for own in columns if name and all(row.get(own, "").lower() in _SWITCH for row in rows)]

    def count(*chosen: str) -> int:
        return len({tuple(row.get(column) for column in (task, *chosen)) for row in rows})

    telling = [name] if name else []
    for column in filter(None, (*settings, *others, seed)):
        if count(*telling, column) > count(*telling) and (
            column == seed or count(*telling, seed) < len(rows)
        ):
            telling.append(column)
    # Epochs and warm-up steps may only follow from a column before them, such as the amount of data.
    derived = [column for column in telling if column not in (name, seed, *names)]
    for column in takewhile(lambda own: own not in derived, columns) if len(derived) > 1 else ():
        plainer = [own for own in (name, *names, column, seed) if own == column or own in telling]
        tells_the_same = count(*plainer) == count(*telling) == count(*telling, column)
        is_an_id = count(column) == count(*telling)
        if column not in telling and tells_the_same and not is_an_id:
            telling = plainer
            break
    uses = Counter(tuple(row.get(column) for column in (task, *telling)) for row in rows)
    tuned = list(filter(names_a_hyperparameter, telling))
    is_a_search = (len(tuned) > 1 or seed in telling) and len(uses) > 0.8 * len(rows)
    has_reruns = is_a_search or (name and (may_repeat or (others and any(map(_is_tuned, tuned)))))
    if len(uses) < 2 or not telling or max(uses.values()) > (_MOST_RERUNS if has_reruns else 1):
        return []

    if not name and seed not in telling and len(telling) > _MOST_IN_A_NAME:
        return [f"candidate_{number}" for number in range(1, len(rows) + 1)]

    def label(row: Mapping[str, str]) -> str:
        """Return a row's name. The only row with none may have its `Total` in another column."""
        is_the_only = row is rows[-1] and all(other.get(name) for other in rows[:-1])
        return row.get(name) or (row.get(telling[-1], "") if name and is_the_only else "")

    def word(column: str, cell: str) -> str:
        if column == name or column in names:
            return f"{plain(column)}_{cell}" if cell.isdigit() else cell
        if column == seed:
            return plain(seed) + re.sub(rf"(?i)^{plain(seed)}[ _-]?", "", cell).removesuffix(".0")
        return f"{_OWNER.sub('', column)}-{cell}"

    return [
        ""
        if (sums_up(label(row)) and len(rows) > 2) or sums_up_numbered_rows(row.get(seed, ""))
        else "_".join(word(column, row[column]) for column in telling if row.get(column))
        for row in rows
    ]


def _is_tuned(column: str) -> bool:
    """Return whether rows that differ in this are trials. Along a curve, a schedule changes the others."""
    return not re.search(
        "lr|learningrate|momentum|epochs|alpha|beta|temperature|^batch$|^eta$", plain(column)
    )
