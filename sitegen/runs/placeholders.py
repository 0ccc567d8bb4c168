"""Leaves out the -1 or 0 that a script logs for a result that it did not measure."""

from __future__ import annotations

import re
from functools import lru_cache

from sitegen.model import Flags, Floats, Problem, Source
from sitegen.model.metrics import REWARD, Kind, metric_named, plain_words
from sitegen.parsing.contract import ParseResult

_NEVER_ZERO = re.compile(r"loss|r?mse|mae|fid|ppl|perplexity")
_NO_LAST_STEP = 0.1  # no loss falls from here to exactly 0
_FAR_FROM_ZERO = 0.01  # a loss that stays above this was not rounded to 0


def drop_placeholders(parsed: ParseResult, file: str) -> None:
    """Take such points out of a file's curves and scores, with a notice."""
    tables, first_lines = [], dict[str, int]()
    for rows in parsed.rows:
        found = {name: _unmeasured(name, own) for name, own in rows.values.items() if _is_a_result(name)}
        found = {name: flags for name, flags in found.items() if flags.any()}
        if found and _has_measured_anything(parsed):
            first_lines = {name: int(rows.line[flags][0]) for name, flags in found.items()} | first_lines
            whole = rows.line > 0
            tables += rows.split_sparse(
                {name: ~found[name] if name in found else whole for name in rows.values}
            )
        else:
            tables.append(rows)
    parsed.rows = tables
    unset = [score for score in parsed.scores if score.value == -1 and _is_a_result(score.metric)]
    first_lines |= {score.metric: score.source.line for score in unset}
    parsed.scores = [score for score in parsed.scores if score not in unset]
    for name, line in first_lines.items():
        message = f"{name} is -1 or 0 where it seems not to have been measured, and is left out there"
        parsed.problems.append(Problem("not-measured", "notice", Source(file, line), message))


def _has_measured_anything(parsed: ParseResult) -> bool:
    """Return whether some loss or quality is neither -1 nor 0. Without one, nothing shows those to be odd."""
    return any(
        ((own != 0) & (own != -1)).any()
        for rows in parsed.rows
        for name, own in rows.values.items()
        if metric_named(name).kind in (Kind.LOSS, Kind.QUALITY)
    )


@lru_cache(maxsize=4096)
def _is_a_result(name: str) -> bool:
    """Return whether a metric is a quality or a held-out loss. A reward or a training loss may well be -1."""
    metric = metric_named(name)
    is_held_out_loss = metric.kind is Kind.LOSS and metric.split in ("valid", "test")
    return is_held_out_loss or (metric.kind is Kind.QUALITY and not REWARD.search(name))


def _unmeasured(name: str, values: Floats) -> Flags:
    is_unset: Flags = values == -1
    if not is_unset.any() and values.all():
        return is_unset
    others = values[~is_unset & (values != 0)]
    if (others < 0).any():  # so it is a measure that goes below zero
        return is_unset & False
    return is_unset | (values == 0) if _are_zeros_unmeasured(name, values, others) else is_unset


def _are_zeros_unmeasured(name: str, values: Floats, others: Floats) -> bool:
    """Return whether the zeros are too far from the rest. One term of a loss may be 0 by design."""
    if metric_named(name).direction > 0 or not (others > _FAR_FROM_ZERO).all():
        return False
    if not _NEVER_ZERO.fullmatch("_".join(plain_words(name))):
        return metric_named(name).kind is Kind.QUALITY and values[0] == 0 and len(others) > 0  # an error rate
    comes_back = ((values[:-1] == 0) & (values[1:] > 0)).any()
    # An array that was made for all epochs keeps its zeros after an early stop.
    stays = len(values) - len(others) > 1 and (not len(others) or others[-1] > _NO_LAST_STEP)
    return bool(comes_back or stays)
