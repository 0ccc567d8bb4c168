"""One synthetic study gives one verdict, however its models, repeats and folders are named."""

import json
import re
from itertools import product

import pytest

from tests.analysis.trees import findings, report_of, verdict
from tests.support import write_tree

MODELS = {  # the second is the best
    "well known": ["svm", "knn", "mlp"],
    "with sizes": ["resnet18", "resnet50", "vgg16"],
    "unknown": ["ours", "network", "wo_mask"],
    "settings": ["lr_0.1", "lr_0.01", "lr_0.001"],
    "counted": ["exp1", "exp2", "exp3"],
}
LEVELS = [0.7, 0.9, 0.8]


def history(value):
    return "epoch,loss,val_acc\n" + "".join(
        f"{n},{2 / n - value:.4f},{value * n / 4:.5f}\n" for n in (1, 3, 4)
    )


def printed(value):
    return "".join(
        f"Epoch {n}/4 loss: {2 / n - value:.4f} val_acc: {value * n / 4:.5f}\n" for n in range(1, 5)
    )


def result(value):
    return json.dumps({"accuracy": value, "f1": round(value - 0.0113, 5)})


FILES = {
    "runs/{}/metrics.csv": history,
    "runs/{}/logs/version_0/metrics.csv": history,
    "logs/{}.log": printed,
    "results/{}.json": result,
    "results/{}_summary.json": result,
    "results/{}_eval.txt": lambda value: f"Test accuracy: {value}\nTest F1: {value - 0.0113:.5f}\n",
}


def study(path, name, models, repeats=(1, 2, 3), tasks=("",)):
    return {
        path.format(name.format(model=model, n=n, task=task)): FILES[path](
            round(level - 0.2137 * harder + 0.00123 * n * n + 0.0001 * place * n, 5)
        )
        for (place, (model, level)), n, (harder, task) in product(
            enumerate(zip(models, LEVELS, strict=True)), repeats, enumerate(tasks)
        )
    }


def winners(folder, files):
    """Return for each verdict what it rests on, and the names of the runs that won."""
    report = report_of(write_tree(folder, files))
    assert len(report["runs"]) == len(files)
    return [(own["support"], own["runs"]) for own in report["findings"] if own["kind"] == "winner"]


@pytest.mark.parametrize("path", FILES)
@pytest.mark.parametrize("repeat", ["_fold{n}", "/fold_{n}", "/seed{n}", "_run{n}", "/run_{n}", "-s{n}"])
def test_repeats_are_one_entry(tmp_path, path, repeat):
    for kind, models in MODELS.items():
        [(support, runs)] = winners(tmp_path / kind, study(path, "{model}" + repeat, models))
        assert support == "seeds" and len(runs) == 3 and all(models[1] in run for run in runs), kind


NAMES = ["{model}_{task}/seed{n}", "{task}-{model}/seed{n}", "{model}/{task}_seed{n}", "{task}/{model}"]
TASK_LAST = ["{model}/seed{n}/{task}", "{model}/{task}"]  # bare results of such a name are a run's test sets


@pytest.mark.parametrize(
    ("path", "name"),
    [
        *product(["runs/{}/metrics.csv", "logs/{}.log"], NAMES + TASK_LAST),
        *product(["results/{}.json"], NAMES),
    ],
)
@pytest.mark.parametrize("tasks", [("cifar10", "mnist"), ("CartPole-v1", "Acrobot-v1")])
def test_models_meet_within_each_task(tmp_path, path, name, tasks):
    repeats = (1, 2, 3) if "{n}" in name else (1,)
    for kind in ("well known", "unknown"):
        found = winners(tmp_path / kind, study(path, name, MODELS[kind], repeats, tasks))
        assert [len(runs) for _, runs in found] == [len(repeats)] * 2, kind
        assert all(MODELS[kind][1] in run for _, runs in found for run in runs), kind


def test_a_folder_that_is_alone_in_its_task_stays_a_group(tmp_path):
    files = study("runs/{}/metrics.csv", "cnn_{task}/seed{n}", MODELS["counted"], tasks=("mnist", "svhn"))
    assert {run["group"] for run in report_of(write_tree(tmp_path, files))["runs"]} == {
        "cnn_mnist",
        "cnn_svhn",
    }


