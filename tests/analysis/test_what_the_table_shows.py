"""The columns and caveats that an owner expects beside the ranking."""

import json
import random

from sitegen.model import Note
from sitegen.report.notes import opening_sentences
from tests.analysis.trees import configs, findings, report_of, runs, summary, table, verdict
from tests.support import write_tree


def results(**scores):
    return {f"{name}/metrics.json": json.dumps(own) for name, own in scores.items()}


def test_a_side_result_is_shown_however_each_run_saved_it(tmp_path):
    files = results(gru={"accuracy": 0.7, "f1": 0.61}, lstm={"accuracy": 0.6, "f1": 0.52})
    said = summary(tmp_path, files | {"forest/metrics.txt": "Accuracy: 0.91\nF1: 0.83\n"})
    assert "| 0.91 | 0.83 |" in said


def test_size_and_memory_stand_beside_the_result(tmp_path):
    shared = {"total_params": 38_000_000, "flops": 5}
    files = results(
        full=shared | {"accuracy": 0.91, "trainable_params": 38_000_000, "peak_memory_gb": 1.27},
        lora=shared | {"accuracy": 0.89, "trainable_params": 890_000, "peak_memory_gb": 1.05},
    )
    said = summary(tmp_path, files)
    assert "| `accuracy` | `trainable_params` | `peak_memory_gb` |\n" in said
    assert "| 0.89 | 890,000 | 1.05 |" in said


def test_settings_that_tell_the_first_rows_apart_come_first(tmp_path):
    files = runs(**{name: [0.1, 0.9 - at / 10] for at, name in enumerate("abcdef")})
    for name in "abcdef":
        odd = name == "f"
        settings = {"lr": 0.1 + odd, "batch_size": 8 + odd, "epochs": 2 + odd, "readout": f"kind_{name}"}
        files[f"{name}/config.json"] = json.dumps(settings)
    assert "`kind_a`" in summary(tmp_path, files).partition("| Run |")[2]


def test_sampled_settings_in_names_are_rounded(tmp_path):
    files = runs(**{"drop-0.39486929345022914": [0.1, 0.9], "drop-0.09755934621883422": [0.1, 0.8]})
    said = summary(tmp_path, files)
    assert "`drop-0.3949` leads" in said
    assert "0.39486929" not in said


def test_epochs_that_count_from_zero_say_so(tmp_path):
    log = "epoch,val_acc\n0,0.5\n1,0.9\n2,0.8\n"
    assert "at epoch 1 of 2, counting from 0" in summary(tmp_path, {"a/m.csv": log})


def test_a_result_that_is_perfect_from_the_start_is_doubted(tmp_path):
    doubt = "from its first evaluation on"
    assert doubt in verdict(tmp_path / "flat", runs(a=[1, 1, 1], b=[0.5, 0.8, 0.9]))
    assert doubt not in verdict(tmp_path / "learnt", runs(a=[0.7, 1, 1], b=[0.5, 0.8, 0.9]))


def test_other_data_further_down_is_named(tmp_path):
    files = runs(a=[0, 0.9], b=[0, 0.8], c=[0, 0.7]) | configs("data", a="/d/two", b="/d/two", c="/d/ten")
    assert "c has another data than the first two" in verdict(tmp_path, files)


def test_a_stated_deviation_that_exceeds_the_gap_says_so(tmp_path):
    files = results(a={"f1_mean": 0.75, "f1_std": 0.05}, b={"f1_mean": 0.73, "f1_std": 0.04})
    assert "0.05, more than the gap, which is untested" in verdict(tmp_path, files)


def test_less_is_better_in_a_deletion_curves_area(tmp_path):
    files = results(a={"deletion_auc": 0.31}, b={"deletion_auc": 0.21})
    assert verdict(tmp_path, files).startswith("b leads")


