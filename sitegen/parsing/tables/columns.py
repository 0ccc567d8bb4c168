"""What the columns of a table, or the keys of JSON records, stand for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

from sitegen.model import StepUnit
from sitegen.model.metrics import REWARD, names_a_metric, scores_of_episodes
from sitegen.parsing.contract import Match
from sitegen.parsing.values import Notation, is_excel_date, is_moment

# The cells of the first rows that are not missing, by column.
Examples: TypeAlias = Mapping[str, Sequence[str]]

# Names are compared as `plain` leaves them. Of two that a table has, the earlier in a list is chosen.
_STEPS = (
    *("globalstep", "globalsteps", "trainingiteration", "step", "currentsteps", "trainstep", "trainingstep"),
    *("iteration", "iter", "iternum", "itr", "update", "updates", "numupdates", "totaltimesteps"),
    *("timesteps", "timestep", "totalenvsteps", "envsteps", "envstep", "tenv"),
)
_FRAMES = ("frame", "frames", "totalframes", "numframes", "envframes")  # which may also be a video's
BATCH_COLUMNS = ("batch", "batchidx", "batchindex", "batchid", "batchnum", "batchno", "minibatch")
_ROUNDS = (
    *("episode", "round", "generation", "episodenum", "episodenumber", "episodeidx", "roundnum", "roundidx"),
    *("commround", "communicationround", "globalround", "serverround"),
)
_OTHER_COUNTERS = (*_ROUNDS, "steps", "iterations", "iters", "it")
_EPOCHS = (
    *("epoch", "epochs", "epochnum", "epochidx", "epochno", "currentepoch", "ep", "época", "轮次", "轮数"),
    *("epochnumber", "epochid", "epochindex", "globalepoch"),
)
_PLURALS = ("epochs", "steps", "iterations", "iters")
_CLOCKS = ("timestamp", "walltime", "datetime", "unixtime", "createdat", "ts", "date", "time")
RANK_COLUMNS = ("rank", "globalrank", "worldrank")
_PHASES = ("phase", "split", "mode", "stage", "subset", "set")
RUN_NAMES = ("runname", "run", "runid")
RUN_COLUMNS = (
    *(*RUN_NAMES, "experiment", "experimentname", "trial", "model", "modelname", "method", "algorithm"),
    *(
        "algo",
        "variant",
        "config",
        "configid",
        "configname",
        "architecture",
        "arch",
        "strategy",
        "optimizer",
        "seed",
    ),
)
# What a column of whole numbers counts, by its name
COUNTED = {
    **dict.fromkeys(("seed", "randomseed", "randomstate"), "seed"),
    **dict.fromkeys(
        ("fold", "foldid", "foldidx", "foldindex", "foldno", "foldnumber", "cvfold", "kfold", "split"), "fold"
    ),
    **dict.fromkeys(("run", "runid", "runidx", "trial", "rep", "repeat", "repetition", "replicate"), "run"),
}
TASK_COLUMNS = (
    *("dataset", "datasetname", "task", "env", "environment", "benchmark"),
    *("taskname", "envname", "environmentname"),
)
_METRIC_NAMES = ("metric", "metricname", "metrictype", "tag", "key", "name", "variable")
_VALUES = ("value", "metricvalue", "score", "result")
DATASET_NAMES = ("dataset", "datasetname", "testset", "benchmark", "task", "split", "subset", "set", "phase")
_COUNTERS = frozenset(_STEPS + BATCH_COLUMNS + _OTHER_COUNTERS + _EPOCHS)

_SETTINGS = {"batchsize", "weightdecay", "dropout", "momentum", "hiddensize", "seed", "epochs"}
_SAMPLE_COLUMNS = {
    *("id", "uid", "imageid", "sampleid", "file", "filename", "filepath", "path", "image", "text"),
    *("sentence", "source", "src", "target", "tgt", "reference", "ref", "hypothesis", "hyp", "translation"),
    *("prompt", "completion", "response", "question", "answer", "input", "output", "label", "labels"),
    *("truelabel", "groundtruth", "ytrue", "ypred", "pred", "preds", "prediction", "predicted"),
}
_METRIC_FILE = re.compile(r"metric|history|progress|curve|scalars|stats|(?<![a-z])logs?(?![a-z])")
_OF_RESULTS = re.compile("metric|history|progress|curve|log|result|score|eval|compar|output|run|exp|train")
_COUNT = re.compile(r"(?i)(?:seed|fold|run)?[ _-]?\d{1,10}(?:\.0)?")
_DIGIT = re.compile(r"\d")
_NAMED_BATCH = re.compile(r"[A-Za-z].*\d.*[A-Za-z]{2}")  # Batch-1 (same): of goods, and no count
EXAMPLE_FILE = re.compile(r"(?i)\.(?:png|jpe?g|tiff?|bmp|nii|dcm|wav|flac|mp[34])\b")  # a_017.nii.gz
_OF_EXAMPLES = re.compile(r"(?<![a-z])per.?(?:image|sample|example|instance|query|case|frame|patient|file)")
_EXAMPLE_ID = re.compile("(?:question|problem|prompt|query|sample|example|dialogue)(?:id|idx|index)")
_RECORDING_ID = re.compile("(?:video|clip|audio|utt|utterance|img|doc|document|scan|slide)(?:id|name)")
_RANGE_TEST = re.compile(r"(?<![a-z])lr[-_]?(?:find|range_test)")
_ONE_EPISODE = re.compile(r"episode[-_]?\d+\.")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_LONG_NUMBER = re.compile(r"\d{8,}")  # 20260302: too large for a duration
_FEW_ROWS = 5
_COLUMNS_OF_A_HISTORY = 12  # a wider table without steps more likely has a row for each run


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Global Step`, `global_step` and `trainer/globalStep (n)` are all `globalstep`."""
    bare = re.split(r"[(\[]", name.lower(), maxsplit=1)[0]
    return "".join(filter(str.isalnum, bare.rpartition("/")[2]))


