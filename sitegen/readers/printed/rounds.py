"""Counts the epochs through where one model is trained in rounds, as in active or continual learning."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from sitegen.model import Floats, Ints
from sitegen.model.metrics import Kind
from sitegen.readers.printed import words
from sitegen.readers.printed.axes import Clock, epochs_of, without_step
from sitegen.readers.printed.records import Records

_ROUND = re.compile(r"(?:^|_)(?:cycle|stage|phase|task|session)$")
_HEAD_START = 0.7  # a model that goes on begins a round with at most this share of its very first loss


def counted_through(found: list[Records]) -> list[Records]:
    """Return the records, with the epochs of each round counted on from those of the round before.

    Two things must show it: a count that rises whenever the epochs begin again, and a loss that does not.
    """
    measured = [records for records in found if records.strength]
    epochs = epochs_of(measured, [records for records in found if not records.strength])
    lasts = np.flatnonzero(np.diff(epochs.value) < 0)
    firsts = epochs.order[np.append(0, lasts + 1)] if len(lasts) > 1 else None
    if firsts is None or not any(_counts_rounds(records, firsts) for records in found):
        return found
    if not any(_goes_on(records, firsts) for records in measured):
        return found
    offsets = Clock(firsts[1:], np.cumsum(epochs.value[lasts] + 1 - epochs.value[lasts + 1]))
    return [
        replace(
            without_step(records) if _counts_rounds(records, firsts) else records,
            epoch=records.epoch + np.nan_to_num(offsets.before(records.order)),
        )
        for records in found
    ]


def _counts_rounds(records: Records, firsts: Ints) -> bool:
    """Return whether some lines give a number that is one higher at the start of each round."""
    counts: list[Floats] = [own for name, own in records.values.items() if _ROUND.search(name)]
    counts += [records.step] if records.form.step and records.form.step.rank < words.BATCH else []
    rises = (np.diff(Clock(records.order, count).before(firsts[1:])) for count in counts)
    return any(((rise == 1) | np.isnan(rise)).all() and (rise == 1).any() for rise in rises)


def _goes_on(records: Records, firsts: Ints) -> bool:
    """Return whether a training loss opens each later round far below where it opened the first."""
    at = np.searchsorted(records.order, firsts)
    at = np.unique(at[at < len(records)])
    losses = (
        own[at]
        for name, own in records.values.items()
        if words.kind_of(name) is Kind.LOSS and not words.is_held_out(name) and records.has(name).all()
    )
    return len(at) > 2 and any(loss[0] > 0 and (loss[1:] < _HEAD_START * loss[0]).all() for loss in losses)
