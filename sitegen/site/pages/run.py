"""The page of a run."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace

from markupsafe import Markup

from sitegen.analysis.cost import gpu_count
from sitegen.analysis.cost_wording import gpu_hours
from sitegen.analysis.duration import active_seconds
from sitegen.analysis.failures import what_happened
from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.param_diff import shorten_pair
from sitegen.analysis.ranking import RankedEntry
from sitegen.charts.colours import run_colours
from sitegen.charts.curves import CurveSet, run_curves
from sitegen.charts.payload import POINTS_PER_RUN, pack_gpus, pack_run, start_utc
from sitegen.model import ALL_RANKS, FAILED, Finding, Run, wording
from sitegen.model.metrics import Kind, Metrics
from sitegen.model.names import data_id
from sitegen.model.summary import summarise
from sitegen.model.times import format_time
from sitegen.report.notes import Block
from sitegen.site.components import Component, Components, drawn
from sitegen.site.links import Links
from sitegen.site.markup import param_rows, sentence
from sitegen.site.notes import page_notes
from sitegen.site.pages import findings as sections
from sitegen.site.pages.findings import Excerpt, Fact
from sitegen.site.pages.gpus import gpu_view
from sitegen.site.pages.page import Page, trail_to
from sitegen.site.tables import (
    Cell,
    Column,
    Row,
    Table,
    from_columns,
    missing,
    number_cell,
    number_cells,
    source_cell,
    status_cell,
)


@dataclass(frozen=True)
class Standing:
    """A run as one of its group."""

    run: Run
    colour: str
    place: str  # 2 of 8 ranked, or why it is not
    findings: list[Finding]


def standings_in(analysis: GroupAnalysis) -> list[Standing]:
    ranking, colours = analysis.ranking, run_colours(analysis)
    findings: dict[str, list[Finding]] = defaultdict(list)
    health = {run.name: run.health for run in analysis.runs}
    for finding in analysis.findings:
        for name in finding.runs if finding.kind != "failure" else ():  # the page shows the error itself
            own = (each for each in health.get(name, ()) if each.kind == finding.kind)
            findings[name].append(next(own, finding) if len(finding.runs) > 1 else finding)

    def place_of(run: Run, entry: RankedEntry, place: int) -> str:
        if entry.unranked_reason or run.status in FAILED:
            return f"not ranked: {entry.unranked_reason or 'left out of its seeds'}"
        return f"{'its seeds are ' * (len(entry.runs) > 1)}{place:,} of {len(ranking.ranked):,} ranked"

    return [
        Standing(run, colours[run.name], place_of(run, entry, place), findings[run.name])
        for place, entry in enumerate(ranking.entries, 1)
        for run in entry.runs
    ]


def run_page(standing: Standing, analysis: GroupAnalysis, links: Links, points: int) -> Page:
    run = standing.run
    metrics, timezone = analysis.metrics, analysis.config.timezone
    own_id, uses = data_id(links.page), analysis.gpu_uses[run.name]
    start = start_utc(run, run.gpus, timezone)
    curves, gpus = run_curves(run, standing.colour, metrics), gpu_view(uses, f"{own_id}:gpu", start, timezone)
    speed = _speed_by_time(run, curves, gpus.span_s, metrics) if curves and gpus else None
    drawings = {
        own_id: run.drawing if points == POINTS_PER_RUN else pack_run(run, timezone, points),
        f"{own_id}:gpu": pack_gpus(uses, start, timezone, points),
    }

    def draw(block: Block) -> list[Component]:
        group = Components(analysis, links)
        return drawn(block, [group if block.runs else group.only({run.key})])

    notes = page_notes(run.notes, (run.key.project, run.key.group, run.name), links, draw)
    context: dict[str, object] = {
        "run_id": own_id,
        "status": status_cell([run]),
        "ending": _ending(run),
        "facts": _facts(standing, analysis),
        "statements": [
            sections.statement(finding, links, analysis.labels, {}) for finding in standing.findings
        ],
        "errors": _errors(run),
        "cited": _cited(run),
        "notes": notes,
        "metrics": metrics_table(run, metrics, analysis.config.warmup_steps),
        "scores": scores_table(run, metrics),
        "attempts": attempts_table(run),
        "stages": ", ".join(
            f"{stage.text} from step {wording.step(stage.step or 0)}" for stage in run.stages
        ),
        "curves": curves,
        "ranks": ranks_table(run, metrics),
        "gpus": gpus,
        "speed": speed,
        "params": param_rows(run.params),
        "command": run.facts.command,
        "inferred": run.inferred,
        "files": run.files,
        "problems": run.problems,
    }
    charts = [curves, *((gpus.timeline, gpus.curves) if gpus else ()), *notes.charts]
    return Page(
        links,
        "run.html",
        run.name,
        context,
        trail_to(links, run.key.project, run.key.group),
        [chart for chart in charts if chart],
        {name: drawing for name, drawing in drawings.items() if drawing},
        problems=notes.problems,
    )


def _ending(run: Run) -> str:
    if run.status == "completed":
        return run.ending.cause if run.ending else ""
    if run.status == "pruned":
        return "stopped early by the scheduler"
    if run.ending and run.status in (*FAILED, "interrupted"):
        return run.ending.cause
    return status_cell([run]).hint


def _facts(standing: Standing, analysis: GroupAnalysis) -> list[Fact]:
    run, objective, facts = standing.run, analysis.ranking.objective, []
    if objective and (value := objective.value_of(run)) is not None:
        text = wording.with_unit(wording.number(value), objective.metric.unit)
        facts.append(Fact(objective.heading, text, standing.place * (len(analysis.group.runs) > 1)))
    if run.last_step is not None:
        facts.append(
            Fact(
                f"Last {run.step_unit}",
                wording.step(run.last_step),
                wording.count(len(run.attempts), "attempt"),
            )
        )
    seconds, gpus = active_seconds(run), gpu_count(run)
    if seconds is not None:
        began = next((attempt.started for attempt in run.attempts if attempt.started is not None), None)
        since = "from the logged speed" if began is None else f"from {format_time(began)}{' UTC' * run.zoned}"
        facts.append(Fact("Active time", wording.duration(seconds), since))
    if gpus is not None:
        hours = f"{gpu_hours(gpus * seconds / 3600)} GPU-hours" if gpus and seconds else ""
        facts.append(Fact("GPUs", str(gpus), hours if gpus else "it ran on the CPU"))
    if run.facts.tool:
        aside = " on ".join(filter(None, [run.facts.version, run.facts.host]))
        facts.append(Fact("Logged by", run.facts.tool, aside))
    return facts


def _errors(run: Run) -> list[Excerpt]:
    failed = [attempt for attempt in run.attempts if attempt.context and attempt.ending]
    excerpts = [
        sections.excerpt(
            Markup("<strong>Attempt {} {}</strong>").format(
                one.number, sentence(what_happened(one.ending), {})
            ),
            one.ending,
            one,
        )
        for one in failed
        if one.ending
    ]
    if run.status in FAILED - {"diverged"} and run.ending and all(one.ending != run.ending for one in failed):
        title = Markup("<strong>The run {}</strong>").format(sentence(what_happened(run.ending), {}))
        excerpts.append(sections.excerpt(title, run.ending))
    return excerpts


def _cited(run: Run) -> dict[str, Excerpt]:
    """Return the line that each of a run's own findings cites, by its anchor."""
    lines = dict(run.cited)
    return {
        sections.citation_anchor(finding): Excerpt(sentence(finding.text, {}), source, lines[source])
        for finding in run.health
        for source in finding.evidence[:1]
    }


