"""The values in the samples of the tools that keep one small file for each result."""

from pathlib import Path

import pytest

from sitegen.model.metrics import HIGHER, LOWER
from tests.support import points, read

SAMPLES = Path(__file__).parents[1] / "samples"


def scores(reading):
    return {(score.dataset, score.metric): score.value for score in reading.scores}


def test_a_keras_trial_has_the_mean_of_its_executions_and_its_objective():
    reading = read(SAMPLES / "keras-tuner/search/trial_01/trial.json")
    assert {score.metric: score.value for score in reading.scores} == {
        "loss": 0.375,
        "val_loss": 0.625,
        "val_accuracy": 0.8125,
    }
    assert (reading.facts["selects_by"], reading.facts["directions"]) == ("val_loss", {"val_loss": LOWER})
    assert reading.settings[0].values == {"units": 96, "learning_rate": 0.001, "tuner/epochs": 7}
    assert [event.status for event in reading.events] == ["completed"]


def test_an_mteb_task_scores_the_mean_of_its_test_subsets():
    reading = read(SAMPLES / "mteb/results/acme__small/no_revision_available/STS17.json")
    assert scores(reading) == {("STS17", "main_score"): 0.625}
    assert reading.scores[0].source.line == 8
    assert reading.facts["directions"] == {"main_score": HIGHER}


def test_a_spacy_pipeline_has_its_scores_but_no_training_loss():
    reading = read(SAMPLES / "spacy/output/model-best/meta.json")
    assert scores(reading) == {("dev", "ents_f"): 0.8, ("dev", "ents_p"): 0.75, ("dev", "ents_r"): 0.857}


def test_stylegans_snapshots_lie_at_their_thousands_of_images():
    reading = read(SAMPLES / "stylegan/00000-faces/metric-fid50k_full.jsonl")
    assert points(reading, "fid50k_full") == [(0, 310.5), (200, 48.25), (400, 31.5)]


def test_results_in_yaml_are_traced_to_their_lines():
    reading = read(SAMPLES / "json-results/results.yaml")
    found = {score.metric: (score.value, score.source.line) for score in reading.scores}
    assert found == {"test/accuracy": (0.8224, 2), "test/f1": (0.8012, 3), "val/accuracy": (0.8311, 5)}


def test_a_classification_report_gives_its_means_whichever_way_it_lies(tmp_path):
    path = SAMPLES / "sklearn-report/run/classification_report.csv"
    rows = [line.split(",") for line in path.read_text().splitlines()]
    (turned := tmp_path / path.name).write_text(
        "".join(",".join(row) + "\n" for row in zip(*rows, strict=True))
    )
    found = {score.metric: score.value for score in read(path).scores}
    assert (found["accuracy"], found["macro avg/f1-score"], len(found)) == (0.8, 0.798, 7)
    assert scores(read(turned)) == scores(read(path))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "Report of the best model\n\n" + text.title().replace("-", " "),
    ],
)
def test_a_classification_report_may_have_been_through_a_spreadsheet(tmp_path, saved):
    path = SAMPLES / "sklearn-report/run/classification_report.csv"
    (copy := tmp_path / path.name).write_text(saved(path.read_text()))
    assert scores(read(copy)) == scores(read(path))
