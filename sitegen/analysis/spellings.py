"""Finds the other names under which a group's runs logged one result, so that all of them are ranked."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from sitegen.analysis.objective import SAYS_NOTHING, Objective
from sitegen.model import Group, Run, Score
from sitegen.model.metrics import PERPLEXITY, REWARD, SPLITS, Kind, metric_named, plain_words, words_of

_MOSTLY_CURVES = 3  # times as many runs as have a closing test, and the curve itself ranks them better
_NO_SHARE = re.compile("(?i)r?mse|mae")  # so 1 is no bound between two scales
_SPELLINGS = {"acc": "accuracy", "auroc": "auc", "ppl": "perplexity", "return": "reward", "rew": "reward"}
_SPELLINGS |= {"top1": "accuracy", "aurocs": "auc", "aucs": "auc"}
_SPELLINGS |= dict.fromkeys(
    [*SAYS_NOTHING, "epoch", "episode", "ep", "mean", "avg", "average", "phase", "coef", "coeff"], ""
)


def with_other_spellings(group: Group, objective: Objective) -> Objective:
    """Return the objective, with what the runs that lack it have of the same meaning and scale."""
    values = {run: objective.value_of(run) for run in group.runs}
    lacking = [run for run, value in values.items() if value is None]
    is_a_mean = objective.parts or len(objective.datasets) > 1
    if objective.metric.kind not in (Kind.QUALITY, Kind.LOSS) or is_a_mean or not lacking:
        return objective
    is_fraction = all(value <= 1 for value in values.values() if value is not None)
    objective = replace(objective, stand_ins=_scores_like(objective, lacking, is_fraction))
    if objective.datasets:
        tested = replace(objective, test_curves=_tests_like(objective, lacking, is_fraction))
        curved = sum(bool(tested.last_test_of(run)) for run in lacking)
        return objective if curved > _MOSTLY_CURVES * (len(values) - len(lacking)) else tested
    if objective.statistic == "last" and (names := _single_tests_like(objective, lacking, is_fraction)):
        return replace(objective, synonyms=names)
    names = _curves_like(objective, lacking, is_fraction)
    if not names:
        return objective
    spelt = replace(objective, synonyms=names)
    is_selected = spelt.statistic == "selected" and all(
        own.selected is not None for run in lacking if (own := spelt.summary_of(run))
    )
    return spelt if is_selected else replace(spelt, statistic="best")


def meaning_of(metric: str) -> tuple[str, ...]:
    """Return what best_val_acc and test_accuracy both measure."""
    return tuple(word for word in _meaning(metric)[1] if word != "best")


@lru_cache(maxsize=4096)
def _meaning(metric: str, dataset: str = "") -> tuple[str, tuple[str, ...]]:
    """Return the split and the words that val_acc, eval_accuracy and `accuracy` on `dev` have in common."""
    of_file = next(filter(None, map(SPLITS.get, words_of(dataset))), "")
    is_vague = of_file == "test" and "eval" in words_of(metric)  # "eval" does not say on what
    own = metric_named(metric.removeprefix("metrics/") if dataset else metric)  # a key around the results
    split = of_file if is_vague else own.split or of_file
    words = (_SPELLINGS.get(word, word) for word in plain_words(f"{dataset} {metric}"))
    return split, tuple(dict.fromkeys(filter(None, words)))


def _curves_like(objective: Objective, runs: list[Run], is_fraction: bool) -> tuple[str, ...]:
    own, peaks = objective.metric, defaultdict(list)
    for run in runs if own.split else ():
        for name, summary in run.summaries.items():
            if name != own.name and _meaning(name) == _meaning(own.name):
                peaks[name].append(summary.maximum or 0)
    if REWARD.search(own.name):  # which has no scale
        return tuple(peaks)
    if own.kind is Kind.QUALITY:
        return tuple(name for name, found in peaks.items() if (max(found) <= 1) == is_fraction)
    # eval/loss is eval_loss, but another script's val_loss may be any loss.
    return tuple(name for name in peaks if words_of(name) == words_of(own.name) or PERPLEXITY.search(name))


def _single_tests_like(objective: Objective, runs: list[Run], is_fraction: bool) -> tuple[str, ...]:
    """Return the single points that mean the same: `Final F1` for `Final Test F1`, or the reverse."""
    split, words = _meaning(objective.metric.name)
    other = {"test": "", "": "test"}.get(split)
    found = (
        name
        for run in (runs if objective.metric.kind is Kind.QUALITY else ())
        for name, summary in run.summaries.items()
        if summary.count == 1 and _meaning(name) == (other, words) and (summary.last <= 1) == is_fraction
        if "final" in words_of(name if split else objective.metric.name)  # or it may be of the training data
    )
    return tuple(dict.fromkeys(found))


def _scores_like(objective: Objective, runs: list[Run], is_fraction: bool) -> tuple[tuple[str, str], ...]:
    """Return the closing scores that mean the same. One that names no split is taken for a test's."""
    split, words = _meaning(objective.metric.name, *objective.datasets)
    splits = {"test", ""} if objective.datasets and split in ("test", "") else {split} - {""}
    found = (
        (score.metric, score.dataset)
        for run in runs
        for score in run.scores
        if objective.metric.kind is Kind.QUALITY or PERPLEXITY.search(score.metric)
        if (score.value <= 1) == is_fraction or _NO_SHARE.fullmatch(score.metric)
        for other_split, other_words in [_meaning(score.metric, score.dataset)]
        if other_words == words
        if other_split in splits or (split == "" and _is_a_trainers_only(score, run))
    )
    return tuple(dict.fromkeys(found))


def _is_a_trainers_only(score: Score, run: Run) -> bool:
    """Return whether a run's only such result is eval_accuracy, as a trainer calls it on any data."""
    alike = [other for other in run.scores if meaning_of(other.metric) == meaning_of(score.metric)]
    return score.metric.startswith("eval_") and len(alike) == 1 and not run.summaries


def _tests_like(objective: Objective, runs: list[Run], is_fraction: bool) -> tuple[str, ...]:
    """Return the test curves that mean the same as a closing test score."""
    split, words = _meaning(objective.metric.name, *objective.datasets)
    found = (
        name
        for run in runs
        for name, summary in run.summaries.items()
        if objective.metric.kind is Kind.QUALITY and split in ("test", "")
        if _meaning(name) == ("test", words) and ((summary.maximum or 0) <= 1) == is_fraction
        if run.curves[name].axis.unit != "row"
    )
    return tuple(dict.fromkeys(found))
