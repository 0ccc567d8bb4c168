"""Synthetic logs of searches that a script makes in a loop of its own, and of its folds."""

import pytest

from tests.analysis.trees import verdict
from tests.report.builders import events_of, tree_of

GRID = [(0.1, 32, 0.6125), (0.1, 64, 0.6625), (0.01, 32, 0.7125), (0.01, 64, 0.8725), (0.001, 32, 0.5125)]
EPOCHS = "".join(f"Epoch {n} loss: {1 / n:.3f} val acc: {{acc{n}}}\n" for n in (1, 2, 3))


def search(template):
    return "".join(
        template.format(lr=lr, hidden=hidden, acc1=acc - 0.25, acc2=acc - 0.125, acc3=acc)
        for lr, hidden, acc in GRID
    )


def results(tree):
    def result(run):
        return run.scores[-1].value if run.scores else run.summaries["val_acc"].best

    return sorted((*sorted(run.params.values()), result(run)) for run in tree.runs)


@pytest.mark.parametrize(
    "template",
    [
        "lr {lr:e} reg {hidden:e} train accuracy: 0.9125 val accuracy: {acc3}\n",
        "Params: lr={lr}, hidden={hidden} -> F1: {acc3}\n",
        "Accuracy: {acc3}\nParams: lr={lr}, hidden={hidden}\n\n",
        "{acc3} (+/-0.012) for {{'C': {lr}, 'gamma': {hidden}}}\n",
        "Mean: {acc3} (+/-0.012) for {{'C': {lr}, 'gamma': {hidden}}}\n",
        "{acc3} (0.012345) with: {{'lr': {lr}, 'batch_size': {hidden}}}\n",
        EPOCHS + "lr={lr}, hidden={hidden}: test accuracy {acc3}\n",
        EPOCHS + "Finished run with params {{'lr': {lr}, 'hidden': {hidden}}}\n",
        EPOCHS.replace("Epoch", "lr={lr} hidden={hidden} epoch"),
    ],
)
def test_each_result_has_its_own_settings_wherever_they_are_printed(tmp_path, template):
    assert results(tree_of(tmp_path, {"search.log": search(template)})) == sorted(GRID)


def test_the_words_before_a_setting_are_not_its_name(tmp_path):
    tree = tree_of(tmp_path, {"search.log": search("Training with lr={lr}, hidden={hidden}\n" + EPOCHS)})
    assert tree.runs[0].params == {"lr": 0.1, "hidden": 32}


def test_a_label_may_hold_a_decimal_and_is_not_told_again(tmp_path):
    text = verdict(tmp_path, {"all/log.txt": search("Running experiment lr{lr}_h{hidden}\n" + EPOCHS)})
    assert text.startswith("all#lr0.01_h64 leads") and "label" not in text


def test_the_best_so_far_in_a_progress_bar_is_no_trials_result(tmp_path):
    log = search("lr={lr}, hidden={hidden}\n 20%|##  | 1/5 [00:01<00:02, best loss: 0.8125]\nAUC: {acc3}\n")
    assert results(tree_of(tmp_path, {"search.log": log})) == sorted(GRID)


@pytest.mark.parametrize("line", ["Seed {}: test accuracy {}\n", "Fold {}\nTest accuracy: {}\n"])
def test_results_of_folds_or_seeds_alone_give_their_mean(tmp_path, line):
    def log(*values):
        return "".join(line.format(number, value) for number, value in enumerate(values))

    files = {"logs/lucky.log": log(0.925, 0.615, 0.605), "logs/steady.log": log(0.805, 0.815, 0.825)}
    assert verdict(tmp_path, files).startswith("steady leads on test mean_accuracy with 0.815")


def test_a_log_by_epoch_joins_event_files_by_step_that_lack_its_first_training(tmp_path):
    trainings = [(0.215, 0.325, 0.435), (0.515, 0.625, 0.735), (0.545, 0.655, 0.865)]
    lines = (f"Epoch {n} val acc: {acc}\n" for accs in trainings for n, acc in enumerate(accs, 1))
    files = {"net/train.log": "".join(lines), "net/params.json": '{"lr": 0.1}'}
    for number, accs in enumerate(trainings[1:]):
        points = [(100 * n, "val_acc", acc) for n, acc in enumerate(accs, 1)]
        points += [(step, "loss", 9 / step) for step in range(10, 301, 10)]
        start = 1_700_000_000 + number * 9000
        files[f"net/events.out.tfevents.{start}.host"] = events_of(sorted(points), start)
    runs = tree_of(tmp_path, files).runs
    assert sorted((round(run.summaries["val_acc"].best, 3), bool(run.params)) for run in runs) == [
        (0.435, False),
        (0.735, False),
        (0.865, True),
    ]


