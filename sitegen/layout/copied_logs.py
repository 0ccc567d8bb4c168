"""Finds the logs that were copied elsewhere under another name, as for a plot."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from sitegen.cache import digest
from sitegen.config import Config
from sitegen.errors import ReadError
from sitegen.layout.recognise import RecognisedFile
from sitegen.storage.file import plain_name

_CLOCK = re.compile(rb"\d\d-\d\d[ T]\d\d:\d\d:\d\d")  # which no second training repeats, whatever its seed
_LEAST_BYTES = 4096  # smaller logs are often of one size


def without_copies(files: list[RecognisedFile]) -> tuple[list[RecognisedFile], list[RecognisedFile]]:
    """Return the files less the copies, and those. Beside an exact copy, one that was edited counts too."""
    if not (folders := {copy.folder for copy in _exact_copies(files)}):
        return files, []
    logs = _logs(files)
    originals = {_dated_opening(log) for log in logs if log.folder not in folders} - {""}
    copies = {log.file: log for log in logs if log.folder in folders and _dated_opening(log) in originals}
    return [file for file in files if file.file not in copies], list(copies.values())


def logs_of_one_size(files: list[RecognisedFile]) -> list[list[RecognisedFile]]:
    """Return the logs that may be copies of each other. A layout holds only while these stay the same."""
    by_size: dict[int, list[RecognisedFile]] = defaultdict(list)
    for log in _logs(files):
        by_size[log.entry.size].append(log)
    return [alike for alike in by_size.values() if len(alike) > 1 and _differ_in_name_and_place(alike)]


def _logs(files: list[RecognisedFile]) -> list[RecognisedFile]:
    logs = (file for file in files if file.match.role == "curves" and not file.match.runs)
    return [log for log in logs if log.entry.size >= _LEAST_BYTES]


def _exact_copies(files: list[RecognisedFile]) -> Iterator[RecognisedFile]:
    """Yield the logs with another's size and opening. The original lies among the most kinds of file."""
    kinds = Counter(folder for folder, _ in {(file.folder, file.match.role) for file in files})
    for alike in logs_of_one_size(files):
        originals: dict[str, RecognisedFile] = {}
        for log in sorted(alike, key=lambda log: -kinds[log.folder]):
            opening = _dated_opening(log)
            if opening and _differ_in_name_and_place([log, originals.setdefault(opening, log)]):
                yield log


def _differ_in_name_and_place(files: list[RecognisedFile]) -> bool:
    """Return whether they are neither namesakes nor in neighbouring folders, as the logs of runs are."""
    return len({plain_name(file.file) for file in files}) > 1 < len({file.folder[:-1] for file in files})


def _dated_opening(file: RecognisedFile) -> str:
    """Return a digest of a log's opening, if that has a date and a time."""
    with suppress(ReadError):  # it is reported when it is read
        head = file.open(Config(), {}).head[:_LEAST_BYTES]
        return digest(head) if _CLOCK.search(head) else ""
    return ""