def test_a_lucky_validation_batch_does_not_win(tmp_path):
    chance = random.Random(0)

    def log(level, reach):
        rows = (f"{row // 20},{level + chance.uniform(-reach, reach):.4f}\n" for row in range(200))
        return "epoch,val_acc\n" + "".join(rows)

    said = summary(tmp_path, {"noisy/m.csv": log(0.6, 0.35), "steady/m.csv": log(0.8, 0.1)})
    assert "`steady` leads on mean `val_acc` over the last tenth" in said
    assert "checkpoint" not in said


def test_dates_of_prices_are_no_clock(tmp_path):
    rows = "".join(f"{day * 1.5},2017-01-{day:02}\n" for day in range(1, 29))
    assert "took" not in summary(tmp_path, {"a/rewards.csv": "account_rewards,date\n" + rows})


def test_the_time_per_epoch_is_the_cost(tmp_path):
    log = "epoch,val_acc,time_per_epoch_s\n" + "".join(f"{n},0.{n},{60 + n % 2}\n" for n in range(1, 9))
    assert "took about 8 min" in summary(tmp_path, {"a/m.csv": log})


def test_a_result_above_its_baseline_is_a_run(tmp_path):
    files = {"results/baseline/metrics.json": '{"iou": 0.467, "f1": 0.63}'}
    files["results/metrics.json"] = '{"iou": 0.521, "f1": 0.68}'
    assert verdict(tmp_path, files).startswith("results leads")


def test_a_mean_above_its_runs_is_none(tmp_path):
    files = results(a={"iou": 0.4, "f1": 0.6}, b={"iou": 0.6, "f1": 0.8})
    report = report_of(write_tree(tmp_path, files | {"metrics.json": '{"iou": 0.5, "f1": 0.7}'}))
    assert [run["run"] for run in report["runs"]] == ["a", "b"]


def test_the_subsets_of_an_ablation_are_rivals(tmp_path):
    rows = [("mouth_only", 0.88), ("eye_only", 0.6), ("no_mouth", 0.7), ("all", 0.8)]
    lines = (
        f"{subset},{model},{f1 - less}\n" for subset, f1 in rows for model, less in (("svm", 0), ("knn", 0.1))
    )
    (found,) = findings(tmp_path, {"ablation.csv": "subset,model,f1\n" + "".join(lines)}, "winner")
    assert found["runs"] == ["svm_subset-mouth_only"]


def test_a_grid_that_was_run_three_times_is_ranked(tmp_path):
    grid = [(layers, decay, again) for again in (1, 3, 2) for layers in (2, 4) for decay in (0.1, 0.01)]
    lines = (f"net,{layers},{decay},{layers + 10 * decay + again / 100}\n" for layers, decay, again in grid)
    said = verdict(tmp_path, {"results.csv": "model,hidden_layers,weight_decay,RMSE\n" + "".join(lines)})
    assert said.startswith("net_hidden_layers-2_weight_decay-0.01 wins")


def test_neither_a_paper_nor_a_table_of_videos_is_a_run(tmp_path):
    paper = (
        "Rules\nAbstract\nWe compare.\nModel Accuracy F1\nCNN 0.91 0.90\nLSTM 0.93 0.92\nReferences\n[1] A.\n"
    )
    videos = "video_id,model,accuracy\n" + "".join(f"v-{n},svm,0.{n}\n" for n in range(1, 9))
    files = runs(a=[0, 0.9]) | {"paper/rules.txt": paper, "results/generalization.csv": videos}
    assert [run["run"] for run in report_of(write_tree(tmp_path, files))["runs"]] == ["a"]


def test_a_table_of_all_models_joins_those_with_a_history(tmp_path):
    files = {
        "results/lstm_history.csv": table(val_acc=[0.1, 0.6]),
        "results/bert_out/m.csv": table(val_acc=[0.2, 0.7]),
    }
    scores = {"SVM": 0.55, "Logistic Regression": 0.5, "LSTM": 0.61, "BERT": 0.72}
    files["results/metrics.json"] = json.dumps(
        {name: {"accuracy": own, "f1": own - 0.1} for name, own in scores.items()}
    )
    assert len(report_of(write_tree(tmp_path, files))["runs"]) == 4


