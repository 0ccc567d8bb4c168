"""Metrics that are named after their run's model, as `svm_accuracy` in svm.log, and so meet no rival's."""

from __future__ import annotations

from dataclasses import replace

from more_itertools import all_unique

from sitegen.model.metrics import OVER_ALL, Kind, metric_named, plain_words
from sitegen.model.well_known import model_in, without_model
from sitegen.runs.read import ParsedFiles

_QUALIFIERS = OVER_ALL | {"best", "final", "score", "weighted", "roc"}


def drop_own_model(run_name: str, parsed_files: ParsedFiles) -> None:
    """Take the model out of the metrics' names, unless the run also measures another."""
    for _, parsed in parsed_files if (model := model_in(run_name.rpartition("#")[2])) else ():
        curves = {name for rows in parsed.rows for name in rows.values}
        scores = {score.metric for score in parsed.scores}
        if not (new := _bare_names(curves, model) | _bare_names(scores, model)):
            continue
        parsed.scores = [
            replace(score, metric=new.get(score.metric, score.metric)) for score in parsed.scores
        ]
        parsed.rows = [
            replace(rows, values={new.get(name, name): own for name, own in rows.values.items()})
            for rows in parsed.rows
        ]
        if samples := parsed.facts.get("samples"):
            parsed.facts["samples"] = {new.get(name, name): own for name, own in samples.items()}


def _bare_names(names: set[str], model: str) -> dict[str, str]:
    """Return the new name of each that has the model's. A loss alone may be one term: vgg_loss."""
    bare = {name: without_model(name) for name in names if model_in(name)}
    is_own = all(model_in(name) == model for name in bare)
    # In `accuracy using vgg small`, more is the run's own than its model.
    is_judged = any(metric_named(own).kind is Kind.QUALITY and _says_no_more(own) for own in bare.values())
    is_clear = all(bare.values()) and all_unique(bare.get(name, name) for name in names)
    return bare if is_own and is_judged and is_clear else {}


def _says_no_more(name: str) -> bool:
    return all(metric_named(word).direction or word in _QUALIFIERS for word in plain_words(name))
