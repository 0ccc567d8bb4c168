"""Synthetic searches, in the lines of scikit-learn 1.9 and of versions before 0.24."""

import pytest

from tests.analysis.trees import statuses, verdict
from tests.readers.contract import SAMPLES
from tests.report.builders import tree_of

LOG = (SAMPLES / "sklearn-search/svm.log").read_text()
OPENING = "Fitting 2 folds for each of 2 candidates, totalling 4 fits\n"


def test_each_candidate_is_a_run_and_a_fit_that_raised_has_failed(tmp_path):
    assert statuses(tmp_path, {"svm.log": LOG}) == {
        "C-0.01": "evaluated",
        "C-1": "evaluated",
        "C--1": "failed",
    }
    assert verdict(tmp_path, {}).startswith("C-1 leads on mean_test_score with 0.94, 0.44 ahead of C-0.01")
    assert tree_of(tmp_path, {}).runs[0].params.keys() == {"C", "class_weight", "kernel"}


@pytest.mark.parametrize(
    ("line", "metric"),
    [
        ("[CV 1/2; 1/2] END ....depth={};, score=(train=0.999, test={}) total time=   0.0s", "score"),
        ("[CV 1/2] END depth={}; mae: (train=-0.100, test={}) total time= 1.8min", "mae"),
        ("[CV] ...... depth={}, score={}, total=   0.0s", "score"),
    ],
)
def test_every_form_of_line_is_read(tmp_path, line, metric):
    fits = ((2, -0.9), (4, -0.3), (2, -0.7), (4, -0.5))  # as parallel jobs print them
    log = OPENING + "".join(f"{line.format(*fit)}\n" for fit in fits)
    assert verdict(tmp_path, {"search.log": log}).startswith(
        f"depth-4 leads on mean_test_{metric} with \u22120.4"
    )


def test_a_candidate_that_lacks_a_fold_has_no_result(tmp_path):
    runs = tree_of(tmp_path, {"svm.log": "".join(LOG.splitlines(keepends=True)[:4])}).runs
    assert {run.name: bool(run.scores) for run in runs} == {"C-0.01": True, "C-1": False}


def test_logs_that_close_with_a_test_are_compared_by_it(tmp_path):
    files = {
        f"logs/{run}.log": f"{LOG}Test accuracy: {value}\n" for run, value in (("svm", 0.912), ("knn", 0.873))
    }
    assert verdict(tmp_path, files).startswith("svm leads on test accuracy with 0.912")
    assert not any(run.series for run in tree_of(tmp_path, {}).runs)


def test_candidates_that_differ_in_many_settings_are_numbered(tmp_path):
    fits = (f"[CV 1/2] END a={n}, b={n}, c={n};, score=0.{n}00 total time=   0.0s\n" for n in (7, 7, 8, 8))
    assert verdict(tmp_path, {"search.log": OPENING + "".join(fits)}).startswith("candidate_2 leads")
