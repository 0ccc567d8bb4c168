"""A run's files and where it stands, and the id that it keeps when its place changes."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sitegen.cache import digest
from sitegen.layout.file_names import file_name, is_caught_output
from sitegen.layout.recognise import RecognisedFile
from sitegen.model import DEFAULT, RunKey
from sitegen.model.names import natural_key
from sitegen.parsing.conventions import Folder

FilesByFolder = dict[Folder, list[RecognisedFile]]

CHECKPOINT = re.compile(r"(?:checkpoint|ckpt|global_step)[-_]?\d+", re.IGNORECASE)
NAMESAKES_ID = re.compile(r"-r[\da-f]{7}$")  # which tells two runs of one name apart
_ANCHOR_ROLES = ("curves", "status", "scores", "gpu", "text", "config", "note")


@dataclass(frozen=True)
class PlacedRun:
    key: RunKey
    id: str
    files: list[RecognisedFile]
    group_folder: Folder  # where the notes and shared files of its group lie
    reason: str  # why these files are a run, for `sitegen scan`
    is_guess: bool = False  # neither its tool nor the user says so, and it may turn out to be several runs
    is_alone: bool = False  # in its group

    @property
    def is_tracked(self) -> bool:
        """Return whether a tracker's store has it, under an id of its own."""
        return any(file.run and file.run.id for file in self.files)

    @property
    def version(self) -> object:
        """Return all that the run depends on besides its files."""
        return self.key, self.id, self.is_guess, self.is_guess and self.is_alone  # only a guess is ever split


def key_of(names: list[str]) -> RunKey:
    """Return the key for a path of names: the last is the run, the one before its group."""
    *above, run = names
    return RunKey("/".join(above[:-1]) or DEFAULT, above[-1] if above else DEFAULT, run)


def path_id(files: list[RecognisedFile], *within: str) -> str:
    """Return an id made from the path of a run's main log, and `within` if that file holds several runs.

    The run's name will not do: g/lr1.csv is the run "g" alone, and "lr1" beside g/lr2.csv. What changes
    as a run goes on is left out, so checkpoint-500/trainer_state.json stands for the folder above it.
    """

    def anchor(file: RecognisedFile) -> tuple[object, int, bool, object, Folder]:
        folder = tuple(part for part in file.real_folder if not CHECKPOINT.fullmatch(part))
        name = file_name(file)
        may_name_a_run = file.match.signature or file.run or file.match.role in ("scores", "text")
        words = (*name.subject, *([] if name.job is None else [str(name.job)])) if may_name_a_run else ()
        order = (
            (_ANCHOR_ROLES.index(file.match.role), is_caught_output(file)),
            len(folder),
            bool(words),
            natural_key(file.file),
        )
        return *order, (*folder, "", *words)

    return made_id(*min(map(anchor, files))[-1], *within)


def made_id(*parts: str) -> str:
    return f"r{digest(*parts)[:15]}"  # the letter keeps a spreadsheet from taking it for a number
