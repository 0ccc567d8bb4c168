"""The curves that are drawn for a run and for a set of GPUs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sitegen.analysis.gpu_use import GpuUse
from sitegen.clock import moment_utc, to_utc
from sitegen.model import Axis, Drawing, Flags, Floats, GpuTrace, Run, Series
from sitegen.site.payload import POINTS_PER_RUN, pack

GPU_CURVES = {
    "memory_used_mib": ("Memory used", "MiB"),
    "power_w": ("Power", "W"),
    "temperature_c": ("Temperature", "°C"),
}


def start_utc(run: Run | None, traces: Sequence[GpuTrace], timezone: str) -> float | None:
    """When elapsed time is zero, for a run's curves and its GPUs alike."""
    if run and (starts := [attempt.started for attempt in run.attempts if attempt.started is not None]):
        return moment_utc(min(starts), run.zoned, timezone)
    firsts = [moment_utc(trace.time[0], trace.zoned, timezone) for trace in traces if trace.time is not None]
    return min(firsts, default=None)


def run_drawing(run: Run, timezone: str, points: int = POINTS_PER_RUN) -> Drawing | None:
    if not run.series:
        return None
    origins = {}
    if (start := start_utc(run, (), timezone)) is not None:
        origins = {True: start, False: 2 * start - moment_utc(start, False, timezone)}
    return pack(run.series, origins, points)


def gpu_series(uses: Sequence[GpuUse], timezone: str) -> list[Series]:
    """Each GPU as a rank, on a UTC clock. A new attempt begins after each gap, which breaks the line."""
    series = []
    for use in uses:
        trace = use.trace
        time = None if trace.time is None else to_utc(trace.time, trace.zoned, timezone)
        whole = _gpu_axis(use, time, slice(None))
        for field in (field for field in GPU_CURVES if field in trace.fields):
            is_known = np.isfinite(trace.fields[field])
            if is_known.all():
                series.append(Series(field, whole, trace.fields[field], trace.gpu))
            elif is_known.any():
                series.append(
                    Series(field, _gpu_axis(use, time, is_known), trace.fields[field][is_known], trace.gpu)
                )
    return series


def _gpu_axis(use: GpuUse, time: Floats | None, chosen: Flags | slice) -> Axis:
    size = len(use.seconds)
    is_gap = np.zeros(size, bool) if time is None else np.diff(time, append=time[-1]) > use.seconds
    # Narrow types and constant columns, since a log can have millions of samples.
    stretch: Any = (np.cumsum(is_gap, dtype=np.int32) - is_gap)[chosen]
    sample: Any = np.arange(1, size + 1, dtype=np.int32)[chosen]
    unused, never = np.broadcast_to(0, len(sample)), np.broadcast_to(False, len(sample))
    return Axis(
        sample, stretch, never, unused, unused, (), None, None if time is None else time[chosen], True, "row"
    )


def gpu_drawing(uses: Sequence[GpuUse], start: float | None, timezone: str, points: int) -> Drawing | None:
    series = gpu_series(uses, timezone)
    return pack(series, {} if start is None else {True: start}, points) if series else None
