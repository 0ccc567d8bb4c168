"""MLflow's file store.

<experiment>/meta.yaml              the experiment's name
<experiment>/<run>/meta.yaml        the run's name and status
<experiment>/<run>/metrics/<name>   a line for each point; a name may have spaces and folders
<experiment>/<run>/params/<name>    one value, as is tags/<name>
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sitegen.errors import ReadError
from sitegen.model import Event
from sitegen.parsing.contract import DeclaredRun, Match, ParseResult, Reader, Role, Settings, Skip
from sitegen.parsing.documents import load_yaml, parse_scalar
from sitegen.parsing.points import Points
from sitegen.readers.mlflow import (
    NAME_TAG,
    PARENT_TAG,
    STATUSES,
    is_only_a_parent,
    numbered_if_stepless,
    tuned_metric,
)
from sitegen.readers.mlflow.optuna_tags import OPTUNA_TAG, is_optunas, optuna_trial
from sitegen.storage.file import InputFile

_META = "meta.yaml"
_ROLES: dict[str, Role] = {_META: "status", "metrics": "curves", "params": "config", "tags": "config"}
_PARTS = {*_ROLES, "artifacts", "inputs", "outputs", "datasets", "models", "traces"}
_OWN_KEY = re.compile(r"^(?:artifact_uri|artifact_location|lifecycle_stage|run_uuid):", re.MULTILINE)
_RUN_KEY = re.compile(r"^(?:artifact_uri|run_id|run_uuid):", re.MULTILINE)
_RUN_ID = re.compile(r"[0-9a-f]{32}")
# Beside mlflow.db: mlruns/1/93d0ceeb8cc8467b8b6daff3beb578d0/artifacts/model/conda.yaml
_ARTIFACT = re.compile(r"(?:^|/)(ml(?:runs|artifacts)/\d+/(?:models/m-)?[0-9a-f]{32}/artifacts/.*)")


@dataclass(frozen=True)
class _Place:
    """Where a file lies in a run or an experiment."""

    folder: str  # from the file's own, as in ../
    meta: dict[str, Any]
    part: str
    name: str  # the path below `part`
    depth: int


def _locate(file: InputFile) -> _Place | None:
    """Files here can have any name, so the path decides whether anything is opened."""
    parts = [*file.relative.split("/")[:-1], file.base_name]
    for index, part in enumerate(parts):
        if part in _PARTS:
            depth = len(parts) - index - 1
            folder = "../" * depth
            if meta := _meta(file, folder):
                return _Place(folder, meta, part, "/".join(parts[index + 1 :]), depth)
    return None


def _meta(file: InputFile, folder: str) -> dict[str, Any]:
    """The meta.yaml of a run or an experiment; empty for any other folder."""
    meta = file.sibling(folder + _META)
    try:
        return _parse_meta(meta.text()) if meta.exists else {}
    except ReadError:
        return {}


@lru_cache(maxsize=16)  # each file of a run asks for the same two
def _parse_meta(text: str) -> dict[str, Any]:
    if not _OWN_KEY.search(text):
        return {}
    try:
        meta = load_yaml(text)
    except ReadError:
        meta = None  # reading that file reports it; the run still has its metrics
    return (meta if isinstance(meta, dict) else {}) | {"is_run": bool(_RUN_KEY.search(text))}


def _recognise(file: InputFile) -> Match | Skip | None:
    place = _locate(file)
    if place is None:
        found = _ARTIFACT.search(file.relative)
        is_artifact = found and file.sibling("../" * found[1].count("/") + "mlflow.db").exists
        return Skip("one of an MLflow run's artifacts") if is_artifact else None
    experiment = _meta(file, f"{place.folder}../")
    stages = (place.meta.get("lifecycle_stage"), experiment.get("lifecycle_stage"))
    if "deleted" in stages or ".trash" in file.relative.split("/"):
        return Skip("deleted in MLflow", is_unwanted=True)
    if not place.meta["is_run"]:
        return Skip("describes an MLflow experiment, not a run")
    if place.part not in _ROLES:
        return Skip(f"one of an MLflow run's {place.part}")
    if place.part == "tags" and place.name.startswith("mlflow."):
        return Skip("a tag that MLflow keeps for itself")
    if place.part == "tags" and is_optunas(place.name) and file.sibling(OPTUNA_TAG).exists:
        return Skip("a tag that Optuna keeps for itself")
    run_folder, experiment_folder = (*file.folders, "")[place.depth : place.depth + 2]
    levels = file.relative.count("/") - place.depth  # of these two, how many lie below the top of the tree
    run = DeclaredRun(
        (_run_name(file, place) if levels > 0 else "") or run_folder,
        id=run_folder if _RUN_ID.fullmatch(run_folder) else "",
        group=str(experiment.get("name") or experiment_folder) if levels > 1 else "",
        store_depth=place.depth + 2,
        folder_depth=place.depth,
        parent=_parent(file) if place.part == _META else "",
    )
    return Match(_ROLES[place.part], runs=(run,))


def _run_name(file: InputFile, place: _Place) -> str:
    """Return the run's name. Before MLflow 2 only a tag holds the name."""
    tag = file.sibling(f"{place.folder}tags/{NAME_TAG}")
    if place.meta.get("run_name") or not tag.exists:
        return str(place.meta.get("run_name") or "")
    return tag.text().strip()


