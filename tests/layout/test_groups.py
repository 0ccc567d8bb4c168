"""Which runs meet in a group, and which files are one run, in the layouts that scripts commonly leave."""

import json

import pytest

from tests.report.builders import EVENTS, OUT_OF_MEMORY, events, names, table, tree_of


def printed(steps=(1, 2, 3, 4), scale=1):
    return "".join(f"epoch {step} loss: {scale / (step + 1):.4f}\n" for step in steps)


def content(path, scale):
    """A file of the kind that its name suggests."""
    name = path.rpartition("/")[2]
    if "dead" in path:
        return OUT_OF_MEMORY
    if name == "events":
        return events(scale=scale, tag="reward" if "agent" in path else "loss")
    if name.endswith(".csv"):
        metric = next((word for word in ("loss", "acc") if word in name), "loss")
        return table(scale=scale, metric=metric)
    if name.endswith(".json"):
        return json.dumps({"accuracy": 1 / (scale + 1)})
    return f"lr: {scale}\n" if name.endswith(".yaml") else printed(scale=scale)


@pytest.mark.parametrize(
    ("paths", "groups"),
    [
        # Other kinds of record below a run's own
        ("a/m.csv a/analysis/summary.json b/m.csv b/analysis/summary.json", {"default": "a b"}),
        ("a/m.csv a/maze/ppo_1/events b/m.csv b/grid/ppo_1/events", {"default": "a b"}),
        ("logs/train_log.csv logs/train_log_sarsa.csv", {"default": "train_log train_log_sarsa"}),
        ("ppo.log sac.log ppo/maze_1/events", {"default": "ppo sac"}),
        ("a/train.log a/validations.txt b/train.log b/validations.txt", {"default": "a b"}),
        (
            "n_1_2.log n_3_4.log results/n_2_1.json results/n_5_6.json",
            {"default": "n_1_2 n_2_1 n_3_4 n_5_6"},
        ),
        ("a/results.json a/error_analysis/summary.json b/results.json", {"default": "a b"}),
        (
            "0/maze/a/m.csv 0/maze/b/m.csv 1/maze/a/m.csv 1/maze/b/m.csv",
            {"maze": "a/rep0 a/rep1 b/rep0 b/rep1"},
        ),
        # Siblings go by one rule
        ("a/m.csv b/m.csv c/a2c_1/m.csv", {"default": "a b c/a2c_1"}),
        ("a/log.csv b/log.csv c/log.csv c/log_fix.csv", {"default": "a b c/log c/log_fix"}),
        (
            "a/fold0/m.csv a/fold1/m.csv b/fold0/m.csv b/fold1/m.csv c/fold0/m.csv c/fold0_again/m.csv",
            {"default": "a/fold0 a/fold1 b/fold0 b/fold1 c/fold0 c/fold0_again"},
        ),
        # A folder for each model, and in it one for each test set
        (
            "a/news_test/eval.json a/chat_test/eval.json b/news_test/eval.json b/chat_test/eval.json",
            {"chat_test": "a b", "news_test": "a b"},
        ),
        # Folders that each hold one setting's runs
        (
            "a/net_run1.log a/net_run2.log b/net_run1.log b/net_run2.log",
            {"default": "a/net_run1 a/net_run2 b/net_run1 b/net_run2"},
        ),
        ("a/model/m.csv b/model/m.csv", {"default": "a b"}),
        ("a/x/m.csv b/y/m.csv c/p/m.csv c/q/m.csv", {"default": "a/x b/y c/p c/q"}),
        ("a/seed0/m.csv a/seed1/m.csv b/seed0/m.csv", {"default": "a/seed0 a/seed1 b"}),
        ("a/0/events a/1/events b/0/events b/1/events", {"default": "a/0 a/1 b/0 b/1"}),
        ("logs/a/version_0/m.csv logs/b/version_0/m.csv", {"logs": "a b"}),
        ("a/20260301_120000.log b/20260301_130000.log", {"default": "a b"}),
        ("a/tensorboard/Mar-20_15-13-30/events b/tensorboard/Mar-21_15-13-30/events", {"default": "a b"}),
        (
            "o/2026-03-01/10-00-00/m.csv o/2026-03-02/11-00-00/m.csv",
            {"o": "2026-03-01/10-00-00 2026-03-02/11-00-00"},
        ),
        ("a/fold0_log.csv a/fold1_log.csv b/m.csv", {"default": "a/fold0_log a/fold1_log b"}),
        ("a/x/y/z/m.csv b/x/y/z/m.csv", {"default": "a b"}),
        ("ppo/PPO_1/events ppo/PPO_2/events a2c/A2C_1/events", {"default": "a2c ppo/PPO_1 ppo/PPO_2"}),
        ("seed0/a.csv seed0/b.csv seed1/a.csv seed1/b.csv", {"default": "seed0/a seed0/b seed1/a seed1/b"}),
        ("ppo/a/m.csv ppo/b/m.csv sac/c/m.csv sac/d/m.csv", {"default": "ppo/a ppo/b sac/c sac/d"}),
        (
            "ResNet18/a.log ResNet18/b.log vgg16/a.log vgg16/b.log ours/a.log ours/b.log",
            {"default": "ours/a ours/b ResNet18/a ResNet18/b vgg16/a vgg16/b"},
        ),
        ("lr1/a.csv lr1/b.csv lr2/a.csv lr2/b.csv", {"default": "lr1/a lr1/b lr2/a lr2/b"}),
        ("e1_a/m.csv e2_b/m.csv more/e3_c/m.csv more/e4/m.csv", {"default": "e1_a e2_b more/e3_c more/e4"}),
        # Folders that are experiments
        (
            "vgg_svhn/a.log vgg_svhn/b.log mlp_mnist/a.log mlp_mnist/b.log",
            {"mlp_mnist": "a b", "vgg_svhn": "a b"},
        ),
        ("g/a/m.csv g/b/m.csv h/c/m.csv h/d/m.csv", {"g": "a b", "h": "c d"}),
        ("mnist/seed0/m.csv cifar10/seed0/m.csv", {"cifar10": "seed0", "mnist": "seed0"}),
        ("net/0/events net/1/events agent/0/events agent/1/events", {"agent": "0 1", "net": "0 1"}),
        # Tasks
        ("a/mnist/m.csv a/svhn/m.csv b/mnist/m.csv b/svhn/m.csv", {"mnist": "a b", "svhn": "a b"}),
        ("a_mnist.log b_mnist.log a_cifar10.log", {"cifar10": "a_cifar10", "mnist": "a_mnist b_mnist"}),
        ("cora.log pubmed.log roads.log", {"cora": "cora", "pubmed": "pubmed", "roads": "roads"}),
        (
            "a_ETTh1.log b_ETTh1.log a_wind.log b_wind.log",
            {"etth1": "a_ETTh1 b_ETTh1", "wind": "a_wind b_wind"},
        ),
        ("a_ml-1m.log a_ml-100k.log try.log", {"default": "try", "ml1m": "a_ml-1m", "ml100k": "a_ml-100k"}),
        ("a_mnist.log b_mnist.log a_dropout.log", {"default": "a_dropout a_mnist b_mnist"}),
        ("task1_base.log task2_deep.log", {"default": "task1_base task2_deep"}),
        ("a_task1.log a_task2.log", {"task1": "a_task1", "task2": "a_task2"}),
        ("from_coco.log from_imagenet.log", {"default": "from_coco from_imagenet"}),
        ("a/stage1.log a/stage2.log b/stage1.log b/stage2.log", {"stage1": "a b", "stage2": "a b"}),
        ("VggMNIST.log VggSVHN.log", {"mnist": "VggMNIST", "svhn": "VggSVHN"}),
        ("Maze-v0_a.log Maze-v0_b.log Cave-v0_a.log", {"cave": "Cave-v0_a", "maze": "Maze-v0_a Maze-v0_b"}),
        ("a/ant/0/m.csv a/ant/1/m.csv b/ant/0/m.csv b/pong/0/m.csv", {"ant": "a/0 a/1 b/0", "pong": "0"}),
        # Files of one run
        (
            "logs/a_20260301_120000.log logs/b_20260301_130000.log results/a.json results/b.json",
            {"default": "a b"},
        ),
        ("models/a/m.csv models/b/m.csv reports/a/metrics.json reports/b/metrics.json", {"models": "a b"}),
        ("a.csv b.csv a_test.json a_classification_report.json a_summary.json", {"default": "a b"}),
        ("a/loss_train/events a/loss_val/events b/loss_train/events b/loss_val/events", {"default": "a b"}),
        ("a/loss/train/events a/loss/val/events b/loss/train/events b/loss/val/events", {"default": "a b"}),
        ("logs/a.log logs/b.log results/a.json results/b.json configs/a.yaml", {"default": "a b"}),
        ("csv_logs/a/version_0/m.csv tb_logs/a/version_0/events", {"a": "version_0"}),
        ("a_val_loss.csv a_val_acc.csv b_val_loss.csv b_val_acc.csv", {"default": "a b"}),
        ("a/m.csv b/m.csv slurm-101.out slurm-102.out", {"default": "a b"}),
        ("a/train.log a/test_best.log b/train.log b/test_best.log", {"default": "a b"}),
        ("a/m.csv a/best/metrics.json a/eval_results/arc.json b/m.csv", {"default": "a b"}),
        ("a/a.log a/metrics.csv b/progress_report.log b/metrics.csv", {"default": "a b"}),
        ("a/log_iter.csv a/log_epoch.csv b/log_iter.csv b/log_epoch.csv", {"default": "a b"}),
        ("a_test.log a_train.log b_test.log b_train.log", {"default": "a_train b_train"}),
        (
            "logs/a_fed.log logs/b_fed.log metrics/a_history.csv metrics/b_history.csv",
            {"default": "a_fed b_fed"},
        ),
        ("a_x_base/m.csv b_x_base/m.csv results_a.json results_b.json", {"default": "a_x_base b_x_base"}),
        ("a.csv b.csv a_final_report.json", {"default": "a b"}),
        # Files of several runs
        ("a_adam.log b_adam.log a_sgd.csv b_sgd.csv", {"default": "a_adam a_sgd b_adam b_sgd"}),
        ("sgd.csv sgd_step.csv", {"default": "sgd sgd_step"}),
        ("g/a.csv g/b.log", {"g": "a b"}),
        ("results/bert.json results/cnn.json results/all_results.json", {"results": "bert cnn"}),
        ("new/mlp.json new/svm.json old/mlp.json old/svm.json", {"new": "mlp svm", "old": "mlp svm"}),
        ("a/arc.json a/piqa.json b/arc.json b/piqa.json", {"default": "a b"}),
        ("x_logs/a.csv x_logs/b.csv y_logs/a.log y_logs/b.log", {"x_logs": "a b", "y_logs": "a b"}),
        ("a.log b.log c.log d.log dead.log prepare_dead.log", {"default": "a b c d dead"}),
        (
            "a_50001.out b_50002.out dead_50003.out tokenize_dead_50004.out",
            {"default": "a_50001 b_50002 dead_50003"},
        ),
        ("20260301_120000.log 20260301_130000.log", {"default": "20260301_120000 20260301_130000"}),
        ("a/m.csv b/m.csv model_comparison.json", {"default": "a b"}),
    ],
)
def test_runs_that_belong_together_meet(tmp_path, paths, groups):
    files = {
        path.replace("events", EVENTS): content(path, scale) for scale, path in enumerate(paths.split(), 1)
    }
    tree = tree_of(tmp_path, files)
    assert {group.name: " ".join(run.name for run in group.runs) for group in tree.groups} == groups


