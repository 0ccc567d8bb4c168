"""The vocabulary that readers, analysis and pages share. It knows no file format and no page.

Columns are numpy arrays of equal length. Times are seconds since 1970. A time that was logged without
a zone (`zoned` is false) holds its wall-clock reading as if that were UTC. File names are POSIX paths
relative to the tree.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:  # a build with nothing to do never needs numpy
    import numpy as np
    from numpy.typing import NDArray

    from sitegen.model.examples import ExampleSet, Resamples

Floats: TypeAlias = "NDArray[np.float64]"
Ints: TypeAlias = "NDArray[np.int64]"
Flags: TypeAlias = "NDArray[np.bool_]"

Param: TypeAlias = "bool | int | float | str | list[Param] | None"
Params: TypeAlias = dict[str, Param]
NumberedLines: TypeAlias = tuple[tuple[int, str], ...]

Severity: TypeAlias = Literal["notice", "warning", "error"]
Status: TypeAlias = Literal[
    "completed",
    "failed",
    "oom",
    "timeout",
    "diverged",
    "interrupted",
    "pruned",  # stopped early by a scheduler: listed, never ranked, and no failure
    "running",
    "pending",
    "evaluated",
    "unknown",
]
FindingKind: TypeAlias = Literal[
    "winner",
    "too-close",
    "metrics-disagree",
    "incomplete",
    "importance",
    "not-comparable",
    "failure",
    "diverged",
    "restart",
    "spike",
    "cycle",
    "flat",
    "past-best",
    "straggler",
    "idle-gpu",
    "throttled",
    "ecc",
    "regression",
]
# What a verdict's test took the noise from.
Support: TypeAlias = Literal["seeds", "examples", "stderr", "untested"]
# What a step counts. "batch" begins again in each epoch; "row" is the position in a file with no steps.
StepUnit: TypeAlias = Literal["step", "epoch", "batch", "row"]

DEFAULT = "default"  # the name of a project or group that the tree does not have
ALL_RANKS = "all"
# Problems that may not happen again (a network disk comes back, memory frees up), so nothing is cached.
TRANSIENT_PROBLEMS = ("unreadable", "reader-failed")
UNREAD_LOGS = "logs-unread"  # the problem that much of a tree looks like training logs and gave nothing
FAILED: frozenset[Status] = frozenset({"failed", "oom", "timeout", "diverged"})


@dataclass(frozen=True)
class Source:
    """Where something was read. In a binary file, `line` is the number of the record."""

    file: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Problem:
    """Something in the input that was not understood, or that needed an assumption."""

    code: str
    severity: Severity
    source: Source
    message: str


@dataclass(frozen=True)
class Event:
    """A line that marks a turn in a run's life.

    start     the program started (again)
    resume    it went on from the checkpoint at `step`
    load      it loaded weights and counts anew, so it may go on from the training before
    stage     it entered the training stage named by `text`
    end       it stopped with `status`; `cause` is a short noun phrase, or the name of an exception
    progress  it outlived the errors above this line. With `status`, the line may also be its last word
    status    a scheduler or tracker recorded `status`, which outranks the log if it names an ending
    """

    kind: Literal["start", "resume", "load", "stage", "end", "progress", "status"]
    source: Source
    text: str = ""
    status: Status | None = None
    cause: str = ""
    step: float | None = None
    time: float | None = None  # on the same clock as the points of its file
    metric: str = ""  # the loss whose values show a divergence
    seconds: float | None = None  # of training, where a closing line says and the log has no clock


@dataclass(frozen=True)
class Score:
    """One result on one test set. `language_pair` is such as en-nl."""

    dataset: str
    metric: str
    value: float
    source: Source
    signature: str = ""
    language_pair: str = ""
    stderr: float | None = None
    part_of: str = ""  # the suite whose own score includes this one, as mmlu includes mmlu_anatomy
    is_computed: bool = False  # by sitegen, from the run's outputs
    resamples: Resamples | None = field(default=None, compare=False, repr=False)  # if those give this value


@dataclass(frozen=True, eq=False)
class GpuTrace:
    """The samples of one GPU, in time order. A field that a sample lacks is NaN.

    Fields, each optional: utilization_pct, memory_used_mib, memory_total_mib, power_w, temperature_c,
    throttle_reasons (NVML's bit mask), ecc_corrected and ecc_uncorrected (running totals).
    """

    gpu: str
    file: str
    line: Ints
    fields: dict[str, Floats]
    time: Floats | None = None
    zoned: bool = False
    model: str = ""
    later_files: tuple[tuple[int, str], ...] = ()  # the sample at which each further file takes over
    from_group_log: bool = False  # cut out of the group's log, so other runs may have shared the GPU

    def source(self, index: int) -> Source:
        file = next((file for start, file in reversed(self.later_files) if start <= index), self.file)
        return Source(file, int(self.line[index]))


@dataclass(frozen=True, eq=False)
class Axis:
    """Where the points of a series lie, in logged order. Metrics logged together share one."""

    step: Floats
    attempt: Ints
    superseded: Flags
    file: Ints  # indices into `files`
    line: Ints
    files: tuple[str, ...]
    epoch: Floats | None = None
    time: Floats | None = None
    zoned: bool = False
    unit: StepUnit = "step"

    def source(self, index: int) -> Source:
        return Source(self.files[self.file[index]], int(self.line[index]))


@dataclass(frozen=True, eq=False)
class Series:
    """Every logged point of one metric. `rank` is empty, a number, or ALL_RANKS."""

    metric: str
    axis: Axis
    value: Floats
    rank: str = ""


@dataclass(frozen=True)
class Summary:
    """Statistics of a series, over the points that are not superseded.

    `last` may be NaN or infinite; the others use finite points, and are None where there are none.
    """

    count: int
    last: float
    last_step: float
    last_source: Source
    mean: float | None = None
    median: float | None = None
    steady_mean: float | None = None  # after the warm-up; None for a run that never got past it
    closing_mean: float | None = None  # of the last tenth of the points
    minimum: float | None = None
    maximum: float | None = None
    p02_p98: tuple[float, float] | None = None  # the 2nd and 98th percentile
    best: float | None = None  # None where the metric has no known direction
    best_step: float | None = None
    best_source: Source | None = None
    selected: float | None = None  # of a test curve: its value where the same measure's validation is best
    selected_source: Source | None = None


@dataclass(frozen=True)
class Attempt:
    """One start of a run, up to the next. `changes` maps a setting to its earlier and new value."""

    number: int
    source: Source
    first_step: float | None = None
    last_step: float | None = None
    steps_lost: float = 0  # of earlier attempts' work, done again or thrown away by this one
    started: float | None = None
    ended: float | None = None
    ending: Event | None = None
    late_error: Event | None = None  # an exception below the tool's closing line
    context: NumberedLines = ()  # around an ending that was a failure
    changes: dict[str, tuple[Param, Param]] = field(default_factory=dict)


@dataclass(frozen=True)
class SampleLine:
    """A line from which a curve was inferred, and a regex for sitegen.toml that reads such lines."""

    text: str
    pattern: str


@dataclass(frozen=True)
class Facts:
    """What a log says about its run, besides the settings."""

    tool: str = ""
    version: str = ""
    command: str = ""
    host: str = ""
    gpu_count: int | None = None
    language_pair: str = ""  # such as en-nl
    # What validation values were measured on: None if the format never says, empty if this log does not.
    validation_sets: tuple[str, ...] | None = None
    cost_type: str = ""
    classes: int = 0  # that occur in its classification report
    tested_on: int = 0  # examples, where its results say
    selects_by: str = ""  # the metric that picks the checkpoint
    planned_epochs: int = 0  # where the log counts towards a total, as in "Epoch 3/10"
    planned_steps: int = 0  # likewise, but it may be the length of one epoch
    counts_batches: bool = False  # its steps were worked out from epochs and batches, and are in no log
    averages_its_rows: bool = False  # a table with no steps closes with their mean, so they are repeats
    has_settings: bool = False  # in its files, beyond those that its name gives
    seconds: float = 0  # that it took, where a tool's summary says
    token_rate: str = ""  # in a log with no clock, the metric that has the tokens per second of each step
    filled_in: tuple[str, ...] = ()  # settings that the tool changes by itself when it loads a checkpoint
    directions: dict[str, int] = field(default_factory=dict)  # HIGHER or LOWER, where the tool says which
    samples: dict[str, SampleLine] = field(default_factory=dict)  # by metric, where no format was known


@dataclass(frozen=True, order=True)
class RunKey:
    project: str
    group: str
    run: str

    def __str__(self) -> str:
        return f"{self.project}/{self.group}/{self.run}"


@dataclass(frozen=True)
class Finding:
    """One sentence for the reader. Names in `text` stand between CODE_OPEN and CODE_CLOSE."""

    kind: FindingKind
    project: str
    group: str
    runs: tuple[str, ...]
    text: str
    evidence: tuple[Source, ...] = ()
    metric: str = ""
    steps: tuple[float, ...] = ()
    why: tuple[str, ...] = ()  # further sentences, which explain a verdict
    support: Support | None = None  # of a verdict
    p_value: float | None = None
    interval: tuple[float, float] | None = None  # 95%, of the first entry's lead over the second
    settings: tuple[str, ...] = ()  # those that it is about, the most important first
    has_caveat: bool = False  # a verdict's text ends in one


# Control characters, which no name keeps, so that each output can set names in its own way.
CODE_OPEN, CODE_CLOSE = "\x02", "\x03"


@dataclass(frozen=True)
class Note:
    """A README.md or NOTES.md. `images` maps each local image's address to a data URI."""

    file: str
    markdown: str
    images: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Attachment:
    """A text file that can be read on a page. A large one keeps its head and tail."""

    file: str
    head: str
    tail: str = ""
    omitted_lines: int = 0


@dataclass(frozen=True)
class PackedCurves:
    """Curves thinned and packed for the browser. charts/payload.py describes the format."""

    metrics: tuple[str, ...]
    packed: bytes
    is_thinned: bool = False


@dataclass(frozen=True, eq=False)
class Run:
    """`summaries` has one entry per metric; for a multi-rank run it describes the combined series."""

    key: RunKey
    id: str  # unlike the key, it does not depend on the neighbours
    status: Status
    ending: Event | None = None  # the line that the status rests on
    attempts: tuple[Attempt, ...] = ()
    zoned: bool = False  # of the attempts' times
    series: tuple[Series, ...] = ()
    summaries: dict[str, Summary] = field(default_factory=dict)
    scores: tuple[Score, ...] = ()
    params: Params = field(default_factory=dict)
    facts: Facts = Facts()
    stages: tuple[Event, ...] = ()
    gpus: tuple[GpuTrace, ...] = ()
    notes: tuple[Note, ...] = ()
    files: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    # Worked out from the series once, and cached with them:
    health: tuple[Finding, ...] = ()
    cited: tuple[tuple[Source, NumberedLines], ...] = ()  # the lines that its findings rest on
    drawing: PackedCurves | None = None

    @property
    def name(self) -> str:
        return self.key.run

    @property
    def last_step(self) -> float | None:
        return next(
            (attempt.last_step for attempt in reversed(self.attempts) if attempt.last_step is not None), None
        )

    @property
    def step_unit(self) -> StepUnit:
        return max(self.series, key=lambda series: len(series.value)).axis.unit if self.series else "step"

    @property
    def inferred(self) -> dict[SampleLine, tuple[str, ...]]:
        """Return the curves that each sample line stands for."""
        found: dict[SampleLine, tuple[str, ...]] = {}
        for metric, sample in self.facts.samples.items():
            if metric in self.summaries:
                found[sample] = (*found.get(sample, ()), metric)
        return found

    @cached_property
    def finite_scores(self) -> dict[str, dict[str, Score]]:
        """By metric, and then by test set."""
        found: dict[str, dict[str, Score]] = {}
        for score in self.scores:
            if math.isfinite(score.value):
                found.setdefault(score.metric, {})[score.dataset] = score
        return found

    @cached_property
    def curves(self) -> dict[str, Series]:
        """The one series that stands for each metric."""
        return {series.metric: series for series in self.series if series.rank in ("", ALL_RANKS)}


@dataclass(frozen=True, eq=False)
class Group:
    project: str
    name: str
    runs: tuple[Run, ...]
    folder: str = ""
    params: Params = field(default_factory=dict)
    gpus: tuple[GpuTrace, ...] = ()
    notes: tuple[Note, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    left_out: int = 0  # runs that --only did not choose
    examples: tuple[ExampleSet, ...] = ()
    errors: tuple[Event, ...] = ()  # the last of each console log that is no one run's
    mentions: dict[str, int] = field(default_factory=dict)  # of each measure in its notes, the most first


@dataclass(frozen=True, eq=False)
class Project:
    name: str
    groups: tuple[Group, ...]
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True)
class FileRecord:
    """One line of the coverage list: who read a file and for whom, or why nobody did."""

    file: str
    reader: str = ""
    owner: str = ""
    remark: str = ""


@dataclass(frozen=True, eq=False)
class Tree:
    """Everything that was read. `problems` includes those of the runs."""

    projects: tuple[Project, ...]
    notes: tuple[Note, ...] = ()
    files: tuple[FileRecord, ...] = ()
    problems: tuple[Problem, ...] = ()
    left_out: int = 0  # runs that --only did not choose

    @property
    def groups(self) -> list[Group]:
        return [group for project in self.projects for group in project.groups]

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.runs]
