"""Says what the numbers of one line are, by the words beside them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from sitegen.model.metrics import Kind, words_of
from sitegen.readers.printed import words
from sitegen.readers.printed.rewrites import message_of, rewritten
from sitegen.readers.printed.skeleton import BAR, FIRST_MARK, MARK, is_whole, marked, place

_TIMES = ("seconds", "minutes", "time", "duration")
_MAX_NAME_WORDS = 4
_MAX_LABEL_WORDS = 12

# Source code, which scripts echo, and tracebacks quote
_DEFINITION = marked(
    r"(?:def|class) (?:\w|#)++[(:]|import (?:[\w.]|#)++(?:,| as |$)|from (?:[\w.]|#)++ import "
)
_CODE = marked(
    r"^(?:if|elif|else|for|while|return|assert|with|print\w*|raise)\b.*(?:[:)]$|[<>=]=)|^return\b|\bself\.\w"
    r"|\bargs\.\w|\{\w*+:[.>]?#|%#?#[fd]|^[\w.]++ (?:[-+*]= |= # ?\*)"
    r"|^(?:\w(?:[\w.]|§)*+(?:, )?)++ = [\w.]++\((?!#)"  # acc_r18, size = run(model)
)
_PROSE = re.compile(r"(?<![\w/])(?:[A-Za-z']{1,20}+[,.]? ){12}")
# What a model wrote, or was asked: 1. **Add them:** 2 + 3 = 5   Step 2: Divide by 4   Answer: 18
_GENERATED = marked(
    r"(?<!\*)\*\*\w[^*]{0,80}(?<! )\*\*(?!\*)|\$#|\\(?:frac|boxed|text)|# [-+*/x] #[^=,|]{0,30}= ?#"
    r"|^§\. [A-Z]|^(?i:(?:final )?answer|question|prompt|response|completion|hypothesis|reference|source): "
    r"|^Step §[:.] [A-Z][a-z]++ (?:the|a|by|how|out|and|from) "
)
_QUANTITY = marked(r"# [a-z/]{3,}+(?: [a-z(*+-]|\.?$)")  # a weight loss of 2 pounds a week
_COMMAND = re.compile(r"\.py .*?--\w")
# What a library's C++ has to say: I tensorflow/core/pool_allocator.cc:247]
_LIBRARY = marked(r"\.cc:§\] ")
# A number that is part of a name: top1, Acc@5, loss_2, BLEU-4, mAP@0.5:0.95; but not epoch1 or loss0.52
_IN_NAME = marked(
    r"(?:(?<=[^\W\d])(?<!poch)(?<!step)(?<!Step)(?<!iter)(?<!Iter)(?<![Ff]old)|(?<=[^\W\d][-@])|(?<=\w\())"
    r"#(?:[-_]#|(?<=@.)(?<!§):#(?=\s?[:=]|\s#))?(?=\)?(?:[^\W\d]|[-@/]\w|#|\s?(?:[:=]|->)|\s\[?#|\s[^\W\d]))"
    r"|(?<=[A-Z]{3}-)(?<!POCH-)(?<!STEP-)(?<!ITER-)§(?=,)"  # dataset: CVC-300, dice: 0.8
)
# 0.41 (0.44)   100/600   9800/10000 (98%)   12.5 ms   1.2k
_VALUE = marked(
    r"(?P<value>#)(?P<scale>[kKM](?![\w/]))?(?:(?: ?/ ?| of | out of )(?P<total>#)[kK]?)?"
    r"(?P<unit> ?%| ?(?:[mµun]?s|secs?|seconds?|mins?|minutes?|[mh]|hours?|[KMG]i?B|dB|G)(?![\w/:=]| #))?"
    r"(?P<rate> ?(?:[a-zA-Z]{1,10}/(?:s|sec|second|it|step|batch|iter|epoch))\b(?![:=]| #))?"
    r"(?:(?!(?<!s)\s?\(#s\))\s?\( ?(?:avg:? )?(?P<second>#)(?P<percent> ?%)?\w?\))?"  # 0.41 (12s) is no pair
    r"(?:\s?(?:±|\+/?-) ?#%?)?"
)
_JOINT = re.compile(r"(?:\s?(?:[:=]|is|was|of|->|=>))?[\s\[(]*+$")
_FIRST_HIDDEN = 0xF0000  # a mark moves here, out of the patterns' sight, while it is part of a name
_HIDDEN_MARKS = "\U000f0000-\U000f18ff"
_BREAK = re.compile(
    f"(?<![{_HIDDEN_MARKS}]):|:(?![{_HIDDEN_MARKS}])|"
    r"[,;|\t\[\]{}<>=!]|\s-+\s|--+|\.\s|\.\.+|\((?![^()]{1,20}\))|^[^()]*+\)|\) (?=\w)|^[-/.]"
)
_HIDDEN = _FIRST_HIDDEN - FIRST_MARK
_HIDDEN_MARK = re.compile(f"[{_HIDDEN_MARKS}]")
_TOKEN_OF_NAME = re.compile(rf"[\w{_HIDDEN_MARKS}][\w/@.:+{_HIDDEN_MARKS}-]*+")
_TRAILING_BAR = marked(rf":? ?#%\s++{BAR}.*")
_RANK = marked(r"(?i).{0,60}?\b(?:rank|gpu|default)[ :=]{0,2}(§)(?:/§)?(?:\]| ?[|,]|: [a-z])")
# (Agent pid=412)   [Worker 3]
_WORKER = marked(r"(?i)\([^()]{0,60}pid=(§)|.{0,60}?\b(?:worker|process)[ :=-]{0,2}(§)(?:\]| ?[|,]|: [a-z])")
_SIZED_MODEL = marked(r"[\[(]?[A-Za-z_-]{2,20}+(§)(?=[\])]| ?\||:? [A-Za-z])")
_LOGGERS_NAME = re.compile(r"^\W{0,6}[a-z_.]++:\s(?=[^:]++$)")  # - main: Epoch | Loss | Accuracy | Time
_PADDED_TOTAL = marked(r"(?<=§)\s?/\s?(?=§)")
_CUTOFFS = marked(r"\[(#)(?:\s#)++\s?\]")  # recall at 20, 40 and 60
_ROW = marked(
    r"(?P<whole>all|AVG|Avg|Average|AVERAGE|Mean|MEAN|Overall)?[\s|,]*+(?:[(\[]?#(?:/#)?[%a-zA-Z]{0,2}[\s|,)\]]*+){3,}+"
)
_METRIC_ROW = marked(r"\|?\s?([A-Za-z][^|:=]{0,30}+)((?:\|\s?#%?\s?){2,3}+)\|?")  # F1 Score | 0.91 | 0.95
_ENDS_A_CELL = marked(r"(?<=[^\W\d])(?<!poch)§(?=\s?[|,])")  # F1 | top5
_CELL = marked(r"#(?:/#)?")
_BEST = re.compile(rf"(?i)(?:^|_)(?:{'|'.join(words.BEST)}|max(?:imum)?|min(?:imum)?)(?:_|$)")
_BEST_BELOW = re.compile(r"(?i)best (?:iteration|epoch|step|round)(?: is)?:$")
_NO_NAME = re.compile(r"(?i)_$|(?<![a-z])(?:left|remain(?:ing)?)(?![a-z])")  # img_7   time left
_AVERAGE = re.compile(r"(?i)(?:averaged?|avg|mean) (?:loss|acc|accuracy)")
_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, None: 1.0}


@dataclass(frozen=True)
class Field:
    """A number with a name. `number` and the like say which of the line's numbers."""

    name: str  # it may hold marks, as in top#
    number: int
    scale: float = 1.0
    total: int | None = None  # 9800/10000
    second: int | None = None  # 0.41 (0.44), or 9800/10000 (98%)
    is_percent: bool = False
    heading: str = ""  # the "slot" of `slot: f1 0.8, acc 0.9`

    def printed_at(self, form: Form) -> int:
        """Return which number is the value: the mean so far of an evaluation, or where an epoch closes."""
        if self.second is None or self.total is not None or self.is_percent:
            return self.number
        has_meters = any("time" in one.name and one.second is not None for one in form.fields)
        return self.second if (words.is_held_out(self.name) if form.step else has_meters) else self.number


