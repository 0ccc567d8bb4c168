"""The contract between a file format and the rest of sitegen. docs/adding-a-format.md walks through it."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from sitegen.errors import ReadError
from sitegen.model import (
    Attachment,
    Event,
    Flags,
    Floats,
    GpuTrace,
    Ints,
    Note,
    Params,
    Problem,
    Score,
    Source,
    StepUnit,
)
from sitegen.storage.file import InputFile, plain_name

# "text" is a log with no metrics in it. It can show how a run ended, and can be read on a group's page.
Role: TypeAlias = Literal["curves", "scores", "config", "status", "gpu", "note", "text"]

LOG_NAMES = (
    *("*.log", "*.out", "*.err", "*.txt", "*.log.[0-9]*", "*.log[0-9]", "*.log[0-9][0-9]"),
    *("*.[oe][0-9]", "*.[oe][0-9]*[0-9]"),  # train.o77, but not cat.rf.e0b58c.jpg
    *("*.stdout", "*.stderr", "log", "stdout", "stderr"),
)
_LOG_NAME = re.compile("|".join(map(fnmatch.translate, LOG_NAMES)))


@dataclass(frozen=True)
class Fingerprint:
    """What a trial is known by in another tool's store. Each setting is a hash, as it may be a secret."""

    settings: frozenset[tuple[str, int]]
    results: frozenset[float]  # the last value of each metric
    long_numbers: frozenset[float]  # the settings and results with more digits than anyone types
    rank: int = 1  # of a trial's stores, the one of least rank names it: a tuner, a tracker, then an export


@dataclass(frozen=True)
class DeclaredRun:
    """A run that a file itself names, so that nothing has to be guessed from folders."""

    name: str
    id: str = ""  # the tool's own, if unique across stores. Files that declare one id are one run
    key: str = ""  # what tells it from the file's other runs, where the name does not
    group: str = ""
    project: str = ""
    # Changes with this run's data and with nothing else. Without it, any change to the file counts.
    version: str = ""
    store_depth: int = 0  # how many of the folders above the file are the tool's, and name no group
    folder_depth: int | None = None  # all files in the folder this many levels above the file's are the run's
    parent: str = ""  # the id of a run that only holds this one and its like, and so is no run itself
    fingerprint: Fingerprint | None = field(default=None, repr=False)
    owner: str = ""  # goes before a name such as seed1, which other files have too


@dataclass(frozen=True)
class Evaluation:
    """What a harness's result file says about the model that it scored."""

    model: str  # its path or name, less the checkpoint; empty if the file does not say
    is_path: bool  # it cannot be a name on the Hub
    variant: tuple[str, ...]  # the arguments that may change its answers, such as dtype=int8
    tasks: tuple[tuple[str, str], ...]  # each with its shots
    step: int | None  # of the checkpoint
    time: float
    by_shots: tuple[str, ...] = ()  # the tasks that its group scores with several numbers of shots
    has_variants: bool = False  # another run of its group is this model, loaded in another way


@dataclass(frozen=True)
class Match:
    """A reader's word that it can read a file, with what the layout needs to know to place it."""

    role: Role
    # Curves: two files in a folder with overlapping signatures (metric names, or the tool's name) and
    # different file names are separate runs. An empty one always joins the folder's run.
    # GPU logs: files join if their signatures (columns and GPUs) are equal.
    signature: frozenset[str] = frozenset()
    # The file's own tool says that the folder this many levels above the file's is a run, whatever it
    # is called: 0 for Ultralytics' train/results.csv, 1 for Hydra's .hydra/config.yaml.
    run_depth: int | None = None
    owns: tuple[str, ...] = ()  # globs of paths below that run folder which are part of the run
    likely_run_depth: int | None = None  # as run_depth, but only where the files around it bear it out
    runs: tuple[DeclaredRun, ...] = ()
    model: str = ""  # the path or name of the model that the file is about, if it says
    method: str = ""  # equal for the files of results that give the same model or strategy
    evaluation: Evaluation | None = None
    output: str = ""  # the folder that a job's log says it writes to
    tracked_id: str = ""  # of the one run in a tracker that a console log says it is the output of
    data_set: str = ""  # the one that its opening gives as a setting
    first_metrics: tuple[str, ...] = ()  # some that it logs, where its signature is empty
    may_sum_up: bool = False  # it may be a table of other runs' results, and is then no run itself
    may_be_parts: bool = False  # its runs or rows may as well be the classes or test sets of one run
    is_unrated: bool = False  # none of its results is a known loss or measure of quality
    speaks_of_training: bool = False  # a log with no metrics has such words as epoch or learning rate
    has_crashed: bool = False  # a short log with no metrics ends in an error
    opening: int = 0  # equal for printed logs whose first lines differ only in digits, as one script's do
    folds: tuple[int, int] = (1, 0)  # the numbers of a `Fold 1/5` near the top of a printed log
    results: tuple[tuple[str, float], ...] = ()  # some of its scores, if it names no test set for them
    mentions: tuple[tuple[str, int], ...] = ()  # how often a note names each measure of quality
    remark: str = ""  # shown by `sitegen scan`


