"""Logs are one run only on evidence, a training counts once, and what was not read is said."""

import pytest

from tests.layout.test_groups import printed
from tests.report.builders import (
    EVENTS,
    OUT_OF_MEMORY,
    events,
    events_of,
    live_steps,
    load,
    marian,
    names,
    run_of,
    table,
    tree_of,
)
from tests.support import sitegen, write_tree

TEN = range(1, 11)


def attempts(tree):
    return {run.name: len(run.attempts) for run in tree.runs}


def test_only_a_job_that_starts_midway_is_another_attempt(tmp_path):
    logs = [printed(TEN), printed(TEN, scale=2), printed(range(9, 20), scale=2), OUT_OF_MEMORY]
    tree = tree_of(tmp_path, {f"slurm-{job}.out": log for job, log in enumerate(logs, 101)})
    assert attempts(tree) == {"slurm-101": 1, "slurm-102": 2, "slurm-104": 1}
    assert [record.owner.rpartition("-")[2] for record in tree.files] == ["101", "102", "102", "104"]
    assert tree.runs[2].status == "oom"


def test_a_log_named_by_a_later_time_may_resume_an_earlier_one(tmp_path):
    files = {"20260301_120000.log": printed(TEN), "20260302_090000.log": printed(range(11, 15))}
    assert live_steps(run_of(tmp_path, files), "loss") == list(range(1, 15))


def test_a_whole_rerun_in_one_file_is_another_run(tmp_path):
    tree = tree_of(tmp_path, {"r/train.log": marian([10, 20, 30]) + marian([10, 20, 30], scale=2, hour=11)})
    assert attempts(tree) == {"r#1": 1, "r#2": 1}
    assert [record.remark for record in tree.files] == ["2 trainings"]


@pytest.mark.parametrize("later", ["slurm-103.out", "slurm-101.out"], ids=["another job", "the same file"])
def test_a_rerun_changes_no_id(tmp_path, later):
    files = {"slurm-101.out": printed(TEN), "slurm-102.out": printed(TEN, scale=2)}
    before = {run.id: run.summaries["loss"].last for run in tree_of(tmp_path, files).runs}
    after = tree_of(tmp_path, {later: files.get(later, "") + printed(TEN, scale=3)}).runs
    assert before.items() < {run.id: run.summaries["loss"].last for run in after}.items()


def test_only_chooses_among_the_jobs_of_a_folder(tmp_path):
    files = {f"slurm-10{job}.out": printed(scale=job) for job in (1, 2, 3)}
    whole = {run.name: run.id for run in tree_of(tmp_path, files).runs}
    tree = load(tmp_path, only=("*/slurm-102",))
    assert [(run.name, run.id) for run in tree.runs] == [("slurm-102", whole["slurm-102"])]
    assert [record.file for record in tree.files] == ["slurm-102.out"]


@pytest.mark.parametrize(
    ("folder", "opening"), [("b", "Namespace(lr=0.1, output_dir='./out/b')\n"), ("b_88102", "")]
)
def test_a_jobs_log_ends_the_run_that_it_names(tmp_path, folder, opening):
    files = {"out/a/m.csv": table(), f"out/{folder}/m.csv": table(scale=2)}
    files |= {"logs/job-88102.out": opening + printed(scale=2), "logs/job-88102.err": OUT_OF_MEMORY}
    tree = tree_of(tmp_path, files)
    assert [(run.name, run.status, list(run.curves)) for run in tree.runs] == [
        ("a", "unknown", ["loss"]),
        (folder, "oom", ["loss"]),
    ]


def test_a_printed_curve_that_a_table_has_too_is_shown_once(tmp_path):
    by_step = "step,train_objective\n" + "".join(f"{100 * epoch},{1 / (epoch + 1)}\n" for epoch in TEN)
    run = run_of(tmp_path, {"metrics.csv": by_step, "train.log": printed(TEN)})
    assert {metric: len(curve.value) for metric, curve in run.curves.items()} == {"train_objective": 10}


def test_a_copy_of_a_run_is_none_but_a_run_with_equal_values_is(tmp_path):
    logs = {"a.log": printed(TEN), "same.log": printed(TEN), "b.log": printed(TEN, scale=2)}
    assert names(tree_of(tmp_path, logs | {"nohup.out": logs["b.log"]})) == ["a", "b", "same"]


