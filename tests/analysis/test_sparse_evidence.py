"""Logs that print only some of what happened, and results that come in pieces."""

import json

import pytest

from tests.analysis.trees import report_of, statuses, summary, table, verdict
from tests.support import write_tree


def runs_of(folder, files):
    return {run["run"]: run for run in report_of(write_tree(folder, files))["runs"]}


def test_a_result_that_is_printed_only_when_best_is_not_still_improving(tmp_path):
    def log(best):
        tests = {n: f"Test accuracy: {best - 0.05 * (6 - n):.3f}\n" for n in range(1, 7)}
        return "".join(f"Epoch {n} loss: {1 / n:.4f}\n{tests.get(n, '')}" for n in range(1, 21))

    assert "still improving" not in verdict(tmp_path, {"a.log": log(0.9), "b.log": log(0.8)})


def test_pairs_of_an_effect_are_of_one_model(tmp_path):
    models = {"svm": 0.1, "tree": 0.3, "mlp": 0.6}
    files = {
        f"g/{model}/binary-{binary}/tfidf-{tfidf}/metrics.json": json.dumps(
            {"f1": level + 0.1 * binary + 0.01 * tfidf}
        )
        for model, level in models.items()
        for binary in (False, True)
        for tfidf in (False, True)
    }
    report = report_of(write_tree(tmp_path, files))
    assert "median of 6 pairs" in json.dumps(report["findings"])


def test_the_results_of_each_epoch_are_one_run(tmp_path):
    files = {f"results/wide/net-epoch-{n}.json": json.dumps({"mAP": n / 10}) for n in range(1, 6)}
    files |= {f"results/deep/big-epoch-{n}.json": json.dumps({"mAP": n / 20}) for n in range(1, 6)}
    assert verdict(tmp_path, files).startswith("wide leads on best mAP with 0.5")


def test_a_line_of_another_process_does_not_part_the_tests(tmp_path):
    def epoch(n):
        between = f"val_losses is: {1 / n:.4f}\n" * (n in (3, 7))
        test = f"Test: [190/198] Time 0.04\n{between}Prec@1 {70 + n}.125\tLoss 0.5{n}\n"
        return f"Epoch {n} loss: {1 / n:.4f}\n{test}"

    said = summary(tmp_path, {"a.log": "".join(map(epoch, range(1, 15)))})
    assert "test_prec@1" in said
    assert "val_prec@1" not in said


def test_a_figure_of_an_unknown_name_among_results_is_kept(tmp_path):
    files = {"results/forest.txt": "threshold: 0.35\naccuracy: 0.96226\naverage_penalty: -89.75\n"}
    (run,) = runs_of(tmp_path, files).values()
    assert {score["metric"]: score["value"] for score in run["scores"]} == {
        "accuracy": 0.96226,
        "average_penalty": -89.75,
    }


def test_a_training_that_converged_is_complete_and_timed(tmp_path):
    log = "".join(f"Epoch {n}/100 loss: {1 / n:.4f} val_acc: 0.{n}1\n" for n in range(1, 6))
    files = {"a.log": log + "Training converged since nothing improved.\n\nTraining time: 0:13:28.142158\n"}
    assert list(statuses(tmp_path, files).values()) == ["completed"]
    assert "took about 13 min" in summary(tmp_path, files)


def test_a_closing_score_of_the_same_measure_is_told(tmp_path):
    files = {"g/a/m.csv": table(val_acc=[0.1, 0.9]), "g/b/m.csv": table(val_acc=[0.1, 0.8])}
    files["g/c/results.txt"] = "best accuracy: 0.9672\n"
    assert "c has 0.9672 on" in verdict(tmp_path, files)


def test_a_coarse_head_ranks_after_the_fine_one(tmp_path):
    files = {"models.csv": "model,Fine_Top1,Coarse_Top1\nbaseline,92.2,23.2\ndual,91.1,93.0\n"}
    assert verdict(tmp_path, files).startswith("baseline leads on Fine_Top1")


def test_the_sections_of_one_models_file_are_no_runs(tmp_path):
    document = {"model": "ViT", "evaluation": {"test_accuracy": 0.71}, "ensemble": {"test_accuracy": 0.97}}
    assert len(runs_of(tmp_path, {"vit_results.json": json.dumps(document)})) == 1


