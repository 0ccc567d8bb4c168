"""Orders a group's runs, and finds the leaders. Runs that differ only in their seed are one entry."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal, TypeAlias

from sitegen.analysis.comparability import Mismatch, incomparable_runs
from sitegen.analysis.launches import spare_launches, try_outs
from sitegen.analysis.objective import Objective
from sitegen.analysis.origins import origins
from sitegen.analysis.param_diff import Differences, is_seed
from sitegen.analysis.seeds import is_fold, seed_families
from sitegen.analysis.significance import Lead, Sample, SeedSpread, measure_lead, pooled_spread
from sitegen.model import FAILED, Group, Problem, Run, wording
from sitegen.model.names import natural_key

Unranked: TypeAlias = Literal[
    "no-objective",
    "failed",
    "pruned",
    "incomparable",
    "warm-up",
    "unreadable",
    "no-scores",
    "not-logged",
    "spare",
    "try-out",
]
_HARDLY_BEGUN, _HALFWAY = 0.1, 0.5  # of the steps of the longest seed
_SETTINGS_FILE = re.compile(r"(?:params|config|args)\.ya?ml$")
_REASONS: dict[Unranked, str] = {
    "no-objective": "there is no metric to rank by",
    "pruned": "pruned",
    "incomparable": "not comparable",
    "warm-up": "too short to get past the warm-up",
    "unreadable": "could not be read",
    "no-scores": "no scores on the shared test sets",
    "spare": "another launch stands for its log",
    "try-out": "it only tries the code",
    "not-logged": "did not log this metric",
}


@dataclass(frozen=True, eq=False)
class RankedEntry:
    name: str
    runs: tuple[Run, ...]  # those that count come first
    sample: Sample | None = None  # of the objective
    unranked: Unranked | None = None
    logged_decimals: int | None = None  # the most that any result of the group has

    @property
    def values(self) -> tuple[float, ...]:
        return self.sample.values if self.sample else ()

    @property
    def value(self) -> float | None:
        return self.sample.mean if self.sample else None

    @property
    def spread(self) -> float | None:
        return self.sample.spread if self.sample else None

    @property
    def first_run(self) -> Run:
        """The run that stands for the entry."""
        return self.runs[0]

    @property
    def counted_runs(self) -> list[Run]:
        return _counted(self.runs)

    @property
    def repeats(self) -> str:
        """What its runs are."""
        if len(self.runs) == 1 < len(self.values):
            return "values"
        if all(map(is_fold, self.runs)):
            return "folds"
        return "seeds" if any(map(is_seed, self.first_run.params.keys() - {"repetition"})) else "repeats"

    @property
    def unranked_reason(self) -> str:
        if self.unranked == "failed":
            return wording.STATUS_WORDS.get(self.first_run.status, self.first_run.status)
        return _REASONS[self.unranked] if self.unranked else ""


@dataclass(frozen=True)
class Ranking:
    objective: Objective | None
    ranked: tuple[RankedEntry, ...]  # the best first
    unranked: tuple[RankedEntry, ...]
    incomparable: dict[str, Mismatch]

    @property
    def entries(self) -> tuple[RankedEntry, ...]:
        return self.ranked + self.unranked

    def on_its_task(self, sentence: str) -> str:
        """Return a sentence on the ranked entries, opened by their task if other runs have another."""
        usual = (condition for mismatch in self.incomparable.values() for condition in mismatch.usual_task)
        parts = (
            str(each) for each in usual if all(each.part in own.first_run.params for own in self.ranked[:2])
        )
        task = wording.listing(list(dict.fromkeys(parts)), 2)
        return wording.after(f"With {task}", sentence) if task else sentence

    def other_task(self, entry: RankedEntry) -> str:
        mismatch = self.incomparable.get(entry.first_run.name)
        return mismatch.task if mismatch else ""

    @cached_property
    def leaders(self) -> tuple[RankedEntry, ...]:
        """The best entry, and those after it up to the first that it beats."""
        best = self.ranked[:1]
        return (*best, *takewhile(lambda entry: not self.beats(best[0], entry), self.ranked[1:]))

    @cached_property
    def origins(self) -> dict[Run, Run]:
        return origins([run for entry in self.entries for run in entry.runs])

    def beats(self, first: RankedEntry, second: RankedEntry) -> bool:
        """Return whether one ranked entry is clearly ahead of a later one.

        The ends of a longer stretch differ more by chance, so each pair in it counts as a comparison.
        """
        stretch = self._places[second] - self._places[first] + 1
        return stretch > 1 and self.lead(first, second).is_clear(math.comb(stretch, 2))

    def lead(self, first: RankedEntry, second: RankedEntry) -> Lead:
        """Return the lead of one ranked entry over another."""
        assert self.objective and first.sample and second.sample
        peers: Sequence[RankedEntry]
        if first.spread is not None and second.spread is not None:
            # Seeds of far worse entries often vary more, so only those in between have a say.
            start, end = sorted((self._places[first], self._places[second]))
            peers = self.ranked[start + 1 : end]
        else:  # nor have entries that collapsed or never learned
            level, size = second.sample.mean, max(abs(first.sample.mean), abs(second.sample.mean))
            peers = [entry for entry in self._seeded if abs((entry.value or 0) - level) <= size]
        samples = [entry.sample for entry in peers if entry.sample and entry not in (first, second)]
        return measure_lead(first.sample, second.sample, self.objective.metric, pooled_spread(samples))

    def seed_spread(self, objective: Objective, without: Sequence[RankedEntry] = ()) -> SeedSpread:
        """Return how much this group's seeds vary on any objective."""
        entries = (entry for entry in self._seeded if entry not in without)
        return pooled_spread(filter(None, (objective.sample_of(entry.counted_runs) for entry in entries)))

    @cached_property
    def _places(self) -> dict[RankedEntry, int]:
        return {entry: place for place, entry in enumerate(self.ranked)}

    @cached_property
    def _seeded(self) -> list[RankedEntry]:
        return [entry for entry in self.ranked if entry.spread is not None]


