"""W&B run files that are cut off or damaged, and records that the samples lack, from W&B's own messages."""

import json
import struct
import time
import zlib
from itertools import product

import pytest
from wandb.proto.wandb_internal_pb2 import Record

from sitegen.config import Config
from sitegen.readers import recognise
from sitegen.storage.file import InputFile
from sitegen.storage.store import LocalStore
from tests.analysis.trees import report_of
from tests.report.builders import live_steps, tree_of
from tests.support import write_tree

BLOCK_BYTES = 32_768
PATH = "wandb/run-20260302_100000-abcd1234/run-abcd1234.wandb"


def run_file(*records, run_id="abcd1234", start=None):
    data = bytearray(b":W&B\xe1\xbe\0")
    for fields in (start or {"run": {"run_id": run_id, "display_name": "calm-sky-1"}}, *records):
        rest, is_first = Record(**fields).SerializeToString(), True
        while rest:
            if (room := -len(data) % BLOCK_BYTES or BLOCK_BYTES) <= 7:
                data += bytes(room)
                continue
            part, rest = rest[: room - 7], rest[room - 7 :]
            kind = (2 if rest else 1) if is_first else (3 if rest else 4)
            data += struct.pack("<IHB", zlib.crc32(bytes([kind]) + part), len(part), kind) + part
            is_first = False
    return bytes(data)


def items(values):
    return [{"key": name, "value_json": json.dumps(value)} for name, value in values.items()]


def rows(count):
    return [{"history": {"item": items({"_step": step, "loss": 1 / (1 + step)})}} for step in range(count)]


def test_a_file_that_is_still_growing_gives_what_it_has(tmp_path):
    tree = tree_of(tmp_path, {PATH: run_file(*rows(5))[:-9]})
    assert live_steps(tree.runs[0], "loss") == [0, 1, 2, 3] and not tree.problems
    assert tree.runs[0].status != "completed"


def test_damage_costs_one_block_and_is_reported(tmp_path):
    data = bytearray(run_file(*rows(2000)))
    data[BLOCK_BYTES + 5000] ^= 0xFF
    tree = tree_of(tmp_path, {PATH: bytes(data)})
    steps = live_steps(tree.runs[0], "loss")
    assert 1400 < len(steps) < 2000 and steps[-1] == 1999
    assert [problem.code for problem in tree.problems] == ["corrupt"]


def test_a_newer_format_is_named(tmp_path):
    data = run_file(*rows(2))
    tree = tree_of(tmp_path, {PATH: data[:6] + b"\1" + data[7:], "run.csv": "step,loss\n1,2\n"})
    assert "version 1 of W&B's format" in tree.problems[0].message


def test_a_gpu_that_another_job_used_for_a_moment_is_not_its_own(tmp_path):
    def sample(at):
        own = {"gpu.0.gpu": 97, "gpu.0.memoryAllocatedBytes": 2**30}
        other = {"gpu.1.gpu": 90 * (at == 0), "gpu.1.memoryAllocatedBytes": 2**30 if at == 0 else 2**21}
        return {"stats": {"timestamp": {"seconds": 1_772_445_600 + at}, "item": items(own | other)}}

    [run] = tree_of(tmp_path, {PATH: run_file(*rows(2), *map(sample, (0, 15, 30)))}).runs
    assert [trace.gpu for trace in run.gpus] == ["0"]


def test_only_the_gpus_that_the_process_used_are_its_own(tmp_path):
    sample = {"gpu.0.gpu": 3, "gpu.1.gpu": 97, "gpu.1.memoryAllocatedBytes": 2**30, "gpu.process.1.gpu": 97}
    stats = [
        {"stats": {"timestamp": {"seconds": 1_772_445_600 + at}, "item": items(sample)}} for at in (0, 15)
    ]
    [gpu] = tree_of(tmp_path, {PATH: run_file(*rows(2), *stats)}).runs[0].gpus
    assert (gpu.gpu, gpu.fields["utilization_pct"][0], gpu.fields["memory_used_mib"][0]) == ("1", 97, 1024)


