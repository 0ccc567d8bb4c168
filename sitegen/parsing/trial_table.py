"""Tables with a row for each trial, as tuners and trackers export them. Each row is a run."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from sitegen import limits
from sitegen.cache import digest
from sitegen.errors import ReadError
from sitegen.model import Event, Param, Params, Score, Status
from sitegen.model.metrics import Metrics, names_a_metric
from sitegen.parsing.contract import DeclaredRun, Match, ParseResult, Reader, Settings, Skip
from sitegen.parsing.documents import parse_scalar
from sitegen.parsing.results import is_result
from sitegen.parsing.stores import fingerprint, require_few_runs
from sitegen.parsing.tables.cells import CellReader, shown
from sitegen.parsing.tables.columns import Roles, find_roles, is_counter, names_a_setting
from sitegen.parsing.tables.header import TableHeader, column_names, find_header, has_number, required_header
from sitegen.parsing.tables.subjects import sums_up, sums_up_numbered_rows
from sitegen.parsing.values import MISSING, is_unit
from sitegen.storage.file import InputFile

_HEADER_BYTES = 8192
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")  # 1,5e-05


@dataclass
class TrialRow:
    """What one row says. `marks` are numbers, besides its results, that its trial has in other stores."""

    name: str
    id: str = ""
    group: str = ""
    settings: Params = field(default_factory=dict)
    results: dict[str, float] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    selects_by: str = ""
    marks: Sequence[float] = ()
    parent: str = ""  # the id of the run that it is nested in


class Table:
    """A table whose columns are asked for in any case. What cannot be read is added to `found`."""

    def __init__(
        self, file: InputFile, header: TableHeader, cells: Sequence[tuple[int, Mapping[str, str]]] = ()
    ) -> None:
        """`cells` are the rows, each with its line, where they do not stand so in the file."""
        self.file, self.header, self._cells = file, header, cells
        self.names = {name.lower(): name for name in header.names if name}
        self.first = header.names[0].lower() or "name"
        self.found = ParseResult()
        self._readers: dict[str, CellReader] = {}

    def has(self, *names: str) -> int:
        """Return how many of these columns it has."""
        return sum(name in self.names for name in names)

    def prefixed(self, prefix: str) -> dict[str, str]:
        """Return the columns that begin so, by the rest of their names."""
        return {name[len(prefix) :]: low for low, name in self.names.items() if low.startswith(prefix)}

    @cached_property
    def numeric(self) -> set[str]:
        return {low for low, name in self.names.items() if name not in self.header.roles.text}

    def cell_reader(self, name: str, is_clock: bool) -> CellReader:
        if name not in self._readers:
            self._readers[name] = CellReader(self.file, Roles(clock=name * is_clock), self.header.notation)
        return self._readers[name]

    def rows(self) -> Iterator[Row]:
        return (Row(self, *row) for row in self._cells) if self._cells else self._rows_in_file()

    def copy(self) -> Table:
        """Return the table with no problems yet, so that one more pass over it reports none twice."""
        return Table(self.file, self.header, self._cells)

    def _rows_in_file(self) -> Iterator[Row]:
        header, text = self.header, self.file.text(limits.DOCUMENT_BYTES)
        lines = io.StringIO(text.replace("\r", ""))
        records = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
        names, end = [self.first, *(name.lower() for name in header.names[1:])], header.header_line
        is_after_a_gap = False
        for _ in range(end):
            lines.readline()
        try:
            for record in records:
                line, end = end + 1, header.header_line + records.line_num
                cells = [cell.strip() for cell in record]
                is_after_a_gap |= not any(cells)
                if not any(cells) or cells[0].startswith("#") or column_names(cells) == header.names:
                    continue
                if line == header.header_line + 1 and _are_units(cells):
                    continue
                if is_after_a_gap and _opens_a_table(cells):
                    message = "another table begins here, and is not read. Save each in a file of its own"
                    self.found.problems.append(self.file.problem("bad-line", message, line))
                    return
                if is_after_a_gap and not any(cells[1:]):
                    continue  # a title
                is_after_a_gap = False
                if len(cells) < len(names) - (not names[-1]) or any(cells[len(names) :]):
                    message = f"the row has {len(cells)} cells but the header {len(names)}, so it is skipped"
                    self.found.problems.append(self.file.problem("bad-line", message, line))
                else:
                    yield Row(self, line, dict(zip(names, cells, strict=False)))
        except csv.Error as error:
            raise ReadError("syntax", f"is no valid CSV: {error}", end + 1) from error


def table_of_rows(
    file: InputFile, header: TableHeader, rows: Sequence[tuple[int, Mapping[str, str]]]
) -> Table:
    """Return a table of rows that do not stand so in its file. Each comes with its line."""
    names = tuple(dict.fromkeys(name for _, cells in rows for name in cells))
    if not names:
        return Table(file, header)
    examples = {name: [cells[name] for _, cells in rows if cells.get(name)] for name in names}
    header = replace(header, names=names, examples=examples, roles=find_roles(examples, header.notation))
    return Table(file, header, [(line, {name.lower(): own[name] for name in own}) for line, own in rows])


@lru_cache(maxsize=1)
def unmarked_columns(table: Table, own: tuple[str, ...]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the settings and the results beside a tool's own columns. The first known metric parts them."""
    metrics = Metrics(table.file.config)
    settings: dict[str, str] = {}
    results: dict[str, str] = {}
    for column, name in table.names.items():
        if column in own or name.startswith("_"):
            continue
        if column in table.numeric and is_result(name) and (results or metrics[name].direction):
            results[name] = column
        elif names_a_setting(name) or not (results or is_counter(name)):
            settings[name] = column
    return settings, results


