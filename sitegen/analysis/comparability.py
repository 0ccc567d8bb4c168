"""What each result was measured on, and so which results can be compared."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Literal, TypeAlias

from more_itertools import map_reduce

from sitegen.analysis import translation
from sitegen.analysis.held_out_size import sizes_apart
from sitegen.analysis.objective import SAYS_NOTHING, Objective
from sitegen.analysis.param_diff import setting_text, settings_named, without_addresses
from sitegen.analysis.seeds import fold_of, without_counters, without_seed
from sitegen.analysis.target_scale import target_scales
from sitegen.model import Group, Run, wording
from sitegen.model.metrics import PERPLEXITY, REWARD, SHARE, Kind, metric_named, plain_words, words_of
from sitegen.model.names import without_job_folders
from sitegen.model.well_known import model_in, plain, task_in, without_model

Aspect: TypeAlias = Literal[
    "direction",
    "task",
    "split",
    "scale",
    "targets",
    "size",
    "validation set",
    "cost type",
    "loss",
    "vocabulary",
    "scoring",
]

_UNRECORDED, _EACH_FOLD = "(not recorded)", "(each in turn)"
_FEWEST_FOLDS = 3
_LEAST_FRACTION, _LEAST_PER_CENT = 0.2, 10
_LOSS_OF_GUESSING = 4  # among 55 classes
# validation_file, data.val_dataset
_VALIDATION_SETTING = re.compile(
    r"(?:data\.)?(?:validation|valid|val|eval|dev)_(?:file|data|dataset|set)(?:_path)?"
)
# model.task, task_name, env_id, data.dataset, dataset.name; but not task_id, which numbers a job
_TASK_SETTING = re.compile(
    r"(?:\w+\.)?(?:(?:task|data_?set|benchmark)(?:[_. -]?(?:name|type))?|data_?name|dset"
    r"|test_(?:file|data|dataset|set)(?:_path)?|env(?:(?:ironment)?[_.](?:id|name))?|env_args\.key|gym_id"
    r"|map_name|scenario(?:_name)?|game|(?:target|label)_col(?:umn)?)|target"
    r"|(?:data\.val|val_dataloader\.dataset)\.ann_file|datasets\.test",
    re.IGNORECASE,
)
_GYM_ID = re.compile(r"-v\d$")  # CartPole-v1
# Numbers that make it another problem: num_classes, NumClasses, pred_len
_TASK_SIZE = re.compile(
    r"(?:\w+\.)?(?:(?:\w*head\.)*(?:num|nb?)[_ ]?(?:classes|labels|way)"
    r"|(?:pred(?:iction)?|forecast)_(?:len(?:gth)?|horizon|steps?)|output_steps?|lead_time)",
    re.IGNORECASE,
)
# How hard it was made: noise_level, snr_db, num_shots
_DIFFICULTY = re.compile(
    r"(?:\w+\.)?(?:(?:noise|missing|corruption)_(?:level|rate|ratio)|snr(?:_db)?|severity|(?:k|n|num)_?shots?"
    r"|n(?:um)?_labell?ed|upscale(?:_factor)?|quantile)",
    re.IGNORECASE,
)
# In the config of a Hugging Face model
_ARCHITECTURES, _LABEL = re.compile("architectures"), re.compile(r"id2label\.\d+")
_CLASSIFIER = re.compile(r"For\w+Classification")
_OF_A_CLASS = re.compile(r"(?i)(?<![a-z])class[-_/]?(\d{1,4})(?!\d)")  # class_3_acc
# What a reward is made of, or summed over: env_args.goal_reward, env.step_penalty, env.time_limit
_REWARD_SETTING = re.compile(
    r"(?i)env\w*\.(?:.*(?:reward|penalty|punishment|bonus).*|(?:episode|time)_limit|n(?:um)?_agents|difficulty)"
)
# data, data_dir, data.root, dataset_path: where both the training and the validation data may lie
_DATA_FOLDER = re.compile(r"(?:\w+\.)?(?:data|data(?:set)?[_.]?(?:dir|path|root|folder|yaml))")
# Which part of the world or of a benchmark a model is fitted to
_DATA_PART = re.compile(
    r"(?:\w+\.)?(?:continent|country|city|region|station|ticker|symbol|stock|subject|patient|scene"
    r"|(?:source|target)_domain|language|labels|label_(?:set|type|scheme)"
    r"|(?:test|held_?out|holdout)_(?:scenario|domain|subject|site|group|env|lang(?:uage)?))(?:_(?:name|id))?"
)
_DATA_NAME = re.compile(r"(?:\w+\.)?data(?:set)?(?:[_.](?:name|type))?")
_ANY_DATA = re.compile(r"(?:data(?:set)?|config|train)(?:\.\w+)?", re.IGNORECASE)
_OWN_DATA = re.compile(r"(?:\.\.?/)?data(?:sets?)?")  # wherever the script was started, so it may be any
# Roboflow names each export after its data set and version: Cells.v3i.yolov8/data.yaml, Cells-3/data.yaml
_EXPORT = re.compile(
    r"(?i)(?<![^/\\])(?!(?:split|fold|aug|exp|run|seed|part|data(?:set)?)-)([a-z][^/\\]{0,200}?)"
    r"(?:\.v\d+i\.[\w-]+|(?<=[a-z])-\d{1,3})[/\\]data\.yaml$"
)
# train_file, data.train_path, data_dir
_TRAINING_DATA = re.compile(
    r"(?:\w+\.)?(?:(?:train|data)(?:[_.](?:file|data|sets?|dir|path|root))?|\w*dataset)"
)
# loss, training.criterion, loss_fn
_LOSS_SETTING = re.compile(r"(?:\w+\.)?(?:loss|criterion)(?:[._](?:fn|func|function|type|name|id))?")
# What a total loss is made of: kl_loss_weight, loss_weights.recon
_LOSS_WEIGHT = re.compile(r".*loss_(?:weight|coef)\w*(?:\.\w+)?")
# vocab_size, data.trg.voc_limit, trg.level, tokenizer_cfg.codes; but nothing of the source side
_VOCABULARY_SETTING = re.compile(
    r"(?!.*(?:src|source))(?:\w+\.)*(?:vocab_size|voc_limit|n_vocab|num_merges|trg\.level|(?:\w+_cfg\.|bpe_)codes)"
)


@dataclass(frozen=True)
class Condition:
    """One thing that a result was measured on. Results conflict if they give one part different values."""

    aspect: Aspect
    part: str  # of the aspect: a signature's key, a setting, or a folder of a path, counted from its end
    value: str
    shown: str

    def __str__(self) -> str:
        if self.value == _UNRECORDED:
            return f"no {wording.code(self.part)} on record"
        if self.value == _EACH_FOLD:
            return "cross-validation"
        return f"{wording.code(self.part)} {wording.code(wording.short_setting(self.shown))}"


Basis: TypeAlias = tuple[Condition, ...]  # what is not in it is unknown, and agrees with anything


@dataclass(frozen=True)
class Mismatch:
    """Why a run is not ranked with the rest. One of another task has that, and the one that is usual."""

    reason: str  # a clause that follows "it"
    task: str = ""  # such as: pred_len 192
    usual_task: tuple[Condition, ...] = ()


def conflict(basis: Basis, other: Basis) -> tuple[Condition, Condition] | None:
    """Return the first condition in which two results differ, or None if they can be compared."""
    return next(_conflicts(basis, other), None)


def _conflicts(basis: Basis, other: Basis) -> Iterator[tuple[Condition, Condition]]:
    theirs = {(condition.aspect, condition.part): condition for condition in other}
    pairs = ((ours, theirs.get((ours.aspect, ours.part), ours)) for ours in basis)
    return (pair for pair in pairs if pair[0].value != pair[1].value)


def basis_for(run: Run, objective: Objective) -> Basis:
    """Return what a run's value of the objective was measured on."""
    metric, scores = objective.metric, objective.scores_of(run)
    pair = next((score.language_pair for score in scores if score.language_pair), run.facts.language_pair)
    basis = [Condition("direction", "pair", pair, pair.replace("-", " to "))] if pair else []
    if translation.translates(run, metric.name) and not (pair and translation.is_backward(run)):
        way = "backward" if translation.is_backward(run) else "forward"
        basis.append(Condition("direction", "way", way, way))
    # A score with a signature or a standard error names its own test set, whatever the run was trained on.
    if not metric.is_speed and not any(score.signature or score.stderr is not None for score in scores):
        basis += _task_conditions(run)
    if REWARD.search(metric.name):
        texts = {name: setting_text(run, name) for name in settings_named(run, _REWARD_SETTING)}
        basis += [Condition("task", name, text, text) for name, text in texts.items()]
    if metric.split == "valid":
        basis += _validation_set(run)
    if cost_type := translation.cost_type(run, metric.name):
        basis.append(Condition("cost type", "", cost_type, cost_type))
    if metric.kind is Kind.LOSS and "loss" in metric.name.lower():
        functions = settings_named(run, _LOSS_SETTING).items()
        named = [
            (name, without_addresses(text))
            for name, text in functions
            if isinstance(text, str) and text[:1].isalpha()
        ]
        basis += [Condition("loss", name, text.lower(), text) for name, text in named]
    if plain_words(metric.name) == ["loss"]:
        weights = {name: setting_text(run, name) for name in settings_named(run, _LOSS_WEIGHT)}
        basis += [Condition("task", name, text, text) for name, text in weights.items()]
    if PERPLEXITY.search(metric.name):
        basis += _vocabulary(run)
    for score in scores:
        parts = translation.signature_parts(score.signature).items()
        basis += [Condition("scoring", f"{score.dataset} {key}", own, f"{key}:{own}") for key, own in parts]
    return tuple(basis)


