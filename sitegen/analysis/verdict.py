"""The sentences that say what won, by how much and why, or that nothing did."""

from __future__ import annotations

import math
import re
from heapq import nlargest
from itertools import pairwise

import numpy as np

from sitegen.analysis import translation
from sitegen.analysis.caveats import TELLING_SETTINGS, caveats
from sitegen.analysis.cost_wording import times_of
from sitegen.analysis.disagreement import reversal
from sitegen.analysis.lengths import lengths
from sitegen.analysis.objective import Objective
from sitegen.analysis.param_diff import differ, differences, is_seed, shorten_pair
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.settings_table import value_text
from sitegen.analysis.significance import Lead
from sitegen.analysis.sweeps import Effect, Sweep
from sitegen.model import Finding, Group, Run, wording
from sitegen.model.labels import without_file_kind
from sitegen.model.measures import measure_in
from sitegen.model.metrics import Kind, Metric, words_of
from sitegen.model.well_known import model_in

_FLOAT32 = 2e-7  # relative; a smaller gap is that between two ways to store one number
_EQUAL_BY_CHANCE = 5  # entries, at most
_TELLING_REPEATS = 3
_MOST_UNSET = 15  # settings
_POINTS_BY_CHANCE = 3  # that two curves may have in common
_EPOCHS = re.compile(r"(?:.*\.)?(?:(?:n|num|max|train)_)*epochs?")
# No run goes without these, so one that lacks them has only not recorded them.
_ALWAYS_SET = re.compile(r"(?:.*\.)?(?:optimi[sz]er|lr|learning_rate|batch_size|model|epochs)")
_ONLY_FOR_SPEED = re.compile(r"(?:.*[._])?(?:workers|threads|jobs|pin_memory|device|cuda|gpu|gpu_?id|cache)")


def verdict(
    group: Group,
    ranking: Ranking,
    baseline: RankedEntry | None = None,
    sweep: Sweep | None = None,
    disagreement: Finding | None = None,
) -> Finding | None:
    objective, leaders = ranking.objective, ranking.leaders
    if objective is None or not leaders:
        return None
    best, lead = leaders[0], ranking.lead(*ranking.ranked[:2]) if len(ranking.ranked) > 1 else None
    if len(leaders) > 1:
        text, cited = _tie(ranking, objective, baseline), leaders
    elif lead:
        text, cited = _win(ranking, objective, baseline), ranking.ranked[:2]
    elif text := sole_survivor(ranking):
        cited = leaders
    else:
        return None
    text = ranking.on_its_task(text) + ("" if baseline else _over_the_namesake(ranking, objective, text))
    rival = baseline if baseline in ranking.ranked[1:] else next(iter(ranking.ranked[1:]), None)
    rival = None if _is_one_value(ranking) else rival
    why = [
        _settings(best, rival, sweep, objective.metric.is_speed) if rival else "",
        "" if objective.metric.is_speed else times_of(cited[:4]),
        _largest_effect(sweep, ranking, objective),
        _stages(ranking, objective),
        f"The runs are ranked by {measure_in(objective.metric.name)}, which the notes stress."
        * objective.is_of_the_notes,
    ]
    if lead and lead.support == "examples" and lead.interval != (0, 0):
        text += " That is a paired bootstrap, which does not cover the luck of a seed."
    if disagreement:
        text += f" {reversal(ranking, disagreement)}"
    if group.left_out:
        text += f" {wording.code('--only')} leaves out {wording.count(group.left_out, 'run')} of this group."
    runs = [run for entry in cited for run in entry.counted_runs if objective.value_of(run) is not None]
    doubts = list(caveats(ranking, objective, cited, baseline))
    return Finding(
        "too-close" if len(leaders) > 1 else "winner",
        group.project,
        group.name,
        tuple(run.name for entry in leaders for run in entry.counted_runs),
        " ".join([text, *doubts]),
        tuple(source for run in runs for source in objective.sources_of(run))[:50],
        objective.metric.name,
        why=tuple(filter(None, why)),
        support=lead.support if lead else "untested",
        p_value=lead.p_value if lead else None,
        interval=lead.interval if lead else None,
        has_caveat=bool(doubts),
    )


