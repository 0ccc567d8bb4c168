"""The names that Time-Series-Library, Informer and their kin give to results, which hold all the settings.

long_term_forecast_weather_96_192_TimeXer_custom_ftM_sl96_ll48_pl192_dm128_nh8_el3_dl1_df1024_…_Exp_0
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace

from sitegen.model import Params
from sitegen.readers.listed.entries import Entry

# Some forks label these numbers wrongly, but keep their order.
NAME = re.compile(
    r"(?:_(?:ft)?(?P<features>M|S|MS))?_(?:sl|ft)(?P<seq_len>\d{1,6})(?:_[ls]l\d++)?_[pl]l(?P<pred_len>\d{1,6})_"
)
_TASK = re.compile(r"^(?:(?:long|short)_term_forecast|imputation|anomaly_detection|classification)_")
_MASK_RATE = re.compile(r"_mask_?0\.\d++")
_AFTER_THE_LENGTHS = re.compile(r"_\d++_\d++_(?:none_)?([A-Za-z][A-Za-z\d]*+(?:_[A-Za-z]++)?)$")
_ITERATION = re.compile(r"(?<=[A-Za-z'])_(\d)$")  # of --itr, after the description
_SETTINGS = {"dm": "d_model", "nh": "n_heads", "el": "e_layers", "dl": "d_layers", "df": "d_ff"}
_SETTING = re.compile(rf"(?<=_)({'|'.join(_SETTINGS)})(\d{{1,6}})(?=_)")


def by_horizon(entries: list[Entry]) -> list[Entry]:
    """Return the entries with a section for each data set and horizon, and without what their names share."""
    sections: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if not (found := NAME.search(entry.name)):
            continue
        first, *rest = _TASK.sub("", entry.name[: found.start()]).split("_")
        if not rest:
            continue
        data = first if rest[-1] == "custom" and not first.isdigit() else rest[-1]
        named = _AFTER_THE_LENGTHS.search("_".join([first, *rest[:-1]]))
        model = named[1] if named else [first, *rest][-2]
        is_labelled_right = "_sl" in found[0][:8] and "_pl" in found[0]
        sizes = {_SETTINGS[key]: int(size) for key, size in _SETTING.findall(entry.name) if is_labelled_right}
        settings: Params = {"model": model, "seq_len": int(found["seq_len"]), **sizes}
        section = f"{data}_{found['pred_len']}" + f"_{found['features']}" * (
            found["features"] not in ("M", None)
        )
        if (task := _TASK.match(entry.name)) and "forecast" not in task[0]:
            section = task[0] + section + "".join(_MASK_RATE.findall(entry.name)[:1])
        sections[section].append(replace(entry, settings=settings, section=section, is_placed=True))
    return [short for section in sections.values() for short in _shortened(_with_repeats(section))] or entries


def _with_repeats(entries: list[Entry]) -> list[Entry]:
    """Return the entries, with those named as repeats that differ only in their last number."""
    uses = Counter(_ITERATION.sub("", name) for name in {entry.name for entry in entries})
    return [
        replace(entry, name=_ITERATION.sub(r"_repetition\1", entry.name))
        if uses[_ITERATION.sub("", entry.name)] > 1
        else entry
        for entry in entries
    ]


def _shortened(entries: list[Entry]) -> list[Entry]:
    shared = set.intersection(*(set(entry.name.split("_")) for entry in entries))
    names = (
        dict.fromkeys(
            [
                *str(entry.settings["model"]).split("_"),
                *(part for part in entry.name.split("_") if part not in shared),
            ]
        )
        for entry in entries
    )
    return [replace(entry, name="_".join(name)) for entry, name in zip(entries, names, strict=True)]
