"""Sets aside the results that are no runs: analyses, the classes of one run, and repeated tables."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sitegen.layout.file_names import file_name
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.rows import ByValue, Files, name_words, values_of, with_rows
from sitegen.model.well_known import model_in, task_in
from sitegen.parsing.contract import DeclaredRun, Tier
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT
from sitegen.readers import readers

_NUMBERED = re.compile(rf"{REPEAT.pattern}|_(?:run|trial)_?\d+$")
_OF_MEANS = re.compile(r"(?i)aggregat|summary|mean|average")
# error_analysis, eda_degrees, significance_tests
_OF_AN_ANALYSIS = re.compile(
    r"(?i)(?<!sentiment.)(?<![a-z])(?:analys[ie]s|eda|diagnostics?|significance|correlations?|importances?"
    r"|(?:data(?:set)?|rgb|pixel|corpus).stat(?:istic)?s"
    r"|case.stud(?:y|ies)|mcnemar|wilcoxon|(?:bootstrap|paired|robust|statistical|permutation).t?tests?)"
    r"(?![a-z])"
)
_OF_WINNERS = re.compile(r"(?i)(?:best|top|winners?)(?:.[a-z]+)?.(?:by|per)(?![a-z])")  # best_model_by_class
_WRITE_UP = re.compile(r"(?i)\.md$|(?:conclusion|findings|insights|discussion|takeaways)[^/]*\.txt$")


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
    named = {word for file in sure for word in name_words(file.file)} if doubtful else set()
    namesakes = Counter(file_name(file).stem for file in results)

    def stays(file: RecognisedFile) -> bool:
        name, rows = file_name(file), file.match.runs
        if not rows and file.folder in own:
            return True
        if _is_commentary(file):
            return False
        if rows:
            return any(named.issuperset(name_words(row.name)) for row in rows)
        return not name.subject or namesakes[name.stem] > 1 or named.issuperset(name_words(name.stem))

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
    are_pairs = all("_vs_" in row.name or " vs " in row.name for row in match.runs)
    return any(map(_OF_AN_ANALYSIS.search, names)) and (match.may_be_parts or are_pairs)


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
        if may_be_runs and len({frozenset(map(values_of, table.match.runs)) for table in alike}) > 1:
            yield from alike


def _each_once(tables: Files) -> tuple[Files, Files]:
    """Return the tables with each row once, and those that hardly do more than repeat others.

    A row repeats one that has its results, and sums up those of its name with a seed.
    """
    if len(tables) < 2:
        return tables, []
    earlier = ByValue[tuple[Folder, DeclaredRun]]()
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
            (row.group, row.owner + _NUMBERED.sub("", row.name)) for row in new if _NUMBERED.search(row.name)
        }
        seeded[table.folder] |= {name for _, name in families}
        sizes.add((table.folder, len(families)))
        # Without a task, each table is a comparison of its own, and needs all its rows.
        kept.append(with_rows(table, new if all(row.group for row in new) else rows))
        for row in kept[-1].match.runs:
            earlier.add((table.folder, row), values_of(row))
    return sorted(kept, key=lambda table: table.file), repeats


def _most_detailed_first(table: RecognisedFile) -> tuple[int, ...]:
    rows = table.match.runs
    values = values_of(rows[0])
    seeds = sum(bool(REPEAT.search(row.name)) for row in rows)
    return -seeds, -len(rows), -len(values), -sum(len(str(value)) for value in values)


def _repeats(row: DeclaredRun, folder: Folder, earlier: ByValue[tuple[Folder, DeclaredRun]]) -> bool:
    """Return whether an earlier row has most of its results. Several, a name or a folder must bear it out."""
    values = values_of(row)
    return any(
        2 * count > min(len(values), max(2, len(values_of(old))))
        and (count > 1) + (place == folder) + (old.name == row.name) > 1
        and (old.name == row.name or not (old.owner and row.owner))
        for (place, old), count in earlier.shared(values).items()
    )