def sole_survivor(ranking: Ranking) -> str:
    """Return a sentence if all entries but one failed or were pruned."""
    fates = {entry.unranked for entry in ranking.unranked}
    if not (ranking.objective and len(ranking.ranked) == 1 and fates and fates <= {"failed", "pruned"}):
        return ""
    best, objective = ranking.ranked[0], ranking.objective
    fate = "did not fail" if fates == {"failed"} else "was not pruned" if len(fates) == 1 else "was left"
    text = f"{wording.code(best.name)} is the only {'run' if len(best.runs) == 1 else 'entry'} that {fate}"
    return f"{text}; its {objective.phrase} is {result(best, objective)}."


def verb(lead: Lead) -> str:
    return "leads" if lead.support == "untested" else "wins"


def result(entry: RankedEntry, objective: Objective) -> str:
    """Return a text such as 58.95, 8,749 tokens/s/GPU or 0.8981 ± 0.0040."""
    decimals = _decimals(entry)
    text = wording.number(entry.value, decimals)
    if entry.spread is not None:
        text += f" {wording.plus_minus(entry.spread, decimals)}"
    return wording.with_unit(text, objective.unit)


def _decimals(entry: RankedEntry) -> int:
    """Return enough for four digits, but no more than were logged: 0.82 is not known to be 0.8200."""
    decimals = wording.decimals_for(entry.value or 0)
    return decimals if entry.logged_decimals is None else min(decimals, entry.logged_decimals)


def _gap(best: RankedEntry, other: RankedEntry, objective: Objective) -> str:
    gap = abs((best.value or 0) - (other.value or 0))
    if objective.metric.is_speed and other.value:
        return wording.percent(gap / abs(other.value))
    shown = min(_decimals(best if best.value else other), _decimals(other if other.value else best) + 1)
    decimals = max(shown, wording.decimals_for(round(gap, 12), 1))
    return wording.number(round(gap, decimals) or gap, decimals)


def _ahead_of(best: RankedEntry, other: RankedEntry, objective: Objective) -> str:
    """Return a lead in words. A third of the time is "67% below": "67% ahead" would read as 1.67 times."""
    is_time = objective.metric.is_speed and objective.metric.direction < 0
    return f"{_gap(best, other, objective)} {'below' if is_time else 'ahead of'}"


def _over_the_namesake(ranking: Ranking, objective: Objective, said: str) -> str:
    """Return the lead over a run that is called baseline, where the verdict does not reach down to it."""
    best, rest = ranking.ranked[0], ranking.ranked[len(ranking.leaders) :]
    named = (
        entry for entry in rest if entry.name.lower() == "baseline" and wording.code(entry.name) not in said
    )
    other = next(named, None)
    return (
        f" {wording.code(best.name)} is {_ahead_of(best, other, objective)} {wording.code(other.name)}."
        if other
        else ""
    )


def _win(ranking: Ranking, objective: Objective, baseline: RankedEntry | None) -> str:
    best, second = ranking.ranked[:2]
    lead = ranking.lead(best, second)
    text = wording.code(best.name) + (", the baseline," if baseline is best else "")
    text += f" {verb(lead)} on {objective.phrase} with {result(best, objective)}"
    if best.spread is not None:
        text += f" over {len(best.values)} {best.repeats}"
    text += f", {_ahead_of(best, second, objective)} {wording.code(second.name)}"
    if baseline and baseline in ranking.ranked[2:]:
        text += f" and {_ahead_of(best, baseline, objective)} the baseline, {wording.code(baseline.name)}"
    elif baseline is second:
        text += ", the baseline"
    if not lead.interval:
        if best.spread is None and (stated := objective.stated_spread(best.first_run)) is not None:
            spread = f"Its file gives a standard deviation of {wording.number(stated)}"
            is_larger = stated > abs(lead.gap)
            return (
                f"{text}. {spread}{', more than the gap, which' if is_larger else '; the gap'} is untested."
            )
        is_single = best.spread is None and second.spread is None
        reason = "There is one run each" if is_single else f"The {best.repeats} gave the same results"
        return f"{text}. {reason}, so the gap is untested."
    size = "is real but small:" if lead.is_small else "is"
    over = f" over {wording.code(second.name)}" if baseline in ranking.ranked[2:] else ""
    noise, interval = _noise(lead, ranking), _interval(lead, second, objective)
    return f"{text}. Given {noise}, the lead{over} {size} {interval}."


