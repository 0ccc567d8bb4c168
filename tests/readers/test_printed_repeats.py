"""Synthetic logs that hold several folds or seeds, or lines that another stream has torn."""

import pytest

import sitegen as api
from tests.support import sitegen, write_tree


def epochs(gain, prefix="", count=3):
    return "".join(
        f"{prefix}Epoch {epoch}/{count} loss {1 / epoch:.4f} val_acc {gain + 0.01 * epoch:.4f}\n"
        for epoch in range(1, count + 1)
    )


REPEATED = {
    "heading": ("fold", lambda n, gain: f"=== Fold {n}/3 ===\n{epochs(gain)}"),
    "one epoch": ("fold", lambda n, gain: f"Fold {n}\n{epochs(gain, count=1)}Fold {n} accuracy: {gain}\n"),
    "in each line": ("fold", lambda n, gain: epochs(gain, f"[Fold{n}] ")),
    "below": ("fold", lambda n, gain: f"{epochs(gain)}Fold {n} test accuracy: {gain:.4f}\n"),
    "splits": ("fold", lambda n, gain: f"Split:  {n}\n{epochs(gain)}"),
    "runs": ("repetition", lambda n, gain: f"Run {n}/3\n{epochs(gain)}"),
    "seeds": ("seed", lambda n, gain: f"Training with seed {n}\n{epochs(gain)}"),
    "by step": (
        "fold",
        lambda n, gain: f"Fold {n}\n" + "".join(f"step {s}0 loss {1 / s - gain:.4f}\n" for s in (1, 2, 3)),
    ),
}


@pytest.mark.parametrize(("word", "training"), REPEATED.values(), ids=REPEATED)
def test_numbered_trainings_are_one_entry(tmp_path, word, training):
    def log(lr, gain):
        trainings = "".join(training(n, gain + n / 100) for n in (1, 2, 3))
        return f"Namespace(lr={lr}, epochs=3)\n{trainings}Mean test F1: 0.7123\n"

    write_tree(tmp_path, {"cnn.log": log(0.1, 0.5), "mlp.log": log(0.2, 0.7)})
    summary = sitegen("summary", tmp_path).stdout
    assert summary.count("n = 3") == 2
    assert "| `cnn` |" in summary
    tables = api.load(tmp_path)
    assert sorted(tables.runs.run) == [f"{name}/{word}{n}" for name in ("cnn", "mlp") for n in (1, 2, 3)]
    assert 0.7123 not in tables.scores.value.tolist()


@pytest.mark.parametrize(
    "training",
    [
        lambda model, n, gain: epochs(gain, f"{model} Fold {n} - "),
        lambda model, n, gain: f"Model: {model}\n" * (n == 1) + f"Fold {n}\n{epochs(gain)}",
    ],
)
def test_the_folds_of_two_models_in_one_log(tmp_path, training):
    log = "".join(training(model, n, n / 10) for model in ("ours", "plain") for n in (1, 2))
    tables = api.load(write_tree(tmp_path, {"exp/cv.log": log}))
    names = [f"{model}/fold{n}" for model in ("ours", "plain") for n in (1, 2)]
    assert sorted(name.partition("#")[2] for name in tables.runs.run) == names
    assert set(tables.series.metric) == {"loss", "val_acc"}


@pytest.mark.parametrize("heading", ["JOB ID: 70{n}\nFOLD: {n}\n", "[CV] k=3 fold={n}\n"])
def test_a_log_for_each_fold_is_one_entry(tmp_path, heading):
    files = {
        f"{model}_{n}.out": heading.format(n=n) + epochs(gain + n / 100)
        for model, gain in (("cnn", 0.5), ("mlp", 0.7))
        for n in range(3)
    }
    summary = sitegen("summary", write_tree(tmp_path, files)).stdout
    assert "`mlp` wins" in summary
    assert summary.count("n = 3") == 2


def test_folds_that_take_turns_in_each_epoch_are_not_cut_apart(tmp_path):
    log = "".join(f"Epoch {e} fold {n} loss {1 / e + n:.3f}\n" for e in (1, 2, 3) for n in (1, 2))
    assert len(api.load(write_tree(tmp_path, {"a.log": log})).runs) == 1


