"""Finds the reader of each file, and remembers the answer for as long as the file stays the same."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import pairwise

from sitegen.cache import Cache, digest
from sitegen.config import CONFIG_NAME, Config
from sitegen.errors import ReadError, UsageError
from sitegen.model import FileRecord, Problem, Source
from sitegen.options import BuildOptions
from sitegen.parallel import process_count, run_tasks
from sitegen.parsing.contract import DeclaredRun, Match, Skip
from sitegen.parsing.conventions import Folder
from sitegen.privacy.secrets import mask_text
from sitegen.readers import EMPTY, NOT_FETCHED, conventions, may_matter, readers, recognise
from sitegen.readers.generic.pattern import READER as USER_PATTERN
from sitegen.readers.generic.pattern import patterns_for
from sitegen.storage.file import HEAD_BYTES, InputFile, plain_name
from sitegen.storage.listing import FileInfo, Listing
from sitegen.storage.store import Dependencies, are_current

_NO_MATCH = "0 lines matched"
_FILES_PER_TASK = 200
_SAVED_PER_OPENED = 200  # saving so many answers takes longer than to open one file again
# val_loss.npy, history.pkl
_SAVED_CURVE = re.compile(r"(?:loss|accura|history|metrics|rewards).*\.(?:np[yz]|pkl|pickle|mat|xlsx)$")
# a.out, train.dat, loss.txt, log_0412; but not a hash with acc in it
_LOG_NAME = re.compile(
    r"\.(?:log|out|o\d+)$|(?:log|loss|(?<![\da-f]{3})acc(?![\da-f]{4})|hist|train|result)[^.]*(?:\.txt|\.dat)?$"
)
_OF_METRICS = re.compile(r"(?:metric|progress|history|log|result).*\.(?:csv|jsonl?)$|tfevents")
_TRAINING_WORD = re.compile(
    rb"(?i)(?<![a-z])(?:loss|acc|accuracy|epoch|ep|step|iter|reward|episode)(?![a-z])"
)
_LINE_WITH_A_VALUE = re.compile(rb"(?<![\w:.])\d+\.\d{2,}(?![\w.]).*")  # 0.532, and not 10:00:00.532
_LINES_OF_A_LOG = 5
_OF_RUNS = re.compile(
    r"(?i)^(?!.*(?:pred|label|submi|embed|data)).*(?<![a-z])(?:result|log|exp|experiment|run|metric|history)s?"
    r"(?![a-z])"
)
_COUNTED_ROW = re.compile(rb"(\d{1,9})(?=.{0,200}\.\d{3})(?:[,;\s]++-?\d[\d.e-]*+){2,12}\s*+")  # 2,2.694,0.09
_JOB_LOG = re.compile(r"\.(?:out|err|[oe]\d+)$")
# --output_dir runs/lr1, save_dir='runs/lr1', "work_dir": "runs/lr1"
_OUTPUT = re.compile(rb"""(?:out|output|save|log|work|exp|run)[-_]?dir['"]?[=: ]+['"]?([\w./=+-]{1,300})""")
# --dataset birds, Dataset name: birds, "env_id": "Maze-v0"
_DATA_SET = re.compile(
    rb"""(?:(?:dataset|env)(?:[-_ ]?(?:name|id))?['"]? ?[=:]|--(?:dataset|env)(?:[-_](?:name|id))? )"""
    rb""" *['"]?([a-z][\w-]{1,40})(?![\w./-])"""
)
_FOLD = re.compile(rb"[Ff]old:? ([01])(?: ?/ ?| of )(\d\d?)\b")
_OPENING_BYTES, _OPENING_LINES = 4096, 3


@dataclass(frozen=True)
class RecognisedFile:
    """A file and its reader, which is empty if it is unreadable. It appears once for each run it declares."""

    entry: FileInfo
    reader: str
    match: Match
    folder: Folder  # this and the fields from `inner` on are as in conventions.Place
    run: DeclaredRun | None = None
    images: tuple[str, ...] = ()  # the locations of those that a note shows
    console_reader: str = ""  # of a log that is read as text, since other files have its curves
    inner: Folder = ()  # the folders between its run's folder and the file
    group: Folder = ()
    run_name: str = ""
    prefix: str = ""
    dataset: str = ""
    rank: str = ""
    job: int | None = None
    is_array_task: bool = False

    @property
    def file(self) -> str:
        return self.entry.relative

    @property
    def real_folder(self) -> Folder:
        return tuple(self.file.split("/")[:-1])

    @property
    def is_a_row(self) -> bool:
        """Return whether it stands for one row of a table of results."""
        return bool(self.run and self.match.may_sum_up)

    @property
    def version(self) -> str:
        return f"{self.content_version} {self.placement}"

    @property
    def content_version(self) -> str:
        return (self.run and self.run.version) or self.entry.version

    @property
    def placement(self) -> str:
        """Return a text that changes with how the file is read and placed."""
        own = {**vars(self), "entry": (self.file, self.entry.is_outside), "match": _match_version(self.match)}
        return str(list(own.values()))

    @property
    def precedence(self) -> str:
        return readers()[self.reader].precedence if self.reader else "primary"

    def open(self, config: Config, dependencies: Dependencies) -> InputFile:
        return InputFile(self.entry.store, self.entry.location, self.file, config, dependencies)