def is_counter(name: str) -> bool:
    # `loss/step` and `time/epoch` are rates, not positions.
    owner = name.lower().rpartition("/")[0]
    is_rate = owner and owner not in ("train", "trainer", "training") and "total" not in name
    return plain(name) in _COUNTERS and not is_rate


def counts_repeats(name: str, cells: Iterable[str]) -> bool:
    """Return whether a column numbers seeds, folds or reruns: 3, run3 or Fold 3."""
    if plain(name) == "kfold":  # which may also say how many there are: 3, 5, 10
        numbers = set(cells)
        return len(numbers) > 2 and any(
            numbers == {str(at + n) for n in range(len(numbers))} for at in (0, 1)
        )
    return plain(name) in COUNTED and all(_COUNT.fullmatch(cell) for cell in cells if cell)


def may_name_runs(names: Iterable[str]) -> bool:
    return any(plain(name) in RUN_COLUMNS for name in names)


def names_a_setting(name: str) -> bool:
    return plain(name) in _SETTINGS


@dataclass(frozen=True)
class Roles:
    """The columns that are not metrics. A role that no column has is empty."""

    step: str = ""
    epoch: str = ""
    clock: str = ""
    time_of_day: str = ""  # where the clock has only the date
    zoned: bool = False
    unit: StepUnit = "row"
    rank: str = ""
    runs: tuple[str, ...] = ()  # their cells together name the run that a row is of
    settings: tuple[str, ...] = ()  # texts that are the same in all rows of a run
    stated: tuple[str, ...] = ()  # texts that change only where another training begins
    prefixes: tuple[str, ...] = ()  # their cells go before the metric's name, as in val/loss
    metric_name: str = ""  # in a long table, this column names the metric and `value` holds it
    value: str = ""
    text: frozenset[str] = frozenset()

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that are read as text."""
        return (*self.keys, *self.stated)

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that say to which series a row belongs."""
        return tuple(filter(None, (self.rank, *self.runs, *self.settings, *self.prefixes, self.metric_name)))

    def metrics(self, names: Iterable[str]) -> list[str]:
        taken = {"", self.step, self.epoch, self.clock, self.time_of_day, *self.labels, *self.text}
        return [name for name in names if name not in taken]


