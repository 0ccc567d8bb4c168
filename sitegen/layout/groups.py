"""Brings together the runs, and the parts of runs, that their folders keep apart."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

from sitegen.layout.file_names import FILE_WORDS, file_name, is_only, numberless_name, subject_of, task_named
from sitegen.layout.placement import FilesByFolder
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.run_folders import STAMP, VERSION, has_role, is_loggers_folder
from sitegen.model.well_known import model_in, plain, task_in
from sitegen.parsing.conventions import Folder
from sitegen.storage.file import plain_name

_MAX_REPEATS = 10  # a folder with more runs than this is an experiment, unless they are seeds
_MAX_KINDS = 12  # of file in one place, which are compared in pairs
# Folders that sort files by kind, and may each hold something of every run.
_KIND = re.compile(
    r"(?:saved_|trained_)?models?|checkpoints?|ckpts?|configs?|out|eval(?:s|uations?)?|train(?:ing)?|test"
    r"|experiments|saves?"
    r"|(?:(?:train|training|eval|evaluation|test|final|slurm|exp|experiment|model|run|tensorboard|tb|csv)[-_])?"
    r"(?:logs?|results|outputs|metrics|scores|histor(?:y|ies)|reports|stats|curves|loss(?:es)?|acc(?:uracy|uracies)?)",
    re.IGNORECASE,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_SETTING = re.compile(r"(?:lr|wd|bs|batch(?:_size)?|dropout|learning_rate)[-_=]?\d[\d.e-]*", re.IGNORECASE)
_SEED = re.compile(r"(?:seed|fold)[-_=]?\d+", re.IGNORECASE)
# seed0, fold_3, version_12, 42, 21-36-28, run_2026-12-25_12-15-57
_REPEAT = re.compile(
    rf"(?:seed|fold|version|rep|repeat|run|trial|s)[-_=]?\d+|\d{{1,5}}|(?:{_DATE.pattern}/)?\d\d-\d\d-\d\d"
    rf"|(?:(?:run|exp|train|logs?)[-_])?(?:{STAMP.pattern})|latest",
    re.IGNORECASE,
)
# Folders that sort the methods of one comparison
_FAMILY = re.compile(
    r"(?:baseline|proposed|our|[md]l|classic(?:al)?|traditional|(?:deep|machine)(?:[-_ ]?learning)?|neural"
    r"|transformer)s?(?:[-_ ](?:models|methods|ml))?",
    re.IGNORECASE,
)
_NUMBERED_WORD = re.compile(r"[a-z]+(?=[-_]?\d)")
_NUMBERED_RUN = re.compile(r"[a-z]+[-_](?:run|rep)[-_]?\d\d?(?:_\d{5,})?")  # moe_run1_8812345


@dataclass(eq=False)
class GuessedRun:
    group: Folder
    name: str  # empty if the tree itself is the run
    files: list[RecognisedFile]
    reason: str
    is_file: bool = False  # it is named after a file

    @property
    def subject(self) -> tuple[str, ...]:
        return subject_of(self.name.lower())

    @property
    def marks(self) -> set[str]:
        """Return what it logs. Runs that share none of this are of different experiments."""
        marks: set[str] = set()
        for file in self.files:
            if file.match.role == "curves":
                marks |= file.match.signature or set(file.match.first_metrics) or {file.reader}
            elif self.is_file and file.match.results:
                marks |= {name for name, _ in file.match.results}
            elif file.match.role == "scores" or file.match.run_depth is not None:
                marks.add(numberless_name(file) if file_name(file).job else plain_name(file.file))
        return marks


def join_namesakes(runs: list[GuessedRun], others: FilesByFolder) -> list[GuessedRun]:
    """Return the runs, with those of one name in folders that sort files by kind made one.

    logs/big.log, results/big_history.csv, tensorboard/big/ and configs/big.yaml are one run. Since those
    folders hold the same runs, logs/small.log joins its group too.
    """
    namesakes: dict[object, list[GuessedRun]] = defaultdict(list)
    for run in sorted(
        runs, key=lambda run: (not has_role(run.files, "curves"), run.is_file, -len(run.group))
    ):
        if run.subject and (_without_kinds(run.group) or not VERSION.fullmatch(run.name)):
            namesakes[_without_kinds(run.group), run.subject].append(run)
    joined: set[GuessedRun] = set()
    moves: dict[Folder, Folder] = {}

    def join(main: GuessedRun, twin: GuessedRun) -> None:
        if twin.group != main.group:
            moves.setdefault(twin.group, main.group)
        if main.is_file and (twin.group != main.group or has_role(twin.files, "curves")):
            main.name = min(main, twin, key=lambda run: (-len(_words(run)), len(run.name))).name
        main.files += twin.files
        joined.add(twin)

    for main, *twins in namesakes.values():
        for twin in twins:
            if twin.group != main.group and _logs(main).isdisjoint(_logs(twin)):
                join(main, twin)
    _give_by_name(others, namesakes)
    for main, twin in _near_namesakes(
        [run for own in namesakes.values() for run in own if run not in joined]
    ):
        is_beside = twin.is_file and twin.group == main.group and not has_role(twin.files, "curves")
        if joined.isdisjoint((main, twin)) and (is_beside or _logs(main).isdisjoint(_logs(twin))):
            join(main, twin)
    return _moved([run for run in runs if run not in joined], moves)


def with_folders_in_their_logs(runs: list[GuessedRun]) -> list[GuessedRun]:
    """Return the runs, where ppo.txt or results/ppo/ has taken in the only run below another ppo/."""
    sizes = Counter(run.group[:depth] for run in runs for depth in range(len(run.group) + 1))
    results = [
        run for run in runs if not has_role(run.files, "curves") and _without_kinds(run.group) != run.group
    ]
    apart = {(*_without_kinds(run.group), run.name): run for run in results}
    logs = {(*run.group, run.name): run for run in runs if run.is_file}
    kept = []
    for run in runs:
        log = logs.get(run.group) or (
            apart.get(_without_kinds(run.group)) if has_role(run.files, "curves") else None
        )
        if log and sizes[run.group] == 1 and _logs(log).isdisjoint(_logs(run)):
            log.files += run.files
        else:
            kept.append(run)
    return kept


def _moved(runs: list[GuessedRun], moves: dict[Folder, Folder]) -> list[GuessedRun]:
    """Return the runs, each in the group that its neighbours have joined, if its name is free there."""
    taken = {(run.group, run.name) for run in runs}
    for run in runs:
        if run.group in moves and moves[run.group] not in moves and (moves[run.group], run.name) not in taken:
            run.group = moves[run.group]
            taken.add((run.group, run.name))
    return runs


def _give_by_name(others: FilesByFolder, namesakes: dict[object, list[GuessedRun]]) -> None:
    """Move each config and silent log to the run that it, or its folder, is named after."""
    for folder, files in others.items():
        for file in [file for file in files if file.match.role in ("config", "text")]:
            name = file_name(file)
            by_file = _without_kinds(folder), subject_of(name.stem.lower().replace("best_params", ""))
            by_folder = _without_kinds(folder[:-1]), subject_of("".join(folder[-1:]).lower())
            if found := namesakes.get(by_file) or namesakes.get(by_folder):
                found[0].files.append(file)
                files.remove(file)


def _near_namesakes(runs: list[GuessedRun]) -> Iterator[tuple[GuessedRun, GuessedRun]]:
    """Yield the runs of different kinds of file whose names agree, but for words that a whole kind has.

    logs/cnn_fed.log and logs/rnn_fed.log go with metrics/cnn.csv and metrics/rnn.csv.
    """
    places: dict[Folder, dict[object, list[GuessedRun]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        readers = frozenset(file.reader for file in run.files if file.match.role == "curves")
        places[_without_kinds(run.group)][run.group, readers].append(run)
    for kinds in places.values():
        for ours, theirs in combinations(kinds.values(), 2) if len(kinds) <= _MAX_KINDS else ():
            whole = _by_words(ours, set())
            are_logs = has_role(theirs[0].files, "curves")  # a run has one, but may have several results
            for twin in _by_words(theirs, set()).values() if are_logs else theirs:
                if (words := frozenset(_words(twin))) and words in whole:
                    yield whole[words], twin
            telling, other = (_by_words(own, set.intersection(*map(_words, own))) for own in (ours, theirs))
            pairs = [(telling[words], other[words]) for words in telling if words in other]
            is_the_rule = 2 * len(pairs) > max(2, min(len(telling), len(other)))  # and no coincidence
            for main, twin in pairs if is_the_rule else ():
                if _words(main) < _words(twin) or _words(twin) < _words(main):  # unlike a_adam and a_sgd
                    yield main, twin


def _words(run: GuessedRun) -> set[str]:
    """Return the words of a run's name, less its time and those that say what a file is."""
    subject = subject_of(STAMP.sub("_", run.name).lower())
    numbers = [word for word in reversed(subject) if word.isdigit()]  # in order: 96_336 is not 336_96
    words = {*subject}.difference(numbers) | {f"{place} {number}" for place, number in enumerate(numbers)}
    return words - FILE_WORDS if run.is_file else words


