"""Sorts the files that lie side by side in a group's folder into runs, by their names.

big.csv, big.log, big_args.yaml   the run big: the names differ only in words that say what a file is
big-2.log                         also big's. If it turns out to be no resume, it becomes a run again
small.log                         a run, even with no metrics in it, since it is named like big.log
tiny_results.json                 of the run in the folder tiny/
results.json, prepare.log         the group's
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath

from more_itertools import map_reduce

from sitegen.layout.file_names import file_name, name_form, run_words, script_of, subject_of, suffix_of
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.run_folders import is_loggers_folder
from sitegen.model.metrics import SPLITS, Kind, metric_named
from sitegen.model.well_known import model_in
from sitegen.parsing.conventions import Folder
from sitegen.parsing.tables.subjects import REPEAT
from sitegen.storage.listing import shown_name

Subject = tuple[str, ...]

# all_results.json, sweep_summary.json, model_comparison.csv, best_threshold.json
_ROLL_UP = re.compile(
    r"all|sweeps?|compar\w+|leaderboard|best|final|aggregated?|combined|overall|grid|search|experiments?|scores?"
    r"|evaluation|models|runs|report|table|ablations?|benchmarks?|summary|\d{6,}"
    r"|seeds|folds|k?fold|cv|means?|avg|averaged?|across|over|multi"
    r"|thresholds?|optimal|labels?|map(?:ping)?|per|class(?:es|ification)?|confusion|matrix|analysis|statistics",
    re.IGNORECASE,
)
_FILE_KIND = re.compile(r"(?:[-_](?:train|training))?[-_](?:history|metrics|log)$")
_SECOND_LOG = re.compile("[1-9]|summary|report|steps|epochs|batches|episodes")  # of big.log: big_steps.csv
_OF_WEIGHTS = re.compile("(?:best|last) (?:weights|checkpoint|ckpt)")  # metrics_val_best_weights.json
_MOST_SIDE_WORDS = 3
# prepare_data.log, debug.log
_PREPARATION = re.compile(
    r"prep\w*|process\w*|download|install|setup|plot\w*|tokeni[sz]\w+|bpe|extract\w*|convert"
)
_CHORE = re.compile(rf"{_PREPARATION.pattern}|debug|build|data|infer\w*|predict\w*|server?")


def runs_named_after_files(
    folder: Folder, files: list[RecognisedFile], run_folders: set[str], holds_runs: bool, root_name: str
) -> dict[str, list[RecognisedFile]]:
    """Return the files by the name of their run. Those under the empty name stay the group's.

    `run_folders` are the names of the folders beside them that are runs.
    """
    logs = [file for file in files if file.match.role == "curves" and not (holds_runs and _sums_up(file))]
    names = _Names(holds_runs, (root_name, *folder)[-1])
    beside = {subject_of(name): name for name in sorted(run_folders)}
    named: dict[str, list[RecognisedFile]] = defaultdict(list)
    evaluated = {file.match.model for file in files if file.match.role == "scores"}
    sides = _side_tables(logs)
    for log in sorted((log for log in logs if log.file not in sides), key=_naming_order):
        model = PurePosixPath(log.match.model).parent
        is_known = model.name in evaluated or model.name in run_folders
        is_runs_own = model.name and (is_known or model.parent.name == "".join(folder[-1:]))
        named[names.of_log(log, shown_name(model.name) if is_runs_own else "")].append(log)
    for log in (log for log in logs if log.file in sides):
        named[names.of_log(sides[log.file], "")].append(log)
    others = [file for file in files if file.match.role != "curves"]
    names.learn([log for log in logs if log.file not in sides], others)
    for file in sorted(others, key=lambda file: file.match.role != "text"):
        run, name = names.of_other(file), file_name(file)
        is_apart = file.match.role == "scores" and run == name.stem and run not in run_folders
        is_unnamed = run and not name.subject and names.has_named_pairs  # metrics.json, like big_metrics.json
        file = replace(file, run_name=run) if is_unnamed else file
        named[beside.get(name.subject, run) if is_apart and name.subject else run].append(file)
    named[""] += [file for file in files if file.match.role == "curves" and holds_runs and _sums_up(file)]
    return {_without_metric(run, own): own for run, own in named.items()}


def _side_tables(logs: list[RecognisedFile]) -> dict[str, RecognisedFile]:
    """Return by path the tables such as big_grad_norms.csv, each with the log of its run: big_history.csv.

    It has other columns than that log, no validation, and its like lies beside another run.
    """
    by_subject = {file_name(log).subject: log for log in logs if _is_validated(log)}
    found: dict[Subject, dict[str, RecognisedFile]] = defaultdict(dict)
    for log in (log for log in logs if log.precedence != "console_fallback" and not _is_validated(log)):
        subject = file_name(log).subject
        for size in range(1, min(len(subject), _MOST_SIDE_WORDS + 1)):
            for own, rest in (subject[:-size], subject[-size:]), (subject[size:], subject[:size]):
                if (main := by_subject.get(own)) and main.match.signature.isdisjoint(log.match.signature):
                    found[rest][log.file] = main
    return {path: main for own in found.values() if len(own) > 1 for path, main in own.items()}


def _is_validated(log: RecognisedFile) -> bool:
    return any(metric_named(name).split in ("valid", "test") for name in log.match.signature)


def crashed_trainings(files: list[RecognisedFile]) -> dict[str, list[RecognisedFile]]:
    """Return by name the files of the trainings that died before their first step, if a folder has any."""
    logs = [file for file in files if not any(map(_CHORE.fullmatch, file_name(file).subject))]
    jobs: dict[object, list[RecognisedFile]] = defaultdict(list)
    for log in (log for log in logs if log.match.role == "text"):
        jobs[file_name(log).subject, file_name(log).job].append(log)
    crashed = [own for own in jobs.values() if any(log.match.has_crashed for log in own)]
    is_training = any(log.match.speaks_of_training for own in crashed for log in own)
    return {file_name(own[0]).stem: own for own in crashed if is_training}


def first_models_results(files: list[RecognisedFile]) -> list[RecognisedFile]:
    """Return metrics.json beside xgboost_metrics.json: it was named before there was a second model."""
    results = [file for file in files if file.match.results]
    named = [file_name(file) for file in results if file_name(file).subject]
    if len({name.subject for name in named}) != 1 or not model_in(named[0].stem):
        return []
    kinds = {name.stem.replace("_".join(name.subject), "").strip("_") for name in named}
    return [file for file in results if file_name(file).stem in kinds][:1]


def _beyond_the_rest(files: list[RecognisedFile]) -> list[RecognisedFile]:
    """Return the results that are only named like summaries, as combined.json is beside text.json.

    They have the others' metrics, and a value that is neither a mean nor a copy of theirs.
    """
    named = [file for file in files if file.match.results and not is_roll_up(file)]
    if any(REPEAT.search(file_name(file).stem) for file in named):
        return []  # such as the final fit after some folds
    results = map_reduce((dict(file.match.results) for file in named), frozenset)
    return [
        file
        for file in files
        if file_name(file).subject and is_roll_up(file) and file_name(file).stem != "all_results"
        for own in [dict(file.match.results)]
        if len(rest := results.get(frozenset(own), [])) > 1
        if any(lies_outside(value, [other[name] for other in rest]) for name, value in own.items())
    ]


def lies_outside(value: float, others: list[float]) -> bool:
    return not round(min(others), 3) <= round(value, 3) <= round(max(others), 3)


def _sums_up(file: RecognisedFile) -> bool:
    return file.match.may_sum_up and is_roll_up(file)


def is_roll_up(file: RecognisedFile) -> bool:
    """Return whether a file's name says that it is about all runs, or at least about no one of them."""
    words, of_folder = set(file_name(file).subject), set(subject_of("".join(file.folder[-1:])))
    # The 1 of lr_0.1/fold_1.json is not its folder's.
    words -= of_folder if of_folder <= words else {word for word in of_folder if not word.isdigit()}
    if words & {"best", "final"}:  # best_dice.json holds a number, where dice.json may name a run by its loss
        words = {word for word in words if metric_named(word).kind not in (Kind.LOSS, Kind.QUALITY)}
    return all(map(_ROLL_UP.fullmatch, words))


