"""One model's results in a list, and what shows that a word is a metric's name or a model's."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from sitegen.model import Params
from sitegen.model.metrics import metric_named, words_of
from sitegen.readers.printed import words

# What a name is said to be, before it or above its column
MODEL_WORD = re.compile(
    r"(?i)(?:[a-z]{2,}+[ _])?(?:model|method|algorithm|algo|classifier|regressor|architecture|arch"
    r"|backbone|encoder|variant|approach|system|experiment|exp|config|configuration|setting|strategy"
    r"|estimator|technique|optimi[sz]er|run|模型|方法)s?(?:[ _](?:name|type))?"
    r"|(?!(?:class|error|entity|question|data|task|attack|noise))[a-z]++[ _]type"
)
DATA_WORD = re.compile(r"(?i)(?:data|data ?set|task|benchmark|corpus|env|environment|数据集)(?:[ _]name)?")
# A part of one result: Fold 2, class 3, Mean, img_07.png, epoch_12.pth
_PART = re.compile(
    r"(?i)(?:fold|class|label|split|image|sample|batch|epoch|ep|client|subject|ckpt|checkpoint)[\W_]*+\d.*"
    r"|(?:total|overall|mean|average|avg|std|best|final)(?: \w++)?|best\b.*|per.class(?: \w++)?"
    r"|(?:diff|difference|delta|variance|gain|improvement)(?: ?[(%].*)?"
    r"|.*\.(?:png|jpe?g|wav|pth?|ckpt|h5)"
)
_QUALIFIERS = re.compile(r"macro|micro|weighted|balanced|mean|average|avg|best|final|overall|score|top|\d+")
_ORNAMENT = re.compile("\\*\\*|[\u2500-\u2bff\ufe0f\U0001f300-\U0001faff]")  # bold, boxes and emoji
NUMBER = r"[-+]?\d{1,9}+(?:\.\d++)?(?:[eE][-+]?\d{1,2})?"


@dataclass
class Entry:
    name: str
    line: int
    scores: dict[str, float] = field(default_factory=dict)
    settings: Params = field(default_factory=dict)
    section: str = ""  # those of one section are compared
    is_said: bool = False  # to be a model
    is_placed: bool = False  # its section is a data set, whatever the file is called


def are_models(entries: list[Entry]) -> bool:
    """Return whether some names are those of rivals: two are known as models, or one among its like."""
    known = {entry.name for entry in entries if entry.is_said or is_of_a_family(entry.name)}
    metrics = {frozenset(entry.scores) for entry in entries}
    if len(metrics) == len(entries):  # one loop prints the same metrics for each model
        return False
    are_alike = len(metrics) == 1 and len(entries[0].scores) > 1 and not any(one.is_said for one in entries)
    return len({entry.name for entry in entries}) > 1 and len(known) + are_alike > 1


def is_of_a_family(name: str) -> bool:
    return bool(words.FAMILY.search(name))


def is_part(name: str) -> bool:
    return bool(_PART.fullmatch(name))


@lru_cache(maxsize=1024)
def metric_in(label: str) -> tuple[str, str]:
    """Return the words before a metric's name, and that name: `SVM test F1` is SVM and test_f1."""
    parts = re.sub(r"\(%\)|[()%↑↓*]", " ", label).split()
    start = len(parts)
    while start and _is_of_a_metric(parts[start - 1]):
        start -= 1
    for known in (start, max(0, len(parts) - 3), max(0, len(parts) - 2)):  # Mean Squared Error
        name = "_".join(
            part.lower() if part[1:].islower() or part.isupper() else part for part in parts[known:]
        )
        if words.strength(name) and metric_named(name).direction:
            return " ".join(parts[:known]), name
    return label, ""


def _is_of_a_metric(part: str) -> bool:
    own = words_of(part)
    is_plain = all(word in words.SPLITS or _QUALIFIERS.fullmatch(word) for word in own)
    return (is_plain and not part.isdigit()) or bool(words.strength(part)) or part.lower() in _SPELT_OUT


_SPELT_OUT = frozenset({"root", "squared", "absolute", "roc", "pr", "log", "cv"})


def bare(text: str) -> str:
    """Return a name or a heading without its ornaments."""
    return _ORNAMENT.sub("", text).replace("\t", " ").strip(" =-#*>~_:.|`,")


def named_apart(entries: list[Entry]) -> list[Entry]:
    """Return the entries, with the settings in their names in which those of one name differ."""
    alike: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[entry.section, entry.name].append(entry)
    for first, *others in alike.values():
        varied = [
            key
            for key, value in first.settings.items()
            if any(one.settings.get(key) != value for one in others)
        ]
        for entry in (first, *others):
            pairs = [f"{key}={entry.settings[key]}" for key in varied[:4] if key in entry.settings]
            entry.name = ",".join(filter(None, [entry.name, *pairs])) or "run"
    return entries
