"""No command replaces a file that it did not write, and one that fails leaves the old output whole."""

import resource
import shutil

import pytest
from typer.testing import CliRunner

from sitegen.cli import application
from tests.support import REPOSITORY, read_csv, sitegen, write_tree

CURVE = "step,loss,tokens_s_gpu\n" + "".join(f"{step},{9 / step},100\n" for step in range(1, 200))
GPU_LOG = "timestamp, utilization.gpu [%]\n2026/01/05 10:00:00.000, 90 %\n2026/01/05 10:00:01.000, 91 %\n"


@pytest.fixture
def tree(tmp_path):
    return write_tree(
        tmp_path / "t", {"g/a/metrics.csv": CURVE, "g/b/metrics.csv": CURVE.replace("100", "90")}
    )


def run(*args):
    """The error of a command, if it has one."""
    return str(CliRunner().invoke(application(), list(map(str, args))).exception or "")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("theirs", "command"),
    [
        ("g/b/gpu.csv", ["export", "-o", "g/b"]),
        ("g/b/scores.csv", ["export", "-o", "g/b"]),
        ("g/b/report.json", ["export", "-o", "g/b"]),
        ("g/b/train.log", ["build", "--single-file", "g/b/train.log"]),
        ("notes.html", ["build", "--single-file", "notes.html"]),
        ("g/global_metrics.csv", ["aggregate"]),
    ],
)
def test_a_users_file_is_refused_by_name_and_nothing_is_written(tree, monkeypatch, theirs, command):
    monkeypatch.chdir(write_tree(tree, {theirs: GPU_LOG}))
    before = contents(tree)
    assert f"{theirs} was not written by sitegen" in run(*command, ".")
    assert contents(tree) == before


@pytest.mark.parametrize(
    "command", [["export", "-o", "out"], ["build", "--single-file", "r.html"], ["aggregate"]]
)
def test_its_own_files_are_replaced(tree, monkeypatch, command):
    monkeypatch.chdir(tree)
    assert not run(*command, ".")
    first = contents(tree)
    assert not run(*command, ".")
    assert contents(tree) == first


def test_a_file_that_the_user_put_into_a_site_is_not_replaced_by_a_new_page(tree, tmp_path):
    site = tmp_path / "site"
    assert not run("build", tree, "-o", site)
    before = contents(write_tree(site, {"projects/default/g/c/index.html": "mine"}))
    assert "c/index.html was not written" in run("build", write_tree(tree, {"g/c/m.csv": CURVE}), "-o", site)
    assert contents(site) == before


def test_an_export_of_an_earlier_release_is_replaced(tree, tmp_path):
    output = shutil.copytree(REPOSITORY / "tests/stored/03e1540/export", tmp_path / "out")
    assert not run("export", tree, "-o", write_tree(output, {"plot.py": "mine"}))
    assert [row["run"] for row in read_csv(output / "runs.csv")] == ["a", "b"]
    assert (output / "plot.py").read_text() == "mine"


def test_an_export_into_a_runs_folder_keeps_that_run_and_is_no_input(tree):
    for _ in range(2):
        assert not run("export", tree, "-o", tree / "g/b")
        assert [row["run"] for row in read_csv(tree / "g/b/runs.csv")] == ["a", "b"]


def test_errors_name_the_true_cause(tree):
    assert run("export", tree, "-o", tree / "g/a/metrics.csv/x").endswith(
        "metrics.csv is a file, not a folder"
    )
    assert run("build", tree, "--single-file", tree / "g").endswith("g is a folder, not a file")


def test_a_full_disk_leaves_the_old_export_whole(tree, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert not run("export", tree, "-o", tmp_path / "out")
    before = contents(tmp_path / "out")
    write_tree(tree, {"g/c/metrics.csv": CURVE})
    done = sitegen("export", tree, "-o", tmp_path / "out", "--no-cache", code=1, preexec_fn=fill_disk)
    assert f"cannot write {tmp_path / 'out'}: File too large" in done.stderr
    assert contents(tmp_path / "out") == before


def test_a_name_that_the_consoles_encoding_lacks_is_escaped(tmp_path):
    tree = write_tree(tmp_path, {"实验/metrics.csv": CURVE})
    assert "\\u5b9e\\u9a8c/metrics.csv" in sitegen("scan", tree, env={"PYTHONIOENCODING": "cp1252"}).stdout