def lacks_basis(run: Run, objective: Objective) -> bool:
    """Return whether the run's value can be compared with no other, as its log lacks the usual config."""
    is_validation = objective.metric.split == "valid" and objective.metric.name in run.summaries
    return objective.statistic != "scores" and translation.lacks_config(run, is_validation)


def incomparable_runs(group: Group, objective: Objective) -> dict[str, Mismatch]:
    """Return by name the runs that must not be ranked with the rest."""
    if len(group.runs) < 2:
        return {}
    reasons: dict[str, str] = {}
    bases: dict[Run, Basis] = {}
    for run in group.runs:
        if lacks_basis(run, objective):
            reasons[run.name] = "has no config in its log to say what it was measured on"
        elif objective.value_of(run) is not None:
            bases[run] = basis_for(run, objective)
        elif objective.statistic == "scores" and not objective.scores_of(run):
            own = sorted({score.dataset for score in run.scores if score.metric == objective.metric.name})
            if own and not set(own) & set(objective.datasets):
                reasons[run.name] = _tested_otherwise(own, objective)
    for run, value in _impossible(bases, objective).items():
        reasons[run.name] = f"logged {wording.number(value)}, which is neither a fraction nor per cent"
        del bases[run]
    # These conditions show only beside the other runs.
    for conditions in (
        _less_known_data,
        _splits_in_names,
        _scales,
        _targets,
        _unknown_tasks,
        _sizes,
    ):
        for run, more in conditions(bases, objective).items():
            bases[run] += more
    for run, more in chain(_repeated_data(group.runs, objective).items(), _single_folds(group.runs).items()):
        bases |= {run: bases[run] + more} if run in bases else {}
    usual = _usual(bases)
    conflicts = {run.name: list(_conflicts(basis, usual)) for run, basis in bases.items()}
    return {name: Mismatch(reason) for name, reason in reasons.items()} | {
        name: _mismatch(pairs) for name, pairs in conflicts.items() if pairs
    }


