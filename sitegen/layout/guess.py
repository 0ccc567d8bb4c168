"""Guesses the runs from folders and file names, where nothing declares them. docs/layout.md has the rules."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace

from sitegen.layout.file_names import (
    FILE_WORDS,
    are_of_one_training,
    file_name,
    independent_logs,
    is_a_setting,
    is_only,
    numberless_name,
    run_words,
    subject_of,
    suffix_of,
    task_named,
    with_array_tasks,
    with_ranks,
)
from sitegen.layout.groups import merge_small_groups
from sitegen.layout.guessed import GuessedRun, sorts_by_kind
from sitegen.layout.job_logs import console_copies, with_jobs_in_their_folders
from sitegen.layout.loose_files import (
    crashed_trainings,
    first_models_results,
    is_roll_up,
    runs_named_after_files,
)
from sitegen.layout.namesakes import join_namesakes, with_folders_in_their_logs
from sitegen.layout.placement import FilesByFolder, PlacedRun, key_of, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.results_by_name import (
    with_each_models_results_joined,
    with_results_above_runs,
    with_results_in_last_stages,
)
from sitegen.layout.run_folders import (
    MAKES_A_RUN,
    RunFolders,
    find_run_folders,
    has_role,
    without_carried_over,
    without_means_of_repeats,
)
from sitegen.layout.tasks import gather_by_task, gather_repeated_comparisons, gather_repeats, split_by_task
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import Match, Tier
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT, are_models
from sitegen.readers import readers
from sitegen.readers.generic.text_log import READER as TEXT_LOG

_BY_TOOL = "a folder that its tool writes for one run"
_BY_FOLDER = "a folder with a log, metrics or scores"
_BY_NEIGHBOURS = "a folder with no metrics, whose files are named as its neighbours' are"
_BESIDE_RUNS = "named after a file, since its folder holds other runs"
_BY_FILE = "named after a file, since its folder has several logs of one kind"
_BY_CRASH = "the log of a training that died before its first step"
_BY_JOBS = "job logs in a folder of their own"
_CONFIG_FOLDERS = {"config", "configs", "conf", "cfg", "cfgs", "settings"}  # of the source, and of no run
# run_1.json, results_lr0.1.json, finetuned.json
_NO_TEST_SET = re.compile(
    r"(?i)(?:(?:results?|metrics)[-_])?"
    r"(?:(?:run|rep|repeat|trial|lr|bs|wd|dropout)[-_=]?\d|frozen|fine[-_]?tuned?|pretrained|scratch"
    r"|(?:zero|one|few)[-_]?shot|cot(?![a-z]))"
)
_CHECKPOINT = re.compile(r"(?i)(?:epoch|step|iter|ckpt|checkpoint)[-_]?\d")
_OF_AN_EPISODE = re.compile(r"(?i)episode[-_]?\d")
_MOST_TEST_SETS = 8  # of unknown names
_AS_TEXT = Match("text", remark="other files have the curves")


def guess_runs(
    files: list[RecognisedFile], known_groups: set[Folder], root_name: str
) -> tuple[list[PlacedRun], FilesByFolder]:
    """Return the runs, and the files of no run. `known_groups` are folders with declared runs in them."""
    files, carried_over = without_carried_over(with_jobs_in_their_folders(files))
    files, means = without_means_of_repeats(files)
    copies = console_copies(files)
    as_text = [
        replace(file, reader=TEXT_LOG.name, match=_AS_TEXT, console_reader=file.reader)
        if file.file in copies
        else file
        for file in files
    ]
    run_folders = find_run_folders(as_text)
    runs, others = _runs_by_folder(run_folders, known_groups, root_name)
    runs = join_namesakes(with_folders_in_their_logs(runs), others)
    runs = with_results_in_last_stages(with_each_models_results_joined(runs), others)
    runs = with_results_above_runs(runs, others, root_name)
    gather_repeats(runs, run_folders.groups)
    gather_repeated_comparisons(runs, run_folders.groups)
    merge_small_groups(runs, others, run_folders.groups)
    gather_by_task(runs, run_folders.groups)
    split_by_task(runs, run_folders.groups)
    placed = []
    for run in runs:
        own = [_as_read(file, copies.get(file.file)) for file in run.files]
        key = key_of([*_joined_settings(run.group), run.name or root_name])
        placed.append(PlacedRun(key, path_id(own), own, run.group, run.reason, is_guess=True))
    for file in carried_over + means:
        others[file.folder].append(file)
    return placed, others


def _as_read(file: RecognisedFile, original: RecognisedFile | None) -> RecognisedFile:
    """Return a console log with its own reader again. In a run, it may add settings and scores."""
    return replace(file, reader=original.reader, match=original.match) if original else file


def _runs_by_folder(
    run_folders: RunFolders, known_groups: set[Folder], root_name: str
) -> tuple[list[GuessedRun], FilesByFolder]:
    """Return the runs, each in the group of the folder above it, and the files of no run.

    g/a/metrics.csv   the run a, for its log
    g/b/metrics.csv   the run b even if that cannot be read, since it is named like a's
    g/big.csv         the run big: g holds runs, so it is none itself
    g/config.yaml     no run's
    """
    by_folder, declared = run_folders.files, run_folders.declared_runs
    certain = {
        folder for folder, files in by_folder.items() if folder in declared or has_role(files, *MAKES_A_RUN)
    }
    groups = run_folders.groups | {folder[:depth] for folder in certain for depth in range(len(folder))}
    groups |= {folder[:depth] for folder in known_groups for depth in range(len(folder) + 1)}
    usual = {
        place for folder in certain - groups for file in by_folder[folder] for place in _places(folder, file)
    }
    children: dict[Folder, set[str]] = defaultdict(set)
    for folder in certain - {()}:
        children[folder[:-1]].add(folder[-1])
    neighbours = Counter(folder[:-1] for folder in certain - groups)
    above_groups = {folder[:-1] for folder in groups if folder}
    above_groups |= {folder[:-1] for folder in certain - declared - groups if _is_several(by_folder[folder])}
    result_folders, with_side_logs = _result_folders(by_folder), _with_side_logs(by_folder)
    runs: dict[Folder, GuessedRun] = {}
    others: FilesByFolder = defaultdict(list)

    def add(path: Folder, files: list[RecognisedFile], reason: str, is_file: bool = False) -> None:
        name = "".join(_joined_settings(path)[-1:])
        group_folder = path[: max(0, len(path) - name.count("/") - 1)]
        run = runs.setdefault(path, GuessedRun(group_folder, name, [], reason, is_file))
        run.files += files
        if not is_file:
            run.reason, run.is_file = reason, False

    for folder, files in sorted(by_folder.items()):
        files = with_ranks(with_array_tasks(files))
        is_several = (_is_several(files) and folder not in with_side_logs) or folder in result_folders
        if folder in groups or (folder not in declared and is_several):
            named = runs_named_after_files(folder, files, children[folder], folder in groups, root_name)
            others[folder] += named.pop("", [])
            for name, own in named.items():
                add((*folder, name), own, _BESIDE_RUNS if folder in groups else _BY_FILE, is_file=True)
        elif folder and folder[:-1] in above_groups and neighbours[folder[:-1]] <= 2 and _are_jobs(files):
            add((*folder, file_name(files[0]).stem), files, _BY_JOBS, is_file=True)
        elif folder in certain:
            add(folder, files, _BY_TOOL if folder in declared else _BY_FOLDER)
        elif crashed := _crashed_in(folder, files, bool(certain)):
            for path, own in crashed.items():
                add(path, own, _BY_CRASH, is_file=path != folder)
            taken = {file.file for own in crashed.values() for file in own}
            others[folder] += [file for file in files if file.file not in taken]
        elif any(file.match.role != "note" and not usual.isdisjoint(_places(folder, file)) for file in files):
            add(folder, files, _BY_NEIGHBOURS)
        else:
            others[folder] += files
    return list(runs.values()), others


def _crashed_in(folder: Folder, files: list[RecognisedFile], has_other_runs: bool) -> FilesByFolder:
    """Return by path the runs that left only an error. Beside other runs, slurm_logs/ is about those."""
    named = {} if has_other_runs and sorts_by_kind("".join(folder[-1:])) else crashed_trainings(files)
    return {folder: files} if len(named) == 1 else {(*folder, name): own for name, own in named.items()}


def _places(folder: Folder, file: RecognisedFile) -> list[Folder]:
    """Return what a file has in common with its like in other runs: cnn/*/args.yaml, */left/args.yaml."""
    name = numberless_name(file)
    if folder and folder[-1].lower() in _CONFIG_FOLDERS:
        return []
    places = [(*folder[:-1], "/", name)]
    if len(folder) > 1 and not any(map(sorts_by_kind, folder[-2:])):
        places.append((*folder[:-2], "/", folder[-1], name))
    return places


def _is_several(files: list[RecognisedFile]) -> bool:
    if has_role(files, "curves", "scores", "status"):
        return independent_logs(files)
    return len({file.match.signature or file.file for file in files if file.match.role == "gpu"}) > 1


def _with_side_logs(by_folder: FilesByFolder) -> set[Folder]:
    """Return the folders with a main log or result, and other logs that such folders all call the same.

    metrics_reeval.csv beside metrics.csv names no run if the next folder has both. With no config in it, a
    seed's or a task's folder may hold several runs all the same.
    """
    sides = {}
    for folder, files in by_folder.items():
        unnamed = {file.match.role for file in files if not file_name(file).subject}
        is_named = folder and not (
            task_in(folder[-1]) or REPEAT.fullmatch(folder[-1]) or folder[-1].isdigit()
        )
        if unnamed & {"curves", "scores"} and ("config" in unnamed or is_named) and len(files) > 1:
            sides[folder] = {file_name(file).subject for file in files if file.match.role == "curves"} - {()}
    uses = Counter(subject for own in sides.values() for subject in own)
    return {
        folder
        for folder, own in sides.items()
        if own and all(uses[subject] > 1 and not model_in("_".join(subject)) for subject in own)
    }


def _result_folders(by_folder: FilesByFolder) -> set[Folder]:
    """Return the folders with a result file or log for each model: results/bert.json, results/cnn.json.

    Files named after splits or tasks, or called the same in several folders, are one model's test sets.
    So are a few beside one that names nothing but a split, as test.csv does. Models and seeds never are.
    """
    subjects = {
        folder: {
            (_less_its_folder(name.subject, folder), name.job)
            for file in files
            for name in [file_name(file)]
            if _is_freely_named_result(file) or _is_named_log(file)
            if name.job or not (is_roll_up(file) or _is_a_test_set(file))
        }
        for folder, files in by_folder.items()
        if has_role(files, "scores") and not _are_splits_of_one_run(files)
        if not has_role([file for file in files if not _is_named_log(file)], "curves", "status")
        if _are_configs_named_like_results(files)
    }
    uses = Counter((folder[:-1], subject) for folder, own in subjects.items() if folder for subject in own)
    several = {folder for folder, own in subjects.items() if len(own) > 1}
    found = {
        folder
        for folder, own in subjects.items()
        if (folder in several and all(uses[folder[:-1], subject] <= 1 or not folder for subject in own))
        or len({seed for subject, _ in own for seed in REPEAT.findall(" ".join(subject))}) > 1
        or (folder in several and _holds_no_test_sets(folder, by_folder[folder]))
        or _are_of_several_models(by_folder[folder])
        or (first_models_results(by_folder[folder]) and not has_role(by_folder[folder], "curves"))
    }
    # Beside three or more such folders, one that repeats another's names is a further ablation.
    siblings = Counter(folder[:-1] for folder in found)
    found |= {folder for folder in several if siblings[folder[:-1]] > 2}
    found -= {folder for folder in found if are_of_one_training(by_folder[folder])}
    found |= _of_several_methods(by_folder)
    return found | {folder for folder, files in by_folder.items() if _has_a_history_among_results(files)}


def _holds_no_test_sets(folder: Folder, files: list[RecognisedFile]) -> bool:
    """Return whether a folder is itself named after a data set, or its files after repeats or settings."""
    name = "".join(folder[-1:])
    is_a_task = is_only(task_named(name, files), name) and not has_role(files, "config")
    return is_a_task or all(_NO_TEST_SET.match(file_name(file).stem) for file in files)


def _are_configs_named_like_results(files: list[RecognisedFile]) -> bool:
    """Return whether a folder has no config of its own, but at most big_params.json for big_metrics.json."""
    configs, results = (
        {frozenset(file_name(file).subject) - FILE_WORDS for file in files if file.match.role == role}
        for role in ("config", "scores")
    )
    return all(configs) and configs <= results


def _less_its_folder(subject: tuple[str, ...], folder: Folder) -> tuple[str, ...]:
    """Return ("news",) for big/big_news_acc.csv."""
    own = subject_of("".join(folder[-1:]))
    return subject[len(own) :] if subject[: len(own)] == own else subject


def _has_a_history_among_results(files: list[RecognisedFile]) -> bool:
    """Return whether only some models' result files hold a history: mlp_metrics.json, svm_metrics.json."""
    results = [file for file in files if file.match.role in ("curves", "scores")]
    if not (has_role(results, "curves") and has_role(results, "scores")) or has_role(files, "config"):
        return False
    if _are_named_unlike(results):
        return True
    models = {file: model_in(file_name(file).stem) for file in results}
    trained = {model for file, model in models.items() if file.match.role == "curves"}
    return "" not in trained and bool(set(models.values()) - trained - {"", "baseline"})


