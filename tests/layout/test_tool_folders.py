"""Synthetic folders in the shapes that Kaldi, Unity's ML-Agents and W&B leave."""

import json

import pytest

from tests.analysis.trees import report_of, table, verdict
from tests.report.builders import events_of
from tests.support import write_tree

KALDI_JOB = """# gmm-align-compiled exp/mono/{0}.mdl
# Started at Sat May  8 21:46:18 UTC 2021
LOG (gmm-align[5.5]:main():gmm-align.cc:135) Overall log-likelihood per frame is -8{0}.25 over 900 frames.
"""
ML_AGENTS = """behaviors:
  {0}:
    trainer_type: ppo
    hyperparameters:
      batch_size: {1}
checkpoint_settings:
  run_id: run{1}
"""


def names(report):
    return sorted((run["group"], run["run"]) for run in report["runs"])


def wer(rate):
    return f"compute-wer --text\n%WER {rate} [ 50 / 400, 10 ins, 20 del, 20 sub ]\n%SER 70.00 [ 28 / 40 ]\n"


def test_a_kaldi_model_has_its_best_rate_on_each_test_set(tmp_path):
    files = {
        f"exp/{model}/log/align.{n}.1.log": KALDI_JOB.format(n)
        for model in ("mono", "mono_ali")
        for n in "123"
    }
    for weight, rate in [("9_0.0", "14.50"), ("10_0.0", "12.50"), ("11_0.5", "13.25")]:
        files[f"exp/mono/decode_test/wer_{weight}"] = wer(rate)
    files["exp/tri1/decode_test/wer_9_0.0"] = wer("9.75")
    files["exp/tri1/decode_test/scoring_kaldi/best_wer"] = (
        "%WER 8.75 [ 35 / 400 ] exp/tri1/decode_test/wer_14_0.0\n"
    )
    report = report_of(write_tree(tmp_path, files))
    assert (names(report), report["problems"]) == ([("exp", "mono"), ("exp", "tri1")], [])
    assert report["findings"][0]["text"].startswith("tri1 leads on test WER with 8.75, 3.75 ahead of mono.")
    assert report["findings"][0]["evidence"][1] == {"file": "exp/mono/decode_test/wer_10_0.0", "line": 2}


def test_a_training_that_kaldis_runner_started_is_read(tmp_path):
    epochs = "".join(f"epoch {n} loss={1 / n:.3f}\n" for n in range(1, 5))
    log = "# python3 -m asr_train\n# Started at Sat May  8 21:46:18 UTC 2021\n" + epochs
    [run] = report_of(write_tree(tmp_path, {"exp/asr/log/train.log": log}))["runs"]
    assert run["metrics"]["loss"]["count"] == 4


def ml_agents_run(batch, *behaviours):
    gauges = {"gauges": {"Car.Environment.CumulativeReward.mean": {"value": 0.5, "max": 9.5}}}
    files = {
        f"results/run{batch}/configuration.yaml": ML_AGENTS.format(behaviours[0], batch),
        f"results/run{batch}/run_logs/timers.json": json.dumps(gauges),
    }
    for at, behaviour in enumerate(behaviours):
        rewards = [(step, "Environment/Cumulative Reward", min(step, 2) * batch + at) for step in (1, 2, 3)]
        files[f"results/run{batch}/{behaviour}/events.out.tfevents.1"] = events_of(rewards)
    return files


def test_an_ml_agents_folder_is_one_run(tmp_path):
    said = verdict(tmp_path, ml_agents_run(32, "Car") | ml_agents_run(64, "Car"))
    assert said.startswith("run64 leads on best Environment/Cumulative Reward with 128, 64 ahead of run32.")
    assert said.endswith("run64 has hyperparameters.batch_size 64 (not 32).")


def test_each_of_several_behaviours_has_its_own_curves(tmp_path):
    [run] = report_of(write_tree(tmp_path, ml_agents_run(8, "Goalie", "Striker")))["runs"]
    assert {name: own["best"] for name, own in run["metrics"].items()} == {
        "Goalie/Environment/Cumulative Reward": 16,
        "Striker/Environment/Cumulative Reward": 17,
    }


def tracked(name, folder, accuracy=None):
    run = f"mlruns/1/{name * 32}"
    files = {
        "mlruns/1/meta.yaml": "experiment_id: '1'\nname: detect\nlifecycle_stage: active\n",
        f"{run}/meta.yaml": f"run_id: {name * 32}\nrun_name: {name}\nexperiment_id: '1'\nstatus: 3\n"
        "artifact_uri: out\nlifecycle_stage: active\nstart_time: 1700000000000\n",
        f"{run}/params/save_dir": folder,
    }
    return files | ({f"{run}/metrics/val_acc": f"1700000000000 {accuracy} 0\n"} if accuracy else {})


def test_a_tracked_run_joins_the_folder_that_it_says_it_wrote(tmp_path):
    files = {
        f"runs/train/{name}/m.csv": table(val_acc=[0.5, best]) for name, best in [("x", 0.7), ("y", 0.8)]
    }
    files |= tracked("a", "/data/runs/train/x") | tracked("b", "runs/train/y", accuracy=0.31)
    report = report_of(write_tree(tmp_path, files))
    assert names(report) == [("detect", "b"), ("train", "x"), ("train", "y")]  # y was written over since


