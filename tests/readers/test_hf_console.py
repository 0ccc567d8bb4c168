"""Synthetic logs, in the forms that transformers 4 and 5 print."""

import json

import pytest

from tests.report.builders import OUT_OF_MEMORY, endings, exported, names, tree_of
from tests.support import read, write_tree

BAR = "\r 10%|█         | 10/100 [00:01<00:09, 9.00it/s]\r          \r"
FIRST = "{'loss': 0.7, 'grad_norm': nan, 'learning_rate': 5e-05, 'epoch': 0.5}\n"
SECOND = "{'loss': '0.6', 'grad_norm': '1.5', 'learning_rate': '0', 'epoch': '1'}\n"
EVALUATION = "{'eval_loss': 0.5, 'eval_per_class': [0.1, 0.9], 'eval_f1': 0.8, 'epoch': 1.0}\n"
SUMMARY = "{'train_runtime': 1.2, 'train_loss': 0.65, 'epoch': 1.0}\n"


def test_records_between_progress_bars_are_points_at_their_epochs(tmp_path):
    text = BAR.join(["", FIRST, SECOND, EVALUATION, SUMMARY, "{'loss': 0.5, 'lear"])
    reading = read(write_tree(tmp_path, {"a.log": text}) / "a.log")
    training, evaluation = reading.rows
    assert (training.unit, training.step.tolist(), training.line.tolist()) == ("epoch", [0.5, 1], [1, 2])
    assert str({name: values.tolist() for name, values in training.values.items()}) == str(
        {"loss": [0.7, 0.6], "grad_norm": [float("nan"), 1.5], "learning_rate": [5e-05, 0.0]}
    )
    assert list(evaluation.values) == ["eval_loss", "eval_f1"]
    assert [str(problem.source) for problem in reading.problems] == ["a.log:5"]


def test_an_error_ends_the_run_unless_training_went_on(tmp_path):
    logs = {
        "done": FIRST + SECOND + SUMMARY,
        "dead": FIRST + SECOND + OUT_OF_MEMORY,
        "buffered": OUT_OF_MEMORY + BAR + "\n" + FIRST + SECOND,
        "went-on": OUT_OF_MEMORY + FIRST + "saving\n" * 9 + SECOND,
        "recovered": FIRST + OUT_OF_MEMORY + SECOND + SUMMARY,
    }
    runs, _ = exported(tmp_path, {f"{name}/train.log": text for name, text in logs.items()})
    assert {name: status for name, (status, _) in endings(runs).items()} == {
        "done": "completed",
        "dead": "oom",
        "buffered": "oom",
        "went-on": "unknown",
        "recovered": "completed",
    }


@pytest.mark.parametrize(
    ("log", "runs"),
    [
        ("g/a/train.log", "g/a"),
        ("g/a/logs/train.log", "g/a"),
        ("g/slurm-7.out", "g/a"),
        ("g/jobs/slurm-7.out", "g/a"),
        ("g/logs/a.log", "g/a"),
        ("g/b/train.log", "g/a g/b"),
    ],
)
def test_the_console_never_doubles_a_run_that_has_other_files(tmp_path, log, runs):
    history = [{"loss": 2 / step, "epoch": step / 4, "step": step} for step in (1, 2, 3, 4)]
    printed = "".join(f"{{'loss': {entry['loss']:.4f}, 'epoch': {entry['epoch']}}}\n" for entry in history)
    tree = tree_of(tmp_path, {log: printed, "g/a/trainer_state.json": json.dumps({"log_history": history})})
    assert names(tree) == runs.split()
    assert {series.axis.unit for series in tree.runs[0].series} == {"step"}


def test_a_record_that_is_printed_again_with_a_rounded_epoch_is_one_point(tmp_path):
    logged = [(0.9, 0.004), (0.9, 0.0), (0.7, 0.008), (0.7, 0.01), (0.7, 0.012), (0.7, 0.01)]
    text = "".join(
        f"{{'loss': {loss}, 'grad_norm': nan, 'lr': {index // 2}, 'epoch': {epoch}}}\n"
        for index, (loss, epoch) in enumerate(logged)
    )
    [rows] = read(write_tree(tmp_path, {"a.log": text}) / "a.log").rows
    assert rows.step.tolist() == [0.004, 0.008, 0.012]
