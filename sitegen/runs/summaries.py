"""Finds by their names and values the runs of a group that only sum up others."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from statistics import fmean

from sitegen.runs.marks import COMMON, TELLING_DIGITS, Marks, agree, digits, roundings

REPEAT = re.compile(r"[/,_-]?(?<![a-z])(?:seed|fold|run|rep|trial)[=_-]?\d+", re.IGNORECASE)
_MEAN = re.compile(
    r"[/_-]?(?<![a-z])(?:mean|avg|averaged?|aggregated?|summary|all[-_]?(?:seeds|folds|runs))"
    r"(?:[-_](?:seeds?|folds?)[\d,_-]*)?$"
)
_ABOUT_ALL = re.compile(r"(?:\w+_)?comparisons?|summary|aggregated?|overall|analysis")
_ABOUT_THE_BEST = re.compile(r"(?<![a-z])(?:summary|best)(?![a-z])")
_MAX_PAIRS = 20_000  # of runs that are compared


def find_summaries(runs: list[Marks]) -> list[Marks]:
    """Return the runs that stand for several others, as big_mean does for big_seed1 and big_seed2.

    Results in another kind of file than the seeds' need only be called big, or hold their values or means.
    """
    families: dict[str, list[Marks]] = defaultdict(list)
    for run in runs:
        if REPEAT.search(run.name):
            families[REPEAT.sub("", run.name).strip("/,_-")].append(run)
    sizes = Counter(run.kinds for run in runs)
    odd = [
        run
        for run in runs
        if not (run.has_curves or REPEAT.search(run.name) or sizes[run.kinds] == len(runs))
    ]

    def sums_up(run: Marks) -> bool:
        def others(some: list[Marks]) -> list[Marks]:
            return [other for other in some if other.kinds.isdisjoint(run.kinds)]

        if len(others(families.get(run.name, []))) > 1:
            return True
        sets = [others(some) for some in (runs, *families.values()) if len(odd) * len(runs) <= _MAX_PAIRS]
        return any(_repeats(run, some) for some in sets if len(some) > 1)

    named = [
        run
        for run in runs
        if (_MEAN.search(run.name) and len(families.get(_MEAN.sub("", run.name), [])) > 1)
        or (_ABOUT_ALL.fullmatch(run.name) and not run.has_curves and len(runs) > 2)
        or (run in odd and _ABOUT_THE_BEST.search(run.name) and _quotes(run, runs))
    ]
    return list(dict.fromkeys([*named, *filter(sums_up, odd)]))


def _quotes(summary: Marks, runs: list[Marks]) -> bool:
    """Return whether all results of a summary are points of one run's curves."""
    return bool(summary.values) and any(
        all(any(agree(value, own) for own in run.values) for value in summary.values)
        for run in runs[:COMMON]
        if run.has_curves
    )


def _repeats(summary: Marks, runs: list[Marks]) -> bool:
    """Return whether most long values of a summary are means over the runs, or are several runs' own."""
    columns = ([run.results.get(name, []) for run in runs] for name in runs[0].results)
    found = summary.long & roundings(fmean(row) for column in columns for row in zip(*column, strict=False))
    taken = [summary.long & run.long for run in runs]
    if len(set().union(*taken)) > max(map(len, taken)):
        found = found.union(*taken)
    return 2 * len(found) >= len(summary.long) and sum(map(digits, found)) > TELLING_DIGITS + 1
