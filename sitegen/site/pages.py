"""All pages of a report, in reading order."""

from __future__ import annotations

import base64
from collections import defaultdict
from collections.abc import Iterator

from sitegen.model import Drawing, Finding
from sitegen.report import Report
from sitegen.site import links as addresses
from sitegen.site.colours import run_colours
from sitegen.site.coverage_page import coverage_page
from sitegen.site.group_page import group_page
from sitegen.site.links import COMPARE, COVERAGE, INDEX, Links, page_of
from sitegen.site.overview_pages import index_page, project_page
from sitegen.site.page import Page
from sitegen.site.payload import POINTS_PER_RUN
from sitegen.site.run_page import run_page
from sitegen.site.theme import Theme


def all_pages(report: Report, is_single_file: bool = False, points: int = POINTS_PER_RUN) -> Iterator[Page]:
    def links(page: str) -> Links:
        return Links(page, is_single_file)

    yield index_page(report, links(INDEX))
    for project in report.tree.projects:
        yield project_page(project, report, links(page_of(project.name)))
    for analysis in report.groups:
        yield group_page(
            analysis, report, links(page_of(analysis.group.project, analysis.group.name)), points
        )
    for analysis in report.groups:
        colours = run_colours(analysis)
        findings: dict[str, list[Finding]] = defaultdict(list)
        for finding in analysis.findings:
            for name in finding.runs if finding.kind != "failure" else ():
                findings[name].append(finding)
        for run in analysis.runs:
            own = links(addresses.run_page(run.key))
            yield run_page(run, analysis, findings[run.name], colours[run.name], report, own, points)
    yield Page(links(COMPARE), "compare.html", "Compare runs", {})
    yield coverage_page(report.tree, links(COVERAGE))


def page_count(report: Report) -> int:
    return 3 + len(report.tree.projects) + len(report.groups) + len(report.tree.runs)


def render(page: Page, report: Report, theme: Theme, **more: object) -> str:
    layout = "body.html" if page.links.is_single_file else "base.html"
    shared = {
        "page": page,
        "links": page.links,
        "site_title": report.config.title,
        "layout": layout,
        "stills": (),
    }
    return theme.render(page.template, {**page.context, **shared, **more})


def drawing_data(drawing: Drawing) -> dict[str, object]:
    return {"metrics": drawing.metrics, "packed": base64.b64encode(drawing.packed).decode()}
