"""Synthetic folders as people leave them, and the summary that their owner would expect."""

import json

import pytest

from tests.analysis.trees import report_of, summary, table, verdict
from tests.support import write_tree


def epochs(*accuracies, closing=""):
    lines = [f"Epoch {n} loss {1 / n:.3f}\nTest accuracy {value}\n" for n, value in enumerate(accuracies, 1)]
    return "".join(lines) + closing


def test_a_score_that_repeats_a_curve_leaves_no_run_out(tmp_path):
    files = {
        "small.log": epochs(0.61, 0.71, 0.771, closing="Metrics\nAccuracy: 0.771\n"),
        "wide.log": epochs(0.62, 0.72, 0.831, closing="Metrics\nAccuracy: 0.831\n"),
        "deep.log": epochs(0.63, 0.73, 0.868),
    }
    said = verdict(tmp_path, files)
    assert said.startswith("deep leads on accuracy with 0.868, 0.037 ahead of wide.")
    assert "For deep that is the last of several tests" in said


def test_top_1_on_the_test_set_comes_before_the_best_validation(tmp_path):
    files = {
        f"{run}/final_metrics.json": json.dumps({"best_val_acc": valid, "test_top1_acc": test})
        for run, valid, test in [("relu", 0.871, 0.852), ("gelu", 0.861, 0.874)]
    }
    assert verdict(tmp_path, files).startswith("gelu leads on test_top1_acc")


def test_the_settings_that_runs_are_named_after_are_the_columns(tmp_path):
    usual = {"always_save_checkpoint": False, "batch_size": 64, "epochs": 5, "lr": 0.1, "n_layer": 6}
    changes = {"base": {}, "depth2": {"n_layer": 2}, "big": {"batch_size": 128, "lr": 0.2, "epochs": 9}}
    files = {f"{run}/config.json": json.dumps(usual | own) for run, own in changes.items()}
    files |= {f"{run}/m.csv": table(val_loss=[3, 2 - n / 10]) for n, run in enumerate(changes)}
    assert "| Best `val_loss` | `n_layer` |" in summary(tmp_path, files)


def test_a_keras_history_goes_by_epoch(tmp_path):
    files = {
        f"{run}/history.json": json.dumps({"loss": [3, 2, 1], "val_loss": [3, best, 2.5]})
        for run, best in [("a", 1.5), ("b", 1.9)]
    }
    assert "is at epoch 2 of 3" in summary(tmp_path, files)


def test_lists_for_each_class_are_no_curves_and_each_ablation_is_a_group(tmp_path):
    ablations = {"act": ["relu", "elu"], "pos": ["on", "off"], "filters": ["50", "100"]}
    ablations |= {"frozen": ["glove", "wiki"], "tuned": ["glove", "wiki"]}
    files = {
        f"{folder}/{name}.json": json.dumps({"f1": [0.7, 0.8], "labels": ["no", "yes"], "acc": 0.71 + n / 9})
        for folder, names in ablations.items()
        for n, name in enumerate(names)
    }
    text = summary(tmp_path, files)
    assert text.count("`wiki` leads on `acc`") == 2
    assert text.count("| evaluated |") == 10


def test_a_history_its_steps_and_its_summary_are_one_run(tmp_path):
    files = {}
    for run, last in [("moco", 0.95), ("plain", 0.91)]:
        history = [{"epoch": 1, "eval_accuracy": 0.8}, {"epoch": 2, "eval_accuracy": last}]
        files[f"{run}_history.json"] = json.dumps(history)
        files[f"{run}_steps.csv"] = table(loss=[3, 2, last])
        files[f"{run}_summary.json"] = json.dumps({"val_per_epoch": history, "test_accuracy": last - 0.011})
    assert verdict(tmp_path, files).startswith(
        "moco leads on test_accuracy with 0.939, 0.040 ahead of plain."
    )


def test_a_log_that_opens_like_a_training_and_stops_is_a_run(tmp_path):
    opening = "Loading data...\nVocab size: 4762\nBuilding the model\n"
    files = {
        "baseline.log": opening + epochs(0.61, 0.71, 0.77),
        "fgsm.log": opening,
        "fetch.log": "a\nb\nc\n",
    }
    text = summary(tmp_path, files)
    assert "| `baseline` |" in text and "| `fgsm` |" in text and "fetch" not in text


