"""What runs cost in time, where nothing says how many GPUs they had."""

import json

import pytest

from tests.analysis.trees import epochs, runs, summary, table


@pytest.mark.parametrize(
    ("closing", "said"),
    [
        ("Training complete in 12m 30s", "25 min"),
        ("Training time 1:02:00", "2 h 4 min"),
        ("Training time 1 day, 0:30:00", "2 d 1 h"),
        ("Total training time: 90.0 seconds", "3 min"),
        ("Training completed in 1 hour and 55 minutes", "3 h 50 min"),
        ("Training finished in 1.5 hours.", "3 h 0 min"),
    ],
)
def test_a_closing_line_gives_the_time(tmp_path, closing, said):
    files = {
        f"{name}.log": epochs(0.51, top, closing=f"{closing}\n") for name, top in [("a", 0.7), ("b", 0.8)]
    }
    assert f"The runs took about {said} in all." in summary(tmp_path, files)


@pytest.mark.parametrize(("key", "value"), [("train_seconds", 600), ("training_time_min", 10)])
def test_a_result_gives_the_time(tmp_path, key, value):
    files = {f"{name}/results.json": json.dumps({"accuracy": 0.5, key: value}) for name in "ab"}
    assert "The runs took about 20 min in all." in summary(tmp_path, files)


def test_a_time_with_no_unit_is_not_counted(tmp_path):
    files = {f"{name}/results.json": json.dumps({"accuracy": 0.5, "train_time": 600}) for name in "ab"}
    files["c/train.log"] = epochs(0.5, 0.6, closing="Total training time: 600.2\n")
    assert "took" not in summary(tmp_path, files)


def test_the_epochs_add_up_and_a_run_with_no_time_is_said_to_be_missing(tmp_path):
    timed = table(val_acc=[0.1, 0.2, 0.3], epoch_time_s=[61, 60, 59]).replace("step", "epoch")
    files = {"a/m.csv": timed, "b/m.csv": timed.replace("0.3", "0.4")} | runs(c=[0.1, 0.2])
    assert "The 2 of 3 runs that could be timed took about 6 min in all." in summary(tmp_path, files)


def test_a_pause_of_days_is_not_counted(tmp_path):
    stamps = [f"2026-03-0{day} 10:{minute:02}:00" for day in (1, 5) for minute in range(0, 31, 3)]
    log = "".join(f"{stamp} step {n} loss {1 / n:.4f}\n" for n, stamp in enumerate(stamps, 1))
    assert "The run took about 1 h 0 min." in summary(tmp_path, {"a/train.log": log})


def test_hours_of_data_and_the_time_of_an_evaluation_are_no_trainings(tmp_path):
    files = {f"{name}/results.json": json.dumps({"wer": 0.1, "train_hours": 960}) for name in "ab"}
    files |= {
        f"{name}/train.log": epochs(0.5, 0.6, closing="Training finished. Evaluation took 95 seconds\n")
        for name in "cd"
    }
    assert "took" not in summary(tmp_path, files)


def test_a_summary_without_its_run_file_gives_the_time(tmp_path):
    folders = [f"wandb/run-20260302_10000{n}-abcd123{n}/files" for n in (1, 2)]
    files = {f"{own}/wandb-summary.json": json.dumps({"val_acc": 0.5, "_runtime": 1800}) for own in folders}
    assert "took about 1 h 0 min in all" in summary(tmp_path, files)


@pytest.mark.parametrize(
    ("time", "said"),
    [
        ("time: 60.{n}s", "took about 6 min in all."),
        ("cost time: 60.{n}", "took about 6 min in all, if `cost_time` is in seconds."),
        ("\nTime taken for 1 epoch: 60.{n} secs", "took about 6 min in all."),
    ],
)
def test_printed_times_of_epochs_add_up(tmp_path, time, said):
    line = "Epoch {n} loss {loss:.3f} val_acc {acc:.3f} " + time + "\n"
    files = {
        f"{name}.log": "".join(line.format(n=n, loss=1 / n, acc=top * n / 3) for n in (1, 2, 3))
        for name, top in [("a", 0.7), ("b", 0.8)]
    }
    assert said in summary(tmp_path, files)


@pytest.mark.parametrize("time", ["time: 61.{n}ms", "time: 61.{n} min", "Time 61.{n} (60.2)"])
def test_a_time_in_another_unit_or_of_batches_is_not_taken_for_seconds(tmp_path, time):
    line = "Epoch {n} loss {loss:.3f} " + time + "\n"
    log = "".join(line.format(n=n, loss=1 / n) for n in (1, 2, 3))
    assert "took" not in summary(tmp_path, {"a/train.log": log})


@pytest.mark.parametrize("closing", ["Elapsed time: 600.4 seconds", "Job Wall-clock time: 00:10:00"])
def test_one_total_below_the_training_is_its_time(tmp_path, closing):
    log = f"Epoch 1 loss 0.9\nEpoch 2 loss 0.5\n{closing}\n"
    assert "The run took about 10 min." in summary(tmp_path / "once", {"a/train.log": log})
    assert "took" not in summary(tmp_path / "twice", {"a/train.log": f"{closing}\n{log}"})


def test_stable_baselines_counts_the_seconds_since_its_start(tmp_path):
    columns = {"rollout/ep_rew_mean": [1, 5, 9], "time/time_elapsed": [100, 350, 600]}
    assert "The run took about 10 min." in summary(tmp_path, {"ppo/progress.csv": table(**columns)})


def test_a_time_below_a_test_may_be_that_tests(tmp_path):
    log = "Epoch 1 loss 0.9\nEpoch 2 loss 0.5\nRunning inference\nElapsed time: 95.2 seconds\n"
    assert "took" not in summary(tmp_path, {"a/train.log": log})


def test_a_keras_bar_that_counts_past_its_total_is_finished(tmp_path):
    line = "Epoch {n}/3\n136/135 [=====] - 200s 1s/step - loss: {loss:.3f}\n"
    log = "".join(line.format(n=n, loss=1 / n) for n in (1, 2, 3))
    assert "The run took about 10 min." in summary(tmp_path, {"a/train.log": log})


def test_a_column_may_give_its_unit_in_brackets(tmp_path):
    history = "epoch,loss,time(s)\n1,0.9,201.5\n2,0.5,199.0\n3,0.4,199.5\n"
    assert "The run took about 10 min." in summary(tmp_path, {"a/history.csv": history})


def test_days_between_two_kinds_of_line_are_a_pause(tmp_path):
    lines = [f"2026-03-01 10:0{n}:00 lr: 0.1 warmup_loss: {1 / (n + 1):.3f}" for n in range(6)]
    lines += [f"2026-03-09 10:0{n}:00 step {n} loss: {1 / (n + 1):.3f}" for n in range(10)]
    assert "The run took about 14 min." in summary(tmp_path, {"a/train.log": "\n".join(lines) + "\n"})


def test_long_epochs_are_no_pauses(tmp_path):
    lines = (
        f"2026-03-0{n} 10:00:00 Epoch {n} train_loss: {1 / n:.3f}\n"
        f"2026-03-0{n} 10:01:00 Epoch {n} val_acc: {1 - 0.5 / n:.3f}\n"
        for n in range(1, 6)
    )
    assert "The run took about 4 d 0 h." in summary(tmp_path, {"a/train.log": "".join(lines)})


def test_an_elapsed_time_that_only_rises_is_a_clock(tmp_path):
    history = "epoch,loss,elapsed(s)\n21,0.9,2200\n22,0.5,2300\n23,0.4,2400\n"
    assert "The run took about 40 min." in summary(tmp_path, {"a/history.csv": history})
