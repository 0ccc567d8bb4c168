"""Puts a site into its folder, whole or not at all.

The new site is drafted beside the old one, sharing its unchanged files, and the two folders are then
swapped in one step. Where that cannot be (the folder holds files of the user's, is a mount point, or the
system has no such step), or where only a small part of the site is new, the finished draft is moved in file
by file, which takes milliseconds.
"""

# ruff: noqa: PTH103, PTH123 - pathlib takes longer than these calls themselves

from __future__ import annotations

import contextlib
import filecmp
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sitegen.cache import digest
from sitegen.errors import SitegenError
from sitegen.storage.listing import DRAFT_SUFFIX, MANIFEST_NAME
from sitegen.storage.writing import check_replaceable, write_file

Stamps = dict[str, tuple[int, ...]]  # the size, date and inode of each file; nothing if it is missing
_AT_FDCWD, _RENAME_EXCHANGE, _RENAME_SWAP = -100, 2, 2
_LINKS_PER_NEW_FILE = 20


def listed_files(output: Path) -> list[str]:
    """Return what sitegen wrote there before. Raises SitegenError for a folder that is not its own."""
    if output.exists() and not output.is_dir():
        raise SitegenError(f"{output} is a file, not a folder")
    try:
        names = json.loads((output / MANIFEST_NAME).read_bytes())["files"]
        # A published site may have been edited, so its manifest must not lead out of the folder.
        return [name for name in names if name[0] != "/" and ".." not in name.split("/") and "\\" not in name]
    except FileNotFoundError:
        if output.exists() and any(not child.name.endswith(DRAFT_SUFFIX) for child in output.iterdir()):
            message = f"{output} is not empty and was not written by sitegen. Choose another folder with -o"
            raise SitegenError(message) from None
        return []
    except (ValueError, LookupError, TypeError) as error:
        raise SitegenError(f"{output / MANIFEST_NAME} is damaged. Remove {output} and build again") from error


def fingerprint(output: Path) -> str:
    """Return a text that changes when any file of the site is changed or removed."""
    return _fingerprint(_stamps(output, listed_files(output)))


def _fingerprint(stamps: Stamps) -> str:
    return digest([stamps[name] for name in sorted(stamps)])


def _stamps(output: Path, names: Iterable[str]) -> Stamps:
    stamps: Stamps = {}
    for name in names:
        try:
            status = os.lstat(f"{output}/{name}")
            stamps[name] = status.st_size, status.st_mtime_ns, status.st_ino
        except OSError:
            stamps[name] = ()
    return stamps


@dataclass(frozen=True)
class WrittenSite:
    """A site as a build left it. A part is some files that stay the same while its version does."""

    fingerprint: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)  # by version


