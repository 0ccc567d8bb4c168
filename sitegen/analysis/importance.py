"""Which settings explain the differences between a sweep's results.

Settings join an additive model one at a time, for as long as an F-test says that the next beats chance.
A number enters as a smooth curve over its rank, which makes its scale irrelevant and lets the optimum lie
inside its range. Anything else enters with a mean for each value.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sitegen.analysis.param_diff import setting_text
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.settings_table import Setting
from sitegen.analysis.significance import LEVEL
from sitegen.model import Floats

_FEWEST_TRIALS = 6
_ENOUGH_ENTRIES = 12  # with fewer, each seed is a trial
_MAX_SETTINGS = 40
_MOST_TWINS = 3  # with more, the trials are of different recipes, and no setting stands for them
_LEAST_SHARE = 0.02
_MOST = 0.75  # of the ranked entries must have their settings on file
# model, arch, model_name_or_path, model_args.pretrained
_MODEL = re.compile(
    r"(?:^|\.)(?:model|arch|backbone|net|pretrained|agent|algo|algorithm|method)"
    r"(?:[._](?:name|type|path|name_or_path))?$"
)


@dataclass(frozen=True)
class Importance:
    setting: str
    share: float  # of the results' variance, beyond what the more important settings explain
    twins: tuple[str, ...] = ()  # settings that only ever changed with it, and may be the cause instead


@dataclass(frozen=True)
class _Fit:
    error: float  # the sum of squared residuals
    freedom: int


def importances(ranking: Ranking, settings: Iterable[Setting]) -> list[Importance]:
    """Return the settings that beat chance, the most important first."""
    entries, results = _trials(ranking)
    known = sum(bool(entry.first_run.params) for entry in ranking.ranked)
    if len(entries) < _FEWEST_TRIALS or not results.any() or known < _MOST * len(ranking.ranked):
        return []
    settings, count = list(settings)[:_MAX_SETTINGS], len(set(entries))
    columns = {setting.name: _columns(setting, entries) for setting in settings}
    stated = {setting.name: len(setting.values.keys() & entries) for setting in settings}
    # A text that each entry has for itself only names it, and explains all by that.
    names = {own.name for own in settings if not own.numbers and len({*_levels(own.name, entries)}) == count}
    candidates = {name: own for name, own in columns.items() if own.size and name not in {*names, "label"}}
    if any(
        _MODEL.search(name) and len(set(_levels(name, entries))) > 1 for name in columns.keys() - candidates
    ):
        return []  # each entry is another model, and any other setting only goes along with that
    # The noise is what all settings together leave, unless they use up most of the trials.
    whole = _fit(results, list(candidates.values()))
    noise = whole if whole.freedom >= len(entries) / 3 else None
    chosen: list[Floats] = []
    before = total = _fit(results, [])
    steps: list[tuple[str, tuple[str, ...], _Fit, _Fit]] = []
    while candidates:
        fits = {name: _fit(results, [*chosen, own]) for name, own in candidates.items()}
        chances = {name: _chance(before, fit, noise or fit) for name, fit in fits.items()}
        # Rounded, so that of settings that explain the same, the first is always taken.
        name = min(fits, key=lambda name: (float(f"{chances[name]:.6g}"), round(fits[name].error, 6)))
        # Other settings are chosen to suit the model, so it answers first for what they share.
        models = (one for one in candidates if _MODEL.search(one) and chances[one] * len(candidates) < LEVEL)
        if chances[name := next(models, name)] * len(candidates) >= LEVEL:
            break
        after = fits[name]
        chosen.append(candidates.pop(name))
        twins = tuple(
            other
            for other, own in candidates.items()
            if fits[other].freedom == after.freedom == _fit(results, [*chosen, own]).freedom
        )
        # A setting that many runs lack may only mark the runs of another script.
        if len(twins) > _MOST_TWINS or (not steps and stated[name] < _MOST * count):
            break
        steps.append((name, twins, before, after))
        candidates = {other: own for other, own in candidates.items() if other not in twins}
        before = after
    found = [Importance(name, _share(old, new, before, total), twins) for name, twins, old, new in steps]
    repeats = len(set(entries)) - len(set(zip(*(_levels(name, entries) for name in columns), strict=True)))
    if repeats > len(set(entries)) / 3 and sum(each.share for each in found) < 0.5:
        return []  # most of what was varied is not in the settings
    return sorted((each for each in found if each.share >= _LEAST_SHARE), key=lambda each: -each.share)


def _share(before: _Fit, after: _Fit, last: _Fit, total: _Fit) -> float:
    """Return omega squared: the part of all squares that a setting takes, less what noise would have."""
    noise = last.error / last.freedom
    gain = before.error - after.error - (before.freedom - after.freedom) * noise
    return max(0, gain) / (total.error + noise)


def _levels(name: str, entries: Sequence[RankedEntry]) -> list[str]:
    return [setting_text(entry.first_run, name) for entry in entries]


def _trials(ranking: Ranking) -> tuple[list[RankedEntry], Floats]:
    """Return each trial's entry, and its standardised result.

    A pruned trial counts with what it had reached. One that diverged, or was pruned with no result, counts as
    the worst. Results far worse than the rest are drawn in, or one of them would be all there is to explain.
    """
    direction = ranking.objective.metric.direction if ranking.objective else 0
    trials: list[tuple[RankedEntry, float]] = []
    for entry in ranking.entries:
        if not entry.first_run.params:
            continue
        if entry.first_run.status == "diverged" or (entry.unranked == "pruned" and not entry.values):
            trials.append((entry, -np.inf))
        elif entry.unranked in (None, "pruned"):
            values = entry.values if len(ranking.ranked) < _ENOUGH_ENTRIES else (entry.value or 0,)
            trials += [(entry, direction * value) for value in values]
    results = np.array([result for _, result in trials])
    finite = results[np.isfinite(results)]
    if len(set(finite)) < 2:
        return [], results
    results, finite = results / np.abs(finite).max(), finite / np.abs(finite).max()
    low, high = np.quantile(finite, [0.25, 1])
    results = np.maximum(results, max(finite.min(), low - (high - low)) if high > low else finite.min())
    return [entry for entry, _ in trials], (results - results.mean()) / results.std()


def _columns(setting: Setting, entries: Sequence[RankedEntry]) -> Floats:
    """Return the model's columns for a setting, or none if it only tells the trials apart, as a name does."""
    levels = [setting.levels.get(entry) for entry in entries]
    distinct = list(dict.fromkeys(levels))
    degree = 3 if len(entries) >= 20 else 2
    if setting.numbers and len(distinct) > degree + 1:
        numbers = np.array([setting.numbers.get(entry, np.nan) for entry in entries])
        ranks = np.searchsorted(np.sort(numbers), numbers) / len(numbers) - 0.5
        is_set = ~np.isnan(numbers)
        return np.column_stack([is_set * ranks**power for power in range(degree + 1)])
    counts = sorted(Counter(level for level in levels if level is not None).values())
    # A setting that is only missing from older runs did not vary, and one odd run shows no effect.
    if sum(counts[:-1]) < 2 or len(distinct) > len(entries) / 2:
        return np.empty((len(entries), 0))
    return np.array([[level == other for other in distinct[1:]] for level in levels], dtype=float)


def _fit(results: Floats, columns: list[Floats]) -> _Fit:
    design = np.column_stack([np.ones(len(results)), *columns])
    weights, _, rank, _ = np.linalg.lstsq(design, results, rcond=1e-9)
    return _Fit(float(np.sum((results - design @ weights) ** 2)), len(results) - int(rank))


def _chance(before: _Fit, after: _Fit, noise: _Fit) -> float:
    """Return the probability that columns of pure noise would improve a fit as much."""
    from scipy.special import fdtrc

    used, gain = before.freedom - after.freedom, before.error - after.error
    if not used or noise.freedom < 2 or gain < 1e-9:
        return 1
    return float(fdtrc(used, noise.freedom, gain / used / max(noise.error / noise.freedom, 1e-12)))
