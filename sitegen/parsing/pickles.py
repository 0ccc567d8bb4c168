"""The plain data in a pickle. Its opcodes are walked, so nothing that it names is imported or called."""

from __future__ import annotations

import io
import itertools
import pickletools
import re
import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np

from sitegen import limits
from sitegen.errors import ReadError

# What a damaged pickle, array or zip file may raise
DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, RuntimeError, EOFError, MemoryError),
    *(OSError, SyntaxError, TokenError, zipfile.BadZipFile, zlib.error),
)
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = ("INT", "INT1", "INT2", "LONG", "LONG1", "FLOAT", "STRING", "UNICODE", "UNICODE8")
_BYTES = ("BYTES", "BYTES8", "BYTEARRAY8")
_NUMPY_TYPE = re.compile(r"[fiu][1248]")
_MAX_ATTRIBUTES = 500  # of an object. One state can be given to any number of them
_BEFORE_LEGACY_DATA = 3  # pickles: a magic number, a version, and facts about the machine
_LEGACY_MAGIC = b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19"


def load_torch_file(data: bytes) -> Any:
    """Return what `torch.save` wrote. Objects become tables of their attributes, and enums their values."""
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
                with archive.open(name) as member:
                    data = member.read(limits.CONFIG_BYTES)
        stream = io.BytesIO(data)
        for _ in range(_BEFORE_LEGACY_DATA if data.startswith(_LEGACY_MAGIC) else 0):
            plain_data(stream)
        return plain_data(stream)
    except DAMAGE as error:
        raise ReadError("corrupt", "is cut off or damaged, or was not written by torch.save") from error


def plain_data(stream: io.BytesIO, most_opcodes: int = limits.PICKLE_OPCODES) -> Any:
    """Return the next pickle in a stream as tables, lists and single values."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[object, Any] = {}
    for opcode, argument, _ in itertools.islice(pickletools.genops(stream), most_opcodes):
        name, before = opcode.name, opcode.stack_before
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[argument])
        elif name == "STOP":
            return stack[-1]
        else:
            # An opcode takes a fixed number of values, or some and then all that follow the last mark.
            has_mark = pickletools.markobject in before
            start = (
                marks.pop() - before.index(pickletools.markobject) if has_mark else len(stack) - len(before)
            )
            taken = stack[start:]
            stack[start:] = [_result(name, argument, taken)] * len(opcode.stack_after)
    raise ReadError("too-large", f"holds more than the limit of {most_opcodes:,} pickle opcodes")


def _result(opcode: str, argument: object, taken: list[Any]) -> Any:
    """Return what an opcode leaves on the stack. A class or a function is None."""
    if opcode.removeprefix("SHORT_").removeprefix("BIN") in (*_LITERALS, *_BYTES):
        return bytearray(argument) if isinstance(argument, bytes) else argument
    if opcode in ("EMPTY_DICT", "DICT"):
        return _table(taken)
    if "TUPLE" in opcode or opcode in ("EMPTY_LIST", "LIST", "EMPTY_SET", "FROZENSET"):
        return taken
    if opcode in ("REDUCE", "NEWOBJ", "NEWOBJ_EX"):
        # SchedulerType("cosine"), device("cuda", 0), PosixPath("/", "data"), or Config() and then its state
        arguments = taken[1] or []
        return arguments[0] if len(arguments) == 1 and arguments[0] is not None else _made_of(arguments)
    if opcode in ("APPEND", "APPENDS", "ADDITEMS") and isinstance(taken[0], list):
        taken[0].extend(taken[1:])
    elif opcode in ("SETITEM", "SETITEMS") and isinstance(taken[0], dict):
        taken[0].update(_table(taken[1:]))
    elif opcode == "BUILD" and isinstance(taken[0], dict) and isinstance(taken[1], dict):
        taken[0].update(itertools.islice(taken[1].items(), _MAX_ATTRIBUTES))
    elif opcode == "BUILD":
        return _filled(*taken)
    elif opcode not in ("DUP", "READONLY_BUFFER"):
        return _CONSTANTS.get(opcode)
    return taken[0]


def _made_of(arguments: list[Any]) -> Any:
    """Return what a call makes: one of numpy's numbers or arrays, a table to fill, or else its arguments."""
    match arguments:
        case [] | [None]:  # Config(), or defaultdict(list)
            return {}
        case [[str() as kind, *_], bytearray() as data]:
            return next(iter(_items(kind, data[:8])), None)
        case [bytearray() as data, [str() as kind, *_], [_], _]:  # from protocol 5 on
            return _items(kind, data)
    return arguments


def _filled(made: Any, state: Any) -> Any:
    """Return an object once it has its state, which for numpy's array is its shape, type and content."""
    match made, state:
        case list(), [_, [], _, _, [only]]:
            return only
        case list(), [_, [_], [str() as kind, *_], _, bytearray() | list() as content]:
            made[:] = _items(kind, content)
    return made


def _items(kind: str, content: bytearray | list[Any]) -> list[Any]:
    """Return an array's items, and use up its content, which a pickle could name a million times."""
    own = content.copy()
    content.clear()
    if isinstance(own, list):
        return own
    return np.frombuffer(own, f"<{kind}").tolist() if _NUMPY_TYPE.fullmatch(kind) else []


def _table(items: list[Any]) -> dict[object, Any]:
    pairs = zip(items[::2], items[1::2], strict=True)
    return {key: value for key, value in pairs if isinstance(key, str | int)}
