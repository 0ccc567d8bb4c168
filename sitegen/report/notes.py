"""What a note says: its opening, the rest, and the charts and tables that it asks for."""

from __future__ import annotations

import difflib
import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from itertools import filterfalse
from typing import TYPE_CHECKING

from more_itertools import map_reduce

from sitegen.model import DEFAULT, Note, Problem, RunKey, Source, wording
from sitegen.model.labels import short_labels

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MOST_SIDE_BY_SIDE = 2  # README.md and NOTES.md
_OPENING_CHARACTERS = 700
_PROSE = ("paragraph_open", "bullet_list_open", "ordered_list_open", "blockquote_open")
_KEYS = ("chart", "table", "runs", "caption")


class NoteError(Exception):
    """A mistake in a note, which costs only the block that it is in."""

    def __init__(self, source: Source, message: str) -> None:
        super().__init__(message)
        self.problem = Problem("note", "warning", source, message)


@dataclass(frozen=True)
class Block:
    """A fenced block of TOML that asks for a chart or a table."""

    fence: Source
    text: str
    kind: str  # "chart" or "table"
    name: str
    runs: tuple[str, ...]  # patterns
    caption: str

    def unknown(self, key: str, what: str, name: str, known: Iterable[str]) -> NoteError:
        """Return the error that a key names something that is not there, with the nearest that is."""
        nearest = difflib.get_close_matches(name, sorted(known), n=1, cutoff=0)
        advice = f". Did you mean '{nearest[0]}'?" if nearest else ""
        return NoteError(_line_of(key, self.fence, self.text), f"there is no {what} '{name}' here{advice}")

    def chosen(self, keys: Sequence[RunKey]) -> set[RunKey]:
        """Return the runs that the block names. Raises NoteError for a pattern that matches none."""
        found: set[RunKey] = set()
        groups: dict[tuple[str, str], list[str]] = {}
        for key in keys:
            groups.setdefault((key.project, key.group), []).append(key.run)
        for pattern in self.runs:
            matches = {key for key in keys if any(_matches(name, pattern) for name in _spellings(key))}
            matches = matches or {  # what the page calls a run
                RunKey(*group, run)
                for group, runs in groups.items()
                for run, label in short_labels(runs).items()
                if _matches(label, pattern)
            }
            if not matches:
                raise self.unknown("runs", "run", pattern, {name for key in keys for name in _spellings(key)})
            found |= matches
        return found


@cache
def markdown() -> MarkdownIt:
    """Return a parser of GitHub's Markdown, with maths. "$5 and $10" is none."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    return parser.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )


def split_note(note: Note) -> tuple[list[Token], list[Token]]:
    """Return a note's opening and the rest. The opening is any title, and the first prose after it."""
    tokens = [token for token in markdown().parse(note.markdown) if token.type != "front_matter"]
    starts = [at for at, token in enumerate(tokens) if token.level == 0 and token.nesting >= 0]
    size, cut = 0, 0
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        if start == 0 and tokens[0].type == "heading_open":
            continue
        inner = [child for token in tokens[start:end] for child in token.children or [token]]
        size += sum(len(token.content) for token in inner)
        is_prose = tokens[start].type in _PROSE and not any(map(_is_display, inner))
        if not is_prose or size > _OPENING_CHARACTERS * (1 if cut else 2):
            break
        cut = end
    if cut > 2 and tokens[cut - 1].type == "paragraph_close" and tokens[cut - 2].content.endswith(":"):
        cut -= 3 if cut < len(tokens) else 0  # it introduces what follows, and stays with that
    return tokens[:cut], tokens[cut:]


def opening_sentences(notes: Iterable[Note]) -> list[str]:
    """Return each paragraph of the notes' openings as plain text, with code and maths marked as names.

    Notes in many folders side by side are each about their own, and introduce nothing.
    """
    by_depth = map_reduce(filterfalse(_is_of_a_manuscript, notes), lambda note: note.file.count("/"))
    levels = (by_depth[depth] for depth in sorted(by_depth))
    shown = (note for own in levels if len(own) <= _MOST_SIDE_BY_SIDE for note in own)
    lines = ("".join(map(_plain, token.children or [])) for note in shown for token in split_note(note)[0])
    return [line for line in lines if any(map(str.isalnum, line))]


def _is_of_a_manuscript(note: Note) -> bool:
    """Return whether it is the README of a folder for writing, which is often a template's."""
    return bool(re.fullmatch(r"(?i)(?:docs?|papers?|thesis|latex)/readme\.md", note.file))


def read_block(fence: Source, text: str) -> Block:
    """Return what a `sitegen` block asks for. Raises NoteError for a mistake in it."""
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r" \(at (?:line (\d+))?.*\)", str(error))  # Invalid value (at line 2, column 8)
        line = int(place[1] or text.count("\n")) if place else 1
        reason = str(error)[: place.start()] if place else "it is nested too deeply"
        raise NoteError(Source(fence.file, fence.line + line), f"the block is not TOML: {reason}") from None
    runs = values.get("runs", [])
    runs = runs if isinstance(runs, list) else [runs]
    for key, value in values.items():
        if key not in _KEYS:
            raise Block(fence, text, "", "", (), "").unknown(key, "key", key, _KEYS)
        if not all(isinstance(each, str) for each in (runs if key == "runs" else [value])):
            raise NoteError(_line_of(key, fence, text), f"'{key}' takes text in quotes")
    kinds = [kind for kind in ("chart", "table") if kind in values]
    if len(kinds) != 1:
        raise NoteError(fence, "a block needs either 'chart' or 'table'")
    return Block(fence, text, kinds[0], values[kinds[0]], tuple(runs), values.get("caption", ""))


def _line_of(key: str, fence: Source, text: str) -> Source:
    found = re.search(rf"^[ \t\[\"']*{re.escape(key)}\b", text, re.MULTILINE)
    return Source(fence.file, fence.line + 1 + text.count("\n", 0, found.start() if found else 0))


def _spellings(key: RunKey) -> list[str]:
    levels = [name for name in (key.project, key.group) if name != DEFAULT]
    return ["/".join([*levels[start:], key.run]) for start in range(len(levels) + 1)]


def _matches(name: str, pattern: str) -> bool:
    """A pattern also chooses all below it: a group's runs, or a run's seeds."""
    return name == pattern or fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern.rstrip('/')}/*")


def _is_display(token: Token) -> bool:
    return token.type in ("image", "fence", "html_block") or "<img" in token.content


def _plain(token: Token) -> str:
    if token.type in ("code_inline", "math_inline", "math_inline_double"):
        return wording.code(token.content)
    return wording.plain(token.content) if token.type == "text" else " " * token.type.endswith("break")
