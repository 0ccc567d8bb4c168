"""Which lines and tables of a synthetic folder are results, and which only look so."""

import pytest

from tests.analysis.trees import report_of, statuses, table, verdict
from tests.support import write_tree


def test_a_list_below_keras_last_bar_is_the_evaluation(tmp_path):
    def log(trained, tested):
        bar = f"90/90 [{'=' * 30}] - 2s 8ms/step"
        epochs = (
            f"Epoch {n}/3\n{bar} - loss: {1 / n:.4f} - acc: {trained - 0.1 / n:.4f}\n" for n in (1, 2, 3)
        )
        return f"{''.join(epochs)}{bar}\n[0.35004, {tested}]\n"

    files = {"logs/big.txt": log(0.99, 0.71), "logs/small.txt": log(0.9, 0.85)}
    assert verdict(tmp_path, files).startswith("small leads on eval acc with 0.85")


def test_results_in_a_nameless_folder_are_those_of_the_log_that_has_them(tmp_path):
    results = "eval_accuracy = {}\neval_loss = {}\nglobal_step = 6485\n".format
    files = {"log/old.log": results(0.7983411, 0.6129471), "log/newer.log": results(0.8712715, 0.5119877)}
    files["output/eval_results.txt"] = files["log/newer.log"]
    assert verdict(tmp_path, files).startswith(
        "newer leads on eval accuracy with 0.8713, 0.0729 ahead of old"
    )


def test_rows_that_all_end_at_one_epoch_are_runs(tmp_path):
    rows = (f"{net},{net / 10 + rate},{rate},14" for net in (5, 7) for rate in (0.1, 0.01))
    files = {"all.csv": "\n".join(["Name,Test Accuracy,lr,Epoch", *(f"net{row}" for row in rows), ""])}
    assert verdict(tmp_path, files).startswith("net7_lr-0.1 leads on Test Accuracy with 0.8")


def test_logs_of_the_same_well_known_test_sets_are_rivals(tmp_path):
    log = "Evaluating Set5\nPSNR: {:.2f}\nEvaluating Urban100\nPSNR: {:.2f}\n".format
    files = {"logs/wide.log": log(32.11, 26.11), "logs/deep.log": log(32.01, 27.21)}
    assert verdict(tmp_path, files).startswith("deep leads on mean psnr over 2 test sets with 29.61")


@pytest.mark.parametrize(
    "log",
    [
        "[ church ] accuracy: 91.1234%\n[ pond ] accuracy: 12.3456%\n[ Global ] accuracy: {}.1234%\n",
        "EPOCH:0 -> <ACC>=10.5\nEPOCH:1 -> <ACC>=20.5\nEPOCH:2 -> <ACC>={}.1234\n",
    ],
)
def test_names_in_brackets_are_read(tmp_path, log):
    text = verdict(tmp_path, {"logs/wide.log": log.format(50), "logs/deep.log": log.format(60)})
    assert text.startswith("deep leads on") and "with 60.12" in text


def test_a_line_of_prose_within_a_cell_is_no_header(tmp_path):
    row = 'a.txt,"We are not liable.\nUSE, AT YOUR RISK, OR LOSS OF DATA\n",{}\nb.txt,Some words,{}\n'
    prose = "source,text,match\n" + "".join(row.format(at, 100 - at) for at in range(9))
    files = {"data/matches.csv": prose, "a/m.csv": table(val_acc=[0.1, 0.5])}
    assert [*statuses(tmp_path, files)] == ["a"]


def test_a_path_gives_no_curve(tmp_path):
    log = "".join(f"Epoch {n} loss: {1 / n:.3f}\nLaunching: /home/me/dcg/3rdparty/x\n" for n in range(1, 9))
    assert [*report_of(write_tree(tmp_path, {"a/train.log": log}))["runs"][0]["metrics"]] == ["loss"]


def test_prose_on_several_subjects_gives_no_test_sets(tmp_path):
    prose = "Effects on land\nCrop losses: 25% by then\nEffects on oceans\nError 12% of the time\n"
    files = {"texts/report.txt": prose, "a/m.csv": table(val_acc=[0.1, 0.5])}
    assert [*statuses(tmp_path, files)] == ["a"]


@pytest.mark.parametrize("log", ["main.log", "cout.txt"])
def test_a_log_that_a_tool_always_makes_may_be_empty(tmp_path, log):
    files = {"a/.hydra/config.yaml": "lr: 0.1\n", "a/m.csv": table(loss=[2, 1]), f"a/{log}": ""}
    assert not report_of(write_tree(tmp_path, files))["problems"]


def test_of_two_results_in_a_row_the_later_counts_with_a_warning(tmp_path):
    files = {
        "logs/mlp.txt": "MSE : 0.01032\nMSE : 0.01058\n",
        "logs/svr.txt": "MSE : 0.00981\nMSE : 0.01172\n",
    }
    assert verdict(tmp_path, files).startswith("mlp leads on MSE with 0.01058")
    assert {each["code"] for each in report_of(tmp_path)["problems"]} == {"scores-differ"}


