"""Places the tables that have a row of results for each run.

A row joins the run that has its name or its values. A table is a group of its own only if its rows are new.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Generic, TypeVar

from more_itertools import map_reduce, rstrip

from sitegen.layout.declared import declared_runs
from sitegen.layout.file_names import file_name, subject_of
from sitegen.layout.placement import PlacedRun, made_id, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import DeclaredRun, Tier
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT, are_models
from sitegen.readers import readers

Files = list[RecognisedFile]
Owner = TypeVar("Owner")

_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_OF_TABLES = re.compile(
    r"(?i)results?|tables?|docs?|reports?|figures|plots|analysis|summary|outputs?|eval\w*|metrics|comparisons?"
)
_OF_MEANS = re.compile(r"(?i)aggregat|summary|mean|average")
# error_analysis, eda_degrees, significance_tests
_OF_AN_ANALYSIS = re.compile(
    r"(?i)(?<!sentiment.)(?<![a-z])(?:analys[ie]s|eda|diagnostics?|significance|correlations?|importances?"
    r"|case.stud(?:y|ies)|(?:bootstrap|paired|statistical|permutation|mcnemar).t?tests?)(?![a-z])"
)
_OF_WINNERS = re.compile(r"(?i)(?:best|top|winners?)(?:.[a-z]+)?.(?:by|per)(?![a-z])")  # best_model_by_class
_WRITE_UP = re.compile(r"(?i)\.md$|(?:conclusion|findings|insights|discussion|takeaways)[^/]*\.txt$")
_OF_REPEATS = re.compile(r"(?i)cv|k?folds?|(?:multi)?seeds?|per|by|all|cross|validation|holdout|final|\d+")
_COUNTED = re.compile(r"(?:run|trial)_\d+")  # repeats, unless they have settings
_ENOUGH_VALUES = 3  # that a row shares with a run of another name
_COMMON = 30  # a number or word that more runs have tells none of them apart


def tables_apart(files: Files) -> tuple[Files, Files, Files]:
    """Return the files that are no tables of runs, the tables, and those that are left out."""
    left_out = _side_files(files)
    aside = {file.file for file in left_out}
    files = [file for file in files if file.file not in aside]
    parts = _of_one_run(list(filter(_is_a_table, files)), files)
    parts |= {file.file for file in files if file.match.may_be_parts and not file.match.runs}
    # Any other result says more than the mean of a table's classes or slices.
    has_wholes = any(file.match.role in ("curves", "scores") and file.file not in parts for file in files)
    others: Files = []
    tables: Files = []
    for file in files:
        if file.file not in parts:
            (tables if _is_a_table(file) else others).append(file)
        elif _is_a_document(file) or (readers()[file.reader].read and not has_wholes):
            others.append(replace(file, match=replace(file.match, runs=(), may_sum_up=False)))
        else:
            left_out.append(file)
    kept, repeats = _each_once(tables)
    return others, kept, left_out + repeats


def _is_a_document(file: RecognisedFile) -> bool:
    """Return whether a table is no CSV, so that it may hold one run's other results too."""
    return bool(readers()[file.reader].read) and not file.file.endswith((".csv", ".tsv"))


def _is_a_table(file: RecognisedFile) -> bool:
    return file.match.may_sum_up and bool(file.match.runs)


def _side_files(files: Files) -> Files:
    """Return the write-ups, analyses and statistics, unless nothing else has results.

    A file stays if it lies in a run's folder, or if only its metrics are unknown and its name is a run's.
    """
    results = [file for file in files if file.match.role in ("curves", "scores")]
    doubtful = {file.file: file for file in results if _is_doubtful(file)}
    sure = [file for file in results if file.file not in doubtful]
    own = {file.folder for file in sure if file.match.role == "curves" or not file_name(file).subject}
    own -= {file.folder for file in results if _is_a_table(file)}
    named = {word for file in sure for word in _words(file.file)} if doubtful else set()
    namesakes = Counter(file_name(file).stem for file in results)

    def stays(file: RecognisedFile) -> bool:
        name, rows = file_name(file), file.match.runs
        if not rows and file.folder in own:
            return True
        if _is_commentary(file):
            return False
        if rows:
            return any(named.issuperset(_words(row.name)) for row in rows)
        return not name.subject or namesakes[name.stem] > 1 or named.issuperset(_words(name.stem))

    return [file for file in doubtful.values() if not stays(file)] if sure else []


def _is_doubtful(file: RecognisedFile) -> bool:
    is_generic = _is_a_table(file) or readers()[file.reader].tier is Tier.GENERAL
    return file.match.role == "scores" and is_generic and (file.match.is_unrated or _is_commentary(file))


