"""Optuna, MLflow, W&B and trackio, against what each tool's own API says about the same files."""

import json
import math
import shutil
import sys
from collections import Counter

import numpy as np
import pytest

from tests.readers.contract import SAMPLES
from tests.report.builders import load, names, tree_of
from tests.support import REPOSITORY, write_tree

ANSWERS = json.loads((REPOSITORY / "tests/readers/store_answers.json").read_text())
SWEEP = ANSWERS["optuna"]["sweep"]
STATUSES = {"COMPLETE": "completed", "PRUNED": "pruned", "FAIL": "failed", "RUNNING": "running"}
STATUSES |= {"WAITING": "pending", "FINISHED": "completed", "FAILED": "failed", "KILLED": "interrupted"}


def runs_of(path):
    tree = load(path)
    assert [problem for problem in tree.problems if problem.severity != "notice"] == []
    return {f"{run.key.group}/{run.name}".removeprefix("default/"): run for run in tree.runs}


def curve(run, metric):
    if metric not in run.curves:
        return []
    series = run.curves[metric]
    return np.column_stack([series.axis.step, series.value]).tolist()


def scores(run):
    return {score.metric: score.value for score in run.scores}


def copied(root, *samples):
    for sample in samples:
        shutil.copytree(SAMPLES / sample, root, dirs_exist_ok=True)
    return root


@pytest.mark.parametrize("store", ["optuna", "optuna-journal"])
def test_optuna_trials_are_as_optuna_gives_them(store):
    runs = runs_of(SAMPLES / store)
    for study, objectives in (("sweep", ["value"]), ("sizes", ["regret", "megabytes"])):
        for number, trial in enumerate(ANSWERS[store][study]):
            run = runs.pop(f"{study}/trial_{number}")
            assert (run.status, run.params) == (STATUSES[trial["state"]], trial["params"])
            assert curve(run, "intermediate_value") == trial["reports"]
            values = [scores(run)[name] for name in objectives if name in scores(run)]
            assert values == (trial["values"] if trial["state"] == "COMPLETE" else [])
    assert not runs  # the study that was deleted


def test_mlflow_runs_are_as_its_client_gives_them():
    runs = {run.name: run for run in runs_of(SAMPLES / "mlflow-database").values()}
    assert set(ANSWERS["mlflow-database"]) - set(runs) == {"study"} and "deleted" not in runs
    for name, run in runs.items():
        answer = ANSWERS["mlflow-database"][name]
        assert (run.id, run.status) == (answer["id"], STATUSES[answer["status"]])
        assert {key: str(run.params[key]) for key in answer["params"]} == answer["params"]
        assert set(run.curves) == {metric for metric in answer["curves"] if "system/" not in metric}
        for metric in run.curves:
            expected = np.array(answer["curves"][metric])
            expected[np.abs(expected) == sys.float_info.max] *= math.inf
            np.testing.assert_array_equal(curve(run, metric), expected)
    [gpu] = runs["overflow"].gpus
    assert gpu.fields["utilization_pct"].tolist() == [90, 91, 92, 93, 94]
    assert gpu.fields["memory_used_mib"] == pytest.approx(1000)


@pytest.mark.parametrize("store", ["trackio", "trackio-inbox"])
def test_trackio_runs_are_as_its_storage_gives_them(store):
    runs = runs_of(SAMPLES / store)
    assert set(runs) == {f"grid/{name}" for name in ANSWERS["trackio"]}
    for (name, rows), trial in zip(ANSWERS["trackio"].items(), SWEEP, strict=False):
        run = runs[f"grid/{name}"]
        assert run.params == trial["params"]
        for metric in ("loss", "val_acc"):
            np.testing.assert_array_equal(
                curve(run, metric), [[row["step"], float(row[metric])] for row in rows]
            )
        assert set(run.gpus[0].fields["memory_used_mib"]) == {2048}


def test_offline_wandb_runs_have_what_was_logged():
    runs = runs_of(SAMPLES / "wandb")
    for number, trial in enumerate(SWEEP[:3]):
        run = runs[f"sweep/try-{number}"]
        assert (run.status, run.params) == (STATUSES[trial["state"]], trial["params"])
        assert curve(run, "val_acc") == trial["reports"]


def test_a_resumed_wandb_run_is_one_run():
    run = runs_of(SAMPLES / "wandb")["long/twice"]
    assert [attempt.ending.status for attempt in run.attempts] == ["failed", "completed"]
    assert run.params == {"net.depth": 2, "late": True} and scores(run) == {"test_acc": 0.75}
    assert set(run.curves) == {"loss", "grad/norm", "fitness"}
    assert curve(run, "fitness") == [[epoch, epoch / 10] for epoch in range(6)]
    assert [step for step, _ in curve(run, "loss")] == [0, 2, 4, 6, 8, 10]
    assert not run.curves["loss"].axis.superseded.any()


def test_a_wandb_run_without_its_run_file_stays_with_its_neighbours(tmp_path):
    shutil.copytree(
        SAMPLES / "wandb", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*resumed*")
    )
    write_tree(tmp_path, {"wandb/run-20260302_100000-abcd1234/files/wandb-summary.json": '{"val_acc": 0.9}'})
    assert scores(runs_of(tmp_path)["sweep/abcd1234"]) == {"val_acc": 0.9}


