"""Finds by their losses the trainings that both a tracker's store and a trainer's own folder record."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from sitegen.cache import Cache, digest
from sitegen.layout import TreeLayout
from sitegen.layout.placement import CHECKPOINT, PlacedRun
from sitegen.layout.recognise import RecognisedFile
from sitegen.model.metrics import Kind, metric_named
from sitegen.options import BuildOptions
from sitegen.runs.duplicates import SECOND_RECORD, merged_tables
from sitegen.runs.read import FileReader

_Loss = tuple[int, list[float]]  # how many points it has, and those at _SAMPLED
_SAMPLED = np.unique((1.5 ** np.arange(40)).astype(int)) - 1  # 0, 1, 2, 4, 6, 10, 16, …
_OPENING = 3  # distinct values, by which a curve is looked up
_ROUNDING = 6e-5  # a table may round to four places
_COMMON = 30  # an opening that more runs have tells none of them apart


def find_tracked(tree: str, runs: list[PlacedRun], options: BuildOptions) -> dict[str, str]:
    """Return by id the runs that repeat one of another group, and the id of that one.

    A training stays in its folder's group, unless the tracker's is no smaller and has runs of its own.
    """
    logged = {run.id: run for run in runs if _logs(run)}
    tracked = {run.id for run in logged.values() if run.is_tracked}
    if not tracked or not any(run.is_guess for run in logged.values()):
        return {}
    losses = _losses_by_run(
        tree, [run for run in logged.values() if run.id in tracked or run.is_guess], options
    )
    pairs = _only_fits(_gaps(losses, tracked))
    groups = {run.id: (run.key.project, run.key.group) for run in runs}
    pairs |= _namesakes(runs, pairs, groups)
    sizes = Counter(groups.values())
    spread = Counter(theirs for _, theirs in {(groups[ours], groups[one]) for ours, one in pairs.items()})
    rest = {run.id for run in runs if run.is_tracked} - set(pairs.values())
    with_others = {groups[run] for run in rest if losses.get(run) or spread[groups[run]] == 1}
    return dict(
        (ours, theirs)
        if groups[theirs] in with_others and sizes[groups[theirs]] >= sizes[groups[ours]]
        else (theirs, ours)
        for ours, theirs in pairs.items()
    )


def _namesakes(runs: list[PlacedRun], pairs: dict[str, str], groups: Mapping[str, object]) -> dict[str, str]:
    """Return more pairs, too short to show it: those of one name, in groups whose pairs mostly have one."""
    names, taken = {run.id: run.key.run for run in runs}, {*pairs, *pairs.values()}
    free = {(groups[run.id], run.key.run): run.id for run in runs if run.id not in taken}
    alike = Counter((groups[ours], groups[one]) for ours, one in pairs.items() if names[ours] == names[one])
    sizes = Counter(groups.values())
    partners = {
        pair[0]: pair[1] for pair, count in alike.items() if 2 * count > max(sizes[one] for one in pair)
    }
    return {
        run: free[partners[group], name]
        for (group, name), run in free.items()
        if group in partners and partners[group] != group and (partners[group], name) in free
    }


def join_tracked(layout: TreeLayout, repeats: dict[str, str]) -> None:
    """Give the files of each run that repeats another to that one."""
    keys = {run.id: key for key, run in layout.runs.items()}
    for repeat, original in repeats.items():
        if repeat not in keys or original not in keys:  # --only chose one job of a run
            continue
        second, run = layout.runs.pop(keys[repeat]), layout.runs[keys[original]]
        files = [replace(file, match=replace(file.match, remark=SECOND_RECORD)) for file in second.files]
        layout.runs[run.key] = replace(run, files=run.files + files, is_guess=False)


def _logs(run: PlacedRun) -> list[RecognisedFile]:
    """Return a run's files with curves. Of those in checkpoints, the largest repeats the rest."""
    logs = [file for file in run.files if file.match.role == "curves"]
    saved = {file.file: file for file in logs if any(map(CHECKPOINT.fullmatch, file.real_folder))}
    largest = sorted(saved.values(), key=lambda file: file.entry.size)[-1:]
    return [file for file in logs if file.file not in saved] + largest


def _losses_by_run(tree: str, runs: list[PlacedRun], options: BuildOptions) -> dict[str, list[_Loss]]:
    cache, logs = Cache("losses", options.use_cache), {run.id: _logs(run) for run in runs}
    reader = FileReader((file for own in logs.values() for file in own), options.config)
    return {
        run.id: cache.remembered(
            f"{tree} {run.id}",
            digest(options.reading_rules, run.is_guess, [file.version for file in logs[run.id]]),
            partial(_losses, logs[run.id], reader, run.is_guess),
        )
        for run in runs
    }


def _losses(logs: list[RecognisedFile], reader: FileReader, is_guess: bool) -> list[_Loss]:
    """Return a sample of each loss, or nothing for a folder that may hold several trainings."""
    found = []
    openings: dict[object, set[str]] = defaultdict(set)
    for file in logs:
        for rows in merged_tables([rows for rows in reader.read(file, {}).rows if len(rows.step)]):
            for name in (name for name in rows.values if metric_named(name).kind is Kind.LOSS):
                values = rows.values[name]
                found.append((len(values), values[_SAMPLED[len(values) > _SAMPLED]].tolist()))
                firsts = values[rows.step == rows.step[0]] if rows.unit == "step" else values[:1]
                openings[file.reader, file.rank, file.prefix, name].update(map(repr, firsts))
    return [] if is_guess and any(len(firsts) > 1 for firsts in openings.values()) else found


def _gaps(losses: dict[str, list[_Loss]], tracked: set[str]) -> Iterator[tuple[int, str, str]]:
    """Yield each folder's run and tracker's run with one curve, after the gap between its two lengths."""
    alike: dict[object, list[tuple[str, _Loss]]] = defaultdict(list)
    for run, own in losses.items():
        for loss in own:
            opening = tuple(f"{value:.3g}" for value in loss[1][:_OPENING])
            alike[opening] += [(run, loss)] * (len(set(loss[1][:_OPENING])) == _OPENING)
    for curves in (curves for curves in alike.values() if len(dict(curves)) <= _COMMON):
        for (ours, (count, values)), (theirs, (other_count, others)) in product(curves, repeat=2):
            is_as_long = other_count / 2 <= count <= 1.1 * other_count + 1  # a checkpoint lags behind
            if is_as_long and ours not in tracked and theirs in tracked:
                shared = min(len(values), len(others))
                if np.allclose(values[:shared], others[:shared], _ROUNDING, _ROUNDING, equal_nan=True):
                    yield abs(count - other_count), ours, theirs


def _only_fits(gaps: Iterator[tuple[int, str, str]]) -> dict[str, str]:
    """Return the tracker's run that fits each folder best, unless that is another folder's best too."""
    best = {ours: theirs for _, ours, theirs in sorted(gaps, reverse=True)}
    uses = Counter(best.values())
    return {ours: theirs for ours, theirs in best.items() if uses[theirs] == 1}
