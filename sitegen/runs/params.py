"""A run's parameters, from its config files, its logs and its name."""

from __future__ import annotations

import re
from functools import lru_cache

from sitegen.layout.file_names import setting_in
from sitegen.model import Param, Params, Problem, Source
from sitegen.parsing.contract import Settings
from sitegen.parsing.documents import parse_scalar
from sitegen.readers import conventions

_SPELLINGS = {
    "dp": "dp_size data_parallel_size data_parallel_degree",
    "tp": "tp_size tensor_parallel_size tensor_model_parallel_size tensor_parallel_degree",
    "pp": "pp_size pipeline_parallel_size pipeline_model_parallel_size pipeline_parallel_degree",
    "cp": "cp_size context_parallel_size context_parallel_degree",
    "micro_batch_size": "mbs microbatch_size train_micro_batch_size_per_gpu",
    "grad_acc": "ga grad_accum grad_acc_steps grad_accum_steps gradient_accumulation_steps"
    " batch_accumulation_per_replica accumulate_grad_batches",
    "seq_len": "sl seq seqlen seq_length sequence_length",
}
_STANDARD = {spelling: name for name, others in _SPELLINGS.items() for spelling in [name, *others.split()]}
PARALLELISM = tuple(_SPELLINGS)
# What a folder name abbreviates.
_LONG_FORMS = {"lr": ("learning_rate", "learn_rate"), "bs": ("batch_size",), "wd": ("weight_decay",)}

_NUMBER = r"\d{1,12}(?:\.\d{1,12})?(?:e-?\d{1,3})?"
# dp2_tp4, dp_2-tp_4, lr3e-4_seed1; never omega3 or fsdp8
_TOKEN = re.compile(
    rf"(?<![a-z0-9])(dp|tp|pp|cp|mbs|ga|sl|seq|seed|lr|bs|wd)[_-]?({_NUMBER})(?![a-z0-9]|\.\d)"
)
_SPELT_NAME = (
    r"(?<![a-z0-9])(learning_rate|weight_decay|batch(?:_?size)?|dropout|momentum|hidden(?:_?(?:size|dim))?"
    r"|(?:num_?|n_?)?(?:layers|heads)|epochs|depth|kernel_size|alpha|beta|gamma|lambda|temperature)"
)
# hidden_size_64, dropout0.1, batch-256; but dropout0_1 and dropout05 have lost their point
_SPELT_OUT = re.compile(rf"{_SPELT_NAME}[_-]?(?!0\d|\d{{6}})({_NUMBER})(?![a-z0-9]|[._-]\d)")
_NUMBER_FIRST = re.compile(rf"\d[_-]{_SPELT_NAME}(?![_-]?\d|_(?:size|dim)|[a-z])")  # 20_epochs_128_batch
_UNDER_ONE = ("dropout", "momentum", "weight_decay")
# lr001, lr0_001, lr5e5 and lr10-3 have lost a point or a sign, so their values are not known.
_NO_POINT = re.compile(r"(?:lr|wd)[_-]?(?:0[_-]?\d+|\d+e\d+|10-\d)(?![\d.])")
_SPELT_POINT = re.compile(r"((?:lr|wd)[_-]?\d)p(?=\d)")  # lr0p003
# lr=3e-4,seed=1 and lr=0.1_seed=1
_PAIR = re.compile(
    r"([A-Za-z][\w.-]*)=("
    r"[-+]?[\d.]+(?:e[-+]?\d+)?(?=[_-][A-Za-z][\w.]*=)"  # a number, and the next key
    r"|\d+(?:\.\d+)?(?=(?:num_|n_|batch|hidden|drop|lr=|aggr=|seed=)\w*=?)"  # 300num_layers=3
    r"|[-+]?[\d.]+(?:e[-+]?\d+)?(?= )"  # a number, and more words
    r"|\[[^\]]*\]|[^,/;=]*(?![^,/;])"  # a list, or all up to a separator
    r"|[^,/;=]+(?=[_-][A-Za-z][A-Za-z\d.]*=))"  # a text, and the next key
)
_VALUE_END = re.compile(r"\)?_(?=seed\d+$)")  # opt=adam_seed1, net (k=2)_seed1
_STAMP = re.compile(r"_\d{4}-\d\d-\d\d[_T]\d\d[-:]\d\d[-:]\d\d\w{0,8}$")  # lr=0.1_2026-03-02_10-00-00
_GENERATED = re.compile("|".join(conventions().generated_names))  # the settings in such a name are rounded


def run_params(name: str, settings: list[Settings]) -> tuple[Params, list[Problem]]:
    """Return the parameters. Later settings replace earlier ones, and all of them outrank the name."""
    params: Params = {}
    sources: dict[str, Source] = {}
    for logged in settings:
        values = _standardised(logged.values)
        params.update(values)
        sources.update(dict.fromkeys(values, logged.source))
    if params and _GENERATED.search(name):
        return params, []
    if not params:  # beside a config, these would only say the same in other words
        params = _spelt_out(name[:1000].lower())
    problems = []
    for key, value in _standardised(params_in_name(name)).items():
        twins = [key] if key in sources else [other for other in sources if _is_long_form(other, key)]
        if not twins:
            params[key] = value
        elif all(not _equal(params[twin], value) for twin in twins):
            message = f"{twins[0]} is {params[twins[0]]} here, which counts, but the run's name says {value}"
            problems.append(Problem("name-disagrees", "warning", sources[twins[0]], message))
    return params, problems


def _spelt_out(name: str) -> Params:
    pairs = () if _NUMBER_FIRST.search(name) else _SPELT_OUT.findall(name)
    return {key: parse_scalar(text) for key, text in pairs if key not in _UNDER_ONE or float(text) < 1}


def params_in_name(name: str) -> Params:
    name = _VALUE_END.sub(",", _GENERATED.sub(",", _STAMP.sub("", name[:1000])))
    # Forest(depth=3) does not give "3)".
    pairs = {
        key: parse_scalar(text if "(" in text else text.partition(")")[0])
        for key, text in _PAIR.findall(name)
    }
    rest = _NO_POINT.sub("", _SPELT_POINT.sub(r"\1.", _PAIR.sub("", name).lower()))
    tokens = {key: parse_scalar(value.lstrip("0") or "0") for key, value in _TOKEN.findall(rest)}
    folders = filter(None, map(setting_in, name.split("/"))) if "/" in name else ()
    return {key: parse_scalar(value) for key, value in folders} | tokens | pairs


def _standardised(values: Params) -> Params:
    renamed: Params = {}
    for key, value in values.items():
        name = _standard_name(key) if type(value) is int else key  # dp = 0.1 is a dropout rate
        # Two settings that share a spelling, such as a training and an evaluation length, both stay.
        renamed[key if name in renamed and renamed[name] != value else name] = value
    return renamed


@lru_cache(maxsize=16384)
def _standard_name(key: str) -> str:
    return _STANDARD.get(_leaf(key), key)


def _leaf(key: str) -> str:
    return key.rpartition(".")[2].lower().replace("-", "_")


def _is_long_form(key: str, short: str) -> bool:
    is_respelt = _leaf(key).replace("_", "") == short.lower() and len(short) > 1  # max_depth, MaxDepth
    return is_respelt or key.endswith(f".{short}") or _leaf(key) in (short, *_LONG_FORMS.get(short, ()))


def _equal(configured: Param, named: Param) -> bool:
    return configured == named or str(configured).replace(" ", "").lower() == str(named).lower()
