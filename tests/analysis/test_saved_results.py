"""The ways in which scripts save their final results. Each synthetic folder has one right winner."""

import itertools
import json

import pytest

from tests.analysis.trees import findings, report_of, runs, statuses, summary, table, verdict
from tests.support import write_tree

MODELS = {"svm": 0.8123, "knn": 0.7012, "rf": 0.7534}
UNKNOWN = {"north": 0.8123, "south": 0.7012, "west": 0.7534}
FOLDS = (0.03, -0.02, 0.01, -0.03, 0.01)  # about the mean


def result(value):
    return json.dumps({"accuracy": value})


def report(value):
    rows = [f"{name:>12} {value:.2f} {value:.2f} {value:.2f} 100" for name in ("0", "1", "macro avg")]
    return "\n".join(["  precision    recall  f1-score   support", *rows, f"    accuracy {value:.2f} 200\n"])


def each(models, **kinds):
    """Return the files of each model, whose name stands for the M in their paths."""
    return {path.replace("M", name): text(models[name]) for name in models for path, text in kinds.items()}


def names(folder, files):
    return sorted(run["run"] for run in report_of(write_tree(folder, files))["runs"])


SEVERAL_FILES = {
    "a report": {"r/M_metrics.json": result, "r/M_classification_report.txt": report},
    "the kind first": {"r/metrics_M.json": result, "r/report_M.txt": report},
    "a cross-validation": {
        "r/M_cv.json": lambda value: result(1 - value / 9),
        "r/M_test_report.json": result,
    },
    "checkpoints": {"r/M_best.json": result, "r/M_last.json": lambda value: result(1.5 - value)},
    "folders of checkpoints": {
        "r/M/best/metrics.json": result,
        "r/M/last/metrics.json": lambda _: result(0.9),
    },
    "splits": {"r/M_test_metrics.json": result, "r/M_val_metrics.json": lambda value: result(1.5 - value)},
}


@pytest.mark.parametrize("case", SEVERAL_FILES)
def test_the_result_files_of_one_model_are_one_run(tmp_path, case):
    files = each(MODELS, **SEVERAL_FILES[case])
    assert names(tmp_path, files) == sorted(MODELS)
    said = verdict(tmp_path, files)
    assert said.startswith("svm leads") and "with 0.8123, 0.0589 ahead of rf" in said


def test_a_lone_best_may_be_another_model(tmp_path):
    files = each(MODELS, **{"r/M.json": result}) | {"r/svm_best.json": result(0.9111)}
    assert names(tmp_path, files) == ["knn", "rf", "svm", "svm_best"]


def test_results_with_configs_of_their_own_are_no_test_sets(tmp_path):
    files = each(
        UNKNOWN, **{"r/M.json": result, "r/M_best_params.json": lambda value: json.dumps({"C": value})}
    )
    assert "Against west, north has C 0.8123 (not 0.7534)" in verdict(tmp_path, files)


@pytest.mark.parametrize(
    ("first", "last", "tested"),
    [
        ("r/M_phase1.csv", "r/M_phase2.csv", "r/M_test.json"),
        ("r/M/frozen/history.csv", "r/M/finetune/history.csv", "r/M/test.json"),
    ],
)
def test_a_test_is_of_the_last_stage(tmp_path, first, last, tested):
    kinds = {first: lambda value: table(val_acc=[0.1, 1 - value]), last: lambda _: table(val_acc=[0.3, 0.6])}
    scored = report_of(write_tree(tmp_path, each(UNKNOWN, **kinds, **{tested: result})))["runs"]
    assert len(scored) == 6
    assert {run["run"][-4:] for run in scored if run["scores"]} in ({"ase2"}, {"tune"})
    assert sum(bool(run["scores"]) for run in scored) == 3


