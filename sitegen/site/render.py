"""Renders pages: those of one group from its runs, and those above the groups from their summaries."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import TypeVar

from markupsafe import Markup
from more_itertools import chunked

from sitegen.analysis.examples import example_comparisons
from sitegen.analysis.group import GroupAnalysis, analyse_group
from sitegen.cache import Cache, digest
from sitegen.charts.figures import Figure
from sitegen.charts.payload import POINTS_PER_RUN
from sitegen.config import Config
from sitegen.model import FileRecord, Note, PackedCurves, RunKey, names
from sitegen.model.metrics import Metrics
from sitegen.options import BuildOptions
from sitegen.privacy.redaction import Identities, Redactor
from sitegen.report import checked
from sitegen.report.examples import with_texts
from sitegen.report.load import LoadedGroup, LoadedNotes, corrected_records, load_groups, sorted_problems
from sitegen.report.notes import Block, NoteError
from sitegen.report.plan import GroupPlan, TreePlan
from sitegen.site.catalog import catalog_json
from sitegen.site.components import Component, Components, drawn
from sitegen.site.deferred import split_deferred
from sitegen.site.images import start_static_charts
from sitegen.site.links import COMPARE, COVERAGE, INDEX, Links
from sitegen.site.note_links import Place, Places, questions_in
from sitegen.site.notes import PageNotes, page_notes
from sitegen.site.pages.coverage import coverage_page
from sitegen.site.pages.examples import examples_page, page_name
from sitegen.site.pages.group import group_page
from sitegen.site.pages.overview import SiteOverview, index_page, project_page
from sitegen.site.pages.page import Page
from sitegen.site.pages.run import run_page, standings_in
from sitegen.site.summary import GroupSummary, summarise_group
from sitegen.site.theme import Theme
from sitegen.storage.json_text import to_json

Value = TypeVar("Value")
_PAGES_PER_STAGE = 25  # are made before any is rendered, for the reason that report/jobs.py gives


@dataclass(frozen=True)
class RenderedPage:
    page: str
    html: str
    data: dict[str, str]  # the JSON of its curves, by data id
    deferred: dict[str, str]  # and of the parts that were taken out of it
    examples: int = 0  # of how many it has the text


@dataclass(frozen=True)
class RenderedGroup:
    summary: GroupSummary
    pages: list[RenderedPage]  # the group's own, and then its runs'


@dataclass(frozen=True)
class Renderer:
    """It holds only plain values, so that it can be sent to a worker."""

    options: BuildOptions
    theme_version: str
    identities: Identities | None  # to redact
    is_single_file: bool = False
    points: int = POINTS_PER_RUN
    examples: int | None = None  # of how many the text is kept, on each page

    @property
    def theme(self) -> Theme:
        return _theme(self.options.config.theme, self.theme_version)

    @property
    def config(self) -> Config:
        config = self.options.config
        return Redactor(self.identities, config.redact).apply_to_config(config) if self.identities else config

    def redacted(self, value: Value) -> Value:
        rules = self.options.config.redact
        return Redactor(self.identities, rules).apply(value) if self.identities else value

    def render_group(self, plan: GroupPlan, loaded: LoadedGroup) -> RenderedGroup:
        group = with_texts(plan, loaded.group, self.options)
        group, problems, records = self.redacted((group, loaded.problems, loaded.records))
        config = self.config
        analysis = analyse_group(group, config, Metrics(config))
        is_alone = {INDEX: plan.is_alone_in_tree, names.page_of(group.project): plan.is_alone_in_project}
        above = [self._links(page) for page in is_alone if is_alone[page]]
        own = Places(lambda: ((run.key, ()) for run in group.runs))
        made = group_pages(analysis, self.is_single_file, self.points, self.examples)
        first, pages = next(made), []
        # A single file is often opened where scripts do not run, so a group's main charts are also images.
        images = start_static_charts(first, self.options.use_cache) if self.is_single_file else list
        problems += tuple(first.problems)
        for page in chain.from_iterable(chunked(made, _PAGES_PER_STAGE)):
            problems += tuple(page.problems)
            pages.append(self._render(page, config))
        summary = summarise_group(analysis, first.picture, problems, records, above, self.theme)
        pages.insert(0, self._render(first, config, images()))  # last, so that the images are ready
        pages = [self.answered(page, own, only_runs=True) for page in pages]
        questions = tuple(asked for page in pages for asked in questions_in(page.html))
        return RenderedGroup(replace(summary, questions=questions), pages)

    def places(self, plan: TreePlan, groups: Sequence[GroupSummary] = ()) -> Places:
        """Return what notes can link to: the planned runs, and any more that groups turned out to have."""

        def runs() -> Iterator[tuple[RunKey, list[str]]]:
            planned = (run for group in plan.groups for run in group.runs)
            yield from self.redacted([(run.key, [file.file for file in run.files]) for run in planned])
            yield from ((key, []) for group in groups for key in group.keys)

        return Places(runs)

    def answered(self, page: RenderedPage, places: Places, only_runs: bool = False) -> RenderedPage:
        """Return a page with the addresses of its notes' links."""
        return replace(page, html=places.answered(page.html, self._links(page.page), only_runs))

    def overview(self, plan: TreePlan, groups: list[GroupSummary], notes: LoadedNotes) -> SiteOverview:
        """Return what the pages above the groups show. Raises if the config does not fit the tree."""
        notes, own_problems = self.redacted((notes, plan.problems))
        files = corrected_records(self._redacted_files(plan), (group.records for group in groups))
        planned = list(zip(plan.groups, groups, strict=True))
        on_index = self._notes_above(notes.index, (), planned)
        on_projects = {name: self._notes_above(own, (name,), planned) for name, own in notes.projects.items()}
        own_problems += tuple(
            problem for each in (on_index, *on_projects.values()) for problem in each.problems
        )
        problems = checked(
            sorted_problems([own_problems, notes.problems, *(group.problems for group in groups)]),
            frozenset().union(*(group.metric_names for group in groups)),
            {name: direction for group in groups for name, direction in group.directions.items()},
            any(group.has_baseline for group in groups),
            replace(self.options, config=self.config),
        )
        lone = notes.projects[groups[0].project] if len({group.project for group in groups}) == 1 else ()
        return SiteOverview(self.config, groups, on_index, on_projects, lone, files, problems, plan.left_out)

    def _redacted_files(self, plan: TreePlan) -> tuple[FileRecord, ...]:
        if not self.identities:
            return plan.files
        version = digest(self.options.reading_rules, self.identities, plan.files)
        cache = Cache("redacted", self.options.use_cache)
        return cache.remembered(plan.tree, version, lambda: self.redacted(plan.files))

    def _notes_above(
        self, notes: Sequence[Note], place: Place, planned: list[tuple[GroupPlan, GroupSummary]]
    ) -> PageNotes:
        """Return the notes of the index or of a project. The groups that they draw from are loaded again."""
        links = self._links(names.page_of(*place) if place else INDEX)

        @cache
        def components(at: int) -> Components:
            [loaded] = load_groups([planned[at][0]], self.options)
            return Components(
                analyse_group(self.redacted(loaded.group), self.config, Metrics(self.config)), links
            )

        def draw(block: Block) -> list[Component]:
            below = {at: group for at, (_, group) in enumerate(planned) if place in ((), (group.project,))}
            if len(below) > 1 and not block.runs:
                example = next(iter(below.values())).name
                raise NoteError(
                    block.fence, f'there are several groups here, so name one: runs = ["{example}"]'
                )
            chosen = block.chosen([key for group in below.values() for key in group.keys])
            wanted = [at for at, group in below.items() if not block.runs or chosen.intersection(group.keys)]
            return drawn(block, list(map(components, wanted)))

        return page_notes(notes, place, links, draw)

    def render_overviews(self, site: SiteOverview, plan: TreePlan) -> list[RenderedPage]:
        pages = [index_page(site, self._links(INDEX))]
        pages += [project_page(name, site, self._links(names.page_of(name))) for name in site.projects]
        places = self.places(plan, site.groups)
        return [self.answered(self._render(page, site.config), places) for page in pages]

    def render_tools(self, site: SiteOverview) -> list[RenderedPage]:
        pages = [
            Page(self._links(COMPARE), "compare.html", "Compare runs", {}),
            coverage_page(site, self._links(COVERAGE)),
        ]
        return [self._render(page, site.config) for page in pages]

    def _links(self, page: str) -> Links:
        return Links(page, self.is_single_file)

    def _render(
        self, page: Page, config: Config, images: Sequence[tuple[Figure, Markup]] = ()
    ) -> RenderedPage:
        shared = {
            "page": page,
            "links": page.links,
            "site_title": config.title,
            "layout": "body.html" if self.is_single_file else "base.html",
            "stills": [(figure.title, svg) for figure, svg in images],
            "still_figures": [figure for figure, _ in images],
        }
        data = {name: _curves_json(curves) for name, curves in page.drawings.items()}
        html, deferred = split_deferred(
            page.links.page, self.theme.render(page.template, page.context | shared)
        )
        return RenderedPage(page.links.page, html, data, deferred, page.examples)