def _opens_a_table(cells: list[str]) -> bool:
    return not has_number(cells) and sum(map(names_a_metric, cells[1:])) > 1


def _are_units(cells: list[str]) -> bool:
    """Return whether a row under the header only gives its units, or dashes where there are none."""
    return not has_number(cells) and (any(map(is_unit, cells[1:])) or MISSING.issuperset(cells))


@dataclass(frozen=True)
class Row:
    table: Table
    line: int
    cells: Mapping[str, str]

    def __getitem__(self, name: str) -> str:
        """Return a cell, which is empty if there is none. W&B writes a dash for that."""
        return "" if (cell := self.cells.get(name, "")) == "-" else cell

    def number(self, name: str, is_clock: bool = False) -> float | None:
        table, shown_name = self.table, self.table.names.get(name, name)
        return table.cell_reader(shown_name, is_clock).read(shown_name, self[name], self.line, table.found)

    def numbers(self, columns: Mapping[str, str]) -> dict[str, float]:
        found = {
            name: self.number(column) for name, column in columns.items() if column in self.table.numeric
        }
        return {name: value for name, value in found.items() if value is not None}

    def settings(self, columns: Mapping[str, str]) -> Params:
        return {name: self._setting(self[column]) for name, column in columns.items() if self[column]}

    def _setting(self, cell: str) -> Param:
        header = self.table.header
        has_commas = header.notation.decimal == "," or (header.notation.is_guess and header.delimiter == ";")
        is_decimal = has_commas and _DECIMAL_COMMA.fullmatch(cell)
        return parse_scalar(cell.replace(",", ".") if is_decimal else cell)

    def events(
        self, state: str, statuses: Mapping[str, Status], started: float | None, ended: float | None
    ) -> list[Event]:
        """Return the trial's start and status. `statuses` has the tool's words in capitals."""
        source = self.table.file.source(self.line)
        events = [Event("start", source, time=started)] if started else []
        if state.upper() in statuses:
            return [*events, Event("status", source, state, statuses[state.upper()], time=ended)]
        if state:
            message = f"the state {shown(state)} is none of {', '.join(statuses)}"
            self.table.found.problems.append(self.table.file.problem("bad-cell", message, self.line))
        return events


def trial_table_reader(
    name: str,
    tool: str,
    dataset: str,
    words: Iterable[bytes],
    fits: Callable[[Table], bool | Skip],
    trial_in: Callable[[Row], TrialRow],
    directions_of: Callable[[InputFile, list[TrialRow]], dict[str, int]] = lambda _file, _trials: {},
    table_of: Callable[[InputFile, TableHeader], Table] = Table,
) -> Reader:
    """Return the reader of one tool's export. Only a table with one of `words` near its top is looked at."""

    def recognise(file: InputFile) -> Match | Skip | None:
        top = file.head[:_HEADER_BYTES].lower()
        header = find_header(file) if any(word in top for word in words) else None
        answer = header and fits(table_of(file, header))
        if answer is not True:
            return answer or None
        runs = tuple(declared for declared, _ in trials(file).values())
        return Match("scores", runs=runs) if runs else Skip(f"{tool}'s table has no whole row", True)

    def read_runs(file: InputFile, wanted: Sequence[DeclaredRun]) -> list[ParseResult]:
        found = trials(file)
        return [found[run.key][1] if run.key in found else ParseResult() for run in wanted]

    def trials(file: InputFile) -> dict[str, tuple[DeclaredRun, ParseResult]]:
        table, uses = table_of(file, required_header(file)), Counter[str]()
        found: dict[str, tuple[TrialRow, ParseResult]] = {}
        for row in table.rows():
            trial, source = trial_in(row), file.source(row.line)
            if _is_summary(row, trial):
                continue
            if not trial.name:
                table.found.problems.append(file.problem("bad-line", "the row names no trial", row.line))
                continue
            uses[trial.name] += 1
            found[f"{trial.name}/{uses[trial.name]}"] = (
                trial,
                ParseResult(
                    events=trial.events,
                    settings=[Settings(source, trial.settings)],
                    scores=[Score(dataset, metric, value, source) for metric, value in trial.results.items()],
                    facts={"tool": tool, "selects_by": trial.selects_by},
                ),
            )
            require_few_runs(len(found))
        children = Counter(trial.parent for trial, _ in found.values() if trial.parent)
        found = {key: pair for key, pair in found.items() if children[pair[0].id] < 2}  # a sweep is no trial
        if directions := directions_of(file, [trial for trial, _ in found.values()]):
            for _, parsed in found.values():
                parsed.facts["directions"] = directions
        for _, first in list(found.values())[:1]:
            first.problems = table.found.problems
        return {key: (_declared(key, trial, parsed), parsed) for key, (trial, parsed) in found.items()}

    return Reader(name, ("*.csv", "*.tsv"), recognise, read_runs=read_runs)


def _is_summary(row: Row, trial: TrialRow) -> bool:
    """Return whether a row sums up the others. A trial of that name has a state or a start."""
    is_named_so = sums_up(trial.name) if trial.name else any(map(sums_up_numbered_rows, row.cells.values()))
    return is_named_so and not trial.events


def _declared(key: str, trial: TrialRow, parsed: ParseResult) -> DeclaredRun:
    mark = fingerprint(trial.settings, [*trial.results.values(), *trial.marks], rank=2)
    return DeclaredRun(trial.name, trial.id, key, trial.group, version=digest(parsed), fingerprint=mark)
