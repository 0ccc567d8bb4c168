"""Tables and documents of results, alone and beside runs. All files are synthetic."""

import json

import pytest

from tests.report.builders import names, table, tree_of

GOOD, BAD = {"accuracy": 0.9137, "f1": 0.8241}, {"accuracy": 0.6352, "f1": 0.5468}
ROWS = "{},accuracy,f1\n{},0.9137,0.8241\n{},0.6352,0.5468\n".format
TRAINED = {"wide/m.csv": table(), "deep/m.csv": table(scale=2)}
PETS = {"cat": GOOD, "dog": BAD}


def loaded(root, files):
    return tree_of(
        root, {name: own if isinstance(own, str) else json.dumps(own) for name, own in files.items()}
    )


def scores(run):
    return {(score.dataset, score.metric): score.value for score in run.scores}


@pytest.mark.parametrize(
    ("content", "runs"),
    [
        ({"amber": GOOD, "jade": BAD}, "amber jade"),
        ({"training": {"loss": 0.5}, "results": {"ours": GOOD, "jade": BAD}}, "jade ours"),
        ({"p": {"full": GOOD, "no_a": BAD}, "q": {"full": BAD, "no_b": GOOD}}, "p/full p/no_a q/full q/no_b"),
        ({"amber": {"f1": "0.9 ± 0.1"}, "jade": {"f1": "0.6 ± 0.1"}}, "amber jade"),
        ([{"name": "amber", **GOOD}, {"name": "jade", **BAD}], "amber jade"),
        ([{"size": size, "f1": size / 97} for size in (1, 2, 4, 16)], "size-1 size-16 size-2 size-4"),
        ({"amber": {"f1": "0.9"}, "jade": {"f1": "0.6"}}, "amber jade"),
        ([{**GOOD, "recipe": "amber"}, {**BAD, "recipe": "jade"}], "amber jade"),
        ({"p": {"full": GOOD, "no_a": BAD}, "q": {"x": BAD, "y": GOOD}}, "p/full p/no_a q/x q/y"),
        ("model,f1,on\na,0.1,val\nb,0.2,val\nc,0.3,test\n", "test/c val/a val/b"),
        ("method,leak\namber,0.5731\njade,0.2468\n", "amber jade"),
        (ROWS("recipe", "amber", "jade"), "amber jade"),
        (ROWS("", "amber", "jade"), "amber jade"),
        (ROWS("lr", "0.1", "0.03"), "lr-0.03 lr-0.1"),
        ("model,a,b,f1\nx,1,1,0.1\nx,1,2,0.2\nx,2,1,0.3\n", "x_a-1_b-1 x_a-1_b-2 x_a-2_b-1"),
    ],
)
def test_like_entries_are_runs_whatever_their_names(tmp_path, content, runs):
    name = "results.csv" if isinstance(content, str) else "results.json"
    assert names(loaded(tmp_path, {name: content})) == runs.split()


@pytest.mark.parametrize(
    "files",
    [
        {"results.json": {"val": GOOD, "test": BAD}},
        {"results.json": {"macro": GOOD, "micro": BAD}},
        {"results.json": {"0": GOOD, "1": BAD}},
        {"results.json": {"mnist": GOOD, "svhn": BAD}},
        {"results.json": {"cat": GOOD | {"support": 9}, "dog": BAD | {"support": 5}}},
        {"results.json": {"per_breed": PETS}},
        {"results.json": {"test": GOOD, "others": {"cnn": GOOD, "mlp": BAD}}},
        {"results.json": PETS, "m.csv": table()},
        {"results.csv": ROWS("pet", "cat", "dog"), "m.csv": table()},
        {"results.csv": "pet,precision,recall\ncat,0.5,0.6\ndog,0.7,0.8\n", "metrics.json": GOOD},
        {"results.csv": "tour,accuracy\n1,0.5\n2,0.6\n3,0.7\n"},
        {"probe.csv": "episode,step,reward\n" + "".join(f"{n // 9},{n % 9},{n % 5}\n" for n in range(27))},
    ],
)
def test_splits_classes_test_sets_and_episodes_are_no_runs(tmp_path, files):
    assert names(loaded(tmp_path, {f"one/{name}": own for name, own in files.items()})) == ["one"]


def test_keys_that_each_run_has_are_no_runs(tmp_path):
    files = {"a/results.json": PETS, "b/results.json": {"cat": BAD, "dog": BAD}}
    assert names(loaded(tmp_path, files)) == ["a", "b"]