def _are_named_unlike(results: list[RecognisedFile]) -> bool:
    """Return whether each history has a name of its own, and several results have a model's that it lacks."""
    logs = [set(run_words(file)) - FILE_WORDS for file in results if file.match.role == "curves"]
    scored = {file_name(file).subject for file in results if _is_freely_named_result(file)}
    others = [own for own in scored if are_models(["_".join(own)]) and set().union(*logs).isdisjoint(own)]
    return all(logs) and len(others) > 1


def _is_freely_named_result(file: RecognisedFile) -> bool:
    if file.match.role != "scores":
        return False
    tier = readers()[file.reader].tier
    is_printed, name = tier is Tier.TEXT or file.precedence == "console_fallback", file_name(file)
    # ours_eval.txt may be a model's, but test_news.txt and eval_step500.txt are likelier of one run.
    may_be_a_model = not name.split or (name.split.startswith("eval") and not _CHECKPOINT.search(name.stem))
    is_in_no_run = file.inner in ((), file.folder) and sorts_by_kind("".join(file.folder[-1:]))
    may_be_a_model |= is_in_no_run and not name.stem.lower().startswith(name.split)  # logs/ours_test.log
    if _OF_AN_EPISODE.match(name.stem):
        return False
    return tier is Tier.GENERAL or (may_be_a_model if is_printed else bool(file.match.results))