def _is_commentary(file: RecognisedFile) -> bool:
    """Return whether a file is named as an analysis or write-up. Rows of models are no analysis."""
    stem, match = file_name(file).stem, file.match
    if match.runs and (_WRITE_UP.search(file.file) or _OF_WINNERS.match(stem)):
        return True
    names = [stem, *(folder for folder in file.folder[-1:] if "_" in folder)]  # analysis/ may hold anything
    return any(map(_OF_AN_ANALYSIS.search, names)) and (match.may_be_parts or not match.runs)


def _of_one_run(tables: Files, files: Files) -> set[str]:
    """Return the paths of the tables whose rows turn out to be classes or test sets."""
    tasks = {row.group for table in tables for row in table.match.runs}
    of_tasks = {
        table.file for table in tables if all(row.name in tasks and not row.group for row in table.match.runs)
    }
    unsure = [table for table in tables if table.match.may_be_parts and table.file not in of_tasks]
    if not unsure:
        return of_tasks
    logs = Counter(file.folder for file in files if file.match.role == "curves" and not file.match.runs)

    def is_of_one_run(table: RecognisedFile) -> bool:
        is_beside_one_log = logs[table.folder] == 1 or logs[table.folder[:-1]] == 1
        data_sets = sum(bool(task_in(row.name)) for row in table.match.runs)
        return is_beside_one_log or 2 * data_sets > len(table.match.runs)

    return of_tasks | {table.file for table in [*filter(is_of_one_run, unsure), *_measured_again(unsure)]}


def _measured_again(tables: Files) -> Iterator[RecognisedFile]:
    """Yield the tables whose rows others have too, with other values, as each model has the same classes."""
    by_rows: dict[object, Files] = defaultdict(list)
    for table in tables:
        by_rows[table.reader, *sorted(row.name for row in table.match.runs)].append(table)
    for alike in by_rows.values():
        owners = {(table.folder, model_in(file_name(table).stem)) for table in alike}
        may_be_runs = _is_a_document(alike[0]) or len(owners) > 1
        if may_be_runs and len({frozenset(map(_values, table.match.runs)) for table in alike}) > 1:
            yield from alike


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
    """Return the tables with each row once, and those that hardly do more than repeat others.

    A row repeats one that has its results, and sums up those of its name with a seed.
    """
    if len(tables) < 2:
        return tables, []
    earlier = _ByValue[tuple[Folder, DeclaredRun]]()
    seeded: dict[Folder, set[str]] = defaultdict(set)
    sizes: set[tuple[Folder, int]] = set()  # how many configurations each table of seeds has
    kept, repeats = [], []
    for table in sorted(tables, key=_most_detailed_first):
        rows = table.match.runs
        new = tuple(row for row in rows if not _repeats(row, table.folder, earlier))
        new = rows if new and rows[0].owner else new  # two models often score the same on some fold
        is_means = (table.folder, len(rows)) in sizes and _OF_MEANS.search(file_name(table).stem)
        is_repeat = not new or (3 * len(new) <= len(rows) and not rows[0].group)
        if is_repeat or is_means or seeded[table.folder].issuperset(row.name for row in rows):
            repeats.append(table)
            continue
        families = {
            (row.group, row.owner + REPEAT.sub("", row.name)) for row in new if REPEAT.search(row.name)
        }
        seeded[table.folder] |= {name for _, name in families}
        sizes.add((table.folder, len(families)))
        # Without a task, each table is a comparison of its own, and needs all its rows.
        kept.append(_with_rows(table, new if all(row.group for row in new) else rows))
        for row in kept[-1].match.runs:
            earlier.add((table.folder, row), _values(row))
    return sorted(kept, key=lambda table: table.file), repeats


def _most_detailed_first(table: RecognisedFile) -> tuple[int, ...]:
    rows = table.match.runs
    values = _values(rows[0])
    seeds = sum(bool(REPEAT.search(row.name)) for row in rows)
    return -seeds, -len(rows), -len(values), -sum(len(str(value)) for value in values)


def _repeats(row: DeclaredRun, folder: Folder, earlier: _ByValue[tuple[Folder, DeclaredRun]]) -> bool:
    """Return whether an earlier row has most of its results. Several, a name or a folder must bear it out."""
    values = _values(row)
    return any(
        2 * count > min(len(values), max(2, len(_values(old))))
        and (count > 1) + (place == folder) + (old.name == row.name) > 1
        and (old.name == row.name or not (old.owner and row.owner))
        for (place, old), count in earlier.shared(values).items()
    )


