"""A report as one HTML file. Scripts show one page at a time; without them it is one long document."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Callable
from functools import partial

from markupsafe import Markup

from sitegen.errors import SitegenError
from sitegen.report import Report
from sitegen.request import Request
from sitegen.site.catalog import catalog
from sitegen.site.forks import share
from sitegen.site.images import headline_stills
from sitegen.site.links import INDEX, Links
from sitegen.site.markup import script_json
from sitegen.site.page import Page
from sitegen.site.pages import Pages, drawing_data, render
from sitegen.site.payload import POINTS_PER_RUN
from sitegen.site.runtime import chart_specs, vega_script
from sitegen.site.theme import Theme
from sitegen.tree.workers import core_count

_FEWEST_POINTS = 600  # of one run, over all its curves


def single_file(report: Report, theme: Theme, request: Request, max_bytes: int) -> tuple[bytes, str]:
    """The file, and a remark if its curves had to be thinned to fit."""
    pages = list(Pages(report, is_single_file=True))
    specs = chart_specs(request.use_cache)

    def body(page: Page) -> str:
        return render(page, report, theme, stills=headline_stills(page, specs))

    tasks: list[Callable[[], str]] = [lambda: vega_script(request.use_cache).decode()]
    tasks += [partial(body, page) for page in pages]
    processes = request.jobs or min(core_count(), 1 + len(pages) // 20)
    vega, *bodies = share(tasks, processes, lambda done: request.progress("Writing pages", done, len(tasks)))
    scripts = [theme.joined(".js"), vega.encode()]
    context = {
        "site_title": report.config.title,
        "links": Links(INDEX, is_single_file=True),
        "bodies": list(map(Markup, bodies)),
        "style": Markup(theme.joined(".css").decode()),
        "scripts": [Markup(script.decode()) for script in scripts],
        "hashes": [base64.b64encode(hashlib.sha256(script).digest()).decode() for script in scripts],
    }
    fixed = [("specs", script_json(specs)), ("catalog", script_json(catalog(report)))]
    points, remark = POINTS_PER_RUN, ""
    while True:
        drawings = [
            (name, script_json(drawing_data(one))) for page in pages for name, one in page.drawings.items()
        ]
        content = theme.render("single.html", {**context, "data": fixed + drawings, "remark": remark}).encode(
            errors="replace"
        )
        if len(content) <= max_bytes:
            return content, remark
        curve_bytes = sum(len(data) for _, data in drawings)
        room = max_bytes - (len(content) - curve_bytes)
        if points == _FEWEST_POINTS or room <= 0:
            least = len(content) if points == _FEWEST_POINTS else len(content) - curve_bytes
            raise SitegenError(
                f"the report needs more than {least / 1e6:.1f} MB, and --max-size is {max_bytes / 1e6:g} MB."
                " Choose fewer runs with --only, or allow more"
            )
        held = max(sum(len(series.value) for series in run.series) for run in report.tree.runs)
        points = max(_FEWEST_POINTS, int(min(points, held or points) * min(0.7, room / curve_bytes)))
        remark = (
            f"Curves were thinned to fit {max_bytes / 1e6:g} MB. Spikes are kept, and tables use every point."
        )
        pages = list(Pages(report, is_single_file=True, points=points))
