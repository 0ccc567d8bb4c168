"""Which measure a group is ranked by: the one that its owner would pick."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import chain, islice
from operator import attrgetter

from more_itertools import map_reduce

from sitegen.analysis import translation
from sitegen.analysis.curve import main_loss, of_single_batches
from sitegen.analysis.lengths import lengths
from sitegen.analysis.objective import SAYS_NOTHING, Objective, finite_scores
from sitegen.analysis.param_diff import Differences, is_seed, settings_named
from sitegen.analysis.parts import as_a_whole
from sitegen.analysis.rare_classes import OF_RARE_CLASSES, for_rare_classes
from sitegen.analysis.spellings import meaning_of, with_other_spellings
from sitegen.analysis.statistic import HELD_OUT, are_repeats, has_few_rows, on_curve
from sitegen.model import FAILED, Group, Run, Score
from sitegen.model.measures import measure_in
from sitegen.model.metrics import (
    BITS_PER_UNIT,
    CALIBRATION,
    EPISODE_REWARD,
    PERPLEXITY,
    REWARD,
    SHARE,
    SPLITS,
    Kind,
    Metric,
    Metrics,
    metric_named,
    plain_words,
    words_of,
)

_CANDIDATES = 20  # of each sort
_NEARLY_ALL = 0.8  # a telling measure that this many runs have comes before a lesser one that all have
_BATCHES = 500  # points; few evaluate so often
_STEPS_OF_A_BENCHMARK, _EPOCHS_OF_A_BENCHMARK = 999, 3  # at most
_FEWEST_MENTIONS, _MORE_MENTIONS = 5, 3  # in all, and times as many
_TELLING_CHARACTERS = 4
_OF_REGRESSION = re.compile("mse|mae", re.IGNORECASE)  # beside F1, it is of the labels
_ROUNDING = 2e-3  # relative
# early_stopping_metric: ppl, checkpoint.monitor: val/acc, best_checkpoint_metric: bleu
_SELECTION_SETTING = re.compile(
    r"(?:.*\.)?(?:monitor|(?:early_stopping|(?:best_)?checkpoint|best|valid|optimi[sz]ed)_metric)"
)
_NO_EFFECT_ON_SPEED = re.compile(
    r"(?:^|[._-])(?:lr|learn(?:ing)?[_-]rate|weight_decay|wd|warmup|dropout|momentum|betas?\d?|eps|clip)(?:[._-]|$)"
)
_FOR_SPEED = re.compile(
    r"(?:^|[._-])(?:[dtpce]p|mbs|gpus?|nodes|world_size|workers|[bf]f?p?16|fp8|amp)(?:[._-]|$)"
    r"|parallel|micro_batch|precision|compile|attn|zero|fsdp|deepspeed|recompute"
)
# Nobody who measures a speed varies these.
_OF_A_STUDY = re.compile(r"(?:.*\.)?(?:dataset(?:_name|_size)?|train_(?:file|size)|max_samples)")
_BENCHMARK = re.compile(r"(?<![a-z])(?:bench|speed|throughput)(?![a-z])")
_NO_TEST_SET = SAYS_NOTHING | {
    *SPLITS,
    "best",
    "last",
    "model",
    "weights",
    "checkpoint",
    "ckpt",
    "epoch",
    "cv",
}
_OF_THE_INPUT = re.compile(r"(?i)(?:original|initial|unpruned)_(?:model_)?(?:acc|loss)")  # a run starts there
_OF_MASKS = re.compile("iou|dice|segm_|keypoints?_", re.IGNORECASE)
_OF_MATCHING = re.compile("(?:class|cardinality)_error")  # DETR logs these beside its AP
_BESIDE_MASKS = re.compile("acc|bbox_", re.IGNORECASE)  # the accuracy of single pixels, or that of boxes


def choose_objective(group: Group, metrics: Metrics, rank_by: str, varying: Differences) -> Objective | None:
    """Return the user's choice, else a result on held-out data, else any other quality, else a speed."""
    scored = {score.metric for run in group.runs for score in run.scores}
    if rank_by in scored and metrics[rank_by].direction:
        return _on_scores(group, metrics[rank_by])
    if any(rank_by in run.summaries for run in group.runs) and metrics[rank_by].direction:
        return on_curve(group, metrics[rank_by])
    tuned, *others = {run.facts.selects_by for run in group.runs}
    if tuned in scored and not (others or metrics[tuned].direction):
        return None  # what the trials noted beside their objective does not say which won
    best = _candidates(group, metrics, varying)
    coverage = {objective: _coverage(group, objective) for objective in best}
    results = [each for each in best if is_held_out(each) or REWARD.search(each.metric.name)]
    results = results or [each for each in best if each.metric.kind is Kind.QUALITY]
    most = max((coverage[each][0] for each in results), default=0)
    for objective, (sound, having) in coverage.items():
        # A validation curve that one run has still says more than the speed of several.
        is_enough = having > 1 or (objective.metric.split == "valid" and objective.statistic == "best")
        if sound and is_enough and 2 * sound >= most:
            return _of_the_notes(group, objective, metrics) or _unless_misleading(group, objective, metrics)
    return best[0] if best else None


