"""The settings that a script prints: a Namespace, a dictionary, a line for each, or its command line."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

from sitegen.errors import ReadError
from sitegen.model import Param, Params
from sitegen.model.well_known import plain, task_in
from sitegen.parsing.documents import flatten, load_yaml, parse_scalar
from sitegen.parsing.values import flags
from sitegen.readers.printed import words
from sitegen.storage.file import is_checkpoint

Lines = list[tuple[int, str]]  # with their numbers

# 2026-03-02 10:00:00,123 - train - INFO -    [03/02 10:00:00 main]:    (Runner pid=12)
# I0302 10:00:00.123456 140 train.py:12]
_PREFIX = re.compile(
    r"^\([^()]{0,60}pid=[^()]*+\) |^[IWE]\d{4} [\d:.]++ ++\d++ \S{1,200}:\d++\] ?"
    r"|^(?:.{0,100}?\b(?:INFO|DEBUG)\b(?::[\w.]++:|\]?\s*+(?:[-|] [\w.]++ (?=[-|]))?)"
    r"|\[?[\d/-]{5,10}[ T][\d:.,]{5,15}+(?:[^\[\]]{0,40}\])?)"
    r"(?:\s*+\[[^\[\]]{0,60}\])?[\]:|-]? ?(?:[-|] )?"
    r"|^(?:\[[A-Za-z*+][\w -]{0,20}\]:?|[=-]{1,3}>) "
)
# Namespace(lr=0.1, seed=0)   TrainConfig(lr=0.1)
_CALL = re.compile(r"\b(?:Namespace|namespace|\w{0,40}(?:Config|Arguments|Args|Params|Options))\((?=\w++=)")
# + python -u train.py --lr 0.1
_COMMAND = re.compile(
    r"(?<![\w/.-])(?:\S{0,200}/)?(?:python[\d.]*+|torchrun|accelerate launch|deepspeed|\w++\.py)"
    r"(?: \S++){0,6}? --\w.*"
)
_OPTIONS = re.compile(r"(?<!\S)--\w[\w.-]*+[= ][^\s-]")  # args: --lr 0.1 --seed 3
# What a run is of. One such line is a setting even where it stands alone: Dataset: cora
_SUBJECT = re.compile(
    r"(?i)(?:data_?set|model|env(?:ironment)?|backbone|architecture|algo(?:rithm)?|method|variant)"
    r"(?:_(?:name|id|type))?"
)
_TUNED = re.compile(
    r"(?i)alpha|beta|gamma|lambda|reg|(?-i:[Ck])|kernel(?:[_ ]size)?|(?:max_)?depth"
    r"|n_(?:estimators|neighbors|components)|(?:n_|num_)?(?:labell?ed|shots)|quantile"
)
_A_NAME = re.compile(r"[A-Za-z][\w./+-]*+(?: [\w.+-]++){0,2}")
_NO_NAME = re.compile(
    r"(?i)\b(?:none|true|false|ok|done|ready|\w{2,}(?<!pubm)ed|\w{3,}ing)$|^sequential|^functional"
)
# Loading CIFAR-10 dataset...   Using dataset: cora
_DATA_SET_SAID = re.compile(
    r"\W*+(?i:loading|using|training on|running on) (?:the )?"
    r"(?:(?i:data ?set):? (?!from)([A-Za-z][\w-]*+)|([A-Za-z][\w-]*?[A-Z\d][\w-]*+) (?i:data ?set))\W*+"
)
_VALUE = (
    r"""'[^']*+'|"[^"]*+"|\[[^\[\]]*+\]|\([^()]*+\)|\{[^{}]*+\}|<[^<>]*+>|[\w.]++\([^()]*+\)"""
    r"|[^\s,;|()\uff0c\uff1b\uff08\uff09]++"  # the same marks in Chinese
)
_PAIR = re.compile(rf"(?<![\w.-])([A-Za-z_][\w.-]{{0,60}}+)(?: ?= ?|: (?![A-Za-z_]\w*+=))({_VALUE})")
_SPACED_PAIR = re.compile(r"([A-Za-z_]\w*+) ([-+]?\d[\d.]*+(?:e[-+]?\d++)?),?(?: |$)")  # lr 1e-07 reg 2.5
_BEFORE_A_KEY = re.compile(r"(?i)^(?:(?:\w+ing|run|model|experiment) )*(?:with|using|for) (?=\w)")
# lr: 0.1   batch_size = 32   Learning rate : 0.1   hidden_size ........ 768   Overriding: lr = 0.1
_ONE = re.compile(
    r"(?:Overriding: )?(?P<indent>\s*+)(?:--|[-*•] |<<< |>>> )?"
    r"['\"]?(?P<key>[A-Za-z_][\w.-]{0,60}+(?: \w++){0,3})['\"]?"
    r"(?:\s*+[:=](?!\\)| \.{3,}+)\s*+(?P<value>[^#]*+)(?:#.*)?"
)
_TIGHT_PAIRS = re.compile(r"(?:\s*+[A-Za-z_]\w*+:\S++){2,}+")  # seq_len:1024 warmup_steps:20
_TIGHT_PAIR = re.compile(r"(?<![^\s,])([A-Za-z_][\w.-]{0,60}+):([\w.+-]++)(?![^\s,])")  # Using data:cora k:5
_CELLS = re.compile(r"[|│]\s*+([\w. -]{1,60}?)\s*+[|│]\s*+([^|│]*+)[|│]")  # | lr | 0.1 |
_SENTENCE = re.compile(r"^[^'\"\[({]*?[a-z]{2} [a-z]++ [a-z]{2}")
_MODULE = re.compile(r"\s*+\(\w++\): |\w++\($")  # a line of a model's summary
_MODEL_CLASS = re.compile(r"(?!Sequential|Module|\w*Parallel|Optimized)([A-Z]\w++)\(")  # ResNet(
# Number of parameters: 2367439   Total params: 1,234
_SIZE = re.compile(
    r"(?i)\W*+(?:(?:total )?(?:number|num\.?|no\.?) of|total|model|#) ?(?:model )?param(?:eter)?s ?[:=] ?"
    r"(\d{1,3}(?:,\d{3}){1,4}|\d{3,15})"
)
_FIRST_OF_SEVERAL = re.compile(r"([\d.]++), [A-Za-z][^:]*+: .*")  # 100, ratio [a/b]: 60/40
_RESUME = re.compile(
    r"(?i)\b(?:resum(?:ing|ed)\b|resume (?:training )?from (?!None)"
    r"|restor(?:ing|ed) .{0,40}(?:checkpoint|states?)"
    r"|loaded checkpoint .{0,200}\(epoch|continu(?:e|ing) (?:training )?from)"
)
# Restoring parameters from out/last.pth.tar. Scripts also say so before a test.
_LOADS = re.compile(
    r"(?i)\W*+(?:re)?(?:restor|load)(?:ing|ed) (?:the )?(?:model|weights|parameters|checkpoint)s? from "
    r"(?!.*pre.?train).*(?:best|last|latest|checkpoint|ckpt|epoch)"
)
# >>>>>>>start training : ETTh1_96_96>>>>>>>
_STARTS = re.compile(r"(?i)\W*+(?:start(?:ing)?|begin(?:ning)?) training\b(?!.*(?:epoch|step|iter|from)).*")
_TITLE_LINES = 8
_HEADING = re.compile(r"#{2,4} (\w[^#:]{0,80}?)\s*+")
# Keras' summary of a model: dense_35 (Dense)   (None, 1)   61
_OF_A_SUMMARY = re.compile(
    r'\(None, |^[_=]{60,}+\s*+$|^Layer \(type\)|^Model: "(?:model|sequential|functional)|rainable params: '
)
_UNFINISHED = re.compile(r" (?:to|from|in|at|into)$")  # wrote to, before a path
_TITLE_WORD = re.compile(r"\w(?:[\w+/-]|\.(?=\w))*+")
# forecast_ETTh1_timer_sl96_…: its parts are words
_LONG_NAME = re.compile(r"(?<![\w./-])[\w.-]{40,400}+(?!/)")
_COUNT = re.compile(
    r"(?:^|[(\[])\d++/\d++[)\]]|(?i:(?<=experiment)|(?<=model)|(?<=config))[ :#]++\d++\b(?![.])"
)
_LABEL = re.compile(r"[A-Za-z](?:[\w+-]|(?<=\d)\.(?=\d)){0,30}+(?: [\w+-]{1,40}+){0,5}")
_DEVICE = re.compile(r"(?i)cuda|[cgt]pu|mps")
_NOT_RESUMED = re.compile(r"(?i)\b(?:no|not|none|false|scratch|best|cannot|ignor\w++|download\w*+)\b")