@pytest.mark.parametrize("folder", ["results_seed{}", "run_{}"])
def test_a_comparison_that_was_repeated_is_one_group(tmp_path, folder):
    files = {
        f"{folder.format(seed)}/{name}/metrics.json": result(value + noise / 10)
        for name, value in UNKNOWN.items()
        for seed, noise in enumerate(FOLDS, 1)
    }
    (found,) = findings(tmp_path, files, "winner")
    assert found["support"] == "seeds" and found["text"].startswith("north wins")


def by_fold(value, line, header):
    return (
        header
        + "\n"
        + "".join(line.format(at, value + noise / 10) + "\n" for at, noise in enumerate(FOLDS, 1))
    )


ONE_FILE_EACH = {
    "no header": lambda value: f"accuracy,{value}\nf1,0.5\n",
    "a series": lambda value: f",0\naccuracy,{value}\nf1,0.5\n",
    "decimal commas": lambda value: f"accuracy;{value}\nf1;0.5\n".replace(".", ","),
    "a column for each split": lambda value: (
        f"Metric,Train,Test set\naccuracy,{1.7 - value},{value}\nf1,1,0.5\n"
    ),
    "a row for each split": lambda value: f",accuracy,f1\ntrain,{1.7 - value},1\ntest,{value},0.5\n",
    "means": lambda value: f"metric,mean,std\naccuracy,{value},0.01\nf1,0.5,0.02\n",
    "subjects": lambda value: by_fold(value, "{},{}", "subject,accuracy") + "std,0.99\n",
    "images": lambda value: by_fold(value, "{}.png,{}", "image,dice"),
    "cross_validate": lambda value: by_fold(value, "{0},1{1},2{1},{1}", ",fit_time,score_time,test_accuracy"),
    "random states": lambda value: by_fold(value, "{},{}", "Random State,accuracy"),
    "repeats": lambda value: by_fold(value, "{},{}", "run,accuracy"),
    "rows that nothing numbers": lambda value: by_fold(value, "{1},0.5", "test_accuracy,f1"),
}


@pytest.mark.parametrize("case", ONE_FILE_EACH)
def test_a_small_table_for_each_model(tmp_path, case):
    said = verdict(tmp_path, each(UNKNOWN, **{"r/M.csv": ONE_FILE_EACH[case]}))
    assert said.startswith("north") and "0.812" in said and "west" in said


def test_tables_of_other_subjects_are_not_ranked_together(tmp_path):
    files = each(UNKNOWN, **{"r/M.csv": ONE_FILE_EACH["subjects"]})
    files["r/east.csv"] = "subject,accuracy\n1,0.99\n2,0.98\n3,0.97\n"
    assert verdict(tmp_path, files).startswith("north leads on mean_accuracy on 5 subjects")


def test_the_mean_of_classes_gives_way_to_any_other_result(tmp_path):
    files = each(UNKNOWN, **{"r/M.json": result}) | {"r/errors.csv": by_fold(0.9, "c{},{}", "class,accuracy")}
    assert names(tmp_path, files) == sorted(UNKNOWN)


def test_a_few_rows_that_rise_are_a_curve(tmp_path):
    files = each(UNKNOWN, **{"r/M.csv": lambda value: f"val_acc\n0.2\n0.5\n{value}\n0.6\n"})
    assert verdict(tmp_path, files).startswith("north leads on best val_acc with 0.8123")


def rows(header, line):
    lines = [
        line.format(name, at, value + noise / 10)
        for name, value in MODELS.items()
        for at, noise in enumerate(FOLDS)
    ]
    return "\n".join([header, *lines, ""])


