"""Decides what will be read, and for whom."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain

from sitegen.cache import Cache, digest
from sitegen.config import CONFIG_NAME
from sitegen.examples.find import Found, find_outputs
from sitegen.examples.outputs import OutputFile
from sitegen.examples.place import place_outputs
from sitegen.layout import GroupKey, TreeLayout, lay_out
from sitegen.layout.file_names import file_name
from sitegen.layout.placement import PlacedRun, path_id
from sitegen.layout.recognise import RecognisedFile, Recognition, recognise_files
from sitegen.layout.run_folders import dated_logs_alike
from sitegen.layout.unread import unread_logs_problem, unused_results
from sitegen.model import FileRecord, Problem, RunKey, Source
from sitegen.model.names import natural_key
from sitegen.options import BuildOptions
from sitegen.report.plan import GroupPlan, TreePlan
from sitegen.report.repeats import Repeat, find_repeats, without_repeats
from sitegen.storage.listing import Listing

_NO_RUN = "outputs or references that belong to no run"


def plan_tree(listing: Listing, options: BuildOptions) -> TreePlan:
    """Return the groups to build, and what became of each file. While logs only grow, that stays the same."""
    found = recognise_files(listing, options)
    examples = find_outputs(listing, found, options)
    found.give_up({entry.relative for output in examples.outputs for entry in output.entries}, _NO_RUN)
    cache, name = Cache("plans", options.use_cache), f"{listing.name} {options.only}"
    listed = listing.skipped, listing.problems, len(listing.entries)
    copies = [  # the layout reads these, to see whether they are copies
        [(file.file, file.entry.version if len(alike) > 1 else "") for file in alike]
        for alike in dated_logs_alike(found.files)
    ]
    version = digest(
        options.reading_rules, found.version, examples.outputs, examples.problems, listed, copies
    )
    # These hold the files' sizes and dates, so the stored plan only refers to them.
    known = [*listing.entries, *found.files, *found.unreadable]
    known += [entry for output in examples.outputs for entry in output.entries]
    plan = cache.remembered(name, version, partial(_new_plan, listing, found, examples, options, []), known)
    if repeats := find_repeats(plan.groups, options):
        corrected = partial(_new_plan, listing, found, examples, options, repeats)
        plan = cache.remembered(f"{name} joined", digest(version, repeats), corrected, known)
    return replace(plan, dependencies=found.dependencies | examples.dependencies)


def _new_plan(
    listing: Listing, found: Recognition, examples: Found, options: BuildOptions, repeats: list[Repeat]
) -> TreePlan:
    layout = lay_out(found, options.config, listing.root_name, listing.is_one_file)
    without_repeats(layout, repeats)
    outputs = place_outputs(examples.outputs, layout)
    runs = list(layout.runs.values())
    runs = [chosen for run in runs for chosen in _chosen(run, options.only)] if options.only else runs
    groups = list(map(_with_layout, _group_plans(listing.name, runs, layout, outputs)))
    notes = {group.project: layout.project_notes.get(group.project, []) for group in groups}
    in_runs = {file.file for run in runs for file in run.files}  # an unreadable run reports its own files
    skipped = found.skipped
    problems = [problem for problem in found.problems if problem.source.file not in in_runs]
    if options.only:
        # What was left out is not even named: the report may be meant for people who should not see it.
        folders = {file.file.rpartition("/")[0] for run in runs for file in run.files}
        skipped = [record for record in skipped if record.file.rpartition("/")[0] in folders]
        problems = [problem for problem in problems if problem.source.file.rpartition("/")[0] in folders]
    else:
        skipped += listing.skipped
        skipped += [FileRecord(file.file, remark="it belongs to no run") for file in layout.unassigned]
        problems += [*listing.problems, *examples.problems, *_unused_patterns(options.config.runs, runs)]
        problems += unread_logs_problem(found.unread_logs, runs)
        unowned = chain(layout.unassigned, *layout.groups.values())
        problems += unused_results(file for file in unowned if file.file not in in_runs)
    owners = [("index", layout.index_notes), *notes.items(), *((str(run.key), run.files) for run in runs)]
    owners += [(f"{group.project}/{group.name}", group.shared_files) for group in groups]
    skipped += _output_records(runs, outputs)
    records = _records(listing, [(owner, file) for owner, files in owners for file in files], skipped)
    left_out = max(0, len(layout.runs) - len(runs))
    return TreePlan(
        listing.name,
        groups,
        notes,
        layout.index_notes,
        records,
        tuple(problems),
        {},
        left_out,
    )


def _output_records(runs: list[PlacedRun], outputs: dict[str, list[OutputFile]]) -> list[FileRecord]:
    """Return a record for each file of examples. References stand under the group."""
    return [
        FileRecord(entry.relative, "examples", str(run.key), f"outputs for {output.dataset}")
        if entry is output.entry
        else FileRecord(
            entry.relative, "examples", str(run.key).removesuffix(f"/{run.key.run}"), output.dataset
        )
        for run in runs
        for output in outputs.get(run.id, ())
        for entry in output.entries
    ]


def _unused_patterns(patterns: tuple[str, ...], runs: list[PlacedRun]) -> list[Problem]:
    reasons = {run.reason for run in runs}
    return [
        Problem("no-match", "warning", Source(CONFIG_NAME), f"no run matches the pattern {pattern}")
        for pattern in patterns
        if not any(reason.endswith(f" {pattern}") for reason in reasons)
    ]


def _chosen(run: PlacedRun, globs: tuple[str, ...]) -> list[PlacedRun]:
    """Return the run if --only chooses it, or else those of its jobs that are chosen by their logs' names."""
    if _is_chosen(run.key, tuple(glob.partition("#")[0] for glob in globs) + globs):
        return [run]
    jobs: dict[int | None, list[RecognisedFile]] = defaultdict(list)
    for file in run.files if run.is_guess else ():
        jobs[file_name(file).job].append(file)
    chosen = []
    for files in (files for job, files in jobs.items() if job is not None and len(jobs) > 1):
        stem = file_name(files[0]).stem
        keys = (replace(run.key, run=name) for name in (stem, f"{run.key.run}/{stem}"))
        if key := next((key for key in keys if _is_chosen(key, globs)), None):
            chosen.append(replace(run, key=key, id=path_id(files), files=files))
    return chosen


