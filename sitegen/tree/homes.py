"""Finds the folder that each file belongs to, by folding the folders that are only parts of a run."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from sitegen.config import Config
from sitegen.tree.crawl import shown_name
from sitegen.tree.file_names import SPLIT_WORDS, TORCHRUN_LOG, are_ranks, file_name
from sitegen.tree.members import Member
from sitegen.tree.mozilla import Folder, Views, evaluated_model, is_groups_log

MAKES_A_RUN = ("curves", "scores", "status", "gpu")
_PART = re.compile(
    r"(?:checkpoint|ckpt|global_step)[-_]?\d+|checkpoints?|\.hydra|dvclive|wandb|logs?|artifacts"
    rf"|tensorboard|tb|tb_logs|vis_data|metrics|scores|evaluation|{'|'.join(sorted(SPLIT_WORDS))}",
    re.IGNORECASE,
)
_RANK = re.compile(r"(rank|node|worker)[-_]?(\d{1,6})", re.IGNORECASE)
# Folders that say what is in them and not whose it is. Below a config, they lead to that run's logs.
_NAMELESS = re.compile(r"summar(?:y|ies)|results?|outputs?|events|csv|csv_logs|lightning_logs|version_\d+")
_WRITER = re.compile(r"tfevents\.\d+\.(.+\.\d+)\.\d+(?:\.v2)?$")  # events.out.tfevents.1700000000.host.4121.0
_HPARAMS = re.compile(r"\d{10}\.\d+")  # add_hparams names a folder after the time
# Inside a folder with a log of its own, these hold more of that run and not further runs.
_SCORE_FOLDERS = frozenset({"eval", "evaluation", "test", "scores", "results"})
_MIRROR_FOLDERS = frozenset(
    {"tensorboard", "tb", "tb_logs", "lightning_logs", "wandb", "runs", "logs", "log"}
)


@dataclass
class Homes:
    members: dict[Folder, list[Member]] = field(default_factory=lambda: defaultdict(list))
    pinned: set[Folder] = field(default_factory=set)  # runs by the word of their own tool
    groups: set[Folder] = field(default_factory=set)  # groups by Mozilla's layout


def find_homes(members: list[Member], config: Config) -> Homes:
    folders = [tuple(member.file.split("/")[:-1]) for member in members]
    views = Views(set(folders) if config.layout == "auto" else ())
    homes = Homes()
    lying: dict[Folder, list[Member]] = defaultdict(list)
    for member, folder in zip(members, folders, strict=True):
        folder, group = views.strip(folder)
        lying[folder].append(member)
        if not group and config.layout == "auto" and is_groups_log(folder, member.claim.model):
            group = folder  # the tree is the logs/ view alone
        if group:
            homes.groups.add(group)
    _fold_side_writers(lying)
    folding = _Folding(lying, homes.groups)
    homes.pinned = set(folding.owned)
    for folder, files in lying.items():
        home, inner, dataset = folding.home_of(folder, files)
        for member in files:
            model = member.claim.model if member.claim.role == "scores" else ""
            is_another_runs = model and home[-1:] != (model,) and not folding.is_one_run(home)
            homes.members[(*home, shown_name(model)) if is_another_runs else home].append(
                replace(member, inner=inner, dataset=dataset)
            )
    return homes


def is_loggers_folder(name: str) -> bool:
    """Whether it is named for what is in it, and not for whose it is."""
    return name in _MIRROR_FOLDERS or bool(_NAMELESS.fullmatch(name))


def _fold_side_writers(lying: dict[Folder, list[Member]]) -> None:
    """TensorBoard's add_scalars and add_hparams write to folders of their own below the run's event file."""

    def writers(folder: Folder) -> set[str | None]:
        return {found and found[1] for one in lying.get(folder, ()) for found in [_WRITER.search(one.file)]}

    for folder in sorted(filter(None, lying), key=len, reverse=True):
        if all(member.reader == "tensorboard" for member in lying[folder]) and folder[:-1] in lying:
            if _HPARAMS.fullmatch(folder[-1]):
                lying[folder[:-1]] += lying.pop(folder)
            elif writers(folder) <= writers(folder[:-1]) - {None}:
                lying[folder[:-1]] += [replace(member, prefix=folder[-1]) for member in lying.pop(folder)]


class _Folding:
    def __init__(self, lying: dict[Folder, list[Member]], groups: set[Folder]) -> None:
        self._groups = groups
        self._logged = {folder for folder, files in lying.items() if _has_role(files, "curves", "status")}
        self._logged_below: dict[Folder, set[str]] = defaultdict(set)  # the children that lead to logs
        for folder in self._logged:
            for depth, part in enumerate(folder):
                self._logged_below[folder[:depth]].add(part)
        self._configured = {
            folder for folder, files in lying.items() if folder and _has_role(files, "config")
        }
        self._ranks: dict[tuple[Folder, str], set[int]] = defaultdict(set)
        for folder in lying:
            for depth, part in enumerate(folder):
                if found := _RANK.fullmatch(part):
                    self._ranks[folder[:depth], found[1]].add(int(found[2]))
        self._launched = {  # torchrun's attempt_0/ and attempt_0/3/
            part
            for folder, files in lying.items()
            if any(TORCHRUN_LOG.search(member.file) for member in files)
            for part in (folder, folder[:-1])
        }
        self.owned: dict[Folder, set[str]] = defaultdict(set)
        for folder, files in lying.items():
            for claim in (member.claim for member in files):
                if claim.run_depth is not None:
                    depth = max(0, len(folder) - claim.run_depth)
                    self.owned[folder[:depth]].update(claim.owns, ["/".join(folder[depth:])])

    def is_one_run(self, folder: Folder) -> bool:
        """It has a log of its own, and nothing below it that could be another run."""
        return folder in self._logged and folder not in self._groups and not self._holds_runs(folder)

    def _holds_runs(self, folder: Folder) -> bool:
        children = self._logged_below.get(folder, ())
        return any(
            name not in _MIRROR_FOLDERS and not self._is_named_as_part(folder, name) for name in children
        )

    def _is_named_as_part(self, parent: Folder, name: str) -> bool:
        if found := _RANK.fullmatch(name):
            return are_ranks(found[1].lower(), self._ranks[parent, found[1]])
        return bool(_PART.fullmatch(name)) or (*parent, name) in self._launched

    def _has_only_nameless(self, folder: Folder) -> bool:
        """Whether all logs below it are in folders that cannot be the names of several runs."""
        names = self._logged_below.get(folder, ())
        return sum(name.startswith("version_") for name in names) <= 1 and all(
            (_NAMELESS.fullmatch(name) or self._is_named_as_part(folder, name))
            and self._has_only_nameless((*folder, name))
            for name in names
        )

    def home_of(self, folder: Folder, files: list[Member]) -> tuple[Folder, Folder, str]:
        """The home of the files in a folder, the folders between the two, and their test set if known."""
        for depth in range(len(folder)):
            if self._contains(folder[:depth], folder[depth:], files):
                return folder[:depth], folder[depth:], ""
        if "evaluation" in folder[:-1]:
            at = folder.index("evaluation")
            stems = [file_name(member).stem for member in files if member.claim.role == "scores"]
            if folder[:at] in self._groups or not _has_role(files, "curves", "status"):
                model, dataset = evaluated_model(folder[at + 1], stems)
                return (*folder[:at], model), folder[at + 2 :], dataset
        depth = len(folder)
        while depth and self._is_part(folder[:depth], files):
            depth -= 1
        return folder[:depth], folder[depth:], ""

    def _contains(self, run: Folder, below: Folder, files: list[Member]) -> bool:
        path = "/".join(below)
        globs = self.owned.get(run, ())
        if any(
            path == glob or fnmatchcase(path, glob) or fnmatchcase(f"{path}/", glob) for glob in globs if glob
        ):
            return True
        is_set_up = (run in self._configured or run in self.owned) and run not in self._groups
        if is_set_up and below[0] in self._logged_below.get(run, ()) and self._has_only_nameless(run):
            return True
        if not self.is_one_run(run):
            return False
        if below[0] in _MIRROR_FOLDERS:
            return len(self._logged_below.get((*run, below[0]), ())) <= 1
        return below[0] in _SCORE_FOLDERS or not _has_role(files, "curves", "status", "scores", "note")

    def _is_task(self, public: Folder) -> bool:
        """Taskcluster's artifacts are in public/build and public/logs."""
        return set(self._logged_below.get(public, ())) in ({"build"}, {"logs"}, {"build", "logs"})

    def _is_part(self, folder: Folder, files: list[Member]) -> bool:
        name, parent = folder[-1], folder[:-1]
        if (folder in self.owned and name != "dvclive") or folder in self._groups:
            return False
        if "/".join(folder[-2:]) == "public/build" or (name == "public" and self._is_task(folder)):
            return True
        # Beside other runs, a folder called "test" with a log in it is a run too.
        is_run = name.lower() in SPLIT_WORDS and _has_role(files, "curves") and self._holds_runs(parent)
        return self._is_named_as_part(parent, name) and not is_run


def _has_role(files: list[Member], *roles: str) -> bool:
    return any(member.claim.role in roles for member in files)
