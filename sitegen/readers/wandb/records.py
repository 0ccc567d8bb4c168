"""The records of a `.wandb` file: protobuf messages, cut into checked chunks as in LevelDB's log."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Any

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.model import Problem
from sitegen.storage.file import InputFile

MAGIC = b":W&B\xe1\xbe"  # and then the version, which is 0
BLOCK_BYTES = 32_768
_HEADER = struct.Struct("<IHB")  # checksum, length, kind
_WHOLE, _FIRST, _MIDDLE, _LAST = 1, 2, 3, 4

# The fields that are read, as "number name type". A type that ends in * is repeated.
#
# protobuf merges the items of a repeated field that is declared as single. So `Record` has the names and
# values of a whole row in plain lists, which is several times as fast. `Itemised` keeps the items apart.
# `Outline` has only what places a run, and leaves its rows unparsed.
_MESSAGES = {
    "Record": "2 history Row, 3 summary Row, 4 output Output, 5 config Changes, 7 stats Stats, "
    "11 telemetry Telemetry, 12 metric Metric, 13 output_raw Output, 17 run Run, 18 exit Exit, "
    "23 preempting Empty, 26 environment Environment",
    "Outline": "2 history bytes, 5 config Changes, 11 telemetry Telemetry, 17 run Run",
    "Row": "1 items Merged",
    "Merged": "1 keys string*, 2 nested_keys string*, 3 repeats_history bool, 16 values bytes*",
    "Itemised": "2 history Changes, 3 summary Changes",
    "Changes": "1 update Item*, 2 remove Item*",
    "Item": "1 key string, 2 nested_key string*, 16 value_json bytes",
    "Run": "1 run_id string, 3 project string, 4 config Changes, 6 run_group string, 8 display_name string, "
    "9 notes string, 12 sweep_id string, 13 host string, 17 start_time Timestamp",
    "Exit": "1 exit_code int32, 2 runtime int32, 3 not_complete bool, 4 relative_time_ms int64",
    "Stats": "2 timestamp Timestamp, 3 item Item*",
    "Metric": "1 name string, 2 glob_name string, 4 step_metric string, 8 goal int32",
    "Output": "1 stream int32, 3 line bytes",
    "Environment": "5 args string*, 6 program string, 18 gpu_type string",
    "Telemetry": "3 feature Feature",
    "Feature": "61 set_step_log bool",
    "Timestamp": "1 seconds int64, 2 nanos int32",
    "Empty": "",
}


@cache
def message(name: str) -> Any:
    """Return the class of a message."""
    from google.protobuf.message_factory import GetMessageClass

    return GetMessageClass(_pool().FindMessageTypeByName(name))


@cache
def _pool() -> Any:
    """Return the messages in a pool of their own, so that they cannot clash with those of wandb."""
    from google.protobuf import descriptor_pb2, descriptor_pool

    field_types: Any = descriptor_pb2.FieldDescriptorProto
    schema = descriptor_pb2.FileDescriptorProto(name="wandb.proto", syntax="proto3")
    for message_name, fields in _MESSAGES.items():
        declared = schema.message_type.add(name=message_name)
        if message_name in ("Record", "Outline"):
            declared.oneof_decl.add(name="kind")
        for number, field_name, kind in map(str.split, filter(None, fields.split(", "))):
            label = field_types.LABEL_REPEATED if kind.endswith("*") else field_types.LABEL_OPTIONAL
            field = declared.field.add(name=field_name, number=int(number), label=label)
            if kind[0].isupper():
                field.type, field.type_name = field_types.TYPE_MESSAGE, kind.rstrip("*")
            else:
                field.type = field_types.Type.Value(f"TYPE_{kind.rstrip('*').upper()}")
            if message_name in ("Record", "Outline"):
                field.oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(schema)
    return pool


def records(file: InputFile, problems: list[Problem]) -> Iterator[tuple[int, bytes]]:
    """Yield each whole record with its number. Damage costs the rest of its block, and adds to `problems`."""
    number = 0
    parts: list[bytes] = []  # of a record that spans blocks
    for kind, payload in _chunks(file):
        if kind == _WHOLE or (kind == _LAST and parts):
            number += 1
            yield number, payload if kind == _WHOLE else b"".join([*parts, payload])
            parts.clear()
        elif kind == _FIRST:
            parts = [payload]
        elif kind == _MIDDLE and parts:
            parts.append(payload)
            if len(parts) * BLOCK_BYTES > limits.DOCUMENT_BYTES:
                limit = f"{limits.DOCUMENT_BYTES // limits.MIB} MiB"
                raise ReadError("too-large", f"has a record larger than the limit of {limit}", number + 1)
        elif kind not in (_MIDDLE, _LAST):
            parts.clear()
            problems.append(file.problem("corrupt", "up to 32 KiB of records here are damaged", number + 1))


def _chunks(file: InputFile) -> Iterator[tuple[int, bytes]]:
    """Yield the kind and payload of each chunk, and kind 0 where the rest of a block is damaged."""
    start, unpack, crc32 = len(MAGIC) + 1, _HEADER.unpack_from, zlib.crc32
    for block in file.chunks(BLOCK_BYTES):
        size = len(block)
        while start + 7 <= size:
            checksum, length, kind = unpack(block, start)
            end = start + 7 + length
            if not (checksum or length or kind) or size < end <= BLOCK_BYTES:  # padding, or not written yet
                break
            if crc32(block[start + 6 : end]) != checksum:
                yield 0, b""
                break
            yield kind, block[start + 7 : end]
            start = end
        start = 0