def _is_chosen(key: RunKey, globs: tuple[str, ...]) -> bool:
    name = str(key)
    return any(
        name == glob or fnmatchcase(name, glob) or fnmatchcase(name, f"{glob.rstrip('/')}/*")
        for glob in globs
    )


def _group_plans(
    tree: str, runs: list[PlacedRun], layout: TreeLayout, outputs: dict[str, list[OutputFile]]
) -> list[GroupPlan]:
    by_group: dict[GroupKey, list[PlacedRun]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: natural_key(run.key.run)):
        by_group[run.key.project, run.key.group].append(run)
    sizes = Counter((run.key.project, run.key.group) for run in layout.runs.values())
    project_sizes = Counter(project for project, _ in by_group)
    return [
        GroupPlan(
            tree,
            *key,
            layout.group_folders[key],
            tuple(replace(run, is_alone=len(by_group[key]) == 1) for run in by_group[key]),
            layout.groups.get(key, []),
            is_alone_in_project=project_sizes[key[0]] == 1,
            is_alone_in_tree=len(by_group) == 1,
            left_out=sizes[key] - len(by_group[key]),
            outputs={run.id: outputs[run.id] for run in by_group[key] if run.id in outputs},
            mentions=_mentions(layout, key),
        )
        for key in sorted(by_group, key=lambda key: (natural_key(key[0]), natural_key(key[1])))
    ]


def _mentions(layout: TreeLayout, key: GroupKey) -> tuple[tuple[str, int], ...]:
    files = chain(layout.groups.get(key, []), layout.project_notes.get(key[0], []), layout.index_notes)
    return next(filter(None, (file.match.mentions for file in files)), ())


def _with_layout(plan: GroupPlan) -> GroupPlan:
    runs = [(run.key.run, run.id, len(run.files)) for run in plan.runs]
    place = (
        plan.project,
        plan.name,
        plan.folder,
        plan.is_alone_in_project,
        plan.is_alone_in_tree,
        plan.mentions,
    )
    return replace(plan, layout=digest(place, plan.left_out, runs, [file.placement for file in plan.files]))


def _records(
    listing: Listing, owned: list[tuple[str, RecognisedFile]], skipped: list[FileRecord]
) -> tuple[FileRecord, ...]:
    """Return one record for each file. One that holds several runs stands under the group of the first."""
    uses = Counter(file.file for _, file in owned)
    records: dict[str, FileRecord] = {}
    for owner, file in owned:
        record = FileRecord(file.file, file.reader, owner, file.match.remark)
        if uses[file.file] > 1:
            record = FileRecord(file.file, file.reader, owner.rpartition("/")[0], f"{uses[file.file]:,} runs")
        records.setdefault(file.file, record)
    shown = {location: (owner, file.file) for owner, file in owned for location in file.images}
    images = {entry.relative: shown[entry.location] for entry in listing.entries if entry.location in shown}
    for record in skipped:
        owner, note = images.get(record.file, ("", ""))
        records[record.file] = (
            FileRecord(record.file, "notes", owner, f"an image in {note}") if note else record
        )
    return tuple(records[name] for name in sorted(records))