def _parent(meta: InputFile) -> str:
    """Return the id of the run that this one is nested in, if that run is only a parent."""
    tag = meta.sibling(f"tags/{PARENT_TAG}")
    parent = tag.text().strip() if tag.exists else ""
    if not _RUN_ID.fullmatch(parent):
        return ""
    has_curves = _has_curves(meta, f"../{parent}/metrics/")
    return parent if is_only_a_parent(has_curves, has_curves and _has_curves(meta, "metrics/")) else ""


def _has_curves(meta: InputFile, folder: str) -> bool:
    return any(
        _has_curves(meta, folder + name)
        if name.endswith("/")
        else any(
            point and point[2] > 0 for point in map(_point, meta.sibling(folder + name).head.split(b"\n"))
        )
        for name in meta.names(folder)
        if name != "system/"
    )


def _read(file: InputFile) -> ParseResult:
    place = _locate(file)
    if place is None:
        raise ReadError("unreadable", f"its run has lost its {_META}")
    if place.part == "metrics":
        return _read_metric(file, place.name)
    if place.part == _META:
        return _read_status(file)
    name = place.name if place.part == "params" else f"tags.{place.name}"
    return ParseResult(settings=[Settings(file.source(), {name: parse_scalar(file.text().strip())})])


def _read_status(file: InputFile) -> ParseResult:
    text = file.text()
    meta, line = load_yaml(text), text.count("\n", 0, text.find("\nstatus:") + 1) + 1
    parsed = ParseResult(facts={"tool": "MLflow"})
    if parent := _parent(file):
        parsed.facts["selects_by"] = tuned_metric(file.names(f"../{parent}/metrics/"), file.names("metrics/"))
    for number, (word, status) in enumerate(STATUSES.items(), 1):
        if isinstance(meta, dict) and meta.get("status") in (number, word):
            parsed.events.append(Event("status", file.source(line), word, status))
    if not parsed.events:
        parsed.problems.append(file.problem("bad-line", "expected a status from 1 to 5", line))
    if file.sibling(f"tags/{OPTUNA_TAG}").exists:
        tags = {name: file.sibling(f"tags/{name}") for name in ("state", "direction")}
        texts = {name: tag.text().strip() for name, tag in tags.items() if tag.exists}
        parsed.extend(optuna_trial(texts, file.names("metrics/"), tags["state"].source()))
    return parsed


def _read_metric(file: InputFile, metric: str) -> ParseResult:
    parsed, points, last_step = ParseResult(), Points(), 0.0
    for block, first_line in file.blocks():
        for number, line in enumerate(block.split(b"\n"), first_line):
            point = _point(line)
            # A step that lost its last digits would pass for a restart.
            if point and (block.endswith(b"\n") or point[2] >= last_step):
                time_ms, value, last_step = point
                points.add(number, last_step, {metric: value}, time=time_ms / 1000)
            elif line.strip():
                message = "expected a time in milliseconds, a value and a step"
                parsed.problems.append(file.problem("bad-line", message, number))
    parsed.rows = list(map(numbered_if_stepless, points.take_rows(zoned=True)))
    return parsed


def _point(line: bytes) -> tuple[float, float, float] | None:
    """`1727977550642 28.6 0`. Before 1.0 there is no step, and since 3.0 a dataset may follow."""
    try:
        time_ms, value, *rest = line.split(maxsplit=3)
        return float(int(time_ms)), float(value), float(int(rest[0]) if rest else 0)
    except (ValueError, OverflowError):
        return None


READER = Reader("mlflow", ("*",), _recognise, read=_read)
