"""Keeps the old address of a page working when its run gets another name or group.

A site's manifest gives the id of the run behind each address that a run's page has ever had in it.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from sitegen.model.names import page_of
from sitegen.privacy.secrets import MASK
from sitegen.site.links import Links, file_of
from sitegen.site.pages.overview import SiteOverview
from sitegen.site.render import Renderer
from sitegen.storage.listing import MANIFEST_NAME

_RUN_PAGE = re.compile(r"projects(?:/[A-Za-z0-9][\w.-]{0,99}){3}", re.ASCII)


def run_addresses(
    site: SiteOverview, renderer: Renderer, read_earlier: Callable[[str], bytes]
) -> dict[str, str]:
    """Return the id of the run behind each address, old and current. `read_earlier` reads the last site."""
    current = {page: run_id for run_id, page in site.run_pages.items()}
    # An old address must not give away a secret that is now masked, nor a name that is now redacted.
    ids = {
        run_id
        for group in site.groups
        for run_id, name in group.runs.items()
        if MASK not in group.project + group.name + name
    }
    try:
        earlier = json.loads(read_earlier(MANIFEST_NAME)).get("runs")
        earlier = _by_results(json.loads(read_earlier("report.json")), site) if earlier is None else earlier
        moved = [page for page, run_id in earlier.items() if page not in current and run_id in ids]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):  # there is none, or it was edited
        return current
    kept = [page for page, shown in zip(moved, renderer.redacted(moved), strict=True) if page == shown]
    return {page: earlier[page] for page in kept if _RUN_PAGE.fullmatch(page)} | current


def redirect_files(
    addresses: dict[str, str], site: SiteOverview, renderer: Renderer
) -> Iterator[tuple[str, bytes]]:
    """Yield a page for each old address of a run, and for that of its group and project if those are gone."""
    pages = site.run_pages
    moved = sorted((old, run_id) for old, run_id in addresses.items() if old != pages[run_id])
    taken = {level for page in pages.values() for level in _levels(page)} if moved else set()
    for old, run_id in moved:
        for source, target in zip(_levels(old), _levels(pages[run_id]), strict=True):
            if source not in taken:
                taken.add(source)
                html = renderer.theme.render("moved.html", {"href": Links(source).to(target)})
                yield file_of(source), html.encode()


def _levels(run_page: str) -> list[str]:
    return [run_page.rsplit("/", up)[0] for up in range(3)]


def _by_results(report: dict[str, Any], site: SiteOverview) -> dict[str, str]:
    """Return the addresses of a site from before runs had ids. Its runs are known by their results."""

    def results(run: dict[str, Any]) -> str:
        curves = {name: (summary["count"], summary["last"]) for name, summary in run["metrics"].items()}
        return repr(sorted(curves.items()) or [score["source"] for score in run["scores"]])

    runs = [run for group in site.groups for run in json.loads(b"[%s]" % group.report_lines.runs)]
    ids = {results(run): run["id"] for run in runs if run["metrics"] or run["scores"]}
    return {
        page_of(run["project"], run["group"], run["run"]): ids.get(results(run), "") for run in report["runs"]
    }
