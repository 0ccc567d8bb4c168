"""W&B's own record of a run: wandb/[offline-]run-<time>-<id>/run-<id>.wandb."""

from __future__ import annotations

import math
import re
import shlex
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import takewhile
from typing import Any

import numpy as np

from sitegen.model import Event, Note, Score
from sitegen.model.metrics import HIGHER, LOWER
from sitegen.parsing.contract import DeclaredRun, Match, ParseResult, Reader, Settings, Skip
from sitegen.parsing.endings import find_endings
from sitegen.parsing.history import STEP
from sitegen.parsing.results import is_result
from sitegen.parsing.stores import fingerprint
from sitegen.readers.wandb.layout import FOLDERS, SWEEP, holds_one_run, run_id_of, unique_id
from sitegen.readers.wandb.records import BLOCK_BYTES, MAGIC
from sitegen.readers.wandb.start import Start, seconds
from sitegen.storage.file import InputFile, plain_name

_GOALS = {1: LOWER, 2: HIGHER}
_CTRL_C = 255
_SWEEP_STOPPED = b"Ctrl + C detected. Stopping sweep."  # the run that was under way still exits with 0
# What a training writes into its own folder, where wandb/ is then one part among several.
_TRAINING_OUTPUT = re.compile(
    r"\.hydra/|checkpoint-\d+/|trainer_state\.json|events\.out\.tfevents\..*"
    r"|.*(?:metrics|history|results|log)\.(?:csv|jsonl?|txt)|.*\.(?:log|out)"
)
_SUMMARY_CLOCKS = re.compile(rb'"_(step|runtime)": ?(\d{1,15})')
_LAGS_BEHIND = 1.1  # times the steps
_NO_PROCESS_MIB = 100  # of a GPU's memory; a process that opens it takes more


def _recognise(file: InputFile) -> Match | Skip | None:
    if not file.raw_head.startswith(MAGIC):
        return None
    if (version := file.raw_head[len(MAGIC) : len(MAGIC) + 1]).strip(b"\0"):
        return Skip(f"has version {version[0]} of W&B's format, and sitegen knows version 0", is_problem=True)
    start = Start(file, whole=False)
    run = start.run
    if not run.run_id:
        return Skip("a W&B file that is cut off or damaged before its run begins", is_problem=True)
    is_in_run_folder = bool(run_id_of(file.folders[0])) or file.folders[0] == "latest-run"
    depth = is_in_run_folder + (is_in_run_folder and file.folders[1] in FOLDERS)
    name = run.display_name or run.run_id
    if depth == 2 and file.relative.count("/") >= 2 and holds_one_run(file, ".."):
        if file.first_name("../..", _TRAINING_OUTPUT.fullmatch):
            return Match("curves", run_depth=2, owns=(f"{file.folders[1]}/*",))
        if file.relative.count("/") > 2:  # sweep/lr0.1/wandb/: that folder is the run's, and is no group
            depth, name = 3, run.display_name or file.relative.split("/")[-4]
    results = [value for metric, value in start.last_values.items() if not metric.startswith("_")]
    declared = DeclaredRun(
        name,
        id=unique_id(run.project, run.run_id),
        group=run.run_group or (run.sweep_id and SWEEP + run.sweep_id),
        project=run.project,
        store_depth=depth,
        folder_depth=0 if is_in_run_folder else None,
        fingerprint=fingerprint(start.settings, results),
    )
    return Match("curves", runs=(declared,))


def _read(file: InputFile) -> ParseResult:
    start = Start(file, whole=True)
    source = file.source(start.run_line)
    first_step = _steps_before(file) if start.counts_from_zero else 0
    rows = start.history.tables(lambda metric: _defined(start, metric, "step_metric") or "", first_step)
    curves = {metric for table in rows for metric in table.values}
    scores = [
        Score("summary", name, value, file.source(line))
        for name, (line, value) in start.summary.items()
        if is_result(name) and curves.isdisjoint([name, name.rpartition("/")[0]])  # acc, or acc/max
    ]
    goals = {name: _defined(start, name, "goal") for name in sorted({*curves, *start.summary})}
    environment, started = start.environment, seconds(start.run.start_time) or None
    gpus = start.gpus.traces(file, environment.gpu_type)
    # W&B samples every GPU of the machine. In a container it cannot tell which of them the run uses.
    busy = [trace for trace in gpus if np.any(trace.fields.get("utilization_pct", 0) > 0)]
    held = [
        trace for trace in busy if np.mean(trace.fields.get("memory_used_mib", 0) > _NO_PROCESS_MIB) > 0.5
    ]
    used = start.used_gpus or {trace.gpu for trace in held or busy}
    parsed = ParseResult(
        rows=rows,
        events=[Event("start", source, time=started), *_endings(file, start, started)],
        settings=[Settings(source, start.settings)],
        scores=scores,
        gpus=[trace for trace in gpus if trace.gpu in used] or gpus,
        notes=[Note(file.relative, start.run.notes)] if start.run.notes else [],
        problems=start.problems,
        facts={
            "tool": "W&B",
            "host": start.run.host,
            "command": shlex.join([environment.program, *environment.args]) if environment.program else "",
            "directions": {name: _GOALS[goal] for name, goal in goals.items() if goal in _GOALS},
        },
    )
    if start.exit is None:
        parsed.extend(_missing_end(file, start, started))
    return parsed


