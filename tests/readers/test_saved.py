"""Synthetic histories and results, as the real pickle and numpy save them."""

import io
import os
import pickle
from collections import OrderedDict, defaultdict

import numpy as np
import pytest

from tests.analysis.trees import statuses, table, verdict
from tests.report.builders import tree_of
from tests.support import sitegen, write_tree

LOSS, ACCURACY = [1.0, 0.5, 0.25, 0.125], [0.25, 0.5, 0.875, 0.75]
OTHER_RUN = {"a/m.csv": table(val_acc=[0.1, 0.5])}


def saved(save, *arrays, **named):
    save(stream := io.BytesIO(), *arrays, **named)
    return stream.getvalue()


def curves(run):
    return {name: curve.value.tolist() for name, curve in run.curves.items()}


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize("table_of", [dict, OrderedDict, lambda **own: defaultdict(list, own)])
@pytest.mark.parametrize("list_of", [list, np.array, lambda values: list(map(np.float32, values))])
def test_a_pickled_history_is_read_whatever_holds_it(tmp_path, protocol, table_of, list_of):
    history = table_of(unused=[], loss=list_of(LOSS), val_acc=list_of(ACCURACY))
    (run,) = tree_of(tmp_path, {"cnn/history.pkl": pickle.dumps(history, protocol)}).runs
    assert curves(run) == {"loss": LOSS, "val_acc": ACCURACY}


@pytest.mark.parametrize(
    "files",
    [
        {"cnn/history.npy": saved(np.save, {"loss": LOSS, "val_acc": ACCURACY})},
        {"cnn/history.npz": saved(np.savez_compressed, loss=LOSS, val_acc=ACCURACY, weights=np.ones((4, 4)))},
        {"cnn/loss.npy": saved(np.save, LOSS), "cnn/val_acc.pkl": pickle.dumps(ACCURACY)},
    ],
)
def test_arrays_are_read(tmp_path, files):
    (run,) = tree_of(tmp_path, files).runs
    assert curves(run) == {"loss": LOSS, "val_acc": ACCURACY}


def test_cutoffs_in_the_names_of_arrays_are_metrics_of_one_run(tmp_path):
    (run,) = tree_of(tmp_path, {f"cnn/test_acc@{k}.npy": saved(np.save, ACCURACY) for k in (1, 5)}).runs
    assert curves(run).keys() == {"test_acc@1", "test_acc@5"}


def test_pickled_results_of_several_models_are_ranked(tmp_path):
    results = {"svm": {"accuracy": np.float64(0.8125)}, "random_forest": {"accuracy": np.float64(0.9375)}}
    text = verdict(tmp_path, {"results.pkl": pickle.dumps(results)})
    assert text.startswith("random_forest leads on accuracy with 0.9375")


def circle():
    history = {"loss": LOSS}
    history["self"] = history
    return history


@pytest.mark.parametrize(
    "content",
    [
        pickle.dumps([0.5, 0.125, 0.875, 0.25, 0.75, 0.375]),  # of each example
        pickle.dumps(np.ones((9, 9))),
        pickle.dumps(circle()),
        pickle.dumps({"loss": LOSS})[:-9],
        pickle.dumps({"loss": [0.5] * 300_000}),
    ],
    ids=["examples", "matrix", "circle", "cut", "large"],
)
def test_other_pickles_of_such_a_name_give_no_run(tmp_path, content):
    assert [*statuses(tmp_path, OTHER_RUN | {"b/test_losses.pkl": content})] == ["a"]


def test_pickled_scores_of_folds_are_no_curves(tmp_path):
    results = {name: {"accuracies": ACCURACY * 5} for name in ("svm", "knn")}
    assert [*statuses(tmp_path, OTHER_RUN | {"results.pkl": pickle.dumps(results)})] == ["a"]


def test_nothing_in_a_pickle_is_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    tree = write_tree(tmp_path / "runs", {"cnn/history.pkl": pickle.dumps({"loss": LOSS, "note": Touch()})})
    assert "cnn" in sitegen("summary", tree).stdout
    assert not (tmp_path / "made").exists()


def test_evaluations_in_a_damaged_archive_are_reported(tmp_path):
    data = bytearray(saved(np.savez, timesteps=[1, 2], results=[[0.5], [1.5]]))
    data[data.index(b"PK\1\2") + 10] = 99  # the method of compression
    problems = tree_of(tmp_path, OTHER_RUN | {"b/evaluations.npz": bytes(data)}).problems
    assert any("holds no arrays of numbers" in problem.message for problem in problems)