def _of_the_notes(group: Group, objective: Objective, metrics: Metrics) -> Objective | None:
    """Return another measure of the same data, if the owner's notes speak of it far more often."""
    own, name = measure_in(objective.metric.name), objective.metric.name
    is_chosen = name in (
        translation.pipeline_metric(group),
        *(selection_metric(run, metrics) for run in group.runs),
    )
    least = max(_FEWEST_MENTIONS, _MORE_MENTIONS * group.mentions.get(own, 0))
    # Prose says "accuracy" of any model that does well.
    favourites = [each for each, count in group.mentions.items() if count >= least and each != "accuracy"]
    if is_chosen or not (own and favourites) or objective.parts:
        return None
    names = {name for run in group.runs for name in (*run.summaries, *run.finite_scores)}
    alike = [each for each in objectives_of(group, metrics) if objective.is_measured_like(each)]
    for favourite in favourites:
        for other in (each for each in alike if measure_in(each.metric.name) == favourite):
            other = with_other_spellings(group, as_a_whole(group, other, names))
            if _coverage(group, other) >= _coverage(group, objective) and not _is_constant(group, other):
                return replace(other, is_of_the_notes=True)
    return None


def _unless_misleading(group: Group, objective: Objective, metrics: Metrics) -> Objective:
    is_accuracy = "acc" in objective.metric.name.lower() and objective.metric.direction >= 0
    return for_rare_classes(group, objective, objectives_of(group, metrics)) if is_accuracy else objective


def selection_metric(run: Run, metrics: Metrics) -> str:
    """Return the metric that a run picks checkpoints by, if its tool or its settings say."""
    if run.facts.selects_by:
        return run.facts.selects_by
    named = settings_named(run, _SELECTION_SETTING).values()
    words = next((plain_words(value) for value in named if isinstance(value, str)), None)
    found = (name for name in run.summaries if metrics[name].split == "valid" and plain_words(name) == words)
    return next(found, "") if words else ""


