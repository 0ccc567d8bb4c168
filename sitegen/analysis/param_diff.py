"""The settings in which runs differ, parted into those that can matter and those that are folded away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from sitegen.analysis import translation
from sitegen.model import Param, Params, Run, wording
from sitegen.model.names import without_job_folders
from sitegen.model.planned import EPOCHS_SETTING
from sitegen.readers import conventions

# Inputs are never folded, whatever else their name holds: checkpoint.load_path, pretrained-model
_INPUT = re.compile(
    r"pretrained|(?:^|[._])(?:load|(?<!distributed_)init|resume|from|teacher|activations?|recompute)(?:[._]|$)"
)
# A part of the name begins with one of these: valid-freq, checkpoint.save_dir, logging_steps
_HOUSEKEEPING = re.compile(
    r"(?:^|\.)(?:log|logs|logging|logger|logdir|logfile|disp|print|verbose|quiet|valid|val|validation|eval|evaluation"
    r"|save|savedir|checkpoint|checkpoints|ckpt|report_to|lr_report|dump|profiler?"
    r"|profiling|tempdir|tmp|tmpdir|keep_best|overwrite|slurm|master|hub)(?:[._]|$)"
    r"|(?:^|[._])(?:out|output|outputs|work|run|exp|result|results|cache|root|local|storage)_?(?:dir|path|folder|file)$"
    r"|(?:^|[._])(?:(?:run|exp|experiment|job|trial|test)_(?:id|title)|(?:run|exp|experiment|job|trial)[._]name|uuid)$"
    r"|^save(?:results?|model|best)|eval_batch_size$|save_checkpoint$|^(?:cfg|config|args)\.name$|log_(?:freq|every|interval)"
    r"|(?:^|[._])(?:port|distributed_init_method|dist_url|model_dir|gpu_ids?|device_ids?|(?:log|save|ckpt|checkpoint)_(?:dir|path))$"
    r"|^(?:name|project|version|output|host|hostname|pid|rank|local_rank|date|timestamp|devices|config|experiment)$"
    r"|(?:^|[._])(?:datetime|metadata|(?:start|end|created)_time|[a-z]+ed_at(?:_utc)?)$"
    r"|^(?:description|desc|comment|notes?)$|(?:^|[._])seeds$"
    r"|^(?:env|sys|system)_info(?:\.|$)"
    # Outcomes that were saved with the settings
    r"|(?:^|\.)(?:final|best)_(?!(?:lr|learning|eps|div|act|drop|layer|dim|model_metric))|elapsed|early_stopped"
    r"|(?:used|actual|completed)_epochs$|epochs_(?:run|ran|used|trained|completed)$"
    r"|(?:convergence|stopped)_(?:epoch|round|step)$"
)
_TOOL_SETTINGS = re.compile(rf"(?:^|\.)(?:{'|'.join(conventions().housekeeping)})(?:[._]|$)")
_DATA = re.compile(r"data|train_sets|corpus|vocab|alignment|token")
# What people vary on purpose: model, optimizer._name, actor.optim.lr, num_train_epochs
_USUAL_SUBJECT = re.compile(
    r"(?:^|\.)(?:(?:model|arch|backbone|optim(?:izer)?|algo(?:rithm)?|method)(?:[._]+(?:name|type|path|name_or_path))?"
    r"|lr0?|learn(?:ing)?[-_]rate|(?:train_)?batch(?:_size)?|(?:\w+_)?epochs)$"
)
_MODEL = re.compile(r"(?:model|arch|backbone|algo(?:rithm)?|method)(?:[._](?:name|type))?")
BATCH = re.compile(r"batch|grad_acc|accumulat|seq_len|world_size|^(?:dp|mbs|bs|gpus)$", re.IGNORECASE)
_HOME = re.compile(
    r"^(?:C:)?[/\\](?:home|Users)[/\\][^/\\]+[/\\]"
)  # which differs from one person to the next
# A model or scaler that was dumped with the settings: model._modules.fc.bias, scaler.norm_._mgr.
# So is what jsonpickle wrote: loc.py/reduce.1. But optimizer._name and model._target_ are settings.
_INSIDE_AN_OBJECT = re.compile(r"\._(?!name\b|\w+_\b)[a-z]|[a-z]_\.\w|\.state\.\d|\.py/")
_DEVICE = re.compile(r"(?:.*\.)?(?:device|gpu|cuda|cuda_device)")
_GPU_NUMBER = re.compile(r"(?:cuda:?|\d)?\d?")  # or nothing, for whichever is there
_SHORT_FORMS = {"lr0": "lr", "batch": "bs", "batch_size": "bs"}
_NAME_PART = re.compile(r"[a-z]+|\d+(?:\.\d+)?")
_ADDRESS = re.compile(r" at 0x[\da-fA-F]+(?=>)")  # <function relu at 0x7fb37b395048>
_SEED = re.compile(
    r"(?:^|[._-])(?:seed|random_state)$|^repetition$|(?:^|\.)fold(?:_id|_idx|_index)?$", re.IGNORECASE
)


@dataclass(frozen=True)
class Differences:
    shown: tuple[str, ...] = ()  # the most telling first
    folded: tuple[str, ...] = ()


@lru_cache(maxsize=16384)
def is_seed(name: str) -> bool:
    return bool(_SEED.search(name))


def settings_named(run: Run, pattern: re.Pattern[str]) -> Params:
    """Return the run's settings whose whole name matches."""
    return {name: run.params[name] for name in _matching(pattern, tuple(run.params))}


