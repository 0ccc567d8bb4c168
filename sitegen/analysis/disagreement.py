"""Whether another main metric clearly puts the leader behind the entry that it is said to beat."""

from __future__ import annotations

import re
from collections import Counter

from sitegen.analysis.choice import objectives_of
from sitegen.analysis.comparability import basis_for, conflict
from sitegen.analysis.objective import Objective, metric_phrase
from sitegen.analysis.param_diff import BATCH
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.significance import NO_SPREAD, Sample, measure_lead
from sitegen.model import Finding, Group, wording
from sitegen.model.metrics import Kind, Metrics

_MAIN_METRICS = 4
# With no test, how many tolerances make an order clear. A loss moves more than a score does.
_TOLERANCES = {Kind.LOSS: 20, Kind.QUALITY: 4, Kind.THROUGHPUT: 5, Kind.TIME: 5}
_TRADED_OFF = re.compile("precision|recall|sensitivity|specificity", re.IGNORECASE)


def disagreement(group: Group, ranking: Ranking, metrics: Metrics) -> Finding | None:
    objective, leaders = ranking.objective, ranking.leaders
    if objective is None or len(ranking.ranked) <= len(leaders):
        return None
    best, rival = leaders[0], ranking.ranked[len(leaders)]
    for other in _main_objectives(objective, best, rival, group, metrics):
        ours, theirs = other.sample_of(best.counted_runs), other.sample_of(rival.counted_runs)
        if (
            not ours
            or not theirs
            or conflict(basis_for(best.first_run, other), basis_for(rival.first_run, other))
        ):
            continue
        peers = (
            NO_SPREAD if ours.spread and theirs.spread else ranking.seed_spread(other, without=(best, rival))
        )
        lead = measure_lead(theirs, ours, other.metric, peers)
        least = lead.tolerance * (_TOLERANCES[other.metric.kind] if lead.p_value is None else 1)
        if lead.gap > least and lead.is_clear():
            runs = [run for entry in (best, rival) for run in entry.counted_runs]
            text = (
                f"On {other.phrase} the order is the opposite: {wording.code(rival.name)} has"
                f" {_value(theirs, other)}, and {wording.code(best.name)} {_value(ours, other)}."
            )
            sources = tuple(
                source for run in runs if other.value_of(run) is not None for source in other.sources_of(run)
            )
            names = tuple(run.name for run in runs)
            return Finding(
                "metrics-disagree", group.project, group.name, names, text, sources, other.metric.name
            )
    return None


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
    held_out = [
        each
        for each in others
        if each.metric.kind in (Kind.QUALITY, Kind.LOSS)
        and (each.metric.split in ("valid", "test") or (each.datasets and not each.metric.split))
        and not _TRADED_OFF.search(each.metric.name)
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
