"""Synthetic results whose values alone show that they do not compare, or that need their owner's word."""

import json

import pytest

from tests.analysis.trees import everything_said, findings, runs, statuses, summary, table, verdict


def results(**by_run):
    return {f"{run}/metrics.json": json.dumps(own) for run, own in by_run.items()}


@pytest.mark.parametrize(("error", "r2", "power"), [("rmse", "r2", 1), ("test_MSE", "test_R2", 2)])
def test_errors_of_normalised_and_of_raw_values_are_ranked_apart(tmp_path, error, r2, power):
    scored = {"lstm": (150.0, 0.9775), "gru": (200.0, 0.96), "scaled": (0.125, 0.75)}
    files = results(**{run: {error: own**power, r2: share} for run, (own, share) in scored.items()})
    first, second = findings(tmp_path, files, "winner", "not-comparable")
    assert first["text"].startswith("lstm leads")
    assert second["runs"] == ["scaled"]
    assert second["text"].endswith("the true values have a standard deviation of about 0.25, not 1,000.")


def test_a_far_better_model_on_the_same_targets_leads(tmp_path):
    files = results(mean={"rmse": 1000.0, "r2": 0.0}, net={"rmse": 10.0, "r2": 0.9999})
    assert verdict(tmp_path, files).startswith("net leads on rmse")


@pytest.mark.parametrize(("others", "is_doubted"), [((16.5, 17.1, 18.2), True), ((16.5, 40.1, 90.2), False)])
def test_an_error_far_below_a_crowd_is_doubted(tmp_path, others, is_doubted):
    files = results(
        odd={"val_mae": 2.31}, **{name: {"val_mae": own} for name, own in zip("abc", others, strict=True)}
    )
    assert ("Every other result is at least 7 times as large" in verdict(tmp_path, files)) == is_doubted


def test_perplexities_under_other_bpe_codes_are_not_ranked(tmp_path):
    files = runs("val_ppl", small=[9, 4.2], large=[9, 5.1])
    for run, size in [("small", 2000), ("large", 5000)]:
        files[f"{run}/config.json"] = json.dumps({"trg": {"tokenizer_cfg": {"codes": f"bpe/codes.{size}"}}})
    assert [one["kind"] for one in findings(tmp_path, files)] == ["not-comparable"]


def test_seeds_that_collapsed_lend_no_spread(tmp_path):
    files = runs(a=[-900, -220], b=[-900, -260])
    files |= runs(**{f"lost_seed{seed}": [-9000, own] for seed, own in enumerate([-2000, -8000, -5000])})
    [found] = findings(
        tmp_path, {name: own.replace("val_acc", "eval_reward") for name, own in files.items()}, "winner"
    )
    assert (found["runs"], found["support"]) == (["a"], "untested")


def test_numbered_trials_of_a_search_are_no_repeats(tmp_path):
    files = {}
    for model in ("dqn", "ppo"):
        for number, lr in enumerate([0.1, 0.1, 0.01, 0.001, 0.0001]):
            files[f"{model}_run_{number}/m.csv"] = table(
                val_acc=[0, 0.5 + number / 20 + (model == "dqn") / 10]
            )
            files[f"{model}_run_{number}/config.json"] = json.dumps({"lr": lr})
    [found] = findings(tmp_path, files, "winner", "too-close")
    assert (found["runs"], found["support"]) == (["dqn_run_4"], "untested")


def test_a_result_of_unknown_direction_has_both_its_ends_named(tmp_path):
    text = summary(tmp_path, results(a={"score": 0.87}, b={"score": 0.85}, c={"score": 0.86}))
    assert "The highest result is 0.87 (`a`), and the lowest 0.85 (`b`)." in text


def test_a_phone_error_rate_ranks_before_the_loss(tmp_path):
    files = {
        f"{run}/m.csv": table(valid_loss=[2, loss, loss], valid_PER=[60, rate, rate])
        for run, loss, rate in [("deep", 0.9, 21.5), ("wide", 0.8, 25.5)]
    }
    assert verdict(tmp_path, files).startswith("deep leads on best valid_PER with 21.5")


def test_many_runs_that_diverged_share_a_finding(tmp_path):
    files = runs("loss", **{f"lr{n}": [3, 2, "nan", "nan"] for n in range(1, 7)})
    assert everything_said(tmp_path, files).startswith("6 runs diverged. lr1 diverged at step 3")


def test_a_result_that_is_called_an_error_is_no_failure(tmp_path):
    files = {"a/results.txt": "lr: 0.3\nPolicy_Error: 2\nValue_Error: 0.0945\n"}
    assert statuses(tmp_path, files) == {"a": "evaluated"}


def test_a_file_named_after_its_metric_has_a_group_for_each_condition(tmp_path):
    said = everything_said(tmp_path, {"scores_rmse.csv": "Model,daily,weekly\nDT,0.31,0.12\nEN,0.22,0.19\n"})
    assert "EN leads on rmse with 0.22" in said
    assert "DT leads on rmse with 0.12" in said


@pytest.mark.parametrize(("start", "is_doubted"), [(10.9, True), (4.3, False)])
def test_losses_that_differ_before_any_training_are_doubted(tmp_path, start, is_doubted):
    files = {
        "chars/m.csv": "step,val_loss\n0,4.2\n100,1.5\n",
        "other/m.csv": f"step,val_loss\n0,{start}\n100,2.8\n",
    }
    assert ("Before any training the first two were at 4.2 and" in verdict(tmp_path, files)) == is_doubted


def test_a_setting_under_two_names_is_told_once(tmp_path):
    files = runs(a=[0, 0.9], b=[0, 0.8])
    for run, size in [("a", 64), ("b", 256)]:
        files[f"{run}/config.json"] = json.dumps({"Block": size, "block_size": size, "width": size})
    assert verdict(tmp_path, files).endswith("a has Block 64 (not 256) and width 64 (not 256).")


def test_a_classifier_is_not_ranked_by_the_error_of_its_labels(tmp_path):
    files = results(
        a={"accuracy": 0.81, "macro_f1": 0.78, "rating_mae": 0.41},
        b={"accuracy": 0.71, "macro_f1": 0.68, "rating_mae": 0.33},
    )
    assert verdict(tmp_path, files).startswith("a leads on accuracy")


def test_transcripts_are_ranked_by_their_word_error_rate(tmp_path):
    def transcripts(heard, rate):
        rows = (
            f"clip{n}.wav,we met at gate number {n} today,we met at {heard} number {n} today,{rate}\n"
            for n in range(12)
        )
        return "filename,reference,hypothesis,wer\n" + "".join(rows)

    files = {
        "results/large_results.csv": transcripts("gate", 0.0),
        "results/tiny_results.csv": transcripts("late", 0.143),
    }
    assert " on wer" in verdict(tmp_path, files).partition(" with ")[0]