def _tested_otherwise(datasets: list[str], objective: Objective) -> str:
    own, shared = wording.names(datasets), wording.names(objective.datasets)
    # A name such as results or final is no test set's.
    if any(SAYS_NOTHING.issuperset(words_of(name)) for name in (*datasets, *objective.datasets)):
        return f"has that result under {own}, and nothing shows it to be the one under {shared}"
    return f"was tested on {own}, not on {shared}"


def data_of(run: Run) -> Basis:
    """Return the data that a run read, which lies in another folder on each machine."""
    if _well_known_data(run):
        return ()
    paths = {name: path for name, path in settings_named(run, _DATA_FOLDER).items() if isinstance(path, str)}
    if len(paths) > 1:
        paths.pop("data", None)  # beside a path, it names a loader
    ends = {
        name: re.split(r"[/\\]", path.removeprefix("./").rstrip("/\\"))[-2:] for name, path in paths.items()
    }
    # Each export of a data set has a data.yaml.
    shown = {name: "/".join(end if _ANY_DATA.fullmatch(end[-1]) else end[-1:]) for name, end in ends.items()}
    shown = {name: text for name, text in shown.items() if not _OWN_DATA.fullmatch(text)}
    shown |= {name: str(part) for name, part in settings_named(run, _DATA_PART).items() if part is not None}
    return tuple(Condition("task", name, text, text) for name, text in shown.items() if text)


