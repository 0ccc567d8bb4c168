"""Reads a set of files that belong together, and makes what they say safe to show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from sitegen import limits
from sitegen.config import Config
from sitegen.model import Problem
from sitegen.readers.base import Reading, Settings, read_file
from sitegen.readers.registry import readers
from sitegen.secrets import mask_params, mask_text, secret_values
from sitegen.tree.members import Member


def read_members(members: list[Member], config: Config) -> tuple[list[tuple[Member, Reading]], set[str]]:
    """Each file's reading with its secrets masked, and those secrets, to mask in text read later."""
    readings = [(member, _read(member, config)) for member in members]
    secrets: set[str] = set()
    for _, reading in readings:
        for settings in reading.settings:
            secrets |= secret_values(settings.values)
    for member, reading in readings:
        _mask(reading, secrets)
        if member.entry.is_outside:
            reading.attachments.clear()  # no reader understood it, so it may be any file of this machine
    return readings, secrets


def _read(member: Member, config: Config) -> Reading:
    file = member.open(config)
    try:
        reading = read_file(readers()[member.reader], file)
    except Exception as error:  # a fault in one reader must cost one file, not the build
        message = f"sitegen failed on this file ({type(error).__name__}: {error})"
        return Reading(problems=[file.problem("reader-failed", message, severity="error")])
    reading.problems = _capped(reading.problems)
    return reading


def _capped(problems: Iterable[Problem]) -> list[Problem]:
    """The first few problems of each kind, and one more that counts the rest."""
    ordered = sorted(problems, key=lambda problem: problem.source.line)
    totals = Counter(problem.code for problem in ordered)
    seen: Counter[str] = Counter()
    kept = []
    for problem in ordered:
        seen[problem.code] += 1
        more = totals[problem.code] - seen[problem.code]
        if seen[problem.code] < limits.PROBLEMS_PER_CODE or (
            seen[problem.code] == limits.PROBLEMS_PER_CODE and not more
        ):
            kept.append(problem)
        elif seen[problem.code] == limits.PROBLEMS_PER_CODE:
            kept.append(replace(problem, message=f"{problem.message} (and {more:,} more like it further on)"))
    return kept


def _mask(reading: Reading, secrets: set[str]) -> None:
    def masked(text: str) -> str:
        return mask_text(text, secrets)

    reading.settings = [Settings(one.source, mask_params(one.values, secrets)) for one in reading.settings]
    reading.events = [
        replace(event, text=masked(event.text)) if event.text else event for event in reading.events
    ]
    reading.problems = [replace(problem, message=masked(problem.message)) for problem in reading.problems]
    reading.notes = [replace(note, markdown=masked(note.markdown)) for note in reading.notes]
    reading.attachments = [
        replace(one, head=masked(one.head), tail=masked(one.tail)) for one in reading.attachments
    ]
    reading.facts = {
        name: masked(fact) if isinstance(fact, str) else fact for name, fact in reading.facts.items()
    }
