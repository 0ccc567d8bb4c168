"""Decides which records are curves, which are closing scores, and which only look like either."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from sitegen.model import Flags, Ints
from sitegen.model.metrics import Kind, metric_named, plain_words, words_of
from sitegen.parsing.results import is_result
from sitegen.readers.printed import words
from sitegen.readers.printed.axes import Clock, by_pass, epochs_of, goes_by_batch, placed
from sitegen.readers.printed.namesakes import named_apart, under_labels
from sitegen.readers.printed.records import Records
from sitegen.readers.printed.words import Strength

# Nobody types the zeros of 0.910 or 66.00%
_FORMATTED = re.compile(rb"[:=]\s*+\d++\.(?:\d{3}|\d++ ?%)|^%[WCS]ER")
# n15_d0.1, but not the checkpoint epoch3_step500
_NAME_OF_SETTINGS = re.compile(rb"(?i)\b(?:(?!ep|step|it)[a-z]{1,20}+\d[\d.]*+_?){2,}+")
# No schedule changes these.
_SEARCHED = re.compile(r"(?:^|_)(?:c|max_depth|n_estimators|n_neighbors|hidden_size|num_layers)$")
_MOST_FOLDS = 10
_MANY_QUALITIES = 4  # on one line, which then is a result whatever stands before them
_MORE_OFTEN = 4  # times
_TYPED = 2  # digits at most, as in a threshold of 0.35
_NEAR = 3  # lines
_FINAL = frozenset({"final", "overall"})
_SUMMARY = frozenset({"average", "avg", "mean", "total", "global", "best", "folds", *_FINAL})


@dataclass
class Measurements:
    curves: list[Records] = field(default_factory=list)
    scores: list[Records] = field(default_factory=list)


def measurements(found: list[Records], is_of_results: bool) -> Measurements:
    """Return what a log measured. It has curves only if some line shows that a model is being trained."""
    recalled = [records for records in found if records.form.looks_back and records.strength]
    found = [records for records in found if not (records.form.looks_back or _is_of_trials(records))]
    headings = [records for records in found if not records.strength]
    splits = {records: _split_said(records) for records in found}
    measured = [part for records in found if records.strength for part in _under_headings(records, splits)]
    epochs = epochs_of(measured, headings)
    measured = [part for records in measured for part in by_pass(records, epochs) if part.values]
    measured = [part for records in measured for part in _last_test_apart(records, epochs)]
    counters = [records.order for records in headings if _is_counted(records)]
    proofs = [records for records in measured if _shows_training(records, counters)]
    proofs = proofs or [records for records in found if _is_by_epoch(records)]
    proofs = proofs or [records for records in measured if _is_validated_again(records)]
    proofs = proofs or [records for records in measured if _is_first_point(records, epochs)]
    closing = [records for records in measured if proofs and _is_closing(records, proofs, epochs)]
    if len(np.unique(epochs.value)) == 1:  # so far, the first epoch's validation is all that there is
        closing = [one for one in closing if "valid" not in map(words.split_of, one.values)]
    if all(records in closing for records in proofs):
        results = _results([*map(_told_once, (*measured, *recalled))], is_of_results)
        results = closing or results or _means_over_repeats(measured, headings)
        figures = _figures_beside(results, headings) if is_of_results else []
        return Measurements(scores=under_labels(results) + figures)
    others = [records for records in (*measured, *headings) if records not in proofs]
    training = [records for records in proofs if records not in closing]
    kept = [*proofs, *(records for records in others if _belongs(records, training))]
    kept = [
        _without_constants(records) for records in kept if not (records in closing or _is_of_folds(records))
    ]
    curves = named_apart(under_labels(placed([records for records in kept if records.values], headings)))
    # A line of no known metric that goes back by itself would pass for a restart.
    returns = max((_returns(records) for records in curves if records.strength), default=np.inf)
    curves = [records for records in curves if _returns(records) <= returns]
    news = _news(recalled, proofs, [*curves, *closing], epochs)
    speeds = [one for one in headings if _is_speed(one) and _is_closing(one, proofs, epochs)]
    return Measurements(curves, [*news, *under_labels(closing), *speeds])


def _last_test_apart(records: Records, epochs: Clock) -> list[Records]:
    """Return a test of each epoch apart from a last one in the same words, which is of the chosen model."""
    is_test = records.is_held_out and "test" in map(words.split_of, records.values)
    if not is_test or records.form.epoch or records.form.step or len(records) < 3:
        return [records]
    goes_on = np.diff(epochs.before(records.order)) > 0
    is_last = np.arange(len(records)) == len(records) - 1
    is_extra = goes_on[:-1].all() and not goes_on[-1] and records.order[-1] > epochs.order[-1]
    return [records.take(~is_last), records.take(is_last)] if is_extra else [records]


def _told_once(records: Records) -> Records:
    """Return one line of two that give the same result, as when a script prints it and then sums up."""
    is_repeated = len(records) == 2 and not (records.present or records.form.step or records.form.epoch)
    if is_repeated and not any(_moves(records, name) for name in records.values):
        return records.take(np.array([1]))
    # A classification report gives the accuracy too, to two places.
    for exact in (0, 1) if is_repeated else ():
        if all(_rounds_to(pair[exact], pair[1 - exact]) for pair in records.values.values()):
            return records.take(np.array([exact]))
    return records


def _rounds_to(exact: float, rounded: float) -> bool:
    """Return whether two places of a value are another. 0.815 was itself rounded, and may give either."""
    return round(rounded, 2) == rounded and abs(exact - rounded) < 0.00501


def _is_speed(records: Records) -> bool:
    """Return whether a line has only a speed, and is printed once: Throughput: 756 tok/s."""
    kinds = set(map(words.kind_of, records.values))
    return len(records) == 1 and kinds == {Kind.THROUGHPUT} and not records.form.step


def _is_of_trials(records: Records) -> bool:
    """Return whether each line gives another trial's result: `Trial 3 accuracy: 0.9`. Those are no curve."""
    form = records.form
    if form.epoch or form.step or not records.strength or len(records) < 2:
        return False
    texts = next(iter(records.origins.values())).texts.values()
    names = {found[0] for text in texts if (found := _NAME_OF_SETTINGS.search(text))}
    are_named = len(names) == len(texts) > 2 and Kind.LOSS not in map(words.kind_of, records.values)
    are_set = any(
        _moves(records, name)
        for name in records.values
        if _SEARCHED.search(name) and not words.strength(name)
    )
    return bool(form.repeat and form.repeat.name == "trial") or are_named or are_set


