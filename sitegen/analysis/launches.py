"""Which launches are no experiments: the reruns in a log that holds several, and tries of the code."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import median

from sitegen.model import Run

_LAUNCH = re.compile(r"(.+)#(\d+)")
_TRY_OUT = re.compile(r"(?i)(?<![a-z])(?:debug|smoke(?:test)?|dry.?run|sanity|quick.?test)(?![a-z])")


def log_of(run: Run) -> str:
    """Return what the launches of one log are all called: ppo for ppo#2."""
    return found[1] if (found := _LAUNCH.fullmatch(run.name)) else run.name


def spare_launches(ranked: Sequence[Run], runs: Sequence[Run]) -> set[Run]:
    """Return those of the ranked runs, given the best first, that another launch of their log stands for.

    Launches that print their settings are experiments of their own. Of the others the last one counts if
    the folder keeps its config or results, since it wrote over the earlier ones'. Otherwise the best does.
    """
    by_log: dict[str, list[Run]] = defaultdict(list)
    for run in ranked:
        by_log[log_of(run)].append(run)
    numbers = {run: int(found[2]) for run in runs if (found := _LAUNCH.fullmatch(run.name))}
    lasts = {log_of(run): run for run in sorted(numbers, key=numbers.__getitem__)}
    spare: set[Run] = set()
    for log, launches in by_log.items():
        bare = [run for run in launches if not run.facts.has_settings]
        if len(launches) > 1 and len(by_log) > 1 and bare:
            last = lasts[log]
            shared = {file for run in launches if run is not last for file in run.files}
            has_own_files = (
                last in launches and bool(last.facts.has_settings or last.scores) and set(last.files) > shared
            )
            if has_own_files or len(bare) == len(launches):
                spare |= set(bare) - {last if has_own_files else launches[0]}
    return spare


def try_outs(ranked: Sequence[Run]) -> set[Run]:
    """Return the runs that are named as a check of the code, unless they are as long as the others."""
    named = {run for run in ranked if _TRY_OUT.search(run.name)}
    others = [run.last_step or 0 for run in ranked if run not in named]
    usual = median(others) if named and others else None
    return {run for run in named if usual is not None and 2 * (run.last_step or 0) <= usual}