def _with_rows(table: RecognisedFile, rows: Iterable[DeclaredRun]) -> RecognisedFile:
    return replace(table, match=replace(table.match, runs=tuple(rows)))


class _Runs:
    """Finds the runs that a row stands for."""

    def __init__(self, runs: list[PlacedRun]) -> None:
        self._runs = runs
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._under: dict[Folder, set[int]] = defaultdict(set)
        self._words = [_words(run.key.run) for run in runs]
        self._by_value = _ByValue[int]()
        for at, run in enumerate(runs):
            for word in self._words[at]:
                self._by_word[word].add(at)
            folder = run.files[0].real_folder
            for depth in range(len(folder) + 1):
                self._under[folder[:depth]].add(at)
            self._by_value.add(at, {value for file in run.files for _, value in file.match.results})

    def of(self, row: DeclaredRun, table: RecognisedFile) -> list[int]:
        """Return the place of the one run with its name or values, or of all that it may stand for."""
        model, folder = _model_of(table), table.real_folder
        words = _words(f"{row.owner} {row.name}" if model or row.store_depth else row.name)
        named = (self._below(folder, words) or self._beside(folder, words)) if words else []
        if len(words) > 1 and not named:  # rf for Random Forest
            named = self._below(folder, words := ["".join(word[0] for word in words)])
        if row.group:
            task = set(_words(row.group))
            on_task = [at for at in named if task <= set(_words(str(self._runs[at].key)))]
            named = on_task or [at for at in named if not task_in(str(self._runs[at].key))]
        if _is_only_a_seed(row) and not row.owner:  # the fold 0 of svm.csv is not every model's
            named = [at for at in named if model <= set(_words(self._runs[at].files[0].file))]
        exact = [at for at in named if self._words[at] == words]
        seeds = [at for at in named if _words(REPEAT.sub("", self._runs[at].key.run)) == words]
        shared = self._by_value.shared(_values(row)).items()
        least = max(2, min(_ENOUGH_VALUES, len(_values(row))))
        equal = [at for at, count in shared if count >= least and at in self._under[folder[:-1]]]
        if len(seeds) > max(1, len(exact)):
            return seeds
        ending = [at for at in named if self._words[at][-len(words) :] == words]  # svm/c1 for c1
        choices = exact, [*{*equal} & {*named}], equal, ending, named
        return next((own for own in choices if len(own) == 1), exact or equal)

    def _below(self, top: Folder, words: list[str]) -> list[int]:
        """Return the runs below a folder whose names have all these words."""
        sets = [self._under[top], *(self._by_word[word] for word in words)]
        return sorted(set.intersection(*sorted(sets, key=len)))

    def _beside(self, folder: Folder, words: list[str]) -> list[int]:
        """Return those that a folder is about: docs/tables/ is about logs/, and big/ about big_seed1/."""
        top = tuple(rstrip(folder, _OF_TABLES.fullmatch))
        if top != folder:
            return self._below(top, words)
        return self._below(folder[:-1], words + _words("".join(folder[-1:])))


def _model_of(table: RecognisedFile) -> set[str]:
    """Return the words of a table's name that may be a model's: svm for cv_svm.csv."""
    return {word for word in _words("_".join(file_name(table).subject)) if not _OF_REPEATS.fullmatch(word)}


def _words(name: str) -> list[str]:
    return _TOKEN.findall(" ".join(subject_of(name)).lower() or name.lower())


def with_tables(runs: list[PlacedRun], tables: Files) -> tuple[list[PlacedRun], Files]:
    """Return the runs with their rows, and with those of the tables; and the tables that only sum runs up."""
    if not (tables and runs):
        return runs + _as_groups(tables, runs), []
    index, runs = _Runs(runs), [replace(run, files=list(run.files)) for run in runs]
    logs = {file_name(file).stem for run in runs for file in run.files if file_name(file).job}
    is_trained = any(file.match.role == "curves" for run in runs for file in run.files)
    beside: dict[Folder, list[PlacedRun]] = map_reduce(runs, lambda run: run.group_folder)
    alone, roll_ups, best = [], [], set()
    for table in tables:
        found = {row: index.of(row, table) for row in table.match.runs}
        own = {row: runs[places[0]] for row, places in found.items() if len(places) == 1}
        known = sum(map(bool, found.values()))
        is_one_to_one = len({(row.group, run.id) for row, run in own.items()}) == len(own)
        if 2 * known > len(found) and is_one_to_one and len(own) == known:
            runs += _joined(table, own, next(iter(own.values())))
        elif 2 * known > len(found) and (is_one_to_one or is_trained):
            roll_ups.append(table)  # of the means of seeds, or of the same runs on many slices
        elif (is_trained and not _shows_models(table)) or not logs.isdisjoint(row.name for row in found):
            roll_ups.append(table)  # of nothing known to be a model, or of jobs yet to be told apart
        elif is_one_to_one and (rival := _rival_of(table, beside.get(table.real_folder, []))):
            runs += _joined(table, own, rival)
        else:
            alone.append(table)
            best |= {
                run.id
                for row, run in own.items()
                if _only_repeats(run, row, len(beside[run.group_folder]) == 1)
            }
    roll_ups += [file for run in runs if run.id in best for file in run.files]
    runs = [run for run in runs if run.id not in best]
    return runs + _as_groups(alone, runs), roll_ups


