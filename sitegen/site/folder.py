"""A report as the files of a folder. Only the groups that have changed are read and rendered again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from sitegen.cache import digest
from sitegen.charts.vega import chart_specs, vega_script
from sitegen.exports.report_json import report_json
from sitegen.options import BuildOptions
from sitegen.report.groups import GroupCache, GroupOutcome, map_groups
from sitegen.report.load import load_notes
from sitegen.report.plan import GroupPlan, TreePlan
from sitegen.site.links import file_of
from sitegen.site.output import Draft
from sitegen.site.pages.overview import SiteOverview
from sitegen.site.render import RenderedPage, Renderer, site_catalog
from sitegen.site.summary import GroupSummary
from sitegen.storage.json_text import to_json
from sitegen.storage.store import Dependencies

Files = Iterator[tuple[str, bytes]]


def draft_site(
    draft: Draft, plan: TreePlan, renderer: Renderer, options: BuildOptions
) -> tuple[SiteOverview, Dependencies]:
    """Put all files into the draft. Return what the site shows, and the files that readers looked up."""
    outcomes = _draft_groups(draft, plan, renderer, options)
    notes, dependencies = load_notes(plan, [outcome.secrets for outcome in outcomes], options)
    for outcome in outcomes:
        dependencies |= outcome.dependencies
    site = renderer.overview(plan, [outcome.value for outcome in outcomes], notes)
    draft.add(_page_files(renderer.render_overviews(site, plan)))
    runs = [(group.project, group.name, group.runs) for group in site.groups]
    files = [tuple(vars(record).values()) for record in site.files]  # which print sooner than records
    if not draft.keep(version := digest(site.config, runs, files, site.problems)):
        draft.add(_page_files(renderer.render_tools(site)), version)
    draft.add([("report.json", report_json([group.report_lines for group in site.groups], site.problems))])
    draft.add([("assets/catalog.js", _data_script({"catalog": site_catalog(site)}))])
    draft.add(_assets(renderer))
    return site, dependencies | plan.dependencies


def _draft_groups(
    draft: Draft, plan: TreePlan, renderer: Renderer, options: BuildOptions
) -> list[GroupOutcome[GroupSummary]]:
    settings = digest(
        options.reading_rules, options.config, renderer.theme_version, renderer.identities, options.examples
    )
    cache = GroupCache("summaries", settings, options)
    places = renderer.places(plan)

    def version(group: GroupPlan, outcome: GroupOutcome[GroupSummary]) -> str:
        """A group's pages also change when a run that its notes link to comes or goes."""
        return digest(cache.version(group, outcome), list(map(places.page, outcome.value.questions)))

    outcomes: dict[str, GroupOutcome[GroupSummary]] = {}
    for group in plan.groups:
        cached: GroupOutcome[GroupSummary] | None = cache.load(group)
        if cached and draft.keep(version(group, cached)):
            outcomes[group.version] = cached
    stale = [group for group in plan.groups if group.version not in outcomes]
    for group, rendered in map_groups(renderer.render_group, stale, options):
        outcome = outcomes[group.version] = rendered.with_value(rendered.value.summary)
        pages = [renderer.answered(page, places) for page in rendered.value.pages]
        draft.add(_page_files(pages), version(group, outcome) if outcome.is_lasting else "")
        cache.save(group, outcome)
    return [outcomes[group.version] for group in plan.groups]


def _page_files(pages: Iterable[RenderedPage]) -> Files:
    for page in pages:
        yield file_of(page.page), page.html.encode(errors="replace")
        if page.data:
            yield f"{page.page}/data.js", _data_script(page.data)
        if page.deferred:
            yield f"{page.page}/_deferred.js", _data_script(page.deferred)  # no run's folder begins with _


def _assets(renderer: Renderer) -> Files:
    theme, use_cache = renderer.theme, renderer.options.use_cache
    yield "assets/vega.js", vega_script(use_cache) + _data_script({"specs": to_json(chart_specs(use_cache))})
    yield "assets/sitegen.js", theme.joined(".js")
    yield "assets/sitegen.css", theme.joined(".css")
    for name, content in theme.static.items():
        if not name.endswith((".js", ".css")):
            yield f"assets/{name}", content


def _data_script(data: Mapping[str, str]) -> bytes:
    """Return JSON texts as a classic script, which is all that a page may load from file://."""
    calls = [f"sitegen.data.provide({to_json(name)},{text});\n" for name, text in data.items()]
    return "".join(calls).encode(errors="replace")
