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
    if max(rises, falls) >= _STEADY * (rises + falls) > 0:
        return dict.fromkeys(bare, HIGHER if rises > falls else LOWER)
    # A noisy curve shows its way too, if its first tenth lies wholly beyond its second half.
    first, later = values[: max(_LEAST_POINTS, len(values) // 10)], values[len(values) // 2 :]
    gaps = {HIGHER: later.min() - first.max(), LOWER: first.min() - later.max()}
    return {name: way for way, gap in gaps.items() if gap > 0 for name in bare}