ONE_FILE = {
    "subjects": ("r/cmp.csv", rows("model,subject,accuracy", "{},S0{},{}")),
    "repeats of folds": ("r/cmp.csv", rows("model,repeat,fold,accuracy", "{0},0,{1},{2}\n{0},1,{1},{2}1")),
    "agg": ("r/cmp.csv", ",f1,f1\n,mean,std\nmodel,,\nknn,0.7012,0.9\nsvm,0.8123,0.01\nrf,0.7534,0.02\n"),
    "agg by task": (
        "r/cmp.csv",
        ",,f1,f1\n,,mean,std\ndataset,model,,\nx,knn,0.7012,0.9\nx,svm,0.8123,0.01\n",
    ),
    "models by fold": ("r/accuracy.csv", "fold,knn,svm\n1,0.70,0.8113\n2,0.71,0.8133\n3,0.69,0.8123\n"),
    "models by data set": ("r/accuracy.csv", "dataset,knn,svm\niris,0.7,0.8123\nwine,0.6,0.8123\n"),
    "data sets by model": ("r/accuracy.csv", "model,iris,wine\nknn,0.7,0.6\nsvm,0.8123,0.8123\n"),
    "targets": ("r/cmp.csv", "model,target,r2\nknn,a,0.7\nsvm,a,0.8123\nknn,b,0.6\nsvm,b,0.8123\n"),
    "steps of a pipeline": (
        "r/cmp.csv",
        "model,features,f1\nknn,bow,0.7\nsvm,bow,0.6\nknn,tfidf,0.5\nsvm,tfidf,0.8123\n",
    ),
    "means of cross_validate": (
        "r/cv.csv",
        ",fit_time,score_time,test_f1\nknn,1.25,0.5,0.7012 (+/- 0.01)\nsvm,2.5,0.25,0.8123 (+/- 0.01)\n",
    ),
    "packed settings": (
        "r/cmp.csv",
        "model,params,f1\nknn,C=1,0.7\nsvm,C=1,0.6\nknn,C=2,0.5\nsvm,C=2,0.8123\n",
    ),
    "tuned or not": (
        "r/cmp.csv",
        "model,type,f1\nknn,plain,0.7\nsvm,plain,0.6\nknn,tuned,0.5\nsvm,tuned,0.8123\n",
    ),
    "an interval": ("r/cmp.csv", 'model,auc\nknn,"0.7012 [0.65, 0.74]"\nsvm,0.8123 (95% CI 0.78-0.84)\n'),
    "a deviation in brackets": ("r/cmp.csv", "model,auc\nknn,0.7012 (0.02)\nsvm,0.8123 (0.01)\n"),
    "an id": ("r/cmp.csv", "id,method,f1\n1,knn,0.7012\n2,svm,0.8123\n"),
    "a label": ("r/cmp.csv", "label,f1\nknn,0.7012\nsvm,0.8123\n"),
    "where each stopped": ("r/cmp.csv", "net,epoch,f1\nknn,7,0.7012\nsvm,10,0.8123\nmlp,13,0.6\n"),
    "settings first": ("r/cmp.csv", "best,net,f1\n{'k': 3},knn,0.7012\n{'C': 1},svm,0.8123\n"),
    "R squared in Markdown": (
        "r/results.md",
        "| Estimator | R² |\n|--|--|\n| knn | 0.7 |\n| svm | 0.8123 |\n",
    ),
    "perplexity beside speed": ("r/cmp.csv", "model,fps,perplexity\nknn,90.5,0.9\nsvm,30.5,0.8123\n"),
    "a named metric": (
        "r/leaderboard.csv",
        "name,model_type,metric_type,metric_value\n1_knn,knn,auc,0.7012\n2_svm,svm,auc,0.8123\n",
    ),
    "values": ("r/accuracy.json", json.dumps(MODELS)),
    "lists": ("r/cv_f1.json", json.dumps({name: [own + at for at in FOLDS] for name, own in MODELS.items()})),
    "curves": (
        "r/curves.csv",
        table(knn_loss=[2, 1], knn_val_acc=[0, 0.7], svm_loss=[2, 1], svm_val_acc=[0, 0.8123]),
    ),
}


@pytest.mark.parametrize("case", ONE_FILE)
def test_one_file_for_all_models(tmp_path, case):
    found = findings(tmp_path, dict([ONE_FILE[case]]), "winner", "too-close")
    assert found and all(one["text"].startswith("svm") and "0.812" in one["text"] for one in found)


