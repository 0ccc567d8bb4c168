"""Reads what a plan names: groups with their runs, and the notes of the levels above them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice

from sitegen.layout.file_names import may_repeat_logs
from sitegen.layout.unread import unused_results
from sitegen.model import FAILED, FileRecord, Group, Note, Problem, Project, Run, Tree
from sitegen.model.metrics import Metrics
from sitegen.options import BuildOptions
from sitegen.report.examples import with_examples, with_texts
from sitegen.report.jobs import Job, Result, read_all, run_job
from sitegen.report.plan import GroupPlan, TreePlan
from sitegen.report.same_runs import with_each_run_once
from sitegen.report.secrets import SecretPlaces, check_secrets, joined_places, masked, with_secrets_masked
from sitegen.runs.copies import find_copies
from sitegen.runs.endings import with_stops_settled
from sitegen.runs.gpus import cut_to_run, join_traces
from sitegen.runs.own_model import with_titles_dropped
from sitegen.storage.store import Dependencies


@dataclass(frozen=True)
class LoadedGroup:
    group: Group
    problems: tuple[Problem, ...]
    records: tuple[FileRecord, ...]  # of the files that turned out to be another run's than was planned
    secrets: SecretPlaces
    dependencies: Dependencies


@dataclass(frozen=True)
class LoadedNotes:
    index: tuple[Note, ...]
    projects: dict[str, tuple[Note, ...]]
    problems: tuple[Problem, ...]


def load_tree(plan: TreePlan, options: BuildOptions) -> Tree:
    """Return the whole tree, with every run in memory."""
    return with_secrets_masked(plan, options, _load_tree)


def _load_tree(plan: TreePlan, options: BuildOptions) -> Tree:
    loaded = load_groups(plan.groups, options)
    notes, _ = load_notes(plan, [group.secrets for group in loaded], options)
    groups = [with_texts(own, each.group, options) for own, each in zip(plan.groups, loaded, strict=True)]
    by_project = groupby(groups, key=lambda group: group.project)
    projects = tuple(Project(name, tuple(own), notes.projects[name]) for name, own in by_project)
    problems = sorted_problems([plan.problems, notes.problems, *(group.problems for group in loaded)])
    files = corrected_records(plan.files, (group.records for group in loaded))
    return Tree(projects, notes.index, files, problems, plan.left_out)


def corrected_records(
    planned: Iterable[FileRecord], corrections: Iterable[Iterable[FileRecord]]
) -> tuple[FileRecord, ...]:
    by_file = {record.file: record for records in corrections for record in records}
    return tuple(by_file.get(record.file, record) for record in planned)


def sorted_problems(lists: Iterable[Iterable[Problem]]) -> tuple[Problem, ...]:
    """Return the problems by file and line. One that several runs of a file share is given once."""
    problems = dict.fromkeys(problem for problems in lists for problem in problems)
    return tuple(
        sorted(problems, key=lambda problem: (problem.source.file, problem.source.line, problem.message))
    )


def load_groups(plans: Sequence[GroupPlan], options: BuildOptions) -> list[LoadedGroup]:
    jobs = list(map(_jobs, plans))
    results = iter(read_all(list(chain(*jobs)), options))
    return [
        _loaded_group(plan, list(islice(results, len(own))), options)
        for plan, own in zip(plans, jobs, strict=True)
    ]


def _jobs(plan: GroupPlan) -> list[Job]:
    jobs = [run_job(plan.tree, run) for run in plan.runs]
    shared = Job(f"{plan.tree} group {plan.project, plan.name}", plan.shared_files)
    return [*jobs, shared] if plan.shared_files else jobs


def _read_again(
    plan: GroupPlan, first_plan: GroupPlan, results: list[Result], options: BuildOptions
) -> list[Result]:
    """Return the results for a corrected plan. Only the runs that it changed are read."""

    def by_content(plan: GroupPlan) -> dict[object, Job]:
        return {(job.name, len(job.files), job.run and job.run.is_guess): job for job in _jobs(plan)}

    known, jobs = dict(zip(by_content(first_plan), results, strict=True)), by_content(plan)
    changed = {key: replace(job, name=f"{job.name} joined") for key, job in jobs.items() if key not in known}
    known |= zip(changed, read_all(list(changed.values()), options), strict=True)
    return [known[key] for key in jobs]


def load_notes(
    plan: TreePlan, secrets: list[SecretPlaces], options: BuildOptions
) -> tuple[LoadedNotes, Dependencies]:
    """Return the notes of the index and the projects, which are read last. `secrets` are the groups'."""
    levels = {
        project: files for project, files in [(None, plan.index_notes), *plan.project_notes.items()] if files
    }
    jobs = [Job(f"{plan.tree} notes {project!r}", files) for project, files in levels.items()]
    results = read_all(jobs, options)
    check_secrets([*secrets, *(result.secrets for result in results)], options)
    notes = {project: tuple(result.shared.notes) for project, result in zip(levels, results, strict=True)}
    projects = {project: notes.get(project, ()) for project in plan.project_notes}
    problems = tuple(problem for result in results for problem in result.problems)
    return masked(LoadedNotes(notes.get(None, ()), projects, problems), options), _dependencies(results)


