"""Figures held against their targets, as rows of a Markdown table."""

import os
import platform
from dataclasses import astuple, dataclass
from pathlib import Path

HEADER = "| Work | sitegen | Rival | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|"


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    rival: str = ""
    ratio: str = ""
    target: str = ""
    result: str = ""

    def __str__(self):
        return f"| {' | '.join(astuple(self))} |"


def verdict(is_met):
    return "met" if is_met else "**missed**"


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def at_most(times, work, ours, name, rival):
    ratio = ours.seconds / rival.seconds
    return _race(work, ours, name, rival, f"{ratio:.2f}× the time", f"at most {times}×", ratio <= times)


def faster(times, work, ours, name, rival):
    ratio = rival.seconds / ours.seconds
    return _race(work, ours, name, rival, f"{ratio:.2f}× as fast", f"at least {times}×", ratio >= times)


def _race(work, ours, name, rival, ratio, target, is_met):
    return Row(
        work, duration(ours.seconds), f"{name}: {duration(rival.seconds)}", ratio, target, verdict(is_met)
    )


def under(limit, unit, work, value, rival=""):
    return Row(work, f"{value:.1f} {unit}", rival, "", f"under {limit} {unit}", verdict(value < limit))


def memory(ours, rival=None, limit_mb=None):
    work, theirs = "… peak memory per process", f"{rival.peak_mb:.1f} MB" if rival else ""
    if limit_mb:
        return under(limit_mb, "MB", work, ours.peak_mb, theirs)
    return Row(work, f"{ours.peak_mb:.1f} MB", theirs)


def hardware():
    # model name	: AMD EPYC
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}, "
        f"{memory_gib:.0f} GiB, {platform.system()}, Python {platform.python_version()}"
    )
