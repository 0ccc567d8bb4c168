"""Which runs are seeds of one configuration. The folds of a cross-validation count as seeds."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from more_itertools import all_unique, map_reduce

from sitegen.analysis import translation
from sitegen.analysis.param_diff import Differences, is_seed, setting_text
from sitegen.layout.placement import NAMESAKES_ID
from sitegen.model import Run
from sitegen.model.metrics import words_of
from sitegen.parsing.tables.subjects import names_a_hyperparameter

# resnet18_fold3, fold=3, split_1; but 5fold_2 and k_fold_5 count the folds, and split_0.8 is a share
_FOLD = (
    r"(?<!\d)(?<!^k[-_])(?<![^a-z]k[-_])"
    r"(?:(?:fold|subject)[=_-]?\d+|split[=_-]?\d(?![\d.]|[_-]\d))"
)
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
# What a launcher adds to each name: 2026-03-02_10-30, Mar02_10-30-00, 0302_1030, a job's number, a hash
_LAUNCH = re.compile(
    r"(?:^|[/_-]+)(?:(?:20\d\d-?[01]\d-?[0-3]\d|[A-Z][a-z]{2}\d\d|[01]\d[0-3]\d)"
    r"[T_ -]\d\d(?:[-:_]?\d\d){1,2}|\d{7,}|(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,}|version_\d+)(?![^/_-])"
)
_SERIAL = re.compile(r"^(?:exp|run|job)?[-_]?\d{1,4}[-_](?=[A-Za-z])")  # 07_cnn, exp7_cnn
_CLOSING_NUMBER = re.compile(r"_\d{1,2}$")  # cnn_cv_3
# cnn-42, cnn_s1, cnn_42_results; and ppo__1__1767261000, which ends in the time
_BARE_SEED = re.compile(
    r"(?:(?P<mark>[-_/]s|__(?=\d+__1\d{9}$))|[-_/])(?P<number>\d{1,5})(?:__1\d{9})?"
    r"(?=(?:[-_](?:results?|metrics|summary|history|log|e?val|test|train))*$)"
)
_CONFIG_PATH = re.compile(r"(?:cfg|config)_(?:file|path)$")
_FAVOURITE_SEEDS = frozenset({"42", "123", "1234", "1337", "3407"})
_MOST_TRIES_OF_A_SEED = 3
_NEARLY_ALL = 0.7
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
    bare, counted = _bare_seeds(runs), _numbered_repeats(runs, partial(_REPEAT.sub, ""))
    numbered = _numbered_repeats(runs, without_counters)
    if _are_trials(counted | numbered | bare, settings):
        counted = numbered = bare = {}
    repeats = reruns | numbered | counted | bare
    stems = {run: _BARE_SEED.sub("", run.name) for run in bare}
    stems |= {run: _REPEAT.sub("", run.name) for run in counted if not SEED_IN_NAME.search(run.name)}
    stems |= _launched_seeds(runs, seeds)
    seedless = {run: name for run in runs if (name := _name_of_a_seed(run, seeds)) is not None}
    namesakes = map_reduce(seedless, seedless.__getitem__)
    of_folds = _of_folds(runs, settings) if len(namesakes) > 1 else set()
    unopposed = {
        name: _unopposed(own, settings) | of_folds for name, own in namesakes.items() if len(own) > 1
    }
    for run in runs:
        is_numbered = is_fold(run) or run in repeats or SEED_IN_NAME.search(run.name)
        has_seed = is_numbered or any(name in run.params for name in seeds)
        agreed = unopposed.get(seedless[run], ()) if run in seedless else ()
        own = ("" if name in agreed else _for_any_repeat(setting_text(run, name), run) for name in settings)
        name = stems[run] if run in stems else _name_without_seed(run, seeds)
        # exp1 and exp2 each have their folds, so they count no repeats.
        if (stem := seedless.get(run, without_seed(run.name))) in unopposed:
            name = stem
        key = (name, apart.get(run.name), *own)
        families[key if has_seed else run.name].append(run)
    named = []
    for family in families.values():
        distinct = {
            (repeats.get(run), *SEED_IN_NAME.findall(run.name), *(setting_text(run, name) for name in seeds))
            for run in family
        }
        name = stems.get(family[0]) or _family_name(family)
        # Where each seed comes again and again, something changed that no setting records.
        are_seeds = len(distinct) > max(1, len(family) / _MOST_TRIES_OF_A_SEED)
        named += [(name, family)] if are_seeds else [(run.name, [run]) for run in family]
    taken = Counter(name for name, _ in named)  # lr=1 may be a run and the family of lr=1,seed=2 as well
    return [(name if taken[name] == 1 else _joined_name(family), family) for name, family in named]


def _name_of_a_seed(run: Run, seeds: list[str]) -> str | None:
    """Return a run's name without its seed or fold, or None if the name gives neither."""
    name = _without_own_seed(without_seed(run.name), run, seeds)
    return name if SEED_IN_NAME.search(run.name) or name != without_seed(run.name) else None


