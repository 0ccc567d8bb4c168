"""Each value of a printed line gets its own name, or none. All lines are synthetic."""

import re

import pytest

import sitegen as api
from tests.support import read, write_tree

TRAINING = "".join(f"epoch {epoch} loss {1 / epoch:.3f} val_acc {epoch / 7:.3f}\n" for epoch in (1, 2, 3))


def filled(template, epoch):
    """$1 is 0.11 in the first epoch and 0.12 in the second, $2 is 0.21 and then 0.22, and $E the epoch."""
    return re.sub(r"\$(\d)", rf"0.\g<1>{epoch}", template).replace("$E", str(epoch)) + "\n"


def reading(folder, text):
    return read(write_tree(folder, {"train.log": text}) / "train.log")


def in_order(values):
    """Return the names of $1, $2 and so on, with a dash for one that was not read."""
    names = {int(value * 10): name for name, value in values}
    assert len(names) == len(values)
    return " ".join(names.get(digit, "-") for digit in range(1, max(names, default=0) + 1))


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("precision, recall, and f1: $1, $2, $3", "precision recall f1"),
        ("precision recall f1: $1 $2 $3", "precision recall f1"),
        ("P / R / F = $1 / $2 / $3", "precision recall f1"),
        ("Val P: $1, R: $2, F: $3", "val_precision val_recall val_fscore"),
        ("dev score(p/r/f): ($1/$2/$3)", "dev_precision dev_recall dev_f1"),
        ("['loss', 'acc'] [$1, $2]", "loss acc"),
        ("val loss, acc: $1 $2", "val_loss val_acc"),
        ("loss & acc: $1 & $2", "loss acc"),
        ("done, loss|acc: $1|$2", "loss acc"),
        ("train loss / val loss: $1 / $2", "train_loss val_loss"),
        ("loss (train, val): $1, $2", "train_loss val_loss"),
        ("loss: $1(train) $2(val)", "train_loss val_loss"),
        ("micro/macro F1: $1/$2", "micro_F1 macro_F1"),
        ("reward mean/std: $1/$2", "reward_mean reward_std"),
        ("PSNR/SSIM: $1 dB/$2", "PSNR SSIM"),
        ("Recall@1, 5, 10: $1, $2, $3", "recall@1 recall@5 recall@10"),
        ("ROUGE-1/2/L: $1/$2/$3", "ROUGE-1 ROUGE-2 ROUGE-L"),
        ("loss $1 hit, seen, all: $2, $3, $4", "loss hit seen all"),
        ("loss $1 precision, recall, f1: $2, $3", "loss"),
        ("loss $1 dice: [$2, $3]", "loss"),
        ("Train, loss: $1, $2", "train_loss"),
        ("tiny, acc: $1, $2", "acc"),
        ("mse loss $1 $2", "mse_loss"),
        ("Rank@1:$1 HR@10:$2 mAP:$3", "rank@1 HR@10 mAP"),
        ("mAP@0.5:$1 mAP@0.5:0.95:$2", "mAP@0.5 mAP@0.5:0.95"),
        ("[Acc@1]: $1% [val loss] $2", "acc@1 val_loss"),
        ("intent: f1 $1, acc $2 | slot: f1 $3, acc $4", "intent_f1 intent_acc slot_f1 slot_acc"),
        ("loss $1 acc $2 val_loss $3 acc $4", "loss acc val_loss val_acc"),
        ("loss, $1, acc, $2", "loss acc"),
        ("$1 loss, $2 accuracy", "loss accuracy"),
        ("loss $1\nIntent: f1 $2\nSlot: f1 $3", "loss intent_f1 slot_f1"),
        ("loss $1\nHorizon 3: MAE $2\nHorizon 6: MAE $3", "loss horizon_3_MAE horizon_6_MAE"),
        ("loss $1\nval acc: $2 -> $3", "loss - val_acc"),
        ("loss $1\nval acc $2 (best $3 at epoch 1)", "loss val_acc"),
        ("loss $1\nMoving lr from $2 to $3", "loss"),
        ("loss $1\nlr changed to $2", "loss lr"),
    ],
)
def test_the_names_in_an_epoch(tmp_path, line, names):
    found = reading(tmp_path, "".join(filled(f"Epoch {epoch}: {line}", epoch) for epoch in (1, 2, 3))).rows
    assert {(rows.unit, *rows.step) for rows in found} == {("epoch", 1, 2, 3)}
    assert in_order([(name, column[0]) for rows in found for name, column in rows.values.items()]) == names


