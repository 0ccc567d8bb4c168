"""What ranks in place of accuracy, where one class is so usual that accuracy says little."""

from __future__ import annotations

import re
from statistics import median

from sitegen.analysis.objective import Objective
from sitegen.analysis.param_diff import settings_named
from sitegen.model import Group, Run
from sitegen.model.metrics import plain_words

_RARE = 0.8  # F1, as a share of the accuracy
_MORE_MISSED = 3  # times as far from a perfect score
_OF_THE_TASK = re.compile("architectures|task(?:_name)?|dataset(?:_name)?")
_TAGGING = re.compile(r"(?i)(?<![a-z])(?:ner|conll|taggers?)(?![a-z])|ForTokenClassification")
OF_RARE_CLASSES = re.compile(
    r"(?:m[ai]cro_)?f1(?:_score)?(?:_macro)?|f_?(?:score|measure)|au_?prc?|pr_?auc|auc_prc?"
)
_SATURATED = 0.99
_AUC = re.compile("auc|auroc", re.IGNORECASE)
_NEARLY_ALL = 0.8  # of the runs


def for_rare_classes(group: Group, objective: Objective, others: list[Objective]) -> Objective:
    """Return F1 or AUPRC in place of an accuracy far above it, since guessing the usual class scores well."""
    for other in others:
        name = "_".join(plain_words(other.metric.name)).removeprefix("predict_")
        if OF_RARE_CLASSES.fullmatch(name) and objective.is_measured_like(other):
            pairs = [(objective.value_of(run), other.value_of(run)) for run in group.runs]
            known = [(accuracy, f1) for accuracy, f1 in pairs if accuracy is not None]
            is_tagging = all(map(_is_a_tagger, group.runs))
            far = [is_tagging or _is_far_below(f1, accuracy) for accuracy, f1 in known if f1 is not None]
            if len(far) == len(known) and sum(far) >= _NEARLY_ALL * len(far):
                is_one_scale = (max(own for own, _ in known) <= 1) == (max(own or 0 for _, own in known) <= 1)
                return other if is_one_scale else objective
    return _for_saturated_accuracy(group, objective, others)


def _is_far_below(f1: float, accuracy: float) -> bool:
    whole = 1 if accuracy <= 1 else 100
    return f1 <= _RARE * accuracy or whole - f1 > _MORE_MISSED * (whole - accuracy) > 0


def _is_a_tagger(run: Run) -> bool:
    """Return whether a run finds entities. Most words are none, so its accuracy says little."""
    said = (str(run.key), *map(str, settings_named(run, _OF_THE_TASK).values()))
    return any(map(_TAGGING.search, said))


def _for_saturated_accuracy(group: Group, objective: Objective, others: list[Objective]) -> Objective:
    """Return AUC in place of an accuracy that is over 99% in most runs, if it shows their faults."""
    accuracies = {run: value for run in group.runs if (value := objective.value_of(run)) is not None}
    if not _SATURATED < median(accuracies.values()) <= 1:
        return objective
    for other in others:
        if _AUC.search(other.metric.name) and other.metric.split in (objective.metric.split, ""):
            areas = [area for run in accuracies if (area := other.value_of(run)) is not None]
            if len(areas) >= _NEARLY_ALL * len(accuracies) and median(areas) < _SATURATED:
                return other
    return objective
