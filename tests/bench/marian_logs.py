"""Synthetic Marian logs, with the mix of lines that a real student's log has."""

import random
from datetime import datetime, timedelta
from itertools import count, product

_UPDATES_PER_LINE = 100
_LINES_PER_VALIDATION = 5
_SENTENCES_PER_EPOCH = 30_000_000
_FAMILIES = "bert data dec embedding enc factors lemma mini-batch quantize rnn transformer ulr word"
_OPTIONS = {
    "activation": " swish",
    "alphas": "\n  []",
    "depth": " 2",
    "dim": " 512",
    "dropout": " 0.1",
    "fix-src": " false",
    "fix-trg": " false",
    "path": ' ""',
    "report": " true",
    "start": "\n  - 10\n  - 1",
    "strategy": " epoch+stalled",
    "type": " sentence",
    "window": " 100",
}


def write_log(path, name, seed, size_bytes):
    """Ends at the first validation past `size_bytes`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    model = f"/data/models/{name}/model.npz"
    chance = random.Random(seed)
    start = datetime(2025, 1, 1) + timedelta(hours=seed)
    with path.open("w", encoding="ascii", newline="\n") as stream:
        written = stream.write(_stamped(start, _header(model, seed, chance)))
        for now, lines in _training(start, model, chance):
            written += stream.write(lines)
            if written >= size_bytes:
                stream.write(_stamped(now, ["Training finished", *_saving(model)]))
                break


def _stamped(now, lines):
    stamp = f"[{now}] "
    return "".join([f"{stamp}{line}\n" for line in lines])


def _header(model, seed, chance):
    settings = {f"{family}-{name}": _OPTIONS[name] for family, name in product(_FAMILIES.split(), _OPTIONS)}
    settings |= {
        "after": " 0e",
        "beam-size": " 4",
        "cost-type": " ce-mean-words",
        "devices": "".join(f"\n  - {device}" for device in range(8)),
        "dim-emb": f" {chance.choice([256, 512])}",
        "disp-freq": f" {_UPDATES_PER_LINE}",
        "early-stopping": " 20",
        "label-smoothing": f" {chance.choice([0, 0.1])}",
        "learn-rate": f" {chance.choice([0.0001, 0.0003, 0.001])}",
        "lr-warmup": " 16000",
        "model": f" {model}",
        "optimizer": " adam",
        "optimizer-params": "\n  - 0.9\n  - 0.98\n  - 1e-09",
        "save-freq": f" {_UPDATES_PER_LINE * _LINES_PER_VALIDATION}",
        "seed": f" {seed}",
        "train-sets": "\n  - /data/corpus.xx.gz\n  - /data/corpus.en.gz",
        "type": " transformer",
        "valid-freq": f" {_UPDATES_PER_LINE * _LINES_PER_VALIDATION}",
        "valid-metrics": "\n  - chrf\n  - ce-mean-words\n  - bleu-detok",
        "valid-sets": "\n  - /data/dev.xx.gz\n  - /data/dev.en.gz",
        "workspace": " 8000",
    }
    config = "\n".join(f"{name}:{value}" for name, value in sorted(settings.items()))
    return [
        "[marian] Marian v1.12.0 00000000 2025-01-01 00:00:00 +0000",
        "[marian] Running on synthetic as process 31 with command line:",
        f"[marian] marian --model {model} -c train.yml --train-sets /data/corpus.xx.gz /data/corpus.en.gz",
        *(f"[config] {line}" for line in config.splitlines()),
        "[config] Model is being created with Marian v1.12.0 00000000 2025-01-01 00:00:00 +0000",
        "Using synchronous SGD",
        "[data] Setting vocabulary size for input 0 to 32,000",
        *(f"[memory] Extending reserved space to 8064 MB (device gpu{device})" for device in range(8)),
        "[training] Using 8 GPUs",
        "Training started",
    ]


def _saving(model):
    return [
        f"Saving model weights and runtime parameters to {model}",
        "Saving Adam parameters",
        f"[training] Saving training checkpoint to {model} and {model}.optimizer.npz",
    ]


def _training(now, model, chance):
    """The time and the lines of each stretch of training up to a validation, for ever."""
    epoch, sentences, text = 1, 0, ""
    skill, best = chance.uniform(0.9, 1), {}
    for number in count(1):
        update, seconds, to_learn = number * _UPDATES_PER_LINE, chance.uniform(36, 42), number**-0.5
        now += timedelta(seconds=round(seconds))
        sentences += chance.randrange(650_000, 850_000)
        if sentences > _SENTENCES_PER_EPOCH:
            epoch += 1
            news = [f"Seen {sentences:,} samples", f"Starting data epoch {epoch} in logical epoch {epoch}"]
            text += _stamped(now, news)
            sentences -= _SENTENCES_PER_EPOCH
        cost = 1.5 / skill + 6 * to_learn + chance.uniform(0, 0.05)
        text += (
            f"[{now}] Ep. {epoch} : Up. {update} : Sen. {sentences:,} : Cost {cost:.8f} : Time {seconds:.2f}s"
            f" : {1.6e7 / seconds:.2f} words/s : gNorm {chance.uniform(0.2, 0.9):.4f}"
            f" : L.r. {1e-3 * to_learn:.4e}\n"
        )
        if number % _LINES_PER_VALIDATION == 0:
            quality = skill * (1 - to_learn) + chance.uniform(0, 0.01)
            results = [f"[valid] Ep. {epoch} : Up. {update} : {one}" for one in _validate(quality, best)]
            yield now, text + _stamped(now, _saving(model) + results)
            text = ""


def _validate(quality, best):
    """`best` holds each validator's best value and the validations since, and is kept up to date."""
    for name, value, sign in [
        ("chrf", 60 * quality, 1),
        ("ce-mean-words", 2 / quality, -1),
        ("bleu-detok", 31 * quality, 1),
    ]:
        top, stalled = best.get(name, (None, 0))
        if top is None or sign * value > sign * top:
            best[name] = (value, 0)
            yield f"{name} : {value:.6g} : new best"
        else:
            best[name] = (top, stalled + 1)
            yield f"{name} : {value:.6g} : stalled {stalled + 1} times (last best: {top:.6g})"