@pytest.mark.parametrize(
    ("before", "code", "status", "cause"),
    [
        ([], 0, "completed", ""),
        ([], 1, "failed", "exit code 1"),
        ([], 255, "interrupted", ""),
        ([{"preempting": {}}], 1, "interrupted", "pre-emption"),
        (
            [{"output_raw": {"line": "Traceback (most recent call last):\nKeyError: 'x'\n"}}],
            1,
            "failed",
            "KeyError",
        ),
    ],
)
def test_the_exit_code_and_the_console_tell_the_ending(tmp_path, before, code, status, cause):
    [run] = tree_of(tmp_path, {PATH: run_file(*rows(2), *before, {"exit": {"exit_code": code}})}).runs
    assert (run.status, run.ending.cause) == (status, cause)


def test_a_run_is_recognised_as_fast_among_many_as_among_few(tmp_path):
    def seconds(root, count):
        for number in range(count):
            (root / f"wandb/run-20260302_100000-{number:08}").mkdir(parents=True)
        names = [f"wandb/run-20260302_100000-{number:08}/files/config.yaml" for number in range(100)]
        write_tree(root, dict.fromkeys(names, "lr: {value: 0.1}\n"))
        store = LocalStore(str(root))
        files = [InputFile(store, f"{root}/{name}", name, Config(), {}) for name in names]
        recognise(files[0])  # it lists the folder
        started = time.process_time()
        assert all(recognise(file)[0].name == "wandb-files" for file in files)
        return time.process_time() - started

    assert seconds(tmp_path / "many", 3000) < 5 * seconds(tmp_path / "few", 100)


def test_a_copy_of_the_latest_run_is_no_run(tmp_path):
    own = {"run-abcd1234.wandb": run_file(*rows(5)), "files/wandb-summary.json": '{"val_acc": 0.5}'}
    folders = ("latest-run", "run-20260302_100000-abcd1234")
    files = {f"wandb/{folder}/{name}": data for folder in folders for name, data in own.items()}
    [run] = tree_of(tmp_path, files).runs
    assert len(run.attempts) == 1 and not any("latest-run" in file for file in run.files)


def test_the_run_that_a_stopped_sweep_cuts_off_is_interrupted(tmp_path):
    stopped = {"output_raw": {"line": "wandb: Ctrl + C detected. Stopping sweep.\n"}}
    tree = tree_of(tmp_path, {PATH: run_file(*rows(5), stopped, {"exit": {"exit_code": 0}})})
    assert tree.runs[0].status == "interrupted"


@pytest.mark.parametrize(("runs_each", "groups"), [(2, 1), (4, 3)])
def test_sweeps_that_were_given_up_early_are_one_group(tmp_path, runs_each, groups):
    files = {}
    for sweep, number in product("abc", range(runs_each)):
        run_id = f"{sweep}bcd123{number}"
        start = {"run": {"run_id": run_id, "project": "lora", "sweep_id": sweep}}
        files[f"wandb/run-20260302_100000-{run_id}/run-{run_id}.wandb"] = run_file(*rows(3), start=start)
    report = report_of(write_tree(tmp_path, files))
    assert (len(report["runs"]), len(report["groups"])) == (3 * runs_each, groups)


@pytest.mark.parametrize(("later", "runs"), [("", 1), ("run-20260302_110000-wxyz5678", 2)])
def test_a_jobs_log_goes_to_the_one_run_that_it_announces(tmp_path, later, runs):
    announced = "wandb: Run data is saved locally in /data/wandb/{}\n".format
    log = announced("run-20260302_100000-abcd1234") + announced(later)
    log += "".join(f"Epoch {n} val_acc: {0.9 - 0.3 / n:.3f}\n" for n in (1, 2, 3))
    assert len(tree_of(tmp_path, {PATH: run_file(*rows(5)), "jobs/slurm-22375.out": log}).runs) == runs


@pytest.mark.parametrize(("step", "problems"), [(6000, ["cut-off"]), (104, [])])
def test_a_summary_of_a_much_later_step_shows_that_the_file_was_copied_in_part(tmp_path, step, problems):
    start = {"run": {"run_id": "abcd1234", "start_time": {"seconds": 1_700_000_000}}}
    summary = PATH.replace("run-abcd1234.wandb", "files/wandb-summary.json")
    files = {PATH: run_file(*rows(100), start=start), summary: json.dumps({"_step": step, "_runtime": 3600})}
    tree = tree_of(tmp_path, files)
    assert [problem.code for problem in tree.problems] == problems
    assert (tree.runs[0].attempts[0].ended == 1_700_003_600) is bool(problems)
