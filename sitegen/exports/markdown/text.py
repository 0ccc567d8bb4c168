"""Sets text as GitHub Markdown, in which nothing from a log can become markup, a mention or a link."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sitegen.model import wording
from sitegen.model.labels import short_id

MAX_NAME = 100
_MAX_PROSE = 400
_BREAKS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$!]")
# GitHub makes links of these even when they are escaped: @ada, #12, GH-12, www.example.org, :tada:
_LINKED = re.compile(r"[@#]|gh-\d|://|www\.|:\w+:", re.IGNORECASE)


def code(name: str) -> str:
    """Return a name as a code span. A long one keeps both its ends."""
    text = _BREAKS.sub(" ", short_id(name)).strip() or '""'
    if len(text) > MAX_NAME:
        text = f"{text[: MAX_NAME // 2]}…{text[1 - MAX_NAME // 2 :]}"
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def prose(text: str, most: int = _MAX_PROSE) -> str:
    words = _BREAKS.sub(" ", text[:most]).split(" ")
    # The spaces keep a span's backticks apart from those of a name beside it.
    return " ".join(
        f" {code(word)} " if _LINKED.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in words
    )


def sentence(text: str, most: int = _MAX_PROSE) -> str:
    """Return a sentence as Markdown, with its marked names as code."""
    return "".join(
        code(piece) if is_name else prose(piece, most) for piece, is_name in wording.pieces(text)
    ).strip()


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[int] = ()) -> str:
    """Return a table whose cells are sentences. `numeric` lists the columns that align right."""
    rule = ["--:" if index in numeric else ":--" for index in range(len(headings))]
    lines = [list(map(_cell, headings)), rule, *(list(map(_cell, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(text: str) -> str:
    # Even in a code span a pipe ends the cell, and parsers disagree on one that follows a backslash.
    parts = [
        code(piece).replace("\\|", "\\\u200b|").replace("|", "\\|")
        if is_name
        else prose(piece.replace("|", "¦"))
        for piece, is_name in wording.pieces(text)
    ]
    return "".join(parts).strip()


def bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def quoted(paragraphs: Sequence[str]) -> str:
    """Return an author's paragraphs as a quotation. They stay text, like all that is not our own."""
    return "\n>\n".join(f"> {sentence(paragraph, len(paragraph))}" for paragraph in paragraphs)


def folded(label: str, blocks: Sequence[str]) -> str:
    """Return blocks in a closed fold. `label` must be our own words: it is not escaped."""
    return "\n\n".join([f"<details><summary>{label}</summary>", *blocks, "</details>"])
