"""What people log to MLflow, and what the report makes of it. All stores are synthetic."""

import shutil
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from tests.analysis.trees import statuses, summary, verdict
from tests.readers.contract import SAMPLES
from tests.report.builders import load, tree_of


def tracked(name, metrics, tags=(), experiment=1):
    """A run's files. A metric is one value, or a list of steps and values."""
    folder = f"mlruns/{experiment}/{sha256(name.encode()).hexdigest()[:32]}"
    files = {
        f"mlruns/{experiment}/meta.yaml": f"artifact_location: x\nname: exp{experiment}\n",
        f"{folder}/meta.yaml": f"artifact_uri: x\nrun_name: {name}\nstatus: 3\n",
    }
    for metric, logged in metrics.items():
        points = enumerate(logged if isinstance(logged, list) else [(0, logged)])
        lines = (f"{1_700_000_000_000 + at * 1000} {value} {step}\n" for at, (step, value) in points)
        files[f"{folder}/metrics/{metric}"] = "".join(lines)
    return files | {f"{folder}/tags/{tag}": text for tag, text in dict(tags).items()}


def trial(number, value, state="COMPLETE", direction="MINIMIZE"):
    tags = {"number": str(number), "state": state, "direction": direction, "datetime_complete": "2026-03-02"}
    return tracked(f"t{number}", {"value": value}, tags | {"lr_distribution": "FloatDistribution()"})


@pytest.mark.parametrize("prefix", ["", "StudyDirection."])
def test_optunas_tags_prune_and_direct_and_are_no_settings(tmp_path, prefix):
    files = {}
    for number, (value, state) in enumerate([(0.5, "COMPLETE"), (0.3, "COMPLETE"), (0.1, "PRUNED")]):
        files |= trial(number, value, state, f"{prefix}MINIMIZE")
    assert statuses(tmp_path, files) == {"t0": "completed", "t1": "completed", "t2": "pruned"}
    text = summary(tmp_path, files)
    assert "`t1` leads on `value` with 0.3" in text and "tags." not in text


def test_a_tag_called_state_is_the_users_own_without_optuna(tmp_path):
    [run] = tree_of(tmp_path, tracked("a", {"acc": 0.5}, {"state": "PRUNED"})).runs
    assert (run.status, run.params) == ("completed", {"tags.state": "PRUNED"})


def test_points_without_a_step_keep_their_order(tmp_path):
    [run] = tree_of(tmp_path, tracked("a", {"val_acc": [(0, 0.5), (0, 0.7), (0, 0.6)]})).runs
    axis = run.curves["val_acc"].axis
    assert (axis.unit, axis.step.tolist(), run.summaries["val_acc"].best_step) == ("row", [1, 2, 3], 2)


def test_a_database_gives_the_same(tmp_path):
    path = shutil.copyfile(next((SAMPLES / "mlflow-database").glob("*.db")), tmp_path / "mlflow.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE OR IGNORE metrics SET step = 0")
        for tag in ("datetime_complete", "x"), ("state", "PRUNED"):
            database.execute("INSERT INTO tags (key, value, run_uuid) SELECT ?, ?, run_uuid FROM runs", tag)
    runs = load(tmp_path).runs
    assert {run.status for run in runs} <= {"pruned", "diverged"}
    assert not any("tags.state" in run.params for run in runs)
    assert {curve.axis.unit for run in runs for curve in run.series if len(curve.value) > 1} == {"row"}


def test_runs_with_ids_of_their_own_are_never_copies(tmp_path):
    files = {}
    for experiment in (1, 2):
        for name, accuracy in ("a", 0.7312457), ("b", 0.8123491):
            files |= tracked(
                f"{name}{experiment}", {"acc": accuracy, "loss": 1.01 - accuracy}, (), experiment
            )
    tree = tree_of(tmp_path, files | {"notes/metrics.csv": "epoch,loss\n1,0.5\n2,0.4\n"})
    assert len(tree.runs) == 5 and not tree.problems


@pytest.mark.parametrize("name", ["fold_{}_auc", "val_acc_fold{}", "f1_class_{}", "fold{}/val_acc", "f1_{}"])
def test_results_for_each_fold_or_class_rank_by_their_mean(tmp_path, name):
    files = {}
    for run, values in ("lucky", (0.9, 0.5, 0.4)), ("steady", (0.8, 0.7, 0.9)):
        files |= tracked(run, {name.format(at): value for at, value in enumerate(values)})
    opening = f"steady leads on the mean of the 3 results {name.format('*')} with 0.8, 0.2 ahead"
    assert verdict(tmp_path, files).startswith(opening)


@pytest.mark.parametrize("whole", ["oof_auc", "mean_cv_auc", "best_cv_score"])
def test_a_result_for_all_folds_comes_before_their_mean(tmp_path, whole):
    files = {}
    for run, value in ("a", 0.6), ("b", 0.8):
        files |= tracked(run, {f"fold{at}_auc": 0.5 + at / 10 for at in range(3)} | {whole: value})
    assert verdict(tmp_path, files).startswith(f"b leads on {whole} with 0.8")


def test_cutoffs_are_no_parts(tmp_path):
    files = {}
    for run, value in ("a", 0.6), ("b", 0.7):
        files |= tracked(run, {f"val_top{at}": value + at / 100 for at in (1, 2, 3)})
    assert verdict(tmp_path, files).startswith("b leads on val_top1 with 0.71")


def test_a_folder_named_by_a_runs_id_is_that_runs(tmp_path):
    files = tracked("a", {"val_acc": [(1, 0.5), (2, 0.6)]})
    run_id = next(name.split("/")[2] for name in files if "metrics" in name)
    [run] = tree_of(tmp_path, files | {f"out/{run_id}/results.json": '{"test_acc": 0.7}'}).runs
    assert (run.name, [score.value for score in run.scores]) == ("a", [0.7])


def test_a_setting_in_a_models_text_ends_at_its_bracket(tmp_path):
    [run] = tree_of(tmp_path, tracked("Forest(depth=3)", {"acc": 0.5})).runs
    assert run.params == {"depth": 3}


@pytest.mark.parametrize(
    ("parts", "ranked_by"),
    [
        ("climb golf punch walk", "the mean of the 4 peaks of test_acc_*"),
        ("climb golf punch mean", "best test_acc_mean"),
    ],
)
def test_curves_for_each_class_rank_by_their_mean(tmp_path, parts, ranked_by):
    files = {}
    for run, value in ("a", 0.6), ("b", 0.7):
        files |= tracked(run, {f"test_acc_{part}": [(1, 0.1), (2, value)] for part in parts.split()})
    assert verdict(tmp_path, files).startswith(f"b leads on {ranked_by} with 0.7")


def test_the_id_that_tells_namesakes_apart_is_no_part_of_a_setting(tmp_path):
    files = {}
    for folder in "ab":
        files |= {
            name: text.replace(f"run_name: {folder}", "run_name: lr=0.1")
            for name, text in tracked(folder, {"acc": 0.5}).items()
        }
    assert [run.params for run in tree_of(tmp_path, files).runs] == [{"lr": 0.1}] * 2


def test_a_parent_that_is_left_out_gets_one_notice(tmp_path):
    files = tracked("search", {"best_cv_score": 0.9, "training_score": 1})
    parent = next(name.split("/")[2] for name in files if "metrics" in name)
    for name in "ab":
        files |= tracked(name, {"mean_test_score": 0.8}, {"mlflow.parentRunId": parent})
    assert [problem.code for problem in tree_of(tmp_path, files).problems] == ["no-run"]
