"""Synthetic groups in which more than one measure could rank, and what shows the owner's."""

import json

import pytest

from sitegen.config import Config
from sitegen.model import wording
from sitegen.options import BuildOptions
from sitegen.report import make_report
from tests.analysis.trees import everything_said, findings, report_of, summary, table, verdict
from tests.support import sitegen, write_tree

RESULTS = {
    "a/results.json": json.dumps({"test_accuracy": 0.912, "test_auc_roc": 0.931, "test_f1": 0.88}),
    "b/results.json": json.dumps({"test_accuracy": 0.874, "test_auc_roc": 0.968, "test_f1": 0.85}),
}


def test_the_measure_that_a_readme_speaks_of_ranks_and_the_verdict_says_so(tmp_path):
    files = {f"out/{name}": text for name, text in RESULTS.items()} | {"README.md": "We report AUROC. " * 5}
    [found] = findings(tmp_path, files, "winner")
    assert found["text"].startswith("b leads on test_auc_roc")
    assert "ranked by AUC, which the notes" in summary(tmp_path, {})


@pytest.mark.parametrize("readme", ["AUC " * 4, "AUC and accuracy. " * 6, "BLEU " * 9, "a map " * 9])
def test_a_readme_that_favours_no_logged_measure_changes_nothing(tmp_path, readme):
    assert verdict(tmp_path, RESULTS | {"README.md": readme}).startswith("a leads on test_accuracy")


def test_a_cached_summary_follows_a_change_of_the_readme(tmp_path):
    write_tree(tmp_path, {f"out/{name}": text for name, text in RESULTS.items()} | {"README.md": "Runs."})
    assert "`a` leads" in sitegen("summary", tmp_path).stdout
    write_tree(tmp_path, {"README.md": "AUC " * 5})
    assert "`b` leads" in sitegen("summary", tmp_path).stdout


def test_a_calibration_curve_does_not_rank_beside_a_loss(tmp_path):
    files = {
        "a.csv": table(test_loss=[3, 2.1], test_ece=[0.01, 0.05]),
        "b.csv": table(test_loss=[3, 2.0], test_ece=[0.02, 0.06]),
    }
    assert verdict(tmp_path, files).startswith("b leads on best test_loss")


def test_a_sweep_of_learning_rates_with_p_for_the_point_is_not_ranked_by_speed(tmp_path):
    files = {f"lr0p00{n}.csv": table(loss=[3, 2, 1 / n], step_time=[n] * 3) for n in (1, 3)}
    assert not findings(tmp_path, files, "winner", "too-close")
    assert sorted(run["params"]["lr"] for run in report_of(tmp_path)["runs"]) == [0.001, 0.003]


def test_auc_ranks_where_most_accuracies_are_saturated(tmp_path):
    results = {"a": (0.999, 0.84), "b": (0.995, 0.93), "c": (0.981, 0.91)}
    files = {
        f"{run}/metrics.json": json.dumps({"acc": acc, "auc": auc}) for run, (acc, auc) in results.items()
    }
    assert verdict(tmp_path, files).startswith("b leads on auc")


def test_a_test_result_comes_before_the_best_validation_in_its_file(tmp_path):
    def results(test, dev):
        return json.dumps({"macro_f1": test, "best_dev_f1": dev})

    files = {"crf_results.json": results(0.61, 0.66), "bert_results.json": results(0.52, 0.70)}
    assert verdict(tmp_path, files).startswith("crf_results leads on macro_f1")


def test_runs_that_measure_other_numbers_of_classes_are_ranked_apart(tmp_path):
    def run(accuracy, classes):
        return table(val_acc=[0.3, accuracy], **{f"class_{n}_acc": [0.2, 0.5] for n in range(classes)})

    results = {"a": (0.8, 4), "b": (0.7, 4), "c": (0.6, 4), "easy": (0.95, 2), "silent": (0.5, 0)}
    said = everything_said(tmp_path, {f"{name}/m.csv": run(*own) for name, own in results.items()})
    assert said.startswith("a leads") and "With classes 2, easy has 0.95" in said