def can_be_ranked(run: Run) -> bool:
    return run.status not in FAILED and run.status != "pruned"


def _counted(seeds: Sequence[Run]) -> list[Run]:
    """Return the seeds that did not fail and were not pruned or given up at once; or all if there is none."""
    sound = [run for run in seeds if can_be_ranked(run)] or list(seeds)
    longest = max(run.last_step or 0 for run in sound)

    def counts(run: Run) -> bool:
        is_interrupted = run.status == "interrupted"
        if not is_interrupted and (run.status == "completed" or run.scores):
            return True
        return (run.last_step or longest) >= (_HALFWAY if is_interrupted else _HARDLY_BEGUN) * longest

    return list(filter(counts, sound))


def is_unreadable(run: Run) -> bool:
    return bool(read_errors(run))


def read_errors(run: Run) -> list[Problem]:
    """Return the errors in files that may hold results. Beside metrics, a config has none."""
    errors = (problem for problem in run.problems if problem.severity == "error")
    has_metrics = run.summaries or run.scores
    return [error for error in errors if not (has_metrics and _SETTINGS_FILE.search(error.source.file))]


def rank(group: Group, objective: Objective | None, varying: Differences) -> Ranking:
    incomparable = incomparable_runs(group, objective) if objective else {}
    entries = [
        _entry(name, runs, objective, incomparable)
        for name, runs in seed_families(group.runs, varying, incomparable)
    ]
    if all(entry.spread is None for entry in entries):
        decimals = max((wording.decimals_in(entry.value or 0) for entry in entries), default=0)
        entries = [replace(entry, logged_decimals=decimals) for entry in entries]
    direction = objective.metric.direction if objective else 0
    tasks = {name: natural_key(mismatch.task) for name, mismatch in incomparable.items()}
    entries.sort(
        key=lambda entry: (
            entry.first_run.status in FAILED,
            entry.value is None,
            tasks.get(entry.first_run.name, natural_key("")),
            -direction * (entry.value or 0),
            not (entry.first_run.summaries or entry.first_run.scores),
        )
    )
    tries = try_outs([entry.first_run for entry in entries if not entry.unranked])
    entries = [replace(entry, unranked="try-out") if entry.first_run in tries else entry for entry in entries]
    spare = spare_launches([entry.first_run for entry in entries if not entry.unranked], group.runs)
    entries = [replace(entry, unranked="spare") if entry.first_run in spare else entry for entry in entries]
    ranked = tuple(entry for entry in entries if not entry.unranked)
    return Ranking(objective, ranked, tuple(entry for entry in entries if entry.unranked), incomparable)


def _entry(
    name: str, family: list[Run], objective: Objective | None, incomparable: dict[str, Mismatch]
) -> RankedEntry:
    runs = tuple(sorted(family, key=lambda run: (not can_be_ranked(run), run.status in FAILED)))
    if objective is None:
        return RankedEntry(name, runs, unranked="no-objective")
    first, sample = runs[0], objective.sample_of(_counted(runs))
    summary = first.summaries.get(objective.metric.name)
    unranked: Unranked | None = None
    if not sample and objective.statistic == "steady_mean" and summary and summary.mean is not None:
        sample, unranked = Sample((summary.mean,)), "warm-up"
    if not can_be_ranked(first):
        unranked = "pruned" if first.status == "pruned" else "failed"
    elif first.name in incomparable:
        unranked = "incomparable"
    elif not sample and is_unreadable(first):
        unranked = "unreadable"
    elif not sample:
        unranked = "no-scores" if objective.statistic == "scores" else "not-logged"
    return RankedEntry(name, runs, sample, unranked)
