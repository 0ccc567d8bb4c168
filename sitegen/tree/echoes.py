"""Keeps a console's rounded copy of the curves from becoming a second run beside the files that have them."""

from __future__ import annotations

from dataclasses import replace

from sitegen.readers.base import Claim
from sitegen.readers.registry import readers
from sitegen.readers.text_log import READER as TEXT_LOG
from sitegen.tree.file_names import file_name
from sitegen.tree.homes import is_loggers_folder
from sitegen.tree.members import Member
from sitegen.tree.mozilla import Folder

_AS_TEXT = Claim("text", remark="only its ending is read, since other files have the curves")


def with_echoes_as_text(members: list[Member]) -> list[Member]:
    echoes = {member.file for member in members if readers()[member.reader].standing == "echo"}
    if not echoes:
        return members
    logs = [_folder(one) for one in members if one.claim.role == "curves" and one.file not in echoes]
    has_logs = {folder[:depth] for folder in logs for depth in range(len(folder) + 1)}
    return [
        replace(one, reader=TEXT_LOG.name, claim=_AS_TEXT)
        if one.file in echoes and _reach(one) in has_logs
        else one
        for one in members
    ]


def _folder(member: Member) -> Folder:
    return tuple(member.file.split("/")[:-1])


def _reach(member: Member) -> Folder:
    """The folder below which its run's other files would be. slurm-7.out often lies beside the outputs."""
    folder, name = _folder(member), file_name(member)
    is_apart = name.subject or name.job is not None or any(map(is_loggers_folder, folder[-1:]))
    return folder[:-1] if is_apart else folder