def test_lines_that_count_in_ep_are_a_curve_and_no_list_of_models(tmp_path):
    lines = "".join(f"  ep {n}  loss={1 / n:.4f}  val_mae={2 / n:.4f}  (42s)\n" for n in range(1, 6))
    assert "best `val_mae`" in summary(tmp_path, {"queue.log": f"Training the baseline model\n{lines}"})


def test_scores_of_unknown_direction_are_still_shown(tmp_path):
    files = {
        f"{run}/metrics.json": json.dumps({"parameters": size, "CB": value})
        for run, size, value in [("a", 70, 0.768), ("b", 50, 0.731)]
    }
    assert "| `a` | evaluated | 0.768 |" in summary(tmp_path, files)


def test_the_last_batch_does_not_decide_whose_training_loss_is_lowest(tmp_path):
    steady, lucky = ([level + 0.2 * (step % 2) for step in range(100)] for level in (3.0, 3.1))
    files = {"steady/m.csv": table(loss=steady), "lucky/m.csv": table(loss=[*lucky[:-1], 2.9])}
    assert "`steady` has the lowest mean `loss` over the last tenth" in summary(tmp_path, files)


def test_a_test_curve_is_not_called_no_result(tmp_path):
    files = {
        f"{run}/test_results.json": json.dumps({"bleu": bleu}) for run, bleu in [("a", 22.5), ("b", 18.2)]
    }
    files["c/m.csv"] = table(test_bleu=[21.0, 23.2])
    assert verdict(tmp_path, files).startswith("c leads on BLEU in test_results with 23.2")


def test_the_best_precision_of_a_curve_is_no_column(tmp_path):
    files = {
        f"{run}/m.csv": table(val_f1=[0.1, f1], val_precision=[1.0, 0.7])
        for run, f1 in [("a", 0.6), ("b", 0.5)]
    }
    assert "precision" not in summary(tmp_path, files)


def test_many_unread_logs_beside_one_run_are_named(tmp_path):
    files = {
        f"{name}.log": "round 20 acc: [0.098, 0.657, 0.764]\n" * 6 for name in ("cora", "dblp", "gcn", "sage")
    }
    files["test.log"] = epochs(0.61, 0.71, 0.77)
    problems = report_of(write_tree(tmp_path, files))["problems"]
    assert any(each["message"].startswith("4 files look like training logs") for each in problems)


def launches(*bests):
    return "".join(epochs(0.51, 0.61, best) for best in bests)


def test_a_model_is_not_ranked_against_its_own_launches(tmp_path):
    said = verdict(tmp_path, {"dense.log": launches(0.961, 0.974), "res.log": launches(0.931, 0.921)})
    assert said.startswith("dense#2 leads on best test_accuracy with 0.974, 0.043 ahead of res#1.")
    assert "Of the launches in one log only one is ranked, so 2 others are just listed." in said


def test_the_launch_that_wrote_the_config_stands_for_its_folder(tmp_path):
    files = {"a/train.log": launches(0.999, 0.881), "b/train.log": launches(0.911)}
    files |= {f"{run}/params.json": json.dumps({"lr": lr}) for run, lr in [("a", 0.1), ("b", 0.2)]}
    said = verdict(tmp_path, files)
    assert said.startswith("b leads on best test_accuracy with 0.911, 0.030 ahead of a#2.")
    assert "a#1 had reached 0.999." in said


def test_the_trainings_of_a_cross_validation_are_its_folds(tmp_path):
    numbered = "".join(f"For k-fold {n}/3:\n{launches(best)}" for n, best in enumerate([0.81, 0.8, 0.83], 1))
    text = summary(tmp_path, {"crossvalidation_cnn.log": launches(0.81, 0.79, 0.83), "rnn.log": numbered})
    assert text.count("n = 3") == 2
    assert "got there first" not in text


def test_models_that_score_alike_on_some_folds_keep_all_their_folds(tmp_path):
    def result(*accuracies):
        folds = [
            {"fold": n, "accuracy": value, "f1": value - 0.0123, "best_params": {"k": n % 2}}
            for n, value in enumerate(accuracies, 1)
        ]
        return json.dumps({"metrics": {"accuracy": sum(accuracies) / 4}, "folds": folds})

    files = {
        "knn.json": result(0.8913, 0.8587, 0.8478, 0.8043),
        "svm.json": result(0.8587, 0.8913, 0.8478, 0.9130),
    }
    assert summary(tmp_path, files).count("n = 4") == 2
    assert not report_of(tmp_path)["problems"]


