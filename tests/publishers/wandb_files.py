"""Reads back what the real client wrote offline. Its format is private, so the tests pin its version."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

from wandb.proto.wandb_internal_pb2 import Record

BLOCK_BYTES, HEADER_BYTES = 32768, 7
WHOLE, LAST = 1, 4


@dataclass
class SavedRun:
    folder: Path
    about: object = None
    config: dict = field(default_factory=dict)
    summary: dict = field(default_factory=dict)
    history: list = field(default_factory=list)
    step_metrics: dict = field(default_factory=dict)
    artifacts: dict = field(default_factory=dict)  # the bytes of each file, by artifact and name

    def curve(self, name):
        return [(row["update"], row[name]) for row in self.history if name in row]

    def table(self, name):
        (path,) = (self.folder / "files/media/table").glob(f"{name}_*.table.json")
        table = json.loads(path.read_text())
        return [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]


def offline(folder):
    """The environment that keeps the client off the network, and all its files in `folder`."""
    folder.mkdir()
    folders = ("WANDB_DIR", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_ARTIFACT_DIR")
    return {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", **dict.fromkeys(folders, str(folder))}


def saved_runs(folder):
    """In the order in which they began."""
    runs = [_read(path) for path in folder.glob("wandb/offline-run-*/run-*.wandb")]
    return sorted(runs, key=lambda run: run.about.start_time.ToNanoseconds())


def _read(path):
    run = SavedRun(path.parent)
    for record in _records(path.read_bytes()):
        kind = record.WhichOneof("record_type")
        if kind == "run":
            run.about = record.run
        elif kind == "config":
            run.config |= _values(record.config.update)
        elif kind == "summary":
            run.summary |= _values(record.summary.update)
        elif kind == "history":
            run.history.append(_values(record.history.item))
        elif kind == "metric":
            run.step_metrics[record.metric.glob_name or record.metric.name] = record.metric.step_metric
        elif kind == "artifact" and record.artifact.type == "logs":
            entries = record.artifact.manifest.contents
            run.artifacts[record.artifact.name] = {
                one.path: Path(one.local_path).read_bytes() for one in entries
            }
    return run


def _values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def _records(data):
    at, pieces = HEADER_BYTES, b""
    while at + HEADER_BYTES <= len(data):
        if (room := BLOCK_BYTES - at % BLOCK_BYTES) < HEADER_BYTES:
            at += room
            continue
        _, length, kind = struct.unpack_from("<IHB", data, at)
        pieces += data[at + HEADER_BYTES : at + HEADER_BYTES + length]
        at += HEADER_BYTES + length
        if kind in (WHOLE, LAST):
            yield Record.FromString(pieces)
            pieces = b""