def find_roles(examples: Examples, notation: Notation) -> Roles:
    by_plain: dict[str, list[str]] = {}
    for name in examples:
        by_plain.setdefault(plain(name), []).append(name)

    def first(choices: Sequence[str], fits: Callable[[str], object]) -> str:
        return next((name for choice in choices for name in by_plain.get(choice, ()) if fits(name)), "")

    def counts(name: str) -> bool:
        cells = examples[name]
        # "epochs" is as likely to be how many were planned.
        is_setting = plain(name) in _PLURALS and len(set(cells)) < max(2, len(cells))
        is_setting |= "ranktestscore" in by_plain  # the round in which a halving search tried a candidate
        return (
            is_counter(name)
            and not is_setting
            and _mostly(cells, lambda cell: _DIGIT.search(cell) and not _NAMED_BATCH.match(cell))
        )

    text = frozenset(name for name, cells in examples.items() if not _mostly(cells, notation.is_number))
    epoch = first(_EPOCHS, counts)
    step = first(_STEPS + BATCH_COLUMNS + (() if epoch else _OTHER_COUNTERS), counts)
    if not (step or epoch) and any(map(REWARD.search, examples)):
        step = first(_FRAMES, lambda name: name not in text)
    step = step or ("" if epoch else _misnamed_step(examples))
    clock = first(_CLOCKS, lambda name: any(map(is_moment, examples[name][:2])))
    clock = clock or first(_CLOCKS, lambda name: _holds_excel_dates(name, examples[name], notation))
    clock = clock or next((name for name in sorted(text) if is_moment(examples[name][0])), "")
    # A clock that cannot be read is still the clock, so that the user is told.
    clock = clock or first(_CLOCKS, lambda name: name in text and "/" not in name and plain(name) != "time")
    clock = clock or first(_CLOCKS, lambda name: any(map(_LONG_NUMBER.fullmatch, examples[name][:1])))
    is_date = plain(clock) == "date" and ":" not in examples[clock][0]
    time_of_day = first(("time",), lambda name: is_date and any(map(_TIME_OF_DAY.match, examples[name][:1])))
    metric_name = first(_METRIC_NAMES, text.__contains__)
    value = first(_VALUES, lambda name: metric_name and name not in text)
    phase = first(_PHASES, text.__contains__)
    return Roles(
        step=step,
        epoch=epoch,
        clock=clock,
        time_of_day=time_of_day,
        zoned=bool(clock) and _is_zoned(examples[clock], notation),
        unit="step" if step else "epoch" if epoch else "row",
        prefixes=(phase,) if phase else (),
        metric_name=metric_name if value else "",
        value=value,
        text=text - {step, epoch, clock},
    )


def _misnamed_step(examples: Examples) -> str:
    """Return the first column if it rises in even steps, under the name of what the other columns measure."""
    name, cells = next(iter(examples.items()), ("", ()))
    if len(cells) < _FEW_ROWS or not all(map(str.isdecimal, cells)) or sum(map(names_a_metric, examples)) > 1:
        return ""
    strides = {float(later) - float(cell) for cell, later in pairwise(cells)}
    return name if names_a_metric(name) and len(examples) > 1 == len(strides) and min(strides) > 0 else ""


def _holds_excel_dates(name: str, cells: Sequence[str], notation: Notation) -> bool:
    """Return whether a column counts days. Under `time`, they must lie closer than seconds would."""
    if not cells or not all(map(is_excel_date, cells)):
        return False
    days = [notation.quantity(cell)[0] for cell in cells]
    return plain(name) != "time" or 0 < days[-1] - days[0] < len(days) - 1


def count_in(cell: str) -> str:
    """The 3 of `3/10`, `[3/10]` or `Epoch 3`."""
    found = re.fullmatch(r"(?i)(?:(?:epoch|step|iter)[ _:]{0,2})?\[?(\d++)(?: ?/ ?\d++)?\]?", cell)
    return found[1] if found else cell