def test_a_table_by_the_ids_of_experiments_is_no_curve(tmp_path):
    rows = "".join(f"{at % 20},{70 + at / 7:.2f},{60 + at / 9:.2f}\n" for at in range(30))
    report = report_of(
        write_tree(tmp_path, {"all.csv": f"exp_id,val_acc,test_acc\n{rows}", "a/m.csv": table(loss=[2, 1])})
    )
    assert not any("val_acc" in run["metrics"] for run in report["runs"])


def test_a_training_goes_on_when_its_clock_passes_a_day(tmp_path):
    clocks = ["22:10:00", "23:10:00", "1 day, 0:10:00", "1 day, 1:10:00", "2 days, 0:10:00"]
    log = "".join(
        f"INFO - {clock} - epoch -> {at}.000000\nINFO - {clock} - test_acc -> {60 + at}.5\n"
        for at, clock in enumerate(clocks)
    )
    report = report_of(write_tree(tmp_path, {"a/train.log": log}))
    assert report["runs"][0]["metrics"]["test_acc"]["last"] == 64.5 and not report["runs"][0]["scores"]


def test_two_decimals_are_enough_in_a_folder_of_results(tmp_path):
    files = {
        f"results/{run}.txt": f"Accuracy: {value}   F1-score: 0.71\n"
        for run, value in (("cnn", 0.67), ("rnn", 0.74))
    }
    assert verdict(tmp_path, files).startswith("rnn leads on accuracy with 0.74")


def test_a_log_may_hold_nothing_but_a_classification_report(tmp_path):
    report = """\
              precision    recall  f1-score   support

           0       0.74      0.96      0.83       221
           1       0.79      0.51      0.62        70

    accuracy                           {0}       291
   macro avg       0.81      0.68      0.72       291
weighted avg       0.79      {0}      0.76       291
""".format
    files = {"log/forest.log": report(0.77), "log/tree.log": report(0.74)}
    assert verdict(tmp_path, files).startswith("forest leads on accuracy with 0.77")


def test_a_uuid_gives_no_curve(tmp_path):
    log = "".join(
        f"Epoch {n} loss: {1 / n:.3f} job aeb73b99-8ab9-61f1-e{n}01-0000000a2{n}00\n" for n in range(1, 9)
    )
    assert [*report_of(write_tree(tmp_path, {"a/train.log": log}))["runs"][0]["metrics"]] == ["loss"]


def test_a_study_of_one_trial_is_read_as_its_training(tmp_path):
    log = "[I 2026-03-02 10:00:00,000] A new study created in memory with name: no-name-1\n"
    log += "".join(f"Epoch {n} loss: {1 / n:.3f}\n" for n in range(1, 9))
    log += "[I 2026-03-02 11:00:00,000] Trial 0 finished with value: 0.13 and parameters: {'dim': 512}.\n"
    assert "loss" in report_of(write_tree(tmp_path, {"a/train.log": log}))["runs"][0]["metrics"]


def test_settings_are_numbers_though_numpy_saved_them_or_they_end_a_sentence(tmp_path):
    saved = "weight: !!python/object/apply:numpy._core.multiarray.scalar\n"
    saved += "- !!python/object/apply:numpy.dtype\n  args: [f8, false, true]\n- !!binary |\n  AAAAAAAA6D8=\n"
    log = "Learning rate: 0.01.\nBatch size: 64\n" + "".join(
        f"Epoch {n} loss: {1 / n:.3f}\n" for n in range(1, 9)
    )
    [run] = report_of(write_tree(tmp_path, {"a/hparams.yaml": saved, "a/train.log": log}))["runs"]
    assert run["params"] == {"weight": 0.75, "learning_rate": 0.01, "batch_size": 64}


def test_a_lexicon_and_a_folder_of_configs_hold_no_results(tmp_path):
    words = [f"aa{number}" for number in range(20)] + ["accuracy"] + [f"b{number}" for number in range(3000)]
    files = {"data/affect.txt": "".join(f"{word}\t0.208\t-0.038\t0.604\n" for word in words)}
    files["config/small.json"] = '{"loss": {"ignore_index": 0}, "schedule": {"steps": [0.5, 1.0]}}'
    assert [*statuses(tmp_path, files | {"a/m.csv": table(val_acc=[0.1, 0.5])})] == ["a"]


@pytest.mark.parametrize("mark", ",;\t")
def test_a_search_in_a_text_file_is_read_though_it_tried_one_setting_twice(tmp_path, mark):
    tried = [(depth, alpha) for depth in (2, 4, 8) for alpha in (0.1, 0.01)] + [(2, 0.1)]
    rows = (
        f"forest, {depth}, {alpha}, {0.5 + depth / 100 + alpha + at / 1e4:.4f}"
        for at, (depth, alpha) in enumerate(tried)
    )
    files = {"results.txt": "\n".join(["classifier,depth,alpha,accuracy", *rows, ""]).replace(",", mark)}
    assert verdict(tmp_path, files).startswith("forest_depth-8_alpha-0.1 leads on accuracy with 0.6804")


