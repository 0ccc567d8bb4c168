"""What a group or a tree cost, in the words of pages and summaries alike."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from sitegen.analysis.cost import ComputeCost
from sitegen.analysis.duration import active_seconds, time_without_unit
from sitegen.analysis.ranking import RankedEntry
from sitegen.config import Config
from sitegen.model import FAILED, Run, wording

_LEAST_SECONDS = 60
_MUCH_LONGER = 2  # times as long


def gpu_hours(hours: float) -> str:
    return wording.number(hours, wording.decimals_for(hours, 3 if hours >= 1 else 2))


def money(hours: float, config: Config) -> str:
    if config.gpu_hour_price is None:
        return ""
    amount = hours * config.gpu_hour_price
    space = " " if len(config.currency) > 1 else ""
    return f"{config.currency}{space}{amount:,.{0 if amount >= 100 else 2}f}"


def total_hours(account: ComputeCost) -> str:
    return f"{'about ' * account.is_estimate}{gpu_hours(account.total_h or 0)}"


def time_sentence(runs: Sequence[Run]) -> str:
    """Return how long some runs took together, or nothing if most do not say."""
    timed = {run: seconds for run in runs if (seconds := active_seconds(run))}
    unsure = {run: own for run in runs if run not in timed and (own := time_without_unit(run))}
    unsure = unsure if 2 * len(timed) < len(runs) else {}
    timed |= {run: seconds for run, (_, seconds) in unsure.items()}
    total = sum(timed.values())
    if 2 * len(timed) < len(runs) or total < _LEAST_SECONDS:
        return ""
    who = "The run" if len(runs) == 1 else "The runs"
    if len(timed) < len(runs):
        some = "one run" if len(timed) == 1 else f"{len(timed):,}"
        who = f"The {some} of {len(runs):,}{' runs' * (len(timed) > 1)} that could be timed"
    failed = sum(seconds for run, seconds in timed.items() if run.status in FAILED)
    lost = f", {wording.percent(failed / total)} of it in failed runs" if total > failed > total / 100 else ""
    names = sorted({name for name, _ in unsure.values()})
    doubt = f", if {wording.names(names)} {'is' if len(names) == 1 else 'are'} in seconds" if names else ""
    return f"{who} took about {wording.duration(total)}{' in all' * (len(timed) > 1)}{lost}{doubt}."


def times_of(leaders: Sequence[RankedEntry]) -> str:
    """Return how long the slowest and the quickest of some entries took, if that may decide between them."""
    whole = [entry for entry in leaders if entry.first_run.status not in ("running", "interrupted")]
    times = {entry: list(map(active_seconds, entry.counted_runs)) for entry in whole}
    means = {entry: fmean(filter(None, own)) for entry, own in times.items() if all(own)}
    ends = sorted(means, key=means.__getitem__)
    if not (ends and _LEAST_SECONDS <= means[ends[0]] <= means[ends[-1]] / _MUCH_LONGER):
        return ""
    first, second = sorted((ends[0], ends[-1]), key=leaders.index)
    each = " a run" * (len(first.runs) > 1)
    ours, theirs = (wording.duration(means[entry]) for entry in (first, second))
    return f"{wording.code(first.name)} took about {ours}{each}, and {wording.code(second.name)} {theirs}."


def cost_sentence(account: ComputeCost, config: Config, runs: Sequence[Run] = ()) -> str:
    """Return the GPU-hours and their largest avoidable part. If those are unknown, the time of `runs`."""
    if not account.total_h:
        return time_sentence(runs)
    price = f" ({amount})" if (amount := money(account.total_h, config)) else ""
    counted = account.measured_runs + account.estimated_runs
    who = "The runs"
    if account.unknown_runs:
        total = counted + account.unknown_runs
        who = {0: who, 1: f"The one run of {total:,}"}.get(counted, f"The {counted:,} of {total:,} runs")
        who += " that could be counted"
    text = f"{who} took {total_hours(account)} GPU-hours{price}"
    if account.unknown_runs > counted and (time := time_sentence(runs)):
        return f"{time} GPUs are known for {counted:,}: {total_hours(account)} GPU-hours{price}."
    if (
        account.is_estimate
        and account.recorded_h
        and gpu_hours(account.recorded_h) != gpu_hours(account.total_h)
    ):
        return f"{text}, of which {gpu_hours(account.recorded_h)} were recorded."
    parts = {
        "in failed runs": account.failed_h,
        "after the best checkpoint": account.after_best_h,
        "idle": account.idle_h,
    }
    where, hours = max(parts.items(), key=lambda part: part[1] or 0)
    if hours and hours >= 0.01 * account.total_h:
        text += f", {wording.percent(hours / account.total_h)} of them {where}"
    return f"{text}."
