"""The results that say what a model costs to train or to run, which its owner weighs against its quality."""

from __future__ import annotations

import re
from collections import defaultdict

from sitegen.analysis.objective import Objective
from sitegen.analysis.ranking import Ranking
from sitegen.model.metrics import Metrics, words_of

_UNIT = r"(?:_(?:[kmgb]|[kmg]i?b|millions?|bytes|ms|s|secs?|seconds|mins?|minutes|h|hours))?"
# One of each sort is shown, the first sorts first.
_SORTS = [
    re.compile(rf"(?:{pattern}){_UNIT}")
    for pattern in (
        r"(?:(?:n|num|number|of|total|trainable|model)_)*param(?:eter)?s?(?:_count)?|model_size|size(?=_)",
        r"(?:(?:peak|max|gpu|cuda)_)*(?:memory|mem|vram)(?:_(?:usage|used|allocated|peak))?",
        r"(?:(?:avg|mean)_)?(?:latency|(?:inference|infer|predict|prediction)_(?:time|latency))(?:_per_\w+?)?|fps",
        r"(?:total_)?(?:train|training|fit)(?:_(?:time|duration)|(?=_))",
        r"[gm]?(?:flops|macs)",
    )
]
_MOST = 2


def footprints(ranking: Ranking, metrics: Metrics) -> list[Objective]:
    """Return the sizes and times that most ranked entries state, and that differ among them."""
    if ranking.objective is None or ranking.objective.metric.is_speed:
        return []
    values = defaultdict(list)
    for entry in ranking.ranked:
        for score in entry.first_run.scores:
            values[score.metric, score.dataset].append(score.value)
    telling = [key for key, own in values.items() if 2 * len(own) > len(ranking.ranked) and len(set(own)) > 1]
    found = []
    for sort in _SORTS:
        named = (key for key in telling if sort.fullmatch("_".join(words_of(key[0]))))
        # Of a model with adapters, the trained part is what was varied.
        if key := min(named, key=lambda key: "trainable" not in key[0].lower(), default=None):
            found.append(Objective(metrics[key[0]], "scores", key[1:]))
    return found[:_MOST]
