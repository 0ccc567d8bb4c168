import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests import runtime
from tests.support import SHARED, require

CHROMIUM = ("chromium-headless-shell", "chromium", "chromium-browser")  # the quickest first

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["SITEGEN_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    own = tmp_path_factory.getbasetemp()
    os.environ[runtime.FOLDER] = str(own.parent if "PYTEST_XDIST_WORKER" in os.environ else own)
    runtime.share_runtime()


@pytest.fixture(scope="session")
def shared() -> Path:
    """Other people's logs and their known answers, read in place."""
    if not SHARED.is_dir():
        pytest.skip("the real logs in ../shared are not part of a clone")
    require((SHARED / "data").is_dir(), "../shared has no data folder")
    return SHARED


@pytest.fixture(scope="session")
def browser():
    executable = next(filter(None, map(shutil.which, CHROMIUM)), None)
    require(executable, "Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        chromium = playwright.chromium.launch(executable_path=executable, args=flags)
        yield chromium
        chromium.close()
