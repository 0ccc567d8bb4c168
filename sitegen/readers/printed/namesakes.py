"""Joins, renames or drops the values that several kinds of line print under one name."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from sitegen.model import Ints
from sitegen.model.metrics import words_of
from sitegen.readers.printed import words
from sitegen.readers.printed.records import Records


def under_labels(found: list[Records]) -> list[Records]:
    """Return twin lines with the words that tell them apart in their names: `Event: f1`, `Role: f1`."""
    twins: dict[object, list[Records]] = defaultdict(list)
    for records in found:
        metrics = tuple(filter(words.strength, records.values))
        twins[metrics, records.unit, records.form.is_bar].append(records)
    renamed: dict[Records, Records] = {}
    for alike in twins.values():
        labels = [one.label for one in alike]
        shared = set.intersection(*map(set, labels))
        prefixes = ["_".join([word for word in label if word not in shared][-2:]) for label in labels]
        if len(set(prefixes) - {""}) == len(alike) and np.ptp(list(map(len, alike))) <= 1 and _differ(alike):
            for one, prefix in zip(alike, prefixes, strict=True):
                names = {name: f"{prefix}_{name}" for name in one.values if words.strength(name)}
                renamed[one] = one.renamed(names)
    return [renamed.get(records, records) for records in found]


def _differ(alike: list[Records]) -> bool:
    """Return whether twin lines give other values side by side, and not in one phase after another."""
    first, second, *_ = alike
    names = list(filter(words.strength, first.values))
    if len(first) == len(second) == 1:
        return any(first.values[name][0] != second.values[name][0] for name in names)
    is_side_by_side = max(first.order[0], second.order[0]) < min(first.order[-1], second.order[-1])
    return is_side_by_side and not all(_repeats(first, name, second, name) for name in names)


def named_apart(curves: list[Records]) -> list[Records]:
    """Return records among which one name means one thing. The kind of line that says most keeps it."""
    done: list[Records] = []
    owners: dict[str, list[Records]] = {}
    # Of `Epoch 3 Batch 0 Loss` and `Epoch 3 Loss`, printed as often, the second is of the whole epoch.
    for records in sorted(
        curves, key=lambda one: (one.form.is_bar, -len(one), bool(one.form.step and one.form.epoch))
    ):
        alike = [other for other in done if len(other) == len(records) > 2]
        names = {
            name: "" if _is_told(records, name, alike) else _free_name(records, name, owners)
            for name in records.values
        }
        done.append(records := records.renamed(names))
        for name in records.values:
            owners.setdefault(name, []).append(records)
    return sorted((records for records in done if records.values), key=lambda records: records.order[0])


def _is_told(records: Records, name: str, others: list[Records]) -> bool:
    """Return whether other lines have these values under a like name: `Acc@1 27.24`, `accuracy: 27.2%`."""
    own, ours = {word[:3] for word in words_of(name)}, records.values[name]
    rounding = next((0.51 / 10**places for places in range(1, 7) if (ours.round(places) == ours).all()), 0)
    return bool(words.strength(name) and np.ptp(ours) > 4 * rounding) and any(
        words.split_of(name) == words.split_of(known)
        and own <= {word[:3] for word in words_of(known)} | {"avg", "ave", "mea", "fin"}
        and np.allclose(ours, theirs, rtol=0, atol=rounding)
        for other in others
        for known, theirs in other.values.items()
    )


def _free_name(records: Records, name: str, owners: dict[str, list[Records]]) -> str:
    """Return a name under which some values can stand beside other lines', or "" if they add nothing."""
    candidate, number = name, 1
    while rival := next(
        (other for other in owners.get(candidate, []) if _clash(records, name, other, candidate)), None
    ):
        if (
            records.form.is_bar
            or len(records) == 1
            or _repeats(records, name, rival, candidate)
            or not words.strength(name)
        ):
            return ""
        own = [word for word in records.label if word not in rival.label]
        number += 1
        if candidate == name and _is_once_an_epoch(records) and not _is_once_an_epoch(rival):
            candidate = f"{name}_epoch"
        else:
            candidate = "_".join([*own[-2:], name]) if candidate == name and own else f"{name}_{number}"
    return candidate


def _is_once_an_epoch(records: Records) -> bool:
    return bool(np.abs(np.diff(records.epoch)).min(initial=1) > 0) and not np.isnan(records.epoch).any()


def _places(records: Records, name: str) -> Ints:
    epoch = np.nan_to_num(records.epoch) if records.unit == "batch" else 0
    return ((epoch * 2.0**32 + records.step)[records.has(name)] * 16).astype(np.int64)


def _clash(records: Records, name: str, other: Records, other_name: str) -> bool:
    """Return whether two kinds of line cannot be one curve: they count differently, or meet at a step."""
    if records.unit != other.unit or records.unit == "row":
        return True
    ours, theirs = _places(records, name), _places(other, other_name)
    is_within = ours.max() >= theirs.min() and ours.min() <= theirs.max()
    return bool(
        np.isin(ours, theirs).any()
        or (is_within and len(records) > 2 and records.form.label != other.form.label)
    )


def _repeats(records: Records, name: str, other: Records, other_name: str) -> bool:
    """Return whether some values are those of the lines beside them, but for rounding."""
    ours, theirs = records.values[name][records.has(name)], other.values[other_name][other.has(other_name)]
    at = np.searchsorted(other.order[other.has(other_name)], records.order[records.has(name)])
    return any(
        np.isclose(ours, theirs.take(near, mode="clip"), rtol=1e-3, equal_nan=True).all()
        for near in (at - 1, at)
    )
