"""What the names of a folder's files say: which belong to one run, and which are ranks or jobs of it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from statistics import median_low
from string import digits

from sitegen.layout.recognise import RecognisedFile
from sitegen.model.metrics import SPLITS, names_a_metric, plain_words
from sitegen.model.well_known import model_in, plain, task_in
from sitegen.parsing.tables.subjects import names_a_hyperparameter
from sitegen.readers import conventions
from sitegen.storage.file import plain_name

SPLIT_WORDS = frozenset(SPLITS)
# Output that a shell or scheduler caught, which repeats the program's own log.
_WRAPPER_WORDS = {"nohup", "slurm", "stdout", "stderr", "out", "err", "error", "output", "console", "job"}
_WRAPPER_WORDS |= {"copy", "backup", *conventions().filler_words}
_LOG_WORDS = frozenset(
    {"log", "logs", "metrics", "metric", "history", "progress", "losses", "stats", "scalars"}
)
_CONFIG_WORDS = frozenset({"config", "cfg", "args", "params", "hparams"})
# log_iter.csv and per_epoch.csv say how often one run logged. In sgd_step.csv, the word tells runs apart.
_GRAIN = re.compile(r"(?:per )?(?:epoch|batch|step|iter|iteration|episode)s?", re.IGNORECASE)
_PLAIN_WORDS = SPLIT_WORDS | _WRAPPER_WORDS | _LOG_WORDS | _CONFIG_WORDS
_PLAIN_WORDS |= {"model", "run", "results", "result", "curve", "curves"}
# These say what a file is about a run, as "results" and "log" do.
FILE_WORDS = {"final", "best", "summary", "report", "scores", "evaluation", "performance", "info", "data"}
FILE_WORDS |= {"classification", "confusion", "matrix", "predictions", "cv", "per", "class", "calibration"}

_PLURALS = {"accuracies": "accuracy", "accs": "acc", "rewards": "reward", "returns": "return"}
_SUFFIX = re.compile(r"\.(?:log\.\d+|(?:log|metrics)\.json|monitor\.csv|[a-z]\w{0,7})$", re.IGNORECASE)
# log_5021.out, slurm-5021_3.out, train.o77
_JOB = re.compile(r"(?:[._-](\d{1,18})(?:_(?P<task>\d{1,6}))?\.(?:out|err)|\.[oe](\d{1,18}))$")
# 20201028_215359.log, train_2026-12-25_12-15.log. The time tells starts apart as a job's number does.
_START = re.compile(r"(?<!\d)20\d\d-?[01]\d-?[0-3]\d[-_T ]?[0-2]\d[-_:.]?[0-5]\d(?:[-_:.]?[0-5]\d)?(?!\d)")
# log_2026_3_2_9_05_07.txt
_UNPADDED_START = re.compile(r"(?<!\d)(20\d\d)" + r"[-_](\d\d?)" * 3 + r"[-_:](\d\d?)" * 2 + r"(?!\d)")
# rank0, rank_0, node_0_losses
_RANK = re.compile(r"(?<![a-z])(rank|node|gpu|worker|process|proc)[_.-]?(\d{1,6})(?![a-z\d])", re.IGNORECASE)
_NODE_AND_RANK = re.compile(r"node[_.-]?(\d{1,6})[_./-](?:rank|gpu)[_.-]?(\d{1,6})(?![a-z\d])")  # node1_rank0
_RESUME_WORD = re.compile(r"[._-](?:resumed?|cont(?:inued?)?|part)(?![a-z])", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+|(?<=[=_e])-(?=\d)")  # a sign tells 1e-3 from 1e3
_NUMBERED_SPLIT = re.compile(r"(?<![a-z])(train|valid)(?=\d)")  # big.train1.log goes with big.valid1.log
_NUMBERED_COPY = re.compile(r"(?<=-Copy)\d+")  # as Jupyter names one
_LONGER_SPLIT = re.compile(r"(?<![a-z])(validation|evaluation|eval)(?:s|uate)(?![a-z])")  # evaluate.log
_SETTING = re.compile(r"([a-z]+(?:_[a-z]+){0,3})[-_](True|False|None|\d+|0\.\d+|\d(?:\.\d+)?e-\d+)")
_NUMBERED = re.compile(r"()(?<![a-z\d])r?(\d{1,6})$", re.IGNORECASE)  # metrics_0, log_r0
_EPOCH = re.compile(r"(?i)(?<!max_)(?<!num_)(?<![a-z])(?:epoch|ckpt|checkpoint)[-_]?(\d{1,9})")
_FEWEST_CHECKPOINTS = 5  # fewer may be the lengths that were tried
_FEWEST_TO_COMPARE = 4  # logs, as the first rank's may be longer and another's cut short


@dataclass(frozen=True)
class FileName:
    stem: str
    subject: tuple[str, ...]  # the words that are left to tell one run from another
    split: str = ""
    job: int | None = None
    is_companion: bool = False  # it is named as a part or a copy of some other log

    @property
    def letters(self) -> str:
        """Return what the parts of one log are all called: "big" for big_2.log and big_resume.log."""
        return re.sub(r"[\W\d_]", "", _RESUME_WORD.sub("", self.stem))

    @property
    def is_console(self) -> bool:
        """Return whether it is such as train.log, nohup.out or slurm-7.out, and not prepare_data.log."""
        return not self.subject or self.job is not None or self.stem == "main"


@lru_cache(maxsize=4096)
def _parse(name: str, has_rank: bool, has_task: bool) -> FileName:
    stem = _SUFFIX.sub("", name) or name
    telling, job = stem, None
    if found := _JOB.search(name):
        number = found[1] or found[3]
        # bench_1024.out names a size, not a job
        if found[3] or len(number) >= 5 or not subject_of(name[: found.start()]):
            telling, job = name[: found.start()] + (f" {found['task']}" if has_task else ""), int(number)
    elif found := _UNPADDED_START.search(stem):
        telling, job = stem.replace(found[0], " "), int("".join(part.zfill(2) for part in found.groups()))
    elif found := _START.search(stem):
        telling, job = stem.replace(found[0], " "), int(re.sub(r"\D", "", found[0]).ljust(14, "0"))
    if has_rank:
        rank = _RANK if _RANK.search(telling) else _NUMBERED
        telling, stem = rank.sub("", telling), rank.sub("", stem).replace("__", "_").strip("_.-") or stem
    telling = _LONGER_SPLIT.sub(r"\1", _NUMBERED_SPLIT.sub(r"\1 ", _NUMBERED_COPY.sub("", telling)))
    words = _WORD.findall(telling.lower())
    split = next((word for word in words if word in SPLIT_WORDS), "")
    subject = subject_of(telling)
    is_companion = not subject and (
        not split.startswith("train") if split else bool(_WRAPPER_WORDS & set(words))
    )
    return FileName(stem, subject, split, job, is_companion)


def file_name(file: RecognisedFile) -> FileName:
    name = _parse(plain_name(file.file), bool(file.rank), file.is_array_task)
    return name if file.job is None else replace(name, job=file.job)


def is_caught_output(file: RecognisedFile) -> bool:
    """Return whether a log is such as nohup.out or slurm-7.out, whose name is not its program's choice."""
    name = file_name(file)
    is_console = file.match.role == "text" or file.precedence == "console_fallback"
    return is_console and (name.is_companion or bool(_JOB.search(file.file) and name.job))


