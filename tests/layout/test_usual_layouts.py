"""Which runs there are in the usual layouts, also where all of them crashed."""

import json

import pytest

from tests.analysis.trees import epochs, report_of, statuses, table, verdict
from tests.support import write_tree

OUT_OF_MEMORY = (
    'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n'
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
)


@pytest.mark.parametrize(
    ("logs", "names"),
    [
        (["slurm-10001.out", "slurm-10002.out"], ["slurm-10001", "slurm-10002"]),
        (["x/train.log", "y/train.log"], ["x", "y"]),
        (["logs/wide.log", "logs/deep.log", "logs/install.log"], ["wide", "deep"]),
    ],
)
def test_a_sweep_in_which_every_run_crashed_says_why(tmp_path, logs, names):
    assert statuses(tmp_path, dict.fromkeys(logs, OUT_OF_MEMORY)) == dict.fromkeys(names, "oom")


def test_a_group_of_crashes_is_listed_beside_one_that_trained(tmp_path):
    files = {"small/a/train.log": epochs(0.5, 0.6, 0.7), "big/wide/out.log": OUT_OF_MEMORY}
    assert statuses(tmp_path, files)["wide"] == "oom"


def test_a_crash_outside_training_is_no_run(tmp_path):
    crash = 'Traceback (most recent call last):\n  File "app.py", line 3\nKeyError: 7\n'
    assert list(statuses(tmp_path, {"a/train.log": epochs(0.5, 0.6, 0.7), "web/app.log": crash})) == ["a"]


def test_a_second_table_that_every_run_has_names_no_run(tmp_path):
    files = {}
    for run, reward in [("a", 3), ("b", 5)]:
        files[f"{run}/config.yaml"] = f"gamma: 0.{reward}\n"
        files[f"{run}/metrics.csv"] = table(mean_reward=[1, 2, reward], action_time=[0.1, 0.2, 0.1])
        files[f"{run}/metrics_reeval.csv"] = table(win_rate=[0.1, 0.2, reward / 9], action_time=[3, 1, 2])
    assert list(statuses(tmp_path, files)) == ["a", "b"]


def test_a_write_up_and_a_test_of_significance_are_no_runs(tmp_path):
    results = {"base": {"accuracy": 0.61}, "wide": {"accuracy": 0.71}}
    results["statistical_tests"] = {"accuracy": {"base": 0.61, "wide": 0.71, "p_value": 0.02}}
    files = {f"out/{run}/m.csv": table(loss=[3, 2, 1]) for run in ("base", "wide")}
    files["out/comparison/results.json"] = json.dumps(results)
    files["out/comparison/conclusion.txt"] = (
        "Model  Accuracy  F1\n-----\nP1: CNN  61.2  58.1\nP2: LSTM  70.9  66.4\n"
    )
    assert list(statuses(tmp_path, files)) == ["base", "wide"]


def test_numbered_folders_are_repeats_and_their_mean_is_no_run(tmp_path):
    files = {
        f"{run}/{repeat}/m.csv": table(val_acc=[0.1, result + shift])
        for run, result in [("gcn", 0.7), ("gin", 0.8)]
        for repeat, shift in [(0, 0.01), (1, 0.03), (2, 0.02), ("agg", 0.02)]
    }
    assert verdict(tmp_path, files).startswith("gin wins on best val_acc with 0.8200 ± 0.0100 over 3")


def test_nested_folders_of_settings_are_one_sweep(tmp_path):
    files = {
        f"svm/tfidf-{tfidf}/min_df-{least}/metrics.json": json.dumps({"accuracy": 0.7 + 0.1 * tfidf - least})
        for tfidf in (True, False)
        for least in (0.01, 0.05)
    }
    [*others, best, _] = report_of(write_tree(tmp_path, files))["runs"]
    assert (best["run"], best["params"], len(others)) == (
        "tfidf-True/min_df-0.01",
        {"tfidf": True, "min_df": 0.01},
        2,
    )
    assert {run["group"] for run in others} == {best["group"]}


def test_results_join_the_only_training_below_a_folder_of_their_name(tmp_path):
    files = {}
    for run, value in [("small", 0.712), ("large", 0.834)]:
        files[f"experiments/{run}/final_{run}_try/history.csv"] = table(val_acc=[0.5, 0.6])
        files[f"results/{run}/metrics.json"] = json.dumps({"test_accuracy": value})
    assert list(statuses(tmp_path, files)) == ["large", "small"]


def test_the_phases_of_each_training_stay_with_its_results(tmp_path):
    files = {}
    for run, value in [("small", 0.712), ("large", 0.834)]:
        files |= {
            f"{run}/history_{phase}.csv": table(val_acc=[0.5, value - less])
            for phase, less in [("head", 0.1), ("tuned", 0)]
        }
        files[f"{run}/metrics.json"] = json.dumps({"accuracy": value - 0.01})
    assert list(statuses(tmp_path, files)) == ["large", "small"]


def test_two_documents_of_histories_under_the_same_keys_keep_their_runs_apart(tmp_path):
    files = {
        f"{run}.json": json.dumps(
            {f"seed_{n}": {"train_loss": [0.9, 0.5], "val_acc": [0.1, result + n / 100]} for n in range(3)}
        )
        for run, result in [("base", 0.7), ("wide", 0.8)]
    }
    assert verdict(tmp_path, files).startswith("wide wins on best val_acc with 0.8100 ± 0.0100 over 3 seeds")


def test_a_folder_for_each_metric_holds_the_same_runs(tmp_path):
    files = {}
    for run, end in [("a", 0.6), ("b", 0.8)]:
        files[f"loss/{run}.csv"] = table(train=[3, 2, 1], val=[3, 2, 2 - end])
        files[f"accuracy/{run}.csv"] = table(train=[0.2, 0.7, 0.9], val=[0.2, 0.5, end])
    assert verdict(tmp_path, files).startswith("b leads on best val_accuracy with 0.8")
    assert list(statuses(tmp_path, files)) == ["a", "b"]
