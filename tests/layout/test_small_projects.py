"""Synthetic folders of the kind that one script leaves: a few models, their curves and a table."""

import json

from tests.analysis.trees import summary, table, verdict
from tests.layout.test_results_side_by_side import names, run_names
from tests.report.builders import tree_of

CURVE = table(train_loss=[0.9, 0.5, 0.3], val_loss=[1.0, 0.7, 0.6])


def test_a_federated_runs_global_metrics_are_its_curves(tmp_path):
    rounds = "round,accuracy\n1,0.5\n2,0.6\n3,{}\n"
    files = {
        "fedavg/global_metrics.csv": rounds.format(0.7),
        "fedprox/global_metrics.csv": rounds.format(0.8),
    }
    assert verdict(tmp_path, files).startswith("fedprox leads")


def test_the_ways_to_prompt_a_model_are_runs_and_no_test_sets(tmp_path):
    ways = {"zero_shot": 0.41, "few_shot": 0.52, "cot": 0.63}
    files = {
        f"results/{model}/{way}_results.json": json.dumps({"accuracy": accuracy + gain})
        for model, gain in [("llama3-8b", 0.1), ("mistral-7b", 0)]
        for way, accuracy in ways.items()
    }
    assert len(names(tmp_path, files)) == 6


def test_a_searchs_row_joins_the_folder_that_is_named_by_its_values(tmp_path):
    grid = [(0.1, 32, 0.71), (0.1, 64, 0.74), (0.01, 32, 0.83), (0.01, 64, 0.81)]
    files = {f"search/lr{lr}_bs{size}/history.csv": CURVE for lr, size, _ in grid}
    rows = "".join(",".join(map(str, row)) + "\n" for row in grid)
    files["search/search_results.csv"] = "lr,batch_size,best_val_acc\n" + rows
    assert len(names(tmp_path, files)) == 4
    assert verdict(tmp_path, {}).startswith("lr0.01_bs32 leads")


def test_the_one_history_beside_a_table_of_models_joins_its_row(tmp_path):
    files = {
        "results/comparison.csv": "model,rmse\nARIMA,5.1\nXGBoost,3.9\nLSTM,4.2\nProphet,4.8\n",
        "results/lstm_history.csv": CURVE,
    }
    runs = tree_of(tmp_path, files).runs
    assert len(runs) == 4
    assert [run.key.run.lower() for run in runs if "val_loss" in run.curves] == ["lstm"]
    assert verdict(tmp_path, {}).startswith("XGBoost leads")


def test_a_table_with_a_baseline_is_kept_if_the_seeds_beside_it_have_no_scores(tmp_path):
    files = {f"logs/{model}_seed{seed}.csv": CURVE for model in ("gcn", "gat") for seed in (0, 1)}
    files["results.csv"] = "model,test_acc\ngcn,0.81\ngat,0.83\nbaseline,0.55\n"
    assert "`gat` leads on `test_acc`" in summary(tmp_path, files)


def test_files_that_are_each_named_after_a_measure_of_one_model_are_one_run(tmp_path):
    files = {}
    for model, rouge in [("bart_base", 0.41), ("t5_small", 0.37)]:
        files[f"logs/{model}_loss.csv"] = CURVE
        files[f"results/rouge_{model}.json"] = json.dumps({"rouge1": rouge, "rougeL": rouge - 0.1})
    assert [(bool(run.curves), bool(run.scores)) for run in tree_of(tmp_path, files).runs] == [
        (True, True)
    ] * 2


def test_the_history_of_fine_tuning_goes_on_where_the_first_ends(tmp_path):
    files = {}
    for model in ("vgg16", "mobilenet"):
        files[f"{model}/history.csv"] = table(val_accuracy=[0.5, 0.6, 0.7])
        files[f"{model}/history_finetune.csv"] = table(val_accuracy=[0.75, 0.8, 0.85])
    assert run_names(tmp_path, files) == ["mobilenet", "vgg16"]
    run = tree_of(tmp_path, {}).runs[0]
    assert run.curves["val_accuracy"].value.tolist() == [0.5, 0.6, 0.7, 0.75, 0.8, 0.85]


def test_a_file_with_one_fid_gives_the_result(tmp_path):
    files = {"dcgan/fid_score.txt": "FID: 48.21\n", "wgan/fid_score.txt": "FID: 31.77\n"}
    assert verdict(tmp_path, files).startswith("wgan leads on FID")


def test_a_log_that_was_rotated_by_date_is_read(tmp_path):
    log = "".join(f"Epoch {n} loss: {1.1 / n:.3f}\n" for n in range(1, 21))
    [run] = tree_of(tmp_path, {"a/train.log-2024-03-01-10-00-00": log}).runs
    assert len(run.curves["loss"].value) == 20


def test_models_that_are_named_after_their_loss_stay_apart(tmp_path):
    files = {}
    for model in ("unet", "segnet", "fcn"):
        files[f"logs/{model}_mse.csv"] = CURVE
        files[f"results/{model}_ssim.json"] = '{"test_psnr": 29.1}'
    assert not any(run.curves and run.scores for run in tree_of(tmp_path, files).runs)


def test_a_result_that_names_no_model_is_not_given_to_the_one_with_a_history(tmp_path):
    files = {
        "results/comparison.csv": "model,accuracy\nLSTM,0.81\nGRU,0.80\nOurs,0.88\n",
        "results/lstm_history.csv": CURVE,
        "results/test_metrics.json": '{"accuracy": 0.88}',
    }
    assert "`Ours` leads" in summary(tmp_path, files)
