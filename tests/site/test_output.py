"""A build leaves a whole site, old or new, and touches nothing else."""

import json
import os
import resource
import subprocess
import time

import pytest

from sitegen.config import Config
from sitegen.options import BuildOptions
from sitegen.site.build import build_site
from tests.support import REPOSITORY, SITEGEN, read_report, sitegen, write_tree

RUN = "step,loss\n1,2\n2,1\n"


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def beside(site):
    return sorted(path.name for path in site.parent.iterdir())


@pytest.fixture
def built(tmp_path):
    tree, site = write_tree(tmp_path / "tree", {"g/a/m.csv": RUN, "g/b/m.csv": RUN}), tmp_path / "out/site"
    sitegen("build", tree, "-o", site)
    return tree, site


def test_cached_and_parallel_builds_equal_a_fresh_serial_one(tmp_path):
    ways = {"fresh": ["--no-cache", "--jobs", 1], "parallel": ["--jobs", 2], "cached": []}
    for name, options in ways.items():
        sitegen(
            "build",
            REPOSITORY / "sample-runs",
            "-o",
            tmp_path / name,
            *options,
            env={"PYTHONHASHSEED": str(len(name))},
        )
    assert contents(tmp_path / "fresh") == contents(tmp_path / "parallel") == contents(tmp_path / "cached")


def test_a_folder_that_sitegen_did_not_write_is_refused(tmp_path):
    tree = write_tree(tmp_path, {"tree/r/m.csv": RUN, "mine/thesis.tex": "x"}) / "tree"
    assert "not written by sitegen" in sitegen("build", tree, "-o", tmp_path / "mine", code=1).stderr
    assert contents(tmp_path / "mine") == {"thesis.tex": b"x"}
    assert "folder of the run r" in sitegen("build", tree, "-o", tree / "r/site", code=1).stderr


@pytest.mark.parametrize("own_files", [{}, {"CNAME": "example.org", "projects/default/g/b/mine.txt": "x"}])
def test_a_rebuild_removes_only_its_own_stale_files(built, own_files):
    tree, site = built
    write_tree(site, own_files)
    (tree / "g/b/m.csv").unlink()
    sitegen("build", tree, "-o", site)
    sitegen("build", tree, "-o", site.parent / "fresh")
    assert contents(site) == contents(site.parent / "fresh") | {
        name: text.encode() for name, text in own_files.items()
    }
    assert beside(site) == ["fresh", "site"]


def test_an_edited_manifest_cannot_delete_outside_the_site(built):
    tree, site = built
    manifest = json.loads((site / ".sitegen-manifest.json").read_text())
    manifest["files"] += ["../keep", "link/keep"]
    write_tree(site.parent, {"keep": "x", "site/.sitegen-manifest.json": json.dumps(manifest)})
    (site / "link").symlink_to(site.parent)
    sitegen("build", tree, "-o", site)
    assert (site.parent / "keep").exists()


def test_nothing_is_rewritten_until_the_tree_or_the_site_changes(built):
    tree, site = built
    before, inode = contents(site), site.stat().st_ino
    assert "2 runs in 1 group" in sitegen("build", tree, "-o", site).stdout
    assert site.stat().st_ino == inode
    (site / "index.html").write_text("spoilt")
    sitegen("build", tree, "-o", site)
    assert contents(site) == before
    write_tree(tree, {"g/a/m.csv": f"{RUN}3,0.125\n"})
    sitegen("build", tree, "-o", site)
    assert "0.125" in (site / "projects/default/g/a/index.html").read_text()


def test_a_site_inside_the_tree_is_not_read_back(tmp_path):
    write_tree(tmp_path, {"g/a/m.csv": RUN})
    sitegen("build", ".", cwd=tmp_path)
    first = contents(tmp_path / "site")
    sitegen("build", ".", "--no-cache", cwd=tmp_path)
    assert contents(tmp_path / "site") == first


def test_a_full_disk_leaves_the_old_site(built):
    tree, site = built
    before = contents(site)
    write_tree(tree, {"g/c/m.csv": RUN})

    def allow_small_files_only():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert (
        "cannot write" in sitegen("build", tree, "-o", site, code=1, preexec_fn=allow_small_files_only).stderr
    )
    assert contents(site) == before
    assert beside(site) == ["site"]


