"""Reads a set of files that belong together, and makes what they say safe to show."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from sitegen import limits
from sitegen.config import Config
from sitegen.errors import ReadError, UsageError
from sitegen.layout.recognise import RecognisedFile
from sitegen.model import FAILED, Problem, Source
from sitegen.parsing.contract import DeclaredRun, ParseResult, is_log_name, read_file
from sitegen.privacy.secrets import mask_params, mask_text, secret_values, secrets_in_log, secrets_in_text
from sitegen.readers import EMPTY, readers
from sitegen.runs.directions import directions_of_splits
from sitegen.runs.placeholders import drop_placeholders
from sitegen.storage.file import InputFile
from sitegen.storage.store import Dependencies

ParsedFiles = list[tuple[RecognisedFile, ParseResult]]
Secrets = dict[str, set[str]]  # by the file that holds them
_SEARCHED_BYTES = 256 * 1024  # of a log that ended well: its opening echoes the command and the environment


class FileReader:
    """Reads the files of some runs. One that holds several of them is read once for all."""

    def __init__(self, files: Iterable[RecognisedFile], config: Config) -> None:
        self.config = config
        self._wanted: dict[str, list[DeclaredRun]] = defaultdict(list)
        self._waiting: dict[tuple[str, DeclaredRun], ParseResult] = {}
        self._dependencies: dict[str, Dependencies] = defaultdict(dict)
        files = list(files)
        if files:
            files[0].entry.store.expect(file.entry.location for file in files)
        for file in files:
            if file.run and readers()[file.reader].read_runs:
                self._wanted[file.file].append(file.run)

    def read(self, file: RecognisedFile, dependencies: Dependencies) -> ParseResult:
        """Return what a file says, and add the other files that it drew on to `dependencies`."""
        if file.match.remark == EMPTY:  # the run logged nothing, so no result is missed
            return ParseResult(problems=[Problem("not-read", "warning", Source(file.file), EMPTY)])
        if not file.reader:
            return ParseResult(
                problems=[Problem("unreadable", "error", Source(file.file), file.match.remark)]
            )
        try:
            parsed = self._parse(file, file.open(self.config, self._dependencies[file.file]))
        except ReadError as error:
            parsed = ParseResult(
                problems=[Problem(error.code, "error", Source(file.file, error.line), str(error))]
            )
        except UsageError:
            raise
        except Exception as error:  # a fault in one reader must cost one file, not the build
            parsed = ParseResult(problems=[own_fault(file.file, error)])
        if not (file.run and file.run.version):  # that version covers all that the run is read from
            dependencies |= self._dependencies[file.file]
        parsed.problems = _capped(parsed.problems)
        if directions := directions_of_splits(parsed.rows):
            parsed.facts["directions"] = directions | parsed.facts.get("directions", {})
        return parsed

    def _parse(self, file: RecognisedFile, opened: InputFile) -> ParseResult:
        reader = readers()[file.reader]
        if not (file.run and reader.read_runs):
            return read_file(reader, opened)
        if (file.file, file.run) not in self._waiting:
            runs = self._wanted.pop(file.file, [file.run])
            keys = [(file.file, run) for run in runs]
            self._waiting |= zip(keys, reader.read_runs(opened, runs), strict=True)
        return self._waiting.pop((file.file, file.run))


def read_files(
    files: list[RecognisedFile], reader: FileReader, known: set[str], dependencies: Dependencies
) -> tuple[ParsedFiles, Secrets]:
    """Return what each file says with its secrets masked, and those secrets, to mask in text read later."""
    parsed_files = [(file, reader.read(file, dependencies)) for file in files]
    if any(parsed.settings for file, parsed in parsed_files if file.match.role == "config"):
        for _, parsed in parsed_files:
            parsed.settings = [logged for logged in parsed.settings if not logged.is_echo]
    _fill_in_from_consoles(parsed_files, reader, dependencies)
    secrets = _secrets(parsed_files, reader.config)
    for file, parsed in parsed_files:
        drop_placeholders(parsed, file.file)
        _mask(parsed, known.union(*secrets.values()), reader.config.redact.keep)
        if file.entry.is_outside:
            parsed.attachments.clear()  # no reader understood it, so it may be any file of this machine
    return parsed_files, secrets


def _fill_in_from_consoles(parsed_files: ParsedFiles, reader: FileReader, dependencies: Dependencies) -> None:
    """Add the settings and closing scores that only a run's console log has."""
    lacks_settings = all(logged.is_echo for _, parsed in parsed_files for logged in parsed.settings)
    lacks_scores = not any(parsed.scores for _, parsed in parsed_files)
    for file, parsed in parsed_files:
        if file.console_reader and (lacks_settings or lacks_scores):
            printed = reader.read(replace(file, reader=file.console_reader), dependencies)
            parsed.settings += printed.settings * lacks_settings
            parsed.scores += printed.scores * lacks_scores