def _is_of_folds(records: Records) -> bool:
    """Return whether a few lines are told apart by nothing but a fold or seed: `Fold 2 | RMSE=0.02`."""
    form = records.form
    return bool(form.repeat and not (form.epoch or form.step)) and 1 < len(records) <= _MOST_FOLDS


def _returns(records: Records) -> int:
    return int((np.diff(records.epoch if records.unit == "batch" else records.step) < 0).sum())


def _news(
    recalled: list[Records], proofs: list[Records], known: list[Records], epochs: Clock
) -> Iterator[Records]:
    """Yield the closing lines such as `Best epoch: 3, test acc: 0.9`, less what other lines have told."""
    splits = {words.split_of(name) for records in known for name in records.values} - {"", "train"}
    for records in recalled:
        old = [
            name for name in records.values if "test" in splits or (splits and words.split_of(name) != "test")
        ]
        if (new := records.renamed(dict.fromkeys(old, ""))).values and _is_closing(new, proofs, epochs):
            yield new


def _moves(records: Records, name: str) -> bool:
    column = records.values[name][records.has(name)]
    return bool((column != column[0]).any())


def _has_fractions(records: Records, name: str) -> bool:
    column = records.values[name]
    return bool((column != np.round(column)).any())


def _is_counted(records: Records) -> bool:
    """Return whether the lines have an epoch or a step that a word names, and that goes on."""
    step = records.form.step
    is_named = step is not None and step.rank < words.BARE
    return bool((np.diff(records.epoch) > 0).any() or (is_named and (np.diff(records.step) > 0).any()))


