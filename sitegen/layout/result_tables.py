"""Places the tables that have a row of results for each run.

A row joins the run that has its name or its values. A table is a group of its own only if its rows are new.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from more_itertools import all_unique, map_reduce, rstrip

from sitegen.layout.declared import declared_runs
from sitegen.layout.file_names import file_name
from sitegen.layout.placement import PlacedRun, made_id, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.rows import ByValue, Files, name_words, values_of, with_rows
from sitegen.model.metrics import metric_of_file
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import DeclaredRun
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT, are_models

_OF_TABLES = re.compile(
    r"(?i)results?|tables?|docs?|reports?|figures|plots|analysis|summary|outputs?|eval\w*|metrics|comparisons?"
)
_OF_REPEATS = re.compile(r"(?i)cv|k?folds?|(?:multi)?seeds?|per|by|all|cross|validation|holdout|final|\d+")
_COUNTED = re.compile(r"(?:run|trial)_\d+")  # repeats, unless they have settings
_NUMBERED_STUDY = re.compile(r"(?i)exp(?:eriment)?[-_]?\d")
_MOST_RIVALS = 100  # a larger folder is a sweep
_ENOUGH_VALUES = 3  # that a row shares with a run of another name


class _Runs:
    """Finds the runs that a row stands for."""

    def __init__(self, runs: list[PlacedRun]) -> None:
        self._runs = runs
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._under: dict[Folder, set[int]] = defaultdict(set)
        self.name_words = [name_words(run.key.run) for run in runs]
        self._by_value = ByValue[int]()
        for at, run in enumerate(runs):
            for word in self.name_words[at]:
                self._by_word[word].add(at)
            folder = run.files[0].real_folder
            for depth in range(len(folder) + 1):
                self._under[folder[:depth]].add(at)
            self._by_value.add(at, {value for file in run.files for _, value in file.match.results})

    def of(self, row: DeclaredRun, table: RecognisedFile) -> list[int]:
        """Return the place of the one run with its name or values, or of all that it may stand for."""
        model, folder = _model_of(table), table.real_folder
        words = name_words(f"{row.owner} {row.name}" if model or row.store_depth else row.name)
        named = (self._below(folder, words) or self._beside(folder, words)) if words else []
        if len(words) > 1 and not named:  # rf for Random Forest
            named = self._below(folder, words := ["".join(word[0] for word in words)])
        if row.group:
            task = set(name_words(row.group))
            on_task = [at for at in named if task <= set(name_words(str(self._runs[at].key)))]
            named = on_task or [at for at in named if not task_in(str(self._runs[at].key))]
        if _is_only_a_seed(row) and not row.owner:  # the fold 0 of svm.csv is not every model's
            named = [at for at in named if model <= set(name_words(self._runs[at].files[0].file))]
        exact = [at for at in named if self.name_words[at] == words]
        seeds = [at for at in named if name_words(REPEAT.sub("", self._runs[at].key.run)) == words]
        shared = self._by_value.shared(values_of(row)).items()
        least = max(2, min(_ENOUGH_VALUES, len(values_of(row))))
        equal = [at for at, count in shared if count >= least and at in self._under[folder[:-1]]]
        if len(seeds) > max(1, len(exact)):
            return seeds
        ending = [at for at in named if self.name_words[at][-len(words) :] == words]  # svm/c1 for c1
        choices = exact, [*{*equal} & {*named}], ending, equal, named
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
        return self._below(folder[:-1], words + name_words("".join(folder[-1:])))


def _model_of(table: RecognisedFile) -> set[str]:
    """Return the words of a table's name that may be a model's: svm for cv_svm.csv."""
    return {
        word for word in name_words("_".join(file_name(table).subject)) if not _OF_REPEATS.fullmatch(word)
    }


def with_tables(runs: list[PlacedRun], tables: Files) -> tuple[list[PlacedRun], Files]:
    """Return the runs with their rows, and with those of the tables; and the tables that only sum runs up."""
    if not (tables and runs):
        return runs + _as_groups(tables, runs), []
    index, runs = _Runs(runs), [replace(run, files=list(run.files)) for run in runs]
    logs = {file_name(file).stem for run in runs for file in run.files if file_name(file).job}
    is_trained = any(file.match.role == "curves" for run in runs for file in run.files)
    beside: dict[Folder, list[PlacedRun]] = map_reduce(runs, lambda run: run.group_folder)
    alone, roll_ups, best = [], [], set()
    added: dict[object, PlacedRun] = {}
    for table in tables:
        found = {row: index.of(row, table) for row in table.match.runs}
        own = {row: runs[places[0]] for row, places in found.items() if len(places) == 1}
        known = sum(map(bool, found.values()))
        is_one_to_one = len({(row.group, run.id) for row, run in own.items()}) == len(own)
        if 2 * known > len(found) and is_one_to_one and len(own) == known:
            runs += _joined(table, own, next(iter(own.values())), added)
        elif 2 * known > len(found) and (is_one_to_one or is_trained):
            roll_ups.append(table)  # of the means of seeds, or of the same runs on many slices
        elif (is_trained and not _shows_models(table)) or not logs.isdisjoint(row.name for row in found):
            roll_ups.append(table)  # of nothing known to be a model, or of jobs yet to be told apart
        elif is_one_to_one and (rival := _rival_of(table, beside.get(table.real_folder, []))):
            runs += _joined(table, own, rival, added)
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


def with_rivals_met(declared: list[PlacedRun], guessed: list[PlacedRun]) -> list[PlacedRun]:
    """Return the declared runs. Those of a document of further models join the models' files beside it."""
    beside: dict[Folder, list[PlacedRun]] = map_reduce(guessed, attrgetter("group_folder"))
    of_documents = (run for run in declared if len(run.files) == 1 and not run.is_tracked)
    met: dict[str, PlacedRun] = {}
    for own in map_reduce(of_documents, lambda run: run.files[0].file).values():
        document = with_rows(own[0].files[0], filter(None, (run.files[0].run for run in own)))
        if rival := document.match.first_metrics and _rival_of(
            document, beside.get(document.real_folder, [])
        ):
            met |= {run.id: replace(run, key=replace(rival.key, run=run.key.run)) for run in own}
    return [met.get(run.id, run) for run in declared]