def _is_a_test_set(file: RecognisedFile) -> bool:
    """Return whether results are named after a task. A whole log of that name is another training's."""
    return all(map(task_in, file_name(file).subject)) and suffix_of(file) not in ("log", "out")


def _is_named_log(file: RecognisedFile) -> bool:
    """Return whether a printed log is named after a model, as lstm.log is."""
    return file.precedence == "console_fallback" and bool(model_in(file_name(file).stem))


def _are_of_several_models(files: list[RecognisedFile]) -> bool:
    models = {model_in(file_name(file).stem) for file in files if file.match.role == "scores"}
    return len(models - {""}) > 1


def _of_several_methods(by_folder: FilesByFolder) -> set[Folder]:
    """Return the folders whose results each say that they are of another model, and are no test sets."""
    stating = [file for files in by_folder.values() for file in files if file.match.method]
    uses = Counter(file_name(file).stem for file in stating)
    methods: dict[Folder, set[str]] = defaultdict(set)
    for file in stating:
        name = file_name(file)
        if name.subject and uses[name.stem] == 1 and not task_in(name.stem):
            methods[file.folder].add(file.match.method)
    return {
        folder
        for folder, own in methods.items()
        if len(own) > 1
        if all(file.match.method for file in by_folder.get(folder, []) if file.match.role == "curves")
    }


def _are_splits_of_one_run(files: list[RecognisedFile]) -> bool:
    names = [file_name(file) for file in files if file.match.role == "scores"]
    has_bare_split = any(name.split and not (name.subject or name.job) for name in names)
    return has_bare_split and len({name.subject for name in names}) <= _MOST_TEST_SETS


def _are_jobs(files: list[RecognisedFile]) -> bool:
    """Return whether a folder has nothing but the logs of several jobs."""
    jobs = {file_name(file).job for file in files}
    return None not in jobs and len(jobs) > 2 and has_role(files, "curves")


def _joined_settings(parts: Folder) -> list[str]:
    """Return the names in a path. Nested folders of settings make one name."""
    names: list[str] = []
    for part in parts:
        if names and is_a_setting(part) and is_a_setting(names[-1].rpartition("/")[2]):
            names[-1] += f"/{part}"
        else:
            names.append(part)
    return names
