"""Which way is better for curves that are named only after their split: `Train: 61.2%, Valid: 58.0%`."""

from __future__ import annotations

import numpy as np

from sitegen.model.metrics import HIGHER, LOWER, SPLITS
from sitegen.parsing.contract import Rows

_LEAST_POINTS = 3
_STEADY = 0.7  # of the changes go one way


def directions_of_splits(found: list[Rows]) -> dict[str, int]:
    """Return the way that the training's own curve steadily goes, since that is what it optimises."""
    bare = {name: SPLITS[name.lower()] for rows in found for name in rows.values if name.lower() in SPLITS}
    trained = [own for rows in found for name, own in rows.values.items() if bare.get(name) == "train"]
    if len(bare) < 2 or sum(map(len, trained)) < _LEAST_POINTS:
        return {}
    values = np.concatenate(trained)
    rises, falls = (values[1:] > values[:-1]).sum(), (values[1:] < values[:-1]).sum()
    is_steady = max(rises, falls) >= _STEADY * (rises + falls) > 0
    return dict.fromkeys(bare, HIGHER if rises > falls else LOWER) if is_steady else {}
