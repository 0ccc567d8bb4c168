"""A report as the files of a site."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from sitegen.exports.report_json import report_json, to_json
from sitegen.report import Report
from sitegen.request import Request
from sitegen.site.catalog import catalog
from sitegen.site.links import file_of
from sitegen.site.pages import all_pages, drawing_data, page_count, render
from sitegen.site.runtime import chart_specs, vega_script
from sitegen.site.theme import Theme


def site_files(report: Report, theme: Theme, request: Request) -> Iterator[tuple[str, bytes]]:
    for done, page in enumerate(all_pages(report), 1):
        yield file_of(page.links.page), render(page, report, theme).encode(errors="replace")
        if page.drawings:
            data = {name: drawing_data(drawing) for name, drawing in page.drawings.items()}
            yield f"{page.links.page}/data.js", _data_script(data)
        if done % 20 == 0 or done == page_count(report):
            request.progress("Writing pages", done, page_count(report))
    yield "report.json", report_json(report)
    yield "assets/catalog.js", _data_script({"catalog": catalog(report)})
    yield (
        "assets/vega.js",
        vega_script(request.use_cache) + _data_script({"specs": chart_specs(request.use_cache)}),
    )
    yield "assets/sitegen.js", theme.joined(".js")
    yield "assets/sitegen.css", theme.joined(".css")
    yield from (
        (f"assets/{name}", content)
        for name, content in theme.static.items()
        if not name.endswith((".js", ".css"))
    )


def _data_script(data: Mapping[str, object]) -> bytes:
    """A classic script, which is all that a page may load from file://."""
    calls = [f"sitegen.data.provide({to_json(name)},{to_json(value)});\n" for name, value in data.items()]
    return "".join(calls).encode(errors="replace")
