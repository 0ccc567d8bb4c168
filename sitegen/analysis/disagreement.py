"""What a group's other main metrics say: they may contradict a verdict, or settle a tie."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from sitegen.analysis.choice import objectives_of
from sitegen.analysis.comparability import basis_for, conflict
from sitegen.analysis.curve import of_single_batches
from sitegen.analysis.objective import Objective, metric_phrase
from sitegen.analysis.param_diff import BATCH
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.significance import NO_SPREAD, Sample, measure_lead
from sitegen.analysis.spellings import with_other_spellings
from sitegen.model import Finding, Group, wording
from sitegen.model.metrics import CALIBRATION, PERPLEXITY, TRADED_OFF, Kind, Metrics, words_of

_MAIN_METRICS = 4
_OTHER_RESULTS = 2
_OTHER_LOSS = 3  # times as high, and it is more likely another formula than a worse model
# With no test, how many tolerances make an order clear. A loss moves more than a score does.
_TOLERANCES = {Kind.LOSS: 20, Kind.QUALITY: 4, Kind.THROUGHPUT: 5, Kind.TIME: 5}


def disagreement(group: Group, ranking: Ranking, metrics: Metrics) -> Finding | None:
    objective, leaders = ranking.objective, ranking.leaders
    if objective is None or len(ranking.ranked) <= len(leaders):
        return None
    best, rival = leaders[0], ranking.ranked[len(leaders)]
    for other in _main_objectives(objective, best, rival, group, metrics):
        if lead := _clear_lead(rival, best, other, ranking):
            runs = [run for entry in (best, rival) for run in entry.counted_runs]
            text = f"On {other.phrase} the order of these two is the opposite: {lead}."
            sources = tuple(
                source for run in runs if other.value_of(run) is not None for source in other.sources_of(run)
            )
            names = tuple(run.name for run in runs)
            return Finding(
                "metrics-disagree", group.project, group.name, names, text, sources, other.metric.name
            )
    return None


def reversal(ranking: Ranking, disagreement: Finding) -> str:
    """Return the sentence with which a verdict points to a disagreement."""
    pair = [ranking.ranked[0].name, ranking.ranked[len(ranking.leaders)].name]
    who = "them" if len(ranking.ranked) == 2 else wording.names(pair)
    return f"But {wording.code(disagreement.metric)} puts {who} in the opposite order."


def _clear_lead(first: RankedEntry, second: RankedEntry, other: Objective, ranking: Ranking) -> str:
    """Return two entries' values of another metric in words, if the first is clearly ahead on it."""
    ours, theirs = other.sample_of(first.counted_runs), other.sample_of(second.counted_runs)
    if not (ours and theirs) or conflict(*(basis_for(one.first_run, other) for one in (first, second))):
        return ""
    if (
        other.metric.kind is Kind.LOSS
        and not 1 / _OTHER_LOSS < ours.mean / (theirs.mean or math.nan) < _OTHER_LOSS
    ):
        return ""
    peers = NO_SPREAD if ours.spread and theirs.spread else ranking.seed_spread(other, (first, second))
    lead = measure_lead(ours, theirs, other.metric, peers)
    least = lead.tolerance * (_TOLERANCES[other.metric.kind] if lead.p_value is None else 1)
    if not (lead.gap > least and lead.is_clear()):
        return ""
    ahead, behind = wording.code(first.name), wording.code(second.name)
    return f"{ahead} has {_value(ours, other)}, and {behind} {_value(theirs, other)}"


def tie_breaker(ranking: Ranking, others: Sequence[Objective]) -> str:
    """Return a sentence if another main result puts one leader of a tie clearly ahead of all the others."""
    for other in others if len(ranking.leaders) > 1 else ():
        if TRADED_OFF.search(other.metric.name) or _is_its_complement(other, ranking.ranked[0]):
            continue
        samples = {entry: other.sample_of(entry.counted_runs) for entry in ranking.leaders}
        merit = {entry: sample.mean * other.metric.direction for entry, sample in samples.items() if sample}
        if len(merit) == len(samples):
            first, second = nlargest(2, merit, key=merit.__getitem__)
            if lead := _clear_lead(first, second, other, ranking):
                return f"On {other.phrase}, one of the leaders stands out: {lead}."
    return ""


def _is_its_complement(other: Objective, entry: RankedEntry) -> bool:
    """Return whether a result only turns the ranking's round, as an error rate does an accuracy."""
    sample = other.sample_of(entry.counted_runs)
    total = (entry.value or 0) + (sample.mean if sample else math.nan)
    return other.metric.direction < 0 and any(math.isclose(total, whole, rel_tol=1e-4) for whole in (1, 100))


