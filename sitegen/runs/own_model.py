"""Metrics that are named after their run's model, as `svm_accuracy` in svm.log, and so meet no rival's."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile

from more_itertools import all_unique, map_reduce

from sitegen.model import Run
from sitegen.model.metrics import OVER_ALL, Kind, metric_named, plain_words
from sitegen.model.well_known import model_in, without_model
from sitegen.runs.read import ParsedFiles

_QUALIFIERS = OVER_ALL | {"best", "final", "score", "weighted", "roc"}
_IS_PART_OF_A_NAME = re.compile(r"(?i)micro|balanced|top|root|pr|exact|\d+")


def drop_own_model(run_name: str, parsed_files: ParsedFiles) -> None:
    """Take the model out of the metrics' names, unless the run also measures another."""
    _, has_label, own_name = run_name.rpartition("#")  # in train#no_aug, any word is the model's
    model, label = model_in(own_name), plain_words(own_name.partition("/")[0]) if has_label else []
    for _, parsed in parsed_files if model or label else ():
        curves = {name for rows in parsed.rows for name in rows.values}
        scores = {score.metric for score in parsed.scores}
        if not (new := _bare_names(curves, model, label) | _bare_names(scores, model, label)):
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


def with_titles_dropped(runs: list[Run]) -> list[Run]:
    """Return a group's runs, with `accuracy` for one's `mixup_accuracy` and another's `cutout_accuracy`.

    The runs must log the same curves, and the same scores but for that word. So one script printed it.
    """
    titled = {run: found for run in runs if (found := _title_of(run)) and _may_name(found[0], run)}
    scripts = map_reduce(titled, lambda run: (frozenset(run.summaries), *sorted(titled[run][1].values())))
    rivals = [run for own in scripts.values() if len({titled[run][0] for run in own}) > 1 for run in own]
    rivals += [run for run, (title, _) in titled.items() if plain_words(title) == plain_words(run.name)]
    changed = {
        run: replace(
            run,
            scores=tuple(
                replace(one, metric=titled[run][1].get(one.metric, one.metric)) for one in run.scores
            ),
            params={"label": titled[run][0]} | run.params if "#" in run.name else run.params,
            facts=replace(run.facts, has_settings="#" in run.name or run.facts.has_settings),
        )
        for run in rivals
    }
    return [changed.get(run, run) for run in runs]


def _may_name(title: str, run: Run) -> bool:
    """Return whether words may be a run's name and no measure's, as `robust` is in a log of its own."""
    return "#" in run.name or bool(model_in(title)) or set(plain_words(title)) <= set(plain_words(run.name))


def _title_of(run: Run) -> tuple[str, dict[str, str]] | None:
    """Return the words that all printed results of a run begin with, and each result's name without them."""
    names = [score.metric for score in run.scores if metric_named(score.metric).kind is Kind.QUALITY]
    if not (names and run.facts.samples):
        return None
    title = "_".join(
        takewhile(
            lambda word: not (_says_no_more(word) or _IS_PART_OF_A_NAME.fullmatch(word)), names[0].split("_")
        )
    )
    bare = {name: name.removeprefix(f"{title}_") for name in names}
    is_a_title = title and all(own != name and metric_named(own).direction for name, own in bare.items())
    return (title, bare) if is_a_title else None


def _bare_names(names: set[str], model: str, label: list[str]) -> dict[str, str]:
    """Return the new name of each that has the model's. A loss alone may be one term: vgg_loss."""
    bare = {name: without_model(name) for name in names if model_in(name)}
    is_own = all(model_in(name) == model for name in bare)
    if label and not (bare or _QUALIFIERS.issuperset(label)):
        words = re.compile(rf"(?i)(?<![^_]){'[-_ ]'.join(label)}_")
        bare = {name: words.sub("", name) for name in names if words.search(name)}
    # In `accuracy using vgg small`, more is the run's own than its model.
    is_judged = any(metric_named(own).kind is Kind.QUALITY and _says_no_more(own) for own in bare.values())
    is_clear = all(bare.values()) and all_unique(bare.get(name, name) for name in names)
    return bare if is_own and is_judged and is_clear else {}


def _says_no_more(name: str) -> bool:
    return all(metric_named(word).direction or word in _QUALIFIERS for word in plain_words(name))
