"""A run while its place is still being guessed, and the folders that say nothing of that place."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sitegen.layout.file_names import file_name, numberless_name, subject_of
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.run_folders import is_loggers_folder
from sitegen.parsing.conventions import Folder
from sitegen.storage.file import plain_name

# Folders that sort files by kind, and may each hold something of every run.
_KIND = re.compile(
    r"(?:saved_|trained_)?models?|checkpoints?|ckpts?|configs?|out|eval(?:s|uations?)?|train(?:ing)?|test"
    r"|experiments|saves?|tf(?:records|boards?|[-_]?logs)|(?:eval|results?|metrics|logs?)[-_](?:json|csv|txt)s?"
    r"|(?:(?:train|training|eval|evaluation|test|final|slurm|exp|experiment|model|run|tensorboard|tb|csv)[-_])?"
    r"(?:logs?|results|outputs|metrics|scores|histor(?:y|ies)|reports|stats|curves|loss(?:es)?|acc(?:uracy|uracies)?)",
    re.IGNORECASE,
)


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


def without_kinds(folder: Folder) -> Folder:
    return tuple(part for part in folder if not sorts_by_kind(part))


def sorts_by_kind(folder_name: str) -> bool:
    return bool(_KIND.fullmatch(folder_name)) or is_loggers_folder(folder_name)
