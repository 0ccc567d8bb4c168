"""What `sitegen summary --fail-on-regression` lets through, and what it stops."""

import json
import math

import pytest
from typer.testing import CliRunner

from sitegen.cli import application
from sitegen.errors import SitegenError
from tests.analysis.trees import runs, seeds, table
from tests.support import write_tree


def gate(tmp_path, before, after, *export_flags, edit=lambda report: report):
    """Whether the gate passed, and the summary."""
    export = ["export", str(write_tree(tmp_path / "before", before)), "-o", str(tmp_path / "out")]
    assert CliRunner().invoke(application(), [*export, *export_flags]).exit_code == 0
    baseline = tmp_path / "out/report.json"
    baseline.write_text(json.dumps(edit(json.loads(baseline.read_text()))))
    summary = ["summary", str(write_tree(tmp_path / "after", after)), "--baseline", str(baseline)]
    done = CliRunner().invoke(application(), [*summary, "--fail-on-regression"])
    assert done.exception is None or type(done.exception) is SitegenError
    return done.exit_code == 0, done.stdout


def scored(value):
    return {"a/test_results.json": json.dumps({"accuracy": value})}


CURVE = [0.1, 0.5, 0.7, 0.8, 0.9, 0.9]
GOOD = {"a/m.csv": table(loss=[6, 5, 4, 3, 2, 1], val_acc=CURVE)}
OTHER, CONFIG = runs(b=CURVE), {"a/config.yaml": "lr: 0.1\n"}
STOPPED = {
    "a lost curve": (GOOD, runs("loss", a=[6, 5, 4, 3, 2, 1]), "best `val_acc` was 0.9, and is gone"),
    "a table that is only its header": (GOOD | OTHER, {"a/m.csv": "step,loss,val_acc\n"} | OTHER, "is gone"),
    "an empty table": (GOOD | OTHER, {"a/m.csv": ""} | OTHER, "is gone"),
    "only its config is left": (GOOD | OTHER | CONFIG, OTHER | CONFIG, "`a` lost its results"),
    "lost scores": (GOOD | scored(0.8), GOOD, "was 0.8, and is gone"),
    "a NaN score": (GOOD | scored(0.8), GOOD | scored(math.nan), "was 0.8, and is now NaN"),
    "a collapse": (runs(a=CURVE), runs(a=[*CURVE, 0.1]), "now collapses: `val_acc` ends at 0.1"),
    "a validation that ends as NaN": (runs(a=CURVE), runs(a=[*CURVE, "nan"]), "ends at NaN"),
    "a divergence": (GOOD, {"a/m.csv": table(loss=[6, 5, 4, 3, 2, "nan"], val_acc=CURVE)}, "now diverged"),
    "worse seeds": (
        seeds("a", 0.90, 0.91, 0.92),
        seeds("a", 0.80, 0.81, 0.82),
        "from 0.9100 to 0.8100, more than the spread over seeds explains",
    ),
}


@pytest.mark.parametrize("case", STOPPED)
def test_it_fails_with_its_reason(tmp_path, case):
    before, after, reason = STOPPED[case]
    has_passed, text = gate(tmp_path, before, after)
    assert not has_passed and "**1 regression**" in text and reason in text


def test_seeds_that_are_too_close_to_call_are_no_regression(tmp_path):
    before, after = (0.90, 0.86, 0.88), (0.85, 0.89, 0.86)
    assert gate(tmp_path / "1", seeds("a", *before), seeds("a", *after))[0]
    both = seeds("a", *before) | seeds("b", *after)
    assert "too close to call" in gate(tmp_path / "2", both, both)[1]


def test_an_old_collapse_is_no_regression(tmp_path):
    assert gate(tmp_path, runs(a=[*CURVE, 0.1]), runs(a=[*CURVE, 0.1]))[0]


def test_only_runs_that_were_compared_are_counted(tmp_path):
    before = runs(kept=CURVE, busy=CURVE, gone=CURVE)
    after = runs(kept=CURVE, busy=CURVE[:2], added=CURVE) | {"busy/status.txt": "running"}
    has_passed, text = gate(tmp_path, before, after)
    assert has_passed
    assert "baseline, in 1 run. Not compared: `busy`. New: `added`. Missing: `gone`." in text


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_run_that_the_baselines_redaction_renamed_is_compared(tmp_path, has_ids):
    def tree(best):
        return runs(**{"kowalski-1": [0, best], "b": CURVE}) | {
            "kowalski-1/config.yaml": "data: /home/kowalski/x\n"
        }

    def edit(report):
        assert "kowalski" not in json.dumps(report)
        return report if has_ids else report | {"runs": [run | {"id": ""} for run in report["runs"]]}

    has_passed, text = gate(tmp_path, tree(0.9), tree(0.5), "--redact", edit=edit)
    assert not has_passed and "`kowalski-1` is worse" in text


def test_so_is_one_that_only_an_earlier_release_took_for_a_persons(tmp_path):
    def as_then(report):
        return report | {
            "runs": [
                run | {"id": "", "run": run["run"].replace("yolov8", "user-be")} for run in report["runs"]
            ]
        }

    before, after = runs(yolov8_640=[0, 0.9], b=CURVE), runs(yolov8_640=[0, 0.5], b=CURVE)
    has_passed, text = gate(tmp_path, before, after, edit=as_then)
    assert not has_passed and "`yolov8_640` is worse" in text


def test_a_run_that_is_ranked_by_its_last_test_is_compared_by_it(tmp_path):
    others = {f"{run}/test_results.json": json.dumps({"accuracy": 0.5}) for run in "bc"}
    before, after = (others | runs("test_accuracy", a=[0.1, 0.9, last]) for last in (0.85, 0.75))
    has_passed, summary = gate(tmp_path, before, after)
    assert "| 0.75 | −0.1000 |" in summary
    assert not has_passed