def test_results_in_folders_find_the_logs_above_them(tmp_path):
    files = {}
    for model, level in zip(MODELS["unknown"], LEVELS, strict=True):
        files |= {f"{model}_log.txt": printed(level), f"results/{model}/test.json": result(level - 0.0312)}
    assert [len(run["scores"]) for run in report_of(write_tree(tmp_path, files))["runs"]] == [2, 2, 2]


def test_a_block_for_each_epoch_is_no_list_of_models(tmp_path):
    block = "Ep {}\n  Train Loss: {:.4f}\n  val_acc: tensor({:.4f}, device='cuda:0')\n"
    files = {
        f"{model}.log": "".join(block.format(n, 2 / n, level * n / 4) for n in range(1, 5))
        for model, level in zip(MODELS["well known"], LEVELS, strict=True)
    }
    assert winners(tmp_path, files) == [("untested", ["knn"])]


def launched(name, **settings):
    """Return three seeds of each model, each with a time, a serial number and a config."""
    files = {}
    for serial, ((model, level), seed) in enumerate(
        product(zip(MODELS["unknown"], LEVELS, strict=True), (42, 123, 2024))
    ):
        own = {"model": model, "seed": seed, "n": serial, "time": f"20260102_1{serial}3{serial}12"}
        run = name.format(**own)
        config = {"model": model, "seed": seed} | {
            key: text.format(**own, run=run) for key, text in settings.items()
        }
        files[f"{run}/metrics.csv"] = history(level + 0.00123 * (serial % 3) ** 2)
        files[f"{run}/config.json"] = json.dumps(config)
    return files


@pytest.mark.parametrize(
    "name",
    [
        "{model}_{time}",
        "{time}_{model}_seed{seed}",
        "{model}/{time}_seed{seed}",
        "{model}_seed{seed}_a3f{n}c09",
        "{model}_seed{seed}_0102_1{n}30",
        "0{n}_{model}_seed{seed}",
        "{model}__{seed}__176726100{n}",
        "{model}_rs{seed}",
        "{seed}/{model}",
    ],
)
def test_an_entry_is_named_without_what_each_launch_adds(tmp_path, name):
    files = launched(name, device="cuda:{n}", gpu="{n}", tag="{run}")
    assert verdict(tmp_path, files).startswith(
        "network wins on best val_acc with 0.9021 ± 0.0026 over 3 seeds"
    )


def test_another_kind_of_device_is_another_configuration(tmp_path):
    assert "one run each" in verdict(tmp_path, launched("{model}_seed{seed}", device="tpu-v{n}"))


def test_dated_results_meet_across_their_models_folders(tmp_path):
    files = study("results/{}.json", "{model}/2026010{n}_101112_seed{n}", MODELS["unknown"])
    assert verdict(tmp_path, files).startswith("network wins")


def test_results_beside_many_settings_are_read_under_any_name(tmp_path):
    settings = {"config": {f"knob{n}": n / 7 for n in range(9)}}
    files = {
        f"{name}.json": json.dumps(settings | {"accuracy": own}) for name, own in [("a", 0.7), ("b", 0.8)]
    }
    assert verdict(tmp_path, files).startswith("b leads")


def test_a_model_tried_on_one_easy_fold_does_not_beat_the_cross_validated(tmp_path):
    errors = {"cnn": [2.64, 4.99, 5.73], "mlp": [2.86, 5.38, 6.18], "wide": [2.67], "deep": [2.91]}
    rows = (f"{model},{fold},{own}\n" for model, each in errors.items() for fold, own in enumerate(each))
    first, second = findings(tmp_path, {"results.csv": "model,fold,mae\n" + "".join(rows)})
    assert first["text"].startswith("With cross-validation, cnn (4.453 ± 1.613) and mlp")
    assert second["text"].startswith("With fold 0, wide_fold0 leads")


