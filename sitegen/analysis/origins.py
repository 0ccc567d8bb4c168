"""Which runs went on from another's weights, and so had that one's training too."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise

from sitegen.analysis.param_diff import settings_named
from sitegen.model import Run

_STARTS_FROM = re.compile(
    r"(?!.*teacher)(?:.*\.)?(?:model|weights|model_name_or_path|(?:pretrain|resume|init|load|finetune)\w*)",
    re.IGNORECASE,
)
_NAMES_ITS_ORIGIN = re.compile(r"(?:.*\.)?(?:init(?:ialize)?|resume|load)_from")
_WEIGHTS = re.compile(r"\.(?:pth?|ckpt|h5|bin|tar|safetensors|npz)$|checkpoint-\d+")


def origins(runs: Sequence[Run]) -> dict[Run, Run]:
    """Return the run that each started from, where a setting gives its name or a path into its folder."""
    by_name = {run.name: run for run in runs}
    found = {
        run: by_name[name]
        for run in runs
        for name in settings_named(run, _NAMES_ITS_ORIGIN).values()
        if isinstance(name, str) and name in by_name and name != run.name
    }
    loaded = {run: folders for run in runs if run not in found and (folders := _folders_loaded(run))}
    if not loaded:
        return found
    by_folder = {_folder_of(run): run for run in runs if run.files}  # one may have only outputs
    for run, folders in loaded.items():
        own = {name for file in run.files for name in file.split("/")}
        for folder in folders:
            other = by_folder.get(folder)
            # If that one loaded them too, the weights are only named as it is.
            if other and folder[-1] not in own and folder not in loaded.get(other, ()):
                found.setdefault(run, other)
    return found


def _folder_of(run: Run) -> tuple[str, ...]:
    """Return the last two names of the path to a run's files. Those before differ from machine to machine."""
    return tuple(posixpath.commonpath([posixpath.dirname(file) for file in run.files]).split("/")[-2:])


def _folders_loaded(run: Run) -> list[tuple[str, ...]]:
    """Return each folder above the weights that a run loaded, alone and with its parent."""
    paths = (path for path in settings_named(run, _STARTS_FROM).values() if isinstance(path, str))
    folders = [re.split(r"[/\\]", path)[:-1] for path in paths if _WEIGHTS.search(path)]
    alone = [(name,) for names in folders for name in names if name]
    return [*(pair for names in folders for pair in pairwise(names)), *alone]
