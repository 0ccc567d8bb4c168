"""Makes the results of a group's runs meet, whatever their files are called."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from sitegen.layout.file_names import are_of_one_training, file_name
from sitegen.layout.placement import PlacedRun
from sitegen.layout.recognise import RecognisedFile
from sitegen.model.metrics import SPLITS
from sitegen.model.well_known import task_in

RESULTS = "results"  # the test set that has no name


def with_results_meeting(runs: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs, with a test set for the result files that need one."""
    groups: dict[tuple[str, str], list[PlacedRun]] = defaultdict(list)
    for run in runs:
        groups[run.key.project, run.key.group].append(run)
    changed: dict[str, RecognisedFile] = {}
    for group in groups.values():
        files = _only_results(group)
        stems = {file_name(file).stem for file in files}
        has_rows = any(file.is_a_row for run in group for file in run.files)
        if has_rows or len(files) > 1:
            dataset = RESULTS if has_rows or len(stems) > 1 else stems.pop()
            changed |= {file.file: replace(file, dataset=_test_set(file, dataset)) for file in files}
    return [
        replace(run, files=[changed.get(file.file, file) for file in run.files])
        if any(file.file in changed for file in run.files)
        else run
        for run in runs
    ]


def _test_set(file: RecognisedFile, shared: str) -> str:
    """Return the shared name, unless only the file's own shows that its eval_accuracy is of the test."""
    is_vague = all(name.startswith("eval_") for name, _ in file.match.results)
    return f"test_{RESULTS}" if shared == RESULTS and is_vague and file_name(file).split == "test" else shared


def _only_results(group: list[PlacedRun]) -> list[RecognisedFile]:
    """Return the files of results whose names are no test set's.

    A name is one if it tells some run's files apart, or holds a known data set or a split such as `val`.
    """
    scored = [
        [file for file in run.files if not file.run and (file.match.results or file.match.role == "scores")]
        for run in group
    ]
    several = (files for files in scored if len(files) > 1 and not are_of_one_training(files))
    telling = {file_name(file).stem for files in several for file in files}
    return [
        file
        for files in scored
        if not are_of_one_training(files)
        for file in files
        for name in [file_name(file)]
        if file.match.results and not (file.dataset or name.stem in telling or task_in(name.stem))
        if SPLITS.get(name.split, "test") == "test" or name.split.startswith("eval")
    ]
