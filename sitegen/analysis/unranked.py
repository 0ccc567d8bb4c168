"""What is said of runs that no verdict covers: those not comparable, not read, or with nothing to rank by."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sitegen.analysis.choice import choose_objective, is_held_out
from sitegen.analysis.comparability import Mismatch, incomparable_runs, training_data
from sitegen.analysis.lengths import lengths
from sitegen.analysis.objective import Objective, finite_scores
from sitegen.analysis.param_diff import Differences
from sitegen.analysis.ranking import Ranking, can_be_ranked, is_unreadable, rank, read_errors
from sitegen.analysis.statistic import ending_of
from sitegen.analysis.tested import leaders_test
from sitegen.analysis.verdict import result, verdict
from sitegen.config import CONFIG_NAME
from sitegen.model import Finding, Group, Run, Source, wording
from sitegen.model.metrics import REWARD, TRADED_OFF, Kind, Metric, Metrics, words_of

# The losses of a GAN or an agent rise and fall against each other: d_loss, train_disc_loss, value_loss
_PLAYERS = frozenset({"d", "g", "disc", "gen", "discriminator", "generator", "adv", "critic", "value", "q"})
_OF_COST = frozenset({"time", "duration", "seconds", "minutes", "hours", "elapsed", "trainable"})
_MOST_TOLD = 4
_OVER_ALL = frozenset({"overall", "average", "avg", "score"})


def incomparability_findings(group: Group, ranking: Ranking, varying: Differences) -> list[Finding]:
    """Return a finding for each reason, with the verdict among the runs that share it."""
    by_reason: dict[Mismatch, list[Run]] = defaultdict(list)
    for run in (run for entry in ranking.unranked for run in entry.runs if run.name in ranking.incomparable):
        by_reason[ranking.incomparable[run.name]].append(run)
    findings = []
    lone = {runs[0]: mismatch for mismatch, runs in by_reason.items() if len(runs) == 1}
    if len(lone) > 2 or (len(lone) > 1 and all(mismatch.task for mismatch in lone.values())):
        findings.append(_finding(replace(group, runs=tuple(lone)), ranking, _each_alone(lone, ranking)))
        by_reason = {mismatch: runs for mismatch, runs in by_reason.items() if len(runs) > 1}
    return findings + [
        _among(replace(group, runs=tuple(runs)), mismatch, ranking, varying)
        for mismatch, runs in by_reason.items()
    ]


def _each_alone(lone: dict[Run, Mismatch], ranking: Ranking) -> str:
    """Return a sentence on several runs of which no two can be compared."""
    objective, names = ranking.objective, wording.names([run.name for run in lone])
    if objective and all(mismatch.task and can_be_ranked(run) for run, mismatch in lone.items()):
        told = [f"{wording.number(objective.value_of(run))} with {each.task}" for run, each in lone.items()]
        return (
            f"{names} are each alone in their task. Their {objective.phrase} is {wording.listing(told, 4)}."
        )
    first, mismatch = next(iter(lone.items()))
    example = f"For one, {wording.code(first.name)} {mismatch.reason}."
    return f"{names} are not comparable, each in its own way. {example}"


def _among(alike: Group, mismatch: Mismatch, ranking: Ranking, varying: Differences) -> Finding:
    """Return why some runs are not ranked with the rest, and how they compare with each other."""
    names, apart = wording.names([run.name for run in alike.runs]), rank(alike, ranking.objective, varying)
    if own := verdict(alike, apart):
        reason = f"{names} are ranked apart: each {mismatch.reason}. Among them"
        opening = f"With {mismatch.task}" if mismatch.task else reason
        said = own.text.removeprefix(f"{opening}, ")
        is_narrowed = mismatch.task and said.startswith("With ")
        text = f"{opening} and {said.removeprefix('With ')}" if is_narrowed else wording.after(opening, said)
        return replace(_finding(alike, ranking, text), metric=own.metric)
    if mismatch.task and apart.ranked:
        text = f"With {mismatch.task}, {best_result(apart)}, and nothing to be ranked against."
    elif len(alike.runs) == 1:
        text = f"{names} is not comparable and is not ranked: it {mismatch.reason}."
    else:
        text = f"{names} are not comparable: each {mismatch.reason}."
        text += f" {best_result(apart)}." if apart.ranked else ""
    return _finding(alike, ranking, text)


def _finding(apart: Group, ranking: Ranking, text: str) -> Finding:
    names, sources = (run.name for run in apart.runs), (_source(run, ranking) for run in apart.runs)
    return Finding("not-comparable", apart.project, apart.name, tuple(names), text, tuple(sources))


def verdict_among_the_rest(
    group: Group, ranking: Ranking, metrics: Metrics, varying: Differences
) -> Finding | None:
    """Return a verdict on the runs that lack the group's result, if they share another on held-out data."""
    lacking = [entry for entry in ranking.unranked if entry.unranked in ("no-scores", "not-logged")]
    rest = replace(group, runs=tuple(run for entry in lacking for run in entry.runs))
    if len(lacking) < 3 or not (ranking.objective and ranking.ranked):
        return None
    objective = choose_objective(rest, metrics, "", varying)
    if objective is None:
        return None
    is_quality = objective.metric.kind is Kind.QUALITY
    is_telling = (
        is_held_out(objective) or REWARD.search(objective.metric.name) or _is_of_trials(rest, objective)
    )
    if not (is_telling or (is_quality and len(ranking.ranked) < len(lacking))):
        return None
    rest = replace(rest, runs=tuple(run for run in rest.runs if objective.value_of(run) is not None))
    apart = rank(rest, objective, varying)
    # Two that are left over are as likely to be strays as rivals.
    if len(apart.ranked) < 3 or not (own := verdict(rest, apart)):
        return None
    names = tuple(run.name for entry in apart.ranked for run in entry.runs)
    name = wording.code(ranking.objective.metric.name)
    how = (
        f"measured {name} in another way" if objective.metric == ranking.objective.metric else f"lack {name}"
    )
    text = f"{len(names):,} runs {how}, and are ranked apart."
    text += wording.after(" Among them", own.text)
    return Finding("not-comparable", group.project, group.name, names, text, own.evidence, own.metric)


