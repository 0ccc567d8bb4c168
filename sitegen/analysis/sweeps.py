"""What a sweep shows: the effect of each setting, the Pareto front, and how speed scales with GPUs."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import combinations, pairwise, takewhile
from statistics import fmean, median

from more_itertools import unique_everseen

from sitegen.analysis.cost import gpu_count
from sitegen.analysis.importance import Importance, importances
from sitegen.analysis.lengths import cut_short
from sitegen.analysis.param_diff import Differences, is_seed, setting_text
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.settings_table import Setting, settings_table
from sitegen.model import FAILED
from sitegen.model.metrics import Kind, Metric, Metrics

# Where the product of the settings is the same in all runs, the first only follows from the others.
_PRODUCTS = (("grad_acc", "dp", "micro_batch_size"), ("dp", "tp", "pp", "cp"))
_MOST_CATEGORIES = 30  # of which each is compared with each
_Cell = dict[str, list[RankedEntry]]


@dataclass(frozen=True)
class Effect:
    """The median change of the objective over the pairs of entries that differ in one setting alone."""

    setting: str
    before: str
    after: str
    change: float  # a fraction for speeds, else in the metric's units
    pairs: int
    pairs_agree: bool  # on its direction
    followers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tradeoff:
    entry: RankedEntry
    speed: float
    memory: float
    is_on_front: bool


@dataclass(frozen=True)
class ScalingPoint:
    entry: RankedEntry  # the fastest with this many GPUs
    gpus: int
    efficiency: float  # speed per GPU, against that with the fewest GPUs


@dataclass(frozen=True)
class Sweep:
    settings: dict[str, Setting]  # those that were swept, the most important first
    followers: list[str]  # settings that the others force
    importances: list[Importance]
    effects: list[Effect]
    speed: Metric | None
    memory: Metric | None
    tradeoffs: list[Tradeoff]
    scaling: list[ScalingPoint]


def find_sweep(ranking: Ranking, varying: Differences, metrics: Metrics) -> Sweep | None:
    entries = [entry for entry in ranking.entries if entry.first_run.params]
    names = [name for name in varying.shown if not is_seed(name)]
    if ranking.objective is None or len(entries) < 3 or len(ranking.ranked) < min(3, len(entries) - 2):
        return None
    settings = settings_table(entries, names)
    # Teachers and students differ in more settings than there are runs, and are no sweep.
    if not 0 < len(settings) <= max(3, len(entries) - 1):
        return None
    followers = _followers([entry for entry in ranking.ranked if entry.first_run.params], settings)
    # A setting that only some entries state is not drawn, but it may be the true cause of an effect.
    table = settings | {name: Setting.of(name, entries) for name in names if name not in settings}
    short = cut_short(ranking)
    # One model that was evaluated again and again is one trial.
    trials = unique_everseen(
        (entry for entry in ranking.ranked if entry not in short),
        lambda entry: (entry.values, *(setting_text(entry.first_run, name) for name in varying.shown)),
    )
    whole = replace(ranking, ranked=tuple(trials))
    derived = {*followers, *_derived(table)}
    found = importances(whole, (table[name] for name in table if name not in derived))
    found = list(takewhile(lambda importance: importance.setting in settings, found))
    settings = {each.setting: settings[each.setting] for each in found} | settings
    logged = sorted(
        {metrics[name] for entry in entries for name in entry.first_run.summaries},
        key=lambda metric: metric.order,
    )
    speed = next((metric for metric in logged if metric.kind is Kind.THROUGHPUT), None)
    memory = next((metric for metric in logged if metric.kind is Kind.MEMORY), None)
    speeds = _speeds(entries, speed) if speed else {}
    return Sweep(
        settings,
        followers,
        found,
        _effects(whole, names, settings, followers),
        speed,
        memory,
        _tradeoffs(speeds, memory) if memory else [],
        _scaling(speeds, speed) if speed else [],
    )


def _followers(entries: list[RankedEntry], settings: dict[str, Setting]) -> list[str]:
    return [
        first for first, *rest in _PRODUCTS if first in settings and _is_constant(entries, [first, *rest])
    ]


def _derived(settings: dict[str, Setting]) -> set[str]:
    """Return the settings that only follow one in the runs' names, as epochs may follow a budget."""
    leading = [
        setting
        for name, setting in settings.items()
        if setting.numbers and 2 * len(setting.ordered_levels) <= len(setting.levels)
        if all(f"{name}-" in entry.name for entry in setting.levels)
    ]
    return {
        name
        for leader in leading
        for name, other in settings.items()
        if other.numbers and len(other.ordered_levels) < len(leader.ordered_levels)
        if len({(own, other.levels.get(entry)) for entry, own in leader.levels.items()})
        == len(leader.ordered_levels)
    }


