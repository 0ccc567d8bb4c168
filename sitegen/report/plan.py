"""What will be read, and for whom."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from sitegen.cache import digest
from sitegen.examples.outputs import OutputFile
from sitegen.layout.placement import PlacedRun
from sitegen.layout.recognise import RecognisedFile
from sitegen.model import FileRecord, Problem
from sitegen.storage.store import Dependencies, Store

_BYTES_PER_RUN = 20_000  # what the least run costs to build, as the bytes of log that cost as much


@dataclass(frozen=True)
class GroupPlan:
    """The unit of work: all that is needed to read, analyse and render one group."""

    tree: str  # the listing's name
    project: str
    name: str
    folder: str
    runs: tuple[PlacedRun, ...]
    shared_files: list[RecognisedFile]
    is_alone_in_project: bool
    is_alone_in_tree: bool
    left_out: int  # runs that --only did not choose
    outputs: dict[str, list[OutputFile]]  # by run id
    mentions: tuple[tuple[str, int], ...]  # of each measure, in the nearest note that has any
    layout: str = ""  # a digest of how its files are read and placed, which a growing log leaves the same

    @property
    def files(self) -> list[RecognisedFile]:
        return [*self.shared_files, *(file for run in self.runs for file in run.files)]

    @property
    def store(self) -> Store:
        first = self.runs[0]
        return (first.files or self.outputs[first.id])[0].entry.store

    @cached_property
    def size(self) -> int:
        """How much work it is, in bytes."""
        sizes = {file.file: file.entry.size for file in self.files}
        sizes |= {output.file: output.work for outputs in self.outputs.values() for output in outputs}
        return sum(sizes.values()) + _BYTES_PER_RUN * len(self.runs)

    @cached_property
    def version(self) -> str:
        return digest(self.layout, [file.content_version for file in self.files], self.outputs)


@dataclass(frozen=True)
class TreePlan:
    tree: str
    groups: list[GroupPlan]  # in the order in which they are shown
    project_notes: dict[str, list[RecognisedFile]]
    index_notes: list[RecognisedFile]
    files: tuple[FileRecord, ...]
    problems: tuple[Problem, ...]
    dependencies: Dependencies
    left_out: int  # runs that --only did not choose
