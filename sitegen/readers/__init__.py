"""The list of formats, and the choice of one for a file. Each tool has a module or a package here."""

from __future__ import annotations

import fnmatch
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import fields
from functools import cache, lru_cache
from importlib import import_module

from sitegen.errors import ReadError
from sitegen.model import TRANSIENT_PROBLEMS
from sitegen.parsing.contract import Match, Reader, Skip, Tier
from sitegen.parsing.conventions import Conventions
from sitegen.storage.database import WORKING_FILE
from sitegen.storage.file import InputFile, is_checkpoint

EMPTY = "the file is empty"
NOT_FETCHED = "only a pointer to the file is here; `git lfs pull` fetches it"
_LFS_POINTER = b"version https://git-lfs"
_EXPORT_NAMES = ("runs.csv", "series.csv", "scores.csv", "gpu.csv")
# Where all is well, or only another rank prints: job.err, stderr.log, attempt_0/3/stdout.log, out beside err.
# And where a tracker found nothing to record: conda-environment.yaml
_MAY_BE_EMPTY = re.compile(
    r"(?:\.err|stderr(?:\.log)?|/\d+/stdout\.log|/(?:out|err|cout\.txt)|/files/output\.log|environment\.ya?ml)"
    r"(?:\.gz|\.zst)?$",
    re.IGNORECASE,
)


@cache
def readers() -> dict[str, Reader]:
    """Return every Reader defined below this package, by name, in the order in which they are asked."""
    found: dict[str, Reader] = {}
    for value in _definitions():
        if isinstance(value, Reader) and found.setdefault(value.name, value) is not value:
            raise ValueError(f"two readers are called {value.name}")
    return dict(sorted(found.items(), key=lambda item: (item[1].tier, item[0])))


@cache
def conventions() -> Conventions:
    """Return the conventions of all tools together."""
    found = dict.fromkeys(value for value in _definitions() if isinstance(value, Conventions))
    return Conventions(
        *(sum((getattr(tool, each.name) for tool in found), ()) for each in fields(Conventions))
    )


def _definitions() -> Iterator[object]:
    for module in pkgutil.walk_packages(__path__, f"{__name__}."):
        yield from vars(import_module(module.name)).values()


@lru_cache(maxsize=1024)
def candidates(name: str) -> list[Reader]:
    """Return the readers that take files of this (lower-case) name."""
    if is_checkpoint(name):  # not even its head is fetched
        return []
    return [reader for reader in readers().values() if _name_pattern(reader.file_names).match(name)]


def may_matter(name: str) -> bool:
    """Return whether a reader takes files of this name, other than those that take any."""
    return any("*" not in reader.file_names for reader in candidates(name))


def recognise(file: InputFile) -> tuple[Reader, Match] | Skip:
    """Return a file's reader, chosen by its name and then by its content, or why it has none."""
    if WORKING_FILE.search(file.name):
        return Skip("SQLite's working file, which is read with its database")
    by_name = candidates(file.name)
    try:
        if copy := next(filter(None, (find(file) for find in conventions().find_originals)), ""):
            return Skip(f"a copy of {copy}", is_unwanted=True)
        if any("*" not in reader.file_names for reader in by_name) and file.raw_head.startswith(_LFS_POINTER):
            return Skip(NOT_FETCHED, is_problem=True)
        is_exported = _is_exported(file)
        for reader in by_name:
            if is_exported and reader.tier > Tier.USER:
                return Skip("a table that sitegen exported")
            answer = reader.recognise(file)
            if answer is not None:
                return answer if isinstance(answer, Skip) else (reader, answer)
        if not may_matter(file.name):
            return Skip("not a known kind of file")
        if not file.head.strip() and b"\0" in file.raw_head[:1]:
            return Skip("the file holds nothing but NUL bytes, as after a crash", is_problem=True)
        if not file.head.strip():
            return Skip(EMPTY, is_problem=not _may_be_empty(file))
        if file.is_binary:
            return Skip("the file is binary, or in an encoding that is not known", is_problem=True)
    except ReadError as error:
        return Skip(f"the file {error}", is_problem=True, is_transient=error.code in TRANSIENT_PROBLEMS)
    return Skip("its content is not a known format")


def _is_exported(file: InputFile) -> bool:
    if not file.name.endswith(".csv"):
        return False
    header = set(file.head.partition(b"\n")[0].split(b","))
    is_ours = file.name in _EXPORT_NAMES or not header.isdisjoint((b"superseded", b"attempts"))
    return is_ours and header >= {b"project", b"group", b"run"}


def _may_be_empty(file: InputFile) -> bool:
    """Return whether a tool makes this file whether or not anything is written to it."""
    return bool(_MAY_BE_EMPTY.search(file.relative) or (file.name.endswith(".log") and file.names(".hydra")))


@cache
def _name_pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(glob) for glob in globs))
