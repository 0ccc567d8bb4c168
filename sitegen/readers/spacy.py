"""The scores that `spacy train` saves with a pipeline, in model-best/meta.json."""

from __future__ import annotations

from sitegen.model import Score
from sitegen.model.metrics import HIGHER
from sitegen.parsing.contract import Match, ParseResult, Reader, Skip
from sitegen.parsing.documents import KeyLines, load_table
from sitegen.parsing.evaluations import finite, table_at
from sitegen.storage.file import InputFile


def _recognise(file: InputFile) -> Match | Skip | None:
    if file.folders[0] not in ("model-best", "model-last") or b'"spacy_version"' not in file.head:
        return None
    if file.folders[0] == "model-last" and file.sibling("../model-best/meta.json").exists:
        return Skip("the last checkpoint's scores; those of model-best count")
    return Match("scores", run_depth=1, owns=("model-*/*",))


def _read(file: InputFile) -> ParseResult:
    """Return the scores on the development set. The losses beside them are sums over the training data."""
    lines, performance = KeyLines(file), table_at(load_table(file), "performance")
    scores = [
        Score("dev", name, value, file.source(lines.next(name)))
        for name in performance
        if (value := finite(performance[name])) is not None and not name.endswith(("_loss", "speed"))
    ]
    directions = {score.metric: HIGHER for score in scores}
    return ParseResult(scores=scores, facts={"tool": "spaCy", "directions": directions})


READER = Reader("spacy", ("meta.json",), _recognise, read=_read)
