"""The three to five sentences with which a group's page opens."""

from __future__ import annotations

from collections import Counter

from sitegen import wording
from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.verdict import result
from sitegen.config import Config
from sitegen.report import Report
from sitegen.site import sections
from sitegen.site.links import Links, page_of, run_page
from sitegen.site.markup import sentence
from sitegen.site.sections import Statement

_IN_VIEW = 5
_VERDICTS = ("winner", "too-close", "not-comparable")


def group_statements(
    analysis: GroupAnalysis, report: Report, links: Links
) -> tuple[list[Statement], list[Statement]]:
    """Those in view and the rest. The verdict and its reasons come first, then one finding of each kind."""
    group, ranking = analysis.group, analysis.ranking
    addresses = {entry.name: links.to(run_page(entry.lead.key)) for entry in ranking.entries}
    addresses |= {run.name: links.to(run_page(run.key)) for run in group.runs}

    def told(kind: str, text: str, anchor: str, names: dict[str, str] | None = None) -> Statement:
        href = links.to(page_of(group.project, group.name), anchor)
        return Statement(kind, kind.capitalize(), sentence(text, names or {}), href, anchor)

    ordered: list[tuple[int, Statement]] = []  # each with its turn to be shown
    if not analysis.verdict and (text := best_result(analysis)):
        ending = "; no other run can be ranked against it." if ranking.unranked else "."
        ordered.append((0, told("result", text + ending, "leaderboard", addresses)))
    elif not ranking.objective and len(group.runs) > 1:
        text = (
            f"No run has test scores, validation or throughput. To rank them, set {wording.code('rank_by')}."
        )
        ordered.append((0, told("unranked", text, "leaderboard")))
    elif ranking.objective and not ranking.ranked and not ranking.incomparable:
        reasons = Counter(entry.obstacle for entry in ranking.entries)
        text = "; ".join(f"{reason}: {number:,}" for reason, number in reasons.most_common())
        ordered.append((0, told("unranked", f"No run can be ranked ({text}).", "leaderboard")))
    seen: Counter[str] = Counter()
    for finding in analysis.findings:
        turn = seen[finding.kind] // (3 if finding.kind == "failure" else 1)
        ordered.append((turn, sections.statement(finding, links, addresses)))
        seen[finding.kind] += 1
        if finding.why:  # a value such as 0 or 1 may be a run's name too, so nothing in it is linked
            ordered.append((0, told("why", " ".join(finding.why), _section_with_reasons(analysis))))
    is_cut_short = any(run.status == "interrupted" for run in group.runs)
    if seen.keys() <= set(_VERDICTS) and any(run.series for run in group.runs) and not is_cut_short:
        ordered.append(
            (
                1,
                told(
                    "health",
                    "No log shows a failure or a restart, and the health checks found nothing.",
                    "leaderboard",
                ),
            )
        )
    if len(ordered) < _IN_VIEW and (text := _cost(analysis, report.config)):
        ordered.append((1, told("cost", text, "compute")))
    chosen = sorted(range(len(ordered)), key=lambda at: ordered[at][0])[:_IN_VIEW]
    return [ordered[at][1] for at in sorted(chosen)], [
        one for at, (_, one) in enumerate(ordered) if at not in chosen
    ]


def best_result(analysis: GroupAnalysis) -> str:
    """For a group in which only one entry could be ranked."""
    objective, ranked = analysis.ranking.objective, analysis.ranking.ranked
    if objective is None or not ranked:
        return ""
    return f"{wording.code(ranked[0].name)} has {result(ranked[0], objective)} on {objective.phrase}"


def _section_with_reasons(analysis: GroupAnalysis) -> str:
    if analysis.sweep and analysis.sweep.effects:
        return "sweep"
    return "settings" if analysis.varying.shown and analysis.ranking.ranked[0].lead.params else "leaderboard"


def _cost(analysis: GroupAnalysis, config: Config) -> str:
    account = analysis.account
    if not account.total_h:
        return ""
    price = sections.money(account.total_h, config)
    who = "The runs that could be counted" if account.unknown_runs else "The group"
    text = f"{who} took {sections.gpu_hours(account.total_h)} GPU-hours{f' ({price})' * bool(price)}"
    parts = {
        "in failed runs": account.failed_h,
        "after the best checkpoint": account.after_best_h,
        "idle": account.idle_h,
    }
    where, hours = max(parts.items(), key=lambda part: part[1] or 0)
    if hours and hours >= 0.01 * account.total_h:
        text += f", {wording.percent(hours / account.total_h)} of them {where}"
    return f"{text}."
