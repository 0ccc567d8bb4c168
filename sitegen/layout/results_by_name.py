"""Finds the run of a result file that has no log of the same name."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from operator import attrgetter

from more_itertools import map_reduce

from sitegen.layout.file_names import FILE_WORDS, subject_of
from sitegen.layout.guessed import GuessedRun
from sitegen.layout.loose_files import lies_outside
from sitegen.layout.placement import FilesByFolder
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.run_folders import has_role
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT, are_variants

Words = tuple[str, ...]

_ABOVE_RUNS = "a result like those in the folders below it, and no mean or copy of them"
_CHECKPOINTS = frozenset({"best", "final", "last"})
# phase1, stage_2, frozen, fine_tuned
_STAGE = re.compile(
    r"(?<![a-z])(?:(?:stage|phase)[-_]?(?P<number>\d)|(?P<late>fine[-_]?tun(?:e|ed|ing)|unfrozen)"
    r"|head|frozen|warmup|feature_extraction)(?![a-z\d])"
)


def with_each_models_results_joined(runs: list[GuessedRun]) -> list[GuessedRun]:
    """Return the runs, with svm_metrics.json and svm_classification_report.txt as the one run svm.

    `best` and `last` name checkpoints only if several models have them. A lone svm_best may be a tuned one.
    """
    results = [run for run in runs if run.is_file and not has_role(run.files, "curves")]
    uses = Counter((run.group, word) for run in results for word in _CHECKPOINTS.intersection(run.subject))
    models: dict[tuple[Folder, Words], list[GuessedRun]] = defaultdict(list)
    for run in results:
        ignored = (FILE_WORDS - _CHECKPOINTS) | {word for word in _CHECKPOINTS if uses[run.group, word] > 1}
        ignored -= {"per"} if "class" not in run.subject else set()  # dqn_per has prioritised replay
        if has_role(run.files, "scores") and (words := _without(run.subject, ignored)):
            models[run.group, words].append(run)
    joined = set()
    for (_, words), (first, *others) in models.items():
        first.files += [file for other in others for file in other.files]
        joined.update(others)
        if sum(file.match.role == "scores" for file in first.files) > 1:
            first.name = _as_written(words, first.name)
    return [run for run in runs if run not in joined]


def with_results_in_last_stages(runs: list[GuessedRun], others: FilesByFolder) -> list[GuessedRun]:
    """Return the runs, where a model that was trained in stages has its results in the last.

    vgg_phase2.csv takes vgg_test.json, and vgg/finetune/ takes vgg/test.json.
    """
    stages: dict[tuple[Folder, Words], dict[int, GuessedRun]] = defaultdict(dict)
    results = {}
    for run in runs:
        found = _STAGE.search(run.name.lower())
        words = _without(subject_of(_STAGE.sub("", run.name.lower())), FILE_WORDS)
        if found and has_role(run.files, "curves"):
            stages[run.group, words][int(found["number"] or 1 + bool(found["late"]))] = run
        elif not (found or has_role(run.files, "curves")):
            results[run.group, words] = run
    sizes, joined = Counter(run.group for run in runs), set()
    for (group, words), own in stages.items():
        last = own[max(own)]
        if len(own) > 1 and words and (result := results.get((group, words))):
            last.files += result.files
            joined.add(result)
        elif not words and 1 < len(own) == sizes[group] and not has_role(last.files, "scores"):
            last.files += [file for file in others[group] if file.match.role == "scores"]
            others[group] = [file for file in others[group] if file.match.role != "scores"]
    return [run for run in runs if run not in joined]


def with_results_above_runs(
    runs: list[GuessedRun], others: FilesByFolder, root_name: str
) -> list[GuessedRun]:
    """Return the runs, and take one more from `others`: results/metrics.json above results/baseline/."""
    found = []
    for folder, own in map_reduce(runs, attrgetter("group")).items():
        if file := next((file for file in others.get(folder, ()) if _is_a_rival(file, own)), None):
            found.append(GuessedRun(folder, (root_name, *folder)[-1], [file], _ABOVE_RUNS, is_file=True))
            others[folder].remove(file)
    return runs + found


def _is_a_rival(file: RecognisedFile, runs: list[GuessedRun]) -> bool:
    """Return whether a result is like those of some models, and is no mean or copy of theirs."""
    name, results = file.file.rpartition("/")[2], dict(file.match.results)
    names = [run.name for run in runs] if results else []
    if not are_variants(names) or any(map(REPEAT.search, names)):
        return False  # pooled over regions or folds, a result can lie anywhere
    below = [dict(one.match.results) for run in runs for one in run.files if one.file.endswith(f"/{name}")]
    are_alike = len(below) == len(runs) and all(other.keys() == results.keys() for other in below)
    return are_alike and any(lies_outside(results[key], [other[key] for other in below]) for key in results)


def _without(words: Words, ignored: set[str]) -> Words:
    return tuple(word for word in words if word not in ignored)


def _as_written(words: Words, name: str) -> str:
    """Return the part of a name from the first of these words to the last."""
    own = [found for found in re.finditer(r"[^\W_]+", name) if found[0].lower() in words]
    written = name[own[0].start() : own[-1].end()]
    return written + ")" * (written.count("(") > written.count(")"))