def _improves(records: Records, name: str) -> bool:
    """Return whether a value gets steadily better, as no list of prices or of scores for each image does."""
    column = records.values[name][records.has(name)]
    if len(column) < (3 if words.kind_of(name) is Kind.LOSS else 8):
        return False
    ranks = column.argsort(kind="stable").argsort()
    return bool(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1] * metric_named(name).direction > 0.55)


def _shows_training(records: Records, counters: list[Ints]) -> bool:
    """Return whether lines are of a training. The weaker a name, the more else has to speak for it."""
    is_counted = _is_counted(records)
    # Lines such as "Epoch 3" stand between these.
    has_clock = any(
        len(np.unique(np.searchsorted(order, records.order))) > 1 + (len(records) > 20) for order in counters
    )
    is_numbered = (
        records.form.step is not None and (np.diff(records.step) > 0).mean() > 0.7
        if len(records) > 1
        else False
    )
    for name in filter(words.strength, records.values):
        is_strong, split = words.strength(name) is Strength.STRONG, words.split_of(name)
        if is_counted and is_strong:
            return True
        if not (_moves(records, name) and _has_fractions(records, name)):
            continue
        is_trained = split == "train" and (is_strong or is_numbered)
        # [100] validation_0-rmse: 0.027, unlike a score for each example
        is_trained |= split == "valid" and is_strong and is_numbered and np.median(np.diff(records.step)) > 1
        is_loss = (
            is_strong and not split and words.kind_of(name) is Kind.LOSS and records.form.step is not None
        )
        if (
            is_counted
            or is_trained
            or is_loss
            or ((is_strong or split) and (has_clock or _improves(records, name)))
        ):
            return True
    return False


def _is_by_epoch(records: Records) -> bool:
    """Return whether lines give a number epoch after epoch, whatever they call it."""
    if not records.form.fields or not records.epoch[0] <= 1 or (np.diff(records.epoch) == 1).sum() < 2:
        return False
    names = [name for name in records.values if words.kind_of(name) is Kind.OTHER and "time" not in name]
    return any(_moves(records, name) and _has_fractions(records, name) for name in names)


def _is_validated_again(records: Records) -> bool:
    """Return whether lines give several validation metrics more than once, as for each checkpoint."""
    names = [name for name in records.values if words.strength(name) is Strength.STRONG]
    moving = [name for name in names if words.split_of(name) == "valid" and _moves(records, name)]
    return len(moving) > 1 and not (records.form.step or records.form.repeat or records.form.label)


def _is_first_point(records: Records, epochs: Clock) -> bool:
    """Return whether a line is all that a training printed before it stopped."""
    form = records.form
    is_counted = form.epoch or (form.step and (form.step.rank < words.BARE or form.is_bar))
    is_counted = is_counted or epochs.before(records.order)[0] <= 1
    is_measured = any(
        words.strength(name) is Strength.STRONG
        and (_has_fractions(records, name) or (form.is_bar and _improves(records, name)))  # loss=3.29e+04
        for name in records.values
    )
    return bool(is_counted) and is_measured and not records.is_held_out and not _is_configuration(records)


def _results(found: list[Records], is_of_results: bool) -> list[Records]:
    """Return the scores of a log with no training. Next to one, `MAE: 2.1` needs no more to show for it."""
    sure = [records for records in found if _is_result(records, is_of_results)]
    near = {int(records.line[0]) + offset for records in sure for offset in range(-_NEAR, _NEAR + 1)}
    return [
        one
        for one in found
        if one in sure
        or (len(one) == 1 and one.line[0] in near and _has_only_qualities(one) and not one.form.looks_back)
    ]


