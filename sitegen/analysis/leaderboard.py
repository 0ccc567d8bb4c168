"""What a group's leaderboard says of each entry, on its page and in the Markdown summary alike."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sitegen.analysis.footprint import footprints
from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.lengths import short_entries
from sitegen.analysis.objective import Objective
from sitegen.analysis.param_diff import is_seed, setting_text
from sitegen.analysis.ranking import RankedEntry, can_be_ranked, is_unreadable
from sitegen.analysis.settings_table import value_text
from sitegen.analysis.statistic import ending_of
from sitegen.analysis.unranked import nearest_to_a_result
from sitegen.model import Run, wording
from sitegen.model.metrics import Kind

_SCORES_SHOWN = 4
_FIRST_ROWS = 5


@dataclass(frozen=True)
class Standing:
    entry: RankedEntry
    marks: str  # beside its name: baseline, n = 3, short run
    result: str  # with the decimals of its column
    spread: str


def standings(analysis: GroupAnalysis) -> list[Standing]:
    entries, short = analysis.ranking.entries, set(short_entries(analysis.ranking))
    ends = [entry.value + entry.spread for entry in entries if entry.value and entry.spread]
    decimals = wording.shared_decimals([*(entry.value for entry in entries), *ends])
    rows = []
    for entry in entries:
        marks = {
            "baseline": entry is analysis.baseline,
            f"n = {len(entry.values) or len(entry.runs)}": len(entry.runs) > 1,
            wording.plain(analysis.ranking.other_task(entry)) or "not comparable": entry.unranked
            == "incomparable",
            "too short": entry.unranked == "warm-up",
            "try-out": entry.unranked == "try-out",
            "other launch": entry.unranked == "spare",
            "short run": entry in short,
            "partly read" if entry.values or entry.first_run.summaries else "unreadable": any(
                map(is_unreadable, entry.runs)
            ),
        }
        if len(entry.runs) == 1 and (origin := analysis.ranking.origins.get(entry.first_run)):
            marks[f"from {analysis.labels[origin.name]}"] = True
        text = ", ".join(mark for mark, applies in marks.items() if applies)
        spread = "" if entry.spread is None else wording.plus_minus(entry.spread, decimals)
        rows.append(Standing(entry, text, wording.in_column(entry.value, decimals), spread))
    return rows


def foremost(analysis: GroupAnalysis) -> Objective | None:
    """Return what to show where nothing can be ranked: how the curve that is nearest to a result ended."""
    logged = Counter(analysis.metrics[name] for run in analysis.runs for name in run.summaries)
    metric = nearest_to_a_result(list(filter(can_be_ranked, analysis.runs)), analysis.metrics)
    if metric not in logged:
        metric = min(logged, key=lambda metric: (metric.kind, -logged[metric], metric.order), default=None)
    return ending_of(analysis.runs, metric) if metric and metric.kind is not Kind.BOOKKEEPING else None


def side_results(analysis: GroupAnalysis) -> list[Objective]:
    """Return the results that have a column beside the one that ranks, or in its place."""
    if analysis.ranking.objective:
        return analysis.other_results + footprints(analysis.ranking, analysis.metrics)
    return _shared_scores(analysis)


def _shared_scores(analysis: GroupAnalysis) -> list[Objective]:
    """Return the scores that most runs have and that differ, for a group with no other result to show."""
    values = defaultdict(list)
    for score in (score for run in analysis.runs for score in run.scores):
        values[analysis.metrics[score.metric], score.dataset].append(score.value)
    keys = [key for key, own in values.items() if 2 * len(own) > len(analysis.runs) and len(set(own)) > 1]
    keys.sort(key=lambda key: (key[0].kind > Kind.LOSS, not any(value % 1 for value in values[key])))
    nearest = nearest_to_a_result(analysis.runs, analysis.metrics)
    keys.sort(key=lambda key: key[0] != nearest)
    datasets = dict(reversed(keys))
    shown = [
        Objective(metric, "scores", (dataset,)) for metric, dataset in keys if datasets[metric] == dataset
    ]
    return shown[:_SCORES_SHOWN]


def other_values(entries: Sequence[RankedEntry], other: Objective) -> list[float | None]:
    samples = (other.sample_of(entry.counted_runs) for entry in entries)
    return [sample.mean if sample else None for sample in samples]


def setting_columns(analysis: GroupAnalysis, most: int) -> list[str]:
    """Return the settings to show, the most important first. Of very many that vary, a few would mislead."""
    has_seeds = any(len(entry.runs) > 1 for entry in analysis.ranking.entries)
    names = [name for name in analysis.varying.shown if not (has_seeds and is_seed(name))]
    if not analysis.sweep and len(names) > 4 * most:
        return []
    important = {each.setting for each in analysis.sweep.importances} if analysis.sweep else set()
    first = [entry.first_run for entry in analysis.ranking.ranked[:_FIRST_ROWS] if entry.first_run.params]

    def tells_nothing(name: str) -> bool:
        return name not in important and len({setting_text(run, name) for run in first}) == 1

    def kinds(chosen: list[str]) -> int:
        return len({tuple(setting_text(run, name) for name in chosen) for run in first})

    names = sorted(names, key=tells_nothing) if len(names) > most else names
    # Trials with no names of their own get one more column if they would look alike.
    shown, rest = names[:most], names[most:] if analysis.sweep else []
    return shown + [name for name in rest[:_FIRST_ROWS] if kinds([*shown, name]) > kinds(shown)][:1]


def setting_of(entry: RankedEntry, name: str) -> str:
    """Return an entry's value of a setting, or nothing if it has none."""
    return ", ".join(dict.fromkeys(value_text(run.params[name]) for run in entry.runs if name in run.params))


def status_of(runs: Sequence[Run]) -> str:
    """Return a text such as "completed" or "2 completed, 1 out of memory"."""
    counts = Counter(wording.STATUS_WORDS.get(run.status, run.status) for run in runs)
    return ", ".join(f"{count} {word}" if len(counts) > 1 else word for word, count in counts.items())
