import gzip
import os

import pytest

from tests.report.builders import (
    EVENTS,
    OUT_OF_MEMORY,
    PNG,
    eval_log,
    events,
    gpu_log,
    load,
    marian,
    names,
    picotron,
    ray_result,
    run_of,
    table,
    trainer_state,
    tree_of,
    validations,
)
from tests.support import REPOSITORY, write_tree

SCORES = "30.1\n55.2\n"
JSON_SCORES = '{"bleu": {"score": 30.1}, "chrf": {"score": 55.2}}'
YOLO = REPOSITORY / "tests/samples/ultralytics/train"
HYDRA = {".hydra/config.yaml": "lr: 1\n", ".hydra/overrides.yaml": "- lr=1\n", "train.log": "hello\n"}


def tables(*paths):
    return {path: table(scale=scale) for scale, path in enumerate(paths, 1)}


def below(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.parametrize(
    ("paths", "runs"),
    [
        ("x/y/g/r/metrics.csv g/s/metrics.csv t/metrics.csv", "g/s t x/y/g/r"),
        ("metrics.csv", "tree"),
        ("experiments/g/r/metrics.csv", "experiments/g/r"),
        ("r/logs/metrics.csv", "r"),
        ("g/test/metrics.csv g/base/metrics.csv", "g/base g/test"),
        ("g/lr=0.1/seed=1/m.csv g/lr=0.1/seed=2/logs/m.csv", "g/lr=0.1/seed=1 g/lr=0.1/seed=2"),
        ("g/own.csv g/r/metrics.csv", "g/own g/r"),
        ("g/seed_0.csv g/seed_1.csv", "g/seed_0 g/seed_1"),
        ("g/metrics_1.csv g/metrics_2.csv g/metrics_4.csv", "g/metrics_1 g/metrics_2 g/metrics_4"),
        ("g/lora_rank4.csv g/lora_rank8.csv", "g/lora_rank4 g/lora_rank8"),
        ("g/rank_4/metrics.csv g/rank_8/metrics.csv", "g/rank_4 g/rank_8"),
        ("g/lr=1e-3.csv g/lr=1e+3.csv", "g/lr=1e+3 g/lr=1e-3"),
        ("g/base.csv g/Base.csv", "g/Base g/base"),
        ("sk-en-student-finetuned-2024/metrics.csv", "sk-en-student-finetuned-2024"),
    ],
)
def test_paths_name_runs(tmp_path, paths, runs):
    assert names(tree_of(tmp_path / "tree", tables(*paths.split()))) == runs.split()


def test_a_folder_called_default_does_not_merge_with_the_missing_level(tmp_path):
    assert len(tree_of(tmp_path, tables("a/metrics.csv", "default/a/metrics.csv")).runs) == 2


@pytest.mark.parametrize(
    "name",
    [
        "metrics_{}.csv",
        "log_r{}.csv",
        "rank{}.csv",
        "rank_{}/metrics.csv",
        "node_{}_losses.csv",
        "node{}/log.csv",
    ],
)
def test_ranks_are_one_run(tmp_path, name):
    run = run_of(tmp_path, tables(name.format(0), name.format(1)))
    assert [series.rank for series in run.series] == ["0", "1", "all"]


@pytest.mark.parametrize(("last_words", "status"), [("", "unknown"), (OUT_OF_MEMORY, "oom")])
def test_torchruns_folders_are_the_attempts_and_ranks_of_one_run(tmp_path, last_words, status):
    files = {
        "job/attempt_0/0/stdout.log": picotron([1, 2, 3, 4]),
        "job/attempt_0/1/stdout.log": "",
        "job/attempt_0/1/stderr.log": OUT_OF_MEMORY,
        "job/attempt_1/0/stdout.log": picotron([3, 4, 5], rate=11),
        "job/attempt_1/1/stderr.log": last_words,
    }
    tree = tree_of(tmp_path, files)
    [run] = tree.runs
    assert (run.name, run.status, tree.problems) == ("job", status, ())
    assert [attempt.first_step for attempt in run.attempts] == [1, 3]
    assert run.attempts[0].ending.status == "oom"


@pytest.mark.parametrize(
    ("files", "counts"),
    [
        pytest.param(
            {
                "trainer_state.json": trainer_state([1, 2, 3, 4]),
                "checkpoint-2/trainer_state.json": trainer_state([1, 2]),
                f"runs/Jan01_host/{EVENTS}": events([1, 2, 3, 4], tag="train/loss"),
            },
            {"loss": 4},
            id="Hugging Face",
        ),
        pytest.param(
            {
                "checkpoint-2/trainer_state.json": trainer_state([1, 2]),
                f"runs/Jan01_host/{EVENTS}": events(range(1, 10), tag="train/loss"),
            },
            {"loss": 9},
            id="Hugging Face, with events past the last checkpoint",
        ),
        pytest.param(
            {**HYDRA, **below("lightning_logs/version_0", {"metrics.csv": table(), EVENTS: events()})},
            {"loss": 3},
            id="Hydra with Lightning inside",
        ),
        pytest.param(
            {"metrics.csv": table(), EVENTS: events(), "hparams.yaml": "{}"}, {"loss": 3}, id="Lightning"
        ),
        pytest.param(
            {"result.json": ray_result(), EVENTS: events(tag="ray/tune/loss")},
            {"loss": 3, "time_this_iter_s": 3},
            id="Ray",
        ),
        pytest.param(
            {f"train/{EVENTS}": events(), f"validation/{EVENTS}": events(scale=2)},
            {"train/loss": 3, "validation/loss": 3},
            id="Keras",
        ),
        pytest.param(
            {
                f"{EVENTS}.77.0": events(tag="lr"),
                f"loss_a/{EVENTS}.77.1": events(),
                f"loss_b/{EVENTS}.77.2": events(scale=2),
                f"1700000009.123/{EVENTS}": events([0], tag="hparam/f1"),
            },
            {"lr": 3, "loss_a/loss": 3, "loss_b/loss": 3, "hparam/f1": 1},
            id="add_scalars and add_hparams",
        ),
        pytest.param(
            {EVENTS: events([1, 2, 3], tag="lr"), f"loss/edge/{EVENTS}": events([1, 2, 3])},
            {"lr": 3, "loss": 3},
            id="tensorboardX's add_scalars",
        ),
        pytest.param(
            {f"train_summaries/{EVENTS}": events([1, 2, 3]), f"eval_summaries/{EVENTS}": events([2, 4], 2)},
            {"train/loss": 3, "eval/loss": 2},
            id="a writer for each split",
        ),
        pytest.param(
            {"config.yaml": "lr: 1", "results/metrics.csv": table()}, {"loss": 3}, id="a nameless folder"
        ),
        pytest.param(tables("train.csv", "val.csv"), {"train/loss": 3, "val/loss": 3}, id="splits"),
        pytest.param(
            {
                "log.csv": table(),
                "log copy.csv": table(),
                "log.csv.gz": gzip.compress(table([1, 2]).encode()),
            },
            {"loss": 3},
            id="copies",
        ),
    ],
)
def test_parts_fold_into_one_run_with_each_point_once(tmp_path, files, counts):
    run = run_of(tmp_path, files)
    assert (str(run.key), len(run.attempts), len(run.files)) == ("default/default/run", 1, len(files))
    assert {series.metric: len(series.value) for series in run.series} == counts


def test_several_versions_below_a_config_stay_runs(tmp_path):
    files = {"g/config.yaml": "lr: 1", **tables("g/version_0/metrics.csv", "g/version_1/metrics.csv")}
    assert names(tree_of(tmp_path, files)) == ["g/version_0", "g/version_1"]


def test_an_ultralytics_run_may_be_called_train(tmp_path):
    files = below("runs/detect/train", {path.name: path.read_bytes() for path in YOLO.iterdir()})
    files["runs/detect/train2/args.yaml"] = files["runs/detect/train/args.yaml"]
    assert names(tree_of(tmp_path, files)) == ["runs/detect/train", "runs/detect/train2"]


@pytest.mark.parametrize(
    ("good", "dead"),
    [
        ("bench_dp2.log", "bench_tp8.log"),
        ("slurm-12345_0.out", "slurm-12345_1.out"),
        ("a/log_1.out", "b/log_2.out"),
    ],
)
def test_a_run_that_died_before_its_first_step_is_listed(tmp_path, good, dead):
    tree = tree_of(
        tmp_path, below("g", {good: picotron(), dead: OUT_OF_MEMORY, "bench_setup_notes.log": "hi"})
    )
    assert [run.status for run in tree.runs] == ["unknown", "oom"]


def test_job_logs_are_attempts(tmp_path):
    run = run_of(
        tmp_path,
        {"log_99.out": picotron([1, 2, 3]), "log_99.err": OUT_OF_MEMORY, "log_100.out": picotron([3, 4])},
    )
    assert [(one.first_step, one.ending and one.ending.status) for one in run.attempts] == [
        (1, "oom"),
        (3, None),
    ]


def test_each_level_keeps_its_own_files(tmp_path):
    own = {
        "README.md": "![](a.png)",
        "a.png": PNG,
        "config.yaml": "a: 1",
        "gpu.csv": gpu_log(),
        "prepare.log": "hi",
    }
    tree = tree_of(
        tmp_path, {"NOTES.md": "top", "p/README.md": "mid", **below("p/g", own), "p/g/r/train.log": marian()}
    )
    (group,) = tree.groups
    assert [level.notes[0].markdown for level in (tree, tree.projects[0], group)] == [
        "top",
        "mid",
        "![](a.png)",
    ]
    assert (group.params, group.attachments[0].head) == ({"a": 1}, "hi")
    assert [len(owner.gpus[0].line) for owner in (group, group.runs[0])] == [5, 3]
    assert all(record.reader for record in tree.files)


def test_gpu_files_join_only_if_their_columns_agree(tmp_path):
    files = {
        "a.csv": gpu_log(),
        "b.csv": gpu_log(hour=11),
        "c.csv": gpu_log().replace("power.draw", "power.limit"),
    }
    assert [len(run.gpus[0].line) for run in tree_of(tmp_path, files).runs] == [10, 5]


STUDENT = marian(model="/data/models/en-nl/prod/student")
MOZILLA = {
    "classic": {
        "models/en-nl/prod/student/train.log": STUDENT,
        "models/en-nl/prod/student/valid.log": validations(STUDENT),
        "models/en-nl/prod/evaluation/student/flores_devtest.metrics": SCORES,
        "logs/en-nl/prod/train_student.log": STUDENT,
        "logs/en-nl/prod/train_vocab.log": "hi",
        "logs/en-nl/prod/eval/eval_student_flores_devtest.log": eval_log("student", "flores_devtest"),
        "experiments/en-nl/prod/config.yml": "experiment:\n  best-model: chrf\n",
    },
    "the group twice": {
        "logs/en-nl/prod/prod/train_student.log": STUDENT,
        "logs/en-nl/prod/prod/eval/eval_student_flores_devtest.log": eval_log("student", "flores_devtest"),
    },
    "Taskcluster": {
        "logs/en-nl/prod/student/train.log": STUDENT,
        "models/en-nl/prod/evaluation/student-flores-devtest-en-nl/devtest.metrics.json": JSON_SCORES,
    },
    "models alone": {
        "en-nl/prod/student/train.log": STUDENT,
        "en-nl/prod/evaluation/student/flores_devtest.metrics": SCORES,
    },
    "logs alone": {
        "en-nl/prod/train_student.log": STUDENT,
        "en-nl/prod/eval/eval_student_flores_devtest.log": eval_log("student", "flores_devtest"),
    },
}


@pytest.mark.parametrize("layout", MOZILLA)
def test_mozillas_layouts_give_one_answer(tmp_path, layout):
    tree = tree_of(tmp_path, below("team", MOZILLA[layout]))
    (run,) = tree.runs
    assert (str(run.key), run.status, tree.problems) == ("team/en-nl/prod/student", "completed", ())
    assert [len(run.curves[metric].value) for metric in ("train/cost", "valid/chrf")] == [2, 1]
    assert [(score.dataset, score.value) for score in run.scores] == [
        ("flores_devtest", 30.1),
        ("flores_devtest", 55.2),
    ]


def test_the_plain_layout_has_no_views(tmp_path):
    files = {"sitegen.toml": 'layout = "plain"', "models/en-nl/prod/student/train.log": STUDENT}
    assert names(tree_of(tmp_path, files)) == ["models/en-nl/prod/student"]


def test_a_tree_may_be_one_file(tmp_path):
    write_tree(tmp_path, {"big.log": marian(), "small.log": marian()})
    assert names(load(tmp_path / "big.log")) == ["big"]


def test_what_is_passed_over(tmp_path):
    passed = tables(".git/m.csv", "env/r/m.csv", "node_modules/m.csv", "old/r/m.csv", "site/r/m.csv")
    marks = {"env/pyvenv.cfg": "", "site/.sitegen-manifest.json": "{}", "sitegen.toml": 'exclude = ["old"]'}
    assert names(tree_of(tmp_path, {**passed, **marks, "r/m.csv": table(), "s/metrics.csv": "a poem\n"})) == [
        "r"
    ]


def test_links_are_followed_once_and_bring_in_no_foreign_text(tmp_path):
    write_tree(
        tmp_path, {"far/m.csv": table(), "far/key.log": "private", "private.md": "private", "a.png": PNG}
    )
    root = write_tree(tmp_path / "tree", {"g/r/m.csv": table(), "README.md": "![](../a.png)"})
    links = {
        "g/latest": "r",
        "g/r/loop": "..",
        "g/self": "self",
        "g/linked": "../../far",
        "g/gone": "nowhere",
    }
    for link, target in {**links, "g/x.log": "../../far/key.log", "g/NOTES.md": "../../private.md"}.items():
        (root / link).symlink_to(target)
    tree = load(root)
    assert names(tree) == ["g/linked", "g/r"]
    assert (tree.groups[0].attachments, tree.groups[0].notes, tree.notes[0].images) == ((), (), {})


def test_named_pipes_are_never_opened(tmp_path):
    write_tree(tmp_path, {"r/results.csv": (YOLO / "results.csv").read_bytes()})
    for name in ("train.log", "args.yaml"):  # the second is looked for by the reader of results.csv
        os.mkfifo(tmp_path / "r" / name)
    tree = load(tmp_path)
    assert names(tree) == ["r"]
    assert sum("pipe" in record.remark for record in tree.files) == 2


def test_an_empty_event_file_is_no_problem(tmp_path):
    files = {"a/metrics.csv": "step,loss\n1,0.5\n", "b/events.out.tfevents.1662139865.host": ""}
    assert not tree_of(tmp_path, files).problems
