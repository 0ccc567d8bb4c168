"""One group's part of the Markdown summary: about 15 lines that show, and the rest in a fold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from more_itertools import unique_justseen

from sitegen.analysis.checkpoint import checkpoint_to_ship
from sitegen.analysis.choice import is_a_training_curve
from sitegen.analysis.cost_wording import cost_sentence
from sitegen.analysis.earlier import earlier_sample
from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.leaderboard import (
    Standing,
    foremost,
    other_values,
    setting_columns,
    setting_of,
    side_results,
    standings,
    status_of,
)
from sitegen.analysis.objective import Objective, metric_phrase
from sitegen.analysis.ranking import RankedEntry
from sitegen.analysis.regressions import Comparison, changed_settings
from sitegen.analysis.unranked import without_verdict
from sitegen.exports.markdown.examples import examples_block
from sitegen.exports.markdown.text import MAX_NAME, bullets, folded, quoted, sentence, table
from sitegen.model import DEFAULT, FAILED, Finding, Note, RunKey, wording
from sitegen.model.labels import with_short_codes
from sitegen.report import Report
from sitegen.report.notes import opening_sentences

_ROWS_SHOWN, _FINDINGS_SHOWN, _SETTINGS_SHOWN = 5, 4, 3
_MAX_FOLDED = 100  # of each list


class Importance(NamedTuple):
    has_regressions: bool = False
    has_verdict: bool = False
    is_held_out: bool = False  # its verdict rests on more than a training curve
    is_at_the_top: bool = False  # of the tree


@dataclass(frozen=True)
class Section:
    shown: str
    fold: str
    importance: Importance  # the greatest comes first


def group_section(analysis: GroupAnalysis, comparison: Comparison | None, report: Report) -> Section:
    group, verdict, rows = analysis.group, analysis.verdict, standings(analysis)
    if not analysis.ranking.objective and (shown_metric := foremost(analysis)):
        rows.sort(key=lambda row: _place_by(shown_metric, row.entry))
    regressions = [
        finding
        for finding in (comparison.regressions if comparison else ())
        if (finding.project, finding.group) == (group.project, group.name)
    ]
    findings = [
        _finding(each, analysis) for each in (*regressions, *analysis.findings) if each is not verdict
    ]
    name = _heading(analysis, report) or DEFAULT * (len(report.groups) > 1)
    ranking, metrics = analysis.ranking, analysis.metrics
    opening = [verdict.text, *verdict.why[:1]] if verdict else [without_verdict(group, ranking, metrics)]
    shown = [
        f"### {sentence(wording.code(name))}" if name else "",
        quoted(opening_sentences([*_project_notes(analysis, report), *group.notes])),
        sentence(_labelled(" ".join([*opening, checkpoint_to_ship(ranking, metrics)]), analysis)),
        _leaderboard(analysis, rows[:_ROWS_SHOWN], comparison),
        bullets(findings[:_FINDINGS_SHOWN]),
        sentence(cost_sentence(analysis.account, report.config, group.runs)),
    ]
    others = rows[_ROWS_SHOWN:]
    more = [*map(sentence, verdict.why[1:] if verdict else ()), *findings[_FINDINGS_SHOWN:]]
    changes = _changes(analysis, comparison) if comparison else []
    parts = [
        (sum(len(row.entry.runs) for row in others), "more run"),
        (len(more), "more finding"),
        (len(changes), "change"),
    ]
    labels, examples = [wording.count(size, noun) for size, noun in parts if size], examples_block(analysis)
    label = wording.listing([*labels, "examples" if labels else "Examples"] if examples else labels)
    blocks = [
        _leaderboard(analysis, others[:_MAX_FOLDED], comparison) if others else "",
        bullets(more[:_MAX_FOLDED]),
        table(["Run", "Since the baseline", "From and to", ""], changes[:_MAX_FOLDED]) if changes else "",
        examples,
        "The report has the rest." if max(len(others), len(more), len(changes)) > _MAX_FOLDED else "",
    ]
    fold = folded(label, list(filter(None, blocks))) if label else ""
    importance = Importance(
        has_regressions=bool(regressions),
        has_verdict=bool(verdict),
        is_held_out=bool(verdict and ranking.objective and not is_a_training_curve(ranking.objective)),
        is_at_the_top=bool(verdict) and group.name == DEFAULT,
    )
    return Section("\n\n".join(filter(None, shown)), fold, importance)


def _heading(analysis: GroupAnalysis, report: Report) -> str:
    """Return a group's place. One that would be cut loses the folders that the like of it all share."""

    def folders(each: GroupAnalysis) -> list[str]:
        return place(RunKey(each.group.project, each.group.name, "")).split("/")

    own = folders(analysis)
    if len(whole := "/".join(own)) <= MAX_NAME:
        return whole
    alike = [other for other in map(folders, report.groups) if len(other) == len(own)]
    is_shared = [len(set(names)) == 1 for names in zip(*alike, strict=True)]
    kept = ["…" if shared else name for name, shared in zip(own, is_shared, strict=True)]
    return "/".join(unique_justseen(kept)) if len(alike) > 1 else whole


def has_one_result(analysis: GroupAnalysis) -> bool:
    """Return whether a row of a table says all about a group."""
    return len(analysis.ranking.ranked) == len(analysis.ranking.entries) == 1 and not analysis.group.notes


