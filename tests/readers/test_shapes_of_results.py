"""The shapes in which people save curves and results, each in a small synthetic folder."""

import json

import pytest

from tests.analysis.trees import epochs, report_of, statuses, summary, table, verdict
from tests.support import write_tree


def test_columns_named_only_by_split_take_the_metric_from_their_file(tmp_path):
    files = {
        f"stats/{run}_{metric}.csv": table(train=[50, 20, 5], val=[45, 30, end])
        for run, end in [("exp1", 12), ("exp2", 9)]
        for metric in ("error", "loss")
    }
    assert verdict(tmp_path, files).startswith("exp2 leads on best val_error with 9, 3 ahead of exp1.")


def test_a_file_of_results_for_each_epoch_makes_a_curve(tmp_path):
    files = {
        f"{run}/val_epoch_{epoch}.json": json.dumps({"accuracy": value, "loss": 1 - value})
        for run, values in [("a", (0.5, 0.81, 0.7)), ("b", (0.7, 0.72, 0.74))]
        for epoch, value in enumerate(values, 1)
    }
    assert "`a` leads on best `val/accuracy` with 0.81" in (said := summary(tmp_path, files))
    assert "at epoch 2 of 3" in said


def test_settings_in_yaml_are_no_results(tmp_path):
    files = {
        "a/train.log": epochs(0.5, 0.6, 0.7),
        "conf/metrics.yaml": "min_accuracy: 0.9\nloss_weight: 0.125\n",
    }
    assert list(statuses(tmp_path, files)) == ["a"]


@pytest.mark.parametrize(
    "written",
    [
        lambda values: "\n".join(map(str, values)),
        lambda values: str(list(values)),
        lambda values: "".join(f"{n},{100 * n},{value}\n" for n, value in enumerate(values, 1)),
    ],
)
def test_bare_numbers_are_a_curve_of_the_metric_in_their_files_name(tmp_path, written):
    results = {"cnn": (0.5, 0.6, 0.71), "mlp": (0.4, 0.5, 0.62)}
    files = {f"logs/{run}_val_acc.txt": written(values) for run, values in results.items()}
    files |= {f"logs/{run}_train_loss.txt": written((0.9, 0.7, 0.6)) for run in results}
    assert verdict(tmp_path, files).startswith("cnn leads on best val_acc with 0.71, 0.09 ahead of mlp.")


def test_bare_scores_of_folds_are_no_curve(tmp_path):
    files = {"a/train.log": epochs(0.5, 0.6, 0.7), "b/test_acc.txt": "0.91\n0.88\n0.93\n0.87\n0.90\n"}
    assert list(statuses(tmp_path, files)) == ["a"]


def test_a_commented_header_of_aligned_columns_has_no_column_for_its_mark(tmp_path):
    files = {
        f"{run}/lcurve.out": f"#  step  rmse_val  rmse_trn\n  100  0.9  0.8\n  200  {end}  0.3\n"
        for run, end in [("a", 0.6), ("b", 0.4)]
    }
    assert verdict(tmp_path, files).startswith("b leads on best rmse_val with 0.4")


def test_answers_named_after_their_model_are_scored(tmp_path):
    files = {
        f"results/{run}.jsonl": "".join(
            json.dumps({"id": n, "prediction": "yes" if n < right else "no", "answer": "yes"}) + "\n"
            for n in range(100)
        )
        for run, right in [("small", 50), ("large", 90)]
    }
    assert verdict(tmp_path, files).startswith("large wins on accuracy")


def test_the_final_results_of_several_seeds_are_no_history(tmp_path):
    result = {
        "best_val_loss_mean": 1.5,
        "seeds_results": {"final_train_loss": [1.1, 1.2], "best_val_loss": [1.4, 1.6]},
    }
    assert "checkpoint" not in summary(
        tmp_path, {"a/final_info.json": json.dumps(result).replace("seeds_", "all_")}
    )


def test_a_vocabulary_and_data_that_was_not_fetched_raise_nothing(tmp_path):
    words = {
        word: at
        for at, word in enumerate(["Rouge", "map", "accuracy", "loss", *(f"w{n}" for n in range(200))])
    }
    files = {"a/train.log": epochs(0.5, 0.6, 0.7), "dictionary/French.json": json.dumps(words)}
    files["data/test/d_1.csv"] = "version https://git-lfs.github.com/spec/v1\n"
    report = report_of(write_tree(tmp_path, files))
    assert ([run["run"] for run in report["runs"]], report["problems"]) == (["a"], [])


