"""Stores frozen dataclasses and their numpy columns as JSON and raw bytes. Nothing in it is executed.

Layout: the length of the JSON and the CRC-32 of all that follows, as little-endian u64 and u32, then 4
spare bytes, the JSON, and the arrays, each on an 8-byte boundary. In the JSON a list is [TAG, ...]:

    ["l", item...]           list      ["p", keys, [item...]]      dict of plain JSON
    ["t", item...]           tuple     ["d", keys, [item...]]      any other dict
    ["o", class, field...]   object    ["a", dtype, offset, size]  array
    ["r", n]   the nth object again    ["c", dtype, value, size]   constant array
    ["b", offset, size]      bytes

`keys` is a text that holds a JSON list. Runs have mostly the same keys, which are then parsed and held once.
"""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<QI4x")
_SCALARS = frozenset({type(None), bool, int, float, str})


def encode(value: object) -> bytearray:
    encoder = _Encoder()
    text = json.dumps(encoder.node(value), separators=(",", ":")).encode()
    del value  # if the caller has let go of it too, each column is freed once it is copied
    data = bytearray(b"".join([bytes(_HEADER.size), text, bytes(-len(text) % 8)]))
    encoder.buffers.reverse()
    while encoder.buffers:
        data += encoder.buffers.pop()
    _HEADER.pack_into(data, 0, len(text), zlib.crc32(memoryview(data)[_HEADER.size :]))
    return data


def decode(data: bytes | bytearray, classes: Iterable[type]) -> Any:
    """Raises ValueError for anything but the output of `encode`, with objects of the given classes."""
    try:
        size, checksum = _HEADER.unpack_from(data)
        body = memoryview(data).toreadonly()[_HEADER.size :]
        if zlib.crc32(body) != checksum:
            raise ValueError("wrong checksum")
        return _Decoder(body[size + -size % 8 :], classes).value(json.loads(bytes(body[:size])))
    except (struct.error, LookupError, TypeError) as error:
        raise ValueError("not an encoded value") from error


def _is_plain(value: object) -> bool:
    return type(value) in _SCALARS or (isinstance(value, list) and all(map(_is_plain, value)))


class _Encoder:
    def __init__(self) -> None:
        self.buffers: list[bytes | memoryview] = []
        self._size = 0
        self._numbers: dict[int, int] = {}

    def node(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if isinstance(value, list | tuple):
            return ["l" if isinstance(value, list) else "t", *map(self.node, value)]
        if isinstance(value, dict):
            is_plain = all(_is_plain(item) for item in value.values() if type(item) not in _SCALARS)
            plain_items = list(value.values() if is_plain else map(self.node, value.values()))
            return ["p" if is_plain else "d", _keys_text(tuple(value)), plain_items]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, bytes):
            return ["b", self._store(value), len(value)]
        if isinstance(value, np.generic):
            return value.item()
        if id(value) in self._numbers:
            return ["r", self._numbers[id(value)]]
        items = map(value.__getattribute__, value.__dataclass_fields__)
        fields = [item if type(item) in _SCALARS else self.node(item) for item in items]
        self._numbers[id(value)] = len(self._numbers)
        return ["o", type(value).__name__, *fields]

    def _array(self, array: NDArray[Any]) -> list[Any]:
        if array.dtype.kind != "f" and len(array) and not np.count_nonzero(array != array[0]):
            return ["c", array.dtype.str, array[0].item(), len(array)]
        return [
            "a",
            array.dtype.str,
            self._store(np.ascontiguousarray(array).view(np.uint8).data),
            len(array),
        ]

    def _store(self, data: bytes | memoryview) -> int:
        offset, padding = self._size, -len(data) % 8
        self.buffers += [data, bytes(padding)]
        self._size += len(data) + padding
        return offset


class _Decoder:
    def __init__(self, buffer: memoryview, classes: Iterable[type]) -> None:
        self._buffer = buffer
        self._classes: dict[str, Any] = {cls.__name__: cls for cls in classes}
        self._objects: list[Any] = []

    def value(self, node: Any) -> Any:
        tag = node[0]
        if tag == "o":
            # A frozen dataclass's __init__ does nothing else, and takes three times as long.
            cls, fields = self._classes[node[1]], node[2:]
            made = object.__new__(cls)
            fields = [self.value(item) if type(item) is list else item for item in fields]
            made.__dict__.update(zip(cls.__dataclass_fields__, fields, strict=True))
            self._objects.append(made)
            return made
        if tag in "tl":
            items = [self.value(item) if type(item) is list else item for item in node[1:]]
            return tuple(items) if tag == "t" else items
        if tag in "pd":
            items = (
                node[2]
                if tag == "p"
                else [self.value(item) if type(item) is list else item for item in node[2]]
            )
            return dict(zip(_keys(node[1]), items, strict=True))
        if tag == "a":
            return np.frombuffer(self._buffer, node[1], node[3], node[2])
        if tag == "c":
            return _constant(*node[1:])
        if tag == "b":
            return bytes(self._buffer[node[1] : node[1] + node[2]])
        return self._objects[node[1]]


_keys_text = lru_cache(maxsize=256)(json.dumps)
_keys = lru_cache(maxsize=256)(json.loads)


@lru_cache(maxsize=256)
def _constant(dtype: str, value: int, size: int) -> NDArray[Any]:
    return np.ndarray(size, dtype, np.array(value, dtype).tobytes(), strides=(0,))
