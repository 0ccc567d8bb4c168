"""A group's main chart in small, as plain SVG. The index has one for each group, too many for Vega."""

from __future__ import annotations

import numpy as np
from markupsafe import Markup

from sitegen.charts.colours import GREY
from sitegen.charts.curves import CurveSet
from sitegen.charts.figures import Figure
from sitegen.charts.static_curves import curve_figure
from sitegen.model import wording

_WIDTH, _ROW = 370, 17
_DOTS = 4
_DIGIT_WIDTH, _VALUE_LENGTHS = 7, (7, 16)  # the room for values beside the dots
_CURVE_HEIGHT, _CURVE_POINTS = 84, 300


def thumbnail(chart: Figure | CurveSet | None) -> Markup:
    if isinstance(chart, CurveSet):
        return _curves(curve_figure(chart, chart.charts[0], _CURVE_POINTS))
    return _dots(chart) if chart else Markup()


def _svg(figure: Figure, height: int, shapes: list[Markup]) -> Markup:
    return Markup('<svg class="thumbnail" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>').format(
        _WIDTH, height, figure.axis_title, Markup().join(shapes)
    )


def _text(x: float, y: float, text: str, anchor: str = "start") -> Markup:
    return Markup('<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>').format(x, y + 4, anchor, text)


def _path(steps: str, colour: str) -> Markup:
    return Markup('<path d="{}" stroke="{}"/>').format(steps, colour)


def _dots(figure: Figure) -> Markup:
    """Return the first dots, on the scale of all, so that a small lead looks small."""
    points, shown = figure.data["points"], figure.data["points"][:_DOTS]
    labels = [point["y"] for point in shown]
    if len(set(shorter := [wording.shortened(label, 24) for label in labels])) == len(labels):
        labels = shorter
    close = {row["y"] for row in figure.data.get("close", [])}
    ends = [row[end] for row in (*points, *figure.data["spreads"]) for end in ("x", "x2") if end in row]
    digits = np.clip(max(len(point["text"]) for point in shown), *_VALUE_LENGTHS)
    left, right = 178, _WIDTH - 13 - _DIGIT_WIDTH * int(digits)

    def across(value: float) -> float:
        return float(np.interp(value, [min(ends), max(ends)], [left, right]))

    shapes = [
        Markup('<rect x="{}" y="{}" width="{}" height="{}"/>').format(
            left - 6, _ROW * row, right - left + 12, _ROW
        )
        for row, point in enumerate(shown)
        if point["y"] in close
    ]
    for row, (label, point) in enumerate(zip(labels, shown, strict=True)):
        x, y, reach = across(point["x"]), _ROW * (row + 0.5), across(point["end"]) - across(point["x"])
        shapes += [
            _text(left - 10, y, label, "end"),
            Markup('<path class="rule" d="M{} {}H{}"/>').format(left - 4, y, right + 4),
            _path(f"M{x - reach:.1f} {y}h{2 * reach:.1f}", point["colour"]),
            Markup('<circle cx="{:.1f}" cy="{}" r="4" fill="{}"/>').format(x, y, point["colour"]),
            _text(_WIDTH, y, point["text"], "end"),
        ]
    return _svg(figure, _ROW * len(shown), shapes)


def _curves(figure: Figure) -> Markup:
    rows = figure.data.get("lines")
    if not rows or len({row["y"] for row in rows}) == 1:
        return Markup()
    scale = figure.encoding["color"]["scale"]
    colours = dict(zip(scale["domain"], scale["range"], strict=True))
    xs, ys, lines = (np.array([row[name] for row in rows]) for name in ("x", "y", "line"))
    heights = np.log(ys) if figure.encoding["y"]["scale"]["type"] == "log" else ys
    left, bottom = 60, _CURVE_HEIGHT - _ROW
    xs = np.interp(xs, [xs.min(), xs.max()], [left, _WIDTH - 2])
    heights = np.interp(heights, [heights.min(), heights.max()], [bottom - 2, 6])
    shapes = [Markup('<path class="rule" d="M{} 2V{}H{}"/>').format(left - 2, bottom + 1, _WIDTH)]
    decimals = wording.decimals_for(np.abs(ys).max(), 3)
    shapes += [
        _text(left - 6, y, wording.number(float(value), decimals), "end")
        for y, value in ((6, ys.max()), (bottom - 4, ys.min()))
    ]
    for line in np.unique(lines):
        own = np.flatnonzero(lines == line)
        steps = "M" + " ".join(f"{xs[at]:.0f} {heights[at]:.1f}" for at in own)
        shapes.append(_path(steps, colours.get(rows[own[0]]["label"], GREY)))
    shapes.append(_text(left, _CURVE_HEIGHT - 7, wording.shortened(figure.axis_title, 44)))
    return _svg(figure, _CURVE_HEIGHT, shapes)
