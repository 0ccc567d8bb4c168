"""The command works when installed, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support import REPOSITORY, read_report, require


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_builds_the_demo_from_another_folder(tmp_path, route):
    if route == "wheel":
        # By way of the source distribution, which so is tested too.
        run(
            sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path / "dist", REPOSITORY, cwd=tmp_path
        )
        (source,) = (tmp_path / "dist").glob("*.whl")
    else:
        require(shutil.which("git") and (REPOSITORY / ".git").exists(), "this is no git checkout")
        source = f"git+{REPOSITORY.as_uri()}"
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    # The libraries are borrowed, to keep the test off the network. A .pth inside a borrowed folder is
    # not followed, so the checkout itself stays out of sight.
    (site_packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (site_packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", source]
    run(python, "-m", "pip", *install, cwd=tmp_path)
    run(tmp_path / "env/bin/sitegen", "demo", cwd=tmp_path)
    runtime = (site_packages / "sitegen/charts/vega.js").read_bytes()
    assert b"BSD-3-Clause: vega" in runtime and (tmp_path / "site/assets/vega.js").read_bytes().startswith(
        runtime
    )
    assert (site_packages / "sitegen/charts/specs.json").is_file()
    assert (site_packages / "sitegen/themes/default/templates/run.html").is_file()
    assert list(site_packages.glob("sitegen/themes/default/compiled-for-jinja-*/*.py"))
    assert len(read_report(tmp_path / "site")["runs"]) == 58
