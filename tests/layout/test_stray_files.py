"""Results and logs that lie apart from their runs, or among those of others."""

import json

from tests.report.builders import EVENTS, events, names, table, tree_of

SCORE = json.dumps({"accuracy": 0.9})


def trainer_console(first_loss, epochs=(0.5, 1.0, 1.5, 2.0)):
    return "".join(f"{{'loss': {first_loss / (1 + epoch):.4f}, 'epoch': {epoch}}}\n" for epoch in epochs)


def test_every_file_with_results_is_in_a_run_or_is_named_in_a_notice(tmp_path):
    files = {"g/a/metrics.csv": table(), "g/b/metrics.csv": table(scale=2), "g/all_results.json": SCORE}
    files |= {"g/models.csv": "model,accuracy\na,0.5\nb,0.6\n", "final_results.json": SCORE}
    tree = tree_of(tmp_path, files)
    noticed = {problem.source.file for problem in tree.problems if problem.code == "no-run"}
    assert noticed == {"g/all_results.json", "final_results.json"}
    assert {file for run in tree.runs for file in run.files} == files.keys() - noticed


def test_a_result_file_named_after_a_run_folder_is_that_runs(tmp_path):
    tree = tree_of(tmp_path, {"a1/m.csv": table(), "b1/m.csv": table(scale=2), "a1_results.json": SCORE})
    assert {run.name: len(run.scores) for run in tree.runs} == {"a1": 1, "b1": 0}


def test_a_result_file_named_after_its_run_names_no_test_set(tmp_path):
    files = {"vgg_history.csv": table(), "cnn_history.csv": table(scale=2)}
    tree = tree_of(tmp_path, files | {"vgg_metrics.json": SCORE, "cnn_metrics.json": SCORE})
    assert [score.dataset for run in tree.runs for score in run.scores] == ["results", "results"]


def test_plainly_named_consoles_are_one_run_only_if_they_agree(tmp_path):
    files = {"same/nohup.out": trainer_console(2), "same/train.log": trainer_console(2)}
    files |= {"mixed/nohup.out": trainer_console(3), "mixed/output.txt": trainer_console(4)}
    tree = tree_of(tmp_path, files | {"mixed/base_test.txt": "Test accuracy: 0.52\n"})
    assert names(tree) == ["mixed/base_test", "mixed/nohup", "mixed/output", "same"]
    assert all(len(run.attempts) <= 1 for run in tree.runs)


def test_an_earlier_runs_events_that_were_copied_along_count_once(tmp_path):
    first, second = f"tensorboard/Mar-20_15-13-30/{EVENTS}", f"tensorboard/Mar-20_16-00-00/{EVENTS}"
    files = {f"a/{first}": events(), f"b/{first}": events(), f"b/{second}": events(scale=2)}
    tree = tree_of(tmp_path, files | {"b/config.yaml": "lr: 1\n"})
    assert {run.name: run.files[-1] for run in tree.runs} == {"a": f"a/{first}", "b": f"b/{second}"}


def test_a_short_training_among_whole_ones_is_no_restart(tmp_path):
    lengths = {1: 30, 2: 2, 3: 40}
    files = {
        f"r/events.out.tfevents.170000{number}000.host": events(
            range(length), number, start_s=1e9 + 99 * number
        )
        for number, length in lengths.items()
    }
    assert [len(run.attempts) for run in tree_of(tmp_path, files).runs] == [1, 1, 1]


def test_a_folder_laid_out_like_another_groups_run_is_listed(tmp_path):
    files = {
        f"{model}/{view}/params.yaml": "lr: 1\n" for model in ("nn", "xgb") for view in ("left", "right")
    }
    files |= {"nn/left/m.csv": table(), "nn/right/m.csv": table(scale=2), "docs/api/params.yaml": "lr: 1\n"}
    assert names(tree_of(tmp_path, files)) == ["nn/left", "nn/right", "xgb/left", "xgb/right"]


def test_an_evaluation_named_after_a_run_of_several_trainings_is_the_last_ones(tmp_path):
    files = {"logs/ppo/progress.csv": table([1, 2, 3, 1, 2, 3]), "logs/sac/progress.csv": table(scale=2)}
    tree = tree_of(tmp_path, files | {"metrics/ppo_metrics.txt": "Mean reward: 12.5\n"})
    assert {run.name: len(run.scores) for run in tree.runs} == {"ppo#1": 0, "ppo#2": 1, "sac": 0}


def test_the_readmes_of_source_code_are_no_notes(tmp_path):
    files = {"a/m.csv": table(), "b/m.csv": table(scale=2), "README.md": "Ours", "lib/bart/README.md": "BART"}
    assert [note.file for note in tree_of(tmp_path, files).notes] == ["README.md"]
