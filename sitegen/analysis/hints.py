"""Adds settings to the labels of runs that only have a number or an id: `version_7 lr=0.01`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from sitegen.analysis.param_diff import Differences, is_seed
from sitegen.analysis.ranking import RankedEntry
from sitegen.analysis.settings_table import value_text
from sitegen.model import Param

# 12, version_7, train3, slurm-8812345, main#4, 41e16285, 3b0bquuj, 2026-03-02_10-00-00
_SAYS_NOTHING = re.compile(
    r"(?i)(?:(?:version|train|exp|experiment|run|trial|candidate|slurm|job|log|nohup)[-_#]?)?\d[\d_:T-]*"
    r"|train|exp|.*#\d+|(?=.*\d)(?:[\da-f]{8}|(?-i:(?=.*\d[a-z]+\d|.*[a-z]\d+[a-z].*\d)[\da-z]{8}))"
)
_NAMES_ITSELF = re.compile(r"(?i)model|arch|backbone|optim|algo|method|activation")  # adam needs no key
_MOST_SETTINGS = 2
_TRIED = 4  # of the most telling settings
_WIDTH = 28  # of a hint


def with_hints(
    labels: Mapping[str, str], entries: Sequence[RankedEntry], varying: Differences
) -> dict[str, str]:
    """Return the labels, each with the most telling settings, if none of the names says anything."""
    hinted = dict(labels)
    if not all(_SAYS_NOTHING.fullmatch(labels[run.name]) for entry in entries for run in entry.runs):
        return hinted
    hints = dict.fromkeys(entries, "")
    for setting in [name for name in varying.shown if not is_seed(name)][:_TRIED]:
        longer = {
            entry: f"{hint} {_hint(setting, entry.first_run.params[setting])}"
            for entry, hint in hints.items()
            if setting in entry.first_run.params
        }
        fits = all(len(hint) <= _WIDTH and hint.count(" ") <= _MOST_SETTINGS for hint in longer.values())
        if fits and len(set(longer.values())) > len({hints[entry] for entry in longer}):
            hints |= longer
    return hinted | {entry.name: labels[entry.name] + hint for entry, hint in hints.items()}


def _hint(setting: str, value: Param) -> str:
    text, key = value_text(value).rpartition("/")[2], setting.rpartition(".")[2]
    return text if isinstance(value, str) and _NAMES_ITSELF.search(setting) else f"{key}={text}"
