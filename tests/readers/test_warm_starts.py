"""Launches that share a log: those that go on from saved weights, and those that are glued together."""

import pytest

from tests.report.builders import live_steps, names, run_of, tree_of


def launch(*losses, above=""):
    return above + "".join(f"Epoch {n}/3 train_loss: {loss:.3f}\n" for n, loss in enumerate(losses, 1))


FIRST = launch(2.0, 1.2, 0.8)


@pytest.mark.parametrize(
    "line", ["Restoring parameters from run/best.pth.tar", "=> Loaded model from last.pt"]
)
def test_a_launch_that_loads_weights_and_picks_up_the_loss_goes_on(tmp_path, line):
    run = run_of(tmp_path, {"train.log": FIRST + launch(0.75, 0.6, 0.5, above=f"{line}\n")})
    assert live_steps(run, "train_loss") == [1, 2, 3, 4, 5, 6]
    assert len(run.attempts) == 2


@pytest.mark.parametrize(
    "later",
    [launch(1.9, 1.1, 0.7, above="Loading model from last.pt\n"), launch(0.75, 0.6, 0.5)],
    ids=["the loss begins again", "nothing is loaded"],
)
def test_without_both_signs_it_is_another_training(tmp_path, later):
    assert names(tree_of(tmp_path, {"run/train.log": FIRST + later})) == ["run#1", "run#2"]


def test_a_last_line_without_its_end_is_parted_from_the_next_launch(tmp_path):
    log = f"{FIRST}test loss : 0.91{launch(2.1, 1.3, 0.9)}test loss : 0.95"
    runs = tree_of(tmp_path, {"big/train.log": log}).runs
    assert [[score.value for score in run.scores] for run in runs] == [[0.91], [0.95]]
    assert [live_steps(run, "train_loss") for run in runs] == [[1, 2, 3]] * 2


def test_a_banner_of_several_words_names_its_training(tmp_path):
    models = ["mini v2 relu text only", "mpnet base gelu audio too"]
    log = "".join(launch(2.0, 1.2, 0.8, above=f"######## {model} results ########\n") for model in models)
    assert names(tree_of(tmp_path, {"run/train.log": log})) == [f"run#{model}" for model in models]


def test_the_local_epochs_of_clients_are_counted_through_the_rounds(tmp_path):
    lines = [
        f"[client {client}] ep {n}/3  return={round_ + n / 10:.2f}\n"
        for round_ in range(6)
        for client in (0, 1)
        for n in (1, 2, 3)
    ]
    run = run_of(tmp_path, {"fedavg.log": "".join(lines)})
    assert run.summaries["client_0_return"].count == 18


def test_weights_that_are_loaded_for_a_test_begin_no_training(tmp_path):
    tested = "Loading model from best.pt\nTest accuracy: {}\n"
    log = FIRST + tested.format(0.81) + launch(0.9, 0.6, 0.5) + tested.format(0.92)
    runs = tree_of(tmp_path, {"run/train.log": log}).runs
    assert [[score.value for score in run.scores] for run in runs] == [[0.81], [0.92]]


def test_a_loss_that_ends_in_c_is_no_setting_of_a_search(tmp_path):
    log = "".join(f"Epoch {n}\ntrain loss: {1 / n:.3f} loss_c: {0.5 / n:.3f}\n" for n in (1, 2, 3))
    assert "train_loss_c" in run_of(tmp_path, {"train.log": log}).curves


def epochs(count):
    return "".join(f"Epoch {n} train_loss: {2 / n + count / 1000:.3f}\n" for n in range(1, count + 1))


def test_short_trainings_that_end_alike_are_no_false_starts(tmp_path):
    assert len(tree_of(tmp_path / "alike", {"run/train.log": epochs(5) * 3 + epochs(90)}).runs) == 4
    assert len(tree_of(tmp_path / "not", {"run/train.log": epochs(5) * 2 + epochs(90)}).runs) == 1


def traceback(error):
    return f'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n{error}\n'


def test_an_evaluation_that_fails_after_a_crash_does_not_hide_its_cause(tmp_path):
    later = "Namespace(batch_size=64)\n" + traceback("FileNotFoundError: final.pt")
    log = FIRST.replace("/3", "") + traceback("KeyError: 'lr'") + later
    assert run_of(tmp_path, {"train.log": log}).ending.cause == "KeyError"


def test_a_spawned_workers_error_counts_and_not_its_parents(tmp_path):
    log = traceback("torch.multiprocessing.spawn.ProcessRaisedException:") + traceback("KeyError: 'lr'")
    assert run_of(tmp_path, {"train.log": FIRST.replace("/3", "") + log}).ending.cause == "KeyError"


def test_an_overall_result_that_is_the_mean_makes_the_trainings_repeats(tmp_path):
    log = "".join(f"{FIRST}Accuracy: {result}%\n" for result in (38.37, 35.19, 40.48))
    runs = tree_of(tmp_path, {"cv/train.log": f"{log}\nAccuracy overall: 38.01%\n"}).runs
    assert [run.params["repetition"] for run in runs] == [1, 2, 3]


def test_a_best_result_near_the_mean_makes_no_repeats(tmp_path):
    log = "".join(f"{FIRST}Test accuracy: {result}\n" for result in (0.9905, 0.9921, 0.9913))
    runs = tree_of(tmp_path, {"cv/train.log": f"{log}Best test accuracy: 0.9921\n"}).runs
    assert ["repetition" in run.params for run in runs] == [False] * 3
