"""Makes one run out of its files."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from sitegen.config import Config
from sitegen.layout.file_names import file_name
from sitegen.layout.recognise import RecognisedFile
from sitegen.model import (
    ALL_RANKS,
    Facts,
    Run,
    RunKey,
)
from sitegen.model.metrics import Metrics
from sitegen.model.names import natural_key
from sitegen.model.planned import with_rows_as_epochs
from sitegen.model.summary import summarise, with_selected_tests
from sitegen.parsing.contract import ParseResult
from sitegen.runs.attempts import attempts_of, is_zoned, series_of, stages_of
from sitegen.runs.citations import Citations
from sitegen.runs.constants import logged_settings
from sitegen.runs.duplicates import keep_own_settings, logs_by_rank
from sitegen.runs.endings import has_failed, run_status, with_hidden_nans, with_recorded_failure
from sitegen.runs.evaluations import settle_evaluations, settle_results_by_epoch
from sitegen.runs.gpus import join_traces
from sitegen.runs.own_model import drop_own_model
from sitegen.runs.params import run_params
from sitegen.runs.ranks import combined_series, within_limits
from sitegen.runs.read import ParsedFiles
from sitegen.runs.scores import run_scores
from sitegen.runs.timeline import build_timeline
from sitegen.storage.file import plain_name


def assemble_run(
    key: RunKey, run_id: str, parsed_files: ParsedFiles, secrets: set[str], config: Config, metrics: Metrics
) -> Run:
    files = [file for file, _ in parsed_files]
    logs = [pair for pair in parsed_files if pair[0].precedence != "summary_only"]
    parsed_files = logs if any(parsed.rows for _, parsed in logs) else parsed_files
    parsed_files.sort(key=lambda pair: _reading_order(pair[0], files))
    keep_own_settings(parsed_files)
    drop_own_model(key.run, parsed_files)
    checkpoint_curves = settle_evaluations(parsed_files) + settle_results_by_epoch(parsed_files)
    whole = ParseResult()
    for _, parsed in parsed_files:
        whole.extend(parsed)
    ranks = logs_by_rank([pair for pair in parsed_files if _tells_of_training(pair[0], key)])
    timelines = {rank: build_timeline(ranks[rank]) for rank in sorted(ranks, key=natural_key)}
    # One rank's log stands for the run: one that saw a failure, if any did.
    told = [(attempts_of(timeline), timeline) for timeline in timelines.values()]
    attempts, timeline = max(told, key=lambda pair: (len(pair[0]), has_failed(pair[0][-1:])))
    series, problems = within_limits(
        [curve for rank, line in timelines.items() for curve in series_of(line, rank)]
    )
    series = with_hidden_nans(series, metrics)
    series += combined_series(series, metrics)
    logged = {curve.metric for curve in series}
    series += {curve.metric: curve for curve in checkpoint_curves if curve.metric not in logged}.values()
    series.sort(key=lambda curve: metrics[curve.metric].order)
    own_name = key.run.removesuffix(f"-{run_id[:8]}")  # which tells it from a namesake
    params, param_problems = run_params(
        own_name, whole.settings + [logged for _, logged in timeline.settings]
    )
    if all(logged.is_echo for logged in whole.settings):
        params = logged_settings(whole.rows) | params
    has_settings = bool(params.keys() - run_params(own_name, [])[0].keys())
    scores, score_problems = run_scores(key.run, parsed_files, series)
    run = Run(
        key,
        run_id,
        "unknown",
        attempts=Citations(files, config, secrets).with_context(attempts),
        zoned=is_zoned(timeline),
        series=tuple(series),
        summaries={
            curve.metric: summarise(curve, metrics[curve.metric], config.warmup_steps)
            for curve in series
            if curve.rank in ("", ALL_RANKS)
        },
        scores=scores,
        params=params,
        facts=replace(_facts([parsed for _, parsed in parsed_files]), has_settings=has_settings),
        stages=tuple(stages_of(timeline)),
        gpus=join_traces(whole.gpus),
        notes=tuple(whole.notes),
        files=tuple(sorted(file.file for file in files)),
        problems=(*whole.problems, *problems, *param_problems, *score_problems),
    )
    run = with_rows_as_epochs(with_selected_tests(run, metrics))
    status, ending = run_status(run, whole.events, metrics)
    return with_recorded_failure(replace(run, status=status, ending=ending), whole.events)


def _reading_order(file: RecognisedFile, files: list[RecognisedFile]) -> tuple[object, ...]:
    """Return a key that puts logs last, and a config from a folder above first. Later settings count."""
    depth = len(file.real_folder)
    results = (other for other in files if other.match.role in ("curves", "scores"))
    is_inherited = file.match.role == "config" and all(len(other.real_folder) > depth for other in results)
    return file.match.role == "curves", not is_inherited, natural_key(file.file)


def _tells_of_training(file: RecognisedFile, key: RunKey) -> bool:
    """Return whether an error in a file ended the run: one in slurm-7.out did, one in plot.log did not."""
    if file.match.role != "text":
        return True
    name = file_name(file)
    is_evaluation = "/evaluation/" in f"/{file.file}" or name.split in ("eval", "test")
    is_the_runs = name.is_console or key.run.rpartition("/")[2] in (name.stem, plain_name(file.file))
    return is_the_runs and not is_evaluation


def _facts(parsed_files: list[ParseResult]) -> Facts:
    facts: dict[str, Any] = {}
    for parsed in parsed_files:
        for name, fact in parsed.facts.items():
            if isinstance(fact, dict):
                facts[name] = facts.get(name, {}) | fact
            elif fact or not facts.get(name):
                facts[name] = fact
    batches = (rows.epoch for parsed in parsed_files for rows in parsed.rows if rows.unit == "batch")
    return Facts(**facts, counts_batches=any(own is not None and own[-1] > own[0] for own in batches))
