"""Synthetic folders in the form of Sacred's FileStorageObserver."""

import json

from tests.analysis.trees import report_of
from tests.report.builders import live_steps, tree_of
from tests.support import write_tree


def folder(number, status, **files):
    run = {"artifacts": [], "command": "main", "experiment": {}, "result": None, "status": status}
    tables = {"run": run, "config": {"lr": number / 10}, "metrics": {}, **files}
    printed = "".join(f"epoch {epoch} loss={1 / epoch:.3f}\n" for epoch in (1, 2, 3))
    own = {f"sacred/{number}/{name}.json": json.dumps(table, indent=2) for name, table in tables.items()}
    return own | {f"sacred/{number}/cout.txt": printed}


def test_each_folder_is_one_run_with_its_status(tmp_path):
    files = {}
    for number, status in enumerate(["COMPLETED", "INTERRUPTED", "RUNNING"], 1):
        files |= folder(number, status, metrics={"val.acc": {"steps": [5, 10], "values": [0.1, 1 / number]}})
    report = report_of(write_tree(tmp_path, files))
    statuses = {run["run"]: run["status"] for run in report["runs"]}
    assert statuses == {"1": "completed", "2": "interrupted", "3": "unknown"}
    assert report["groups"][0]["ranking"][0]["runs"] == ["1"] and not report["problems"]


def test_lists_in_info_have_their_own_steps(tmp_path):
    values = [{"py/object": "numpy.float64", "value": 2.5}, 3.5]
    info = {"test_return_mean": values, "test_return_mean_T": [252, 20434]}
    [run] = tree_of(tmp_path, folder(1, "COMPLETED", info=info)).runs
    assert live_steps(run, "test_return_mean") == [252, 20434] and "test_return_mean_T" not in run.summaries


def test_a_failure_has_the_cause_that_its_traceback_gives(tmp_path):
    files = folder(1, "FAILED")
    trace = ["Traceback (most recent call last):\n", "ValueError: no such layer\n"]
    trace += ["\nDuring handling of the above exception, another exception occurred:\n\n", "OSError: tee\n"]
    files["sacred/1/run.json"] = json.dumps(json.loads(files["sacred/1/run.json"]) | {"fail_trace": trace})
    [failure] = report_of(write_tree(tmp_path, files))["findings"]
    assert "ValueError: no such layer" in failure["text"]