def _of_folds(runs: Sequence[Run], settings: list[str]) -> set[str]:
    """Return the settings that only say which fold a run is, as the name of its held-out speaker does."""
    folds = {run: fold for run in runs if (fold := fold_of(run))}
    count = len(set(folds.values()))
    texts = {name: {(fold, setting_text(run, name)) for run, fold in folds.items()} for name in settings}
    return {name for name, own in texts.items() if 1 < len(own) == count <= len(folds) / 2}


def _unopposed(seeds: list[Run], settings: list[str]) -> set[str]:
    """Return the settings that only some seeds record, all with one value, and the paths of their configs."""
    stated = {name: [setting_text(run, name) for run in seeds if name in run.params] for name in settings}
    partly = {name for name, own in stated.items() if len(set(own)) == 1 and len(own) < len(seeds)}
    # Each seed may have been started from a copy of its own.
    return partly.union(name for name in filter(_CONFIG_PATH.search, settings) if all_unique(stated[name]))


def _for_any_repeat(setting: str, run: Run) -> str:
    """Return a setting without the part that is one repeat's: out/cnn for out/cnn/seed2."""
    if {*setting.split("/")} == {*run.name.split("/")} and not setting.replace(".", "").isdigit():
        return ""  # the names are compared anyway
    return _REPEAT.sub("", without_seed(setting)) if "/" in setting else without_seed(setting)


def _launched_seeds(runs: Sequence[Run], seeds: list[str]) -> dict[Run, str]:
    """Return the names without seed, time or id, if several configurations then have the same seeds."""
    numbers = {
        run: " ".join(SEED_IN_NAME.findall(run.name) or (setting_text(run, name) for name in seeds))
        for run in runs
        if SEED_IN_NAME.search(run.name) or any(name in run.params for name in seeds)
    }
    stems = {run: without_seed(_LAUNCH.sub("", run.name)) for run in numbers}
    stems = {run: _without_own_seed(stem, run, seeds).strip("/,_-") for run, stem in stems.items()}
    if len(set(stems.values())) == len(stems):
        stems = {run: _SERIAL.sub("", stem) for run, stem in stems.items()}
    is_each_once = len({(stems[run], number) for run, number in numbers.items()}) == len(numbers)
    by_name = {run.name: stem for run, stem in stems.items()}
    return stems if is_each_once and _usual_numbers(numbers, by_name.__getitem__) else {}


def _without_own_seed(name: str, run: Run, seeds: list[str]) -> str:
    """Return cnn for cnn_42 or cnn_rs42, if 42 is the run's seed and the name does not give it as one."""
    for seed in seeds if not SEED_IN_NAME.search(run.name) else ():
        name = re.sub(rf"(?:^|[-_/]+)(?:sd?|rs)?{re.escape(setting_text(run, seed))}$", "", name)
    return name


def _numbered_repeats(runs: Sequence[Run], name_of: Callable[[str], str]) -> dict[Run, str]:
    """Return the number of each run, if several configurations were each run as often: a_run1 to b_run3."""
    numbers = {run: found[1] for run in runs if (found := _REPEAT.search(run.name))}
    return numbers if _usual_numbers(numbers, name_of) else {}


