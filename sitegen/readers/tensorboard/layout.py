"""TensorBoard's folders. add_scalars and add_hparams each write to one below the run's own event file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from sitegen.config import Config
from sitegen.model.metrics import SPLITS, words_of
from sitegen.parsing.conventions import Conventions, Folder, Place

_WRITER = re.compile(r"tfevents\.\d+\.(.+\.\d+)\.\d+(?:\.v2)?$")  # events.out.tfevents.1700000000.host.4121.0
_OF_A_SPLIT = re.compile(rf"({'|'.join(SPLITS)})[-_](?:summar(?:y|ies)|writer|events)")  # eval_summaries
_HPARAMS = re.compile(r"\d{10}\.\d+")  # add_hparams names its folder after the time


def _place_files(places: Sequence[Place], config: Config) -> None:
    logged = {place.folder for place in places if "tfevents" in place.path}
    for place in places:
        if depth := _depth_of_scalars(place, logged):
            place.folder, place.prefix = place.folder[:-depth], place.folder[-1]
        elif "tfevents" in place.path and (split := _OF_A_SPLIT.fullmatch("".join(place.folder[-1:]))):
            place.folder, place.prefix = place.folder[:-1], split[1]
    by_folder: dict[Folder, list[Place]] = defaultdict(list)
    writers: dict[Folder, set[str | None]] = defaultdict(set)  # the host and process of each file
    for place in places:
        by_folder[place.folder].append(place)
        writers[place.folder].add(found[1] if (found := _WRITER.search(place.path)) else None)
    for folder in sorted(filter(None, by_folder), key=len, reverse=True):
        if folder[:-1] not in by_folder or not all("tfevents" in place.path for place in by_folder[folder]):
            continue
        is_scalars = None not in writers[folder] and writers[folder] <= writers[folder[:-1]]
        is_hparams = _HPARAMS.fullmatch(folder[-1])
        for place in by_folder[folder] if is_scalars or is_hparams else ():
            place.folder, place.prefix = folder[:-1], place.prefix if is_hparams else folder[-1]
            by_folder[folder[:-1]].append(place)


def _depth_of_scalars(place: Place, logged: set[Folder]) -> int:
    """Return how many folders add_scalars made: loss_val/ in PyTorch, loss/val/ in tensorboardX."""
    if "tfevents" not in place.path or len(place.match.first_metrics) != 1 or not place.folder:
        return 0
    parts, name = tuple(place.match.first_metrics[0].split("/")), place.folder[-1]
    is_nested = place.folder[-len(parts) - 1 : -1] == parts
    is_below_a_run = is_nested and place.folder[: -len(parts) - 1] in logged
    if SPLITS.keys().isdisjoint(words_of(name)) and not is_below_a_run:
        return 0  # it may as well be the name of a run
    return len(parts) + 1 if is_nested else int(name.startswith("_".join(parts) + "_"))


CONVENTIONS = Conventions(
    part_folders=("tensorboard", "tb", "tb_logs"),
    logger_folders=("tensorboard", "tb", "tb_logs", "tensorboard_logs", "events", "fit"),
    housekeeping=("tensorboard",),
    place_files=(_place_files,),
)
