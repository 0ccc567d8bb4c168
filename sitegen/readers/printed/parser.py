"""Reads a printed log block by block, and at its end says what it held."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress, islice
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np
from more_itertools import split_before

from sitegen.model import FAILED, Event, Floats, Ints, Params, Score
from sitegen.model.metrics import scores_of_episodes, words_of
from sitegen.parsing.contract import ParseResult, Rows, Settings
from sitegen.parsing.durations import seconds_of_epochs, total_in_line
from sitegen.parsing.endings import EndingFinder, planned_length
from sitegen.parsing.results import report_facts
from sitegen.readers.printed import settings, words
from sitegen.readers.printed.bests import announced_directions
from sitegen.readers.printed.collect import Collector, Drawings
from sitegen.readers.printed.crashes import Launches, split_at_errors
from sitegen.readers.printed.curves import Measurements, measurements
from sitegen.readers.printed.episodes import with_test_episodes_averaged
from sitegen.readers.printed.histories import evaluated, printed_histories
from sitegen.readers.printed.noise import first_mixed_line, without_noise
from sitegen.readers.printed.records import Records, echoed_source, records_of
from sitegen.readers.printed.repeats import Repeat, repeats_of
from sitegen.readers.printed.rounds import counted_through
from sitegen.readers.printed.samples import sample_lines
from sitegen.readers.printed.settings import Lines
from sitegen.storage.file import InputFile

_SPLIT_PREFIX = re.compile(rf"(?i)(?<![^_])(?:final_|(?:{'|'.join(words.SPLITS)})[_/ -])")
_RESULTS_NAME = re.compile(r"result|score|metric|eval|test|_summary")
_REPORT_HEADER = b"f1-score   support"
_REPORT_ROW = re.compile(r"(?m)^ *+(\S.{0,80}?)(?: ++\d\.\d++){3} ++(\d++)\s*?$")
_LINES_OF_A_REPORT = 200  # at most, with what is printed around it
_LONGEST_PAUSE_S = 25 * 86_400  # a longer one shows that the day and the month of 03/02/2026 were swapped
_MIXED = "several trainings seem to print here at once, as the count goes back and forth, so none is read"
# Below a test, "Elapsed time" may be that test's.
_TESTING, _OF_THE_WHOLE = re.compile("(?i)test|eval|infer|predict"), re.compile("(?i)train|wall|job")
_LIVE_GROWTH = 1.002
_LINES_OF_A_TEST = 3
_FEWEST_BARS = 3  # of Keras; fewer may only be evaluations


class _Pause(NamedTuple):
    """The lines before a training, or within one where it may have been resumed."""

    lines: Lines
    is_anew: bool
    repeat: Repeat
    opens: bool  # it is the first of its fold or seed


class PrintedParser:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._collector = Collector()
        self._endings = EndingFinder(file)
        self._so_far = ParseResult()
        self._bar_seconds: list[float] = []

    def feed(self, block: bytes, first_line: int) -> ParseResult:
        if block:
            self._collector.add(drawings := Drawings(block, first_line))
            if not self._endings.would_ignore(b"\n".join(drawings.shaped.shapes), first_line):
                self._so_far.events += self._endings.feed(block, first_line)
            self._so_far.facts |= planned_length(block)
            self._bar_seconds += seconds_of_epochs(block)
            if len(self._bar_seconds) >= _FEWEST_BARS:
                self._so_far.facts["seconds"] = sum(self._bar_seconds)
        return ParseResult()

    def measurements(self) -> Measurements:
        """Return what the lines so far measured. More may be fed afterwards."""
        return self._measured(without_noise(records_of(self._collector.tables())))

    def histories(self) -> list[Rows]:
        return printed_histories(self._collector.remarks)

    def _measured(self, found: list[Records]) -> Measurements:
        found = counted_through(with_test_episodes_averaged(found), self._collector.remarks)
        return measurements(found, self._is_of_results())

    def _is_of_results(self) -> bool:
        """Return whether the file is named for results, or holds one classification report."""
        if _RESULTS_NAME.search(self._file.name) or self._file.folders[0] == "results":
            return True
        lines = self._collector.remarks
        return len(lines) < _LINES_OF_A_REPORT and sum(_REPORT_HEADER in text for _, text in lines) == 1

    def close(self) -> ParseResult:
        parsed, curves, end = ParseResult(), [], 0
        pauses: list[_Pause] = []
        printed = records_of(tables := self._collector.tables())
        repeats = list(repeats_of(without_noise(printed), tables, self._collector.remarks))
        if len(repeats) == 1 and (mixed := first_mixed_line(printed)):
            return replace(self._so_far, problems=[self._file.problem("mixed-log", _MIXED, mixed)])
        for repeat in repeats:
            found = self._measured(repeat.records)
            curves += found.curves
            parsed.scores += sorted(self._scores(found), key=lambda score: score.source.line)
            own = enumerate(self._pauses(found, repeat.records, end))
            pauses += [_Pause(lines, is_anew, repeat, not index) for index, (lines, is_anew) in own]
            end = max((int(one.line[-1]) + 1 for one in (*found.curves, *found.scores)), default=end)
        parsed.rows = [rows for records in curves for rows in _rows(records)] or self.histories()
        trained = [name for records in curves[:1] for name in records.values if words.strength(name)]
        trained = [name for name in trained if not words.split_of(name)]
        parsed.scores += [
            Score("eval", name, value, self._file.source(line))
            for line, name, value in evaluated(self._collector.remarks, trained)
        ]
        parsed.facts["samples"] = samples = sample_lines(curves)
        by_episode = (name for name, sample in samples.items() if "episode" in sample.text.lower())
        announced = announced_directions(parsed.rows, self._collector.remarks)
        parsed.facts["directions"] = scores_of_episodes(by_episode) | announced
        if not curves and _REPORT_HEADER in self._file.head:
            rows = _REPORT_ROW.findall(self._file.head.decode(errors="replace"))
            parsed.facts |= report_facts((name, int(support)) for name, support in rows)
        self._add_starts(parsed, self._with_dead_launches(pauses, end) if curves else pauses)
        parsed.settings = _under_their_data_sets(parsed.settings)
        if parsed.scores and not parsed.rows:  # no training began
            parsed.events = [event for event in parsed.events if event.kind != "start"]
        parsed.extend(self._so_far)
        if curves and (seconds := self._closing_time(max(int(one.line[-1]) for one in curves))):
            parsed.facts["seconds"] = max(seconds, parsed.facts.get("seconds", 0))
        parsed.events.sort(key=lambda event: event.source.line)
        return parsed

    def _closing_time(self, last_point: int) -> float | None:
        """Return the time that one line gives below the training. With several, each is of some part."""
        lines = (
            (number, settings.without_prefix(text.decode(errors="replace")))
            for number, text in self._collector.remarks
            if b"ime" in text or b"TIME" in text or b"took" in text
        )
        timed = list(islice((line for line in lines if total_in_line(line[1])), 2))
        if len(timed) != 1 or timed[0][0] <= last_point:
            return None
        number, text = timed[0]
        follows_a_test = any(_TESTING.search(own) for _, own in self._remarks_between(last_point + 1, number))
        return None if follows_a_test and not _OF_THE_WHOLE.search(text) else total_in_line(text)

    def _with_dead_launches(self, pauses: list[_Pause], end: int) -> list[_Pause]:
        """Return the pauses without tracebacks, and one for each launch that died before its first point."""
        errors = {event.source.line for event in self._so_far.events if event.status in FAILED}
        if not errors:
            return pauses
        cut = [(pause, split_at_errors(pause.lines, errors)) for pause in pauses]
        openings = [parts[-1] for pause, parts in cut if pause.is_anew]
        launches = Launches(openings)

        def dead_in(parts: list[Lines]) -> list[_Pause]:
            return [
                _Pause(lines, True, Repeat([]), False) for lines in filter(launches.is_another, parts[:-1])
            ]

        found = []
        for pause, parts in cut:
            # Before a log's only training, an error is of an attempt at that.
            dead = dead_in(parts) if pause.is_anew and len(openings) > 1 else []
            found += [*dead, pause._replace(lines=parts[-1] if dead else list(chain(*parts)))]
        return found + dead_in(split_at_errors(self._remarks_between(end, max(errors) + 1), errors))

    def _remarks_between(self, first: int, end: int) -> Lines:
        remarks = self._collector.remarks
        own = remarks[
            bisect_left(remarks, first, key=itemgetter(0)) : bisect_left(remarks, end, key=itemgetter(0))
        ]
        return [(number, text.decode(errors="replace")) for number, text in own]

    def _add_starts(self, parsed: ParseResult, pauses: list[_Pause]) -> None:
        """Note each start with its settings. A fold has those of the one before, unless it prints others."""
        titled, labels = _titles(pauses)
        inherited: Params = {}
        closing = settings.closing_settings(self._collector.remarks) if sum(titled) == 1 else {}
        for (lines, is_anew, repeat, opens), is_titled in zip(pauses, titled, strict=True):
            resume = next((number for number, text in lines if settings.says_resumed(text)), None)
            printed = list(settings.settings_in(lines)) if is_anew or resume else []
            for line, label in islice(labels, is_titled):
                printed += [] if resume or any(line == first for first, _ in printed) else [(line, label)]
            printed.sort(key=lambda pair: pair[0])
            values = {key: some[key] for _, some in printed for key in some}
            numbers = [number for number, _ in printed]
            if closing and is_titled:
                values, numbers = closing | values, numbers or [1]
            if repeat.settings and (opens or (is_anew and values and not resume)):
                inherited = values = inherited | values | repeat.settings
                numbers.append(lines[-1][0] if lines else min(int(one.line[0]) for one in repeat.records))
            if numbers:
                parsed.settings.append(Settings(self._file.source(numbers[0]), values))
                parsed.events.append(Event("start", self._file.source(min(numbers[0], resume or numbers[0]))))
            elif is_anew and (start := settings.announced_start(lines)):
                parsed.events.append(Event("start", self._file.source(min(start, resume or start))))
            if resume and (numbers or is_anew):
                parsed.events.append(Event("resume", self._file.source(resume)))
            elif is_anew and lines is not pauses[0].lines and (line := _loading(lines, parsed.scores)):
                is_started = numbers or settings.announced_start(lines)
                parsed.events += [] if is_started else [Event("start", self._file.source(line))]
                parsed.events.append(Event("load", self._file.source(line)))
            if command := settings.command_in(lines):
                parsed.facts["command"] = command

    def _pauses(self, found: Measurements, kinds: list[Records], begins: int) -> Iterator[tuple[Lines, bool]]:
        """Yield the lines before the first point, and those between two where the script may have started."""
        source = echoed_source(self._collector.tables())
        remarks = self._collector.remarks

        def between(first: int, end: int) -> Lines:
            own = self._remarks_between(first, end)
            return [line for line in own if not any(start <= line[0] <= last for start, last in source)]

        if not (found.curves or found.scores):
            return
        lines = np.sort(np.concatenate([records.line for records in (*found.curves, *found.scores)]))
        yield between(begins, lines[0]), True
        if found.curves:
            main = max(found.curves, key=len)
            anew = np.flatnonzero(np.diff(main.epoch if main.unit == "batch" else main.step) < 0)
            if len(anew):
                lines = np.union1d(lines, _printed_while_training(kinds, main, anew))
            resumes = [number for number, text in remarks if settings.may_resume(text)]
            resumed = np.searchsorted(main.line, resumes) - 1
            for at in sorted({*anew.tolist(), *resumed[(resumed >= 0) & (resumed < len(main) - 1)].tolist()}):
                first, end = main.line[at : at + 2].tolist()
                points = set(lines[np.searchsorted(lines, first) : np.searchsorted(lines, end)].tolist())
                yield [line for line in between(first, end) if line[0] not in points], at in anew

    def _scores(self, found: Measurements) -> Iterator[Score]:
        """Yield each closing value as a score on the split that its name, or else the file's, mentions."""
        of_file = words.split_word(words_of(self._file.stem)) * (not found.curves)
        for records in found.scores:
            for name in [*filter(words.strength, records.values)] or records.values:
                dataset = words.split_word(words_of(name)) or of_file * words.is_held_out(of_file) or "final"
                has, metric = records.has(name), _SPLIT_PREFIX.sub("", name) or name
                for line, value in zip(records.line[has], records.values[name][has].tolist(), strict=True):
                    yield Score(dataset, metric, value, self._file.source(line))


