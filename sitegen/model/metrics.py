"""What a metric's name says about it: its label, unit, better direction, tolerance and place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal

from sitegen.config import Config, MetricRule

HIGHER, LOWER, NO_DIRECTION = 1, -1, 0
Split = Literal["train", "valid", "test", ""]


class Kind(IntEnum):
    """In the order in which charts are shown."""

    QUALITY = 0
    LOSS = 1
    THROUGHPUT = 2
    EFFICIENCY = 3
    TIME = 4
    MEMORY = 5
    OPTIMISER = 6
    OTHER = 7
    BOOKKEEPING = 8


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    kind: Kind = Kind.OTHER
    direction: int = NO_DIRECTION
    unit: str = ""
    split: Split = ""
    family: str = ""  # metrics of one family share a chart: training and validation loss, top-1 and top-5
    tolerance: float = 0.005
    tolerance_is_relative: bool = True
    is_per_cent: bool = False  # the tolerance is, and some scripts log a fraction
    combine: Literal["sum", "mean"] = "mean"  # across ranks
    importance: tuple[int, ...] = ()  # among metrics of one kind, the least comes first

    def tolerance_at(self, value: float) -> float:
        """Return the largest difference from `value` that means nothing."""
        if self.tolerance_is_relative:
            return self.tolerance * abs(value)
        return self.tolerance / 100 if self.is_per_cent and abs(value) <= 1 else self.tolerance

    @property
    def has_own_label(self) -> bool:
        """Whether it has a label in plain words, and not just the name that it was logged under."""
        return self.label == _LABELS.get(self.name, ("",))[0]

    @property
    def label_in_sentence(self) -> str:
        is_word = self.has_own_label and self.label[1:4].islower() and self.label[0].isupper()
        return self.label[0].lower() + self.label[1:] if is_word else self.label

    @property
    def order(self) -> tuple[Kind, bool, tuple[int, ...], str]:
        return self.kind, self.split not in ("valid", "test"), self.importance, self.name

    @property
    def is_speed(self) -> bool:
        """Whether it is a speed, whose first steps are a warm-up and whose best point is luck."""
        return self.kind in (Kind.THROUGHPUT, Kind.EFFICIENCY, Kind.TIME)


_PER_SECOND = r"(?:per_)?(?:s|secs?|seconds?)"
_THINGS = r"(?:tokens?|toks?|words|samples?|images?|imgs?|examples|sentences|frames|sequences|seqs)"
_HELD_OUT = r"^(?:val|valid|validation|test|eval|dev)_"  # after it, even a short word names a metric
_LEARNING_RATE = r"lr\d?|learning_rate|learningrate"
LEARNING_RATE = re.compile(rf"(?i)(?<![a-z])(?:{_LEARNING_RATE})(?![a-z])")
# Unlike a loss per token, it can be compared across tokenizers, which is why people log it.
BITS_PER_UNIT = re.compile(r"bp[bcd]|bits_per_(?:byte|char|dim)")
PERPLEXITY = re.compile("ppl|perplexity", re.IGNORECASE)
# Logged from 0 to 1, or to 100.
SHARE = re.compile("acc(?!um|ount|el|ept|ess)|f1|iou|auc|dice|top|precision|recall", re.IGNORECASE)
TRADED_OFF = re.compile("precision|recall|sensitivity|specificity", re.IGNORECASE)  # against each other
# Measured beside the result, and best in a model that has learnt nothing and knows it
CALIBRATION = re.compile(r"(?<![a-z])(?:ece|brier)(?![a-z])", re.IGNORECASE)
REWARD = re.compile("reward|return", re.IGNORECASE)
# episode_reward, rollout/ep_rew_mean; but not a share's return, nor the rewards of preference tuning
EPISODE_REWARD = re.compile(r"(?<![a-z])ep(?:isod(?:e|ic))?[_ ]?(?:rew|return)", re.IGNORECASE)
# Drift (lower is better)   Novelty ↑
_STATED_DIRECTION = re.compile(
    r"(?i)(?P<lower>↓|(?:lower|smaller)\W(?:is\W|=\W)?better)|↑|higher\W(?:is\W|=\W)?better"
)
_WITH_SPREAD = re.compile(r"(?i)(?:±|\+/?-) ?(?:std|sd)\b")  # Accuracy (mean ± std) holds the mean
# Patterns match whole words of a name, joined by "_". The first that matches decides, and within a
# kind the earlier is the more important.
_RULES: list[tuple[str, Kind, int]] = [
    # Counts, clocks and settings that are logged along with the metrics.
    (
        r"^(?:stalled|system|sys|timers|metadata|info(?!_nce))_.*|.*_stalled$|^train_(?:sentences|labels|interval_s)$"
        r"|^(?:train_|trainer_|best_|total_|last_|time_|current_)?(?:epochs?|(?:time)?steps?|global_step|iter|iterations?|time)$"
        r"|^(?:percentage|(?:elapsed|remaining)_time)$|hd_(?:total|used|free)|preparation_time|time_elapsed"
        r"|runtime|timestamp|flos|^train_train_|hp_metric|loss_scale|batch_size|(?:skipped|nan)_iterations"
        r"|(?:return|exit|error|status)_code"
        r"|eta|pid|consumed|grad(?:ient)?_acc[a-z]*|(?:n|num|total|trainable)_param(?:eter)?s|n_updates"
        r"|time_total_s|time_this_iter_s|timesteps_(?:total|this_iter)|since_restore|tokens_seen|vs_iterations"
        rf"|(?:eval|test|train|predict)_(?:samples|steps)_per_second|^(?:total_|num_|n_){_THINGS}$",
        Kind.BOOKKEEPING,
        NO_DIRECTION,
    ),
    (_LEARNING_RATE, Kind.OPTIMISER, NO_DIRECTION),
    (r"gnorm|grad_norm|gradient_norm|momentum|weight_decay", Kind.OPTIMISER, NO_DIRECTION),
    (
        r"std|std?dev|stderr|iqr|variance|(?:loss|reward|mse)_(?:weight|coef|scale|type|lambda)"
        r"|kwargs|error_type|count|thresholds?|(?:thr|thresh?)$|patience|no_improve[a-z]*|rounds_to|epoch_of",
        Kind.OTHER,
        NO_DIRECTION,
    ),
    (
        r"standard_(?:err(?:or)?|dev(?:iation)?)|^se_(?!res|net)[a-z]+|(?:api|token|estimated)_cost|cost_(?:usd|eur|dollars)",
        Kind.OTHER,
        NO_DIRECTION,
    ),
    # A run is judged by its mean reward, and DPO by the margin between two answers.
    (
        r"(?:rewards?|returns?)_(?:min|max|chosen|rejected)|non_score_reward|(?:min|max)_(?:\w+_)?(?:reward|return)",
        Kind.OTHER,
        NO_DIRECTION,
    ),
    # A discriminator that is always right is no success, and a backdoor that works is one only to some.
    (r"(?:backdoor|poison|trigger)(?:ed)?_acc[a-z]*", Kind.OTHER, NO_DIRECTION),
    (r"(?:d|disc|discriminator)_(?:real_|fake_)?acc[a-z]*", Kind.OTHER, NO_DIRECTION),
    # Detectron2 logs these of each training batch, which is mostly background.
    (r"(?:fast|mask)_rcnn_(?:\w+_)?accuracy", Kind.OTHER, NO_DIRECTION),
    # These losses of reinforcement learning wander, and say nothing of how good a policy is.
    (
        r"(?:entropy|policy|policy_gradient|pg|actor|ent_coef)_loss(?<!cross_entropy_loss)",
        Kind.OTHER,
        NO_DIRECTION,
    ),
    (
        rf"{_THINGS}_{_PER_SECOND}_(?:per_)?(?:gpu|device)|{_THINGS}_per_gpu_{_PER_SECOND}|tgs",
        Kind.THROUGHPUT,
        HIGHER,
    ),
    (r"mfu|hfu|tflops?|flops_per_gpu", Kind.EFFICIENCY, HIGHER),
    (rf"{_THINGS}_{_PER_SECOND}|throughput|tps|wps|fps", Kind.THROUGHPUT, HIGHER),
    (rf"(?:it|iters?|iterations|steps|batches)_{_PER_SECOND}", Kind.THROUGHPUT, HIGHER),
    (r"memory|mem|vram|gpu_[mg]i?b", Kind.MEMORY, NO_DIRECTION),
    (r"(?:batch|step|iter|iteration|epoch)_time|time_per_(?:iteration|step|batch)|latency", Kind.TIME, LOWER),
    (
        r"(?:ms|secs?|seconds)_(?:per_)?(?:step|iter|batch)|time_per_epoch|step_timing|ttft|tpot",
        Kind.TIME,
        LOWER,
    ),
    # Other things that stand beside a metric's name: best_by_f1/seconds, best_acc_epoch, acc_gap
    (
        r"time_cost|cost_time|(?:seconds|minutes|hours|gap|delta|δ|diff|drop|reduction|increase|degradation|(?<=acc_)var|ci(?:95)?|sem|sd|p_?value|support)"
        r"(?:_(?:mean|low|lower|high|upper))?$|^best_.*(?<!per)_(?:epoch|step|iter)$|(?:epochs?|steps?|time)_to|forget|self_bleu|^(?:δ|delta)"
        r"|^(?!.*loss|metrics_)(?:.*_)?p$|(?:pval|imp|improvement|lower|upper)$|^rank_(?!\d|ic|loss).*|(?:daily|monthly|log|excess)_returns?|return_on",
        Kind.OTHER,
        NO_DIRECTION,
    ),
    (BITS_PER_UNIT.pattern, Kind.LOSS, LOWER),
    # scikit-learn turns errors round, so that more is better.
    (r"neg_(?:(?:root_)?(?:mean|median)_\w+_error|r?mse|mae|log_loss|brier_score)", Kind.QUALITY, HIGHER),
    (
        r"(?!gloss)[a-z]*loss\d?|losses|b?ce|cross_entropy|crossentropy|xent|nll|neg(?:ative)?_log_?likelihood|p[eé]rdida|perda|perte|verlust|потери|손실|损失",
        Kind.LOSS,
        LOWER,
    ),
    (r"cost", Kind.LOSS, LOWER),  # beside a loss, it is of time or money
    (r"perplexity|ppl", Kind.LOSS, LOWER),
    (r"chrf\d?", Kind.QUALITY, HIGHER),
    (r"(?:sacre|sp)?bleu\d?", Kind.QUALITY, HIGHER),
    (r"comet\d*|bleurt|gleu|sari|meteor|rouge\w*|bert_?score|cider", Kind.QUALITY, HIGHER),
    (
        r"map_?50_95|map_?0_5_0_95|(?:bbox|segm)_m?ap$|coco_eval_(?:bbox|masks|keypoints)_0$",
        Kind.QUALITY,
        HIGHER,
    ),
    (r"n?dcg\d*|psnr|hota", Kind.QUALITY, HIGHER),
    (
        r"m?ap\d*|(?:m|mean)?iou|io_u|jaccard|m?dices?|ious|dsc|mrr\d*|recip_rank|inverse_harmonic_mean_rank|(?:hits?|hr|hit_ratio|hit_rate)_(?:at_)?\d+|^(?:(?:val|test|eval)_)?r_(?:1|5|10|20|50)$",
        Kind.QUALITY,
        HIGHER,
    ),
    (
        r"wer|cer|ter|fid(?:\d+k)?|lpips|eer|hd95|hausdorff|chamfer|mpjpe|epe|abs_?rel|(?:min)?[af]de|crps"
        rf"|min_?dcf|fvd|niqe|brisque|assd|silog|rmsd|edit_distance|{_HELD_OUT}(?:der|kid|fad|mcd|nme|per)$|^per$",
        Kind.QUALITY,
        LOWER,
    ),
    (r"del(?:etion)?_auc|auc_del(?:etion)?|e?aurc", Kind.QUALITY, LOWER),
    (r"n?rmse\d?|rmsle|root_mean_squared_error", Kind.QUALITY, LOWER),
    (r"n?mse\d?|msle|mean_squared_error", Kind.QUALITY, LOWER),
    (
        r"mae\d?|medae|mase|[sw]?mape|wape|absolute_(?:percentage_)?error|(?:top_?\d|^(?:val|valid|test|eval|dev))_err(?:or)?",
        Kind.QUALITY,
        LOWER,
    ),
    (
        r"[a-z]*accura[a-z]+\d?|(?:[abmw]|bal)?accs?\d?|(?<!in_)top_?\d|prec_?[15]|exact_match|em|pass_(?:at_)?\d+"
        r"|^(?:(?:val|test|eval)_)?rank_?(?:1|5|10)$|uar|[lu]as|pckh?"
        r"|acur[aá]cia|exactitud|akurasi|genauigkeit|doğruluk|точность|정확도|准确率",
        Kind.QUALITY,
        HIGHER,
    ),
    (
        r"(?:macro|micro|weighted|[mw])?f1|m?f[12]?_?(?:score|measure)|(?:roc|pr)?auc(?:roc|pr|s)?|aurocs?|auprc?|f1s"
        r"|f_?beta|(?:[se]|wf)_?measure|ents_f|cats_score|^(?:val|valid|test|eval|dev)_f(?:[25]|0_?5)$|r[2²]|r_squared|c_index",
        Kind.QUALITY,
        HIGHER,
    ),
    (
        r"mcc|matthews|kappas?|qwk|pearsonr?|spearmanr?|plcc|sro?cc|(?:ms)?ssim|pesq|stoi|si_?s[dn]ri?|nmi|ari"
        r"|silhouette|mota|idf1|sharpe|sortino|rank_ic|faithfulness|answer_(?:relevanc[ey]|correctness)"
        r"|g_?mean|hmean|panoptic_quality|utmos|estoi|vmaf|inception_score|clip_?score|kendall|cindex|v_measure|npmi"
        r"|^aa$|^(?:topic_)?coherence(?:_(?:score|cv|c_v))?$"
        rf"|lwlrap|aupro|jga|{_HELD_OUT}(?:pq|nds|oa|spl|mos|sdr|ccc|nse|kge|corr|correlation|success)$",
        Kind.QUALITY,
        HIGHER,
    ),
    (r"log_?likelihood|loglik", Kind.QUALITY, HIGHER),
    (r"error|err\d?", Kind.QUALITY, LOWER),  # of anything, and so seldom the main result
    (
        r"battle_won|(?:win|success|pass|solve|resolve)_?rate|(?:d4rl|normali[sz]ed)_score",
        Kind.QUALITY,
        HIGHER,
    ),
    (
        r"(?:rewards?|returns?|rew)_mean|(?:mean|avg|average)_(?:\w+_)?(?:reward|return|epret)|eprewmean",
        Kind.QUALITY,
        HIGHER,
    ),
    (
        r"rewards?|returns?|rew|episode_score|^(?:val|mean)_test_score|^score_(?:test|val)$|^critic_score_mean"
        r"|^best_cv_score$",  # of a search, as MLflow logs it for scikit-learn
        Kind.QUALITY,
        HIGHER,
    ),
    (r"pr[eé]cisi[oó]n|precis[aã]o|recall|sensitivity|specificity|tpr", Kind.QUALITY, HIGHER),
    (r"ece|brier|fpr\d*", Kind.QUALITY, LOWER),
    (r"^valid_(?:translation|valid_script)$", Kind.QUALITY, HIGHER),  # the output of a Marian user's script
]
_PATTERNS = [re.compile(rf"(?:^|_)(?:{pattern})(?:_|$)") for pattern, _, _ in _RULES]
_MEASURES = "|".join(pattern for pattern, _, direction in _RULES if direction)
_ANY_METRIC = re.compile(rf"(?:^|_)(?:{_MEASURES}|{_LEARNING_RATE}|entropy|elbo)(?:_|$)")
# Data sets have such columns too, so these show a metric only beside a split, as in val_error.
_EVERYDAY_WORDS = frozenset(
    {"cost", "error", "err", "return", "returns", "ce", "aa", "ap", "em", "ter", "fps"}
)
OVER_ALL = frozenset({"mean", "avg", "average", "macro", "overall", "all", "total"})
FOREIGN_SPLITS: dict[str, Split] = {
    **dict.fromkeys(
        ("entrenamiento", "treino", "treinamento", "entraînement", "обучение", "训练", "训练集"), "train"
    ),
    **dict.fromkeys(("validación", "validacion", "validação", "validacao", "validasi", "валидация"), "valid"),
    **dict.fromkeys(("验证", "验证集"), "valid"),
    **dict.fromkeys(("prueba", "teste", "тест", "测试", "测试集"), "test"),
}
SPLITS: dict[str, Split] = {
    **FOREIGN_SPLITS,
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validations", "eval", "evaluation", "dev"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# A rate for one GPU, or of steps that all ranks take together, does not add up over ranks.
_SHARED_RATE = re.compile(
    r"gpu|device|tgs|^(?:throughput_)?tps$|(?:^|_)(?:it|iters?|iterations|steps|batches)_"
)
_LABELS = {
    "bleu": ("BLEU", ""),
    "chrf": ("chrF", ""),
    "comet": ("COMET", ""),
    "ter": ("TER", ""),
    "train/cost": ("Training cost", ""),
    "train/words_per_s": ("Training speed", "words/s"),
    "train/gnorm": ("Gradient norm", ""),
    "train/lr": ("Learning rate", ""),
    "train/sentences": ("Sentences in epoch", ""),
    "train/interval_s": ("Time between log lines", "s"),
    "train/labels": ("Labels seen", ""),
    "valid/bleu": ("Validation BLEU", ""),
    "valid/bleu-detok": ("Validation BLEU (detokenised)", ""),
    "valid/chrf": ("Validation chrF", ""),
    "valid/perplexity": ("Validation perplexity", ""),
    "valid/cross-entropy": ("Validation cross-entropy", ""),
    "valid/ce-mean-words": ("Validation cross-entropy per word", ""),
    "test_coco_eval_bbox.0": ("Box AP", ""),  # DETR and its successors log COCO's summary as a list
    "test_coco_eval_masks.0": ("Mask AP", ""),
    "tokens_s": ("Throughput", "tokens/s"),
    "tokens_s_gpu": ("Throughput per GPU", "tokens/s/GPU"),
    "tps": ("Throughput per GPU", "tokens/s/GPU"),
    "mfu": ("MFU", "%"),
    "memory_gb": ("Memory", "GB"),
}
_SHORT_SPLITS: dict[str, Split] = {"tr": "train", "trn": "train", "te": "test", "tst": "test"}
_SHORT_SPLITS |= {"va": "valid", "vld": "valid", "vali": "valid"}
# At the end of a name, tr and te may be Turkish and Telugu.
_SHORT_SPLIT = re.compile(r"^(?:tr|te)(?=_)|(?<![^_])(?:trn|tst|va|vld|vali)(?![^_])")
_CROSS_VALIDATED = frozenset({"cv", "oof"})  # speech recipes also call their validation set cv
_GAME_SCORE = re.compile(r"(?:(?:avg|average|mean|moving|running|episode|total)_)*scores?(?:_(?:avg|mean))?")
_OF_A_DISCRIMINATOR = re.compile(r"(?:^|_)(?:(?:d|disc?|discriminator)_loss|loss_d)(?:_|$)")
# top5, acc@10 and BLEU-1; nDCG at any cutoff but 10; XGBoost's first set, which may be the training's;
# the first of several stages; the error rate of characters; an auxiliary head;
# and some that their field does not report
_SECOND_CHOICE = re.compile(
    r"(?:(?:top|acc|accuracy|prec)_?(?:[2-9]|\d\d)|bleu_?[123]|ndcg_(?:at_|cut_)?(?!10(?:_|$))\d+|^valid(?:ation)?_0"
    r"|(?:phase|stage)_?[01]|^(?:frozen|head|warmup|pretrain)|(?<![^_])(?:cer|coarse|aux|aa$)"
    r"|(?:cosine|dot|euclidean|manhattan)_pearson|(?:opt|pess)imistic|(?:head|tail)_realistic|hits_at_[135])(?:_|$)"
)
# Throughput (samples/s); but (Max) or (test) says which value it is, and (min) is minutes
_NO_UNIT = r"(?:Min|(?i:max|mean|avg|best|last|macro|weighted|test|val|train))\b"
_UNIT = re.compile(rf"(.+?) [(\[](?!{_NO_UNIT})([^()\[\]]{{1,20}})[)\]]")

# valAcc, BinaryAUROC, F1Score, valloss; but not chrF or mAP
_WORD_JOINT = re.compile(
    r"(?<=[a-z]{2}|[A-Z]\d)(?=[A-Z][a-z])|(?<=[a-z]{4})(?=[A-Z])|(?:(?<=val)|(?<=test)|(?<=train))(?=loss|acc)"
    r"|(?=(?:损失|准确率|值|分数)(?![\u4e00-\u9fff]))"  # Chinese has no spaces
)


def words_of(name: str) -> list[str]:
    return list(_words_of(name[:300]))


@lru_cache(maxsize=4096)
def _words_of(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", _WORD_JOINT.sub(" ", name).lower()))


def plain_words(name: str) -> list[str]:
    """Return the words of a name, less those that say which split it was measured on."""
    return [word for word in words_of(name) if word not in SPLITS]


def measure_of(name: str) -> tuple[str, ...]:
    """Return what val_acc and test_accuracy have in common."""
    return tuple(plain_words(name.lower().replace("accuracy", "acc")))


@lru_cache(maxsize=4096)
def names_a_metric(name: str) -> bool:
    """Return whether a column, key or file of this name shows that training was measured."""
    words = words_of(name)
    if SPLITS.keys().isdisjoint(words):
        words = [word for word in words if word not in _EVERYDAY_WORDS]
    return _ANY_METRIC.search("_".join(words)) is not None


def metric_of_file(stem: str) -> str:
    """Return the one metric that a file is named after, if any: val_acc for models_val_acc."""
    words = words_of(stem)
    own = [word for word in words if word in SPLITS or names_a_metric(word)]
    return "_".join(own) if sum(map(names_a_metric, words)) == 1 else ""


def scores_of_episodes(names: Iterable[str]) -> dict[str, int]:
    """Return the direction of the metrics that, when counted by episode, are a game's points."""
    return {name: HIGHER for name in names if _GAME_SCORE.fullmatch("_".join(plain_words(name)))}