def _rival_of(table: RecognisedFile, beside: list[PlacedRun]) -> PlacedRun | None:
    """Return a run beside a table of further models, if half there are models with the table's metrics."""
    rows, metrics = table.match.runs, set(table.match.first_metrics)
    if len(beside) > _MOST_RIVALS or any(row.group or REPEAT.search(row.name) for row in rows):
        return None
    if not are_models(row.name for row in rows):
        return None
    rivals = [
        run
        for run in beside
        if 2 * len(metrics & {name for file in run.files for name, _ in file.match.results}) > len(metrics)
    ]
    is_usual = 2 * len(rivals) >= len(beside) > 0 and are_models(run.key.run for run in rivals)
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
    values = {round(value, 3) for value in values_of(row) if is_alone}  # its rivals would miss it
    return all(
        file.match.role == "scores"
        and (
            file_name(file).stem.startswith("best")
            or any(round(own, 3) in values for _, own in file.match.results)
        )
        for file in run.files
    )


def _joined(
    table: RecognisedFile,
    owners: dict[DeclaredRun, PlacedRun],
    neighbour: PlacedRun,
    added: dict[object, PlacedRun],
) -> list[PlacedRun]:
    """Give each row to its run, and return a new run beside those for each name that has none.

    `added` has the runs that tables have given so far. The next table in their folder may list them again.
    """
    known = len(added)
    is_by_test_set = len({run.id for run in owners.values()}) < len(owners)
    beside = {row.group: run for row, run in owners.items()}
    first = table.match.runs[0]  # of holdout.csv, beside cv.csv
    test_set = first.owner if not (first.store_depth or _model_of(table)) else ""
    for row in table.match.runs:
        file = replace(with_rows(table, ()), run=row, dataset=row.group * is_by_test_set or test_set)
        like = beside.get(row.group, neighbour)
        key, run_id = replace(like.key, run=row.name.replace("/", "_")), path_id([file], row.key or row.name)
        new = PlacedRun(key, run_id, [], like.group_folder, f"named in its {table.reader} files")
        place = table.real_folder, key, "" if is_by_test_set else row.group
        (owners.get(row) or added.setdefault(place, new)).files.append(file)
    return list(added.values())[known:]


