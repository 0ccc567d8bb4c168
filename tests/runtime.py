"""Makes the Vega runtime and the chart specs once for all tests. Each empty cache would take five seconds."""

import os
from functools import partial
from pathlib import Path

from filelock import FileLock

from sitegen.charts.runtime import MAKERS

FOLDER = "SITEGEN_TEST_RUNTIME"  # the variable that names where they are kept


def share_runtime():
    MAKERS.update({name: (source, partial(_once, name, make)) for name, (source, make) in MAKERS.items()})


def _once(name, make):
    path = Path(os.environ[FOLDER], name)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            path.write_bytes(make())
    return path.read_bytes()
