"""The tables that look inside a group's results: each seed, and the effect of each setting."""

from __future__ import annotations

from sitegen.analysis.group import GroupAnalysis
from sitegen.analysis.seeds import is_fold
from sitegen.analysis.verdict import effect_size
from sitegen.model import wording
from sitegen.model.names import data_id, run_page
from sitegen.site.links import Links
from sitegen.site.tables import Cell, Column, Row, Table, name_cell, number_cells, status_cell


def seeds_table(analysis: GroupAnalysis, colours: dict[str, str], links: Links) -> Table | None:
    objective = analysis.ranking.objective
    runs = [run for entry in analysis.ranking.entries if len(entry.runs) > 1 for run in entry.runs]
    if not runs:
        return None
    results = number_cells([objective.value_of(run) if objective else None for run in runs])
    rows = [
        Row(
            [
                name_cell(run.name, analysis.labels, links.to(run_page(run.key)), colours[run.name]),
                status_cell([run]),
                cell,
            ],
            [data_id(run_page(run.key))],
        )
        for run, cell in zip(runs, results, strict=True)
    ]
    went_well = all(run.status in ("completed", "evaluated", "unknown") for run in runs)
    columns = [
        Column("Run"),
        Column("Status", is_detail=went_well),
        Column(objective.heading if objective else "Result", True),
    ]
    return Table("seeds", "Each fold" if all(map(is_fold, runs)) else "Each seed", columns, rows)


def effects_table(analysis: GroupAnalysis) -> Table | None:
    objective = analysis.ranking.objective
    if not (analysis.sweep and analysis.sweep.effects and objective):
        return None
    rows = [
        Row(
            [
                Cell(
                    effect.setting,
                    style="code",
                    aside=(f"with {wording.listing(effect.followers)}" if effect.followers else ""),
                ),
                Cell(wording.short_setting(effect.before)),
                Cell(wording.short_setting(effect.after)),
                Cell(effect_size(effect, objective), effect.change),
                Cell(str(effect.pairs), effect.pairs),
            ]
        )
        for effect in analysis.sweep.effects
    ]
    columns = [
        Column("Setting"),
        Column("From", True),
        Column("To", True),
        Column("Effect", True),
        Column("Pairs", True),
    ]
    note = "The median change over the pairs of runs that differ only in that setting and any that it forces."
    return Table("effects", "Effect of each setting", columns, rows, note, legend=note)
