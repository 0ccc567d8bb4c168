"""Shell traces of Mozilla's evaluation step: `eval_<model>_<importer>_<dataset>.log`."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from sitegen import limits
from sitegen.readers.base import LOG_NAMES, Claim, Reader, Reading
from sitegen.readers.input import InputFile
from sitegen.readers.mozilla_metrics import scores_by_line

# + tee /data/models/en-nl/prod/evaluation/backward/flores_devtest.metrics
_TEE = re.compile(r"\+ tee (\S{1,4000}+)(?<=[^/ ]\.metrics)$", re.MULTILINE)
# + sacrebleu flores_devtest.en.ref -d -f text --score-only -l nl-en -m bleu chrf
_DIRECTION = re.compile(r"\+ sacrebleu .{0,2000}? -l (\w+-\w+)")
_NAME = re.compile(r"eval(?:uate)?[_-]([^_]+)_(.+)")  # eval_student_flores_devtest
_DONE = "###### Done"


def _recognise(file: InputFile) -> Claim | None:
    text = file.sample if file.name.startswith("eval") else file.head  # the decoder may have much to say
    if b".metrics" not in text or not (tee := _TEE.search(text.decode(errors="replace"))):
        return None
    return Claim("scores", model=_model_and_dataset(file, tee)[0])


def _model_and_dataset(file: InputFile, tee: re.Match[str]) -> tuple[str, str]:
    # Model and dataset names may both hold underscores, so the dataset is taken from the trace.
    path = PurePosixPath(tee[1])
    dataset = path.stem
    if file.stem.startswith("eval_") and file.stem.endswith(f"_{dataset}"):
        return file.stem[len("eval_") : -len(dataset) - 1] or path.parent.name, dataset
    named = _NAME.fullmatch(file.stem)
    return (named[1] if named else path.parent.name), dataset


def _read(file: InputFile) -> Reading:
    text = file.text(limits.DOCUMENT_BYTES)
    # A step that was run again appends to its log, and the last try counts.
    *_, tee = _TEE.finditer(text)
    start = text.count("\n", 0, tee.start()) + 1
    lines = text[tee.start() :].partition(_DONE)[0].split("\n")
    numbers = [
        (number, line) for number, line in enumerate(lines, start) if re.fullmatch(r"[-\d. ]+|skipped", line)
    ]
    direction = _DIRECTION.search(text)
    reading = scores_by_line(
        file, _model_and_dataset(file, tee)[1], numbers, direction[1] if direction else ""
    )
    if not reading.scores:
        reading.problems.append(
            file.problem("no-scores", "the evaluation ended before it gave scores", start)
        )
    return reading


READER = Reader("eval-log", LOG_NAMES, _recognise, read=_read)