def _figures_beside(results: list[Records], unknown: list[Records]) -> list[Records]:
    """Return the measured numbers of unknown names that stand among results: average_penalty: -89.75."""
    near = {int(one.line[0]) + offset for one in results for offset in range(-_NEAR, _NEAR + 1)}
    return [one for one in unknown if len(one) == 1 and one.line[0] in near and _is_a_figure(one)]


def _is_a_figure(line: Records) -> bool:
    form = line.form
    if len(line.values) != 1 or form.label or form.step or form.epoch or form.cells:
        return False
    ((name, (value,)),) = line.values.items()
    is_stated = all(b":" in text or b"=" in text for text in line.origins[name].texts.values())
    is_measured = np.isfinite(value) and value % 1 and len(f"{abs(value):g}".strip("0.")) > _TYPED
    return bool(is_stated and is_measured and is_result(name) and not words.SETTING.search(name))


def _means_over_repeats(found: list[Records], headings: list[Records]) -> list[Records]:
    """Return the mean of each result that a log gives for one fold or seed after another, and not in sum."""
    numbering = [one for one in headings if one.form.repeat and one.form.repeat.name != "trial"]
    orders = np.sort(np.concatenate([[], *(one.order for one in numbering)]))
    means = []
    for records in (one for one in found if len(one) > 1 and not (one.form.epoch or one.form.step)):
        is_headed = np.array_equal(np.searchsorted(orders, records.order), np.arange(len(orders)) + 1)
        strong = (name for name in records.values if words.strength(name) is Strength.STRONG)
        names = [name for name in strong if _has_fractions(records, name)]
        if names and (records.form.repeat or is_headed) and not records.present:
            values = {name: records.values[name].mean(keepdims=True) for name in names}
            mean = replace(records.take(np.array([len(records) - 1])), values=values)
            means.append(mean.renamed({name: f"mean_{name}" for name in names}))
    return means


def _has_only_qualities(records: Records) -> bool:
    form = records.form
    is_bare = not (form.label or form.step or form.epoch)
    return is_bare and set(map(words.kind_of, records.values)) == {Kind.QUALITY}


def _is_result(records: Records, is_of_results: bool) -> bool:
    """Return whether a line of a log with no training gives a score: Test accuracy: 0.96."""
    is_said = records.is_held_out or sums_up(records) or is_of_results
    is_said = is_said or _is_bare_quality(records)
    is_measured = any(
        words.strength(name) + is_of_results >= Strength.STRONG
        and (
            _has_fractions(records, name) or _is_formatted(records, name) or _is_a_whole_share(records, name)
        )
        for name in filter(words.strength, records.values)
    )
    is_training = any(words.kind_of(name) is Kind.OPTIMISER for name in records.values)
    # Two in a row are most often of the training data and then of the test. The later counts, with a warning.
    is_a_pair = (
        np.diff(records.line).tolist() == [1] and _has_only_qualities(records) and not records.form.repeat
    )
    is_few = len(records) == 1 or is_a_pair
    return is_few and is_said and is_measured and not (is_training or _is_configuration(records))


def _is_a_whole_share(records: Records, name: str) -> bool:
    """Return whether a line is such as `Test accuracy: 62%`, or gives a perfect test score: 1.00."""
    texts = records.origins[name].texts.values()
    endings = (b"%", b" 1.0", b" 1.00") if words.split_of(name) == "test" else b"%"
    return words.is_held_out(name) and all(text.rstrip().endswith(endings) for text in texts)


def sums_up(records: Records) -> bool:
    """Return whether lines have a word such as `mean` or `final`."""
    return not _SUMMARY.isdisjoint(_words_in(records))


