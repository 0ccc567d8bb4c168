"""Reads the files of each run, group or project: from the cache if none has changed, else in parallel."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from sitegen import limits, model
from sitegen.cache import Cache, digest, source_digest
from sitegen.config import Config
from sitegen.metrics import Metrics
from sitegen.model import PASSING_FAULTS, Run, RunKey
from sitegen.readers.base import Reading, Rows, Settings
from sitegen.request import Request
from sitegen.tree.assemble import assemble_run
from sitegen.tree.codec import decode, encode
from sitegen.tree.members import Member
from sitegen.tree.reading import Readings, Secrets, own_fault, read_members, secrets_in
from sitegen.tree.workers import core_count, run_batches

# Work that depends on one run alone. It is done where the run is read, and cached with it.
Finisher = Callable[[Run, Config, Metrics], Run]

_JOBS_PER_BATCH = 25
_BYTES_PER_BATCH = 8 * limits.MIB  # a batch is in memory all at once
_BYTES_WORTH_NO_COPY = 64 * limits.MIB  # a worker holds its result twice as it hands it over
_BYTES_WORTH_A_POOL = 4 * limits.MIB


@dataclass(frozen=True)
class Job:
    owner: RunKey | str  # a run, or the name of a higher level
    members: list[Member]
    with_secrets: list[Member]  # files of other levels, whose secrets must be masked here too

    @property
    def size(self) -> int:
        return sum(member.entry.size for member in self.members)


@dataclass(frozen=True)
class Result:
    """A run, or what the files of a higher level say. No secret is in it, only where to find them."""

    value: Run | Reading
    files_with_secrets: tuple[str, ...] = ()
    version: str = ""


@dataclass(frozen=True)
class _Batch:
    jobs: list[Job]
    config: Config
    finish: Finisher


_MODEL = [one for one in vars(model).values() if isinstance(one, type) and dataclasses.is_dataclass(one)]
_CLASSES = [*_MODEL, Result, Reading, Rows, Settings]


def read_all(jobs: list[Job], request: Request, finish: Finisher) -> Iterator[tuple[RunKey | str, Result]]:
    """The owner and result of each job, in any order."""
    cache, config, tree = Cache("runs", request.use_cache), request.config, request.tree.resolve()
    rules = digest(source_digest(), replace(config, title="", theme=None, rank_by="", baseline=""))
    stale, entries = [], {}
    for job in jobs:
        entry = f"{tree} {job.owner!r}", digest(rules, _version(job.members), _version(job.with_secrets))
        try:
            result = decode([cache.get(*entry) or b""], _CLASSES)
        except ValueError:
            stale.append(job)
            entries[job.owner] = entry
        else:
            yield job.owner, replace(result, version=entry[1])
    size = sum(job.size for job in stale)
    processes = request.jobs or (core_count() if size > _BYTES_WORTH_A_POOL else 1)
    length = max(1, min(_JOBS_PER_BATCH, len(stale) // (4 * processes)))
    batches = [_Batch(part, config, finish) for part in _parted(stale, length)]
    sizes = [sum(job.size for job in batch.jobs) for batch in batches]
    largest = max(sizes, default=0)
    own = sizes.index(largest) if largest > _BYTES_WORTH_NO_COPY and not request.scheduler else -1
    done = 0
    for index, encoded in run_batches(_read_batch, batches, processes, request.scheduler, own):
        for job, pieces in zip(batches[index].jobs, encoded, strict=True):
            result = decode(pieces, _CLASSES)
            if not any(problem.code in PASSING_FAULTS for problem in result.value.problems):
                cache.put(*entries[job.owner], *pieces)
                result = replace(result, version=entries[job.owner][1])
            yield job.owner, result
        done += len(encoded)
        request.progress("Reading", done, len(stale))


def _parted(jobs: list[Job], length: int) -> list[list[Job]]:
    parts: list[list[Job]] = []
    size = 0
    for job in jobs:
        size += job.size
        if not parts or len(parts[-1]) == length or size > _BYTES_PER_BATCH:
            parts.append([])
            size = job.size
        parts[-1].append(job)
    return parts


def _version(members: list[Member]) -> str:
    """A claim can depend on the files beside it, so it counts too; its set is sorted to print one way."""
    return repr(
        [
            (
                {**vars(member), "claim": {**vars(member.claim), "shape": sorted(member.claim.shape)}},
                [_stamp(path) for path in member.claim.embeds],
            )
            for member in members
        ]
    )


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _read_batch(batch: _Batch) -> list[list[bytearray]]:
    """Fresh results come back as the cache holds them, so that the two cannot differ.

    Each stage is done for all jobs in turn, which keeps its code in the processor's cache and saves a tenth.
    """
    config, metrics = batch.config, Metrics(batch.config)
    found = [_read(job, config) for job in batch.jobs][::-1]
    results = [_assembled(job, *found.pop(), config, metrics) for job in batch.jobs]
    results = [_finished(result, batch, metrics) for result in reversed(results)]
    return [encode(results.pop()) for _ in batch.jobs]  # popped, so that the memory is freed on the way


def _read(job: Job, config: Config) -> tuple[Readings, Secrets, set[str]]:
    known = set().union(*secrets_in(job.with_secrets, config).values())
    readings, secrets = read_members(job.members, config, known)
    return readings, secrets, known.union(*secrets.values())


def _assembled(
    job: Job, readings: Readings, own: Secrets, secrets: set[str], config: Config, metrics: Metrics
) -> Result:
    if isinstance(job.owner, str):
        whole = Reading()
        for _, reading in readings:
            whole.extend(reading)
        return Result(whole, tuple(own))
    try:
        return Result(assemble_run(job.owner, readings, secrets, config, metrics), tuple(own))
    except Exception as error:  # a fault of ours must cost one run, not the build
        return Result(_lost(job.owner, [member.file for member in job.members], error), tuple(own))


def _finished(result: Result, batch: _Batch, metrics: Metrics) -> Result:
    if not isinstance(run := result.value, Run):
        return result
    try:
        return replace(result, value=batch.finish(run, batch.config, metrics))
    except Exception as error:
        return replace(result, value=_lost(run.key, run.files, error))


def _lost(key: RunKey, files: Sequence[str], error: Exception) -> Run:
    return Run(key, "unknown", files=tuple(sorted(files)), problems=(own_fault(min(files), error),))