@pytest.mark.parametrize("path", ["{}/logs/metrics.csv", "{}.csv"])
def test_a_file_that_git_lfs_has_not_fetched_is_an_unreadable_run(tmp_path, path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:ab12\nsize 9\n"
    files = {path.format("a"): table(), path.format("b"): table(scale=2), path.format("c"): pointer}
    tree = tree_of(tmp_path, files)
    [problem] = tree.problems
    assert names(tree) == ["a", "b", "c"]
    assert problem.severity == "error" and "git lfs pull" in problem.message


BARE_NUMBERS = "".join(f"{step} {1 / step:.4f} {2 / step:.4f}\n" for step in TEN)


def test_with_no_run_the_error_names_the_logs(tmp_path):
    files = {"a/loss.txt": BARE_NUMBERS, "b/val_loss.npy": b"\x93NUMPY", "pip.log": "Collecting numpy\n"}
    message = sitegen("build", write_tree(tmp_path, files), "-o", tmp_path / "site", code=1).stderr
    assert "a/loss.txt and b/val_loss.npy" in message and "[[patterns]]" in message and "pip" not in message


def test_a_build_that_skips_most_logs_ends_on_a_warning(tmp_path):
    files = {f"old/{number}/loss.txt": BARE_NUMBERS for number in range(20)} | {"new/a/m.csv": table()}
    done = sitegen("build", write_tree(tmp_path / "tree", files), "-o", tmp_path / "site")
    assert done.stderr.splitlines()[-1].startswith("warning: the report is incomplete. 20 files look like")


def test_scan_says_why_jobs_are_runs(tmp_path):
    files = {f"slurm-10{job}.out": printed(scale=job) for job in (1, 2)}
    said = sitegen("scan", write_tree(tmp_path, files)).stderr
    assert "slurm-101 and slurm-102: a training of its own" in said


def test_a_side_table_that_counts_anew_is_no_restart(tmp_path):
    run = run_of(tmp_path, {"metrics.csv": table(TEN), "probe.csv": table([1, 4, 3, 4], metric="acc")})
    assert (len(run.attempts), len(live_steps(run, "loss"))) == (1, 10)


def test_scripts_that_name_their_losses_differently_are_two_runs(tmp_path):
    files = {"cnn.log": printed(), "bert.log": printed(scale=2).replace("loss", "lm_loss")}
    assert names(tree_of(tmp_path, files)) == ["bert", "cnn"]


def test_two_consoles_that_disagree_are_no_restart(tmp_path):
    run = run_of(tmp_path, {"train.log": printed(TEN), "stdout.txt": printed(scale=2)})
    assert (len(run.attempts), list(run.curves)) == (1, ["loss", "stdout/loss"])


def test_the_first_training_keeps_the_id_that_it_had_alone(tmp_path):
    first = run_of(tmp_path, {"m.csv": table([1, 2], metric="acc"), f"tb/{EVENTS}.1": events(TEN)})
    rerun = {f"run/tb/{EVENTS}.2": events(TEN, scale=2, start_s=1.8e9)}
    assert [run.id == first.id for run in tree_of(tmp_path, rerun).runs] == [True, False]


@pytest.mark.parametrize(
    "calls",
    [
        [("val_acc", [11]), ("test_acc", [11])],
        [("test_acc", [10]), ("test_acc", [10])],
        [("test_acc", [0]), ("test_acc", [0])],
        [("test_loss_step", [0, 1, 2])],
    ],
)
def test_testing_a_model_is_no_further_training(tmp_path, calls):
    fit = [(step, tag, 1 / step) for step in TEN for tag in ("train_loss", "val_acc", "epoch")]
    files = {f"{EVENTS}.0": events_of(fit)}
    for number, (tested, steps) in enumerate(calls, 1):
        points = [(step, tag, number / 3) for step in steps for tag in (tested, "epoch")]
        files[f"{EVENTS}.{number}"] = events_of(points, 1.7e9 + 1000 * number)
    run = run_of(tmp_path, files)
    assert (len(run.attempts), live_steps(run, "train_loss")) == (1, list(TEN))
    assert run.summaries[tested].last == pytest.approx(len(calls) / 3)


def test_a_rerun_that_logs_only_validation_is_another_run(tmp_path):
    assert names(tree_of(tmp_path, {"r/m.csv": table([1, 2, 3, 1, 2, 3], metric="val_loss")})) == [
        "r#1",
        "r#2",
    ]


ONCE, TWICE = printed(TEN), printed(TEN, scale=3) + printed(TEN, scale=2)


@pytest.mark.parametrize(
    ("logs", "expected"),
    [
        ([TWICE, ONCE], {"fold_1": 2, "fold_2": 1}),
        ([printed([1, 2]) + ONCE, ONCE], {"fold_1": 2, "fold_2": 1}),
        ([TWICE, TWICE], {"fold_1#1": 1, "fold_1#2": 1, "fold_2#1": 1, "fold_2#2": 1}),
        (
            [f"Namespace(lr=1, bs=8)\n{ONCE}Namespace(lr=2, bs=8)\n{ONCE}", ONCE],
            {"fold_1#1": 1, "fold_1#2": 1, "fold_2": 1},
        ),
    ],
    ids=["a rerun", "a false start", "two models", "other settings"],
)
def test_an_earlier_try_of_a_fold_is_no_rival_of_the_other_folds(tmp_path, logs, expected):
    files = {f"fold_{number}/train.log": log for number, log in enumerate(logs, 1)}
    assert attempts(tree_of(tmp_path, files)) == expected


def test_a_rotated_log_is_one_run(tmp_path):
    files = {"big.log.2": ONCE, "big.log.1": printed(range(11, 21)), "big.log": printed(range(21, 31))}
    run = run_of(tmp_path, files)
    assert (len(run.attempts), live_steps(run, "loss")) == (1, list(range(1, 31)))


def test_numbered_logs_are_named_as_their_files(tmp_path):
    files = {"big.log": OUT_OF_MEMORY, "big.log2": ONCE, "big.log.3": printed(TEN, scale=2)}
    tree = tree_of(tmp_path, files)
    assert {run.name: run.files for run in tree.runs} == {name: (name,) for name in files}
    assert [run.name for run in tree.runs if run.status == "oom"] == ["big.log"]