def _repeated_data(runs: Sequence[Run], objective: Objective) -> dict[Run, Basis]:
    """Return each run's data, if several experiments were made on each of several.

    Where each experiment has its own, the data is what they compare, and the verdict says that it differs.
    """
    if objective.metric.is_speed:
        return {}
    data = {run: own for run in runs if (own := data_of(run))}
    uses = Counter(own for own, _ in {(own, without_seed(run.name)) for run, own in data.items()})
    return data if sum(count > 1 for count in uses.values()) > 1 else {}


def _less_known_data(runs: Mapping[Run, Basis], _: Objective) -> dict[Run, Basis]:
    """Return any plain name in a setting such as `data`, if other runs have a well-known data set there."""
    settings = {name for run in runs for name in _well_known_data(run)}
    return {
        run: tuple(
            Condition("task", name, own.lower(), own)
            for name in sorted(settings - _well_known_data(run).keys())
            if isinstance(own := run.params.get(name), str) and re.fullmatch(r"[\w-]+", own)
        )
        for run in (runs if settings else ())
        if len(settings_named(run, _DATA_FOLDER)) < 2  # beside a path, it names a loader
    }


def _splits_in_names(runs: Mapping[Run, Basis], _: Objective) -> dict[Run, Basis]:
    """Return the split in the name of each bare result, if two are named alike but for that."""
    named = {run: split for run in runs if not run.summaries and (split := metric_named(run.name).split)}
    uses = Counter(words for words, _ in {(tuple(plain_words(run.name)), named[run]) for run in named})
    splits = {run: (Condition("split", "", split, split),) for run, split in named.items()}
    return dict(splits) if max(uses.values(), default=0) > 1 else {}


def _single_folds(runs: Sequence[Run]) -> dict[Run, Basis]:
    """Return the fold of each model that was tried on just one, where others were cross-validated."""
    numbered = {run: fold for run in runs if (fold := fold_of(run))}
    models = map_reduce(numbered, lambda run: without_counters(without_seed(run.name)))
    sizes = {run: size for own in models.values() for size in [len({*map(numbered.get, own)})] for run in own}
    if min(sizes.values(), default=0) != 1 or max(sizes.values()) < _FEWEST_FOLDS:
        return {}
    texts = {run: fold if sizes[run] == 1 else _EACH_FOLD for run, fold in numbered.items()}
    return {run: (Condition("task", "fold", text, text),) for run, text in texts.items()}


def _scales(runs: Mapping[Run, Basis], objective: Objective) -> dict[Run, Basis]:
    """Return whether each accuracy or the like is a fraction or per cent, where that is clear.

    Under 1% is what guessing scores among 100 classes, but such a run's loss stays high.
    """
    if objective.metric.direction < 0 or not SHARE.search(objective.metric.name):
        return {}
    found: dict[Run, Basis] = {}
    for run in runs:
        value = objective.value_of(run) or 0
        losses = (own.last for name, own in run.summaries.items() if plain_words(name) == ["loss"])
        sample = run.facts.samples.get(objective.name_in(run.summaries))
        may_be_a_fraction = min(losses, default=0) < _LOSS_OF_GUESSING and not (sample and "%" in sample.text)
        if value >= _LEAST_PER_CENT or (_LEAST_FRACTION <= value <= 1 and may_be_a_fraction):
            scale = "per cent" if value > 1 else "a fraction"
            found[run] = (Condition("scale", "", scale, scale),)
    return found