def test_optunas_table_gives_the_trials_of_its_study():
    runs = runs_of(SAMPLES / "optuna-table")
    assert len(runs) == len(SWEEP)
    for run, trial in zip(runs.values(), SWEEP, strict=True):
        assert run.status == STATUSES[trial["state"]]
        assert run.params == {name: value for name, value in trial["params"].items() if value is not None}
        assert scores(run).get("value") == (trial["values"][0] if run.status == "completed" else None)


def test_mlflows_table_has_no_row_for_the_parent():
    runs = runs_of(SAMPLES / "mlflow-table")
    assert [scores(run)["val_acc"] for run in runs.values()] == [trial["reports"][-1][1] for trial in SWEEP]


def test_mlflows_download_is_split_into_settings_and_results():
    runs = runs_of(SAMPLES / "mlflow-download")
    run = runs["calm-fox-12"]
    assert run.params == {"batch_size": 32, "lr": 0.003, "stage": "training"}
    assert scores(run) == {"train_loss": -0.41, "val_acc": 0.991}
    assert (run.status, run.attempts[0].ended - run.attempts[0].started) == ("completed", 432)
    assert runs["shy-owl-7"].status == "failed"


def test_a_setting_between_semicolons_has_a_decimal_comma_though_a_duration_has_a_point(tmp_path):
    header = "Run ID;Name;Source Type;Status;Duration;lr;val_acc\n"
    (tmp_path / "runs.csv").write_text(f"{header}0a1b;fox;LOCAL;FINISHED;7.2min;0,003;0,99\n")
    assert runs_of(tmp_path)["fox"].params == {"lr": 0.003}


def test_wandbs_table_is_split_into_settings_and_results():
    run = runs_of(SAMPLES / "wandb-table")["sweep-k3x9a1bq/calm-sweep-3"]
    assert run.params == {"batch_size": 64, "epochs": 10, "lr": 0.01, "optimizer": "adam"}
    assert scores(run) == {"acc": 0.93, "fitness": 12.5, "val_loss": 0.21}


def test_rays_table_is_read_unless_the_trials_lie_beside_it(tmp_path):
    run = runs_of(copied(tmp_path, "ray-table"))["de9e9_00001"]
    assert (run.params, scores(run)) == ({"lr": 0.01, "net.width": 128}, {"loss": 0.31, "accuracy": 0.91})
    assert len(tree_of(tmp_path, {"train_de9e9_00000_0_lr=0.001/m.csv": "step,loss\n1,0.42\n"}).runs) == 1


def test_rays_pickled_search_is_no_problem(tmp_path):
    write_tree(copied(tmp_path, "ray-table"), {"basic-variant-state-2026-03-02.json": bytes(range(1, 30))})
    assert len(runs_of(tmp_path)) == 3


def test_a_table_saved_with_decimal_commas_gives_the_same(tmp_path):
    text = "number;value;params_lr;params_widths;state\n0;0,5;1,5e-05;a,b;COMPLETE\n1;0,25;0,1;c;COMPLETE\n"
    run = tree_of(tmp_path, {"trials.csv": text}).runs[0]
    assert (run.params, scores(run)) == ({"lr": 1.5e-05, "widths": "a,b"}, {"value": 0.5})


def test_a_bad_row_of_a_table_costs_only_that_row(tmp_path):
    rows = [
        "number,value,params_lr,state",
        "0,0.5,0.1,COMPLETE",
        "1,0.2",
        "2,high,0.3,COMPLETE",
        "3,1,1,DONE",
    ]
    tree = tree_of(tmp_path, {"trials.csv": "\n".join(rows)})
    assert [run.name for run in tree.runs] == ["trial_0", "trial_2", "trial_3"]
    assert [problem.source.line for problem in tree.problems] == [3, 4, 5]


def test_a_trial_in_several_stores_is_one_run(tmp_path):
    stores = ["optuna", "optuna-table", "mlflow-database", "mlflow-table", "wandb", "trackio"]
    tree = load(copied(tmp_path, *stores))
    groups = Counter(run.key.group for run in tree.runs)
    assert groups == {"sweep": len(SWEEP), "sizes": 6, "odd": 1, "long": 1}
    sweep = [run for run in tree.runs if run.key.group == "sweep"]
    assert [run.status for run in sweep] == [STATUSES[trial["state"]] for trial in SWEEP]
    assert len(sweep[0].files) == len(stores) and curve(sweep[0], "val_acc") == SWEEP[0]["reports"]
    assert {len(run.attempts) for run in sweep} == {1}


def test_trials_that_share_only_round_numbers_stay_apart(tmp_path):
    files = {
        "a/trials.csv": "number,value,params_lr,state\n0,0.95,0.1,COMPLETE\n",
        "b/search.csv": "run_id,status,metrics.acc,params.lr\nabc,FINISHED,0.95,0.1\n",
    }
    assert len(names(load(write_tree(tmp_path, files)))) == 2
