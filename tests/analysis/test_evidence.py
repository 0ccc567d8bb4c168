"""A run failed, restarted, spiked or trained less long only if its files show it."""

import pytest

from tests.analysis.test_finish import CRASH, printed
from tests.analysis.trees import report_of
from tests.report.builders import EVENTS, events, live_steps, names, run_of, table, tree_of
from tests.support import write_tree

TEN = range(1, 11)


def told(root, files):
    """The status of each run, and the sentences about their health."""
    report = report_of(write_tree(root, files))
    kinds = ("failure", "restart", "spike", "diverged")
    sentences = [finding["text"] for finding in report["findings"] if finding["kind"] in kinds]
    return [run["status"] for run in report["runs"]], sentences


def records(epochs, start=5.0, before="", timing=0.0):
    lines = []
    for index, epoch in enumerate(epochs):
        lines.append(f"{before}{{'loss': {start / (index + 1):.4f}, 'epoch': {epoch:.4f}}}\n")
        if timing:
            fields = f"'eval_loss': {start - epoch}, 'eval_runtime': {timing + index / 997:.4f}"
            lines.append(f"{{{fields}, 'epoch': {epoch:.4f}}}\n")
    return "".join(lines)


def fractions(count, stride=0.0125):
    return [stride * number for number in range(1, count + 1)]


def each_epoch(epochs, line):
    return "".join(printed([epoch], "/9") + line.format(epoch) for epoch in epochs)


@pytest.mark.parametrize(
    ("log", "status"),
    [
        (each_epoch(range(1, 5), "Training complete in {}m 3s\n"), "unknown"),
        (each_epoch(range(1, 10), "Training complete in {}m 3s\n"), "completed"),
        (each_epoch(range(1, 5), "Error: no plot for {}\n"), "unknown"),
        (each_epoch(range(1, 5), "Error: no plot for {}\n") + CRASH, "failed"),
        (printed(TEN) + "Error: no plot for 3\n", "failed"),
        (records(fractions(5), before="Error: 'acc'\n") + "Error: 'acc'\n", "unknown"),
        (printed(TEN) + "KeyboardInterrupt\n" + printed([11]), "interrupted"),
        (printed(TEN) + "KeyboardInterrupt\n" + "loading\n" * 250 + printed([11, 12]), "unknown"),
        (printed(TEN) + "==== Benchmark complete ====\n", "completed"),
        (printed(TEN) + "TRAINING COMPLETE\n", "completed"),
        (printed(TEN) + "FINAL BEST RESULT: see above\n", "completed"),
        (printed(TEN) + "Total training time: 3 min\n", "completed"),
        (printed(TEN) + "训练完成\n", "completed"),
        (printed(TEN) + "Final layer is frozen\n", "unknown"),
        (printed(TEN) + "Loading complete\n", "unknown"),
        (printed(TEN) + CRASH + "Experiment finished\n", "failed"),
        ("".join(f"epoch:{n // 5} step:{n}/20 loss:{9 / (n + 1):.3f}\n" for n in range(20)), "completed"),
        ("".join(f"epoch:{n // 20} step:{n % 20}/20 loss:{9 / (n + 1):.3f}\n" for n in range(60)), "unknown"),
    ],
    ids=lambda value: value[-24:],
)
def test_how_a_log_ends(tmp_path, log, status):
    assert told(tmp_path, {"run/train.log": log})[0] == [status]


def test_a_relaunch_that_fails_after_the_last_epoch_undoes_nothing(tmp_path):
    files = {"run/train.log": printed(TEN) + CRASH, "run/config.yaml": "number_of_epochs: 10"}
    assert told(tmp_path, files)[0] == ["completed"]


@pytest.mark.parametrize(
    ("first", "sentence"),
    [
        (TEN, "fold_1 was trained again from the beginning; only the last training counts."),
        ([1, 2], "fold_1 restarted from the beginning; 2 epochs were lost."),
    ],
)
def test_a_whole_training_is_no_lost_work(tmp_path, first, sentence):
    files = {"fold_1/train.log": printed(first) + printed(TEN), "fold_2/train.log": printed(TEN)}
    assert told(tmp_path, files)[1] == [sentence]


def test_a_fraction_of_an_epoch_is_all_that_a_false_start_loses(tmp_path):
    _, sentences = told(
        tmp_path, {"r/train.log": records(fractions(3, 0.0123)) + records(fractions(40, 0.0123))}
    )
    assert sentences == ["r restarted from the beginning; about 0.037 epochs were lost."]


def test_a_short_training_on_other_data_is_no_false_start(tmp_path):
    log = records(fractions(20), timing=1) + records(fractions(20, 0.21), timing=2)
    assert told(tmp_path, {"r/train.log": log}) == (["unknown"] * 2, [])