def settings_in(lines: Lines) -> Iterator[tuple[int, Params]]:
    """Yield the settings in the numbered lines that come before a training, each with its line."""
    texts = _continued([(number, without_prefix(text).rstrip()) for number, text in lines])
    rest, end = [], 0
    described: list[tuple[int, Params]] = []
    for index, (number, text) in enumerate(texts):
        if index < end:
            continue
        values, length = (
            _literal([text for _, text in texts[index : index + 1000]]) if "{" in text else ({}, 0)
        )
        if _ASSIGNED_DICT.match(text):
            values, length = _assigned_dict([text for _, text in texts[index : index + 1000]])
        if "Dict([(" in text:
            values, length = _ordered_dict([text for _, text in texts[index : index + 1000]])
        if model := _of_the_model(text, texts[index + 1][1] if index + 1 < len(texts) else ""):
            described.append((number, model))
        values = values or _in_one_line(text)
        if values:
            end = index + length
            yield number, values
        else:
            cells = _CELLS.fullmatch(text)
            rest.append((number, _ONE.fullmatch(f"{cells[1]}: {cells[2]}" if cells else text)))
    for is_setting, run in groupby(rest, key=lambda pair: pair[1] is not None):
        block = [(number, found) for number, found in run if found and is_setting]
        if _are_settings(values := _nested([found for _, found in block])):
            yield next(number for number, found in block if found["value"].strip()), values
        elif subjects := _subjects(values):
            yield block[0][0], subjects
    uses = Counter(key for _, values in described for key in values)  # of two models, neither is the run's
    yield from ((number, values) for number, values in described if all(uses[key] == 1 for key in values))