@pytest.mark.parametrize("name", ["results.csv", "results.json"])
def test_numbers_are_results_without_evidence_that_they_were_set(tmp_path, name):
    header = ["method", "level", "leak", "accuracy", "utility", "dropout", "p_accuracy"]
    rows = [["a", 0.25, 0.58, 0.9, 0.5, 0.15, 0.01], ["b", 0.5, 1.0, 0.6, 0.7, 0.33, 0.04]]
    text = "".join(",".join(map(str, row)) + "\n" for row in [header, *rows])
    content = text if name.endswith("csv") else [dict(zip(header, row, strict=True)) for row in rows]
    run = loaded(tmp_path, {name: content}).runs[0]
    assert run.params == {"level": 0.25, "dropout": 0.15}
    assert {"leak", "accuracy", "utility"} <= {score.metric for score in run.scores} - run.params.keys()


def test_what_differs_between_seeds_is_no_setting(tmp_path):
    text = "model,seed,width,shard,f1\na,1,8,0,0.1\na,2,8,1,0.2\nb,1,4,0,0.3\nb,2,4,1,0.4\n"
    assert loaded(tmp_path, {"results.csv": text}).runs[0].params == {"seed": 1, "width": 8}


def test_a_mean_with_its_spread_is_no_curve(tmp_path):
    [run] = loaded(tmp_path, {"results.json": {"acc": [0.75, 0.01], "f1": [0.5, 0.0]}}).runs
    assert (run.series, scores(run)["results", "acc"], scores(run)["results", "acc std"]) == ((), 0.75, 0.01)


@pytest.mark.parametrize("path", ["results.csv", "docs/tables/all.csv"])
def test_rows_add_to_the_runs_that_they_name(tmp_path, path):
    text = "model,dropout,test_f1\nWide,0.1,0.75\ndeep,0.2,0.5\nguess,,0.25\n"
    runs = loaded(tmp_path, TRAINED | {path: text}).runs
    assert {run.name: (bool(run.series), run.params, *scores(run).values()) for run in runs} == {
        "wide": (True, {"dropout": 0.1}, 0.75),
        "deep": (True, {"dropout": 0.2}, 0.5),
        "guess": (False, {}, 0.25),
    }


@pytest.mark.parametrize(
    ("files", "runs"),
    [
        (TRAINED | {"ablation.csv": ROWS("model", "x", "y")}, "ablation/x ablation/y deep wide"),
        (TRAINED | {"results.csv": ROWS("model", "x", "y")}, "deep results/x results/y wide"),
        ({"a/metrics.json": GOOD, "b/metrics.json": BAD, "all.csv": ROWS("model", "x", "y")}, "a b"),
        ({"t.csv": ROWS("model", "x", "y"), "u.json": {"cnn": GOOD, "mlp": BAD}}, "t/x t/y"),
        (
            {f"p/{name}": own for name, own in TRAINED.items()}
            | {"q/results.csv": ROWS("model", "wide", "deep")},
            "p/deep p/wide q/deep q/wide",
        ),
    ],
)
def test_a_table_is_left_out_only_if_others_have_its_names_or_values(tmp_path, files, runs):
    assert names(loaded(tmp_path, files)) == runs.split()


@pytest.mark.parametrize(
    ("files", "do_meet"),
    [
        ({"a/metrics.json": GOOD, "b/eval.json": BAD}, True),
        ({"a/final_test_metrics.json": GOOD, "final/final_test_metrics.json": BAD}, True),
        ({"a/val_metrics.json": GOOD, "b/test_metrics.json": BAD}, False),
        ({"a/mnist_metrics.json": GOOD, "b/svhn_metrics.json": BAD}, False),
    ],
)
def test_the_only_result_files_of_runs_meet(tmp_path, files, do_meet):
    ours, theirs = loaded(tmp_path, files).runs
    assert (scores(ours).keys() == scores(theirs).keys()) == do_meet


@pytest.mark.parametrize(
    ("name", "text"),
    [("args.txt", "lr,0.01\nsizes,[1, 2]\n"), ("config.csv", 'key,value\r\nlr,0.01\r\nsizes,"[1, 2]"\r\n')],
)
def test_settings_in_lines_of_key_and_value(tmp_path, name, text):
    [run] = loaded(tmp_path, {"a/m.csv": table(), f"a/{name}": text}).runs
    assert run.params == {"lr": 0.01, "sizes": "[1, 2]"}


FOLDS = {f"fold_{at}/m.csv": table(scale=at + 1) for at in range(2)}
MODELS = {"models.csv": ROWS("model", "cnn", "mlp")}


