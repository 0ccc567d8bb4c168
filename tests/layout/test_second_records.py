"""Trainings that are recorded twice, in two places of a tree. All files are synthetic."""

import json

import pytest

from sitegen.analysis.failures import error_of
from tests.readers.test_wandb import items, run_file
from tests.report.builders import events, live_steps, names, table, trainer_state, tree_of

STEPS = range(1, 9)


def mlflow(name, scale, steps=STEPS, status=3, **params):
    folder = f"mlruns/1/{name[0] * 32}"
    points = "".join(f"{1_700_000_000_000 + step} {scale / (step + 1)} {step}\n" for step in steps)
    return {
        "mlruns/1/meta.yaml": "artifact_location: x\nname: exp\n",
        f"{folder}/meta.yaml": f"artifact_uri: x\nrun_name: {name}\nstatus: {status}\n",
        f"{folder}/metrics/train/loss": points,
    } | {f"{folder}/params/{key}": str(value) for key, value in params.items()}


def wandb(scale, *more):
    values = ({"_step": step, "train/loss": scale / (step + 1), "train/epoch": step / 4} for step in STEPS)
    rows = ({"history": {"item": items(row)}} for row in values)
    return {"wandb/run-20260302_100000-abcd1234/run-abcd1234.wandb": run_file(*rows, *more)}


def rounded(scale):
    return "epoch,loss\n" + "".join(f"{step},{scale / (step + 1):.4f}\n" for step in STEPS)


TWO_TRACKED = mlflow("able", 1) | mlflow("bold", 2)


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        (TWO_TRACKED | {"out/x/trainer_state.json": trainer_state(STEPS)}, "exp/able exp/bold"),
        (
            TWO_TRACKED | {"out/x/checkpoint-6/trainer_state.json": trainer_state(STEPS[:6])},
            "exp/able exp/bold",
        ),
        (TWO_TRACKED | {"out/x/events.out.tfevents.1.vm": events(STEPS)}, "exp/able exp/bold"),
        (TWO_TRACKED | {"out/x/metrics.csv": rounded(1), "out/y/metrics.csv": rounded(2)}, "out/x out/y"),
        (wandb(1) | {"out/x/metrics.csv": rounded(1), "out/y/metrics.csv": rounded(3)}, "out/x out/y"),
        # Close values, a seeded start that was given up, and two folders that fit alike prove nothing.
        (mlflow("able", 1.0004) | {"out/x/metrics.csv": table(STEPS)}, "exp/able out/x"),
        (mlflow("able", 1, STEPS[:4]) | {"out/x/metrics.csv": table(STEPS)}, "exp/able out/x"),
        (
            mlflow("able", 1) | {f"out/{run}/metrics.csv": table(STEPS) for run in "xy"},
            "exp/able out/x out/y",
        ),
    ],
)
def test_a_tracked_training_counts_once(tmp_path, files, runs):
    assert [name.removeprefix("mlruns/") for name in names(tree_of(tmp_path, files))] == runs.split()


def test_a_joined_run_names_its_curves_and_settings_as_its_neighbours_do(tmp_path):
    files = mlflow("able", 1, max_steps=-1) | mlflow("bold", 2, max_steps=-1)
    tree = tree_of(tmp_path, files | {"out/x/trainer_state.json": trainer_state(STEPS)})
    for run in tree.runs:
        assert [*run.curves] == ["train/loss"] and live_steps(run, "train/loss") == [*STEPS]
        assert run.params["max_steps"] == -1 and len(run.attempts) == 1


@pytest.mark.parametrize(("planned", "status"), [(1, "completed"), (2, "failed")])
def test_an_error_after_the_whole_training_keeps_the_result(tmp_path, planned, status):
    config = {"config": {"update": items({"num_train_epochs": 2 * planned})}}
    files = wandb(3, config, {"exit": {"exit_code": 1}}) | mlflow("able", 1, status=4, max_steps=8 * planned)
    runs = tree_of(tmp_path, files).runs
    assert [(run.status, error_of(run).status) for run in runs] == [(status, "failed")] * 2


def printed(scale, stamp="2026-03-02 10:00:00 "):
    return "".join(f"{stamp}epoch {epoch} loss: {scale / epoch:.4f}\n" for epoch in range(1, 250))


@pytest.mark.parametrize(("stamp", "runs"), [("2026-03-02 10:00:00 ", 2), ("", 4)])
def test_logs_that_were_copied_for_a_plot_count_once(tmp_path, stamp, runs):
    files = {f"runs/{run}/train.log": printed(scale, stamp) for scale, run in enumerate("ab", 1)}
    files |= {f"runs/{run}/config.json": json.dumps({"lr": 0.1}) for run in "ab"}
    files |= {"plots/big.log": printed(1, stamp), "plots/small.log": printed(2, stamp) + "edited\n"}
    assert len(tree_of(tmp_path, files).runs) == runs