@pytest.mark.parametrize(
    "torn",
    [
        "Iteration 20I lib/pool.cc:247] After 103 requests, rate=0.19\n0, wps = 51, train loss = 4.25\n",
        "Iteration 200, wpWarning: disk is slow\ns = 51, train loss = 4.25\n",
        "ItWarning: disk is slow\neration 200, wps = 51, train loss = 4.25\n",
        "Iteration 20, wps = 51, train loss = 4.25\n",
        "Iteration 200200, wps = 51, train loss = 4.25\n",
    ],
)
def test_a_torn_line_is_no_restart(tmp_path, torn):
    lines = [f"Iteration {n}0, wps = {50 + n}, train loss = {9 - n / 10:.2f}\n" for n in range(1, 41)]
    lines[19] = torn
    tables = api.load(write_tree(tmp_path, {"a.log": "".join(lines)}))
    assert set(tables.series.metric) == {"wps", "train_loss"}
    assert tables.series.groupby("metric").step.is_monotonic_increasing.all()
    assert tables.series.step.max() == 400
    assert len(tables.runs) == 1


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ("BrokenPipeError: [Errno 32] Broken pipe", "interrupted"),
        ("RuntimeError: DataLoader worker (pid(s) 7) exited unexpectedly", "interrupted"),
        ("ValueError: Input contains NaN.", "failed"),
    ],
)
def test_what_workers_say_at_an_interrupt_is_no_failure(tmp_path, error, status):
    log = epochs(0.5).replace("/3", "/9") + f"{error}\nKeyboardInterrupt\n"
    assert api.load(write_tree(tmp_path, {"a.log12": log})).runs.status.tolist() == [status]


@pytest.mark.parametrize(
    ("closing", "are_repeats"),
    [("Accuracy: 0.23 +- 0.08", True), ("Best trial: 3, 0.33 +- 0.01", False), ("Done", False)],
)
def test_trials_are_repeats_only_if_their_mean_is_taken(tmp_path, closing, are_repeats):
    log = "".join(f"Trial {n}\n{epochs(n / 10)}" for n in (1, 2, 3))
    runs = api.load(write_tree(tmp_path, {"cnn.log": f"{log}{closing}\n"})).runs.run
    assert ["repetition" in name for name in runs] == [are_repeats] * 3


def test_the_seeds_of_workers_are_no_runs(tmp_path):
    seeds = "".join(f"Client ready, seed {n}\n" for n in (10, 20, 30, 40))
    tables = api.load(write_tree(tmp_path, {"fed.log": f"Seed 1\n{epochs(0.1)}{seeds}{epochs(0.2)}"}))
    assert [name.partition("#")[2] for name in sorted(tables.runs.run)] == ["1", "2"]


def test_workers_that_train_again_and_again_give_no_runs_and_no_curve(tmp_path):
    turns = "".join(f"(Client pid={pid}) epoch {n} acc 0.{pid}{n}\n" for n in (1, 2) for pid in (71, 72))
    log = "".join(f"{turns}step {n} loss {1 / n:.3f}\n" for n in (1, 2, 3))
    tables = api.load(write_tree(tmp_path, {"fed.log": log}))
    assert (len(tables.runs), set(tables.series.metric)) == (1, {"loss"})


@pytest.mark.parametrize("is_a_mean", [True, False])
def test_an_evaluations_last_batch_counts_only_as_a_running_mean(tmp_path, is_a_mean):
    batches = [0.5, 0.875, 0.625, 1.0, 0.5, 0.75] * 2
    shown = [sum(batches[:n]) / n for n in range(1, 13)] if is_a_mean else batches
    evaluation = "".join(f"val batch {n}/12 acc {value:.4f}\n" for n, value in enumerate(shown, 1))
    log = "".join(f"epoch {n} loss {1 / n:.3f}\n{evaluation}" for n in (1, 2, 3))
    assert ("val_acc" in set(api.load(write_tree(tmp_path, {"a.log": log})).series.metric)) == is_a_mean


def test_a_dump_of_numbers_leaves_the_start_of_its_line(tmp_path):
    log = "".join(f"step {n} loss {1 / n:.2f} outputs [{'7, ' * 3500}7]\n" for n in (1, 2))
    series = api.load(write_tree(tmp_path, {"a.log": log})).series
    assert series[series.metric == "loss"].value.tolist() == [1, 0.5]
