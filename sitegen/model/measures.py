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
    **{
        f"{kind} F1": rf"{kind}-(?:averaged?)?[ ]?f1|f1-(?:score)?[ (]*{kind}"
        for kind in ("micro", "weighted")
    },
    "F1": "f1",
    "kappa": "kappa|qwk",
    "MCC": "mcc|matthews",
    "Dice": "m?dice|dsc",
    "IoU": "m?iou|jaccard",
    "R²": "r2|r²",
    **{name: name for name in ("RMSE", "MSE", "MAE", "MAPE", "PSNR", "SSIM", "LPIPS", "nDCG", "MRR")},
    **{name: name for name in ("BLEU", "ROUGE", "METEOR", "WER", "CER")},
}
_ANY = "|".join(f"({re.sub(r'(?<=[a-z1])-', '[-_ ]?', spelling)})" for spelling in _SPELLINGS.values())
_MEASURE = rf"(?i)(?<![a-z])(?:{_ANY})(?![a-z])"
_MAIN = r"\b(?:main|primary|official) (?:evaluation |selection )?(?:metric|measure)\b"
# The primary metric is F1   Main metric considered: F1   F1 (primary metric)   RMSE (…): Primary metric
_CALLED_MAIN = (
    rf"(?im){_MAIN}(?: considered| used)?(?: is|[*_]*:)([^,;.\n]{{1,40}})|([^,;.\n]{{1,60}})[(:] ?{_MAIN}"
)
_OUTWEIGHS = 1000


def mentions(text: str) -> Counter[str]:
    """Return how often a text names each measure. One that it calls its main metric outweighs the rest."""
    counts = _named(text)
    lines = (line for line in text.splitlines() if re.search(_MAIN, line, re.IGNORECASE))
    for found in (found for line in lines for found in re.finditer(_CALLED_MAIN, line)):
        if len(named := _named(found[1] or found[2])) == 1:
            counts.update(dict.fromkeys(named, _OUTWEIGHS))
    return counts


def _named(text: str) -> Counter[str]:
    names = list(_SPELLINGS)
    return Counter(names[(found.lastindex or 0) - 1] for found in re.finditer(_MEASURE, text))


def measure_in(metric: str) -> str:
    """Return AUC for valAUROC or dev_auc_roc, and nothing for a metric of no such measure."""
    return next(iter(_named(re.sub(r"\bm?ap\b", "AP", " ".join(words_of(metric))))), "")
