"""Whole files of JSON, YAML or TOML."""

from __future__ import annotations

import json
import re
import tomllib
from collections import defaultdict, deque
from typing import Any

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.readers.base import Reading, Settings
from sitegen.readers.input import InputFile
from sitegen.readers.params import flatten, load_yaml

# A string, which stays, or what editors allow and JSON does not: a comment, or a comma before a bracket.
_LENIENCY = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|//[^\n]*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?|,(?=\s*+[}\]])')
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)"?(\s*+:)?')


def load_document(file: InputFile, limit_bytes: int = limits.CONFIG_BYTES) -> Any:
    """The content of a file, in the language that its name ends in."""
    text = file.text(limit_bytes)
    try:
        if file.name.endswith((".json", ".jsonl")):
            return _load_json(text)
        return tomllib.loads(text) if file.name.endswith(".toml") else load_yaml(text)
    except json.JSONDecodeError as error:
        raise ReadError("syntax", f"is not valid JSON: {error.msg}", error.lineno) from error
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise ReadError("syntax", f"is not valid TOML: {error}", int(line[1]) if line else 1) from error
    except (RecursionError, ValueError) as error:
        raise ReadError("too-large", "is nested too deeply, or holds a number that is too long") from error


def load_table(file: InputFile) -> dict[str, Any]:
    """A document that consists of keys and values."""
    document = load_document(file)
    if document is not None and not isinstance(document, dict):
        raise ReadError("syntax", "holds no keys with values")
    return document or {}


def read_settings(file: InputFile, tool: str = "") -> Reading:
    settings = Settings(file.source(), flatten(load_table(file)))
    return Reading(settings=[settings], facts={"tool": tool} if tool else {})


class KeyLines:
    """The lines on which the keys of a JSON file stand, which the parser does not tell."""

    def __init__(self, file: InputFile) -> None:
        self._lines: defaultdict[str, deque[int]] = defaultdict(deque)
        self._line = 1
        for number, line in enumerate(file.text(limits.DOCUMENT_BYTES).split("\n"), 1):
            for key, colon in _STRING.findall(line):
                if colon:
                    self._lines[key].append(number)

    def next(self, *spellings: str) -> int:
        """The line of a key's next occurrence. Ask in the order of the file."""
        for key in spellings:
            lines = self._lines[key]
            while lines:
                if (line := lines.popleft()) >= self._line:
                    self._line = line
                    return line
        return self._line


def beside(file: InputFile, name: str) -> InputFile:
    """Another file, by its path from this one's folder. It may not exist."""
    folder, slash, _ = file.relative.rpartition("/")
    return InputFile(file.path.parent / name, folder + slash + name, file.config)


def _load_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError:
        mended = _LENIENCY.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
        return json.loads(mended, strict=False)
