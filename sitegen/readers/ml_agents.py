"""Unity ML-Agents: a run's folder has configuration.yaml, run_logs/, and events for each behaviour."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from sitegen.config import Config
from sitegen.parsing.contract import Match, ParseResult, Reader, Settings, Skip
from sitegen.parsing.conventions import Conventions, Folder, Place
from sitegen.parsing.documents import flatten, load_table
from sitegen.storage.file import InputFile

_CONFIG = "configuration.yaml"


def _recognise(file: InputFile) -> Match | Skip | None:
    if file.name == _CONFIG:
        is_ours = b"trainer_type:" in file.head and b"\ncheckpoint_settings:" in file.sample
        return Match("config", run_depth=0) if is_ours else None
    is_in_run = file.folders[0] == "run_logs" and file.sibling(f"../{_CONFIG}").exists
    if is_in_run or file.folders[:2] == ("Timers", "ML-Agents"):
        return Skip(
            "ML-Agents' timers, checkpoints or player log; its event files have the curves", is_unwanted=True
        )
    return None


def _read(file: InputFile) -> ParseResult:
    """Return the settings, without the name of the behaviour if there is only one."""
    table = load_table(file)
    if isinstance(behaviours := table.get("behaviors"), dict) and len(behaviours) == 1:
        [(name, own)] = behaviours.items()
        if isinstance(own, dict):  # it has the defaults filled in
            table = {key: table[key] for key in table if key not in ("behaviors", "default_settings")}
            table |= {"behavior": name, **own}
    return ParseResult(settings=[Settings(file.source(), flatten(table))])


def _place_files(places: Sequence[Place], config: Config) -> None:
    """Put each behaviour's event files in the run's folder. Those of several get its name as a prefix."""
    runs = {place.folder for place in places if place.path.endswith(_CONFIG) and place.match.run_depth == 0}
    events: dict[Folder, list[Place]] = defaultdict(list)
    for place in places if runs else ():
        if place.folder and place.folder[:-1] in runs and "tfevents" in place.path:
            events[place.folder[:-1]].append(place)
    for run, own in events.items():
        has_several = len({place.folder for place in own}) > 1
        for place in own:
            place.folder, place.prefix = run, place.folder[-1] * has_several


READER = Reader(
    "ml-agents", (_CONFIG, "*timers.json", "training_status.json", "player-*.log"), _recognise, read=_read
)
CONVENTIONS = Conventions(
    housekeeping=("checkpoint_settings", "engine_settings"), place_files=(_place_files,)
)
