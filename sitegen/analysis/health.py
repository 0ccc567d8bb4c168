"""What went wrong within one run. docs/health.md has each threshold."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from sitegen.analysis.curve import Curve, leading_validation, main_loss
from sitegen.analysis.failures import after_last_step, restart_finding
from sitegen.analysis.gpu_use import gpu_findings, gpu_use
from sitegen.analysis.stragglers import rank_findings
from sitegen.analysis.training_loss import loss_findings
from sitegen.analysis.validation_trend import past_best
from sitegen.model import Event, Finding, Run, wording
from sitegen.model.metrics import Metrics

_RUNS_TOLD_APART = 5
_EPISODE_RETURN = re.compile(r"return|ep(?:isode)?_?rew", re.IGNORECASE)
_SHARED = {
    "idle-gpu": "had a GPU that sat idle for at least half of the time recorded",
    "diverged": "diverged",
    "flat": "had a flat loss",
    "spike": "had spikes",
    "restart": "were restarted",
    "past-best": "are past their best",
}


def health_findings(run: Run, metrics: Metrics) -> tuple[Finding, ...]:
    """Return the findings that depend on one run alone, so that they can be cached with it."""
    findings: list[Finding] = []
    if run.status == "diverged" and run.ending:
        findings.append(_divergence(run, run.ending, metrics))
    else:
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            validated = [Curve(run, metric) for metric in leading_validation(run, metrics)]
            # An agent's loss rises and falls with its returns, and says nothing of its health.
            if (loss := main_loss(run, metrics)) and not any(map(_EPISODE_RETURN.search, run.summaries)):
                findings += loss_findings(Curve(run, loss), validated)
            findings += past_best(validated)
    if restart := restart_finding(run):
        findings.append(restart)
    uses = [gpu_use(trace) for trace in run.gpus]
    return (
        *findings,
        *rank_findings(run, metrics),
        *gpu_findings(uses, run.key.project, run.key.group, run.name),
    )


def told_together(findings: list[Finding]) -> list[Finding]:
    """Return the findings of a group's runs, with one in place of many that say the same."""
    for kind, what in _SHARED.items():
        alike = [finding for finding in findings if finding.kind == kind]
        if len(alike) > _RUNS_TOLD_APART:
            runs = tuple(run for finding in alike for run in finding.runs)
            text = f"{len(runs):,} runs {what}. {alike[0].text}"
            evidence = tuple(finding.evidence[-1] for finding in alike[:50])
            findings = [finding for finding in findings if finding.kind != kind]
            findings.append(replace(alike[0], runs=runs, text=text, evidence=evidence))
    return findings


def _divergence(run: Run, ending: Event, metrics: Metrics) -> Finding:
    name = wording.code(run.name)
    if not ending.metric:  # the tool or the scheduler says so
        text = f"{name} diverged{after_last_step(run)}{f' ({ending.cause})' * bool(ending.cause)}."
        return Finding("diverged", run.key.project, run.key.group, (run.name,), text, (ending.source,))
    curve = Curve(run, metrics[ending.metric])
    finite = np.flatnonzero(np.isfinite(curve.value))
    first = int(finite[-1]) + 1 if len(finite) else 0
    value = wording.number(curve.value[first])
    outcome = " and did not recover" if first < len(curve.value) - 1 else ", and its log ends there"
    text = f"{name} diverged at {curve.place(first)}: {curve.phrase} became {value}{outcome}."
    if not first:
        text = f"{name} diverged: {curve.phrase} was already {value} when first logged, at {curve.place(0)}."
    return curve.finding("diverged", text, [first])