def _by_words(runs: list[GuessedRun], ignored: set[str]) -> dict[frozenset[str], GuessedRun]:
    """Return the runs that the words of their names tell apart."""
    words = [frozenset(_words(run) - ignored) for run in runs]
    uses = Counter(words)
    return {own: run for own, run in zip(words, runs, strict=True) if uses[own] == 1}


def _without_kinds(folder: Folder) -> Folder:
    return tuple(part for part in folder if not sorts_by_kind(part))


def sorts_by_kind(folder_name: str) -> bool:
    return bool(_KIND.fullmatch(folder_name)) or is_loggers_folder(folder_name)


def _logs(run: GuessedRun) -> set[object]:
    """Return the kinds of its logs and results. Two runs that have one in common are not halves of one."""
    return {
        (file.reader, file.match.signature) for file in run.files if file.match.role in ("curves", "scores")
    }


def merge_small_groups(runs: list[GuessedRun], others: FilesByFolder, fixed: set[Folder]) -> None:
    """Move runs to the group above, where their own folder is one setting's and no experiment's.

    a/model/, b/net/, c/x/, c/y/   the runs a/model, b/net, c/x and c/y: most of the folders hold just one
    a/seed0/, a/seed1/, b/seed0/   the runs a/seed0, a/seed1 and b/seed0: the names only count repeats
    ppo/a/, ppo/b/, sac/c/         the runs ppo/a, ppo/b and sac/c: the folders are named after models
    ours/, baselines/a/, …/b/      the runs ours, baselines/a and baselines/b: the folder sorts methods
    exp1/, exp2/, more/exp3/       the runs exp1, exp2 and more/exp3: they are named alike

    Only folders whose runs log much the same merge.
    """
    below: dict[Folder, dict[str, list[GuessedRun]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for depth in range(len(run.group) + 1):
            below[run.group[:depth]]["".join(run.group[depth : depth + 1])].append(run)
    fixed = {folder[:depth] for folder in fixed for depth in range(len(folder) + 1)}
    unowned: dict[Folder, list[Folder]] = defaultdict(list)
    for folder in others:
        for depth in range(len(folder) + 1):
            unowned[folder[:depth]].append(folder)
    for parent in sorted(below, key=len, reverse=True):
        inner_paths = Counter(_inner_path(parent, own) for own in below[parent].values())
        # cnn_mnist/ beside mlp_mnist/ is a model's folder. Alone in its task, it is an experiment's.
        tasks = {name: _task_of(name, own) for name, own in below[parent].items() if name}
        uses = Counter(tasks.values())
        small = {
            name: below[parent][name]
            for name, task in tasks.items()
            if not task or (uses[task] > 1 and not is_only(task, name)) or _is_one_start(below[parent][name])
            if (*parent, name) not in fixed and _is_small(parent, name, below[parent][name], inner_paths)
        }
        repeated = {name: own for name, own in small.items() if _are_one_entry(own, name)}
        seeds = {name: own for name, own in small.items() if _SEED.fullmatch(name)}
        beside = below[parent].get("", [])
        merging = _alike(repeated | seeds | _strays(small, beside), beside) | _alike(
            _of_models(parent, below[parent], fixed), []
        )
        merging |= _alike({name: own for name, own in small.items() if _FAMILY.fullmatch(name)}, beside)
        alike = _alike(small, [])
        lone = [own[0].name for own in alike.values() if len(own) == 1]
        if len(lone) > 1 and 2 * len(lone) > len(alike):
            merging |= alike
        if parent and len(below[parent]) == 1 < len(below[parent[:-1]]):
            merging |= {name: own for name, own in repeated.items() if _is_within(parent[-1], name, own)}
        merging |= _left_behind(parent, below[parent], merging, fixed)
        has_one_name = len(set(lone)) == 1
        for name, own in merging.items():
            is_its_folder = len(own) == 1 and not _DATE.fullmatch(name) and (has_one_name or name in repeated)
            _move_up(parent, name, own, is_its_folder, [others[folder] for folder in unowned[*parent, name]])


def _is_one_start(runs: list[GuessedRun]) -> bool:
    """Return whether all that a folder holds is such as lightning_logs/version_0."""
    is_nameless = VERSION.fullmatch(runs[0].name) or STAMP.fullmatch(runs[0].name)
    return len(runs) == 1 and bool(is_nameless) and is_loggers_folder(runs[0].group[-1])


def _is_within(owner: str, only_folder: str, runs: list[GuessedRun]) -> bool:
    """Return whether the only folder in another is no experiment: cnn/lr0.1/ or ours/2026-03-01/."""
    if _DATE.fullmatch(only_folder):
        return not sorts_by_kind(owner) and runs[0].group[-1] == only_folder
    return bool(_SETTING.fullmatch(only_folder) and model_in(owner))


def _strays(folders: dict[str, list[GuessedRun]], beside: list[GuessedRun]) -> dict[str, list[GuessedRun]]:
    """Return the folders whose runs are numbered as those beside them, or that hold one run as they do."""

    def logs(runs: Iterable[GuessedRun]) -> set[str]:
        return {plain_name(file.file) for run in runs for file in run.files if file.match.role == "curves"}

    forms, usual = Counter(map(_form, beside)), logs(run for run in beside if not run.is_file)
    return {
        name: own
        for name, own in folders.items()
        if all(forms[_form(run)] > 1 for run in own)
        or (len(own) == 1 and not own[0].is_file and sum(not run.is_file for run in beside) > 1)
        or (all(run.is_file for run in own) and usual & logs(own))
    }


def _left_behind(
    parent: Folder,
    folders: dict[str, list[GuessedRun]],
    merging: dict[str, list[GuessedRun]],
    fixed: set[Folder],
) -> dict[str, list[GuessedRun]]:
    """Return the folders whose runs are named as those of most of their siblings, which merge."""
    forms = {_opening(run) for own in merging.values() for run in own}
    rest = {
        name: [run for run in own if run.group == (*parent, name)]
        for name, own in folders.items()
        if name and name not in merging and (*parent, name) not in fixed and not _task_of(name, own)
    }
    alike = {
        name: own for name, own in rest.items() if 2 * sum(_opening(run) in forms for run in own) > len(own)
    }
    return _alike(alike, [run for own in merging.values() for run in own]) if len(merging) > len(rest) else {}


def _opening(run: GuessedRun) -> str:
    """Return the word by which a run is numbered, as fold is for fold_2_again, or else its name."""
    return found[0] if (found := _NUMBERED_WORD.match(run.name.lower())) else run.name


def _form(run: GuessedRun) -> object:
    """Return the numbered word that a run's name begins with, less its number, and the run's task."""
    found = _NUMBERED_WORD.match(run.name.lower())
    return (found[0], task_in(run.name[found.end() :])) if found and not _REPEAT.fullmatch(run.name) else run


def _of_models(
    parent: Folder, folders: dict[str, list[GuessedRun]], fixed: set[Folder]
) -> dict[str, list[GuessedRun]]:
    """Return the folders that each hold the runs of a model or setting, if most are named after one."""
    flat = {
        name: own
        for name, own in folders.items()
        if name and (*parent, name) not in fixed and not sorts_by_kind(name) and not _task_of(name, own)
        if len({run.group for run in own}) == 1 and not _without_kinds(own[0].group[len(parent) + 1 :])
        if not any(task_in(run.name) == plain(run.name) for run in own)  # those meet in their tasks' groups
    }
    models = [model for name in flat if (model := name if _SETTING.fullmatch(name) else model_in(name))]
    if len(set(models)) < 2 or 2 * len(models) <= len(flat):
        return {}
    return {
        name: own
        for name, own in flat.items()
        if name in models or model_in(name) or not any(model_in(run.name) for run in own)
    }


def _task_of(name: str, runs: list[GuessedRun]) -> str:
    return task_named(name, (file for run in runs for file in run.files))


def _is_small(parent: Folder, name: str, runs: list[GuessedRun], inner_paths: Counter[Folder]) -> bool:
    """Return whether a folder holds a few runs side by side, and is not named as an experiment is."""
    inner = runs[0].group[len(parent) + 1 :]
    if is_loggers_folder(name) or len({run.group for run in runs}) > 1:
        return False
    is_project = len(runs) > 1 and inner == ("runs",)  # that has all its experiments, named by their times
    is_few = len(runs) <= _MAX_REPEATS or bool(_DATE.fullmatch(name) or _SEED.fullmatch(name))
    is_few = is_few or all(_SEED.search(run.name) and is_repeat(run, name) for run in runs)
    is_near = not _without_kinds(inner) or (len(runs) == 1 and inner_paths[_inner_path(parent, runs)] > 1)
    # a/cv/fold0, b/cv/fold0; but in birds/cnn/seed0 the model comes second
    path = "/".join(inner)
    is_a_wrapper = len(inner_paths) == 1 and not task_in(path) and not (model_in(path) and not model_in(name))
    return is_few and not is_project and (is_near or (is_a_wrapper and _are_one_entry(runs, name)))


def _inner_path(parent: Folder, runs: list[GuessedRun]) -> Folder:
    """Return what lies between a folder and its runs, with any time as the same."""
    return tuple(STAMP.sub("/", part) for part in runs[0].group[len(parent) + 1 :])


def _are_one_entry(runs: list[GuessedRun], folder_name: str) -> bool:
    """Return whether the runs only count repeats, or have one name but for seeds: lr0.1_seed1."""
    if all(is_repeat(run, folder_name) for run in runs):
        return True
    names = {_SEED.sub("/", run.name) for run in runs}
    is_of_a_model = model_in(runs[0].name) and not model_in(folder_name)  # so the folder may be its data's
    return len(names) == 1 < len(runs) and not is_of_a_model


def _alike(folders: dict[str, list[GuessedRun]], beside: list[GuessedRun]) -> dict[str, list[GuessedRun]]:
    """Return the folders of whose marks a third or more are also another's, or those of a run beside them."""
    marks = {name: set().union(*(run.marks for run in own)) for name, own in {**folders, "": beside}.items()}
    counts = Counter(mark for own in marks.values() for mark in own)
    return {
        name: own
        for name, own in folders.items()
        if 0 < len(marks[name]) <= 3 * sum(counts[mark] > 1 for mark in marks[name])
    }


def is_repeat(run: GuessedRun, folder_name: str) -> bool:
    """Return whether a run's name says nothing that its folder's does not."""
    name = run.name.lower().removeprefix(folder_name.lower()).lstrip("_-.")
    if run.is_file and not _REPEAT.fullmatch(name):  # fold0_history, seed1_summary
        words = subject_of(name)
        name = "_".join([word for word in words if word not in FILE_WORDS] or words)
    if _SEED.search(name):  # seed1_2026-12-25_12-15-57
        name = _SEED.sub("", name).strip("_-")
    is_job = any(file_name(file).job is not None and not file_name(file).subject for file in run.files)
    return (
        not name or bool(_REPEAT.fullmatch(name) or _NUMBERED_RUN.fullmatch(name)) or (run.is_file and is_job)
    )


def _move_up(
    parent: Folder,
    name: str,
    runs: list[GuessedRun],
    is_its_folder: bool,
    unowned: list[list[RecognisedFile]],
) -> None:
    """Name the runs after their folder, and give them its config, or all its files if they are one."""
    is_lone = len(runs) == 1 and not _DATE.fullmatch(name)
    for files in unowned:
        given = [file for file in files if is_lone or file.match.role == "config"]
        files[:] = [file for file in files if not (is_lone or file.match.role == "config")]
        for run in runs:
            run.files += [file for file in given if is_lone or run.group[: len(file.folder)] == file.folder]
    for run in runs:
        run.group, run.name = parent, name if is_its_folder else f"{name}/{run.name}"
        run.reason += ", moved up to meet its like"
