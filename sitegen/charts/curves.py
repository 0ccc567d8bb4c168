"""Which curves share a chart, and on what scale. static/curves.js and images.py draw them."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median_low

from markupsafe import Markup

from sitegen.analysis.group import GroupAnalysis
from sitegen.charts.colours import GREY, PALETTE
from sitegen.model import ALL_RANKS, Run, Series, Summary, wording
from sitegen.model.metrics import Kind, Metric, Metrics
from sitegen.model.names import data_id, run_page
from sitegen.model.summary import summarise
from sitegen.storage.json_text import script_json

MAX_ENTRIES = 60  # that a chart draws
_CHARTS_IN_VIEW = 8
_METRICS_PER_CHART = 4
_FEW_RESULTS = 3  # as dots, they would say no more than the sentence does
_SPLIT = re.compile(r"(?i)^(?:train|training|val|valid|validation|eval|dev|test)[/_ -]")
TOTAL_COLOUR = "#6b7280"


@dataclass(frozen=True, eq=False)
class LegendEntry:
    """One entry of a legend: a run, the seeds of one setting, a rank or a GPU."""

    label: str
    colour: str
    sources: dict[str, Sequence[Series]]  # by data id; several are drawn as a mean with a band
    rank: str | None = None  # None is whichever series stands for the run
    name: str = ""  # in full, where the label is shorter
    key: str = ""  # in the address, where the run's name does not tell it apart

    def as_dict(self) -> dict[str, object]:
        sources = list(self.sources)
        key = sources[0].rpartition("/")[2] + ("" if self.rank is None else f"~{self.rank}")  # in the address
        names = {"label": self.label, "name": self.name or self.label, "key": self.key or key}
        return {**names, "colour": self.colour, "sources": sources, "rank": self.rank}


@dataclass(frozen=True)
class Scale:
    is_log: bool = False
    y_limits: tuple[float, float] | None = None  # points beyond it are drawn as arrows on its edge


@dataclass(frozen=True)
class CurveChart:
    title: str
    metrics: dict[str, str]  # with their labels
    scale: Scale = Scale()
    unit: str = ""
    note: str = ""
    best: dict[str, float] = field(default_factory=dict)  # the step to mark, by metric

    @cached_property
    def json(self) -> Markup:
        scale = {"log": self.scale.is_log, "yLimits": self.scale.y_limits}
        return script_json({"metrics": list(self.metrics.items()), "best": list(self.best.items()), **scale})


@dataclass(frozen=True)
class CurveSet:
    """Charts that share a legend."""

    legend: list[LegendEntry]
    charts: list[CurveChart]
    more: list[CurveChart] = field(default_factory=list)  # folded away
    stages: list[tuple[float, str]] = field(default_factory=list)
    marks_restarts: bool = False
    span_s: tuple[float, float] | None = None  # fixes x to elapsed time over this range

    @property
    def deferred_json(self) -> Markup | None:
        """The entries that are drawn only once a filter has chosen them."""
        rest = [entry.as_dict() for entry in self.legend[MAX_ENTRIES:] if entry.colour == GREY]
        return script_json(rest) if rest else None

    @property
    def json(self) -> Markup:
        legend = [
            entry.as_dict()
            for at, entry in enumerate(self.legend)
            if at < MAX_ENTRIES or entry.colour != GREY
        ]
        axes = [
            curve.axis for entry in self.legend[:20] for series in entry.sources.values() for curve in series
        ]
        unit = max(axes, key=lambda axis: len(axis.step)).unit
        logged = {
            "step": True,
            "epoch": unit != "epoch" and any(axis.epoch is not None for axis in axes),
            "time": any(axis.time is not None for axis in axes),
        }
        marks = {"stages": self.stages, "restarts": self.marks_restarts, "span": self.span_s}
        names = [name for name, is_logged in logged.items() if is_logged]
        return script_json(
            {
                "legend": legend,
                "count": len(self.legend),
                "axes": names,
                "unit": unit,
                "palette": PALETTE,
                "grey": GREY,
                **marks,
            }
        )


def choose_scale(metric: Metric, summaries: Sequence[Summary]) -> Scale:
    """Return a scale: logarithmic where runs would flatten one another, cut where a few points would."""
    known = [summary for summary in summaries if summary.p02_p98]
    if not known:
        return Scale()
    least, most = (
        min(summary.minimum or 0 for summary in known),
        max(summary.maximum or 0 for summary in known),
    )
    # A run that blew up does not get to set the scale of the others.
    usual = median_low(abs(summary.median or 0) for summary in known)
    sound = [
        summary
        for summary in known
        if math.isfinite(summary.last) and abs(summary.last) <= 1e4 * (usual or math.inf)
    ] or known
    bulks, medians = (
        [summary.p02_p98 for summary in sound if summary.p02_p98],
        [summary.median or 0 for summary in sound],
    )
    low, high = min(bulks)[0], max(high for _, high in bulks)
    is_loss = metric.kind is Kind.LOSS
    can_be_log = (
        least > 0
        and metric.kind not in (Kind.QUALITY, Kind.MEMORY, Kind.BOOKKEEPING)
        and "lr" not in metric.family
    )
    is_log = can_be_log and (high > 20 * low or max(medians) > (3 if is_loss else 10) * min(medians))
    forth, back = (math.log, math.exp) if is_log else (float, float)
    least, low, high, most = map(forth, (least, low, high, most))
    if not 0 < high - low < (0.1 if is_loss else 0.3) * (most - least):
        return Scale(is_log)
    room = (high - low) * (1 if is_loss else 0.5)
    return Scale(is_log, (back(max(least, low - room)), back(min(most, high + room))))


def group_curves(analysis: GroupAnalysis, colours: dict[str, str]) -> CurveSet | None:
    metrics = analysis.metrics
    entries = [entry for entry in analysis.ranking.entries if any(run.series for run in entry.runs)]
    runs = [run for entry in entries for run in entry.runs]
    summaries: dict[str, list[Summary]] = defaultdict(list)
    for run in runs:
        for name, summary in run.summaries.items():
            summaries[name].append(summary)
    objective = analysis.ranking.objective
    drawn = [
        metrics[name] for name, found in summaries.items() if any(summary.count > 1 for summary in found)
    ]
    ranked_by = objective.metric.name if objective else ""
    # What only one of several runs logged compares nothing, so it comes later.
    drawn.sort(key=lambda metric: (metric.name != ranked_by, len(summaries[metric.name]) == 1, metric.order))
    has_ranks = any(series.rank for run in runs for series in run.series)
    cost_types = sorted({run.facts.cost_type for run in runs} - {""})
    charts = []
    for metric in drawn:
        note = (
            f"The {'total' if metric.combine == 'sum' else 'mean'} of each run's ranks." if has_ranks else ""
        )
        if metric.name == "train/cost" and len(cost_types) > 1:
            note = f"Not comparable between runs: the cost types are {wording.listing(cost_types)}."
        scale = choose_scale(metric, summaries[metric.name])
        charts.append(
            (metric, CurveChart(metric.label, {metric.name: metric.label}, scale, metric.unit, note))
        )
    labels = analysis.hinted_labels
    legend = [
        LegendEntry(
            labels[entry.name] + (" (not comparable)" if entry.unranked == "incomparable" else ""),
            colours[entry.first_run.name],
            {data_id(run_page(run.key)): run.series for run in entry.runs if run.series},
            name=entry.name if labels[entry.name] != entry.name else "",
        )
        for entry in entries
    ]
    return CurveSet(legend, *_parted(charts)) if charts else None


def verdict_curves(analysis: GroupAnalysis, curves: CurveSet | None) -> CurveSet | None:
    """Return a group's main curve chart, unless a dot for each result would show the verdict better."""
    if not curves:
        return None
    objective, count = analysis.ranking.objective, len(analysis.ranking.ranked)
    chart = next((chart for chart in curves.charts if _is_telling(chart, analysis.runs)), None)
    if not chart:
        return None
    is_ranked_by = (
        objective
        and not objective.datasets
        and not objective.metric.is_speed
        and objective.metric.name in chart.metrics
    )
    if count > (_FEW_RESULTS if is_ranked_by else 1):
        return None
    legend = _having(curves.legend, chart)
    if len(legend) > len(PALETTE):
        chart = replace(chart, note=f"{chart.note} The first {len(PALETTE)} of {len(legend):,}.".strip())
    return CurveSet(_told_apart(legend[: len(PALETTE)]), [chart])


