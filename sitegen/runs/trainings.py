"""Tells apart the trainings in files that the layout took for one run.

Where the step goes back, in one log or from one log to the next, one of three things happened:

10 20 30 | 30 40               it starts midway: a resume, and so another attempt of the same run
10 20 30 | 10 20, next epoch   the counter began again: one curve, with the steps 10 to 50
10 20 30 | 10 20, warm         it loads weights and picks up the loss: the same curve, in another attempt
10 20 30 | 10 20               anything else is a new training, and another run
"""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import groupby
from string import digits

import numpy as np

from sitegen.layout.file_names import file_name, is_caught_output, subject_of, suffix_of
from sitegen.layout.guessed import sorts_by_kind
from sitegen.layout.placement import PlacedRun, made_id, path_id
from sitegen.model import FAILED
from sitegen.model.metrics import Kind, Metrics, metric_named, words_of
from sitegen.model.names import natural_key
from sitegen.model.well_known import model_in
from sitegen.parsing.contract import ParseResult
from sitegen.readers.printed.rounds import HEAD_START
from sitegen.runs.read import ParsedFiles
from sitegen.runs.resumes import have_other_data
from sitegen.runs.scores import contradicting_files
from sitegen.runs.side_logs import join_by_job, join_by_values, share_out, share_out_silent
from sitegen.runs.stretches import Stretch, Training, counters_going_on, stretches_of
from sitegen.runs.training_names import names_of

_FALSE_START = 0.1  # a start that got less far than this share of the next is no training of its own
_KEPT_BY_A_RESUME = 0.05  # one that would keep less of the steps before it is more likely a new training
_SHORTEST_PLAN = 5  # epochs
_FAR_NEARER = 4  # times
_RESUMABLE = 50  # how many of the latest trainings a log may resume
_NUMBERED_LOG = re.compile(r"\.(?:log|txt|out)\d+$")  # big.log2, but not big.log.2 or big.o77
_FINE_TUNING = re.compile("fine(?:tun(?:e|ed|ing))?|ft")


def split_trainings(
    placed: PlacedRun, parsed_files: ParsedFiles, metrics: Metrics
) -> list[tuple[PlacedRun, ParsedFiles]]:
    """Return each training as a run, with the part of each file that is its own."""
    stretches = [part for file, parsed in parsed_files for part in stretches_of(file, parsed, metrics)]
    logs = _by_log([stretch for stretch in stretches if stretch.metric])
    by_log = [_trainings(log) for log in logs]
    # A scheduler that keeps a status for the folder, or numbers its attempts, takes it for one run.
    is_one = not placed.is_guess or any(file.match.role == "status" or file.job for file in placed.files)
    silent = [stretch for stretch in stretches if not stretch.metric]
    apart = [
        stretch
        for stretch in silent
        if stretch.has_died
        or (by_log and (_is_a_short_training(stretch, by_log[0]) or _is_a_failed_try(stretch, by_log[0])))
    ]
    rivals = _rivals(silent) if not is_one and _is_no_runs_name(placed) else []
    if rivals and not by_log:
        rest = [stretch for stretch in silent if stretch not in rivals]
        return _as_runs(placed, _with_namesakes(rivals, rest))
    apart += rivals
    if is_one or not by_log or (len(by_log[0]) + len(apart) == 1 and not _has_other_jobs(placed)):
        return [(placed, _rejoined(stretches))]
    trainings, *others = by_log
    # eval/ beside train/ comes first, as a printed log may repeat only that.
    for other in sorted(others, key=lambda log: log[0].first.file.reader != trainings[0].first.file.reader):
        if unmatched := join_by_values(join_by_job(other, trainings), trainings):
            share_out(unmatched, trainings)
    if not apart and _are_stale_launches(trainings):
        return [(placed, _rejoined(stretches))]
    silent = [stretch for stretch in silent if stretch not in apart]
    trainings += share_out_silent(silent, trainings, subject_of(placed.key.run))
    return _as_runs(placed, trainings + [Training([stretch]) for stretch in apart])


