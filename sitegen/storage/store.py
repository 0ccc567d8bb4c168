"""Where the bytes of a tree are kept. A location is a path in a store, with forward slashes."""

# ruff: noqa: PTH116, PTH123 - pathlib takes longer than these calls themselves

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from sitegen.cache import digest

# The version of each location that a result was made from. A folder's location ends in a slash.
Dependencies = dict[str, str]


class Store(Protocol):
    """A store serves one build, and may remember its answers for that long. It can be sent to a worker."""

    def open(self, location: str) -> BinaryIO:
        """Return the file's bytes as a stream. Raises OSError."""

    def expect(self, locations: Iterable[str]) -> None:
        """Hear that these files will be opened soon, so that their heads can be fetched together."""

    def size(self, location: str) -> int:
        """Return the file's size in bytes. Raises OSError."""

    def version(self, location: str) -> str:
        """Return a text that changes with a file's content or a folder's names; empty if there is none."""

    def names(self, folder: str) -> tuple[str, ...]:
        """Return the sorted names in a folder. Those of folders end in a slash."""

    def is_in_tree(self, location: str) -> bool:
        """Return whether the location lies in the tree, once links are followed."""

    def local_copy(self, location: str) -> AbstractContextManager[Path]:
        """Return a path on this machine that holds the file, to be opened read-only."""


def are_current(dependencies: Mapping[str, str], store: Store) -> bool:
    """Return whether each location still has the version that it had."""
    return not dependencies or all(store.version(at) == version for at, version in dependencies.items())


def file_version(status: os.stat_result) -> str:
    """Return the version of a local file. The inode's time shows an edit that kept the size and the date."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


class LocalStore:
    """This machine's file system."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._names: dict[str, tuple[str, ...]] = {}
        self.versions: dict[str, str] = {}  # the listing fills in those of its files

    def __reduce__(self) -> tuple[type[LocalStore], tuple[str]]:
        return LocalStore, (self._root,)  # a worker needs few of the remembered answers

    def open(self, location: str) -> BinaryIO:
        if not stat.S_ISREG(os.stat(location).st_mode):  # opening a named pipe would wait for ever
            raise OSError("it is a pipe, a device or a folder")
        return open(location, "rb")

    def expect(self, locations: Iterable[str]) -> None:
        pass

    def size(self, location: str) -> int:
        return os.stat(location).st_size

    def version(self, location: str) -> str:
        if location not in self.versions:
            self.versions[location] = self._look_up(location)
        return self.versions[location]

    def _look_up(self, location: str) -> str:
        if location.endswith("/"):
            return digest(names) if (names := self.names(location)) else ""
        try:
            status = os.stat(location)
        except (OSError, ValueError):
            return ""
        return file_version(status) if stat.S_ISREG(status.st_mode) else ""

    def names(self, folder: str) -> tuple[str, ...]:
        if folder not in self._names:
            try:
                with os.scandir(folder) as children:
                    names = [f"{child.name}/" if child.is_dir() else child.name for child in children]
            except (OSError, ValueError):
                names = []
            self._names[folder] = tuple(sorted(names))
        return self._names[folder]

    def is_in_tree(self, location: str) -> bool:
        return Path(os.path.realpath(location)).is_relative_to(self._root)

    @contextmanager
    def local_copy(self, location: str) -> Iterator[Path]:
        yield Path(location)
