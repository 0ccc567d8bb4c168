"""Finds the run folder of each file, by merging the folders that are only parts of a run into it.

lr1/checkpoint-500/trainer_state.json       lr1, since a checkpoint is a part
lr1/rank0/metrics.csv, lr1/rank1/...        lr1, since ranks count from 0
lr2/runs/Dec25_12-15-57_vm/events...        lr2: it died before its first checkpoint, and only its
                                            logger's folder is left, shaped like its neighbours'
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import accumulate

from more_itertools import partition

from sitegen.config import Config
from sitegen.errors import ReadError
from sitegen.layout.file_names import (
    SPLIT_WORDS,
    are_ranks,
    file_name,
    independent_logs,
    is_a_setting,
    numberless_name,
    subject_of,
)
from sitegen.layout.placement import CHECKPOINT, FilesByFolder
from sitegen.layout.recognise import RecognisedFile
from sitegen.model.well_known import model_in
from sitegen.parsing.conventions import Folder
from sitegen.readers import conventions
from sitegen.storage.listing import shown_name

MAKES_A_RUN = ("curves", "scores", "status", "gpu")
_PARTS = {"checkpoint", "checkpoints", "log", "logs", "artifacts", "metrics", "scores", "evaluation"}
_STAGE_LOGS = {"train_log", "test_log"}
_PARTS |= {"predictions", *_STAGE_LOGS, *SPLIT_WORDS, *conventions().part_folders}
# Inside a folder with a log of its own, these hold more of that run and not further runs.
_EVALUATION_FOLDERS = {"eval", "evaluation", "test", "predict"}
_SCORE_FOLDERS = {*_EVALUATION_FOLDERS, "scores", "results"}
# So do these, if they have no log: eval_results, best_model, epoch_10, test-wmt19
_SCORES_OF_A_RUN = re.compile(
    r"(?<![a-z])(?:eval\w*|test|val|valid\w*|results?|best|final|last|epoch|step|iter|pred\w*|infer\w*)(?![a-z])",
    re.IGNORECASE,
)
_ANALYSIS = re.compile(r"(?:[a-z]+_)?(?:analys[ie]s|plots|figures|visuals|diagnostics)")
_EVALUATIONS = re.compile(r"eval(?:uation)?s?(?:[-_](?:logs?|results))?")
_LOGGER_FOLDERS = {"runs", "logs", "log", *conventions().logger_folders}
# These say what is in them and not whose it is. Below a config, they lead to that run's logs.
VERSION = re.compile("|".join(conventions().start_folders))
_NAMELESS = re.compile(rf"summar(?:y|ies)|results?|outputs?|csv|{VERSION.pattern}")
_REPEAT = re.compile(r"(?:seed|fold|run)?[-_=]?\d{1,5}", re.IGNORECASE)
_EPOCH = re.compile(r"(?:epoch|step|iter)[-_]?\d+", re.IGNORECASE)
_KEPT = re.compile(r"(?:best|last|latest|final)(?:[-_](?:model|ckpt|checkpoint|epoch))?", re.IGNORECASE)
_MEAN = re.compile("agg|aggregated?|mean|avg|averaged?")
_RANK = re.compile(r"(rank|node|worker)[-_]?(\d{1,6})", re.IGNORECASE)
# Dec25_12-15-57_vm   Mar-20_15-13-30   20261225-121557   2026-12-25_12-15-57   25.12.2026 12.15
STAMP = re.compile(
    r"[A-Z][a-z]{2}-?\d\d_\d\d-\d\d-\d\d(?:_.*)?|\d{4}-?\d\d-?\d\d[-_T ]?\d\d[\d_:.-]{2,}"
    r"|\d{2,4}(?:[-_:. ]\d{2,4}){4,}|1\d{9}(?:\.\d+)?"
)


@dataclass
class RunFolders:
    files: FilesByFolder = field(default_factory=lambda: defaultdict(list))
    declared_runs: set[Folder] = field(default_factory=set)  # runs by the word of their own tool
    groups: set[Folder] = field(default_factory=set)  # groups by a tool's conventions


def find_run_folders(files: list[RecognisedFile]) -> RunFolders:
    """Return the files by the folder of their run, or by their own folder if they are no run's."""
    by_folder: FilesByFolder = defaultdict(list)
    for file in files:
        by_folder[file.folder].append(file)
    groups = {file.group for file in files if file.group}
    folders = _Folders(by_folder, groups)
    found = RunFolders(declared_runs=set(folders.owned), groups=groups)
    for folder, own in by_folder.items():
        run_folder = folders.run_folder_of(folder, own)
        for file in own:
            model = file.match.model if file.match.role == "scores" else ""
            is_another_runs = model and run_folder[-1:] != (model,) and not folders.is_one_run(run_folder)
            owner = (*run_folder, shown_name(model)) if is_another_runs else run_folder
            found.files[owner].append(_moved_up(file, folder, run_folder))
    _merge_logger_only_runs(found)
    return found