def _rivals(silent: list[Stretch]) -> list[Stretch]:
    """Return the results that contradict each other, unless all are named like test sets: test_news.txt."""
    files = contradicting_files([(stretch.file, stretch.parsed) for stretch in silent])
    found = [stretch for stretch in silent if stretch.file.file in files]
    return [] if all(file_name(stretch.file).split for stretch in found) else found


def _is_no_runs_name(placed: PlacedRun) -> bool:
    """Return whether a folder is named for the kind of its files, as 1k_logs/ is, and bert_logs/ is not."""
    name = placed.key.run.rpartition("/")[2]
    has_own_log = any(
        name.split.startswith("train") and not name.subject for name in map(file_name, placed.files)
    )
    return any(map(sorts_by_kind, words_of(name)[-1:])) and not (has_own_log or model_in(name))


def _with_namesakes(results: list[Stretch], others: list[Stretch]) -> list[Training]:
    """Return a run for each result, with the other files of its name. Further results are runs too."""
    found = {file_name(stretch.file).subject: Training([stretch]) for stretch in results}
    for stretch in others:
        subject = file_name(stretch.file).subject
        if subject not in found and stretch.parsed.scores:
            found[subject] = Training([stretch])
        else:
            found.get(subject, next(iter(found.values()))).others.append(stretch)
    return list(found.values())


def _has_other_jobs(placed: PlacedRun) -> bool:
    """Return whether a run is named after one job's log, such as train.o77, and holds another job's."""
    jobs = {file_name(file).job for file in placed.files if is_caught_output(file)} - {None}
    return len(jobs) > 1 and any(str(job) in placed.key.run for job in jobs)


def _are_stale_launches(trainings: list[Training]) -> bool:
    """Return whether all but the last left only an event file with no result, beside the last one's table."""
    *earlier, last = trainings
    return (
        bool(earlier)
        and any(other.is_validated for other in last.others)
        and not any(
            stretch.file.match.signature or stretch.is_validated or stretch.settings or stretch.parsed.scores
            for training in earlier
            for stretch in (*training.starts, *training.others)
        )
    )


def _is_a_short_training(silent: Stretch, trainings: list[Training]) -> bool:
    """Return whether a log like the others finished before its first point, with settings of its own."""
    return silent.has_finished and all(
        silent.file.reader == training.last.file.reader
        and silent.file.match.role == "curves"
        and _changed_settings(training.last, silent)
        for training in trainings
    )


def _is_a_failed_try(silent: Stretch, trainings: list[Training]) -> bool:
    """Return whether a log ended before its first point, and is numbered like a training's: big.log2."""
    has_failed = any(event.status in FAILED for event in silent.parsed.events)
    is_a_try = has_failed or bool(_NUMBERED_LOG.search(silent.file.file))
    firsts = (training.first.file.file.rstrip(digits) for training in trainings)
    return is_a_try and silent.file.file.rstrip(digits) in firsts


class _Scripts:
    """Gives one name to the logs that one script wrote under several, as nohup.out and console.txt."""

    def __init__(self, stretches: list[Stretch]) -> None:
        self._logs_by_job = Counter(file_name(one.file).job for one in stretches if not one.number)
        self._of_consoles: dict[tuple[str, frozenset[str]], str] = {}
        self._of_jobs: dict[frozenset[str], str] = {}
        self._aliases: dict[str, str] = {}

    def first_name(self, log: Stretch, letters: str) -> str:
        name, metrics = file_name(log.file), log.file.match.signature
        if letters and name.job is None and is_caught_output(log.file):
            self._aliases[letters] = self._of_consoles.setdefault((name.split, metrics), letters)
        elif name.job and self._logs_by_job[name.job] == 1 and log.is_trained_and_validated:
            letters = self._of_jobs.setdefault(metrics, letters)
        return self._aliases.get(letters, letters)