def _targets(runs: Mapping[Run, Basis], objective: Objective) -> dict[Run, Basis]:
    texts = {run: wording.number(scale) for run, scale in target_scales(runs, objective).items()}
    return {run: (Condition("targets", "", text, text),) for run, text in texts.items()}


def _sizes(runs: Mapping[Run, Basis], objective: Objective) -> dict[Run, Basis]:
    if objective.metric.is_speed:
        return {}
    return {run: (Condition("size", "", text, text),) for run, text in sizes_apart(runs, objective).items()}


def _unknown_tasks(runs: Mapping[Run, Basis], _: Objective) -> dict[Run, Basis]:
    """Return a task of their own for the runs that name none, where others name several."""
    tasks = {(each.part, each.value) for basis in runs.values() for each in basis if each.aspect == "task"}
    uses = Counter(part for part, _ in sorted(tasks) if _TASK_SETTING.fullmatch(part))
    silent = [run for run, basis in runs.items() if all(each.aspect != "task" for each in basis)]
    return {
        run: (Condition("task", setting, _UNRECORDED, _UNRECORDED),)
        for setting, count in uses.most_common(1)
        for run in (silent if count > 1 else ())
    }


def _impossible(runs: Iterable[Run], objective: Objective) -> dict[Run, float]:
    """Return the accuracies and the like that are over 100. If all are, the script logs counts."""
    if objective.metric.kind is not Kind.QUALITY or not SHARE.search(objective.metric.name):
        return {}
    values = {run: objective.value_of(run) or 0 for run in runs}
    odd = {run: value for run, value in values.items() if value > 100.001}
    return odd if len(odd) < len(values) else {}


def _usual(bases: dict[Run, Basis]) -> Basis:
    """Return the basis that most runs agree with, of those that take a side where runs differ."""
    uses = Counter(bases.values())
    values = map_reduce(chain(*uses), attrgetter("aspect", "part"), attrgetter("value"), set)
    forward = {basis for run, basis in bases.items() if not translation.is_backward(run)}
    forward -= {basis for basis in forward if any(map(_is_no_real_test, basis))}

    def support(basis: Basis) -> tuple[bool, bool, bool, int, int]:
        agreeing = sum(number for other, number in uses.items() if not conflict(other, basis))
        aspects = {condition.aspect for condition in basis if condition.part != "way"}
        takes_a_side = any(len(values[each.aspect, each.part]) > 1 for each in basis if each.part != "way")
        return basis in forward, takes_a_side, bool(aspects), agreeing, len(aspects)

    return max((basis for basis, _ in uses.most_common(50)), key=support, default=())


def _is_no_real_test(condition: Condition) -> bool:
    """Return whether it is the training data, or under a hundred examples, as when the code is tried."""
    is_tiny = condition.aspect == "size" and len(condition.value.rpartition(" ")[2]) < 3
    return is_tiny or (condition.aspect, condition.value) == ("split", "train")


def training_data(run: Run) -> frozenset[str]:
    """Return the names of what a run was trained on, as far as its settings say."""
    paths = (path for path in settings_named(run, _TRAINING_DATA).values() if isinstance(path, str))
    return frozenset(path.rstrip("/").rpartition("/")[2] for path in paths)


@lru_cache(maxsize=1)  # asked for each metric of a run in turn
def _task_conditions(run: Run) -> Basis:
    return tuple(_tasks(run))


def _tasks(run: Run) -> Iterator[Condition]:
    named = settings_named(run, _TASK_SETTING).items()
    texts = {name: value for name, value in named if isinstance(value, str) and value} | _well_known_data(run)
    if _GYM_ID.search(environment := str(run.params.get("environment"))):  # and not `local` or `colab`
        texts["environment"] = environment
    for name, value in texts.items():
        last = value.rstrip("/").rpartition("/")[2]
        is_a_title = model_in(last) and plain(without_model(last)) == task_in(last)  # VGG_CIFAR10
        yield Condition("task", name, (task_in(last) if is_a_title else "") or last.lower(), value)
    if export := _EXPORT.search(str(run.params.get("data"))):
        yield Condition("task", "data", plain(export[1]).replace(" ", ""), export[1])
    for name in settings_named(run, _DIFFICULTY):
        yield Condition("task", name, setting_text(run, name), setting_text(run, name))
    if any(map(_CLASSIFIER.search, map(str, settings_named(run, _ARCHITECTURES).values()))):
        labels = str(len(settings_named(run, _LABEL)) or 2)  # the default is not saved
        yield Condition("task", "labels", labels, labels)
    if classes := run.facts.classes or _classes_measured(tuple(run.summaries)):
        yield Condition("task", "classes", str(classes), str(classes))
    for name, size in settings_named(run, _TASK_SIZE).items():
        # Beside the data set's name, a number of classes is often a default that was left unchanged.
        if isinstance(size, int) and not (texts and "class" in name.lower()):
            yield Condition("task", name, str(size), str(size))


