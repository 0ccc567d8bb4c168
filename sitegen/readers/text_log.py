"""A log with no metrics in it. It may show how a run ended, and its head and tail can be read on a page."""

from __future__ import annotations

from collections import deque

from sitegen.model import Attachment
from sitegen.readers.base import LOG_NAMES, Claim, Reader, Reading, Tier
from sitegen.readers.endings import find_endings, readable
from sitegen.readers.input import InputFile

_KEPT_LINES = 150  # at each end
_KEPT_LINE_BYTES = 500


def _recognise(file: InputFile) -> Claim | None:
    # Corpora and word lists are .txt too.
    is_log = not file.name.endswith(".txt") or any(word in file.name for word in ("log", "stdout", "stderr"))
    return (
        Claim("text", remark="no metrics in it")
        if is_log and file.head.strip() and not file.is_binary
        else None
    )


class _Parser:
    def __init__(self, file: InputFile) -> None:
        self._file = file
        self._head: list[bytes] = []
        self._tail: deque[bytes] = deque(maxlen=_KEPT_LINES)
        self._count = 0

    def feed(self, block: bytes, first_line: int) -> Reading:
        lines = block.removesuffix(b"\n").split(b"\n")
        room = _KEPT_LINES - len(self._head)
        self._head += lines[:room]
        self._tail.extend(lines[room:][-_KEPT_LINES:])
        self._count += len(lines)
        return Reading(events=find_endings(self._file, block, first_line))

    def close(self) -> Reading:
        omitted = self._count - len(self._head) - len(self._tail)
        head, tail = (self._head, list(self._tail)) if omitted else ([*self._head, *self._tail], [])
        return Reading(attachments=[Attachment(self._file.relative, _text(head), _text(tail), omitted)])


def _text(lines: list[bytes]) -> str:
    return "\n".join(shown_line(line) for line in lines)


def shown_line(line: bytes) -> str:
    """A line as a terminal left it, shortened at a space so that no part of a secret survives unmasked."""
    line = line.rstrip().rpartition(b"\r")[2]
    if len(line) > _KEPT_LINE_BYTES:
        return readable(line[:_KEPT_LINE_BYTES].rpartition(b" ")[0]) + " …"
    return readable(line)


READER = Reader("text-log", LOG_NAMES, _recognise, parser=_Parser, tier=Tier.TEXT)
