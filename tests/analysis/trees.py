"""Small trees, and their findings as report.json has them."""

import json

from sitegen.config import load_config
from sitegen.exports.markdown.group import group_section
from sitegen.exports.report_json import group_lines, report_json
from sitegen.options import BuildOptions
from sitegen.report import make_report
from tests.support import write_tree

HEALTH = {"diverged", "spike", "cycle", "flat", "past-best", "straggler", "idle-gpu", "throttled", "ecc"}


def report_of(tree):
    report = make_report(BuildOptions(tree, load_config(tree), jobs=1))
    return json.loads(report_json([group_lines(group) for group in report.groups], report.tree.problems))


def findings(folder, files, *kinds):
    found = report_of(write_tree(folder, files))["findings"]
    return [finding for finding in found if not kinds or finding["kind"] in kinds]


def table(**columns):
    rows = zip(*columns.values(), strict=True)
    return f"step,{','.join(columns)}\n" + "".join(
        f"{n},{','.join(map(str, row))}\n" for n, row in enumerate(rows, 1)
    )


def marian_log(value, validator="chrf", **settings):
    config = {"learn-rate": 0.1, "cost-type": "ce-mean-words", "valid-sets": ["dev.en", "dev.de"]}
    config |= {name.replace("_", "-"): setting for name, setting in settings.items()}
    lines = [f"[config] {name}: {json.dumps(setting)}" for name, setting in config.items()]
    for step in (10, 20):
        lines.append(f"Ep. 1 : Up. {step} : Sen. 1 : Cost {value} : Time 1.00s : 10.00 words/s")
        lines.append(f"[valid] Ep. 1 : Up. {step} : {validator} : {value} : new best")
    return "".join(f"[2026-01-01 00:00:00] {line}\n" for line in [*lines, "Training finished"])


def runs(metric="val_acc", **curves):
    return {f"{name}/m.csv": table(**{metric: values}) for name, values in curves.items()}


def seeds(name, *results):
    return runs(**{f"{name}_seed{seed}": [0, result] for seed, result in enumerate(results)})


def configs(setting, **values):
    return {f"{run}/config.json": json.dumps({setting: value}) for run, value in values.items()}


def everything_said(folder, files):
    return " ".join(finding["text"] for finding in findings(folder, files))


def summary(folder, files):
    report = make_report(BuildOptions(write_tree(folder, files), load_config(folder), jobs=1))
    return "\n".join(group_section(analysis, None, report).shown for analysis in report.groups)


def verdict(folder, files):
    return findings(folder, files, "winner", "too-close")[0]["text"]


def epochs(*accuracies, closing=""):
    lines = [f"Epoch {n} loss {1 / n:.3f}\nTest accuracy {value}\n" for n, value in enumerate(accuracies, 1)]
    return "".join(lines) + closing


def statuses(folder, files):
    return {run["run"]: run["status"] for run in report_of(write_tree(folder, files))["runs"]}
