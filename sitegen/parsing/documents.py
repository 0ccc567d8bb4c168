"""Reads JSON, YAML and TOML documents, and flattens them into typed parameters."""

from __future__ import annotations

import json
import math
import re
import struct
import tomllib
from base64 import b64decode
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pyjson5
import yaml
from yaml.composer import Composer

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.model import Param, Params
from sitegen.parsing.contract import ParseResult, Settings
from sitegen.storage.file import InputFile, is_saved

_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)"?(\s*+:)?')
_YAML_KEY = re.compile(r"""^[\s-]*+["']?([^"':]++)["']?(:)""")
_WHOLE_ITEMS = re.compile(
    r'\A(?:(?:[^",]++|"(?:[^"\\]|\\.)*+")*+,)*+'
)  # up to the last comma outside of quotes
_CLOSERS = {"[": "]", "{": "}"}
_NUMPY_TYPES = {"f8": "<d", "f4": "<f", "i8": "<q", "i4": "<i", "b1": "?"}
_TENSORS = ("._rebuild_tensor_v2", "._rebuild_parameter", "multiarray._reconstruct")
_MODULE_STATE = re.compile(r"_\w*(?:hooks?|_set)\w*|training")
_LONGEST_WORD = len("-Infinity")


def is_yaml(file: InputFile) -> bool:
    return file.name.endswith((".yaml", ".yml"))


def load_document(file: InputFile, limit_bytes: int = limits.CONFIG_BYTES) -> Any:
    """Return the content of a file: YAML or TOML if its name ends so, and else JSON."""
    text = file.text(limit_bytes)
    try:
        if is_yaml(file):
            return load_yaml(text)
        return tomllib.loads(text) if file.name.endswith(".toml") else _load_json(text)
    except json.JSONDecodeError as error:
        raise ReadError("syntax", f"is not valid JSON: {error.msg}", error.lineno) from error
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        raise ReadError("syntax", f"is not valid TOML: {error}", int(line[1]) if line else 1) from error
    except (RecursionError, ValueError) as error:
        raise ReadError("too-large", "is nested too deeply, or holds a number that is too long") from error


def load_table(file: InputFile) -> dict[str, Any]:
    """Return a document that consists of keys and values."""
    document = load_document(file)
    if document is not None and not isinstance(document, dict):
        raise ReadError("syntax", "holds no keys with values")
    return document or {}


def read_settings(file: InputFile, tool: str = "") -> ParseResult:
    settings = Settings(file.source(), flatten(load_table(file)))
    return ParseResult(settings=[settings], facts={"tool": tool} if tool else {})


class KeyLines:
    """The lines on which the keys of a JSON or YAML file stand, which the parser does not tell."""

    def __init__(self, file: InputFile) -> None:
        self._places: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)  # line, and place in it
        self._place = (1, -1)
        keys = _YAML_KEY if is_yaml(file) else _STRING
        text = "" if is_saved(file.name) else file.text(limits.DOCUMENT_BYTES)
        for number, line in enumerate(text.split("\n"), 1):
            for index, (key, colon) in enumerate(keys.findall(line)):
                if colon:
                    self._places[key].append((number, index))

    @property
    def line(self) -> int:
        return self._place[0]

    def next(self, *spellings: str) -> int:
        """Return the line of a key's next occurrence. Ask in the order of the file."""
        for key in spellings:
            places = self._places[key]
            if (index := bisect_right(places, self._place)) < len(places):
                self._place = places[index]
                break
        return self.line

    def skip(self, node: object) -> None:
        """Go past all the keys of a node."""
        for key, value in node.items() if isinstance(node, dict) else ():
            self.next(key)
            self.skip(value)
        for item in node if isinstance(node, list) else ():
            self.skip(item)


def opening_of(start: bytes, is_json: bool, is_cut: bool) -> Any:
    """Return as much of a JSON document as is whole and sound, or None if the text is something else."""
    text = start.decode()
    try:
        return _load_json(text) if is_json else json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        is_at_end = error.msg.startswith("Unterminated") or len(text) - error.pos < _LONGEST_WORD
        if not is_json and not (is_cut and is_at_end):
            return None
        sound = "".join(_WHOLE_ITEMS.findall(text[: error.pos])[:1]).removesuffix(",")
    except (ValueError, RecursionError):
        return {} if is_json else None
    closers: list[str] = []
    for bracket in re.findall(r"[][{}]", _STRING.sub("", sound)):
        closers = [*closers, _CLOSERS[bracket]] if bracket in _CLOSERS else closers[:-1]
    try:
        return json.loads(sound + "".join(reversed(closers)), strict=False)
    except (ValueError, RecursionError):
        return {} if is_json else None


def _load_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError:  # which has the line, unlike pyjson5's error
        with suppress(pyjson5.Json5Exception):
            return pyjson5.decode(text)  # comments and trailing commas
        raise