def test_rows_of_settings_that_cannot_be_told_apart_are_no_curve(tmp_path):
    rows = (f"svm,{alpha},0.{at}{alpha}5" for at in range(1, 9) for alpha in (1, 2, 4))
    files = {"results.csv": "\n".join(["classifier,alpha,accuracy", *rows, ""])}
    assert [*statuses(tmp_path, files | {"a/m.csv": table(val_acc=[0.1, 0.5])})] == ["a"]


def test_a_grid_of_topic_models_is_ranked_by_coherence(tmp_path):
    rows = (
        f"n{n}_s{size},{n},{size},{n / 101 + size / 1001:.5f}"
        for n in range(10, 18)
        for size in (5, 9, 25, 50)
    )
    files = {
        "grid_search_results.csv": "\n".join(["identifier,n_neighbors,min_samples,coherence", *rows, ""])
    }
    assert verdict(tmp_path, files).startswith("n17_s50 leads on coherence")


@pytest.mark.parametrize("unmeasured", [[-1, -1, -1], [0, 0, 0], [-1, 0.9, -1], [0, 0.9, 0], [0.9, 0, 0]])
def test_a_placeholder_is_no_best_loss(tmp_path, unmeasured):
    losses = {"a": unmeasured, "b": [0.9, 0.6, 0.5], "c": [0.9, 0.8, 0.7]}
    files = {f"{run}/m.csv": table(loss=[3, 2, 1], val_loss=own) for run, own in losses.items()}
    assert verdict(tmp_path, files).startswith("b leads on best val_loss with 0.5")
    assert [problem["code"] for problem in report_of(tmp_path)["problems"]] == ["not-measured"]


def test_a_loss_that_falls_through_zero_keeps_its_points(tmp_path):
    files = {"a/m.csv": table(val_loss=[0, -0.5, -1]), "b/m.csv": table(val_loss=[0.5, 0.05, 0])}
    assert verdict(tmp_path, files).startswith("a leads on best val_loss with \u22121, 1 ahead")


def test_a_value_on_the_line_below_its_name_is_read(tmp_path):
    log = "Fitting the tree\nAverage Accuracy (%):\n{} %\nerrors:\n0.125\n0.25\n".format
    files = {"logs/pruned.log": log(76.31), "logs/whole.log": log(70.69)}
    assert verdict(tmp_path, files).startswith("pruned leads on accuracy with 76.31")


def test_a_notebook_without_a_suffix_is_no_log(tmp_path):
    lines = "".join(f'    "Epoch {n} loss: {1 / n:.4f}\\n",\n' for n in range(1, 20))
    files = {"vae/draft": f'{{\n "cells": [\n{lines}]}}', "a/m.csv": table(val_acc=[0.1, 0.5])}
    assert [*statuses(tmp_path, files)] == ["a"]


def test_a_log_in_one_folder_does_not_take_the_name_of_another_folder(tmp_path):
    paths = ("logs/big/big.out", "logs/big/big_2.out", "logs/big_2/big_2.out", "logs/small/small.out")
    log = "Epoch 1 loss {0}.95\nEpoch 2 loss {0}.55\nEpoch 3 loss {0}.35\n".format
    runs = report_of(write_tree(tmp_path, {path: log(at) for at, path in enumerate(paths)}))["runs"]
    assert len({run["run"] for run in runs}) == 4


def test_a_score_of_minus_one_is_missing(tmp_path):
    files = {
        f"{run}/results.json": f'{{"test_rmse": {own}}}'
        for run, own in zip("abc", (-1, 0.5, 0.7), strict=True)
    }
    assert verdict(tmp_path, files).startswith("b leads on test_rmse with 0.5")


def test_an_output_named_after_the_model_above_is_its_folders(tmp_path):
    log = "Epoch 1 loss {0}.95\nEpoch 2 loss {0}.55\nEpoch 3 loss {0}.35\n".format
    files = {f"resnet/lr{at}/{name}": log(at) for at in (1, 2) for name in ("log.txt", "resnet.out")}
    assert [*statuses(tmp_path, files)] == ["lr1", "lr2"]


def test_a_log_of_evaluations_belongs_to_the_training_beside_it(tmp_path):
    files = {"base/train.log": "".join(f"Epoch {n} loss {1 / n:.3f} val acc 0.{n}5\n" for n in (1, 2, 3))}
    files["base/evaluate.log"] = "".join(
        f"Eval metrics: accuracy: 0.{n}43 ; loss: 1.{n}86\n" for n in (7, 9, 8)
    )
    assert [*statuses(tmp_path, files | {"other/m.csv": table(val_acc=[0.1, 0.5])})] == ["base", "other"]


def test_an_error_rate_that_starts_at_zero_was_not_measured_yet(tmp_path):
    files = {"a/m.csv": table(val_wer=[0, 0.5, 0, 0.4]), "b/m.csv": table(val_wer=[0.5, 0.02, 0, 0.02])}
    assert verdict(tmp_path, files).startswith("b leads on best val_wer with 0, 0.4 ahead")