def _as_groups(tables: Files, others: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs of tables. One that would land among other runs is named after its file."""
    taken, tables = {(run.key.project, run.key.group) for run in others}, _of_rivals_as_one(tables)
    tables = _of_other_metrics_as_one(_of_further_models_as_one(tables))
    runs, _, _ = declared_runs(tables)
    mixed = {run.files[0].file for run in runs if (run.key.project, run.key.group) in taken}
    if not mixed:
        return runs
    named = [
        with_rows(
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
        values = map_reduce((row for table in own for row in table.match.runs), attrgetter("name"), values_of)
        shared = [found for found in values.values() if len(found) > 1]
        if shared and all(len(set(found)) == 1 for found in shared):
            for table in own:
                rows = (replace(row, id=made_id(*table.real_folder, row.name)) for row in table.match.runs)
                joined[table.file] = with_rows(table, rows)
    return [joined.get(table.file, table) for table in tables]


def _of_further_models_as_one(tables: Files) -> Files:
    """Return the tables, with one group for like tables side by side that each have other models."""
    alike: dict[object, Files] = defaultdict(list)
    for table in tables:
        rows, stem = table.match.runs, file_name(table).stem
        is_a_study = task_in(stem) or _NUMBERED_STUDY.match(stem)
        is_free = not (is_a_study or any(row.group or row.owner or row.id for row in rows))
        names_its_rows = all(_model_of(table) & {*name_words(row.name)} for row in rows)
        if is_free and table.match.first_metrics and (names_its_rows or any(map(model_in, _entries(table)))):
            alike[table.real_folder, table.reader, table.match.first_metrics].append(table)
    joined = {}
    for own in alike.values():
        if len(own) > 1 and all_unique(name for table in own for name in _entries(table)):
            group = file_name(max(own, key=lambda table: len(table.match.runs))).stem
            for table in own:
                joined[table.file] = with_rows(table, (replace(row, group=group) for row in table.match.runs))
    return [joined.get(table.file, table) for table in tables]


def _of_other_metrics_as_one(tables: Files) -> Files:
    """Return the tables, with one run for the like rows of rmse.csv and mape.csv."""

    def rows_of(table: RecognisedFile) -> object:
        return table.real_folder, frozenset((row.group, row.owner, row.name) for row in table.match.runs)

    joined = {}
    for own in map_reduce((one for one in tables if metric_of_file(file_name(one).stem)), rows_of).values():
        if len(own) > 1 and all_unique(name for table in own for name in table.match.first_metrics):
            for table in own:
                rows = (
                    replace(row, id=made_id(own[0].file, row.group, row.name)) for row in table.match.runs
                )
                joined[table.file] = with_rows(table, rows)
    return [joined.get(table.file, table) for table in tables]


def _entries(table: RecognisedFile) -> set[str]:
    return {REPEAT.sub("", row.name) for row in table.match.runs}


def with_owners_named(files: Files) -> Files:
    """Return the files, with a_seed1 for the seed1 of a/seeds.csv, where b/seeds.csv or b.csv is its like.

    So is the row `tuned` of svm.csv called svm_tuned, beside knn.csv.
    """
    tables = [file for file in files if file.match.runs and all(map(_is_only_a_seed, file.match.runs))]
    beside = Counter(file.real_folder for file in tables)
    owners = {file: tuple(rstrip(file.real_folder, _OF_TABLES.fullmatch)) for file in tables}  # a/results/
    cousins = Counter((owners[file][:-1], file_name(file).stem) for file in tables if owners[file])
    named = {file.file: _with_owner(file, file_name(file).stem) for file in _by_model(files)}
    for file in tables:
        folder = owners[file]
        depth = (
            len(file.real_folder) - len(folder) + 1
            if folder and cousins[folder[:-1], file_name(file).stem] > 1
            else 0
        )
        if beside[file.real_folder] + depth > 1 and (not depth or beside[file.real_folder] == 1):
            owner = folder[-1] if depth else file_name(file).stem
            named[file.file] = _with_owner(file, owner, depth)
    return [named.get(file.file, file) for file in files]


def _with_owner(table: RecognisedFile, owner: str, depth: int = 0) -> RecognisedFile:
    return with_rows(table, (replace(row, owner=owner, store_depth=depth) for row in table.match.runs))


def _by_model(files: Files) -> Iterator[RecognisedFile]:
    """Yield the tables that are each named after another model, and try the same variants or settings."""
    alike: dict[object, Files] = defaultdict(list)
    for file in files:
        rows = file.match.runs
        is_a_table = rows and file.match.may_sum_up and not file.match.may_be_parts
        if is_a_table and not any(row.group or model_in(row.name) not in ("", "baseline") for row in rows):
            is_a_search = all(row.fingerprint and row.fingerprint.settings for row in rows)
            shape = file.match.first_metrics if is_a_search else frozenset(row.name for row in rows)
            alike[file.real_folder, shape].append(file)
    for own in alike.values():
        models = {model_in(file_name(file).stem) for file in own}
        yield from own if len(models - {""}) == len(own) > 1 else ()


def _is_only_a_seed(run: DeclaredRun) -> bool:
    is_counted = _COUNTED.fullmatch(run.name) and run.fingerprint and not run.fingerprint.settings
    return not (run.id or run.group) and bool(is_counted or REPEAT.fullmatch(run.name))