def test_a_lone_baseline_meets_the_sweep_beside_it(tmp_path):
    results = {
        "base_model": 0.8,
        "dropout/dropout_0.1": 0.7,
        "dropout/dropout_0.3": 0.9,
        "aug/a": 0.6,
        "aug/b": 0.5,
    }
    files = {f"experiments/{run}/m.csv": table(val_acc=[0.4, best, best]) for run, best in results.items()}
    assert verdict(tmp_path, files).startswith(
        "dropout_0.3 leads on best val_acc with 0.9, 0.1 ahead of base_model."
    )


@pytest.mark.parametrize(("path", "name"), [("logs/first.log", "first"), ("baseline.log", "baseline")])
def test_a_log_beside_run_folders_or_a_baseline_above_is_in_their_group(tmp_path, path, name):
    log = "".join(f"epoch {n} loss={1 / n:.3f} val_acc=0.{n}5\n" for n in range(1, 5))
    files = {
        path: log,
        "logs/pre/out.log": log.replace("5\n", "6\n"),
        "logs/post/out.log": log.replace("5\n", "7\n"),
    }
    assert names(report_of(write_tree(tmp_path, files))) == [("logs", run) for run in (name, "post", "pre")]


def test_a_config_above_ml_agents_runs_does_not_swallow_them(tmp_path):
    files = ml_agents_run(32, "Car") | ml_agents_run(64, "Car")
    files["results/configuration.yaml"] = ML_AGENTS.format("Car", 16)
    files["Assets/ML-Agents/Timers/Track_timers.json"] = files["results/run32/run_logs/timers.json"]
    assert names(report_of(write_tree(tmp_path, files))) == [("results", "run32"), ("results", "run64")]


def test_mljars_models_are_listed_once(tmp_path):
    models = {"1_Linear": ("Linear", 0.43), "2_Xgboost": ("Xgboost", 0.23), "Ensemble": ("Ensemble", 0.21)}
    rows = "".join(f"{name},{kind},logloss,{loss},9.5\n" for name, (kind, loss) in models.items())
    files = {"AutoML_1/leaderboard.csv": "name,model_type,metric_type,metric_value,train_time\n" + rows}
    for name, (_, loss) in list(models.items())[:2]:
        files[f"AutoML_1/{name}/framework.json"] = json.dumps({"final_loss": loss})
        files[f"AutoML_1/{name}/status.txt"] = "ALL OK!"
    assert [run for _, run in names(report_of(write_tree(tmp_path, files)))] == [
        "Ensemble",
        "Linear",
        "Xgboost",
    ]


def test_mlflows_table_needs_no_ids(tmp_path):
    rows = "0.07,11,tree_a\n0.09,3,tree_b\n"
    said = verdict(tmp_path, {"trees.csv": "metrics.rmse,params.max_depth,tags.mlflow.runName\n" + rows})
    assert said.startswith("tree_a leads on rmse with 0.07")
    assert said.endswith("tree_a has max_depth 11 (not 3).")


@pytest.mark.parametrize(
    "path", ["clients/client_eval_{}.csv", "client_{}/eval.csv", "clients/client{}/eval.csv"]
)
def test_clients_are_parts_of_a_run_and_rank_by_their_mean(tmp_path, path):
    results = {"fedavg": (0.5, 0.6, 1.0), "fedprox": (0.7, 0.8, 0.9)}
    files = {
        f"{run}/{path.format(client)}": table(accuracy=[0.1 * client, best, best])
        for run, own in results.items()
        for client, best in enumerate(own)
    }
    said = verdict(tmp_path, files)
    assert said.startswith("fedprox leads on the mean of the 3 peaks of client_*/eval/accuracy with 0.8")


def test_a_number_of_clients_names_a_run(tmp_path):
    files = {f"out/client_{count}.csv": table(val_acc=[0.1, count / 30]) for count in (1, 5, 10, 20)}
    assert len(report_of(write_tree(tmp_path, files))["runs"]) == 4


def test_the_fixtures_of_a_copied_library_are_no_runs(tmp_path):
    files = {
        f"{folder}/m.csv": table(val_acc=[0.1, 0.5]) for folder in ("harness/tests/testdata/arc", "runs/a")
    }
    assert names(report_of(write_tree(tmp_path, files))) == [("runs", "a")]


def test_each_models_table_of_seeds_may_lie_in_its_folder_of_results(tmp_path):
    files = {
        f"{model}/results/seeds.csv": "seed,val_f1\n" + "".join(f"{n},{best + n / 1000}\n" for n in (1, 2, 3))
        for model, best in [("plain", 0.61), ("focal", 0.72)]
    }
    assert verdict(tmp_path, files).startswith("focal wins on val_f1 with 0.7220")


def test_the_logs_in_a_folder_of_tests_are_each_a_models(tmp_path):
    files = {
        f"test_logs/{model}_test.log": f"Test perplexity: {own}\n"
        for model, own in [("sigmoid", 9.271), ("smooth", 7.275)]
    }
    assert verdict(tmp_path, files).startswith("smooth_test leads on test perplexity with 7.275")