class Draft:
    """A new site beside the old one, whose parts it can take over unless they were touched since."""

    def __init__(self, output: Path, earlier: WrittenSite) -> None:
        self._output = output = output.resolve()
        self._old = _stamps(output, listed_files(output))
        self._earlier_parts = earlier.parts if earlier.fingerprint == _fingerprint(self._old) else {}
        self._kept: list[str] = []
        self._written: list[str] = []
        self._made = {""}  # folders of the draft
        self._parts: dict[str, list[str]] = {}
        output.parent.mkdir(parents=True, exist_ok=True)
        self._is_beside = os.access(output.parent, os.W_OK) and not os.path.ismount(output)
        self._folder = (output.parent if self._is_beside else output) / f".{output.name[:200]}{DRAFT_SUFFIX}"
        self.close()  # a build that was killed leaves its draft
        with self._writing():
            self._folder.mkdir()

    def add(self, files: Iterable[tuple[str, bytes]], version: str = "") -> None:
        names = []
        for name, content in files:
            self._put(name, content)
            names.append(name)
        if version:
            self._parts[version] = names

    def keep(self, version: str) -> bool:
        """Take over a part of the old site, and return whether it had that part."""
        if version not in self._earlier_parts:
            return False
        self._parts[version] = self._earlier_parts[version]
        self._kept += self._parts[version]
        return True

    def publish(self, addresses: dict[str, str]) -> WrittenSite:
        """Put the draft in the old site's place. `addresses` has the run's id for each address of a run."""
        draft, output, names = self._folder, self._output, self._kept + self._written
        with self._writing():
            (draft / MANIFEST_NAME).write_bytes(_manifest(names, addresses))
            if not output.exists() and not self._kept:
                draft.rename(output)
            elif not self._swap():
                _move_in(draft, output, set(self._old), names, self._written, addresses)
        stamps = {name: self._old[name] for name in self._kept} | _stamps(output, self._written)
        return WrittenSite(_fingerprint(stamps), self._parts)

    def close(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _put(self, name: str, content: bytes) -> None:
        """Write a file, unless the old site's is equal. That keeps its date, so rsync sees no change."""
        if self._old.get(name, ())[:1] == (len(content),):
            with contextlib.suppress(OSError):
                if (self._output / name).read_bytes() == content:
                    return self._kept.append(name)
        with self._writing(), open(self._place_for(name), "wb") as stream:
            stream.write(content)
        return self._written.append(name)

    def _place_for(self, name: str) -> str:
        """Return a file's path in the draft, with the folders above it made."""
        if (folder := name.rpartition("/")[0]) not in self._made:
            os.makedirs(f"{self._folder}/{folder}", exist_ok=True)
            self._made.add(folder)
        return f"{self._folder}/{name}"

    def _swap(self) -> bool:
        """Swap the draft, with links to the kept files, for the old site. Return whether that was done."""
        is_worth_it = len(self._kept) <= _LINKS_PER_NEW_FILE * len(self._written)
        if not (is_worth_it and self._is_beside and _is_only_ours(self._output, set(self._old))):
            return False
        try:
            for name in self._kept:
                os.link(self._output / name, self._place_for(name))
        except OSError:  # the file system has no links
            return False
        return _atomic_swap(self._folder, self._output)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SitegenError(f"cannot write {self._output}: {error.strerror or error}") from error


def _manifest(names: Iterable[str], addresses: dict[str, str]) -> bytes:
    manifest = {"format": 1, "files": sorted(names), "runs": dict(sorted(addresses.items()))}
    return json.dumps(manifest, indent=0).encode()


def _is_only_ours(output: Path, old: set[str]) -> bool:
    if Path.cwd().is_relative_to(output):
        return False
    ours = {MANIFEST_NAME, *old, *_folders_of(old)}
    start = len(str(output)) + 1
    return all(
        f"{folder}/{name}"[start:].replace(os.sep, "/") in ours
        for folder, folders, files in os.walk(output)
        for name in folders + files
    )


def _folders_of(names: Iterable[str]) -> set[str]:
    folders = {name.rpartition("/")[0] for name in names}
    folders.discard("")
    return folders | _folders_of(folders) if folders else folders


def _atomic_swap(draft: Path, output: Path) -> bool:
    if os.name != "posix":
        return False
    import ctypes

    shutil.copymode(output, draft)
    system, paths = ctypes.CDLL(None), (os.fsencode(draft), os.fsencode(output))
    with contextlib.suppress(AttributeError):
        if sys.platform == "darwin":
            return bool(system.renamex_np(*paths, _RENAME_SWAP) == 0)
        return bool(system.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _RENAME_EXCHANGE) == 0)
    return False


def _move_in(
    draft: Path, output: Path, old: set[str], new: list[str], written: list[str], addresses: dict[str, str]
) -> None:
    for name in sorted(set(new) - old):
        if not ((output / name).is_file() and filecmp.cmp(draft / name, output / name, shallow=False)):
            check_replaceable(output / name, None)
    if not old.issuperset(new):  # until the move is over it lists both sites, for tidying after a kill
        write_file(output / MANIFEST_NAME, _manifest({*old, *new}, addresses))
    for name in sorted(written, key=lambda name: name.endswith(".html")):
        (output / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(output / name)
    stale = [name for name in old - set(new) if (output / name).parent.resolve().is_relative_to(output)]
    for name in stale:
        (output / name).unlink(missing_ok=True)
    for folder in sorted(_folders_of(stale), reverse=True):
        with contextlib.suppress(OSError):
            (output / folder).rmdir()
    (draft / MANIFEST_NAME).replace(output / MANIFEST_NAME)
