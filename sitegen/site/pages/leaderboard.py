"""The tables of a group's page that have a row for each entry."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from sitegen.analysis.checkpoint import best_checkpoint
from sitegen.analysis.comparability import basis_for, conflict
from sitegen.analysis.duration import active_seconds
from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.leaderboard import other_values, setting_columns, setting_of, side_results, standings
from sitegen.analysis.objective import Objective, Statistic
from sitegen.analysis.ranking import RankedEntry
from sitegen.analysis.significance import measure_lead
from sitegen.charts.figures import entry_ids
from sitegen.model import Run, wording
from sitegen.model.metrics import Kind, Metric, Metrics
from sitegen.model.names import data_id, run_page
from sitegen.model.wording import shared_decimals
from sitegen.site.links import Links
from sitegen.site.tables import (
    Cell,
    Column,
    Row,
    Table,
    from_columns,
    missing,
    name_cell,
    number_cells,
    status_cell,
    with_best,
)

_Columns = list[tuple[Column, Sequence[Cell]]]
_MAX_SETTINGS = 60
_MAX_SCORES = 60
_LEADERS_IN_VIEW = 15


class GroupTables:
    def __init__(
        self, analysis: GroupAnalysis, metrics: Metrics, colours: dict[str, str], links: Links
    ) -> None:
        self._analysis = analysis
        self._ranking = analysis.ranking
        self._entries = analysis.ranking.entries
        self._ranked = [not entry.unranked for entry in self._entries]
        self._metrics = metrics
        self._colours = colours
        self._links = links
        self._standings = {standing.entry: standing for standing in standings(analysis)}
        self._reference = analysis.baseline or next(iter(analysis.ranking.ranked), None)

    def leaderboard(self) -> Table:
        objective, entries = self._ranking.objective, self._entries
        places = [
            missing(entry.unranked_reason) if entry.unranked else Cell(str(place), place)
            for place, entry in enumerate(entries, 1)
        ]
        columns: _Columns = [
            (Column("#", True, is_detail=True), places),
            (Column("Run"), [self._name(entry) for entry in entries]),
        ]
        columns += self._result_columns(objective) if objective else []
        columns += [self._other_result_column(other) for other in side_results(self._analysis)]
        statuses = [status_cell(entry.runs) for entry in entries]
        went_well = all(cell.text in ("completed", "evaluated", "unknown") for cell in statuses)
        if any(cell.text != "unknown" for cell in statuses):
            columns.append((Column("Status", is_detail=went_well), statuses))
        names = setting_columns(self._analysis, 8 if self._analysis.sweep else 3)
        settings = [_setting_column(name, entries, width=22) for name in names]
        is_benchmark = bool(objective and objective.metric.is_speed and self._analysis.sweep)
        others = [self._metric_column(metric) for metric in self._other_metrics(objective, is_benchmark)]
        others += [] if is_benchmark else [self._checkpoint_column(), *self._cost_columns()]
        columns += settings + others if self._analysis.sweep else others + settings
        repeats = [entry.repeats for entry in entries if entry.spread is not None]
        note = f"± is one standard deviation over {repeats[0]}." if repeats else ""
        table = self._table("leaderboard", "Leaderboard", columns, note)
        return replace(table, folds_to=_LEADERS_IN_VIEW, legend=note)

    def scores(self) -> Table | None:
        """Return each run's own scores. A mean over seeds would be a score that no model has."""
        runs = [run for run in self._analysis.runs if run.scores]
        uses = Counter((score.metric, score.dataset) for run in runs for score in run.scores)
        objective = self._ranking.objective
        if (
            objective
            and objective.datasets
            and len(uses) == 1
            and len(self._entries) == len(self._analysis.runs) > 8
        ):
            return None  # a search's one score is all in the leaderboard
        parts = {score.dataset for run in runs for score in run.scores if score.part_of}
        ranks_by = objective.metric.name if objective else ""
        keys = sorted(
            uses, key=lambda key: (key[1] in parts, key[0] != ranks_by, self._metrics[key[0]].order)
        )
        keys = keys[:_MAX_SCORES]
        base = self._reference.first_run if self._reference and len(runs) > 1 else None
        base = base if base in runs else None
        entries = {run: entry for entry in self._entries for run in entry.runs}
        names = [
            self._name(entries[run])
            if len(entries[run].runs) == 1
            else name_cell(
                run.name, self._analysis.labels, self._links.to(run_page(run.key)), self._colours[run.name]
            )
            for run in runs
        ]
        columns: _Columns = [(Column("Run"), names)]
        for name, dataset in keys:
            objective = Objective(self._metrics[name], "scores", (dataset,))
            counted = [entries[run].unranked != "incomparable" for run in runs]
            scores = with_best(self._score_cells(runs, base, objective), objective.metric.direction, counted)
            columns.append((Column(objective.metric.label, True, dataset), scores))
        note, legend, reference = "", "", self._analysis.labels[base.name] if base else ""
        if any(score.stderr is not None for run in runs for score in run.scores):
            legend = "± is one standard error."
            note = legend + (f" Colour marks a clear difference from {reference}." if base else "")
        elif any(cell.aside for _, cells in columns[1:] for cell in cells):
            note = f"Small figures are differences from {reference}, coloured where they are clear."
        if len(uses) > len(keys):
            note += f" {len(uses) - len(keys):,} more scores are on the runs' pages."
        headings, cells = from_columns(columns)
        rows = [
            Row(own, [data_id(run_page(run.key))], self._style(entries[run]))
            for own, run in zip(cells, runs, strict=True)
        ]
        return Table("scores", "Scores", headings, rows, note, _LEADERS_IN_VIEW, legend) if runs else None

    def _score_cells(self, runs: list[Run], base: Run | None, objective: Objective) -> list[Cell]:
        key = objective.metric.name, *objective.datasets
        scores = [
            next((each for each in run.scores if (each.metric, each.dataset) == key), None) for run in runs
        ]
        values = [score.value if score else None for score in scores]
        decimals, cells = shared_decimals(values), number_cells(values, "not tested")
        theirs, peers = objective.sample_of([base] if base else []), self._ranking.seed_spread(objective)
        for at, (run, score) in enumerate(zip(runs, scores, strict=True)):
            if score:
                error = "" if score.stderr is None else wording.plus_minus(score.stderr, decimals)
                cells[at] = replace(cells[at], hint=str(score.source), aside=error)
            ours = objective.sample_of([run])
            if not (base and theirs and ours) or run is base:
                continue
            if not conflict(basis_for(run, objective), basis_for(base, objective)):
                style = measure_lead(ours, theirs, objective.metric, peers).judgement
                if cells[at].aside:  # the colour goes to the score, and not to its error
                    cells[at] = replace(cells[at], style=style and f"score-{style}")
                else:
                    aside = _difference(ours.mean, theirs.mean, decimals)
                    cells[at] = replace(cells[at], aside=aside, style=style)
        return cells

    def settings(self, names: Sequence[str], name: str, title: str) -> Table | None:
        """Return a table in which few runs stand side by side, and many in rows."""
        entries = [entry for entry in self._entries if entry.first_run.params]
        if not names:
            return None
        if len(entries) > 8:
            columns = [(Column("Run"), [self._name(entry) for entry in entries])]
            note = f"The first {_MAX_SETTINGS} of {len(names):,}." if len(names) > _MAX_SETTINGS else ""
            shown = [_setting_column(setting, entries) for setting in names[:_MAX_SETTINGS]]
            return self._table(name, title, [*columns, *shown], note, entries)
        rows = [
            Row([Cell(setting, style="code"), *_setting_column(setting, entries)[1]]) for setting in names
        ]
        return Table(
            name,
            title,
            [Column("Setting"), *(Column(self._analysis.labels[entry.name]) for entry in entries)],
            rows,
        )

    def _table(
        self, name: str, title: str, columns: _Columns, note: str, entries: Sequence[RankedEntry] = ()
    ) -> Table:
        headings, rows = from_columns(columns)
        entries = entries or self._entries
        styles = map(self._style, entries)
        return Table(name, title, headings, list(map(Row, rows, map(entry_ids, entries), styles)), note)

    def _style(self, entry: RankedEntry) -> str:
        return "leader" if entry in self._ranking.leaders and self._analysis.verdict else ""

    def _name(self, entry: RankedEntry) -> Cell:
        href = self._links.to(run_page(entry.first_run.key))
        colour, marks = self._colours[entry.first_run.name], self._standings[entry].marks
        return name_cell(entry.name, self._analysis.labels, href, colour, marks)

    def _result_columns(self, objective: Objective) -> _Columns:
        entries, metric = self._entries, objective.metric
        decimals = shared_decimals(entry.value for entry in entries)
        results, changes = [], []
        base = self._reference.value if self._reference and len(self._ranking.ranked) > 1 else None
        for entry in entries:
            if entry.value is None:
                results.append(missing(entry.unranked_reason))
            else:
                standing = self._standings[entry]
                hint = f"not ranked: {entry.unranked_reason}" if entry.unranked_reason else ""
                style = "unranked" if entry.unranked_reason else "result"
                results.append(Cell(standing.result, entry.value, "", hint, style, standing.spread))
            if entry.unranked_reason or entry.value is None or base is None:
                changes.append(missing(entry.unranked_reason or "no other run is ranked"))
            elif entry is self._reference:
                changes.append(replace(missing("the reference"), value=0))
            elif metric.is_speed and base:
                changes.append(
                    Cell(f"{wording.signed(100 * (entry.value / base - 1), 1)}%", entry.value / base - 1)
                )
            else:
                changes.append(Cell(_difference(entry.value, base, decimals), entry.value - base))
        against = "baseline" if self._analysis.baseline else "best"
        columns: _Columns = [
            (
                Column(objective.heading, True, metric.unit),
                with_best(results, metric.direction, self._ranked),
            ),
            (Column(f"Against {against}", True, is_detail=True), changes),
        ]
        if objective.statistic == "best":
            lasts = [
                _mean(entry, lambda run: getattr(objective.summary_of(run), "last", None))
                for entry in entries
            ]
            columns.append((Column("Last", True, is_detail=True), number_cells(lasts)))
        return columns

    def _other_result_column(self, other: Objective) -> tuple[Column, Sequence[Cell]]:
        cells = with_best(
            number_cells(other_values(self._entries, other)), other.metric.direction, self._ranked
        )
        return Column(other.heading, True, other.metric.unit, is_detail=bool(self._ranking.objective)), cells

    def _other_metrics(self, objective: Objective | None, is_benchmark: bool) -> list[Metric]:
        """Return the leading metric of each kind that tells something besides the ranking."""
        uses = Counter(name for entry in self._entries for name in entry.first_run.summaries)
        logged = sorted(
            (self._metrics[name] for name in uses), key=lambda metric: (-uses[metric.name], metric.order)
        )
        kinds = [Kind.QUALITY, Kind.LOSS, Kind.THROUGHPUT, Kind.EFFICIENCY, Kind.MEMORY]
        if is_benchmark:
            kinds = kinds[2:]  # a benchmark's few steps say nothing about quality
        if objective and objective.statistic != "scores":
            shown = {each.metric.kind for each in (objective, *self._analysis.other_results)}
            kinds = [kind for kind in kinds if kind not in shown]
        firsts = [metric for kind in kinds for metric in [each for each in logged if each.kind is kind][:1]]
        if objective and objective.statistic == "scores":
            return firsts[:1]
        return firsts[:3] or [metric for metric in logged if metric.kind is Kind.OTHER][:3]

    def _metric_column(self, metric: Metric) -> tuple[Column, Sequence[Cell]]:
        word, statistic = headline_statistic(metric)
        column = Column(f"{word} {metric.label_in_sentence}", True, metric.unit)
        return column, number_cells(self._statistic(metric, statistic))

    def _statistic(self, metric: Metric, statistic: str) -> list[float | None]:
        def value_of(run: Run) -> float | None:
            summary = run.summaries.get(metric.name)
            return getattr(summary, statistic) if summary and summary.count else None

        return [_mean(entry, value_of) for entry in self._entries]

    def _checkpoint_column(self) -> tuple[Column, Sequence[Cell]]:
        cells = []
        for entry in self._entries:
            best = (
                best_checkpoint(entry.first_run, self._ranking, self._metrics)
                if len(entry.runs) == 1
                else None
            )
            if best and entry.first_run.summaries[best.metric.name].count > 1:
                cells.append(Cell(wording.step(best.step), best.step, hint=f"by {best.metric.label}"))
            else:
                cells.append(
                    missing("no validation curve" if len(entry.runs) == 1 else "each seed has its own")
                )
        return Column("Best checkpoint", True, is_detail=True), cells

    def _cost_columns(self) -> _Columns:
        def utilisation(run: Run) -> float | None:
            means = [use.mean_utilization_pct for use in self._analysis.gpu_uses[run.name]]
            known = [mean for mean in means if mean is not None]
            return round(sum(known) / len(known), 1) if known else None

        steps = [_mean(entry, lambda run: run.last_step) for entry in self._entries]
        times = [_mean(entry, active_seconds) for entry in self._entries]
        busy = [_mean(entry, utilisation) for entry in self._entries]
        units = {run.step_unit for entry in self._entries for run in entry.runs if run.series}
        heading = f"Last {units.pop() if len(units) == 1 else 'step'}"
        return [
            (
                Column(heading, True, is_detail=True),
                [missing("no points") if step is None else Cell(wording.step(step), step) for step in steps],
            ),
            (
                Column("Time", True, value_unit="s", is_detail=True),
                [
                    missing("no times") if time is None else Cell(wording.duration(time), time)
                    for time in times
                ],
            ),
            (Column("GPU utilisation", True, "%", is_detail=True), number_cells(busy, "not recorded")),
        ]