@dataclass(frozen=True)
class Count:
    number: int
    total: int | None = None
    rank: int = 0  # among words.STEPS
    scale: float = 1.0
    is_named: bool = False


@dataclass(frozen=True)
class Form:
    """What one kind of line says."""

    fields: tuple[Field, ...] = ()
    epoch: Count | None = None
    step: Count | None = None
    repeat: Field | None = None  # Fold 2
    label: tuple[str, ...] = ()  # the words before the first field that are in no name
    split: str = ""  # the label's word for a split
    is_bar: bool = False
    is_boxed: bool = False  # | name | value |
    columns: tuple[str, ...] = ()  # of a table's header
    cells: tuple[int, ...] = ()  # of a table's row
    row_name: str = ""  # the metric, in a table with a column for each split
    rank: int | None = None  # which number is that of the process that printed the line
    worker: int | None = None  # likewise, where no process is the first by its number
    model_size: int | None = None  # likewise, the 18 of a line that opens with [resnet18]
    looks_back: bool = False  # Best epoch: 3, test accuracy: 0.9
    is_generated: bool = False  # a model wrote it
    code: Literal["", "statement", "definition"] = ""

    @property
    def numbers(self) -> list[int]:
        """Return the numbers that have to be read."""
        counts = [count for count in (self.epoch, self.step, self.repeat) if count]
        found = [number for part in (*self.fields, *counts) for number in (part.number, part.total)]
        found += [self.rank, self.worker, *(field.second for field in self.fields)]
        return sorted({*(number for number in found if number is not None), *self.cells, *self.name_numbers})

    @property
    def name_numbers(self) -> list[int]:
        """Return the numbers that are part of a name."""
        names = "".join([*(field.name for field in self.fields), *self.columns, self.row_name])
        sizes = [] if self.model_size is None else [self.model_size]
        return sorted({*map(place, MARK.findall(names)), *sizes})


