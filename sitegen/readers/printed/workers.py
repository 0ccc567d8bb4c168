"""Keeps one worker's lines where several print at once. Mixed, they would be a curve of nobody's."""

from __future__ import annotations

from collections import Counter

import numpy as np

from sitegen.model import Flags
from sitegen.readers.printed.collect import Table


def of_one_worker(tables: list[Table]) -> list[Table]:
    """Return the tables with the lines of the worker that printed most, and none of those beside it.

    Workers that each train again and again are clients or trials, and none of them stands for the run.
    """
    workers = {table: table.numbers[table.form.worker] for table in tables if table.form.worker is not None}
    lines = Counter[float]()
    for table in filter(_is_shared, workers):
        ids, counts = np.unique(workers[table], return_counts=True)
        lines.update(dict(zip(ids.tolist(), counts.tolist(), strict=True)))
    if not lines:
        return tables
    chosen = min(lines, key=lambda worker: (-lines[worker], worker))
    has_rounds = any(_begins_again(table, workers[table] == chosen) for table in workers)
    others = [worker for worker in lines if worker != chosen or has_rounds]
    kept = (
        table.take(np.flatnonzero(~np.isin(workers[table], others))) if _may_repeat(table) else table
        for table in tables
    )
    return [table for table in kept if len(table.order)]


def _begins_again(table: Table, is_own: Flags) -> bool:
    epoch = table.form.epoch
    return epoch is not None and bool((np.diff(table.numbers[epoch.number][is_own]) < 0).any())


def _is_shared(table: Table) -> bool:
    """Return whether workers take turns at one kind of line, and do not follow each other."""
    workers = table.numbers[table.form.worker or 0]
    return _may_repeat(table) and bool(np.count_nonzero(np.diff(workers)) >= len(np.unique(workers)))


def _may_repeat(table: Table) -> bool:
    """Return whether lines are of workers that each count for themselves, and do not share one count."""
    if table.form.worker is None:
        return False
    counts = [table.numbers[count.number] for count in (table.form.epoch, table.form.step) if count]
    return not counts or len(np.unique(np.column_stack(counts), axis=0)) <= 0.75 * len(table.order)