def all_settings_in(lines: Lines) -> Params:
    return {key: some[key] for _, some in settings_in(lines) for key in some}


def spaced_settings(text: str) -> Params:
    """Return the settings of a text that has nothing but words with numbers: `lr 1e-07 reg 2.5`."""
    values = {key: _typed(value) for key, value in _SPACED_PAIR.findall(text)}
    is_a_repeat = len(values) == 1 and "seed" in text.lower()
    return values if not (_SPACED_PAIR.sub("", text) or is_a_repeat) and _are_settings(values) else {}


def settings_printed_below(gaps: list[Params]) -> list[Params]:
    """Return each result's settings if they follow it, from those above, between and below the results."""
    above, *below = gaps
    keys = set.intersection(*map(set, below)) - set(above) if len(below) > 1 else set()
    found = [{key: value for key, value in own.items() if key in keys} for own in below]
    return found if _are_settings(dict.fromkeys(keys)) and any(own != found[0] for own in found) else []


def closing_settings(lines: list[tuple[int, bytes]]) -> Params:
    """Return the arguments that a log prints in its last line, if it has printed none before."""
    texts = [text for _, text in lines if text.strip(b" =-*")]
    last = texts[-1].decode(errors="replace") if texts else ""
    call = _CALL.search(last)
    if not call or any(call[0].encode() in text for text in texts[:-1]):
        return {}
    return _in_one_line(last)


def _of_the_model(text: str, below: str) -> Params:
    """Return the class that heads a PyTorch model's summary, or the number of its parameters."""
    if size := _SIZE.fullmatch(text):
        return {"parameters": int(size[1].replace(",", ""))}
    found = _MODEL_CLASS.fullmatch(text)
    return {"model_class": found[1]} if found and below.lstrip().startswith("(") else {}


