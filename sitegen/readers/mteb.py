"""The results of the Massive Text Embedding Benchmark: <model>/<revision>/<task>.json."""

from __future__ import annotations

import re
from statistics import fmean

from sitegen import limits
from sitegen.model import Score
from sitegen.model.metrics import HIGHER
from sitegen.parsing.contract import Match, ParseResult, Reader
from sitegen.parsing.documents import KeyLines, load_document
from sitegen.parsing.evaluations import evaluation_match, finite, table_at
from sitegen.storage.file import InputFile

_METRIC = "main_score"  # each task names its own: accuracy, Spearman's correlation, nDCG@10
_REVISION = re.compile(r"[\da-f]{7,40}|no_revision_available|external|main|master")


def _recognise(file: InputFile) -> Match | None:
    if not (b'"dataset_revision"' in file.head and b'"mteb_version"' in file.head):
        return None
    parsed = _read(file)
    folder, above = file.folders[:2]
    model = above if _REVISION.fullmatch(folder) or file.sibling("model_meta.json").exists else folder
    return evaluation_match(file, model.replace("__", "/"), {}, parsed, None) if parsed.scores else None


def _read(file: InputFile) -> ParseResult:
    """Return the task's mean over its subsets, on the test split if it has one, as the leaderboard does."""
    document = table_at(load_document(file, limits.DOCUMENT_BYTES))
    splits = table_at(document, "scores")
    split = "test" if "test" in splits else next(iter(splits), "")
    subsets = splits[split] if isinstance(splits.get(split), list) else []
    values = [value for subset in subsets if (value := finite(table_at(subset).get(_METRIC))) is not None]
    parsed = ParseResult(facts={"tool": "MTEB", "directions": {_METRIC: HIGHER}})
    if values:
        lines, task = KeyLines(file), str(document.get("task_name") or file.stem)
        lines.next(split)
        source, signature = file.source(lines.next(_METRIC)), f"split:{split}|subsets:{len(values)}"
        parsed.scores.append(Score(task, _METRIC, fmean(values), source, signature=signature))
    return parsed


READER = Reader("mteb", ("*.json",), _recognise, read=_read)