def _effects(
    ranking: Ranking, names: list[str], settings: dict[str, Setting], followers: list[str]
) -> list[Effect]:
    """Return the steps that two or more pairs show: between neighbouring numbers, or any two words."""
    free = [name for name in names if name not in followers]
    rows = [
        ({name: setting_text(entry.first_run, name) for name in free}, entry)
        for entry in ranking.ranked
        if entry.first_run.params
    ]
    is_relative = bool(ranking.objective and ranking.objective.metric.is_speed)
    effects = []
    for name in (name for name in settings if name in free):
        cells = _alike_but_for(name, rows)
        levels = [level for level in settings[name].ordered_levels if any(level in cell for cell in cells)]
        own = []
        are_neighbours = settings[name].numbers or len(levels) > _MOST_CATEGORIES
        for before, after in pairwise(levels) if are_neighbours else combinations(levels, 2):
            pairs = [(cell[before], cell[after]) for cell in cells if before in cell and after in cell]
            values_of = [(_mean_of_repeats(old), _mean_of_repeats(new)) for old, new in pairs]
            changes = [
                new / old - 1 if is_relative else new - old
                for old, new in values_of
                if old or not is_relative
            ]
            if len(changes) > 1:
                settings_of = [(old[0].first_run.params, new[0].first_run.params) for old, new in pairs]
                moved = tuple(
                    other for other in followers if any(a.get(other) != b.get(other) for a, b in settings_of)
                )
                agree = min(changes) > 0 or max(changes) < 0
                own.append(Effect(name, before, after, median(changes), len(changes), agree, moved))
        effects += own if are_neighbours else nlargest(len(levels) - 1, own, key=lambda one: abs(one.change))
    return effects


def _alike_but_for(name: str, rows: list[tuple[dict[str, str], RankedEntry]]) -> list[_Cell]:
    """Return the entries that differ in this setting alone, by its value.

    Names may tell apart what the settings do not, as svm/c-1 and mlp/c-1 do.
    """

    def cells(with_names: bool) -> list[_Cell]:
        alike: dict[tuple[str, ...], _Cell] = defaultdict(lambda: defaultdict(list))
        for values, entry in rows:
            rest = tuple(value for other, value in values.items() if other != name)
            own = (
                re.sub(f"(?i){re.escape(name)}.?{re.escape(values[name])}", "", entry.name)
                if with_names
                else ""
            )
            alike[own, *rest][values[name]].append(entry)
        return [cell for cell in alike.values() if len(cell) > 1]

    def sizes(found: list[_Cell]) -> list[int]:
        return [len(entries) for cell in found for entries in cell.values()]

    plain = cells(with_names=False)
    named = cells(with_names=True) if max(sizes(plain), default=0) > 1 else plain
    return named if 2 * sum(sizes(named)) > sum(sizes(plain)) else plain


def _mean_of_repeats(entries: list[RankedEntry]) -> float:
    return sum(entry.value or 0 for entry in entries) / len(entries)


def _is_constant(entries: list[RankedEntry], factors: list[str]) -> bool:
    values = [[entry.first_run.params.get(name, 1) for name in factors] for entry in entries]
    return len({math.prod(value if isinstance(value, int) else 1 for value in row) for row in values}) == 1


def _speeds(entries: list[RankedEntry], speed: Metric) -> dict[RankedEntry, float]:
    speeds = {}
    for entry in entries:
        summaries = [run.summaries.get(speed.name) for run in entry.runs if run.status not in FAILED]
        if values := [summary.steady_mean for summary in summaries if summary and summary.steady_mean]:
            speeds[entry] = fmean(values)
    return speeds


def _tradeoffs(speeds: dict[RankedEntry, float], memory: Metric) -> list[Tradeoff]:
    peaks = {entry: getattr(entry.first_run.summaries.get(memory.name), "maximum", None) for entry in speeds}
    points = sorted(
        ((peak, -speeds[entry], entry) for entry, peak in peaks.items() if peak), key=lambda at: at[:2]
    )
    tradeoffs, fastest = [], -math.inf
    for peak, _, entry in points:
        tradeoffs.append(Tradeoff(entry, speeds[entry], peak, speeds[entry] > fastest))
        fastest = max(fastest, speeds[entry])
    return tradeoffs if len({point.memory for point in tradeoffs}) > 1 and len(tradeoffs) > 2 else []


def _scaling(speeds: dict[RankedEntry, float], speed: Metric) -> list[ScalingPoint]:
    is_per_gpu = bool(re.search("gpu|device|tgs", f"{speed.name} {speed.unit}".lower()))
    if not is_per_gpu and speed.combine != "sum":
        return []
    fastest: dict[int, tuple[float, RankedEntry]] = {}
    for entry, value in speeds.items():
        if gpus := gpu_count(entry.first_run):
            each = value if is_per_gpu else value / gpus
            if each > fastest.get(gpus, (0, entry))[0]:
                fastest[gpus] = each, entry
    if len(fastest) < 2:
        return []
    reference = fastest[min(fastest)][0]
    return [ScalingPoint(entry, gpus, each / reference) for gpus, (each, entry) in sorted(fastest.items())]