@pytest.mark.parametrize("path", ["runs/{}/metrics.csv", "results/{}.json"])
@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("ours/cv/fold0 ours/cv/fold1 prior/cv/fold0 prior/cv/fold1", 1),
        (
            "a/20260101_101010/fold0 a/20260101_101010/fold1 b/20260102_101010/fold0 b/20260102_101010/fold1",
            1,
        ),
        ("a/lr0.1_seed0 a/lr0.1_seed1 b/lr0.1_seed0 b/lr0.1_seed1", 1),
        ("cnn/lr0.1/seed0 cnn/lr0.1/seed1 cnn/lr1/seed0 cnn/lr1/seed1 mlp/lr1/seed0 mlp/lr1/seed1", 1),
        ("cnn/lr0.1 cnn/lr0.01 lstm/lr0.1 lstm/lr0.01", 1),
        ("proposed/v1 proposed/v2 baselines/svm baselines/knn", 1),
        ("qwen/1b qwen/7b llama/3b llama/8b", 1),
        ("birds/cnn/seed0 birds/cnn/seed1 plants/cnn/seed0 plants/cnn/seed1", 2),
        ("birds/cnn_seed0 birds/cnn_seed1 plants/cnn_seed0 plants/cnn_seed1", 2),
        ("reviews/bert reviews/lstm photos/resnet photos/vit", 2),
    ],
)
def test_folders_merge_unless_they_may_be_of_other_data(tmp_path, path, names, groups):
    files = {path.format(name): FILES[path](0.7 + 0.0217 * at) for at, name in enumerate(names.split())}
    report = report_of(write_tree(tmp_path, files))
    assert (len(report["runs"]), len(report["groups"])) == (len(files), groups)


@pytest.mark.parametrize(
    "place", ["runs/{model}/{file}.{suffix}", "{model}_{file}.{suffix}", "{file}_{model}.{suffix}"]
)
@pytest.mark.parametrize(
    ("file", "suffix", "text"),
    [
        ("grad_norms", "csv", "epoch,grad_norm\n1,{0}\n2,0.3\n3,0.2\n"),
        ("batch_losses", "csv", "step,batch_loss\n1,{0}\n2,0.3\n3,0.2\n"),
        ("lr_finder", "csv", "lr,loss\n0.001,{0}\n0.01,0.3\n0.1,9.2\n"),
        ("calibration", "json", '{{"ece": {0}}}'),
        ("train_metrics", "json", '{{"accuracy": 0.9{0:.0f}, "rmse": {0}}}'),
    ],
)
def test_a_side_file_of_each_run_changes_nothing(tmp_path, place, file, suffix, text):
    files = {}
    for model, level in zip(MODELS["well known"], LEVELS, strict=True):
        files[place.format(model=model, file="history", suffix="csv")] = history(level)
        files[place.format(model=model, file=file, suffix=suffix)] = text.format(level)
    assert len(report_of(write_tree(tmp_path, files))["runs"]) == 3
    assert "knn" in (said := verdict(tmp_path, files)).split()[0] and "leads on best val_acc" in said


def one_file(shape, counter, tasks):
    """Return the study in one file, with a column or a key for its data sets and one for its repeats."""
    rows = [
        {"dataset": task, "method": model, counter: n}
        | {"val_acc": round(level - 0.2137 * harder + 0.00123 * n * n, 5)}
        for harder, task in enumerate(tasks)
        for model, level in zip(MODELS["unknown"], LEVELS, strict=True)
        for n in range(3)
    ]
    if shape == "records":
        return {"results.json": json.dumps(rows)}
    if shape == "curves":
        rows = [row | {"epoch": n, "val_acc": row["val_acc"] * n / 3} for row in rows for n in (1, 2, 3)]
    if shape == "long":
        rows = [{"metric": "val_acc", "value": row.pop("val_acc")} | row for row in rows]
    return {
        "results.csv": "".join(",".join(map(str, row)) + "\n" for row in [rows[0], *map(dict.values, rows)])
    }


