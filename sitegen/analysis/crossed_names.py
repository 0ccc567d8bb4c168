"""Names that cross several models with words of unknown meaning, which may be settings or data sets."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from more_itertools import map_reduce

from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.seeds import without_counters
from sitegen.model import wording
from sitegen.model.well_known import model_in, without_model
from sitegen.parsing.tables.subjects import are_variants, names_a_hyperparameter

_MOST_WORDS = 12
_TOKEN = re.compile(r"[^_/ -]+")
_OF_A_RECIPE = re.compile(
    r"(?i)(?<![a-z])(?:(?:no)?aug\w*|pretrain\w*|scratch|fine\w*|ft|tiny|small|medium|large|default|smote"
    r"|tfidf|bow|glove|[bv]\d|\d+)(?![a-z\d])"
)


def may_be_other_data(ranking: Ranking) -> Iterator[str]:
    """Yield a sentence if such a word decides the order, whatever the model, as an easier data set would."""
    by_word = _by_word(ranking.ranked)
    places = {entry: at for at, entry in enumerate(ranking.ranked)}
    if not 1 < len(by_word) <= _MOST_WORDS or any(map(_is_a_recipe, by_word)):
        return
    if any(len({model_in(entry.name) for entry in own}) < 2 for own in by_word.values()):
        return
    if any(places[ours[-1]] < places[theirs[0]] for ours, theirs in pairwise(by_word.values())):
        words, leaders = (
            wording.names(list(by_word)),
            wording.names([own[0].name for own in by_word.values()]),
        )
        yield f"If {words} are different data, compare only within each: {leaders} lead."


def _by_word(ranked: Sequence[RankedEntry]) -> dict[str, list[RankedEntry]]:
    """Return the entries by what their names say besides the model, the best first."""
    if not all(model_in(entry.name) for entry in ranked):
        return {}
    tokens = {entry: _TOKEN.findall(without_counters(without_model(entry.name))) for entry in ranked}
    shared = set.intersection(*map(set, tokens.values()))
    return map_reduce(ranked, lambda entry: "_".join(own for own in tokens[entry] if own not in shared))


def _is_a_recipe(word: str) -> bool:
    is_known = _OF_A_RECIPE.search(word) or model_in(word) or are_variants([word])
    return not word or bool(is_known) or names_a_hyperparameter(re.sub(r"\d+", "_", word))