@dataclass(frozen=True)
class Skip:
    """A reader's word that it knows what a file is, and why it is not read."""

    reason: str
    is_problem: bool = False  # the user probably meant it to be read
    is_transient: bool = False  # the next try may succeed, so this is not cached
    is_unwanted: bool = False  # however much it looks like a training log


@dataclass(frozen=True, eq=False)
class Rows:
    """Points in file order. Every row has a value for every metric: NaN is a logged NaN."""

    line: Ints
    step: Floats
    values: Mapping[str, Floats]
    epoch: Floats | None = None
    time: Floats | None = None
    zoned: bool = False
    unit: StepUnit = "step"
    rank: str = ""  # only where one file holds several ranks
    run: str = ""  # only where one table holds several runs

    def take(self, chosen: Flags | Ints, metrics: list[str] | None = None) -> Rows:
        return Rows(
            self.line[chosen],
            self.step[chosen],
            {name: self.values[name][chosen] for name in (self.values if metrics is None else metrics)},
            None if self.epoch is None else self.epoch[chosen],
            None if self.time is None else self.time[chosen],
            self.zoned,
            self.unit,
            self.rank,
            self.run,
        )

    def split_sparse(self, present: Mapping[str, Flags]) -> list[Rows]:
        """Split rows in which metrics are missing into tables in which none is."""
        together: dict[bytes, list[str]] = {}
        for name in self.values:
            if present[name].any():
                together.setdefault(np.packbits(present[name]).tobytes(), []).append(name)
        return [self.take(present[names[0]], names) for names in together.values()]


@dataclass(frozen=True)
class Settings:
    """Flat, typed parameters. A log that starts several times has one of these per start."""

    source: Source
    values: Params
    run: str = ""  # as in Rows
    is_echo: bool = False  # saved along with results, so a config file of the run's replaces them


@dataclass
class ParseResult:
    """What a reader found in a file, or in one block of it. `facts` holds fields of model.Facts."""

    rows: list[Rows] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    settings: list[Settings] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    gpus: list[GpuTrace] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def extend(self, other: ParseResult) -> None:
        for name, found in vars(other).items():
            if name == "facts":
                self.facts.update(found)
            else:
                getattr(self, name).extend(found)


class LineParser(Protocol):
    """Parses a file or a pipe piece by piece. Where the blocks are cut must not change the result."""

    def feed(self, block: bytes, first_line: int) -> ParseResult:
        """Take whole lines of UTF-8, each ending in LF. Only a file's last line may lack it."""

    def close(self) -> ParseResult:
        """Return whatever was held back for more lines."""


class Tier(IntEnum):
    """The first reader to answer for a file has it, so the more specific are asked first."""

    USER = 0  # a pattern from sitegen.toml
    TOOL = 1  # what one tool writes
    GENERAL = 2  # any CSV, JSON or YAML
    TEXT = 3


@dataclass(frozen=True)
class Reader:
    """One format. It has a `parser` if it is line-oriented, else a `read`.

    If one file can hold several runs, `read_runs` returns what it says about each that is asked for.
    """

    name: str
    file_names: tuple[str, ...]  # globs on InputFile.name; a file must match one to be shown to `recognise`
    recognise: Callable[[InputFile], Match | Skip | None]
    parser: Callable[[InputFile], LineParser] | None = None
    live_parser: Callable[[InputFile], LineParser] | None = None  # if `parser` says nothing before the end
    read: Callable[[InputFile], ParseResult] | None = None
    read_runs: Callable[[InputFile, Sequence[DeclaredRun]], Sequence[ParseResult]] | None = None
    tier: Tier = Tier.TOOL
    # Where a run is logged twice, a "secondary" log gives way to the other's names and values, and a
    # "summary_only" counts only if there is no other. A "console_fallback" is read as text beside another.
    precedence: Literal["primary", "secondary", "summary_only", "console_fallback"] = "primary"


def read_file(reader: Reader, file: InputFile) -> ParseResult:
    """Read a whole file. A failure becomes a problem, and the lines before it are kept."""
    parsed = ParseResult()
    try:
        if reader.read is not None:
            parsed = reader.read(file)
        elif reader.parser is not None:
            parser = reader.parser(file)
            try:
                for block, first_line in file.blocks():
                    parsed.extend(parser.feed(block, first_line))
            finally:
                parsed.extend(parser.close())
    except ReadError as error:
        parsed.problems.append(file.problem(error.code, str(error), error.line, "error"))
    return parsed


def is_log_name(path: str) -> bool:
    return bool(_LOG_NAME.match(plain_name(path).lower()))
