"""From the rows of a GPU log to one trace for each GPU."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np

from sitegen.model import Flags, Floats, GpuTrace, Ints
from sitegen.readers.nvidia_smi_rows import COLUMNS

MOST_UNNAMED_GPUS = 16  # a longer burst of rows is one GPU, sampled faster than its clock ticks


class GrowingTrace:
    """Columns are bytearrays, which grow in place: joining pieces at the end would double the memory."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._lines = bytearray()
        self._columns: defaultdict[str, bytearray] = defaultdict(bytearray)

    def append(self, lines: Ints, numbers: Floats) -> None:
        """Take rows of COLUMNS. A column takes no room until it has a number."""
        for name, values in zip(COLUMNS, numbers.T, strict=True):
            if name in self._columns or not np.isnan(values).all():
                column = self._columns[name]
                column += np.float64("nan").tobytes() * ((len(self._lines) - len(column)) // 8)
                column += values.tobytes()
        self._lines += lines.tobytes()

    def finish(self, gpu: str, file: str, zoned: bool) -> GpuTrace:
        """The samples in file order."""
        fields = {name: np.frombuffer(self._columns[name]) for name in COLUMNS if name in self._columns}
        time = fields.pop("time", None)
        return GpuTrace(gpu, file, np.frombuffer(self._lines, np.int64), fields, time, zoned, self._model)


def sort_by_time(trace: GpuTrace) -> None:
    """Two writers on one file flush their rows in turns. Sorting in place spares a copy of the trace."""
    if trace.time is not None and (trace.time[1:] < trace.time[:-1]).any():
        order = np.argsort(trace.time, kind="stable")
        for column in (trace.time, trace.line, *trace.fields.values()):
            column[:] = column[order]


def sample_starts(trace: GpuTrace, header_lines: Ints) -> Flags | None:
    """Which rows begin a sample, where no column names the GPU. None if nothing shows it."""
    if trace.time is not None:
        gaps_s = np.abs(np.diff(trace.time))
        # The rows of a sample are 0 to 2 ms apart, and more on a busy machine, but far less than samples are.
        interval_s = np.percentile(gaps_s, 95, method="higher") if len(gaps_s) else 0
        starts = np.append(True, gaps_s > np.clip(interval_s / 10, 0.003, 0.1))
    elif len(header_lines) > 1:
        starts = np.diff(np.searchsorted(header_lines, trace.line), prepend=-1) > 0
    else:
        return None
    return starts


def split_by_position(trace: GpuTrace, starts: Flags) -> tuple[list[GpuTrace], Ints]:
    """A trace for each place in the sample, and the lines that fit none. It uses `trace` up."""
    firsts = np.flatnonzero(starts)
    sizes = np.diff(firsts, append=len(starts))
    rows_by_size = np.bincount(sizes, weights=sizes)
    gpu_count = int(rows_by_size.argmax())
    if not 1 < gpu_count <= MOST_UNNAMED_GPUS:
        return [replace(trace, gpu=f"{trace.gpu}0")], trace.line[:0]
    # One sample that lacks a row does not say whose. A run of them means that the number of GPUs changed,
    # and the last sample was merely cut off.
    neighbours = np.concatenate([[0], sizes, sizes[-1:]])
    is_odd = np.repeat(
        (sizes % gpu_count > 0) & (sizes != neighbours[:-2]) & (sizes != neighbours[2:]), sizes
    )
    position = ((np.arange(len(starts)) - np.repeat(firsts, sizes)) % gpu_count).astype(np.int8)
    position[is_odd] = -1
    traces = []
    for place in range(gpu_count):
        chosen = position == place
        time = None if trace.time is None else trace.time[chosen]
        traces.append(
            replace(trace, gpu=f"{trace.gpu}{place}", line=trace.line[chosen], fields={}, time=time)
        )
    for name in list(trace.fields):
        values = trace.fields.pop(name)  # one at a time, so that the whole log is never held twice
        for place, part in enumerate(traces):
            part.fields[name] = values[position == place]
    return traces, trace.line[is_odd]