def test_the_results_of_significance_tests_are_no_runs(tmp_path):
    files = runs(svm=[0.1, 0.8], knn=[0.1, 0.7]) | {
        "t/results.csv": "model,t,p_value\nrf,2.1,0.1\nmlp,1.7,0.2\n"
    }
    assert names(tmp_path, files) == ["knn", "svm"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("r/M.log", "M Accuracy: {}\n"),
        ("r/M.json", '{{"M": {{"accuracy": {}}}}}'),
        ("r/M.json", '{{"M_loss": [2, 1.5, 1], "M_val_acc": [0.1, 0.4, {}]}}'),
        ("results/M.yaml", "M_accuracy: {}\n"),
    ],
)
def test_metrics_meet_though_each_is_named_after_its_model(tmp_path, path, text):
    files = {path.replace("M", name): text.replace("M", name).format(own) for name, own in MODELS.items()}
    assert "with 0.8123, 0.0589 ahead of rf" in verdict(tmp_path, files)


def test_a_run_that_measures_two_models_keeps_their_names(tmp_path):
    files = {"vgg/metrics.json": json.dumps({"vgg_acc": 0.9123, "resnet_acc": 0.8123})}
    (run,) = report_of(write_tree(tmp_path, files))["runs"]
    assert {score["metric"] for score in run["scores"]} == {"vgg_acc", "resnet_acc"}


def test_a_history_does_not_take_the_results_of_other_models(tmp_path):
    files = each(MODELS, **{"r/M.json": result}) | {"r/wide_history.csv": table(loss=[2, 1])}
    assert names(tmp_path, files) == ["knn", "rf", "svm", "wide_history"]


@pytest.mark.parametrize("suffix", ["txt", "json", "csv"])
def test_reports_of_other_classes_are_of_another_task(tmp_path, suffix):
    def saved(value, classes):
        rows = dict.fromkeys([*classes, "macro avg"], 50) | {"never": 0}
        if suffix == "json":
            whole = {name: {"f1-score": value, "support": size} for name, size in rows.items()}
            return json.dumps(whole | {"accuracy": value})
        mark = "," if suffix == "csv" else "   "
        lines = [["", "precision", "recall", "f1-score", "support"]]
        lines += [[name, value, value, value, size] for name, size in rows.items()]
        return "".join(mark.join(map(str, line)) + "\n" for line in lines)

    files = {f"r/{name}_report.{suffix}": saved(value, "ab") for name, value in MODELS.items()}
    files[f"r/kinds_report.{suffix}"] = saved(0.9999, "abcde")
    assert verdict(tmp_path, files).startswith("svm_report leads")


def test_a_table_of_further_models_meets_the_results_beside_it(tmp_path):
    files = each(MODELS, **{"r/M.json": result}) | {"r/deep.csv": "model,accuracy\nlstm,0.9012\ncnn,0.6543\n"}
    assert verdict(tmp_path, files).startswith("lstm leads on accuracy with 0.9012, 0.0889 ahead of svm")


def test_a_row_joins_the_run_that_has_its_initials(tmp_path):
    files = each(MODELS, **{"r/M.json": result})
    files["r/speeds.csv"] = "model,f1\nRandom Forest,0.7111\nSupport Vector Machine,0.8222\n"
    assert names(tmp_path, files) == sorted(MODELS)


def test_a_list_for_each_part_is_no_curve(tmp_path):
    files = each(MODELS, **{"r/M.json": lambda own: json.dumps({"per_link_loss": [own] * 12, "rmse": own})})
    assert not any(run["metrics"] for run in report_of(write_tree(tmp_path, files))["runs"])


