"""What a verdict rests on, what it admits, and the fields that report.json gives it."""

import gzip
import json
import re

import numpy as np
import pytest
from scipy.stats import ttest_ind

from sitegen.analysis.bootstrap import Bootstrap
from sitegen.analysis.significance import Sample, measure_lead
from sitegen.model import wording
from sitegen.model.metrics import metric_named
from tests.analysis import simulations
from tests.analysis.trees import findings, report_of, runs, seeds
from tests.support import REPOSITORY, read_report, sitegen, write_tree


def case(name):
    report = report_of(REPOSITORY / "tests" / "cases" / name)
    order = [entry["runs"] for entry in report["groups"][0]["ranking"]]
    return order, {finding["kind"]: finding for finding in report["findings"]}


def test_seeds_give_a_t_tests_p_value_and_interval(tmp_path):
    first, second = (0.90, 0.91, 0.93), (0.80, 0.84, 0.83)
    (verdict,) = findings(tmp_path, seeds("a", *first) | seeds("b", *second))
    test = ttest_ind(first, second)
    assert (verdict["kind"], verdict["support"]) == ("winner", "seeds")
    assert [verdict["p_value"], *verdict["interval"]] == pytest.approx(
        [test.pvalue, *test.confidence_interval()]
    )
    assert "between 0.049 and 0.131, with 95% confidence" in verdict["text"]


def test_one_run_each_only_leads(tmp_path):
    (verdict,) = findings(tmp_path, runs(a=[0, 0.9], b=[0, 0.5]))
    assert (verdict["kind"], verdict["support"], "p_value" in verdict) == ("winner", "untested", False)
    assert "a leads" in verdict["text"] and "one run each" in verdict["text"]


def test_single_runs_borrow_the_spread_of_other_seeds(tmp_path):
    (verdict,) = findings(tmp_path, runs(a=[0, 0.9], b=[0, 0.85]) | seeds("c", 0.3, 0.35, 0.4), "too-close")
    assert (verdict["runs"], verdict["support"]) == (["a", "b"], "seeds")


def test_a_real_gap_within_the_tolerance_is_a_small_win(tmp_path):
    (verdict,) = findings(tmp_path, seeds("a", 0.9010, 0.9011, 0.9012) | seeds("b", 0.9, 0.9001, 0.9002))
    assert verdict["kind"] == "winner" and "real but small" in verdict["text"]


def test_a_tie_says_whom_it_beats(tmp_path):
    files = seeds("a", 0.90, 0.91, 0.92) | seeds("b", 0.89, 0.90, 0.92) | seeds("c", 0.5, 0.51, 0.52)
    assert "Both beat c (0.5100 ± 0.0100)." in findings(tmp_path, files)[0]["text"]


def test_a_paired_test_of_examples_outranks_standard_errors():
    noise = np.linspace(-0.1, 0.1, 1000)
    ours, theirs = Bootstrap(("test",), 9.8, 9.8 + noise), Bootstrap(("test",), 10, np.full(1000, 10.0))
    lead = measure_lead(Sample((9.8,), 5, ours), Sample((10,), 5, theirs), metric_named("wer"))
    assert (lead.support, lead.judgement, lead.p_value) == ("examples", "better", 1 / 1001)
    assert lead.interval == pytest.approx((0.105, 0.295))


def test_names_that_differ_are_no_seeds():
    order, _ = case("names-merged-as-seeds")
    assert order == [["with-mixup"], ["big-lr"], ["baseline"]]


def test_different_tasks_are_not_ranked_together():
    order, found = case("different-tasks-ranked")
    assert order == [["version_2"], ["version_1"]]
    assert "With model.task regression, version_2 leads" in found["winner"]["text"]


def test_runs_with_one_reference_compare_whatever_their_inputs():
    order, found = case("multi-source-not-comparable")
    assert (order[0], len(order), "not-comparable" in found) == (["baseline"], 3, False)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("winner-contradicted-by-bleu", "sound has 32.7, and leaky 1.7"),
        ("winner-contradicted-by-step-time", "ring has 0.0402, and sync_norm 0.0662"),
    ],
)
def test_a_metric_that_gives_the_opposite_order_is_told(name, words):
    _, found = case(name)
    assert words in found["metrics-disagree"]["text"]
    assert "opposite order" in found["winner"]["text"]