def _by_log(stretches: list[Stretch]) -> list[list[Stretch]]:
    """Return in order the stretches of each kind of log, the largest first: metrics_1.csv and _2 are one."""
    by_kind: dict[object, list[Stretch]] = defaultdict(list)
    logged: dict[object, set[str]] = defaultdict(set)
    scripts = _Scripts(stretches)
    for _, own in groupby(stretches, key=lambda stretch: id(stretch.file)):
        parts = list(own)
        file, name = parts[0].file, file_name(parts[0].file)
        # A tool prints one kind of log, whatever the shell calls it: nohup.out, output.txt
        is_caught = file.precedence == "console_fallback" and file.match.signature == {file.reader}
        letters = name.letters if file.match.signature and (name.job or not is_caught) else ""
        letters = _FINE_TUNING.sub("", letters) if _is_fine_tuning(parts[0]) else letters
        letters = scripts.first_name(parts[0], letters)
        folders = tuple(part for part in file.inner if part.isalpha())
        kind = (
            file.reader,
            file.rank,
            file.prefix,
            folders,
            letters,
            letters and suffix_of(file),
        )
        names = {metric for part in parts for rows in part.parsed.rows for metric in rows.values}
        is_side_log = not name.job and bool(logged[kind]) and logged[kind].isdisjoint(names)
        logged[kind] |= set() if is_side_log else names
        by_kind[kind, parts[0].metric if is_side_log else ""] += parts
    return sorted(map(_in_order, by_kind.values()), key=_weight, reverse=True)


def _weight(log: list[Stretch]) -> tuple[bool, int]:
    is_whole = log[0].file.precedence != "summary_only"
    return is_whole, sum(len(stretch.steps) for stretch in log)


def _in_order(log: list[Stretch]) -> list[Stretch]:
    if len(log) == 1:
        return log
    firsts = {stretch.file.file: stretch for stretch in log if not stretch.number}
    is_timed = not any(math.isnan(stretch.time) for stretch in firsts.values())

    def order(stretch: Stretch) -> tuple[object, ...]:
        first, job = firsts[stretch.file.file], file_name(stretch.file).job
        when = first.time if is_timed else job or 0
        return when, max(0, first.steps[0] - 1.5 * first.stride), natural_key(first.file.file), stretch.number

    return sorted(log, key=order)


def _trainings(log: list[Stretch]) -> list[Training]:
    """Return the trainings in one kind of log, and set the offset where a counter began again."""
    trainings: list[Training] = []
    openings: dict[object, list[Training]] = defaultdict(list)
    holder: Training | None = None  # of the stretch before
    for stretch in log:
        if holder and _evaluates(stretch, holder.last):
            if stretch.steps[0] < holder.last.steps[-1]:
                stretch.keep_only_measured()  # its epoch would look like a restart
            holder.others.append(stretch)
            continue
        opening = _opening(stretch)
        is_in_file = holder is not None and stretch.number > 0
        candidates = [holder] if holder and is_in_file else trainings[: -_RESUMABLE - 1 : -1]
        candidates = [
            training for training in candidates if is_in_file or _share_metric(training.last, stretch)
        ]
        if copied := next((found for found in openings[opening] if _is_copy(stretch, found.first)), None):
            holder = copied
        elif resumed := [training for training in candidates if _resumes(stretch, training)]:
            holder = min(resumed, key=lambda training: _distance(stretch, training.last))
            stretch.offset = holder.last.offset
        elif candidates and (_goes_on(stretch, candidates[0].last) or _is_warm(stretch, candidates[0])):
            holder, before = candidates[0], candidates[0].last
            stride = stretch.stride or before.stride or 1
            stretch.offset = before.offset + before.steps[-1] + stride - stretch.steps[0]
            stretch.own_counters = counters_going_on(before, stretch)
        else:
            holder = Training([])
            # Where whole trainings share a folder, a short one may be any experiment.
            is_first_to_last = all(_is_false_start(training, stretch) for training in trainings)
            is_first_to_last &= not _stop_as_planned(trainings)
            while trainings and is_first_to_last:
                false_start = trainings.pop()
                holder.others += [*false_start.starts, *false_start.others]
                openings[_opening(false_start.first)].remove(false_start)
            trainings.append(holder)
            openings[opening].append(holder)
        holder.starts.append(stretch)
    return trainings


