"""What every command that reads a tree is asked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from sitegen.config import Config


def _silent(task: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Request:
    tree: Path
    config: Config
    only: tuple[str, ...] = ()  # globs on project/group/run
    jobs: int = 0  # 0 is one per core
    use_cache: bool = True
    scheduler: str = ""  # the address of a Dask cluster
    redact: bool = False
    strict: bool = False  # a problem fails the command, before it writes anything
    quiet: bool = False
    ignore: tuple[Path, ...] = ()  # where this command writes
    progress: Callable[[str, int, int], None] = field(default=_silent, repr=False)
