"""Charts as PNG, SVG or PDF, drawn without a browser from the same specs that pages use."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from sitegen.charts.curves import CurveSet
from sitegen.charts.figures import Figure
from sitegen.charts.static_curves import curve_figure
from sitegen.charts.vega import chart_specs, render_svg, start_rendering
from sitegen.model.names import data_id, short_hash, slug
from sitegen.options import BuildOptions
from sitegen.site.pages.page import Page

_WIDTH = 560
_COLUMN_POINTS, _COLUMN_PIXELS = 234, 330  # 3.25 inches, at which the labels come to about 8 points
_LETTER_PIXELS = 6
_AXIS_LETTERS = 30  # of a title, along an axis in a column
_SIZE = re.compile(r' width="([\d.]+)" height="([\d.]+)"')  # <svg width="330" height="268"
_ID = re.compile(r'( id="|="url\(#)((?:clip|gradient_)\d+)')  # clip-path="url(#clip12)"
# Vega keys plain objects by titles and labels, and these words break that. An invisible joiner defuses them.
_JAVASCRIPT_WORD = re.compile(
    r'"(__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(?:Locale)?String|valueOf)"'
)
_STATIC_CHART_POINTS = 1500


def write_images(pages: list[Page], folder: Path, image_format: str, options: BuildOptions) -> int:
    """Write each chart of the pages, in folders named as the pages are, and return how many."""
    specs = chart_specs(options.use_cache)
    uses: Counter[Path] = Counter()
    for done, page in enumerate(pages, 1):
        for figure in _figures(page):
            path = folder / data_id(page.links.page) / f"{_file_stem(figure.title)}.{image_format}"
            uses[path] += 1
            path = path.with_stem(f"{path.stem}_{uses[path]}") if uses[path] > 1 else path
            path.parent.mkdir(parents=True, exist_ok=True)
            if image_format == "pdf":
                path.write_bytes(_pdf(figure, specs))
            elif image_format == "png":
                path.write_bytes(_png(_titled(figure, specs, page.title)))
            else:
                svg = render_svg(_titled(figure, specs, page.title))
                path.write_text(_with_own_ids(svg, "chart"), encoding="utf-8")
        options.progress("Drawing charts", done, len(pages))
    return uses.total()


def headline_image(page: Page, use_cache: bool) -> bytes | None:
    """Return a page's first chart as PNG, or None if it has none."""
    if (figure := next(_figures(page), None)) is None:
        return None
    return _png(_titled(figure, chart_specs(use_cache), page.title))


def start_static_charts(page: Page, use_cache: bool) -> Callable[[], list[tuple[Figure, Markup]]]:
    """Return what gives a page's first figure and its first curve, each with its SVG."""
    figures = [chart for chart in page.charts if isinstance(chart, Figure)][:1]
    for curves in [chart for chart in page.charts if isinstance(chart, CurveSet)][:1]:
        figures.append(curve_figure(curves, curves.charts[0], _STATIC_CHART_POINTS))
    specs, name = chart_specs(use_cache), short_hash(page.links.page)
    svgs = start_rendering([_spec(figure, specs) for figure in figures])
    return lambda: [  # Vega escapes the text in them
        (figure, Markup(_with_own_ids(svg, f"{name}-{number}")))
        for number, (figure, svg) in enumerate(zip(figures, svgs(), strict=True))
    ]


def _figures(page: Page) -> Iterator[Figure]:
    for chart in page.charts:
        if isinstance(chart, CurveSet):
            yield from (curve_figure(chart, one) for one in chart.charts + chart.more)
        else:
            others = chart.choices.values()
            yield from [
                replace(
                    chart, title=f"{chart.title}: {other.title}", data=other.data, encoding=other.encoding
                )
                for other in others
            ] or [chart]


def _file_stem(title: str) -> str:
    words = "-".join("".join(char if char.isalnum() else " " for char in title.lower()).split())
    return slug(words or "chart")


def _with_own_ids(svg: str, name: str) -> str:
    """Vega numbers its clip paths on from chart to chart. Here their ids depend on `name` alone."""
    numbers: dict[str, int] = {}
    return _ID.sub(lambda found: f"{found[1]}{name}-{numbers.setdefault(found[2], len(numbers))}", svg)


def _png(spec: dict[str, Any]) -> bytes:
    import vl_convert

    return vl_convert.vegalite_to_png(spec, "6.4", scale=2, allowed_base_urls=[])


def _pdf(figure: Figure, specs: dict[str, Any]) -> bytes:
    """Return a figure as wide as a paper's column, with its notes below. The caption will be its title."""
    import vl_convert

    width = _COLUMN_PIXELS * (2 if figure.kind == "parallel" else 1)
    labels = [row["label"] for row in figure.for_image()["key"]]
    labels += figure.encoding.get("color", {}).get("scale", {}).get("domain", [])
    columns = max(1, (width - 60) // (24 + _LETTER_PIXELS * max(map(len, labels), default=0)))
    title = textwrap.wrap(figure.axis_title, _AXIS_LETTERS, break_on_hyphens=False)
    axes = {axis: {"axis": {"title": title}} for axis in figure.for_image()["encoding"]}
    spec = _spec(
        replace(figure, encoding=_merged(figure.encoding, axes)),
        specs,
        width=width,
        height=190 if figure.kind == "curves" else figure.height - 36,
        padding=2,
        autosize={"type": "fit-x", "contains": "padding"},
        config={"legend": {"orient": "bottom", "columns": columns, "offset": 8}},
    )
    if lines := textwrap.wrap(figure.for_image()["note"], width // _LETTER_PIXELS):
        spec["title"] = {
            "text": lines,
            "orient": "bottom",
            "fontSize": 10,
            "fontWeight": "normal",
            "offset": 8,
        }

    def in_points(size: re.Match[str]) -> str:
        points = _COLUMN_POINTS * width / _COLUMN_PIXELS
        return f' width="{points}" height="{points * float(size[2]) / float(size[1]):.2f}"'

    return vl_convert.svg_to_pdf(_SIZE.sub(in_points, render_svg(spec), count=1))


def _titled(figure: Figure, specs: dict[str, Any], subject: str) -> dict[str, Any]:
    notes = textwrap.wrap(figure.for_image()["note"], _WIDTH // _LETTER_PIXELS)
    return _spec(figure, specs, title={"text": figure.axis_title, "subtitle": [subject, *notes]})


def _spec(figure: Figure, specs: dict[str, Any], **more: object) -> dict[str, Any]:
    spec, image = specs[figure.kind], figure.for_image()
    data = figure.data | {"key": image["key"]}
    layers = [layer for layer in spec["layer"] if data.get(layer.get("data", spec.get("data"))["name"])]
    patch = {
        "width": _WIDTH,
        "height": figure.height - 36,
        "padding": 12,
        "encoding": _merged(figure.encoding, image["encoding"]),
        "layer": layers or spec["layer"][:1],
        "datasets": data,
        **more,
    }
    if image["key"]:
        patch = _merged(patch, {"config": {"range": {"category": [row["colour"] for row in image["key"]]}}})
    merged: dict[str, Any] = _merged(spec, json.loads(_JAVASCRIPT_WORD.sub('"\\1\u2060"', json.dumps(patch))))
    return merged


def _merged(base: Any, patch: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return {**base, **{key: _merged(base.get(key), value) for key, value in patch.items()}}