def _candidates(group: Group, metrics: Metrics, varying: Differences) -> list[Objective]:
    """Return the objective of each sort that most runs have, the most telling sort first."""
    logged = Counter(name for run in group.runs for name in run.summaries)
    curves = [metrics[name] for name, _ in logged.most_common() if metrics[name].direction]
    curves = [each for each in curves if not _never_moves(group, each.name)] or curves
    curves = [each for each in curves if not CALIBRATION.search(each.name)] or curves
    curves = [
        each for each in curves if not (_is_of_batches(each, logged) or _is_an_agents_error(each, logged))
    ]
    enough = {(each.kind, each.split): _NEARLY_ALL * logged[each.name] for each in reversed(curves)}
    curves.sort(key=lambda each: (-min(logged[each.name], enough[each.kind, each.split]), each.order))
    scores = [each for each in _score_objectives(group, metrics) if each.metric.split != "train"]
    scores = [each for each in scores if not _OF_THE_INPUT.match(each.metric.name)]
    telling = [each for each in scores if not (_is_constant(group, each) or _may_be_of_training(each))]
    scores = telling if telling or any(each.split in HELD_OUT for each in curves) else scores
    scored = map_reduce(
        chain(*(run.scores for run in group.runs)), attrgetter("dataset"), attrgetter("metric"), set
    )
    scores = list(dict.fromkeys(as_a_whole(group, each, scored.get(each.datasets[0], ())) for each in scores))
    # A tracker's summary repeats the last point of each training curve, and that is no test score.
    final = [each for each in scores if is_held_out(each) or not _repeats_a_curve(group, each)]
    final = [each for each in final if not CALIBRATION.search(each.metric.name)]

    def widest(objectives: Iterable[Objective]) -> list[Objective]:
        spelt = (with_other_spellings(group, each) for each in islice(objectives, _CANDIDATES))
        having = {each: _coverage(group, each, with_nan=True) for each in spelt}
        sound, total = max(having.values(), default=(0, 0))
        enough = _NEARLY_ALL * sound, 0 if sound else total
        return [each for each in having if having[each] >= enough][:1]

    def widest_curve(chosen: Iterable[Metric]) -> list[Objective]:
        return widest(as_a_whole(group, on_curve(group, metric), logged) for metric in chosen)

    validated = _held_out_curves(group, _without_side_measures(group, curves, logged), metrics)
    held_out = [
        *widest(each for each in final if each.metric.kind is Kind.QUALITY),
        *widest(each for each in final if each.metric.kind is Kind.LOSS and is_held_out(each)),
        *widest_curve(_most_telling(validated, logged)),
    ]
    other = [
        *widest_curve(each for each in curves if _is_other_quality(group, each)),
        *widest(each for each in scores if each.metric.kind is Kind.QUALITY),
        *widest(each for each in final if PERPLEXITY.search(each.metric.name)),
    ]
    losses = widest(each for each in final if each.metric.kind is Kind.LOSS)  # which name no split
    speed = [
        *widest_curve(each for each in curves if each.kind is Kind.THROUGHPUT),
        *widest_curve(each for each in curves if each.is_speed),
        *widest(each for each in scores if each.metric.is_speed),
    ]
    most = max((_coverage(group, each)[0] for each in speed), default=0)
    speed = [each for each in speed if 2 * _coverage(group, each)[0] >= most]
    held_out.sort(key=lambda each: _held_out_order(group, each))
    if (
        held_out
        and held_out[0].metric.kind is Kind.LOSS
        and other
        and _is_validated(group, other[0], metrics)
    ):
        held_out.insert(0, other.pop(0))
    varied = [name for name in varying.shown if not is_seed(name)]
    has_loss = losses or any(main_loss(run, metrics) for run in group.runs)  # by which optimizers are judged
    is_tuning = varied and all(
        _NO_EFFECT_ON_SPEED.search(name) or (has_loss and "optimi" in name) for name in varied
    )
    is_training = _are_whole_trainings(group, metrics) and not any(map(_FOR_SPEED.search, varied))
    are_launches = not varied and all("#" in run.name for run in group.runs)  # of one script, again and again
    if is_tuning or is_training or are_launches or any(map(_OF_A_STUDY.fullmatch, varied)):
        return held_out + other + losses
    if all(_BENCHMARK.search(run.name) for run in group.runs) and not any(
        each.metric.kind is Kind.QUALITY for each in held_out
    ):
        return speed + held_out + other + losses
    # Whoever logs each rank apart is measuring the system, not the model.
    has_ranks = any(series.rank for run in group.runs for series in run.series)
    return held_out + (speed + other if has_ranks else other + speed) + losses