def may_repeat_logs(file: RecognisedFile) -> bool:
    """Return whether a log is a console's output, which may repeat the logs that its programs wrote."""
    return is_caught_output(file) or (file.precedence == "console_fallback" and suffix_of(file) == "out")


def run_words(file: RecognisedFile) -> tuple[str, ...]:
    """Return a log's subject without the name of its one metric: ("big",) for big_val_loss.csv."""
    subject, metrics = file_name(file).subject, file.match.signature
    is_one = len({tuple(plain_words(metric)) for metric in metrics}) == 1  # on however many splits
    words = {"tag", *_WORD.findall(" ".join(metrics).lower())} if is_one else set()
    words |= {plural for plural, word in _PLURALS.items() if word in words}
    return tuple(word for word in subject if word.lower() not in words)


def numberless_name(file: RecognisedFile) -> str:
    """Return what a file is called in any run: log_0.out for log_5021.out."""
    return re.sub(r"\d+", "0", plain_name(file.file))


@lru_cache(maxsize=4096)
def subject_of(text: str) -> tuple[str, ...]:
    """Return the words of a name that can tell one run from another: ("big",) for big_train_log."""
    words = tuple(word for word in _WORD.findall(text) if word.lower() not in _PLAIN_WORDS)
    return () if _GRAIN.fullmatch(" ".join(words)) else words