def dated_logs_alike(files: list[RecognisedFile]) -> list[list[RecognisedFile]]:
    """Return the logs in dated folders, by date, name and size."""
    alike: dict[object, list[RecognisedFile]] = defaultdict(list)
    for file in files:
        if file.match.role == "curves" and file.folder and STAMP.fullmatch(file.folder[-1]):
            alike[file.folder[-1], file.file.rpartition("/")[2], file.entry.size].append(file)
    return list(alike.values())


def without_carried_over(files: list[RecognisedFile]) -> tuple[list[RecognisedFile], list[RecognisedFile]]:
    """Return the files, less earlier runs' logs that were copied along with a logger's folder; and those.

    a/tb/Mar-20_15-13-30/ is a's, if b/tb/ has the same and another, and b has a config or scores.
    """
    whole_runs = {file.folder for file in files if file.match.role in ("config", "scores")}
    copies = dated_logs_alike(files)
    starts: dict[Folder, set[str]] = defaultdict(set)
    for file in (file for alike in copies for file in alike):
        starts[file.folder[:-1]].add(file.folder[-1])
    carried = {
        file.file: file
        for alike in copies
        for first in [min(alike, key=lambda file: len(starts[file.folder[:-1]]))]
        for file in alike
        if file.folder[:-2] in whole_runs
        and starts[first.folder[:-1]] < starts[file.folder[:-1]]
        and _begin_alike(first, file)
    }
    return [file for file in files if file.file not in carried], list(carried.values())


def without_means_of_repeats(
    files: list[RecognisedFile],
) -> tuple[list[RecognisedFile], list[RecognisedFile]]:
    """Return the files, less those in a folder such as a/agg/ beside a/0/ and a/1/; and those."""
    folders = {file.folder[:depth] for file in files for depth in range(1, len(file.folder) + 1)}
    repeats = Counter(folder[:-1] for folder in folders if _REPEAT.fullmatch(folder[-1]))
    means = {folder for folder in folders if repeats[folder[:-1]] and _MEAN.fullmatch(folder[-1])}
    if not means:
        return files, []
    others, theirs = partition(lambda file: not means.isdisjoint(accumulate(zip(file.folder))), files)
    return list(others), list(theirs)


def _begin_alike(*files: RecognisedFile) -> bool:
    try:
        return len({file.open(Config(), {}).raw_head for file in files}) == 1
    except ReadError:
        return False  # it is reported when it is read


def is_loggers_folder(name: str) -> bool:
    """Return whether a folder is named for what is in it, and not for whose it is."""
    return name in _LOGGER_FOLDERS or bool(_NAMELESS.fullmatch(name))


def has_role(files: list[RecognisedFile], *roles: str) -> bool:
    return any(file.match.role in roles for file in files)


def _scores_of_checkpoints(by_folder: FilesByFolder, name: re.Pattern[str], fewest: int) -> set[Folder]:
    """Return the folders such as a/epoch_3/ or a/best/ with only scores, if several runs have several."""
    found = {
        folder
        for folder, files in by_folder.items()
        if len(folder) > 1 and name.fullmatch(folder[-1]) and not has_role(files, "curves", "config")
    }
    owners = {owner for owner, count in Counter(folder[:-1] for folder in found).items() if count >= fewest}
    return {folder for folder in found if folder[:-1] in owners} if len(owners) > 1 else set()


