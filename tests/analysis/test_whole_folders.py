"""Synthetic folders as people leave them, and the summary that their owner would expect."""

import json

import pytest

from tests.analysis.trees import epochs, report_of, summary, table, verdict
from tests.support import write_tree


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
    assert "2 further launches of dense and res are not ranked." in said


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