def _is_bare_quality(records: Records) -> bool:
    """Return whether a line has only qualities, with more decimals than a typed target: MSE: 158.738."""
    if records.form.cells and not (records.form.step or records.form.epoch):  # a table's only row
        return sum(words.kind_of(name) is Kind.QUALITY for name in records.values) > 1
    is_computed = any(
        _is_formatted(records, name) or column[0] != round(column[0], 2)
        for name, column in records.values.items()
    )
    are_many = sum(words.kind_of(name) is Kind.QUALITY for name in records.values) >= _MANY_QUALITIES
    is_placed = records.form.step or records.form.epoch
    return is_computed and (_has_only_qualities(records) or (are_many and not is_placed))


def _is_formatted(records: Records, name: str) -> bool:
    return any(map(_FORMATTED.search, records.origins[name].texts.values()))


def _words_in(records: Records) -> set[str]:
    return {*records.form.label, *(word for name in records.values for word in words_of(name))}


def _is_configuration(records: Records) -> bool:
    is_tested = records.is_held_out and records.strength is Strength.STRONG and len(records.values) < 6
    return sum(bool(words.SETTING.search(name)) for name in records.values) > 1 and not is_tested


def _belongs(records: Records, proofs: list[Records]) -> bool:
    """Return whether lines that do not show a training by themselves are part of the one in their log."""
    form, begins = records.form, min(proof.order[0] for proof in proofs)
    if not form.fields:
        return False
    has_fractions = any(_has_fractions(records, name) for name in records.values)
    is_counted = form.epoch or (form.step and (form.step.rank < words.BARE or records.strength))
    if not records.strength or (
        records.strength is Strength.WEAK and not (is_counted or records.is_held_out)
    ):
        is_in_step = has_fractions and any(abs(len(records) - len(proof)) <= 1 for proof in proofs)
        is_placed = is_counted or form.is_boxed or is_in_step or (records.strength and has_fractions)
        return bool(is_placed) and len(records) > 2 and records.order[-1] > begins
    if len(records) == 1:
        is_measured = (is_counted or records.is_held_out) and has_fractions and not _is_configuration(records)
        return bool(is_measured and (is_counted or records.order[0] > begins))
    return records.order[-1] > begins and (
        bool(is_counted) or records.order[0] > begins or any(_moves(records, name) for name in records.values)
    )


def _is_closing(records: Records, proofs: list[Records], epochs: Clock) -> bool:
    """Return whether lines give a result once, after the training: Test accuracy: 0.96."""
    is_final = not _FINAL.isdisjoint(_words_in(records))
    is_test = any(words.split_of(name) == "test" for name in records.values)
    is_counted = records.form.epoch or (records.form.step and records.form.step.rank < words.BATCH)
    # Test at epoch 3, once all ten are over
    is_recalled = is_test and len(records) == 1 and records.epoch[0] < epochs.before(records.order - 1)[0]
    if (is_counted and not (is_final or is_recalled)) or _is_configuration(records) or records.form.is_boxed:
        return False
    training = [other for other in proofs if other is not records and len(other) > len(records)]
    if not training:
        is_last = all(other.order[-1] <= records.order[0] for other in proofs)
        return len(records) == 1 and is_last and (records.is_held_out or is_final) and not records.form.step
    main = max(training, key=len)
    # Each is followed by the end of the log, or by a training that begins anew.
    following = np.searchsorted(main.order, records.order)
    has_steps = main.form.step is not None and main.form.step.rank < words.BATCH
    is_by_epoch = main.form.epoch or (len(epochs.order) and (not has_steps or goes_by_batch(main, epochs)))
    position = epochs.before(main.order) if is_by_epoch else main.step
    is_end = np.append(np.append(False, np.diff(position) < 0), True)
    if not is_by_epoch and len(records) > 1 and not (is_final or records.form.repeat):
        is_end[:-1] &= has_steps
    is_once = len(np.unique(following)) == len(following) or (is_test and bool(records.form.step))
    return bool(
        is_end[following].all() and is_once and (records.is_held_out or is_final or not records.form.step)
    )


