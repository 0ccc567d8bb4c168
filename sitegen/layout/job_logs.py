"""Console logs that lie apart from the runs that they are about, as slurm-7.out beside outputs/lr1/."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import replace

from sitegen.layout.file_names import file_name, is_caught_output
from sitegen.layout.placement import FilesByFolder
from sitegen.layout.recognise import RecognisedFile
from sitegen.layout.run_folders import is_loggers_folder
from sitegen.parsing.conventions import Folder

_JOB_IN_NAME = re.compile(r"(?<![\d.])\d{5,10}(?![\d.])")  # lr1_8812345


def with_jobs_in_their_folders(files: list[RecognisedFile]) -> list[RecognisedFile]:
    """Return the files, with a job's logs in the folder that it says it writes to, or that has its number."""
    logs = [file for file in files if file_name(file).job is not None and is_caught_output(file)]
    by_name: dict[str, set[Folder]] = defaultdict(set)
    for folder in {file.folder for file in files if not is_caught_output(file)} if logs else ():
        for depth, part in enumerate(folder, 1):
            for name in () if is_loggers_folder(part) else (part, *_JOB_IN_NAME.findall(part)):
                by_name[name].add(folder[:depth])
    targets: dict[object, Folder] = {}
    for log in logs:
        output = tuple(part for part in log.match.output.split("/") if part not in ("", "."))
        found = by_name.get(str(file_name(log).job)) or by_name.get("".join(output[-1:]), set())
        found = found if len(found) == 1 else {folder for folder in found if folder[-2:] == output[-2:]}
        if len(found) == 1 and log.folder[: len(min(found))] != min(found):
            targets[_job_of(log)] = min(found)
    return (
        [replace(file, folder=targets.get(_job_of(file), file.folder)) for file in files]
        if targets
        else files
    )


def _job_of(file: RecognisedFile) -> tuple[Folder, str]:
    return file.folder, file_name(file).stem  # the same for slurm-7.out and slurm-7.err


def console_copies(files: list[RecognisedFile]) -> dict[str, RecognisedFile]:
    """Return by name the console logs that only repeat other files, and so say nothing of what a run is.

    Those are train.log above a run's own logs, and slurm-7.out beside the folders that jobs wrote.
    """
    consoles: FilesByFolder = defaultdict(list)
    logged: set[tuple[Folder, object]] = set()
    for file in (file for file in files if file.match.role == "curves"):
        name = file_name(file)
        if file.precedence != "console_fallback":
            logged.add((file.folder, name.subject if file.match.signature else ()))
        elif name.is_console:
            # big_20260302_1200.log is named by its script, and says nothing of the folders around.
            is_a_jobs = name.job is not None and (is_caught_output(file) or not name.subject)
            is_apart = is_a_jobs and file.folder == file.real_folder
            is_apart |= any(map(is_loggers_folder, file.folder[-1:]))
            consoles[file.folder[:-1] if is_apart else file.folder].append(file)
    logs_below = Counter(folder[:depth] for folder, _ in logged for depth in range(len(folder) + 1))
    return {
        file.file: file
        for reach, own in consoles.items()
        if len({file_name(file).job for file in own}) <= 3 * logs_below[reach]  # some jobs fail or resume
        for file in own
    }