def metric_curves(groups: Sequence[tuple[GroupAnalysis, dict[str, str]]], name: str) -> CurveSet | None:
    """Return one chart of a metric for the runs of some groups, each with its colours, if any logged it."""
    legend: list[LegendEntry] = []
    charts, summaries = [], []
    for analysis, colours in groups:
        curves = group_curves(analysis, colours) or CurveSet([], [])
        for chart in (chart for chart in curves.charts + curves.more if name in chart.metrics):
            charts.append(chart)
            summaries += [run.summaries[name] for run in analysis.runs if name in run.summaries]
            legend += [
                _in_group(entry, analysis.group.name) if len(groups) > 1 else entry
                for entry in _having(curves.legend, chart)
            ]
    if not charts:
        return None
    scale = choose_scale(groups[0][0].metrics[name], summaries)
    return CurveSet(_told_apart(legend) if len(groups) > 1 else legend, [replace(charts[0], scale=scale)])


def _is_telling(chart: CurveChart, runs: Sequence[Run]) -> bool:
    """Return whether a chart has a line, and not just a point, for half of the runs that logged anything."""
    found = [run.curves[name].axis.step for run in runs for name in chart.metrics if name in run.curves]
    return 2 * sum(steps[0] != steps[-1] for steps in found) >= sum(bool(run.series) for run in runs)


