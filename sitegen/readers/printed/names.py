"""Which files may hold what a script printed. A shell writes to any name that it is given."""

from __future__ import annotations

import re

from sitegen.parsing.contract import is_log_name
from sitegen.storage.file import InputFile

_PROSE = re.compile(
    r"readme|requirements|licen[cs]e|changelog|changes|notes|todo|cmakelists|vocab|merges|^hyp\d*\."
    r"|^(?:instructions|how.?to)\.txt"
)
_PLAIN_NAME = re.compile(r".*[_-]log|.*\.logs|out|err|output")
# train_0412   lr0.01_wd0   nohup.4821   a.log.bak   a.result; but no hash, and no Makefile
_ANY_NAME = re.compile(
    r"(?![\da-f-]{32,}$|.*file$)[^.]++(?:\.\d[^.]*+)*+"
    r"|.*\.(?:(?:log|out)(?:[._](?:bak|old)|-\d[\d-]*+)|output|res|results?)"
)
_MEASURED = re.compile(rb"(?i)^[^|\n]{0,200}loss[:=] ?\d")  # but no row of a table
_SCRIPT_OR_NOTEBOOK = re.compile(rb'#!|\{\s*+"(?:cells|nbformat)"')
_ABSTRACT = re.compile(rb"\nA(?:bstract|BSTRACT)(?:\n|\xe2\x80\x94)")  # IEEE's is followed by a dash
_REFERENCES = re.compile(rb"\nR(?:eferences|EFERENCES)\n")
_LEAST_LINES = 20
_LEAST_BYTES = 200  # trackers keep each setting in a smaller file


def may_be_a_log(file: InputFile) -> bool:
    """Return whether a file is text, and is not named as something else."""
    if _PROSE.search(file.name) or _is_an_article(file):
        return False
    if is_log_name(file.name) or _PLAIN_NAME.fullmatch(file.name):
        return not file.is_binary
    if file.name.endswith(".md"):  # a log that was saved as Markdown, and not prose that quotes one
        lines = [line for line in file.head.splitlines() if line.strip()]
        return sum(map(bool, map(_MEASURED.search, lines))) > max(_LEAST_LINES, len(lines) / 4)
    is_unnamed = _ANY_NAME.fullmatch(file.name) and file.size >= _LEAST_BYTES
    return bool(is_unnamed) and not (file.is_binary or _SCRIPT_OR_NOTEBOOK.match(file.head))


def _is_an_article(file: InputFile) -> bool:
    """Return whether a file is the text of a paper, whose results are other people's."""
    has_abstract = file.name.endswith(".txt") and _ABSTRACT.search(file.head)
    return bool(has_abstract and _REFERENCES.search(file.sample))