def test_a_loss_ranks_before_a_cost(tmp_path):
    rows = "trial,lr,result.cost,result.loss\n1,0.1,85.9,0.91\n2,0.01,96.1,0.52\n3,0.001,99.3,0.73\n"
    assert "on result.loss with 0.52" in verdict(tmp_path, {"results.csv": rows})


def test_a_row_that_two_other_tables_repeat_counts_once(tmp_path):
    shared = "svm,0.891304,0.905661,0.777885\n"
    tables = {"a": ("knn", "mlp"), "b": ("lstm", "gru"), "c": ("cnn", "vit")}
    files = {
        f"{table}_results.csv": "dataset,model,accuracy,f1,kappa\n"
        + f"iris,{shared}"
        + "".join(
            f"iris,{name},0.{n}{at}1234,0.{n}{at}2345,0.{n}{at}3456\n" for at, name in enumerate(models)
        )
        for n, (table, models) in enumerate(tables.items(), 5)
    }
    runs = [run["run"] for run in report_of(write_tree(tmp_path, files))["runs"]]
    assert sorted(runs) == ["cnn", "gru", "knn", "lstm", "mlp", "svm", "vit"]


def test_one_score_as_a_fraction_and_in_per_cent_is_no_conflict(tmp_path):
    files = {"a/test.json": json.dumps({"accuracy": 0.7505}), "a/test.txt": "Test accuracy: 75.05\n"}
    assert not report_of(write_tree(tmp_path, files))["problems"]


def test_a_column_of_differences_is_no_model(tmp_path):
    text = """Metric   | SVM    | BERT   | Variance (SVM - BERT)
Accuracy | 0.9741 | 0.8959 | +0.0782
Macro F1 | 0.9746 | 0.8927 | +0.0819
"""
    runs = report_of(write_tree(tmp_path, {"comparison.txt": text}))["runs"]
    assert sorted(run["run"] for run in runs) == ["BERT", "SVM"]


def test_named_batches_are_no_steps(tmp_path):
    rows = "".join(f"cell{n},Batch-{n} (same),2{n}.5,1{n}.5\n" for n in range(1, 5))
    files = {"a/m.csv": table(val_loss=[2, 1]), "a/cells.csv": f"Battery,Batch,RMSE,MAE\n{rows}"}
    assert not [
        each for each in report_of(write_tree(tmp_path, files))["problems"] if each["severity"] == "warning"
    ]


def test_the_first_models_results_need_no_name(tmp_path):
    files = {
        f"results/{name}.json": json.dumps({"accuracy": accuracy, "f1": accuracy - 0.01})
        for name, accuracy in [("metrics", 0.91), ("xgboost_metrics", 0.97)]
    }
    assert verdict(tmp_path, files).startswith(
        "xgboost_metrics leads on accuracy with 0.97, 0.06 ahead of metrics."
    )


def test_a_second_table_in_a_sheet_is_reported_and_gives_no_runs(tmp_path):
    sheet = (
        "Model,Accuracy,F1\nLR,0.68,0.75\nSVM,0.74,0.78\n,,\nEnsembles,,\n,,\nName,F1,Accuracy\nall,76%,72%\n"
    )
    report = report_of(write_tree(tmp_path, {"metrics.csv": sheet}))
    assert sorted(run["run"] for run in report["runs"]) == ["LR", "SVM"]
    assert [(each["line"], each["message"][:25]) for each in report["problems"]] == [
        (7, "another table begins here")
    ]


@pytest.mark.parametrize(("setting", "status"), [("patience", "completed"), ("lr_patience", "unknown")])
def test_a_run_whose_patience_ran_out_is_completed(tmp_path, setting, status):
    history = "epoch,val_loss\n1,0.9\n2,0.5\n3,0.6\n4,0.7\n5,0.6\n"
    files = {"a/history.csv": history, "a/config.json": json.dumps({"epochs": 50, setting: 3})}
    assert report_of(write_tree(tmp_path, files))["runs"][0]["status"] == status


def test_a_setting_that_none_of_the_shown_runs_has_is_no_column(tmp_path):
    files = {f"r{n}/m.csv": table(val_acc=[0.1, 0.9 - n / 10]) for n in range(7)}
    files |= {f"r{n}/config.json": json.dumps({"backbone": f"net{n}"}) for n in (5, 6)}
    assert "backbone" not in summary(tmp_path, files)