class LiveParser(PrintedParser):
    """Passes on each point as soon as the log so far shows it to be one."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        self._bytes = self._bytes_when_told = 0
        self._told: dict[str, int] = {}  # the last line of each curve

    def feed(self, block: bytes, first_line: int) -> ParseResult:
        super().feed(block, first_line)
        self._bytes += len(block)
        # The whole log is weighed anew each time, so a long one has to grow by more before it is.
        # One point alone does not show yet whether its curve goes by step or by epoch.
        return self._news(fewest=2) if self._bytes >= self._bytes_when_told * _LIVE_GROWTH else ParseResult()

    def close(self) -> ParseResult:
        return self._news(fewest=1)

    def _news(self, fewest: int) -> ParseResult:
        whole, last = super().close(), max(self._told.values(), default=0)
        new = ParseResult(settings=[logged for logged in whole.settings if logged.source.line > last])
        self._bytes_when_told = self._bytes
        for rows in (rows for rows in whole.rows if len(rows.line) >= fewest):
            new.rows += rows.split_sparse({name: rows.line > self._told.get(name, 0) for name in rows.values})
            self._told |= dict.fromkeys(rows.values, int(rows.line[-1]))
        return new if self._told else ParseResult()


def _loading(lines: Lines, scores: list[Score]) -> int:
    """Return the line that loads weights for the training below some lines, and not for a test; or 0."""
    line = settings.first_loading(lines)
    is_for_a_test = line and any(
        line < score.source.line <= lines[-1][0] + _LINES_OF_A_TEST for score in scores
    )
    return 0 if is_for_a_test else line


def _titles(pauses: list[_Pause]) -> tuple[list[bool], Iterator[tuple[int, Params]]]:
    """Return which pauses may name a training, and what those say. Each seed may have the same names."""
    rounds = list(split_before(pauses, attrgetter("opens")))
    openings = [[pause.lines for pause in own if pause.is_anew] for own in rounds]
    if len(rounds) > 1 and all(labels := list(map(settings.labels_of, openings))):
        return [pause.is_anew for pause in pauses], chain(*labels)
    titled = [pause.is_anew and (pause.repeat.is_first or not pause.opens) for pause in pauses]
    return titled, iter(settings.labels_of([pause.lines for pause in compress(pauses, titled)]))


def _under_their_data_sets(printed: list[Settings]) -> list[Settings]:
    """Return the settings of each training. Of several data sets in a log, each holds until the next."""
    if len({repr(own.values["dataset"]) for own in printed if "dataset" in own.values}) < 2:
        return printed
    found: list[Settings] = []
    for own in printed:
        above = {key: value for last in found[-1:] for key, value in last.values.items() if key == "dataset"}
        found.append(replace(own, values=above | own.values))
    return found


def _printed_while_training(kinds: list[Records], main: Records, anew: Ints) -> Ints:
    """Return the lines whose like mostly stand within a training. The last of them are not the next one's."""
    pauses = [-1, *anew.tolist(), len(main) - 1]
    within = (
        one.line for one in kinds if np.isin(np.searchsorted(main.line, one.line) - 1, pauses).mean() < 0.5
    )
    return np.concatenate([main.line, *within])


def _rows(records: Records) -> list[Rows]:
    def known(column: Floats) -> Floats | None:
        return None if np.isnan(column).all() else column

    time = None if (np.abs(np.diff(records.time)) > _LONGEST_PAUSE_S).any() else known(records.time)
    rows = Rows(records.line, records.step, records.values, known(records.epoch), time, unit=records.unit)
    present = {name: records.has(name) for name in records.values}
    return rows.split_sparse(present) if records.present else [rows]
