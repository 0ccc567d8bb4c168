"""The tags that Optuna's MLflowCallback gives to the run of each trial."""

from collections.abc import Collection, Mapping

from sitegen.model import Event, Source
from sitegen.model.metrics import HIGHER, LOWER
from sitegen.parsing.contract import ParseResult

OPTUNA_TAG = "datetime_complete"  # by which such a run is known
_OPTUNA_TAGS = (OPTUNA_TAG, "datetime_start", "number", "state", "direction")
_OPTUNA_DIRECTIONS = {"MAXIMIZE": HIGHER, "MINIMIZE": LOWER}


def is_optunas(tag: str) -> bool:
    """Return whether a tag of a trial is Optuna's bookkeeping, and no setting."""
    return tag in _OPTUNA_TAGS or tag.endswith("_distribution")


def optuna_trial(tags: Mapping[str, str], metrics: Collection[str], source: Source) -> ParseResult:
    """Return what Optuna's tags add to a run: that it was pruned, and which way its objective is better."""
    # Early versions write TrialState.PRUNED.
    state, direction = (tags.get(name, "").rpartition(".")[2] for name in ("state", "direction"))
    parsed = ParseResult(events=[Event("status", source, state, "pruned")] if state == "PRUNED" else [])
    objective = next((name for name in metrics if name == "value" or len(metrics) == 1), "")
    if objective and direction in _OPTUNA_DIRECTIONS:
        parsed.facts = {"directions": {objective: _OPTUNA_DIRECTIONS[direction]}, "selects_by": objective}
    return parsed