def test_a_data_set_beside_the_runs_raises_no_warning(tmp_path):
    files = {"runs/a/m.csv": table(val_acc=[0.1, 0.9]), "data/kitti/Abyssinian_105.txt": ""}
    files["data/test/images/cat_jpg.rf.e0b58c433cbe.jpg"] = b"\xff\xd8\xff\xe0\0\x10JFIF\0\1"
    assert not report_of(write_tree(tmp_path, files))["problems"]


def test_a_trainers_log_with_a_training_for_each_fold_is_one_entry(tmp_path):
    def fold(number, fbeta):
        lines = [f">>> Starting Fold {number}/3"]
        for epoch, value in [(1.0, 0.5), (2.0, fbeta)]:
            lines.append(str({"loss": 1 / epoch, "learning_rate": 1e-5, "epoch": epoch}))
            lines.append(str({"eval_loss": 0.1, "eval_fbeta": value, "eval_precision": 0.6, "epoch": epoch}))
        return "\n".join(lines) + "\n"

    files = {
        f"{run}.log": "".join(fold(number, level + number / 100) for number in range(3))
        for run, level in [("base", 0.81), ("external", 0.95)]
    }
    assert verdict(tmp_path, files).startswith(
        "external wins on best eval_fbeta with 0.9600 ± 0.0100 over 3 folds"
    )


def test_a_backdoors_accuracy_ranks_nothing(tmp_path):
    files = {
        f"{run}/m.csv": table(val_backdoor_accuracy=[0.1, backdoor], val_global_clean_accuracy=[0.1, clean])
        for run, backdoor, clean in [("a", 0.98, 0.71), ("b", 0.52, 0.78)]
    }
    assert verdict(tmp_path, files).startswith("b leads on best val_global_clean_accuracy")


def test_one_result_under_each_runs_own_key_is_no_set_of_classes(tmp_path):
    files = {
        "base/results.json": json.dumps({"metrics": {"accuracy": 0.61}}),
        "wide/results.json": json.dumps({"metrics": {"accuracy": 0.71}}),
        "int8/results.json": json.dumps({"float": {"accuracy": 0.6}, "quantized": {"accuracy": 0.5}}),
    }
    assert verdict(tmp_path, files).startswith("wide leads on metrics/accuracy with 0.71")


def test_a_table_of_epochs_shows_the_end_beside_a_longer_log_of_steps(tmp_path):
    files = {"a/epochs.csv": "epoch,val_acc\n1,0.5\n2,0.7\n", "a/steps.csv": table(loss=range(9, 0, -1))}
    files["a/config.json"] = json.dumps({"epochs": 2})
    assert report_of(write_tree(tmp_path, files))["runs"][0]["status"] == "completed"


def test_a_model_with_a_history_and_one_without_are_two_runs(tmp_path):
    history = {"train_loss": [0.9, 0.7, 0.6], "val_loss": [0.95, 0.8, 0.7]}
    files = {"results/mlp_metrics.json": json.dumps({"accuracy": 0.54, "history": history})}
    files["results/xgboost_metrics.json"] = json.dumps({"accuracy": 0.51})
    assert verdict(tmp_path, files).startswith("mlp_metrics leads on accuracy with 0.54")


def test_copies_of_a_log_and_the_traces_of_episodes_are_no_runs(tmp_path):
    files = {f"a/{name}": epochs(0.5, 0.6, 0.7) for name in ("train.log", "train-Copy1.log", "loss.txt")}
    files |= {f"b/episode_00{n}.csv": table(reward=[0.1, 0.1, -1]) for n in range(3)}
    assert [run["run"] for run in report_of(write_tree(tmp_path, files))["runs"]] == ["a"]


OUT_OF_MEMORY = (
    'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n'
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n"
)


def statuses(folder, files):
    return {run["run"]: run["status"] for run in report_of(write_tree(folder, files))["runs"]}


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


def test_any_test_score_comes_before_the_validation_that_was_watched(tmp_path):
    files = {
        f"{run}/metrics.json": json.dumps({"best_val_f1": valid, "test": {"accuracy": test}})
        for run, valid, test in [("a", 0.71, 0.62), ("b", 0.65, 0.68)]
    }
    assert verdict(tmp_path, files).startswith("b leads on test")


def test_results_on_the_training_set_do_not_beat_those_on_validation(tmp_path):
    files = {
        f"{split}-inference/report.json": json.dumps({"accuracy": value, "auc": value + 0.01})
        for split, value in [("training", 0.98), ("validation", 0.94)]
    }
    said = summary(tmp_path, files)
    assert "`validation-inference` has 0.94" in said
    assert "leads" not in said


