"""The sentences about a sweep's settings: which matter, where they do best, and what failed runs share."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from sitegen.analysis.failures import Failure
from sitegen.analysis.importance import Importance
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.settings_table import Setting, rounded_text, value_text
from sitegen.analysis.sweeps import Sweep
from sitegen.model import Finding, Group, Run, wording

_EDGE = 0.1  # of a continuous setting's range
_MAX_SETTINGS = 12
_AS_MUCH = 0.85  # of the largest share
_CODE = re.compile(r"(?:^|[._])(?:model|arch|type|mode|method|variant|version|id)$")  # its numbers are names
_Condition = tuple[str, frozenset[Run]]  # in words, and the runs that meet it


def importance_finding(group: Group, ranking: Ranking, sweep: Sweep | None) -> Finding | None:
    if not (sweep and sweep.importances and ranking.objective and ranking.ranked):
        return None
    objective, (first, *others) = ranking.objective, sweep.importances
    is_close = others and others[0].share > _AS_MUCH * first.share
    how = f"and {wording.code(others[0].setting)} matter most: the first" if is_close else "matters most: it"
    text = f"{_subject(first)} {how} explains {_share(first)} of the variation in {objective.phrase}"
    if others:
        text += (
            f", against {wording.listing([f'{_share(each)} for {_subject(each)}' for each in others[:3]])}"
        )
    if any(entry.unranked == "pruned" and not entry.values for entry in ranking.unranked):
        text += ", with pruned trials counted as the worst"
    best, setting = ranking.ranked[0].first_run, sweep.settings[first.setting]
    return Finding(
        "importance",
        group.project,
        group.name,
        (),
        " ".join([f"{text}.", *_good_values(setting, ranking.ranked)]),
        objective.sources_of(best) if objective.value_of(best) is not None else (),
        objective.metric.name,
        settings=tuple(each.setting for each in sweep.importances),
    )


def _subject(importance: Importance) -> str:
    twins = f" (or {wording.names(importance.twins, 2)}, changed with it)" if importance.twins else ""
    return wording.code(importance.setting) + twins


def _share(importance: Importance) -> str:
    return "nearly all" if importance.share >= 0.985 else f"about {importance.share:.0%}"


def _good_values(setting: Setting, ranked: Sequence[RankedEntry]) -> Iterator[str]:
    """Yield the values of the best entries, and whether they lie at the edge of the search."""
    count = min(10, max(3, len(ranked) // 4)) if len(ranked) >= 8 else 1
    top = [*ranked[:count], *(entry for entry in ranked[count:] if entry.value == ranked[count - 1].value)]
    if not all(entry in setting.values for entry in top):
        return
    name, who = wording.code(setting.name), f"The best {len(top)} have" if len(top) > 1 else "The best has"
    levels = Counter(setting.levels[entry] for entry in top)
    if setting.numbers and len(levels) > 1:
        numbers = [setting.numbers[entry] for entry in top]
        good, tried = (
            " to ".join(map(rounded_text, ends)) for ends in ((min(numbers), max(numbers)), setting.range)
        )
        if good != tried:
            yield f"{who} {name} from {good}, of {tried} tried."
    else:
        value = wording.code(wording.short_setting(value_text(setting.values[top[0]])))
        if (same := levels[setting.levels[top[0]]]) < len(top):
            who = "The best has" if same == 1 else f"{same} of the best {len(top)} have"
        yield f"{who} {name} {value}."
    is_one_best = all(
        setting.levels[entry] == setting.levels[top[0]] for entry in top if entry.value == top[0].value
    )
    if setting.numbers and len(setting.ordered_levels) > 2 and is_one_best and not _CODE.search(setting.name):
        best, edge = setting.numbers[top[0]], _EDGE if setting.is_continuous else 0
        position = setting.position(best)
        # Nothing lies below a rate of 0 or a count of 1.
        is_floor = setting.range[0] in (0, 1) or (
            edge and not setting.is_logarithmic and _starts_at_0(setting)
        )
        # If the last value tried did badly, the results have already turned.
        has_turned = not any(setting.numbers[entry] == setting.range[position > 0.5] for entry in top)
        if not has_turned and (position >= 1 - edge or (position <= edge and not is_floor)):
            end = "top" if position > 0.5 else "bottom"
            where = f"{'at' if position in (0, 1) else 'near'} the {end} of what was tried"
            yield f"The best {name}, {rounded_text(best)}, is {where}."


def _starts_at_0(setting: Setting) -> bool:
    low, high = setting.range
    return 0 <= low < _EDGE * high


def shared_by_failed(failure: Failure, sweep: Sweep | None) -> tuple[str, ...]:
    """Return a sentence on the one or two settings with which every run failed in this way, if any do."""
    if sweep is None or len(failure.runs) < 2:
        return ()
    settings = list(sweep.settings.values())[:_MAX_SETTINGS]
    # A setting that only follows from others is the likelier to be no cause.
    free = [setting for setting in settings if setting.name not in sweep.followers]
    return _shared(failure, free) or _shared(failure, settings)


def _shared(failure: Failure, settings: list[Setting]) -> tuple[str, ...]:
    failed = frozenset(failure.runs)
    total = len({run for setting in settings for entry in setting.values for run in entry.runs})
    singles = [condition for setting in settings for condition in _conditions(setting, failed)]
    pairs = [
        (f"{one} and {other}", ours & theirs)
        for (one, ours), (other, theirs) in combinations(singles, 2)
        if len(ours & theirs) > 2
    ]
    rules = [(words, runs) for words, runs in singles + pairs if len(runs) > 1 and runs <= failed]
    if not rules:
        return ()
    words, runs = max(rules, key=lambda rule: len(rule[1]))
    # Among enough conditions, one fits any few runs.
    tried = len(singles) if (words, runs) in singles else len(singles) + len(pairs)
    if tried * math.comb(len(failed), len(runs)) / math.comb(max(total, len(failed)), len(runs)) > 0.2:
        return ()
    return (f"{'Both runs' if len(runs) == 2 else f'All {len(runs):,}'} with {words} {failure.what}.",)


def _conditions(setting: Setting, failed: frozenset[Run]) -> Iterator[_Condition]:
    """Yield the values that failed runs have, and for a number the bounds beyond which all runs failed."""
    name = wording.code(setting.name)
    if not setting.is_continuous:
        for level in dict.fromkeys(
            level for entry, level in setting.levels.items() if failed & set(entry.runs)
        ):
            having = frozenset(
                run for entry, own in setting.levels.items() if own == level for run in entry.runs
            )
            yield f"{name} {wording.code(wording.short_setting(level))}", having
    for sign, words in ((1, "or more"), (-1, "or less")):
        signed = {run: sign * number for entry, number in setting.numbers.items() for run in entry.runs}
        furthest = max((number for run, number in signed.items() if run not in failed), default=math.inf)
        beyond = {run: number for run, number in signed.items() if number > furthest}
        if len(set(beyond.values())) > 1:
            yield (
                f"{name} {value_text(sign * min(beyond.values())).removesuffix('.0')} {words}",
                frozenset(beyond),
            )
