"""What an owner would not rank by, or not rank together. All files are synthetic."""

import json

import pytest

from tests.analysis.trees import configs, everything_said, findings, runs, summary, table, verdict
from tests.layout.test_second_records import mlflow
from tests.report.builders import names, tree_of


def test_checkpoints_and_splits_are_no_test_sets(tmp_path):
    scores = {"a": (0.7, 0.9, 0.9), "b": (0.8, 0.6, 0.6)}
    files = {
        f"{run}/metrics_{name}.json": json.dumps({"accuracy": value})
        for run, values in scores.items()
        for name, value in zip(("test_best", "test_last", "val_best_weights"), values, strict=True)
    }
    assert verdict(tmp_path, files).startswith("b leads on accuracy in metrics_test_best with 0.8,")


def test_a_test_set_is_the_same_on_another_machine(tmp_path):
    paths = {"a": "/home/x/data/dev.jsonl", "b": "/kaggle/data/dev.jsonl"}
    files = {
        f"{run}/scores.json": json.dumps({"dataset": path, "f1": len(path)}) for run, path in paths.items()
    }
    assert "on data/dev.jsonl" in verdict(tmp_path, files)


def test_the_rows_of_one_model_on_several_splits_are_one_run(tmp_path):
    rows = {"lstm_dev": 0.95, "lstm_test": 0.7, "cnn_dev": 0.9, "cnn_test": 0.8}
    files = {"results.csv": "model,accuracy\n" + "".join(f"{name},{value}\n" for name, value in rows.items())}
    assert verdict(tmp_path, files).startswith("cnn leads on test accuracy with 0.8, 0.1 ahead of lstm.")


@pytest.mark.parametrize(
    ("side", "values"), [("val_top10_acc", [0.9, 0.99]), ("val_acc", [1, 1]), ("d_accuracy", [0.5, 0.99])]
)
def test_a_side_measure_does_not_rank(tmp_path, side, values):
    files = {
        f"{run}/m.csv": table(**{side: [value] * 3, "val_top1_acc": [0.1, 0.2, best]})
        for run, value, best in zip("ab", values, (0.6, 0.5), strict=True)
    }
    assert verdict(tmp_path, files).startswith("a leads on best val_top1_acc")


def test_a_quality_that_falls_as_classes_are_added_counts_by_its_end(tmp_path):
    files = runs("top1", a=[90, 70, 50], b=[85, 75, 65])
    assert verdict(tmp_path, files).startswith("b leads on top1 with 65,")


def test_whole_trainings_of_several_models_are_no_race(tmp_path):
    columns = {"epoch": [2, 4, 6], "loss": [3, 2, 1]}
    files = {f"{run}/m.csv": table(**columns, throughput=[rate] * 3) for run, rate in (("a", 9), ("b", 5))}
    assert not findings(tmp_path, files | configs("model", a="small", b="large"), "winner")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"noise_level": 0.1}, {"noise_level": 0.5}),
        ({"data_type": "imagenet"}, {"data_type": "cifar10"}),
        (
            {"architectures": ["BertForSequenceClassification"]},
            {"architectures": ["BertForSequenceClassification"], "id2label": dict(enumerate("xyz"))},
        ),
    ],
)
def test_a_harder_problem_is_ranked_apart(tmp_path, ours, theirs):
    files = runs(a=[0.5, 0.9], b=[0.5, 0.8], c=[0.1, 0.3])
    files |= {
        f"{run}/config.json": json.dumps(own) for run, own in zip("abc", (ours, ours, theirs), strict=True)
    }
    assert [each["runs"] for each in findings(tmp_path, files, "not-comparable")] == [["c"]]


def test_outcomes_and_workers_do_not_explain_a_lead(tmp_path):
    settings = {"a": (1, 0.3, 2), "b": (2, 0.4, 8)}
    files = runs(a=[0.5, 0.9], b=[0.5, 0.8]) | {
        f"{run}/config.json": json.dumps(dict(zip(("lr", "final_frames", "num_workers"), own, strict=True)))
        for run, own in settings.items()
    }
    assert "Against `b`, `a` has `lr` `1` (not `2`)." in summary(tmp_path, files)


@pytest.mark.parametrize(("peaks", "is_told"), [((40, 80), False), ((40, 70), True)])
def test_the_short_last_batch_of_an_epoch_is_no_spike(tmp_path, peaks, is_told):
    loss = [3 if step in peaks else 1 + 1 / step for step in range(1, 101)]
    files = {"a/m.csv": table(epoch=[step // 40 for step in range(100)], loss=loss)}
    assert ("spiked" in everything_said(tmp_path, files)) == is_told


def test_experiments_of_one_run_each_are_compared(tmp_path):
    files = {}
    for number, name in enumerate(("able", "bold", "calm"), 1):
        own = {
            path.replace("mlruns/1", f"mlruns/{number}"): text for path, text in mlflow(name, number).items()
        }
        files |= own | {f"mlruns/{number}/meta.yaml": f"artifact_location: x\nname: width{number}\n"}
    assert names(tree_of(tmp_path, files)) == [f"mlruns/width{number}" for number in (1, 2, 3)]


@pytest.mark.parametrize(
    ("experiments", "groups"),
    [(("spanish.CNN", "using random forest"), 1), (("cnn_mnist", "mlp_cifar10"), 2), (("cnn", "wider"), 2)],
)
def test_experiments_that_are_named_after_models_are_compared(tmp_path, experiments, groups):
    files = {}
    for scale, name in enumerate("abcd"):
        folder = f"mlruns/{scale // 2 + 1}"
        files |= {path.replace("mlruns/1", folder): text for path, text in mlflow(name, scale + 1).items()}
    for number, name in enumerate(experiments, 1):
        files[f"mlruns/{number}/meta.yaml"] = f"artifact_location: x\nname: {name}\n"
    tree = tree_of(tmp_path, files)
    assert (len(tree.groups), len(tree.runs)) == (groups, 4)


def test_logs_that_print_only_results_are_runs_and_a_download_is_none(tmp_path):
    files = {f"net{at}.log": f"eval_accuracy = 0.{at}25\n" for at in range(1, 5)}
    files |= {"fetch_songs.log": "got 3 files\n", "wide.log": "batch_size = 8\nKilled\n"}
    assert names(tree_of(tmp_path, files)) == ["net1", "net2", "net3", "net4", "wide"]