def _is_of_batches(metric: Metric, logged: Counter[str]) -> bool:
    """Return whether a quality has its mean beside it: accuracy_step and accuracy_epoch."""
    mean = f"{metric.name.removesuffix('_step')}_epoch"
    return metric.kind is Kind.QUALITY and logged[mean] >= logged[metric.name]


def _is_an_agents_error(metric: Metric, logged: Counter[str]) -> bool:
    """Return whether an error that names no split stands beside a reward, and so is of predicted values."""
    is_an_error = metric.kind is Kind.QUALITY and metric.direction < 0 and not metric.split
    return is_an_error and any(
        logged[name] >= logged[metric.name] for name in filter(EPISODE_REWARD.search, logged)
    )


def _is_constant(group: Group, objective: Objective) -> bool:
    """Return whether three or more runs all have one value, as of the model that they started from."""
    values = [value for run in group.runs if (value := objective.value_of(run)) is not None]
    return len(values) > 2 and len(set(values)) == 1


def _never_moves(group: Group, name: str) -> bool:
    """Return whether a curve has one and the same value all along, in every run. It measures nothing."""
    summaries = [run.summaries[name] for run in group.runs if name in run.summaries]
    ends = {end for summary in summaries for end in (summary.minimum, summary.maximum)}
    return len(ends) == 1 < len(summaries) and any(summary.count > 2 for summary in summaries)


def _is_validated(group: Group, objective: Objective, metrics: Metrics) -> bool:
    """Return whether a curve names no split, but comes with each validation: train_loss, val_loss, miou."""
    name = objective.metric.name
    having = [run for run in group.runs if name in run.summaries and not beside_training_loss(run, name)]
    beside = (
        any(
            metrics[other].split in HELD_OUT and own.count == run.summaries[name].count
            for other, own in run.summaries.items()
        )
        for run in having
    )
    return not objective.datasets and 2 * sum(beside) > len(group.runs)


def _are_whole_trainings(group: Group, metrics: Metrics) -> bool:
    """Return whether most runs logged a loss for longer than anyone needs to measure a speed."""
    long = [
        run
        for run in group.runs
        if (run.last_step or 0) > _STEPS_OF_A_BENCHMARK
        or lengths(run).get("epoch", 0) > _EPOCHS_OF_A_BENCHMARK
        if main_loss(run, metrics)
    ]
    return 2 * len(long) > len(group.runs)


def _repeats_a_curve(group: Group, objective: Objective) -> bool:
    """Return whether, in most runs, a score is only the last or best point of the curve of its name."""
    repeats = [
        any(
            point is not None and math.isclose(value * scale, point, rel_tol=_ROUNDING)
            for point in (summary.last, summary.best)
            for scale in (1, 100, 0.01)
        )
        for run in group.runs
        if (summary := objective.summary_of(run)) and (value := objective.value_of(run)) is not None
    ]
    if not repeats:  # where they are equal, the score has been dropped
        return any(map(objective.summary_of, group.runs))
    unscored = sum(bool(objective.summary_of(run)) for run in group.runs) - len(repeats)
    return 2 * (sum(repeats) + unscored) >= len(repeats) + unscored


def _held_out_order(group: Group, objective: Objective) -> tuple[Kind, bool, bool, int]:
    """Return a key that puts quality before loss, and tests first. Of validations, the widest leads."""
    is_bits = bool(BITS_PER_UNIT.search(objective.metric.name.lower()))
    kind = Kind.QUALITY if is_bits else objective.metric.kind
    if splits_of(objective).intersection(HELD_OUT) != {"valid"}:
        return kind, False, False, 0
    return kind, True, not is_bits, -_coverage(group, objective)[0]


