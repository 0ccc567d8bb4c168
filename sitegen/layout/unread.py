"""What is missing from a report: the runs that cannot be read, and the logs that gave no metrics."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from more_itertools import unique_everseen

from sitegen.layout.file_names import file_name, numberless_name, subject_of
from sitegen.layout.placement import PlacedRun, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.run_folders import has_role
from sitegen.model import UNREAD_LOGS, Problem, Source, wording
from sitegen.model.well_known import task_in
from sitegen.parsing.conventions import Folder

_REASON = "its file cannot be read, and lies where its neighbours have their metrics"
_UNRATED = "sitegen knows none of its results as a loss or a measure of quality"
_SECOND_HAND = "it seems to repeat, sum up, break down or analyse results"
_KEPT = ("best", "last", "latest")
_SIDE_LOGS = 3  # at most, beside a run's main log
_MANY_LOGS = 50  # however many runs were read
_SUFFIX = re.compile(r"\.(?:csv|tsv|jsonl|log|out)$")


def with_unreadable_runs(runs: list[PlacedRun], unreadable: list[RecognisedFile]) -> list[PlacedRun]:
    """Return the runs, and one more for each damaged file that lies where a neighbour has its metrics.

    With g/a/metrics.csv, a damaged g/c/metrics.csv is the run c. With g/a.csv and g/b.csv, so is g/c.csv.
    """
    neighbours: dict[object, PlacedRun] = {}
    by_name: dict[tuple[Folder, str], PlacedRun] = {}
    for run in runs if unreadable else ():
        by_name[run.group_folder, run.key.run] = run
        for file in (file for file in run.files if file.match.role in ("curves", "scores")):
            neighbours |= {
                (place, task_in(run.key.group)): run
                for place, name in _places(file)
                if name == run.key.run.rpartition("/")[2]
            }
    added, taken = [], {file.real_folder for run in runs if unreadable for file in run.files}
    for file in unreadable:
        for place, name in _places(file):
            if neighbour := neighbours.get(
                (place, task_in(name) or task_in("".join(place[0][-1:])))
            ) or neighbours.get((place, "")):
                key = replace(neighbour.key, run="".join(neighbour.key.run.rpartition("/")[:2]) + name)
                folder = neighbour.group_folder if "/" in key.run else place[0]
                if place[0] != file.real_folder in taken and (folder, key.run) not in by_name:
                    break  # its folder is that of a run with another name
                if name in _KEPT and (folder, key.run) not in by_name:
                    break  # a copy of some run's checkpoint
                new = PlacedRun(key, path_id([file]), [], folder, _REASON)
                run = by_name.setdefault((folder, key.run), new)
                added += [new] if run is new else []
                if not has_role(run.files, "curves", "scores"):
                    run.files.append(file)
                break
    return runs + added


def _places(file: RecognisedFile) -> Iterable[tuple[tuple[Folder, Folder], str]]:
    """Yield each way to read a path as a group's folder and a run's name, with the path that is left."""
    folder = file.real_folder
    for depth in reversed(range(len(folder))):
        yield (folder[:depth], (*folder[depth + 1 :], numberless_name(file))), folder[depth]
    if file_name(file).subject and (suffix := _SUFFIX.search(file.file)):
        yield (folder, (suffix[0],)), file_name(file).stem


def unused_results(files: Iterable[RecognisedFile]) -> list[Problem]:
    """Return a notice for each of these files of no run that has results, since no page shows those.

    Where a tracker keeps each metric in a file of its own, one stands for the run.
    """
    having = (file for file in files if file.match.role in ("curves", "scores"))
    reasons = {
        file.file: _UNRATED if file.match.is_unrated else _SECOND_HAND
        for file in unique_everseen(
            having, lambda file: (file.run and file.run.folder_depth and file.run.id) or file.file
        )
    }
    return [
        Problem(
            "no-run", "notice", Source(name), f"left out: {reason}. If it is a run's own, say so with --runs"
        )
        for name, reason in reasons.items()
    ]


def unread_logs_problem(logs: list[str], runs: list[PlacedRun]) -> list[Problem]:
    """Return a problem if much of the tree looks like training logs and gave no metrics."""
    with_metrics = [run for run in runs if has_role(run.files, "curves", "scores")]
    covered = {file.file for run in with_metrics for file in run.files if not _is_named_apart(file, run)}
    folders = {file.real_folder for run in with_metrics for file in run.files if not file_name(file).subject}
    places = {log: tuple(log.split("/")[:-1]) for log in logs if log not in covered}
    counts = Counter(places.values())
    logs = [log for log, place in places.items() if place not in folders or counts[place] > _SIDE_LOGS]
    if not logs or len(logs) < min(_MANY_LOGS, len(with_metrics) / 2):
        return []
    what = "looks like a training log" if len(logs) == 1 else "look like training logs"
    message = (
        f"{wording.count(len(logs), 'file')} {what}, but gave no metrics: {wording.listing(logs, 3)}."
        " To read lines of text, describe one under [[patterns]] in sitegen.toml."
        " Save other kinds of file as CSV, with a header that names the columns."
    )
    return [Problem(UNREAD_LOGS, "warning", Source(logs[0]), message)]


def _is_named_apart(file: RecognisedFile, run: PlacedRun) -> bool:
    """Return whether a log with no metrics only lies in a run's folder, and may be another training's."""
    name = file_name(file)
    is_the_runs = name.is_console or set(name.subject) <= set(subject_of(run.key.run))
    return file.match.role == "text" and not is_the_runs