def _dependencies(results: list[Result]) -> Dependencies:
    return {location: version for result in results for location, version in result.dependencies.items()}


def _records(plan: GroupPlan, results: list[Result], copies: dict[str, Run]) -> tuple[FileRecord, ...]:
    """Return a record for each file of a run that was split in several, or that is a copy."""
    records = []
    for placed, result in zip(plan.runs, results, strict=False):
        owners: dict[str, list[Run]] = defaultdict(list)
        for run in result.runs if len(result.runs) > 1 or result.runs[0].id in copies else ():
            for name in run.files:
                owners[name].append(run)
        for file in (file for file in placed.files if file.file in owners):
            run, *others = owners[file.file]
            owner, remark = str(copies.get(run.id, run).key), file.match.remark
            if others:
                owner, remark = f"{plan.project}/{plan.name}", f"{len(others) + 1:,} trainings"
            elif run.id in copies:
                remark = "it only repeats that run's curves"
            records.append(FileRecord(file.file, file.reader, owner, remark))
    return tuple(records)


def _moved_records(plan: GroupPlan, first_plan: GroupPlan) -> Iterator[FileRecord]:
    """Yield a record for each file of a run that turned out to be a part of another, or a summary."""
    kept = {run.id for run in plan.runs}
    owners = {file.file: str(run.key) for run in plan.runs for file in run.files}
    for file in (file for run in first_plan.runs if run.id not in kept for file in run.files if not file.run):
        if owner := owners.get(file.file):
            yield FileRecord(file.file, file.reader, owner, "its values show it to be that run's")
        else:
            yield FileRecord(file.file, remark="it sums up other runs")


def _loaded_group(first_plan: GroupPlan, as_planned: list[Result], options: BuildOptions) -> LoadedGroup:
    config = options.config
    plan, summaries = with_each_run_once(first_plan, as_planned)
    results = as_planned if plan is first_plan else _read_again(plan, first_plan, as_planned, options)
    runs = [run for result in results for run in result.runs]
    consoles = {file.file for file in plan.files if may_repeat_logs(file)}
    copies = find_copies(runs, consoles)
    records = (*_moved_records(plan, first_plan), *_records(plan, results, copies))
    runs = [run for run in runs if run.id not in copies]
    runs = with_stops_settled(with_titles_dropped(runs), Metrics(config))
    shared = results[-1].shared
    if gpus := join_traces(shared.gpus):
        runs = [
            run if run.gpus else replace(run, gpus=cut_to_run(gpus, run, config.timezone)) for run in runs
        ]
    params = {name: value for settings in shared.settings for name, value in settings.values.items()}
    notes, attachments = tuple(shared.notes), tuple(shared.attachments)
    problems = tuple(problem for result in results for problem in result.problems)
    group = Group(
        plan.project, plan.name, tuple(runs), plan.folder, params, gpus, notes, attachments, plan.left_out
    )
    endings = {event.source.file: event for event in shared.events if event.kind == "end"}
    errors = tuple(event for file, event in endings.items() if file in consoles and event.status in FAILED)
    group, of_examples = with_examples(
        plan, replace(group, errors=errors, mentions=dict(plan.mentions)), options
    )
    problems += (*of_examples, *unused_results(summaries))
    secrets = joined_places(result.secrets for result in as_planned)
    return LoadedGroup(*masked((group, problems, records), options), secrets, _dependencies(as_planned))
