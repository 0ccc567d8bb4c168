"""The runs that need no guess: those that the user's patterns name, and those that files declare."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from more_itertools import all_unique, longest_common_prefix, map_reduce

from sitegen.config import run_pattern
from sitegen.layout.file_names import file_name, with_array_tasks, with_ranks
from sitegen.layout.placement import PlacedRun, key_of, made_id, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.result_files import RESULTS
from sitegen.layout.same_trials import with_same_trials_joined
from sitegen.model import DEFAULT, RunKey
from sitegen.model.metrics import SPLITS
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import DeclaredRun
from sitegen.parsing.conventions import Folder
from sitegen.storage.listing import shown_name

Files = list[RecognisedFile]

_SHORTEST_ID = 8  # as W&B's are; a shorter one may be any folder's name
_SPLIT = re.compile(rf"(?i)[\W_]*(?<![a-z])({'|'.join(SPLITS)})(?![a-z])")


def runs_by_pattern(files: Files, patterns: Sequence[str]) -> tuple[list[PlacedRun], Files]:
    """Return the runs that the `runs` patterns name, and the files that are left."""
    if not patterns:
        return [], files
    runs: dict[RunKey, PlacedRun] = {}
    rest = []
    for file in files:
        found = next(_matches(file, patterns), None) if len(file.match.runs) <= 1 else None
        if found is None:
            rest.append(file)
            continue
        runs.setdefault(found.key, replace(found, files=[])).files.extend(found.files)
    trained: dict[str, list[PlacedRun]] = defaultdict(list)
    for run in runs.values():
        if any(file.match.role == "curves" for file in run.files):
            trained[run.key.run].append(run)
    for run in list(runs.values()):
        twins = [twin for twin in trained[run.key.run] if twin.reason != run.reason]
        if all(file.match.role == "note" for file in run.files):
            rest += runs.pop(run.key).files
        elif len(twins) == len(trained[run.key.run]) == 1:  # results/{run}.json goes with logs/{run}.log
            twins[0].files.extend(runs.pop(run.key).files)
    ranked = [replace(run, files=with_ranks(with_array_tasks(run.files))) for run in runs.values()]
    return [replace(run, id=_own_id(run.files) or path_id(run.files)) for run in ranked], rest


def _own_id(files: Files) -> str:
    return next((run.id for file in files for run in file.match.runs), "")


def _matches(file: RecognisedFile, patterns: Sequence[str]) -> Iterator[PlacedRun]:
    """Yield the run that each matching pattern gives a file to. Its id is not known yet."""
    parts = file.file.split("/")
    for pattern in patterns:
        wanted = pattern.removeprefix("./").strip("/").split("/")
        if not (found := run_pattern(pattern).fullmatch("/".join(parts[: len(wanted)]))):
            continue
        names, at = found.groupdict(), next(at for at, part in enumerate(wanted) if "{run}" in part)
        if wanted[at] == "{run}" and at == len(parts) - 1:  # a file where a run's folder would be
            if file.match.role not in ("curves", "scores"):
                continue
            names["run"] = file_name(file).stem
        if "group" in names:  # the folders that a wildcard matched keep groups of one name apart
            above = [part for part, glob in zip(parts[:at], wanted, strict=False) if "*" in glob]
            key = RunKey("/".join(above) or DEFAULT, names["group"], names["run"])
        else:
            above = [part for part, glob in zip(parts[:at], wanted, strict=False) if "{project}" not in glob]
            key = key_of([*above, names["run"]])
        key = replace(key, project=names.get("project", key.project))
        own = replace(file, inner=file.real_folder[len(wanted) :])
        yield PlacedRun(key, "", [own], tuple(parts[:at]), f"matched by the pattern {pattern}")


def declared_runs(files: Files) -> tuple[list[PlacedRun], Files, Files]:
    """Return the runs that files declare, the files that are left, and those of mere parents of runs."""
    runs: dict[str, PlacedRun] = {}
    by_folder: dict[Folder, PlacedRun] = {}
    declarations = [(file, declared) for file in files for declared in _by_data_set(file)]
    by_split = {file.file: _by_split(file) for file in files if file.match.runs}
    for file, declared in sorted(
        declarations, key=lambda pair: pair[0].match.role == "scores"
    ):  # an export last
        own = replace(file, match=replace(file.match, runs=()), run=declared)
        name, split = by_split[file.file].get(declared.name, ("", ""))
        found = (
            _placed(replace(own, dataset=split), replace(declared, name=name, key=""))
            if name
            else _placed(own, declared)
        )
        run = runs.setdefault(found.id, replace(found, files=[]))
        run.files.extend(found.files)
        if declared.folder_depth is not None:
            by_folder[_above(file.real_folder, declared.folder_depth)] = run
    rest, undeclared = [], [file for file in files if not file.match.runs]
    by_folder = _folders_named_by_id(undeclared, runs) | by_folder
    # slurm-7.out goes where slurm-7.err does.
    consoles = {
        (file.folder, file_name(file).stem): runs[file.match.tracked_id]
        for file in undeclared
        if file.match.tracked_id in runs
    }
    for file in undeclared:
        folder = file.real_folder if by_folder else ()
        depth = next((depth for depth in range(len(folder), -1, -1) if folder[:depth] in by_folder), None)
        if depth is not None:
            by_folder[folder[:depth]].files.append(replace(file, inner=folder[depth:]))
        elif tracked := consoles.get((file.folder, file_name(file).stem)):
            tracked.files.append(file)
        else:
            rest.append(file)
    parents = dict.fromkeys(declared.parent for _, declared in declarations)
    of_parents = [file for parent in parents if parent in runs for file in runs.pop(parent).files]
    trials = _with_experiments_meeting(with_same_trials_joined(list(runs.values())))
    return _told_apart(trials), rest, of_parents


def _told_apart(runs: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs under distinct names. The row PCA of resnet_cub.csv and vit_cub.csv is PCA_vit."""
    names = {}
    for namesakes in (own for own in map_reduce(runs, attrgetter("key")).values() if len(own) > 1):
        words = [
            file_name(run.files[0]).subject if run.files[0].match.may_sum_up else () for run in namesakes
        ]
        shared = set(words[0]).intersection(*words)
        telling = ["_".join(word for word in own if word not in shared) for own in words]
        are_telling = all_unique(telling) and 2 * sum(map(bool, map(model_in, telling))) > len(telling)
        for run, own in zip(namesakes, telling, strict=True):
            names[run.id] = f"{run.key.run}_{own}" if are_telling and own else f"{run.key.run}-{run.id[:8]}"
    return [replace(run, key=replace(run.key, run=names[run.id])) if run.id in names else run for run in runs]


