"""What a training loss can show: no progress, spikes, a lasting rise, and a jump in every epoch."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sitegen.analysis.curve import Curve, median, noise
from sitegen.analysis.failures import changed_settings, describe_changes
from sitegen.analysis.validation_trend import ends_at_its_best
from sitegen.model import Finding, Floats, Ints, Run, wording
from sitegen.model.metrics import LEARNING_RATE, Kind, Metric, metric_named

FEWEST_POINTS = 12
_FEWEST_EPOCHS = 6  # that can show a blow-up
_REACH = 10  # points on each side that tell the local level
_WIDE_REACH = 500
_FLAT = 0.01  # of its level
_LEAST_RISE = 0.1  # of its range
_VISIBLE = 0.02  # of all that the loss has fallen
_BLOWN_UP = 10  # times the lowest end of an epoch
_FEWEST_CYCLES = 3
_POINTS_TO_A_PEAK = 3  # at most, from its cause
_POINTS_PER_EPOCH = 8  # at least, to tell an epoch's start from its end
# Losses of adversarial and reinforcement learning, which may rise in a sound run: g_loss, train/value_loss
_MAY_RISE = re.compile(
    r"(?<![a-z])(?:[gdq]|gen|disc|generator|discriminator|adv|policy|value|actor|critic)(?![a-z])", re.I
)
# A run that logs one of these learns from its own play, so its loss has a moving target: rollout/ep_rew_mean
_REWARD = re.compile(r"(?<![a-z])(?:rew|rewards?|returns?|approx_kl|exploration_rate)(?![a-z])", re.I)


def should_fall(run: Run, loss: Metric) -> bool:
    """Return whether a loss falls in any sound run, so that a rise is worth telling."""
    # Preference tuning logs rewards/chosen and the like, but learns from fixed data.
    rewards = [name for name in run.summaries if _REWARD.search(name)]
    is_playing = rewards and not any("chosen" in name for name in rewards)
    return not (is_playing or _MAY_RISE.search(loss.name))


def loss_findings(curve: Curve, validated: list[Curve]) -> Iterator[Finding]:
    is_finite = np.isfinite(curve.value)
    if broken := np.flatnonzero(~is_finite).tolist():
        times = f" {len(broken):,} times, first" if len(broken) > 1 else ""
        outcome = ", and recovered" if is_finite[-1] else ""
        yield curve.finding(
            "spike", f"{_subject(curve)} was not finite{times} at {curve.place(broken[0])}{outcome}.", broken
        )
    finite = np.flatnonzero(is_finite)
    # Many lines with no step may be of several loops: the batches of training, and then those of a test.
    is_one_loop = curve.axis.unit != "row" or len(finite) < _WIDE_REACH
    # In a few epochs, only a quality that stops rising tells a blow-up from a term that was phased in.
    has_quality = any(metric_named(name).kind is Kind.QUALITY for name in curve.run.summaries)
    fewest = _FEWEST_EPOCHS if curve.axis.unit == "epoch" and has_quality else FEWEST_POINTS
    if len(finite) >= fewest and is_one_loop and should_fall(curve.run, curve.metric):
        # One story at most: a cycle's jumps and the first point of a rise look like spikes too.
        may_rise = _ever_rises(curve.value[finite]) and not _has_batches_under_epochs(curve)
        of_rises = (_lasting_rise, _spikes) if may_rise else ()
        for check in (_flat, _blow_up, _cycle, *of_rises) if len(finite) >= FEWEST_POINTS else (_blow_up,):
            if finding := check(curve, finite):
                if check is _blow_up and _is_a_running_mean(curve):
                    return
                if check in (_flat, _blow_up) and (
                    any(map(ends_at_its_best, validated)) or _improved_after(finding, curve)
                ):
                    return  # the model is sound, so it is the loss that changed, as when a term is phased in
                if check in (_spikes, _lasting_rise) and _follows_warm_restarts(finding, curve):
                    return
                yield finding
                break


def _has_batches_under_epochs(loss: Curve) -> bool:
    """Return whether many points share each step. They are a running mean, which jumps as it begins anew."""
    steps = loss.axis.step[loss.index]
    return loss.axis.unit == "step" and _POINTS_PER_EPOCH * len(np.unique(steps)) <= len(steps)


def _is_a_running_mean(loss: Curve) -> bool:
    """Return whether a loss seems to blow up only against the lows with which each epoch begins."""
    if not _has_batches_under_epochs(loss):
        return False
    ends = loss.value[np.append(np.diff(loss.axis.step[loss.index]) != 0, True)]
    return bool(ends[-1] < _BLOWN_UP * ends.min())


def _follows_warm_restarts(finding: Finding, loss: Curve) -> bool:
    """Return whether the schedule took a decayed learning rate up again at each step of a finding."""
    steps = loss.axis.step[loss.index]
    ends = np.array(finding.steps)
    starts = steps[np.maximum(0, np.searchsorted(steps, ends) - _POINTS_TO_A_PEAK)]
    for name, own in loss.run.curves.items():
        if LEARNING_RATE.search(name) and own.axis.unit == loss.axis.unit:
            rate, at = own.value[~own.axis.superseded], own.axis.step[~own.axis.superseded]
            has_decayed = 2 * rate[:-1] < np.maximum.accumulate(rate[:-1])
            restarts = at[1:][has_decayed & (rate[1:] > 2 * rate[:-1])]
            # A rate may be logged once its epoch is over, or ahead of it.
            return bool(
                (np.searchsorted(restarts, starts) < np.searchsorted(restarts, ends + 1, "right")).all()
            )
    return False


def _improved_after(finding: Finding, loss: Curve) -> bool:
    """Return whether a quality of the model was at its best after the step of a finding on its loss."""
    run = loss.run
    return any(
        (summary.best_step or 0) > finding.steps[0]
        for name, summary in run.summaries.items()
        if metric_named(name).kind is Kind.QUALITY and not _REWARD.search(name)
        if run.curves[name].axis.unit == loss.axis.unit
    )


def _ever_rises(loss: Floats) -> bool:
    """Return whether any point is far enough above an earlier one to be part of a spike or a lasting rise."""
    return bool((loss - np.minimum.accumulate(loss)).max() > _LEAST_RISE * _range(loss))


def _subject(curve: Curve) -> str:
    return f"In {wording.code(curve.run.name)}, {curve.phrase}"


def _flat(curve: Curve, finite: Ints) -> Finding | None:
    """Return a finding if the loss stayed where it began, from the start of the training to its end."""
    loss, steps = curve.value[finite], curve.axis.step[curve.index[finite]]
    level = float(median(loss))
    is_whole_training = curve.axis.unit != "row" and 10 * steps[0] <= steps[-1]
    if not (is_whole_training and np.ptp(loss) < _FLAT * level):
        return None
    text = f"{_subject(curve)} did not fall: it stayed at about {wording.number(level)}"
    text += f" from {curve.place(finite[0])} to {curve.step(finite[-1])}."
    return curve.finding("flat", text, [finite[-1]])


def _blow_up(curve: Curve, finite: Ints) -> Finding | None:
    """Return a finding if the loss ends at over twice its low, and has given back half of its progress."""
    loss = curve.value[finite]
    last, width = loss[-3:].min(), max(3, len(loss) // 50)
    if not 0 < 2 * loss.min() < last:
        return None
    levels = median(loss[: len(loss) // width * width].reshape(-1, width))
    low = float(levels.min())
    if last - low <= max(low, (levels[0] - low) / 2, 10 * noise(loss)):
        return None
    if loss[0] < low / 2:  # it rose from the very start
        low = float(loss[:width].min())
    leaves, doubles = (int(np.flatnonzero(loss <= times * low)[-1]) + 1 for times in (1.25, 2))
    at, is_sudden = int(finite[doubles]), doubles - leaves <= max(_POINTS_TO_A_PEAK, len(loss) // 10)
    what = f"blew up at {curve.place(at)}" if is_sudden else f"climbed from {curve.place(finite[leaves])} on"
    text = f"{_subject(curve)} {what}: it ended at {wording.number(loss[-1])},"
    return curve.finding("spike", f"{text} after a low of about {wording.number(low)}.", [at])


def _lasting_rise(curve: Curve, finite: Ints) -> Finding | None:
    """Return a finding if the loss jumped in one step, and never came back halfway."""
    loss = curve.value[finite]
    floor = np.minimum.accumulate(loss[::-1])[::-1]  # the least value from each point on
    rises = (floor[1:] - loss[:-1])[_REACH - 1 : -2]
    if not len(rises):
        return None
    at = int(np.argmax(rises)) + _REACH
    before, after = median(loss[at - _REACH : at]), median(loss[at : at + 3])
    least = max(0.25 * abs(before), 10 * noise(loss[at - _REACH : at + _REACH]), _LEAST_RISE * _range(loss))
    if min(after - before, 2 * (floor[at] - before)) <= least or floor[at] < (before + after) / 2:
        return None
    text = f"{_subject(curve)} rose at {curve.place(finite[at])} from about {wording.number(before)}"
    return curve.finding("spike", f"{text} to {wording.number(after)}, and stayed up.", [finite[at]])


def _cycle(curve: Curve, finite: Ints) -> Finding | None:
    """Return a finding if the loss jumps at the start of nearly every epoch, from some epoch on."""
    if curve.axis.epoch is None:
        return None
    loss, epoch = curve.value[finite], np.floor(curve.axis.epoch[curve.index[finite]])
    starts = np.flatnonzero(np.diff(epoch) > 0) + 1
    if not _FEWEST_CYCLES <= len(starts) <= len(loss) // _POINTS_PER_EPOCH:
        return None
    edges = [0, *starts.tolist(), len(loss)]
    jumps = [
        _jump(loss[first:start], loss[start:end]) for (first, start), (_, end) in pairwise(pairwise(edges))
    ]
    jumped = np.flatnonzero(jumps)
    if len(jumped) < max(_FEWEST_CYCLES, 0.8 * (len(starts) - jumped.min(initial=len(starts)))):
        return None
    points = finite[starts[jumped]].tolist()
    factor = wording.number(fold := float(median(np.array(jumps)[jumped])), 0 if fold >= 3 else 1)
    which = f"each of {len(jumped):,}" if jumped[-1] - jumped[0] < len(jumped) else f"{len(jumped):,}"
    text = f"{_subject(curve)} jumps about {factor}-fold at the start of {which} epochs,"
    text += f" first at {curve.place(points[0])}."
    # The restart that the jumps follow: in the epoch before the first of them, or just as it came.
    attempts = np.append(1, curve.axis.attempt[curve.index[finite]])
    before, after = attempts[edges[jumped[0]]], attempts[starts[jumped[0]] + 1]
    if changes := changed_settings(curve.run, curve.run.attempts[before:after]):
        text += f" They began after a restart that changed {describe_changes(changes)}."
    return curve.finding("cycle", text, points)


def _jump(earlier: Floats, later: Floats) -> float:
    """Return the factor by which an epoch's start stands above the end of the one before, or 0 if unclear.

    It has to stay up for a few points, since a mean over the epoch so far is noisy when it begins.
    """
    if min(len(earlier), len(later)) < _POINTS_PER_EPOCH:
        return 0
    width = max(3, len(earlier) // 20)
    end, start = median(earlier[-width:]), median(later[: width + 1])
    if not start > 1.5 * end > 0:
        return 0
    wobble = max(noise(earlier[-4 * width :], 2), noise(later, 2))
    if not start - end > 6 * wobble:
        return 0
    peak, low = later[: width + 1].max() - 3 * wobble, earlier[-width:].min() + 3 * wobble
    return float(max(start, peak) / (low if 0 < low < end else end))


def _spikes(curve: Curve, finite: Ints) -> Finding | None:
    loss = curve.value[finite]
    if not (peaks := _peaks(loss)):
        return None
    top, level = max(peaks, key=lambda peak: loss[peak[0]] - peak[1])
    points = [int(finite[at]) for at, _ in peaks]
    if loss[top] - level < _VISIBLE * (loss[0] - level) or _are_at_epochs_edges(curve, points):
        return None
    how = f"at {curve.place(points[0])},"  # not "once": lesser spikes may have passed for noise
    if len(points) > 1:
        times = "twice" if len(points) == 2 else f"{len(points)} times"
        steps = list(dict.fromkeys(map(curve.step, points)))  # an epoch may have several
        unit = wording.plural_of(curve.unit) if len(steps) > 1 else curve.unit
        how = f"{times}, at {unit} {wording.listing(steps, 5)}; the worst went"
    before = median(loss[max(0, top - 2 * _POINTS_TO_A_PEAK - 1) : top])
    start = level if level < 1.25 * before else before  # the level is of the points after a spike too
    rise = f"from about {wording.number(start)} to {wording.number(loss[top])}"
    return curve.finding("spike", f"{_subject(curve)} spiked {how} {rise}.", points)


def _are_at_epochs_edges(curve: Curve, points: list[int]) -> bool:
    """Return whether several peaks each close an epoch with a short batch, or each open its running mean."""
    if curve.axis.epoch is None or len(points) < 2:
        return False
    is_last = np.diff(np.floor(curve.axis.epoch[curve.index]), append=np.inf) > 0
    is_at_edge = is_last[points].all() or np.roll(is_last, 1)[points].all()
    return bool(is_at_edge and is_last.sum() * _POINTS_PER_EPOCH <= len(is_last))


def _peaks(loss: Floats) -> list[tuple[int, float]]:
    """Return the top of each spike, with the level around it."""
    size, least = len(loss), _LEAST_RISE * _range(loss)
    padded = np.concatenate([np.full(_REACH, loss[0]), loss, loss[-2 : -_REACH - 2 : -1]])
    # A quick first sieve, so that medians are taken for a few points only.
    around = np.minimum(padded[:size], padded[2 * _REACH :])
    suspects = np.flatnonzero(loss - around > np.maximum(least, 0.15 * np.abs(around)))
    suspects = suspects[suspects >= min(10, size // 4)]  # the first updates are noisy in any run
    if not len(suspects):
        return []
    windows = padded[suspects[:, None] + np.arange(2 * _REACH + 1)]
    before, level = median(windows[:, :_REACH]), median(windows)
    rise = loss[suspects] - np.maximum(level, before)
    scatter, quarter = noise(windows), 0.25 * np.abs(level)
    is_spike = (rise > 10 * scatter) & (rise > quarter) & (rise > least)
    # The loss of single small batches scatters widely, and one hard batch is no event.
    is_spike &= (scatter < quarter) | (loss[suspects] > loss[0])
    points, levels = suspects[is_spike], level[is_spike]
    runs = np.split(np.arange(len(points)), np.flatnonzero(np.diff(points) > 1) + 1) if len(points) else []
    if len(runs) > max(8, size // 100):
        return []  # that is how this loss behaves, and no event
    tops = [run[np.argmax(loss[points[run]])] for run in runs]
    peaks = [(int(points[top]), float(levels[top])) for top in tops]
    return [(at, level) for at, level in peaks if _stands_out(loss, at, level)]


def _stands_out(loss: Floats, at: int, level: float) -> bool:
    """Return whether a peak is well above the highs that keep coming: hard batches, an epoch's first line."""
    width = _WIDE_REACH if len(loss) >= _WIDE_REACH else len(loss) // 3
    if width < 2 * _REACH:
        return True
    after = loss[at + _REACH :][:width]
    others, rank = np.concatenate([loss[max(0, at + len(after) - width) : at], after]), -max(4, width // 50)
    usual_high, usual_jump = np.sort(others)[rank], np.sort(others[1:] / others[:-1])[rank]
    is_usual = 0 < loss[at] / level < 1.1 * usual_jump < np.inf
    return bool(loss[at] - level > 1.5 * (usual_high - level) and not is_usual)


def _range(loss: Floats) -> float:
    """Return the width of the band that holds nine points in ten."""
    edges = [len(loss) // 20, len(loss) - 1 - len(loss) // 20]
    low, high = np.partition(loss, edges)[edges]
    return float(high - low)
