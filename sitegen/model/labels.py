"""Short labels for runs with long names, made of what differs between them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate

from more_itertools import partition

from sitegen.model.wording import shortened

_SHORT_ENOUGH = 24
_WIDTH = 44
_JOINT = " + "
_TIME = r"\d{4}-?\d\d-?\d\d[T_ -]\d\d[-:_]?\d\d(?:[-:_]?\d\d)?"  # 2026-03-02_10-00-00
_NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"  # 2.5e-4
# e21a2838-a0f2-46f2-a247-db0021165682, or 20 and more such digits: cut to 8, as git cuts a hash
_HASH = re.compile(
    r"(?<![0-9a-z])([0-9a-f]{8})(?:(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{12,})(?![0-9a-z])"
)
_SAMPLED = re.compile(r"(?<![\d.])\d{1,3}\.\d{12,22}(?:e-\d\d)?(?![\d.])")  # 0.39486929345022914
# results, training_history, eval_result_metrics
_KIND = (
    r"(?:classification[-_]report"
    r"|(?:(?:train(?:ing)?|eval(?:uation)?)[-_])?(?:results?[-_])?(?:history|results|metrics|losses))"
)
_OF_THE_FILE = re.compile(rf"(?<=\w)[-_]{_KIND}(?=$|_(?:seed|fold)\d)|^{_KIND}[-_](?=[a-z])")
_PART = re.compile(
    rf"{_TIME}|\d{{4}}-\d\d-\d\d"
    rf"|(?:[a-z]+_)*[a-z]+=-?(?:{_NUMBER})?[^_,/ ]*"  # batch_size=32
    rf"|[a-z]+[_-](?!{_TIME}|\d{{8}}){_NUMBER}(?![^_,/ -])"  # lr_0.01, since a number alone would say nothing
    r"|(?:no|non|not|with|without|wo)[_-][a-z]+"  # without_distill
    r"|(?:\de-\d|[^_,/ -])+",  # mbs4, lr1e-4
    re.IGNORECASE,
)
# entropy_coef0.01, hidden_layers[64, 64]: where a name spells out many settings, their words belong together
_SPELT_OUT = re.compile(
    rf"[a-z]+_[a-z]+-?(?:{_NUMBER}(?!\d*[a-f]+\d)|\[[^\]]*\])|{_PART.pattern}", re.IGNORECASE
)
_SPELT_OUT_WIDTH = 100


def short_labels(names: Iterable[str]) -> dict[str, str]:
    """Return a label for each name: `tp2 mbs4` for tp2_pp1_mbs4_sl2048, among others with pp1 and sl2048.

    No two names get the same label, and no label is another run's name.
    """
    joined, single = map(list, partition(lambda name: _JOINT not in name, names))
    labels = _short_labels(single)
    # The seeds a + b read as their runs do.
    parts = {name: [labels.get(part, part) for part in name.split(_JOINT)] for name in joined}
    return _if_distinct(
        labels | {name: name for name in joined},
        {name: shortened(_JOINT.join(own), _WIDTH) for name, own in parts.items()},
    )


def _short_labels(names: list[str]) -> dict[str, str]:
    labels = {name: name for name in names}
    if sum(bool(_OF_THE_FILE.search(name)) for name in names) > 1:
        labels = _if_distinct(labels, {name: without_file_kind(name) for name in names})
    if max(map(len, labels.values()), default=0) <= _SHORT_ENOUGH:
        return labels
    labels = _if_distinct(labels, {name: with_short_codes(label) for name, label in labels.items()})
    pattern = _SPELT_OUT if max(map(len, labels)) > _SPELT_OUT_WIDTH else _PART
    parts = {name: list(pattern.finditer(label)) for name, label in labels.items()}
    most = max(map(len, parts.values()))
    # A lone "baseline" among long names stays as it is, and has no say in what they share.
    patterned = {
        name: own
        for name, own in parts.items()
        if (2 * len(own) >= most and len(own) > 2) or (len(own) > 1 and len(name) > _SHORT_ENOUGH)
    }
    if len(patterned) > 1:
        shared = _shared(patterned.values())
        # Shorter names that open as the long ones do lose the same words, so that all read alike.
        alike = {name: own for name, own in parts.items() if len(own) > 1 and own[0][0] in shared} | patterned
        labels = _if_distinct(labels, {name: _without(shared, own) for name, own in alike.items() if shared})
    untimed = {name: without_time(label) for name, label in labels.items()}
    labels = _if_distinct(labels, untimed) if len(set(untimed.values())) == len(labels) > 1 else labels
    having: dict[str, set[str]] = defaultdict(set)
    for name, own in parts.items():
        for part in own:
            having[part[0]].add(name)
    long = [name for name, label in labels.items() if len(label) > _WIDTH and len(labels) > 1]
    labels = _if_distinct(labels, {name: _rarest(parts[name], having) for name in long})
    return _if_distinct(labels, {name: shortened(label, _WIDTH) for name, label in labels.items()})


def without_file_kind(name: str) -> str:
    """Return svm for svm_results."""
    return _OF_THE_FILE.sub("", name)


def without_time(name: str) -> str:
    return re.sub(rf"[_ -]{_TIME}$", "", name)


def with_short_codes(name: str) -> str:
    """Return a name with its hashes cut, and its sampled settings rounded."""
    return _SAMPLED.sub(lambda found: f"{float(found[0]):.4g}", _HASH.sub(r"\1", name))


def short_id(name: str) -> str:
    """Return a name, or its start if it is nothing but a tracker's id."""
    return found[1] if (found := _HASH.fullmatch(name)) else name


def _shared(names: Iterable[list[re.Match[str]]]) -> set[str]:
    texts = [[part[0] for part in own] for own in names]
    shared = set(texts[0]).intersection(*texts)
    if bare := next((own for own in texts if shared.issuperset(own)), None):
        shared.remove(bare[-1])  # bert_base and bert_base_aug become base and base aug
    return shared


def _rarest(parts: list[re.Match[str]], having: dict[str, set[str]]) -> str:
    """Return the rare parts that tell a name from the others, as far as any do."""
    texts = sorted(dict.fromkeys(part[0] for part in parts), key=lambda text: len(having[text]))
    if not texts:
        return ""
    alike, telling = having[texts[0]], {texts[0]}
    if len(alike) == 1:  # so there is room for more
        lengths = accumulate(len(text) + 1 for text in texts)
        telling = set(texts[: sum(length <= _SHORT_ENOUGH + 1 for length in lengths)])
    for text in texts:
        if not alike <= having[text]:
            alike, telling = alike & having[text], telling | {text}
    folders = {part[0] for part in parts[:1] if part.string[part.end() :].startswith("/")}
    return _without(set(texts) - telling - folders, parts)


def _without(shared: set[str], parts: list[re.Match[str]]) -> str:
    label, end = "", 0
    for part in parts:
        if part[0] not in shared:
            between = part.string[end : part.start()]
            label += (between if label and between in ("-", "/") else " ") + part[0]
            end = part.end()
    return label.strip()


def _if_distinct(labels: dict[str, str], shorter: dict[str, str]) -> dict[str, str]:
    """Return the labels, with each shorter one that could not be taken for another."""
    uses = Counter(shorter.values())
    taken = {*labels, *labels.values()}
    return labels | {
        name: label for name, label in shorter.items() if label and uses[label] == 1 and label not in taken
    }
