"""Brings together the tables of results that are parts of one comparison: svm.csv and knn.csv."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter

from more_itertools import all_unique, map_reduce, rstrip

from sitegen.layout.declared import declared_runs
from sitegen.layout.file_names import file_name
from sitegen.layout.placement import PlacedRun, made_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.rows import Files, name_words, values_of, with_rows
from sitegen.model.metrics import metric_of_file
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import DeclaredRun
from sitegen.parsing.tables.subjects import REPEAT

OF_TABLES = re.compile(
    r"(?i)results?|tables?|docs?|reports?|figures|plots|analysis|summary|outputs?|eval\w*|metrics|comparisons?"
)
_OF_REPEATS = re.compile(r"(?i)cv|k?folds?|(?:multi)?seeds?|per|by|all|cross|validation|holdout|final|\d+")
_COUNTED = re.compile(r"(?:run|trial)_\d+")  # repeats, unless they have settings
_NUMBERED_STUDY = re.compile(r"(?i)exp(?:eriment)?[-_]?\d")


def model_of(table: RecognisedFile) -> set[str]:
    """Return the words of a table's name that may be a model's: svm for cv_svm.csv."""
    return {
        word for word in name_words("_".join(file_name(table).subject)) if not _OF_REPEATS.fullmatch(word)
    }


def as_groups(tables: Files, others: list[PlacedRun]) -> list[PlacedRun]:
    """Return the runs of tables. One that would land among other runs is named after its file."""
    taken, tables = {(run.key.project, run.key.group) for run in others}, _of_rivals_as_one(tables)
    tables = _of_other_metrics_as_one(_of_further_models_as_one(_out_of_own_folders(tables)))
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


def _out_of_own_folders(tables: Files) -> Files:
    """Return the tables, with one group for tv/m.csv and unet/m.csv if each has only its own model."""

    def is_of_its_folder(table: RecognisedFile) -> bool:
        folder = "".join(table.real_folder[-1:])
        named = re.compile(rf"(?i){re.escape(folder)}_\w+-\d[\d.e-]*")  # tv_noise_level-0.1
        return not task_in(folder) and all(
            named.fullmatch(row.name) and not (row.store_depth or model_in(row.name[len(folder) :]))
            for row in table.match.runs
        )

    cousins = map_reduce(
        filter(is_of_its_folder, tables), lambda one: (one.real_folder[:-1], file_name(one).stem)
    )
    lifted = {
        table.file: with_rows(table, (replace(row, store_depth=1) for row in table.match.runs))
        for own in cousins.values()
        for table in (own if len(own) > 1 else ())
    }
    return [lifted.get(table.file, table) for table in tables]


def _of_further_models_as_one(tables: Files) -> Files:
    """Return the tables, with one group for like tables side by side that each have other models."""
    alike: dict[object, Files] = defaultdict(list)
    for table in tables:
        rows, stem = table.match.runs, file_name(table).stem
        is_a_study = task_in(stem) or _NUMBERED_STUDY.match(stem)
        is_free = not (is_a_study or any(row.group or row.owner or row.id for row in rows))
        names_its_rows = all(model_of(table) & {*name_words(row.name)} for row in rows)
        if is_free and table.match.first_metrics and (names_its_rows or any(map(model_in, _entries(table)))):
            alike[table.real_folder, table.reader, table.match.first_metrics].append(table)
    joined = {}
    for own in alike.values():
        if len(own) > 1 and all_unique(name for table in own for name in _entries(table)):
            group = file_name(max(own, key=lambda table: len(table.match.runs))).stem
            if model_in(group):  # it is no more dqn_runs than ppo_runs
                shared = set.intersection(*(set(file_name(table).stem.split("_")) for table in own))
                group = "_".join(word for word in group.split("_") if word in shared) or group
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
    tables = [file for file in files if file.match.runs and all(map(is_only_a_seed, file.match.runs))]
    beside = Counter(file.real_folder for file in tables)
    owners = {file: tuple(rstrip(file.real_folder, OF_TABLES.fullmatch)) for file in tables}  # a/results/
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


def is_only_a_seed(run: DeclaredRun) -> bool:
    is_counted = _COUNTED.fullmatch(run.name) and run.fingerprint and not run.fingerprint.settings
    return not (run.id or run.group) and bool(is_counted or REPEAT.fullmatch(run.name))