def test_runs_with_no_data_set_on_record_meet_neither_of_two(tmp_path):
    results = {"a": 0.99, "b": 0.97, "c": 0.95, "d": 0.66, "e": 0.64, "f": 0.4}
    files = {f"{run}/m.csv": table(val_acc=[0.1, value]) for run, value in results.items()}
    files |= {
        f"{run}/config.json": json.dumps({"dataset": name}) for run, name in zip("def", "xxy", strict=True)
    }
    assert verdict(tmp_path, files).startswith("a leads")
    assert "With `dataset` `x`, `d` leads" in summary(tmp_path, files)


def test_a_write_up_and_a_test_of_significance_are_no_runs(tmp_path):
    results = {"base": {"accuracy": 0.61}, "wide": {"accuracy": 0.71}}
    results["statistical_tests"] = {"accuracy": {"base": 0.61, "wide": 0.71, "p_value": 0.02}}
    files = {f"out/{run}/m.csv": table(loss=[3, 2, 1]) for run in ("base", "wide")}
    files["out/comparison/results.json"] = json.dumps(results)
    files["out/comparison/conclusion.txt"] = (
        "Model  Accuracy  F1\n-----\nP1: CNN  61.2  58.1\nP2: LSTM  70.9  66.4\n"
    )
    assert list(statuses(tmp_path, files)) == ["base", "wide"]


def test_long_names_that_differ_in_the_middle_read_differently(tmp_path):
    ends = "_".join(f"setting{letter}1" for letter in "abcdef")
    files = {
        f"{ends}_depth{depth}_width{width}_{ends}/m.csv": table(val_acc=[0.1, depth / 10 + width / 100])
        for depth in (2, 4)
        for width in (3, 6)
    }
    assert "`depth4 width6` leads on best `val_acc` with 0.46, 0.03 ahead of `depth4 width3`" in summary(
        tmp_path, files
    )


@pytest.mark.parametrize(("loss", "is_ranked"), [(0.3, False), (4.6, True)])
def test_a_fraction_is_not_beaten_by_per_cent_but_a_guess_is(tmp_path, loss, is_ranked):
    results = {"a": (91.2, 0.4), "b": (88.1, 0.5), "c": (0.93, loss)}
    files = {f"{run}/m.csv": table(val_acc=[0.1, acc], loss=[5, end]) for run, (acc, end) in results.items()}
    assert ("seems to give its result as a fraction" not in summary(tmp_path, files)) == is_ranked


@pytest.mark.parametrize(
    ("suffix", "header", "line"),
    [("txt", "", "Episode {}\tAverage Score: {}\n"), ("csv", "episode,score\n", "{},{}\n")],
)
def test_a_score_for_each_episode_is_better_when_higher(tmp_path, suffix, header, line):
    files = {
        f"logs/{run}.{suffix}": header + "".join(line.format(10 * n, n * gain) for n in range(1, 6))
        for run, gain in [("dqn", 1.25), ("duel", 1.75)]
    }
    assert verdict(tmp_path, files).startswith("duel leads")


def test_columns_named_only_by_split_take_the_metric_from_their_file(tmp_path):
    files = {
        f"stats/{run}_{metric}.csv": table(train=[50, 20, 5], val=[45, 30, end])
        for run, end in [("exp1", 12), ("exp2", 9)]
        for metric in ("error", "loss")
    }
    assert verdict(tmp_path, files).startswith("exp2 leads on best val_error with 9, 3 ahead of exp1.")


def test_neither_a_standard_error_nor_a_discriminators_loss_ranks(tmp_path):
    files = {
        f"{run}/leaderboard.csv": f"win_rate,standard_error\n{row}\n"
        for run, row in [("a", "23.1,1.5"), ("b", "14.6,1.3")]
    }
    assert verdict(tmp_path / "judged", files).startswith("a leads on win_rate with 23.1")
    files = {f"{run}/m.csv": table(valid_d_loss=[0.7, end]) for run, end in [("a", 0.0), ("b", 0.6)]}
    assert "leads" not in summary(tmp_path / "gan", files)


@pytest.mark.parametrize(("trained", "leader"), [((20.1, 40.1, 50.1), "a"), ((3.2, 2.1, 1.5), "b")])
def test_a_curve_named_only_after_its_split_is_better_where_the_training_goes(tmp_path, trained, leader):
    files = {
        f"{run}.log": "".join(
            f"Epoch: {n}, Train: {value}, Valid: {value * share:.3f}\n" for n, value in enumerate(trained, 1)
        )
        for run, share in [("a", 0.9), ("b", 0.8)]
    }
    assert verdict(tmp_path, files).startswith(f"{leader} leads on best valid")