def _without_side_measures(group: Group, curves: list[Metric], logged: Counter[str]) -> list[Metric]:
    """Return the curves, less the side measures of masks or poses if most runs with those have the main."""
    of_masks = {each.name for each in curves if each.split and _OF_MASKS.search(each.name)}
    own = sum(not of_masks.isdisjoint(run.summaries) for run in group.runs)
    return [each for each in curves if not (_BESIDE_MASKS.search(each.name) and 2 * own > logged[each.name])]


def _most_telling(curves: list[Metric], logged: Counter[str]) -> list[Metric]:
    """Return the curves of the first one's kind if most runs have one of those, or else all."""
    most = max((logged[each.name] for each in curves), default=0)
    alike = [each for each in curves if each.kind is curves[0].kind]
    having = Counter[object]()
    for each in alike:
        having[each.split, meaning_of(each.name)] += logged[each.name]
    return alike if 2 * max(having.values(), default=0) > most else curves


def _held_out_curves(group: Group, curves: list[Metric], metrics: Metrics) -> list[Metric]:
    """Return the test and validation curves, the most telling first."""
    held_out = [each for each in curves if each.split in HELD_OUT and each.kind in (Kind.QUALITY, Kind.LOSS)]
    if any(measure_in(each.name) == "average precision" for each in held_out):
        held_out = [each for each in held_out if not _OF_MATCHING.search(each.name)]
    of_batches = set().union(*map(of_single_batches, group.runs))
    held_out = [each for each in held_out if each.name not in of_batches] or held_out
    # The author trusts the metric that picked the checkpoints, unless it is the default: a plain loss.
    trusted = Counter(
        name
        for run in group.runs
        if (name := selection_metric(run, metrics))
        and (
            metrics[name].kind is Kind.QUALITY or PERPLEXITY.search(name) or translation.translates(run, name)
        )
    )
    trusted[translation.pipeline_metric(group)] += len(group.runs) + 1
    has_perplexity = any(PERPLEXITY.search(each.name) for each in held_out)

    def order(metric: Metric) -> tuple[bool, int, int]:
        name = metric.name.lower()
        # A language model's accuracy is that of single tokens, and nobody reports it.
        is_per_token = "acc" in name and (has_perplexity or "token" in name)
        kind = 2 if is_per_token else 0 if metric.kind is Kind.QUALITY else 1
        kind = -1 if BITS_PER_UNIT.search(name) else kind
        # What a search tuned is measured once in each trial, and the test set must not pick among those.
        is_tuned = trusted[metric.name] > 1 and on_curve(group, metric).statistic == "last"
        return not (is_tuned or (kind <= 0 and metric.split == "test")), -trusted[metric.name], kind

    return sorted(held_out, key=order)


def is_held_out(objective: Objective) -> bool:
    return not splits_of(objective).isdisjoint(HELD_OUT)


def is_a_training_curve(objective: Objective) -> bool:
    """Return whether it is a curve that names no test or validation set, which says less."""
    is_final = objective.datasets or objective.statistic == "last"
    return not (is_final or objective.metric.is_speed or is_held_out(objective))


def _may_be_of_training(objective: Objective) -> bool:
    """Return whether a score names no split, and lies in such as train_metrics.json."""
    named = [{*words_of(dataset)} - {"metrics", "results", "scores"} for dataset in objective.datasets]
    return not objective.metric.split and named == [{"train"}]


def splits_of(objective: Objective) -> set[str]:
    """Return the splits that its metric and test sets name, and "" for any word that names none."""
    named = (word for dataset in objective.datasets for word in words_of(dataset))
    return {objective.metric.split, *(SPLITS.get(word, "") for word in named)}