def _continued(texts: Lines) -> Lines:
    """Return the lines, with a command that goes on after a backslash as one."""
    joined: Lines = []
    for number, text in texts:
        if joined and joined[-1][1].endswith("\\") and text.lstrip().startswith("--"):
            joined[-1] = joined[-1][0], f"{joined[-1][1][:-1].rstrip()} {text.lstrip()}"
        else:
            joined.append((number, text))
    return joined


def labels_of(openings: list[Lines]) -> list[tuple[int, Params]]:
    """Return what tells a log's trainings apart, from a like line above each: `Now with Adam`."""
    headings = list(filter(None, map(_heading_in, openings)))
    if len(headings) == len(openings) and len({text for _, text in headings}) > 1:
        return [(number, {"label": text}) for number, text in headings]
    for end in (0, -1) if len(openings) > 1 else ():  # like lines begin or end with the same word
        candidates = [
            {own[end] * (len(own) > 1): (number, own) for number, own in _titles(lines)} for lines in openings
        ]
        for key in candidates[-1]:
            titles = [found[key] for found in candidates if key in found]
            shared = set.intersection(*(set(own) for _, own in titles))
            said = [(number, _said_by(own, shared)) for number, own in titles]
            if len({str(values) for _, values in said if values}) == len(openings):
                return said
    return []


def _heading_in(lines: Lines) -> tuple[int, str] | None:
    """Return the last heading above a training, in a log that was saved as Markdown."""
    found = ((number, _HEADING.fullmatch(text)) for number, text in reversed(lines))
    return next(((number, own[1].replace("/", "_")) for number, own in found if own), None)


def _titles(lines: Lines) -> list[tuple[int, list[str]]]:
    """Return the words of the last lines before a training, without a count such as (2/5)."""
    last = islice((line for line in reversed(lines) if not _OF_A_SUMMARY.search(line[1])), _TITLE_LINES)
    texts = [(number, without_prefix(text.removeprefix("["))) for number, text in last][::-1]
    texts = [(number, _LONG_NAME.sub(lambda name: name[0].replace("_", " "), text)) for number, text in texts]
    return [(number, own) for number, text in texts if (own := _TITLE_WORD.findall(_COUNT.sub("", text)))]


def _said_by(title: list[str], shared: set[str]) -> Params:
    """Return the settings that a title's own words are, or else those words as its label."""
    own = {at: word for at, word in enumerate(title) if word not in shared}
    tuned = {key: parse_scalar(word) for at, word in own.items() if (key := _key_before(title, at))}
    if len(tuned) == len(own):
        return tuned
    label = " ".join(word for at, word in own.items() if not _key_before(title, at))
    known = next((word for word in own.values() if task_in(word) == plain(word)), None)
    data = _data_set_among(title, shared) or ({"dataset": known} if known else {})
    return (
        {"label": label, **data, **tuned} if _LABEL.fullmatch(label) and not _UNFINISHED.search(label) else {}
    )


def _key_before(title: list[str], at: int) -> str:
    """Return the setting that a number in a title is the value of, or "": hidden size 64."""
    keys = ("_".join(title[max(0, at - length) : at]).lower() for length in (1, 2))
    return next((key for key in keys if title[at][0].isdigit() and _are_settings({key: 0})), "")


def _data_set_among(title: list[str], shared: set[str]) -> Params:
    """Return the data set of a title such as `Training dqn on maze`, if the other titles name others."""
    named = (word for before, word in pairwise(title) if before == "on" and word not in shared)
    return _subjects({"dataset": next((name for name in named if not _DEVICE.match(name)), "")})


def without_prefix(text: str) -> str:
    """Return a line without what its logger adds."""
    return _PREFIX.sub("", text, 1)


def announced_start(lines: Lines) -> int:
    """Return the number of the first line that says that a training starts, or 0."""
    return next((number for number, text in lines if _STARTS.fullmatch(without_prefix(text))), 0)


def may_resume(line: bytes) -> bool:
    return any(clue in line for clue in (b"esum", b"estor", b"oaded check", b"ontinu"))