@pytest.mark.parametrize(
    "side",
    [
        {"error_analysis.json": {"f1": 0.3141, "accuracy": 0.2718}},
        {"slice_analysis/metrics.json": {"f1": 0.3141, "accuracy": 0.2718}},
        {"spread_results.json": {"gap": 0.3141, "overlap": 0.2718}},
        {"timing_results.csv": "model,seconds\nsvm,1.37\nknn,2.91\n"},
        {"best_by_pet.csv": "model,pet,f1\ncnn,cat,0.31\nmlp,dog,0.27\ncnn,fox,0.58\n"},
        {
            "paper/final.json": {
                "cnn": {"accuracy": 0.914, "f1": 0.824},
                "mlp": {"accuracy": 0.635, "f1": 0.547},
            }
        },
        {"files.csv": "name,dice\na.png,0.31\nb.png,0.27\n"},
        {"files.csv": "name,dice\n" + "".join(f"liver_{at},0.{at}7\n" for at in range(40))},
    ],
)
def test_side_files_make_no_runs(tmp_path, side):
    assert names(loaded(tmp_path, MODELS | side)) == ["models/cnn", "models/mlp"]


def test_an_analysis_counts_where_nothing_else_has_results(tmp_path):
    assert names(loaded(tmp_path, {"one/error_analysis.json": GOOD})) == ["one"]


def test_results_of_unknown_meaning_stay_with_their_runs(tmp_path):
    files = TRAINED | {"wide/results.json": {"leak": 0.31}, "deep/results.json": {"leak": 0.27}}
    assert [[*scores(run).values()] for run in loaded(tmp_path, files).runs] == [[0.27], [0.31]]


def test_rows_of_unknown_kind_get_no_group_beside_trainings(tmp_path):
    files = {f"runs/{name}": own for name, own in TRAINED.items()} | {"t.csv": ROWS("site", "north", "south")}
    assert names(loaded(tmp_path, files)) == ["runs/deep", "runs/wide"]


@pytest.mark.parametrize(("name", "count"), [("cv_results.csv", 2), ("svm_cv.csv", 4)])
def test_a_fold_joins_only_its_own_model(tmp_path, name, count):
    assert len(loaded(tmp_path, FOLDS | {name: ROWS("fold", "fold_0", "fold_1")}).runs) == count


@pytest.mark.parametrize(
    ("content", "runs"),
    [
        ("model,f1,with\na,0.1,p\na,0.2,q\nb,0.3,r\n", "a_with-p a_with-q b_with-r"),
        ({"ours": GOOD, "baselines": {"cnn": BAD, "mlp": BAD}}, "cnn mlp ours"),
        (
            {"random": {"cnn": GOOD, "mlp": BAD}, "far": {"cnn": BAD, "mlp": GOOD}},
            "far/cnn far/mlp random/cnn random/mlp",
        ),
        (
            {
                name: {"mean_f1": 0.7, "runs": [{"seed": 1, **GOOD}, {"seed": 2, **BAD}]}
                for name in ("a", "b")
            },
            "a_seed1 a_seed2 b_seed1 b_seed2",
        ),
        (
            "time_cells,span,best_val_loss\n"
            + "".join(f"{a},{b},0.{a}{b}7\n" for a in (2, 4) for b in (3, 5, 9)),
            " ".join(f"time_cells-{a}_span-{b}" for a in (2, 4) for b in (3, 5, 9)),
        ),
        (
            "model,total_timesteps,f1\na,10,0.1\na,20,0.2\nb,10,0.3\n",
            "a_total_timesteps-10 a_total_timesteps-20 b_total_timesteps-10",
        ),
    ],
)
def test_runs_in_other_shapes(tmp_path, content, runs):
    name = "results.csv" if isinstance(content, str) else "results.json"
    assert names(loaded(tmp_path, {name: content})) == runs.split()


def test_nested_loops_are_no_grid(tmp_path):
    text = "lap,tick,loss\n" + "".join(f"{a},{b},0.{a}{b}7\n" for a in range(3) for b in range(8))
    assert names(loaded(tmp_path, {"one/m.csv": text})) == ["one"]


@pytest.mark.parametrize("cell", ["lr=0.1; act=relu", "lr: 0.1, act: relu", "{'lr': 0.1, 'act': 'relu'}"])
def test_settings_in_one_cell(tmp_path, cell):
    text = f'model,f1,choices\na,0.5,"{cell}"\nb,0.6,"{cell.replace("0.1", "0.2")}"\n'
    assert loaded(tmp_path, {"results.csv": text}).runs[0].params == {"lr": 0.1, "act": "relu"}


