"""Settles a run's evaluations: the newest result of each task counts, and its checkpoints make a curve."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from sitegen.layout.file_names import file_name
from sitegen.model import Axis, Problem, Score, Series, Source
from sitegen.model.metrics import SPLITS, metric_named, words_of
from sitegen.model.names import natural_key
from sitegen.parsing.contract import Evaluation, ParseResult
from sitegen.parsing.evaluations import shots_of
from sitegen.runs.read import ParsedFiles

_FINAL = math.inf  # the step of a model that is no checkpoint
_COUNTED = re.compile(r"(?i)(?<![a-z])(epoch|step|iter|checkpoint|ckpt)[-_=]?(\d{1,9})(?!\d)")
_OF_THE_MODEL = ("model", "parameters")


def settle_evaluations(parsed_files: ParsedFiles) -> list[Series]:
    """Return the curves over checkpoints, and leave in each evaluation only the scores that count."""
    evaluations = [
        (file.match.evaluation, file.file, parsed) for file, parsed in parsed_files if file.match.evaluation
    ]
    evaluations.sort(key=lambda found: (found[0].time, natural_key(found[1])), reverse=True)
    is_trained = any(file.match.role == "curves" for file, _ in parsed_files)
    newest: dict[tuple[str, str], dict[float, Score]] = defaultdict(dict)
    for evaluation, name, parsed in evaluations:
        step, replacements = _FINAL if evaluation.step is None else evaluation.step, set()
        for score in (_named(score, evaluation) for score in parsed.scores):
            replacements.add(newest[score.dataset, score.metric].setdefault(step, score).source.file)
        if newer := sorted(replacements - {name}):
            message = f"{newer[0]} scored this model on the same task later, and counts in its place"
            parsed.problems.append(Problem("evaluated-again", "notice", Source(name), message))
        parsed.scores = []
        if is_trained:  # how the model was loaded is no setting of its training
            parsed.settings, parsed.facts = [], {"directions": parsed.facts.get("directions", {})}
        elif not evaluation.has_variants:  # between different models, a dtype explains nothing
            parsed.settings = [
                replace(
                    logged, values={key: logged.values[key] for key in _OF_THE_MODEL if key in logged.values}
                )
                for logged in parsed.settings
            ]
    by_file = {name: parsed for _, name, parsed in evaluations}
    for by_step in newest.values():
        last = by_step[max(by_step)]
        by_file[last.source.file].scores.append(last)
    curves = [
        {step: score for step, score in by_step.items() if step != _FINAL} for by_step in newest.values()
    ]
    return [_curve(dict(sorted(points.items()))) for points in curves if len(points) > 1]


def settle_results_by_epoch(parsed_files: ParsedFiles) -> list[Series]:
    """Return the curves that files such as metrics_epoch_3.json make together, and take their scores."""
    alike: dict[tuple[str, str], dict[float, ParseResult]] = defaultdict(dict)
    for file, parsed in parsed_files:
        path = "/".join([*file.inner, file_name(file).stem])
        if file.match.role == "scores" and not file.match.evaluation and (found := _COUNTED.search(path)):
            alike[path.replace(found[0], ""), found[1].lower()][float(found[2])] = parsed
    curves = []
    for (stem, counter), by_step in alike.items():
        if len(by_step) == 1:
            continue
        points: dict[str, dict[float, Score]] = defaultdict(dict)
        for step, parsed in sorted(by_step.items()):
            for score in parsed.scores:
                points[score.metric][step] = score
            parsed.scores = []
        split = next((f"{word}/" for word in words_of(stem) if word in SPLITS), "")
        for metric, own in points.items():
            curve = _curve(own)
            axis = replace(curve.axis, unit="epoch" if counter == "epoch" else "step")
            curves.append(replace(curve, metric=split * (not metric_named(metric).split) + metric, axis=axis))
    return curves


def _named(score: Score, evaluation: Evaluation) -> Score:
    """Return the score with its shots in its task's name, where that alone tells it from another."""
    if not (shots := shots_of(score)):
        return score
    names = (
        f"{task} ({shots}-shot)" if task in evaluation.by_shots else task
        for task in (score.dataset, score.part_of)
    )
    return replace(score, dataset=next(names), part_of=next(names))


def _curve(points: dict[float, Score]) -> Series:
    """Return a curve of the checkpoints that were scored in the same way as the last."""
    last = points[max(points)]
    scores = {step: score for step, score in points.items() if score.signature == last.signature}
    count = len(scores)
    axis = Axis(
        np.array(list(scores), np.float64),
        attempt=np.ones(count, np.int64),
        superseded=np.zeros(count, bool),
        file=np.arange(count),
        line=np.array([score.source.line for score in scores.values()], np.int64),
        files=tuple(score.source.file for score in scores.values()),
    )
    return Series(f"{last.dataset}/{last.metric}", axis, np.array([score.value for score in scores.values()]))