def says_resumed(text: str) -> bool:
    return may_resume(text.encode()) and bool(_RESUME.search(text)) and not _NOT_RESUMED.search(text)


def first_loading(lines: Lines) -> int:
    """Return the number of a line that loads weights just before a training, or 0."""
    last = lines[-_TITLE_LINES:]
    return next((number for number, text in last if _LOADS.match(without_prefix(text))), 0)


def command_in(lines: Lines) -> str:
    return next((found[0] for _, text in lines if "--" in text and (found := _COMMAND.search(text))), "")


def differ_on_purpose(ours: Params, theirs: Params) -> bool:
    """Return whether two launches differ in a well-known setting, or in their model or data."""
    changed = {key: value for key, value in ours.items() if theirs.get(key) != value}
    return _are_settings(changed) or bool(_subjects(changed))


def _are_settings(values: Params) -> bool:
    return any(map(is_tuned, values))


def is_tuned(name: str) -> bool:
    """Return whether a name is that of a well-known setting."""
    return bool(words.SETTING.search(name) or _TUNED.fullmatch(name))


def _subjects(values: Params) -> Params:
    """Return the settings that name a data set, a model, a fold or the like."""
    fold = {key.lower(): own for key, own in values.items() if key.lower() == "fold" and type(own) is int}
    return fold | {
        key: value
        for key, value in values.items()
        if _SUBJECT.fullmatch(key) and isinstance(value, str)
        if not is_checkpoint(value)
        if _A_NAME.fullmatch(value) and not _NO_NAME.search(value) and value.lower() not in words.SPLITS
    }


def _in_cells(text: str) -> Params:
    """Return the settings of a line such as `Dataset name: cora, Hidden size: 64`."""
    cells = re.split(r"[,;] (?=[A-Za-z][\w ]{0,40}[:=])| \| ", text.strip("=-*#| "))
    found = [one for cell in cells if (one := _ONE.fullmatch(cell.strip()))] if len(cells) > 1 else []
    is_listed = len(found) == len(cells) and not any(re.search(r"[:=]", one["value"]) for one in found)
    return _nested(found) if is_listed else {}


def _in_one_line(text: str) -> Params:
    if call := _CALL.search(text):
        return {key: _typed(value) for key, value in _PAIR.findall(text, call.end())}
    if command := _COMMAND.search(text):
        return flags(command[0])
    if "--" in text and len(_OPTIONS.findall(text)) > 2 and _are_settings(options := flags(text)):
        return options
    if (said := _DATA_SET_SAID.fullmatch(text)) and (named := _subjects({"dataset": said[1] or said[2]})):
        return named
    if _MODULE.match(text):
        return {}
    found = list(_in_cells(text).items()) or [
        (_key(key), _typed(value)) for key, value in _PAIR.findall(text) or _TIGHT_PAIR.findall(text)
    ]
    pairs = dict(found)
    is_measured = any(words.strength(key) and isinstance(value, float) for key, value in pairs.items())
    return (
        pairs
        if len(found) == len(pairs) > 1
        and (_are_settings(pairs) or _subjects(pairs))
        and (len(pairs) > 6 or not is_measured)
        and not _ONE_LIST.fullmatch(text)
        else {}
    )


_ONE_LIST = re.compile(r"\s*+\w++ ?[:=] ?[\[(].*")


def _literal(texts: list[str]) -> tuple[Params, int]:
    """Return the settings in a dictionary that opens on the first line, and how many lines it takes."""
    texts[0], depth = texts[0][texts[0].index("{") :], 0
    for length, text in enumerate(texts, 1):
        depth += text.count("{") - text.count("}")
        if depth <= 0:
            values = dictionary("\n".join(texts[:length]))
            names_its_data = "dataset" in " ".join(_subjects(values)) and not any(map(words.strength, values))
            return (values, length) if _are_settings(values) or names_its_data else ({}, 0)
    return {}, 0


