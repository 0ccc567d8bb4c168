"""Which of a run's like results ranks it, and under which name."""

import json
from itertools import product

import pytest

from tests.analysis.trees import everything_said, findings, statuses, summary, table, verdict
from tests.report.builders import EVENTS, events, names, run_of, tree_of


def test_a_best_result_that_equals_the_last_point_is_still_a_result(tmp_path):
    files = {}
    for name, curve in {"a": [0.5, 0.7], "b": [0.6, 0.55], "c": [0.65, 0.6]}.items():
        files[f"{name}/m.csv"] = table(accuracy=curve)
        files[f"{name}/metrics_val_best.json"] = json.dumps({"accuracy": max(curve)})
    assert verdict(tmp_path, files).startswith("a leads on accuracy in metrics_val_best with 0.7")


def test_a_lone_folder_of_validation_summaries_names_its_split(tmp_path):
    assert list(run_of(tmp_path, {f"eval_summaries/{EVENTS}": events()}).curves) == ["eval/loss"]


def test_a_single_test_that_was_renamed_still_ranks(tmp_path):
    results = {"a": ("Final Test F1", 0.7), "b": ("Final Test F1", 0.6), "c": ("Final F1", 0.9)}
    files = {
        f"{name}/metrics.csv": f"step,train_loss,{metric}\n1,0.9,\n2,0.5,\n3,,{value}\n"
        for name, (metric, value) in results.items()
    }
    assert verdict(tmp_path, files).startswith("c leads on Final Test F1 with 0.9")


def test_an_epochs_mean_ranks_and_not_its_first_batch(tmp_path):
    def log(lucky, mean):
        lines = "Epoch {0} Batch 0 Loss {1:.3f} Accuracy {2:.3f}\nEpoch {0} Loss {1:.2f}5 Accuracy {3:.3f}\n"
        return "".join(lines.format(n, 1 / n, lucky * n / 3, mean * n / 3) for n in (1, 2, 3))

    assert verdict(tmp_path, {"a.log": log(0.9, 0.5), "b.log": log(0.6, 0.7)}).startswith("b leads")


def test_what_a_search_kept_the_best_of_ranks(tmp_path):
    results = {"rf": (0.78, 0.61), "catboost": (0.75, 0.64)}
    files = {
        f"results/{name}.json": json.dumps({"accuracy": accuracy, "f1": f1, "best_cv_f1": f1 - 0.01})
        for name, (accuracy, f1) in results.items()
    }
    assert verdict(tmp_path, files).startswith("catboost leads on f1")


def test_an_agents_reward_comes_before_its_error(tmp_path):
    files = {
        "dqn/m.csv": table(episode_reward=[10, 90, 200], mean_absolute_error=[0.6, 9, 40]),
        "sarsa/m.csv": table(episode_reward=[10, 40, 100], mean_absolute_error=[0.4, 9, 30]),
    }
    assert verdict(tmp_path, files).startswith("dqn leads on best episode_reward")


def test_an_agent_that_has_no_loss_yet_has_not_diverged(tmp_path):
    files = {"dqn/m.csv": table(episode_reward=[-18, -18], loss=["nan", "nan"])}
    assert statuses(tmp_path, files) == {"dqn": "unknown"}


def test_one_model_that_is_evaluated_again_and_again_shows_no_setting_to_matter(tmp_path):
    files = {}
    for number, (width, f1) in enumerate([(128, 0.993)] * 6 + [(64, 0.981)] * 2):
        files[f"eval{chr(97 + number)}/config.json"] = json.dumps({"hidden_dim": width})
        files[f"eval{chr(97 + number)}/results.json"] = json.dumps({"test_f1": f1})
    assert verdict(tmp_path, files)
    assert not findings(tmp_path, files, "importance")


