"""Brings the many ways to print a number with its name down to one: `name: #`.

The patterns match skeletons, where # stands for any number and § for a whole one.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from sitegen.readers.printed import words
from sitegen.readers.printed.lists import paired
from sitegen.readers.printed.skeleton import BAR, MARK, marked

# A logger's own words end at the level: [valid][INFO] -    d2.utils.events INFO:    (Runner pid=12)
_LOGGER = marked(
    r"^.{0,100}?\b(?:INFO|DEBUG|NOTICE|CRITICAL|[Ii]nfo(?=[\]:]))\b(?::(?!(?i:epoch|step|iter|loss):)[\w.]++:)?"
    r"|^\([^()]{0,60}pid=[^()]*+\)"
    r"|^\[\s?[a-z](?:\w|§)*+(?:\.\w++)++\]:"  # Detectron2's console: [12/23 19:26:11 d2.engine.hooks]:
    r"|^.{0,100}?\bWARNING\b(?::[\w.]++:)?(?=\W{0,8}(?i:epoch|step|iter|train|val|test))"
)
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_ORIGIN = marked(
    # train.py:120]   (main.py 226):   [rank3]:   fairseq.trainer |
    r"(?<![\w./-])(?:[\w./-]|#){1,100}?\.(?:py|cc|cpp)\b(?:[:,\[ ]{1,2}(?:line:? ?)?#(?=[\]):]| -))?"
    r"|\[[a-z_]++(?:\.[a-z_]++)++:§\]"  # [src.training.fit:47]
    r"|§ days?,(?=\s?\t)"  # of the time since the start: 1 day, 0:14:38
    r"|\[(?i:rank|default|gpu) ?#\]|^[\s|:-]*+[a-z_]++(?:\.[a-z_]++)++(?= ?[-|:\]] [^#])"
    # Mon Mar 2 10:00:00 UTC 2026   02-Mar-26   I0302 10:00:00.1 4242
    rf"|\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?{_MONTH}[ -]§(?:,? §)?(?:\t(?:[A-Z]{{3,4}} )?§(?![/#]))?"
    rf"|(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?§[ /-]{_MONTH}[ /-]§|^[IWE]§?\t§?"
)
_LINE_NUMBER = marked(r"(\.py - [\w<>]++ -) § -")  # main.py - test - 124 -
_CHINESE = {
    "训练": "train",
    "验证": "val",
    "测试": "test",
    "损失": "loss",
    "学习率": "lr",
    "最佳": "best",
    "最终": "final",
    "轮次": "epoch",
    **dict.fromkeys(("准确率", "正确率"), "accuracy"),
}
_SIGNS = str.maketrans("：，；（）【】│┃", ":,;()[]||")  # noqa: RUF001
_SPLIT = "(?:train|val|valid|validation|dev|test|eval)"


_COUNTER = r"(§(?:/§)?[kKM]?) (eps|episodes?|epochs?|steps?|iter(?:ation)?s?|updates|batch(?:es)?)\b,? ?"


def _if_known(template: str) -> Callable[[re.Match[str]], str]:
    """Return a replacement that is made only where the group `name` is a metric's or a counter's."""
    return lambda found: found.expand(template) if words.is_known(MARK.sub("1", found["name"])) else found[0]


def _counters_first(found: re.Match[str]) -> str:
    """Return `epoch #, step #,` for `# epochs # steps`."""
    counts = marked(f"(?i){_COUNTER}").findall(found[0])
    return "".join(f"{re.sub(r'(?<=ch)es$|s$', '', word)} {count}, " for count, word in counts)


def _values_last(found: re.Match[str]) -> str:
    """Return `loss: #, acc: #` for `# loss, # acc`."""
    pairs = marked(r"(#%?) ([a-zA-Z_]++(?: [a-zA-Z_]++)?)").findall(found[0])
    are_metrics = all(words.strength(name) is words.Strength.STRONG for _, name in pairs)
    return ", ".join(f"{name}: {value}" for value, name in pairs) if are_metrics else found[0]


def _splits_first(found: re.Match[str]) -> str:
    """Return `train loss #, val loss #` for `loss # [train], loss # [val]`."""
    return re.sub(r"([^\[]*)\[(\w+)\]", r" \2, \1, ", found[0])


def _initials_spelt_out(found: re.Match[str]) -> str:
    """Return `train_loss #, val_acc #` for `t_loss #, vacc #`. Alone, v_loss is that of a value function."""
    initials = re.compile(r"(?i)\b([tv])[-_]?(?=loss|acc)")
    return initials.sub(lambda own: "train_" if own[1] in "tT" else "val_", found[0])


_Rules = list[tuple[str, str | Callable[[re.Match[str]], str]]]
_FOR_ANY_LINE: _Rules = [
    # 第3轮 训练集损失: 0.5
    (r"第\s?(§)\s?[轮次]", r" epoch \1, "),
    (rf"({'|'.join(_CHINESE)})[集值]?(?:上?的)?", lambda found: f" {_CHINESE[found[1]]} "),
    (r"(?:当前)?模型在?|[为是]\s?[:=]?(?=\s?#)", lambda found: " " if "模型" in found[0] else ":"),
    (r"(?<=[a-zA-Z]) @ ?(?=§\s?[:=])", "@"),  # Acc @1: 64.0
    (r"(?i) for this (?:config(?:uration)?|run|model|trial)(?=\s?[:=])", ""),  # F1 for this config: 0.9
    (
        r"(?<=#, )epoch=(?=§, \w++=)(?!.*(?i:loss|acc|train|val|test|mse|mae|auc|f§))",
        "n_epochs=",
    ),  # conv=2, epoch=15, lr=0.001
    (rf"(?i)\b({_SPLIT})-(?=set|data)", r"\1 "),
    (r"(?<=<\?, )\?[a-zA-Z]{1,10}/s", ""),  # a bar's first drawing
    (rf"(?<=[a-z]:) ?§%(?=\s{BAR})", ""),  # Test: 100%|█| is no result
    # Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = 0.371
    (r"Average Precision\s\(AP\) @\[ IoU=#:#\s\| area=\s?all \| maxDets=\s?# \] = (#)", r"val_mAP=\1"),
    (r"Average \w++\s\(A[PR]\) @\[.*|\w{1,20}_copypaste:(?: #)++|^\W*copypaste: .*|^\[\w++ ERROR\].*", ""),
    (
        r"(?<![^\s=:(])[^\s=:(]{1,300}?\.(?:pth?|ckpt|h§|hdf§|keras|pkl|bin|tar|safetensors|png|jpg|log|txt|csv|json|gz)(?!\w)",
        "\t",
    ),
    (r"""(?<![^\s=:"'(])/(?:[^\s/]++/){2,}+\S*+""", "\t"),  # /home/me/dcg/3rdparty
    (r"(?<![\w.])(?=\S{0,30}[a-f])(?:[a-f]|#){1,8}+(?:-(?:[a-f]|#){1,12}+){4}(?![\w.])", "\t"),  # a UUID
    # tensor(0.52, device='cuda:0')   np.float32(0.52)   lr: [0.001]
    (
        r"(?:tensor|array|tf\.Tensor|(?:np\.)?float#)\(\[?(#)\.?\]?(?:,(?!\s?#)[^()]{0,80}+(?:\(\)[^()]{0,40}+)?)?\)",
        r"\1",
    ),
    (r"(?:tensor|array)\((\[#(?:,\s?#)++\s?\])[^()]{0,80}+\)", r"\1"),
    (r"(?:tensor|array)\(\[\[.*|^\[ ?#(?:,?\s#)*+\]\].*", ""),  # a matrix, or its last row
    (r"^Epoch §, global step §: \S++ (?:reached #|was not in top ).*", ""),  # Lightning's checkpoints
    (r"(?<=[:=]) ?\['?(#)\.?'?\]", r" \1"),
    (r"(?<=\w)(?:_§)?'s ", " "),  # valid_1's auc
    (
        r"(?i)[(\[*](?:new )?best!?[)\]*]|\beta[: ]\s?(?:# days?,|(?:#[dhms]? ?)++)?",
        "\t",
    ),  # (best)   eta: 1h 2m
    (r"""["'`*]|\(%\)|\[%\]""", ""),
    (r"(?<=[a-zA-Z])\[(?:§[a-z]|intl|zh|none|char)\](?=:)", ""),  # bleu[13a]: names the tokenizer
    (r"(?i)(?<=\w|§) ?\((macro|micro|weighted)\)(?=\s?[:=])", r"_\1"),  # F1 (macro): 0.46
    (r"^(?!epoch|train|val|test)[a-z][\w-]*+(?: (?!§)#){3} §$", ""),  # one class in a classification report
    (r"^Accuracy of\s++\S++ : § %$", ""),  # one class, as PyTorch's tutorial printed it
    (r"^(m[ai]cro) avg (#) (#) (#) §$", r"\1_precision: \2, \1_recall: \3, \1_f1: \4"),
    (r"^\[CV(?:§|[/; ])*+\] .*=.*", ""),  # one fit of scikit-learn's search
    # conlleval, whose accuracy counts every tag that is no entity
    (
        r"^(?:accuracy: #%; (precision: .*)FB(§:\s?#)|\S++ precision: #%;.*FB§:\s?# §)$",
        lambda found: f"{found[1]}F{found[2]}" if found[1] else "",
    ),
    (r"^%([WCS]ER) (#) \[.*", r"\1: \2%"),  # Kaldi
    (r"^\W*\(§/§\) (?=Epoch §)", ""),  # icefall's rank, and how many there are
    (r"^(?:§ )?(ROUGE-\S++) Average_F: (#) .*", r"\1: \2"),  # ROUGE-1.5.5, which has lines for R and P too
    (r"^(?:§ )?ROUGE-\S++ Average_[PR]: .*", ""),
    (r"^((?:\w|#)++)\s++all\s++(#)$", r"\1: \2"),  # trec_eval
    (r"^(§): #, (#) avg(?: loss)?, (#) rate, .*", r"step \1, loss: \2, lr: \3"),  # Darknet
    (r"^mean average precision \((mAP@#)\) = (#),.*", r"val \1: \2"),
    (r"^Saving dict for global step (§):", r"eval step \1,"),  # TensorFlow's estimators
    (r"^predict_(?=\w++\s?=)", "test_"),  # as Hugging Face's examples call their test
    (r"\bcur metric,", "val,"),  # PaddleOCR
    (r"(?<![a-zA-Z])([Rr])\^(?=§)", r"\1"),
    (r"(?i:(?:root )?mean \w++ (?:\w++ )?error) \((R?M[AS]P?E)\)", r"\1"),  # Mean Absolute Error (MAE)
    (r"(?i)(curve|history):? ?\[(?:#,? )++(#)\]", r"\1: \2"),  # all values so far: top1 curve: [83.9, 77.2]
    (r"(?i)^\W*early stopping at §, (?=(?:recall|ndcg|acc))", "final "),
    (r"fit progress: \((§), (#), (\{.*\}).*", r"round \1, \3, eval loss: \2"),  # Flower
    (r"\[(?:\(§, #\),? ?)++\]", "\t"),  # its history, which repeats those lines: [(0, 22.3), (1, 2.1)]
    (r"(?<=#) ?\[(m?s|sec)\]", r"\1"),
    (r"^\|\s?([^#|]*+(?:#[^#|]*+)?)\|\s?(#)\s?\|$", r"\1: \2"),  # |    ep_rew_mean  | 21.5  |
    (r"(?<=[\w)])\s++(?=[:=])|(?<=\w=)=(?!=)", ""),
]
_FOR_NUMBERS: _Rules = [
    (r"train=\[(#)=[^\]]{0,200}+\]", r"train_loss: \1"),  # the sum and its terms
    # [Loss]: 0.4
    (
        r"[\[<](?P<name>[A-Za-z](?:[\w@ /-]|(?<=[\w@-])§){0,30}+)[\]>][:=]?\s?(?=#)",
        _if_known(r", \g<name>: "),
    ),
    (r"\((?P<name>[A-Za-z](?:[\w@/.-]|#)*+), (#)\)", _if_known(r"\g<name>: \2")),  # [(recall@10, 0.2), …]
    # loss :: 0.4   loss ==> 0.4   loss ... 0.4   loss | 0.4   loss(0.4)
    (
        r"\b(?P<name>\w++) ?(?:(?:::++|:-|[=>]>++|==++>|\.\.++) ?(?=#)|[|(<{] ?(?=#(?<!§)))",
        _if_known(r"\g<name>: "),
    ),
    # ==== Subject 3 ====, where each is held out in turn
    (
        r"(?i)^\W*+(?:test |held.out )?(?:subject|person|participant)(?: id)?[ :=]{1,3}(§)(?:/§)?\W*+$",
        r"fold \1",
    ),
    (r"(?i)^(?:\(\w++\) )?(?:processing|training|running|starting) [\w/]{0,60}?fold[-_](§)\W*+$", r"fold \1"),
    (r"(?i)\b(?:k|cv)-?(?=fold[ :=]{1,2}§)", ""),
    (r"(?i)^\W{0,4}(epoch|iter(?:ation)?|step)[-_](?=§[ ,:|])", r"\1 "),
    (r"(?i)^(epoch|iter(?:ation)?|step)\((§)\)", r"\1 \2"),
    (rf"(?i)^\W{{0,4}}(?:{_COUNTER})++(?![:=]? ?#)", _counters_first),  # [1000 eps]
    (r"(?:^|(?<=§[:,] ))(?:#%? [a-zA-Z_]++(?: [a-zA-Z_]++)?[,.]? ?)++$", _values_last),  # Epoch 3: 0.5 loss
    (
        r"(?<=[:(] )§ (?:utts?|utterances|samples|examples|images|sentences|feat(?:ures)?)(?=[\t,)])",
        "",
    ),  # test: 2495 utt
    (r"\bfrom # to #|(?i:(?:epoch )?time):? §[hm] §[ms](?: §s)?\b", ""),  # the 0 of 0m 33s is no duration
    # best 0.9 at epoch 3
    (r"(?i)(best[^#]{0,30}#%?)[ ,(]{0,2}(?:at |in |@ ?)(?:epoch|step|iter\w*+)[ :=]{0,2}§", r"\1"),
    (r"(?i)\bp(?:rec?)?([:= ] ?#%?[,;|\s]{1,3})r(?:ec)?(?=[:= ] ?#)", r"precision\1recall"),  # P: 0.6, R: 0.5
    (r"(?i)(recall[:= ] ?#%?[,;|\s]{1,3})f(?=[:= ] ?#)", r"\1fscore"),
    (r"(?i)\b(?:takes|took)(?=:? #)", "time"),
    (r"#(?<!§)%? ?(?:-+>|→) ?(?=#)", ""),  # WER 0.9 -> 0.2
    # Test acc at best val: 0.9
    (r"(?i)\b(test\w*+(?: \w++)?) (?:\(|at |@ ?|with |of )best[ _]val\w*+(?: \w++)?\)?(?=[:=])", r"best \1"),
    (r"(?i)\b(top|rank|bleu|rouge|hits?|recall|pass)[ -](?=§\s?(?:[:=]|[a-z]))", r"\1-"),  # Top 1 accuracy:
    (r"(?i)(§)(?:st|nd|rd|-?th) (epoch|iteration|step|batch|fold)", r"\2 \1,"),  # 3rd epoch
    (r"(?i)\bafter (§) (?:training )?(epoch|iteration|step)(?:s|\(s\))?", r"\2 \1,"),
    (r"(?i)\b(?:E|ep)[=:]?(§(?:/§)?)[ ,|\]\[]++[SB][=:]?(?=§)", r"epoch \1 step "),  # E=0 B=50   [E1 S50]
    (rf"(?i)^\W{{0,4}}({_SPLIT}):? ?(§(?:/§)?)(?=\s?[\[(]|\s[a-z]++:)", r"\1 epoch \2"),  # Train: 3 [50/100]
    (r"\b(\w++) (?:after|at) ((?:\w++=§,? ?)++): ?(?=#)", r"\2, \1: "),  # Loss after seen=900 epoch=3: 0.5
    # Training loss at epoch 3: 0.5
    (
        r"(?i)(?<![\w@-])(?<!§)((?:(?:[\w@-]|(?<=[\w@-])§)++ ){1,4}?)"
        r"(?:at|after|in|for|on|of|@) (?:the end of )?"
        r"((?:epoch|iter(?:ation)?|step|batch|round):? ?§(?:/§)?)\s?(?:[:=]|is:?|was) ?(?=#)",
        r"\2, \1: ",
    ),
    (rf"(?i)\b(?:achiev|reach)e[sd] (#%) accuracy on (?:the )?({_SPLIT})\w*+", r", \2 accuracy: \1"),
    (r"(?i)(?<![\w:=] )(?<![:=])(#)% ((?:\w++ )?accuracy)\b(?![:=]| ?#)", r", \2: \1%"),  # 95% test accuracy
    (rf"(?i)^(?:[^\[]*#%? ?\[{_SPLIT}\]){{2,}}+$", _splits_first),  # loss 0.3 [train]; loss 0.4 [val]
    (r"(?i)^(?=.*\bt[-_]?loss)(?=.*\bv[-_]?loss).*", _initials_spelt_out),
    (r"(?i)\bheld[- ]out\b", "holdout"),
    (r"^Got § ?/ ?§ correct \((#)%?\)$", r"accuracy: \1%"),
    (r"^Evaluation over § episodes:(?= #$)", "eval reward:"),
    (rf"(?i)(#%?) ?\(({_SPLIT})\)", r"\2: \1,"),  # loss: 0.3 (train) 0.4 (val)
    (rf"(?i)^(.*#%?)\s?[\[(|,]\s?(?:(?:split|phase|mode)[:=] ?)?({_SPLIT})[\])}}]?$", r"\2, \1"),  # 0.3 [val]
    # (epoch, 3, loss, 0.5)
    (r"^\(?(?:[\w :]++, ?#(?:, ?|\)?$)){2,}+$", lambda found: re.sub(r":?, ?+(?=\W)", ": ", found[0])),
    (r"\b(?P<name>\w++), (?=#(?<!§)(?:, [a-z]|$))", _if_known(r"\g<name>: ")),  # step 10, loss, 0.8
    # Recall@1/5/10:   ROUGE-1/2/L:
    (
        r"\b([A-Za-z]++[@-]|[Tt]op)§(?:(?:/|, ?)(?:§|L))++(?=\s?[:=])",
        lambda found: re.sub("/|, ?", f"/{found[1]}", found[0]),
    ),
]


def message_of(skeleton: str) -> tuple[str, str]:
    """Return a line without what its logger adds, and the split that the logger is named after, if any."""
    logger = _LOGGER.match(skeleton)
    split = words.split_word(re.findall(r"(?<![\w.])\w++(?!\.)", logger[0])) if logger else ""
    text = _LINE_NUMBER.sub(r"\1", skeleton[logger.end() if logger else 0 :].translate(_SIGNS))
    text = _ORIGIN.sub("\t", text).strip()
    return text, split if words.is_held_out(split) else ""


def rewritten(text: str) -> str:
    """Return a message in which each value follows its name."""
    for pattern, replacement in _FOR_ANY_LINE + _FOR_NUMBERS * bool(MARK.search(text)):
        text = marked(pattern).sub(replacement, text)
    return paired(text)