@pytest.mark.parametrize("units", ["", ",,-,-\n", ",,%,s\n", "(-),(-),(%),(ms)\n", "name,text,[%],min\n"])
@pytest.mark.parametrize("column", ["choices", "best_params"])
def test_a_row_of_units_changes_nothing(tmp_path, units, column):
    rows = "".join(f"{name},lr=0.{at}; depth=4,8{at}.5,1{at}.25\n" for at, name in enumerate("abc", 1))
    runs = loaded(tmp_path, {"results.csv": f"model,{column},f1,latency\n{units}{rows}"}).runs
    assert [(run.name, run.params["lr"], run.problems) for run in runs] == [
        ("a", 0.1, ()),
        ("b", 0.2, ()),
        ("c", 0.3, ()),
    ]


def test_a_first_row_without_results_is_a_run_and_hides_no_settings(tmp_path):
    text = "model,choices,f1\na,default,-\nb,lr=0.1; depth=4,0.51\nc,lr=0.2; depth=4,0.62\n"
    runs = loaded(tmp_path, {"results.csv": text}).runs
    assert [(run.name, run.params.get("lr")) for run in runs] == [("a", None), ("b", 0.1), ("c", 0.2)]


def test_packed_settings_in_json_under_a_comment(tmp_path):
    records = [
        {"model": name, "choices": f"lr=0.{at}; depth=4", "f1": at / 7} for at, name in enumerate("ab", 1)
    ]
    runs = loaded(tmp_path, {"results.json": "// exported\n" + json.dumps(records)}).runs
    assert [run.params for run in runs] == [{"lr": 0.1, "depth": 4}, {"lr": 0.2, "depth": 4}]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("error_analysis.json", '{"accuracy": 0.25, "f1": 0.21}', "analyse results"),
        ("speed.csv", "model,latency_ms\nresnet,12.5\nvgg,31.5\n", "knows none of its results"),
    ],
)
def test_a_notice_says_why_a_side_file_is_left_out(tmp_path, name, text, reason):
    tree = tree_of(tmp_path, {"a/metrics.csv": table(), "b/metrics.csv": table(scale=2), name: text})
    assert [reason in problem.message for problem in tree.problems if problem.source.file == name] == [True]


def test_an_outcome_is_no_setting_of_a_seed(tmp_path):
    content = {"seed_1": GOOD | {"plateaued": True}, "seed_2": BAD | {"plateaued": False}}
    assert [run.params for run in loaded(tmp_path, {"results.json": content}).runs] == [
        {"seed": 1},
        {"seed": 2},
    ]


def test_a_list_of_one_result(tmp_path):
    [run] = loaded(tmp_path, {"a/metrics.json": [{"model": "a", "overall": GOOD}]}).runs
    assert {score.metric: score.value for score in run.scores} == GOOD


def test_results_beside_a_comparison_get_a_notice(tmp_path):
    run = loaded(
        tmp_path, {"results.json": {"models": {"cnn": GOOD, "mlp": BAD}, "probe": {"mrr": 0.3}}}
    ).runs[0]
    assert any("under probe" in problem.message for problem in run.problems)


def test_a_run_that_a_table_repeats_stays_with_its_rivals(tmp_path):
    rows = ROWS("model", "a", "x").replace("0.6352,0.5468", "0.1,0.2") + "y,0.3,0.4\n"
    assert {"a", "b"} <= {
        *names(loaded(tmp_path, {"a/metrics.json": GOOD, "b/metrics.json": BAD, "t.csv": rows}))
    }


def test_a_long_table_has_a_group_for_each_study_and_each_model_once(tmp_path):
    studies = [("parts", "a", "f1"), ("parts", "b", "f1"), ("sizes", "c", "bleu"), ("sizes", "d", "bleu")]
    studies.append(("facts", "e", "gigabytes"))
    rows = [
        f"{study},{name},{own},{metric},0.{ord(name)}\n"
        for study, name, metric in studies
        for own in ("cy", "eu")
    ]
    tree = loaded(tmp_path, {"results.csv": "experiment,config,language,metric,value\n" + "".join(rows)})
    assert names(tree) == ["parts/a", "parts/b", "sizes/c", "sizes/d"]


def test_a_document_of_further_models_with_curves_joins_the_files_beside_it(tmp_path):
    def result(error):
        return {"test": {"RMSE": error, "MAE": error - 9}, "history": {"loss": [3, 2, error / 50]}}

    files = {
        "results/gru_results.json": result(60.123),
        "results/rnn_results.json": result(50.693),
        "results/transformers_results.json": {"PatchTST": result(51.43), "Informer": result(43.41)},
    }
    assert [len(group.runs) for group in loaded(tmp_path, files).groups] == [4]
