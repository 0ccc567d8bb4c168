"""Reads a set of files that belong together, and makes what they say safe to show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from sitegen import limits
from sitegen.config import Config
from sitegen.model import Problem, Source
from sitegen.readers.base import Reading, Settings, read_file
from sitegen.readers.registry import readers
from sitegen.secrets import mask_params, mask_text, secret_values
from sitegen.tree.members import Member

Readings = list[tuple[Member, Reading]]
Secrets = dict[str, set[str]]  # by the file that holds them


def read_members(members: list[Member], config: Config, known: set[str]) -> tuple[Readings, Secrets]:
    """Each file's reading with its secrets masked, and those secrets, to mask in text read later."""
    readings = [(member, _read(member, config)) for member in members]
    secrets = _secrets(readings)
    for member, reading in readings:
        _mask(reading, known.union(*secrets.values()))
        if member.entry.is_outside:
            reading.attachments.clear()  # no reader understood it, so it may be any file of this machine
    return readings, secrets


def secrets_in(members: Iterable[Member], config: Config) -> Secrets:
    return _secrets((member, _read(member, config)) for member in members)


def _secrets(readings: Iterable[tuple[Member, Reading]]) -> Secrets:
    return {
        member.file: found
        for member, reading in readings
        if (found := {secret for one in reading.settings for secret in secret_values(one.values)})
    }


def own_fault(file: str, error: Exception) -> Problem:
    message = mask_text(f"sitegen failed on this file ({type(error).__name__}: {error})")
    return Problem("reader-failed", "error", Source(file), message)


def _read(member: Member, config: Config) -> Reading:
    try:
        reading = read_file(readers()[member.reader], member.open(config))
    except Exception as error:  # a fault in one reader must cost one file, not the build
        return Reading(problems=[own_fault(member.file, error)])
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
        if seen[problem.code] == limits.PROBLEMS_PER_CODE and more:
            kept.append(replace(problem, message=f"{problem.message} (and {more:,} more like it further on)"))
        elif seen[problem.code] <= limits.PROBLEMS_PER_CODE:
            kept.append(problem)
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
    for name, fact in reading.facts.items():
        if isinstance(fact, str | tuple):
            reading.facts[name] = masked(fact) if isinstance(fact, str) else tuple(map(masked, fact))
