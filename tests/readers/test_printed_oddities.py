"""Synthetic printed logs whose words look like something that they are not."""

import pytest

import sitegen as api
from tests.analysis.trees import summary, verdict
from tests.report.builders import tree_of
from tests.support import write_tree


def loaded(folder, log):
    return api.load(write_tree(folder, {"a/train.log": log}))


def test_a_counter_right_after_the_level_is_no_loggers_name(tmp_path):
    log = "".join(
        f"[2023-03-13 01:35:4{n} PM-train.py-INFO:epoch: {n}, dataset: {name}, dice: {level + n / 10:.4f}]\n"
        for n in (1, 2, 3, 4)
        for name, level in [("CVC-300", 0.11), ("Kvasir", 0.22), ("ETIS", 0.33)]
    )
    series = loaded(tmp_path, log).series
    assert set(series.step) == {1, 2, 3, 4}
    assert set(series.metric) == {"cvc_300_dice", "kvasir_dice", "etis_dice"}


def test_sizes_in_a_models_summary_are_no_epochs(tmp_path):
    log = "e: 64\ne: 128\ne: 256\n" + "".join(f"iter: {n}0 total_loss: {1 / n:.4f}\n" for n in range(1, 9))
    assert loaded(tmp_path, log).series.epoch.isna().all()


