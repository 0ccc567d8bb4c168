"""The publisher protocol, which is public. docs/publishers.md has an example.

A package offers a publisher through the `sitegen.publishers` entry point, as a callable that takes a
`Tracking` and returns a `Publisher`. Each publisher is made and called on one thread of its own.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Protocol

from sitegen.errors import SitegenError

__all__ = ["Point", "Publisher", "Tracking"]

_ENTRY_POINTS = "sitegen.publishers"


@dataclass(frozen=True)
class Tracking:
    """What `sitegen track` was asked to do."""

    log: Path | None  # None for standard input
    output: Path


@dataclass(frozen=True)
class Point:
    """The numbers on one line of a log. `step` goes back when a run resumes; a value may be NaN."""

    step: float
    values: Mapping[str, float]  # by the metric names of `sitegen export`
    epoch: float | None = None
    time: datetime | None = None  # naive if the log names no zone
    rank: str = ""  # only where one log holds several ranks or GPUs
    format: str = ""  # the reader's name in `sitegen scan`, such as "marian"


class Publisher(Protocol):
    """Secrets are masked in all that it gets. Once a method has raised, only `close` is called."""

    def configure(self, params: Mapping[str, Any]) -> None:
        """Take the run's settings, with nested keys joined by dots. A restart brings them again."""

    def publish(self, points: Sequence[Point]) -> None:
        """Take the next points, in the order of the log."""

    def close(self) -> None:
        """Finish: the log has ended, or the user has stopped the tracking."""


def load_publisher(name: str, tracking: Tracking) -> Publisher:
    from importlib.metadata import entry_points

    installed = entry_points(group=_ENTRY_POINTS)
    if name not in installed.names:
        raise SitegenError(f"no such publisher. Installed: {', '.join(sorted(installed.names)) or 'none'}")
    publisher: Publisher = installed[name].load()(tracking)
    return publisher
