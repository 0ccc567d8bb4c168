"""A run's scores, each counted once."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise, starmap

from sitegen.layout.file_names import FILE_WORDS, file_name, subject_of
from sitegen.layout.recognise import RecognisedFile
from sitegen.model import Problem, Score, Series
from sitegen.model.metrics import metric_named
from sitegen.model.names import natural_key
from sitegen.parsing.contract import ParseResult

Found = list[tuple[RecognisedFile, Score]]

_ROUNDING = 0.051  # one file may give a score to one decimal and another to two


def run_scores(
    run_name: str, parsed_files: list[tuple[RecognisedFile, ParseResult]], series: list[Series]
) -> tuple[tuple[Score, ...], list[Problem]]:
    """Return the scores. A score file outranks a log that repeats it, and in one file the later counts."""
    found = [
        (file, _without_run_name(score, file, run_name))
        for file, parsed in parsed_files
        for score in reversed(parsed.scores)
    ]
    found = _without_repeats(found, series)
    found.sort(key=lambda pair: (bool(pair[0].match.model), not pair[1].signature))
    folders: dict[tuple[str, str], set[tuple[str, ...]]] = {}
    for file, score in found:
        if not file.match.model:
            folders.setdefault((score.dataset, score.metric), set()).add(file.inner)
    scores: dict[tuple[str, str], Score] = {}
    problems, apart = [], contradicting_files(parsed_files)
    for file, score in found:
        if file.dataset:
            score = replace(score, dataset=file.dataset)
        elif file.file in apart and not file.inner:
            score = replace(score, dataset=_told_apart(score, file))
        elif file.inner and len(folders.get((score.dataset, score.metric), ())) > 1:
            score = replace(score, dataset=f"{file.inner[-1]}/{score.dataset}")  # wmt19/score, wmt20/score
        first = scores.setdefault((score.dataset, score.metric), score)
        if first is not score:
            scores[score.dataset, score.metric] = replace(
                first, language_pair=first.language_pair or score.language_pair
            )
            if _differ(first, score):
                message = f"{score.metric} on {score.dataset} is {score.value:g} here, but {first.value:g} at"
                problems.append(
                    Problem(
                        "scores-differ", "warning", score.source, f"{message} {first.source}, which counts"
                    )
                )
    ordered = sorted(scores.values(), key=lambda score: (natural_key(score.dataset), score.metric))
    return tuple(ordered), problems


def _told_apart(score: Score, file: RecognisedFile) -> str:
    """Return test_noisy for the test in bert/bert_noisy_results.txt. The best or final one is the test."""
    of_the_run = {word.lower() for folder in file.real_folder[-1:] for word in subject_of(folder)}
    name = file_name(file)
    own = tuple(word for word in name.subject if word.lower() not in of_the_run)
    if FILE_WORDS.issuperset(own):
        return score.dataset
    return name.stem if name.split and own == name.subject else "_".join([score.dataset, *own])


def _differ(first: Score, other: Score) -> bool:
    gap = min(abs(first.value - other.value * scale) for scale in (1, 100, 0.01))  # one may be per cent
    return gap > min(_ROUNDING, abs(first.value) / 100)


def contradicting_files(parsed_files: list[tuple[RecognisedFile, ParseResult]]) -> set[str]:
    """Return the printed results, each under a name of its own, that give one score different values.

    They are of several test sets or of several models, since a printed `Test accuracy` does not say of which.
    """
    holders: dict[tuple[str, str], dict[str, Score]] = defaultdict(dict)
    subjects = Counter(file_name(file).subject for file, parsed in parsed_files if parsed.scores)
    for file, parsed in parsed_files:
        subject = file_name(file).subject
        is_printed = file.match.role == "scores" and file.precedence == "console_fallback"
        for score in parsed.scores if is_printed and subject and subjects[subject] == 1 else ():
            holders[score.dataset, score.metric][file.file] = score
    return {file for own in holders.values() if any(starmap(_differ, pairwise(own.values()))) for file in own}


def _without_repeats(found: Found, series: list[Series]) -> Found:
    """Return the scores, less those that only say again what a curve or the run's own files say."""
    last = {curve.metric: curve.value[-1] for curve in series}
    own = {score.metric for file, score in found if not file.is_a_row}
    own |= {name for name in last if metric_named(name).split in ("train", "valid")}

    def is_new(file: RecognisedFile, score: Score) -> bool:
        if file.is_a_row:  # by name, so that all runs of a table keep the same columns
            return bool(file.dataset) or own.isdisjoint((score.metric, f"{score.dataset}/{score.metric}"))
        # A tracker's summary repeats each curve's last point. A test or the best may equal it by chance.
        is_last = math.isclose(score.value, last.get(score.metric, math.nan), rel_tol=1e-6)
        return not is_last or any(word in score.dataset.lower() for word in ("test", "best"))

    return [pair for pair in found if is_new(*pair)]


def _without_run_name(score: Score, file: RecognisedFile, run_name: str) -> Score:
    """Return a score that other runs' can meet. vgg_metrics.json names its run, and no test set."""
    name = file_name(file)
    if score.dataset.lower() != name.stem.lower():
        is_the_runs = (
            name.stem.startswith(f"{score.dataset}.") and run_name.rpartition("/")[2] == score.dataset
        )
        return replace(score, dataset="results") if is_the_runs else score  # big/big.bleu.txt
    if not name.subject:
        return replace(score, dataset=name.split or "results") if file.run_name else score
    last_name = run_name.rpartition("/")[2].partition("#")[0]
    own_words = subject_of(last_name.lower())
    rest = [word for word in name.subject if word.lower() not in own_words]
    is_apart = last_name not in file.real_folder  # and so named after the run, if only in part
    if len(rest) < len(name.subject) and (is_apart or len(name.subject) - len(rest) == len(own_words)):
        split = [name.split] if name.split and FILE_WORDS.issuperset(rest) else []
        dataset = "_".join(split + rest) or "results"
        # big_training.json has the results of the training, which need not be on its data.
        return replace(score, dataset="training_results" if dataset == "training" else dataset)
    return score
