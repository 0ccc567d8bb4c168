"""Reads a tree: lays it out, takes unchanged runs from the cache and reads the rest in parallel."""

from __future__ import annotations

import contextlib
import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from sitegen import limits, model
from sitegen.cache import Cache, digest, source_digest
from sitegen.config import Config
from sitegen.metrics import Metrics
from sitegen.model import FileRecord, Group, Note, Problem, Project, Run, RunKey, Tree
from sitegen.names import natural_key
from sitegen.readers.base import Reading
from sitegen.request import Request
from sitegen.tree.assemble import assemble_run
from sitegen.tree.codec import decode, encode
from sitegen.tree.crawl import Crawl
from sitegen.tree.gpus import cut_to_run, join_traces
from sitegen.tree.layout import GroupKey, Layout, lay_out
from sitegen.tree.members import Member, find_members
from sitegen.tree.reading import read_members
from sitegen.tree.workers import core_count, run_batches

# Work that depends on one run alone. It is done where the run is read, and cached with it.
Finisher = Callable[[Run, Config, Metrics], Run]

_RUNS_PER_BATCH = 25
_BYTES_WORTH_A_POOL = 4 * limits.MIB
_CLASSES = [
    value for value in vars(model).values() if isinstance(value, type) and dataclasses.is_dataclass(value)
]


@dataclass(frozen=True)
class Survey:
    """What will be read, and for whom."""

    layout: Layout
    files: list[FileRecord]
    problems: list[Problem]


def survey(found: Crawl, request: Request) -> Survey:
    members, skipped, problems = find_members(found, request.config)
    layout = lay_out(members, request.config, found.root_name, found.is_one_file)
    owners: list[tuple[str, list[Member]]] = [("index", layout.index_notes)]
    if request.only:
        layout.runs = {key: files for key, files in layout.runs.items() if _is_chosen(key, request.only)}
        groups = {(key.project, key.group) for key in layout.runs}
        layout.groups = {key: files for key, files in layout.groups.items() if key in groups}
        layout.project_notes = {name: layout.project_notes.get(name, []) for name, _ in groups}
        # What was left out is not even named: the report may be meant for people who should not see it.
        folders = {member.file.rpartition("/")[0] for files in layout.runs.values() for member in files}
        skipped = [record for record in skipped if record.file.rpartition("/")[0] in folders]
        problems = [problem for problem in problems if problem.source.file.rpartition("/")[0] in folders]
    else:
        skipped += found.skipped
        skipped += [FileRecord(member.file, remark="it belongs to no run") for member in layout.homeless]
        problems += found.problems
    owners += [(str(key), files) for key, files in layout.runs.items()]
    owners += [("/".join(key), files) for key, files in layout.groups.items()]
    owners += layout.project_notes.items()
    read = [
        FileRecord(one.file, one.reader, owner, one.claim.remark) for owner, files in owners for one in files
    ]
    return Survey(layout, sorted(read + skipped, key=lambda record: record.file), problems)


def _is_chosen(key: RunKey, globs: tuple[str, ...]) -> bool:
    name = str(key)
    return any(
        name == glob or fnmatchcase(name, glob) or fnmatchcase(name, f"{glob.rstrip('/')}/*")
        for glob in globs
    )


def load_tree(found: Crawl, request: Request, finish: Finisher) -> Tree:
    surveyed = survey(found, request)
    layout, problems = surveyed.layout, list(surveyed.problems)

    def read_shared(members: list[Member]) -> Reading:
        whole = Reading()
        for _, reading in read_members(members, request.config)[0]:
            whole.extend(reading)
        problems.extend(whole.problems)
        return whole

    runs: dict[GroupKey, list[Run]] = defaultdict(list)
    for run in sorted(_read_runs(layout.runs, request, finish), key=lambda run: natural_key(run.name)):
        runs[run.key.project, run.key.group].append(run)
        problems += run.problems
    groups: dict[str, list[Group]] = defaultdict(list)
    for key in sorted(runs, key=lambda key: (natural_key(key[0]), natural_key(key[1]))):
        shared = read_shared(layout.groups.get(key, []))
        groups[key[0]].append(_group(key, runs[key], shared, layout.group_folders[key], request.config))
    projects = [
        Project(name, tuple(members), tuple(read_shared(layout.project_notes.get(name, [])).notes))
        for name, members in groups.items()
    ]
    notes: list[Note] = read_shared(layout.index_notes).notes
    problems.sort(key=lambda problem: (problem.source.file, problem.source.line, problem.message))
    return Tree(tuple(projects), tuple(notes), tuple(surveyed.files), tuple(problems))


def _group(key: GroupKey, runs: list[Run], shared: Reading, folder: str, config: Config) -> Group:
    gpus = join_traces(shared.gpus)
    if gpus:
        runs = [
            run if run.gpus else replace(run, gpus=cut_to_run(gpus, run, config.timezone)) for run in runs
        ]
    params = {name: value for settings in shared.settings for name, value in settings.values.items()}
    return Group(*key, tuple(runs), folder, params, gpus, tuple(shared.notes), tuple(shared.attachments))


@dataclass(frozen=True)
class _Batch:
    runs: list[tuple[RunKey, list[Member]]]
    config: Config
    finish: Finisher


def _read_batch(batch: _Batch) -> list[bytes]:
    """Fresh runs come back as the cache holds them, so that the two cannot differ."""
    metrics = Metrics(batch.config)
    runs = (assemble_run(key, members, batch.config, metrics) for key, members in batch.runs)
    return [encode(batch.finish(run, batch.config, metrics)) for run in runs]


def _read_runs(plans: dict[RunKey, list[Member]], request: Request, finish: Finisher) -> Iterator[Run]:
    cache = Cache("runs", request.use_cache)
    config = request.config
    rules = digest(source_digest(), replace(config, title="", rank_by="", baseline=""))

    def entry(key: RunKey) -> tuple[str, str]:
        files: list[Any] = [(one.entry, one.reader, one.inner, one.rank, one.dataset) for one in plans[key]]
        return f"{request.tree.resolve()} {key}", f"{rules} {files}"

    stale = []
    for key in plans:
        run = None
        if data := cache.get(*entry(key)):
            with contextlib.suppress(ValueError):
                run = decode(data, _CLASSES)
        if run is None:
            stale.append(key)
        else:
            yield run
    size = sum(member.entry.size for key in stale for member in plans[key])
    jobs = request.jobs or (core_count() if size > _BYTES_WORTH_A_POOL else 1)
    length = max(1, min(_RUNS_PER_BATCH, len(stale) // (4 * jobs)))
    batches = [
        _Batch([(key, plans[key]) for key in stale[start : start + length]], config, finish)
        for start in range(0, len(stale), length)
    ]
    done = 0
    for index, results in run_batches(_read_batch, batches, jobs, request.scheduler):
        for (key, _), data in zip(batches[index].runs, results, strict=True):
            cache.put(*entry(key), data)
            yield decode(data, _CLASSES)
        done += len(results)
        request.progress("Reading runs", done, len(stale))