def group_pages(
    analysis: GroupAnalysis, is_single_file: bool, points: int, examples: int | None = None
) -> Iterator[Page]:
    """Yield a group's page, then those of its runs, and then those of its test sets."""
    links = Links(names.page_of(analysis.group.project, analysis.group.name), is_single_file)
    yield group_page(analysis, links, points)
    for standing in standings_in(analysis):
        yield run_page(standing, analysis, Links(names.run_page(standing.run.key), is_single_file), points)
    for comparison in example_comparisons(analysis):
        links = Links(page_name(analysis.group, comparison), is_single_file)
        yield examples_page(comparison, analysis, links, examples)


def site_catalog(site: SiteOverview) -> str:
    """Return the JSON that search and the compare page read."""
    decided = sorted(site.groups, key=lambda group: not group.has_verdict)
    comparison = next((group.comparison for group in decided if group.comparison), "")
    logged = frozenset().union(*(group.metric_names for group in site.groups))
    metrics = Metrics(site.config).with_declared(group.directions for group in site.groups)
    return catalog_json((group.catalog for group in site.groups), logged, comparison, metrics)


@lru_cache(maxsize=1)  # a process compiles the templates once, not once for each group
def _theme(folder: Path | None, version: str) -> Theme:
    return Theme(folder)


def _curves_json(curves: PackedCurves) -> str:
    return f'{{"metrics":{to_json(curves.metrics)},"packed":"{base64.b64encode(curves.packed).decode()}"}}'