def _evaluates(stretch: Stretch, before: Stretch) -> bool:
    """Return whether a stretch only tests or validates the model that the one before it left."""
    # eval_20260302_1200.log has a time of its own, and one point.
    is_same_job = file_name(before.file).job == file_name(stretch.file).job or len(stretch.steps) == 1
    splits = {metric_named(name).split for name in stretch.measured}
    is_held_out = splits and splits <= {"valid", "test"}
    is_at_the_end = before.steps[-1] <= stretch.steps[0] == stretch.steps[-1]
    is_same = is_same_job and _are_named_alike(before, stretch) and not _changed_settings(before, stretch)
    return bool(is_same and is_held_out and (is_at_the_end or stretch.measured.isdisjoint(before.measured)))


def _opening(stretch: Stretch) -> tuple[object, ...]:
    return stretch.steps[0], repr(stretch.rows.values[stretch.metric][0]), file_name(stretch.file).job


def _share_metric(before: Stretch, stretch: Stretch) -> bool:
    return any(stretch.metric in rows.values for rows in before.parsed.rows)


def _is_copy(stretch: Stretch, other: Stretch) -> bool:
    """Return whether another file opens with the same points, as each checkpoint's history does."""
    ours, theirs = (part.rows.values[part.metric][:3] for part in (stretch, other))
    length = min(len(ours), len(theirs))
    is_another = abs(stretch.time - other.time) > 0 or not _are_named_alike(stretch, other)
    return (
        stretch.file is not other.file and not is_another and np.array_equal(ours[:length], theirs[:length])
    )


def _are_named_alike(first: Stretch, second: Stretch) -> bool:
    """Return whether nothing in the names of two files tells them apart. A tool may have chosen those."""
    return not first.file.match.signature or file_name(first.file).subject == file_name(second.file).subject


def _are_one_log(first: Stretch, second: Stretch) -> bool:
    """Return whether two files are named as parts of one log: train.log and train_2.log."""
    return not first.file.match.signature or file_name(first.file).letters == file_name(second.file).letters


def _resumes(stretch: Stretch, training: Training) -> bool:
    """Return whether a stretch starts midway through a training, or after its end."""
    first, earlier = stretch.steps[0], training.first.steps
    if stretch.has_event("resume"):
        return bool(first > earlier[0])
    if have_other_data(training.last.settings, stretch.settings):
        return False
    if not (stretch.stride or _are_one_log(training.last, stretch)):
        return False  # one point does not show where its training began
    kept = _KEPT_BY_A_RESUME * (training.last.steps[-1] - earlier[0])
    is_midway = first > max(1.5 * stretch.stride, earlier[0] + kept) and first >= earlier[:2][-1]
    return bool(is_midway) and not _is_untrained(stretch, training)


def _is_untrained(stretch: Stretch, training: Training) -> bool:
    """Return whether a stretch opens far nearer to a training's first value than to that at its own step."""
    logged = [start for start in training.starts if start.metric == stretch.metric]
    if not logged or stretch.steps[0] > logged[-1].steps[-1]:
        return False
    values = logged[-1].rows.values[stretch.metric]
    at = int(np.searchsorted(logged[-1].steps, stretch.steps[0]))
    first, again = (part.rows.values[part.metric][0] for part in (logged[0], stretch))
    around = values[max(0, at - 2) : at + 3]  # one batch may be as bad as the first
    return bool((abs(again - first) < np.abs(again - around) / _FAR_NEARER).all())


def _distance(stretch: Stretch, before: Stretch) -> tuple[int, bool]:
    """Return how unlikely it is that a stretch resumes another: by its settings, then by a gap between."""
    return _changed_settings(before, stretch), bool(stretch.steps[0] > before.steps[-1] + 2 * before.stride)