@lru_cache(maxsize=64)  # asked for each metric of each run, and most runs have the same settings
def _matching(pattern: re.Pattern[str], names: tuple[str, ...]) -> list[str]:
    return list(filter(pattern.fullmatch, names))


def comparable_text(name: str, value: Param) -> str:
    """Return a text that is equal for values of a setting that mean the same."""
    if isinstance(value, list | tuple) and name.endswith("_modules"):  # a set, saved in any order
        return str(sorted(map(str, value)))
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    text = f"{value:.0f}" if is_whole else wording.setting(translation.as_given(name, value))
    return without_job_folders(without_addresses(_HOME.sub("~/", text) if text[:1] in "/C" else text))


def without_addresses(text: str) -> str:
    """Return the text of a Python object without its place in memory, which differs in each process."""
    return _ADDRESS.sub("", text) if "0x" in text else text


def setting_text(run: Run, name: str) -> str:
    return comparable_text(name, run.params.get(name))


def differences(runs: Sequence[Run]) -> Differences:
    """Return the settings that differ among the runs that have any."""
    runs = [run for run in runs if run.params]
    shown: list[tuple[tuple[bool, ...], str]] = []
    folded: list[str] = []
    stated: set[object] = set()
    for name, having in _varying(runs):
        if _is_folded(name, having) or (statement := _statement(name, runs)) in stated:
            folded.append(name)
        else:
            stated.add(statement)
            shown.append((_order(name, having, runs), name))
    return Differences(tuple(name for _, name in sorted(shown)), tuple(sorted(folded)))


def differ(runs: Sequence[Run]) -> bool:
    """Return whether `differences` would show any."""
    return not all(_is_folded(*found) for found in _varying([run for run in runs if run.params]))


def _varying(runs: list[Run]) -> Iterator[tuple[str, list[Run]]]:
    """Yield each setting that is not the same in all runs, with those that have it."""
    varying: dict[str, None] = {}
    for run in runs[1:]:
        first, own = runs[0].params, run.params
        varying |= {name: None for name, value in own.items() if first.get(name, ...) != value}
        varying |= dict.fromkeys(name for name in first if name not in own)
    for name in sorted(varying, key=len):
        having = [run for run in runs if name in run.params]
        if len(having) < len(runs) or len({wording.setting(run.params[name]) for run in having}) > 1:
            yield name, having


def _statement(name: str, runs: list[Run]) -> object:
    """Return what is equal for a setting that a config states twice: lr, and cfg.learning_rate."""
    leaf = re.split("[./]", name)[-1].lower().replace(" ", "_").replace("learning_rate", "lr")
    return _SHORT_FORMS.get(leaf, leaf), repr([run.params.get(name) for run in runs])