def _folders_named_by_id(files: Files, runs: dict[str, PlacedRun]) -> dict[Folder, PlacedRun]:
    """Return the folders that a script named after its run's id in a tracker: out/0c2ua5wm/."""
    tracked = {run_id: run for run_id, run in runs.items() if run.is_tracked and len(run_id) >= _SHORTEST_ID}
    return {
        folder[:depth]: tracked[part]
        for folder in ({file.real_folder for file in files} if tracked else ())
        for depth, part in enumerate(folder, 1)
        if part in tracked
    }


def _with_experiments_meeting(runs: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs. Where a tracker has an experiment for each run or model, those are one group."""
    stores: dict[str, list[PlacedRun]] = defaultdict(list)
    for run in runs:
        if run.is_tracked and run.key.group != DEFAULT:
            stores[run.key.project].append(run)
    met = {}
    for project, own in stores.items():
        sizes = Counter(run.key.group for run in own)
        models = {name: model for name in sizes if (model := model_in(re.sub(r"\W", "_", name)))}
        are_lone = len(sizes) == len(own) > 2
        are_models = len(set(models.values())) > 1 and 2 * len(models) > len(sizes.keys() - {"Default"})
        if len(set(map(task_in, sizes.keys() - {"Default"}))) == 1 and (are_lone or are_models):
            opening = " ".join(longest_common_prefix(name.split() for name in models))  # Prediction using
            rivals = {name for name in sizes if name in models or (opening and name.startswith(opening))}
            for run in (run for run in own if are_lone or run.key.group in rivals):
                name = run.key.group if are_lone else f"{run.key.group}/{run.key.run}"
                met[run.id] = replace(run, key=RunKey(project, DEFAULT, name))
    return [met.get(run.id, run) for run in runs]


def _by_split(table: RecognisedFile) -> dict[str, tuple[str, str]]:
    """Return each row's model and split, if most models have several rows, as in lstm_dev and lstm_test."""
    found = {}
    for row in table.match.runs if table.match.may_sum_up else ():
        split = _SPLIT.search(row.name)
        model = row.name.replace(split[0], "") if split else row.name
        found[row.name] = model.strip("()'\" ,_-/"), split[1].lower() if split else RESULTS
    rows = Counter(model for model, _ in found.values())
    is_by_split = len(set(found.values())) == len(found) >= 2 * len(rows) > 2
    return found if is_by_split and all(rows) else {}


def _by_data_set(file: RecognisedFile) -> Sequence[DeclaredRun]:
    """Return a file's runs. Where the rows of a table are named after several data sets, each is a group."""
    runs = file.match.runs
    tasks = [task_in(run.name) for run in runs if file.match.may_sum_up and not run.group]
    if len(tasks) < len(runs) or not all(tasks) or len(set(tasks)) < 2:
        return runs
    return [replace(run, group=task) for run, task in zip(runs, tasks, strict=True)]


def _placed(file: RecognisedFile, declared: DeclaredRun) -> PlacedRun:
    group, depth, name = declared.group, declared.folder_depth, file_name(file)
    if depth is not None:
        folder = _above(file.real_folder, depth)
        run_id, group_folder = declared.id or made_id(*folder), folder[:-1]
    else:
        run_id, group_folder = declared.id or path_id([file], declared.key or declared.name), file.real_folder
        if not group and name.subject and not (declared.id or declared.owner):
            group = name.stem  # sweep_a.csv and sweep_b.csv may both have a run called 0
    run = f"{declared.owner}_{declared.name}" if declared.owner else declared.name
    own = [
        shown_name(part.removeprefix("./").replace("w/o", "wo").replace("/", "_"))
        for part in (declared.project, group, run)
        if part
    ]
    key = key_of([*_above(file.real_folder, declared.store_depth), *own])
    return PlacedRun(key, shown_name(run_id), [file], group_folder, f"named in its {file.reader} files")


def _above(folder: Folder, levels: int) -> Folder:
    return folder[: max(0, len(folder) - levels)]
