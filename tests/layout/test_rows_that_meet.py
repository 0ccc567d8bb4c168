"""Results that a file only lists, and that make one comparison or one entry."""

import json

from tests.analysis.trees import everything_said, findings, verdict
from tests.report.builders import names, tree_of


def test_each_methods_table_lies_in_its_own_folder(tmp_path):
    psnr = {"tv": (32.1, 26.5), "unet": (29.9, 28.9)}
    files = {
        f"results/{name}/metrics.csv": f"method,noise_level,psnr\n{name},0.01,{low}\n{name},0.1,{high}\n"
        for name, (low, high) in psnr.items()
    }
    said = everything_said(tmp_path, files)
    assert "With noise_level 0.01, tv_noise_level-0.01 leads" in said
    assert "With noise_level 0.1, unet_noise_level-0.1 leads" in said


def test_rows_are_named_after_what_was_swept_and_not_what_follows_it(tmp_path):
    rows = [
        f"{method},{budget},{seed},{epochs},{budget // 10},{level + place / 10 + seed / 1000:.4f}"
        for method, level in [("lora", 0.31), ("ia3", 0.3)]
        for place, (budget, epochs) in enumerate([(50, 10), (100, 10), (500, 5), (2000, 3)])
        for seed in (1, 2)
    ]
    files = {"results.csv": "\n".join(["method,budget,seed,epochs,warmup_steps,accuracy", *rows, ""])}
    assert verdict(tmp_path, files).startswith("lora_budget-2000")
    assert findings(tmp_path, files, "importance")[0]["settings"][0] == "budget"


def test_records_under_runs_are_the_repeats_of_their_configuration(tmp_path):
    results = {"real_only": [70.1, 71.2, 69.3], "augmented": [90.4, 91.1, 89.9]}
    document = {
        name: {"mean": sum(own) / 3, "runs": [{"accuracy": value} for value in own]}
        for name, own in results.items()
    }
    files = {"ablation_results.json": json.dumps(document)}
    assert verdict(tmp_path, files).startswith("augmented wins on accuracy with 90.47 ± 0.60")


def test_a_closing_mean_shows_the_trainings_above_it_to_be_repeats(tmp_path):
    def log(closing):
        epochs = "".join(f"Epoch {n} train loss {1 / n:.3f}\n" for n in (1, 2, 3))
        return {"net/train.log": "".join(f"{epochs}test mse:{mse}\n" for mse in (0.71, 0.83, 0.62)) + closing}

    runs = tree_of(tmp_path / "mean", log("MSE:0.7200+-0.086\n")).runs
    assert {run.name: [score.value for score in run.scores] for run in runs} == {
        "net/repetition1": [0.71],
        "net/repetition2": [0.83],
        "net/repetition3": [0.62],
    }
    assert names(tree_of(tmp_path / "other", log("MSE:0.5100+-0.086\n"))) == ["net#1", "net#2", "net#3"]


def test_a_forecasters_iterations_are_one_entry(tmp_path):
    name = "long_term_forecast_ETTh1_96_96_{}_ETTh1_ftM_sl96_ll48_pl96_dm16_Exp_{}"
    errors = {"DLinear": (0.401, 0.402, 0.404), "Informer": (0.861, 0.902, 0.884)}
    text = "".join(
        f"{name.format(model, number)}\nmse:{mse}, mae:{mse + 0.01:.3f}\n\n"
        for model, own in errors.items()
        for number, mse in enumerate(own)
    )
    assert verdict(tmp_path, {"result_long_term_forecast.txt": text}).startswith("DLinear wins on mse")


def test_totals_under_summary_are_results_whatever_the_file_is_called(tmp_path):
    files = {
        f"sweep/scale_{name}.json": json.dumps(
            {
                "config": {"scale": name},
                "summary": {"pass_at_1": value, "has_code": 10, "passed": 9, "safe": 8},
            }
        )
        for name, value in [("low", 1.0), ("high", 0.8)]
    }
    assert verdict(tmp_path, files).startswith("scale_low leads")


def test_statistics_of_the_pixels_are_no_run(tmp_path):
    files = {f"results/{name}.json": json.dumps({"test_f1": f1}) for name, f1 in [("vit", 0.9), ("vgg", 0.8)]}
    files["results/rgb_stats.csv"] = "dataset,R_mean,G_mean\nleaves,0.65,0.61\nbeans,0.55,0.57\n"
    assert names(tree_of(tmp_path, files)) == ["results/vgg", "results/vit"]


def test_a_line_of_many_qualities_is_a_result_whatever_opens_it(tmp_path):
    line = "['Top 20', 'Precision:0.01189', 'Recall:0.11130', 'F1:0.02148', 'NDCG:0.06874']\n"
    (run,) = tree_of(tmp_path, {"logs/kecl.log": f"lr=0.001\n{line}"}).runs
    assert {score.metric: score.value for score in run.scores}["NDCG"] == 0.06874


def test_a_readme_that_quotes_the_best_value_gives_a_studys_direction(tmp_path):
    rows = [f"{n},{value},0.{n + 1},COMPLETE" for n, value in enumerate([0.43701, 0.16532, 0.33361])]
    files = {"trials.csv": "\n".join(["number,value,params_lr,state", *rows, ""])}
    assert not findings(tmp_path / "alone", files, "winner")
    assert verdict(tmp_path / "told", files | {"README.md": "Best: 0.1653\n"}).startswith("trial_1 leads")


def test_a_tuners_trial_with_a_score_of_nan_diverged(tmp_path):
    trial = {"trial_id": "02", "hyperparameters": {"values": {}}, "score": float("nan"), "status": "FAILED"}
    (run,) = tree_of(tmp_path, {"search/trial_02/trial.json": json.dumps(trial)}).runs
    assert run.status == "diverged"


def test_any_number_before_the_step_that_changes_where_it_begins_again_is_a_setting(tmp_path):
    rows = [
        f"{sites},{seed},{epoch},{0.5 + epoch / 10 + sites / 100 + seed / 1000:.3f}\n"
        for sites in (2, 3)
        for seed in (1, 2)
        for epoch in (1, 2, 3)
    ]
    runs = tree_of(tmp_path, {"exp.csv": "".join(["n_sites,seed,epoch,val_auc\n", *rows])}).runs
    assert sorted((run.params["n_sites"], run.params["seed"]) for run in runs) == [
        (2, 1),
        (2, 2),
        (3, 1),
        (3, 2),
    ]
    assert runs[0].name == "seed=1,n_sites=2"


def test_ranks_that_repeat_and_have_no_first_place_are_those_of_adapters(tmp_path):
    tried = [(method, rank, seed) for method in ("lora", "dora") for rank in (2, 8) for seed in (0, 1)]
    rows = [f"{method},{rank},{seed},0.8{at}\n" for at, (method, rank, seed) in enumerate(tried)]
    runs = tree_of(tmp_path, {"results.csv": "".join(["method,rank,seed,accuracy\n", *rows])}).runs
    assert sorted(run.params["rank"] for run in runs) == [2] * 4 + [8] * 4