def _is_other_quality(group: Group, metric: Metric) -> bool:
    """Return whether a curve that is not held out can rank: a reward, or a quality that names no split."""
    if metric.kind is not Kind.QUALITY or (metric.split and not REWARD.search(metric.name)):
        return False
    having = [run for run in group.runs if metric.name in run.summaries]
    longest = max(having, key=lambda run: run.summaries[metric.name].count)
    is_frequent = longest.step_unit == "step" and longest.summaries[metric.name].count > _BATCHES
    if is_frequent and beside_training_loss(longest, metric.name):
        return False
    summaries = (run.summaries[metric.name] for run in having)
    is_logged_again = all(own.minimum == own.maximum for own in summaries)
    return not has_few_rows(longest, metric) or is_logged_again or are_repeats(having, metric)


def beside_training_loss(run: Run, name: str) -> bool:
    """Return whether an accuracy or the like names no split, and is logged with a loss that names none."""
    count = run.summaries[name].count
    beside = (metric_named(other) for other, summary in run.summaries.items() if summary.count == count)
    is_unsplit = SHARE.search(name) and not metric_named(name).split
    axis = run.curves[name].axis
    if any(own.axis is axis and metric_named(other).split in HELD_OUT for other, own in run.curves.items()):
        beside = (metric_named(other) for other, own in run.curves.items() if own.axis is axis)
    return bool(is_unsplit) and any(each.kind is Kind.LOSS and not each.split for each in beside)


def _watched(logged: set[Metric]) -> set[tuple[str, ...]]:
    """Return the qualities that a script keeps the best of, or else the only one that it validates on."""
    qualities = [each for each in logged if each.kind is Kind.QUALITY]
    kept = (each.name for each in qualities if "best" in words_of(each.name))
    best = {meaning_of(name.replace("_cv_", "_")) for name in kept}  # best_cv_f1 is an F1
    validated = {meaning_of(each.name) for each in qualities if each.split == "valid"}
    return best or (validated if len(validated) == 1 else set())


def _score_objectives(group: Group, metrics: Metrics) -> list[Objective]:
    scored = {metrics[score.metric] for run in group.runs for score in run.scores}
    own = {run.facts.selects_by for run in group.runs}
    selecting = {meaning_of(name) for run in group.runs if (name := selection_metric(run, metrics))}
    logged = {score.metric for run in group.runs for score in run.scores if not score.is_computed}
    watched = _watched({*scored, *(metrics[name] for run in group.runs for name in run.summaries)})
    are_classifiers = any(OF_RARE_CLASSES.fullmatch("_".join(plain_words(each.name))) for each in scored)
    is_speech = any(each.name.lower() == "wer" for each in scored)
    directed = sorted(
        (metric for metric in scored if metric.direction),
        # A metric that is known by name says more than one of which a tool only gave the direction.
        key=lambda each: (
            each.name not in logged,
            each.kind,
            each.name not in own,
            meaning_of(each.name) not in selecting,
            is_speech and each.name not in logged and each.name.lower() != "wer",
            meaning_of(each.name) not in watched,
            are_classifiers and bool(_OF_REGRESSION.search(each.name)),
            not metric_named(each.name).direction,
            each.order,
        ),
    )
    objectives = [_on_scores(group, metric) for metric in directed[:50]]
    # A measure of one task in a suite is a side result.
    tasks = max((len(each.datasets) for each in objectives if each.metric.kind is Kind.QUALITY), default=0)
    logged_along = (each for each in objectives if "best" not in words_of(each.metric.name))
    validated = {own for each in logged_along if each.metric.split == "valid" for own in each.datasets}
    # A file of results that names no split is a test's. Beside val_accuracy, accuracy is the training's.
    tested = {
        each.metric.kind
        for each in objectives
        if each.metric.split != "valid"
        if "test" in splits_of(each)
        or (
            splits_of(each) == {""} and (validated.isdisjoint(each.datasets) or "report/" in each.metric.name)
        )
    }

    def order(each: Objective) -> tuple[bool, Kind, bool]:
        is_validation = each.metric.split == "valid" or splits_of(each).intersection(HELD_OUT) == {"valid"}
        return 2 * len(each.datasets) < tasks, each.metric.kind, is_validation and each.metric.kind in tested

    return sorted(objectives, key=order)


