"""What a reader must know before acting on a verdict."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sitegen.analysis.choice import beside_training_loss, is_held_out, tested_on
from sitegen.analysis.comparability import conflict, data_of
from sitegen.analysis.curve import Curve
from sitegen.analysis.held_out_size import held_out_size
from sitegen.analysis.launches import log_of
from sitegen.analysis.lengths import lengths, short_entries
from sitegen.analysis.objective import Objective
from sitegen.analysis.param_diff import BATCH, differ, differences
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.seeds import without_counters
from sitegen.analysis.significance import measure_lead
from sitegen.analysis.spellings import meaning_of
from sitegen.analysis.validation_trend import still_improving
from sitegen.model import Run, Series, Summary, wording
from sitegen.model.metrics import REWARD, SHARE, Kind, Metric, metric_named, words_of

_MUCH_SHORTER = 0.8
_FAR_FROM_PEAK = 0.1
_COMPARED = 50  # entries, with the first two
TELLING_SETTINGS = 4  # with fewer on file, those that differ are likely not among them
_OTHER_LOSS = 2  # times as high
_OTHER_START = 1.5  # times as high
_MOST_UNTRAINED = 13  # the loss of guessing among 440,000 tokens
_OTHER_SCALE, _ALIKE, _FEWEST_ALIKE = 5, 1.5, 3  # times as high, and entries
_OTHER_DATA = 100  # times as high
_RECALL_OF_A_CLASS = re.compile(
    r"(?i)(?!.*(?:avg|train|macro|micro|weighted))(?:.+/recall|(?:\w+_)?recall_\d)"
)
_TRIVIAL = re.compile(r"(?i)baseline|majority|dummy|random|constant|naive|mean")
_OTHER_SIZE = 1.5  # times the steps of an epoch
_OTHER_TEST_SET = 1.1  # times the examples; a model of sequences loses a few to its window


def caveats(
    ranking: Ranking, objective: Objective, cited: Sequence[RankedEntry], baseline: RankedEntry | None
) -> Iterator[str]:
    """Yield whole sentences. `cited` are the entries that the verdict names, the best first."""
    runs = [run for entry in ranking.ranked for run in entry.runs]
    # Any run that is still going may yet overtake the best.
    if running := [run.name for run in runs if run.status == "running"]:
        yield f"{wording.names(running)} {'is' if len(running) == 1 else 'are'} still marked as running."
    if cut := [run.name for entry in cited for run in entry.runs if run.status == "interrupted"]:
        yield f"{wording.names(cut)} {'was' if len(cut) == 1 else 'were'} interrupted."
    scored = {one: sum(objective.value_of(run) is not None for run in one.counted_runs) for one in cited}
    if partial := [entry for entry in cited if scored[entry] < len(entry.runs)]:
        told = [f"{scored[one]} of {len(one.runs)} for {wording.code(one.name)}" for one in partial]
        which = f"{partial[0].repeats.capitalize()} that failed, were cut short or have no result"
        yield f"{which} are left out, which leaves {wording.listing(told)}."
    if objective.statistic == "best":
        yield from still_improving(cited[0].first_run, objective.metric)
    yield from _one_class(cited[0])
    yield from _perfect_at_once(cited[0], objective)
    if len(cited) > 1:
        yield from _other_data(cited[0], cited[1], objective)
        yield from _others_on_other_data(ranking, objective)
        yield from _other_sizes(cited[0], cited[1], objective)
        yield from _warm_start(ranking)
        yield from _same_settings(ranking)
        yield from _unsteady_leads(ranking)
        yield from _unknown_experiments(cited[0], cited[1])
        yield from _other_losses(cited[0], cited[1], objective)
        yield from _far_below_all(ranking, objective)
        yield from _nothing_scored(cited[0], cited[1], objective)
        yield from _other_rewards(cited[0], cited[1], objective)
        yield from _fallen_from_peak(cited, objective)
        yield from _shorter_runs(ranking, objective)
        yield from _wider_scores(cited[0], cited[1], objective)
        yield from _other_tasks(cited[0], cited[1], objective)
        yield from _training_data(cited[0], objective)
    yield from _would_be_better(ranking, objective)
    yield from _other_launches(ranking, objective)
    yield from _other_spellings(objective, cited)
    if baseline and baseline.unranked_reason:
        yield f"The baseline, {wording.code(baseline.name)}, is not ranked ({baseline.unranked_reason})."
    yield from _left_out(ranking, objective, baseline)


def _one_class(best: RankedEntry) -> Iterator[str]:
    """Yield a sentence if the leader recalls all of one class and nothing of any other."""
    run = best.first_run
    values = {name: own.last for name, own in run.summaries.items()} | {s.metric: s.value for s in run.scores}
    recalls = [value for name, value in values.items() if _RECALL_OF_A_CLASS.fullmatch(name)]
    if len(recalls) > 1 and sum(recalls) == max(recalls) in (1, 100):
        yield f"By its recalls, {wording.code(best.name)} ends up predicting one class for every example."


def _perfect_at_once(best: RankedEntry, objective: Objective) -> Iterator[str]:
    """Yield a sentence if the leader has the highest possible value at every evaluation."""
    curve = objective.summary_of(best.first_run)
    is_a_share = SHARE.search(objective.metric.name) and objective.metric.direction > 0
    if is_a_share and curve and curve.count > 2 and curve.minimum == curve.maximum == best.value in (1, 100):
        doubt = "so check that the metric works, and that it was not trained on those examples"
        yield f"{wording.code(best.name)} has that from its first evaluation on, {doubt}."


def _other_launches(ranking: Ranking, objective: Objective) -> Iterator[str]:
    if spare := [entry for entry in ranking.unranked if entry.unranked == "spare"]:
        logs = wording.names(list(dict.fromkeys(log_of(entry.first_run) for entry in spare)), 2)
        are = "is" if len(spare) == 1 else "are"
        text = f"{wording.count(len(spare), 'further launch', 'further launches')} of {logs} {are} not ranked"
        lead = ((spare[0].value or 0) - (ranking.ranked[0].value or 0)) * objective.metric.direction
        better = f"; {wording.code(spare[0].name)} had reached {wording.number(spare[0].value)}"
        yield f"{text}{better * (lead > 0)}."
    if tries := [entry.name for entry in ranking.unranked if entry.unranked == "try-out"]:
        told = (
            "seems only to try the code, and is" if len(tries) == 1 else "seem only to try the code, and are"
        )
        yield f"{wording.names(tries)} {told} not ranked."


def _other_spellings(objective: Objective, cited: Sequence[RankedEntry]) -> Iterator[str]:
    names = [name for name, _ in objective.stand_ins] if objective.datasets else objective.synonyms
    if names := [name for name in dict.fromkeys(names) if name != objective.metric.name]:
        yield f"Some runs log it as {wording.names(names)}."
    scored = [entry.name for entry in cited if objective.stand_in_of(entry.first_run)]
    if scored and not objective.datasets:
        yield f"For {wording.names(scored)} that is the closing score, as there is no curve."
    if curved := [entry.name for entry in cited if objective.last_test_of(entry.first_run)]:
        yield f"For {wording.names(curved)} that is the last of several tests."


def _left_out(ranking: Ranking, objective: Objective, baseline: RankedEntry | None) -> Iterator[str]:
    """Yield what the verdict does not cover."""
    entries = [entry for entry in ranking.unranked if entry is not baseline]
    if unread := [entry.name for entry in entries if entry.unranked == "unreadable"]:
        yield f"{wording.names(unread)} could not be read, and may be better."
    missing = [
        entry
        for entry in entries
        if entry.unranked in ("no-scores", "not-logged", "warm-up") and entry.first_run.status != "pending"
    ]
    instead = {
        entry: other for entry in missing if (other := _logged_instead(entry.counted_runs[0], objective))
    }
    if instead:
        yield _results_instead(instead, objective)
    if lacking := [entry.name for entry in missing if entry not in instead]:
        yield f"No such result was found for {_others(lacking)}."


def _others(names: list[str]) -> str:
    return wording.names(names) if len(names) < 4 else f"{len(names):,} others"


def _results_instead(instead: dict[RankedEntry, Objective], objective: Objective) -> str:
    """Return a sentence on the results that some entries have under other names, with the best of them."""
    usual = Counter(instead.values()).most_common(1)[0][0]
    means = {one: own.mean for one in instead if (own := usual.sample_of(one.counted_runs))}
    best = max(means, key=lambda entry: means[entry] * usual.metric.direction)
    name, value = wording.code(best.name), wording.number(means[best])
    if len(instead) == 1:
        return f"{name} has {value} on {usual.phrase} instead."
    metrics = list(dict.fromkeys(other.metric.name for other in instead.values()))
    in_another_way = "as a series" if objective.datasets else "as a single result"
    how = in_another_way if metrics == [objective.metric.name] else "instead"
    text = f"{_others([entry.name for entry in instead])} logged {wording.names(metrics, 2)} {how}"
    if len(means) == len(instead):
        return f"{text}; the best of them is {name}, with {value}."
    return f"{text}; {name} has {value} on {usual.phrase}."


def _logged_instead(run: Run, objective: Objective) -> Objective | None:
    """Return a run's result that may measure the same under another name: test_prec@1 for val_top1."""
    own = metric_named(objective.metric.name)
    if own.kind not in (Kind.QUALITY, Kind.LOSS):
        return None
    found = [Objective(metric_named(score.metric), "scores", (score.dataset,)) for score in run.scores]
    found = [each for each in found if each.metric.name != own.name or not objective.datasets]
    may_be_a_namesake = not is_held_out(objective)  # else a curve of its name may be the training's
    found += [
        Objective(metric_named(name), "best")
        for name in run.summaries
        if name != own.name or may_be_a_namesake
    ]
    alike = (
        each
        for each in found
        if each.metric.kind is own.kind and _may_be_the_same(each, own)
        if each.metric.split != "train" and "train" not in each.datasets and each.value_of(run) is not None
    )
    return min(
        alike, key=lambda each: (not is_held_out(each), not each.datasets, each.metric.order), default=None
    )