def test_an_appended_table_goes_to_the_event_files_with_its_values(tmp_path):
    launches = [(range(1, 31), 1), (range(1, 3), 1), (range(1, 21), 3)]
    files = {
        f"out/events.out.tfevents.{at}.vm": events(steps, scale, start_s=1.7e9 + 999 * at)
        for at, (steps, scale) in enumerate(launches)
    }
    files["out/metrics.csv"] = table(*launches[0]) + table(range(1, 21), 3).partition("\n")[2]
    assert [len(run.curves["loss"].value) for run in tree_of(tmp_path, files).runs] == [30, 2, 20]


def test_a_table_that_shows_fewer_restarts_than_the_console_loses_no_more_steps(tmp_path):
    starts = [range(10, 110, 10), range(90, 160, 10), range(160, 200, 10)]
    points = [[(step, at + 7 / step) for step in steps] for at, steps in enumerate(starts)]
    files = {"run/metrics.csv": "step,loss\n" + "".join(f"{a},{b}\n" for own in points for a, b in own)}
    for job, own in enumerate(points):
        files[f"run/slurm-1000{job}.out"] = "".join(f"step {a} loss: {b:.4f} lr: 0.1\n" for a, b in own)
    [run] = tree_of(tmp_path, files).runs
    assert [attempt.steps_lost for attempt in run.attempts] == [0, 20, 0]


def test_a_folder_of_configs_is_no_run(tmp_path):
    files = {"a/metrics.csv": table(), "a/config.yaml": "lr: 1\n", "config/config.yaml": "lr: 2\n"}
    assert names(tree_of(tmp_path, files)) == ["a"]


def test_an_unpadded_time_in_a_name_tells_the_starts_of_a_run_apart(tmp_path):
    files = {"a/log_2026_9_30_9_05_07.csv": table((1, 2, 3, 4)), "a/log_2026_10_1_8_00_00.csv": table((4, 5))}
    [run] = tree_of(tmp_path, files).runs
    assert live_steps(run, "loss") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(("step", "delay_s", "runs"), [(8, 120, 1), (7, 120, 2), (8, 9000, 2)])
def test_an_evaluation_that_a_tracker_logged_apart_joins_its_training(tmp_path, step, delay_s, runs):
    files = mlflow("able", 1, lr=0.1) | mlflow("bold", 1)
    del files[f"mlruns/1/{'b' * 32}/metrics/train/loss"]
    files[f"mlruns/1/{'b' * 32}/metrics/eval_loss"] = f"{1_700_000_000 + delay_s}000 0.25 {step}\n"
    tree = tree_of(tmp_path, files)
    assert len(tree.runs) == runs and tree.runs[-1].summaries["eval_loss"].last == 0.25


def test_a_log_of_validations_belongs_to_the_training_beside_it(tmp_path):
    files = {"a/train.log": printed(1), "a/validations.txt": printed(2)}
    assert names(tree_of(tmp_path, files)) == ["a"]


def test_a_numbered_log_without_points_is_no_part_of_another_training(tmp_path):
    files = {"net.log1": printed(1), "net.log2": printed(2), "net.log3": "loading the data\n"}
    assert [run.files for run in tree_of(tmp_path, files).runs] == [(name,) for name in files]


def test_one_first_batch_after_a_whole_training_is_no_restart(tmp_path):
    places = [*((epoch, batch) for epoch in (1, 2, 3) for batch in range(1, 10)), (1, 1)]
    lines = (f"Epoch: {a}/3, Iteration: {b}/9, Train loss: {1 / (9 * a + b):.5f}\n" for a, b in places)
    run = tree_of(tmp_path, {"log.txt": "".join(lines)}).runs[0]
    assert len(run.attempts) == 1 and len(live_steps(run, "train_loss")) == 27


@pytest.mark.parametrize(
    ("line", "status"),
    [("All done!", "completed"), ("Run took 0:20:16", "completed"), ("All done loading", "unknown")],
)
def test_a_script_may_close_without_a_word_of_training(tmp_path, line, status):
    assert tree_of(tmp_path, {"train.log": f"{printed(1)}{line}\n"}).runs[0].status == status


def test_a_trial_too_short_to_compare_follows_its_neighbours_by_name(tmp_path):
    trials = {"able": (1, STEPS), "bold": (2, STEPS), "calm": (5, STEPS), "eager": (3, STEPS[:1])}
    files = mlflow("failed", 4, ())
    for name, (scale, steps) in trials.items():
        files |= mlflow(name, scale, steps) | {f"out/{name}/metrics.csv": table(steps, scale)}
    assert [(run.key.group, run.name) for run in tree_of(tmp_path, files).runs] == [
        ("exp", name) for name in (*trials, "failed")
    ]


def test_a_copy_that_is_overwritten_at_the_same_size_is_no_copy_in_the_next_build(tmp_path):
    def log(day):
        return "".join(
            f"2026-03-0{day} 10:00:00 step {step} loss {day / step:.4f}\n" for step in range(1, 200)
        )

    files = {"exp/a/train.log": log(1), "exp/a/config.json": '{"lr": 0.1}', "plots/old/x/first.log": log(1)}
    assert len(tree_of(tmp_path, files, use_cache=True).runs) == 1
    assert len(tree_of(tmp_path, {"plots/old/x/first.log": log(2)}, use_cache=True).runs) == 2