def _under_headings(records: Records, found: dict[Records, str]) -> Iterator[Records]:
    """Yield lines that name no split by that of the line above: `Validating…`, or `Test: [9/10]`."""
    said = [
        other for other in found if other is not records and found[other] and not _are_rivals(records, other)
    ]
    own = {records.form.split, *(words.split_word(words_of(name)) for name in records.values)} - {""}
    # "Evaluation" does not say on what, so "Decoding on test set" above it counts.
    wanted = ("test",) if own == {"eval"} else () if own else ("valid", "test")
    if not any(words.split_of(found[other]) in wanted for other in said):
        yield records
        return
    splits = ["", *dict.fromkeys(map(found.__getitem__, said))]
    counted = [
        other
        for other in found
        if not found[other] and other is not records and (other.form.epoch or other.form.step)
    ]
    readings = [
        (other.order, np.full(len(other), float(splits.index(found[other])))) for other in (*said, *counted)
    ]
    clock = Clock.of(readings)
    above = np.append(-1, clock.order)[np.searchsorted(clock.order, records.order)]
    which = np.nan_to_num(clock.before(records.order)).astype(np.int64)
    # A heading holds for the next such line. Above the first it is the preamble, which speaks of anything.
    holds = above > np.append(-1, records.order[:-1])
    reach = 12 if any(other.strength and other.order[0] < above[0] for other in counted + said) else 3
    holds[0] &= records.order[0] - above[0] <= reach and (
        holds.all() or bool((holds & (which == which[0]))[1:].any())
    )
    if records.form.epoch or records.form.step:
        holds &= _stays(records)
    which[~holds | ~np.array([words.split_of(split) in wanted for split in splits])[which]] = 0
    # Nobody tests far more often than they validate, so another process's line has come between.
    is_valid, is_test = (
        np.array([words.split_of(own) == each for own in splits])[which] for each in ("valid", "test")
    )
    if (
        0 < _MORE_OFTEN * is_valid.sum() < is_test.sum()
        and len(set(which[is_test].tolist())) == 1
        and not own
    ):
        which[is_valid] = which[is_test][0]
    for index in np.unique(which).tolist():
        part, split = records.take(which == index), splits[index]
        names = {
            name: f"{split}_{name.removeprefix('eval_')}"
            for name in part.values
            if split and words.kind_of(name) is not Kind.OPTIMISER
        }
        yield replace(part.renamed(names), form=replace(records.form, split=split or records.form.split))


def _are_rivals(records: Records, above: Records) -> bool:
    """Return whether the line above has already given a value its split: `test loss 0.8`, then `loss 0.9`."""
    own = {tuple(plain_words(name)) for name in records.values}
    return not above.form.step and any(tuple(plain_words(name)) in own for name in above.values)


def _stays(records: Records) -> Flags:
    """Return which lines have the epoch and step of the one before, and are not only drawn again."""
    epoch, step = np.nan_to_num(records.epoch), np.nan_to_num(records.step)
    is_new = np.any([own[1:] != own[:-1] for own in records.values.values()], axis=0)
    return np.append(False, (np.diff(epoch) == 0) & (np.diff(step) == 0) & is_new)


def _split_said(records: Records) -> str:
    """Return the split that holds below some lines: that of a heading, or of all that they measure."""
    if not records.strength:
        return records.form.split if not records.form.fields or records.form.step else ""
    said = {words.split_word(words_of(name)) for name in records.values if words.strength(name)}
    return said.pop() if len(said) == 1 else ""


def _without_constants(records: Records) -> Records:
    """Return records without the numbers that are no measurements: sizes, ids and the like."""
    is_idle = [
        name
        for name in records.values
        if not words.strength(name)
        and words.kind_of(name) in (Kind.OTHER, Kind.BOOKKEEPING)
        and not _moves(records, name)
    ]
    return records.renamed(dict.fromkeys(is_idle, ""))
