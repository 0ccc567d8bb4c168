"""Everything that is worked out about one group."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from sitegen.analysis.choice import choose_objective
from sitegen.analysis.cost import ComputeCost, group_cost
from sitegen.analysis.disagreement import disagreement, other_leader, other_results, tie_breaker
from sitegen.analysis.failures import Failure, failure_finding, failures_by_cause, unowned_failures
from sitegen.analysis.gpu_use import GpuUse, gpu_findings, gpu_use
from sitegen.analysis.health import told_together
from sitegen.analysis.hints import with_hints
from sitegen.analysis.objective import Objective
from sitegen.analysis.param_diff import Differences, differences
from sitegen.analysis.ranking import RankedEntry, Ranking, rank
from sitegen.analysis.settings_findings import importance_finding, shared_by_failed
from sitegen.analysis.sweeps import Sweep, find_sweep
from sitegen.analysis.tested import leaders_test
from sitegen.analysis.unranked import incomparability_findings, incomplete_finding, verdict_among_the_rest
from sitegen.analysis.verdict import verdict
from sitegen.config import Config
from sitegen.model import Finding, FindingKind, Group, Run
from sitegen.model.labels import short_labels
from sitegen.model.metrics import Metrics

# From the most important.
KIND_ORDER: tuple[FindingKind, ...] = (
    "regression",
    "winner",
    "too-close",
    "metrics-disagree",
    "incomplete",
    "importance",
    "failure",
    "diverged",
    "not-comparable",
    "ecc",
    "idle-gpu",
    "straggler",
    "throttled",
    "flat",
    "cycle",
    "restart",
    "spike",
    "past-best",
)


@dataclass(frozen=True, eq=False)
class GroupAnalysis:
    group: Group
    config: Config
    metrics: Metrics
    ranking: Ranking
    other_results: list[Objective]  # that stand beside the one that ranks
    baseline: RankedEntry | None  # only if the config names one
    varying: Differences
    sweep: Sweep | None
    failures: list[Failure]
    gpu_uses: dict[str, list[GpuUse]]  # by run
    shared_gpu_uses: list[GpuUse]
    account: ComputeCost
    findings: list[Finding]  # the most important first
    labels: dict[str, str]  # by the name of a run or an entry

    @cached_property
    def hinted_labels(self) -> dict[str, str]:
        """For charts and the index, which have no columns of settings."""
        return with_hints(self.labels, self.ranking.entries, self.varying)

    @property
    def verdict(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.kind in ("winner", "too-close")), None)

    @property
    def runs(self) -> list[Run]:
        """The best first."""
        return [run for entry in self.ranking.entries for run in entry.runs]


def analyse_group(
    group: Group, config: Config, metrics: Metrics, objective: Objective | None = None
) -> GroupAnalysis:
    metrics = metrics.with_declared(run.facts.directions for run in group.runs)
    varying = differences(group.runs)
    ranking = rank(group, objective or choose_objective(group, metrics, config.rank_by, varying), varying)
    baseline = next((entry for entry in ranking.entries if is_baseline(entry, config.baseline)), None)
    sweep = find_sweep(ranking, varying, metrics)
    if sweep:  # the settings that matter come first wherever any are shown
        important = [importance.setting for importance in sweep.importances]
        varying = replace(varying, shown=tuple(dict.fromkeys([*important, *varying.shown])))
    failures = failures_by_cause(group)
    uses = {run.name: [gpu_use(trace) for trace in run.gpus] for run in group.runs}
    shared = [gpu_use(trace) for trace in group.gpus]
    opposite = disagreement(group, ranking, metrics)
    decided = verdict(group, ranking, baseline, sweep, opposite)
    others = other_results(group, ranking, metrics)
    if (
        decided
        and not opposite
        and (other := other_leader(group, ranking, metrics) or tie_breaker(ranking, others))
    ):
        decided = replace(decided, text=f"{decided.text} {other}")
    if decided and (tested := leaders_test(ranking, metrics)):
        decided = replace(decided, text=f"{decided.text} {tested}")
    found = [decided, opposite, incomplete_finding(group)]
    found.append(verdict_among_the_rest(group, ranking, metrics, varying))
    found += [importance_finding(group, ranking, sweep), *incomparability_findings(group, ranking, varying)]
    found += [
        replace(failure_finding(failure), why=shared_by_failed(failure, sweep))
        for failure in failures
        if failure.runs[0].status != "diverged"
    ]
    found += unowned_failures(group)
    found += gpu_findings(shared, group.project, group.name)
    health = [finding for entry in ranking.entries for run in entry.runs for finding in run.health]
    found += _with_what_diverged_runs_share(told_together(health), group, sweep)
    findings = sorted(filter(None, found), key=lambda finding: KIND_ORDER.index(finding.kind))
    account = group_cost(group, uses, shared, metrics, config.timezone)
    labels = short_labels([*(run.name for run in group.runs), *(entry.name for entry in ranking.entries)])
    return GroupAnalysis(
        group,
        config,
        metrics,
        ranking,
        others,
        baseline,
        varying,
        sweep,
        failures,
        uses,
        shared,
        account,
        findings,
        labels,
    )


def _with_what_diverged_runs_share(
    findings: list[Finding], group: Group, sweep: Sweep | None
) -> list[Finding]:
    """Return the findings, the first on a divergence with the settings that all such runs have, if any."""
    first = next((finding for finding in findings if finding.kind == "diverged"), None)
    diverged = Failure("diverged", tuple(run for run in group.runs if run.status == "diverged"))
    return [replace(one, why=shared_by_failed(diverged, sweep)) if one is first else one for one in findings]


def is_baseline(entry: RankedEntry, baseline: str) -> bool:
    """Return whether the config names an entry: as a run, or a glob on runs or on project/group/run."""
    names = (
        [entry.name, *(name for run in entry.runs for name in (run.name, str(run.key)))] if baseline else []
    )
    return any(name == baseline or fnmatchcase(name, baseline) for name in names)
