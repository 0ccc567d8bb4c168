"""Synthetic files that look like one run's and are several, or the other way round."""

import io
import json

import numpy as np

import sitegen as api
from tests.analysis.trees import table
from tests.report.builders import events_of
from tests.support import write_tree


def names(folder, files):
    runs = api.load(write_tree(folder, files)).runs
    return sorted(zip(runs.group, runs.run, strict=True))


def run_names(folder, files):
    return [run for _, run in names(folder, files)]


def test_the_trials_inside_each_models_results_are_no_history(tmp_path):
    def results(f1):
        trials = [{"lr": lr, "epochs": 3, "dev_macro_f1": f1 + lr} for lr in (0.01, 0.02, 0.03)]
        return json.dumps({"accuracy": f1 + 0.1, "macro_f1": f1, "hyperparameter_search": trials})

    files = {"crf_results.json": results(0.51), "roberta_results.json": results(0.63)}
    assert run_names(tmp_path, files) == ["crf_results", "roberta_results"]
    assert api.load(tmp_path).series.empty


def test_each_classification_report_in_a_folder_is_a_run(tmp_path):
    def report(value):
        rows = (f"{name},{value},{value},{value},70\n" for name in ("0", "accuracy", "macro avg"))
        return ",precision,recall,f1-score,support\n" + "".join(rows)

    files = {"reports/plain.csv": report(0.61), "reports/hybrid.csv": report(0.83)}
    assert run_names(tmp_path, files) == ["hybrid", "plain"]


def test_mean_is_a_method_if_it_is_no_mean_of_the_others(tmp_path):
    def document(mean):
        results = {"concat": 0.669, "mean": mean, "gated": 0.659}
        return {
            "fusion.json": json.dumps({"results": {name: {"dev_auc": own} for name, own in results.items()}})
        }

    assert run_names(tmp_path / "a", document(0.644)) == ["concat", "gated", "mean"]
    assert run_names(tmp_path / "b", document(0.664)) == ["concat", "gated"]


def test_numbered_experiments_each_keep_their_own_comparison(tmp_path):
    def document(*models):
        return json.dumps({name: {"dev_auc": 0.6 + len(name) / 101} for name in models})

    files = {"exp3.json": document("resnet50", "vit"), "exp4.json": document("roberta", "distilbert")}
    assert [group for group, _ in names(tmp_path, files)] == ["exp3", "exp3", "exp4", "exp4"]


def test_results_for_each_output_beside_a_history_are_one_runs(tmp_path):
    tested = {name: {"psnr": value} for name, value in [("i1", 27.9), ("i2", 24.9)]}
    files = {
        "staged_history.json": json.dumps(
            {"train_losses": {"total": [0.3, 0.2, 0.1]}, "test_metrics": tested}
        ),
        "plain_history.json": json.dumps({"train_losses": [0.4, 0.2, 0.15], "test_psnr": 23.5}),
    }
    assert run_names(tmp_path, files) == ["plain_history", "staged_history"]


def test_the_episodes_of_an_evaluation_are_no_rivals(tmp_path):
    files = {f"dqn/episode_{n}_metrics.json": json.dumps({"total_reward": n + 0.5}) for n in (1, 2, 3)}
    assert run_names(tmp_path, files) == ["dqn"]


def test_a_model_that_only_two_tables_list_is_one_run(tmp_path):
    rows = {"Baseline": 0.9299, "exp3": 0.9272, "exp4": 0.9284}
    files = {
        f"{name}.json": json.dumps({"iou": rows[name], "losses": [0.5, 0.3, 0.2]})
        for name in ("exp3", "exp4")
    }
    files["exp_log.json"] = json.dumps([{"name": name, "iou": iou} for name, iou in rows.items()])
    files["metrics.txt"] = "Experiment   IoU\n" + "".join(f"{name}   {iou}\n" for name, iou in rows.items())
    assert run_names(tmp_path, files) == ["Baseline", "exp3", "exp4"]


def test_dated_logs_are_no_copies_of_a_neighbouring_folders_tables(tmp_path):
    def log(level):
        return "".join(f"Epoch {n} loss {level / n:.3f}\n" for n in range(1, 6))

    files = {"one/det_20230603_192021.log": log(2), "one/pose_20230603_222429.log": log(5)}
    files["two/metrics.csv"] = table(accuracy=[0.1, 0.2])
    assert len(run_names(tmp_path, files)) == 3


def test_the_logs_of_a_training_and_of_its_test_are_one_run(tmp_path):
    files = {}
    for run in "ab":
        files[f"{run}/train_log/metrics.csv"] = table(loss=[2, 1])
        files[f"{run}/test_log/results.json"] = json.dumps({"mIoU": 51.3})
    assert run_names(tmp_path, files) == ["a", "b"]


def test_evaluations_that_each_training_writes_over_are_the_last_ones(tmp_path):
    saved = io.BytesIO()
    np.savez(saved, timesteps=[1, 2], results=[[3.0], [8.0]])
    files = {"dqn/evaluations.npz": saved.getvalue()}
    for number, rewards in [(1, [1, 2]), (2, [3, 8])]:
        points = [(step, "eval/mean_reward", reward) for step, reward in enumerate(rewards, 1)]
        files[f"dqn/DQN_{number}/events.out.tfevents.170000000{number}.vm.1.0"] = events_of(points)
    assert run_names(tmp_path, files) == ["DQN_1", "DQN_2"]