def _are_trials(numbered: Collection[Run], settings: list[str]) -> bool:
    """Return whether nearly all numbered runs differ in settings, so that their numbers count no repeats."""
    tuned = list(filter(names_a_hyperparameter, settings))
    tried = {(re.sub(r"\d+", "", run.name), *(setting_text(run, name) for name in tuned)) for run in numbered}
    return bool(tuned) and len(tried) > _NEARLY_ALL * len(numbered)


def _bare_seeds(runs: Sequence[Run]) -> dict[Run, str]:
    """Return the number that ends each name, if most configurations have the same ones, as of seeds."""
    found = {run: own for run in runs if (own := _BARE_SEED.search(run.name))}
    before = {run: "".join(words_of(run.name[: own.start()])[-1:]) for run, own in found.items()}
    numbers = {
        run: own["number"] for run, own in found.items() if own["mark"] or not _is_a_numbers_name(before[run])
    }
    usual = _usual_numbers(numbers, partial(_BARE_SEED.sub, ""))
    is_counted = len(usual) > 2 and usual == set(map(str, range(len(usual))))
    is_marked = all(found[run]["mark"] for run in numbers)
    return numbers if usual and (is_counted or is_marked or usual & _FAVOURITE_SEEDS) else {}


def _is_a_numbers_name(word: str) -> bool:
    return word in ("fold", "subject") or names_a_hyperparameter(word)


def _usual_numbers(numbers: Mapping[Run, str], name_of: Callable[[str], str]) -> frozenset[str]:
    """Return the numbers that most configurations have, and at least two."""
    by_name: dict[str, set[str]] = defaultdict(set)
    for run, number in numbers.items():
        by_name[name_of(run.name)].add(number)
    uses = Counter(frozenset(own) for own in by_name.values() if len(own) > 1).most_common(1)
    return next((own for own, count in uses if 2 * count > max(2, len(by_name))), frozenset())


def without_seed(name: str) -> str:
    return SEED_IN_NAME.sub("", NAMESAKES_ID.sub("", name))


def without_counters(name: str) -> str:
    """Return what is left of a name without its dates, ids and numbers that only count runs."""
    return _COUNTER.sub(r"\1", name).strip("/,_-")


def fold_of(run: Run) -> str:
    """Return the number of a run's fold, or nothing."""
    if found := _FOLD_IN_NAME.search(run.name):
        return str(int(re.sub(r"\D", "", found[0])[:9]))
    return setting_text(run, "fold") if "fold" in run.params else ""


def is_fold(run: Run) -> bool:
    return bool(fold_of(run))


def _name_without_seed(run: Run, seeds: list[str]) -> str:
    name = _without_own_seed(without_seed(run.name), run, seeds)
    if name == run.name and any(seed in run.params for seed in seeds):
        name = _AFTER_A_SIZE.sub(r"\1", name)
    return without_counters(name)


def _family_name(runs: list[Run]) -> str:
    names = {without_seed(run.name) for run in runs}
    for counter in (_LAUNCH, _REPEAT, _CLOSING_NUMBER, _SHORT_SEED):
        names = {counter.sub("", name) for name in names} if len(names) > 1 else names
    name = names.pop().strip("/,_-") if len(names) == 1 else without_seed(runs[0].name).strip("/,_-")
    if not name and len(runs) > 3 and len(forms := {re.sub(r"\d+", "*", run.name) for run in runs}) == 1:
        return forms.pop()  # fold_*
    return (_title(runs) or _joined_name(runs)) if name in ("", runs[0].name) else name


def _title(runs: list[Run]) -> str:
    """Return what the config calls runs whose folders are only numbered, as Sacred's are."""
    titles = {
        setting_text(run, "name") if run.name.isdigit() and "name" in run.params else "" for run in runs
    }
    return titles.pop() if len(titles) == 1 else ""


def _joined_name(runs: list[Run]) -> str:
    name = " + ".join(run.name for run in runs) if len(runs) < 4 else f"{runs[0].name} + {len(runs) - 1} more"
    return f"{title} ({name})" if len(runs) > 1 and (title := _title(runs)) else name