def test_a_tie_of_equal_curves_is_said_to_be_of_copies(tmp_path):
    curve = table(val_acc=[0.51, 0.62, 0.73, 0.84])
    assert "equal at every step, so they are copies" in verdict(tmp_path, {"a.csv": curve, "b.csv": curve})
    other = table(val_acc=[0.41, 0.62, 0.73, 0.84])
    assert "copies" not in verdict(tmp_path, {"b.csv": other})


def test_a_search_whose_trials_all_gave_one_value_has_no_leaders(tmp_path):
    rows = "".join(f"{n / 100},{2**n},999\n" for n in range(1, 8))
    [found] = findings(tmp_path, {"search.csv": "lr,batch_size,rmse\n" + rows})
    assert found["text"].startswith("All 7 ranked runs have exactly 999 on rmse.")


@pytest.mark.parametrize(("seconds", "is_told"), [(1800, True), (350, False)])
def test_a_tie_says_if_one_leader_took_far_longer(tmp_path, seconds, is_told):
    def run(accuracy, seconds):
        return json.dumps({"test_accuracy": accuracy, "train_runtime": seconds})

    files = {"a/results.json": run(0.901, seconds), "b/results.json": run(0.900, 300)}
    assert ("`a` took about 30 min, and `b` 5 min." in summary(tmp_path, files)) is is_told
    assert is_told or "`a` took" not in summary(tmp_path, files)


def test_runs_with_no_result_in_common_each_get_their_own(tmp_path):
    files = {"balloon/m.csv": table(val_mAP=[0.5, 0.795]), "flower/m.csv": table(val_top1=[80, 95.8])}
    assert "`flower` has 95.8 on best `val_top1`" in summary(tmp_path, files)


def test_a_runner_up_with_a_score_of_nothing_is_doubted(tmp_path):
    files = {"a/results.json": '{"test_f1": 0.3}', "b/results.json": '{"test_f1": 0.0}'}
    assert "b scores exactly 0, so its training or evaluation may be broken." in verdict(tmp_path, files)


def test_a_column_that_is_headed_as_mean_and_spread_ranks(tmp_path):
    rows = "Model,Accuracy (mean +/- std)\nGCN,0.8571 +/- 0.0185\nGAT,0.8705 +/- 0.0169\n"
    assert verdict(tmp_path, {"results.csv": rows}).startswith("GAT leads")


def test_a_deviation_that_names_only_the_split_is_quoted(tmp_path):
    rows = "Model,Test Accuracy,Test Std\nGCN,0.8083,0.0049\nGAT,0.7933,0.0009\n"
    assert "standard deviation of 0.0049; the gap is untested" in verdict(tmp_path, {"results.csv": rows})


@pytest.mark.parametrize("seconds", [[130, 110, 120, 125, 115], [130, 240, 360, 485, 600]])
def test_a_column_of_seconds_gives_the_time_whether_or_not_it_adds_up(tmp_path, seconds):
    rows = "".join(f"{n},{1 / n},{own}\n" for n, own in enumerate(seconds, 1))
    assert "took about 10 min" in summary(tmp_path, {"a/history.csv": "epoch,val_loss,seconds\n" + rows})


def test_numbered_seeds_are_called_as_their_config_calls_them(tmp_path):
    files = {}
    for number, (name, reward) in enumerate([("qmix", 8), ("qmix", 8.2), ("vdn", 3), ("vdn", 3.3)], 1):
        files[f"{number}/config.json"] = json.dumps({"name": name, "mixer": name, "seed": number})
        files[f"{number}/m.csv"] = table(test_return_mean=[0, reward])
    assert verdict(tmp_path, files).startswith("qmix wins")


