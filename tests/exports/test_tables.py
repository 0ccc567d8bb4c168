import json

import pandas as pd
import pytest

import sitegen as api
from tests.report.builders import EVENTS, events, gpu_log, marian, table
from tests.support import read_csv, read_report, sitegen, write_tree

FILES = {
    "g/=cmd/m.csv": "step,epoch,@loss\n1,0.5,0.1234567890123456\n2,1,nan\n3,1.5,-inf\n",
    "g/=cmd/config.json": json.dumps({"note": "+1+1", "shift": -1, "list": [1, "a"]}),
    "g/=cmd/-set.metrics": "1\n2\n",
    "g/marian/train.log": marian(),
    "g/marian/gpu.csv": gpu_log(),
    f"g/zoned/{EVENTS}": events(),
}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    tree = write_tree(tmp_path_factory.mktemp("tree"), FILES)
    sitegen("export", tree, "-o", tree / "tables")
    return tree


def test_text_is_never_a_formula_and_numbers_stay_numbers(tree):
    run, point, score = (read_csv(tree / f"tables/{name}.csv")[0] for name in ("runs", "series", "scores"))
    assert (run["run"], run["param.note"], point["metric"], score["dataset"]) == (
        "'=cmd",
        "'+1+1",
        "'@loss",
        "'-set",
    )
    assert (run["param.shift"], run["param.list"], run["best.valid/chrf"]) == ("-1", '[1, "a"]', "")


def test_points_are_written_as_logged(tree):
    rows = read_csv(tree / "tables/series.csv")
    assert [(row["epoch"], row["value"]) for row in rows[:3]] == [
        ("0.5", "0.1234567890123456"),
        ("1", "NaN"),
        ("1.5", "-inf"),
    ]
    last = {row["run"]: (row["epoch"], row["time"]) for row in rows}
    assert (last["marian"], last["zoned"]) == (("1", "2026-03-02T10:02:00"), ("", "2023-11-14T22:13:23Z"))
    assert read_report(tree / "tables")["runs"][0]["metrics"]["@loss"]["last"] is None


def test_load_gives_the_exported_tables_and_does_not_read_them_as_runs(tree):
    tables = api.load(tree)
    assert tables.runs.run.tolist() == ["=cmd", "marian", "zoned"]
    for name in ("runs", "series", "scores", "gpu"):
        written, loaded = pd.read_csv(tree / f"tables/{name}.csv"), getattr(tables, name)
        assert (list(written), len(written)) == (list(loaded), len(loaded))


def test_exported_tables_of_known_models_and_metrics_are_no_runs(tmp_path):
    results = {"cnn": 0.91, "mlp": 0.85, "svm": 0.8}
    write_tree(
        tmp_path, {f"g/{name}/results.json": json.dumps({"accuracy": own}) for name, own in results.items()}
    )
    sitegen("export", tmp_path, "-o", tmp_path / "tables")
    assert sitegen("scan", tmp_path).stdout.count("a table that sitegen exported") == 4


def test_only_leaves_no_trace_of_other_runs(tmp_path):
    write_tree(tmp_path, {"a/r/m.csv": table(), "hidden/r/m.csv": table() + "oops,x\n", "hidden/r/x.log": ""})
    write_tree(tmp_path, {"a/s/m.csv": table(), "hidden/s/m.csv": table()})
    sitegen("export", tmp_path, "-o", tmp_path / "out", "--only", "*/a", "--strict")
    assert [row["group"] for row in read_csv(tmp_path / "out/runs.csv")] == ["a", "a"]
    assert not any("hidden" in path.read_text() for path in (tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("files", "options", "code", "message"),
    [
        ({"r/m.csv": table(), "r/train.log": ""}, ["--strict"], 1, "r/train.log:1: the file is empty"),
        ({"poem.txt": "roses"}, [], 1, "no run found"),
        ({"r/m.csv": table()}, ["--only", "other"], 1, "no run matches"),
        ({"r/m.csv": table(), "sitegen.toml": "titel = 1"}, [], 2, "Did you mean"),
        ({}, [], 2, "does not exist"),
    ],
)
def test_a_failure_has_its_exit_code_and_writes_nothing(tmp_path, files, options, code, message):
    done = sitegen(
        "export", write_tree(tmp_path / "tree", files), "-o", tmp_path / "out", *options, code=code
    )
    assert message in done.stderr and not done.stdout and not (tmp_path / "out").exists()


def test_scan_says_how_many_lines_a_pattern_matched(tmp_path):
    config = "[[patterns]]\nregex = 'loss=(?P<loss>\\S+)'"
    write_tree(
        tmp_path, {"sitegen.toml": config, "a/x.log": "loss=1\n", "b/x.log": "cost=1\n", "c/y.txt": "hi"}
    )
    one, *none, _ = sitegen("scan", tmp_path).stdout.splitlines()
    assert "1 line matched" in one and ["0 lines matched" in line for line in none] == [True, True]