@pytest.mark.parametrize(
    "text", ["income_loss,size\n0.5,3\n0.25,4\n", "name,income_loss\nridge,0.5\nlinear,0.25\n"]
)
def test_a_table_in_a_folder_of_data_is_no_run(tmp_path, text):
    files = runs(svm=[0.1, 0.8], knn=[0.1, 0.7]) | {"data/firms.csv": text}
    assert names(tmp_path, files) == ["knn", "svm"]


def test_the_summary_of_the_open_graph_benchmark(tmp_path):
    def printed(value):
        return f"Final Test: 9.00\nAll runs:\nHighest Valid: 50.00\n   Final Test: {100 * value:.2f} ± 0.34\n"

    assert verdict(tmp_path, each(UNKNOWN, **{"r/M.txt": printed})).startswith(
        "north leads on Final Test with 81.23"
    )


def test_a_small_spread_is_not_shown_as_none(tmp_path):
    files = {
        f"{name}_seed{at}/r.json": result(own + at / 5000)
        for name, own in [("a", 2.5), ("b", 1.5)]
        for at in (0, 1, 2)
    }
    assert "± 0.0002 over 3 seeds" in verdict(tmp_path, files)


def test_a_metric_keeps_a_name_that_says_more_than_its_model(tmp_path):
    files = {"vgg_wide/metrics.json": json.dumps({"accuracy_using_vgg_wide": 0.9123})}
    (run,) = report_of(write_tree(tmp_path, files))["runs"]
    assert [score["metric"] for score in run["scores"]] == ["accuracy_using_vgg_wide"]


def test_results_that_name_no_split_come_before_the_best_validation(tmp_path):
    kinds = {"M/metrics.json": result, "M/summary.json": lambda own: json.dumps({"best_val_acc": 1.6 - own})}
    assert verdict(tmp_path, each(MODELS, **kinds)).startswith("svm leads on accuracy with 0.8123")


def test_the_candidates_of_a_grid_search_are_named_by_their_settings(tmp_path):
    lines = [f"0.1{at},{depth},\"{{'depth': {depth}}}\",0.8{at}25\n" for at, depth in enumerate((3, 5, 9))]
    files = {"cv_results.csv": "mean_fit_time,param_tree__depth,params,mean_test_score\n" + "".join(lines)}
    assert names(tmp_path, files) == ["depth-3", "depth-5", "depth-9"]


@pytest.mark.parametrize(
    "text",
    [
        "Results of today\n\naccuracy,subject\n0.25,a\n0.75,b\nnan,c\n",
        "Results of today,\n,0\naccuracy,0.5\nf1,#DIV/0!\n",
        "Results of today\n;accuracy;accuracy\n;mean;std\nsvm;0,5;0,01\nknn;oops;0,01\nrf;0,25;0,01\n",
    ],
)
def test_a_cell_with_no_number_is_reported(tmp_path, text):
    report = report_of(write_tree(tmp_path, {"r/results.csv": text}))
    assert 0.5 in [score["value"] for run in report["runs"] for score in run["scores"]]
    assert [problem["code"] for problem in report["problems"]] == ["bad-cell"]


def test_a_report_that_names_its_model_is_an_evaluation_with_no_more_to_say(tmp_path):
    files = {
        f"r/{name}_results.txt": f"Model: {name}\nTest accuracy: {own}\n" for name, own in MODELS.items()
    }
    found = report_of(write_tree(tmp_path, files))
    assert {run["status"] for run in found["runs"]} == {"evaluated"}
    assert "Against" not in verdict(tmp_path, files)


def test_a_search_of_many_settings_numbers_its_candidates(tmp_path):
    grid = itertools.product((3, 5), (0.1, 0.5), (10, 20), ("gini", "entropy"))
    lines = [f"{','.join(map(str, own))},0.8{at:02}5\n" for at, own in enumerate(grid)]
    header = "param_max_depth,param_alpha,param_n_estimators,param_criterion,mean_test_score\n"
    said = summary(tmp_path, {"cv_results.csv": header + "".join(lines)})
    assert "`candidate_16` (0.8155)" in said and "| `max_depth` |" in said