def _speed_by_time(
    run: Run, curves: CurveSet, span_s: tuple[float, float] | None, metrics: Metrics
) -> CurveSet | None:
    """The run's throughput on the GPUs' clock, to line the two up."""
    timed = [name for name, one in run.curves.items() if metrics[name].is_speed and one.axis.time is not None]
    charts = [chart for chart in curves.charts + curves.more if timed and timed[0] in chart.metrics]
    return CurveSet(curves.legend[:1], charts, span_s=span_s) if charts and span_s else None


_MAX_ATTEMPTS = 200


def metrics_table(run: Run, metrics: Metrics, warmup_steps: int) -> Table | None:
    names = [name for name in run.summaries if metrics[name].kind is not Kind.BOOKKEEPING] or list(
        run.summaries
    )
    rows = []
    for name in names:
        metric, summary = metrics[name], run.summaries[name]
        has_best = summary.best is not None and summary.best_step is not None and not metric.is_speed
        no_best = missing(
            "a single step says little about speed" if metric.is_speed else "no known direction"
        )
        mean = number_cell(summary.steady_mean if metric.is_speed else summary.mean, "no finite points")
        if metric.is_speed and summary.steady_mean is None:
            mean = replace(number_cell(summary.mean), aside="warm-up only")
        how = {"sum": "total of ranks", "mean": "mean of ranks"}[metric.combine] * (
            run.curves[name].rank == ALL_RANKS
        )
        best = number_cell(summary.best)
        best.hint = str(summary.best_source)
        cells = [
            Cell(
                metric.label,
                hint=name * (name != metric.label),
                aside=", ".join(filter(None, [metric.unit, how])),
            ),
            best if has_best else no_best,
            Cell(wording.step(summary.best_step or 0), summary.best_step) if has_best else no_best,
            number_cell(summary.last if summary.count else None, "every point was superseded"),
            mean,
            number_cell(summary.median, "no finite points"),
            Cell(f"{summary.count:,}", summary.count),
            source_cell(summary.last_source),
        ]
        rows.append(Row(cells))
    numbers = ("Best", f"At {run.step_unit}", "Last", "Mean", "Median", "Points")
    columns = [Column("Metric"), *(Column(heading, True) for heading in numbers), Column("Last line")]
    has_speed = warmup_steps and run.step_unit == "step" and any(metrics[name].is_speed for name in names)
    note = (
        f"The mean of a speed leaves out the first {wording.count(warmup_steps, 'step')}."
        if has_speed
        else ""
    )
    return Table("metrics", "Metrics", columns, rows, note) if rows else None


