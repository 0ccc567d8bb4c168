"""Which measure ranks a synthetic folder, and which of its runs meet on it."""

import json

import pytest

from tests.analysis.trees import report_of, statuses, summary, table, verdict
from tests.support import write_tree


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


def test_files_that_are_only_numbered_are_not_called_test_sets(tmp_path):
    files = {
        f"{run}/results_{n}.json": json.dumps({"accuracy": result + n / 1000})
        for run, result in [("a", 0.7131), ("b", 0.8242)]
        for n in (1, 2, 3)
    }
    assert "mean accuracy over 3 numbered files" in verdict(tmp_path, files)


@pytest.mark.parametrize(
    ("weights", "is_said"),
    [
        ("C:\\work\\detect\\first\\last.pt", True),
        ("detect/first/checkpoint-90", True),
        ("hub/first/model.pt", False),
    ],
)
def test_a_leader_that_went_on_from_a_rival_is_said_to(tmp_path, weights, is_said):
    files = {}
    for run, model, value in ("first", "net.pt", 0.5), ("second", weights, 0.7):
        files[f"detect/{run}/metrics.csv"] = table(val_acc=[0.1, value, value])
        files[f"detect/{run}/config.json"] = json.dumps({"model": model})
    assert ("second started from a checkpoint of first." in verdict(tmp_path, files)) == is_said


def test_an_unranked_table_shows_the_metric_that_its_sentence_names(tmp_path):
    files = {
        f"{run}/m.csv": table(train_loss=[2, 1], val_score=[1, end]) for run, end in (("a", 2), ("b", 3))
    }
    text = summary(tmp_path, files)
    assert "more or less of `val_score`" in text and "| Last `val_score` |" in text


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


@pytest.mark.parametrize(
    ("setting", "usual", "other"),
    [("data", "omniglot", "gauss-mix"), ("env_args.key", "Foraging-8x8-v3", "Foraging-15x15-v3")],
)
def test_another_task_is_ranked_apart(tmp_path, setting, usual, other):
    files = {}
    for run, task, value in ("a", usual, 0.5), ("b", usual, 0.6), ("c", other, 0.9):
        files[f"{run}/m.csv"] = table(val_acc=[0.1, value, value])
        files[f"{run}/config.json"] = json.dumps({setting: task})
    assert verdict(tmp_path, files).startswith(f"With {setting} {usual}, b leads")


def test_one_closing_test_does_not_rank_many_curves_by_their_ends(tmp_path):
    files = {f"r{at}/m.csv": table(test_acc=[0.1, 0.5 + at / 10, 0.4 - at / 10]) for at in range(4)}
    files["short/results.json"] = json.dumps({"test": {"acc": 0.05}})
    assert verdict(tmp_path, files).startswith("r3 leads on best test_acc with 0.8")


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


def test_a_placeholder_is_no_result(tmp_path):
    text = summary(tmp_path, {f"{run}/m.csv": table(hp_metric=[-1], epoch=[0]) for run in "ab"})
    assert "No result was found" in text and "hp_metric" not in text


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


def test_launches_of_one_script_are_not_ranked_by_speed(tmp_path):
    launches = (
        f"step {step} loss {(1 + at / 7) / step:.4f} tokens_per_sec {900 + 100 * at}\n"
        for at in range(3)
        for step in range(1, 30)
    )
    assert "tokens_per_sec" not in summary(tmp_path, {"log/net.log": "".join(launches)})


def test_two_closing_scores_do_not_displace_the_curves_of_most_runs(tmp_path):
    files = {f"r{at}/m.csv": table(mae=[0.9, 0.5 - at / 100]) for at in range(5)}
    files |= {f"{run}/results.json": json.dumps({"rmse": value}) for run, value in (("x", 0.11), ("y", 0.22))}
    assert verdict(tmp_path, files).startswith("r4 leads on best mae")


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


def test_precision_that_gives_way_to_recall_is_not_past_its_best(tmp_path):
    curves = table(dev_f1=[0.3, 0.5, 0.6, 0.7, 0.75, 0.75], dev_precision=[0.5, 0.9, 0.8, 0.75, 0.7, 0.65])
    assert "past its best" not in summary(tmp_path, {"a/m.csv": curves})


def test_a_setting_that_the_names_give_is_not_said_again(tmp_path):
    files = {}
    for rate, value in (0.1, 0.5), (0.01, 0.7):
        files[f"rate_{rate}/m.csv"] = table(val_acc=[0.1, value, value])
        files[f"rate_{rate}/config.json"] = json.dumps({"rate": rate, "Rate": rate})
    text = summary(tmp_path, files)
    assert "Against" not in text and text.lower().count("`rate`") == 1