def _are_all_different(names: Iterable[set[str]]) -> bool:
    return max(Counter(name for own in names for name in own).values()) == 1


def _moved_up(file: RecognisedFile, folder: Folder, run_folder: Folder) -> RecognisedFile:
    return file if folder == run_folder else replace(file, inner=(*folder[len(run_folder) :], *file.inner))


class _Folders:
    """What lies in and below each folder, from which follows whether it is a run, a group or a part."""

    def __init__(self, by_folder: FilesByFolder, groups: set[Folder]) -> None:
        self._groups = groups
        self._logged = {folder for folder, files in by_folder.items() if has_role(files, "curves", "status")}
        self._configured = {folder for folder, files in by_folder.items() if has_role(files, "config")} - {()}
        self._logged_below: dict[Folder, set[str]] = defaultdict(set)  # the children that lead to logs
        self._ranks: dict[tuple[Folder, str], set[int]] = defaultdict(set)
        self.owned: dict[Folder, set[str]] = defaultdict(set)  # the globs that each declared run owns
        for folder, files in by_folder.items():
            for depth, part in enumerate(folder):
                if folder in self._logged:
                    self._logged_below[folder[:depth]].add(part)
                if found := _RANK.fullmatch(part):
                    self._ranks[folder[:depth], found[1]].add(int(found[2]))
            for match in (file.match for file in files):
                if match.run_depth is not None:
                    depth = max(0, len(folder) - match.run_depth)
                    depth -= depth > 1 and folder[depth - 1] in _STAGE_LOGS
                    self.owned[folder[:depth]].update(match.owns, ["/".join(folder[depth:])])
        self._of_checkpoints = _scores_of_checkpoints(by_folder, _EPOCH, 3)
        self._of_checkpoints |= _scores_of_checkpoints(by_folder, _KEPT, 2)
        self._whole_runs = self._find_whole_runs(by_folder)
        self._with_runs = {
            folder
            for folder, names in self._logged_below.items()
            if folder not in self._whole_runs
            if any(name not in _LOGGER_FOLDERS and not self._is_named_as_part(folder, name) for name in names)
        }
        self._staged = {
            folder[:-1]
            for folder, files in by_folder.items()
            if len(folder) > 1
            and folder[-1] in _EVALUATION_FOLDERS
            and has_role(files, "scores")
            and self._has_one_stage(folder[:-1])
        }
        self._rivals = {
            folder: {file_name(file).subject for file in files if file.match.role == "curves"} - {()}
            for folder, files in by_folder.items()
            if folder in self._logged and independent_logs(files)
        }
        scored = {
            folder[:2] for folder, files in by_folder.items() if folder[1:] and has_role(files, "scores")
        }
        uses = Counter(top for top, _ in scored)
        self._with_models = {top for top, name in scored if uses[top] > 1 and model_in(name)}
        self._only_nameless: dict[Folder, bool] = {}

    def _find_whole_runs(self, by_folder: FilesByFolder) -> set[Folder]:
        """Return the folders with one run's logs that own all below them, which is another kind of record.

        Their neighbours are shaped alike, as a/analysis/ and b/analysis/ are, or it is named for its kind.
        """

        def names(folder: Folder) -> set[str]:
            own = (file for file in by_folder[folder] if file.match.role in ("curves", "scores"))
            return {
                numberless_name(file) if file.match.signature or file.match.role == "scores" else file.reader
                for file in own
            }

        below: dict[Folder, list[Folder]] = defaultdict(list)
        for folder in filter(names, by_folder):
            for depth in range(1, len(folder)):
                if folder[:depth] in self._logged and not self._is_named_as_part(
                    folder[:depth], folder[depth]
                ):
                    below[folder[:depth]].append(folder)
        hosts = {
            folder: frozenset(name for part in parts for name in names(part))
            for folder, parts in below.items()
            if self._groups.isdisjoint([folder, *parts]) and not independent_logs(by_folder[folder])
            if len({folder, *parts} & self._logged) <= 2 and _are_all_different(map(names, [folder, *parts]))
        }
        shapes = Counter((folder[:-1], name) for folder, own in hosts.items() for name in own)
        return {
            folder
            for folder, own in hosts.items()
            if any(shapes[folder[:-1], name] > 1 for name in own)
            or all(_EVALUATIONS.fullmatch(part[-1]) or part not in self._logged for part in below[folder])
        }

    def is_one_run(self, folder: Folder) -> bool:
        """Return whether a folder has a log of its own, and nothing below it that could be another run."""
        return folder in self._logged and folder not in self._groups and folder not in self._with_runs

    def _has_one_stage(self, folder: Folder) -> bool:
        """Return whether one training lies below a folder, so that its eval/ is that one's: lora/sft/."""
        stages = self._logged_below.get(folder, set()) - _EVALUATION_FOLDERS
        return len(stages) == 1 and folder not in self._groups and (*folder, *stages) not in self._with_runs

    def run_folder_of(self, folder: Folder, files: list[RecognisedFile]) -> Folder:
        """Return the highest folder that claims this one, or else this one without its closing parts.

        With r/train.log, r/ claims r/tb/ and r/results/wmt19/. With no file in r/, r/logs/rank0/ is still
        r's, since logs/ and rank0/ are named as parts, but r/small/ is a run.
        """
        for depth in range(len(folder)):
            if self._claims(folder[:depth], folder[depth:], files):
                return folder[:depth]
        while folder and self._is_part(folder, files):
            folder = folder[:-1]
        return folder

    def _claims(self, run: Folder, below: Folder, files: list[RecognisedFile]) -> bool:
        if run in self._staged or run in self._whole_runs:
            return True
        path = "/".join(below)
        globs = filter(None, self.owned.get(run, ()))
        if any(path == glob or fnmatchcase(path, glob) or fnmatchcase(f"{path}/", glob) for glob in globs):
            return True
        is_set_up = (run in self._configured or run in self.owned) and run not in self._groups
        if is_set_up and below[0] in self._logged_below.get(run, ()) and self._has_only_nameless(run):
            return True
        if not self.is_one_run(run) or (not run and len(self.owned) > 1):  # the top is no run's own folder
            return False
        if len(below) > 1 and subject_of(below[1]) in self._rivals.get(run, ()):
            return False  # results/big/, beside big.log and small.log
        if not run and len(below) > 1 and below[0] in self._with_models:
            return False  # evaluations/bert/ and evaluations/ours/, beside a console's output at the top
        if below[0] in _LOGGER_FOLDERS:
            return len(self._logged_below.get((*run, below[0]), ())) <= 1
        if below[0] in _SCORE_FOLDERS or _SCORES_OF_A_RUN.search(below[0]):
            return True
        return not has_role(files, "curves", "status", "scores", "note")

    def _is_part(self, folder: Folder, files: list[RecognisedFile]) -> bool:
        name, parent = folder[-1], folder[:-1]
        # Beside other runs, a folder called "test" with a log in it is a run too.
        is_run = (
            name.lower() in SPLIT_WORDS and has_role(files, "curves", "config") and parent in self._with_runs
        )
        is_run |= name in _LOGGER_FOLDERS and has_role(files, "curves") and folder in self._with_runs
        is_declared = folder in self.owned or folder in self._groups
        is_named = self._is_named_as_part(parent, name) or folder in self._of_checkpoints
        return is_named and not is_run and not is_declared

    def _is_named_as_part(self, parent: Folder, name: str) -> bool:
        if found := _RANK.fullmatch(name):
            return are_ranks(found[1].lower(), self._ranks[parent, found[1]])
        return name.lower() in _PARTS or bool(CHECKPOINT.fullmatch(name) or _ANALYSIS.fullmatch(name))

    def _has_only_nameless(self, folder: Folder) -> bool:
        """Return whether all logs below a folder are in folders that cannot be the names of several runs."""
        if folder not in self._only_nameless:
            names = self._logged_below.get(folder, ())
            is_in_logger = is_loggers_folder("".join(folder[-1:]))
            is_lone_start = is_in_logger and len(names) == 1 and all(map(STAMP.fullmatch, names))
            self._only_nameless[folder] = sum(bool(VERSION.fullmatch(name)) for name in names) <= 1 and all(
                (is_loggers_folder(name) or self._is_named_as_part(folder, name) or is_lone_start)
                and self._has_only_nameless((*folder, name))
                for name in names
            )
        return self._only_nameless[folder]


