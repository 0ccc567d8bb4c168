"""Progress and problems, on stderr. Results go to stdout."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

    from sitegen.model import Problem

_PROBLEMS_SHOWN = 10
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Text from a log must not steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_problems(problems: Sequence[Problem], where_the_rest_are: str = "`sitegen scan` lists all") -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(f"{problem.source}: {problem.severity}: {problem.message}")
    if len(problems) > _PROBLEMS_SHOWN:
        say(f"… and {len(problems) - _PROBLEMS_SHOWN:,} more; {where_the_rest_are}.")


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[str, int, int], None]]:
    """A bar that shows on a terminal from the first report of a task until its last."""
    bars: list[Progress] = []

    def report(task: str, done: int, total: int) -> None:
        if quiet or not sys.stderr.isatty():
            return
        if not bars:
            from rich.console import Console
            from rich.progress import Progress

            # Without a thread of its own, so that the process can still fork.
            bars.append(Progress(console=Console(stderr=True), transient=True, auto_refresh=False))
            bars[0].add_task(task)
            bars[0].start()
        bars[0].update(bars[0].task_ids[0], description=task, completed=done, total=total, refresh=True)
        if done >= total:
            bars.pop().stop()

    try:
        yield report
    finally:
        for bar in bars:
            bar.stop()
