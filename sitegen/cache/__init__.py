"""A disposable store of results. Any entry may be missing, stale or damaged, and that is only a miss."""

# ruff: noqa: PTH103, PTH105, PTH108, PTH123 - pathlib takes longer than these calls themselves

from __future__ import annotations

import contextlib
import hashlib
import os
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import platformdirs

from sitegen import limits
from sitegen.cache.codec import decode, encode

Value = TypeVar("Value")
_ENTRIES = "*/" + "[0-9a-f]" * 64 + "*"  # and the drafts that killed builds left
_PRUNE_EVERY_S = 600
_KEPT_UNUSED_S = 30 * 86_400


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()


@cache
def source_digest() -> str:
    """Return a text that changes with sitegen's code, so that no result outlives the code that made it."""
    tree, code = os.walk(Path(__file__).parents[1]), hashlib.sha256()
    for path in sorted(
        f"{folder}/{name}" for folder, _, names in tree for name in names if name[-3:] == ".py"
    ):
        with open(path, "rb", buffering=0) as stream:
            code.update(stream.read())
    return code.hexdigest()


def cache_folder() -> Path:
    return Path(os.environ.get("SITEGEN_CACHE_DIR") or platformdirs.user_cache_dir("sitegen"))


def prune_cache() -> None:
    """Remove entries that were unused for a month, and the least recently used ones past the size limit.

    That takes a look at every entry, so it is done at most once in ten minutes.
    """
    now, last = time.time(), Cache("pruning")
    if abs(now - (last.load("time", "") or 0)) < _PRUNE_EVERY_S:
        return
    last.save("time", "", now)
    entries = []
    for path in cache_folder().glob(_ENTRIES):
        with contextlib.suppress(OSError):  # another build may be pruning too
            status = path.stat()
            entries.append((max(status.st_atime, status.st_mtime), status.st_size, path))
    total = 0
    for used, size, path in sorted(entries, reverse=True):
        total += size
        if total > limits.CACHE_BYTES or now - used > _KEPT_UNUSED_S:
            with contextlib.suppress(OSError):
                path.unlink()


class Cache:
    """An entry has a name and a version. A new version replaces the old, so a growing log leaves one."""

    def __init__(self, kind: str, enabled: bool = True) -> None:
        self._folder = f"{cache_folder()}/{kind}"
        self._enabled = enabled
        self._has_folder = False

    def load(self, name: str, version: str, known: Sequence[object] = ()) -> Any:
        """Return the value that was saved, or None."""
        try:
            return decode([stored], known) if (stored := self.get(name, version)) else None
        except ValueError:
            return None

    def save(self, name: str, version: str, value: object, known: Sequence[object] = ()) -> None:
        if self._enabled:
            self.put(name, version, *encode(value, known))

    def remembered(
        self, name: str, version: str, make: Callable[[], Value], known: Sequence[object] = ()
    ) -> Value:
        """Return the value that was saved, or else a new one, which is saved."""
        value: Value | None = self.load(name, version, known)
        if value is None:
            value = make()
            self.save(name, version, value, known)
        return value

    def get(self, name: str, version: str) -> bytes | None:
        if self._enabled:
            with (
                contextlib.suppress(OSError),
                open(f"{self._folder}/{digest(name)}", "rb", buffering=0) as stream,
            ):
                if stream.read(64) == digest(version).encode():
                    return stream.read()
        return None

    def put(self, name: str, version: str, *pieces: bytes | bytearray) -> None:
        if not self._enabled:
            return
        path = f"{self._folder}/{digest(name)}"
        draft = f"{path}.{os.getpid()}"
        try:
            if not self._has_folder:
                os.makedirs(self._folder, 0o700, exist_ok=True)
                self._has_folder = True
            with open(draft, "wb") as stream:
                stream.writelines([digest(version).encode(), *pieces])
            os.replace(draft, path)
        except OSError:  # a full or read-only cache makes builds slower and nothing else
            with contextlib.suppress(OSError):
                os.unlink(draft)
