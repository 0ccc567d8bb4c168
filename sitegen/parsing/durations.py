"""How long a training took, where a line or a result says so with its unit."""

from __future__ import annotations

import re

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_UNIT = r"(?:days?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
_PART = re.compile(rf"(\d{{1,9}}+(?:\.\d++)?) ?\(?({_UNIT})(?![a-z/])")
_AMOUNT = rf"(?P<parts>(?:{_PART.pattern},? ?(?:and )?)*+)(?P<clock>\d{{1,4}}:\d\d:\d\d)?"
# Training complete in 12m 34s   Training time 1 day, 1:02:03   Total training time: 81.2 seconds
_IN_A_LINE = re.compile(
    r"(?i)(?:training time|time consumed|(?:training|run|experiment|finished,|completed?,) took"
    rf"|(?:completed?|finished|done(?: training)?) in):? ++{_AMOUNT}"
)
# train_seconds, training_time_min, wall_time_s, Training Time (s)
_NAME = re.compile(
    r"(?i)(?:(?:total|train(?:ing)?|fit|wall|elapsed)[_ ])++(?:(?:clock|time|duration|runtime)[_ ])*+"
    rf"\(?({_UNIT})\)?"
)
# 625/625 [======] - 12s 19ms/step - loss: 0.3   625/625 - 12s - 19ms/step - loss: 0.3
# The count overshoots, as in 136/135, where the total was rounded down.
_FINISHED_BAR = re.compile(
    rb"(?<![\d/])(\d{1,9}+)/(\d{1,9}+)[^\r\n\x08/]{0,160}?"
    rb" (\d{1,6}+)s (?:(?:- )?\d++[mu]?s/step - |- loss: )"
)
# Epoch: 08 | Epoch Time: 1m 18s   Time taken for 1 epoch: 30.08 secs
_EPOCH_TIME = re.compile(
    rb"(?:Epoch Time|Epoch: \d++ \| Time): (\d{1,6}+)m (\d\d?)s"
    rb"|Time taken for 1 epoch:? (\d{1,6}+(?:\.\d++)?) sec"
)
_EPOCH_CLUES = (b"poch Time: ", b" | Time: ", b"for 1 epoch")
# Total time: 5.6 minutes   Job Wall-clock time: 10:00:01   Elapsed time: 7166.4 seconds
_TOTAL = re.compile(
    r"(?i)\W*+(?:job )?(?:(?:total (?:training |running |elapsed )?|wall.?(?:clock )?|elapsed |training )time"
    rf"|time (?:usage|elapsed)|training took) *+[:=]? *+{_AMOUNT}"
)
_OF_A_CLOCK = re.compile("(?i)time|duration|wall|elapsed")  # train_hours may be of speech


def seconds_in_line(text: str) -> float | None:
    return _seconds(_IN_A_LINE.search(text))


def total_in_line(text: str) -> float | None:
    """Return the seconds of a line that opens as the time of a whole job does."""
    return _seconds(_TOTAL.match(text))


def _seconds(found: re.Match[str] | None) -> float | None:
    if not found:
        return None
    parts = _PART.findall(found["parts"].lower())
    parts += zip(found["clock"].split(":"), "hms", strict=True) if found["clock"] else ()
    return sum(float(amount) * _UNITS[unit[0]] for amount, unit in parts) or None


def seconds_of_epochs(block: bytes) -> list[float]:
    """Return the times that epochs state, or those in Keras' finished bars, but not in `predict`'s."""
    if any(clue in block for clue in _EPOCH_CLUES) and (stated := _EPOCH_TIME.findall(block)):
        return [60 * int(minutes or 0) + float(whole or exact) for minutes, whole, exact in stated]
    has_bars = b"s/step - " in block or b"s - loss: " in block
    bars = _FINISHED_BAR.findall(block) if has_bars else ()
    return [int(seconds) for done, total, seconds in bars if int(done) >= int(total)]


def seconds_per_unit(name: str) -> int:
    """Return 60 for a result such as train_time_min, or 0 for one that is no training's duration."""
    found = _NAME.fullmatch(name.removeprefix("training/"))
    unit = _UNITS[found[1][0].lower()] if found else 0
    return unit if unit <= _UNITS["m"] or _OF_A_CLOCK.search(name) else 0
