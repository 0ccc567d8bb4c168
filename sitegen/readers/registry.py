"""The list of formats, and the choice of one for a file."""

from __future__ import annotations

import fnmatch
import pkgutil
import re
from functools import cache
from importlib import import_module

import sitegen.readers
from sitegen.errors import ReadError
from sitegen.readers.base import Claim, Reader, Refusal
from sitegen.readers.input import InputFile

# Where all is well, or only another rank prints: job.err, stderr.log, attempt_0/3/stdout.log
_MAY_BE_EMPTY = re.compile(r"(?:\.err|stderr(?:\.log)?|/\d+/stdout\.log)(?:\.gz|\.zst)?$", re.IGNORECASE)


@cache
def readers() -> dict[str, Reader]:
    """The READER of each module in this package, in the order in which they are asked."""
    modules = pkgutil.iter_modules(sitegen.readers.__path__, "sitegen.readers.")
    found = [getattr(import_module(module.name), "READER", None) for module in modules]
    ordered = sorted(filter(None, found), key=lambda reader: (reader.tier, reader.name))
    return {reader.name: reader for reader in ordered}


def candidates(name: str) -> list[Reader]:
    """The readers that take files of this (lower-case) name."""
    return [reader for reader in readers().values() if _name_pattern(reader.file_names).match(name)]


def recognise(file: InputFile) -> tuple[Reader, Claim] | Refusal:
    """Choose by name and then by content."""
    by_name = candidates(file.name)
    try:
        for reader in by_name:
            answer = reader.recognise(file)
            if answer is not None:
                return answer if isinstance(answer, Refusal) else (reader, answer)
        # A reader that takes any name says nothing about what this file was meant to be.
        if all("*" in reader.file_names for reader in by_name):
            return Refusal("not a known kind of file")
        if not file.head.strip():
            return Refusal("the file is empty", is_problem=not _MAY_BE_EMPTY.search(file.relative))
        if file.is_binary:
            return Refusal("the file is binary, or in an encoding that is not known", is_problem=True)
    except ReadError as error:
        return Refusal(f"the file {error}", is_problem=True)
    return Refusal("its content is not a known format")


@cache
def _name_pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(glob) for glob in globs))
