"""Charts whose few rows are worked out here and not in the browser, and those of results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

from markupsafe import Markup

from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.ranking import RankedEntry
from sitegen.charts.colours import PALETTE
from sitegen.model import wording
from sitegen.model.names import data_id, run_page
from sitegen.model.wording import shared_decimals
from sitegen.storage.json_text import script_json

Rows = list[dict[str, Any]]
_MAX_DOTS = 16
_LETTERS_IN_A_LINE = 26  # specs.py gives a longer label two
_MAX_MARKS = 250  # dots of a scatter, or lines of parallel coordinates


@dataclass(frozen=True)
class Figure:
    """`kind` names a spec in specs.py, and `encoding` patches it. A row's `tip` shows on hover."""

    kind: str
    title: str
    data: dict[str, Rows]
    encoding: dict[str, Any]
    height: int = 240
    note: str = ""
    unit: str = ""
    choices: dict[str, Figure] = field(default_factory=dict)  # other views that a menu offers
    zoom_axis: dict[str, Any] | None = None  # the curves' axis whose zoom it follows
    key: dict[str, str] = field(
        default_factory=dict
    )  # each colour's label, where a page's table is the legend

    @property
    def axis_title(self) -> str:
        return wording.titled(self.title, self.unit)

    def view(self) -> dict[str, Any]:
        shown = {"kind": self.kind, "data": self.data, "encoding": self.encoding, "view": self.zoom_axis}
        return shown | {"image": self.for_image()}

    def for_image(self) -> dict[str, Any]:
        """Return what an image needs to be understood without the page: titles, a legend and notes."""
        axis = {"dots": "x", "curves": "y", "scatter": "y"}.get(self.kind)
        titles = (
            {axis: {"title": self.axis_title}} if axis and "title" not in self.encoding.get(axis, {}) else {}
        )
        used = {row.get("colour") for rows in self.data.values() for row in rows} if self.key else set()
        key = [{"label": label, "colour": colour} for colour, label in self.key.items() if colour in used]
        notes = {"heatmap": f"{self.axis_title}. {self.note}"}
        if self.kind == "parallel":
            notes["parallel"] = f"Each line is a run. On the right: {self.data['axes'][-1]['name']}."
        return {"encoding": titles, "key": key, "note": notes.get(self.kind, self.note)}

    @cached_property
    def sample(self) -> Figure:
        """The figure as a page draws it: itself, or with fewer runs where they would be too many."""
        if self.kind == "scatter" and len(points := self.data["points"]) > _MAX_MARKS:
            axes = [axis for axis in "xy" if not isinstance(points[0][axis], str)]
            extremes = [pick(points, key=itemgetter(axis)) for axis in axes for pick in (min, max)]
            kept = _sampled([[point] for point in points], extremes)
            total, data = len(points), {"points": [point for [point] in kept]}
        elif self.kind == "parallel" and len(self.data["lines"]) > _MAX_MARKS * len(self.data["axes"]):
            lines = [list(points) for _, points in groupby(self.data["lines"], itemgetter("line"))]
            kept = _sampled(lines, [])
            total, data = len(lines), {"lines": [point for line in kept for point in line]}
        else:
            return self
        note = f"{self.note} A sample of {len(kept):,} of {total:,}, with the best; the CSV has all.".strip()
        return replace(self, data=self.data | data, note=note)

    @property
    def json(self) -> Markup:
        return script_json({"views": [figure.view() for figure in self.choices.values() or [self.sample]]})

    @property
    def deferred_json(self) -> Markup | None:
        return None if self.sample is self else script_json(self.view())


def _sampled(marks: list[Rows], wanted: Rows) -> list[Rows]:
    """Return marks from even places in their order, with the wanted ones and the coloured ones."""
    stride = math.ceil(len(marks) / _MAX_MARKS)
    return [
        rows
        for at, rows in enumerate(marks)
        if at % stride == 0 or rows[0]["colour"] in PALETTE or rows[0] in wanted
    ]


def entry_ids(entry: RankedEntry) -> list[str]:
    return [data_id(run_page(run.key)) for run in entry.runs]


def ranking_figure(analysis: GroupAnalysis, colours: dict[str, str], most: int = _MAX_DOTS) -> Figure | None:
    ranking = analysis.ranking
    objective, ranked = ranking.objective, ranking.ranked
    if objective is None or len(ranked) < 2:
        return None
    values = [(entry, entry.value or 0, entry.spread) for entry in ranked]
    figure = _dots(objective.heading, objective.metric.unit, values, colours, analysis.hinted_labels, most)
    notes = [figure.note, f"{'Higher' if objective.metric.direction > 0 else 'Lower'} is better."]
    if repeats := [entry.repeats for entry in ranked if entry.spread is not None]:
        notes.append(f"A bar is one standard deviation over {repeats[0]}, each way.")
    if len(ranking.leaders) > 1 and analysis.verdict:
        figure.data["close"] = [
            {"y": point["y"]}
            for entry, point in zip(ranked, figure.data["points"], strict=False)
            if entry in ranking.leaders
        ]
        notes.append("The shaded rows are too close to call.")
    return replace(figure, note=" ".join(notes).strip())


def score_figures(analysis: GroupAnalysis, colours: dict[str, str]) -> list[Figure]:
    """The ranking's metric on each test set, in the ranking's order."""
    ranking, objective = analysis.ranking, analysis.ranking.objective
    if objective is None or len(objective.datasets) < 2 or len(ranking.ranked) < 2:
        return []
    figures = []
    for dataset in objective.datasets:
        values = []
        for entry in ranking.ranked:
            if sample := replace(objective, datasets=(dataset,)).sample_of(entry.counted_runs):
                values.append((entry, sample.mean, sample.spread))
        figures.append(
            _dots(
                f"{objective.metric.label} on {dataset}",
                objective.metric.unit,
                values,
                colours,
                analysis.labels,
            )
        )
    return figures


def _dots(
    title: str,
    unit: str,
    values: Sequence[tuple[RankedEntry, float, float | None]],
    colours: dict[str, str],
    labels: dict[str, str],
    most: int = _MAX_DOTS,
) -> Figure:
    shown = values[:most]
    decimals = shared_decimals(value for _, value, _ in shown)
    rows = [labels[entry.name] for entry, _, _ in shown]
    points, spreads = [], []
    for label, (entry, value, spread) in zip(rows, shown, strict=True):
        text, colour = wording.in_column(value, decimals), colours[entry.first_run.name]
        point = {"y": label, "x": value, "end": value + (spread or 0), "text": text, "colour": colour}
        points.append(
            {**point, "tip": f"{entry.name}\n{wording.with_unit(text, unit)}", "runs": entry_ids(entry)}
        )
        if spread is not None:
            spreads.append({"y": label, "x": value - spread, "x2": value + spread, "colour": colour})
    note = f"The best {len(shown)} of {len(values):,}." if len(values) > len(shown) else ""
    encoding = {"y": {"scale": {"domain": rows}}}
    return Figure(
        "dots",
        title,
        {"points": points, "spreads": spreads},
        encoding,
        36 + (24 if len(shown) > 6 and max(map(len, rows)) <= _LETTERS_IN_A_LINE else 32) * len(shown),
        note,
        unit,
    )