def curves_match(roles: Roles, examples: Examples) -> Match:
    unread = ", ".join(sorted(roles.text - set(roles.labels)))
    remark = f"text is not read: {unread}" if unread else ""
    may_sum_up = roles.unit == "row" and len(examples) > _COLUMNS_OF_A_HISTORY
    return Match("curves", shape_of(roles, examples), may_sum_up=may_sum_up, remark=remark)


def shape_of(roles: Roles, examples: Examples) -> frozenset[str]:
    """The metric names by which two files are told to be runs of one kind, or parts of one run."""
    if roles.metric_name:
        return frozenset(examples[roles.metric_name])
    metrics = [name for name in roles.metrics(examples) if not is_counter(name)]
    # Training and validation files may both log the time or the learning rate.
    telling = [
        name for name in metrics if not re.search("time|elapsed|duration|^lr$|learningrate", plain(name))
    ]
    return frozenset(telling or metrics)


def why_not_metrics(roles: Roles, examples: Examples, file_name: str) -> str:
    """The reason why a table is plainly something else, if it is."""
    metrics = roles.metrics(examples)
    named = examples[roles.metric_name] if roles.metric_name else metrics
    has_metric = any(map(names_a_metric, named))
    samples = [name for name in examples if plain(name) in _SAMPLE_COLUMNS]
    if samples and not (has_metric and roles.unit != "row"):
        return f"a list of examples or predictions (it has the column '{samples[0]}'), not metrics"
    if _has_a_row_for_each_example(roles, examples, file_name):
        return "a table with a row for each example"
    if _ONE_EPISODE.match(file_name):
        return "the steps of one episode, not of a training"
    if _RANGE_TEST.search(file_name):
        return "a range test of learning rates, not a training"
    if not metrics:
        return "a table with no column of numbers"
    is_hinted = has_metric or _METRIC_FILE.search(file_name) or names_a_metric(file_name)
    is_hinted = is_hinted or (plain(roles.step) == "episode" and bool(scores_of_episodes(metrics)))
    if roles.unit == "row" and not is_hinted:
        return "a table with no step or epoch column and no known metric: probably a data set"
    if len(roles.text - set(roles.labels)) > 2 and not is_hinted:
        return "a table with much text and no known metric: probably a data set"
    return ""


def lies_with_the_data(path: str) -> bool:
    """Return whether a file is below a folder of data, and is not named as results or a log."""
    *folders, name = path.lower().split("/")
    is_named = _OF_RESULTS.search(path.lower()) or names_a_metric(name)
    return not (is_named or {"data", "dataset", "datasets"}.isdisjoint(folders))


def _has_a_row_for_each_example(roles: Roles, examples: Examples, file_name: str) -> bool:
    """Return whether its name or first column says so, and no step or epoch goes on from row to row."""
    name, cells = next(iter(examples.items()), ("", ()))
    if roles.unit == "row":
        is_of_ids = _RECORDING_ID.fullmatch(plain(name)) and len(set(cells)) > 2
        return bool(is_of_ids or _OF_EXAMPLES.search(file_name) or any(map(EXAMPLE_FILE.search, cells[:1])))
    if any(_EXAMPLE_ID.fullmatch(plain(own)) and len(set(examples[own])) > 2 for own in examples):
        positions = examples.get(roles.step or roles.epoch, ())
        return 2 * len(set(positions)) < len(positions)  # the turns of each dialogue are numbered too
    is_still = len(set(examples.get(roles.step or roles.epoch, ()))) == 1
    are_ids = (
        name.lower().endswith("_id")
        and plain(name) not in RUN_COLUMNS + BATCH_COLUMNS
        and "exp" not in name.lower()
    )
    return is_still and are_ids and len(set(cells)) == len(cells) > _FEW_ROWS


def _mostly(cells: Sequence[str], fits: Callable[[str], object]) -> bool:
    # Nearly every column is settled by its first cell, and this runs for every table in the tree.
    return bool(not cells or fits(cells[0]) or 2 * len(list(filter(fits, cells))) >= len(cells))


def _is_zoned(cells: Sequence[str], notation: Notation) -> bool:
    for cell in cells:
        try:
            return notation.moment(cell)[1]
        except ValueError:
            continue
    return False