@lru_cache(maxsize=1024)
def _match_version(match: Match) -> str:
    return digest({**vars(match), "signature": sorted(match.signature), "remark": ""})


@dataclass
class Recognition:
    files: list[RecognisedFile] = field(default_factory=list)
    skipped: list[FileRecord] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # the reasons for skipping that the user should see
    unreadable: list[RecognisedFile] = field(default_factory=list)  # the files of those, with no reader
    unread_logs: list[str] = field(default_factory=list)  # they look like training logs, and give no metrics
    dependencies: Dependencies = field(default_factory=dict)

    def give_up(self, names: set[str], remark: str) -> None:
        """Count some files as skipped, whatever readers made of them."""
        self.files = [file for file in self.files if file.file not in names]
        self.unreadable = [file for file in self.unreadable if file.file not in names]
        self.problems = [problem for problem in self.problems if problem.source.file not in names]
        self.unread_logs = [name for name in self.unread_logs if name not in names]
        self.skipped += [FileRecord(name, remark=remark) for name in sorted(names)]

    @property
    def version(self) -> str:
        """Return a text that changes with what was found, and stays the same when a log only grows."""
        files = self.files + self.unreadable
        matches = {id(file.match): file.match for file in files}  # most files share theirs
        versions = {key: digest(_match_version(match), match.remark) for key, match in matches.items()}
        found = "\0".join(
            f"{file.entry.location}\0{file.file}\0{file.entry.is_outside}"
            f" {file.reader} {versions[id(file.match)][:16]} {file.images}"
            for file in files
        )
        return digest(found, self.skipped, self.problems, self.unread_logs)


@dataclass(slots=True)
class _Answer:
    version: str
    dependencies: Dependencies
    reader: str
    result: Match | Skip
    is_unread_log: bool


def recognise_files(listing: Listing, options: BuildOptions) -> Recognition:
    """Return the files that can be read, and the rest with their reasons."""
    found, answers = Recognition(), _answers(listing, options)
    real_names = {entry.identity: entry.relative for entry in listing.entries if not entry.is_link}
    for entry in listing.entries:
        answer = answers[entry.relative]
        found.dependencies |= answer.dependencies
        result = _unless_linked(answer.result, entry, real_names.setdefault(entry.identity, entry.relative))
        folder = tuple(entry.relative.split("/")[:-1])
        if answer.is_unread_log:
            found.unread_logs.append(entry.relative)
        if isinstance(result, Match):
            images = tuple(answer.dependencies) if result.role == "note" else ()
            found.files.append(RecognisedFile(entry, answer.reader, result, folder, images=images))
            continue
        found.skipped.append(FileRecord(entry.relative, remark=result.reason))
        if result.is_problem:
            code = "unreadable" if result.is_transient else "not-read"
            if not _is_likely_data(entry.relative, result):
                found.problems.append(Problem(code, "warning", Source(entry.relative), result.reason))
            found.unreadable.append(RecognisedFile(entry, "", Match("text", remark=result.reason), folder))
    return found


def _is_likely_data(path: str, skip: Skip) -> bool:
    """Return whether a file may be one of a data set's thousands that are empty, or were not fetched."""
    *folders, name = path.lower().split("/")
    is_in_data = not {"data", "dataset", "datasets"}.isdisjoint(folders)
    is_hollow = (skip.reason == EMPTY and name.endswith(".txt")) or (
        skip.reason == NOT_FETCHED and is_in_data
    )
    return is_hollow and not (_LOG_NAME.search(name) or _OF_METRICS.search(name))


