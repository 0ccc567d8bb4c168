"""The folder that W&B's client writes to."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from more_itertools import map_reduce

from sitegen.config import Config
from sitegen.parsing.contract import DeclaredRun
from sitegen.parsing.conventions import Conventions, Place
from sitegen.storage.file import InputFile

FOLDERS = ("wandb", ".wandb")
SWEEP = "sweep-"  # and its id: the name of its group
# run-20260302_100000-q1b0a7un; a second start within one second adds -1
_RUN_FOLDER = re.compile(r"(?:offline-)?run-\d{8}_\d{6}-(?:([a-z0-9]{8})-\d|([^/]+))/?")
_NAMED_FOLDER = re.compile(rb"run-\d{8}_\d{6}-([a-z0-9]{8})(?![a-z0-9])")
_ANNOUNCED = re.compile(rb"Run data is saved locally in [^\n]{0,400}?" + _NAMED_FOLDER.pattern)
_NEARLY_ALL = 0.9
_FEW_RUNS = 3
_TEXT_FILES = ("config.yaml", "wandb-summary.json", "output.log")


def run_id_of(folder: str) -> str:
    """Return the id in the name of a run's folder, and nothing for any other folder."""
    found = _RUN_FOLDER.fullmatch(folder)
    return found[1] or found[2] if found else ""


def holds_one_run(file: InputFile, folder: str) -> bool:
    """Return whether a wandb/ folder above a file has one run. A resumed run has a folder for each start."""
    first = run_id_of(file.first_name(folder, run_id_of))
    return not file.first_name(folder, lambda name: run_id_of(name) not in ("", first))


def unique_id(project: str, run_id: str) -> str:
    """Return a run's id. W&B's own have 8 characters; one that a user chose may recur in another project."""
    return run_id if re.fullmatch("[a-z0-9]{8}", run_id) else f"{project}-{run_id}".lstrip("-")


def _original_of_latest(file: InputFile) -> str:
    """Return the run folder that latest-run/ repeats. That link becomes a folder when the tree is copied."""
    _, found, below = f"/{file.relative}".rpartition("/latest-run/")
    if not found:
        return ""
    latest = "../" * below.count("/")
    run_file = file.first_name(latest or ".", lambda name: name.endswith(".wandb"))
    run_id = run_file.removeprefix("run-").removesuffix(".wandb")
    if not run_id and (log := file.sibling(f"{latest}logs/debug.log")).exists:
        run_id = named[1].decode() if (named := _NAMED_FOLDER.search(log.head)) else ""
    return run_id and file.first_name(f"{latest}..", lambda name: run_id_of(name) == run_id)


def _id_in_console(file: InputFile) -> str:
    """Return the run that a log announces, unless it goes on to others, as a sweep's agent does."""
    if not _ANNOUNCED.search(file.head) or b"wandb: Agent Starting" in file.head:
        return ""
    ids = set(_ANNOUNCED.findall(file.sample))
    return ids.pop().decode() if len(ids) == 1 else ""


def _join_small_sweeps(places: Sequence[Place], _: Config) -> None:
    """Put a project's sweeps in its own group, if most were given up after a few runs."""
    swept = (
        place
        for place in places
        if ".wandb" in place.path
        and len(place.match.runs) == 1
        and place.match.runs[0].group.startswith(SWEEP)
    )
    for own in map_reduce(swept, lambda place: place.match.runs[0].project).values():
        sizes = Counter(place.match.runs[0].group for place in own).values()
        if len(sizes) > 2 and median(sizes) <= _FEW_RUNS:
            for place in own:
                place.match = replace(place.match, runs=(replace(place.match.runs[0], group=""),))


def _place_runs_without_a_run_file(places: Sequence[Place], _: Config) -> None:
    """Put such runs in the group of their neighbours, if nearly all of those share one.

    Large run files are often left out of a repository, and they are those of the longest runs.
    """
    groups: dict[str, Counter[tuple[str, str, int]]] = defaultdict(Counter)
    whole: set[str] = set()
    lacking: dict[str, Place] = {}
    for place in places:
        folder, _slash, name = place.path.rpartition("/")
        if name.startswith("run-") and ".wandb" in name:
            whole.add(folder)
            own = ((run.project, run.group, run.store_depth) for run in place.match.runs)
            groups[folder.rpartition("/")[0]].update(own)
        elif name in _TEXT_FILES and folder.endswith("/files") and not place.match.runs:
            lacking.setdefault(folder.removesuffix("/files"), place)
    for folder, place in lacking.items():
        store, _slash, name = folder.rpartition("/")
        usual = [own for own, count in groups[store].items() if count > _NEARLY_ALL * groups[store].total()]
        if folder not in whole and usual and (run_id := run_id_of(name)):
            [(project, group, depth)] = usual
            run = DeclaredRun(
                run_id, unique_id(project, run_id), "", group, project, store_depth=depth + 1, folder_depth=1
            )
            place.match = replace(place.match, runs=(run,))


CONVENTIONS = Conventions(
    part_folders=(*FOLDERS, "files"),
    logger_folders=FOLDERS,
    hidden_folders=(".wandb",),
    filler_words=("wandb",),
    housekeeping=("wandb",),
    find_originals=(_original_of_latest,),
    find_tracked_ids=(_id_in_console,),
    place_files=(_join_small_sweeps, _place_runs_without_a_run_file),
)
