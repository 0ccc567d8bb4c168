"""Kaldi's exp/ folder. Each model is a run, with the best word error rate of each of its decode folders.

exp/tri1/decode_test/wer_12_0.5               one for each language model weight and insertion penalty
exp/tri1/decode_test/scoring_kaldi/best_wer   the lowest of those
exp/tri1/log/acc.3.1.log                      one for each iteration and job
"""

from __future__ import annotations

import re

from sitegen import limits
from sitegen.model import Score
from sitegen.parsing.contract import Match, ParseResult, Reader, Skip
from sitegen.storage.file import InputFile

# %WER 10.50 [ 42 / 400, 18 ins, 12 del, 12 sub ]
_RATE = re.compile(rb"(?m)^%WER (\d{1,4}\.\d{1,4}) \[")
_TRIED = re.compile(r"wer_\d+(?:_[\d.]+)?")
# # Started at Sat May  8 21:46:18 IST 2021
# LOG (gmm-est[5.5.916~1-7f57e]:main():gmm-est.cc:102) …
_JOB = re.compile(rb"(?m)^# Started at |^LOG \([\w-]++[\[:]")
_OPENING_BYTES = 4096
_OF_A_SCRIPT = re.compile(rb"train\w*\.py\b|(?<![a-z])python")  # ESPnet trains through Kaldi's job runners
_SCORING = ("scoring_kaldi", "scoring")


def _recognise(file: InputFile) -> Match | Skip | None:
    if file.name.endswith(".log"):
        opening = file.head[:_OPENING_BYTES] if file.folders[0] == "log" else b""
        is_kaldis = _JOB.search(opening) and not _OF_A_SCRIPT.search(opening)
        return Skip("the log of one of Kaldi's jobs", is_unwanted=True) if is_kaldis else None
    is_best = file.name == "best_wer" and file.folders[0] in _SCORING
    if not file.folders[is_best].startswith("decode") or not _RATE.search(file.head):
        return None
    if not is_best and (file.sibling("scoring_kaldi/best_wer").exists or _lowest(file) != file.base_name):
        return Skip("a weight that Kaldi tried; the best one counts", is_unwanted=True)
    return Match("scores", run_depth=1 + is_best, owns=("decode*",))


def _lowest(file: InputFile) -> str:
    """Return the name of the file beside this one with the lowest rate."""
    found = {name: _RATE.search(file.sibling(name).head) for name in file.names() if _TRIED.fullmatch(name)}
    return min(((float(rate[1]), name) for name, rate in found.items() if rate), default=(0, ""))[1]


def _read(file: InputFile) -> ParseResult:
    folder = file.folders[file.name == "best_wer"]
    dataset = folder.removeprefix("decode").strip("_.-") or "final"
    lines = enumerate(file.text(limits.DOCUMENT_BYTES).encode().split(b"\n"), 1)
    rates = ((number, float(rate[1])) for number, line in lines if (rate := _RATE.match(line)))
    return ParseResult(scores=[Score(dataset, "WER", rate, file.source(number)) for number, rate in rates])


READER = Reader("kaldi", ("best_wer", "wer_[0-9]*", "*.log"), _recognise, read=_read)