def headline_statistic(metric: Metric) -> tuple[str, Statistic]:
    """Return the one figure that says most about a metric: a word for it, and its field in Summary."""
    if metric.is_speed:
        return "Mean", "steady_mean"
    if metric.kind is Kind.MEMORY:
        return "Peak", "maximum"
    return ("Best", "best") if metric.split == "valid" and metric.direction else ("Last", "last")


def _mean(entry: RankedEntry, value_of: Callable[[Run], float | None]) -> float | None:
    values = [value for run in entry.counted_runs if (value := value_of(run)) is not None]
    return sum(values) / len(values) if values else None


def _setting_column(
    name: str, entries: Sequence[RankedEntry], width: int = 44
) -> tuple[Column, Sequence[Cell]]:
    cells = []
    for entry in entries:
        text, value = setting_of(entry, name), entry.first_run.params.get(name)
        if not text:
            cells.append(missing("not set"))
        elif type(value) in (int, float) and len(text) < 30 and "," not in text:
            cells.append(Cell(text, float(str(value))))
        else:
            hint = text[:2000] if len(text) > width else ""
            cells.append(Cell(wording.short_setting(text, width), hint=hint, style="code"))
    return Column(name, all(cell.value is not None or cell.style == "missing" for cell in cells)), cells


def _difference(value: float, base: float, decimals: int) -> str:
    """Return a difference that is no more precise than the two values are shown."""
    if max(abs(value), abs(base)) < max(1e-4, 10.0 ** (2 - decimals)) and round(base, decimals) != base:
        return wording.signed(value - base)
    return wording.signed(round(value - base, decimals), decimals)
