"""Brings the many ways to print a number with its name down to one: `name: #`.

The patterns match skeletons, where # stands for any number and § for a whole one.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from sitegen.readers.printed import words
from sitegen.readers.printed.skeleton import marked

# A logger's own words end at the level: [valid][INFO] -    d2.utils.events INFO:    (Runner pid=12)
_LOGGER = marked(
    r"^.{0,100}?\b(?:INFO|DEBUG|NOTICE|CRITICAL|[Ii]nfo(?=[\]:]))\b(?::[\w.]++:)?|^\([^()]{0,60}pid=[^()]*+\)"
    r"|^.{0,100}?\bWARNING\b(?::[\w.]++:)?(?=\W{0,8}(?i:epoch|step|iter|train|val|test))"
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ORIGIN = marked(
    # train.py:120]   (main.py 226):   [rank3]:   fairseq.trainer |
    r"(?<![\w./-])(?:[\w./-]|#){1,100}?\.(?:py|cc|cpp)\b(?:[:,\[ ]{1,2}(?:line:? ?)?#(?=[\]):]| -))?"
    r"|\[(?i:rank|default|gpu) ?#\]|^[\s|:-]*+[a-z_]++(?:\.[a-z_]++)++(?= ?[-|:\]] [^#])"
    # Mon Mar 2 10:00:00 UTC 2026   02-Mar-26   I0302 10:00:00.1 4242
    rf"|\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?{_MONTH}[ -]§(?:,? §)?(?:\t(?:[A-Z]{{3,4}} )?§(?![/#]))?"
    rf"|(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?§[ /-]{_MONTH}[ /-]§|^[IWE]§?\t§?"
)
_CHINESE = {
    "训练": "train",
    "验证": "val",
    "测试": "test",
    "损失": "loss",
    "学习率": "lr",
    "最佳": "best",
    "轮次": "epoch",
    **dict.fromkeys(("准确率", "正确率"), "accuracy"),
}
_SIGNS = str.maketrans("：，；（）【】│┃", ":,;()[]||")  # noqa: RUF001
_SPLIT = "(?:train|val|valid|validation|dev|test|eval)"


def _paired(found: re.Match[str]) -> str:
    """Return `train loss: #, val loss: #` for `train/val loss: #/#`."""
    before, names, after, values = found[1] or "", found[2].split("/"), found[3] or "", found[4].split("/")
    if len(names) != len(values):
        return found[0]
    pairs = zip(names, values, strict=True)
    return ", ".join(f"{before.rstrip(' ([')} {name}{after}: {value.strip()}" for name, value in pairs)


_RULES: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    # 第3轮 训练集损失: 0.5
    (r"第\s?(§)\s?[轮次]", r" epoch \1, "),
    (rf"({'|'.join(_CHINESE)})[集值]?(?:上?的)?", lambda found: f" {_CHINESE[found[1]]} "),
    # Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.371
    (r"Average Precision\s\(AP\) @\[ IoU=#:#\s\| area=\s?all \| maxDets=\s?# \] = (#)", r"val_mAP=\1"),
    (r"Average \w++\s\(A[PR]\) @\[.*|\w{1,20}_copypaste:(?: #)++", ""),
    (
        r"(?<![^\s=:(])[^\s=:(]{1,300}?\.(?:pth?|ckpt|h§|hdf§|keras|pkl|bin|tar|safetensors|png|jpg|log|txt|csv|json|gz)(?!\w)",
        "\t",
    ),
    # tensor(0.52, device='cuda:0')   np.float32(0.52)   lr: [0.001]
    (
        r"(?:tensor|array|tf\.Tensor|(?:np\.)?float#)\(\[?(#)\.?\]?(?:,[^()]{0,80}+(?:\(\)[^()]{0,40}+)?)?\)",
        r"\1",
    ),
    (r"(?<=[:=]) ?\['?(#)\.?'?\]", r" \1"),
    (r"(?<=\w)(?:_§)?'s ", " "),  # valid_1's auc
    (
        r"(?i)[(\[*](?:new )?best!?[)\]*]|\beta[: ]\s?(?:# days?,|(?:#[dhms]? ?)++)?",
        "\t",
    ),  # (best)   eta: 1h 2m
    (r"""["'`*]|\(%\)|\[%\]""", ""),
    (r"(?i)(?<=\w|§) ?\((macro|micro|weighted)\)(?=\s?[:=])", r"_\1"),  # F1 (macro): 0.46
    (r"fit progress: \((§), (#), (\{.*\}).*", r"round \1, \3, eval loss: \2"),  # Flower
    (r"(?<=#) ?\[(m?s|sec)\]", r"\1"),
    (r"^\|\s?([^#|]*+(?:#[^#|]*+)?)\|\s?(#)\s?\|$", r"\1: \2"),  # |    ep_rew_mean  | 21.5  |
    (r"(?<=[\w)])\s++(?=[:=])", ""),
    (r"(?i)\b(top|rank|bleu|rouge|hits?|recall|pass)[ -](?=§\s?(?:[:=]|[a-z]))", r"\1-"),  # Top 1 accuracy:
    (r"(?i)(§)(?:st|nd|rd|-?th) (epoch|iteration|step|batch|fold)", r"\2 \1,"),  # 3rd epoch
    (r"(?i)\bafter (§) (?:training )?(epoch|iteration|step)(?:s|\(s\))?", r"\2 \1,"),
    (r"(?i)\b(?:E|ep)[=:]?(§(?:/§)?)[ ,|\]\[]++[SB][=:]?(?=§)", r"epoch \1 step "),  # E=0 B=50   [E1 S50]
    (rf"(?i)^\W{{0,4}}({_SPLIT}):? ?(§(?:/§)?)(?=\s?[\[(]|\s[a-z]++:)", r"\1 epoch \2"),  # Train: 3 [50/100]
    # Training loss at epoch 3: 0.5
    (
        r"(?i)((?:[\w-]++ ){1,4}?)(?:at|after|in|for|on|of|@) (?:the end of )?"
        r"((?:epoch|iter(?:ation)?|step|batch|round):? ?§(?:/§)?)\s?(?:[:=]|is:?|was) ?(?=#)",
        r"\2, \1: ",
    ),
    (r"(?i)(?<![\w:=] )(?<![:=])(#)% ((?:\w++ )?accuracy)\b(?![:=]| ?#)", r", \2: \1%"),  # 95% test accuracy
    (rf"(?i)(#%?) \(({_SPLIT})\)", r"\2: \1,"),  # loss: 0.3 (train) 0.4 (val)
    (rf"(?i)^(.*#%?)\s?[\[(|,]\s?(?:(?:split|phase|mode)[:=] ?)?({_SPLIT})[\])}}]?$", r"\2, \1"),  # 0.3 [val]
    # (epoch, 3, loss, 0.5)   (loss, acc) = (0.5, 0.9)
    (r"^\(?(?:[\w :]++, ?#(?:, ?|\)?$)){2,}+$", lambda found: re.sub(r":?, ?+(?=\W)", ": ", found[0])),
    (
        r"\(\w++(?:, ?\w++)++\)[:=] ?\(#(?:, ?#)++\)",
        lambda found: re.sub(r", ?", "/", found[0]).replace("(", ""),
    ),
    # train/val loss: 0.3/0.4   P/R/F1: 0.6/0.5/0.55   acc (train/test): 91%/85%
    (
        r"(?<![\w/])(\w++ ?[(\[])?(\w(?:\w|§)*+(?:/\w(?:\w|§)*+)++)[)\]]?( \w++)?[:= ]\s?(#%?(?: ?/ ?#%?)++)",
        _paired,
    ),
]


def message_of(skeleton: str) -> tuple[str, str]:
    """Return a line without what its logger adds, and the split that the logger is named after, if any."""
    logger = _LOGGER.match(skeleton)
    split = words.split_word(re.findall(r"(?<![\w.])\w++(?!\.)", logger[0])) if logger else ""
    text = _ORIGIN.sub("\t", skeleton[logger.end() if logger else 0 :].translate(_SIGNS)).strip()
    return text, split if words.is_held_out(split) else ""


def rewritten(text: str) -> str:
    for pattern, replacement in _RULES:
        text = marked(pattern).sub(replacement, text)
    return text
