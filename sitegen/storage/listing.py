"""Lists the files of a tree without opening any."""

from __future__ import annotations

import os
import re
import stat
from collections import deque
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from sitegen import limits
from sitegen.config import CONFIG_NAME
from sitegen.errors import UsageError
from sitegen.model import FileRecord, Problem, Source
from sitegen.model.names import short_hash
from sitegen.privacy.secrets import mask_text
from sitegen.storage.store import LocalStore, Store, file_version

if TYPE_CHECKING:
    from sitegen.storage.listed import ListedStore

MANIFEST_NAME = ".sitegen-manifest.json"
DRAFT_SUFFIX = ".sitegen-draft"
_TOOL_FOLDERS = frozenset({"node_modules", "__pycache__", "site-packages", "__MACOSX"})
# A copy of a library brings these along, and they are full of results. But test/data/ is a data set's.
_FIXTURES = re.compile(r"(?:^|/)(?:tests?/(?:test_?data|fixtures)|tests/(?:data|assets|resources))$")
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class FileInfo:
    """A regular file. `relative` is its path as shown: printable, and with secrets masked."""

    relative: str
    location: str
    size: int
    version: str
    store: Store = field(repr=False, compare=False)
    modified_ns: int = 0
    identity: object = None  # equal for the links to one file
    is_link: bool = False
    is_outside: bool = False


@dataclass
class Listing:
    name: str  # tells this tree from any other
    root_name: str
    store: Store = field(repr=False, compare=False)
    is_one_file: bool = False
    entries: list[FileInfo] = field(default_factory=list)
    skipped: list[FileRecord] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def crawl(
    tree: Path,
    exclude: tuple[str, ...] = (),
    ignore: tuple[Path, ...] = (),
    hidden_folders: tuple[str, ...] = (),
) -> Listing:
    """Return the files of a tree, sorted. Of the hidden folders, only those named are entered.

    `ignore` names sitegen's own output, which leaves no trace: a second build must equal the first.
    """
    if not tree.exists():
        raise UsageError(f"{tree} does not exist")
    crawler = _Lister(tree.resolve(), hidden_folders, exclude, {path.resolve().as_posix() for path in ignore})
    if tree.is_dir():
        crawler.walk()
    else:
        crawler.found.is_one_file = True
        crawler.add_file(shown_name(tree.name), (tree.parent.resolve() / tree.name).as_posix(), False, False)
    crawler.found.entries.sort(key=lambda entry: entry.relative)
    return crawler.found


def crawl_listed(
    store: ListedStore, name: str, exclude: tuple[str, ...], hidden_folders: tuple[str, ...]
) -> Listing:
    """Return the files of a bucket or an archive, by the same rules as those of a folder."""
    root = store.root if not store.is_one_file else next(iter(store.files))
    found = Listing(name, shown_name(root.rpartition("/")[2]) or "root", store, store.is_one_file)
    rules, folders = _Rules(found, hidden_folders, exclude), [("", f"{store.root}/")]
    while folders:
        relative, folder = folders.pop()
        children = store.names(folder)
        for child in children if rules.enters(relative, {child.rstrip("/") for child in children}) else ():
            own, is_folder, location = child.rstrip("/"), child.endswith("/"), folder + child
            shown = relative + shown_name(own)
            if not rules.takes(shown, own, is_folder):
                continue
            if is_folder:
                folders.append((f"{shown}/", location))
            elif version := store.version(location):
                found.entries.append(
                    FileInfo(shown, location, store.size(location), version, store, identity=location)
                )
            else:
                rules.skip(shown, "a link or a device, which only a folder of this machine can have")
    for path, reason in sorted(store.refused.items()):
        rules.refuse("/".join(map(shown_name, path.split("/"))), reason)
    found.entries.sort(key=lambda entry: entry.relative)
    return found