@pytest.mark.parametrize(("last_dummy", "groups"), [(0.5123, 1), (0.3123, 3)])
def test_tables_with_the_same_baseline_are_one_comparison(tmp_path, last_dummy, groups):
    dummies = dict(zip(MODELS, (0.5123, 0.5123, last_dummy), strict=True))
    files = {
        f"r/{name}.csv": f"model,accuracy,f1\n{name},{own},{own - 0.1:.4f}\ndummy,{dummies[name]},0.1234\n"
        for name, own in MODELS.items()
    }
    found = report_of(write_tree(tmp_path, files))
    assert (len(found["groups"]), found["problems"]) == (groups, [])


def test_features_by_their_correlation_are_no_runs(tmp_path):
    files = each(MODELS, **{"r/M.json": result}) | {
        "top.csv": "feature,pearson\nbase_rate,0.9\nno_cache,0.8\n"
    }
    assert names(tmp_path, files) == sorted(MODELS)


def test_classification_and_regression_are_not_ranked_together(tmp_path):
    files = {
        f"{task}/{at}/metrics.json": result(own + at / 100)
        for task, own in [("classification", 0.8123), ("regression", 0.5123)]
        for at in (1, 2)
    }
    assert len(report_of(write_tree(tmp_path, files))["groups"]) == 2


@pytest.mark.parametrize("missing", ["0.000000", "N/A"])
def test_a_row_that_crashed_does_not_win(tmp_path, missing):
    tried = [
        ("0.9979", "keep", "baseline"),
        (missing, "crash", "twice as wide"),
        ("0.9512", "discard", "higher rate"),
    ]
    lines = [f"a1b2c{at}d\t{own}\t44.0\t{status}\t{what}\n" for at, (own, status, what) in enumerate(tried)]
    files = {"results.tsv": "commit\tval_bpb\tmemory_gb\tstatus\tdescription\n" + "".join(lines)}
    assert statuses(tmp_path, files)["twice as wide"] == "failed"
    said = verdict(tmp_path, files)
    assert said.startswith("higher rate leads on val_bpb with 0.9512") and "had reached" not in said


@pytest.mark.parametrize(
    "document",
    [
        lambda own: {"accuracy": {"value": own, "ci_low": 1.2 - own, "ci_high": 0.99}},
        lambda own: {"accuracy": {"point": own, "lower": 1.2 - own, "upper": 0.99}},
        lambda own: {"metrics": [{"name": "accuracy", "value": own}, {"name": "f1", "value": own - 0.01}]},
        lambda own: [{"metric": "accuracy", "value": own}, {"metric": "f1", "value": own - 0.01}],
        lambda own: {"accuracy": {"train": 1.7 - own, "test": own}},
        lambda own: {"cv": {"accuracy": 1.6 - own}, "holdout": {"accuracy": own}},
        lambda own: {"best_val_acc": 1.6 - own, "classification_report": {"accuracy": own}},
        lambda own: {"baseline": {"accuracy": 0.5123}, "model": {"accuracy": own}},
        lambda own: {"majority_baseline": {"accuracy": 0.5123}, "test": {"accuracy": own}},
        lambda own: {"default_threshold": {"accuracy": own / 2}, "tuned_threshold": {"accuracy": own}},
    ],
)
def test_the_shapes_of_one_models_document(tmp_path, document):
    said = verdict(tmp_path, each(MODELS, **{"r/M.json": lambda own: json.dumps(document(own))}))
    assert said.startswith("svm") and "with 0.8123, 0.0589 ahead of rf" in said


def test_a_return_code_is_no_reward(tmp_path):
    files = each(
        MODELS, **{"r/M.json": lambda own: json.dumps({"eval_return_code": 1 - round(own), "mae": own})}
    )
    assert verdict(tmp_path, files).startswith("knn leads on mae")