def _is_of_trials(group: Group, objective: Objective) -> bool:
    """Return whether runs have settings and one value of a quality, as the trials of a search do."""
    having = [run for run in group.runs if objective.value_of(run) is not None]
    is_single = objective.statistic in ("last", "scores") and not TRADED_OFF.search(objective.metric.name)
    return is_single and objective.metric.kind is Kind.QUALITY and all(run.params for run in having)


def _source(run: Run, ranking: Ranking) -> Source:
    if ranking.objective and ranking.objective.value_of(run) is not None:
        return ranking.objective.sources_of(run)[0]
    return run.scores[0].source if run.scores else run.attempts[0].source


def incomplete_finding(group: Group) -> Finding | None:
    runs = list(filter(is_unreadable, group.runs))
    errors = [problem for run in runs for problem in read_errors(run)]
    if not errors:
        return None
    names, files = tuple(run.name for run in runs), list(dict.fromkeys(error.source.file for error in errors))
    text = f"{wording.names(files, 2)} could not be read in full, so what is said here may miss"
    text += f" results of {wording.names(names)}."
    sources = tuple(error.source for error in errors[:50])
    return Finding("incomplete", group.project, group.name, names, text, sources)


def _may_be_a_result(metric: Metric) -> bool:
    return metric.split in ("valid", "test") or metric.name.lower() in (
        "score",
        "objective",
        "fitness",
        "value",
    )


def _is_plain_loss(metric: Metric) -> bool:
    return metric.kind is Kind.LOSS and _PLAYERS.isdisjoint(words_of(metric.name))


def best_result(ranking: Ranking) -> str:
    """Return the result of the one entry that could be ranked, as a clause."""
    objective, best = ranking.objective, ranking.ranked[0]
    assert objective
    over = f", over {len(best.values)} {best.repeats}" if best.spread is not None else ""
    return f"{wording.code(best.name)} has {result(best, objective)} on {objective.phrase}{over}"


def without_verdict(group: Group, ranking: Ranking, metrics: Metrics) -> str:
    """Return what stands in a verdict's place: the only result, or why there is none and what to set."""
    if ranking.ranked:
        text = ranking.on_its_task(best_result(ranking))
        text += "; no other run can be ranked against it." if ranking.unranked else "."
        return " ".join(
            filter(None, [text, leaders_test(ranking, metrics), _own_results(group, ranking, metrics)])
        )
    if ranking.incomparable:
        return ""
    if ranking.objective:
        reasons = Counter(entry.unranked_reason for entry in ranking.entries)
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
        return f"No run can be ranked ({counts}).{_reached(ranking)}"
    runs, rank_by = list(filter(can_be_ranked, group.runs)), wording.code("rank_by")
    if len(runs) < 2:
        return ""
    nearest = nearest_to_a_result(runs, metrics)
    if nearest and nearest.kind is Kind.LOSS:
        lowest = _lowest_loss(replace(group, runs=tuple(runs)), ending_of(runs, nearest))
        return f"No test or validation result was found, so no run is ranked. {lowest}"
    if nearest:
        rule = wording.code(f'metrics."{nearest.name}".direction = "higher"')
        return (
            f"It is not known whether more or less of {wording.code(nearest.name)} is better."
            f"{_both_ends(runs, nearest)} To rank by it, add {rule} (or {wording.code('lower')})"
            f" to {wording.code(CONFIG_NAME)}."
        )
    logged = {metrics[name].kind for run in group.runs for name in run.summaries} - {Kind.BOOKKEEPING}
    if not (logged or any(run.scores for run in group.runs)):
        return "No result was found in these runs' files, so none is ranked."
    return f"No metric that the runs share says which is better. To rank them, set {rank_by}."


def _reached(ranking: Ranking) -> str:
    """Return a sentence on how far the best runs had got, where all ran into a time limit."""
    entries = [entry for entry in ranking.unranked if entry.value is not None][:2]
    if not (ranking.objective and entries and all(one.first_run.status == "timeout" for one in entries)):
        return ""
    told = [f"{result(entry, ranking.objective)} ({wording.code(entry.name)})" for entry in entries]
    return f" By then, the highest placed on {ranking.objective.phrase} had {wording.listing(told)}."


