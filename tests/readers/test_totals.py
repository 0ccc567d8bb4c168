"""Synthetic evaluations that save their totals along with their examples, or only the examples."""

import gzip
import json

import pytest

import sitegen as api
from tests.analysis.trees import report_of, runs, verdict
from tests.support import write_tree

EXAMPLES = [{"id": n, "question": "What is it? " * 9, "score": 1.0} for n in range(500)]


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


SHAPES = {
    "after a list": ("results/{}.json", lambda totals: json.dumps({"results": EXAMPLES, **totals})),
    "named": ("{}/scores.json", lambda totals: json.dumps({"results": EXAMPLES, **totals})),
    "by its key": ("{}/out.json", lambda totals: json.dumps({"y_pred": [0.12345] * 9000, **totals})),
    "last record": ("results/{}.json", lambda totals: json.dumps([*EXAMPLES, totals])),
    "first record": ("results/{}.json", lambda totals: json.dumps([totals, *EXAMPLES[:9]])),
    "last line": ("results/{}.jsonl", lambda totals: lines([*EXAMPLES, totals])),
    "first line": ("results/{}.jsonl", lambda totals: lines([totals, *EXAMPLES])),
    "under ids": ("results/{}.json", lambda totals: json.dumps(dict(enumerate(EXAMPLES)) | totals)),
}


@pytest.mark.parametrize(("name", "saved"), SHAPES.values(), ids=SHAPES)
def test_the_totals_rank_the_runs(tmp_path, name, saved):
    files = {
        name.format(model): saved({"accuracy": value, "total_questions": count})
        for model, value, count in [("amber", 0.6123, 500), ("jade", 0.7123, 100)]
    }
    said = verdict(tmp_path, files)
    assert said.startswith("jade leads on accuracy")
    assert "with 0.7123, 0.1000 ahead of amber" in said
    assert "tested on 100 and 500 examples" in said
    assert len(api.load(tmp_path).scores) == 2


def test_totals_are_cited_by_their_line(tmp_path):
    write_tree(tmp_path, {"results/jade.jsonl": lines([*EXAMPLES, {"accuracy": 0.7123}])})
    assert api.load(tmp_path).scores.source.tolist() == ["results/jade.jsonl:501"]


def test_a_long_data_set_is_no_result(tmp_path):
    files = {"eval/questions.json": json.dumps({"data": EXAMPLES, "version": 1.1}), **runs(a=[0.1, 0.2])}
    assert api.load(write_tree(tmp_path, files)).runs.run.tolist() == ["a"]


def test_problems_that_were_passed_or_not_give_an_accuracy(tmp_path):
    files = {
        f"results/{model}.jsonl": lines(
            {"task_id": f"Task/{n}", "completion": "pass", "passed": n % 10 < share} for n in range(100)
        )
        for model, share in [("amber", 3), ("jade", 8)]
    }
    assert verdict(tmp_path, files).startswith("jade wins on accuracy on predictions with 0.8")


def test_questions_that_mention_models_are_no_runs(tmp_path):
    question = "How many of the {} students in the class does the baseline teacher ask?"
    rows = "".join(f"{question.format(n)},{n / 47:.3f},{n / 49:.3f}\n" for n in range(40))
    files = {"results/llama.csv": f"original_question,pass_rate,f1\n{rows}", **runs(a=[0.1, 0.2])}
    assert len(api.load(write_tree(tmp_path, files)).runs) <= 2


def test_examples_that_unpack_to_more_than_is_searched_give_no_warning(tmp_path):
    examples = lines({"id": n, "question": f"{n * 7919**5 % 10**18} " * 60} for n in range(34_000))
    write_tree(tmp_path, runs(a=[0.1, 0.2]))
    (tmp_path / "eval.jsonl.gz").write_bytes(gzip.compress(examples.encode(), 1))
    assert report_of(tmp_path)["problems"] == []
