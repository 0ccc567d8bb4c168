"""Parts that several kinds of page have: findings, errors in context, and the compute account."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from sitegen import wording
from sitegen.analysis.compute import Account
from sitegen.config import Config
from sitegen.model import DEFAULT, Attempt, Event, Finding, FindingKind, Source
from sitegen.site.links import Links, page_of
from sitegen.site.markup import sentence
from sitegen.site.tables import short_source

# What each kind is called, and the section of a group's or a run's page that shows the evidence.
_KINDS: dict[FindingKind, tuple[str, bool, str]] = {
    "winner": ("Winner", False, "leaderboard"),
    "too-close": ("Too close", False, "leaderboard"),
    "not-comparable": ("Not comparable", False, "leaderboard"),
    "regression": ("Regression", False, "leaderboard"),
    "failure": ("Failure", False, "failures"),
    "diverged": ("Diverged", True, "curves"),
    "restart": ("Restart", True, "attempts"),
    "spike": ("Spike", True, "curves"),
    "past-best": ("Past best", True, "curves"),
    "straggler": ("Slow rank", True, "ranks"),
    "idle-gpu": ("Idle GPU", True, "gpus"),
    "throttled": ("Throttled", True, "gpus"),
    "ecc": ("ECC errors", True, "gpus"),
}


@dataclass(frozen=True)
class Statement:
    """A sentence on a page, with a link to what it rests on."""

    kind: str
    label: str
    html: Markup
    href: str
    link_text: str
    hint: str = ""
    place: str = ""  # its group, where the page has several
    place_href: str = ""


@dataclass(frozen=True)
class Excerpt:
    title: Markup
    source: Source
    lines: Sequence[tuple[int, str]]


@dataclass(frozen=True)
class Fact:
    label: str
    text: str
    aside: str = ""


def group_label(project: str, group: str) -> str:
    return " / ".join(name for name in (project, group) if name != DEFAULT) or "All runs"


def statement(
    finding: Finding, links: Links, addresses: dict[str, str] | None = None, is_lifted: bool = False
) -> Statement:
    label, is_on_run, anchor = _KINDS[finding.kind]
    group = page_of(finding.project, finding.group)
    if addresses is None:
        addresses = {run: links.to(page_of(finding.project, finding.group, run)) for run in finding.runs[:8]}
    page = page_of(finding.project, finding.group, finding.runs[0]) if is_on_run and finding.runs else group
    is_one_line = finding.evidence and anchor != "leaderboard" and len(finding.runs) < 2
    return Statement(
        finding.kind,
        label,
        sentence(
            finding.text,
            {run: addresses[run] for run in finding.runs if run in addresses} if is_on_run else addresses,
        ),
        links.to(page, anchor),
        short_source(finding.evidence[0]) if is_one_line else anchor,
        "\n".join(map(str, finding.evidence[:8])),
        group_label(finding.project, finding.group) if is_lifted else "",
        links.to(group) if is_lifted else "",
    )


def excerpt(title: Markup, ending: Event, attempt: Attempt | None = None) -> Excerpt:
    lines = attempt.context if attempt else [(ending.source.line, ending.text)]
    return Excerpt(title, ending.source, lines)


def gpu_hours(hours: float) -> str:
    return wording.number(hours, wording.decimals_for(hours, 3 if hours >= 1 else 2))


def money(hours: float, config: Config) -> str:
    if config.gpu_hour_price is None:
        return ""
    amount = hours * config.gpu_hour_price
    space = " " * (len(config.currency) > 1)
    return f"{config.currency}{space}{amount:,.{0 if amount >= 100 else 2}f}"


def account_facts(account: Account, config: Config) -> list[Fact]:
    if not account.total_h:
        return []
    facts = [Fact("GPU-hours in all", gpu_hours(account.total_h), money(account.total_h, config))]
    parts = {
        "In failed runs": account.failed_h,
        "After the best checkpoint": account.after_best_h,
        "Idle": account.idle_h,
    }
    for label, hours in parts.items():
        if hours is None:
            facts.append(
                Fact(label, wording.DASH, "needs a GPU log" if label == "Idle" else "needs timed validation")
            )
        else:
            asides = [wording.percent(hours / account.total_h), money(hours, config)] if hours else []
            facts.append(Fact(label, gpu_hours(hours), ", ".join(filter(None, asides))))
    if account.energy_kwh is not None:
        facts.append(Fact("Energy", f"{gpu_hours(account.energy_kwh)} kWh", "as recorded"))
    return facts


def account_note(account: Account) -> str:
    notes = ["The parts overlap, so they do not add up."]
    if account.estimated_runs:
        runs = wording.count(account.estimated_runs, "run")
        notes.append(f"For {runs} with no GPU log, hours are the log's device count times its active time.")
    if account.unknown_runs:
        runs = wording.count(account.unknown_runs, "run")
        notes.append(f"{runs} with no device count or no times could not be counted.")
    return " ".join(notes)