def test_the_readme_of_a_papers_template_does_not_open_the_summary():
    notes = [Note("README.md", "DQN against PPO."), Note("docs/README.md", "This LaTeX class is for essays.")]
    assert opening_sentences(notes) == ["DQN against PPO."]


def test_runs_that_go_on_from_another_are_marked(tmp_path):
    files = {
        f"runs/{name}": text for name, text in runs(a=[0, 0.5], b=[0, 0.7], c=[0, 0.9], d=[0, 0.6]).items()
    }
    starts = {
        "runs/a": "net.pt",
        "runs/b": "runs\\a\\best.pt",
        "runs/c": "runs/c/last.pt",
        "runs/d": "old/a/best.pt",
    }
    said = summary(tmp_path, files | configs("pretrained", **starts))
    assert "`b` started from a checkpoint of `a`." in said
    assert said.count(", from ") == said.count("| `b` | unknown, from a |") == 1


def test_numbered_histories_are_runs_and_not_ranks(tmp_path):
    files = {f"history_{n}.csv": f"loss,val_loss\n2,3\n1,2.{n}\n0.5,1.{n + 1}\n" for n in range(4)}
    assert verdict(tmp_path, files).startswith("history_0 leads")


def test_episodes_of_other_lengths_are_ranked_apart(tmp_path):
    files = runs("test_return", a=[0, 15], b=[0, 12], c=[0, 9])
    files |= configs("env_args", a={"episode_limit": 150}, b={"episode_limit": 15}, c={"episode_limit": 15})
    assert verdict(tmp_path, files).startswith("With env_args.episode_limit 15, b leads")


def test_a_search_that_scored_nothing_is_no_tie(tmp_path):
    files = results(**{f"trial_{name}": {"bleu": 0.0} for name in "abcdef"})
    assert verdict(tmp_path, files).startswith("All 6 ranked runs have exactly 0")


def test_a_config_that_only_one_run_saved_is_no_difference(tmp_path):
    shared = {f"option_{n}": n for n in range(100)}
    more = {f"gain_{n}": n for n in range(20)}
    files = runs(a=[0, 0.9], b=[0, 0.8])
    files |= {
        "a/config.json": json.dumps(shared | more | {"lr": 1}),
        "b/config.json": json.dumps(shared | {"lr": 2}),
    }
    assert "`a` has `lr` `1` (not `2`)." in summary(tmp_path, files)


def test_games_are_not_ranked_against_each_other(tmp_path):
    points = [(game, seed, frame) for game in ("pong", "qbert") for seed in (0, 1) for frame in range(4)]
    rows = "".join(
        f"{game},{frame * len(game) + seed},{frame * 1000},{seed}\n" for game, seed, frame in points
    )
    said = summary(tmp_path, {"dqn.csv": "environment_name,eval_return,frame,seed\n" + rows})
    assert "With `environment_name` `qbert`, `qbert` has 15.50" in said


def test_a_bar_that_is_drawn_again_after_a_validation_is_still_of_the_training(tmp_path):
    def epoch(n):
        bar = f"Epoch {n}/4: 100%|██| {n}0/40 [00:09<00:00,  3.01it/s, loss:{1 / n:.5f}]\n"
        return f"{bar}Evaluation on dev at Epoch {n}/4. Step:{n}0/40:\n{bar}acc=0.{n}5\n"

    assert "dev_loss" not in summary(tmp_path, {"a.log": "".join(map(epoch, range(1, 5)))})


def test_histories_with_no_header_are_named_as_unread(tmp_path):
    rows = "".join(f"{n},{1 / n:.4f},0.{n}\n" for n in range(1, 9))
    files = runs(a=[0, 0.9]) | {"results/fl/one.csv": rows, "results/fl/two.csv": rows}
    (problem,) = report_of(write_tree(tmp_path, files))["problems"]
    assert problem["message"].startswith("2 files look like training logs")