def _own_results(group: Group, ranking: Ranking, metrics: Metrics) -> str:
    """Return what a few entries scored that lack the one ranked entry's result, each by its own measure."""
    lacking = [entry for entry in ranking.unranked if entry.unranked in ("no-scores", "not-logged")]
    if len(lacking) > _MOST_TOLD or verdict_among_the_rest(group, ranking, metrics, Differences()):
        return ""
    told = []
    for entry in lacking:
        alone = replace(group, runs=entry.runs)
        objective = choose_objective(alone, metrics, "", Differences())
        if objective and (is_held_out(objective) or objective.statistic in ("best", "closing_mean")):
            own = rank(alone, objective, Differences())
            told += [best_result(own)] if own.ranked else []
    return f"{wording.listing(told, _MOST_TOLD)}." if told else ""


def _both_ends(runs: Sequence[Run], metric: Metric) -> str:
    """Return a sentence on the runs that end highest and lowest. Their owner knows which of them won."""
    tested = Counter(dataset for run in runs for dataset in finite_scores(run, metric.name))
    datasets = tuple(dataset for dataset, _ in tested.most_common(1))
    measure = Objective(metric, "scores" if datasets else "last", datasets)
    values = {run.name: value for run in runs if (value := measure.value_of(run)) is not None}
    if len(set(values.values())) < 2:
        return ""
    highest, lowest = (
        f"{wording.number(end)} ({wording.names([name for name in values if values[name] == end], 2)})"
        for end in (max(values.values()), min(values.values()))
    )
    return f" The highest {'result' if datasets else 'last value'} is {highest}, and the lowest {lowest}."


def nearest_to_a_result(runs: Sequence[Run], metrics: Metrics) -> Metric | None:
    """Return, of the metrics that runs share, a result of unknown direction or else the training loss."""
    scored = Counter(name for run in runs for name in dict.fromkeys(score.metric for score in run.scores))
    logged = Counter(name for run in runs for name in run.summaries)
    shared = [metrics[name] for name, uses in (scored + logged).most_common() if uses > 1]
    results = [each for each in shared if each.name not in logged or _may_be_a_result(each)]
    aims = {run.facts.selects_by for run in runs}
    results.sort(key=lambda each: -len(_OVER_ALL.intersection(words_of(each.name))))
    results = [each for each in results if each.name in aims or _OF_COST.isdisjoint(words_of(each.name))]
    results.sort(key=lambda each: each.name not in aims)
    # loss_step is of one batch, and its loss_epoch the mean.
    steady = [each for each in shared if f"{each.name.removesuffix('_step')}_epoch" not in logged]
    steady.sort(key=lambda each: each.name != "total_loss")
    losses = (each for each in steady if _is_plain_loss(each) and each.name in logged)
    return next((each for each in results if each.kind is Kind.OTHER), None) or next(losses, None)


def _lowest_loss(group: Group, loss: Objective) -> str:
    """Return which run ends with the lowest training loss, of the most that are alike in data and length."""
    apart = incomparable_runs(group, loss)
    having = [run for run in group.runs if loss.value_of(run) is not None]
    alike: dict[object, list[Run]] = defaultdict(list)
    # With larger batches, the same epochs take fewer steps. But not every logger keeps the epoch.
    epochs = {run: lengths(run).get("epoch") for run in having}
    is_by_epoch = all(epochs.values()) and set(epochs.values()) != {1}  # which may have only begun
    for run in having:
        last = run.summaries[loss.metric.name].last_step
        length = f"{epochs[run]:.2g}" if is_by_epoch else f"{last:.2g} {run.step_unit}"
        alike[length, apart.get(run.name), training_data(run)].append(run)
    runs: list[Run] = max(alike.values(), key=len, default=[])
    runs.sort(key=lambda run: loss.value_of(run) or 0)
    advice = f"To rank by it, set {wording.code('rank_by')}."
    if len(runs) < 2 or 2 * len(runs) < len(having):
        few = "No two runs are alike in length and" if len(runs) < 2 else "Most runs differ in length or"
        return f"{few} data, so {loss.phrase} is not compared either. {advice}"
    if loss.value_of(runs[0]) == loss.value_of(runs[-1]):
        return f"{wording.names([run.name for run in runs])} end with the same {loss.phrase}. {advice}"
    (first, lowest), (second, next_lowest) = (
        (wording.code(run.name), wording.number(loss.value_of(run))) for run in runs[:2]
    )
    among = f"Of {len(runs):,} runs that are alike in length and data, " * (len(runs) < len(having))
    least = min(having, key=lambda run: loss.value_of(run) or 0)
    other = f" Of the others, {wording.code(least.name)} ends at {wording.number(loss.value_of(least))}."
    verb = "ends with" if loss.statistic == "last" else "has"
    return (
        f"{among}{first} {verb} the lowest {loss.phrase}, {lowest}. Next is {second} with {next_lowest}."
        f"{other * (least not in runs)} A lower training loss need not mean a better model. {advice}"
    )