@lru_cache(maxsize=64)
def _classes_measured(curves: tuple[str, ...]) -> int:
    """Return how many classes have a curve of their own, if none seems to be missing, or else 0."""
    numbers = {int(found[1]) for name in curves if (found := _OF_A_CLASS.search(name))}
    return len(numbers) if len(numbers) > 1 and numbers == set(range(len(numbers))) else 0


def _well_known_data(run: Run) -> dict[str, str]:
    """Return the settings such as `data: cifar10`, which say more than any path."""
    named = settings_named(run, _DATA_NAME).items()
    return {name: own for name, own in named if isinstance(own, str) and own and task_in(own) == plain(own)}


def _vocabulary(run: Run) -> Iterator[Condition]:
    """Yield what decides how much one token holds. Sizes are rounded, as 50,257 is padded to 50,304."""
    for name, value in settings_named(run, _VOCABULARY_SETTING).items():
        if value:
            rounded = f"{value:.2g}" if isinstance(value, int) else str(value).rpartition("/")[2]
            yield Condition("vocabulary", name, rounded, str(value))


def _validation_set(run: Run) -> Iterator[Condition]:
    """Yield the path's parts from the last, so that a relative path agrees with any that ends in it."""
    named = iter(settings_named(run, _VALIDATION_SETTING).values())
    # Of several files the last is the reference. Those before it are inputs, of which a model may take more.
    path = run.facts.validation_sets[-1] if run.facts.validation_sets else next(named, None)
    if isinstance(path, str):
        parts = without_job_folders(path.removesuffix(".gz")).split("/")
        parts = [part for part in parts if part not in ("", ".", "..", run.name)]
        for number, part in enumerate(reversed(parts)):
            yield Condition("validation set", str(number), part, "/".join(parts))


def _mismatch(conflicts: list[tuple[Condition, Condition]]) -> Mismatch:
    # A config may state its task twice: dataset and data.name
    tasks = {
        (ours.value, usual.value): (ours, usual) for ours, usual in conflicts[::-1] if ours.aspect == "task"
    }
    ours, usual = ([pair[side] for pair in reversed(tasks.values())] for side in (0, 1))
    return Mismatch(_reason(*conflicts[0]), wording.listing(list(map(str, ours)), 2), tuple(usual))


def _reason(ours: Condition, usual: Condition) -> str:
    own, other = (wording.code(wording.short_setting(condition.shown)) for condition in (ours, usual))
    if ours.aspect == "direction" and ours.part == "way":
        return "is the backward model, which translates in the opposite direction"
    return {
        "direction": f"translates {ours.shown}, not {usual.shown}",
        "task": f"has {wording.code(ours.part)} {own}, not {other}",
        "split": f"is named as a result on {own}, not on {other}",
        "scale": f"seems to give its result as {ours.shown}, not as {usual.shown}",
        "targets": "was scored on another scale: by its error and R², the true values have a standard"
        f" deviation of about {ours.shown}, not {usual.shown}",
        "size": f"was measured on about {ours.shown} examples, not {usual.shown}",
        "validation set": f"was validated on {own}, not on {other}",
        "cost type": f"has the cost type {own}, not {other}",
        "loss": f"has the loss function {own}, not {other}",
        "vocabulary": f"predicts other tokens, with {wording.code(ours.part)} {own}, not {other}",
        "scoring": f"was scored with {own}, not {other}",
    }[ours.aspect]