def test_lines_of_other_settings_are_no_curve(tmp_path):
    scores = [0.50, 0.55, 0.60, 0.63, 0.58, 0.54, 0.50, 0.45]
    log = "".join(f"SVC C={2**n}.0: val F1={f1:.4f} val acc={f1:.4f}\n" for n, f1 in enumerate(scores))
    assert not any(run.curves for run in tree_of(tmp_path, {"svm.log": log}).runs)


def test_settings_that_a_name_spells_out_are_settings(tmp_path):
    files = {f"{name}/m.csv": table(loss=[2, 1]) for name in ("hidden_size_64_dropout_0.1", "dropout0_5")}
    assert [run.params for run in tree_of(tmp_path, files).runs] == [{}, {"hidden_size": 64, "dropout": 0.1}]


def test_models_meet_on_each_test_set_of_a_grid(tmp_path):
    scores = {"electra": {"snli": 0.89, "mine": 0.1}, "best_model": {"snli": 0.87, "mine": 0.8}}
    files = {
        f"evaluations/{model}/{data}/eval_metrics.json": json.dumps({"eval_accuracy": value})
        for model, own in scores.items()
        for data, value in own.items()
    }
    files["output.txt"] = "".join(f"step {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    said = everything_said(tmp_path, files)
    assert "electra leads on eval_accuracy with 0.89" in said
    assert "best_model leads on eval_accuracy with 0.8" in said


def test_like_rows_of_several_backbones_are_named_after_those(tmp_path):
    rows = "dataset,method,accuracy\ncub,PCA,{0}1\ncub,LDA,{0}2\ncars,PCA,{0}3\ncars,LDA,{0}4\n"
    files = {
        f"results/{model}_logreg.csv": rows.format(own) for model, own in [("vit", 0.8), ("resnet", 0.7)]
    }
    assert "results/cub/PCA_vit" in names(tree_of(tmp_path, files))


def test_sacreds_curves_are_read_without_its_run_file(tmp_path):
    curve = {"steps": [0, 1], "timestamps": ["2026-03-02T10:00:00"] * 2, "values": [0.9, 0.7]}
    run = run_of(tmp_path, {"metrics.json": json.dumps({"loss": curve}, indent=2)})
    assert {name: own.last for name, own in run.summaries.items()} == {"loss": 0.7}


def test_a_rare_class_counts_though_one_run_finds_it(tmp_path):
    scores = {"a": (0.99, 0.01), "b": (0.98, 0.2), "c": (0.97, 0.1), "d": (0.96, 0.3), "e": (0.95, 0.94)}
    files = {
        f"{name}/results.json": json.dumps({"Accuracy": accuracy, "F-score": f})
        for name, (accuracy, f) in scores.items()
    }
    assert verdict(tmp_path, files).startswith("e leads on F-score")


def test_a_loss_of_zero_in_all_runs_is_no_tie(tmp_path):
    files = {"results.json": json.dumps({name: {"final_loss": 0.0} for name in ("full_ft", "lora")})}
    assert verdict(tmp_path, files).startswith("Both ranked runs have exactly 0 on final_loss")


def test_a_tie_says_when_the_seeds_do_not_overlap(tmp_path):
    errors = {"a": [0.12, 0.13, 0.14], "b": [0.2, 0.3, 900.0]}
    files = {
        f"{name}_seed{seed}/results.json": json.dumps({"test_mse": value})
        for name, own in errors.items()
        for seed, value in enumerate(own)
    }
    assert "Still, the worst of the first's seeds is ahead of the second's best." in verdict(tmp_path, files)


def test_an_optimizer_that_one_log_does_not_print_is_not_called_unset(tmp_path):
    shared = {"lr": 0.1, "epochs": 3, "dropout": 0.1, "depth": 2, "heads": 4}
    files = {
        "a/config.json": json.dumps(shared | {"width": 64}),
        "b/config.json": json.dumps(shared | {"width": 32, "optimizer": "Muon"}),
        "a/m.csv": table(val_acc=[0.5, 0.9]),
        "b/m.csv": table(val_acc=[0.5, 0.8]),
    }
    (found,) = findings(tmp_path, files, "winner")
    assert "has width 64 (not 32)." in json.dumps(found)


def test_a_short_training_can_blow_up_too(tmp_path):
    losses = table(
        train_loss=[0.083, 0.044, 0.033, 0.029, 0.025, 0.575, 0.655, 0.702, 0.725],
        psnr=[25, 26, 27, 28, 29, 9, 7, 7, 7],
    )
    said = everything_said(tmp_path, {"a/m.csv": losses.replace("step", "epoch")})
    assert "train_loss blew up at epoch 6" in said


def test_most_runs_get_a_verdict_though_their_quality_names_no_split(tmp_path):
    files = {f"{name}/m.csv": table(val_psnr=[20, top]) for name, top in [("a", 28), ("b", 27)]}
    files |= {f"{name}/m.csv": table(grid_psnr=[20, top]) for name, top in [("c", 25), ("d", 29), ("e", 24)]}
    assert "Among them, d leads on best grid_psnr" in everything_said(tmp_path, files)


def test_poses_rank_before_boxes(tmp_path):
    boxes, poses = "metrics/mAP50-95(B)", "metrics/mAP50-95(P)"
    files = {
        "a/m.csv": table(**{boxes: [0.1, 0.8], poses: [0.1, 0.4]}),
        "b/m.csv": table(**{boxes: [0.1, 0.5], poses: [0.1, 0.6]}),
    }
    assert verdict(tmp_path, files).startswith(f"b leads on best {poses}")


def test_the_accuracy_that_a_run_starts_from_ranks_nothing(tmp_path):
    scores = {"a": (0.76, 0.70), "b": (0.72, 0.71)}
    files = {
        f"{name}/results.json": json.dumps({"original_accuracy": before, "pruned_top1_accuracy": after})
        for name, (before, after) in scores.items()
    }
    assert verdict(tmp_path, files).startswith("b leads on pruned_top1_accuracy")


def test_a_point_0_before_a_point_1_may_follow_an_epoch(tmp_path):
    files = {"a/m.csv": "step,val_loss\n0,0.8\n1,0.5\n", "b/m.csv": "step,val_loss\n0,1.4\n1,0.6\n"}
    assert "Before any training" not in verdict(tmp_path, files)


def test_exports_of_two_data_sets_are_not_ranked_together(tmp_path):
    data = {"a": "./Players.v15i.yolov11", "b": "/content/Players-14", "c": "Balls.v7i.yolov11"}
    files = {f"{name}/config.json": json.dumps({"data": f"{path}/data.yaml"}) for name, path in data.items()}
    files |= {
        f"{name}/m.csv": table(val_mAP=[0.1, top]) for name, top in [("a", 0.5), ("b", 0.4), ("c", 0.9)]
    }
    assert verdict(tmp_path, files).startswith("With data Players, a leads on best val_mAP with 0.5")


def test_runs_that_diverged_name_the_setting_that_they_share(tmp_path):
    files = {}
    for lr, width in product([0.01, 0.1, 10], [16, 32, 64, 128]):
        files[f"lr={lr},width={width}/m.csv"] = table(
            loss=[2, "nan" if lr == 10 else 1], val_acc=[0.1, width / 200]
        )
    assert "All 4 with lr 10 diverged." in everything_said(tmp_path, files)


def test_preference_tuning_with_a_loss_of_nan_has_diverged(tmp_path):
    files = {"dpo/m.csv": table(**{"loss": ["nan", "nan"], "rewards/chosen": [0, 0]})}
    assert statuses(tmp_path, files) == {"dpo": "diverged"}


def test_a_predicted_return_does_not_displace_its_error(tmp_path):
    files = {
        "lstm/m.csv": table(mae=[0.9, 0.2], pred_return=[0.1, 0.1]),
        "gru/m.csv": table(mae=[0.9, 0.4], pred_return=[0.1, 0.3]),
    }
    assert verdict(tmp_path, files).startswith("lstm leads on best mae")


@pytest.mark.parametrize("name", ["cnn_20_epochs_128_batch", "cnn_dropout_20240105", "cnn_dropout_2"])
def test_a_number_that_only_follows_a_settings_name_is_not_its_value(tmp_path, name):
    assert tree_of(tmp_path, {f"{name}/m.csv": table(loss=[2, 1])}).runs[0].params == {}


def test_a_perfect_test_score_is_a_result(tmp_path):
    files = {"knn.txt": "Test Accuracy: 0.97\n", "mlp.txt": "Test Accuracy: 1.00\n"}
    assert verdict(tmp_path, files).startswith("mlp leads on test accuracy with 1.00")


def test_a_curve_over_added_classes_counts_by_its_end(tmp_path):
    def log(*values):
        steps = (list(values[:count]) for count in range(1, len(values) + 1))
        return "".join(
            f"Task {len(own)}, Epoch 1/1 => Loss 0.{len(own)}5\nCNN top1 curve: {own}\n" for own in steps
        )

    files = {"a.log": log(7.1, 15.79, 12.4, 7.24), "b.log": log(7.3, 13.2, 12.5, 11.17)}
    assert verdict(tmp_path, files).startswith("b leads on CNN_top1_curve with 11.17")


def test_a_column_named_kfold_counts_folds(tmp_path):
    rows = [
        f"{model},{top + fold / 500},{fold}\n"
        for fold in range(3)
        for model, top in [("rf", 0.8), ("svm", 0.7)]
    ]
    assert "over 3 folds" in verdict(tmp_path, {"results.csv": "".join(["model,accuracy,kfold\n", *rows])})


def test_the_rounds_of_a_halving_search_are_no_curve(tmp_path):
    rows = [(0, 1, 0.75), (0, 10, 0.93), (0, 100, 0.8), (1, 10, 0.71), (1, 100, 0.87)]
    lines = [f"{at},{c},{{'C': {c}}},{score},{rank}\n" for rank, (at, c, score) in enumerate(rows, 1)]
    search = "".join(["iter,param_C,params,mean_test_score,rank_test_score\n", *lines])
    files = {"search/cv_results.csv": search, "net/history.csv": table(val_acc=[0.5, 0.6, 0.7])}
    assert "0.93" not in summary(tmp_path, files)


def test_a_kfold_column_may_say_how_many_folds_there_were(tmp_path):
    rows = [
        f"{model},{top + k / 500},{k}\n" for k in (3, 5, 10) for model, top in [("rf", 0.8), ("svm", 0.7)]
    ]
    assert "3 folds" not in summary(tmp_path, {"results.csv": "".join(["model,accuracy,kfold\n", *rows])})


def test_a_repeat_with_no_result_does_not_hide_the_others(tmp_path):
    def results(*values):
        return json.dumps({"runs": [{"accuracy": value, "f1": 0.5} for value in values]})

    files = {"rf.json": results("n/a", 0.83, 0.82), "svm.json": results(0.71, 0.73, 0.72)}
    assert [run.name.partition("/")[0][:2] for run in tree_of(tmp_path, files).runs] == ["rf"] * 3 + [
        "sv"
    ] * 3


def test_where_a_training_converged_does_not_part_its_seeds(tmp_path):
    rows = [
        f"{sites},{seed},{seed * 7 + sites},{at},{0.5 + at / 10 + sites / 100 + seed / 1000:.3f}\n"
        for sites, seed, at in product((2, 3), (1, 2), (1, 2, 3))
    ]
    history = "".join(["n_sites,seed,convergence_round,round,val_auc\n", *rows])
    assert "over 2 seeds" in verdict(tmp_path, {"exp.csv": history})
