"""What runs cost in GPU-hours. The parts of an account overlap, so they are never added up."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

from sitegen.analysis.duration import active_seconds
from sitegen.analysis.gpu_use import GpuUse
from sitegen.model import FAILED, Group, Run
from sitegen.model.metrics import Metrics
from sitegen.model.times import moment_utc, to_utc

_Span = tuple[float, float]
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class ComputeCost:
    """GPU-hours and energy. A part that no run's files can tell is None."""

    total_h: float | None = None
    failed_h: float | None = None
    after_best_h: float | None = None
    idle_h: float | None = None
    energy_kwh: float | None = None
    recorded_h: float | None = None  # the part of the total that GPU logs recorded
    measured_runs: int = 0  # by a GPU log
    estimated_runs: int = 0  # from a device count and active time
    unknown_runs: int = 0

    @property
    def is_estimate(self) -> bool:
        """Whether part of the total is a device count times a duration, and not recorded time."""
        return (self.total_h or 0) > (self.recorded_h or 0)


def add_costs(accounts: Iterable[ComputeCost]) -> ComputeCost:
    accounts = list(accounts)
    parts = {
        field.name: [getattr(account, field.name) for account in accounts] for field in fields(ComputeCost)
    }
    known = {name: [value for value in values if value is not None] for name, values in parts.items()}
    return ComputeCost(**{name: sum(values) for name, values in known.items() if values})


def gpu_count(run: Run) -> int | None:
    """Return how many GPUs a run had: by its log, its degrees of parallelism, or its own GPU log."""
    if run.facts.gpu_count is not None:
        return run.facts.gpu_count
    sizes = [run.params[name] for name in ("dp", "tp", "pp", "cp") if name in run.params]
    if "dp" in run.params and all(isinstance(size, int) and 0 < size < 1e6 for size in sizes):
        return math.prod(size for size in sizes if isinstance(size, int))
    return sum(not trace.from_group_log for trace in run.gpus) or None


def group_cost(
    group: Group, uses: dict[str, list[GpuUse]], shared: list[GpuUse], metrics: Metrics, timezone: str
) -> ComputeCost:
    """Return what a group cost. The GPUs of its own log (`shared`) count once, whoever used them."""
    accounts, sharing = [], []
    has_log = any(use.recorded_s for use in shared)
    for run in group.runs:
        own = [use for use in uses[run.name] if use.recorded_s]
        if own and own[0].trace.from_group_log:
            sharing.append(run)
        elif own:
            accounts.append(_with_unrecorded(_measured(own, [run], metrics, timezone), own, run))
        elif run.status not in ("evaluated", "pending") and gpu_count(run) != 0:
            # A run with no clock may lie within the group's log, and would then count twice.
            is_doubtful = has_log and not _spans(run, timezone)
            accounts.append(
                ComputeCost(unknown_runs=1) if is_doubtful else _estimated(run, metrics, timezone)
            )
    if has_log:
        accounts.append(_measured(shared, sharing, metrics, timezone))
    return add_costs(accounts)


def _spans(run: Run, timezone: str) -> list[_Span]:
    return [
        (moment_utc(attempt.started, run.zoned, timezone), moment_utc(attempt.ended, run.zoned, timezone))
        for attempt in run.attempts
        if attempt.started is not None and attempt.ended is not None
    ]


def _spans_after_best(run: Run, metrics: Metrics, timezone: str) -> list[_Span] | None:
    validated = [name for name in run.summaries if metrics[name].split == "valid" and metrics[name].direction]
    name = run.facts.selects_by if run.facts.selects_by in validated else next(iter(validated), "")
    if not name or (axis := run.curves[name].axis).time is None:
        return None
    times = axis.time[(axis.step == run.summaries[name].best_step) & ~axis.superseded]
    if not len(times) or np.isnan(times[0]):
        return None
    best = moment_utc(times[0], axis.zoned, timezone)
    return [(max(start, best), end) for start, end in _spans(run, timezone) if end > best]


def _estimated(run: Run, metrics: Metrics, timezone: str) -> ComputeCost:
    gpus, seconds = gpu_count(run), active_seconds(run)
    if gpus is None or seconds is None:
        return ComputeCost(unknown_runs=1)
    after_best = _spans_after_best(run, metrics, timezone)
    return ComputeCost(
        gpus * seconds / 3600,
        gpus * seconds / 3600 if run.status in FAILED else 0,
        None if after_best is None else gpus * sum(end - start for start, end in after_best) / 3600,
        estimated_runs=1,
    )


def _with_unrecorded(recorded: ComputeCost, uses: list[GpuUse], run: Run) -> ComputeCost:
    """Return a run's cost with the time that its own GPU log missed: it stopped early, or lacks some GPUs.

    Lengths are compared and not moments, since the two clocks may be in different time zones.
    """
    active = active_seconds(run) or 0
    missed = sum(active - use.span_s for use in uses if use.span_s < _NEARLY_ALL * active)
    missed += active * max(0, (gpu_count(run) or 0) - len(run.gpus))
    total_h = (recorded.total_h or 0) + missed / 3600
    return replace(recorded, total_h=total_h, failed_h=total_h if run.status in FAILED else 0)


def _measured(uses: list[GpuUse], runs: list[Run], metrics: Metrics, timezone: str) -> ComputeCost:
    def hours_in(spans: list[_Span]) -> float:
        total = 0.0
        for use in uses:
            if use.trace.time is not None and spans:
                time = to_utc(use.trace.time, use.trace.zoned, timezone)
                total += use.seconds[np.logical_or.reduce([(time >= a) & (time < b) for a, b in spans])].sum()
        return float(total) / 3600

    total_h = sum(use.recorded_s for use in uses) / 3600
    failed = [run for run in runs if run.status in FAILED]
    after_best = [spans for run in runs if (spans := _spans_after_best(run, metrics, timezone)) is not None]
    idle = [use.idle_s / 3600 for use in uses if use.idle_share is not None]
    energy = [use.energy_kwh for use in uses if use.energy_kwh is not None]
    return ComputeCost(
        total_h,
        hours_in([span for run in failed for span in _spans(run, timezone)]),
        hours_in([span for spans in after_best for span in spans]) if after_best else None,
        sum(idle) if idle else None,
        sum(energy) if energy else None,
        recorded_h=total_h,
        measured_runs=len(runs),
    )