def _answers(listing: Listing, options: BuildOptions) -> dict[str, _Answer]:
    """Return the answer for each file by its name. Only files that have changed lately are opened."""
    cache, entry_name = Cache("recognition", options.use_cache), listing.name
    known: dict[str, _Answer] = cache.load(entry_name, options.reading_rules) or {}
    answers, stale = {}, []
    for entry in listing.entries:
        answer = known.get(entry.relative)
        if answer and answer.version == entry.version and are_current(answer.dependencies, listing.store):
            answers[entry.relative] = answer
        else:
            stale.append(entry)
    batches = [stale[start : start + _FILES_PER_TASK] for start in range(0, len(stale), _FILES_PER_TASK)]
    tasks = [partial(_recognise_batch, batch, options.config) for batch in batches]
    for _, fresh in run_tasks(tasks, process_count(options.jobs, len(stale) * HEAD_BYTES // 8)):
        answers |= fresh
    if len(stale) * _SAVED_PER_OPENED > len(answers):
        lasting = {
            name: answer
            for name, answer in answers.items()
            if not (isinstance(answer.result, Skip) and answer.result.is_transient)
        }
        cache.save(entry_name, options.reading_rules, lasting)
    return answers


def _recognise_batch(entries: Sequence[FileInfo], config: Config) -> dict[str, _Answer]:
    answers = {}
    results: dict[Match | Skip, Match | Skip] = {}  # equal ones are held, and stored, once
    entries[0].store.expect(
        entry.location for entry in entries if may_matter(plain_name(entry.relative).lower())
    )
    for entry in entries:
        file = InputFile(entry.store, entry.location, entry.relative, config, {})
        reader, result = _reader_of(file)
        if isinstance(result, Skip):
            result = replace(result, reason=mask_text(result.reason))
            is_unread = not (result.is_problem or result.is_unwanted)
        else:
            is_unread = result.role == "text"
        answers[entry.relative] = _Answer(
            entry.version,
            file.dependencies,
            reader,
            results.setdefault(result, result),
            is_unread and _looks_like_a_training_log(file),
        )
    return answers


def _reader_of(file: InputFile) -> tuple[str, Match | Skip]:
    if file.name == CONFIG_NAME:
        return "", Skip("sitegen's own configuration")
    try:
        answer = recognise(file)
    except UsageError:
        raise
    except Exception as error:  # a fault in one reader must cost one file, not the build
        reason = f"sitegen failed on this file ({type(error).__name__}: {error})"
        return "", Skip(reason, is_problem=True, is_transient=True)
    is_covered = bool(file.config.patterns and patterns_for(file))
    if isinstance(answer, Skip):
        return "", replace(answer, reason=f"{answer.reason}; {_NO_MATCH}") if is_covered else answer
    reader, match = answer
    if is_covered and reader is not USER_PATTERN:
        match = replace(match, remark="; ".join(filter(None, [match.remark, _NO_MATCH])))
    if _JOB_LOG.search(file.name) and (outputs := set(_OUTPUT.findall(file.head))):
        output = max(outputs, key=lambda path: (len(path), path)).decode()
        match = replace(match, output=mask_text(output))
    if match.role in ("config", "scores") or reader.precedence == "console_fallback":
        match = replace(match, data_set="" if match.runs else _data_set_of(file))
    if match.role == "text" or reader.precedence == "console_fallback":
        fold = _FOLD.search(file.head) if b"old" in file.head else None
        match = replace(
            match,
            opening=_opening_of(file),
            folds=(int(fold[1]), int(fold[2])) if fold else (1, 0),
            tracked_id="".join(find(file) for find in conventions().find_tracked_ids),
        )
    return reader.name, match


def _opening_of(file: InputFile) -> int:
    lines = file.head[:_OPENING_BYTES].translate(None, b"0123456789").strip().splitlines()[:_OPENING_LINES]
    return zlib.crc32(b"".join(lines)) if len(lines) == _OPENING_LINES else 0


def _data_set_of(file: InputFile) -> str:
    """Return the data set that a file's opening names, if its path has that name too."""
    named = (name.decode() for name in _DATA_SET.findall(file.head[:_OPENING_BYTES].lower()))
    return next((name for name in named if name in file.relative.lower()), "")


def _looks_like_a_training_log(file: InputFile) -> bool:
    if _SAVED_CURVE.search(file.name):
        return True
    try:
        if file.name.endswith((".csv", ".tsv", ".txt", ".dat")) and _is_a_bare_history(file):
            return True
        if not _LOG_NAME.search(file.name) or file.is_binary:
            return False
        is_about_training = _TRAINING_WORD.search(file.name.encode(errors="replace") + b" " + file.head)
        return bool(is_about_training) and len(_LINE_WITH_A_VALUE.findall(file.head)) >= _LINES_OF_A_LOG
    except ReadError:
        return False


def _is_a_bare_history(file: InputFile) -> bool:
    """Return whether a table with no header counts its rows, and has several measurements in each."""
    rows = file.head.split(b"\n", _LINES_OF_A_LOG)[:_LINES_OF_A_LOG] if _OF_RUNS.search(file.relative) else []
    counts = [int(found[1]) for row in rows if (found := _COUNTED_ROW.fullmatch(row))]
    strides = {later - count for count, later in pairwise(counts)}
    return len(counts) == _LINES_OF_A_LOG and len(strides) == 1 and min(strides) > 0


def _unless_linked(result: Match | Skip, entry: FileInfo, real_name: str) -> Match | Skip:
    """Return the result, or why the file is not read through this link."""
    if isinstance(result, Match) and entry.is_link:
        if result.role in ("curves", "gpu") and real_name != entry.relative:
            return Skip(f"the same file as {real_name}")
        if entry.is_outside and result.role == "note":
            return Skip("a link to a file outside the tree")  # any text passes for a note
    return result
