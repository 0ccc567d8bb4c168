"""The runs of an earlier report, and which of today's runs each of them is."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from sitegen.analysis.objective import Objective, mean_of_all
from sitegen.analysis.significance import Sample
from sitegen.model import Params, Run, RunKey

_ALIAS = re.compile(r"(?:user|host)-[a-z]{2,}")  # user-be, which --redact puts in place of a name


@dataclass(frozen=True)
class EarlierRun:
    """A run as a report.json recorded it. Only finite numbers are kept."""

    key: RunKey
    id: str  # empty in the first reports
    status: str
    params: Params
    metrics: dict[str, dict[str, float]]  # by name, then by Statistic
    scores: dict[tuple[str, str], float]  # by metric and test set
    stderrs: dict[tuple[str, str], float] = field(default_factory=dict)

    def value_of(self, objective: Objective) -> float | None:
        found = (
            self._own_value(objective),
            *(self.scores.get(key) for key in objective.stand_ins),
            *(self.metrics.get(name, {}).get("last") for name in objective.test_curves),
        )
        return next((value for value in found if value is not None), None)

    def _own_value(self, objective: Objective) -> float | None:
        if objective.statistic == "scores":
            return mean_of_all([self.scores.get(key) for key in objective.score_keys])
        names = objective.parts or [objective.name_in(self.metrics)]
        return mean_of_all([self.metrics.get(name, {}).get(objective.statistic) for name in names])


def earlier_sample(runs: Sequence[EarlierRun], objective: Objective) -> Sample | None:
    """Return the values of some seeds, as `Objective.sample_of` does for today's."""
    values = tuple(value for run in runs if (value := run.value_of(objective)) is not None)
    if not values:
        return None
    errors = [runs[0].stderrs.get(key, math.nan) for key in objective.score_keys]
    stderr = math.hypot(*errors) / len(errors) if errors else math.nan
    return Sample(values, None if math.isnan(stderr) else stderr)


def pair_runs(
    runs: list[Run], earlier: list[EarlierRun], names_of: Callable[[RunKey], list[RunKey]]
) -> list[tuple[Run, EarlierRun]]:
    """Return each run that the earlier report has too: by its id, or else by one of its names."""
    ids = {run.id for run in runs}
    by_id = {before.id: before for before in earlier}
    by_name = {before.key: before for before in earlier if before.id not in ids}
    found = {
        run: by_id.get(run.id) or next(filter(None, map(by_name.get, names_of(run.key))), None)
        for run in runs
    }
    # A redacted report without ids may have hidden a word that today's rules leave alone.
    taken = {before.key for before in found.values() if before}
    for before in earlier:
        if not before.id and before.key not in taken and _ALIAS.search(name := str(before.key)):
            pattern = re.compile("[^/]+".join(map(re.escape, _ALIAS.split(name))))
            fitting = [run for run in runs if not found[run] and pattern.fullmatch(str(run.key))]
            if len(fitting) == 1:
                found[fitting[0]] = before
    return [(run, before) for run, before in found.items() if before]