@pytest.mark.parametrize("shape", ["table", "records", "curves", "long"])
@pytest.mark.parametrize(
    "counter", ["random_seed", "fold", "fold_idx", "cv_fold", "split", "run", "run_id", "rep"]
)
@pytest.mark.parametrize("tasks", [["birds"], ["birds", "plants"]])
def test_repeats_in_one_file_are_one_entry_on_each_task(tmp_path, shape, counter, tasks):
    said = [own["text"] for own in findings(tmp_path, one_file(shape, counter, tasks))]
    assert len(said) == len(tasks)
    assert all(re.search(r"network(,\w+)? wins on .* over 3 ", text) for text in said)


def test_objects_named_after_their_data_sets_keep_their_results(tmp_path):
    document = {"cnn_mnist": 0.98, "mlp_mnist": 0.95, "cnn_svhn": 0.61, "mlp_svhn": 0.72}
    files = {"results.json": json.dumps({name: {"accuracy": own} for name, own in document.items()})}
    assert [own["runs"] for own in findings(tmp_path, files, "winner")] == [["cnn_mnist"], ["mlp_svhn"]]


@pytest.mark.parametrize(
    ("outer", "heading", "closing"),
    [
        ("", "=====\nMODEL: {model}\n=====", "Test accuracy: {value}"),
        ("", "[{place}/3] {model}", "Test accuracy: {value}"),
        ("", "Training {model}...", "{model} test accuracy: {value}"),
        ("Seed: {n}\n", "Training {model}", "Test accuracy: {value}"),
        ("===== Fold {n} =====\n", "Model: {model}", "Test accuracy: {value}"),
    ],
)
def test_the_trainings_of_one_log_are_named_after_their_models(tmp_path, outer, heading, closing):
    log = ""
    for n in (1, 2, 3) if outer else (1,):
        log += outer.format(n=n)
        for place, (model, level) in enumerate(zip(["full", "no_aug", "wide"], LEVELS, strict=True), 1):
            own = {"model": model, "place": place, "value": round(level - 0.0317 + 0.00123 * n * n, 5)}
            log += f"{heading.format(**own)}\n{printed(level + n / 1000)}{closing.format(**own)}\n"
    said = verdict(tmp_path, {"run/train.log": log})
    assert said.startswith(f"run#no_aug {'wins' if outer else 'leads'} on test accuracy")


def test_the_scores_of_episodes_are_read_beside_much_text(tmp_path):
    def episodes(gain):
        rows = (f"{n},{gain * n},True,False,crash\n" for n in range(9))
        return "episode,score,terminated,truncated,reason\n" + "".join(rows)

    assert verdict(tmp_path, {"a/a.csv": episodes(1.5), "b/b.csv": episodes(2.5)}).startswith("b leads")


def test_a_printed_dictionary_that_only_names_the_data_keeps_tasks_apart(tmp_path):
    files = {
        f"{name}/train.log": f"Data: {{'dataset_name': '{name}', 'standardize': True}}\n{printed(level)}"
        for name, level in zip(["ships", "plants", "power"], LEVELS, strict=True)
    }
    assert not findings(tmp_path, files, "winner", "too-close")


@pytest.mark.parametrize("names", ["text combined image", "base final tuned", "dqn dqn_per ddqn"])
@pytest.mark.parametrize("path", ["results/{}_results.json", "logs/{}.log"])
def test_the_best_run_is_not_lost_for_its_name(tmp_path, names, path):
    write = result if path.endswith("json") else printed
    files = {path.format(name): write(level) for name, level in zip(names.split(), LEVELS, strict=True)}
    [(_, [winner])] = winners(tmp_path, files)
    assert winner.startswith(names.split()[1])


def test_a_file_that_is_named_as_a_mean_and_may_be_one_is_no_run(tmp_path):
    files = {f"results/{name}.json": result(own) for name, own in [("a", 0.7), ("b", 0.9), ("overall", 0.83)]}
    assert [run["run"] for run in report_of(write_tree(tmp_path, files))["runs"]] == ["a", "b"]