def dictionary(text: str) -> Params:
    """Return the values of the dictionary that a text opens with, if it does."""
    if not text.startswith("{"):
        return {}
    try:  # Python's and JSON's dictionaries are both YAML, once calls and tuples are quoted
        table = load_yaml(_OBJECT.sub(_quoted, text[: text.rfind("}") + 1]))
        return flatten(table) if isinstance(table, dict) else {}
    except ReadError:
        return {}


_ITEM = re.compile(rf"\('(\w++)',\s++({_VALUE})\)")
_ASSIGNED_DICT = re.compile(r"\w++ = (?:dict\(|\[$)")  # optimizer = dict(type='SGD', lr=0.02)


def _assigned_dict(texts: list[str]) -> tuple[Params, int]:
    """Return the settings in a Python assignment, which is parsed and never run, and its number of lines."""
    length = next((at for at, text in enumerate(texts) if at and text[:1] not in (" ", "]", ")")), len(texts))
    name, _, value = "\n".join(texts[:length]).partition(" = ")
    try:
        return flatten({name: _evaluated(ast.parse(value, mode="eval").body)}), length
    except (SyntaxError, ValueError, RecursionError, MemoryError, ReadError):
        return {}, 0


def _ordered_dict(texts: list[str]) -> tuple[Params, int]:
    """Return the settings in `OrderedDict([('lr', 0.1), …])`, and its number of lines."""
    length = next((at for at, text in enumerate(texts, 1) if text.endswith(")])")), 0)
    whole = " ".join(texts[:length]).partition("Dict([")[2]
    values = {key: _typed(value) for key, value in _ITEM.findall(whole)}
    return (values, length) if _are_settings(values) and "Dict(" not in whole else ({}, 0)


def _evaluated(node: ast.expr) -> object:
    if isinstance(node, ast.Call):
        return {keyword.arg: _evaluated(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.List | ast.Tuple):
        return [_evaluated(item) for item in node.elts]
    return _typed(ast.unparse(node))


_OBJECT = re.compile(r"(?<=['\"]: )(?:[\w.]*+\([^()]*+\)|<[^<>]*+>)")  # device(type='cuda')   (0.9, 0.99)


def _quoted(found: re.Match[str]) -> str:
    if found[0].startswith("("):
        return f"[{found[0][1:-1]}]"
    return "'" + found[0].replace("'", "''") + "'"


def _nested(block: list[re.Match[str]]) -> Params:
    """Return the settings of lines like YAML's, where a key with no value heads those indented below."""
    values: Params = {}
    parents: Lines = []
    for found in block:
        indent, key, value = len(found["indent"]), _key(found["key"]), found["value"].strip().rstrip(",")
        parents = [parent for parent in parents if parent[0] < indent]
        value = first[1] if (first := _FIRST_OF_SEVERAL.fullmatch(value)) else value
        if _SENTENCE.search(value) or found[0].endswith(f" cuda:{value}"):
            continue
        if _TIGHT_PAIRS.fullmatch(found[0]):
            values |= {
                key: _typed(text) for key, _, text in (pair.partition(":") for pair in found[0].split())
            }
        elif value:
            name = ".".join([*(name for _, name in parents), key])
            values |= flatten({name: dictionary(value) or _typed(value)})
        elif not re.search(r"(?i)config|args|arguments|param|option|setting", key) or parents:
            parents.append((indent, key))
    return values


def _key(printed: str) -> str:
    """Return `batch_size` for `Batch size`. A name from the code, such as `T` or `nLayers`, stays."""
    printed = _BEFORE_A_KEY.sub("", printed)  # Training with lr
    is_prose = " " in printed or (printed.istitle() and len(printed) > 1)
    return printed.lower().replace(" ", "_") if is_prose else printed


def _typed(text: str) -> Param:
    if text[0] in "'\"" and text[-1] == text[0]:
        return text[1:-1]
    if text[0] + text[-1] in ("[]", "()") and not re.search(r"[\[(]", text[1:]):
        return [_typed(item.strip()) for item in text[1:-1].split(",") if item.strip()]
    return parse_scalar(re.sub(r"^(\d++\.\d++|\d++(?=:))[.:]$", r"\1", text))  # which may end a clause