def _tie(ranking: Ranking, objective: Objective, baseline: RankedEntry | None) -> str:
    best, second, *_ = leaders = ranking.leaders
    names = [f"{wording.code(entry.name)} ({result(entry, objective)})" for entry in leaders[:5]]
    names += [entry.name for entry in leaders[5:]]  # only counted
    lead = ranking.lead(best, second)
    if _is_one_value(ranking):
        value, count = wording.number(best.value), sum(len(entry.values) for entry in leaders)
        doubt = (
            "Either nothing that they vary took effect, or the script wrote a fixed value, as on a failure."
        )
        who = "Both" if count == 2 else f"All {count:,}"
        return f"{who} ranked runs have exactly {value} on {objective.phrase}. {doubt}"
    # One further down may be in the tie only because its own seeds scatter.
    last = leaders[-1] if ranking.lead(best, leaders[-1]).is_small else second
    if lead.interval == (0, 0):
        reason = f"{'they' if len(leaders) == 2 else 'the first two'} score the same on every example"
    elif lead.interval:
        whose = "the first's lead" if len(leaders) == 2 else "the first's lead over the second"
        reason = f"given {_noise(lead, ranking)}, {whose} is {_interval(lead, second, objective)}"
    elif math.isclose(best.value or 0, last.value or 0, rel_tol=_FLOAT32):
        reason = f"{'their' if last is leaders[-1] else 'the first two'} logged values are equal"
        runs = [entry.first_run for entry in (leaders if last is leaders[-1] else leaders[:2])]
        if _have_one_curve(runs, objective):
            reason += (
                " at every step, so they are copies of one training or differ in nothing that took effect"
            )
        elif all(len(run.params) >= TELLING_SETTINGS for run in runs) and not differ(runs):
            reason += ", as are their recorded settings, so they may be one experiment run again"
    else:
        gap, metric = _gap(best, last, objective), objective.metric
        allowed = tolerance(metric, lead)
        if metric.tolerance_is_relative and best.value and not metric.is_speed:
            share = abs(1 - (last.value or 0) / best.value)
            text = wording.percent(share)
            gap += f" ({f'{math.floor(share * 1e4) / 100:g}%' if text == allowed else text})"
        between = "" if last is leaders[-1] else " between the first two"
        reason = f"the gap of {gap}{between} is within the tolerance of {allowed}"
        are_single = all(
            one.spread is None and objective.stated_spread(one.first_run) is None for one in leaders
        )
        reason += ", with one run each" if are_single else ""
    text = f"{wording.listing(names, 4)} are too close to call on {objective.phrase}: {reason}."
    more = _in_every_repeat(best, second, objective) or _first_to_get_there(ranking, objective)
    return " ".join(filter(None, [text, more, _beaten(ranking, objective, baseline)]))


def _in_every_repeat(best: RankedEntry, second: RankedEntry, objective: Objective) -> str:
    """Return a sentence if the results do not overlap. One wild seed can widen an interval without end."""
    ours, theirs = ([value * objective.metric.direction for value in one.values] for one in (best, second))
    if min(len(ours), len(theirs)) < _TELLING_REPEATS or min(ours) <= max(theirs):
        return ""
    return f"Still, the worst of the first's {best.repeats} is ahead of the second's best."


def _have_one_curve(runs: list[Run], objective: Objective) -> bool:
    """Return whether the runs have the same points in the curve that ranks, or else in all that they have."""
    names = [objective.metric.name] if objective.summary_of(runs[0]) else runs[0].curves
    curves = [[run.curves[name].value for run in runs if name in run.curves] for name in names]
    return any(len(np.unique(own[0])) > _POINTS_BY_CHANCE for own in curves if own) and all(
        len(own) == len(runs) and all(np.array_equal(own[0], other, equal_nan=True) for other in own)
        for own in curves
    )