@pytest.mark.parametrize(
    ("results", "metric"),
    [
        ({"Bleu_1": 0.81, "Bleu_4": 0.81}, "Bleu_4"),
        ({"eval_accuracy": 0.81, "predict_accuracy": 0.81}, "predict_accuracy"),
        ({"SSIM": 0.81, "PSNR": 0.81, "LPIPS": 0.81}, "PSNR"),
        ({"bbox": {"AP": 0.81, "AP50": 0.81, "AP75": 0.81, "APs": 0.81}}, "bbox/AP "),
        ({"MAP@1": 0.81, "NDCG@1": 0.81, "NDCG@10": 0.81, "NDCG@100": 0.81}, "NDCG@10 "),
        (
            {"validation_0": {"auc": [0.5, 0.6, 0.81]}, "validation_1": {"auc": [0.5, 0.6, 0.81]}},
            "best validation_1",
        ),
    ],
)
def test_a_fields_usual_measure_ranks(tmp_path, results, metric):
    files = {
        f"{run}/results.json": json.dumps(results).replace("81", end)
        for run, end in [("a", "71"), ("b", "91")]
    }
    assert verdict(tmp_path, files).startswith(f"b leads on {metric}")


def test_a_detectors_summary_in_a_list_ranks_before_its_class_error(tmp_path):
    files = {
        f"{run}/log.txt": "".join(
            json.dumps({"test_class_error": error / n, "test_coco_eval_bbox": [ap * n, 0.6, 0.4], "epoch": n})
            + "\n"
            for n in (1, 2, 3)
        )
        for run, error, ap in [("a", 30, 0.11), ("b", 60, 0.14)]
    }
    assert verdict(tmp_path, files).startswith("b leads on best box AP with 0.42")


def test_a_file_of_results_for_each_epoch_makes_a_curve(tmp_path):
    files = {
        f"{run}/val_epoch_{epoch}.json": json.dumps({"accuracy": value, "loss": 1 - value})
        for run, values in [("a", (0.5, 0.81, 0.7)), ("b", (0.7, 0.72, 0.74))]
        for epoch, value in enumerate(values, 1)
    }
    assert "`a` leads on best `val/accuracy` with 0.81" in (said := summary(tmp_path, files))
    assert "at epoch 2 of 3" in said


def test_settings_in_yaml_are_no_results(tmp_path):
    files = {
        "a/train.log": epochs(0.5, 0.6, 0.7),
        "conf/metrics.yaml": "min_accuracy: 0.9\nloss_weight: 0.125\n",
    }
    assert list(statuses(tmp_path, files)) == ["a"]


@pytest.mark.parametrize(
    "written",
    [
        lambda values: "\n".join(map(str, values)),
        lambda values: str(list(values)),
        lambda values: "".join(f"{n},{100 * n},{value}\n" for n, value in enumerate(values, 1)),
    ],
)
def test_bare_numbers_are_a_curve_of_the_metric_in_their_files_name(tmp_path, written):
    results = {"cnn": (0.5, 0.6, 0.71), "mlp": (0.4, 0.5, 0.62)}
    files = {f"logs/{run}_val_acc.txt": written(values) for run, values in results.items()}
    files |= {f"logs/{run}_train_loss.txt": written((0.9, 0.7, 0.6)) for run in results}
    assert verdict(tmp_path, files).startswith("cnn leads on best val_acc with 0.71, 0.09 ahead of mlp.")


def test_bare_scores_of_folds_are_no_curve(tmp_path):
    files = {"a/train.log": epochs(0.5, 0.6, 0.7), "b/test_acc.txt": "0.91\n0.88\n0.93\n0.87\n0.90\n"}
    assert list(statuses(tmp_path, files)) == ["a"]


def test_numbered_folders_are_repeats_and_their_mean_is_no_run(tmp_path):
    files = {
        f"{run}/{repeat}/m.csv": table(val_acc=[0.1, result + shift])
        for run, result in [("gcn", 0.7), ("gin", 0.8)]
        for repeat, shift in [(0, 0.01), (1, 0.03), (2, 0.02), ("agg", 0.02)]
    }
    assert verdict(tmp_path, files).startswith("gin wins on best val_acc with 0.8200 ± 0.0100 over 3")


