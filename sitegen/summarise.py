"""The statistics of one series."""

from __future__ import annotations

import numpy as np

from sitegen.metrics import Metric
from sitegen.model import Series, Summary


def summarise(series: Series, metric: Metric, warmup_steps: int) -> Summary:
    axis = series.axis
    live = np.flatnonzero(~axis.superseded)
    count = len(live)
    last = int(live[-1]) if count else len(axis.step) - 1
    finite = live[np.isfinite(series.value[live])]
    if not len(finite):
        return Summary(count, float(series.value[last]), float(axis.step[last]), axis.source(last))
    values = series.value[finite]
    ordered = np.sort(values)
    size, edge = len(ordered), len(ordered) // 50
    # The warm-up is counted in steps and not in rows, from 0 or 1 as the log counts.
    is_steady = axis.step[finite] >= warmup_steps + (axis.step[0] != 0)
    steady = values[is_steady] if axis.unit == "step" else values
    best = int(finite[np.argmax(values * metric.direction)]) if metric.direction else None
    with np.errstate(over="ignore", invalid="ignore"):
        return Summary(
            count,
            float(series.value[last]),
            float(axis.step[last]),
            axis.source(last),
            mean=float(values.sum() / size),
            median=float(ordered[(size - 1) // 2] / 2 + ordered[size // 2] / 2),
            steady_mean=float(steady.sum() / len(steady)) if len(steady) else None,
            minimum=float(ordered[0]),
            maximum=float(ordered[-1]),
            bulk=(float(ordered[edge]), float(ordered[-1 - edge])),
            best=None if best is None else float(series.value[best]),
            best_step=None if best is None else float(axis.step[best]),
            best_source=None if best is None else axis.source(best),
        )