def test_numbered_runs_with_settings_of_their_own_are_no_repetitions(tmp_path):
    trials = search("Run N/5\nHyperparameters: {{'lr': {lr}, 'hidden': {hidden}}}\n" + EPOCHS).split("N/")
    log = trials[0] + "".join(f"{number}/{trial}" for number, trial in enumerate(trials[1:], 1))
    assert verdict(tmp_path, {"grid/log.txt": log}).startswith("grid#4 leads")


def test_tasks_that_are_counted_to_a_total_are_steps(tmp_path):
    log = "".join(f"Task [{n}000/9000], Train Loss: {1 / n:.4f}\n" for n in range(1, 10))
    assert tree_of(tmp_path, {"a/log.txt": log}).runs[0].last_step == 9000


def test_results_under_names_made_of_settings_are_no_curve(tmp_path):
    log = "".join(f"Result for n{n}_d0.{n % 3}: topics={n}, coherence=0.{n}15\n" for n in range(10, 30))
    files = {"grid.log": log, "a/log.txt": EPOCHS.format(acc1=0.1, acc2=0.2, acc3=0.3)}
    assert [run.name for run in tree_of(tmp_path, files).runs if run.curves] == ["a"]


def test_a_launch_that_crashes_at_its_start_does_not_fail_the_one_before(tmp_path):
    training = ">>>start training : a>>>\n" + EPOCHS.format(acc1=0.1, acc2=0.2, acc3=0.3)
    crash = ">>>start training : b>>>\nTraceback (most recent call last):\n  File x\nKeyError: 3\n"
    runs = tree_of(tmp_path, {"a/log.txt": training + crash + training.replace("0.", "0.5")}).runs
    assert runs[0].status == "unknown"


def training(acc, opening=""):
    return EPOCHS.format(acc1=acc - 0.25, acc2=acc - 0.125, acc3=acc).replace("Epoch", f"{opening}Epoch")


def test_a_data_set_holds_until_the_log_names_another(tmp_path):
    scores = {"cora": {"gcn": 0.61, "gat": 0.62, "gin": 0.63}, "pubmed": {"gcn": 0.71, "gat": 0.72}}
    log = "".join(
        f"Dataset: {data}\n" + "".join(f"Model: {model}\n{training(acc)}" for model, acc in own.items())
        for data, own in scores.items()
    )
    runs = tree_of(tmp_path, {"all.log": log}).runs
    assert [run.params["dataset"] for run in runs] == ["cora"] * 3 + ["pubmed"] * 2


def test_any_name_on_each_line_tells_trainings_apart(tmp_path):
    log = training(0.6, "north | ") + training(0.7, "south | ") + training(0.8, "west | ")
    runs = tree_of(tmp_path, {"g/all.log": log}).runs
    assert {run.name: run.summaries["val_acc"].best for run in runs} == {
        "g#north": 0.6,
        "g#south": 0.7,
        "g#west": 0.8,
    }


def test_steps_with_no_word_before_them_are_no_list_of_models(tmp_path):
    lines = [f"{step}/2000 train_loss: {900 / step:.4f}\n" for step in (500, 1000, 1500)]
    lines += [
        f"{name} val_loss:{value} val_bpb:1.0{value:.0f}5\n" for name, value in [("ema", 2.5), ("gpt", 3.5)]
    ]
    (run,) = tree_of(tmp_path, {"train.log": "".join(lines)}).runs
    assert run.summaries["train_loss"].last_step == 1500


def test_the_prefix_of_glog_is_no_setting(tmp_path):
    opening = "W0409 04:38:18.092000 206 torch/distributed/run.py:803] ****\nseed: 1\n"
    opening += "I0409 04:38:19.000001 206 train.py:12] lr: 0.1\n"
    (run,) = tree_of(tmp_path, {"train.log": opening + training(0.6)}).runs
    assert run.params == {"seed": 1, "lr": 0.1}