def test_a_commented_header_of_aligned_columns_has_no_column_for_its_mark(tmp_path):
    files = {
        f"{run}/lcurve.out": f"#  step  rmse_val  rmse_trn\n  100  0.9  0.8\n  200  {end}  0.3\n"
        for run, end in [("a", 0.6), ("b", 0.4)]
    }
    assert verdict(tmp_path, files).startswith("b leads on best rmse_val with 0.4")


def test_answers_named_after_their_model_are_scored(tmp_path):
    files = {
        f"results/{run}.jsonl": "".join(
            json.dumps({"id": n, "prediction": "yes" if n < right else "no", "answer": "yes"}) + "\n"
            for n in range(100)
        )
        for run, right in [("small", 50), ("large", 90)]
    }
    assert verdict(tmp_path, files).startswith("large wins on accuracy")


def test_the_final_results_of_several_seeds_are_no_history(tmp_path):
    result = {
        "best_val_loss_mean": 1.5,
        "seeds_results": {"final_train_loss": [1.1, 1.2], "best_val_loss": [1.4, 1.6]},
    }
    assert "checkpoint" not in summary(
        tmp_path, {"a/final_info.json": json.dumps(result).replace("seeds_", "all_")}
    )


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


def test_seeds_in_names_count_though_each_log_prints_the_same_other_one(tmp_path):
    opening = "seed: 42\nlr: 0.1\n"
    files = {
        f"logs/{run}_seed{seed}.log": opening + f"Root Mean Squared Error (RMSE): {error + seed / 100:.3f}\n"
        for run, error in [("tree", 1.2), ("line", 1.9)]
        for seed in (1, 2, 3)
    }
    assert verdict(tmp_path, files).startswith("tree wins on RMSE with 1.220 ± 0.010 over 3 seeds")


def test_two_spellings_of_dice_outrank_the_accuracy_of_pixels(tmp_path):
    files = {
        "a/m.csv": table(val_acc=[0.7, 0.79], val_dice_coef=[0.01, 0.02]),
        "b/m.csv": table(val_dice_coeff=[0.5, 0.9]),
        "c/m.csv": table(val_acc=[0.3, 0.39]),
    }
    assert verdict(tmp_path, files).startswith("b leads on best val_dice")


def test_a_vocabulary_and_data_that_was_not_fetched_raise_nothing(tmp_path):
    words = {
        word: at
        for at, word in enumerate(["Rouge", "map", "accuracy", "loss", *(f"w{n}" for n in range(200))])
    }
    files = {"a/train.log": epochs(0.5, 0.6, 0.7), "dictionary/French.json": json.dumps(words)}
    files["data/test/d_1.csv"] = "version https://git-lfs.github.com/spec/v1\n"
    report = report_of(write_tree(tmp_path, files))
    assert ([run["run"] for run in report["runs"]], report["problems"]) == (["a"], [])


@pytest.mark.parametrize(
    ("endings", "are_repeats"),
    [
        (("-42", "-52", "-62"), True),
        (("_0", "_1", "_2"), True),
        (("_s7", "_s8", "_s9"), True),
        (("_seed1_20260301-101500", "_seed2_20260301-111500", "_seed3_20260302-101500"), True),
        (("_16", "_32", "_64"), False),
        (("_layers_0", "_layers_1", "_layers_2"), False),
    ],
)
def test_numbers_that_end_names_are_repeats_only_if_they_look_like_seeds(tmp_path, endings, are_repeats):
    files = {
        f"logs/{run}{ending}.csv": table(val_acc=[0.1, result + at / 100])
        for run, result in [("cnn", 0.8), ("mlp", 0.6)]
        for at, ending in enumerate(endings)
    }
    assert verdict(tmp_path, files).startswith("cnn wins on best val_acc with 0.81") == are_repeats


@pytest.mark.parametrize(("points", "leader"), [(2, "wide"), (6, "debug")])
def test_a_short_try_of_the_code_does_not_lead(tmp_path, points, leader):
    files = {f"{run}/m.csv": table(val_acc=[0.1] * 5 + [end]) for run, end in [("base", 0.7), ("wide", 0.8)]}
    said = verdict(tmp_path, files | {"debug/m.csv": table(val_acc=[0.99] * points)})
    assert said.startswith(f"{leader} leads")
    assert ("debug seems only to try the code" in said) == (leader != "debug")


