"""A run's or a group's settings in JSON, YAML or TOML, or in lines of `key,value`."""

from __future__ import annotations

import fnmatch
import re

from sitegen import limits
from sitegen.config import CONFIG_NAME
from sitegen.parsing.contract import Match, ParseResult, Reader, Settings, Skip, Tier
from sitegen.parsing.documents import parse_scalar, read_settings
from sitegen.parsing.tables.subjects import names_a_hyperparameter
from sitegen.storage.file import InputFile

# config.json, training_args.json, hparams.yaml, trainConfig.toml, hyp.scratch.yaml
_LIKELY_NAME = re.compile(
    r"config|hparam|hyperparam|(?<![a-z])(?:cfg|conf|args|arguments|params|parameters|settings|opts?|options"
    r"|flags|hyp|hps)(?![a-z])|^(?:experiment|train|training|run|recipe)\.(?:ya?ml|toml)$"
)
# best_params_results.json, results_tokenizer_32k.json, hyperparameter_sweep.json; but not results_config.json
_NAMES_RESULTS = re.compile(
    r"(?:result|metric|score|(?<=[_-])(?:sweep|search|tuning|comparison)\.)(?!.*(?:config|args|params))"
)
_OTHER_FILES = {
    "sitegen's own settings": (CONFIG_NAME,),
    "the settings of a development tool": (
        *(".*", "package.json", "package-lock.json", "pyproject.toml", "[tj]sconfig*.json"),
        *("pyrightconfig.json", "_config.yml"),
    ),
    "part of a tokenizer": ("*tokenizer*", "special_tokens_map.json", "added_tokens.json"),
    "a vocabulary": ("vocab.*", "*[._-]vocab.*", "vocab[_-]*", "vocabulary.*"),
    "written by Marian with a checkpoint; the log has the settings": ("*.npz*.yml", "*.bin*.yml"),
}
_FIRST_KEY = {
    "json": re.compile(rb"\A\s*+(?:\{|//|/\*)"),
    "toml": re.compile(rb"^[ \t]*+[^\s#=][^\n=]{0,200}+=", re.MULTILINE),
    "yaml": re.compile(rb"^[ \t]*+(?:\{|[^\s#-][^\n:]{0,200}+:)", re.MULTILINE),
}
_PAIR = re.compile(r'"?([A-Za-z_][\w. -]{0,80})"?[,;\t] ?"?(.*?)"?')  # batch_size,128
_HEADER_OF_PAIRS = re.compile(r"(?i)values?|settings?")


def is_config_name(name: str) -> bool:
    return bool(_LIKELY_NAME.search(name)) and not _names_results(name)


def _names_results(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".") and bool(_NAMES_RESULTS.search(name))


def other_kind(name: str) -> str:
    """Return what a file is, if its name shows that it holds neither a run's settings nor its results."""
    if _names_results(name):
        return ""
    kinds = (
        kind for kind, globs in _OTHER_FILES.items() for glob in globs if fnmatch.fnmatchcase(name, glob)
    )
    return next(kinds, "")


def _recognise(file: InputFile) -> Match | Skip | None:
    if kind := other_kind(file.name):
        return Skip(kind)
    if not is_config_name(file.name) or file.is_binary:
        return None
    first_key = _FIRST_KEY.get(file.name.rpartition(".")[2], _FIRST_KEY["yaml"])
    return Match("config") if first_key.search(file.head) else None


READER = Reader(
    "config", ("*.json", "*.yaml", "*.yml", "*.toml"), _recognise, read=read_settings, tier=Tier.GENERAL
)


def _pairs(text: str) -> dict[str, str]:
    """Return the value of each key, if every line has one of each, and some are known settings."""
    found = [_PAIR.fullmatch(line.rstrip()) for line in text.splitlines() if line.strip()]
    pairs = {pair[1]: pair[2] for pair in found if pair and not _HEADER_OF_PAIRS.fullmatch(pair[2])}
    is_wide = any(re.match(r"\w+[,;\t]", value) for value in list(pairs.values())[:1])
    return pairs if all(found) and not is_wide and any(map(names_a_hyperparameter, pairs)) else {}


def _recognise_pairs(file: InputFile) -> Match | None:
    is_ours = _LIKELY_NAME.search(file.name) and not _NAMES_RESULTS.search(file.name) and not file.is_binary
    return Match("config") if is_ours and _pairs(file.head.decode()) else None


def _read_pairs(file: InputFile) -> ParseResult:
    values = {key: parse_scalar(value) for key, value in _pairs(file.text(limits.CONFIG_BYTES)).items()}
    return ParseResult(settings=[Settings(file.source(), values)])


PAIRS_READER = Reader(
    "config-pairs", ("*.txt", "*.csv", "*.tsv"), _recognise_pairs, read=_read_pairs, tier=Tier.GENERAL
)