@pytest.mark.parametrize("axis", ["timesteps", "env_steps", "comm_round", "epoch_number"])
def test_curves_of_several_agents_in_one_table_keep_their_steps(tmp_path, axis):
    rows = (
        f"{model},{seed},{n * 100},{(level + seed / 99) * n:.3f}\n"
        for model, level in zip(MODELS["unknown"], LEVELS, strict=True)
        for seed in (0, 1)
        for n in range(1, 9)
    )
    report = report_of(
        write_tree(tmp_path, {"curves.csv": f"algo,seed,{axis},eval_reward\n" + "".join(rows)})
    )
    assert [run["best_checkpoint"]["step"] for run in report["runs"]] == [800] * 6


def test_the_split_in_a_metrics_own_name_counts_before_its_sections(tmp_path):
    files = {
        f"{model}/m.csv": f"step,eval/train_acc,train/val_acc\n1,0.1,0.1\n2,{1.6 - level},{level}\n"
        for model, level in zip(MODELS["unknown"], LEVELS, strict=True)
    }
    assert verdict(tmp_path, files).startswith("network leads on best train/val_acc")


def test_models_meet_where_each_task_has_only_a_loggers_folder(tmp_path):
    path = "runs/{}/logs/version_0/metrics.csv"
    files = study(path, "{model}/{task}", MODELS["unknown"], (1,), ("mnist", "svhn"))
    assert winners(tmp_path, files) == [("untested", ["network"])] * 2


def test_models_meet_whatever_days_they_were_trained_on(tmp_path):
    starts = "a/2026-01-01/10-00-00 b/2026-01-02/11-00-00 c/2026-01-02/12-00-00 c/2026-01-03/09-00-00"
    files = {f"{start}/m.csv": history(0.9 - at / 10) for at, start in enumerate(starts.split())}
    assert winners(tmp_path, files) == [("untested", ["a"])]


@pytest.mark.parametrize("shape", ["table", "records", "curves"])
def test_folds_may_be_counted_with_a_point(tmp_path, shape):
    [(name, text)] = one_file(shape, "fold_id", ["birds"]).items()
    text = re.sub(r'("fold_id": \d|(?<=[a-z]),\d)(?=,)', r"\1.0", text)
    assert "2.0," in text and verdict(tmp_path, {name: text}).startswith("network wins")


def test_a_task_that_is_named_with_its_model_is_one_task(tmp_path):
    files = {}
    for model, level in zip(["VGG", "WRN", "MLP"], LEVELS, strict=True):
        files[f"{model}/config.json"] = json.dumps({"task_name": f"{model}_CIFAR10"})
        files[f"{model}/m.csv"] = f"epoch,train_loss,test_loss,acc@1\n1,2,2,0.1\n2,1,{level},{level}\n"
    assert verdict(tmp_path, files).startswith("WRN leads on best acc@1")


@pytest.mark.parametrize(
    ("path", "models"),
    [
        ("logs/{model}.log", ["wide", "ours", "prior"]),
        ("out/{model}/seed{n}/log.txt", ["wide", "ours", "prior"]),
        ("out/{model}/cv/fold{n}/log.txt", ["wide", "ours"]),
    ],
)
def test_a_model_that_never_began_is_listed_with_its_rivals(tmp_path, path, models):
    crash = "Start training\nTraceback (most recent call last):\nRuntimeError: CUDA out of memory.\n"
    files = {
        path.format(model=model, n=n): printed(level + n / 99) if model != "wide" else crash
        for (model, level), n in product(zip(models, LEVELS, strict=False), (1, 2))
    }
    report = report_of(write_tree(tmp_path, files))
    assert (len(report["runs"]), len(report["groups"])) == (len(files), 1)
    assert {run["status"] for run in report["runs"] if "wide" in run["run"]} == {"oom"}


@pytest.mark.parametrize("names", ["test_news test_wiki", "eval_step100 eval_step200"])
def test_what_one_model_printed_on_test_sets_or_checkpoints_is_one_run(tmp_path, names):
    files = {
        f"results/{name}.txt": f"Test accuracy: 0.{at + 6}123\n" for at, name in enumerate(names.split())
    }
    assert len(report_of(write_tree(tmp_path, files))["runs"]) == 1
