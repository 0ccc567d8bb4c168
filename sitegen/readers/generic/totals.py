"""Finds the totals that an evaluation saves along with its examples.

[{"question": …}, …, {"accuracy": 0.8}]            as the first or last record, also of JSON Lines
{"q1": {"question": …}, …, "accuracy": 0.8}        beside examples under their ids
{"details": [{"question": …}, …], "accuracy": 0.8}  so far down that only the whole file shows it
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from sitegen import limits
from sitegen.model.metrics import metric_named
from sitegen.parsing.tables.json_records import Record
from sitegen.parsing.tables.subjects import column_of
from sitegen.storage.file import InputFile

OF_EXAMPLES = ("prompt", "question", "answer", "response", "prediction", "text", "completion")
LONGEST = 32 * limits.MIB  # of a file that is read whole to find out if it has totals
_OF_AN_EVALUATION = re.compile("result|metric|score|eval|summary|pred|details|responses|samples")
_FEWEST_KEYED = 20  # examples, where fewer may be runs that each keep a sample


def may_have_totals(file: InputFile, keys: Sequence[str] = ()) -> bool:
    """Return whether a file, its folder or one of these keys is named as an evaluation's is."""
    return any(map(_OF_AN_EVALUATION.search, (*keys, file.name, file.folders[0]))) and file.size <= LONGEST


def is_an_example(record: object) -> bool:
    return isinstance(record, dict) and bool(column_of(record, OF_EXAMPLES))


def totals_in(document: object) -> Record:
    """Return what is left of a list or object of examples without them, if that has a result."""
    parts = list(document.values()) if isinstance(document, dict) else document
    if not (isinstance(parts, list) and len(parts) > 2 and is_an_example(usual := parts[len(parts) // 2])):
        return {}
    if isinstance(document, dict):
        rest = [{key: own for key, own in document.items() if not is_an_example(own)}] * (
            len(parts) > _FEWEST_KEYED
        )
    else:
        rest = [own for own in (parts[-1], parts[0]) if isinstance(own, dict) and not is_an_example(own)]
    unlike = (own for own in rest if 2 * len(own.keys() & usual.keys()) <= len(own))
    return next((own for own in unlike if any(metric_named(name).direction for name in own)), {})
