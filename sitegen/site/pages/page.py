"""What a page is before it is rendered."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from sitegen.charts.curves import CurveSet
from sitegen.charts.figures import Figure
from sitegen.model import DEFAULT, PackedCurves, Problem
from sitegen.model.names import page_of
from sitegen.site.links import Links


@dataclass(frozen=True)
class Page:
    links: Links
    template: str
    title: str
    context: dict[str, object]
    trail: list[tuple[str, str]] = field(default_factory=list)  # the label and address of each level above
    charts: list[Figure | CurveSet] = field(default_factory=list)
    drawings: dict[str, PackedCurves] = field(default_factory=dict)  # by data id
    problems: list[Problem] = field(default_factory=list)  # of its notes
    examples: int = 0  # of how many it has the text
    picture: Figure | CurveSet | None = None  # that shows a group's verdict


def trail_to(links: Links, *names: str) -> list[tuple[str, str]]:
    """A level that the tree does not have is left out."""
    levels: Iterator[tuple[str, ...]] = (names[: depth + 1] for depth in range(len(names)))
    trail = [(level[-1], links.to(page_of(*level))) for level in levels if level[-1] != DEFAULT]
    return trail or ([("Runs", links.to(page_of(*names)))] if len(names) == 2 else [])
