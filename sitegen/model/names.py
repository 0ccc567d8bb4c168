"""Names of runs and files: their order, and their form in an address."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from functools import lru_cache

from sitegen.model import RunKey

# Upper case is unsafe too: some file systems would give Run and run one folder.
_SAFE = re.compile(r"[a-z0-9](?:[a-z0-9._-]{0,98}[a-z0-9_-])?")
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?|index\.html|data\.js")
# A job's own folder: /scratch/8812345/, /tmp/tmpa8f3k2x9/, task_170982/, /scratch/tmp.d/1001/
_JOB_FOLDER = re.compile(
    r"(?<![^/])(task|job|tmp|slurm)[-_.]?(?=[a-z_]*\d)\w{6,}(?=/)"
    r"|((?<![^/])(?:l?scratch|tmp|jobs?|slurm)[^/]{0,20}/(?:[^/]{1,40}/){0,2})\d{4,}[\w.-]{0,40}(?=/)"
)


def natural_key(name: str) -> tuple[list[tuple[str, float]], str]:
    """Sorts version_2 before version_10, and lr=0.003 before lr=0.01."""
    pieces = re.findall(r"([^0-9]*)(0\.[0-9]+|[0-9]*)", name.lower())
    return [(text, float(digits or -1)) for text, digits in pieces], name


def short_hash(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:8]


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """A folder name for `name` that depends on nothing else, so that no other run can move its page."""
    if _SAFE.fullmatch(name) and not _RESERVED.fullmatch(name):
        return name
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    simple = re.sub(r"[^A-Za-z0-9_]+", "-", letters).strip("-_")[:60].rstrip("-")
    return f"{simple}-{short_hash(name)}".lstrip("-")


@lru_cache(maxsize=65536)
def page_of(*names: str) -> str:
    """The page of a project, of a project's group, or of a group's run."""
    return "/".join(["projects", *map(slug, names)])


def run_page(key: RunKey) -> str:
    return page_of(key.project, key.group, key.run)


def data_id(page: str) -> str:
    """What scripts and the compare page's address call a run or a group."""
    return page.removeprefix("projects/")


def without_job_folders(text: str) -> str:
    """Return a path, or a list of them, without what only says in which job it was used."""
    return _JOB_FOLDER.sub(r"\1\2", text) if "/" in text else text