def test_one_pair_shows_no_effect():
    _, found = case("effect-from-one-pair")
    assert "importance" not in found and "effect" not in found["winner"]["text"]


def test_an_echo_and_a_scratch_folder_are_no_reasons():
    _, found = case("scratch-path-as-change")
    assert not re.search("dim-vocabs|scratch", " ".join(finding["text"] for finding in found.values()))


def test_a_file_that_cannot_be_read_makes_the_verdict_incomplete(tmp_path):
    whole = gzip.compress(runs(c=range(20_000))["c/m.csv"].encode(), mtime=0)
    files = runs(a=[0, 0.9], b=[0, 0.8]) | {"c/m.csv.gz": whole[:-8] + bytes(8)}  # a wrong checksum
    (finding,) = findings(tmp_path, files, "incomplete")
    assert (finding["runs"], finding["evidence"][0]["file"]) == (["c"], "c/m.csv.gz")


def test_only_counts_what_it_left_out_and_names_none(tmp_path):
    tree = write_tree(
        tmp_path / "tree", runs(**{"g/a1": [0, 1], "g/a2": [0, 2], "g/hidden": [0, 3], "h/hidden": [0, 4]})
    )
    text = sitegen("summary", tree, "--only", "*/a?").stdout
    assert "`--only` left out 2 runs" in text and "leaves out 1 run" in text and "hidden" not in text
    sitegen("build", tree, "--only", "*/a?", "-o", tmp_path / "site")
    assert "2 more left out" in (tmp_path / "site/index.html").read_text()
    assert "hidden" not in json.dumps(read_report(tmp_path / "site"))


def test_the_best_checkpoint_is_by_the_leading_validation_metric(tmp_path):
    table = "epoch,val_loss,val_acc\n1,0.5,0.7\n2,0.6,0.9\n3,0.7,0.8\n"
    tree = write_tree(tmp_path, {"a/m.csv": table} | runs("loss", b=[2, 1]))
    assert [run["best_checkpoint"] for run in report_of(tree)["runs"]] == [
        {"metric": "val_acc", "step": 2},
        None,
    ]
    assert "The best checkpoint of `a` is at epoch 2 of 3 (`val_acc` 0.9)." in sitegen("summary", tree).stdout


def sweep_text(trials):
    found = simulations.analyse(trials).findings
    return wording.plain(" ".join(" ".join([finding.text, *finding.why]) for finding in found))


@pytest.mark.parametrize(("peak", "is_at_edge"), [(9, True), (4, False)])
def test_a_best_value_at_the_edge_is_told(peak, is_at_edge):
    text = sweep_text(
        simulations.run(
            f"t{depth}-{width}", 1 - abs(depth - peak) / 10 + width / 1e3, depth=depth, width=width
        )
        for depth in (2, 4, 6, 8)
        for width in (1, 2, 3)
    )
    assert "depth matters most" in text
    assert ("at the top of what was tried" in text) == is_at_edge


def test_what_failed_runs_share_is_told(tmp_path):
    grid = {f"mbs={mbs},tp={tp},pp={pp}": (mbs, tp) for mbs in (2, 4, 8) for tp in (1, 2) for pp in (1, 2, 4)}
    files = runs(**{name: [0, mbs / 10 + tp / 100] for name, (mbs, tp) in grid.items()})
    files |= {f"{name}/status.txt": "oom" for name, cell in grid.items() if cell == (8, 1)}
    assert (
        "All 3 with micro_batch_size 8 and tp 1 ran out of memory."
        in findings(tmp_path, files, "failure")[0]["text"]
    )


def test_no_tool_is_named_in_analysis_but_for_translation():
    tools = "marian|mozilla|mlflow|wandb|optuna|torchtitan|picotron|nanotron|megatron|ultralytics|lightning"
    files = (REPOSITORY / "sitegen/analysis").glob("*.py")
    assert [file.name for file in files if re.search(tools, file.read_text(), re.I)] == ["translation.py"]


def test_a_real_search_is_led_by_its_learning_rate(shared):
    tree = shared / "trees/stores/optuna"
    report = report_of(tree)
    assert report["groups"][0]["importance"][0]["setting"] == "lr"
    assert "has lr 0.6813 (not 1.129)" in report["findings"][0]["text"]
    assert re.search(r"\| Run \| Status \| [^|]+ \| `lr` \|", sitegen("summary", tree).stdout)
