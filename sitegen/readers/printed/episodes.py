"""Makes one score of the episodes in which an agent is tested after its training.

Testing the trained agent
Episode 1 reward 180.5          their count begins again, but they are no training, and the best is luck
Episode 2 reward 164.0
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from sitegen.model.metrics import REWARD, words_of
from sitegen.readers.printed import words
from sitegen.readers.printed.records import Records

_LINES_BELOW_A_HEADING = 3


def with_test_episodes_averaged(found: list[Records]) -> list[Records]:
    """Return the records, with a line of their means in place of the episodes that close the log."""
    played = [one for one in found if one.form.epoch and len(one) > 1 and any(map(REWARD.search, one.values))]
    if not played:
        return found
    last = max(played, key=lambda records: records.order[-1])
    start = int(np.append(0, np.flatnonzero(np.diff(last.epoch) < 0) + 1)[-1])
    trained = [one.order[-1] for one in played if one is not last and not one.is_held_out]
    trained += [last.order[start - 1]] if start and not last.is_held_out else []
    split = _split_of(last, int(last.order[start]), found)
    are_counted = (
        len(last) - start > 1 and (np.diff(last.epoch[start:]) == 1).all() and last.epoch[start] <= 1
    )
    if not (split and are_counted and trained and max(trained) < last.order[start]) or last.present:
        return found
    names = {name: _name_of_mean(name, split) for name in last.values if words.strength(name)}
    mean = replace(
        last.take(np.array([len(last) - 1])),
        form=replace(last.form, epoch=None, step=None, split=split),
        epoch=np.full(1, np.nan),
        step=np.full(1, np.nan),
        values={name: last.values[name][start:].mean(keepdims=True) for name in names},
    )
    kept = (one.take(np.arange(start)) if one is last else one for one in found)
    return [*filter(len, kept), mean.renamed(names)]


def _split_of(episodes: Records, first: int, found: list[Records]) -> str:
    """Return the held-out split that the episodes name, or else a heading just above the first."""
    if episodes.is_held_out:
        return words.split_word(words_of(" ".join(episodes.values)))
    headings = (one for one in found if not one.form.fields and one.is_held_out)
    near = range(first - _LINES_BELOW_A_HEADING, first)
    return next((one.form.split for one in headings if one.order[-1] in near), "")


def _name_of_mean(name: str, split: str) -> str:
    return "_".join([split, "mean", *(word for word in words_of(name) if word not in words.SPLITS)])