@pytest.mark.parametrize(
    "files",
    [
        {"all.csv": "method,epoch,val_acc\ncnn,1,0.5\ncnn,2,0.8\nmlp,1,0.4\nmlp,2,0.6\n"},
        {"val_acc.csv": "epoch,cnn,mlp\n1,0.5,0.4\n2,0.8,0.6\n"},
        {
            f"wandb_export_{n}.csv": "Step,"
            + ",".join(f"{run} - {metric}{end}" for run in ("cnn", "mlp") for end in ("", "__MIN", "__MAX"))
            + "\n1,0.5,0.5,0.5,0.4,0.4,0.4\n2,0.8,0.8,0.8,0.6,0.6,0.6\n"
            for n, metric in enumerate(["val_acc", "train_acc"])
        },
    ],
)
def test_the_curves_of_several_runs_in_one_table(tmp_path, files):
    assert verdict(tmp_path, files).startswith("cnn leads on best val_acc with 0.8, 0.2 ahead of mlp.")
    assert list(statuses(tmp_path, files)) == ["cnn", "mlp"]


def test_results_that_are_each_a_mean_and_a_deviation(tmp_path):
    files = {
        f"results/{run}.json": json.dumps({"accuracy": {"mean": value, "std": 0.01}})
        for run, value in [("cnn", 0.812), ("mlp", 0.634)]
    }
    assert verdict(tmp_path, files).startswith("cnn leads on accuracy/mean with 0.812")


def test_a_step_beside_each_folds_result_is_no_curve(tmp_path):
    rows = [
        {"variant": run, "fold": fold, "step": 2352, "eval_f1": result + fold / 100}
        for run, result in [("base", 0.713), ("wide", 0.824)]
        for fold in range(3)
    ]
    said = verdict(tmp_path, {"folds.json": json.dumps({"rows": rows})})
    assert said.startswith("wide wins on eval_f1 with 0.8340 ± 0.0100 over 3 folds")


@pytest.mark.parametrize("folder", ["checkpoint-{}00", "epoch_{}"])
def test_the_results_in_each_checkpoints_folder_make_a_curve(tmp_path, folder):
    files = {
        f"{run}/{folder.format(at)}/results.json": json.dumps({"eval_accuracy": value})
        for run, values in [("a", (0.5, 0.81, 0.7)), ("b", (0.7, 0.72, 0.74))]
        for at, value in enumerate(values, 1)
    }
    assert verdict(tmp_path, files).startswith("a leads on best eval_accuracy with 0.81, 0.07 ahead of b.")


@pytest.mark.parametrize(("name", "first"), [("per_image", "n"), ("details", "0012.png")])
def test_a_row_for_each_image_is_no_curve(tmp_path, name, first):
    files = {}
    for run, error in [("base", 8.356), ("tuned", 2.471)]:
        files[f"{run}_{name}.csv"] = "frame,rmse\n" + "".join(
            f"{n}{first},{error / n}\n" for n in range(1, 30)
        )
        files[f"{run}.json"] = json.dumps({"absrel": error / 10, "rmse": error, "rmse_log": error / 5})
    assert verdict(tmp_path, files).startswith("tuned leads on absrel with 0.2471")


@pytest.mark.parametrize("path", ["results/{}.csv", "{}/results.csv"])
def test_each_models_table_of_the_same_parts_is_one_run(tmp_path, path):
    files = {
        path.format(
            run
        ): f"Row Names,RMSE\npeople,{error}\nvehicles,{error + 0.2:.3f}\nMean,{error + 0.1:.3f}\n"
        for run, error in [("resnet50", 0.983), ("mobilenetv2", 1.099)]
    }
    assert verdict(tmp_path, files).startswith("resnet50 leads on mean RMSE over 2 test sets with 1.083")


def test_a_row_for_each_id_at_one_epoch_is_no_curve(tmp_path):
    rows = "".join(f"P{n},49,0.{n + 30}\n" for n in range(20))
    files = {"a/train.log": epochs(0.5, 0.6, 0.7), "b/targets.csv": f"pdb_id,epoch,AUC\n{rows}"}
    assert list(statuses(tmp_path, files)) == ["a"]