def other_results(group: Group, ranking: Ranking, metrics: Metrics) -> list[Objective]:
    """Return the results that an owner looks at next: a quality of each other sort that most entries have."""
    objective = ranking.objective
    if objective is None or objective.metric.is_speed:
        return []
    by_sort = {objective.metric.importance[:1]: objective}
    for other in objectives_of(group, metrics):
        if (
            objective.is_measured_like(other)
            and (other.metric.kind is Kind.QUALITY or PERPLEXITY.search(other.metric.name))
            and other.metric.importance[:1] not in by_sort
            and "class" not in words_of(other.metric.name)
            # An untrained model that always says yes has the best recall.
            and not (other.statistic in ("best", "selected") and TRADED_OFF.search(other.metric.name))
            and not (other.statistic == "best" and CALIBRATION.search(other.metric.name))
        ):
            spelt = with_other_spellings(group, other) if other.datasets else other
            having = sum(spelt.value_of(entry.first_run) is not None for entry in ranking.ranked)
            if 2 * having > len(ranking.ranked):
                by_sort[other.metric.importance[:1]] = spelt
    return list(by_sort.values())[1 : 1 + _OTHER_RESULTS]


def other_leader(group: Group, ranking: Ranking, metrics: Metrics) -> str:
    """Return a sentence if another metric of the same outputs puts a different entry first."""
    objective, best = ranking.objective, ranking.ranked[:1]
    if not (objective and best and best[0].sample and best[0].sample.examples):
        return ""
    for other in objectives_of(group, metrics):
        if other.datasets != objective.datasets or other.metric == objective.metric:
            continue
        samples = {entry: other.sample_of(entry.counted_runs) for entry in ranking.ranked}
        tested = {entry: sample for entry, sample in samples.items() if sample and sample.examples}
        first = max(tested, key=lambda entry: tested[entry].mean * other.metric.direction, default=None)
        if first and best[0] in tested and first not in ranking.leaders:
            is_clear = measure_lead(tested[first], tested[best[0]], other.metric).is_clear()
            place = "clearly ahead of" if is_clear else "though it cannot be told from"
            return (
                f"On {metric_phrase(other.metric)}, {wording.code(first.name)} is first with"
                f" {_value(tested[first], other)}, {place} {wording.code(best[0].name)}."
            )
    return ""


def _main_objectives(
    objective: Objective, best: RankedEntry, rival: RankedEntry, group: Group, metrics: Metrics
) -> list[Objective]:
    """Return the other measures of what the objective measures: speed, or results on held-out data."""
    others = [each for each in objectives_of(group, metrics) if each.metric != objective.metric]
    if objective.metric.is_speed:
        # With other batches, a run can be faster and still take longer over a step.
        ours, theirs = best.first_run.params, rival.first_run.params
        if any(ours.get(name) != theirs.get(name) for name in ours if BATCH.search(name)):
            return []
        kind = Kind.THROUGHPUT if objective.metric.kind is Kind.TIME else Kind.TIME
        return [each for each in others if each.metric.kind is kind][:1]
    of_batches = of_single_batches(best.first_run)
    held_out = [
        each
        for each in others
        if each.metric.kind in (Kind.QUALITY, Kind.LOSS)
        and (each.metric.split in ("valid", "test") or (each.datasets and not each.metric.split))
        and not TRADED_OFF.search(each.metric.name)
        and not (each.statistic == "best" and CALIBRATION.search(each.metric.name))
        and each.metric.name not in of_batches
        and not each.metric.name.startswith("validation_0")  # XGBoost's first set is often the training's
        # A validation set steers the training, so it cannot overrule a test set. Nor can one task a suite.
        and 2 * len(each.datasets) >= len(objective.datasets)
    ]
    # Many scores of one kind are those of single classes, and some class always goes the other way.
    kinds = Counter((each.metric.split, each.metric.importance[:1]) for each in held_out)
    held_out = [
        each for each in held_out if kinds[each.metric.split, each.metric.importance[:1]] <= _MAIN_METRICS
    ]
    losses = [each for each in held_out if each.metric.kind is Kind.LOSS]
    # Several losses are the parts of one, and mean little alone.
    return [each for each in held_out if each not in losses or len(losses) == 1][:_MAIN_METRICS]


def _value(sample: Sample, objective: Objective) -> str:
    return wording.with_unit(wording.number(sample.mean), objective.unit)
