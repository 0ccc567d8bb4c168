"""The page of a run."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup

from sitegen import wording
from sitegen.analysis.compute import active_seconds, gpu_count
from sitegen.analysis.failures import what_happened
from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.ranking import Entry
from sitegen.clock import format_time
from sitegen.metrics import Metrics
from sitegen.model import FAILED, Finding, Run
from sitegen.report import Report
from sitegen.site import sections
from sitegen.site.colours import run_colours
from sitegen.site.curves import CurveSet, run_curves
from sitegen.site.drawings import gpu_drawing, run_drawing, start_utc
from sitegen.site.gpu_view import gpu_view
from sitegen.site.links import Links, data_id
from sitegen.site.markup import note_html, param_rows
from sitegen.site.page import Page, trail_to
from sitegen.site.payload import POINTS_PER_RUN
from sitegen.site.run_tables import attempts_table, metrics_table, ranks_table, scores_table
from sitegen.site.sections import Excerpt, Fact
from sitegen.site.tables import (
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
    for finding in analysis.findings:
        for name in finding.runs if finding.kind != "failure" else ():  # the page shows the error itself
            findings[name].append(finding)

    def place_of(run: Run, entry: Entry, place: int) -> str:
        if entry.obstacle or run.status in FAILED:
            return f"not ranked: {entry.obstacle or 'left out of its seeds'}"
        return f"{'its seeds are ' * (len(entry.runs) > 1)}{place:,} of {len(ranking.ranked):,} ranked"

    return [
        Standing(run, colours[run.name], place_of(run, entry, place), findings[run.name])
        for place, entry in enumerate(ranking.entries, 1)
        for run in entry.runs
    ]


def run_page(standing: Standing, analysis: GroupAnalysis, report: Report, links: Links, points: int) -> Page:
    run = standing.run
    metrics, timezone = report.metrics, report.config.timezone
    own_id, uses = data_id(links.page), analysis.gpu_uses[run.name]
    start = start_utc(run, run.gpus, timezone)
    curves, gpus = run_curves(run, standing.colour, metrics), gpu_view(uses, f"{own_id}:gpu", start, timezone)
    speed = _speed_by_time(run, curves, gpus.span_s, metrics) if curves and gpus else None
    drawings = {
        own_id: run.drawing if points == POINTS_PER_RUN else run_drawing(run, timezone, points),
        f"{own_id}:gpu": gpu_drawing(uses, start, timezone, points),
    }
    context: dict[str, object] = {
        "run_id": own_id,
        "status": status_cell([run]),
        "ending": _ending(run),
        "facts": _facts(standing, analysis),
        "statements": [sections.statement(finding, links, {}) for finding in standing.findings],
        "errors": _errors(run),
        "notes": [note_html(note) for note in run.notes],
        "metrics": metrics_table(run, metrics, report.config.warmup_steps),
        "scores": scores_table(run, metrics),
        "attempts": attempts_table(run),
        "stages": ", ".join(f"{one.text} from step {wording.step(one.step or 0)}" for one in run.stages),
        "curves": curves,
        "ranks": ranks_table(run, metrics),
        "gpus": gpus,
        "speed": speed,
        "params": param_rows(run.params),
        "command": run.facts.command,
        "files": run.files,
        "problems": run.problems,
    }
    charts = [curves, *((gpus.timeline, gpus.curves) if gpus else ())]
    return Page(
        links,
        "run.html",
        run.name,
        context,
        trail_to(links, run.key.project, run.key.group),
        [chart for chart in charts if chart],
        {name: drawing for name, drawing in drawings.items() if drawing},
    )


def _ending(run: Run) -> str:
    if run.status == "completed":
        return run.ending.cause if run.ending else ""
    if run.ending and run.status in (*FAILED, "interrupted"):
        return run.ending.cause if run.status != "diverged" and run.ending.cause != "an error" else ""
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
        began = next((one.started for one in run.attempts if one.started is not None), None)
        since = "from the logged speed" if began is None else f"from {format_time(began)}{' UTC' * run.zoned}"
        facts.append(Fact("Active time", wording.duration(seconds), since))
    if gpus is not None:
        hours = f"{sections.gpu_hours(gpus * seconds / 3600)} GPU-hours" if gpus and seconds else ""
        facts.append(Fact("GPUs", str(gpus), hours if gpus else "it ran on the CPU"))
    if run.facts.tool:
        aside = " on ".join(filter(None, [run.facts.version, run.facts.host]))
        facts.append(Fact("Logged by", run.facts.tool, aside))
    return facts


def _errors(run: Run) -> list[Excerpt]:
    failed = [one for one in run.attempts if one.context and one.ending]
    excerpts = [
        sections.excerpt(
            Markup("<strong>Attempt {} {}</strong>").format(one.number, what_happened(one.ending)),
            one.ending,
            one,
        )
        for one in failed
        if one.ending
    ]
    if run.status in FAILED - {"diverged"} and run.ending and all(one.ending != run.ending for one in failed):
        title = Markup("<strong>The run {}</strong>").format(what_happened(run.ending))
        excerpts.append(sections.excerpt(title, run.ending))
    return excerpts


def _speed_by_time(
    run: Run, curves: CurveSet, span_s: tuple[float, float] | None, metrics: Metrics
) -> CurveSet | None:
    """The run's throughput on the GPUs' clock, to line the two up."""
    timed = [name for name, one in run.curves.items() if metrics[name].is_speed and one.axis.time is not None]
    charts = [chart for chart in curves.charts + curves.more if timed and timed[0] in chart.metrics]
    return CurveSet(curves.cast[:1], charts, span_s=span_s) if charts and span_s else None