def test_one_sentence_that_names_the_main_metric_is_enough(tmp_path):
    files = {
        "a/results.json": json.dumps({"f1_macro": 0.71, "f1_micro": 0.90}),
        "b/results.json": json.dumps({"f1_macro": 0.65, "f1_micro": 0.93}),
        "README.md": "F1 is hard.\nMain evaluation metric considered: Micro F1 Score",
    }
    assert verdict(tmp_path, files).startswith("b leads on f1_micro")


@pytest.mark.parametrize(("best", "expected"), [("Best score: 0.6737", "trial_1 leads on value"), ("", "")])
def test_a_study_ranks_by_its_value_or_not_at_all(tmp_path, best, expected):
    rows = "0,0.39615,4,0.785,COMPLETE\n1,0.673712,5,0.611,COMPLETE\n"
    files = {"trials.csv": "number,value,params_sigma,user_attrs_precision,state\n" + rows}
    said = everything_said(tmp_path, files | {"best_params.txt": best or "None"})
    assert said[: len(expected) or None] == expected


def test_the_accuracy_of_a_detectors_training_batches_ranks_nothing(tmp_path):
    files = {
        f"{run}/m.csv": table(**{"fast_rcnn/cls_accuracy": [0.5, own]})
        for run, own in [("a", 0.9), ("b", 0.8)]
    }
    assert not findings(tmp_path, files, "winner", "too-close")


def test_a_name_in_the_config_that_holds_the_seed_parts_no_seeds(tmp_path):
    files = {}
    for lr, seed in [(lr, seed) for lr in (0.1, 0.2) for seed in (10, 20, 30)]:
        name = f"lr{lr}_s{seed}"
        files[f"{name}/config.json"] = json.dumps({"experiment": {"name": name, "seed": seed}, "lr": lr})
        files[f"{name}/m.csv"] = table(val_acc=[0, 0.5 + lr + seed / 1e4])
    assert "over 3 seeds" in verdict(tmp_path, files)


def test_a_leader_that_predicts_one_class_is_said_to(tmp_path):
    def report(accuracy, *recalls):
        classes = {
            name: {"recall": own, "support": 50} for name, own in zip(("ham", "spam"), recalls, strict=True)
        }
        return json.dumps({"accuracy": accuracy, **classes})

    files = {"cnn/metrics.json": report(0.748, 1.0, 0.0), "svm/metrics.json": report(0.701, 0.8, 0.4)}
    assert "cnn ends up predicting one class" in verdict(tmp_path, files)


def test_the_largest_effect_among_words_need_not_be_of_neighbours(tmp_path):
    levels = {"adam": 0.9, "rmsprop": 0.8, "sgd": 0.7}
    rows = "".join(
        f"{name},{depth},{level + depth / 500}\n" for name, level in levels.items() for depth in (2, 4)
    )
    write_tree(tmp_path, {"grid.csv": "optimizer,depth,val_acc\n" + rows})
    found = make_report(BuildOptions(tmp_path, Config(), jobs=1)).findings[0]
    assert "from adam to sgd has the largest effect" in wording.plain(" ".join(found.why))


@pytest.mark.parametrize(
    "readme",
    [
        "The primary metric is top-1 error; F1 is logged only for reference.",
        "We do not use F1 as the primary metric.",
        "The out-of-domain evaluation metric: F1",
    ],
)
def test_a_measure_that_only_stands_near_the_words_is_not_the_main_one(tmp_path, readme):
    assert verdict(tmp_path, RESULTS | {"README.md": readme}).startswith("a leads on test_accuracy")


def test_a_clock_that_a_resume_set_back_counts_once_for_each_launch(tmp_path):
    rows = "".join(f"{n},{1 / n},{60 * ((n - 1) % 5 + 1)}\n" for n in range(1, 11))
    assert "took about 10 min" in summary(tmp_path, {"a/history.csv": "epoch,val_loss,elapsed_s\n" + rows})


def test_words_come_before_characters(tmp_path):
    files = {
        "a/results.json": '{"test CER": 1.8, "test WER": 7.5}',
        "b/results.json": '{"test CER": 2.1, "test WER": 5.2}',
    }
    assert verdict(tmp_path, files).startswith("b leads on test WER")


