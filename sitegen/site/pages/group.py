"""The page of a group."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from markupsafe import Markup

from sitegen.analysis.failures import error_of
from sitegen.analysis.group import GroupAnalysis
from sitegen.charts.figures import entry_ids
from sitegen.charts.payload import pack_gpus, start_utc
from sitegen.model import DEFAULT, Run, Status, wording
from sitegen.model.names import data_id, run_page
from sitegen.model.times import format_time
from sitegen.site.components import FIGURES, TABLES, Components, drawn
from sitegen.site.links import COMPARE, Links
from sitegen.site.markup import param_rows, sentence
from sitegen.site.notes import page_notes
from sitegen.site.pages import findings as sections
from sitegen.site.pages.findings import group_statements
from sitegen.site.pages.gpus import gpu_view
from sitegen.site.pages.page import Page, trail_to


def group_page(analysis: GroupAnalysis, links: Links, points: int) -> Page:
    group, ranking, config = analysis.group, analysis.ranking, analysis.config
    parts = Components(analysis, links)
    notes = page_notes(group.notes, (group.project, group.name), links, lambda block: drawn(block, [parts]))
    gpu_id, start = f"{data_id(links.page)}:gpu", start_utc(None, group.gpus, config.timezone)
    gpus = gpu_view(analysis.shared_gpu_uses, gpu_id, start, config.timezone)
    drawing = pack_gpus(analysis.shared_gpu_uses, start, config.timezone, points)
    figures = {name: parts.figures(name) for name in FIGURES}
    in_view, more = group_statements(analysis, links)
    context: dict[str, object] = {
        "subtitle": describe_runs([run.status for run in group.runs], time_span(group.runs)),
        "statements": in_view,
        "more_statements": more,
        "notes": notes,
        "picture": parts.picture,
        "tables": {name: parts.table(name) for name in TABLES},
        "figures": figures,
        "compare_href": links.to(COMPARE, query=default_comparison(analysis))
        if len(ranking.ranked) > 1
        else "",
        "failures": _failures(analysis, links),
        "account": sections.cost_facts(analysis.account, config),
        "account_note": sections.account_note(analysis.account),
        "gpus": gpus,
        "curves": parts.curves,
        "folded": parts.tables.settings(
            analysis.varying.folded, "folded", "Paths, logging and validation settings"
        ),
        "params": param_rows(group.params),
        "attachments": group.attachments,
    }
    charts = [
        *(figure for named in figures.values() for figure in named),
        parts.curves,
        *((gpus.timeline, gpus.curves) if gpus else ()),
        *notes.charts,
    ]
    return Page(
        links,
        "group.html",
        group.name if group.name != DEFAULT else sections.group_label(group.project, group.name),
        context,
        trail_to(links, group.project),
        [chart for chart in charts if chart],
        {gpu_id: drawing} if drawing else {},
        problems=notes.problems,
        picture=parts.picture,
    )


def describe_runs(statuses: Sequence[Status], times: Sequence[float]) -> str:
    """Return a line such as: 24 runs: 18 completed, 4 out of memory · 2026-03-02"""
    counted = Counter(statuses).most_common()
    words = {**wording.STATUS_WORDS, "unknown": "with no recorded ending", "evaluated": "with scores only"}
    counts = ": " + ", ".join(f"{number:,} {words.get(status, status)}" for status, number in counted)
    if len(counted) == 1:
        status, every = statuses[0], "all " if len(statuses) > 1 else ""
        counts = "" if status == "unknown" else f", {every}{words.get(status, status)}"
    days = dict.fromkeys(format_time(pick(times), "%Y-%m-%d") for pick in (min, max) if times)
    return " · ".join(filter(None, [f"{wording.count(len(statuses), 'run')}{counts}", " to ".join(days)]))


def time_span(runs: Sequence[Run]) -> list[float]:
    """Return the first and the last time of some runs, or nothing if they have none."""
    attempts = [attempt for run in runs for attempt in run.attempts]
    times = [time for attempt in attempts for time in (attempt.started, attempt.ended) if time is not None]
    return [min(times), max(times)] if times else []


def default_comparison(analysis: GroupAnalysis) -> str:
    """Return the query for the winner against the baseline, or else the runner-up, each with its seeds."""
    entries = analysis.ranking.entries
    if len(entries) < 2:
        return ""
    base = analysis.baseline or entries[1]
    other = entries[1] if base is entries[0] else entries[0]
    return "runs=" + ",".join("~".join(entry_ids(entry)) for entry in (base, other))


def _failures(analysis: GroupAnalysis, links: Links) -> list[sections.Excerpt]:
    excerpts = []
    for failure in analysis.failures:
        names = [run.name for run in failure.runs]
        addresses = {run.name: links.to(run_page(run.key)) for run in failure.runs}
        title = Markup("<strong>{}</strong> {}").format(
            sentence(f"{wording.count(len(names), 'run')} {failure.what}:", {}),
            sentence(wording.names(names, 40), addresses, analysis.labels),
        )
        first = failure.runs[0]
        if error := error_of(first):
            logged = (attempt.context for attempt in first.attempts if attempt.ending == error)
            lines = next(logged, ()) or dict(first.cited).get(error.source)
            excerpts.append(
                sections.Excerpt(title, error.source, lines) if lines else sections.excerpt(title, error)
            )
    return excerpts
