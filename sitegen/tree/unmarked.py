"""Finds the runs that lack the file which would mark them, as a run does that died before it saved one.

Such a folder has only what a logger left below it, such as runs/Dec25_12-15-57_vm/, and so it looks
like a project with one experiment.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace

from sitegen.tree.file_names import file_name, independent_logs
from sitegen.tree.homes import MAKES_A_RUN, Homes, is_loggers_folder
from sitegen.tree.members import Member
from sitegen.tree.mozilla import Folder

# Dec25_12-15-57_vm   20261225-121557   2026-12-25_12-15-57
_STAMP = re.compile(r"[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d(?:_.*)?|\d{4}-?\d\d-?\d\d[-_T ]?\d\d[\d_:.-]{2,}")
_NUMBER = re.compile(r"\d+")


def fold_unmarked_runs(homes: Homes) -> None:
    candidates = _candidates(homes)
    levels = {_level(folder) for folder in candidates}
    usual: dict[Folder, set[Folder]] = defaultdict(set)  # the folders that are parts of runs, by level
    for folder, files in homes.members.items():
        if folder and _level(folder) in levels:
            usual[_level(folder)] |= {_form(folder, inner) for inner in {one.inner for one in files}}
    for folder in sorted(candidates, key=len, reverse=True):
        below = candidates[folder]
        is_intact = all(home in homes.members for home in below)  # else a deeper folder was the run
        if is_intact and _is_one_run(folder, below, homes, usual[_level(folder)] if folder else set()):
            for home in below:
                homes.members[folder] += [
                    replace(member, inner=_inner(folder, home, member)) for member in homes.members.pop(home)
                ]


def _candidates(homes: Homes) -> dict[Folder, list[Folder]]:
    """The folders that hold no run but in a logger's folder, each with the homes in there."""
    below: dict[Folder, list[Folder]] = defaultdict(list)
    holders = set(homes.groups)
    for home, files in homes.members.items():
        roles = {member.claim.role for member in files}
        for depth, part in enumerate(home):
            if home not in homes.pinned and is_loggers_folder(part):
                below[home[:depth]] += [home] if roles != {"note"} else []
            elif home in homes.pinned or not roles.isdisjoint(MAKES_A_RUN):
                holders.add(home[:depth])
    return {folder: found for folder, found in below.items() if found and folder not in holders}


def _is_one_run(folder: Folder, below: list[Folder], homes: Homes, usual: set[Folder]) -> bool:
    own = homes.members.get(folder, [])
    if independent_logs(own):
        return False
    has_console = any(map(_is_console, own))
    files = [(home, member) for home in below for member in homes.members[home]]
    is_usual = all(
        any(_form(folder, _inner(folder, home, member)) in usual for member in homes.members[home])
        for home in below
    )
    is_lone = len({_form(folder, home[len(folder) :]) for home in below}) == len(below)
    if any(member.claim.likely_run_depth == len(home) - len(folder) for home, member in files):
        is_trainers = all(len(home) == len(folder) + 2 and _STAMP.fullmatch(home[-1]) for home in below)
        if is_trainers and (is_lone or is_usual or has_console):
            return True
    is_nameless = all(
        is_loggers_folder(part) or part == "fit" or _STAMP.fullmatch(part)  # Keras has logs/fit/<time>
        for home in below
        for part in home[len(folder) :]
    )
    return is_lone and (is_usual or (is_nameless and has_console))


def _is_console(member: Member) -> bool:
    """train.log, nohup.out or slurm-7.out, but not prepare_data.log."""
    name = file_name(member)
    return member.claim.role == "text" and (not name.subject or name.job is not None or name.stem == "main")


def _inner(run: Folder, home: Folder, member: Member) -> Folder:
    return (*home[len(run) :], *member.inner)


def _level(folder: Folder) -> Folder:
    """Runs of one level are neighbours. Nested key=value folders are one name."""
    depth = max(0, len(folder) - 1)
    while depth and "=" in folder[depth] and "=" in folder[depth - 1]:
        depth -= 1
    return folder[:depth]


def _form(run: Folder, inner: Folder) -> Folder:
    """A path inside a run, less what differs from one run to the next."""
    return tuple(
        "/run" if (part,) == run[-1:] else "/time" if _STAMP.fullmatch(part) else _NUMBER.sub("0", part)
        for part in inner
    )
