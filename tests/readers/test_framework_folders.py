"""Tools that write tables into folders of their own design."""

import math
import shutil

import pytest

from sitegen.config import Config
from sitegen.readers import recognise
from sitegen.storage.file import local_file
from tests.readers.contract import SAMPLES
from tests.support import points, read, write_tree

WANDB_FILES = "wandb/run-20260302_100000-abcd1234/files"


@pytest.fixture
def copied(tmp_path):
    return lambda sample: shutil.copytree(SAMPLES / sample, tmp_path / sample)


def answer(path):
    return recognise(local_file(path, path.name, Config()))


def run_folder(path):
    return path.parents[answer(path)[1].run_depth]


def steps(reading, metric):
    return [step for step, _ in points(reading, metric)]


def test_lightning_rows_are_sparse():
    reading = read(SAMPLES / "lightning/lightning_logs/version_0/metrics.csv")
    assert (steps(reading, "train_loss"), steps(reading, "val_loss")) == ([1, 3, 5, 7, 9, 11], [3, 7, 11])
    assert reading.facts == {"tool": "Lightning"}


def test_lightning_keeps_a_logged_nan(shared):
    losses = points(read(shared / "data/frameworks/lightning_logs/version_1/metrics.csv"), "train_gen_loss")
    assert len(losses) == 320
    assert math.isnan(losses[-1][1])


def test_keras_appends_a_fresh_fit():
    assert steps(read(SAMPLES / "csv/keras/training.log"), "val_mae") == [0, 1, 2, 0, 1, 2]


def test_ultralytics_is_completed_only_with_all_its_epochs(copied):
    results = copied("ultralytics/train") / "results.csv"
    assert [(event.status, event.source.line) for event in read(results).events] == [("completed", 4)]
    assert run_folder(results) == run_folder(results.with_name("args.yaml")) == results.parent
    results.write_text("".join(results.read_text().splitlines(keepends=True)[:3]).replace(",", ",     "))
    assert (read(results).events, points(read(results), "metrics/mAP50-95(B)")) == (
        [],
        [(1, 0.05), (2, 0.16)],
    )


def test_ultralytics_gives_its_time_and_its_tuner_is_no_run(copied):
    train = copied("ultralytics/train")
    [ending] = read(train / "results.csv").events
    assert ending.seconds == points(read(train / "results.csv"), "time")[-1][1]
    tune = write_tree(train.parent / "tune", {"tune_results.csv": "fitness,lr0\n0.5,0.01\n"})
    assert "tuner" in answer(tune / "tune_results.csv").reason


def test_real_ultralytics_results(shared):
    (rows,) = read(shared / "data/frameworks/ultralytics/train3/results.csv").rows
    assert (len(rows.step), rows.unit, rows.time, rows.values["time"][0]) == (100, "epoch", None, 18.8109)


def test_ray_leaves_out_its_bookkeeping():
    reading = read(SAMPLES / "ray-tune/trial_00000/result.json")
    (rows,) = reading.rows
    assert set(rows.values) == {"loss", "accuracy", "time_this_iter_s", "time_total_s"}
    assert (rows.step.tolist(), rows.time[0], reading.events[0].status) == (
        [1, 2, 3],
        1772445610,
        "pruned",
    )
    (rows,) = read(SAMPLES / "ray-tune/trial_00001/progress.csv").rows
    assert set(rows.values) == {"loss", "time_this_iter_s", "time_total_s"}


def test_a_ray_trial_failed_unless_it_finished_on_a_retry(copied):
    trial = copied("ray-tune/trial_00001")
    assert [(event.status, event.source.line) for event in read(trial / "error.txt").events] == [("oom", 4)]
    shutil.copy(SAMPLES / "ray-tune/trial_00000/result.json", trial)
    assert read(trial / "error.txt").events == []
    assert answer(trial / "progress.csv").reason == "it repeats result.json"


def test_mmengine_validation_lies_at_the_iteration_not_the_epoch(copied):
    scalars = copied("mmengine/20260302_100000") / "vis_data/scalars.json"
    reading = read(scalars)
    assert (steps(reading, "mae"), steps(reading, "time")) == ([4, 8, 12], [2, 4, 6, 8, 10, 12])
    assert run_folder(scalars).name == "20260302_100000"
    assert "repeats" in answer(shutil.copy(scalars, scalars.with_name("20260302_100000.json"))).reason


def test_mmcv_validation_lies_at_the_last_batch(tmp_path):
    row = '{{"mode": "{}", "epoch": {}, "iter": {}, "data_time": 0.1, "acc": 1}}\n'.format
    text = (
        '{"seed": 1}\n' + row("train", 1, 50) + row("train", 1, 100) + row("val", 1, 7) + row("train", 2, 50)
    )
    reading = read(write_tree(tmp_path, {"a.log.json": text}) / "a.log.json")
    assert (steps(reading, "val/acc"), {rows.unit for rows in reading.rows}) == ([100], {"batch"})


def test_dvclive_names_metrics_by_path_and_scores_only_what_has_no_curve():
    live = SAMPLES / "dvclive/run/dvclive"
    curve = live / "plots/metrics/val/loss.tsv"
    assert points(read(curve), "val/loss")[:2] == [(0, 1.25), (1, 0.625)]
    assert [(score.metric, score.value) for score in read(live / "metrics.json").scores] == [
        ("test/accuracy", 0.875)
    ]
    assert run_folder(curve) == run_folder(live / "params.yaml") == live.parent


def test_a_dvclive_folder_under_another_name_is_the_run(copied):
    live = copied("dvclive/run/dvclive")
    live = live.rename(live.with_name("baseline"))
    assert run_folder(live / "plots/metrics/val/loss.tsv") == live


def test_hydra_adds_the_choice_of_a_group_to_the_composed_config(copied):
    job = copied("hydra/multirun/1")
    config, overrides = (job / ".hydra" / name for name in ("config.yaml", "overrides.yaml"))
    assert read(config).settings[0].values == {"model.width": 64, "optimizer.lr": 0.0003, "seed": 1}
    assert read(overrides).settings[0].values == {"model": "large"}
    assert run_folder(overrides) == job
    write_tree(job, {".hydra/hydra.yaml": "hydra:\n  run: {}\n"})
    assert "Hydra's own" in answer(job / ".hydra/hydra.yaml").reason
    config.unlink()
    assert read(overrides).settings[0].values == {"model": "large", "optimizer.lr": 0.0003, "seed": 1}


def test_wandb_files_lose_their_wrapping():
    files = SAMPLES / "wandb-files/run" / WANDB_FILES
    assert read(files / "config.yaml").settings[0].values == {"lr": 0.001, "model.width": 64}
    assert [score.metric for score in read(files / "wandb-summary.json").scores] == ["val/accuracy"]


def test_a_wandb_folder_is_part_of_a_run_unless_it_holds_several(copied):
    run = copied("wandb-files/run")
    summary = run / WANDB_FILES / "wandb-summary.json"
    (run / "wandb/run-20260303_090000-abcd1234").mkdir()
    assert run_folder(summary) == run
    (run / "wandb/run-20260304_090000-other567").mkdir()
    assert run_folder(summary) == summary.parents[1]