@pytest.mark.parametrize(
    "files",
    [
        {"all.csv": "method,epoch,val_acc\ncnn,1,0.5\ncnn,2,0.8\nmlp,1,0.4\nmlp,2,0.6\n"},
        {"val_acc.csv": "epoch,cnn,mlp\n1,0.5,0.4\n2,0.8,0.6\n"},
        {
            f"wandb_export_{n}.csv": "Step,"
            + ",".join(f"{run} - {metric}{end}" for run in ("cnn", "mlp") for end in ("", "__MIN", "__MAX"))
            + "\n1,0.5,0.5,0.5,0.4,0.4,0.4\n2,0.8,0.8,0.8,0.6,0.6,0.6\n"
            for n, metric in enumerate(["val_acc", "train_acc"])
        },
    ],
)
def test_the_curves_of_several_runs_in_one_table(tmp_path, files):
    assert verdict(tmp_path, files).startswith("cnn leads on best val_acc with 0.8, 0.2 ahead of mlp.")
    assert list(statuses(tmp_path, files)) == ["cnn", "mlp"]


def test_results_that_are_each_a_mean_and_a_deviation(tmp_path):
    files = {
        f"results/{run}.json": json.dumps({"accuracy": {"mean": value, "std": 0.01}})
        for run, value in [("cnn", 0.812), ("mlp", 0.634)]
    }
    assert verdict(tmp_path, files).startswith("cnn leads on accuracy/mean with 0.812")


def test_the_phases_of_each_training_stay_with_its_results(tmp_path):
    files = {}
    for run, value in [("small", 0.712), ("large", 0.834)]:
        files |= {
            f"{run}/history_{phase}.csv": table(val_acc=[0.5, value - less])
            for phase, less in [("head", 0.1), ("tuned", 0)]
        }
        files[f"{run}/metrics.json"] = json.dumps({"accuracy": value - 0.01})
    assert list(statuses(tmp_path, files)) == ["large", "small"]


def test_a_step_beside_each_folds_result_is_no_curve(tmp_path):
    rows = [
        {"variant": run, "fold": fold, "step": 2352, "eval_f1": result + fold / 100}
        for run, result in [("base", 0.713), ("wide", 0.824)]
        for fold in range(3)
    ]
    said = verdict(tmp_path, {"folds.json": json.dumps({"rows": rows})})
    assert said.startswith("wide wins on eval_f1 with 0.8340 ± 0.0100 over 3 folds")


def test_two_documents_of_histories_under_the_same_keys_keep_their_runs_apart(tmp_path):
    files = {
        f"{run}.json": json.dumps(
            {f"seed_{n}": {"train_loss": [0.9, 0.5], "val_acc": [0.1, result + n / 100]} for n in range(3)}
        )
        for run, result in [("base", 0.7), ("wide", 0.8)]
    }
    assert verdict(tmp_path, files).startswith("wide wins on best val_acc with 0.8100 ± 0.0100 over 3 seeds")


@pytest.mark.parametrize("folder", ["checkpoint-{}00", "epoch_{}"])
def test_the_results_in_each_checkpoints_folder_make_a_curve(tmp_path, folder):
    files = {
        f"{run}/{folder.format(at)}/results.json": json.dumps({"eval_accuracy": value})
        for run, values in [("a", (0.5, 0.81, 0.7)), ("b", (0.7, 0.72, 0.74))]
        for at, value in enumerate(values, 1)
    }
    assert verdict(tmp_path, files).startswith("a leads on best eval_accuracy with 0.81, 0.07 ahead of b.")


def test_files_that_are_only_numbered_are_not_called_test_sets(tmp_path):
    files = {
        f"{run}/results_{n}.json": json.dumps({"accuracy": result + n / 1000})
        for run, result in [("a", 0.7131), ("b", 0.8242)]
        for n in (1, 2, 3)
    }
    assert "mean accuracy over 3 numbered files" in verdict(tmp_path, files)


def test_a_folder_for_each_metric_holds_the_same_runs(tmp_path):
    files = {}
    for run, end in [("a", 0.6), ("b", 0.8)]:
        files[f"loss/{run}.csv"] = table(train=[3, 2, 1], val=[3, 2, 2 - end])
        files[f"accuracy/{run}.csv"] = table(train=[0.2, 0.7, 0.9], val=[0.2, 0.5, end])
    assert verdict(tmp_path, files).startswith("b leads on best val_accuracy with 0.8")
    assert list(statuses(tmp_path, files)) == ["a", "b"]