@pytest.mark.parametrize(
    ("line", "unit"),
    [
        ("[  $E eps] reward=$1+/-0.1", "epoch"),
        ("$E/9 epochs, loss $1", "epoch"),
        ("$E batches | loss $1", "step"),
        ("[Iter]: $E [Loss]: $1", "step"),
        ("epoch, loss, acc: $E, $1, $2", "epoch"),
        ("0 epoch $E loss $1", "epoch"),
        ("step $E loss $1\n[pool] step $E00 | moved: $2%\nval loss $3", "step"),
    ],
)
def test_the_counter(tmp_path, line, unit):
    found = reading(tmp_path, "".join(filled(line, count) for count in (1, 2, 3))).rows
    assert {(rows.unit, *rows.step) for rows in found} == {(unit, 1, 2, 3)}


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("Epoch restored: 2 - test loss: $1, test error: $2", "test/loss test/error"),
        ("Early stopping at epoch 3, best val acc $1, test acc $2", "- test/acc"),
        ("Test results at epoch 2: acc $1", "test/acc"),
        ("Test acc (best val): $1", "test/acc"),
        ("test loss, test acc: [$1, $2]", "test/loss test/acc"),
        ("test-easy: 200 utt  WER=$1\ntest-hard: 300 utt  WER=$2", "test/easy_WER test/hard_WER"),
        ("Throughput: $1 tok/s", "final/throughput"),
        ("Saving model, test acc $1", ""),
        ("Loaded checkpoint, val acc $1", ""),
    ],
)
def test_a_closing_result(tmp_path, line, names):
    scores = reading(tmp_path, TRAINING + filled(line, 1)).scores
    assert in_order([(f"{score.dataset}/{score.metric}", score.value) for score in scores]) == names


def test_an_iteration_that_begins_anew_in_each_epoch_closes_no_training(tmp_path):
    epoch = "epoch: $E\niter 0 loss $2\niter 1 loss $1\nValidating\nacc $3"
    found = reading(tmp_path, "".join(filled(epoch, count) for count in (1, 2, 3)))
    assert ([list(rows.values) for rows in found.rows], found.scores) == ([["loss"], ["val_acc"]], [])


@pytest.mark.parametrize(
    ("places", "data_sets"), [("maze pong", ["maze", "pong"]), ("cpu cuda", [None, None])]
)
def test_a_title_names_the_data_set_of_each_training(tmp_path, places, data_sets):
    text = "".join(f"Training dqn on {place}\n{TRAINING}" for place in places.split())
    assert [one.values.get("dataset") for one in reading(tmp_path, text).settings] == data_sets


@pytest.mark.parametrize(
    ("titles", "settings"),
    [
        (("With hidden size 64", "With hidden size 96"), {"hidden_size": 96}),
        (("--- dropout=0.1 ---", "--- dropout=0.5 ---"), {"dropout": 0.5}),
        (("[small] starting", "[wide] starting"), {"label": "wide"}),
        (("Training small (1/2)...", "Training wide (2/2)..."), {"label": "wide"}),
        (("Experiment 1: small", "Experiment 2: wide"), {"label": "wide"}),
        (("Dataset: cora", "Dataset: pubmed"), {"dataset": "pubmed"}),
        (("Ready in 3.1 s", "Ready in 2.9 s"), {}),
        (("Writing to out/a", "Writing to out/b"), {}),
    ],
)
def test_what_a_title_says_of_the_second_training(tmp_path, titles, settings):
    found = reading(tmp_path, "".join(f"{title}\n{TRAINING}" for title in titles)).settings
    assert (found[-1].values if found else {}) == settings


@pytest.mark.parametrize(("tags", "runs"), [(("cnn", "lstm"), 2), (("warm", "tune"), 1)])
def test_a_models_name_on_each_line_parts_the_trainings(tmp_path, tags, runs):
    text = "".join(
        TRAINING.replace("epoch", f"[{tag}] epoch").replace("0.1", f"0.{len(tag)}")
        + f"{tag} test acc: 0.{len(tag)}1\n"
        for tag in tags
    )
    tables = api.load(write_tree(tmp_path, {"a.log": text}))
    assert len(tables.runs) == runs
    assert tables.scores.metric.nunique() == 3 - runs