def scores_table(run: Run, metrics: Metrics) -> Table | None:
    if not (scores := run.scores):
        return None
    headings, rows = from_columns(
        [
            (Column("Test set"), [Cell(score.dataset) for score in scores]),
            (Column("Metric"), [Cell(metrics[score.metric].label) for score in scores]),
            (Column("Score", True), number_cells([score.value for score in scores])),
            (Column("Standard error", True), number_cells([score.stderr for score in scores], "not given")),
            (
                Column("Signature"),
                [
                    Cell(score.signature, style="code") if score.signature else missing("none")
                    for score in scores
                ],
            ),
            (Column("Source"), [source_cell(score.source) for score in scores]),
        ]
    )
    return Table("scores", "Scores", headings, [Row(row) for row in rows])


def attempts_table(run: Run) -> Table | None:
    attempts = run.attempts[:_MAX_ATTEMPTS]
    if len(attempts) < 2:
        return None

    def step(value: float | None) -> Cell:
        return missing("it logged no points") if value is None else Cell(wording.step(value), value)

    endings = [
        Cell(
            wording.plain(what_happened(attempt.ending)),
            hint=attempt.ending.text,
        )
        if attempt.ending
        else missing("the log just ends")
        for attempt in attempts
    ]
    changes = [
        "; ".join(
            "{}: {} → {}".format(name, *shorten_pair(*change)) for name, change in attempt.changes.items()
        )
        for attempt in attempts
    ]
    times = [
        None if attempt.started is None or attempt.ended is None else attempt.ended - attempt.started
        for attempt in attempts
    ]
    headings, rows = from_columns(
        [
            (Column("#", True), [Cell(str(attempt.number), attempt.number) for attempt in attempts]),
            (
                Column("Started"),
                [
                    missing("no time") if attempt.started is None else Cell(format_time(attempt.started))
                    for attempt in attempts
                ],
            ),
            (
                Column("Active", True),
                [missing("no time") if one is None else Cell(wording.duration(one), one) for one in times],
            ),
            (Column(f"First {run.step_unit}", True), [step(attempt.first_step) for attempt in attempts]),
            (Column(f"Last {run.step_unit}", True), [step(attempt.last_step) for attempt in attempts]),
            (Column("Done again", True), [step(attempt.steps_lost) for attempt in attempts]),
            (Column("Ending"), endings),
            (
                Column("Settings changed"),
                [Cell(text, style="code wrap") if text else missing("none") for text in changes],
            ),
            (Column("Begins at"), [source_cell(attempt.source) for attempt in attempts]),
        ]
    )
    note = f"The first {len(attempts)} of {len(run.attempts):,}." if len(run.attempts) > len(attempts) else ""
    return Table("attempts", "Attempts", headings, [Row(row) for row in rows], note)


def ranks_table(run: Run, metrics: Metrics) -> Table | None:
    series = {(curve.metric, curve.rank): curve for curve in run.series if curve.rank}
    ranks = sorted({rank for _, rank in series}, key=lambda rank: (rank == ALL_RANKS, len(rank), rank))
    names = [
        name
        for name in dict.fromkeys(name for name, _ in series)
        if metrics[name].kind is not Kind.BOOKKEEPING
    ]
    if not ranks:
        return None
    counts = dict.fromkeys(ranks, 0)
    for curve in series.values():
        counts[curve.rank] = max(counts[curve.rank], int((~curve.axis.superseded).sum()))
    columns = [
        (Column("Rank"), [Cell(rank) for rank in ranks]),
        (Column("Points", True), number_cells(list(counts.values()))),
    ]
    for name in sorted(names, key=lambda name: not metrics[name].is_speed)[:12]:
        metric = metrics[name]
        summaries = [
            summarise(series[name, rank], metric, 0) if (name, rank) in series else None for rank in ranks
        ]
        statistic = "last" if metric.kind in (Kind.QUALITY, Kind.LOSS) else "median"
        values = [getattr(summary, statistic, None) for summary in summaries]
        columns.append(
            (
                Column(f"{statistic.capitalize()} {metric.label_in_sentence}", True, metric.unit),
                number_cells(values),
            )
        )
    headings, rows = from_columns(columns)
    note = "Ranks are joined on their step. For all ranks, throughput is the total and the rest the mean."
    return Table("ranks", "Ranks", headings, [Row(row) for row in rows], note)
