"""Synthetic files that look like one run's and are several, or the other way round."""

import io
import json

import numpy as np

import sitegen as api
from tests.analysis.trees import findings, report_of, table, verdict
from tests.report.builders import events_of
from tests.support import sitegen, write_tree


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
        "staged_history.json": json.dumps({"train_losses": [0.3, 0.2, 0.1], "test_metrics": tested}),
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


def test_the_printed_tests_of_two_models_in_the_top_logs_folder_are_two_runs(tmp_path):
    files = {
        f"logs/log_{name}_test.txt": f"Test accuracy: {value}\n"
        for name, value in [("prithvi", 0.83), ("resnet", 0.84)]
    }
    assert run_names(tmp_path, files) == ["log_prithvi_test", "log_resnet_test"]


def test_a_models_own_file_meets_a_list_of_baselines_with_its_metrics(tmp_path):
    files = {
        "baseline_metrics.json": json.dumps(
            [{"model": "SVM", "accuracy": 0.77}, {"model": "XGBoost", "accuracy": 0.79}]
        ),
        "distilbert_metrics.json": json.dumps({"accuracy": 0.82}),
        "t5_metrics.json": json.dumps({"bertscore_f1": 0.86}),
    }
    assert verdict(tmp_path, files).startswith(
        "distilbert_metrics leads on accuracy with 0.82, 0.03 ahead of XGBoost"
    )


def test_the_searches_of_several_models_meet_though_their_settings_differ(tmp_path):
    files = {
        "nn_results.csv": "hidden_size,test_accuracy\n2,0.805\n4,0.892\n",
        "lstm_results.csv": "hidden_size,dropout,test_accuracy\n2,0.1,0.611\n4,0.2,0.923\n",
    }
    assert verdict(tmp_path, files).startswith("lstm_results_hidden_size-4")
    assert len({group for group, _ in names(tmp_path, {})}) == 1


def test_trials_that_each_have_a_seed_of_their_own_are_no_seeds(tmp_path):
    rows = "DQN,0.001,10,133.8\nDQN,0.003,11,172.1\nPPO,0.001,20,10.5\nPPO,0.003,21,164.7\n"
    text = verdict(tmp_path, {"all_results.csv": "algo,learning_rate,seed,mean_reward\n" + rows})
    assert text.startswith("DQN_seed11 leads on mean_reward with 172.1, 7.4 ahead of PPO_seed21")


def test_a_runs_own_config_outranks_that_of_the_search_above_it(tmp_path):
    files = {
        "exp/base/m.csv": table(val_acc=[0.1, 0.2]),
        "exp/learning_rate/params.json": '{"lr": 0.5, "bs": 8}',
    }
    for lr in (0.1, 0.01):
        files[f"exp/learning_rate/learning_rate_{lr}/params.json"] = json.dumps({"lr": lr})
        files[f"exp/learning_rate/learning_rate_{lr}/m.csv"] = table(val_acc=[0.1, 0.3 + lr])
    found = [run["params"] for run in report_of(write_tree(tmp_path, files))["runs"] if run["params"]]
    assert sorted((own["lr"], own["bs"]) for own in found) == [(0.01, 8), (0.1, 8)]


def test_a_copy_of_latest_run_is_known_by_its_debug_log(tmp_path):
    files = {}
    for folder in ("run-20250613_065217-0d4z9ygm", "run-20250614_065217-aaaa1111", "latest-run"):
        files[f"wandb/{folder}/files/wandb-summary.json"] = '{"val_acc": 0.91}'
    files["wandb/latest-run/logs/debug.log"] = (
        "Logging user logs to wandb/run-20250613_065217-0d4z9ygm/logs\n"
    )
    assert len(names(tmp_path, files)) == 2


def test_launches_that_print_their_metrics_in_another_order_are_told_apart(tmp_path):
    def launch(line):
        return "".join(f"Epoch {n}/3\n- Eval metrics : {line.format(1 / n, n / 4)}\n" for n in (1, 2, 3))

    log = launch("loss: {0:.3f} ; accuracy: {1:.3f}") + launch("accuracy: {1:.3f} ; loss: {0:.3f}")
    found = api.load(write_tree(tmp_path, {"a/train.log": log}))
    assert len(found.runs) == 2
    assert set(found.series.metric) == {"eval_loss", "eval_accuracy"}


def test_a_console_that_prints_before_the_first_tracked_step_is_no_restart(tmp_path):
    files = {
        "a/events.out.tfevents.1700000000.vm.1.0": events_of([(n, "loss", 900 / n) for n in range(201, 260)]),
        "a/output.log": "".join(f"step {n} loss {900 / (n or 1):.4f}\n" for n in (0, 210, 220, 250)),
    }
    assert not findings(tmp_path, files, "restart")


def test_every_column_that_changes_where_the_rounds_begin_again_parts_the_runs(tmp_path):
    blocks = [(shape, alpha, seed) for shape in ("line", "mesh") for alpha in (0.1, 100.0) for seed in (0, 1)]
    rows = "".join(
        f"{shape},{alpha},{seed},{n},0.{n}{seed}\n" for shape, alpha, seed in blocks for n in range(1, 6)
    )
    files = {"results.csv": "topology,alpha,seed,round,acc\n" + rows}
    assert len(names(tmp_path, files)) == 8
    assert not findings(tmp_path, files, "restart")


def test_a_stray_carriage_return_in_a_cell_costs_nothing(tmp_path):
    files = {"ablation_results.csv": b"exp,note,bleu\nbaseline,\r,23.81\nno_pos,\r,8.24\n"}
    assert verdict(tmp_path, files).startswith("baseline leads on BLEU")


def test_the_readme_at_the_top_introduces_the_summary(tmp_path):
    files = {"a/m.csv": table(loss=[2, 1]), "checkpoints/README.md": "Saved models.", "readme.md": "A study."}
    said = sitegen("summary", write_tree(tmp_path, files)).stdout
    assert said.index("A study.") < (said + "Saved models.").index("Saved models.")


def test_a_resume_on_another_host_is_no_other_run(tmp_path):
    parts = [("nodeA", range(1, 13)), ("nodeB", range(10, 21))]
    rows = (f"{model},{host},{n},{n / 30}\n" for model in ("cnn", "vgg") for host, own in parts for n in own)
    assert run_names(tmp_path, {"log.csv": "model,host,epoch,val_acc\n" + "".join(rows)}) == ["cnn", "vgg"]