def test_a_windows_path_is_no_setting(tmp_path):
    log = "lr: 0.1\nC:\\Users\\x\\train.py\n" + "".join(f"Epoch {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    assert not any(column.endswith("C") for column in loaded(tmp_path, log).runs)


def test_forecasts_are_read_without_a_mode_or_label_length(tmp_path):
    name = "long_term_forecast_ETTm1_96_96_none_{}_ETTm1_sl96_pl96_dm16_nh4_el2_Exp_0".format
    text = f"{name('TimeMixer')}\nmse:0.331, mae:0.368\n\n{name('Mega_Linear')}\nmse:0.312, mae:0.351\n"
    assert verdict(tmp_path, {"result_long_term_forecast.txt": text}).startswith("Mega_Linear leads on mse")


def test_the_first_class_of_an_array_is_no_score(tmp_path):
    log = "".join(f"Epoch {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    log += "Test {'accuracy': 0.841, 'f1': array([0.89, 0.66])}\n"
    assert loaded(tmp_path, log).scores.metric.tolist() == ["accuracy"]


def test_settings_behind_arrows_are_read(tmp_path):
    log = "INFO: Effective parameters:\nINFO:   <<< batch_size: 16\nINFO:   <<< dataset: weibo\n"
    log += "".join(f"Epoch {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    assert "weibo" in loaded(tmp_path, log).runs.iloc[0].tolist()


def test_trainings_that_count_nothing_are_parted_by_their_settings(tmp_path):
    def training(lr, test):
        lines = "".join(f"Validation loss: {1 / n:.4f} Train loss: {2 / n:.4f}\n" for n in range(1, 9))
        return f"{{'batch_size': 32, 'lr': {lr}}}\n1/1 batches, no loss yet\n{lines}Test MAE: {test}\n"

    said = verdict(tmp_path, {"a/nohup.out": training(0.1, 0.612) + training(0.01, 0.412)})
    assert "leads on test" in said and "with 0.412" in said
    assert len(api.load(tmp_path).series) == 32


def test_flowers_rounds_are_one_training(tmp_path):
    def round_of(n):
        return (
            f"[2024-05-24 11:4{n}:39,524][flwr][DEBUG] - fit_round {n} received 5 results and 0 failures\n"
            f"[2024-05-24 11:4{n}:48,233][flwr][INFO] - "
            f"fit progress: ({n}, {2 / n:.3f}, {{'accuracy': 0.{n}1}}, 72.2)\n"
        )

    found = loaded(tmp_path, "".join(map(round_of, (1, 2, 3, 4))))
    assert len(found.runs) == 1
    assert found.series.query("metric == 'accuracy'").step.tolist() == [1, 2, 3, 4]


def test_a_summary_that_ctrl_c_prints_completes_no_run(tmp_path):
    log = "".join(f"Epoch {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    log += (
        "wandb: Run summary:\nwandb: test_acc 0.512\nTraceback (most recent call last):\nKeyboardInterrupt\n"
    )
    assert loaded(tmp_path, log).runs.status.tolist() == ["interrupted"]


def by_batch(top, closing=""):
    def epoch(n):
        batches = "".join(f"Epoch [{n}][{at}/391] loss: {1 / (n + at / 400):.4f}\n" for at in (100, 200, 300))
        return f"{batches}Epoch [{n}][79/79] val_acc: {top - abs(n - 3) / 10:.4f}\n"

    return "".join(map(epoch, (1, 2, 3, 4))) + closing


def test_no_sentence_cites_a_step_that_was_only_worked_out(tmp_path):
    files = {"a.log": by_batch(0.9), "b.log": by_batch(0.8), "c.log": by_batch(0.7, "KeyError: 'label'\n")}
    said = summary(tmp_path, files)
    assert "at epoch 3 of 4" in said and "failed in epoch 4" in said
    assert "step" not in said


def test_a_banner_may_give_a_name_and_a_setting(tmp_path):
    tried = [("wide", 0.2), ("wide", 0.8), ("deep", 0.2), ("deep", 0.8)]
    trained = "".join(f"Epoch {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    log = "".join(f"Running {name} training with alpha = {alpha}\n{trained}" for name, alpha in tried)
    runs = loaded(tmp_path, log).runs
    assert list(zip(runs["param.label"], runs["param.alpha"], strict=True)) == tried


def test_a_number_of_epochs_among_settings_is_no_epoch(tmp_path):
    def training(conv):
        lines = "".join(f"Epoch: {n}/3 loss: {conv / n:.3f}\n" for n in (1, 2, 3))
        closing = f"Validation F1 for this config: 0.{conv}12\n"
        return f"Training with: conv={conv}, epoch=3, lr=0.001\n{lines}{closing}"

    found = loaded(tmp_path, training(2) + training(3))
    assert len(found.runs) == 2 and set(found.scores.metric) == {"F1"}


def test_models_that_differ_only_in_their_size_are_told_apart_by_their_tags(tmp_path):
    lines = (
        f"[{model}] Epoch {n}/4 loss: {level / n:.4f}\n"
        for level, model in enumerate(["resnet18", "resnet50", "vgg16"], 1)
        for n in range(1, 5)
    )
    runs = tree_of(tmp_path, {"a/train.log": "".join(lines)}).runs
    assert sorted(run.name for run in runs) == ["a#resnet18", "a#resnet50", "a#vgg16"]


def test_a_bar_whose_loss_is_too_large_to_have_decimals_is_read_in_its_first_epoch(tmp_path):
    bars = (
        f"\rEpoch 0: {n}%|█| {n}/100 [00:07<12:42, 1.99s/it, loss={4e4 - 300 * n:.2e}]" for n in range(1, 90)
    )
    assert "loss" in tree_of(tmp_path, {"a/train.log": "".join(bars)}).runs[0].curves


def test_a_count_in_brackets_is_the_step(tmp_path):
    log = "".join(f"Iteration({n}) Cost: {901.3 / n:.3f} Delta: 0.5\n" for n in (1, 2, 3, 4))
    assert tree_of(tmp_path, {"a/train.log": log}).runs[0].curves["cost"].axis.step.tolist() == [1, 2, 3, 4]


def test_testing_the_training_data_is_no_test(tmp_path):
    epoch = "Epoch {0} loss 0.{0}1\nTESTING TRAIN DATA\nAcc: 0.9{0}1\nTESTING TEST DATA\nAcc: 0.5{0}1\n"
    [run] = tree_of(tmp_path, {"a/train.log": "".join(map(epoch.format, range(1, 5)))}).runs
    assert run.curves["test_acc"].value.tolist() == [0.511, 0.521, 0.531, 0.541]


def test_the_header_of_detectron2s_copypaste_lines_gives_no_score(tmp_path):
    lines = [f"d2.utils.events INFO: iter: {n}  total_loss: {9.1 / n:.3f}" for n in (19, 39, 59)]
    lines += ["d2.evaluation.testing INFO: copypaste: AP,AP50,AP75,APs,APm,APl"]
    assert not tree_of(tmp_path, {"a/log.txt": "\n".join(lines) + "\n"}).runs[0].scores


def keras(epochs, seconds):
    bar = "Epoch {0}/{1}\n625/625 [==========] - {2}s 19ms/step - loss: {3:.4f}\n"
    return "".join(bar.format(n, epochs, seconds, 1.1 / n) for n in range(1, epochs + 1))


def test_the_times_of_keras_epochs_add_up_unless_the_log_has_several_trainings(tmp_path):
    assert "The run took about 10 min" in summary(tmp_path / "one", {"a/train.log": keras(5, 120)})
    assert "took" not in summary(tmp_path / "two", {"a/train.log": keras(5, 120) * 2})


@pytest.mark.parametrize(
    "line", ["8 epochs completed in 0.5 hours.", "End of training. Time consumed: 0:30:00"]
)
def test_more_closing_lines_give_the_time(tmp_path, line):
    log = "".join(f"Epoch {n} loss {1.1 / n:.3f}\n" for n in range(1, 9))
    assert "took about 30 min" in summary(tmp_path, {"a/train.log": f"{log}{line}\n"})


def test_a_closing_lines_time_counts_the_first_epoch_too(tmp_path):
    log = "".join(f"2024-03-01 10:{n}0:00 INFO Epoch {n} loss {1.1 / n:.3f}\n" for n in range(1, 5))
    log += "2024-03-01 10:40:00 INFO Training time 0:40:00\n"
    assert "took about 40 min" in summary(tmp_path, {"a/train.log": log})


def test_icefalls_rank_is_no_counter(tmp_path):
    line = "2024-03-01 10:0{0}:00,100 INFO [train.py:900] (0/4) Epoch {0}, validation: loss={1:.4f}\n"
    series = loaded(tmp_path, "".join(line.format(n, 1.1 / n) for n in range(1, 6))).series
    assert series.step.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("measured", ["", " - loss: 0.3120"])
def test_the_bar_of_a_last_evaluation_is_not_the_runs_time(tmp_path, measured):
    log = "".join(f"Epoch {n}/8 train_loss: {1.1 / n:.3f}\n" for n in range(1, 9))
    log += f"1563/1563 [==========] - 95s 60ms/step{measured}\n"
    assert "took" not in summary(tmp_path, {"a/train.log": log})