def test_a_tagger_is_ranked_by_f1_and_not_by_the_accuracy_of_its_words(tmp_path):
    def files(task):
        results = {"a": (0.955, 0.881), "b": (0.945, 0.912)}
        return {
            f"{task}/{run}/m.csv": table(eval_accuracy=[0.9, acc], eval_f1=[0.8, f1])
            for run, (acc, f1) in results.items()
        }

    assert verdict(tmp_path / "1", files("ner")).startswith("b leads on best eval_f1")
    assert verdict(tmp_path / "2", files("topics")).startswith("a leads on best eval_accuracy")


def test_the_test_result_of_the_metric_that_picks_checkpoints_ranks(tmp_path):
    files = {}
    for run, ndcg, mrr in [("a", 0.31, 0.42), ("b", 0.29, 0.47)]:
        files[f"{run}/config.json"] = '{"valid_metric": "MRR@10"}'
        files[f"{run}/m.csv"] = table(**{"valid_mrr@10": [0.1, 0.2], "valid_ndcg@10": [0.1, 0.2]})
        files[f"{run}/test_results.json"] = json.dumps({"ndcg@10": ndcg, "mrr@10": mrr})
    assert verdict(tmp_path, files).startswith("b leads on mrr@10")


@pytest.mark.parametrize(("f1", "leader"), [(0.82, "b leads on test_f1"), (0.97, "a leads on test_accuracy")])
def test_f1_ranks_if_it_is_far_further_from_perfect_than_accuracy(tmp_path, f1, leader):
    files = {
        "a/results.json": json.dumps({"test_accuracy": 0.985, "test_f1": f1}),
        "b/results.json": json.dumps({"test_accuracy": 0.975, "test_f1": f1 + 0.01}),
    }
    assert verdict(tmp_path, files).startswith(leader)


@pytest.mark.parametrize(
    ("other", "usual"),
    [
        ("cosine_pearson", "cosine_spearman"),
        ("hits_at_1", "hits_at_10"),
        ("acc_both", "acc_overall"),
        ("tail_realistic_mrr", "both_realistic_mrr"),
    ],
)
def test_the_measure_that_a_field_reports_ranks(tmp_path, other, usual):
    files = {
        "a.csv": table(**{f"val_{other}": [0.5, 0.7], f"val_{usual}": [0.5, 0.6]}),
        "b.csv": table(**{f"val_{other}": [0.5, 0.6], f"val_{usual}": [0.5, 0.7]}),
    }
    assert verdict(tmp_path, files).startswith("b leads")


def test_a_learning_rate_is_not_all_that_parts_two_models(tmp_path):
    files = {"resnet_lr0.001.csv": table(val_acc=[0.5, 0.9]), "vgg_lr0.1.csv": table(val_acc=[0.5, 0.8])}
    said = summary(tmp_path, files)
    assert "`resnet_lr0.001` leads" in said and "Against" not in said


@pytest.mark.parametrize("best", ['{"best_value": 0.925}', '{"best_score": 0.905, "cv": 0.92500}'])
def test_a_short_best_value_shows_a_studys_direction(tmp_path, best):
    rows = "".join(f"{n},{value},0.{n + 1},COMPLETE\n" for n, value in enumerate([0.81, 0.925, 0.87]))
    files = {
        "trials.csv": "number,value,params_lr,state\n" + rows,
        "best_params.json": best,
    }
    assert verdict(tmp_path, files).split(" leads")[0].endswith("1")


@pytest.mark.parametrize("seconds", [[20, 20, 20, 90, 90, 90, 90, 90, 90], [55] * 9 + [105]])
def test_epochs_that_become_slower_are_no_clock(tmp_path, seconds):
    rows = "".join(f"{n},{1 / n},{own}\n" for n, own in enumerate(seconds, 1))
    assert "took about 10 min" in summary(tmp_path, {"a/history.csv": "epoch,val_loss,epoch_time_s\n" + rows})