def _rival_of(table: RecognisedFile, beside: list[PlacedRun]) -> PlacedRun | None:
    """Return a run beside a table of further models, if most there are models with the table's metrics."""
    rows, metrics = table.match.runs, set(table.match.first_metrics)
    if any(row.group or REPEAT.search(row.name) for row in rows) or not are_models(row.name for row in rows):
        return None
    rivals = [
        run
        for run in beside
        if 2 * len(metrics & {name for file in run.files for name, _ in file.match.results}) > len(metrics)
    ]
    is_usual = 2 * len(rivals) > len(beside) and are_models(run.key.run for run in rivals)
    return (
        rivals[0]
        if is_usual and {run.key.run for run in beside}.isdisjoint(row.name for row in rows)
        else None
    )


def _shows_models(table: RecognisedFile) -> bool:
    """Return whether the rows are known as models, or each has settings of its own."""
    settings = {row.fingerprint.settings for row in table.match.runs if row.fingerprint}
    return not table.match.may_be_parts or len(settings) == len(table.match.runs)


def _only_repeats(run: PlacedRun, row: DeclaredRun, is_alone: bool) -> bool:
    """Return whether a run is nothing but files such as best_trial.json, which repeat a row."""
    values = {round(value, 3) for value in _values(row) if is_alone}  # its rivals would miss it
    return all(
        file.match.role == "scores"
        and (
            file_name(file).stem.startswith("best")
            or any(round(own, 3) in values for _, own in file.match.results)
        )
        for file in run.files
    )


def _joined(
    table: RecognisedFile, owners: dict[DeclaredRun, PlacedRun], neighbour: PlacedRun
) -> list[PlacedRun]:
    """Give each row to its run, and return a new run beside those for each name that has none."""
    is_by_test_set = len({run.id for run in owners.values()}) < len(owners)
    beside = {row.group: run for row, run in owners.items()}
    first = table.match.runs[0]  # of holdout.csv, beside cv.csv
    test_set = first.owner if not (first.store_depth or _model_of(table)) else ""
    added: dict[tuple[str, str], PlacedRun] = {}
    for row in table.match.runs:
        file = replace(_with_rows(table, ()), run=row, dataset=row.group * is_by_test_set or test_set)
        like = beside.get(row.group, neighbour)
        key, run_id = replace(like.key, run=row.name.replace("/", "_")), path_id([file], row.key or row.name)
        new = PlacedRun(key, run_id, [], like.group_folder, f"named in its {table.reader} files")
        place = row.name, "" if is_by_test_set else row.group
        (owners.get(row) or added.setdefault(place, new)).files.append(file)
    return list(added.values())


def _as_groups(tables: Files, others: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs of tables. One that would land among other runs is named after its file."""
    taken, tables = {(run.key.project, run.key.group) for run in others}, _of_rivals_as_one(tables)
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


def _of_rivals_as_one(tables: Files) -> Files:
    """Return the tables, with one group for svm.csv and knn.csv if both have the same baseline's row."""
    alike: dict[object, Files] = defaultdict(list)
    for table in tables:
        if model_in(file_name(table).stem) and not any(row.group or row.owner for row in table.match.runs):
            alike[table.real_folder, table.match.first_metrics].append(table)
    joined = {}
    for own in alike.values():
        values = map_reduce((row for table in own for row in table.match.runs), attrgetter("name"), _values)
        shared = [found for found in values.values() if len(found) > 1]
        if shared and all(len(set(found)) == 1 for found in shared):
            for table in own:
                rows = (replace(row, id=made_id(*table.real_folder, row.name)) for row in table.match.runs)
                joined[table.file] = _with_rows(table, rows)
    return [joined.get(table.file, table) for table in tables]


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
    is_counted = _COUNTED.fullmatch(run.name) and run.fingerprint and not run.fingerprint.settings
    return not (run.id or run.group) and bool(is_counted or REPEAT.fullmatch(run.name))
