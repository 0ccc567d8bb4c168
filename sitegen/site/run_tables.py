"""The tables of a run's page."""

from __future__ import annotations

from dataclasses import replace

from sitegen import wording
from sitegen.analysis.differences import told_apart
from sitegen.analysis.failures import what_happened
from sitegen.clock import format_time
from sitegen.metrics import Kind, Metrics
from sitegen.model import ALL_RANKS, Run
from sitegen.site.tables import (
    Cell,
    Column,
    Row,
    Table,
    from_columns,
    missing,
    number_cell,
    number_cells,
    source_cell,
)
from sitegen.summarise import summarise

_MOST_ATTEMPTS = 200


def metrics_table(run: Run, metrics: Metrics, warmup_steps: int) -> Table | None:
    names = [name for name in run.summaries if metrics[name].kind is not Kind.BOOKKEEPING] or list(
        run.summaries
    )
    rows = []
    for name in names:
        metric, summary = metrics[name], run.summaries[name]
        has_best = summary.best is not None and summary.best_step is not None and not metric.is_speed
        no_best = missing(
            "a single step says little about speed" if metric.is_speed else "no known direction"
        )
        mean = number_cell(summary.steady_mean if metric.is_speed else summary.mean, "no finite points")
        if metric.is_speed and summary.steady_mean is None:
            mean = replace(number_cell(summary.mean), aside="warm-up only")
        how = {"sum": "total of ranks", "mean": "mean of ranks"}[metric.combine] * (
            run.curves[name].rank == ALL_RANKS
        )
        cells = [
            Cell(
                metric.label,
                hint=name * (name != metric.label),
                aside=", ".join(filter(None, [metric.unit, how])),
            ),
            replace(number_cell(summary.best), hint=str(summary.best_source)) if has_best else no_best,
            Cell(wording.step(summary.best_step or 0), summary.best_step) if has_best else no_best,
            number_cell(summary.last if summary.count else None, "every point was superseded"),
            mean,
            number_cell(summary.median, "no finite points"),
            Cell(f"{summary.count:,}", summary.count),
            source_cell(summary.last_source),
        ]
        rows.append(Row(cells))
    numbers = ("Best", f"At {run.step_unit}", "Last", "Mean", "Median", "Points")
    columns = [Column("Metric"), *(Column(heading, True) for heading in numbers), Column("Last line")]
    has_speed = warmup_steps and run.step_unit == "step" and any(metrics[name].is_speed for name in names)
    note = (
        f"The mean of a speed leaves out the first {wording.count(warmup_steps, 'step')}."
        if has_speed
        else ""
    )
    return Table("metrics", "Metrics", columns, rows, note) if rows else None


def scores_table(run: Run, metrics: Metrics) -> Table | None:
    scores = run.scores
    headings, rows = from_columns(
        [
            (Column("Test set"), [Cell(score.dataset) for score in scores]),
            (Column("Metric"), [Cell(metrics[score.metric].label) for score in scores]),
            (Column("Score", True), number_cells([score.value for score in scores])),
            (
                Column("Signature"),
                [Cell(one.signature, style="code") if one.signature else missing("none") for one in scores],
            ),
            (Column("Source"), [source_cell(score.source) for score in scores]),
        ]
    )
    return Table("scores", "Scores", headings, [Row(row) for row in rows]) if scores else None


def attempts_table(run: Run) -> Table | None:
    attempts = run.attempts[:_MOST_ATTEMPTS]
    if len(attempts) < 2:
        return None

    def step(value: float | None) -> Cell:
        return missing("it logged no points") if value is None else Cell(wording.step(value), value)

    endings = [
        Cell(
            "completed" if one.ending.status == "completed" else what_happened(one.ending),
            hint=one.ending.text,
        )
        if one.ending
        else missing("the log just ends")
        for one in attempts
    ]
    changes = [
        "; ".join("{}: {} → {}".format(name, *told_apart(*change)) for name, change in one.changes.items())
        for one in attempts
    ]
    times = [
        None if one.started is None or one.ended is None else one.ended - one.started for one in attempts
    ]
    headings, rows = from_columns(
        [
            (Column("#", True), [Cell(str(one.number), one.number) for one in attempts]),
            (
                Column("Started"),
                [
                    missing("no time") if one.started is None else Cell(format_time(one.started))
                    for one in attempts
                ],
            ),
            (
                Column("Active", True),
                [missing("no time") if one is None else Cell(wording.duration(one), one) for one in times],
            ),
            (Column(f"First {run.step_unit}", True), [step(one.first_step) for one in attempts]),
            (Column(f"Last {run.step_unit}", True), [step(one.last_step) for one in attempts]),
            (Column("Done again", True), [step(one.steps_lost) for one in attempts]),
            (Column("Ending"), endings),
            (
                Column("Settings changed"),
                [Cell(text, style="code wrap") if text else missing("none") for text in changes],
            ),
            (Column("Begins at"), [source_cell(one.source) for one in attempts]),
        ]
    )
    note = f"The first {len(attempts)} of {len(run.attempts):,}." if len(run.attempts) > len(attempts) else ""
    return Table("attempts", "Attempts", headings, [Row(row) for row in rows], note)


def ranks_table(run: Run, metrics: Metrics) -> Table | None:
    series = {(one.metric, one.rank): one for one in run.series if one.rank}
    ranks = sorted({rank for _, rank in series}, key=lambda rank: (rank == ALL_RANKS, len(rank), rank))
    names = [
        name
        for name in dict.fromkeys(name for name, _ in series)
        if metrics[name].kind is not Kind.BOOKKEEPING
    ]
    if not ranks:
        return None
    counts = [
        max(int((~one.axis.superseded).sum()) for key, one in series.items() if key[1] == rank)
        for rank in ranks
    ]
    columns = [
        (Column("Rank"), [Cell(rank) for rank in ranks]),
        (Column("Points", True), number_cells(counts)),
    ]
    for name in sorted(names, key=lambda name: not metrics[name].is_speed)[:12]:
        metric = metrics[name]
        summaries = [
            summarise(series[name, rank], metric, 0) if (name, rank) in series else None for rank in ranks
        ]
        statistic = "last" if metric.kind in (Kind.QUALITY, Kind.LOSS) else "median"
        values = [getattr(summary, statistic, None) for summary in summaries]
        columns.append(
            (
                Column(f"{statistic.capitalize()} {metric.label_in_sentence}", True, metric.unit),
                number_cells(values),
            )
        )
    headings, rows = from_columns(columns)
    note = "Ranks are joined on their step. For all ranks, throughput is the total and the rest the mean."
    return Table("ranks", "Ranks", headings, [Row(row) for row in rows], note)
