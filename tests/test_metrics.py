import pytest

from sitegen.config import Config
from sitegen.model.metrics import HIGHER, LOWER, NO_DIRECTION, Kind, Metrics, metric_named, names_a_metric

METRICS = Metrics(Config())
NAMES = {
    HIGHER: "val_accuracy|Top1 Accuracy|eval_f1|metrics/mAP50-95(B)|episode_reward_mean"
    "|rollout/ep_rew_mean|valAcc|mfu|coco/bbox_mAP"
    "|aAcc|mDice|coco/AP|AP50|val_BinaryF1Score|BinaryAUROC|valacc|val_mean_io_u|rewards/accuracies"
    "|exact_match|val_em|Prec@1|AverageEpRet|eprewmean|val/test_score/gsm8k|HR@10|bbox/AP|trainaccuracy"
    "|test_bacc|eval_winrate|Rank@1|macroF1|val_qwk|SRCC|best_val_acc|best_acc_per_epoch"
    "|neg_mean_squared_error|test_neg_log_loss|neg_f1|val_OA|test_log_likelihood|pass_rate|hits_at_10"
    "|GLEU|sari|eval_rougeL|valid/bleu-detok|valid/translation|tokens_per_sec_per_gpu|Throughput (samples/s)",
    LOWER: "loss|lm loss|val/box_loss|eval_wer|valid/perplexity|val_ppl|valid/ce-mean-words|Correct Test RMSE"
    "|Batch Time|test_class_error|train_loss_bbox|valloss|lossG|sec/step|val_smape"
    "|neg_log_likelihood|neg_loss|minDCF|val_der|AbsRel|fid50k_full"
    "|info_nce_loss|cross_entropy_loss|celoss|bits_per_byte|train/value_loss|top1_err",
    NO_DIRECTION: "lr/pg0|learning_rate|grad_norm|loss scale|reward_std|stalled/chrf|foo|eval_runtime"
    "|memory_gb|rewards/rejected|episode_reward_max|hd_free_memory_tb"
    "|eval_samples_per_second|system/cpu_utilization_percentage|cross_attention|heatmap"
    "|error_reduction|time_to_accuracy|reward_scale|acc_var|standard_error|d_loss|kid|der"
    "|train/entropy_loss|actor/pg_loss|grad_acc|time cost|gloss|MaxReturn"
    "|best_by_f1/Seconds_mean|best_acc_epoch|acc_gap|auc_ci_low|f1_p_value|forget_acc|epochs_to_90_acc|lora_rank_1",
}


@pytest.mark.parametrize(("direction", "names"), NAMES.items())
def test_the_usual_spellings_have_their_direction(direction, names):
    assert [name for name in names.split("|") if METRICS[name].direction != direction] == []


@pytest.mark.parametrize(
    "names",
    [("loss", "val_loss"), ("train/epoch_loss", "validation/epoch_loss"), ("Top1 Accuracy", "Top5 Accuracy")],
)
def test_related_metrics_share_a_chart(names):
    assert len({METRICS[name].family for name in (*names, "val_f1")}) == 2


def test_only_a_rate_of_things_adds_over_ranks():
    names = ["Throughput (samples/s)", "tokens_s", "tokens_s_gpu", "it/s", "loss"]
    assert [METRICS[name].combine for name in names] == ["sum", "sum", "mean", "mean", "mean"]


def test_important_metrics_come_first_and_bookkeeping_last():
    names = ["eval_accuracy", "eval_loss", "loss", "tokens_s", "learning_rate", "foo", "total_flos"]
    assert sorted(set(names), key=lambda name: METRICS[name].order) == names
    assert METRICS["total_flos"].kind is Kind.BOOKKEEPING


def test_an_everyday_word_shows_a_metric_only_beside_a_split():
    names = ["mcc", "kappa", "spearman", "val_error", "lr", "cost", "error", "return", "score"]
    assert list(filter(names_a_metric, names)) == names[:5]


@pytest.mark.parametrize(
    ("name", "unit"), [("Time (min)", "min"), ("val_loss (Min)", ""), ("F1 (macro)", "")]
)
def test_only_a_unit_in_brackets_is_one(name, unit):
    assert metric_named(name).unit == unit
