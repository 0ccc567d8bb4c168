"""nnU-Net's folders, written here in the forms that its source prints."""

import json

import pytest

from tests.report.builders import live_steps, names, tree_of

EPOCH = {
    1: "{at}: \nepoch:  {epoch} \n{at}: train loss : {loss} \n{at}: validation loss: {loss} \n"
    "{at}: Average global foreground Dice: [0.5, 0.75] \n{at}: This epoch took 61.5 s\n \n",
    2: "{at}: Epoch {epoch} \n{at}: train_loss {loss} \n{at}: val_loss {loss} \n"
    "{at}: Pseudo dice [np.float32(0.5), np.float32(nan), np.float32(0.75)] \n{at}: Epoch time: 61.5 s \n",
}
DEBUG = json.dumps({"_best_ema": "None", "initial_lr": "0.01", "num_epochs": "6", "fold": "0", "epoch": "0"})


def log(epochs, day=2, version=2):
    lines = (
        EPOCH[version].format(at=f"2026-03-0{day} 10:0{epoch}:00.250000", epoch=epoch, loss=-epoch / 8 - day)
        for epoch in epochs
    )
    return f"2026-03-0{day} 09:05:07.100000: Using splits from nnUNet_preprocessed/s.json \n" + "".join(lines)


def summary(dice, version=2):
    means = {"1": {"Dice": dice, "TP": 9}, "2": {"Dice": dice + 0.2, "TP": 7}}
    if version == 2:
        return json.dumps({"foreground_mean": {"Dice": dice + 0.1}, "mean": means})
    background = {"0": {"Dice": 0.99, "False Omission Rate": 0.1}}
    cases = [background | {"reference": f"case{case}.nii.gz"} for case in range(3)]
    return json.dumps({"results": {"all": cases, "mean": background | means}})


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("is_pasted_on", [False, True])
def test_a_resumed_fold_is_one_run(tmp_path, version, is_pasted_on):
    first, second = log(range(4), 2, version), log(range(2, 6), 3, version)
    files = {
        "fold_0/training_log_2026_3_2_9_05_07.txt": first + second * is_pasted_on,
        "fold_0/training_log_2026_3_3_9_05_07.txt": second,
        "fold_0/debug.json": DEBUG,
        "fold_0/validation/summary.json": summary(0.5, version),
    }
    [run] = tree_of(tmp_path, files).runs
    assert live_steps(run, "val_loss") == [*range(6)] and run.status == "completed"
    assert [attempt.steps_lost for attempt in run.attempts] == [0, 2]
    assert run.summaries["val_pseudo_dice"].last == 0.625
    assert run.params == {"initial_lr": 0.01, "num_epochs": 6}
    assert {score.metric: score.value for score in run.scores}["Dice"] == pytest.approx(0.6)


def test_the_folds_of_all_trainers_are_one_group(tmp_path):
    files = {"liver/a/crossval_results_folds_0_1/postprocessed/summary.json": summary(0.3)}
    sizes = {name: {"batch_size": size, "order": 3} for name, size in (("2d", 12), ("3d", 2))}
    files["liver/a/plans.json"] = json.dumps({"original_median_spacing_after_transp": [1], "plans": sizes})
    for at, fold in enumerate(("a/fold_0", "a/fold_1", "b/fold_0")):
        files[f"liver/{fold}/debug.json"] = DEBUG
        files[f"liver/{fold}/validation/summary.json"] = summary(at / 7)
    assert names(tree_of(tmp_path, files)) == ["liver/a_fold_0", "liver/a_fold_1", "liver/b_fold_0"]
