import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitegen.model.labels import short_labels
from tests.support import sitegen, write_tree

CASES = [
    {"svm_results": "svm", "random_forest_classification_report": "random_forest", "history_cnn": "cnn"},
    {"svm_results": "svm_results", "svm": "svm", "knn_results": "knn"},
    {"a_seed1": "a_seed1", "a_seed2": "a_seed2", "a_seed1 + a_seed2": "a_seed1 + a_seed2"},
    {"dp8_tp2_pp1_mbs4_ga8_sl2048": "tp2 mbs4", "dp8_tp1_pp1_mbs8_ga8_sl2048": "tp1 mbs8", "base": "base"},
    {"tp1_pp1_mbs4": "tp1_pp1_mbs4", "tp2_pp1_mbs4": "tp2_pp1_mbs4"},
    {"resnet50_lr_1e-3_bs_32_cosine": "lr_1e-3", "resnet50_lr_3e-4_bs_32_cosine": "lr_3e-4"},
    {"mlp,batch_size=32,min_lr=0.001": "batch_size=32", "mlp,batch_size=64,min_lr=0.001": "batch_size=64"},
    {"bert_base_uncased_finetune": "finetune", "bert_base_uncased_finetune_aug": "finetune aug"},
    {"net_m5_imagenet_300e_distill": "distill", "net_m5_imagenet_300e_without_distill": "without_distill"},
    {"ppo_cartpole_small_2026-03-02_10-00-00": "small", "ppo_cartpole_large_2026-03-02_11-30-00": "large"},
    {
        "ppo_cartpole_2026-03-02_10-00": "2026-03-02_10-00",
        "ppo_cartpole_2026-03-02_11-30": "2026-03-02_11-30",
    },
    {"e21a2838-a0f2-46f2-a247-db0021165682": "e21a2838", "d39decb7e183450d87f679fb044c6e66": "d39decb7"},
    {
        "run1-sdpa-prefetch-seq128-lbs160-compile-bf16-without-recorder": "run1 seq128-lbs160",
        "run2-sdpa-prefetch-seq256-lbs240-compile-bf16-without-recorder": "run2 seq256-lbs240",
        "run3-rerun": "run3-rerun",
    },
    {
        "run1-fp8-rowwise-sdpa-prefetch-compile-autotune-bf16": "run1-fp8-rowwise-sdpa",
        "run2-sdpa-prefetch-compile-autotune-bf16-lbs240-seq96": "run2-sdpa lbs240-seq96",
        "run3-eager-fp32-seq128-lbs8": "run3-eager-fp32-seq128-lbs8",
    },
]


@pytest.mark.parametrize("labels", CASES)
def test_long_names_are_labelled_by_what_differs(labels):
    assert short_labels(labels) == labels


@settings(derandomize=True, deadline=None)
@given(st.sets(st.lists(st.sampled_from(["a", "b", "1", "_", "-", " ", "x" * 30]), min_size=1).map("".join)))
def test_two_runs_never_look_the_same(names):
    labels = short_labels(names)
    assert len(set(labels.values())) == len(names)
    assert all(label == name or label not in names for name, label in labels.items())


def test_a_part_stays_if_a_long_name_of_fewer_parts_lacks_it():
    labels = short_labels(
        ["Linear_electricity_336_96", "Linear_electricity_96_96", "Autoformer_electricity_96"]
    )
    assert all(label.startswith(name.partition("_")[0]) for name, label in labels.items())


def test_short_names_lose_the_opening_that_long_ones_lose():
    names = ["variant_custom_label_smoothed", "variant_resnet_fine_tuned", "variant_plain", "baseline"]
    assert [*short_labels(names).values()] == [
        "custom label smoothed",
        "resnet fine tuned",
        "plain",
        "baseline",
    ]


def test_words_that_only_say_what_a_file_is_are_dropped():
    names = ["eval_result_metrics_svm", "eval_result_metrics_tree", "train_losses_cnn"]
    assert list(short_labels(names).values()) == ["svm", "tree", "cnn"]


@pytest.mark.parametrize(
    ("names", "label"),
    [(("version_0", "version_1"), "version_1 lr=0.01"), (("small", "large"), "large")],
)
def test_the_index_shows_the_settings_of_runs_that_have_only_a_number(tmp_path, names, label):
    files = {}
    for group in ("mnist", "cora"):
        for name, lr, optimizer, best in zip(names, (0.1, 0.01), ("sgd", "adam"), (0.7, 0.8), strict=True):
            settings = {"lr": lr, "optimizer": optimizer, "seed": best * 10, "group": group}
            files[f"{group}/{name}/config.json"] = json.dumps(settings)
            files[f"{group}/{name}/metrics.json"] = json.dumps({f"test_{group}_acc": best})
    sitegen("build", write_tree(tmp_path / "tree", files), "-o", tmp_path / "site")
    assert (tmp_path / "site/index.html").read_text().count(f">{label}</text>") == 2
