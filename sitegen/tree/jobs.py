"""Reads the files of each run, group or project: from the cache if none has changed, else in parallel."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sitegen import limits, model
from sitegen.cache import Cache, digest, source_digest
from sitegen.config import Config
from sitegen.metrics import Metrics
from sitegen.model import Run, RunKey
from sitegen.readers.base import Reading, Rows, Settings
from sitegen.request import Request
from sitegen.tree.assemble import assemble_run
from sitegen.tree.codec import decode, encode
from sitegen.tree.members import Member
from sitegen.tree.reading import own_fault, read_members, secrets_in
from sitegen.tree.workers import core_count, run_batches

# Work that depends on one run alone. It is done where the run is read, and cached with it.
Finisher = Callable[[Run, Config, Metrics], Run]

_JOBS_PER_BATCH = 25
_BYTES_WORTH_A_POOL = 4 * limits.MIB
_PASSING_FAULTS = ("unreadable", "reader-failed")  # a network disk may come back, and memory may free up


@dataclass(frozen=True)
class Result:
    """A run, or what the files of a higher level say. No secret is in it, only where to find them."""

    value: Run | Reading
    files_with_secrets: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Batch:
    jobs: list[tuple[RunKey | str, list[Member]]]
    with_secrets: list[Member]
    config: Config
    finish: Finisher


_MODEL = [one for one in vars(model).values() if isinstance(one, type) and dataclasses.is_dataclass(one)]
_CLASSES = [*_MODEL, Result, Reading, Rows, Settings]


def read_all(
    jobs: dict[RunKey | str, list[Member]], with_secrets: list[Member], request: Request, finish: Finisher
) -> Iterator[tuple[RunKey | str, Result]]:
    """The result of each job, in any order. The secrets in `with_secrets` are masked in all of them."""
    cache, config, tree = Cache("runs", request.use_cache), request.config, request.tree.resolve()
    settings = replace(config, title="", theme=None, rank_by="", baseline="")
    rules = digest(source_digest(), settings, _version(with_secrets))
    stale: dict[RunKey | str, str] = {}
    for owner, members in jobs.items():
        version, result = f"{rules} {_version(members)}", None
        with contextlib.suppress(ValueError):
            result = decode(cache.get(f"{tree} {owner!r}", version) or b"", _CLASSES)
        if result is None:
            stale[owner] = version
        else:
            yield owner, result
    work = [(owner, jobs[owner]) for owner in stale]
    size = sum(member.entry.size for _, members in work for member in members)
    processes = request.jobs or (core_count() if size > _BYTES_WORTH_A_POOL else 1)
    length = max(1, min(_JOBS_PER_BATCH, len(work) // (4 * processes)))
    batches = [
        _Batch(work[start : start + length], with_secrets, config, finish)
        for start in range(0, len(work), length)
    ]
    done = 0
    for index, encoded in run_batches(_read_batch, batches, processes, request.scheduler):
        for (owner, _), data in zip(batches[index].jobs, encoded, strict=True):
            result = decode(data, _CLASSES)
            if not any(problem.code in _PASSING_FAULTS for problem in result.value.problems):
                cache.put(f"{tree} {owner!r}", stale[owner], data)
            yield owner, result
        done += len(encoded)
        request.progress("Reading runs", done, len(work))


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


def _read_batch(batch: _Batch) -> list[bytes]:
    """Fresh results come back as the cache holds them, so that the two cannot differ."""
    metrics = Metrics(batch.config)
    known = set().union(*secrets_in(batch.with_secrets, batch.config).values())
    return [encode(_read(owner, members, known, batch, metrics)) for owner, members in batch.jobs]


def _read(
    owner: RunKey | str, members: list[Member], known: set[str], batch: _Batch, metrics: Metrics
) -> Result:
    readings, secrets = read_members(members, batch.config, known)
    if isinstance(owner, str):
        whole = Reading()
        for _, reading in readings:
            whole.extend(reading)
        return Result(whole, tuple(secrets))
    try:
        run = assemble_run(owner, readings, known.union(*secrets.values()), batch.config, metrics)
        run = batch.finish(run, batch.config, metrics)
    except Exception as error:  # a fault of ours must cost one run, not the build
        files = tuple(sorted(member.file for member in members))
        run = Run(owner, "unknown", files=files, problems=(own_fault(files[0], error),))
    return Result(run, tuple(secrets))