def _naming_order(log: RecognisedFile) -> tuple[object, ...]:
    name = file_name(log)
    is_side_log = name.is_companion or SPLITS.get(name.split, "train") != "train"
    return not log.match.model, not log.match.signature, is_side_log, len(name.subject)


@lru_cache(maxsize=4096)
def _reordered(subject: Subject) -> Subject:
    """Return the words with the numbers last, which clip_0.1 and 0.1_clip share."""
    return tuple(sorted(subject, key=lambda word: word.isdigit() * word))


def _without_metric(run: str, files: list[RecognisedFile]) -> str:
    """Return a run's name: big for big_loss.csv and big_acc.csv, or big_history.csv and big_test.json."""
    by_metric = [file for file in files if run_words(file) != file_name(file).subject]
    start = _FILE_KIND.sub("", run)
    stems = {file_name(file).stem for file in files}
    is_shared = len(stems) > 1 and all(stem.startswith(start) for stem in stems) and subject_of(start)
    has_several = by_metric and sum(file.match.role == "curves" for file in files) > 1
    name = "_".join(run_words(by_metric[0])) if run and has_several else ""
    for decimal in re.findall(r"\d+\.\d+", run):
        name = name.replace(decimal.replace(".", "_"), decimal, 1)
    return name or (start if is_shared else run)


