"""Keeps apart the runs of different data sets, tasks or stages, as far as their names tell."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from sitegen.layout.file_names import SPLIT_WORDS, is_only, task_named
from sitegen.layout.groups import is_repeat
from sitegen.layout.guessed import GuessedRun, sorts_by_kind
from sitegen.layout.run_folders import has_role
from sitegen.model.metrics import words_of
from sitegen.model.well_known import model_in, plain, task_in
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT, are_variants

_STAGE = re.compile(
    r"pre[-_]?train(?:ing)?|fine[-_]?tun(?:e|ing)|(?:stage|phase)[-_]?\d"
    r"|autoencoder|classif(?:ier|ication)|regress(?:or|ion)|segmentation|detect(?:or|ion)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:task|dataset)\d+")
_REPEAT = re.compile(r"(?:seed|fold|rep|repeat)[-_=]?\d+|\d", re.IGNORECASE)
# results_seed1, run_2, 42. A bare seed1 merges with its siblings as it is.
_NAMED_REPEAT = re.compile(
    r"(?:(?P<study>.+)[-_](?=seed|fold|rep)|(?=run|rep|\d))(?P<repeat>(?:(?:seed|fold|run|rep|repeat)[-_=]?)?\d{1,5})",
    re.IGNORECASE,
)
_Frame = tuple[str, str]  # what stands before and after the task in a name


def split_by_task(runs: list[GuessedRun], fixed: set[Folder]) -> None:
    """Give each task or stage a group, where most runs of a group are named after one and those differ.

    g/vgg_mnist, g/vgg_cifar10     the run vgg_mnist of the group g/mnist, and so on
    g/vgg/mnist, g/vgg/cifar10     the run vgg of the group g/mnist, where it meets g/resnet/mnist
    g/vgg/mnist_seed1              the run vgg/mnist_seed1 of that group, if it meets any
    """
    by_group: dict[Folder, list[GuessedRun]] = defaultdict(list)
    for run in runs:
        by_group[run.group].append(run)
    test_sets = _test_sets(runs)
    owners = Counter((run.group[:-1], run.name) for run in runs)
    for group, own in by_group.items():
        tested = {run: plain(run.name) for run in own if run in test_sets}
        tasks = {} if group in fixed else tested or _tasks(own)
        if not tested and (2 * len(tasks) <= len(own) or len(set(tasks.values())) == 1):
            continue
        for run, task in tasks.items():
            has_owner = group and not sorts_by_kind(group[-1])
            if has_owner and (tested or is_only(task, run.name)):
                run.group, run.name = (*group[:-1], run.name if tested else task), group[-1]
            elif has_owner and owners[group[:-1], run.name] > 1 and is_only(task, REPEAT.sub("", run.name)):
                run.group, run.name = (*group[:-1], task), f"{group[-1]}/{run.name}"
            else:
                run.group = (*group, task)
            run.reason += f", in a group for {task}, since the runs beside it are of other tasks"


def _test_sets(runs: list[GuessedRun]) -> set[GuessedRun]:
    """Return the results named after what several models were tested on: a/news_test, b/news_test."""
    cousins: dict[Folder, list[GuessedRun]] = defaultdict(list)
    for run in runs:
        if run.group and not sorts_by_kind(run.group[-1]) and not has_role(run.files, "curves"):
            cousins[run.group[:-1]].append(run)
    found = set()
    for own in cousins.values():
        recurring = [name for name, count in Counter(run.name for run in own).items() if count > 1]
        tested = [
            name for name in recurring if SPLIT_WORDS.intersection(words_of(name)) and not model_in(name)
        ]
        # Beside scratch/, imagenet/ says what a model started from.
        known = {task for name in recurring if is_only(task := task_in(name), name)} - {"imagenet", "coco"}
        has_known = known and not any(model_in(name) or are_variants([name]) for name in recurring)
        if len(recurring) > 1 and (has_known or 2 * len(tested) > len(recurring)):
            found |= {run for run in own if run.name in recurring}
    return found


def gather_by_task(runs: list[GuessedRun], fixed: set[Folder]) -> None:
    """Make one group of a task's folders, where each lies in a model's folder or holds only repeats.

    g/ppo/hopper/seed0, g/sac/hopper/seed0     the runs ppo/seed0 and sac/seed0 of the group g/hopper
    """
    by_task: dict[Folder, list[GuessedRun]] = defaultdict(list)
    for run in runs:
        if len(run.group) > 1 and run.group not in fixed and task_named(run.group[-1], run.files):
            by_task[*run.group[:-2], run.group[-1]].append(run)
    for group, own in by_task.items():
        owners = {run.group[-2] for run in own}
        are_models = len(set(map(model_in, owners)) - {""}) > 1
        if len(owners) > 1 and (are_models or all(is_repeat(run, run.group[-1]) for run in own)):
            for run in own:
                run.group, run.name = group, f"{run.group[-2]}/{run.name}"
                run.reason += ", moved to meet the other runs of its task"


def gather_repeats(runs: list[GuessedRun], fixed: set[Folder]) -> None:
    """Make one group of the like folders of each repeat: 1/maze/ppo is ppo/rep1 in maze."""
    for depth in range(max((len(run.group) for run in runs), default=0) - 1):
        alike: dict[Folder, list[GuessedRun]] = defaultdict(list)
        for run in runs:
            is_above_a_group = not all(map(sorts_by_kind, run.group[depth + 1 :]))  # unlike seed0/logs/
            if is_above_a_group and run.group not in fixed and _REPEAT.fullmatch(run.group[depth]):
                alike[*run.group[:depth], *run.group[depth + 1 :]].append(run)
        for group, own in alike.items():
            repeats = {run.group[depth] for run in own}
            is_count = repeats == set(map(str, range(len(repeats)))) or not any(map(str.isdigit, repeats))
            if is_count and len({run.name for run in own}) * 2 <= len(own) + 1 and len(repeats) > 1:
                for run in own:
                    repeat = "rep" * run.group[depth].isdigit() + run.group[depth]
                    run.group, run.name = group, f"{run.name}/{repeat}"
                    run.reason += ", moved to meet its repeats"


def gather_repeated_comparisons(runs: list[GuessedRun], fixed: set[Folder]) -> None:
    """Make one group of the folders that each compare the same runs: a_seed1/cnn is cnn/seed1 in a."""
    alike: dict[Folder, dict[str, list[GuessedRun]]] = defaultdict(lambda: defaultdict(list))
    seeded = {run.group[:-1] for run in runs if run.group[-1:] == ("42",)}  # so its siblings are seeds too
    for run in runs:
        found = _NAMED_REPEAT.fullmatch("".join(run.group[-1:]))
        found = None if found and found["repeat"].isdigit() and run.group[:-1] not in seeded else found
        if found and run.group not in fixed and not is_repeat(run, run.group[-1]):
            alike[*run.group[:-1], *filter(None, [found["study"]])][found["repeat"]].append(run)
    for group, repeats in alike.items():
        names = Counter(run.name for own in repeats.values() for run in own)
        recurring = [name for name, count in names.items() if count > 1 and task_in(name) != plain(name)]
        if 2 * len(recurring) > max(2, len(names)):
            for repeat, own in repeats.items():
                for run in own:
                    run.group, run.name = group, f"{run.name}/{repeat}"
                    run.reason += ", moved to meet its repeats"


def _tasks(runs: list[GuessedRun]) -> dict[GuessedRun, str]:
    """Return the task of each run that has one: a recorded or well-known name, or a word in such a place."""
    stages = {run: run.name.partition("/")[0] for run in runs}
    if all(map(_STAGE.fullmatch, stages.values())):
        return {run: plain(stage) for run, stage in stages.items()}
    tasks = {run: task for run in runs if (task := _recorded_task(run) or task_in(run.name))}
    frames: dict[_Frame, set[str]] = defaultdict(set)
    for run, task in tasks.items():
        frames[_frame(run.name, task)].add(task)
    named = set(tasks.values())
    is_unsure = len(tasks) < len(runs) or all(map(_NUMBERED.fullmatch, named))
    if is_unsure and len(frames) == len(tasks) == len(named) > 1:
        return {}  # nothing recurs: task1_baseline and task2_dropout only count exercises
    stand_ins = {run: found for run in runs if run not in tasks and (found := _stand_in(run.name, frames))}
    uses: dict[str, set[_Frame]] = defaultdict(set)
    for word, frame in stand_ins.values():
        uses[word].add(frame)
    return tasks | {
        run: word for run, (word, frame) in stand_ins.items() if len(frames[frame]) > 1 or len(uses[word]) > 1
    }


def _recorded_task(run: GuessedRun) -> str:
    """Return the data set that a run's files give as a setting, if its name has it too."""
    recorded = {plain(file.match.data_set) for file in run.files} - {""}
    return next((task for task in sorted(recorded) if _frame(run.name, task) != (run.name, "")), "")


def _frame(name: str, task: str) -> _Frame:
    found = re.search(rf"(?<![a-z]){'[-_]?'.join(map(re.escape, task))}(?![a-z])", name, re.IGNORECASE)
    return (name[: found.start()], name[found.end() :]) if found else (name, "")


def _stand_in(name: str, frames: dict[_Frame, set[str]]) -> tuple[str, _Frame] | None:
    """Return the word that stands where another name has its task: birds in vgg_birds, beside vgg_mnist."""
    for word in re.finditer(r"[A-Za-z][A-Za-z\d]*", name):
        if (frame := (name[: word.start()], name[word.end() :])) in frames:
            return word[0].lower(), frame
    return None