def _is_one_value(ranking: Ranking) -> bool:
    """Return whether many entries all have one large error, such as 999, or a result of 0."""
    values = {value for entry in ranking.ranked for value in entry.values}
    if values == {0} and ranking.objective:
        metric, count = ranking.objective.metric, len(ranking.ranked)
        return count > 1 if metric.kind is Kind.LOSS else count > _EQUAL_BY_CHANCE and metric.direction > 0
    is_an_error = ranking.objective and ranking.objective.metric.direction < 0
    has_curves = any(entry.first_run.series for entry in ranking.ranked)
    is_one = len(ranking.ranked) > _EQUAL_BY_CHANCE and len(values) == 1 and min(values) > 1
    return bool(is_one and is_an_error and not has_curves)


def _first_to_get_there(ranking: Ranking, objective: Objective) -> str:
    """Return which of the runs with the very same best value, such as an accuracy of 1, reached it first."""
    runs = [run for entry in ranking.leaders for run in entry.runs]
    runs = [run for run in runs if objective.value_of(run) == ranking.ranked[0].value]
    steps = {run: own.best_step for run in runs if (own := objective.summary_of(run)) and own.best_step}
    units = {run.curves[objective.name_in(run.curves)].axis.unit for run in steps}
    if units == {"step"} and any(run.facts.counts_batches for run in steps):
        return ""
    if objective.statistic != "best" or len(set(steps.values())) < 2 or units not in ({"step"}, {"epoch"}):
        return ""
    step = min(steps.values())
    first = wording.names([run.name for run in steps if steps[run] == step])
    return f"{first} got there first, at {units.pop()} {wording.step(step)}."


def _beaten(ranking: Ranking, objective: Objective, baseline: RankedEntry | None) -> str:
    """Return whom the leaders of a tie do beat, which is often the real result."""
    leaders = ranking.leaders
    rest = ranking.ranked[len(leaders) :]
    if not rest:
        return ""
    # In a long tie, the noisiest are the likeliest not to beat an entry.
    doubted = {leaders[0], leaders[-1], *nlargest(8, leaders, key=lambda entry: entry.spread or 0)}
    beaten = [entry for entry in rest if all(ranking.beats(leader, entry) for leader in doubted)]
    is_tested = ranking.lead(leaders[0], rest[0]).support != "untested"
    if beaten and (is_tested or beaten[0] is rest[0]):  # or the first one named would pass for the next
        who = "Both" if len(leaders) == 2 else f"All {len(leaders):,}"
        opening = f"{who} {'beat' if is_tested else 'are ahead of'}"
    else:
        beaten = [entry for entry in rest if ranking.beats(leaders[0], entry)]
        opening = f"The first {'beats' if is_tested else 'is ahead of'}"
    names = [f"{wording.code(entry.name)} ({result(entry, objective)})" for entry in beaten[:3]]
    text = f"{opening} {wording.listing([*names, *(entry.name for entry in beaten[3:])], 2)}."
    if baseline and baseline in rest:
        ahead = _ahead_of(leaders[0], baseline, objective)
        text += f" The first is {ahead} the baseline, {wording.code(baseline.name)}."
    return text


def _noise(lead: Lead, ranking: Ranking) -> str:
    first, second = ranking.ranked[:2]
    if lead.support == "seeds":
        repeats = next(entry.repeats for entry in ranking.ranked if entry.spread is not None)
        is_own = first.spread is not None and second.spread is not None
        spread = f"the spread over {repeats}" if is_own else f"the spread over {repeats} in this group"
        return f"{spread} and the choice of test examples" if lead.has_examples else spread
    return "the scores' standard errors" if lead.support == "stderr" else "the choice of test examples"


