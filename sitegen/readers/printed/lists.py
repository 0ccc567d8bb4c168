"""Gives each value its own name, where a line lists the names first and the values after them.

precision, recall, and f1: 0.6, 0.5, 0.55     train/val loss: 0.3/0.4     acc (train, test) = [91%, 85%]
"""

from __future__ import annotations

import re

from sitegen.model.metrics import Kind
from sitegen.readers.printed import words
from sitegen.readers.printed.skeleton import MARK, is_whole, marked

_VALUE = r"#(?: ?%| ?dB)?"
_VALUES = (
    rf"(?:\s?[:=]\s?|\s|(?=[(\[]))(?P<open>[(\[] ?)?(?P<values>{_VALUE}"
    rf"(?:(?:,? and |\s?[,/|&]\s?|\s){_VALUE}(?!\w))++)(?(open) ?[)\]]?)"
)
_WORD = r"[^\W\d](?:[\w@.-]|#)*+"
# What the names end in: words and what parts them, and perhaps a list in brackets
_NAMES = (
    rf"(?P<stem>(?:{_WORD}|[\s,/|&])*+)(?:[(\[](?P<inner>(?:{_WORD}|[ ,/|&])++)[)\]](?P<after> {_WORD})?)?"
)
_BETWEEN = re.compile(r",? and |\s?[,/|&]\s?")
_STATISTICS = frozenset({"mean", "avg", "std", "min", "max", "median", "time", "micro", "macro"})
_SPELT_OUT = {
    "p": "precision", "pre": "precision", "prec": "precision", "r": "recall", "rec": "recall", "f": "f1",
}  # fmt: skip
_AT_CUTOFFS = re.compile(r"(?i)ndcg|hit")  # recall=[0.11, 0.15] ndcg=[0.07, 0.09]
_MOST_TERMS = 6  # of a loss that is listed with its sum first
_Name = list[str]  # its words


def paired(text: str) -> str:
    """Return a line with `a: #, b: #` for each `a, b: #, #`, and without values that fit no name."""
    pieces, end = [], 0
    for values in marked(_VALUES).finditer(text):
        heads = marked(_NAMES).finditer(text, end, values.start())
        head = next(one for one in heads if one.end() == values.start())
        pairs = _pairs(head, values)
        pieces.append(text[end : values.end()] if pairs is None else f"{text[end : head.start()]} {pairs}, ")
        end = values.end()
    return "".join([*pieces, text[end:]])


def _pairs(head: re.Match[str], run: re.Match[str]) -> str | None:
    """Return some values with their names, "" if none can be named, or None if the names are no list."""
    values = marked(_VALUE).findall(run["values"])
    listed = head["inner"] or head["stem"]
    names = [item.split() for item in _BETWEEN.split(listed)]
    if len(names) == 1 and not head["inner"]:
        names = _parted_by_spaces(names[0], len(values))
    if len(names) < len(values) or not all(names[-len(values) :]):
        is_history = len(values) > _MOST_TERMS or "losses" in listed.lower()
        return "" if run["open"] and (is_history or _is_of_parts(names[-1], run.string)) else None
    earlier, names = names[: -len(values)], _spelt_out(names[-len(values) :])
    is_stated = run[0].lstrip()[0] in ":=(["
    if not (is_stated or all(map(_is_known, names)) or "/" in listed):
        return None
    if not _is_a_list(names, values, listed.count("/") >= len(values) - 1, "/" in run["values"]):
        return None
    if earlier and _is_measure(earlier[-1]) and _is_measure(names[0]):  # more names than values
        return ""
    pairs = (f"{' '.join(name)}: {value}" for name, value in zip(_in_full(names, head), values, strict=True))
    return ", ".join([*map(" ".join, earlier), *pairs])


def _in_full(names: list[_Name], head: re.Match[str]) -> list[_Name]:
    """Return names with the words around their brackets."""
    stem = head["stem"].split() if head["inner"] else []
    if stem and _is_measure(stem) and all(map(_is_measure, names)):  # dev fscore(p/r/f)
        del stem[-1]
    return [[*stem, *name, *(head["after"] or "").split()] for name in _completed(names)]


def _parted_by_spaces(name: _Name, count: int) -> list[_Name]:
    """Return `precision recall f1` as three names. Two such words are more likely one name: mse loss."""
    if len(name) >= count > 2 and all(_is_measure([word]) for word in name[-count:]):
        return [name[: 1 - count], *([word] for word in name[1 - count :])]
    return [name]


def _spelt_out(names: list[_Name]) -> list[_Name]:
    """Return names with the words that P/R/F stands for."""
    if not {"precision", "recall"} <= {_SPELT_OUT.get(name[-1].lower()) for name in names}:
        return names
    return [[*name[:-1], _SPELT_OUT.get(name[-1].lower(), name[-1])] for name in names]


def _is_a_list(names: list[_Name], values: list[str], has_slashes: bool, is_slashed: bool) -> bool:
    """Return whether each name can have a value, unlike in `Train, epoch 3/10` or `train/loss 0.3/0.4`."""
    splits = [_is_split(name) for name in names]
    if any(splits):
        return all(splits[:-1]) and names[-1][0].lower() in words.SPLITS
    if is_slashed and (has_slashes or all(is_whole(value[0]) for value in values)):
        return has_slashes
    return any(map(_is_known, names[:-1])) or not _is_known(names[-1])  # not `resnet, cifar, acc: 0.8, 0.9`


def _completed(names: list[_Name]) -> list[_Name]:
    """Return names with the words that are said once for all: `val loss, acc` and `train/val loss`."""
    first, others, last = names[0], names[1:], names[-1]
    if len(last) > 1 and all(len(name) == 1 for name in others[:-1]) and not _is_measure(first):
        return [[*first, *last[1:]], *([*first[:-1], name[0], *last[1:]] for name in others)]
    is_one_name = _is_measure(first[:-1]) and _is_measure(first)  # mse loss
    is_shared = all(len(name) == 1 for name in others) and not is_one_name
    return [first, *([*first[:-1], *name] for name in others)] if is_shared else names


def _is_of_parts(name: _Name, text: str) -> bool:
    """Return whether a list under one name has a score for each class, and so none for the model."""
    return words.kind_of(_plain(name[-3:])) is Kind.QUALITY and not _AT_CUTOFFS.search(text)


def _plain(name: _Name) -> str:
    return MARK.sub("1", "_".join(name))


def _is_split(name: _Name) -> bool:
    return name[-1].lower() in words.SPLITS


def _is_measure(name: _Name) -> bool:
    return bool(name and words.strength(_plain(name[-1:])) and not _is_split(name))


def _is_known(name: _Name) -> bool:
    return name[-1].lower() in _STATISTICS or _is_split(name) or words.is_known(_plain(name[-2:]))