@pytest.mark.parametrize(("data", "runs"), [("/tmp/8/books", 1), ("/tmp/7/code", 2)])
@pytest.mark.parametrize("path", ["version_{}/train.log", "r/2026030{}_120000.log"])
def test_a_resume_on_other_data_is_another_run(tmp_path, path, data, runs):
    files = {
        path.format(1): "Namespace(lr=0.1, data_dir='/tmp/7/books')\n" + printed(TEN),
        path.format(2): f"Namespace(lr=0.1, data_dir='{data}')\n" + printed(range(11, 21)),
    }
    assert len(tree_of(tmp_path, files).runs) == runs


@pytest.mark.parametrize("name", ["eval_2026030{}_120000.log", "2026030{}_120000.log"])
@pytest.mark.parametrize(
    "text", ["Test accuracy: 0.6{}\n", "Epoch 10 val_acc: 0.6{}\n", "Loading model {}\n"]
)
def test_an_evaluation_with_a_time_in_its_name_is_no_restart(tmp_path, name, text):
    files = {f"r/{name.format(day)}": text.format(day) for day in (2, 3)}
    assert told(tmp_path, files | {"r/20260301_120000.log": printed(TEN, "/10")}) == (["completed"], [])


def test_another_jobs_error_is_not_that_of_the_run_named_after_a_job(tmp_path):
    files = {"big.e40000001": CRASH, "big.o40000002": printed(TEN), "a.log": printed([1, 2, 3])}
    runs = tree_of(tmp_path, files | {"b.log": printed(range(5))}).runs
    assert sorted((run.name, run.status, len(run.attempts)) for run in runs if "big" in run.name) == [
        ("big.e40000001", "failed", 1),
        ("big.o40000002", "unknown", 1),
    ]


def test_an_earlier_jobs_error_does_not_end_a_later_job(tmp_path):
    files = {"slurm-101.err": CRASH, "slurm-102.out": printed(TEN), "metrics.csv": table(range(99))}
    assert run_of(tmp_path, files).status == "unknown"


def test_event_files_of_earlier_launches_do_not_rename_the_run(tmp_path):
    files = {f"{EVENTS}.{n}": events(range(1, 5 + n), n, start_s=1.7e9 + 1000 * n) for n in (1, 2, 3)}
    run = run_of(tmp_path, files | {"metrics.csv": "epoch,val_acc\n1,0.5\n2,0.6\n"})
    assert (run.name, len(run.attempts), live_steps(run, "loss")) == ("run", 3, list(range(1, 8)))


def test_steps_within_episodes_are_one_curve(tmp_path):
    rows = "".join(
        f"{episode},{step},{step % 2}\n" for episode in (1, 2, 3) for step in range(1, 4 + episode)
    )
    assert live_steps(run_of(tmp_path, {"m.csv": "episode,step,reward\n" + rows}), "reward") == [
        *range(1, 16)
    ]


@pytest.mark.parametrize(("timing", "runs"), [(1, ["a", "b"]), (3, ["a", "b", "both#1", "both#2"])])
def test_equal_timings_show_that_a_capture_repeats_other_logs(tmp_path, timing, runs):
    files = {"a.log": records(fractions(6), 5, timing=1), "b.log": records(fractions(6), 7, timing=1)}
    files["both.log"] = records(fractions(6), 5, timing=timing) + records(fractions(6), 7, timing=timing)
    assert names(tree_of(tmp_path, files)) == runs


@pytest.mark.parametrize(("extra", "count"), [(0, 0), (4, 1)])
@pytest.mark.parametrize("length", [70, 400])
def test_each_epochs_first_line_is_no_spike(tmp_path, length, extra, count):
    losses = [0.5 + 0.35 * (step % 5 == 0) + step * 7 % 11 / 300 for step in range(length)]
    losses[42] += extra
    log = "step,loss\n" + "".join(f"{step},{loss}\n" for step, loss in enumerate(losses))
    assert len(told(tmp_path, {"r/m.csv": log})[1]) == count


def test_a_loss_of_zero_beside_a_validation_loss_of_nan_has_diverged(tmp_path):
    log = "step,loss,val_loss\n1,3,3\n2,2,2\n3,0,nan\n4,0,nan\n"
    assert told(tmp_path, {"r/m.csv": log})[0] == ["diverged"]


def test_a_side_counter_does_not_shorten_a_training(tmp_path):
    files = {
        f"{name}/metrics.csv": table(range(100, 1000, 100), scale, "val_loss")
        for name, scale in (("a", 1), ("b", 2))
    }
    files["b/swaps.csv"] = table(range(1, 30), metric="swaps")
    assert "half as long" not in report_of(write_tree(tmp_path, files))["findings"][0]["text"]