_INTEGER = re.compile(r"[-+]?(?:0|[1-9]\d{0,29}|[1-9]\d{0,2}(?:_\d{3}){1,9})", re.ASCII)  # 100_000
_FLOAT = re.compile(r"[-+]?(?:(?:\d++\.\d*+|\.\d++)(?:[eE][-+]?\d++)?|\d++[eE][-+]?\d++)", re.ASCII)  # 3e-4
_WORDS: dict[str, Param] = {"true": True, "false": False, "null": None, "~": None, "None": None}
_WORDS |= {"True": True, "False": False, "TRUE": True, "FALSE": False, "Null": None, "NULL": None}
_WORDS |= {".inf": math.inf, "-.inf": -math.inf}


def parse_scalar(text: str) -> Param:
    """Return the value of a bare word. Unlike in YAML 1.1, 3e-4 is a number and `no` a language."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text


# lr=0.1; layers=[64, 64]    {'lr': 0.1, 'act': 'relu'}
_PAIR = re.compile(r"""\s*+["']?([\w.-]++)["']?\s*+[=:]\s*+(\[[^][]*+]|\([^()]*+\)|[^,;|=\s]++)\s*+[,;|]?""")


def settings_in_text(text: str) -> Params:
    """Return the settings that are packed into one cell, if it holds several and nothing else."""
    pairs, at, inner = {}, 0, text.removeprefix("{").removesuffix("}")
    while found := _PAIR.match(inner, at):
        pairs[found[1]], at = parse_scalar(found[2].strip("\"'")), found.end()
    is_packed = len(pairs) > 1 or inner != text  # outside of braces, one pair may be a name: ratio=1
    return pairs if at == len(inner) and is_packed else {}


def unpacked(settings: Params) -> Params:
    """Return the settings, with each text that packs several replaced by those."""
    found: Params = {}
    for name, value in settings.items():
        found |= (isinstance(value, str) and settings_in_text(value)) or {name: value}
    return found


def flatten(table: Mapping[Any, Any]) -> Params:
    """Join nested keys with dots. Lists of plain values stay lists; tables in a list are numbered."""
    flat: Params = {}
    budget = limits.CONFIG_VALUES

    def plain(value: object, depth: int) -> Param:
        nonlocal budget
        budget -= 1
        if budget < 0:
            raise ReadError("too-large", f"holds more than {limits.CONFIG_VALUES:,} values")
        if depth > limits.CONFIG_NESTING:
            raise ReadError("too-large", f"is nested deeper than the limit of {limits.CONFIG_NESTING} levels")
        if isinstance(value, list | tuple):
            return [plain(item, depth + 1) for item in value]
        if isinstance(value, Mapping):
            return [[str(key), plain(item, depth + 1)] for key, item in value.items()]
        value = None if isinstance(value, bytearray) else value  # a pickled tensor's
        return value if value is None or isinstance(value, bool | int | float | str) else str(value)

    def visit(name: str, value: object, depth: int) -> None:
        if isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
            value = dict(enumerate(value))
        if isinstance(value, Mapping) and value:
            plain(None, depth)
            for key, item in value.items():
                visit(f"{name}.{key}", item, depth + 1)
        else:
            flat[name] = plain(value, depth)

    for key, value in table.items():
        visit(str(key), value, 1)
    return flat


class _YamlLoader(Composer, yaml.CBaseLoader):
    """Knows no tag, so none can run code. Python's composer is used, as libyaml's crashes on deep nesting."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)

    def resolve(self, *_: object) -> str:
        return "untagged"

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        """Return None for a dumped tensor, and where a dumped object refers back to one that holds it."""
        holders = self.recursive_objects
        refers_back = node in holders and any(":python/" in holder.tag for holder in holders)
        return None if refers_back or node.tag.endswith(_TENSORS) else super().construct_object(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        is_bare = not node.style and node.tag != "tag:yaml.org,2002:str"
        return parse_scalar(node.value or "null") if is_bare else node.value

    def construct_sequence(self, node: Any, deep: bool = False) -> Any:
        items = super().construct_sequence(node, deep)
        if node.tag.endswith(".OrderedDict") and len(items) == 1 and isinstance(items[0], list):
            return {str(pair[0]): pair[1] for pair in items[0] if isinstance(pair, list) and len(pair) == 2}
        if node.tag.endswith("multiarray.scalar"):  # a number of numpy's: its type, and its bytes
            with suppress(LookupError, TypeError, ValueError, struct.error):
                return struct.unpack(_NUMPY_TYPES[items[0]["args"][0]], b64decode(items[1]))[0]
        return items

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        table: dict[str, Any] = {}
        for key, value in self.construct_pairs(node):
            if key == "<<":
                for inherited in value if isinstance(value, list) else [value]:
                    table = inherited | table if isinstance(inherited, dict) else table
            else:
                table["?" if isinstance(key, list | dict) else str(key)] = value
        if "python/object:" in node.tag and "_modules" in table:  # a PyTorch module, with all its state
            own = {key: value for key, value in table.items() if not _MODULE_STATE.fullmatch(key)}
            return {"class": node.tag.rpartition(".")[2], **own}
        return table


def load_yaml(text: str) -> Any:
    """Return the first document of some YAML."""
    try:
        return next(yaml.load_all(text, _YamlLoader), None)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
        raise ReadError("syntax", f"is not valid YAML: {reason}", mark.line + 1 if mark else 1) from error
    except RecursionError as error:
        raise ReadError("too-large", "is nested too deeply") from error