def test_a_killed_build_leaves_the_old_site_and_the_next_tidies_up(built):
    tree, site = built
    before = contents(site)
    write_tree(tree, {f"g/run{number}/m.csv": RUN for number in range(300)})
    with subprocess.Popen([*SITEGEN, "build", tree, "-o", site, "-q"]) as build:
        while build.poll() is None and not list(site.parent.glob(".*/projects")):
            time.sleep(0.002)
        build.kill()
    assert build.returncode == -9
    assert contents(site) == before
    sitegen("build", tree, "-o", site)
    assert beside(site) == ["site"]


def test_racing_builds_leave_one_whole_site(built):
    tree, site = built
    choices = {name: ["--only", f"*/{name}"] for name in "ab"}
    builds = [
        subprocess.Popen([*SITEGEN, "build", tree, "-o", site, "-q", *only]) for only in choices.values()
    ]
    assert [build.wait() for build in builds] == [0, 0]
    for name, only in choices.items():
        sitegen("build", tree, "-o", site.parent / name, *only)
    assert contents(site) in [contents(site.parent / name) for name in choices]


def test_open_hands_the_index_to_the_browser(built, tmp_path):
    tree, site = built
    browser = write_tree(tmp_path, {"browser": f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n'}) / "browser"
    browser.chmod(0o755)
    sitegen("build", tree, "-o", site, "--open", env={"BROWSER": str(browser)})
    assert (tmp_path / "opened").read_text().strip() == (site / "index.html").as_uri()


@pytest.mark.parametrize(("options", "is_shown"), [([], True), (["--quiet"], False)])
def test_a_terminal_gets_a_progress_bar(built, options, is_shown):
    tree, site = built
    ours, theirs = os.openpty()
    command = [*SITEGEN, "build", tree, "-o", site, "--no-cache", *options]
    subprocess.run(
        command,
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        check=True,
    )
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 65536)
    assert (b"Reading" in shown and b"100%" in shown) == is_shown


def test_a_change_to_one_run_reaches_its_siblings_pages_and_equals_a_fresh_build(tmp_path):
    def run(best):
        return f"step,val_loss\n1,9\n2,{best}\n"

    files = {f"{group}/{name}/m.csv": run(best) for group in "gh" for name, best in (("a", 1), ("b", 2))}
    tree, site = write_tree(tmp_path / "tree", files), tmp_path / "site"
    sitegen("build", tree, "-o", site)
    changes = [
        {"g/b/m.csv": run(0.5)},
        {"h/NOTES.md": "New"},
        {"h/c/m.csv": run(3)},
        {"sitegen.toml": 'title = "T"'},
    ]
    for number, change in enumerate(changes):
        sitegen("build", write_tree(tree, change), "-o", site, "--jobs", 2)
        sitegen("build", tree, "-o", tmp_path / str(number), "--jobs", 1)
        assert contents(site) == contents(tmp_path / str(number))
    assert "2 of 2 ranked" in (site / "projects/default/g/a/index.html").read_text()


def test_a_log_that_grows_during_a_build_is_read_again_by_the_next(tmp_path):
    tree, site = write_tree(tmp_path / "tree", {"a/m.csv": RUN}), tmp_path / "site"

    def grow(*_):
        write_tree(tree, {"a/m.csv": f"{RUN}3,0.125\n"})

    build_site(BuildOptions(tree, Config(), jobs=1, progress=grow), site)
    assert read_report(site)["runs"][0]["metrics"]["loss"]["count"] == 2
    build_site(BuildOptions(tree, Config(), jobs=1), site)
    assert read_report(site)["runs"][0]["metrics"]["loss"]["count"] == 3


def test_a_log_that_outgrows_its_copy_is_laid_out_again(tmp_path):
    first, second = "tb/2026-03-20_15-13-30/m.csv", "tb/2026-03-21_09-00-00/m.csv"
    files = {f"a/{first}": RUN, f"b/{first}": RUN, f"b/{second}": "step,loss\n1,5\n2,4\n"}
    tree = write_tree(tmp_path / "tree", files | {f"{run}/config.json": '{"lr": 1}' for run in "ab"})
    sitegen("build", tree, "-o", tmp_path / "site")
    sitegen("build", write_tree(tree, {f"b/{first}": f"{RUN}3,0.5\n"}), "-o", tmp_path / "later")
    sitegen("build", tree, "-o", tmp_path / "fresh", "--no-cache")
    assert contents(tmp_path / "later") == contents(tmp_path / "fresh")