class _Rules:
    """Which files and folders are left out, wherever the tree lies."""

    def __init__(self, found: Listing, hidden_folders: tuple[str, ...], exclude: tuple[str, ...]) -> None:
        self.found = found
        self._hidden_folders = hidden_folders
        self._exclude = [glob.strip("/") for glob in exclude]

    def enters(self, relative: str, names: set[str]) -> bool:
        """Return whether a folder that holds these names is part of the tree."""
        if relative.count("/") > limits.FOLDER_DEPTH:
            self.refuse(relative, f"it lies deeper than the limit of {limits.FOLDER_DEPTH} folders")
        elif relative and names & _ENVIRONMENT_MARKS:
            self.skip(relative, "a virtual environment")
        else:
            return MANIFEST_NAME not in names
        return False

    def takes(self, relative: str, name: str, is_folder: bool) -> bool:
        shown = f"{relative}/" if is_folder else relative
        if any(fnmatchcase(path, glob) for glob in self._exclude for path in (relative, shown, name)):
            self.skip(shown, f"excluded in {CONFIG_NAME}")
        elif name in _TOOL_FOLDERS or (name.startswith(".") and name not in self._hidden_folders):
            if name != ".git":  # a clone and a plain copy of a tree give the same report
                self.skip(shown, "hidden, or a tool's own")
        elif is_folder and _FIXTURES.search(relative):
            self.skip(shown, "what the source code's tests read")
        else:
            return True
        return False

    def skip(self, relative: str, reason: str) -> None:
        self.found.skipped.append(FileRecord(relative, remark=reason))

    def refuse(self, relative: str, reason: str) -> None:
        self.skip(relative, reason)
        self.found.problems.append(Problem("unreadable", "error", Source(relative), reason))


class _Lister(_Rules):
    def __init__(
        self, root: Path, hidden_folders: tuple[str, ...], exclude: tuple[str, ...], ignore: set[str]
    ) -> None:
        self._store = LocalStore(str(root if root.is_dir() else root.parent))
        found = Listing(str(root), shown_name(root.name) or "root", self._store)
        super().__init__(found, hidden_folders, exclude)
        self._ignore = ignore
        self._seen: dict[tuple[int, int], str] = {}
        self._folders = deque([("", root.as_posix(), False)])

    def walk(self) -> None:
        while self._folders:
            relative, path, is_outside = self._folders.popleft()
            try:
                self._visit(relative, path, is_outside)
            except OSError as error:
                self.refuse(relative or ".", f"the folder cannot be read: {error.strerror}")

    def _visit(self, relative: str, path: str, is_outside: bool) -> None:
        status = os.stat(path)  # noqa: PTH116 - pathlib would double the time of a no-change build
        first_name = self._seen.setdefault((status.st_dev, status.st_ino), relative)
        if first_name != relative:
            return self.skip(relative, f"the same folder as {first_name or './'}")
        with os.scandir(path) as listing:
            children = sorted(listing, key=lambda child: child.name)
        if not self.enters(relative, {child.name for child in children}):
            return None
        for child in children:
            location = f"{path.rstrip('/')}/{child.name}"
            if location not in self._ignore and not child.name.endswith(DRAFT_SUFFIX):
                self._add_child(relative + shown_name(child.name), location, child, is_outside)
        return None

    def _add_child(self, relative: str, location: str, child: os.DirEntry[str], is_outside: bool) -> None:
        is_link = child.is_symlink()
        if is_link:
            is_outside = not self._store.is_in_tree(location)
        is_folder = os.path.isdir(location) if is_link else child.is_dir()  # noqa: PTH112
        shown = f"{relative}/" if is_folder else relative
        if not self.takes(relative, child.name, is_folder):
            return
        if not is_folder:
            self.add_file(relative, location, is_link, is_outside)
        elif is_link:
            self._folders.append((shown, location, is_outside))  # last, so that real names come first
        else:
            self._folders.appendleft((shown, location, is_outside))

    def add_file(self, relative: str, path: str, is_link: bool, is_outside: bool) -> None:
        try:
            status = os.stat(path)  # noqa: PTH116
        except OSError as error:
            return self.skip(relative, "a broken link" if is_link else f"cannot be read: {error.strerror}")
        if not stat.S_ISREG(status.st_mode):
            return self.skip(relative, "a pipe, socket or device")
        version = self._store.versions[path] = file_version(status)
        identity = status.st_dev, status.st_ino
        return self.found.entries.append(
            FileInfo(
                relative,
                path,
                status.st_size,
                version,
                self._store,
                status.st_mtime_ns,
                identity,
                is_link,
                is_outside,
            )
        )


def shown_name(name: str) -> str:
    """Return a name that is safe to show. One that had to be changed gets a hash, to stay distinct."""
    shown = mask_text(_UNPRINTABLE.sub("\ufffd", name))
    if shown == name:
        return name
    stem, dot, suffix = shown.rpartition(".")
    return (
        f"{stem}~{short_hash(name)}.{suffix}" if dot and suffix.isalpha() else f"{shown}~{short_hash(name)}"
    )