def lone_results_section(groups: Sequence[GroupAnalysis]) -> Section:
    """Return one table for the groups of one entry, as when a model is tried on many data sets."""
    rows = [
        [
            wording.code(place(RunKey(each.group.project, each.group.name, "")) or DEFAULT),
            wording.code(row.entry.name),
            ", ".join(filter(None, [status_of(row.entry.runs), row.marks])),
            wording.with_unit(f"{row.result} {row.spread}".strip(), objective.unit),
            objective.phrase,
        ]
        for each in groups[:_MAX_FOLDED]
        for row in standings(each)
        if (objective := each.ranking.objective)
    ]
    shown = [
        "### Groups with one result each",
        table(["Group", "Run", "Status", "Result", "Measure"], rows, [3]),
        f"The report has {wording.count(len(groups) - len(rows), 'more group')}." * (len(groups) > len(rows)),
    ]
    findings = [_finding(finding, each) for each in groups for finding in each.findings]
    fold = folded(wording.count(len(findings), "finding"), [bullets(findings[:_MAX_FOLDED])])
    return Section("\n\n".join(filter(None, shown)), fold if findings else "", Importance(is_at_the_top=True))


def _place_by(objective: Objective, entry: RankedEntry) -> tuple[bool, float]:
    value = objective.value_of(entry.first_run)
    return value is None or entry.first_run.status in FAILED, -objective.metric.direction * (value or 0)


def _project_notes(analysis: GroupAnalysis, report: Report) -> tuple[Note, ...]:
    """Return the notes of a group's project if it is the first there, since a project has no section."""
    return next((each.notes for each in report.tree.projects if each.groups[0] is analysis.group), ())


def place(key: RunKey) -> str:
    """Return project/group/run, less the levels that the tree does not have."""
    return "/".join(filter(None, [*(name for name in (key.project, key.group) if name != DEFAULT), key.run]))


def _labelled(text: str, analysis: GroupAnalysis) -> str:
    """Return a sentence with short hashes, and labels for the names that would be cut and then read alike."""

    def shown(name: str) -> str:
        if name not in analysis.labels:
            return name
        return analysis.labels[name] if len(name) > MAX_NAME else with_short_codes(name)

    return "".join(
        wording.code(shown(piece)) if is_name else piece for piece, is_name in wording.pieces(text)
    )


def _finding(finding: Finding, analysis: GroupAnalysis) -> str:
    opening = "**Regression:** " if finding.kind == "regression" else ""
    lines = [
        f"See {wording.code(str(source))}." for source in finding.evidence[:1] if finding.kind == "failure"
    ]
    return opening + sentence(_labelled(" ".join([finding.text, *finding.why, *lines]), analysis))


def _leaderboard(analysis: GroupAnalysis, rows: Sequence[Standing], comparison: Comparison | None) -> str:
    objective, entries = analysis.ranking.objective, [row.entry for row in rows]
    columns = [("Run", [_labelled(wording.code(entry.name), analysis) for entry in entries])]
    statuses = [", ".join(filter(None, [status_of(row.entry.runs), row.marks])) for row in rows]
    columns += [("Status", statuses)] if set(statuses) != {"unknown"} else []
    first_number = len(columns)
    if objective:
        results = [f"{row.result} {row.spread}".strip() for row in rows]
        unit = f" ({objective.unit})" if objective.unit else ""
        columns.append((objective.marked_heading + unit, results))
    elif objective := foremost(analysis):
        results = [wording.number(objective.value_of(entry.first_run)) for entry in entries]
        is_last = objective.statistic == "last"
        columns.append(
            (f"Last {metric_phrase(objective.metric)}" if is_last else objective.marked_heading, results)
        )
    if objective and comparison:
        columns.append(("Since baseline", [_delta(entry, objective, comparison) for entry in entries]))
    has_only_a_curve = objective and not analysis.ranking.objective
    for other in () if comparison or has_only_a_curve else side_results(analysis):
        columns.append((other.marked_heading, _in_column(other_values(entries, other))))
    numeric = range(first_number, len(columns))
    names = setting_columns(analysis, _SETTINGS_SHOWN)
    for name in (name for name in names if any(setting_of(entry, name) for entry in entries)):
        texts = [
            wording.short_setting(text, 32) if (text := setting_of(entry, name)) else "" for entry in entries
        ]
        columns.append((wording.code(name), [wording.code(text) if text else wording.DASH for text in texts]))
    cells = list(zip(*(cells for _, cells in columns), strict=True))
    return table([heading for heading, _ in columns], cells, numeric)


def _in_column(values: list[float | None]) -> list[str]:
    decimals = wording.shared_decimals(values)
    return [wording.in_column(value, decimals) for value in values]


def _delta(entry: RankedEntry, objective: Objective, comparison: Comparison) -> str:
    """Return the change of the mean over the seeds that both reports have."""
    known = [run for run in entry.counted_runs if run.key in comparison.earlier]
    before = earlier_sample([comparison.earlier[run.key] for run in known], objective)
    if before and (after := objective.sample_of(known)):
        return wording.signed(after.mean - before.mean, wording.decimals_for(after.mean))
    return wording.DASH if known else "new"


def _changes(analysis: GroupAnalysis, comparison: Comparison) -> list[list[str]]:
    rows = []
    for entry in analysis.ranking.entries:
        for change in comparison.changes[entry]:
            size = "slightly " if change.lead.is_small else ""
            rows.append(
                [
                    wording.code(entry.name),
                    change.objective.phrase,
                    change.figures,
                    size + change.lead.judgement,
                ]
            )
        for run in entry.runs:
            earlier, name = comparison.earlier.get(run.key), wording.code(run.name)
            if earlier and earlier.status != run.status:
                rows.append([name, "status", f"{earlier.status} to {run.status}", ""])
            if earlier and (settings := changed_settings(run, earlier)):
                rows.append([name, "settings", settings, ""])
    return rows
