"""The summary that the examples of the Open Graph Benchmark print, if it was saved without the training."""

from __future__ import annotations

import re

from sitegen.model import Score
from sitegen.model.metrics import HIGHER
from sitegen.parsing.contract import LOG_NAMES, Match, ParseResult, Reader, Tier
from sitegen.readers.printed.words import shows_training
from sitegen.storage.file import HEAD_BYTES, InputFile

_OPENING = "All runs:"
#    Final Test: 71.81 ± 0.34
_RESULT = re.compile(r" *+(Highest Valid|Final Test): (\d++\.\d++)(?: ± (\d++\.\d++|nan))?\s*+")


def _recognise(file: InputFile) -> Match | None:
    is_one = file.size < HEAD_BYTES and file.head.count(_OPENING.encode()) == 1
    return Match("scores") if is_one and not shows_training(file.head) and _read(file).scores else None


def _read(file: InputFile) -> ParseResult:
    """Return the means over all runs. The metric is not named, but the highest validation picks the epoch."""
    before, _, summary = file.text().partition(_OPENING)
    scores = []
    for line, text in enumerate(summary.splitlines(), before.count("\n") + 1):
        if found := _RESULT.fullmatch(text):
            values = {found[1]: found[2], f"{found[1]} std": found[3]}
            known = {name: float(own) for name, own in values.items() if own and own != "nan"}
            scores += [Score("results", name, value, file.source(line)) for name, value in known.items()]
    return ParseResult(scores=scores, facts={"directions": {"Highest Valid": HIGHER, "Final Test": HIGHER}})


READER = Reader("ogb", LOG_NAMES, _recognise, read=_read, tier=Tier.GENERAL)