def test_one_mean_of_nan_does_not_put_a_class_first(tmp_path):
    def results(car, mean):
        return json.dumps({"AP_car": car, "AP_stop-sign": car / 2, "mean_AP": mean})

    files = {"a/metrics.json": results(1, 0.91), "b/metrics.json": results(0.9, 0.95)}
    assert verdict(tmp_path, files | {"c/metrics.json": results(0, float("nan"))}).startswith(
        "b leads on mean_AP"
    )


@pytest.mark.parametrize("name", ["ddim_step{}", "mlp_max_iter{}", "bert_max_epoch{}"])
def test_a_sweep_over_lengths_stays_one(tmp_path, name):
    files = {f"results/{name.format(n)}.json": json.dumps({"fid": 90.5 - n}) for n in range(10, 60, 10)}
    assert len(runs_of(tmp_path, files)) == 5


def test_a_result_pooled_over_regions_is_no_rival(tmp_path):
    results = {"north/": 0.5, "south/": 0.6, "": 0.8}
    files = {f"results/{name}metrics.json": json.dumps({"r2": value}) for name, value in results.items()}
    assert set(runs_of(tmp_path, files)) == {"north", "south"}


def test_weights_that_are_named_like_a_run_are_not_its_own(tmp_path):
    files = {f"{name}/m.csv": table(val_acc=[0, value]) for name, value in (("resnet", 0.7), ("aug", 0.9))}
    files |= {
        f"{name}/config.json": '{"pretrained": "ckpt/resnet/imagenet.pth"}' for name in ("resnet", "aug")
    }
    assert "started from" not in verdict(tmp_path, files)


def test_parts_of_the_test_data_are_not_ranked_together(tmp_path):
    rows = "".join(
        f"{model},{part}_only,0.{at}{n}\n"
        for n, model in enumerate(("qwen", "llama"))
        for at, part in enumerate(("day", "night"), 5)
    )
    said = summary(tmp_path, {"models.csv": "model,condition,accuracy\n" + rows})
    assert said.count("`llama` leads") == 2


def test_a_row_that_lost_its_epoch_is_left_out(tmp_path):
    log = "epoch,accuracy,loss,val_accuracy,val_loss\n0.41,1.72,0.39,1.68\n"
    log += "1,0.5,1.4,0.52,1.3\n2,0.6,1.1,0.61,1.2\n"
    assert "has 0.61 on best `val_accuracy`" in summary(tmp_path, {"a/train.csv": log})


def test_rows_that_close_with_their_mean_are_folds(tmp_path):
    def folds(*values):
        rows = "".join(f"{n},0.7,{value}\n" for n, value in enumerate(values))
        return f"note,loss,acc\n{rows}wt_avg,0.7,{sum(values) / 4}\n"

    files = {"g/svm.csv": folds(0.5, 0.6, 0.95, 0.55), "g/xgb.csv": folds(0.7, 0.72, 0.74, 0.76)}
    assert verdict(tmp_path, files).startswith("xgb (0.73")


def test_a_result_that_was_logged_twice_ranks(tmp_path):
    files = {
        f"{name}/metrics.csv": f"accuracy\n{value}\n{value}\n" for name, value in (("a", 0.94), ("b", 0.78))
    }
    assert verdict(tmp_path, files).startswith("a leads")


@pytest.mark.parametrize(("delimiter", "end"), [(",", "\n"), (",", ""), ("\t", "\n")])
def test_a_result_beside_a_text_of_many_lines_is_read(tmp_path, delimiter, end):
    text = '"\nAct 1, scene 2\nThe king, 3 lords\n"'
    header = delimiter.join(["hidden_size", "generated_text", "bleu4\n"])
    rows = {size: delimiter.join([str(size), text, f"{size / 10}{end}"]) for size in (50, 125)}
    files = {f"g/hidden{size}_check.csv": header + row for size, row in rows.items()}
    assert verdict(tmp_path, files).startswith("hidden125_check leads on bleu4 with 12.5")


def test_all_the_data_beside_its_splits_is_no_task(tmp_path):
    scores = {"forest": (0.99, 0.6, 0.9), "boosting": (0.8, 0.7, 0.77)}
    rows = (
        f"{model},{split},{f1}\n"
        for model, own in scores.items()
        for split, f1 in zip(("train", "test", "full"), own, strict=True)
    )
    said = summary(tmp_path, {"by_split.csv": "model,split,f1\n" + "".join(rows)})
    assert said.count(" leads on ") == said.count("`boosting` leads on `test/f1`") == 1


def test_a_total_beside_an_empty_name_is_no_run(tmp_path):
    rows = "no_eyes,svm,0.8\nno_eyes,knn,0.7\nno_mouth,svm,0.6\nno_mouth,knn,0.5\nTotal,,2.6\n"
    assert len(runs_of(tmp_path, {"ablation.csv": "subset,model,f1\n" + rows})) == 4