def _interval(lead: Lead, second: RankedEntry, objective: Objective) -> str:
    """Return words such as: between 0.027 and 0.073, with 95% confidence."""
    assert lead.interval
    scale, unit = (100 / abs(second.value), "%") if objective.metric.is_speed and second.value else (1, "")
    decimals = wording.decimals_for(lead.margin * scale, 2)
    nearest = min(map(abs, lead.interval)) * scale  # which must not be rounded to nothing
    decimals = max(decimals, min(wording.decimals_for(nearest, 1), decimals + 2))
    low, high = (wording.number(end * scale, decimals) + unit for end in lead.interval)
    return f"between {low} and {high}, with 95% confidence"


def tolerance(metric: Metric, lead: Lead) -> str:
    return f"{metric.tolerance * 100:g}%" if metric.tolerance_is_relative else f"{lead.tolerance:g}"


def _settings(best: RankedEntry, rival: RankedEntry, sweep: Sweep | None, is_speed: bool) -> str:
    ours, theirs = best.first_run.params, rival.first_run.params
    if all(map(is_seed, ours)) or all(map(is_seed, theirs)):
        return ""
    found = differences([best.first_run, rival.first_run])
    is_seeded = len(best.runs) > 1 or len(rival.runs) > 1
    shown = [name for name in found.shown if not (is_seeded and is_seed(name))]
    # Where much is recorded of one run only, the other's log is just silent.
    if len(ours.keys() ^ theirs.keys()) > min(_MOST_UNSET, len(ours.keys() & theirs.keys()) / 4):
        shown = [name for name in shown if name in ours and name in theirs]
    important = [each.setting for each in sweep.importances] if sweep else []
    shown.sort(key=lambda name: important.index(name) if name in important else len(important))
    naming = [
        name for name in shown if (ours.get(name), theirs.get(name, rival.name)) == (best.name, rival.name)
    ]
    shown = [name for name in shown if name not in naming]
    shown = [name for name in shown if any(own.get(name) not in (None, "") for own in (ours, theirs))]
    shown = [name for name in shown if not _ALWAYS_SET.fullmatch(name) or (name in ours and name in theirs)]
    shown = [name for name in shown if not _is_unkept_plan(name, best.first_run, rival.first_run)]
    shown = [name for name in shown if is_speed or not _ONLY_FOR_SPEED.fullmatch(name)]
    shown = _said_once(shown, best, rival)
    if not shown:
        return ""
    opening = f"Against {wording.code(rival.name)}, {wording.code(best.name)}" + " also" * bool(naming)
    if all(_is_named_after(best, name) and _is_named_after(rival, name) for name in shown):
        return ""  # the names have said it all
    are_other_models = len({model_in(best.name), model_in(rival.name)} - {""}) > 1
    if are_other_models and all(name in best.name and name in rival.name for name in shown):
        return ""  # lr is not all that sets adam_lr0.001 apart from sgd_lr0.1
    told = []
    for name in shown:
        pair = value_text(ours.get(name)), value_text(theirs.get(name))
        pair = shorten_pair(*pair) if pair[0] != pair[1] else shorten_pair(ours.get(name), theirs.get(name))
        own, other = (
            wording.code(text) if params.get(name, "") != "" else "unset"
            for text, params in zip(pair, (ours, theirs), strict=True)
        )
        instead = "unset there" if other == "unset" else f"not {other}"
        told.append(f"{wording.code(name)} {own} ({instead})")
    if len(told) > 4:
        return f"{opening} has {wording.listing(told[:3])}, and differs in {len(told) - 3} more settings."
    return f"{opening} has {wording.listing(told)}."


def _said_once(settings: list[str], best: RankedEntry, rival: RankedEntry) -> list[str]:
    """Return the settings, less those that say the same again: model_label, or Block beside block_size."""
    kept: list[str] = []
    parts: list[tuple[str, str]] = []
    for name in settings:
        own, other = best.first_run.params.get(name), rival.first_run.params.get(name)
        if isinstance(own, str) and isinstance(other, str) and own in best.name and other in rival.name:
            if any(own in ours and other in theirs for ours, theirs in parts):
                continue
            parts.append((own, other))
        alike = (told for told in kept if _stems(told) < _stems(name) or _stems(name) < _stems(told))
        if any(
            (own, other) == (best.first_run.params.get(told), rival.first_run.params.get(told))
            for told in alike
        ):
            continue
        kept.append(name)
    return kept