def _changed_settings(before: Stretch, after: Stretch) -> int:
    return sum(
        repr(before.settings.get(name, value)) != repr(value) for name, value in after.settings.items()
    )


def _goes_on(stretch: Stretch, before: Stretch) -> bool:
    if _is_fine_tuning(stretch) and not _is_fine_tuning(before):
        return True
    if stretch.epochs and before.epochs:
        is_next = stretch.epochs[0] > max(before.epochs[0], before.epochs[1] - 1)
        return is_next and (stretch.number > 0 or stretch.epochs[0] > 1)
    return stretch.goes_on


def _is_warm(stretch: Stretch, training: Training) -> bool:
    """Return whether a launch that counts anew loads weights, and picks the loss up where the log left it."""
    before, first = training.last, training.first
    if not (stretch.number and (stretch.has_event("load") or stretch.has_event("resume"))):
        return False
    is_tested = any(score.dataset == "test" for score in before.parsed.scores)  # and so done with
    if metric_named(stretch.metric).kind is not Kind.LOSS or is_tested or _changed_settings(before, stretch):
        return False
    opening, untrained = (part.rows.values[part.metric][0] for part in (stretch, first))
    return bool(
        0 < opening < min(HEAD_START * untrained, (untrained + before.rows.values[before.metric][-1]) / 2)
    )


def _is_fine_tuning(stretch: Stretch) -> bool:
    """Return whether a table is such as history_finetune.csv, which goes on where history.csv ends."""
    is_printed = stretch.file.precedence == "console_fallback"
    return not is_printed and bool(_FINE_TUNING.fullmatch("".join(file_name(stretch.file).subject)))


def _is_false_start(training: Training, stretch: Stretch) -> bool:
    """Return whether a training was given up at once, and begun again with nothing known to be changed."""
    before = training.last
    is_same_job = file_name(before.file).job == file_name(stretch.file).job
    is_same = is_same_job and _are_named_alike(before, stretch) and _are_one_log(before, stretch)
    is_short = before.offset + before.steps[-1] < _FALSE_START * stretch.steps[-1]
    if before.stride and stretch.stride:  # with other data or batches, a line is another share of an epoch
        is_same &= math.isclose(before.stride, stretch.stride, rel_tol=0.2)
    return bool(is_short and is_same and not before.has_finished and not _changed_settings(before, stretch))


def _stop_as_planned(trainings: list[Training]) -> bool:
    """Return whether three trainings end at one epoch, with no error. Nobody gives up so exactly."""
    ends = Counter(
        last.steps[-1]
        for last in (training.last for training in trainings)
        if last.rows.unit == "epoch" and last.steps[-1] >= _SHORTEST_PLAN and not last.has_event("end")
    )
    return max(ends.values(), default=0) > 2


def _as_runs(placed: PlacedRun, trainings: list[Training]) -> list[tuple[PlacedRun, ParsedFiles]]:
    """Return each training as a run of its own."""
    names, files = names_of(trainings, placed), [training.first.file for training in trainings]
    runs: dict[str, tuple[PlacedRun, ParsedFiles]] = {}
    for training, name, file in zip(trainings, names, files, strict=True):
        key = replace(placed.key, run=name)
        is_first = not runs and file_name(file).job is None  # it keeps the id that it had alone
        run_id = placed.id if is_first else path_id([file])
        run_id = made_id(file.file, str(training.first.number)) if run_id in runs else run_id
        own = _rejoined(list(dict.fromkeys([*training.starts, *training.others])))
        runs[run_id] = replace(placed, key=key, id=run_id, files=[file for file, _ in own]), own
    return list(runs.values())


def _rejoined(stretches: list[Stretch]) -> ParsedFiles:
    files = {id(stretch.file): (stretch.file, ParseResult()) for stretch in stretches}
    for stretch in sorted(stretches, key=lambda stretch: stretch.number):
        rows = stretch.counted_through() if stretch.metric else stretch.parsed.rows
        files[id(stretch.file)][1].extend(replace(stretch.parsed, rows=rows))
    return list(files.values())
