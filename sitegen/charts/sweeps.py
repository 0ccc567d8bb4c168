"""The views of a sweep. Each is made only if the data supports it."""

from __future__ import annotations

import math
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from sitegen.analysis.objective import Objective
from sitegen.analysis.ranking import RankedEntry, Ranking
from sitegen.analysis.settings_table import MAX_LEVELS, Setting, rounded_text
from sitegen.analysis.sweeps import Sweep
from sitegen.charts.colours import GREY
from sitegen.charts.figures import Figure, Rows, entry_ids
from sitegen.model import FAILED, wording
from sitegen.model.metrics import Metric
from sitegen.model.wording import shared_decimals, shortened

_MAX_AXES = 8
_FAILURE_WORDS = {"oom": "OOM"}
_PRUNED = "#9aa0a655"
_Axis = tuple[list[float], list[tuple[float, str]]]  # the height of each entry, and the labels
_PALE, _DEEP = (226, 237, 247), (23, 80, 127)


class SweepFigures:
    def __init__(self, sweep: Sweep, ranking: Ranking, objective: Objective, colours: dict[str, str]) -> None:
        self._sweep = sweep
        self._ranking = ranking
        self._objective = objective
        self._colours = colours
        self._settings = dict(list(sweep.settings.items())[:_MAX_AXES])
        self._decimals = shared_decimals(entry.value for entry in ranking.ranked)
        self._known_cell = cache(self._cell)  # the heatmaps of a sparse grid share most of their cells

    def small(self) -> list[Figure]:
        figures = [*map(self._against, self._settings.values()), self._pareto(), self._scaling()]
        return [figure for figure in figures if figure]

    def _result(self, entry: RankedEntry) -> str:
        return wording.number(entry.value, self._decimals)

    def _point(self, entry: RankedEntry, x: object, y: float | None, tip: str) -> dict[str, Any]:
        colour = self._colours[entry.first_run.name]
        return {"x": x, "y": y, "colour": colour, "tip": f"{entry.name}\n{tip}", "runs": entry_ids(entry)}

    def heatmaps(self) -> Figure | None:
        """Return the results by each two settings of a grid, those that matter most first."""
        settings = [
            setting
            for setting in self._settings.values()
            if not setting.is_continuous and len(setting.ordered_levels) <= MAX_LEVELS
        ]
        important = [importance.setting for importance in self._sweep.importances]
        if any(setting.is_continuous for setting in self._settings.values()) or (
            important and self._settings[important[0]] not in settings
        ):
            return None  # a cell's best run would owe its place to a setting that is not shown
        views = [self._heatmap(across, down) for across, down in combinations(settings[:6], 2)]

        def fullness(view: Figure) -> float:
            size: int = math.prod(len(view.encoding[axis]["scale"]["domain"]) for axis in "xy")
            return len(view.data["cells"]) / size

        views = [view for view in views if len(view.data["cells"]) >= 4]
        if not any(fullness(view) > 0.5 for view in views):
            return None  # it was no grid
        views.sort(
            key=lambda view: fullness(view) <= 0.5 if important else -fullness(view) * len(view.data["cells"])
        )
        note = "Each cell shows its best run, and counts those that failed. Darker is better."
        height = max(view.height for view in views)
        choices = {view.title: view for view in views}
        title = f"{self._objective.heading} by two settings"
        return replace(
            views[0], title=title, note=note, height=height, unit=self._objective.metric.unit, choices=choices
        )

    def _heatmap(self, across: Setting, down: Setting) -> Figure:
        cells: dict[tuple[str, str], list[RankedEntry]] = defaultdict(list)
        for entry in self._ranking.entries:
            if entry in across.levels and entry in down.levels:
                cells[across.levels[entry], down.levels[entry]].append(entry)
        rows = [{"x": x, "y": y, **self._known_cell(tuple(entries))} for (x, y), entries in cells.items()]
        encoding = {
            axis: {"title": setting.name, "scale": {"domain": setting.ordered_levels}}
            for axis, setting in (("x", across), ("y", down))
        }
        return Figure(
            "heatmap",
            f"{across.name} × {down.name}",
            {"cells": rows},
            encoding,
            48 + 38 * len(down.ordered_levels),
        )

    def _cell(self, entries: Sequence[RankedEntry]) -> dict[str, Any]:
        failed = Counter(run.status for entry in entries for run in entry.runs if run.status in FAILED)
        words = [
            f"{f'{number} ' if number > 1 else ''}{_FAILURE_WORDS.get(status, status)}"
            for status, number in failed.items()
        ]
        best = entries[0]
        tip = "\n".join(
            f"{entry.name}: {entry.unranked_reason or self._result(entry)}" for entry in entries[:8]
        )
        cell = {"tip": tip, "runs": entry_ids(best), "aside": ""}
        if best.unranked_reason:
            colour, ink = ("#f6dcd9", "#9c2b1e") if words else ("#e9ebee", "#4b525a")
            return {**cell, "text": ", ".join(words) or wording.DASH, "colour": colour, "ink": ink}
        merit = self._merit(best)
        colour = "#" + "".join(
            f"{round(pale + (deep - pale) * merit):02x}" for pale, deep in zip(_PALE, _DEEP, strict=True)
        )
        ink = "#ffffff" if merit > 0.6 else "#10151a"
        return {
            **cell,
            "text": self._result(best),
            "value": best.value,
            "run": best.name,
            "aside": (f"+ {', '.join(words)}" if words else ""),
            "colour": colour,
            "ink": ink,
        }

    def _merit(self, entry: RankedEntry) -> float:
        """Return 1 for the best entry and 0 for the worst."""
        best, worst = (self._ranking.ranked[at].value or 0 for at in (0, -1))
        return ((entry.value or 0) - worst) / (best - worst) if best != worst else 1

    def _against(self, setting: Setting) -> Figure | None:
        """Return the results by one setting. Pruned trials are shown, since they mark where it does badly."""
        entries = [
            entry
            for entry in reversed(self._ranking.entries)
            if entry in setting.values and entry.values and entry.unranked in (None, "pruned")
        ]
        used = {setting.levels[entry] for entry in entries}
        if len(used) < 2:
            return None
        levels = [level for level in setting.ordered_levels if level in used]
        x: dict[str, Any] = {"type": "ordinal", "scale": {"domain": levels, "padding": 0.5}}
        x["axis"] = {"labelExpr": "datum.label", "labelAngle": 0, "labelLimit": 100, "labelFlush": False}
        if setting.is_continuous:
            x = {"scale": {"type": "log" if setting.is_logarithmic else "linear", "nice": False}}
            if setting.is_logarithmic and len(decades := _decades(*setting.range)) > 1:
                x["axis"] = {"values": decades}
        places = setting.numbers if setting.is_continuous else setting.levels
        points = [
            self._point(entry, places[entry], entry.value, self._result(entry))
            | ({"colour": _PRUNED, "tip": f"{entry.name}\npruned"} if entry.unranked else {})
            for entry in entries
        ]
        metric = self._objective.metric
        encoding = {
            "x": {**x, "title": setting.name},
            "y": _upright_title(metric),
        }
        note = "Faint dots were pruned." if any(entry.unranked for entry in entries) else ""
        return Figure("scatter", f"Result by {setting.name}", {"points": points}, encoding, 220, note)

    def _pareto(self) -> Figure | None:
        speed, memory, tradeoffs = self._sweep.speed, self._sweep.memory, self._sweep.tradeoffs
        if not (speed and memory and tradeoffs):
            return None
        points = [
            self._point(
                tradeoff.entry,
                tradeoff.memory,
                tradeoff.speed,
                f"{_amount(tradeoff.speed, speed)}, {_amount(tradeoff.memory, memory)}",
            )
            for tradeoff in tradeoffs
        ]
        front = [
            {"x": tradeoff.memory, "y": tradeoff.speed} for tradeoff in tradeoffs if tradeoff.is_on_front
        ]
        encoding = {
            "x": {"title": wording.titled(f"Peak {memory.label_in_sentence}", memory.unit)},
            "y": _upright_title(speed),
        }
        note = "The line joins the Pareto front: no run is both faster and smaller than these."
        note *= len({(point["x"], point["y"]) for point in front}) > 1
        return Figure(
            "scatter",
            "Speed against memory",
            {"points": points, "line": front},
            encoding,
            220,
            note,
            speed.unit,
        )

    def _scaling(self) -> Figure | None:
        scaling = self._sweep.scaling
        if not scaling:
            return None
        texts = [wording.percent(point.efficiency) for point in scaling]
        points = [
            {
                **self._point(
                    point.entry, point.gpus, 100 * point.efficiency, f"{text} on {point.gpus} GPUs"
                ),
                "text": text,
            }
            for point, text in zip(scaling, texts, strict=True)
        ]
        x = {"title": "GPUs", "scale": {"type": "log"}, "axis": {"values": [point.gpus for point in scaling]}}
        fewest = wording.count(scaling[0].gpus, "GPU")
        note = f"Speed per GPU of the fastest run at each size, against that on {fewest}."
        data = {"points": points, "line": points, "labels": points}
        return Figure("scatter", "Scaling efficiency", data, {"x": x}, 220, note, "%")

    def parallel(self) -> Figure | None:
        entries = [
            entry
            for entry in self._ranking.entries
            if all(entry in setting.values for setting in self._settings.values())
        ]
        if len(self._settings) < 2 or len(entries) < 5:
            return None
        axes = [_parallel_axis(entries, setting) for setting in self._settings.values()]
        axes.append(self._result_axis(entries))
        lines: Rows = []
        for number, entry in reversed(list(enumerate(entries))):
            colour = self._colours[entry.first_run.name]
            line = {"line": number, "colour": colour, "opacity": 0.45 if colour == GREY else 0.95}
            first = {
                "tip": f"{entry.name}\n{entry.unranked_reason or self._result(entry)}",
                "runs": entry_ids(entry),
            }
            values = [
                *(setting.values[entry] for setting in self._settings.values()),
                entry.unranked_reason or entry.value,
            ]
            lines += [
                {**line, **(first if not x else {}), "x": x, "y": round(at[number], 4), "value": values[x]}
                for x, (at, _) in enumerate(axes)
            ]
        titles = [*(name.rpartition(".")[2] for name in self._settings), self._objective.metric.label]
        unit = self._objective.metric.unit
        names = [*self._settings, wording.titled(self._objective.heading, unit)]
        data = {
            "lines": lines,
            "axes": [
                {"x": x, "y": 1, "y2": 0, "text": text, "name": names[x], "count": len(axes)}
                for x, text in enumerate(titles)
            ],
            "ticks": [
                {"x": x, "y": y, "text": text} for x, (_, ticks) in enumerate(axes) for y, text in ticks
            ],
        }
        note = "Drag along an axis to filter the leaderboard and the curves. Click an axis to clear it."
        return Figure(
            "parallel", "All settings", data, {"x": {"scale": {"domain": [-0.3, len(axes) - 0.5]}}}, 300, note
        )

    def _result_axis(self, entries: list[RankedEntry]) -> _Axis:
        ranked = self._ranking.ranked
        floor = 0.12 if any(entry.unranked_reason for entry in entries) else 0
        ticks = [
            (1.0, self._result(ranked[0])),
            (floor, self._result(ranked[-1])),
            *([(0.0, "not ranked")] if floor else []),
        ]
        return [
            0 if entry.unranked_reason else floor + (1 - floor) * self._merit(entry) for entry in entries
        ], ticks


def _upright_title(metric: Metric) -> dict[str, Any]:
    """Return a y axis whose title is on as many lines as a small chart's height needs."""
    title = wording.titled(metric.label, metric.unit)
    return {"title": title, "axis": {"title": textwrap.wrap(title, 28, break_on_hyphens=False)}}


def _decades(low: float, high: float) -> list[float]:
    return [10.0**power for power in range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)]


def _parallel_axis(entries: list[RankedEntry], setting: Setting) -> _Axis:
    if setting.is_continuous:
        low, high = setting.range
        marks = (np.geomspace if setting.is_logarithmic else np.linspace)(low, high, 5).tolist()
        ticks = [(round(setting.position(mark), 4), rounded_text(mark)) for mark in marks]
        return [setting.position(setting.numbers[entry]) for entry in entries], ticks
    levels = setting.ordered_levels
    heights = {level: at / (len(levels) - 1) for at, level in enumerate(levels)}
    ticks = [(heights[level], shortened(level, 12)) for level in levels[:: math.ceil(len(levels) / 10)]]
    return [heights[setting.levels[entry]] for entry in entries], ticks


def _amount(value: float, metric: Metric) -> str:
    return wording.with_unit(wording.number(value), metric.unit)
