"""Which runs are seeds of one configuration. The folds of a cross-validation count as seeds."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from sitegen.analysis import translation
from sitegen.analysis.param_diff import Differences, is_seed, setting_text
from sitegen.layout.placement import NAMESAKES_ID
from sitegen.model import Run

# resnet_fold3, fold=3, split_1; but 5fold_2 and k_fold_5 count the folds, and split_0.8 is a share
_FOLD = r"(?<!\d)(?<![k\d][-_])(?:fold[=_-]?\d+|split[=_-]?\d(?![\d.]|[_-]\d))"
_FOLD_IN_NAME = re.compile(rf"(?<![a-z]){_FOLD}", re.IGNORECASE)
# _seed3, /seed=3, ,trainer.seed=3
SEED_IN_NAME = re.compile(
    rf"[/,_-]?(?<![a-z])(?:[\w.]{{0,40}}\.)?(?:(?:seed|repetition)[=_-]?\d+|{_FOLD})", re.IGNORECASE
)
# cnn_run2, cnn/2
_REPEAT = re.compile(
    r"(?:[/,_-]?(?<![a-z])(?:run|rep|repeat|trial)[_-]?|/(?=\d$))(\d\d?)(?:_\d{5,})?(?![a-z\d.])",
    re.IGNORECASE,
)
_CLOSING_NUMBER = re.compile(r"_\d{1,2}$")  # cnn_cv_3
_AFTER_A_SIZE = re.compile(
    r"([A-Za-z]{3}[1-9]\d*)_[1-9]$"
)  # resnet50_2; but lr0_1 and v1_2 have lost a point
_SHORT_SEED = re.compile(r"[_-]s\d+(?![a-z\d.])")  # cnn_s42
# Numbers that count runs, unlike those of resnet18, lr_0.1 or llama-7b.
_COUNTER = re.compile(
    rf"(?<![a-z])(run|rep|repeat|exp|job|slurm|trial|train|version|[rs]|{translation.COUNTED_NAMES})[-_]?\d*(?![a-z.])"
    r"|\d{4}-\d\d-\d\d|\d\d[-:]\d\d[-:]\d\d|(?<![.\d])\d{6,}"  # 2026-03-02, 10-30-00, slurm-8812345
    r"|^(?=[a-f]*\d)[\da-f]{8}[\da-f-]*$"  # a tracker's id: 41e1628508fc4a2f83651ceceede6d8a
    r"|^\d+$|(?<=\D[-_/])\d$",  # 12, baseline_2
    re.IGNORECASE,
)


def seed_families(
    runs: Sequence[Run], varying: Differences, apart: Mapping[str, object]
) -> list[tuple[str, list[Run]]]:
    """Return each configuration's name and runs. Its runs differ in the seed alone, in settings and name."""
    seeds = [name for name in varying.shown if is_seed(name)]
    settings = [name for name in varying.shown if name not in seeds]
    families: dict[object, list[Run]] = defaultdict(list)
    # Rows of a table that have one name are reruns.
    reruns = {run: run.name for run in runs if NAMESAKES_ID.search(run.name) and not run.series}
    repeats = reruns | _numbered_repeats(runs)
    for run in runs:
        is_numbered = is_fold(run) or run in repeats or SEED_IN_NAME.search(run.name)
        has_seed = is_numbered or any(name in run.params for name in seeds)
        own = (_outside_its_folder(setting_text(run, name)) for name in settings)
        key = (_name_without_seed(run, seeds), apart.get(run.name), *own)
        families[key if has_seed else run.name].append(run)
    named = []
    for family in families.values():
        distinct = {
            (repeats.get(run), *SEED_IN_NAME.findall(run.name), *(setting_text(run, name) for name in seeds))
            for run in family
        }
        named += [(_family_name(family), family)] if len(distinct) > 1 else [(r.name, [r]) for r in family]
    uses = Counter(name for name, _ in named)  # lr=1 may be a run and the family of lr=1,seed=2 as well
    return [(name if uses[name] == 1 else _joined_name(family), family) for name, family in named]


def _outside_its_folder(setting: str) -> str:
    """Return a setting without the part of a path that is one repeat's: out/cnn for out/cnn/seed2."""
    return _REPEAT.sub("", without_seed(setting)) if "/" in setting else setting


def _numbered_repeats(runs: Sequence[Run]) -> dict[Run, str]:
    """Return the number of each run, if several configurations were each run as often: a_run1 to b_run3."""
    numbers = {run: found[1] for run in runs if (found := _REPEAT.search(run.name))}
    by_name: dict[str, set[str]] = defaultdict(set)
    for run, number in numbers.items():
        by_name[without_counters(run.name)].add(number)
    uses = Counter(frozenset(own) for own in by_name.values() if len(own) > 1)
    return numbers if 2 * max(uses.values(), default=0) > max(2, len(by_name)) else {}


def without_seed(name: str) -> str:
    return SEED_IN_NAME.sub("", NAMESAKES_ID.sub("", name))


def without_counters(name: str) -> str:
    """Return what is left of a name without its dates, ids and numbers that only count runs."""
    return _COUNTER.sub(r"\1", name).strip("/,_-")


def is_fold(run: Run) -> bool:
    return bool(_FOLD_IN_NAME.search(run.name)) or "fold" in run.params


def _name_without_seed(run: Run, seeds: list[str]) -> str:
    name = without_seed(run.name)
    if name == run.name:  # baseline_42
        for seed in seeds:
            name = re.sub(rf"(?<![^-_/]){re.escape(setting_text(run, seed))}$", "", name)
    if name == run.name and any(seed in run.params for seed in seeds):
        name = _AFTER_A_SIZE.sub(r"\1", name)
    return without_counters(name)


def _family_name(runs: list[Run]) -> str:
    name = without_seed(runs[0].name).strip("/,_-")
    for counter in (_REPEAT, _CLOSING_NUMBER, _SHORT_SEED):
        if name == runs[0].name and len(stems := {counter.sub("", run.name) for run in runs}) == 1:
            name = stems.pop().strip("/,_-")
    if not name and len(runs) > 3 and len(forms := {re.sub(r"\d+", "*", run.name) for run in runs}) == 1:
        return forms.pop()  # fold_*
    return _joined_name(runs) if name in ("", runs[0].name) else name


def _joined_name(runs: list[Run]) -> str:
    return " + ".join(run.name for run in runs) if len(runs) < 4 else f"{runs[0].name} + {len(runs) - 1} more"
