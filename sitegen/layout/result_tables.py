"""Places the tables that have a row of results for each run.

A row joins the run that has its name or its values. A table is a group of its own only if its rows are new.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from operator import attrgetter

from more_itertools import map_reduce, rstrip

from sitegen.layout.file_names import file_name
from sitegen.layout.guessed import sorts_by_kind
from sitegen.layout.like_tables import OF_TABLES, as_groups, is_only_a_seed, model_of
from sitegen.layout.placement import PlacedRun, path_id
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.rows import ByValue, Files, name_words, values_of, with_rows
from sitegen.model import RunKey
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import DeclaredRun
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT, are_models, are_variants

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
        model, folder = model_of(table), table.real_folder
        words = name_words(f"{row.owner} {row.name}" if model or row.store_depth else row.name)
        named = (self._below(folder, words) or self._beside(folder, words)) if words else []
        if len(words) > 1 and not named:  # rf for Random Forest
            named = self._below(folder, words := ["".join(word[0] for word in words)])
        if not named and row.fingerprint:  # lr0.1_bs32 for lr-0.1_batch_size-32
            labels = "|".join(re.escape(f"{name}-") for name, _ in row.fingerprint.settings)
            values = name_words(re.sub(labels, " ", row.name)) if labels else words
            named = self._below(folder, words := values) if len(values) > 1 else []
        if row.group:
            task = set(name_words(row.group))
            on_task = [at for at in named if task <= set(name_words(str(self._runs[at].key)))]
            named = on_task or [at for at in named if not task_in(str(self._runs[at].key))]
        if is_only_a_seed(row) and not row.owner:  # the fold 0 of svm.csv is not every model's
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
        top = tuple(rstrip(folder, OF_TABLES.fullmatch))
        if top != folder:
            return self._below(top, words)
        return self._below(folder[:-1], words + name_words("".join(folder[-1:])))


def with_tables(runs: list[PlacedRun], tables: Files) -> tuple[list[PlacedRun], Files]:
    """Return the runs with their rows, and with those of the tables; and the tables that only sum runs up."""
    if not (tables and runs):
        return runs + as_groups(tables, runs), []
    with_table = {table.real_folder for table in tables}
    runs = [replace(run, key=_key_beside_a_table(run, with_table), files=list(run.files)) for run in runs]
    index = _Runs(runs)
    logs = {file_name(file).stem for run in runs for file in run.files if file_name(file).job}
    with_curves = [run for run in runs if any(file.match.role == "curves" for file in run.files)]
    trained_in_group = map_reduce(with_curves, attrgetter("group_folder"), attrgetter("id"), set)
    trained = map_reduce(with_curves, lambda run: run.files[0].real_folder, attrgetter("id"), set)
    is_scored = any(file.match.role == "scores" or file.match.results for run in runs for file in run.files)
    beside: dict[Folder, list[PlacedRun]] = map_reduce(runs, lambda run: run.group_folder)
    alone, roll_ups, best = [], [], set()
    added: dict[object, PlacedRun] = {}
    for table in tables:
        found = {row: index.of(row, table) for row in table.match.runs}
        own = {row: runs[places[0]] for row, places in found.items() if len(places) == 1}
        known = sum(map(bool, found.values()))
        is_one_to_one = len({(row.group, run.id) for row, run in own.items()}) == len(own)
        is_known, further = 2 * known > len(found), [row.name for row in found if not found[row]]
        # A table of all trained models may list many that need no training too.
        has_all = {run.id for run in own.values()} in (
            trained.get(table.real_folder),
            trained_in_group.get(table.real_folder),
        )
        is_theirs = is_known or (has_all and are_models(row.name for row in found))
        if is_theirs and is_one_to_one and len(own) == known:
            runs += _joined(table, own, next(iter(own.values())), added)
        elif is_known and is_one_to_one and trained and not is_scored and are_variants(further):
            alone.append(table)  # the only evaluation of some seeds, beside a baseline's
        elif is_known and (is_one_to_one or trained):
            roll_ups.append(table)  # of the means of seeds, or of the same runs on many slices
        elif (trained and not _shows_models(table)) or not logs.isdisjoint(row.name for row in found):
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
    return runs + as_groups(alone, runs), roll_ups


def _key_beside_a_table(run: PlacedRun, with_table: set[Folder]) -> RunKey:
    """Return the run lstm for results/lstm_history.csv, where results/ is not its own but all models'."""
    subjects = {file_name(file).subject for file in run.files if file.match.role == "curves"}
    name = "_".join(subjects.pop()) if len(subjects) == 1 else ""
    is_shared = run.is_guess and sorts_by_kind(run.key.run) and run.files[0].real_folder in with_table
    scores = (file_name(file).stem for file in run.files if file.match.role == "scores")
    is_one_models = model_in(name) and all(model_in(stem) == model_in(name) for stem in scores)
    return replace(run.key, run=name) if is_shared and is_one_models else run.key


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
    test_set = first.owner if not (first.store_depth or model_of(table)) else ""
    for row in table.match.runs:
        file = replace(with_rows(table, ()), run=row, dataset=row.group * is_by_test_set or test_set)
        like = beside.get(row.group, neighbour)
        key, run_id = replace(like.key, run=row.name.replace("/", "_")), path_id([file], row.key or row.name)
        new = PlacedRun(key, run_id, [], like.group_folder, f"named in its {table.reader} files")
        place = table.real_folder, key, "" if is_by_test_set else row.group
        (owners.get(row) or added.setdefault(place, new)).files.append(file)
    return list(added.values())[known:]
