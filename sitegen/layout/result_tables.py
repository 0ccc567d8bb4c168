"""Places the tables that have a row of results for each run.

A row joins the run that has its name or its values. A table whose rows join none is a group of its own.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Generic, TypeVar

from more_itertools import rstrip

from sitegen.layout.declared import declared_runs
from sitegen.layout.file_names import file_name, subject_of
from sitegen.layout.placement import PlacedRun, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.well_known import task_in
from sitegen.parsing.contract import DeclaredRun
from sitegen.parsing.conventions import Folder
from sitegen.readers import readers

Files = list[RecognisedFile]
Owner = TypeVar("Owner")

_SEED = re.compile(r"(?i)[/_-]?(?<![a-z])(?:seed|fold)[_=-]?\d+")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_OF_TABLES = re.compile(
    r"(?i)results?|tables?|docs?|reports?|figures|plots|analysis|summary|outputs?|eval\w*|metrics|comparisons?"
)
_OF_MEANS = re.compile(r"(?i)aggregat|summary|mean|average")
_ENOUGH_VALUES = 3  # that a row shares with a run of another name
_COMMON = 30  # a number or word that more runs have tells none of them apart


def tables_apart(files: Files) -> tuple[Files, Files, Files]:
    """Return the files that are no tables of runs, the tables, and those that are left out."""
    tables = [file for file in files if file.match.may_sum_up and file.match.runs]
    has_data = any(
        file.match.role in ("curves", "scores") and not file.file.endswith(".md") for file in files
    )
    left_out = [table for table in tables if table.file.endswith(".md") and has_data]  # written up from those
    parts = _of_one_run(tables, files)
    whole = {
        file.file: replace(file, match=replace(file.match, runs=(), may_sum_up=False))
        for file in parts
        if readers()[file.reader].read
    }
    left_out += [file for file in parts if file.file not in whole]
    apart = {file.file for file in left_out} | whole.keys()
    kept, repeats = _each_once([table for table in tables if table.file not in apart])
    names = {table.file for table in tables} - whole.keys()
    return [whole.get(file.file, file) for file in files if file.file not in names], kept, left_out + repeats


def _of_one_run(tables: Files, files: Files) -> Files:
    """Return the tables whose rows turn out to be classes or test sets.

    They are named so, or lie in a run's folder, or other tables of other results have the same rows.
    """
    unsure = [table for table in tables if table.match.may_be_parts]
    if not unsure:
        return []
    trained = Counter(file.folder for file in files if file.match.role == "curves" and not file.match.runs)
    values = defaultdict(set)
    rows = {table.file: (table.reader, *sorted(row.name for row in table.match.runs)) for table in unsure}
    folders = Counter(own for own, _ in {(rows[table.file], table.folder) for table in unsure})
    for table in unsure:
        values[rows[table.file]].add(frozenset(map(_values, table.match.runs)))
    return [
        table
        for table in unsure
        if (
            len(values[rows[table.file]]) > 1
            and (readers()[table.reader].read or folders[rows[table.file]] > 1)
        )
        or 1 in (trained[table.folder], trained[table.folder[:-1]])
        or 2 * sum(bool(task_in(row.name)) for row in table.match.runs) > len(table.match.runs)
    ]


class _ByValue(Generic[Owner]):
    """Finds who has the same results, which either side may have rounded."""

    def __init__(self) -> None:
        self._having: dict[float, list[Owner]] = defaultdict(list)

    def add(self, owner: Owner, values: Collection[float]) -> None:
        for value in {round(value, digits) for value in values for digits in (2, 3, 4)}:
            self._having[value].append(owner)

    def shared(self, values: Collection[float]) -> Counter[Owner]:
        """Return how many of these values each one has."""
        found = (self._having.get(round(value, 4), ()) for value in values)
        return Counter(owner for own in found if len(own) <= _COMMON for owner in own)


def _values(row: DeclaredRun) -> frozenset[float]:
    return row.fingerprint.results if row.fingerprint else frozenset()


def _each_once(tables: Files) -> tuple[Files, Files]:
    """Return the tables with each row once, and those of which no row is left.

    A row repeats one beside it that has its results, and sums up those of its name with a seed.
    """
    seen: dict[Folder, _ByValue[DeclaredRun]] = defaultdict(_ByValue)
    seeded: dict[Folder, set[str]] = defaultdict(set)
    sizes: set[tuple[Folder, int]] = set()  # how many configurations each table of seeds has
    beside = Counter(table.folder for table in tables)
    kept, repeats = [], []
    for table in sorted(tables, key=_most_detailed_first):
        rows, earlier = table.match.runs, seen[table.folder]
        new = tuple(row for row in rows if beside[table.folder] == 1 or not _repeats(row, earlier))
        is_means = (table.folder, len(rows)) in sizes and _OF_MEANS.search(file_name(table).stem)
        if not new or is_means or seeded[table.folder].issuperset(row.name for row in rows):
            repeats.append(table)
            continue
        families = {(row.group, row.owner + _SEED.sub("", row.name)) for row in new if _SEED.search(row.name)}
        seeded[table.folder] |= {name for _, name in families}
        sizes.add((table.folder, len(families)))
        for row in new if beside[table.folder] > 1 else ():
            earlier.add(row, _values(row))
        # Without a task, each table is a comparison of its own, and needs all its rows.
        kept.append(_with_rows(table, new if all(row.group for row in new) else rows))
    return sorted(kept, key=lambda table: table.file), repeats


def _most_detailed_first(table: RecognisedFile) -> tuple[int, ...]:
    rows = table.match.runs
    values = _values(rows[0])
    seeds = sum(bool(_SEED.search(row.name)) for row in rows)
    return -seeds, -len(rows), -len(values), -sum(len(str(value)) for value in values)


def _repeats(row: DeclaredRun, earlier: _ByValue[DeclaredRun]) -> bool:
    values = _values(row)
    shared = earlier.shared(values).items()
    return any(2 * count > len(values) and (count > 1 or old.name == row.name) for old, count in shared)


def _with_rows(table: RecognisedFile, rows: Iterable[DeclaredRun]) -> RecognisedFile:
    return replace(table, match=replace(table.match, runs=tuple(rows)))


class _Runs:
    """Finds the runs that a row stands for."""

    def __init__(self, runs: list[PlacedRun]) -> None:
        self._runs = runs
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._words = [_words(run.key.run) for run in runs]
        self._by_value = _ByValue[int]()
        for at, run in enumerate(runs):
            for word in self._words[at]:
                self._by_word[word].add(at)
            self._by_value.add(at, {value for file in run.files for _, value in file.match.results})

    def of(self, row: DeclaredRun, folder: Folder) -> list[int]:
        """Return the place of the one run with its name or values, or the places of its seeds."""
        words = _words(f"{row.owner} {row.name}")
        fewest = min((self._by_word.get(word, set()) for word in words), key=len, default=set())
        named = [at for at in sorted(fewest) if set(words) <= set(self._words[at])]
        named = self._below(named, folder) or self._beside(named, folder)
        if row.group:
            task = set(_words(row.group))
            on_task = [at for at in named if task <= set(_words(str(self._runs[at].key)))]
            named = on_task or [at for at in named if not task_in(str(self._runs[at].key))]
        exact = [at for at in named if self._words[at] == words]
        seeds = [at for at in named if _words(_SEED.sub("", self._runs[at].key.run)) == words]
        shared = self._by_value.shared(_values(row)).items()
        least = max(2, min(_ENOUGH_VALUES, len(_values(row))))
        equal = self._below([at for at, count in shared if count >= least], folder[:-1])
        if len(seeds) > max(1, len(exact)):
            return seeds
        return next((own for own in (exact, [*{*equal} & {*named}], equal, named) if len(own) == 1), [])

    def _below(self, places: list[int], top: Folder) -> list[int]:
        return [at for at in places if self._runs[at].files[0].real_folder[: len(top)] == top]

    def _beside(self, places: list[int], folder: Folder) -> list[int]:
        """Return those that a folder is about: docs/tables/ is about logs/, and big/ about big_seed1/."""
        top = tuple(rstrip(folder, _OF_TABLES.fullmatch))
        if top != folder:
            return self._below(places, top)
        own = set(_words("".join(folder[-1:])))
        return [at for at in self._below(places, folder[:-1]) if own <= set(self._words[at])]


def _words(name: str) -> list[str]:
    return _TOKEN.findall(" ".join(subject_of(name)).lower() or name.lower())


def with_tables(runs: list[PlacedRun], tables: Files) -> tuple[list[PlacedRun], Files]:
    """Return the runs with their rows, and with those of the tables; and the tables that only sum runs up."""
    if not (tables and runs):
        return runs + _as_groups(tables, runs), []
    index, runs = _Runs(runs), [replace(run, files=list(run.files)) for run in runs]
    logs = {file_name(file).stem for run in runs for file in run.files if file_name(file).job}
    alone, roll_ups, best = [], [], set()
    for table in tables:
        found = {row: index.of(row, table.real_folder) for row in table.match.runs}
        own = {row: runs[places[0]] for row, places in found.items() if len(places) == 1}
        known = sum(map(bool, found.values()))
        is_one_to_one = len({(row.group, run.id) for row, run in own.items()}) == len(own)
        if 2 * known > len(found) and is_one_to_one and len(own) == known:
            runs += _joined(table, own)
        elif (2 * known > len(found) and is_one_to_one) or not logs.isdisjoint(row.name for row in found):
            roll_ups.append(table)  # of the means of seeds, or of jobs that are yet to be told apart
        else:
            alone.append(table)
            best |= {run.id for run in own.values() if _is_only_the_best(run)}
    roll_ups += [file for run in runs if run.id in best for file in run.files]
    runs = [run for run in runs if run.id not in best]
    return runs + _as_groups(alone, runs), roll_ups


def _is_only_the_best(run: PlacedRun) -> bool:
    """Return whether a run is nothing but a file such as best_trial.json, which repeats a row."""
    return all(file.match.role == "scores" and file_name(file).stem.startswith("best") for file in run.files)


def _joined(table: RecognisedFile, owners: dict[DeclaredRun, PlacedRun]) -> list[PlacedRun]:
    """Give each row to its run, and return a new run beside those for each name that has none."""
    neighbour = next(iter(owners.values()))
    is_by_test_set = len({run.id for run in owners.values()}) < len(owners)
    beside = {row.group: run for row, run in owners.items()}
    added: dict[tuple[str, str], PlacedRun] = {}
    for row in table.match.runs:
        file = replace(_with_rows(table, ()), run=row, dataset=row.group * is_by_test_set)
        like = beside.get(row.group, neighbour)
        key, run_id = replace(like.key, run=row.name.replace("/", "_")), path_id([file], row.key or row.name)
        new = PlacedRun(key, run_id, [], like.group_folder, f"named in its {table.reader} files")
        place = row.name, "" if is_by_test_set else row.group
        (owners.get(row) or added.setdefault(place, new)).files.append(file)
    return list(added.values())


def _as_groups(tables: Files, others: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs of tables. One that would land among other runs is named after its file."""
    taken = {(run.key.project, run.key.group) for run in others}
    runs, _, _ = declared_runs(tables)
    mixed = {run.files[0].file for run in runs if (run.key.project, run.key.group) in taken}
    if not mixed:
        return runs
    named = [
        _with_rows(
            table, (replace(row, project=row.project or file_name(table).stem) for row in table.match.runs)
        )
        if table.file in mixed
        else table
        for table in tables
    ]
    return declared_runs(named)[0]


def with_seeds_named(files: Files) -> Files:
    """Return the files, with a_seed1 for the seed1 of a/seeds.csv, where b/seeds.csv or b.csv is its like."""
    tables = [file for file in files if file.match.runs and all(map(_is_only_a_seed, file.match.runs))]
    beside = Counter(file.real_folder for file in tables)
    cousins = Counter((file.real_folder[:-1], file_name(file).stem) for file in tables if file.real_folder)
    named = {}
    for file in tables:
        depth = int(bool(file.real_folder) and cousins[file.real_folder[:-1], file_name(file).stem] > 1)
        if beside[file.real_folder] + depth > 1 and (not depth or beside[file.real_folder] == 1):
            owner = file.real_folder[-1] if depth else file_name(file).stem
            named[file.file] = tuple(replace(run, owner=owner, store_depth=depth) for run in file.match.runs)
    return [
        replace(file, match=replace(file.match, runs=named[file.file])) if file.file in named else file
        for file in files
    ]


def _is_only_a_seed(run: DeclaredRun) -> bool:
    return not (run.id or run.group) and re.fullmatch(r"(?:seed|fold)_?\d+", run.name) is not None