class Metrics(dict[str, Metric]):
    """The table of metrics under one config. It answers for any name."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._config = config
        self._rules = config.metrics
        self._declared: Mapping[str, int] = {}

    def with_declared(self, directions: Iterable[Mapping[str, int]]) -> Metrics:
        """Return the table with the directions that tools declare. They outrank names, but not the config.

        A metric that two of them disagree on has no direction.
        """
        declared: dict[str, int] = {}
        for name, direction in (pair for stated in directions for pair in stated.items()):
            declared[name] = direction if declared.get(name, direction) == direction else NO_DIRECTION
        if declared == self._declared:
            return self
        metrics = Metrics(self._config)
        metrics._declared = declared
        return metrics

    def __missing__(self, name: str) -> Metric:
        metric = metric_named(name)
        if name in self._declared:
            metric = _directed(metric, self._declared[name])
        for glob, rule in self._rules.items():
            if name == glob or fnmatchcase(name, glob):
                metric = _ruled(metric, rule)
        self[name] = metric
        return metric


@lru_cache(maxsize=4096)
def metric_named(name: str) -> Metric:
    """Return what the name alone says, before any rule of the user's or of a tool."""
    bare = _WITH_SPREAD.sub("", name[:300])
    words, plain = words_of(bare), plain_words(bare)
    joined = "_".join(words)
    rule = next((number for number, pattern in enumerate(_PATTERNS) if pattern.search(joined)), None)
    _, kind, direction = ("", Kind.OTHER, NO_DIRECTION) if rule is None else _RULES[rule]
    direction *= not _OF_A_DISCRIMINATOR.search(joined)  # it is a loss, but a low one is no success
    with_unit = _UNIT.fullmatch(name[:300])
    label, unit = _LABELS.get(name) or (with_unit.groups() if with_unit else (name, ""))
    split: Split = next((SPLITS[word] for word in words if word in SPLITS), "")
    own = next((SPLITS[word] for word in words_of(name.rpartition("/")[2]) if word in SPLITS), split)
    split = own if "train" in (own, split) else split  # train/val_acc, eval/train_loss
    if words[:1] in (["metrics"], ["v"]) and kind is Kind.QUALITY:
        split = split or "valid"  # as Ultralytics names its validation results, and some write v_acc
    if kind in (Kind.QUALITY, Kind.LOSS) and not split and (short := _SHORT_SPLIT.search(joined)):
        split, plain = _SHORT_SPLITS[short[0]], [word for word in plain if word != short[0]]
    if words[:1] in (["predict"], ["holdout"], ["heldout"]) and kind in (Kind.QUALITY, Kind.LOSS):
        split = split or "test"  # the first is what Hugging Face's examples call their test
    if _CROSS_VALIDATED.intersection(words[:2]) and kind in (Kind.QUALITY, Kind.LOSS) and not split:
        split, plain = "valid", [word for word in plain if word not in _CROSS_VALIDATED]
    family = re.sub(r"top_?\d+|(?<=acc)_?\d|pg\d+|allocated|reserved", "", "_".join(plain)) or name
    # The whole comes before its parts: mean_dice before dice_liver. Beside masks or poses, boxes come second.
    parts, is_second = sum(word not in OVER_ALL for word in plain), bool(_SECOND_CHOICE.search(joined))
    importance = rule or 0, is_second, parts, name.endswith("(B)"), len(plain)
    metric = Metric(name, label, kind, direction, unit, split, family, importance=importance)
    if stated := _STATED_DIRECTION.search(name):
        metric = _directed(metric, LOWER if stated["lower"] else HIGHER)
        metric = replace(metric, unit="") if _STATED_DIRECTION.search(unit) else metric
    if kind is Kind.QUALITY and re.search("bleu(?!rt)|chrf", joined):
        return replace(metric, tolerance=0.3, tolerance_is_relative=False, is_per_cent=True)
    if kind is Kind.THROUGHPUT and not _SHARED_RATE.search(joined):
        metric = replace(metric, combine="sum")
    return replace(metric, tolerance=0.02) if metric.is_speed else metric


def _directed(metric: Metric, direction: int) -> Metric:
    is_promoted = direction and metric.kind in (Kind.OTHER, Kind.BOOKKEEPING)
    return replace(metric, direction=direction, kind=Kind.QUALITY if is_promoted else metric.kind)


def _ruled(metric: Metric, rule: MetricRule) -> Metric:
    if rule.direction is not None:
        metric = _directed(metric, {"higher": HIGHER, "lower": LOWER, "none": NO_DIRECTION}[rule.direction])
    if isinstance(rule.tolerance, str):
        metric = replace(metric, tolerance=float(rule.tolerance[:-1]) / 100, tolerance_is_relative=True)
    elif rule.tolerance is not None:
        metric = replace(metric, tolerance=rule.tolerance, tolerance_is_relative=False, is_per_cent=False)
    unit = metric.unit if rule.unit is None else rule.unit
    return replace(
        metric, label=rule.label or metric.label, unit=unit, combine=rule.combine or metric.combine
    )