@lru_cache(maxsize=4096)
def form_of(skeleton: str) -> Form | None:
    """Return what a line says, or None if it says nothing about training."""
    text, split = message_of(skeleton)
    cells = _cells(text)
    if row := _ROW.fullmatch(cells):
        numbers = tuple(place(cell[0]) for cell in _CELL.findall(cells))
        return Form(cells=numbers, label=("all",) * bool(row["whole"]), is_bar=BAR in text)
    if (row := _METRIC_ROW.fullmatch(cells)) and words.strength(
        plain(name := _name(_parts(_hide_names(f"{row[1].strip()}:"))))
    ):
        return Form(cells=tuple(map(place, _CELL.findall(row[2]))), row_name=name)
    if _DEFINITION.match(text) or _CODE.search(text):
        return Form(code="definition" if _DEFINITION.match(text) else "statement")
    if _COMMAND.search(skeleton) or _LIBRARY.search(skeleton):
        return None
    if _PROSE.search(text):
        return None
    if _GENERATED.search(text) and (
        _QUANTITY.search(text) or words.Strength.STRONG not in map(words.strength, _parts(plain(text)))
    ):
        return Form(is_generated=True)
    cells = _ENDS_A_CELL.sub(lambda mark: _shifted(mark[0], MARK, _HIDDEN), _hide_names(cells + ":")[:-1])
    if not MARK.search(cells) and (header := _header(cells)):
        return header
    if model := _SIZED_MODEL.match(text) if words.FAMILY.match(text.lstrip("[(")) else None:
        text = _shifted(model[0], MARK, _HIDDEN) + text[model.end() :]
    is_boxed = text.startswith("|") and text.endswith("|") and text.count("|") == 3
    text = _hide_names(rewritten(text))
    if is_boxed and not MARK.search(text) and len(parts := _parts(text)) == 1:  # | rollout/  |    |
        return Form(label=(parts[0],), is_boxed=True)
    form, rank = _Reading(split, BAR in text, is_boxed).form(text), _RANK.match(skeleton)
    if form and form.fields and model:
        form = replace(form, model_size=place(model[1]))
    if form and not rank and form.numbers and (worker := _WORKER.match(skeleton)):
        return replace(form, worker=place(worker[1] or worker[2]))
    return replace(form, rank=place(rank[1])) if form and form.fields and rank else form


def _cells(text: str) -> str:
    """Return a line as a table's row: without its logger's name, and with one number in each cell."""
    if text.endswith("\\\\"):  # a row for LaTeX
        text = text.rstrip("\\").replace("&", "|")
    if text.count("|") > 2:
        text = _CUTOFFS.sub(r"\1", _PADDED_TOTAL.sub("/", _LOGGERS_NAME.sub("", text)))
    return _TRAILING_BAR.sub("", text).lstrip("[]-: \t")


def _hide_names(text: str) -> str:
    return _IN_NAME.sub(lambda marks: _shifted(marks[0], MARK, _HIDDEN), text)


