"""What GridSearchCV and its like print for each fit, or a script for each candidate, which is a run."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from sitegen.cache import digest
from sitegen.model import Event, Params, Score, Source
from sitegen.model.metrics import HIGHER
from sitegen.parsing.contract import LOG_NAMES, DeclaredRun, Match, ParseResult, Reader, Settings
from sitegen.parsing.documents import parse_scalar
from sitegen.parsing.stores import require_few_runs
from sitegen.readers.printed.parser import PrintedParser
from sitegen.readers.printed.settings import dictionary
from sitegen.storage.file import InputFile

_OPENING = re.compile(rb"Fitting (\d{1,6}) folds for each of \d++ candidates")
# [CV 1/5; 2/9] END ...C=1, kernel=rbf;, score=0.960 total time=   0.1s
# [CV] ...... C=1, kernel=rbf, score=0.96, total=   0.1s       before scikit-learn 0.24
_FIT = re.compile(
    r"\[CV[\d/; ]*+\] (?:END )?[. ]*+(\w++=.{0,5000}?)(?:;,? |, (?=score=))(.{0,2000}) total(?: time)?="
)
# 0.973 (+/-0.007) for {'C': 1}       0.665 (0.020) with: {'epochs': 10}      as two tutorials print them
_MEAN = re.compile(
    rb"^ *+(?:[Mm]ean[a-z ]{0,20}:? ?)?(-?\d++\.\d++) \((?:\+/-)?\d++\.\d++\) (?:for|with:) (\{.{1,5000}\})",
    re.MULTILINE,
)
_NUMBER = r"(-?\d++(?:\.\d++)?(?:e[-+]?\d++)?|nan)"
# score=0.96   score=(train=0.99, test=0.96)   f1: (test=0.96)
_RESULT = re.compile(rf"(?<!\w)(\w++)(?:=|: )(?:\((?:train=[^,]++, )?test=)?{_NUMBER}")
# A value may have commas within brackets: class_weight={0: 1, 1: 2}
_SETTING = re.compile(r"(\w++)=((?:[(\[{][^)\]}]*+|[^,])*+)")
_CLOSING_BYTES = 4000
_MOST_IN_A_NAME = 2


@dataclass
class _Candidate:
    settings: Params
    source: Source
    results: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # of each fold


@dataclass
class _Search:
    folds: int
    candidates: dict[str, _Candidate] = field(default_factory=dict)


def _recognise(file: InputFile) -> Match | None:
    is_a_search = _OPENING.search(file.head) or (b" {'" in file.head and _MEAN.search(file.head))
    runs = _runs(file) if is_a_search and not _closes_with_a_result(file) else {}
    return Match("scores", runs=tuple(run for run, _ in runs.values())) if len(runs) > 1 else None


def _closes_with_a_result(file: InputFile) -> bool:
    """Return whether the chosen model is tested below the search. The log is then one run, of that model."""
    parser = PrintedParser(file)
    parser.feed(file.sample[-_CLOSING_BYTES:].rpartition(b"[CV")[2].partition(b"\n")[2], 1)
    return bool(parser.measurements().scores)


def _read_runs(file: InputFile, wanted: Sequence[DeclaredRun]) -> list[ParseResult]:
    found = _runs(file)
    return [found[run.key][1] if run.key in found else ParseResult() for run in wanted]


def _runs(file: InputFile) -> dict[str, tuple[DeclaredRun, ParseResult]]:
    """Return each run by its key. It is named by the settings that its search varied, if those are few."""
    runs = {}
    for number, search in enumerate([*_searches(file)] or _summed_up(file), 1):
        tried = [candidate.settings for candidate in search.candidates.values()]
        varied = {name for own in tried for name in own | tried[0] if own.get(name) != tried[0].get(name)}
        group = file.stem + f"#{number}" * (number > 1)
        for place, (text, candidate) in enumerate(search.candidates.items(), 1):
            pairs = [f"{name}-{value}" for name, value in candidate.settings.items() if name in varied]
            name = "_".join(pairs) if pairs and len(varied) <= _MOST_IN_A_NAME else f"candidate_{place}"
            key, parsed = f"{number}/{text}", _parsed(candidate, search.folds)
            runs[key] = DeclaredRun(name, key=key, group=group, version=digest(parsed)), parsed
    require_few_runs(len(runs))
    return runs


def _searches(file: InputFile) -> Iterator[_Search]:
    search = None
    for block, first_line in file.blocks():
        for number, line in enumerate(block.split(b"\n"), first_line):
            if opening := _OPENING.search(line):
                yield from [search] if search else ()
                search = _Search(int(opening[1]))
            elif search and b"[CV" in line and (fit := _FIT.search(line.decode(errors="replace"))):
                settings = {name: parse_scalar(value) for name, value in _SETTING.findall(fit[1])}
                for name, value in _RESULT.findall(fit[2]):
                    candidate = search.candidates.setdefault(
                        fit[1], _Candidate(settings, file.source(number))
                    )
                    candidate.results[name].append(float(value))
    yield from [search] if search else ()


def _summed_up(file: InputFile) -> list[_Search]:
    """Return the searches of which only each candidate's mean is printed, in lines that follow each other."""
    searches, last = [], -1
    for block, first_line in file.blocks():
        for number, line in enumerate(block.split(b"\n"), first_line):
            if (found := _MEAN.match(line)) and (
                settings := dictionary(text := found[2].decode(errors="replace"))
            ):
                searches += [_Search(1)] * (number > last + 1)
                last = number
                searches[-1].candidates[text] = _Candidate(
                    settings, file.source(number), {"score": [float(found[1])]}
                )
    return searches


def _parsed(candidate: _Candidate, folds: int) -> ParseResult:
    """Return the results under the names of `cv_results_`. A candidate that lacks a fold has none."""
    source = candidate.source
    parsed = ParseResult(settings=[Settings(source, candidate.settings)], facts={"tool": "scikit-learn"})
    whole = {name: own for name, own in candidate.results.items() if len(own) >= folds}
    for name, own in whole.items():
        if all(map(math.isfinite, own)):
            parsed.scores.append(Score("results", f"mean_test_{name}", fmean(own), source))
    if whole and not parsed.scores:  # a fit that raises an error scores NaN
        parsed.events.append(Event("status", source, "score=nan", "failed"))
    parsed.facts["directions"] = {
        f"mean_test_{name}": HIGHER for name in whole
    }  # errors have their sign turned
    return parsed


READER = Reader("sklearn-search", LOG_NAMES, _recognise, read_runs=_read_runs)