def setting_in(folder_name: str) -> tuple[str, str] | None:
    """Return the name and value in such as lr_0.1, layers-4 or tfidf-True; but not in exp_1 or cifar-10."""
    found = _SETTING.fullmatch(folder_name)
    is_one = found and (not found[2].isdigit() or names_a_hyperparameter(found[1]))
    return (found[1], found[2]) if found and is_one else None


def is_a_setting(folder_name: str) -> bool:
    return "=" in folder_name or setting_in(folder_name) is not None


def task_named(name: str, files: Iterable[RecognisedFile]) -> str:
    """Return the task in a folder's name: a well-known one, or one that its files give as a setting."""
    recorded = {plain(file.match.data_set) for file in files} - {""}
    return task_in(name) or min((task for task in recorded if task in plain(name)), default="")


def is_only(task: str, name: str) -> bool:
    """Return whether a name says nothing but a task, as CartPole-v1 and mnist_results do."""
    return bool(task) and task in (plain(name), plain("".join(subject_of(re.sub(r"-v\d$", "", name)))))


def with_array_tasks(files: list[RecognisedFile]) -> list[RecognisedFile]:
    """Return the files, with the tasks of a job array marked. Those are runs, and not attempts of one."""
    jobs = [_JOB.search(plain_name(file.file)) for file in files]
    tasks = {(job[1], job["task"]) for job in jobs if job and job["task"]}
    if len(tasks) == len({job for job, _ in tasks}):
        return files
    return [
        replace(file, is_array_task=bool(job and job["task"])) for file, job in zip(files, jobs, strict=True)
    ]


def name_form(file: RecognisedFile) -> object:
    """Return what the names of like logs share, as bench_dp2.log and bench_tp8.log do, or None."""
    name = file_name(file)
    if not name.subject and name.job is None:
        return None
    words = name.job is not None or (min(4, len(name.subject)), re.sub(r"\d+", "0", name.subject[0]))
    return suffix_of(file), name.split, words


def script_of(log: RecognisedFile) -> object:
    """Return what is equal for the logs that one script wrote under names of their own, or None."""
    name = file_name(log)
    is_named = _own_words(log) and name.job is None and not log.rank
    return (log.match.opening, suffix_of(log), name.split) if log.match.opening and is_named else None


def suffix_of(file: RecognisedFile) -> str:
    """Return "log" for big.log, big.log2 and big.log.1, and nothing for a name without a dot."""
    _, dot, suffix = re.sub(r"(?<=\.log)\.\d+$", "", plain_name(file.file)).rpartition(".")
    return suffix.strip(digits) if dot else ""


def with_ranks(files: list[RecognisedFile]) -> list[RecognisedFile]:
    """Return the files of one folder, with those marked that are the ranks of one run."""
    families: dict[tuple[str, str], dict[int, list[int]]] = {}
    places = {(int(node), int(rank)) for file in files for node, rank in _NODE_AND_RANK.findall(_path(file))}
    numbers = {rank for _, rank in places}
    node_size = max(numbers) + 1 if len(numbers) < len(places) else 0  # ranks may count from 0 on each node
    for position, file in enumerate(files):
        is_log = file.match.role in ("curves", "text") and not file.match.model and not file.rank
        if is_log and (found := _rank_in(file, node_size)):
            word, number, rest = found
            families.setdefault((word, rest), {}).setdefault(number, []).append(position)
    marked = list(files)
    for (word, _), ranks in families.items():
        sizes = [sum(files[at].entry.size for at in positions) for positions in ranks.values()]
        if are_ranks(word, set(ranks)) and (word or _are_of_one_size(sizes)):
            for number, positions in ranks.items():
                for position in positions:
                    marked[position] = replace(files[position], rank=str(number))
    return marked


def are_ranks(word: str, numbers: set[int]) -> bool:
    """Return whether these count from 0 without gaps. metrics_1, _2 and _4 are runs, as are rank4 and 8."""
    if word == "rank":  # with this word, it is likelier that only some ranks log
        return 0 in numbers or len(numbers) == 1
    return len(numbers) > 1 and max(numbers) == len(numbers) - 1


def _are_of_one_size(sizes: list[int]) -> bool:
    """Return whether most of some logs are about as long. Those of launches that were numbered are not."""
    usual = median_low(sizes)
    return len(sizes) < _FEWEST_TO_COMPARE or 2 * sum(
        abs(size - usual) <= usual / 4 for size in sizes
    ) >= len(sizes)


