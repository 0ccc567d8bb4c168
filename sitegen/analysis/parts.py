"""Results that are logged for each fold, class or slice, and rank only by their mean."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from sitegen.analysis.objective import Objective
from sitegen.model import Group
from sitegen.model.metrics import OVER_ALL, SPLITS, Kind, metric_named, words_of

_FEWEST = 3
_NO_PART = OVER_ALL | {*SPLITS, "best", "final", "last", "std", "min", "max", "value", "ci", "lower", "upper"}
_NO_PART |= {"both", "realistic"}  # PyKEEN's whole: heads and tails, with ties counted in the usual way
# fold_2_auc, f1_class3, mae_h12
_COUNTED = re.compile(
    r"(?i)(?:^|(?<=[\W_]))(?:k?fold|split|seed|class|label|task|client|agent|node|user|subject|horizon|h)"
    r"[-_ =]?(\d+)"
)
_FROM_ZERO = re.compile(r"(?i)(?:rmse|mse|mae|auc|acc|accuracy|f1_|iou|dice|score)_?(0)$")  # unlike a cutoff


def as_a_whole(group: Group, objective: Objective, names: Collection[str]) -> Objective:
    """Return the mean of a result and its like, if it is that of one part: recall/cat, fold_0_auc.

    `names` are those of the group's curves, or of its scores on the same test set.
    """
    own = objective.metric
    if len(objective.datasets) > 1 or own.is_speed:
        return objective
    families = [*_numbered(own.name, names)]
    if own.kind is Kind.QUALITY or objective.datasets:  # curves such as loss/box are terms of one sum
        families += _named(own.name, names, "/", _FEWEST)
    if own.kind is Kind.QUALITY:
        families += _prefixed(own.name, names)
        families += _named(own.name, names, "_", _FEWEST + 1)
    for name, parts in families:
        metric = replace(own, name=name, label=name)
        mean = replace(objective, metric=metric, parts=tuple(sorted(parts)))
        if any(mean.value_of(run) is not None for run in group.runs):  # else they are several runs' names
            return mean
    return objective


def _numbered(name: str, names: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield a name with * for a number in it, and those that differ only in that number."""
    for pattern, fewest in ((_COUNTED, 2), (_FROM_ZERO, _FEWEST)):
        if found := pattern.search(name):
            before, after = name[: found.start(1)], name[found.end(1) :]
            like = list(filter(re.compile(rf"{re.escape(before)}\d+{re.escape(after)}").fullmatch, names))
            if len(like) >= fewest:
                yield f"{before}*{after}", like


def _named(name: str, names: Collection[str], joint: str, fewest: int) -> Iterator[tuple[str, list[str]]]:
    """Yield a name with * for one of its parts, and those that differ only in that part."""
    path = name.split(joint)
    paths = [other for each in names if len(other := each.split(joint)) == len(path) > 1]
    for at in range(len(path)):
        like = [other for other in paths if other[:at] + other[at + 1 :] == path[:at] + path[at + 1 :]]
        if len(like) >= fewest and all(_may_be_a_class(other[at], joint) for other in like):
            yield joint.join([*path[:at], "*", *path[at + 1 :]]), list(map(joint.join, like))


def _prefixed(name: str, names: Collection[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield *_dice for kvasir_dice, colon_db_dice and others, whose names may have several words."""
    measure = name.rpartition("_")[2]
    like = [other for other in names if other.endswith(f"_{measure}") and "/" not in other]
    are_parts = all(_may_be_a_class(other.rpartition("_")[0], "/") for other in like)
    are_parts = are_parts and len({metric_named(other).split for other in like}) == 1
    if len(like) > _FEWEST and are_parts and name in like and measure not in names:
        yield f"*_{measure}", like


def _may_be_a_class(part: str, joint: str) -> bool:
    """Return whether part of a name is neither a measure nor a split nor, as in recall_10, a cutoff."""
    is_a_word = joint == "/" or (part.isalpha() and len(part) > 2)
    return is_a_word and not metric_named(part).direction and _NO_PART.isdisjoint(words_of(part))
