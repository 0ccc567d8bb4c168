"""The curves that are drawn for a run and for a set of GPUs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sitegen.analysis.gpu_use import GpuUse
from sitegen.clock import moment_utc, to_utc
from sitegen.model import Axis, Drawing, GpuTrace, Run, Series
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
        trace, size = use.trace, len(use.trace.line)
        time = None if trace.time is None else to_utc(trace.time, trace.zoned, timezone)
        is_gap = np.zeros(size, bool) if time is None else np.diff(time, append=time[-1]) > use.seconds
        stretch = np.cumsum(is_gap) - is_gap
        for field in GPU_CURVES:
            known = np.flatnonzero(np.isfinite(trace.fields.get(field, np.empty(0))))
            if len(known):
                unused = np.zeros(len(known), np.int64)
                times = None if time is None else time[known]
                axis = Axis(
                    np.float64(1) + known,
                    stretch[known],
                    unused != 0,
                    unused,
                    unused,
                    (),
                    None,
                    times,
                    True,
                    "row",
                )
                series.append(Series(field, axis, trace.fields[field][known], trace.gpu))
    return series


def gpu_drawing(uses: Sequence[GpuUse], start: float | None, timezone: str, points: int) -> Drawing | None:
    series = gpu_series(uses, timezone)
    return pack(series, {} if start is None else {True: start}, points) if series else None
