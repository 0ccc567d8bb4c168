"""A run's files as logs of points, with what two of them both hold counted once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sitegen.layout.file_names import SPLIT_WORDS, file_name
from sitegen.layout.recognise import RecognisedFile
from sitegen.model import Event, Flags, Floats
from sitegen.model.metrics import SPLITS, plain_words, words_of
from sitegen.parsing.contract import ParseResult, Rows, Settings, Tier
from sitegen.readers import readers

SECOND_RECORD = "its values show it to be a second record of this run"
_A_DATE_S = 1e8  # a lesser time is counted from a launch
_MOST_PARTS = 20  # of one curve, that another format is compared with
_SAME_VALUE = 2e-3  # relative; a console prints fewer digits than an event file keeps


@dataclass(eq=False)
class Log:
    """What one file holds for one rank. Each metric is in exactly one table."""

    file: RecognisedFile
    tables: list[Rows]
    events: list[Event]
    settings: list[Settings]
    is_copy: bool = False
    repeated: dict[str, Flags] = field(default_factory=dict)  # the rows that another log already has

    @property
    def size(self) -> int:
        return sum(len(rows.step) * len(rows.values) for rows in self.tables)

    @property
    def by_metric(self) -> dict[str, Rows]:
        return {metric: rows for rows in self.tables for metric in rows.values}

    @cached_property
    def job(self) -> int | None:
        return file_name(self.file).job

    @cached_property
    def span(self) -> tuple[float, float]:
        """Return its least and greatest step."""
        return min(rows.step.min() for rows in self.tables), max(rows.step.max() for rows in self.tables)

    @cached_property
    def period(self) -> tuple[float, float]:
        """Return its first and last time, or NaN unless those are dates."""
        times = [time for rows in self.tables if rows.time is not None for time in rows.time[[0, -1]]]
        return (min(times), max(times)) if times and min(times) > _A_DATE_S else (np.nan, np.nan)

    @property
    def is_all_repeated(self) -> bool:
        return bool(self.repeated) and all(np.all(self.repeated.get(name, False)) for name in self.by_metric)

    def add_repeated(self, repeated: dict[str, Flags]) -> None:
        for metric, rows in repeated.items():
            self.repeated[metric] = self.repeated.get(metric, False) | rows

    def rename(self, names: dict[str, str]) -> None:
        if names:
            self.repeated = {names.get(name, name): rows for name, rows in self.repeated.items()}
            self.tables = [
                replace(rows, values={names.get(name, name): values for name, values in rows.values.items()})
                for rows in self.tables
            ]


def logs_by_rank(parsed_files: list[tuple[RecognisedFile, ParseResult]]) -> dict[str, list[Log]]:
    """Return the logs of each rank. A file with events and no points is a log of every rank."""
    ranks: dict[str, list[Log]] = defaultdict(list)
    silent = []
    for file, parsed in parsed_files:
        pieces: dict[str, list[Rows]] = defaultdict(list)
        for rows in parsed.rows:
            if len(rows.step):
                pieces[rows.rank or file.rank].append(rows)
        for rank, tables in pieces.items():
            ranks[rank].append(Log(file, merged_tables(tables), parsed.events, parsed.settings))
        if not pieces and (parsed.events or file.match.role in ("curves", "text")):
            silent.append(Log(file, [], parsed.events, parsed.settings))
    _count_batches_through([log for logs in ranks.values() for log in logs])
    for logs in (logs for logs in ranks.values() if len(logs) > 1 or logs[0].file.prefix):
        logs.sort(key=_precedence)
        _mark_copies(logs)
        _prefix_splits(logs)
        _mark_curves_logged_twice(logs)
    if len(ranks) <= 1:
        return {"": [*next(iter(ranks.values()), []), *silent]}
    return {rank: [*logs, *silent] for rank, logs in ranks.items()}


def keep_own_settings(parsed_files: list[tuple[RecognisedFile, ParseResult]]) -> None:
    """Take from a second record the settings that the run has, so that it says them as its neighbours do."""
    second = [parsed for file, parsed in parsed_files if file.match.remark == SECOND_RECORD]
    own = [parsed for file, parsed in parsed_files if second and file.match.remark != SECOND_RECORD]
    known = {name for parsed in own for logged in parsed.settings for name in logged.values}
    for parsed in second:
        parsed.settings = [
            replace(logged, values={name: one for name, one in logged.values.items() if name not in known})
            for logged in parsed.settings
        ]


def joined(columns: list[Floats | None], sizes: Iterable[int]) -> Floats | None:
    """Return one column from pieces, of which some may be missing."""
    if all(column is None for column in columns):
        return None
    filled = [
        np.full(size, np.nan) if part is None else part for part, size in zip(columns, sizes, strict=True)
    ]
    return filled[0] if len(filled) == 1 else np.concatenate(filled)


def concatenate(pieces: list[Rows], metrics: list[str]) -> Rows:
    if len(pieces) == 1:
        return replace(pieces[0], values={metric: pieces[0].values[metric] for metric in metrics})
    sizes = [len(rows.step) for rows in pieces]
    return Rows(
        np.concatenate([rows.line for rows in pieces]),
        np.concatenate([rows.step for rows in pieces]),
        {metric: np.concatenate([rows.values[metric] for rows in pieces]) for metric in metrics},
        joined([rows.epoch for rows in pieces], sizes),
        joined([rows.time for rows in pieces], sizes),
        any(rows.zoned for rows in pieces),
        pieces[-1].unit,
        pieces[-1].rank,
    )


def sharing_pieces(pieces: list[Rows]) -> dict[tuple[int, ...], list[str]]:
    """Return the metrics that stand in just the same pieces, by the indices of those pieces."""
    where: dict[str, list[int]] = defaultdict(list)
    for index, rows in enumerate(pieces):
        for metric in rows.values:
            where[metric].append(index)
    together: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for metric, indices in where.items():
        together[tuple(indices)].append(metric)
    return together


def merged_tables(pieces: list[Rows]) -> list[Rows]:
    """Return the pieces of one file as tables in the order of its lines, with each metric in one table."""
    tables = []
    for indices, metrics in sharing_pieces(pieces).items():
        rows = concatenate([pieces[index] for index in indices], metrics)
        is_ordered = len(indices) == 1 or not (rows.line[1:] < rows.line[:-1]).any()
        tables.append(rows if is_ordered else rows.take(np.argsort(rows.line, kind="stable")))
    return tables


def _count_batches_through(logs: list[Log]) -> None:
    """Make one step of an epoch and a batch. All ranks get the same epoch length, as one may lack rows."""
    tables = [rows for log in logs for rows in log.tables if rows.unit == "batch" and rows.epoch is not None]
    if not tables:
        return
    batches = np.unique(np.concatenate([rows.step for rows in tables]))
    stride = np.median(np.diff(batches)) if len(batches) > 1 else 1
    length = batches[-1] + (stride if batches[0] == 0 else 0)
    first_epoch = min(
        1, *(np.nan_to_num(rows.epoch, nan=1).min() for rows in tables if rows.epoch is not None)
    )
    for log in logs:
        for index, rows in enumerate(log.tables):
            if rows.unit == "batch" and rows.epoch is not None:
                epochs = np.floor(np.nan_to_num(rows.epoch - first_epoch))
                log.tables[index] = replace(rows, step=epochs * length + rows.step, unit="step")


def _prefix_splits(logs: list[Log]) -> None:
    """Where only train/ and validation/ tell two series apart, that name becomes a prefix."""
    splits: dict[str, set[str]] = defaultdict(set)
    for log in (log for log in logs if not log.is_copy):
        for metric in log.by_metric:
            # Stall counts are of validation, whichever file holds them.
            if not SPLIT_WORDS.intersection(words_of(metric)) and not metric.startswith("stalled/"):
                splits[metric].add(_split_of(log))
    for log in logs:
        if split := _split_of(log):
            # train.log beside metrics.csv is just a name; train/ beside validation/ is a split.
            alike = {"", split} if split.startswith("train") else {split}
            is_held_out = SPLITS.get(log.file.prefix) in ("valid", "test")  # as in eval_summaries/
            shared = [
                metric
                for metric in log.by_metric
                if split in splits[metric] and (is_held_out or splits[metric] - alike)
            ]
            log.rename({metric: f"{split}/{metric}" for metric in shared})


def _split_of(log: Log) -> str:
    folders = [name for name in log.file.inner if name.lower() in SPLIT_WORDS]
    return log.file.prefix or (folders[-1] if folders else file_name(log.file).split)


def _mark_copies(logs: list[Log]) -> None:
    """Mark the rows that an earlier file of the same format, and of the same job or hour, has too."""
    starts, ends = np.array([log.span for log in logs]).T
    begun, ended = np.array([log.period for log in logs]).T
    jobs = np.array([-1 if log.job is None else log.job for log in logs])
    for position, log in enumerate(logs):
        may_repeat = (starts <= ends[position]) & (starts[position] <= ends)
        is_meanwhile = (begun <= ended[position]) & (begun[position] <= ended)
        may_repeat &= (jobs == log.job) | (jobs < 0) | (log.job is None) | is_meanwhile
        for other in (logs[at] for at in np.flatnonzero(may_repeat[:position])):
            if other.file.reader == log.file.reader:
                log.add_repeated(_repeated_rows(log, other))
                if log.is_all_repeated:  # each of a thousand checkpoints repeats the last
                    break
        log.is_copy = bool(log.repeated)


def _precedence(log: Log) -> tuple[object, ...]:
    """Order logs by which names a curve: the run's own before a second record's, so that its group agrees."""
    is_second, is_secondary = log.file.match.remark == SECOND_RECORD, log.file.precedence == "secondary"
    return _is_console(log), is_second, is_secondary, -log.size, -len(log.events), log.file.file


def _repeated_rows(log: Log, original: Log) -> dict[str, Flags]:
    """Return the rows that a file of the same format has too, if that is most of what they could share."""
    repeated: dict[str, Flags] = {}
    same = shared = 0
    for rows in log.tables:
        for other in original.tables:
            if metrics := [metric for metric in rows.values if metric in other.values]:
                with_time = rows.time is not None and other.time is not None
                found = np.isin(_row_keys(rows, metrics, with_time), _row_keys(other, metrics, with_time))
                repeated |= dict.fromkeys(metrics, found)
                same += int(found.sum())
                shared += len(found) if found.all() else int(np.isin(rows.step, other.step).sum())
    # Equal times prove a copy. Without times, a resumed run can repeat a few of its values exactly.
    is_timed = all(rows.time is not None for rows in log.tables + original.tables)
    return repeated if same and (is_timed or same * 2 > shared) else {}


def _row_keys(rows: Rows, metrics: list[str], with_time: bool) -> NDArray[np.uint64]:
    key = np.zeros(len(rows.step), np.uint64)
    for column in [rows.step, *(rows.values[metric] for metric in metrics), rows.time if with_time else None]:
        if column is not None:
            bits = np.where(np.isnan(column), np.nan, column).view(np.uint64)
            key = (key ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return key


def _mark_curves_logged_twice(logs: list[Log]) -> None:
    """Mark the curves that a log of another format has too. history.csv is one beside metrics.csv."""
    formats: dict[tuple[str, str], dict[str, list[Log]]] = defaultdict(dict)  # the logs of each metric
    for log in logs:
        is_freely_named = readers()[log.file.reader].tier is Tier.GENERAL or _is_console(log)
        own = log.file.reader, file_name(log.file).letters if is_freely_named else ""
        known: dict[str, list[Log]] = {}
        for other, metrics in formats.items():
            is_rival = other != own and not log.is_copy and not metrics.keys().isdisjoint(log.by_metric)
            known = metrics | known if other[0] != own[0] or is_rival else known
        _give_way(log, known)
        for metric in log.by_metric:
            holders = formats[own].setdefault(metric, [])
            holders += [log] * (not holders or _goes_on_from(log, holders))


def _goes_on_from(log: Log, others: list[Log]) -> bool:
    """Return whether a log is mostly of other steps than the few before it, as after a resume."""
    start, end = log.span
    shared = (min(end, other.span[1]) - max(start, other.span[0]) for other in others)
    return len(others) < _MOST_PARTS and all(2 * length < end - start for length in shared)


def _whole_curve(metric: str, logs: list[Log]) -> Rows:
    return concatenate([log.by_metric[metric] for log in sorted(logs, key=lambda log: log.span)], [metric])


def _is_console(log: Log) -> bool:
    return log.file.precedence == "console_fallback"


def _give_way(log: Log, known: dict[str, list[Log]]) -> None:
    """Give each curve that is known already its known name, and mark the points that are there twice."""
    words = {metric: set(plain_words(metric)) for metric in known}
    by_log = {other: other.by_metric for other in {logs[0] for logs in known.values()}}
    tables = {
        name: _whole_curve(name, own) if own[1:] else by_log[own[0]][name] for name, own in known.items()
    }
    own, is_console = log.by_metric, _is_console(log)
    unmatched = [name for name in known if name not in own]
    names, repeated = {}, {}
    for metric, rows in own.items() if known else ():
        mine = set(plain_words(metric))
        related = [name for name in unmatched if words[name] <= mine or mine <= words[name]]
        # A console may call a curve anything, so only its values can show which it is.
        others = [name for name in unmatched if is_console and len(tables[name].step) == len(rows.step) > 2]
        for name in [metric] if metric in known else related + others:
            ours, theirs = rows.values[metric], tables[name].values[name]
            if name in repeated:
                continue
            if agree_by_step(rows, metric, tables[name], name):
                steps = tables[name].step
                repeated[name] = np.isin(rows.step, steps)
                if is_console and len(rows.step) < 1.5 * len(steps):  # it prints at steps of its own
                    repeated[name] |= (steps.min() <= rows.step) & (rows.step <= steps.max())
            elif is_console and _is_one_part(ours, name, known[name]):
                repeated[name] = np.ones(len(ours), bool)
            elif not (agree_in_order(ours, theirs) or (name == metric and _is_thinned(theirs, ours))):
                continue
            elif len(ours) > len(theirs) and not is_console:  # on two scales, the longer stands alone
                for other in known[name]:
                    other.add_repeated({name: np.ones(len(other.by_metric[name].step), bool)})
                repeated[name] = np.zeros(len(ours), bool)
            else:
                repeated[name] = np.ones(len(ours), bool)
            names[metric] = name
            break
        else:
            if metric in known and is_console and not _is_console(known[metric][0]):
                repeated[metric] = np.ones(len(rows.step), bool)
            elif metric in known and _overlap(rows.step, tables[metric].step):
                owner = file_name(log.file).stem[:40] if log.file.match.signature else log.file.reader
                names[metric] = f"{owner}/{metric}"  # one name, two curves
    log.rename(names)
    log.add_repeated(repeated)


def _is_one_part(values: Floats, metric: str, parts: list[Log]) -> bool:
    """Return whether some values are those of one launch of a curve that was resumed."""
    return len(parts) > 1 and any(
        agree_in_order(values, log.by_metric[metric].values[metric]) for log in parts
    )


def _overlap(ours: Floats, theirs: Floats) -> bool:
    return bool(ours.min() <= theirs.max() and theirs.min() <= ours.max())


def _is_thinned(fewer: Floats, more: Floats) -> bool:
    """Return whether one curve has only points of another, as a logger that missed some of them does."""
    is_telling = len(np.unique(fewer)) > 2 and len(fewer) < len(more)
    return is_telling and np.isin(fewer.astype(np.float32), more.astype(np.float32)).mean() >= 0.9


def agree_by_step(rows: Rows, metric: str, other: Rows, other_metric: str) -> bool:
    # Reversed, so that a step logged again after a restart is compared at its last value.
    _, here, there = np.intersect1d(rows.step[::-1], other.step[::-1], return_indices=True)
    if rows.unit != other.unit and 2 * len(here) <= min(len(rows.step), len(other.step)):
        return False  # an epoch that equals a step by chance
    return _agree(rows.values[metric][::-1][here], other.values[other_metric][::-1][there])


def agree_in_order(ours: Floats, theirs: Floats) -> bool:
    """Return whether two curves are one, though one counts from 0 and one from 1, or by epoch and by step."""
    length = min(len(ours), len(theirs))
    is_telling = len(np.unique(theirs[:length])) > 1 or len(ours) == len(theirs)
    return is_telling and _agree(ours[:length], theirs[:length])


def _agree(ours: Floats, theirs: Floats) -> bool:
    """Return whether nearly all values are the same, as far as ours were printed."""
    rounding = next((0.51 / 10**places for places in (2, 3, 4) if (ours.round(places) == ours).all()), 0)
    return len(ours) > 0 and np.isclose(ours, theirs, _SAME_VALUE, rounding, equal_nan=True).mean() >= 0.9