def _having(legend: list[LegendEntry], chart: CurveChart) -> list[LegendEntry]:
    return [
        entry
        for entry in legend
        if any(series.metric in chart.metrics for source in entry.sources.values() for series in source)
    ]


def _in_group(entry: LegendEntry, group: str) -> LegendEntry:
    name = f"{group} / {entry.name or entry.label}"
    return replace(entry, label=f"{group} / {entry.label}", name=name, key=next(iter(entry.sources)))


def _told_apart(legend: list[LegendEntry]) -> list[LegendEntry]:
    """Return the entries with a spare colour for each that is grey, or has the colour of an earlier one."""
    firsts = {entry.colour: entry for entry in reversed(legend) if entry.colour != GREY}
    spare = (colour for colour in PALETTE if colour not in firsts)
    return [
        entry if firsts.get(entry.colour) is entry else replace(entry, colour=next(spare, GREY))
        for entry in legend
    ]


def run_curves(run: Run, colour: str, metrics: Metrics) -> CurveSet | None:
    families: dict[tuple[object, ...], list[Metric]] = defaultdict(list)
    for name, summary in run.summaries.items():
        if summary.count > 1 or len(run.curves[name].value) > 1:
            metric = metrics[name]
            families[metric.family, metric.kind, metric.unit, run.curves[name].axis.unit].append(metric)
    charts = [
        (part[0], _run_chart(run, part))
        for family in families.values()
        for part in (family[at : at + _METRICS_PER_CHART] for at in range(0, len(family), _METRICS_PER_CHART))
    ]
    stages = [(stage.step or 0, stage.text) for stage in run.stages]
    return (
        CurveSet(run_legend(run, colour), *_parted(charts), stages, marks_restarts=True) if charts else None
    )


def run_legend(run: Run, colour: str) -> list[LegendEntry]:
    sources: dict[str, Sequence[Series]] = {data_id(run_page(run.key)): run.series}
    ranks = sorted(
        {series.rank for series in run.series} - {"", ALL_RANKS}, key=lambda rank: (len(rank), rank)
    )
    if not ranks:
        return [LegendEntry(run.name, PALETTE[0] if colour == GREY else colour, sources)]
    each = [
        LegendEntry(f"rank {rank}", part_colour(at, len(ranks)), sources, rank)
        for at, rank in enumerate(ranks)
    ]
    return [LegendEntry("all ranks", TOTAL_COLOUR, sources), *each]


def part_colour(position: int, count: int) -> str:
    """Return the colour of a rank or a GPU."""
    return PALETTE[position] if count <= len(PALETTE) else GREY


def _run_chart(run: Run, family: list[Metric]) -> CurveChart:
    first = family[0]
    summaries = [run.summaries[metric.name] for metric in family]
    note = ""
    if run.curves[first.name].rank == ALL_RANKS:
        names = {metric.name for metric in family}
        summaries += [
            summarise(curve, first, 0)
            for curve in run.series
            if curve.metric in names and curve.rank != ALL_RANKS
        ]
        whole = "total" if first.combine == "sum" else "mean"
        note = f"All ranks: their {whole}"
        if len(family) == 1 and summaries[0].median is not None:
            median, mean = wording.number(summaries[0].median), wording.number(summaries[0].mean)
            note += f" (median {median} and mean {mean} over steps)"
        note += "."
    best = {
        metric.name: step
        for metric in family
        if metric.split in ("valid", "test") and (step := run.summaries[metric.name].best_step) is not None
    }
    labels = {metric.name: metric.label for metric in family}
    return CurveChart(
        _title(list(labels.values())), labels, choose_scale(first, summaries), first.unit, note, best
    )


def _title(labels: list[str]) -> str:
    """Return box_loss for train/box_loss with val/box_loss; the chart's key tells them apart."""
    bare = {_SPLIT.sub("", label, count=1) for label in labels}
    return bare.pop() if len(labels) > 1 and len(bare) == 1 else wording.listing(labels)


def _parted(charts: list[tuple[Metric, CurveChart]]) -> tuple[list[CurveChart], list[CurveChart]]:
    """Return the charts in view, and the rest: bookkeeping, and whatever would make the page too long."""
    telling = [chart for metric, chart in charts if metric.kind is not Kind.BOOKKEEPING]
    if len(telling) > _CHARTS_IN_VIEW + 2:
        # The first of each kind stays in view, so that twenty accuracies do not push out the loss.
        firsts = {metric.kind: chart for metric, chart in reversed(charts) if metric.kind < Kind.OTHER}
        chosen = list({id(chart): None for chart in [*firsts.values(), *telling]})[:_CHARTS_IN_VIEW]
        telling = [chart for chart in telling if id(chart) in chosen]
    shown = {id(chart) for chart in telling or [chart for _, chart in charts[:2]]}
    return [chart for _, chart in charts if id(chart) in shown], [
        chart for _, chart in charts if id(chart) not in shown
    ]
