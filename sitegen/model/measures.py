"""The measures of quality that people write about, whatever their metrics are called in a log."""

from __future__ import annotations

import re
from collections import Counter

from sitegen.model.metrics import words_of

# In each, - stands for any separator or none. Some abbreviations are everyday words in small letters.
_SPELLINGS = {
    "accuracy": "accuracy|acc",
    "average precision": "pr-auc|auc-pr|auprc|average-precision|(?-i:m?AP)",
    "AUC": "roc-auc|auc-roc|auc|auroc",
    "F1": "f1",
    "kappa": "kappa|qwk",
    "MCC": "mcc|matthews",
    "Dice": "m?dice|dsc",
    "IoU": "m?iou|jaccard",
    "R²": "r2|r²",
    **{name: name for name in ("RMSE", "MSE", "MAE", "MAPE", "PSNR", "SSIM", "LPIPS", "nDCG", "MRR")},
    **{name: name for name in ("BLEU", "ROUGE", "METEOR", "WER", "CER")},
}
_ANY = "|".join(f"({re.sub(r'(?<=[a-z])-', '[-_ ]?', spelling)})" for spelling in _SPELLINGS.values())
_MEASURE = rf"(?i)(?<![a-z])(?:{_ANY})(?![a-z])"


def mentions(text: str) -> Counter[str]:
    """Return how often a text names each measure."""
    names = list(_SPELLINGS)
    return Counter(names[(found.lastindex or 0) - 1] for found in re.finditer(_MEASURE, text))


def measure_in(metric: str) -> str:
    """Return AUC for valAUROC or dev_auc_roc, and nothing for a metric of no such measure."""
    return next(iter(mentions(re.sub(r"\bm?ap\b", "AP", " ".join(words_of(metric))))), "")
