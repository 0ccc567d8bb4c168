"""What the words of a printed line stand for: a metric, a counter, a split or a setting."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache
from itertools import islice

from sitegen.model.metrics import FOREIGN_SPLITS, Kind, Split, metric_named, words_of


def _set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trn", "tr", "learn"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "validating", "vali", "dev"), "valid"),
    **dict.fromkeys(
        ("eval", "evaluation", "evaluate", "evaluating", "devel", "va", "vl", "holdout"), "valid"
    ),
    **dict.fromkeys(("test", "testing", "tst", "te"), "test"),
    **FOREIGN_SPLITS,
}
# How a split is written in a name, where the line's own word is a verb or an abbreviation.
SPELLINGS = {
    **dict.fromkeys(("training", "trn", "tr", "learn"), "train"),
    **dict.fromkeys(("validate", "validating", "vali", "va", "vl", "devel", "holdout"), "val"),
    **dict.fromkeys(("evaluation", "evaluate", "evaluating"), "eval"),
    **dict.fromkeys(("testing", "tst", "te"), "test"),
}
JOINING = _set("an the of on in at for is was are with and to after over from by")
FILLERS = JOINING | _set(
    "a set dataset data split subset changed changing adjusted adjusting setting updating"
    " result results current this model network images examples end ended finished done complete completed"
    " summary stats got"
)
UNITS = _set("s ms m h sec min")
# A line that looks back: its numbers are not of the moment at which it is printed.
BEST = frozenset({"best", "highest", "lowest", "bestval", "besttest"})
ASIDES = _set("improve improved improves better increased decreased reducing previous prev")
# These look back only where they come before the line's epoch, step or first value.
BEFORE_A_TEST = _set("load loaded loading restored restoring stopping")
OPENING_ASIDES = BEFORE_A_TEST | _set(
    "saving saved save saves resume resumed resuming earlystopping patience warning namespace"
)
# What a number after one of these tells apart: class 3 accuracy
PARTS = _set("class client task layer label head domain agent level horizon")
REPEATS = frozenset({"fold", "seed", "run", "trial", "split", "repeat", "repetition", "replicate"})
RANKS = frozenset({"rank", "gpu", "worker", "process", "pid", "node", "device", "cuda", "thread"})

EPOCH = re.compile(
    r"(?:^|_)(?:epochs?|ep|epo|epoc|epoca|época|époque|epoche|эпоха|에폭|round|episode|generation)(?:_(?:num|number|no|id|idx))?$|^e$"
)
# The surest first: a line may have an update's number and a batch's.
STEPS = [
    re.compile(r"(?:^|_)(?:global_?steps?|num_updates|(?:total|num)_?timesteps|gstep|t_env)$"),
    re.compile(r"(?:^|_)(?:step|iter|iteration|itr|it|timestep)(?:_train)?(?:_(?:num|no|id|idx|count))?$"),
    re.compile(r"(?:^|_)(?:steps|iters|iterations|updates?|timesteps|frames)$"),
    re.compile(r"(?:^|_)(?:mini)?(?:batch|batches)(?:_(?:num|no|id|idx))?$"),
]
BATCH = len(STEPS) - 1
BARE = len(STEPS)  # a count that no word names: [100/600]
NOT_A_COUNT = re.compile(
    r"(?:^|_)(?:per|ms|s|secs?|time|max|num(?!_updates|_timesteps)|n|total(?!_timesteps)"
    r"|warmup|every|start|log|save|loss|acc"
    r"|accumulation|decay|last|avg|mean|average|skipped|nan|remaining)_"
)
SETTING = re.compile(
    r"(?i)(?<![a-z])(?:lr|learning.?rate|batch.?size|bs|n?epochs|seed|optimi[sz]er|dropout|weight.?decay|hidden"
    r"|momentum|n.?layers?|num.?layers|n(?:um)?.?classes|arch|max.?(?:iters|steps))(?![a-z])"
)
FAMILY = re.compile(
    r"(?i)(?<![a-z])(?:baseline|ours|teacher|student|proposed|ensemble|sv[mcr]|k-?nn|mlp|[cr]nn|(?:bi)?lstm|gru|gcn|gat|v?gae|vae"
    r"|gnn|vit|vgg|gpt|t5|llama|qwen|mistral|yolo|xgb|lgbm|lasso|ridge|arima|svd(?:pp)?|nmf|sgd|adamw?|lora|ppo|dqn"
    r"|a[23]c|sac|td3|ddpg|trpo|(?:[cw]|dc|cycle)gan|cvae|fed(?:avg|prox|nova|sgd))(?![a-z])"
    r"|(?:res|dense|mobile|efficient|alex|le|u-?|conv)net|bert|former|boost|lightgbm|regress|classifier"
    r"|random.?forest|decision.?tree|bayes|neighbou?rs|graphsage|^(?-i:LR|RF|NB)\b(?!\W*\d)"
)


class Strength(IntEnum):
    """How surely a name shows that its number measures a model."""

    NONE = 0
    WEAK = 1  # servers have errors too, and downloads a cost
    STRONG = 2


_WEAK = re.compile(
    r"errors?|err|cost|returns?|map|ap|precision|top\d*|ce|ter|cer|fid|hits?|mae|mcc|sensitivity|dice"
)
_ALSO_WEAK = re.compile(
    r"scores?|elbo|kld?|objective|obj|likelihood|ll|prec\d*|xent|fitness|regret|metric|\w*loss"
)
_MEAN_AP = re.compile("mAP|[Mm]ean_AP")
_AT_A_CUTOFF = re.compile(r"(?i)[a-z]@\d++$|rank-\d++$")  # R@5   Rank-1
_NO_MEASURE = _set(
    "packet packets weight weights lambda coef alpha beta gamma type fn function margin factor freq interval"
    " code status line file size id time every thresh ratio target smoothing stop patience"
)


# Lines that count a training on. A file of results has none to speak of.
_TRAINING_LINE = re.compile(
    rb"(?i)(?<![a-z_])(?<!best )(?<!at )(?:epoch|step|iter(?:ation)?|round|episode)"
    rb"(?:\(train\))?['\"]?(?:[\s:=\[#]{0,4}+| (?:-++>?|no\.) )\d[^\n]{0,200}?(?:\d\.\d|\n)"
    rb"|(?<![a-z_])ep[ .:=]{0,4}+\d(?s:.){0,80}?loss|'loss': |fit_round \d"
    rb"|(?<![a-z_])ep ++\d++/\d"
    rb"|(?:batch |(?<![^\n])\[?\d++/)\d[^\n]{0,80}?loss"
)


def shows_training(text: bytes) -> bool:
    """Return whether several lines give an epoch or a step."""
    lower = text.lower()
    if not any(clue in lower for clue in (b"epoch", b"step", b"iter", b"round", b"episode", b"loss")):
        return False
    return len(list(islice(_TRAINING_LINE.finditer(text), 2))) == 2


def count_rank(name: str) -> int | None:
    """Return -1 for a name of the epoch, its rank for a name of the step, and None for any other."""
    joined = "_".join(words_of(name))
    if NOT_A_COUNT.search(joined) or re.search(r"(?i)(?:^|[\W_])(?:m?s|secs?|time)/", name):
        return None
    if EPOCH.search(joined):
        return -1
    return next((rank for rank, pattern in enumerate(STEPS) if pattern.search(joined)), None)


def is_known(name: str) -> bool:
    """Return whether a name is that of a metric or a counter. A split alone is neither."""
    is_metric = strength(name) or kind_of(name) is not Kind.OTHER
    return bool(is_metric or count_rank(name) is not None) and name.lower() not in SPLITS


def kind_of(name: str) -> Kind:
    """Return the kind of metric that a name stands for."""
    return metric_named(name).kind


@lru_cache(maxsize=4096)
def strength(name: str) -> Strength:
    """Return how surely a name is that of a loss or of a measure of quality."""
    words = words_of(name)
    if _NO_MEASURE.intersection(words):
        return Strength.NONE
    if kind_of(name) in (Kind.LOSS, Kind.QUALITY):
        if {"episodic", "episode"}.intersection(words) or _MEAN_AP.search(name):
            return Strength.STRONG
        rest = "_".join(word for word in words if not _WEAK.fullmatch(word))
        return Strength.STRONG if kind_of(rest) in (Kind.LOSS, Kind.QUALITY) else Strength.WEAK
    is_split = len(words) == 1 and words[0] in SPLITS  # Train: 45.1%, Valid: 43.1%
    is_like_one = any(map(_ALSO_WEAK.fullmatch, words)) or _AT_A_CUTOFF.search(name)
    return Strength.WEAK if is_split or (kind_of(name) is Kind.OTHER and is_like_one) else Strength.NONE


def split_word(words: list[str]) -> str:
    """Return the word that names a split, as a name spells it. Validation outranks training."""
    found = [word for word in words if word in SPLITS]
    if len(found) == 2 and found[0] in ("evaluating", "evaluate", "testing") and SPLITS[found[1]] == "train":
        return "train"
    word = next((word for word in reversed(found) if SPLITS[word] != "train"), found[0] if found else "")
    return SPELLINGS.get(word, word)


@lru_cache(maxsize=4096)
def split_of(name: str) -> Split:
    """Return the split that a name mentions."""
    return SPLITS.get(split_word(words_of(name)), "")


def is_held_out(name: str) -> bool:
    """Return whether a name mentions validation or test."""
    return split_of(name) in ("valid", "test")