def _merge_logger_only_runs(found: RunFolders) -> None:
    """Make a run of each folder that has only a logger's folder, where its neighbours or logs bear it out.

    b/runs/Dec25_12-15-57_vm/ is b's if a/, which has a table too, has a/runs/Dec25_12-30-02_vm/.
    """
    candidates = _logger_only_folders(found)
    levels = {_level(folder) for folder in candidates}
    usual: dict[Folder, set[Folder]] = defaultdict(set)  # the folders that are parts of runs, by level
    for folder, files in found.files.items():
        if folder and _level(folder) in levels:
            usual[_level(folder)] |= {_form(folder, inner) for inner in {file.inner for file in files}}
    for folder in sorted(candidates, key=len, reverse=True):
        below = candidates[folder]
        is_intact = all(inner in found.files for inner in below)  # else a deeper folder was the run
        if is_intact and _is_one_run(folder, below, found.files, usual[_level(folder)] if folder else set()):
            for inner in below:
                found.files[folder] += [_moved_up(file, inner, folder) for file in found.files.pop(inner)]


def _logger_only_folders(found: RunFolders) -> dict[Folder, list[Folder]]:
    """Return the folders that hold no run but in a logger's folder, each with the run folders in there."""
    below: dict[Folder, list[Folder]] = defaultdict(list)
    group_folders = set(found.groups)
    for folder, files in found.files.items():
        roles = {file.match.role for file in files}
        for depth, part in enumerate(folder):
            if folder not in found.declared_runs and is_loggers_folder(part):
                below[folder[:depth]] += [folder] if roles != {"note"} else []
            elif folder in found.declared_runs or not roles.isdisjoint(MAKES_A_RUN):
                group_folders.add(folder[:depth])
    return {folder: inner for folder, inner in below.items() if inner and folder not in group_folders}