def _shifted(text: str, marks: re.Pattern[str], by: int) -> str:
    return marks.sub(lambda mark: chr(ord(mark[0]) + by), text)


def plain(name: str) -> str:
    """Return a name with a digit for each number in it, to look its meaning up by."""
    return MARK.sub("1", _HIDDEN_MARK.sub("1", name))


def _name(parts: list[str]) -> str:
    """Return words as one name: Valid Loss is valid_loss, and mAP stays mAP."""
    cased = [part.lower() if part[1:].islower() or len(part) == 1 else part for part in parts]
    spelt = [
        words.SPELLINGS.get(part.lower(), part.lower() if part.lower() in words.SPLITS else part)
        for part in cased
    ]
    return _shifted("_".join(spelt), _HIDDEN_MARK, -_HIDDEN)


def _parts(text: str) -> list[str]:
    return [part.rstrip(".:-") for part in _TOKEN_OF_NAME.findall(text)]


def _header(text: str) -> Form | None:
    """Return the form of a line such as `epoch  train_loss  valid_loss  time`."""
    if re.search(r"[(\[]\w[^(),]*+,[^()]*+[)\]]", text):  # epoch (val_ndcg, val_hr)
        text = re.sub(r"[()\[\]]", ",", text)
    cells = re.split(r"[|\t,]" if re.search(r"\w\.?\s?[|\t,]\s?\w", text) else " ", text)
    names = [_name(parts) for cell in cells if (parts := _parts(cell))]
    measures = sum(bool(words.strength(plain(name))) for name in names)
    is_counted = any(words.count_rank(plain(name)) is not None for name in names[:2])
    is_sentence = not words.JOINING.isdisjoint(names)  # Evaluating on the test set
    is_header = len(names) > 2 and (measures > 1 or (measures and is_counted)) and not is_sentence
    return Form(columns=tuple(names)) if is_header and ":" not in text.lstrip(":] ") else None