def objectives_of(group: Group, metrics: Metrics) -> list[Objective]:
    """Return all that the group could be ranked by: scores and then curves, the most important first."""
    logged = {metrics[name] for run in group.runs for name in run.summaries}
    directed = sorted((metric for metric in logged if metric.direction), key=lambda metric: metric.order)
    return _score_objectives(group, metrics) + [on_curve(group, metric) for metric in directed[:50]]


def _coverage(group: Group, objective: Objective, with_nan: bool = False) -> tuple[int, int]:
    """Return how many runs that neither failed nor were pruned have a value, and how many in all."""
    having = [run for run in group.runs if objective.value_of(run) is not None]
    if with_nan and objective.datasets:  # a few runs that broke do not make it a lesser measure
        name = objective.metric.name
        lacking = (run for run in group.runs if name not in run.finite_scores)
        broken = [run for run in lacking if any(score.metric == name for score in run.scores)]
        having += broken if len(broken) < len(having) else []
    return sum(run.status not in (*FAILED, "pruned") for run in having), len(having)


def _on_scores(group: Group, metric: Metric) -> Objective:
    """Return a mean over the test sets of all runs that have the most common one. Failed runs have no say."""
    runs = [run for run in group.runs if finite_scores(run, metric.name)]
    runs = [run for run in runs if run.status not in FAILED] or runs
    tested = [list(finite_scores(run, metric.name)) for run in runs]
    uses = Counter(dataset for datasets in tested for dataset in datasets)
    common = max(uses, key=lambda dataset: uses[dataset], default="")
    cohort = [set(datasets) for datasets in tested if common in datasets]
    shared = dict.fromkeys(dataset for dataset in uses if all(dataset in datasets for datasets in cohort))
    scores = [score for run in runs for score in finite_scores(run, metric.name).values()]
    parts = {score.dataset for score in scores if score.part_of in shared}
    whole = [dataset for dataset in shared if dataset not in parts]  # or MMLU would count 58 times
    # Two files may give one result under two names.
    exact = {score.dataset for score in scores if score.value != round(score.value, 2)}
    each = Objective(metric, "scores", tuple(tested_on(whole, exact) or [common]))
    found = [{f"{score.value:.5g}" for score in each.scores_of(run)} for run in runs]
    is_one = all(len(own) < 2 for own in found) and len("".join(chain(*found))) > _TELLING_CHARACTERS
    precise = tuple(dataset for dataset in each.datasets if dataset in exact)
    are_unnamed = all(own in exact or _NO_TEST_SET.issuperset(words_of(own)) for own in each.datasets)
    if (
        len(precise) == 1 < len(each.datasets)
        and are_unnamed
        and all(_are_one_rounded(each.scores_of(run)) for run in runs)
    ):
        return replace(each, datasets=precise)
    return replace(each, datasets=each.datasets[:1]) if is_one else each


def _are_one_rounded(scores: list[Score]) -> bool:
    """Return whether they agree to the two places that a classification report has."""
    return len({round(score.value, 2) for score in scores}) < 2


def tested_on(datasets: list[str], exact: Container[str] = ()) -> list[str]:
    """Return the test sets. Of names such as test_best, test_last and val_metrics, only the first is one."""
    unnamed = [dataset for dataset in datasets if _NO_TEST_SET.issuperset(words_of(dataset))]

    def preference(dataset: str) -> tuple[int, bool, bool, bool]:
        words = words_of(dataset)
        split = next(filter(None, map(SPLITS.get, words)), "valid" * ("cv" in words))
        is_rounded = dataset not in exact  # as a classification report is
        return ("test", "", "valid", "train").index(split), "best" not in words, "last" in words, is_rounded

    first = min(unnamed, key=preference, default="")
    return [dataset for dataset in datasets if dataset == first or dataset not in unnamed]