def test_a_setting_shows_which_part_of_a_name_is_the_data_set(tmp_path):
    files = {
        f"{data}_{model}/train.log": f"Dataset name: {data}, Model: {model}\n"
        + printed(scale=len(data + model))
        for data, model in [("owls", "a"), ("owls", "bb"), ("beetles", "c")]
    }
    assert names(tree_of(tmp_path, files)) == ["beetles/beetles_c", "owls/owls_a", "owls/owls_bb"]


COMPARISON = "Model,lr,Accuracy\nSVM,0.1,0.81\nForest,0.2,0.93\n"


def test_a_table_that_compares_models_has_a_run_for_each(tmp_path):
    runs = tree_of(tmp_path, {"results.csv": COMPARISON + "Total,0.3,1.74\n"}).runs
    assert [(run.name, run.params, run.scores[0].value) for run in runs] == [
        ("Forest", {"lr": 0.2}, 0.93),
        ("SVM", {"lr": 0.1}, 0.81),
    ]


@pytest.mark.parametrize("path", ["results.csv", "results/models.csv"])
def test_beside_runs_that_table_is_their_roll_up(tmp_path, path):
    files = {path: COMPARISON, "svm/m.csv": table(), "forest/m.csv": table(scale=2)}
    assert names(tree_of(tmp_path, files)) == ["forest", "svm"]


def test_the_monitors_episodes_give_the_mean_reward_by_timestep(tmp_path):
    monitor = '#{"t_start": 1700000000.0, "env_id": "x"}\nr,l,t\n1,10,0.1\n3,20,0.2\n8,5,0.3\n'
    [run] = tree_of(tmp_path, {"monitor.csv": monitor}).runs
    curve = run.curves["rollout/ep_rew_mean"]
    assert (curve.axis.step.tolist(), curve.value.tolist()) == ([10, 30, 35], [1, 2, 4])


def test_a_model_that_was_started_often_meets_those_started_once(tmp_path):
    starts = [("amber", 1), ("jade", 2), *(("ruby", day) for day in range(10, 22))]
    files = {f"logs/{name}/2026-03-{day:02} 14_30/m.csv": table(scale=day) for name, day in starts}
    assert [len(group.runs) for group in tree_of(tmp_path, files).groups] == [14]