def _may_be_the_same(result: Objective, own: Metric) -> bool:
    other = result.metric
    is_closing = result.datasets and other.kind is Kind.QUALITY  # unlike a curve, it is seldom the training's
    if (other.split == own.split or is_closing) and meaning_of(other.name) == meaning_of(own.name):
        return True
    says_more = other.split in ("valid", "test") or set(words_of(own.name)) < set(words_of(other.name))
    return says_more and other.importance[0] == own.importance[0]  # one rule knows both names


def _would_be_better(ranking: Ranking, objective: Objective) -> Iterator[str]:
    """Yield the result that would lead, but for a failure."""
    best, metric = ranking.ranked[0], objective.metric
    if metric.is_speed or best.sample is None:
        return
    for entry in ranking.unranked:
        has_ended_early = entry.unranked == "failed" and entry.first_run.name not in ranking.incomparable
        if (
            has_ended_early
            and entry.sample
            and measure_lead(entry.sample, best.sample, metric).judgement == "better"
        ):
            name, reached = wording.code(entry.name), wording.number(entry.value)
            yield f"{name} had reached {reached}, but is not ranked ({entry.unranked_reason})."
            break


def _other_data(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    """Yield a sentence if the first two read different data, since no file says which part of it differs."""
    runs = best.first_run, second.first_run
    if objective.metric.is_speed:
        return
    if differing := conflict(*map(data_of, runs)):
        doubt = "so they may have been measured on different examples"
        yield f"The first two differ in {wording.code(differing[0].part)}, {doubt}."
    elif REWARD.search(objective.metric.name):
        return  # an episode is as long as the agent makes it
    elif not any(map(BATCH.search, differences(runs).shown)) and all(run.params for run in runs):
        ours, theirs = map(_steps_of_an_epoch, runs)
        if ours and theirs and not 1 / _OTHER_SIZE < ours / theirs < _OTHER_SIZE:
            doubt = "so their data or batches differ"
            about = "about " * any(run.facts.counts_batches for run in runs)  # the last may go unprinted
            yield f"The first two take {about}{ours:,} and {theirs:,} steps an epoch, {doubt}."


def _others_on_other_data(ranking: Ranking, objective: Objective) -> Iterator[str]:
    """Yield the entries further down that read other data than the first two, which share theirs."""
    usual, second, *rest = (data_of(entry.first_run) for entry in ranking.ranked)
    if objective.metric.is_speed or not usual or conflict(usual, second):
        return
    odd = {
        entry.name: found
        for entry, own in zip(ranking.ranked[2:], rest, strict=True)
        if (found := conflict(own, usual))
    }
    if odd:
        setting, has = next(iter(odd.values()))[0].part, "has" if len(odd) == 1 else "have"
        doubt = "and may have been measured on different examples"
        yield f"{wording.names(list(odd))} {has} another {wording.code(setting)} than the first two, {doubt}."


def _other_sizes(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    ours, theirs = (held_out_size(entry.first_run, objective) for entry in (best, second))
    if ours and theirs and not 1 / _OTHER_TEST_SET < ours / theirs < _OTHER_TEST_SET:
        yield f"The first two were tested on {ours:,} and {theirs:,} examples."


def _steps_of_an_epoch(run: Run) -> int:
    """Return 0 if that is unknown. After a resume, the epochs may be counted anew while the steps go on."""
    own = lengths(run)
    longest = max(run.series, key=lambda series: len(series.value), default=None)
    if run.facts.counts_batches and longest and len(longest.value) <= own.get("epoch", 0):
        return 0  # its one batch in each epoch may be a validation's
    if longest and longest.axis.epoch is not None and longest.axis.epoch[-1] + 1 < own.get("epoch", 0):
        return 0  # another curve counts the epochs
    is_whole = len(run.attempts) == 1 and (run.attempts[0].first_step or 0) < own.get("step", 0) / 3
    return round(own["step"] / own["epoch"]) if own.get("epoch", 0) > 2 and is_whole else 0


def _warm_start(ranking: Ranking) -> Iterator[str]:
    """Yield a sentence if one of the first two went on from another run's weights."""
    for entry in ranking.ranked[:2]:
        if earlier := ranking.origins.get(entry.first_run):
            yield f"{wording.code(entry.name)} started from a checkpoint of {wording.code(earlier.name)}."
            return


def _same_settings(ranking: Ranking) -> Iterator[str]:
    """Yield a sentence if two runs that were set up alike lie further apart than the first two."""
    best, second = ranking.ranked[:2]
    if len(ranking.leaders) > 1 or ranking.lead(best, second).support != "untested":
        return
    gap = abs((best.value or 0) - (second.value or 0))
    for first in (best, second):
        for entry in ranking.ranked[1:_COMPARED]:
            runs, apart = (first.first_run, entry.first_run), abs((first.value or 0) - (entry.value or 0))
            is_rerun = entry is not first and _are_named_alike(first.name, entry.name)
            is_known = min(len(run.params) for run in runs) >= TELLING_SETTINGS
            if is_rerun and is_known and apart >= gap and not differ(runs) and _are_as_long(*runs):
                names, size = wording.names([first.name, entry.name]), wording.number(apart)
                doubt = "so the gap may be chance, or come from other code or data"
                yield f"{names} record the same settings and are {size} apart, {doubt}."
                return


def _unsteady_leads(ranking: Ranking) -> Iterator[str]:
    """Yield those further down whom a winner does not beat. Fold by fold, it may be surer of the second."""
    best = ranking.ranked[0]
    if len(ranking.leaders) == 1 and best.sample and best.sample.folds:
        rest = (entry for entry in ranking.ranked[2:_COMPARED] if entry.sample and entry.sample.folds)
        if unbeaten := [entry.name for entry in rest if not ranking.lead(best, entry).is_clear()]:
            yield f"Its lead over {wording.names(unbeaten)} varies more from fold to fold, and may be chance."


def _are_named_alike(name: str, other: str) -> bool:
    """Return whether two names differ in a counter, or one only adds it: lr0.1 and lr0.1_2."""
    shorter, longer = sorted((name, other), key=len)
    return without_counters(name) == without_counters(other) or re.sub(r"[-_]\d$", "", longer) == shorter


def _are_as_long(run: Run, other: Run) -> bool:
    steps = sorted(own.last_step or 0 for own in (run, other))
    return steps[0] >= _MUCH_SHORTER * steps[1]


def _unknown_experiments(best: RankedEntry, second: RankedEntry) -> Iterator[str]:
    """Yield a sentence if the first two are train#3 and train#7, of which nothing else is known."""
    (ours, mark, _), (theirs, *_) = (entry.name.rpartition("#") for entry in (best, second))
    if mark and ours == theirs and not (best.first_run.params and second.first_run.params):
        yield "The first two share a log folder, and nothing on file shows that they are of one task."


def _other_losses(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    """Yield a sentence if one loss starts far below where the other ever gets, as two definitions may."""
    ours, theirs = (entry.first_run.curves.get(objective.metric.name) for entry in (best, second))
    if "loss" in objective.metric.name.lower() and ours and theirs and objective.statistic == "best":
        start = float(ours.value[0])
        if 0 < _OTHER_LOSS * start < (second.value or 0) and 2 * len(theirs.value) >= len(ours.value):
            doubt = "so the two may not be the same loss on the same data"
            yield f"{wording.code(best.name)} was at {wording.number(start)} from its first point, {doubt}."
        elif _begins_untrained(ours) and _begins_untrained(theirs):
            # Untrained, a model's loss is the logarithm of how many classes or tokens it chooses from.
            other = float(theirs.value[0])
            if 0 < _OTHER_START * start < other < _MOST_UNTRAINED:
                yield (
                    f"Before any training the first two were at {wording.number(start)} and"
                    f" {wording.number(other)}, so they differ in what they predict or start from."
                )


def _begins_untrained(curve: Series) -> bool:
    """Return whether its first point is at step 0. Where 1 comes next, those may be epochs counted from 0."""
    return curve.axis.unit == "step" and curve.axis.step[0] == 0 and 1 not in curve.axis.step[1:2]


def _far_below_all(ranking: Ranking, objective: Objective) -> Iterator[str]:
    """Yield a sentence if the best error is a small part of the next ones, or of most."""
    best, *others = (entry.value or 0 for entry in ranking.ranked[: 1 + _FEWEST_ALIKE])
    is_an_error = objective.metric.direction < 0 and not objective.metric.is_speed
    usual = ranking.ranked[len(ranking.ranked) // 2].value or 0
    are_alike = len(others) == _FEWEST_ALIKE and others[-1] < _ALIKE * others[0]
    if is_an_error and are_alike and 0 < _OTHER_SCALE * best < others[0]:
        doubt = "so check that it was measured on the same scale and data"
        yield f"Every other result is at least {int(others[0] / best):,} times as large, {doubt}."
    elif is_an_error and objective.metric.kind is Kind.QUALITY and 0 < _OTHER_DATA * best < usual:
        doubt = "so check that all were measured on the same scale and data"
        yield f"At least half of the results are over {_OTHER_DATA} times as large as the best, {doubt}."


def _nothing_scored(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    may_be_meant = REWARD.search(objective.metric.name) or _TRIVIAL.search(second.name)
    if best.value and second.value == 0 < objective.metric.direction and not may_be_meant:
        yield f"{wording.code(second.name)} scores exactly 0, so its training or evaluation may be broken."


def _other_rewards(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    """Yield a sentence if the first two come from different scripts, as each script defines its reward."""
    ours, theirs = (set(entry.first_run.summaries) for entry in (best, second))
    one, other = best.first_run, second.first_run
    is_known = (one.params and other.params) or "/" in objective.metric.name  # as a library names it
    if REWARD.search(objective.metric.name) and ours - theirs and theirs - ours and not is_known:
        yield "The first two log different metrics, so their rewards may not be comparable."


def _training_data(best: RankedEntry, objective: Objective) -> Iterator[str]:
    run, name = best.first_run, objective.metric.name
    if (
        objective.statistic in ("best", "closing_mean")
        and name in run.curves
        and beside_training_loss(run, name)
    ):
        yield f"{wording.code(name)} names no test or validation set, and may be of the training data."


def _fallen_from_peak(cited: Sequence[RankedEntry], objective: Objective) -> Iterator[str]:
    """Yield a sentence if the lead, or a place in a tie, rests on a peak of quality that did not last."""
    if objective.statistic != "best" or objective.metric.kind is not Kind.QUALITY:
        return
    ending, (best, second, *_) = replace(objective, statistic="last"), cited
    ours, theirs = ending.sample_of(best.counted_runs), ending.sample_of(second.counted_runs)
    has_fallen = ours and best.value and abs(ours.mean / best.value - 1) > _FAR_FROM_PEAK
    if ours and theirs and has_fallen and measure_lead(theirs, ours, objective.metric).judgement == "better":
        yield (
            f"That peak did not last: {wording.code(best.name)} ends at {wording.number(ours.mean)},"
            f" and {wording.code(second.name)} at {wording.number(theirs.mean)}."
        )
        return
    for entry in cited[:4]:
        if (last := ending.sample_of(entry.counted_runs)) and 0 <= 2 * last.mean < (
            entry.value or 0
        ) * objective.metric.direction:
            peak, end = wording.number(entry.value), wording.number(last.mean)
            yield f"{wording.code(entry.name)} did not keep its {peak}: it ends at {end}."
            return


def _shorter_runs(ranking: Ranking, objective: Objective) -> Iterator[str]:
    """Yield a sentence if the best one beaten ended before the leader's best, or some runs very early."""
    rival = next(iter(ranking.ranked[len(ranking.leaders) :]), ranking.ranked[1])
    best, second = ranking.ranked[0].first_run, rival.first_run
    short = short_entries(ranking)
    ours, theirs = map(objective.summary_of, (best, second))
    if objective.statistic == "best" and ours and theirs and ours.best_step:
        curve, other = (
            Curve(run, replace(objective.metric, name=objective.name_in(run.curves)))
            for run in (best, second)
        )
        # With larger batches, the same epochs take fewer steps.
        has_fewer_epochs = lengths(second).get("epoch", 0) < lengths(best).get("epoch", math.inf)
        is_earlier = theirs.last_step < _MUCH_SHORTER * ours.best_step or (
            theirs.last_step < ours.best_step and not _was_ahead(best, theirs, objective)
        )
        if curve.unit == other.unit != "row" and has_fewer_epochs and is_earlier:
            what = "was measured" if ours.count == 1 else "had its best"
            yield (
                f"{wording.code(second.name)} was last measured at {other.place(-1)};"
                f" {wording.code(best.name)} {what} at {curve.step_of(ours.best_step)}."
            )
            short = [entry for entry in short if entry is not rival]
    if short:
        names = [entry.name for entry in short]
        who = wording.names(names) if len(short) < 4 else f"At least {len(short):,} of the ranked runs"
        units = set.intersection(*(set(lengths(entry.first_run)) for entry in short))
        how = f"as many {min(units)}s" if units else "as long"
        whom = wording.code(ranking.ranked[0].name) if units <= lengths(best).keys() else "is usual"
        yield f"{who} trained for less than half {how} as {whom}."


def _was_ahead(run: Run, other: Summary, objective: Objective) -> bool:
    """Return whether a run had passed another's best by the step at which that one ends."""
    curve = run.curves[objective.name_in(run.curves)]
    until = curve.value[(curve.axis.step <= other.last_step) & ~curve.axis.superseded]
    return bool(((until - (other.best or 0)) * objective.metric.direction > 0).any())


def _wider_scores(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    """Yield a sentence if the order of the first two rests on test sets that a third run lacks."""
    name, metric = wording.code(second.name), objective.metric
    if objective.statistic == "scores" and len(best.runs) == len(second.runs) == 1:
        own, other = (
            {score.dataset for score in entry.first_run.scores if score.metric == metric.name}
            for entry in (best, second)
        )
        wider = replace(objective, datasets=tuple(tested_on(sorted(own & other))))
        high, low = wider.value_of(best.first_run), wider.value_of(second.first_run)
        if (
            wider.datasets
            and high is not None
            and low is not None
            and (low - high) * metric.direction > metric.tolerance_at(high)
        ):
            yield (
                f"Over all {len(wider.datasets)} test sets that these two share,"
                f" {name} leads by {wording.number(abs(low - high))}."
            )


def _other_tasks(best: RankedEntry, second: RankedEntry, objective: Objective) -> Iterator[str]:
    """Yield the tasks of a suite that the first two have and the mean has not, since it is of one metric."""
    ours, theirs = (
        {score.dataset for score in entry.first_run.scores if score.stderr is not None and not score.part_of}
        for entry in (best, second)
    )
    if len(objective.datasets) > 1 and (others := sorted((ours & theirs) - set(objective.datasets))):
        metric = wording.code(objective.metric.name)
        yield f"The mean leaves out {wording.names(others)}, as not all runs have {metric} there."
