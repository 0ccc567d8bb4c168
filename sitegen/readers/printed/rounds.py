"""Counts the epochs through where one model is trained in stages, or in rounds as in active learning."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np

from sitegen.model import Floats, Ints
from sitegen.model.metrics import Kind
from sitegen.readers.printed import words
from sitegen.readers.printed.axes import Clock, epochs_of, without_step
from sitegen.readers.printed.records import Records

_ROUND = re.compile(r"(?:^|_)(?:cycle|stage|phase|task|session)$")
_OF_A_CLIENT = re.compile(r"client_\d")
# Stage 2: fine-tuning   Unfreezing all layers
_NEXT_STAGE = re.compile(rb"(?i)unfr[eo]+z|(?:stage|phase)\W{0,3}(?:[2-4]|ii+|two)(?![\w.])")
_FEWEST_ROUNDS = 10  # of federated learning, where nothing counts them
_MOST_STAGES = 4
_PICKED_UP = 1.5  # a stage begins with at most so many times the loss that the one before ended with
HEAD_START = 0.7  # a model that goes on begins a round with at most this share of its very first loss


def counted_through(found: list[Records], remarks: list[tuple[int, bytes]]) -> list[Records]:
    """Return the records, with the epochs of each round counted on from those of the round before.

    Two things must show it: a count that rises whenever the epochs begin again, or a line that announces
    the next stage; and a loss that does not begin again. For the many turns of clients, neither is needed.
    """
    measured = [records for records in found if records.strength]
    epochs = epochs_of(measured, [records for records in found if not records.strength])
    lasts = np.flatnonzero(np.diff(epochs.value) < 0)
    if not len(lasts):
        return found
    firsts = epochs.order[np.append(0, lasts + 1)]
    is_counted = len(lasts) > 1 and any(_counts_rounds(records, firsts) for records in found)
    # `Round 3` would be a second count, unless it is in a closing summary.
    counters = [records for records in found if records.form.epoch and records.order[0] < firsts[-2]]
    is_federated = len(lasts) >= _FEWEST_ROUNDS and all(map(_is_of_a_client, counters))
    if not is_federated and not any(
        (is_counted and _goes_on(records, firsts)) or _is_in_stages(records, firsts, remarks)
        for records in measured
    ):
        return found
    offsets = Clock(firsts[1:], np.cumsum(epochs.value[lasts] + 1 - epochs.value[lasts + 1]))
    return [
        replace(
            without_step(records) if is_counted and _counts_rounds(records, firsts) else records,
            epoch=records.epoch + np.nan_to_num(offsets.before(records.order)),
        )
        for records in found
    ]


def _is_of_a_client(records: Records) -> bool:
    """Return whether lines are of a client's local epochs, which begin again in each round."""
    return len(records) == 1 or any(map(_OF_A_CLIENT.match, records.values))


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
    losses = (own[at] for own in _training_losses(records))
    return len(at) > 2 and any(loss[0] > 0 and (loss[1:] < HEAD_START * loss[0]).all() for loss in losses)


def _is_in_stages(records: Records, firsts: Ints, remarks: list[tuple[int, bytes]]) -> bool:
    """Return whether each later round is announced as a stage, and picks up the loss where it was left."""
    at = np.searchsorted(records.order, firsts[1:])
    if len(at) >= _MOST_STAGES or not ((at > 0) & (at < len(records))).all():
        return False
    if not any(
        (loss[at] < np.minimum(_PICKED_UP * loss[at - 1], HEAD_START * loss[0])).all()
        for loss in _training_losses(records)
    ):
        return False
    gaps = (
        remarks[
            bisect_right(remarks, start, key=itemgetter(0)) : bisect_right(remarks, end, key=itemgetter(0))
        ]
        for start, end in zip(records.line[at - 1], records.line[at], strict=True)
    )
    return all(any(_NEXT_STAGE.search(text) for _, text in gap) for gap in gaps)


def _training_losses(records: Records) -> Iterator[Floats]:
    for name, own in records.values.items():
        if words.kind_of(name) is Kind.LOSS and not words.is_held_out(name) and records.has(name).all():
            yield own