def test_a_mean_that_lists_its_seeds_is_no_rival(tmp_path):
    rows = 'ours_seed1,0.81\nours_seed2,0.83\nplain_seed1,0.61\nplain_seed2,0.62\n"ours_mean_seed1,2",0.82\n'
    assert verdict(tmp_path, {"results.csv": f"model,f1\n{rows}"}).startswith("ours wins")


def test_one_bare_result_does_not_make_many_named_ones_its_test_sets(tmp_path):
    files = {
        f"results/eval_{name}x.json": json.dumps({"f1": at / 11}) for at, name in enumerate("abcdefghij")
    }
    assert verdict(tmp_path, files | {"results/eval.json": '{"f1": 0.3}'}).startswith("eval_jx leads")


def test_a_folder_of_results_vouches_for_a_file_with_one_among_other_numbers(tmp_path):
    sizes = {"rows": 800, "columns": 12, "kinds": 3}
    files = each(MODELS, **{"results/M.json": lambda own: json.dumps({"accuracy": own} | sizes)})
    assert verdict(tmp_path, files).startswith("svm leads")


@pytest.mark.parametrize(
    ("name", "rows", "groups"),
    [
        ("deep.csv", "cnn,0.91\nlstm,0.85\n", 1),
        ("fancy_results.csv", "fancy_a,0.91\nfancy_b,0.85\n", 1),
        ("plants.csv", "svm,0.91\nlstm,0.85\n", 2),
        ("mnist.csv", "cnn,0.91\nlstm,0.85\n", 2),
    ],
)
def test_like_tables_of_other_models_are_one_comparison(tmp_path, name, rows, groups):
    files = {"r/classic.csv": "model,f1\nsvm,0.81\nknn,0.7\nrf,0.75\n", f"r/{name}": f"model,f1\n{rows}"}
    report = report_of(write_tree(tmp_path, files))
    assert (len(report["runs"]), len(report["groups"])) == (5, groups)
    assert all(run["scores"] for run in report["runs"])


def test_an_eval_result_in_a_file_of_the_test_meets_other_tests(tmp_path):
    files = each(MODELS, **{"r/M/metrics.json": lambda own: json.dumps({"test_acc": own})})
    files["r/bert/test_results.json"] = json.dumps({"eval_accuracy": 0.9123, "epoch": 3})
    assert verdict(tmp_path, files).startswith("bert leads")


@pytest.mark.parametrize(
    ("name", "header", "tried", "winner"),
    [
        ("results.csv", "use_aug", "False True", "use_aug-True"),
        ("results.csv", "pooling", "max mean cls", "pooling-mean"),
        ("results.csv", "max_depth", "3 None 5", "max_depth-None"),
        ("results.csv", "id,stride", "1,2 2,8 3,32 4,128", "stride-8"),
        ("results.csv", "model,loss", "a,ce a,focal b,ce b,focal", "a_loss-focal"),
        ("grid_search.csv", "k", "1 3 5 7", "k-3"),
        ("sweep.csv", "model,window", "cnn,5 cnn,10", "cnn_window-10"),
    ],
)
def test_each_row_of_a_small_search_is_a_run(tmp_path, name, header, tried, winner):
    rows = [f"{own},{0.9123 if at == 1 else 0.6 + at / 100}\n" for at, own in enumerate(tried.split())]
    report = report_of(write_tree(tmp_path, {name: f"{header},val_acc\n" + "".join(rows)}))
    assert len(report["runs"]) == len(rows)
    assert [own["runs"] for own in report["findings"] if own["kind"] == "winner"] == [[winner]]


@pytest.mark.parametrize(("name", "rows"), [("gridworld", 4), ("vector_search", 4), ("ablation_curve", 20)])
def test_a_curve_is_no_search_for_its_files_name(tmp_path, name, rows):
    files = {f"{name}.csv": "t,reward\n" + "".join(f"{n},{n / 50}\n" for n in range(rows))}
    assert len(report_of(write_tree(tmp_path, files))["runs"]) == 1