def _order(name: str, having: list[Run], runs: list[Run]) -> tuple[bool, ...]:
    """Return a key that puts settings in the runs' names first, and partly stated ones and seeds last."""
    values = {wording.setting(run.params[name]) for run in having}
    is_named = f"{name.rpartition('.')[2]}=" in having[0].name or (
        _USUAL_SUBJECT.search(name) and all(_is_in_name(run.params[name], run) for run in having)
    )
    is_named = is_named or _names_its_exceptions(name, having)
    return (
        len(having) < len(runs) and len(values) == 1,
        2 * len(having) < len(runs),
        is_seed(name),
        not is_named,
        not _USUAL_SUBJECT.search(name),
        not _MODEL.fullmatch(name),
        max(map(len, values)) > 24,
    )


def _names_its_exceptions(name: str, runs: list[Run]) -> bool:
    """Return whether most runs that depart from a setting's usual value say so: depth8, act_gelu."""
    values = [setting_text(run, name).lower() for run in runs]
    usual = Counter(values).most_common(1)[0][0]
    said = [
        value in _NAME_PART.findall(run.name.lower())
        for run, value in zip(runs, values, strict=True)
        if value != usual
    ]
    return 2 * sum(said) > len(said)


def _is_in_name(value: Param, run: Run) -> bool:
    return isinstance(value, str) and value.rpartition("/")[2].lower() in run.name.lower()


def _is_folded(name: str, runs: list[Run]) -> bool:
    kind = _kind(name)
    if len({setting_text(run, name) for run in runs}) == 1 < len({str(run.params[name]) for run in runs}):
        return True  # one value, spelt in several ways
    if _INSIDE_AN_OBJECT.search(name) or all(_is_a_pointer(run.params[name]) for run in runs):
        return True
    if kind == "input":
        return False
    if EPOCHS_SETTING.fullmatch(name) and _are_where_seeds_stopped(name, runs):
        return True
    if _DEVICE.fullmatch(name) and all(_GPU_NUMBER.fullmatch(str(run.params[name])) for run in runs):
        return True
    if kind == "housekeeping" or translation.is_housekeeping(runs[0], name):
        return True
    # A path that differs only by holding the run's own name is where the run wrote.
    paths = {_without_name(run.params[name], run) for run in runs}
    return kind != "data" and len(runs) > 1 and len(paths) == 1 and "/" in paths.pop()


def _are_where_seeds_stopped(name: str, runs: list[Run]) -> bool:
    """Return whether runs of several seeds have numbers of epochs that nobody would choose."""
    epochs = [own for run in runs if isinstance(own := run.params[name], int)]
    odd = {own for own in epochs if own > 10 and own % 5 and own % 4}
    is_odd = len(odd) > 2 and sum(own in odd for own in epochs) < 2 * len(odd)  # few are in two runs
    return is_odd and len({str(run.params.get("seed")) for run in runs}) > 1


def _is_a_pointer(value: Param) -> bool:
    """Return whether a value only points to another setting, as ${model.lr} does, or to a log."""
    return isinstance(value, str) and (value.startswith("${") or value.endswith((".log", "/log.txt")))


def _without_name(value: Param, run: Run) -> str:
    return wording.setting(value).replace(f"/{run.name}", "/")


@lru_cache(maxsize=16384)
def _kind(name: str) -> str:
    words = re.sub("[- ]", "_", name.lower())
    if _INPUT.search(words):
        return "input"
    if _TOOL_SETTINGS.search(words):
        return "housekeeping"
    return "housekeeping" if _HOUSEKEEPING.search(words) else "data" if _DATA.search(words) else ""


def is_housekeeping(name: str) -> bool:
    """Return whether a setting's name says that it cannot change the result."""
    return _kind(name) == "housekeeping"


def shorten_pair(ours: Param, theirs: Param) -> tuple[str, str]:
    """Return two values, shortened so that what differs in them still shows."""
    one, other = wording.setting(ours), wording.setting(theirs)
    if max(len(one), len(other)) <= 44:
        return one, other
    pairs = enumerate(zip_longest(one, other))
    same = next((at for at, (left, right) in pairs if left != right), 0)
    start = max(one.rfind("/", 0, same), one.rfind(" ", 0, same), same - 30, 0)
    if not start and one[-43:] != other[-43:]:
        return wording.short_setting(one), wording.short_setting(other)
    one, other = (
        f"{'…' * bool(start)}{text[start : start + 42]}{'…' * (len(text) > start + 42)}"
        for text in (one, other)
    )
    return one, other
