"""What a script saved with pickle or numpy, as the plain document that JSON would have held."""

from __future__ import annotations

import io
import zipfile
from typing import Any

import numpy as np

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.parsing.pickles import DAMAGE, plain_data
from sitegen.storage.file import InputFile


def load_saved(file: InputFile) -> Any:
    """Return the lists, tables and numbers in a pickle, an array, or an archive of arrays."""
    data = b""
    for chunk in file.chunks():
        data += chunk
        _require_small(len(data))
    try:
        if file.name.endswith(".npz"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                _require_small(sum(member.file_size for member in archive.infolist()))
                return _as_tree(
                    {name.removesuffix(".npy"): _array(archive.read(name)) for name in archive.namelist()}
                )
        return _as_tree(_array(data) if file.name.endswith(".npy") else _pickled(io.BytesIO(data)))
    except DAMAGE as error:
        raise ReadError("corrupt", "is cut off or damaged, or was not written by pickle or numpy") from error


def _require_small(size: int) -> None:
    if size > limits.SAVED_BYTES:
        raise ReadError("too-large", f"is larger than the limit of {limits.SAVED_BYTES // limits.MIB} MiB")


def _pickled(stream: io.BytesIO) -> Any:
    return plain_data(stream, most_opcodes=limits.SAVED_BYTES)


def _array(data: bytes) -> Any:
    """Return an array's values. That of a dictionary, as `np.save(path, history)` makes it, is a pickle."""
    stream = io.BytesIO(data)
    is_short = np.lib.format.read_magic(stream) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        return _pickled(stream)
    is_a_list = dtype.kind in "fiu" and sum(size != 1 for size in shape) < 2
    values = np.frombuffer(stream.read(), dtype).tolist() if is_a_list else None
    return values[0] if values and not shape else values


def _as_tree(document: Any) -> Any:
    """Return a copy with text for keys and no part used twice, since a pickle may even hold itself."""
    budget = limits.SAVED_BYTES // 4

    def copy(node: Any, depth: int) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0 or depth > limits.CONFIG_NESTING:
            raise ReadError("too-large", "holds too many values, or is nested too deeply")
        if isinstance(node, dict):
            return {str(key): copy(value, depth + 1) for key, value in node.items()}
        if isinstance(node, list):
            return [copy(item, depth + 1) for item in node]
        return None if isinstance(node, bytearray) else node

    return copy(document, 0)