def _missing_end(file: InputFile, start: Start, started: float | None) -> ParseResult:
    """Return what shows that a file was copied in part: the summary beside it is of a much later step."""
    summary = file.sibling("files/wandb-summary.json")
    told = dict(_SUMMARY_CLOCKS.findall(summary.sample)) if summary.exists else {}
    last, reached = start.last_values.get(STEP, math.inf), float(told.get(b"step", 0))
    # The file of a run that goes on is written a block at a time.
    if not reached > (_LAGS_BEHIND + BLOCK_BYTES / file.size) * (last + 1):
        return ParseResult()
    message = f"it ends at step {last:,.0f}, but the run got to {reached:,.0f}, as its summary shows"
    ended = started + float(told[b"runtime"]) if started and b"runtime" in told else None
    return ParseResult(
        events=[Event("progress", file.source(start.last_line), time=ended)],
        problems=[file.problem("cut-off", message, start.last_line, "error")],
    )


def _defined(start: Start, metric: str, field: str) -> Any:
    """Return what `define_metric` last set for a metric: by its name, or else by a glob."""
    stated = [definition for definition in reversed(start.definitions) if getattr(definition, field)]
    fitting = [definition for definition in stated if definition.name == metric]
    fitting += [definition for definition in stated if fnmatchcase(metric, definition.glob_name)]
    return getattr(fitting[0], field) if fitting else None


def _endings(file: InputFile, start: Start, started: float | None) -> list[Event]:
    """Return how a start ended. One that is still running, or was killed, has no exit code."""
    if start.exit is None:
        return []
    line, exited = start.exit
    runtime_s = exited.relative_time_ms / 1000 or exited.runtime
    time = started + runtime_s if started and runtime_s else None
    ending = Event("end", file.source(line), f"exit code {exited.exit_code}", "completed", time=time)
    if any(_SWEEP_STOPPED in text for text in start.errors):
        return [replace(ending, status="interrupted", text=_SWEEP_STOPPED.decode())]
    if not exited.exit_code:
        return [ending]
    if start.is_preempted or exited.exit_code == _CTRL_C:
        return [replace(ending, status="interrupted", cause="pre-emption" if start.is_preempted else "")]
    printed = find_endings(file, b"".join(start.errors).decode(errors="replace").encode(), 1)
    failure = printed[-1] if printed else replace(ending, status="failed", cause=ending.text)
    return [replace(failure, source=ending.source, time=time)]


def _steps_before(file: InputFile) -> float:
    """Return the step at which W&B would have gone on, had the run been resumed online."""
    steps = 0.0
    for earlier in _earlier_starts(file):
        start = Start(earlier, whole=False)
        if math.isfinite(last := start.last_values.get(STEP, math.nan)):
            steps = last + 1 + (steps if start.counts_from_zero else 0)
    return steps


def _earlier_starts(file: InputFile) -> list[InputFile]:
    folder = file.folders[0] + "/"
    # Another start is another file of the run, so the run is read again for that reason alone.
    starts = _starts_by_id(file.names("..", is_dependency=False)).get(run_id_of(folder), [])
    return [
        file.sibling(f"../{other}{name}")
        for other in takewhile(folder.__ne__, starts)
        if (name := file.first_name(f"../{other}", lambda name: plain_name(name) == file.base_name))
    ]


@lru_cache(maxsize=1)
def _starts_by_id(names: tuple[str, ...]) -> dict[str, list[str]]:
    starts = defaultdict(list)
    for name in sorted(filter(run_id_of, names), key=lambda name: name.removeprefix("offline-").rstrip("/")):
        starts[run_id_of(name)].append(name)
    return starts


READER = Reader("wandb", ("*.wandb",), _recognise, read=_read)