def _is_one_run(folder: Folder, below: list[Folder], by_folder: FilesByFolder, usual: set[Folder]) -> bool:
    own = by_folder.get(folder, [])
    if independent_logs(own):
        return False
    paths = {inner[len(folder) :]: by_folder[inner] for inner in below}
    has_console = any(file.match.role == "text" and file_name(file).is_console for file in own)
    is_lone = len({_form(folder, path) for path in paths}) == len(paths)
    is_usual = all(
        any(_form(folder, path + file.inner) in usual for file in files) for path, files in paths.items()
    )
    is_likely = any(file.match.likely_run_depth == len(path) for path in paths for file in paths[path])
    if is_likely and all(len(path) == 2 and STAMP.fullmatch(path[-1]) for path in paths):
        return is_lone or is_usual or has_console
    is_nameless = all(is_loggers_folder(part) or STAMP.fullmatch(part) for path in paths for part in path)
    return is_lone and (is_usual or (is_nameless and has_console))


def _level(folder: Folder) -> Folder:
    """Return the folder in which a run has its neighbours. Nested folders of settings are one name."""
    depth = max(0, len(folder) - 1)
    while depth and is_a_setting(folder[depth]) and is_a_setting(folder[depth - 1]):
        depth -= 1
    return folder[:depth]


def _form(run: Folder, inner: Folder) -> Folder:
    """Return a path inside a run, less what differs from one run to the next."""
    return tuple(
        "/run" if (part,) == run[-1:] else "/time" if STAMP.fullmatch(part) else re.sub(r"\d+", "0", part)
        for part in inner
    )