def secrets_in(files: Sequence[RecognisedFile], config: Config) -> Secrets:
    """Return all that `read_files` could find in these files, whichever others it reads with them."""
    files = [*files, *(replace(file, reader=file.console_reader) for file in files if file.console_reader)]
    reader = FileReader(files, config)
    return _secrets(((file, reader.read(file, {})) for file in files), config)


def _secrets(parsed_files: Iterable[tuple[RecognisedFile, ParseResult]], config: Config) -> Secrets:
    secrets: Secrets = {}
    keep = config.redact.keep
    for file, parsed in parsed_files:
        texts = [parsed.facts.get("command", ""), *(note.markdown for note in parsed.notes)]
        found = _secrets_in_log(file, parsed, config).union(
            *(secret_values(logged.values, keep) for logged in parsed.settings),
            *(secrets_in_text(text, keep) for text in texts),
        )
        if found:
            secrets.setdefault(file.file, set()).update(found)
    return secrets


def _secrets_in_log(file: RecognisedFile, parsed: ParseResult, config: Config) -> set[str]:
    """Return the secrets that a log names: in its opening, or anywhere if lines of it will be shown."""
    found: set[str] = set()
    if file.reader and (is_log_name(file.file) or file.precedence == "console_fallback"):
        opened = file.open(config, {})
        is_shown = parsed.attachments or any(event.status in FAILED for event in parsed.events)
        with suppress(ReadError):  # reported when the file was read
            for chunk in opened.chunks() if is_shown else islice(opened.chunks(_SEARCHED_BYTES), 1):
                found |= secrets_in_log(chunk, config.redact.keep)
    return found


def own_fault(file: str, error: Exception) -> Problem:
    message = mask_text(f"sitegen failed on this file ({type(error).__name__}: {error})")
    return Problem("reader-failed", "error", Source(file), message)


def _capped(problems: Iterable[Problem]) -> list[Problem]:
    """The first few problems of each kind, and one more that counts the rest."""
    ordered = sorted(problems, key=lambda problem: problem.source.line)
    totals = Counter(problem.code for problem in ordered)
    seen: Counter[str] = Counter()
    kept = []
    for problem in ordered:
        seen[problem.code] += 1
        more = totals[problem.code] - seen[problem.code]
        if seen[problem.code] == limits.PROBLEMS_PER_CODE and more:
            kept.append(replace(problem, message=f"{problem.message} (and {more:,} more like it further on)"))
        elif seen[problem.code] <= limits.PROBLEMS_PER_CODE:
            kept.append(problem)
    return kept


def _mask(parsed: ParseResult, secrets: set[str], keep: Sequence[str]) -> None:
    def masked(text: str) -> str:
        return mask_text(text, secrets, keep)

    parsed.settings = [
        replace(logged, values=mask_params(logged.values, secrets, keep)) for logged in parsed.settings
    ]
    parsed.events = [
        replace(event, text=masked(event.text), cause=masked(event.cause)) if event.text else event
        for event in parsed.events
    ]
    parsed.problems = [replace(problem, message=masked(problem.message)) for problem in parsed.problems]
    parsed.notes = [replace(note, markdown=masked(note.markdown)) for note in parsed.notes]
    parsed.attachments = [
        replace(attachment, head=masked(attachment.head), tail=masked(attachment.tail))
        for attachment in parsed.attachments
    ]
    if samples := parsed.facts.get("samples"):
        safe = {
            one: replace(one, text=masked(one.text), pattern=masked(one.pattern))
            for one in {*samples.values()}
        }
        parsed.facts["samples"] = {metric: safe[one] for metric, one in samples.items()}
    for name, fact in parsed.facts.items():
        if isinstance(fact, str | tuple):
            parsed.facts[name] = masked(fact) if isinstance(fact, str) else tuple(map(masked, fact))
