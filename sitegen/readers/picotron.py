"""picotron's console log."""

from __future__ import annotations

import re

from sitegen.readers.base import LOG_NAMES, Reader
from sitegen.readers.console import ConsoleParser, Line, recogniser
from sitegen.readers.console_fields import bar_fields

_METRICS = {
    "Loss": "loss",
    "Tokens/s": "tokens_s",
    "Tokens/s/GPU": "tokens_s_gpu",
    "MFU": "mfu",
    "Memory usage": "memory_gb",
}
_recognise = recogniser(
    "picotron",
    re.compile(rb"\| Global batch size: {1,9}\S{1,20} \| Tokens/s:"),
    re.compile(rb"\[rank \d{1,6}\] Step: \d{1,12} {1,9}\| Loss:"),
    re.compile(rb"init (?:dataloader|model parallel) time: \d"),  # init dataloader time: 3.41s
    re.compile(rb"\[default\d{1,3}\]:Number of parameters: [\d.]{4,7}[KMBT]\n"),
)


class _Parser(ConsoleParser):
    tool = "picotron"
    # [rank 0] Step: 2     | Loss: 10.0156 | Global batch size:   8.19K | Tokens/s:  21.02K | ...
    record_mark = re.compile(
        r"Step: {1,9}(\d{1,15}) {0,9}\||\[rank \d{1,6}\] Step:(?! {1,9}\d{1,15} {0,9}\|)"
    )
    start_mark = re.compile(r"START TIME:|init dataloader time:|Tokens per step:|Number of parameters:")

    def read_record(self, line: Line, mark: re.Match[str], fields: str) -> None:
        # The next record's prefix follows the last field where two lines ran together.
        named = [(name, text.partition("[")[0]) for name, text in bar_fields(fields) if name in _METRICS]
        if mark[1] is None or len(named) < len(_METRICS):
            self.report(line, "this step's line lacks some of its fields")
        if mark[1] is not None:
            values = {_METRICS[name]: value for name, value in self.numbers(line, named).items()}
            self.add_point(line, float(mark[1]), values, "loss")


READER = Reader("picotron", LOG_NAMES, _recognise, parser=_Parser)