def _path(file: RecognisedFile) -> str:
    return "/".join([*file.inner, file_name(file).stem]).lower()


def _rank_in(file: RecognisedFile, node_size: int) -> tuple[str, int, str] | None:
    """Return the word before a possible rank, the rank, and the path without either."""
    name, path = file_name(file), _path(file)
    if place := _NODE_AND_RANK.search(path):
        return "rank", int(place[1]) * node_size + int(place[2]), ""
    found = _RANK.search(path)
    if not found and name.job is None and (found := _NUMBERED.search(path)):
        words = set(re.findall(r"[^\W_]+", name.stem.lower())) - {found[0]}
        if not words or not words <= _LOG_WORDS - {"history"} | SPLIT_WORDS | {"loss"}:
            return None  # seed_0.csv, fold_0.csv and history_0.csv are runs
    if not found:
        return None
    rest = "" if found[1] == "rank" else path[: found.start()] + path[found.end() :]
    return found[1], int(found[2]), rest


def are_of_one_training(files: list[RecognisedFile]) -> bool:
    """Return whether results are named alike but for an epoch that goes up evenly: net-epoch-3.json."""
    stems = [file_name(file).stem for file in files if file.match.role == "scores"]
    counts = sorted(int(found[1]) for stem in stems if (found := _EPOCH.search(stem)))
    if len(counts) < max(len(stems), _FEWEST_CHECKPOINTS):
        return False
    strides = {later - count for count, later in pairwise(counts[1:-1])}
    return len(strides) == len({_EPOCH.sub("", stem) for stem in stems}) == 1


def independent_logs(files: list[RecognisedFile]) -> bool:
    """Return whether the logs of one folder are of more than one run."""
    logs = [file for file in files if file.match.role == "curves" and file.match.signature]
    if len({file.match.model for file in logs} - {""}) > 1:
        return True
    if len(logs) > 1 and len({model_in(file_name(file).stem) for file in logs} - {""}) > 1:
        return True
    owners: dict[tuple[str, bool], RecognisedFile] = {}  # by metric, and whether it is printed
    has_main_log = any(not name.subject and not name.is_companion for name in map(file_name, logs))
    for file in logs:
        name = file_name(file)
        if name.is_companion or (has_main_log and SPLITS.get(name.split) in ("valid", "test")):
            continue  # nohup.out, or test_best.log beside train.log
        is_printed = file.precedence == "console_fallback"
        # Two trainings may each print their loss under another name.
        is_a_training = is_printed and (
            "loss" in "".join(file.match.signature).lower() or _is_named_freely(name)
        )
        for metric in (*file.match.signature, *([""] if is_a_training else [])):
            first = owners.setdefault((metric, is_printed), file)
            other_kind = owners.get((metric, not is_printed), file)
            if _are_apart(file, first) or (
                _are_apart(file, other_kind) and all(map(_own_words, (file, other_kind)))
            ):
                return True
    scripts = {script_of(log) for log in logs} - {None}
    if any(file.match.role == "text" and script_of(file) in scripts for file in files):
        return True
    # bench_tp8.log may have died before its first step, but bench_setup.log is no run.
    return any(
        file.match.role == "text"
        and any(map(str.isdigit, "".join(set(file_name(file).subject) - set(file_name(log).subject))))
        and name_form(file) == name_form(log) is not None
        for log in logs[:1]
        for file in files
    )


def _is_named_freely(name: FileName) -> bool:
    """Return whether a log is called after something other than its split or metric."""
    return bool(name.subject) and not (name.split or names_a_metric(name.stem))


def _are_apart(log: RecognisedFile, other: RecognisedFile) -> bool:
    """Return whether the names of two logs tell them apart, and they do not train one model."""
    if log is other:
        return False
    subjects = {_own_words(log), _own_words(other)}
    is_copy = () in subjects and log.match.model and log.match.model == other.match.model
    return len(subjects) > 1 and not is_copy


def _own_words(log: RecognisedFile) -> tuple[str, ...]:
    """Return a log's subject, unless that is only "loss" or "scores", or repeats the name of its folder."""
    subject = file_name(log).subject
    # resnet/lr0.1/resnet.out is named after the job's script
    folders = log.folder[-2:] if suffix_of(log) == "out" else log.folder[-1:]
    return () if subject in (("loss",), ("scores",), *map(subject_of, folders)) else subject