def _stems(setting: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(setting)}


def _is_unkept_plan(setting: str, run: Run, other: Run) -> bool:
    """Return whether a setting gives more epochs to the run that did no more."""
    ours, theirs = run.params.get(setting), other.params.get(setting)
    done, other_done = lengths(run).get("epoch"), lengths(other).get("epoch")
    if not (_EPOCHS.fullmatch(setting) and isinstance(ours, int) and isinstance(theirs, int)):
        return False
    return bool(done and other_done and (ours - theirs) * (done - other_done) <= 0)


def _is_named_after(entry: RankedEntry, setting: str) -> bool:
    """Return whether an entry's name shows a setting: lr=0.1, or Llama-2-7b for meta-llama/Llama-2-7b."""
    value = entry.first_run.params.get(setting)
    if re.search(
        rf"(?:=|{re.escape(setting)}[-_]?){re.escape(wording.setting(value))}(?![^,/_-])", entry.name
    ):
        return True
    if not isinstance(value, str):
        return False
    name = without_file_kind(entry.name).lower()
    is_a_word = len(value) > 2 and f"_{value}_" in f"_{entry.name}_"
    return is_a_word or entry.name.endswith(f"#{value}") or name in re.split(r"[/ <>]", value.lower())


def effect_size(effect: Effect, objective: Objective) -> str:
    if objective.metric.is_speed:
        return f"{'+' if effect.change >= 0.0005 else ''}{wording.percent(effect.change)}"
    return wording.signed(effect.change, wording.decimals_for(effect.change, 2))


def _largest_effect(sweep: Sweep | None, ranking: Ranking, objective: Objective) -> str:
    if sweep is None or not sweep.effects or len(ranking.leaders) == len(ranking.ranked):
        return ""
    effect, metric = max(sweep.effects, key=lambda effect: abs(effect.change)), objective.metric
    if not effect.pairs_agree or (sweep.importances and sweep.importances[0].setting != effect.setting):
        return ""
    level = abs(ranking.ranked[0].value or 0)
    if abs(effect.change) * (level if metric.is_speed else 1) <= metric.tolerance_at(level):
        return ""
    followers = f" and in {wording.names(effect.followers)}, which it forces" if effect.followers else ""
    setting, before, after = map(wording.code, (effect.setting, effect.before, effect.after))
    opening = "Between neighbouring values," if sweep.settings[effect.setting].numbers else "Changing"
    return (
        f"{opening} {setting} from {before} to {after} has the largest effect:"
        f" {effect_size(effect, objective)}"
        f" (median of {effect.pairs} pairs whose recorded settings differ only in it{followers})."
    )


def _stages(ranking: Ranking, objective: Objective) -> str:
    """Return what each stage of a translation pipeline costs, from the best run of each."""
    stages = [
        (stage, entry)
        for stage, pattern in translation.STAGES.items()
        if (
            entry := next(
                (entry for entry in ranking.ranked if pattern.fullmatch(entry.first_run.name)), None
            )
        )
    ]
    if len(stages) < 2 or objective.statistic != "scores":
        return ""
    told = []
    for (earlier, before), (stage, entry) in pairwise(stages):
        gain = ((entry.value or 0) - (before.value or 0)) * objective.metric.direction
        size = wording.number(abs(gain), _decimals(entry))
        change = f"{'gains' if gain > 0 else 'costs'} {size}" if size.strip("0.") else "changes nothing"
        # With no student to show it, the cost of distilling is part of the next stage's.
        if earlier == "teacher":
            stage = "distilling" if stage == "student" else f"distilling with {stage}"
        told.append(f"{stage} {change} ({wording.code(entry.name)})")
    first = stages[0][1]
    return f"From {wording.code(first.name)} at {result(first, objective)}, {wording.listing(told)}."
