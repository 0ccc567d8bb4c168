"""What the names of a folder's files say: which belong to one run, and which are ranks or jobs of it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from sitegen.readers.input import plain_name
from sitegen.tree.members import Member

SPLIT_WORDS = frozenset({"train", "training", "valid", "validation", "val", "dev", "eval", "test"})
# Output that a shell or scheduler caught, which repeats the program's own log.
_WRAPPER_WORDS = frozenset(
    {"nohup", "slurm", "stdout", "stderr", "out", "err", "error", "output", "console", "job"}
)
_LOG_WORDS = frozenset(
    {"log", "logs", "metrics", "metric", "history", "progress", "losses", "stats", "scalars"}
)
_PLAIN_WORDS = SPLIT_WORDS | _WRAPPER_WORDS | _LOG_WORDS | {"model", "run", "results", "result"}

_SUFFIX = re.compile(r"\.(?:log\.\d+|metrics\.json|[a-z]\w{0,7})$", re.IGNORECASE)  # train.log.1
_JOB = re.compile(
    r"(?:[._-](\d{1,18})(?:_\d{1,6})?\.(?:out|err)|\.[oe](\d{1,18}))$"
)  # log_5021.out, train.o77
# rank0, rank_0, node_0_losses
_RANK = re.compile(r"(?<![a-z])(rank|node|gpu|worker|proc)[_.-]?(\d{1,6})(?![a-z\d])")
_NUMBERED = re.compile(r"()(?<![a-z\d])(\d{1,6})$")  # metrics_0


@dataclass(frozen=True)
class FileName:
    stem: str
    subject: tuple[str, ...]  # the words that are left to tell one run from another
    split: str = ""
    job: int | None = None
    is_companion: bool = False  # it is named as a part or an echo of some other log


@lru_cache(maxsize=4096)
def _parse(name: str, has_rank: bool) -> FileName:
    stem = _SUFFIX.sub("", name) or name
    lowered, job = stem.lower(), None
    if found := _JOB.search(name):
        digits = found[1] or found[2]
        # bench_1024.out names a size, not a job
        if found[2] or len(digits) >= 5 or not _subject(name[: found.start()].lower()):
            lowered, job = name[: found.start()].lower(), int(digits)
    if has_rank:
        lowered = (_RANK if _RANK.search(lowered) else _NUMBERED).sub("", lowered)
    words = re.findall(r"[^\W_]+", lowered)
    split = next((word for word in words if word in SPLIT_WORDS), "")
    subject = _subject(lowered)
    is_companion = not subject and (
        not split.startswith("train") if split else bool(_WRAPPER_WORDS & set(words))
    )
    return FileName(stem, subject, split, job, is_companion)


def file_name(member: Member) -> FileName:
    return _parse(plain_name(member.file), bool(member.rank))


def _subject(text: str) -> tuple[str, ...]:
    return tuple(word for word in re.findall(r"[^\W_]+", text) if word not in _PLAIN_WORDS)


def with_ranks(members: list[Member]) -> list[Member]:
    """Mark the files of one folder that are the ranks of one run."""
    families: dict[tuple[str, str], dict[int, list[int]]] = {}
    for position, member in enumerate(members):
        if member.claim.role in ("curves", "text") and (found := _rank_in(member)):
            word, number, rest = found
            families.setdefault((word, rest), {}).setdefault(number, []).append(position)
    marked = list(members)
    for (word, _), ranks in families.items():
        # Ranks count from 0 without gaps, so metrics_1, _2, _4 and _8 are runs. Only "rank" needs no proof.
        if word == "rank" or (len(ranks) > 1 and max(ranks) == len(ranks) - 1):
            for number, positions in ranks.items():
                for position in positions:
                    marked[position] = replace(members[position], rank=str(number))
    return marked


def _rank_in(member: Member) -> tuple[str, int, str] | None:
    """The word before a possible rank, the rank, and the path without either."""
    name = file_name(member)
    path = "/".join([*member.inner, name.stem]).lower()
    found = _RANK.search(path)
    if not found and name.job is None and (found := _NUMBERED.search(path)):
        words = set(re.findall(r"[^\W_]+", name.stem.lower())) - {found[2]}
        if not words or not words <= _LOG_WORDS | SPLIT_WORDS | {"loss"}:
            return None  # seed_0.csv and fold_0.csv are runs
    if not found:
        return None
    rest = "" if found[1] == "rank" else path[: found.start()] + path[found.end() :]
    return found[1], int(found[2]), rest


def independent_logs(members: list[Member]) -> bool:
    """Whether the logs of one folder are of more than one run."""
    logs = [member for member in members if member.claim.role == "curves" and member.claim.shape]
    if len({member.claim.model for member in logs} - {""}) > 1:
        return True
    owners: dict[str, Member] = {}
    for member in logs:
        name = file_name(member)
        for mark in () if name.is_companion else member.claim.shape:
            first = owners.setdefault(mark, member)
            subjects = {name.subject, file_name(first).subject}
            is_echo = () in subjects and member.claim.model and member.claim.model == first.claim.model
            if len(subjects) > 1 and not is_echo:
                return True
    return False