@dataclass
class _Reading:
    """Goes through a line from left to right. A word such as "valid" or "best" holds for what follows."""

    split: str
    is_bar: bool
    is_boxed: bool
    line_split: str = ""
    label: list[str] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)
    epoch: Count | None = None
    step: Count | None = None
    bare: list[Count] = field(default_factory=list)
    repeat: Field | None = None
    part: list[str] = field(default_factory=list)
    measure: list[str] = field(default_factory=list)  # "loss", for the names in `loss: train 0.3, val 0.4`
    heading: str = ""
    looks_back: bool = False
    is_aside: bool = False
    may_test: bool = False  # Loaded epoch 3, test acc 0.9
    recalled: dict[str, Field] = field(default_factory=dict)  # the fields that follow "best"

    def form(self, text: str) -> Form | None:
        self.line_split = self.split
        end, waiting = 0, ""
        for value in _VALUE.finditer(text):
            gap, end = waiting + text[end : value.start()], value.end()
            # Accuracy on the 10000 test images: 55%
            is_in_sentence = gap.lower().endswith((" the ", " on ", " over ")) and not value["unit"]
            waiting = gap if is_in_sentence else ""
            if not is_in_sentence:
                self._take(gap, value)
        if not self.fields:
            self._take_label(_parts(waiting + text[end:]))
        if self.looks_back and not self.fields:
            return self._recollection(text)
        self._place_bare_counts()
        is_heading = len(self.label) <= _MAX_NAME_WORDS + 2
        says_something = self.epoch or self.step or self.repeat or self.line_split
        if len(self.label) > _MAX_LABEL_WORDS or not (self.fields or (is_heading and says_something)):
            return None
        label = tuple(word for word in self.label if word not in words.SPLITS)
        fields = tuple(self.fields.values())
        return Form(
            fields, self.epoch, self.step, self.repeat, label, self.line_split, self.is_bar, self.is_boxed
        )

    def _recollection(self, text: str) -> Form | None:
        """Return what a line that looks back may add: the best values, or a test of a loaded model."""
        fields = tuple(
            one
            for one in self.recalled.values()
            if not self.is_aside or (self.may_test and words.split_of(plain(one.name)) == "test")
        )
        return Form(fields, label=("best",), looks_back=True) if fields or _BEST_BELOW.search(text) else None

    def _take(self, gap: str, value: re.Match[str]) -> None:
        joint = _JOINT.search(gap, max(0, len(gap) - 12))
        before = gap[: joint.start()] if joint else gap
        if joint and joint[0][:1].isalpha() and before[-1:].isalpha():  # the end of "this" or "proof"
            before = gap.rstrip()
        *earlier, last = _BREAK.split(before)
        parts = _parts(last)
        if parts and parts[0] in words.UNITS and not "".join(earlier[1:]):  # 4s 20ms/step
            del parts[0]
        self._take_label(_parts(" ".join(earlier)))
        number, total = place(value["value"]), place(value["total"]) if value["total"] else None
        count = Count(number, total, words.BARE, _SCALES[value["scale"]])
        if value["rate"] and not (parts and joint and joint[0].strip()):
            self._take_label(parts)
            parts = [] if self.is_bar else [value["rate"].strip()]
        is_plain = not (value["unit"] or value["rate"])
        if is_plain and self._take_count(parts, count, gap, value):
            return
        if parts:
            self._take_field(parts, value, count)

    def _take_count(self, parts: list[str], count: Count, gap: str, value: re.Match[str]) -> bool:
        """Return whether the number counts something, and note what."""
        named = [part for part in parts if part.lower() not in words.SPLITS]  # Epoch(val) [3]
        last = named[-1].lower() if named else ""
        rank = words.count_rank(plain("_".join(named[-2:]))) if named else None
        is_stated = gap.rstrip().endswith((":", "="))
        # Progress 3/10   Checkpoint [3]   Example 3:
        is_index = count.total is not None or (
            not is_stated and value.string.startswith((":", "]"), value.end())
        )
        is_surely_a_count = rank == 0 or (rank == -1 and last.startswith("ep"))  # num_updates 1e+06
        is_surely_a_count &= not (rank == -1 and self.epoch)  # Epoch 3, load 0.2 and whole epoch 21.7
        is_surely_a_count &= not (parts and parts[0].lower() in _TIMES)  # Seconds for epoch: 19.9
        if not (is_whole(value["value"]) or value["scale"] or is_surely_a_count):
            return not parts or (rank is not None and last.startswith("update"))  # fairseq's update=0.9
        if rank is not None and not words.strength(plain("_".join(named[-2:]))):
            self._take_label([part for part in parts if part is not named[-1]])
            self._take_named_count(replace(count, rank=rank, is_named=True), last)
        elif last in words.REPEATS:
            self._take_label(parts[:-1])
            self.repeat = self.repeat or Field(last, count.number)
        elif last in words.PARTS and not (self.fields or (count.total is not None and "[" in gap)):
            self._take_label(parts[:-1])
            self.part = [last, chr(_FIRST_HIDDEN + count.number)]
        elif last in words.RANKS and not is_stated:
            self._take_label(parts[:-1])
        elif self.fields and (parts or not self.is_bar):
            return False
        elif not parts or (is_index and not words.strength(plain("_".join(named)))):
            self._take_label(parts)
            if is_index or not self.label or gap.endswith("["):
                self.bare.append(count)
        elif not (named or self.epoch or self.step or self.measure or is_stated):
            self._take_label(parts)  # Train 3, loss: 0.5
            self.epoch = count
        else:
            return False
        return True

    def _take_named_count(self, count: Count, word: str) -> None:
        if self.looks_back or not words.BEST.isdisjoint(words_of(word)):
            self.looks_back |= not self._has_begun
        elif count.rank < 0:
            self.epoch = self.epoch or replace(count, rank=words.BARE)
            # The setting `epochs: 5` is another kind of line than `Epoch 1`.
            self.label += [word] * (word == "epochs" and not self.fields)
        elif not self.step or count.rank < self.step.rank:
            self.step = count

    def _place_bare_counts(self) -> None:
        """Take [3/10][100/600] and [3, 100] for epoch and batch, and one number alone for the step."""
        fractions = [count for count in self.bare if count.total is not None]
        if self.step:
            if fractions and not self.epoch and self.step and fractions[0].number < self.step.number:
                self.epoch = fractions[0]
        elif self.epoch:
            later = [count for count in self.bare if count.number > self.epoch.number]
            self.step = next(iter(fractions or later[:1]), None) if self.fields else None
        elif self.fields and len(self.bare) == 2 and not self.is_bar:
            self.epoch, self.step = self.bare
        elif self.fields and self.bare:
            self.step = (fractions or self.bare)[-1]

    @property
    def _has_begun(self) -> bool:
        return bool(self.fields or self.epoch or self.step)

    def _note_asides(self, found: list[str]) -> None:
        is_opening = not words.OPENING_ASIDES.isdisjoint(found) and not self._has_begun
        self.may_test |= is_opening and not words.BEFORE_A_TEST.isdisjoint(found)
        self.is_aside |= is_opening or not words.ASIDES.isdisjoint(found)

    def _take_label(self, parts: list[str]) -> None:
        found = words_of(plain(" ".join(parts)))
        self._note_asides(found)
        self.looks_back |= self.is_aside or not words.BEST.isdisjoint(found)
        if split := words.split_word(found):
            self.split = split
            if not self.fields and not (words.is_held_out(self.line_split) and split == "train"):
                self.line_split = split
            self.split = self.split if self.fields else self.line_split
        if parts and words.strength(plain(parts[-1])):
            self.measure = parts[-1:]
        own = [word for word in found if word not in words.FILLERS and word not in words.RANKS]
        self.heading = next((word for word in own[::-1] if word not in words.SPLITS), self.heading)
        if not self.fields:
            self.label += own

    def _take_field(self, parts: list[str], value: re.Match[str], count: Count) -> None:
        lower, is_best = [part.lower() for part in parts], _is_best(parts)
        self._note_asides(lower)
        self.looks_back |= self.is_aside or (is_best and len(parts) > 1 and not self._has_begun)
        fields = self.recalled if is_best or self.looks_back else self.fields
        own, rest = words.split_word(lower), self._name_words(parts, is_best)
        name = _name([*self.part, *rest, *["time"] * (self.epoch is not None and lower[-1] == "epoch")])
        if not (rest or (own and not is_whole(value["value"]))) or _NO_NAME.search(name):
            return
        is_measure = bool(words.strength(plain(name or own)))
        if is_measure and (value["rate"] or value["unit"] or "%").strip() not in ("%", "dB"):
            return  # cost 0.3s
        if is_measure and rest and fields is self.fields:
            self.measure = rest if own else []
        if rest and (is_measure or not self.fields):
            self.split = own or self.split
        name = _name([part for part in (own or self._implied_split(name), name) if part])
        is_share = value["total"] and is_whole(value["total"]) and words.kind_of(plain(name)) is Kind.QUALITY
        if count.total is None or is_share:
            second = place(value["second"]) if value["second"] else None
            found = Field(name, count.number, count.scale, count.total, second, bool(value["percent"]))
            key = f"{self.heading} {name}" if name in fields and is_measure else name
            fields.setdefault(key, replace(found, heading=self.heading * is_measure))

    def _name_words(self, parts: list[str], is_best: bool) -> list[str]:
        """Return the words of a name, without its split: `Average loss on the test set` is loss."""
        fillers = words.FILLERS if len(parts) > 1 else words.JOINING
        parts = [part for part in parts if part.lower() not in fillers]
        parts = [_BEST.sub("", part) for part in parts if not _BEST.fullmatch(part)] if is_best else parts
        if len(parts) > _MAX_NAME_WORDS:
            self._take_label(parts[:-2])
            parts = parts[-2:]
        rest = [part for part in parts if part.lower() not in words.SPLITS]
        if _AVERAGE.fullmatch(" ".join(rest)) and not any(rest[1].lower() in name for name in self.fields):
            del rest[0]
        return rest or (self.measure if parts else [])

    def _implied_split(self, name: str) -> str:
        """Return the split that the words before a name give it, unless it has its own."""
        kind, is_measure = words.kind_of(plain(name)), words.strength(plain(name))
        if words.split_of(plain(name)) or kind is Kind.OPTIMISER:
            return ""
        if self.split or kind is not Kind.QUALITY:
            return self.split if is_measure or words.is_held_out(self.line_split) else ""
        # val_loss 0.4, accuracy 0.9
        earlier = reversed(self.fields) if name in self.fields else iter(self.fields)
        first = next((one for one in earlier if words.strength(plain(one))), "")
        return words.split_word(words_of(first)) if words.is_held_out(first) and "/" not in first else ""


def _is_best(parts: list[str]) -> bool:
    """Return whether a name is that of the best value so far. The most reward in a batch is not."""
    found = words_of(plain(" ".join(parts)))
    is_extreme = found[:1] in (["max"], ["min"], ["maximum"], ["minimum"]) and "reward" not in found
    return not words.BEST.isdisjoint(found) or (is_extreme and bool(words.strength(plain("_".join(parts)))))
