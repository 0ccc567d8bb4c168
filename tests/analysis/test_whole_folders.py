"""Synthetic folders as people leave them, and the summary that their owner would expect."""

import json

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