def test_the_seconds_of_an_epoch_are_not_its_number(tmp_path):
    def epoch(n):
        heading = f"-- Training stats for epoch {n} --\nSeconds for epoch:  {20.1 + n % 2}\n"
        return f"{heading}Train loss: {1 / (n + 1):.4f}\nVal acc: 0.{n}15\n"

    (run,) = runs_of(tmp_path, {"a.log": "".join(map(epoch, range(8)))}).values()
    assert run["best_checkpoint"]["step"] == 7


def test_tensorflows_warning_about_memory_is_no_failure(tmp_path):
    log = "".join(f"Epoch {n}/3 loss: {1 / n:.4f}\n" for n in (1, 2, 3))
    log += "2018-04-18 14:48:43.193672: W tensorflow/bfc_allocator.cc:217]"
    log += " Allocator (GPU_0_bfc) ran out of memory\n"
    assert "memory" not in summary(tmp_path, {"a.log": log})


def test_a_tuners_message_is_the_cause(tmp_path):
    message = "Traceback (most recent call last):\n  File x\nKeyError: 'units'\n"
    trial = {"trial_id": "0", "hyperparameters": {}, "status": "FAILED", "message": message}
    assert "failed with `KeyError: 'units'`" in summary(tmp_path, {"p/trial_0/trial.json": json.dumps(trial)})


def test_results_by_data_file_are_test_sets(tmp_path):
    def results(**scores):
        return json.dumps(
            {"version": 1.2} | {f"data/{name}.txt": {"acc": own} for name, own in scores.items()}
        )

    files = {
        "results/forest.json": results(zoo=0.9, vote=0.7, car=0.99),
        "results/dl8.json": results(zoo=0.9, vote=0.8),
    }
    assert verdict(tmp_path, files).startswith("dl8 leads on mean acc over 2 test sets with 0.85")


def test_a_result_over_all_folds_is_read(tmp_path):
    files = {
        f"result/{name}.txt": f"(info) All folds: ROC-AUC = {auc}±0.180\n"
        for name, auc in (("lstm", 0.787), ("svm", 0.707))
    }
    assert verdict(tmp_path, files).startswith("lstm leads")


def test_a_list_in_quotes_stays_text_in_a_long_table(tmp_path):
    steps = ",".join(["0.39289541285427776"] * 150)
    rows = "".join(f'net{n},0.{n + 10},"{steps}"\n' for n in range(15))
    assert not report_of(write_tree(tmp_path, {"result.csv": "model,RMSE,RMSE_by_step\n" + rows}))["problems"]


def test_files_of_data_beside_a_result_do_not_hide_it(tmp_path):
    sizes = {"data/train.csv": {"rows": 900}, "data/test.csv": {"rows": 100}}
    files = {
        f"{name}/metrics.json": json.dumps(sizes | {"test_f1": f1}) for name, f1 in (("a", 0.9), ("b", 0.8))
    }
    assert verdict(tmp_path, files).startswith("a leads on test_f1")


def test_epochs_that_close_with_their_mean_stay_a_curve(tmp_path):
    def log(start, gain):
        rows = "".join(f"{1 / n:.3f},{start + gain * n:.3f}\n" for n in range(1, 11))
        return f"train_loss,val_acc\n{rows}Average,0.7\n"

    files = {"a/m.csv": log(0.3, 0.06), "b/m.csv": log(0.8, 0.005)}
    assert verdict(tmp_path, files).startswith("a leads on best val_acc with 0.9")


def test_a_noisy_bare_curve_shows_which_way_is_better(tmp_path):
    def log(floor):
        losses = [floor + 100 / n + n % 2 for n in range(1, 61)]
        return "".join(
            f"Epoch {n}, train: {own:.3f}, val: {own + 1:.3f}\n" for n, own in enumerate(losses, 1)
        )

    assert verdict(tmp_path, {"a.log": log(9), "b.log": log(5)}).startswith("b leads on best val")


def test_a_standard_deviation_is_no_second_opinion(tmp_path):
    results = {"knn": (0.99, 0.001), "svm": (0.9, 0.02)}
    files = {
        f"results/{name}.txt": f"Mean accuracy: {mean}12\nStandard Deviation of accuracy: {spread}34\n"
        for name, (mean, spread) in results.items()
    }
    assert "opposite" not in verdict(tmp_path, files)