class _Names:
    """Says whose each file of one folder is. The logs with curves are asked first, and name the runs."""

    def __init__(self, holds_runs: bool, folder_name: str) -> None:
        self._holds_runs, self._folder_name = holds_runs, folder_name
        self._runs: dict[object, str] = {}
        self._by_model: dict[str, str] = {}
        self._by_subject: dict[Subject, str] = {}
        self._by_job: dict[int | None, str] = {}

    def of_log(self, log: RecognisedFile, named_inside: str) -> str:
        name, model = file_name(log), log.match.model
        subject = run_words(log) if log.match.signature else ()  # else its tool chose the file's name
        earlier = subject[:-1] if _SECOND_LOG.fullmatch("".join(subject[-1:])) else subject
        known = self._by_subject.get(subject) or self._by_subject.get(earlier)
        if not known and SPLITS.get(name.split) in ("valid", "test"):
            alike = {run for own, run in self._by_subject.items() if _reordered(own) == _reordered(subject)}
            known = alike.pop() if len(alike) == 1 else None
        if named_inside:
            run = named_inside  # a copy of a run's log, or the only record of the run
        elif known and not model and name.job is None:
            run = known
        elif name.is_companion and model and model in self._by_model:
            run = self._by_model[model]
        elif subject or (log.match.signature and (name.job or model or not self._holds_runs)):
            run = self._runs.setdefault((subject, model), name.stem)
        else:
            is_own = log.match.signature and is_loggers_folder(self._folder_name)  # logs/ is no run's name
            run = "".join(log.inner[:1]) or (name.stem if is_own else self._folder_name)
        self._by_model.setdefault(model, run)
        self._by_subject.setdefault(subject, run)
        self._by_subject.setdefault(name.subject, run)
        if name.job is not None and not log.is_array_task:
            self._by_job[name.job] = run
        return run

    def learn(self, logs: list[RecognisedFile], others: list[RecognisedFile]) -> None:
        """Note what the names of the logs have in common, once all of them have their runs."""
        by_words = {words: self._by_subject[subject] for subject, words in _telling_words(logs).items()}
        self._by_telling_words = {
            subject: by_words[words] for subject, words in _telling_words(others).items() if words in by_words
        }
        self._has_logs = bool(logs)
        own_results = [] if logs else first_models_results(others) + _beyond_the_rest(others)
        self._own_results = {file.file for file in own_results}
        scored = {file_name(file).subject for file in others if file.match.role == "scores"} - {()}
        self.has_named_pairs = not scored.isdisjoint(self._by_subject)
        if 2 * len(scored & self._by_telling_words.keys()) <= min(len(scored), len(by_words)):
            for subject in scored:  # few of the results are named like logs, and so by chance
                self._by_telling_words.pop(subject, None)
        logs = logs + [
            file for file in others if file.precedence == "console_fallback" and file.match.role == "scores"
        ]
        self._first_words = {word for log in logs for word in file_name(log).subject[:1]}
        self._forms = {form(log) for log in logs for form in (name_form, script_of)} - {None}
        silent = Counter(suffix_of(file) for file in others if file.match.role == "text")
        logged = Counter(map(suffix_of, logs))
        self._logged_suffixes = set(logged)
        self._suffixes = {suffix for suffix, count in logged.items() if count >= max(4, 2 * silent[suffix])}

    def of_other(self, file: RecognisedFile) -> str:
        name, role = file_name(file), file.match.role
        is_tied = name.subject or name.job or file.match.run_depth is not None
        sums_up = self._holds_runs and (file.match.may_sum_up or not self.has_named_pairs)
        if file.run_name or (role == "scores" and file.match.model):
            return file.run_name or shown_name(file.match.model)
        if role == "note":
            return ""
        if name.job in self._by_job:
            return self._by_job[name.job]
        if name.subject in self._by_subject and (is_tied or (role == "scores" and not sums_up)):
            return self._by_subject[name.subject]
        if role == "scores" and () in self._by_subject and _OF_WEIGHTS.fullmatch(" ".join(name.subject)):
            return self._by_subject[()]
        if role in ("config", "scores") and name.subject in self._by_telling_words:
            return self._by_telling_words[name.subject]
        if file.file in self._own_results:
            return name.stem
        if role == "scores" and name.job and not self._has_logs:
            return name.stem
        if (role == "text" and self._died_at_once(file)) or (role == "scores" and not is_roll_up(file)):
            return self._by_subject.setdefault(name.subject, name.stem)
        if role == "gpu" and not self._holds_runs and not self._has_logs:
            return self._runs.setdefault(file.match.signature or file.file, name.stem)
        return ""

    def _died_at_once(self, log: RecognisedFile) -> bool:
        """Return whether a log with no metrics is named or opens like those with, or begins a training."""
        subject = file_name(log).subject
        if subject and _PREPARATION.fullmatch(subject[0]) and subject[0] not in self._first_words:
            return False
        suffixes = self._logged_suffixes if log.match.has_crashed else self._suffixes
        is_among_runs = subject and suffix_of(log) in suffixes and log.match.speaks_of_training
        is_among_runs = is_among_runs and not any(map(_CHORE.fullmatch, subject))
        return bool(is_among_runs) or not self._forms.isdisjoint([name_form(log), script_of(log)])


def _telling_words(files: Iterable[RecognisedFile]) -> dict[Subject, Subject]:
    """Return each subject less the words that all files of its kind begin or end with.

    full_config-adam.yaml beside full_config-sgd.yaml is about "adam", as is job-adam.log beside job-sgd.log.
    """
    by_kind: dict[str, set[Subject]] = defaultdict(set)
    for file in files:
        by_kind[file.reader].add(file_name(file).subject)
    telling: dict[Subject, Subject] = {}
    for subjects in by_kind.values():
        subjects.discard(())
        start, end = _shared_start(subjects), _shared_start({subject[::-1] for subject in subjects})
        telling |= {subject: subject[start : len(subject) - end] or subject for subject in subjects}
    return telling


def _shared_start(subjects: set[Subject]) -> int:
    """Return how many words several subjects all begin with."""
    columns = zip(*subjects, strict=False) if len(subjects) > 1 else ()
    return len(list(takewhile(lambda words: len(set(words)) == 1, columns)))
