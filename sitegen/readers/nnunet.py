"""nnU-Net 1 and 2: <data set>/<trainer>__<plans>/fold_0/ with its logs, debug.json and summary.json."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from sitegen import limits
from sitegen.config import Config
from sitegen.errors import ReadError
from sitegen.model import Event, Score
from sitegen.parsing.contract import Match, ParseResult, Reader, Settings, Skip
from sitegen.parsing.conventions import Conventions, Place
from sitegen.parsing.documents import load_document, load_table, parse_scalar
from sitegen.parsing.points import Points
from sitegen.parsing.values import number, stamp
from sitegen.storage.file import InputFile

TOOL = "nnU-Net"
_FOLD = re.compile(r"fold_(?:\d+|all)\w*")
_FOLD_RUN = Match("curves", run_depth=0, owns=("validation*",))
_OWN_NAME = re.compile(rb"nnU-?Net", re.IGNORECASE)

_STAMP = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)(?:\.\d+)?: ")
_EPOCH = re.compile(r"(?:Epoch|epoch:) ++(\d{1,9})")
_LOSS = re.compile(r"(train|val)(?:idation)?[ _]loss[ :]++(\S+)")  # train_loss -0.71, validation loss: -0.68
_RATE = re.compile(r"(?:Current learning rate|lr): (\S+)")
_SECONDS = re.compile(r"(?:Epoch time:|This epoch took) (\S+) s")
_DICE = re.compile(r"(?:Pseudo dice|Average global foreground Dice:) \[(.*)\]")  # one for each class
_DECIMAL = re.compile(r"\b\d\.\d+(?:e-\d+)?")  # 0.81, np.float32(0.81)


def _recognise_log(file: InputFile) -> Match | None:
    return _FOLD_RUN if _OWN_NAME.search(file.head) and _STAMP.search(file.head.decode("latin-1")) else None


def _read_log(file: InputFile) -> ParseResult:
    parsed, points, epoch = ParseResult(facts={"tool": TOOL}), Points(), None
    for line, text in enumerate(file.text(limits.DOCUMENT_BYTES).split("\n"), 1):
        stamped = _STAMP.match(text)
        text = text[stamped.end() if stamped else 0 :].strip()
        if found := _EPOCH.fullmatch(text):
            epoch = float(found[1])
        elif text == "Training done.":
            parsed.events.append(Event("end", file.source(line), text, "completed"))
        elif stamped and epoch is not None and (values := _values(text)):
            points.add(line, epoch, values, epoch, stamp(stamped[1])[0])
    parsed.rows = points.take_rows(unit="epoch")
    return parsed


def _values(text: str) -> dict[str, float]:
    """Return what one line of an epoch measures. Dice is the mean over the classes that occurred."""
    if (found := _DICE.fullmatch(text)) and (classes := _DECIMAL.findall(found[1])):
        return {"val_pseudo_dice": fmean(map(float, classes))}
    for pattern, name in ((_LOSS, "{}_loss"), (_RATE, "lr"), (_SECONDS, "epoch_time")):
        if (found := pattern.fullmatch(text)) and (value := number(found.groups()[-1])) is not None:
            return {name.format(found[1]): value}
    return {}


LOG_READER = Reader("nnunet", ("training_log_20??_*.txt",), _recognise_log, read=_read_log)

# What describes the data or the commands, and holds no result
_SIDE_FILES = (
    "*plans*.json",
    "dataset.json",
    "dataset_fingerprint.json",
    "postprocessing.json",
    "validation_args.json",
    "predict_from_raw_data_args.json",
    "inference_information.json",
)
_OWN_KEY = re.compile(
    rb'"(?:foreground_mean|foreground_intensity_properties_per_channel|original_median_spacing_after_transp'
    rb"|dc_per_class_raw|validation_folder_name|folder_with_segs_from_prev_stage|best_model_or_ensemble"
    rb'|postprocessing_fns|numTraining|all_tr_losses|_best_ema|False Omission Rate)"'
)
# debug.json has every attribute of the trainer, as text. These are its state and its machine.
_NO_SETTING = re.compile(
    r"^_|epoch$(?<!per_epoch)|^fold$|folder|file|directory|_MA$|^best_|name$|version|rank"
)
_MEASURES = ("Dice", "IoU", "Jaccard", "Precision", "Recall")


def _recognise_json(file: InputFile) -> Match | Skip | None:
    if not _OWN_KEY.search(file.head):
        return None
    if file.name not in ("debug.json", "summary.json"):
        return Skip("nnU-Net's description of its data, plans or commands")
    if file.name == "debug.json":
        return Match("config", run_depth=0, owns=_FOLD_RUN.owns)
    if any(folder.startswith(("crossval_results", "cv_niftis")) for folder in file.folders[:2]):
        return Skip("it sums up the folds beside it", is_unwanted=True)
    return Match("scores")


def _read_json(file: InputFile) -> ParseResult:
    if file.name == "debug.json":
        values = {name: parse_scalar(str(text)) for name, text in load_table(file).items()}
        settings = {
            name: value
            for name, value in values.items()
            if isinstance(value, int | float) and not _NO_SETTING.search(name)
        }
        return ParseResult(settings=[Settings(file.source(), dict(settings))], facts={"tool": TOOL})
    try:
        means = _means(load_document(file, limits.DOCUMENT_BYTES))
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise ReadError("syntax", "has no mean for each class") from None
    dataset = "validation" if file.folders[0].startswith("validation") else "summary"
    prefix = "postprocessed/" if file.folders[0].endswith("_postprocessed") else ""
    scores = [Score(dataset, prefix + name, value, file.source()) for name, value in means.items()]
    return ParseResult(scores=scores, facts={"tool": TOOL})


def _means(summary: Any) -> dict[str, float]:
    """Return each measure over the foreground, and then by class. Class 0 is the background."""
    classes = summary.get("results", summary)["mean"]
    measured: dict[str, dict[str, float]] = defaultdict(dict)
    for label in sorted(classes.keys() - {"0", "mean"}):
        for name in filter(classes[label].__contains__, _MEASURES):
            measured[name][label] = float(classes[label][name])
    by_class = {f"Dice/class_{label}": value for label, value in measured.get("Dice", {}).items()}
    means = {name: sum(values.values()) / len(values) for name, values in measured.items()}
    return means | (by_class if len(by_class) > 1 else {})


JSON_READER = Reader(
    "nnunet-json", ("debug.json", "summary.json", *_SIDE_FILES), _recognise_json, read=_read_json
)


def _place_folds(places: Sequence[Place], _: Config) -> None:
    """Put the folds of all trainers of a data set side by side, so that trainers are compared over folds."""
    folds = {
        place.folder
        for place in places
        if place.match.owns == _FOLD_RUN.owns and len(place.folder) > 1 and _FOLD.fullmatch(place.folder[-1])
    }
    for place in places if folds else ():
        if fold := next((own for own in (place.folder, place.folder[:-1]) if own in folds), None):
            *above, trainer, name = fold
            place.folder = (*above, f"{trainer}_{name}", *place.folder[len(fold) :])


CONVENTIONS = Conventions(place_files=(_place_folds,))
